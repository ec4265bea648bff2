//! The options that all networks share.

use schemars::JsonSchema;
use sectio_core::{AboutTraining, Error, Result};
use serde::{Deserialize, Serialize};

/// The options of the training loop.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct LoopOptions {
    /// The examples in one step of the optimiser.
    #[schemars(range(min = 1, max = 1024))]
    pub batch: usize,
    /// AdamW's learning rate. Left out, it is 0.003, but 0.001 for the CNNs and 0.0002 for a trained `formnet`.
    #[schemars(range(min = 1e-6, max = 1))]
    pub learning_rate: Option<f64>,
    /// AdamW's weight decay.
    #[schemars(range(min = 0, max = 1))]
    pub weight_decay: f64,
    /// The examples between two validations. Left out, an epoch is one pass over the data.
    #[schemars(range(min = 1))]
    pub epoch_examples: Option<usize>,
    /// The patches to validate on, or for `formnet` and `tactus` the tracks of each dataset. Left out, all are used.
    #[schemars(range(min = 1))]
    pub validation_examples: Option<usize>,
    /// The most epochs.
    #[schemars(range(min = 1))]
    pub epochs: usize,
    /// The number of final epochs over which the learning rate decays linearly to zero.
    pub cooling_epochs: usize,
    /// Training stops early after this many epochs without a higher validation F1.
    #[schemars(range(min = 1))]
    pub patience: usize,
    /// `cpu` or `cuda`.
    pub device: Device,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Device {
    Cpu,
    Cuda,
}

impl LoopOptions {
    /// The defaults, with the one that differs between networks.
    pub fn new(batch: usize) -> Self {
        Self {
            batch,
            learning_rate: None,
            weight_decay: 1e-2,
            epoch_examples: None,
            validation_examples: None,
            epochs: 100,
            cooling_epochs: 0,
            patience: 5,
            device: Device::Cpu,
        }
    }

    /// Checks the options against each other, and then that this build can train on the device.
    pub fn check(&self) -> Result<()> {
        let Self { cooling_epochs, epochs, .. } = self;
        if cooling_epochs > epochs {
            let message = format!("`cooling_epochs` is {cooling_epochs}, but must be 0 to {epochs}");
            return Err(Error::usage(message).about_parameter("cooling_epochs"));
        }
        #[cfg(feature = "train")]
        return super::libtorch::device(self.device).map(drop);
        #[cfg(not(feature = "train"))]
        Err(lacks_libtorch())
    }
}

/// What holds for the training of every network.
pub(crate) fn about_training() -> AboutTraining {
    let mut about = AboutTraining::default();
    about.has_network = true;
    about.changeable_on_resume = &["epochs", "cooling_epochs", "patience", "device"];
    for (option, value) in [("batch", 2), ("epoch_examples", 4), ("validation_examples", 1), ("epochs", 1)] {
        about.quick_options.insert(option.into(), value.into());
    }
    about
}

#[cfg(not(feature = "train"))]
pub(super) fn lacks_libtorch() -> Error {
    Error::unsupported(
        "this build cannot train networks, because that needs libtorch. In sectio's source folder, \
         `scripts/build-with-torch` installs it and builds sectio with the feature `train`",
    )
}
