//! The rows of `scores.csv`, `failures.csv` and `notes.csv`.

use std::fmt::{self, Display};

use sectio_evaluation::COLUMNS;
use serde::{Deserialize, Serialize};

use crate::Plan;
use crate::csv_text::CsvText;

/// The columns that say which score a row holds.
pub(crate) const KEY_COLUMNS: [&str; 9] =
    ["dataset", "track", "annotator", "level", "feature", "sync", "boundaries", "grouping", "cell"];

/// What became of a track or a cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// Something went wrong, and there is no score.
    Failed,
    /// The cell does not apply, and there is no score.
    Skipped,
    /// A method was trained on the track, so its scores there are too high.
    TrainedOn,
    /// No beats or no bars are known, and a finer grid was used.
    FellBack,
    /// An input file was odd, and was read all the same.
    Repaired,
    /// A file was not taken for a track, since its name is hidden.
    PassedOver,
    /// The cache could not be written.
    Uncached,
}

impl Status {
    /// Whether rows are missing from `scores.csv` because of it.
    pub fn lost_scores(self) -> bool {
        matches!(self, Self::Failed | Self::Skipped)
    }
}

impl Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Failed => "failed",
            Self::Skipped => "skipped",
            Self::TrainedOn => "trained on",
            Self::FellBack => "fell back",
            Self::Repaired => "repaired",
            Self::PassedOver => "passed over",
            Self::Uncached => "not cached",
        })
    }
}

/// Something that the user should know about a run. A field is empty where it concerns all.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Problem {
    /// The dataset's name.
    pub dataset: String,
    /// The track's name.
    pub track: String,
    /// The cell's name.
    pub cell: String,
    /// What became of it.
    pub status: Status,
    /// Why.
    pub reason: String,
}

impl Problem {
    pub(crate) fn of_run(status: Status, reason: impl Display) -> Self {
        Self { dataset: String::new(), track: String::new(), cell: String::new(), status, reason: reason.to_string() }
    }
}

/// The first line of `scores.csv`.
pub(super) fn header(plan: &Plan) -> String {
    let mut header = CsvText::default();
    header
        .row(KEY_COLUMNS.into_iter().chain(plan.swept.iter().map(String::as_str)).chain(COLUMNS.iter().copied()), &[]);
    header.into_string()
}

pub(super) fn problems<'a>(problems: impl Iterator<Item = &'a Problem>) -> Vec<u8> {
    let mut table = CsvText::default();
    table.row(["dataset", "track", "cell", "status", "reason"], &[]);
    for Problem { dataset, track, cell, status, reason } in problems {
        table.row([dataset, track, cell, &status.to_string(), reason].map(String::as_str), &[]);
    }
    table.into_bytes()
}
