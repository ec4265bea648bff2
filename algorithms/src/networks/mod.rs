//! Neural networks. Each is written once, against the operations in `ops`.
//!
//! With the feature `train`, libtorch executes those operations for a `Trainer`, and an exporter writes them as ONNX.
//! Every build runs ONNX, in pure Rust.

mod mobile;
mod onnx_messages;
mod runner;
#[cfg(feature = "train")]
mod training;

pub(crate) use mobile::MobileNet;
pub(crate) use runner::with_threads;
pub use runner::{Network, sigmoid};
#[cfg(feature = "train")]
pub use training::{AdamW, Architecture, Batch, Device, Trainer};
