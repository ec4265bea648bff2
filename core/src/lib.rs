//! The vocabulary of sectio.
//!
//! Data flows one way: a [`Piece`] of music gives [`Features`], which an [`Input`] averages onto a
//! [`TimeGrid`]. A [`BoundaryMethod`] turns that into [`Boundaries`], a [`GroupingMethod`] adds
//! [`Groups`], and the two make an [`Estimate`]. Plugins of all kinds live in a [`Registry`].
//!
//! Times are in seconds, and matrices have one row for each step of time.

mod error;
mod estimate;
mod features;
mod grid;
mod input;
mod media;
mod memo;
mod model;
mod names;
mod parameters;
mod piece;
mod plugin;
mod registry;
mod score;
mod segmentation;

pub use error::{Error, ErrorKind, Repair, Repaired, Result, unknown_name};
pub use estimate::{Boundaries, Estimate, Groups, Level};
pub use features::Features;
pub use grid::{GridKind, Rhythm, TimeGrid, nearest};
pub use input::Input;
pub use media::{Audio, MediaKind};
pub use memo::Memo;
pub use model::{Fingerprint, ModelFile, TrainingSet};
pub use names::SectionName;
pub use parameters::{Choice, Parameter, Parameters};
pub use piece::{GivenFeatures, MediaFile, Piece, Stems};
pub use plugin::{About, BoundaryMethod, Code, Feature, GroupingMethod, Plugin, check_id};
pub use registry::{Catalogue, Configured, Entry, Registry};
pub use score::{Note, Score, TempoMap};
pub use segmentation::{Hierarchy, Segment, Segmentation, UNLABELLED};
