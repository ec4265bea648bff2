//! From the results of tracks to the tables, the report and the record of a run.

use std::time::Instant;

use sectio_core::Result;
use serde::{Deserialize, Serialize};

use super::folder::Folder;
use super::record::Record;
use super::track::TrackResult;
use super::{Outcome, Problem, tables};
use crate::report::{self, agreement, references};
use crate::with_threads;

/// All that is needed to publish, without the manifest or the datasets.
#[derive(Serialize, Deserialize)]
pub(super) struct Results {
    pub record: Record,
    /// The first line of `scores.csv`.
    pub header: String,
    /// In the order of the tables.
    pub tracks: Vec<TrackResult>,
    /// Those that concern no one track.
    pub problems: Vec<Problem>,
    pub seconds: f64,
}

impl Results {
    pub fn rows(&self) -> usize {
        self.tracks.iter().map(|track| track.rows).sum()
    }

    pub fn all_problems(&self) -> Vec<Problem> {
        self.tracks.iter().flat_map(|track| &track.problems).chain(&self.problems).cloned().collect()
    }

    pub fn publish(self, folder: Folder, jobs: usize) -> Result<Outcome> {
        let (started, rows, problems) = (Instant::now(), self.rows(), self.all_problems());
        let Self { record, header, tracks, seconds, .. } = self;
        let table = |header: &str, part: fn(&TrackResult) -> &str| {
            [header].into_iter().chain(tracks.iter().map(part)).collect::<Vec<_>>().concat()
        };
        folder.write("scores.csv", table(&header, |track| &track.scores))?;
        folder
            .write("failures.csv", tables::problems(problems.iter().filter(|problem| problem.status.lost_scores())))?;
        folder.write("notes.csv", tables::problems(problems.iter().filter(|problem| !problem.status.lost_scores())))?;
        folder.write(agreement::FILE, table(&agreement::to_csv([]), |track| &track.agreement))?;
        folder.write(references::FILE, references::to_json(tracks.iter().flat_map(|track| &track.references)))?;
        let (out, experiment) = (folder.path().to_owned(), record.experiment(folder.path())?);
        let report = with_threads(Some(jobs), || report::write(&out, &experiment))?;
        folder.finish(record.finished(&tracks, jobs, seconds + started.elapsed().as_secs_f64()), &report.files)?;
        Ok(Outcome { out, rows, problems, report })
    }
}
