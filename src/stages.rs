//! Runs each stage of a piece's analysis at most once, and keeps a broken plugin from taking the run down.

use std::any::Any;
use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use sectio_core::{Code, Error, Memo, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::cache::{Cache, Key};

/// The stages of one piece: in memory, and on disk if there is a cache.
#[derive(Default)]
pub(crate) struct Stages {
    pub memo: Memo,
    /// The cache, and the key of the piece's content.
    disk: Option<(Arc<Cache>, Key)>,
    /// Stages under way, with the reason if they have been given up.
    running: Mutex<HashMap<Key, Option<Error>>>,
}

impl Stages {
    pub fn cached(cache: Arc<Cache>, content: Key) -> Self {
        Self { disk: Some((cache, content)), ..Self::default() }
    }

    /// The result of the stage that `inputs` describes in full, apart from the piece's content.
    pub fn run<T>(&self, inputs: impl Serialize, compute: impl FnOnce() -> Result<T>) -> Result<Arc<T>>
    where
        T: Serialize + DeserializeOwned + Any + Send + Sync,
    {
        self.run_plugins(&[], inputs, compute)
    }

    /// As [`run`](Self::run), for a stage that also depends on the code of plugins.
    pub fn run_plugins<T>(
        &self,
        code: &[&Code],
        inputs: impl Serialize,
        compute: impl FnOnce() -> Result<T>,
    ) -> Result<Arc<T>>
    where
        T: Serialize + DeserializeOwned + Any + Send + Sync,
    {
        let stage = Key::of(&(code, inputs));
        self.memo.get(stage, || {
            if let Some(reason) = self.running().entry(stage).or_default() {
                return Err(reason.clone());
            }
            let result = match &self.disk {
                Some((cache, _)) if code.contains(&&Code::Unknown) => cache.bypass(|| contain_panic(compute)),
                Some((cache, content)) => cache.get(Key::of(&(content, stage)), || contain_panic(compute)),
                None => contain_panic(compute),
            };
            self.running().remove(&stage);
            result
        })
    }

    /// Makes the stages that are under way fail at once when they are next asked for.
    pub fn give_up(&self, reason: &Error) {
        self.running().values_mut().for_each(|state| *state = Some(reason.clone()));
    }

    fn running(&self) -> MutexGuard<'_, HashMap<Key, Option<Error>>> {
        self.running.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Turns a panic into an error that quotes it.
pub(crate) fn contain_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Error::failed(format!("panicked: {}", message.unwrap_or("without a message"))))
    })
}
