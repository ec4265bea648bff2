//! Waits for Rust without the GIL, and heeds Ctrl-C.

use std::sync::mpsc::{self, RecvTimeoutError};

use pyo3::prelude::*;
use sectio::{Result, Stop};

use crate::raise;

/// Does the work on another thread, since Python handles signals only on its main thread and only when asked.
///
/// Work that has a `stop` writes files, so after Ctrl-C it is stopped and waited for. Other work is left behind.
pub fn wait_for<T: Send + 'static>(
    py: Python,
    stop: Option<&Stop>,
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> PyResult<T> {
    let (sender, receiver) = mpsc::channel();
    std::thread::Builder::new().stack_size(8 << 20).spawn(move || drop(sender.send(work())))?;
    py.detach(move || {
        loop {
            match receiver.recv_timeout(Stop::PATIENCE) {
                Ok(result) => return result.map_err(raise),
                Err(RecvTimeoutError::Disconnected) => return Err(raise(sectio::Error::failed("sectio panicked"))),
                Err(RecvTimeoutError::Timeout) => {}
            }
            if let Err(signal) = Python::attach(|py| py.check_signals()) {
                drop(stop.map(|stop| (stop.request(), receiver.recv())));
                return Err(signal);
            }
        }
    })
}
