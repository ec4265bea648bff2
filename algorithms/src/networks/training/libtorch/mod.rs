//! The part of training that needs libtorch.
//!
//! Each architecture is written once, against the operations in `ops`. `torch` executes those operations for
//! training, and `onnx` writes them to the model's file.

mod architecture;
mod epochs;
mod history;
mod mobilenet;
mod network;
mod onnx;
mod ops;
mod pulse;
mod sequence;
#[cfg(test)]
mod tests;
mod torch;

use sectio_core::{Error, Result};

pub(super) use self::epochs::train;
use super::options::Device;

/// libtorch's name for the device, or an error if the machine has none of that kind.
pub(super) fn device(device: Device) -> Result<tch::Device> {
    match device {
        Device::Cpu => Ok(tch::Device::Cpu),
        Device::Cuda if tch::Cuda::is_available() => Ok(tch::Device::Cuda(0)),
        Device::Cuda => {
            Err(Error::unsupported("`device` is `cuda`, but libtorch finds no CUDA device").about_parameter("device"))
        }
    }
}
