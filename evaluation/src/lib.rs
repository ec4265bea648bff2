//! Metrics and statistics for music structure analysis: pure functions, no files.
//!
//! [`score`] gives every metric of one estimate, and [`metrics`] has them one by one.
//! [`stats`] summarises and tests tables of such scores.

pub mod metrics;
mod scores;
pub mod stats;

pub use scores::{COLUMNS, Options, Reference, Scores, depends_on_grouping, score};
