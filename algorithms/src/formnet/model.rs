//! The file that training writes: an ONNX network, whose card holds all else that was learnt.

use ndarray::{Array2, Axis};
use sectio_core::{Error, MediaKind, Result, TrainingSet};
use serde::{Deserialize, Serialize};

use super::{COLUMNS, Description, ID, Likeness, OUTPUTS, Prior};
use crate::networks::Network;

/// Raised whenever the description of a piece changes, since a network fits only one.
const VERSION: u32 = 1;

/// What a model says about itself.
#[derive(Serialize, Deserialize)]
pub struct Card {
    method: String,
    version: u32,
    tunings: Vec<Tuning>,
    pub(super) trained_on: TrainingSet,
}

/// What was learnt about one kind of input, besides the network.
#[derive(Clone, Serialize, Deserialize)]
pub struct Tuning {
    /// The kind of input.
    pub media: MediaKind,
    /// For boundaries.
    pub prior: Prior,
    /// For groups.
    pub likeness: Likeness,
}

impl Card {
    /// For a model that takes the kinds of input that have a tuning.
    pub fn new(tunings: Vec<Tuning>, trained_on: TrainingSet) -> Self {
        Self { method: ID.to_owned(), version: VERSION, tunings, trained_on }
    }
}

pub(super) struct Model {
    network: Network,
    pub card: Card,
}

impl Model {
    pub fn load(onnx: &[u8]) -> Result<Self> {
        let network = Network::load(onnx)?;
        let is_valid = |card: &Card| {
            (card.method.as_str(), card.version) == (ID, VERSION)
                && card.tunings.iter().all(|tuning| tuning.prior.is_valid() && tuning.likeness.is_valid())
        };
        let card = network.card().and_then(Result::ok).filter(is_valid).filter(|_| network.takes([1, COLUMNS, 1, 1]));
        let card =
            card.ok_or_else(|| Error::unsupported("this is not a `formnet` model, or it is from a later sectio"))?;
        Ok(Self { network, card })
    }

    pub fn tuning(&self, media: MediaKind) -> Result<&Tuning> {
        let tuning = self.card.tunings.iter().find(|tuning| tuning.media == media);
        tuning.ok_or_else(|| Error::not_applicable(format!("the model was not trained on {media}")))
    }

    /// [`OUTPUTS`] × steps.
    pub fn logits(&self, description: &Description) -> Result<Array2<f32>> {
        let (rows, steps) = (description.rows(), description.rows().nrows());
        let input = rows.t().insert_axis(Axis(1)).insert_axis(Axis(0));
        let logits = self.network.logits(input, OUTPUTS * steps)?;
        Ok(Array2::from_shape_vec((OUTPUTS, steps), logits).expect("the length was checked"))
    }
}
