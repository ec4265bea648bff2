//! From the results of tracks to the tables, the report and the record of a run.

use std::time::Instant;

use sectio_core::{Error, Result};
use serde::{Deserialize, Serialize};

use super::folder::Folder;
use super::record::Record;
use super::track::TrackResult;
use super::{Outcome, Problem, songs, tables};
use crate::files::estimations_file;
use crate::report::{self, agreement, references};
use crate::{CacheUse, with_threads};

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
    #[serde(default)]
    pub cache: CacheUse,
}

impl Results {
    pub fn rows(&self) -> usize {
        self.tracks.iter().map(|track| track.rows).sum()
    }

    pub fn all_problems(&self) -> Vec<Problem> {
        self.tracks.iter().flat_map(|track| &track.problems).chain(&self.problems).cloned().collect()
    }

    /// Refuses to put no scores in the place of some.
    pub fn check_worth_publishing(&self, folder: &Folder) -> Result<()> {
        if self.rows() > 0 || !folder.guards_scores() {
            return Ok(());
        }
        let first = self.all_problems().into_iter().min_by_key(|problem| problem.status);
        let cause = first.map(|it| format!(" ({}/{}: {})", it.dataset, it.track, it.reason)).unwrap_or_default();
        let message = format!("nothing could be scored{cause}, so the earlier results are kept; --force replaces them");
        Err(Error::failed(message).in_file(folder.path()))
    }

    pub fn publish(self, folder: Folder, jobs: usize) -> Result<Outcome> {
        let (started, rows, mut problems) = (Instant::now(), self.rows(), self.all_problems());
        let Self { mut record, header, tracks, seconds, cache, .. } = self;
        record.tracks = tracks.iter().map(|track| track.record.clone()).collect();
        let (out, experiment) = (folder.path().to_owned(), record.experiment(folder.path())?);
        for TrackResult { record, held_back, .. } in &tracks {
            held_back
                .iter()
                .try_for_each(|jams| folder.write(estimations_file(&record.dataset, &record.track), jams))?;
        }
        let table = |header: &str, part: fn(&TrackResult) -> &str| {
            [header].into_iter().chain(tracks.iter().map(part)).collect::<Vec<_>>().concat()
        };
        folder
            .write("scores.csv", songs::with_song_column(table(&header, |track| &track.scores), &experiment.songs)?)?;
        folder
            .write("failures.csv", tables::problems(problems.iter().filter(|problem| problem.status.lost_scores())))?;
        folder.write("notes.csv", tables::problems(problems.iter().filter(|problem| !problem.status.lost_scores())))?;
        folder.write(agreement::FILE, table(&agreement::to_csv([]), |track| &track.agreement))?;
        folder.write(references::FILE, references::to_json(tracks.iter().flat_map(|track| &track.references)))?;
        let (report, files) = with_threads(Some(jobs), || report::make(&out, &experiment))?;
        problems
            .extend(folder.finish(record.finished(jobs, seconds + started.elapsed().as_secs_f64(), cache), &files)?);
        Ok(Outcome { out, rows, problems, cache, report })
    }
}
