//! The network's output for a piece.

use ndarray::ArrayView2;
use sectio_core::SectionName;

use super::features::StepFeatures;
use crate::networks::sigmoid;

/// The row of the log-odds that a section starts with a step.
pub(super) const BOUNDARY: usize = 0;
/// The row of the log-odds that a bar starts with a step. As an auxiliary task, it teaches the network the metre.
pub(super) const DOWNBEAT: usize = 1;
/// The first of the rows for [`SectionName::ALL`].
pub(super) const NAMES: usize = 2;
/// The row of the log-odds that a phrase starts with a step. The first generation's output ends before it.
pub(super) const PHRASE: usize = NAMES + SectionName::ALL.len();
/// The row of the log-odds that a step is part of a song.
pub(super) const SONG: usize = PHRASE + 1;
/// The number of logits for each step.
pub(crate) const OUTPUTS: usize = SONG + 1;
/// Most of the training data are songs, so the network leans that way on music that is new to it.
const SONG_BIAS: f32 = -1.5;
const LEAST_SONG_PROBABILITY: f32 = 0.6;

/// The network's log-odds for each step of a piece.
pub(super) struct Logits<'a> {
    /// The network's input, which has the times of the steps.
    pub features: &'a StepFeatures,
    /// Outputs × steps.
    pub values: ArrayView2<'a, f32>,
}

impl Logits<'_> {
    /// The start of each step, and the probability that a section starts there.
    pub fn boundary_probabilities(&self) -> Vec<(f64, f32)> {
        self.features.edges().iter().copied().zip(self.values.row(BOUNDARY).mapv(sigmoid)).collect()
    }

    /// Whether the piece is a song. A network without that output takes all music for songs.
    pub fn is_song(&self) -> bool {
        self.values
            .outer_iter()
            .nth(SONG)
            .and_then(|logits| logits.mapv(|logit| sigmoid(logit + SONG_BIAS)).mean())
            .is_none_or(|mean| mean > LEAST_SONG_PROBABILITY)
    }
}
