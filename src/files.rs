//! Paths and files, handled so that neither a crash nor a user's text can do harm.

use std::path::{Path, PathBuf};

use sectio_core::{Error, Result};
pub(crate) use sectio_datasets::{has_extension, write_atomic};

/// A folder that is removed when it is dropped.
pub(crate) fn scratch_folder() -> Result<tempfile::TempDir> {
    tempfile::tempdir().map_err(|cause| Error::io(std::env::temp_dir(), cause))
}

/// Where a results folder keeps a track's estimates. A track is named after a file, so its name is safe already.
pub(crate) fn estimations_file(dataset: &str, track: &str) -> PathBuf {
    Path::new("estimations").join(path_component(dataset)).join(format!("{track}.jams"))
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
