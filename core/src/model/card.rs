//! The model card: which method a model is for, what was learned, and from which media.
//!
//! A model's file is the card as JSON, or an ONNX network that has the card as its metadata property `sectio`.

use prost::Message;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Error, Parameters, Result, TrainingSet};

/// The name of the metadata property in an ONNX file.
const ONNX_PROPERTY: &str = "sectio";
/// The field for a learned value that cannot be merged into the card, such as a number or a list.
const LEARNED: &str = "learned";
const RESERVED_FIELDS: [&str; 5] = ["method", "version", "beat_tracker", "trained_on", LEARNED];
/// The tracker of a card that names none. It was the only one when such cards were written.
pub const UNSTATED_TRACKER: &str = "ellis";

/// All that a model's file holds, except for the weights of a network.
#[derive(Clone, Debug, PartialEq)]
pub struct ModelCard {
    /// The id of the method that takes the model.
    pub method: String,
    /// See [`AboutTraining::model_version`](crate::AboutTraining::model_version).
    pub version: u32,
    /// What the method learned, in a form of its own.
    pub learned: Value,
    /// The id of the tracker that estimated beats in the training. If it is built in, it also does so where the model runs.
    pub beat_tracker: String,
    /// The media of the training tracks. Validation tracks are not among them.
    pub trained_on: TrainingSet,
}

/// The card as it is stored.
#[derive(Serialize, Deserialize)]
struct StoredCard {
    method: String,
    version: u32,
    #[serde(default = "unstated_tracker")]
    beat_tracker: String,
    #[serde(flatten)]
    learned: Parameters,
    #[serde(default)]
    trained_on: TrainingSet,
}

fn unstated_tracker() -> String {
    UNSTATED_TRACKER.into()
}

/// The layout of the `olda` models that were written before all methods shared one card.
#[derive(Deserialize)]
struct OldaFile {
    format: String,
    version: u32,
    model: OldaModel,
}

#[derive(Deserialize)]
struct OldaModel {
    #[serde(flatten)]
    learned: Parameters,
    #[serde(default)]
    trained_on: TrainingSet,
}

/// The one field of ONNX's `ModelProto` that is needed here. The decoder skips all others.
#[derive(Message)]
struct OnnxMetadata {
    #[prost(message, repeated, tag = "14")]
    properties: Vec<OnnxProperty>,
}

#[derive(Message)]
struct OnnxProperty {
    #[prost(string, tag = "1")]
    key: String,
    #[prost(string, tag = "2")]
    value: String,
}

impl ModelCard {
    /// The card in a file's content, or `None` if it has none.
    pub fn read(file: &[u8]) -> Result<Option<Self>> {
        if let Ok(stored) = serde_json::from_slice::<StoredCard>(file) {
            return Ok(Some(stored.into()));
        }
        if let Ok(OldaFile { format, version, model }) = serde_json::from_slice(file)
            && format == "sectio olda"
        {
            let OldaModel { learned, trained_on } = model;
            let (method, beat_tracker) = ("olda".into(), unstated_tracker());
            return Ok(Some(Self { method, version, learned: learned.into(), beat_tracker, trained_on }));
        }
        // The last one counts, because a network may have had a card before this one was appended.
        let properties = OnnxMetadata::decode(file).unwrap_or_default().properties;
        let Some(property) = properties.iter().rfind(|property| property.key == ONNX_PROPERTY) else {
            return Ok(None);
        };
        let stored: StoredCard = serde_json::from_str(&property.value).map_err(|cause| damaged().caused_by(cause))?;
        Ok(Some(stored.into()))
    }

    /// The content of the model's file: the ONNX `network` with the card in it, or else the card alone.
    pub fn into_file(self, network: Option<Vec<u8>>) -> Vec<u8> {
        let json = serde_json::to_string(&StoredCard::from(self)).expect("a card is plain data");
        let Some(mut network) = network else { return (json + "\n").into_bytes() };
        // Protocol Buffers merges two messages that follow each other, so the network need not be decoded.
        let property = OnnxProperty { key: ONNX_PROPERTY.into(), value: json };
        network.extend(OnnxMetadata { properties: vec![property] }.encode_to_vec());
        network
    }

