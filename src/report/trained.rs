//! The scores that a method got on its own training data, from `notes.csv`. Every table and figure marks them.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use sectio_core::Result;
use sectio_evaluation::depends_on_grouping;
use sectio_evaluation::stats::{Factor, Rows, Table};

use super::tidy::{self, Role};
use crate::Status;

/// For each row of a run's scores, which of its methods has learnt from its track.
#[derive(Default)]
pub struct TrainedOn(Vec<Option<Learner>>);

#[derive(Clone, Copy, PartialEq)]
enum Learner {
    Boundaries,
    GroupingAlone,
}

impl TrainedOn {
    pub fn read(out: &Path, scores: &Table) -> Result<Self> {
        const COLUMNS: [&str; 5] = ["dataset", "track", "cell", "status", "reason"];
        let path = out.join("notes.csv");
        if !path.exists() {
            return Ok(Self::default());
        }
        let notes = tidy::stream(&path, &COLUMNS, |_| Role::Text)?;
        let [dataset, track, cell, status, reason] = COLUMNS.map(|name| notes.factor(name).expect("it was required"));
        let trained_on = Status::TrainedOn.to_string();
        let trained = notes.rows().filter(|row| status.level(row) == trained_on);
        let note = |&row: &usize| ([dataset, track, cell].map(|key| key.level(row)), reason.level(row));
        let reasons: HashMap<[&str; 3], &str> = trained.indices().iter().map(note).collect();
        if reasons.is_empty() {
            return Ok(Self::default());
        }
        let keys = [scores.factor("dataset")?, scores.factor("track")?, scores.factor("cell")?];
        let boundaries = scores.factor("boundaries")?;
        let learner = |&row: &usize| {
            let is_of_boundaries =
                *reasons.get(&keys.map(|key| key.level(row)))? == Self::reason(boundaries.level(row));
            Some(if is_of_boundaries { Learner::Boundaries } else { Learner::GroupingAlone })
        };
        Ok(Self(scores.rows().indices().iter().map(learner).collect()))
    }

    /// What `notes.csv` says of a method and a track. Of two such methods, it names the boundary method.
    pub fn reason(method: &str) -> String {
        format!("`{method}` was trained on the track, so it scores too high")
    }

    /// On how many tracks of these rows a method was trained. With a metric, only a method that acts on it counts.
    pub fn tracks(&self, rows: &Rows, metric: Option<&str>) -> usize {
        if self.0.is_empty() {
            return 0;
        }
        let counts_grouping = metric.is_none_or(depends_on_grouping);
        let trained = rows.filter(|row| self.0[row].is_some_and(|it| counts_grouping || it == Learner::Boundaries));
        trained.by_track().map_or(0, |tracks| tracks.len())
    }

    /// The marks of a factor's levels among these rows.
    pub fn marks(&self, rows: &Rows, factor: &Factor, metric: Option<&str>) -> Marks {
        let groups = if self.0.is_empty() { Vec::new() } else { rows.split(&[factor]) };
        let counts = groups.iter().map(|rows| (rows.level(factor).to_owned(), self.tracks(rows, metric)));
        Marks(counts.filter(|(_, tracks)| *tracks > 0).collect())
    }
}

/// The levels of a factor that have scores on training data, with the number of those tracks.
#[derive(Clone, Debug, Default)]
pub struct Marks(BTreeMap<String, usize>);

impl Marks {
    /// For a table.
    pub fn note(&self, level: &str) -> Option<String> {
        self.0.get(level).copied().and_then(training_note)
    }

    /// For a figure.
    pub fn label(&self, level: &str) -> String {
        if self.0.contains_key(level) { format!("{level} (on training data)") } else { level.to_owned() }
    }
}

/// The note of a row with so many tracks from its training data.
pub fn training_note(tracks: usize) -> Option<String> {
    (tracks > 0).then(|| format!("trained on {tracks} of the tracks"))
}
