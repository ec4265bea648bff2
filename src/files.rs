//! Writing files so that neither a crash nor a user's text can do harm.

use std::fs;
use std::io::Write;
use std::path::Path;

use sectio_core::{Error, Result};

/// Writes the whole file or none of it, and creates the folders above it.
pub(crate) fn write_atomic(path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> Result<()> {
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

/// A name as one path component. Different names stay different.
pub(crate) fn path_component(name: &str) -> String {
    let escape = |(position, character): (usize, char)| {
        let is_plain = character.is_alphanumeric() || "-_ +".contains(character) || (character == '.' && position > 0);
        if is_plain {
            character.to_string()
        } else {
            character.to_string().bytes().map(|byte| format!("%{byte:02X}")).collect()
        }
    };
    name.chars().enumerate().map(escape).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_leave_its_folder() {
        assert_eq!(path_component("../x"), "%2E.%2Fx");
        assert_eq!(path_component("études v1.2"), "études v1.2");
        assert_ne!(path_component("a/b"), path_component("a%2Fb"));
    }
}