    /// What was learned, from a file that must be a model of this `method` and `version`.
    ///
    /// A file without a card gives `without_card`, and is refused if that is `None`.
    pub fn load<T: DeserializeOwned>(file: &[u8], method: &str, version: u32, without_card: Option<T>) -> Result<T> {
        let article = if method.starts_with(['a', 'e', 'i', 'o', 'u']) { "an" } else { "a" };
        let refusal = format!("this is not {article} `{method}` model");
        let Some(card) = Self::read(file)? else {
            return without_card.ok_or_else(|| Error::malformed(format!("{refusal}; `sectio train` makes one")));
        };
        if card.method != method {
            return Err(Error::unsupported(format!("{refusal}; it is for another method, `{}`", card.method)));
        }
        if card.version != version {
            return Err(Error::unsupported(format!(
                "the model has version {}, but this `{method}` reads version {version}; train it again",
                card.version
            )));
        }
        T::deserialize(card.learned).map_err(|cause| damaged().caused_by(cause))
    }
}

pub(super) fn damaged() -> Error {
    Error::malformed("the model is damaged; train it again")
}

impl From<StoredCard> for ModelCard {
    fn from(StoredCard { method, version, beat_tracker, mut learned, trained_on }: StoredCard) -> Self {
        let learned = learned.remove(LEARNED).unwrap_or_else(|| learned.into());
        Self { method, version, beat_tracker, learned, trained_on }
    }
}

impl From<ModelCard> for StoredCard {
    fn from(ModelCard { method, version, beat_tracker, learned, trained_on }: ModelCard) -> Self {
        let learned = match learned {
            Value::Object(fields) if !RESERVED_FIELDS.iter().any(|name| fields.contains_key(*name)) => fields,
            other => Parameters::from_iter([(LEARNED.to_owned(), other)]),
        };
        Self { method, version, beat_tracker, learned, trained_on }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::Key;

    /// An ONNX model that has only an IR version.
    const NETWORK: [u8; 2] = [0x08, 0x08];

    fn card(learned: Value) -> ModelCard {
        let trained_on = [Key::of_bytes(b"a song").fingerprint()].into();
        ModelCard { method: "mine".into(), version: 1, beat_tracker: "comb".into(), learned, trained_on }
    }

    #[test]
    fn any_learned_value_comes_back_from_json_and_from_onnx() {
        for learned in [json!(0.5), json!([1, 2]), json!({ "bias": 1 }), json!({ "method": 1 }), json!({ LEARNED: 2 })]
        {
            for network in [None, Some(NETWORK.to_vec())] {
                let file = card(learned.clone()).into_file(network);
                assert_eq!(ModelCard::read(&file), Ok(Some(card(learned.clone()))));
            }
        }
    }

    #[test]
    fn the_first_layout_of_olda_is_migrated() {
        let file = br#"{"format":"sectio olda","version":1,"model":{"penalty":14.0,"trained_on":[7]}}"#;
        let migrated = ModelCard::read(file).unwrap().unwrap().into_file(None);
        let expected = br#"{"method":"olda","version":1,"beat_tracker":"ellis","penalty":14.0,"trained_on":[7]}"#;
        assert_eq!(migrated.trim_ascii_end(), expected);
    }

    #[test]
    fn a_wrong_file_is_refused_with_the_reason() {
        let file = card(json!(0.5)).into_file(None);
        assert_eq!(ModelCard::load(&file, "mine", 1, None), Ok(0.5));
        assert_eq!(ModelCard::load(&NETWORK, "mine", 1, Some(0.25)), Ok(0.25));
        for (file, method, version, reason) in [
            (&b"{}"[..], "mine", 1, "not a `mine` model"),
            (&NETWORK, "mine", 1, "not a `mine` model"),
            (&file, "olda", 1, "not an `olda` model; it is for another method, `mine`"),
            (&file, "mine", 2, "has version 1"),
            (&card(json!("text")).into_file(None), "mine", 1, "damaged"),
        ] {
            let error = ModelCard::load::<f64>(file, method, version, None).unwrap_err();
            assert!(error.message().contains(reason), "{error}");
        }
    }
}
