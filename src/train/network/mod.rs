//! Trains networks. That takes libtorch, so without the feature `train` only the options are here.

#[cfg(feature = "train")]
mod fit;
#[cfg(feature = "train")]
mod form;
#[cfg(feature = "train")]
mod patches;
#[cfg(feature = "train")]
mod progress;
#[cfg(feature = "train")]
mod start;

use std::collections::BTreeMap;
use std::path::PathBuf;

use sectio_algorithms::cnn::View;
use serde::Serialize;

#[cfg(feature = "train")]
const NEEDS_SPLITS: &str = "a network needs tracks in a `train` split, and in a `val` split to stop by";

/// How to train. Those that are serialised must stay the same when a training is resumed.
#[derive(Serialize)]
#[cfg_attr(not(feature = "train"), expect(dead_code, reason = "manifests are checked in every build"))]
pub(crate) struct Options {
    pub subject: Subject,
    /// The weights to start from.
    #[serde(skip)]
    pub pretrained: Option<PathBuf>,
    pub batch: usize,
    pub learning_rate: f64,
    pub weight_decay: f64,
    pub epoch_examples: Option<usize>,
    pub validation_examples: Option<usize>,
    #[serde(skip)]
    pub epochs: usize,
    /// The last epochs, through which the learning rate falls to zero.
    #[serde(skip)]
    pub cooling_epochs: usize,
    #[serde(skip)]
    pub patience: usize,
    #[serde(skip)]
    pub uses_cuda: bool,
}

/// The network that is trained, with its own options.
#[derive(Serialize)]
pub(crate) enum Subject {
    Cnn(Cnn),
    Form(Form),
}

#[derive(Clone, Copy, Serialize)]
pub(crate) struct Cnn {
    pub view: View,
    /// The most rows by which a patch is moved up or down.
    pub transpose: u8,
    /// The weight of the other boundaries in a patch, against the one at its centre.
    pub context: f32,
}

#[derive(Serialize)]
pub(crate) struct Form {
    /// For some datasets, how many altered performances of each track are shown besides it.
    pub alterations: BTreeMap<String, usize>,
    /// The datasets whose chroma is also shown, as if it were a given feature.
    pub as_chroma: Vec<String>,
}

#[cfg(not(feature = "train"))]
impl super::Training {
    pub(super) fn fit_network(
        &self,
        _: &Options,
        _: &std::path::Path,
        _: &crate::RunOptions,
        _: impl FnMut(crate::Problem),
    ) -> crate::Result<String> {
        Err(crate::Error::usage(
            "this build cannot train networks, which takes libtorch. In sectio's source folder, \
             `scripts/build-with-torch` installs it and builds sectio with the feature `train`",
        ))
    }
}
