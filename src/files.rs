//! Paths and files, handled so that neither a crash nor a user's text can do harm.

use std::path::{Path, PathBuf};

use sectio_core::{Error, Result};
pub(crate) use sectio_datasets::{has_extension, write_atomic};

/// Refuses an output that would replace one of the inputs.
pub fn check_not_input<'a>(output: &Path, inputs: impl IntoIterator<Item = &'a PathBuf>) -> Result<()> {
    let Ok(existing) = output.canonicalize() else { return Ok(()) };
    if inputs.into_iter().any(|input| input.canonicalize().is_ok_and(|input| input == existing)) {
        return Err(Error::usage("this file is an input, so it cannot be the output").in_file(output));
    }
    Ok(())
}

/// A folder that is removed when it is dropped.
pub(crate) fn scratch_folder() -> Result<tempfile::TempDir> {
    tempfile::tempdir().map_err(|cause| Error::io(std::env::temp_dir(), cause))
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
