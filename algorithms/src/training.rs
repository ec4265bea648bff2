//! What the trainable methods share, besides networks.

use sectio_core::{Error, unknown_name};
use serde::{Deserialize, Deserializer};

/// Why a track is left out of training.
pub(crate) fn no_sections() -> Error {
    Error::not_applicable("the music never changes, so it has no sections")
}

/// Refuses an option that names a dataset which the manifest does not have.
pub(crate) fn check_datasets<'a>(
    option: &str,
    named: impl IntoIterator<Item = &'a String>,
    datasets: &[&str],
) -> Result<(), Error> {
    match named.into_iter().find(|name| !datasets.contains(&name.as_str())) {
        Some(unknown) => Err(unknown_name("dataset", unknown, datasets.iter().copied()).about_parameter(option)),
        None => Ok(()),
    }
}

/// Reads an option that is a list, and takes a single value for a list of one.
pub(crate) fn one_or_more<'de, D: Deserializer<'de>, T: Deserialize<'de>>(option: D) -> Result<Vec<T>, D::Error> {
    let list = match serde_json::Value::deserialize(option)? {
        list @ serde_json::Value::Array(_) => list,
        single => vec![single].into(),
    };
    Vec::deserialize(list).map_err(serde::de::Error::custom)
}
