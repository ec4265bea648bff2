//! What a report must know of its experiment, besides the scores.

use sectio_evaluation::stats::{Column, Table};
use serde::{Deserialize, Serialize};

use super::{Analysis, PrivatePaths, Songs};

/// Trimmed, since the start and the end of a piece would pay a method for finding nothing.
pub const DEFAULT_METRICS: [&str; 3] = ["hr3_f_trim", "hr05_f_trim", "pairwise_f"];

/// The `[report]` of a manifest.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ReportSettings {
    /// Those of the leaderboard, the default tests, the hardest tracks and the annotators' tables. The first ranks.
    pub metrics: Vec<String>,
}

/// What a report must know of its experiment.
#[derive(Clone, Debug, Default)]
pub struct Experiment {
    /// The page's title.
    pub name: String,
    /// For the bootstrap.
    pub seed: u64,
    /// Left empty, each dataset is analysed by each metric.
    pub analyses: Vec<Analysis>,
    /// Left out, the metrics are [`DEFAULT_METRICS`].
    pub settings: Option<ReportSettings>,
    /// The ids of the methods that are only yardsticks.
    pub controls: Vec<String>,
    /// The name of the manifest's file, if it had one.
    pub manifest: Option<String>,
    /// The tracks that are one song.
    pub songs: Songs,
    /// What readers are not to see.
    pub private_paths: PrivatePaths,
}

impl Experiment {
    /// The columns to report. A table that was made by hand may lack the defaults, and gets the nearest that it has.
    pub(super) fn metrics<'a>(&self, table: &'a Table) -> Vec<&'a Column> {
        let column = |name: &str| table.column(name).ok();
        if let Some(ReportSettings { metrics }) = &self.settings {
            return metrics.iter().filter_map(|name| column(name)).collect();
        }
        let nearest = |name: &&str| column(name).or_else(|| column(name.strip_suffix("_trim")?));
        let found: Vec<&Column> = DEFAULT_METRICS.iter().filter_map(nearest).collect();
        if found.is_empty() { table.columns().iter().take(1).collect() } else { found }
    }
}
