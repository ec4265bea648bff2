//! The shapes and the forward pass of each architecture.

use tch::{Device, Kind, Tensor};

use super::ops::Ops;
use super::torch::{Mode, Torch, Weights};
use super::{mobilenet, pulse, sequence};
use crate::networks::training::Architecture;
use crate::{formnet, tactus};

/// The weight of [`mobilenet::position_loss`], as a share of the option `context`.
const POSITION_LOSS_WEIGHT: f64 = 0.1;

impl Architecture {
    /// The channels, height and width of the input. `None` stands for any size.
    pub(super) fn input_shape(self) -> [Option<usize>; 3] {
        match self {
            Self::MobileNet { patch, .. } => patch.map(Some),
            Self::Sequence => [Some(formnet::COLUMNS), Some(1), None],
            Self::Pulse => [Some(tactus::COLUMNS), Some(1), None],
        }
    }

    /// The channels, height and width of the output. `None` stands for any size.
    pub(super) fn output_shape(self) -> [Option<usize>; 3] {
        match self {
            Self::MobileNet { .. } => [Some(1); 3],
            Self::Sequence => [Some(formnet::OUTPUTS), Some(1), None],
            Self::Pulse => [Some(tactus::OUTPUTS), Some(1), None],
        }
    }

    /// Every weight, as a first pass creates it.
    pub(super) fn random_weights(self, device: Device) -> Weights {
        let mut weights = Weights::new();
        let [channels, height, width] = self.input_shape().map(|size| size.unwrap_or(1) as i64);
        let blank = Tensor::zeros([1, channels, height, width], (Kind::Float, device));
        drop(self.training_pass(&mut Torch { weights: &mut weights, mode: Mode::Inference }, &blank));
        weights
    }

    /// The forward pass of the network that is exported.
    pub(super) fn logits<O: Ops>(self, ops: &mut O, input: &O::Value) -> O::Value {
        match self {
            Self::MobileNet { .. } => {
                let maps = mobilenet::feature_maps(ops, input);
                mobilenet::centre_logit(ops, &maps)
            }
            Self::Sequence => sequence::logits(ops, input),
            Self::Pulse => pulse::logits(ops, input),
        }
    }

    /// The forward pass in training. It gives logits in the shape of a batch's targets, and any auxiliary loss that
    /// needs no targets.
    pub(super) fn training_pass(self, torch: &mut Torch, input: &Tensor) -> (Tensor, Option<Tensor>) {
        match self {
            Self::MobileNet { patch: [.., width], context } => {
                let maps = mobilenet::feature_maps(torch, input);
                let centre = mobilenet::centre_logit(torch, &maps).flatten(1, -1);
                let columns = maps.mean_dim(2, true, Kind::Float);
                let auxiliary = mobilenet::position_loss(torch, &columns) * (POSITION_LOSS_WEIGHT * f64::from(context));
                let per_column = mobilenet::column_logits(torch, &columns, width as i64);
                (Tensor::cat(&[centre, per_column], 1), Some(auxiliary))
            }
            Self::Sequence | Self::Pulse => (self.logits(torch, input).flatten(1, -1), None),
        }
    }
}
