//! Trained models: their files, the card that each carries, and the parameter through which a method takes one.

mod card;
mod declared;
mod file;
mod parameter;
mod trained_on;

pub use card::{ModelCard, UNSTATED_TRACKER};
pub(crate) use declared::{model_parameter, resolve_model};
pub(crate) use file::FILE_FORMAT;
pub use file::ModelFile;
pub use parameter::Model;
pub(crate) use parameter::{MODEL_MARK, check_has_model};
pub use trained_on::{Fingerprint, TrainingSet};
pub(crate) use trained_on::{ShippedModel, TrainedOn};
