//! A trained model: its network, and the post-processing that its card holds.

use std::sync::Arc;

use ndarray::{Array2, s};
use sectio_core::{Error, GridKind, Input, MediaKind, Model, Result, nearest};
use serde::{Deserialize, Serialize};

use super::FormBoundaries;
use super::decode::Candidate;
use super::features::{COLUMNS, StepFeatures, VOICE_COLUMNS};
use super::generation::Generation;
use super::logits::Logits;
use super::postprocessing::Postprocessing;
use crate::networks::Network;

/// The log-odds of a boundary between two pieces. Hardly any within a piece is as certain.
const JOIN_LOGIT: f32 = 9.0;

/// What a model holds besides its network.
#[derive(Serialize, Deserialize)]
pub(crate) struct FormSettings {
    #[serde(default = "Generation::unstated")]
    pub(super) generation: Generation,
    /// One or two for each kind of input that the model was trained on. It takes no other kind.
    #[serde(rename = "tunings")]
    pub(super) by_media: Vec<Postprocessing>,
}

impl FormSettings {
    pub(super) fn postprocessing(&self, media: MediaKind, is_song: bool) -> Result<&Postprocessing> {
        let found = Postprocessing::among(&self.by_media, media, is_song);
        found.ok_or_else(|| Error::not_applicable(format!("the model was not trained on {media}")))
    }

    pub(super) fn is_valid(&self) -> bool {
        let has_phrases = self.by_media.iter().any(|postprocessing| postprocessing.phrase_prior.is_some());
        self.by_media.iter().all(Postprocessing::is_valid) && !(has_phrases && self.generation == Generation::First)
    }
}

/// The network's input and output for one piece.
pub(super) struct Prediction {
    pub features: StepFeatures,
    pub postprocessing: Postprocessing,
    /// Outputs × steps.
    output: Array2<f32>,
}

impl Prediction {
    fn new(features: StepFeatures, network: &Network, settings: &FormSettings) -> Result<Self> {
        let unused = if network.takes_columns(COLUMNS) { 0 } else { VOICE_COLUMNS };
        let output = network.along_rows(features.rows().slice(s![.., unused..]), settings.generation.outputs())?;
        let is_song = Logits { features: &features, values: output.view() }.is_song();
        Ok(Self { postprocessing: settings.postprocessing(features.media(), is_song)?.clone(), features, output })
    }

    /// Where a section may start. If another piece comes before this one, the first candidate is the join.
    pub fn candidates(&self, input: &Input) -> Vec<Candidate> {
        let piece = self.features.seconds();
        let within = |bars: &[f64]| -> Vec<f64> {
            bars.iter().copied().filter(|bar| (piece.start..=piece.end).contains(bar)).collect()
        };
        let (start, inner) = match (input.grid().kind(), input.grid().edges()) {
            (GridKind::Bar, bars) => {
                (bars[nearest(bars, piece.start)], self.logits().candidates_on_bars(&within(bars)))
            }
            _ => (piece.start, self.logits().candidates(&within(&input.piece().known_bars()))),
        };
        let join = (start > 0.0).then_some(Candidate { time: start, step: 0, logit: JOIN_LOGIT });
        join.into_iter().chain(inner).collect()
    }

    pub fn logits(&self) -> Logits<'_> {
        Logits { features: &self.features, values: self.output.view() }
    }
}

/// Runs the network, once for the boundary method and the grouping method together.
///
/// There is a prediction for each piece in the input. That is usually one, and none for music that never changes.
pub(super) fn predict(model: &Model<FormBoundaries>, input: &Input) -> Result<Arc<Vec<Prediction>>> {
    input.shared(model, || {
        let settings = model.learned()?;
        // A kind of input that the model does not take is refused before any work.
        settings.postprocessing(input.piece().media(), true)?;
        let pieces = StepFeatures::of_each_piece(input, settings.generation)?;
        pieces.into_iter().map(|features| Prediction::new(features, &*model.network(load_network)?, settings)).collect()
    })
}

pub(super) fn load_network(onnx: &[u8]) -> Result<Network> {
    Network::load_along_time(onnx, &[COLUMNS, COLUMNS - VOICE_COLUMNS])
}
