//! Trains a network. A method supplies an [`Architecture`] and its [`TrainingData`], and [`train`] does the rest.
//!
//! Only `libtorch` needs the feature `train`. So every build checks the options, and compiles and tests the data.

// Without libtorch, nothing reads the batches.
#![cfg_attr(not(feature = "train"), allow(dead_code))]

mod data;
#[cfg(feature = "train")]
mod libtorch;
mod options;

use std::path::Path;

use sectio_core::{Fitted, Result, TrainingHost, TrainingSet};

pub(crate) use self::data::{Batch, Predict, TrainingData, Validation, needs_splits};
pub(crate) use self::options::{LoopOptions, about_training};

/// The layers of a network.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Architecture {
    /// MobileNetV3-Small, which gives one logit for the centre of a patch. In training it also gives one for each column.
    MobileNet {
        /// The channels, height and width of a patch.
        patch: [usize; 3],
        /// The weight of the auxiliary losses.
        context: f32,
    },
    /// formnet's network, which gives [`OUTPUTS`](crate::formnet::OUTPUTS) logits for each step of one sequence.
    Sequence,
    /// tactus's network, which gives [`OUTPUTS`](crate::tactus::OUTPUTS) logits for each step of several excerpts.
    Pulse,
}

/// What a training starts from.
#[derive(Clone, Copy)]
pub(crate) enum InitialWeights<'a> {
    Random,
    /// A file with PyTorch's names for the weights.
    Safetensors(&'a Path),
    /// A network that [`train`] gave, and the media that it was fitted on.
    Exported {
        onnx: &'a [u8],
        trained_on: &'a TrainingSet,
    },
}

/// What to train, and how.
pub(crate) struct NetworkTraining<'a> {
    pub architecture: Architecture,
    pub initial_weights: InitialWeights<'a>,
    pub default_learning_rate: f64,
    pub options: &'a LoopOptions,
}

/// Trains until the validation F1 stops rising, and gives the network of the best epoch.
#[cfg_attr(not(feature = "train"), expect(unused_variables))]
pub(crate) fn train<D: TrainingData>(
    training: &NetworkTraining,
    data: &mut D,
    host: &dyn TrainingHost,
) -> Result<Fitted<D::Learned>> {
    #[cfg(feature = "train")]
    return libtorch::train(training, data, host);
    #[cfg(not(feature = "train"))]
    Err(options::lacks_libtorch())
}
