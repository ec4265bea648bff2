//! Runs another program under a time limit.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use sectio_core::{Error, Result};

/// How much of the end of its standard error a failure quotes.
const QUOTED_BYTES: u64 = 4096;

/// Runs it with its output and its errors in files, which cannot fill up as pipes do.
pub(super) fn run(command: &mut Command, limit: Duration, output: &Path, errors: &Path) -> Result<()> {
    let create = |path: &Path| File::create(path).map_err(|cause| Error::io(path, cause));
    let child = command.stdin(Stdio::null()).stdout(create(output)?).stderr(create(errors)?).spawn();
    let status = child.and_then(|child| wait(child, limit)).map_err(|cause| Error::io(command.get_program(), cause))?;
    match status {
        Some(status) if status.success() => Ok(()),
        Some(status) => Err(quoting(errors, format!("the command ended with {status}"))),
        None => {
            Err(quoting(errors, format!("the command was killed after {} s, its `time_limit`", limit.as_secs_f64())))
        }
    }
}

/// A failure, with the end of what the program said.
pub(super) fn quoting(errors: &Path, failure: impl std::fmt::Display) -> Error {
    let tail = || -> std::io::Result<String> {
        let (mut file, mut bytes) = (File::open(errors)?, Vec::new());
        file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(QUOTED_BYTES)))?;
        file.take(QUOTED_BYTES).read_to_end(&mut bytes)?;
        Ok(String::from_utf8_lossy(&bytes).replace(|c: char| c.is_control() && c != '\n', " "))
    };
    match tail().unwrap_or_default().trim() {
        "" => Error::failed(failure),
        said => Error::failed(format!("{failure}, and said: {said}")),
    }
}

/// `None` if it had to be killed.
fn wait(mut child: Child, limit: Duration) -> std::io::Result<Option<ExitStatus>> {
    let started = Instant::now();
    while started.elapsed() < limit {
        if let Some(status) = child.try_wait()? {
            return Ok(Some(status));
        }
        std::thread::sleep((started.elapsed() / 20).clamp(Duration::from_millis(1), Duration::from_millis(200)));
    }
    // It stays in our process group, so that Ctrl-C reaches it. So its own children must be looked up.
    let force = kill_tree::Config { signal: "SIGKILL".to_owned(), ..Default::default() };
    if kill_tree::blocking::kill_tree_with_config(child.id(), &force).is_err() {
        child.kill()?;
    }
    child.wait().map(|_| None)
}
