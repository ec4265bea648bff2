//! Features that were computed elsewhere.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use sectio_core::{Error, Features, Memo, Result};
use sectio_datasets::{MsafFile, read_features};

/// The stored features of one piece. Each file is read when first needed, and once.
#[derive(Default)]
pub struct StoredFeatures {
    arrays: BTreeMap<String, PathBuf>,
    msaf: Option<Arc<MsafFile>>,
    /// The length of a piece that has no features either.
    duration: Option<f64>,
    memo: Memo,
}

impl StoredFeatures {
    /// From an `.npz` file for each id, and MSAF's file for any other id.
    pub fn new(arrays: BTreeMap<String, PathBuf>, msaf: Option<Arc<MsafFile>>) -> Self {
        Self { arrays, msaf, ..Self::default() }
    }

    /// None at all, for a piece of which only the length is known.
    pub(crate) fn none_for(duration: f64) -> Self {
        Self { duration: Some(duration), ..Self::default() }
    }

    pub(crate) fn frames(&self, id: &str) -> Result<Option<Arc<Features>>> {
        match (self.arrays.get(id), &self.msaf) {
            (Some(path), _) => self.memo.get(id, || read_features(path)).map(Some),
            (None, Some(msaf)) => msaf.read()?.frames.get(id).cloned().transpose(),
            (None, None) => Ok(None),
        }
    }

    pub(crate) fn ids(&self) -> Result<Vec<&str>> {
        let msaf = self.msaf.as_ref().map(|msaf| msaf.read()).transpose()?;
        Ok(self.arrays.keys().chain(msaf.iter().flat_map(|msaf| msaf.frames.keys())).map(String::as_str).collect())
    }

    /// The length of a piece that has no media.
    pub(crate) fn duration(&self) -> Result<f64> {
        if let Some(msaf) = &self.msaf {
            return Ok(msaf.read()?.duration);
        }
        let first = self.arrays.keys().next().map_or(Ok(None), |id| self.frames(id))?;
        first.map(|frames| frames.end()).or(self.duration).ok_or_else(|| Error::not_applicable("there are no features"))
    }

    /// The beats of a piece that has no media.
    pub(crate) fn beats(&self) -> Result<Vec<f64>> {
        self.msaf.as_ref().map_or(Ok(Vec::new()), |msaf| Ok(msaf.read()?.estimated_beats.clone()))
    }
}
