//! The architectures, and the two back ends that train and export them.

mod mobilenet;
mod onnx;
mod ops;
mod sequence;
mod torch;
mod trainer;

pub use tch::Device;
use tch::{Kind, Tensor};

use self::ops::Ops;
use self::torch::Torch;
pub use self::trainer::{AdamW, Batch, Trainer};
use crate::formnet;

/// The weight of [`mobilenet::disorientation`], as a share of the context's.
const ORIENTATION: f64 = 0.1;

/// The layers of a network.
#[derive(Clone, Copy, Debug)]
pub enum Architecture {
    /// MobileNetV3-Small, with one logit for the centre of each patch. In training, one for each column follows.
    MobileNet {
        /// The channels, height and width of a patch.
        patch: [usize; 3],
        /// The weight of the columns' loss.
        context: f32,
    },
    /// formnet's network, with [`formnet::OUTPUTS`] for each step of one sequence.
    Sequence,
}

impl Architecture {
    /// The channels, height and width of the input. A size that is left out may be any.
    fn input(self) -> [Option<usize>; 3] {
        match self {
            Self::MobileNet { patch, .. } => patch.map(Some),
            Self::Sequence => [Some(formnet::COLUMNS), Some(1), None],
        }
    }

    /// The same for the output.
    fn output(self) -> [Option<usize>; 3] {
        match self {
            Self::MobileNet { .. } => [Some(1); 3],
            Self::Sequence => [Some(formnet::OUTPUTS), Some(1), None],
        }
    }

    fn logits<O: Ops>(self, ops: &mut O, input: &O::Value) -> O::Value {
        match self {
            Self::MobileNet { .. } => {
                let maps = mobilenet::maps(ops, input);
                mobilenet::centre(ops, &maps)
            }
            Self::Sequence => sequence::logits(ops, input),
        }
    }

    /// One row of logits for each input, as [`Batch::targets`] has them, and any loss that needs no targets.
    fn in_training(self, torch: &mut Torch, input: &Tensor) -> (Tensor, Option<Tensor>) {
        match self {
            Self::MobileNet { patch: [.., width], context } => {
                let maps = mobilenet::maps(torch, input);
                let (centre, columns) =
                    (mobilenet::centre(torch, &maps).flatten(1, -1), maps.mean_dim(2, true, Kind::Float));
                let own_loss = mobilenet::disorientation(torch, &columns) * (ORIENTATION * f64::from(context));
                (Tensor::cat(&[centre, mobilenet::context(torch, &columns, width as i64)], 1), Some(own_loss))
            }
            Self::Sequence => (self.logits(torch, input).flatten(1, -1), None),
        }
    }
}
