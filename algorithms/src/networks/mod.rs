//! Neural networks: running them, which every build does in pure Rust, and training them, which needs libtorch.

mod mobile;
mod onnx_messages;
mod runner;
pub(crate) mod training;

pub(crate) use mobile::MobileNet;
pub(crate) use runner::{Network, check_network, sigmoid, with_threads};
