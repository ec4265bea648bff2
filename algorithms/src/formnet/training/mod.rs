//! Trains `formnet`: its network, and for each kind of input a prior on lengths and a similarity of segments.

mod augment;
mod data;
mod example;
mod packed;
mod pretrained;
mod targets;
mod tune;
mod validate;

use std::collections::BTreeMap;

use rayon::ThreadPoolBuilder;
use schemars::JsonSchema;
use sectio_core::{
    AboutTraining, Error, ErrorKind, Examples, Fitted, Result, Split, Trainable, TrainingHost, TrainingTrack,
};
use serde::{Deserialize, Serialize};

use self::augment::Augmentation;
use self::data::Sequences;
use self::example::{DatasetFacts, Example};
use self::pretrained::Pretrained;
use super::FormBoundaries;
use super::model::FormSettings;
use crate::networks::training::{self, Architecture, InitialWeights, LoopOptions, NetworkTraining};
use crate::training::{check_datasets, one_or_more};

const LEARNING_RATE: f64 = 3e-3;
/// A trained network has no batch normalisation, and much to lose. So it is adapted more slowly.
const ADAPTING_LEARNING_RATE: f64 = 2e-4;

#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct Options {
    #[serde(flatten)]
    training_loop: LoopOptions,
    /// The model to start from: `true` for the shipped one, `false` for random weights, or a file that `sectio train` wrote.
    #[schemars(extend("format" = "file"))]
    pretrained: Pretrained,
    /// A table from a dataset's name to a factor on how often it is drawn.
    #[schemars(extend("additionalProperties" = { "minimum": 0.01, "maximum": 100 }))]
    weights: BTreeMap<String, f32>,
    /// Datasets of music that is no song. The model learns to give such music no names.
    #[serde(deserialize_with = "one_or_more")]
    not_songs: Vec<String>,
    /// Datasets whose sections are single phrases, so that they train both levels.
    #[serde(deserialize_with = "one_or_more")]
    phrases: Vec<String>,
    /// Augmentation: a table from a dataset's name to the number of altered copies of each of its training tracks.
    #[schemars(extend("additionalProperties" = { "minimum": 0, "maximum": 16 }))]
    alterations: BTreeMap<String, usize>,
    /// Datasets of MIDI or audio whose noisy chroma is also trained on, as if it were a stored feature.
    #[serde(deserialize_with = "one_or_more")]
    as_chroma: Vec<String>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            training_loop: LoopOptions::new(8),
            pretrained: Pretrained::Shipped(false),
            weights: BTreeMap::new(),
            not_songs: Vec::new(),
            phrases: Vec::new(),
            alterations: BTreeMap::new(),
            as_chroma: Vec::new(),
        }
    }
}

impl Trainable for FormBoundaries {
    type Options = Options;
    type Example = Example;
    type Learned = FormSettings;

    fn example(options: &Options, track: &TrainingTrack) -> Result<Example> {
        let is_among = |datasets: &[String]| datasets.iter().any(|name| name == track.dataset);
        let augmentation = match track.split {
            Split::Training => Augmentation {
                altered_copies: options.alterations.get(track.dataset).copied().unwrap_or(0),
                as_chroma: is_among(&options.as_chroma),
                seed: track.seed,
            },
            Split::Validation => Augmentation::default(),
        };
        let facts =
            DatasetFacts { has_no_songs: is_among(&options.not_songs), is_of_phrases: is_among(&options.phrases) };
        Example::of(track, &augmentation, facts)
    }

    fn fit(options: &Options, examples: &Examples<Example>, host: &dyn TrainingHost) -> Result<Fitted<FormSettings>> {
        let threads = ThreadPoolBuilder::new().num_threads(host.threads()).build();
        let threads = threads.map_err(|cause| Error::from_cause(ErrorKind::Failed, cause))?;
        let seed = host.seed();
        let earlier = options.pretrained.load()?;
        let postprocessing = earlier.as_ref().map_or(&[][..], |earlier| &earlier.settings.by_media);
        let mut sequences = threads.install(|| Sequences::new(examples, options, postprocessing, seed))?;
        let network = NetworkTraining {
            architecture: Architecture::Sequence,
            initial_weights: match &earlier {
                Some(earlier) => InitialWeights::Exported { onnx: earlier.onnx, trained_on: &earlier.trained_on },
                None => InitialWeights::Random,
            },
            default_learning_rate: if earlier.is_some() { ADAPTING_LEARNING_RATE } else { LEARNING_RATE },
            options: &options.training_loop,
        };
        training::train(&network, &mut sequences, host)
    }

    fn about_training() -> AboutTraining {
        training::about_training()
    }

    fn check_options(options: &Options, datasets: &[&str]) -> Result<()> {
        check_datasets("weights", options.weights.keys(), datasets)?;
        check_datasets("not_songs", &options.not_songs, datasets)?;
        check_datasets("phrases", &options.phrases, datasets)?;
        check_datasets("alterations", options.alterations.keys(), datasets)?;
        check_datasets("as_chroma", &options.as_chroma, datasets)?;
        options.pretrained.load().map_err(|error| error.with_kind(ErrorKind::Usage).about_parameter("pretrained"))?;
        options.training_loop.check()
    }

    fn is_valid(settings: &FormSettings) -> bool {
        settings.is_valid()
    }
}
