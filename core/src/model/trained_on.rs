//! What a method was trained on: its media, so that a run can warn of scores on training data, and its beats.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::parameter::MODEL;
use crate::{Error, ModelCard, ModelFile, Parameters, Result};

/// The first six bytes of the hash of a file. It identifies the file, and reveals nothing of its content.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Fingerprint(u64);

impl From<blake3::Hash> for Fingerprint {
    fn from(hash: blake3::Hash) -> Self {
        // A larger number would be rounded by JSON readers that use 64-bit floats.
        Self(hash.as_bytes()[..6].iter().fold(0, |number, &byte| number << 8 | u64::from(byte)))
    }
}

/// The media files that a model was fitted on.
pub type TrainingSet = BTreeSet<Fingerprint>;

/// A model that is compiled into the program. Its card is read when a run first asks what it was trained on.
pub(crate) struct ShippedModel {
    bytes: &'static [u8],
    card: OnceLock<Option<ModelCard>>,
}

impl ShippedModel {
    pub fn new(bytes: &'static [u8]) -> Arc<Self> {
        Arc::new(Self { bytes, card: OnceLock::new() })
    }

    fn card(&self) -> Option<&ModelCard> {
        self.card.get_or_init(|| card_in(self.bytes)).as_ref()
    }
}

/// The cards of all the models that one configured plugin uses.
#[derive(Default)]
pub(crate) struct TrainedOn {
    named_models: Vec<ModelCard>,
    shipped_model: Option<Arc<ShippedModel>>,
}

impl TrainedOn {
    /// Reads the card of every file that the resolved parameters name.
    pub fn of(parameters: &Parameters, shipped: Option<&Arc<ShippedModel>>) -> Result<Self> {
        let mut trained_on = Self::default();
        for (name, value) in parameters {
            let values = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
            // A model that is left out, alone or in a list, stands for the shipped one.
            if (name == MODEL || value.is_array()) && values.iter().any(Value::is_null) {
                trained_on.shipped_model = shipped.cloned();
            }
            for path in values.iter().filter_map(ModelFile::path_in) {
                let model = std::fs::read(path).map_err(|cause| Error::io(path, cause))?;
                trained_on.named_models.extend(card_in(&model));
            }
        }
        Ok(trained_on)
    }

    pub fn contains(&self, file: Fingerprint) -> bool {
        self.cards().any(|card| card.trained_on.contains(&file))
    }

    /// That of the first model.
    pub fn beat_tracker(&self) -> Option<&str> {
        self.cards().next().map(|card| card.beat_tracker.as_str())
    }

    fn cards(&self) -> impl Iterator<Item = &ModelCard> {
        self.named_models.iter().chain(self.shipped_model.as_ref().and_then(|shipped| shipped.card()))
    }
}

fn card_in(model: &[u8]) -> Option<ModelCard> {
    ModelCard::read(model).ok().flatten()
}
