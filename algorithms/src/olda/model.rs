//! The file that training writes: JSON with a format's name and version.

use sectio_core::{Error, Result, TrainingSet};
use serde::{Deserialize, Serialize};

use super::Transform;

const FORMAT: &str = "sectio olda";
/// Raised whenever the description of a piece changes, since a transform fits only one.
const VERSION: u32 = 1;

/// All that `olda` learns.
#[derive(Serialize, Deserialize)]
pub struct Model {
    /// The cost of a segment, for [`Tree::best_count`](super::Tree::best_count).
    pub penalty: f32,
    /// The space in which steps are clustered.
    pub transform: Transform,
    /// What it was fitted on, where the file says so.
    #[serde(default)]
    pub trained_on: TrainingSet,
}

#[derive(Serialize, Deserialize)]
struct File<T> {
    format: String,
    version: u32,
    model: T,
}

impl Model {
    /// Reads a file's content.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let version =
            version(bytes).ok_or_else(|| Error::malformed("this is not an `olda` model; `sectio train` makes one"))?;
        if version != VERSION {
            return Err(Error::unsupported(format!(
                "the model has version {version}, but this sectio reads version {VERSION}; train it again"
            )));
        }
        let model = serde_json::from_slice::<File<Self>>(bytes).ok().map(|file| file.model);
        let model = model.filter(|model| model.transform.is_valid() && (0.0..1e9).contains(&model.penalty));
        model.ok_or_else(|| Error::malformed("the model is damaged; train it again"))
    }

    /// Whether a file holds a model, of any version.
    pub fn is_in(bytes: &[u8]) -> bool {
        version(bytes).is_some()
    }

    /// The content of its file.
    pub fn to_bytes(&self) -> Vec<u8> {
        let file = File { format: FORMAT.to_owned(), version: VERSION, model: self };
        (serde_json::to_string(&file).expect("a model is plain data") + "\n").into_bytes()
    }
}

fn version(bytes: &[u8]) -> Option<u32> {
    let file: File<serde::de::IgnoredAny> = serde_json::from_slice(bytes).ok()?;
    (file.format == FORMAT).then_some(file.version)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::olda::SHIPPED_MODEL;

    #[test]
    fn a_model_is_written_as_it_was_read() {
        assert_eq!(Model::from_bytes(SHIPPED_MODEL).unwrap().to_bytes(), SHIPPED_MODEL);
    }

    #[test]
    fn other_files_are_refused_with_the_cause() {
        let text = str::from_utf8(SHIPPED_MODEL).unwrap();
        for (content, cause) in [
            ("{}".to_owned(), "not an `olda` model"),
            (text.replace("\"version\":1", "\"version\":2"), "version 2"),
            (text.replace("\"scales\":[", "\"scales\":[1,"), "damaged"),
        ] {
            assert!(Model::from_bytes(content.as_bytes()).err().unwrap().to_string().contains(cause));
        }
    }
}
