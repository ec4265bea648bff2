//! Draws batches of whole pieces from all datasets, by stratified sampling.

use std::collections::BTreeMap;

use ndarray::{Array1, Array2, Axis, s};
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;
use sectio_core::{Examples, MediaKind, Result};

use super::example::{Example, LabelledPiece};
use super::targets::Targets;
use super::validate::{ValidationStratum, summarise};
use super::{Options, tune};
use crate::formnet::features::{COLUMNS, CONTEXT, FEATURE_COLUMNS};
use crate::formnet::generation::Generation;
use crate::formnet::logits::OUTPUTS;
use crate::formnet::model::FormSettings;
use crate::formnet::postprocessing::Postprocessing;
use crate::networks::training::{Batch, Predict, TrainingData, Validation, needs_splits};

/// The steps that count as one example of a batch, which is about one song.
///
/// All batches have the same number of steps, because libtorch compiles its kernels anew for each length.
const EXAMPLE_STEPS: usize = 768;
/// Of a longer piece, a batch gets a random excerpt of this many steps.
const LONGEST_EXCERPT: usize = 1280;
/// The steps of padding between two pieces. It equals the network's widest dilation, so no convolution joins them.
const PADDING: usize = 64;
/// The probability that a column is zero throughout an excerpt, and how much the others may grow or shrink.
const COLUMN_DROPOUT: f64 = 0.08;
const MOST_GAIN_CHANGE: f32 = 0.25;

/// The pieces of one dataset that are of one kind of input.
pub(super) struct Stratum<'a> {
    pub name: String,
    pub media: MediaKind,
    pub is_of_other_music: bool,
    pub pieces: Vec<&'a LabelledPiece>,
    /// How often it is drawn: the square root of its number of tracks, so that a large dataset does not dominate.
    /// The option `weights` multiplies that.
    pub weight: f32,
}

/// Each batch is one long sequence of pieces, end to end.
pub(super) struct Sequences<'a> {
    batch_size: usize,
    seed: u64,
    training: Vec<Stratum<'a>>,
    validation: Vec<Stratum<'a>>,
    /// As fitted on the training data. Each validation then chooses their remaining settings.
    postprocessing: Vec<Postprocessing>,
}

impl<'a> Sequences<'a> {
    /// `earlier` is the post-processing of the model that the training starts from, if there is one.
    pub fn new(
        examples: &Examples<'a, Example>,
        options: &Options,
        earlier: &[Postprocessing],
        seed: u64,
    ) -> Result<Self> {
        let Options { training_loop, weights, .. } = options;
        let training = strata(&examples.training, weights);
        let mut validation = strata(&examples.validation, weights);
        validation.retain(|stratum| training.iter().any(|other| other.media == stratum.media));
        for stratum in &mut validation {
            stratum.pieces.truncate(training_loop.validation_examples.unwrap_or(usize::MAX));
        }
        if validation.is_empty() {
            return Err(needs_splits());
        }
        let mut postprocessing = Vec::new();
        for kind in MediaKind::ALL.into_iter().flat_map(|media| [(media, false), (media, true)]) {
            let strata: Vec<_> = training.iter().filter(|it| (it.media, it.is_of_other_music) == kind).collect();
            let earlier = earlier.iter().find(|it| (it.media, it.is_for_other_music) == kind);
            postprocessing.extend(if strata.is_empty() { earlier.cloned() } else { Some(tune::fit(&strata, earlier)) });
        }
        Ok(Self { batch_size: training_loop.batch, seed, training, validation, postprocessing })
    }
}

/// A random factor for each column of one excerpt, so that the network cannot tell a piece by its exact values.
fn column_gains(random: &mut Random) -> Array1<f32> {
    let mut gains = Array1::ones(COLUMNS);
    for gain in gains.iter_mut().take(FEATURE_COLUMNS - CONTEXT) {
        *gain = if random.gen_bool(COLUMN_DROPOUT) {
            0.0
        } else {
            random.gen_range(1.0 - MOST_GAIN_CHANGE..=1.0 + MOST_GAIN_CHANGE) / (1.0 - COLUMN_DROPOUT as f32)
        };
    }
    gains
}

/// In order of name.
fn strata<'a>(examples: &[&'a Example], weights: &BTreeMap<String, f32>) -> Vec<Stratum<'a>> {
    let mut strata = BTreeMap::new();
    for example in examples {
        for pieces in example.pieces.chunk_by(|a, b| a.features.media() == b.features.media()) {
            let media = pieces[0].features.media();
            let name = format!("{} ({media})", example.dataset);
            let is_of_other_music = pieces[0].is_song == Some(false);
            let stratum = strata.entry(name.clone()).or_insert(Stratum {
                name,
                media,
                is_of_other_music,
                pieces: Vec::new(),
                weight: 0.0,
            });
            stratum.pieces.extend(pieces);
            // The squares of the tracks' weights add up.
            stratum.weight = stratum.weight.hypot(weights.get(&example.dataset).copied().unwrap_or(1.0));
        }
    }
    strata.into_values().collect()
}

impl TrainingData for Sequences<'_> {
    type Learned = FormSettings;

    fn examples_per_pass(&self) -> usize {
        let pieces = self.training.iter().flat_map(|stratum| &stratum.pieces);
        pieces.map(|piece| piece.features.steps()).sum::<usize>().div_ceil(EXAMPLE_STEPS)
    }

    fn batch(&mut self, step: usize) -> Batch {
        let length = self.batch_size * EXAMPLE_STEPS;
        let mut random = Random::seed_from_u64(!self.seed ^ step as u64);
        let mut inputs = Array2::zeros((length, COLUMNS));
        let mut targets = Array2::zeros((OUTPUTS, length));
        let mut weights = Array2::zeros((OUTPUTS, length));
        let mut filled = 0;
        while filled + 2 * PADDING < length {
            let stratum = self.training.choose_weighted(&mut random, |stratum| stratum.weight);
            let piece = stratum.expect("there is a training track").pieces.choose(&mut random).expect("it has pieces");
            let steps = piece.features.steps().min(LONGEST_EXCERPT).min(length - filled);
            let first = random.gen_range(0..=piece.features.steps() - steps);
            let mut excerpt = inputs.slice_mut(s![filled..filled + steps, ..]);
            piece.rows.copy_into(first, excerpt.view_mut(), filled);
            excerpt *= &column_gains(&mut random);

            let of_piece = Targets::of(piece);
            let in_piece = s![.., first..first + steps];
            let in_batch = s![.., filled..filled + steps];
            targets.slice_mut(in_batch).assign(&of_piece.probabilities.slice(in_piece));
            weights.slice_mut(in_batch).assign(&of_piece.weights.slice(in_piece));
            filled += steps + PADDING;
        }
        let as_one_row = |all: Array2<f32>| all.into_flat().insert_axis(Axis(0));
        Batch {
            inputs: inputs.insert_axis(Axis(0)).insert_axis(Axis(0)),
            targets: as_one_row(targets),
            weights: as_one_row(weights) / self.batch_size as f32,
        }
    }

    fn validate(&self, predict: &mut Predict) -> (Validation, FormSettings) {
        let strata: Vec<_> = self.validation.iter().map(|stratum| ValidationStratum::new(stratum, predict)).collect();
        let by_media = self.postprocessing.iter().map(|fitted| tune::choose(fitted, &strata)).collect();
        let settings = FormSettings { generation: Generation::CURRENT, by_media };
        (summarise(&strata, &settings), settings)
    }
}
