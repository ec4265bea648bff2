//! Trains `tactus` on annotated beats and bars.

mod augment;
mod data;

use schemars::JsonSchema;
use sectio_core::{AboutTraining, Examples, Fitted, Result, Rhythm, Split, Trainable, TrainingHost, TrainingTrack};
use serde::{Deserialize, Serialize};

use self::augment::Augmentation;
use self::data::Excerpts;
use super::Tactus;
use super::activity::Activity;
use crate::networks::training::{self, Architecture, InitialWeights, LoopOptions, NetworkTraining};
use crate::training::{check_datasets, one_or_more};

const LEARNING_RATE: f64 = 3e-3;

#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct Options {
    #[serde(flatten)]
    training_loop: LoopOptions,
    /// Augmentation: the number of altered copies of each training track.
    #[schemars(range(min = 0, max = 16))]
    alterations: usize,
    /// Datasets of sound that has no beat, such as speech.
    #[serde(deserialize_with = "one_or_more")]
    without_beat: Vec<String>,
}

impl Default for Options {
    fn default() -> Self {
        Self { training_loop: LoopOptions::new(8), alterations: 2, without_beat: Vec::new() }
    }
}

pub(crate) struct Example {
    dataset: String,
    /// The track as it is, and then its altered copies.
    copies: Vec<Activity>,
    /// Without bars, only the beats are learned.
    rhythm: Rhythm,
}

impl Trainable for Tactus {
    type Options = Options;
    type Example = Example;
    type Learned = ();

    fn example(options: &Options, track: &TrainingTrack) -> Result<Example> {
        let piece = track.piece();
        let rhythm = if options.without_beat.iter().any(|name| name == track.dataset) {
            Rhythm::default()
        } else {
            Rhythm { beats: piece.beats()?.to_vec(), bars: piece.known_bars() }
        };
        let altered_copies = if track.split == Split::Training { options.alterations } else { 0 };
        let copies = track.cached(&Augmentation { altered_copies, seed: track.seed })?;
        Ok(Example { dataset: format!("{} ({})", track.dataset, piece.media()), copies, rhythm })
    }

    fn fit(options: &Options, examples: &Examples<Example>, host: &dyn TrainingHost) -> Result<Fitted<()>> {
        let network = NetworkTraining {
            architecture: Architecture::Pulse,
            initial_weights: InitialWeights::Random,
            default_learning_rate: LEARNING_RATE,
            options: &options.training_loop,
        };
        training::train(&network, &mut Excerpts::new(examples, &options.training_loop, host.seed())?, host)
    }

    fn about_training() -> AboutTraining {
        let mut about = training::about_training();
        about.learns_from_beats = true;
        about
    }

    fn check_options(options: &Options, datasets: &[&str]) -> Result<()> {
        check_datasets("without_beat", &options.without_beat, datasets)?;
        options.training_loop.check()
    }
}
