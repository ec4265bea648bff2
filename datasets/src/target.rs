//! The folder into which a dataset is written, without harm to what is already there.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use sectio_core::{Error, Result};

use crate::write_atomic;

/// Lists what was written: a line for each hash of a purpose, a file's name and its content.
const LEDGER: &str = ".sectio-written";
const LEDGER_VERSION: &str = "v1";

/// A file is replaced only if it was written for the same purpose, and has not been changed since.
pub(crate) struct Target {
    root: PathBuf,
    source: PathBuf,
    purpose: &'static str,
    ledger: HashSet<String>,
}

impl Target {
    /// Nothing is created until the first file is written.
    pub fn open(root: &Path, source: &Path, purpose: &'static str) -> Result<Self> {
        let source = source.canonicalize().map_err(|cause| Error::io(source, cause))?;
        if root.exists() && !root.is_dir() {
            return Err(Error::usage("the target must be a folder").in_file(root));
        }
        if resolved(root).starts_with(&source) {
            return Err(Error::usage("the target must lie outside the source, which is never written to").in_file(root));
        }
        let ledger = existing(&root.join(LEDGER))?.unwrap_or_default();
        let ledger = String::from_utf8_lossy(&ledger).lines().map(str::to_owned).collect();
        Ok(Self { root: root.to_owned(), source, purpose, ledger })
    }

    /// Writes a file, whole or not at all.
    pub fn write(&self, name: &Path, content: &[u8]) -> Result<()> {
        let path = self.root.join(name);
        match existing(&path)? {
            Some(present) if present == content => return Ok(()),
            Some(present) if !self.ledger.contains(&entry(self.purpose, name, &present)) => {
                let message = "this file was edited, or did not come from this command, so it is kept as it is; \
                               move it away or choose another target";
                return Err(Error::io(path, message));
            }
            _ => {}
        }
        if resolved(&path).starts_with(&self.source) {
            return Err(Error::io(path, "this lies inside the source, which is never written to"));
        }
        // Noted first, so that a kill cannot leave a file that seems to be someone else's.
        self.note(&entry(self.purpose, name, content))?;
        write_atomic(path, content)
    }

    /// Writes a file that is slow to make, and notes what it was made from.
    pub fn write_made(&self, name: &Path, content: &[u8], recipe: &str) -> Result<()> {
        self.write(name, content)?;
        self.note(&entry(recipe, name, content))
    }

    /// Whether an earlier run made the file from the same recipe, and it is unchanged.
    pub fn has_made(&self, name: &Path, recipe: &str) -> Result<bool> {
        let present = existing(&self.root.join(name))?;
        Ok(present.is_some_and(|present| self.ledger.contains(&entry(recipe, name, &present))))
    }

    fn note(&self, entry: &str) -> Result<()> {
        let path = self.root.join(LEDGER);
        let append = || {
            fs::create_dir_all(&self.root)?;
            // The line break comes first, to end a line that a full disk tore.
            File::options().create(true).append(true).open(&path)?.write_all(format!("\n{entry}").as_bytes())
        };
        append().map_err(|cause| Error::io(&path, format!("cannot write: {cause}")))
    }
}

fn entry(origin: &str, name: &Path, content: &[u8]) -> String {
    let parts = [origin.as_bytes(), b"\0", name.as_os_str().as_encoded_bytes(), b"\0", content];
    let mut hasher = blake3::Hasher::new();
    parts.into_iter().fold(&mut hasher, blake3::Hasher::update);
    format!("{LEDGER_VERSION} {}", hasher.finalize())
}

fn existing(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound && !path.is_symlink() => Ok(None),
        content => content.map(Some).map_err(|cause| Error::io(path, cause)),
    }
}

/// Where a path leads, through any links, even if its end does not exist yet.
fn resolved(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    absolute.components().fold(PathBuf::new(), |mut so_far, component| {
        if component == std::path::Component::ParentDir {
            so_far.pop();
        } else {
            so_far.push(component);
        }
        so_far.canonicalize().unwrap_or(so_far)
    })
}
