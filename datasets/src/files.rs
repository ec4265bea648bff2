//! Whole files in and out.

use std::fs;
use std::io::Write;
use std::path::Path;

use sectio_core::{Error, Result};

pub(crate) fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).map_err(|cause| Error::io(path, cause))
}

/// Writes the whole file or none of it, and creates the folders above it.
pub fn write_atomic(path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> Result<()> {
    let path = path.as_ref();
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let write = || -> std::io::Result<()> {
        fs::create_dir_all(folder)?;
        // Opened like any new file, so that it gets ordinary permissions and not a temporary file's.
        let mut file =
            tempfile::Builder::new().prefix(".sectio-").make_in(folder, |path| fs::File::create_new(path))?;
        file.write_all(bytes.as_ref())?;
        file.persist(path)?;
        Ok(())
    };
    write().map_err(|cause| Error::io(path, format!("cannot write: {cause}")))
}
