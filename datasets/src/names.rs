//! The names of files as the names of tracks.

use std::ffi::OsStr;

use unicode_normalization::UnicodeNormalization;

/// A name in Unicode's composed form. macOS and the programs that type a name spell an accent differently.
pub(crate) fn normalised(name: impl AsRef<OsStr>) -> String {
    name.as_ref().to_string_lossy().nfc().collect()
}

/// Whether it is an AppleDouble file, an editor's lock or one of sectio's own, whatever its extension.
pub(crate) fn is_litter(name: &OsStr) -> bool {
    ["._", ".#", ".~", "~$", ".sectio-"].iter().any(|start| name.as_encoded_bytes().starts_with(start.as_bytes()))
}

/// Whether it starts with a single dot. Several dots start a title, such as `...Baby One More Time`.
pub(crate) fn is_hidden(name: impl AsRef<OsStr>) -> bool {
    matches!(name.as_ref().as_encoded_bytes(), [b'.', second, ..] if *second != b'.')
}
