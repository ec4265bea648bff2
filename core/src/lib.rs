//! The vocabulary of sectio.
//!
//! Data flows one way. A [`Piece`] of music gives [`Features`], and beats through a [`BeatTracker`]. An [`Input`]
//! averages the features onto a [`TimeGrid`]. A [`BoundaryMethod`] turns that into [`Boundaries`], a
//! [`GroupingMethod`] adds [`Groups`], and the two make an [`Estimate`]. A [`Metric`] scores it against a
//! [`Reference`]. A [`Trainable`] method learns its [`Model`] from references. Plugins of all kinds live in a
//! [`Registry`].
//!
//! Times are in seconds, and matrices have one row for each step of time.

mod about;
mod cost;
mod error;
mod estimate;
mod features;
mod grid;
mod input;
mod key;
mod media;
mod memo;
mod metric;
mod model;
mod names;
mod parameters;
mod piece;
mod plugin;
mod registry;
mod repair;
mod score;
mod segmentation;
mod training;

pub use about::{About, Code, check_id};
#[doc(hidden)]
pub use cost::Cost;
pub use error::{Error, ErrorKind, Result, unknown_name};
pub use estimate::{Boundaries, Curve, Estimate, Groups, Level};
pub use features::Features;
pub use grid::{GridKind, Rhythm, TimeGrid, nearest};
pub use input::Input;
pub use key::Key;
pub use media::{Audio, MediaKind};
pub use memo::Memo;
pub use metric::{Best, Metric, MetricColumn, Reference, Unit};
pub use model::{Fingerprint, Model, ModelCard, ModelFile, TrainingSet, UNSTATED_TRACKER};
pub use names::SectionName;
pub use parameters::{Choice, Parameter, Parameters};
pub use piece::{GivenFeatures, MediaFile, Piece, Stems};
pub use plugin::{BeatTracker, BoundaryMethod, Feature, GroupingMethod, Plugin};
pub use registry::{Catalogue, Configured, Entry, Registry};
pub use repair::{Repair, Repaired};
pub use score::{Note, Score, TempoMap};
pub use segmentation::{Hierarchy, Segment, Segmentation, UNLABELLED};
pub use training::{
    AboutTraining, AnyExample, ComputeBytes, Examples, Fitted, PieceMaker, Split, TrackHost, Trainable, Trainer,
    TrainingHost, TrainingStage, TrainingTrack,
};
