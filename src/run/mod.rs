//! Runs a [`Plan`]: every cell on every track, then the tables, statistics and figures.

mod again;
mod folder;
pub(crate) mod inputs;
mod record;
mod tables;
mod track;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use indicatif::{ProgressBar, ProgressStyle};
use sectio_core::Result;

pub(crate) use self::again::report_again;
use self::folder::Folder;
use self::record::Record;
pub(crate) use self::tables::KEY_COLUMNS;
pub use self::tables::{Problem, Status};
use self::track::{TrackResult, TrackRun};
use crate::report::{self, Report, agreement, references};
use crate::workers::Worker;
use crate::{Cache, Plan, workers};

/// Where and how to run. None of it changes a score.
#[derive(Clone, Debug, Default)]
pub struct RunOptions {
    /// The folder for the results. Left out, `out/<name>`.
    pub out: Option<PathBuf>,
    /// The cache folder. Left out, [`Cache::default_folder`].
    pub cache: Option<PathBuf>,
    /// The number of threads. Left out, one for each core.
    pub jobs: Option<usize>,
    /// Whether to draw a progress bar when standard error is a terminal.
    pub show_progress: bool,
}

/// What a run did.
pub struct Outcome {
    /// The folder with the results.
    pub out: PathBuf,
    /// The number of rows in `scores.csv`.
    pub rows: usize,
    /// Every repair, fall-back, skip and failure.
    pub problems: Vec<Problem>,
    /// The statistics and figures.
    pub report: Report,
}

impl Plan {
    /// Runs the experiment and writes its results. A track that fails is one of the outcome's problems, not an error.
    pub fn run(&self, options: &RunOptions) -> Result<Outcome> {
        let started = Instant::now();
        let jobs = options.jobs.unwrap_or_else(workers::default_jobs);
        let cache = Arc::new(Cache::open(&options.cache.clone().map_or_else(Cache::default_folder, Ok)?)?);
        let folder = Folder::claim(self, options.out.as_deref())?;

        let tracks = self.tracks();
        let progress = progress_bar(tracks.len(), "tracks", options.show_progress);
        let results: Vec<TrackResult> = workers::map(&tracks, jobs, |&(dataset, track), worker| {
            let result = TrackRun { plan: self, dataset, track, cache: &cache, folder: &folder }.run(worker);
            progress.inc(1);
            result
        })?;
        progress.finish_and_clear();

        let mut problems: Vec<Problem> = results.iter().flat_map(|result| result.problems.clone()).collect();
        problems.extend(cache.write_failure().map(|cause| Problem::of_run(Status::Uncached, cause)));
        folder.write("scores.csv", tables::scores(self, &results))?;
        folder
            .write("failures.csv", tables::problems(problems.iter().filter(|problem| problem.status.lost_scores())))?;
        folder.write("notes.csv", tables::problems(problems.iter().filter(|problem| !problem.status.lost_scores())))?;
        folder.write(agreement::FILE, agreement::to_csv(results.iter().flat_map(|result| &result.matches)))?;
        folder.write(references::FILE, references::to_json(results.iter().flat_map(|result| &result.references)))?;
        let experiment = Record::begun(self).experiment(folder.path())?;
        let report = Worker::new(jobs.max(1))?.run(|| report::write(folder.path(), &experiment))?;
        let out = folder.path().to_owned();
        folder.finish(Record::finished(self, &results, jobs, started.elapsed()), &report.files)?;
        Ok(Outcome { out, rows: results.iter().map(|result| result.rows).sum(), problems, report })
    }
}

pub(crate) fn progress_bar(length: usize, unit: &'static str, is_shown: bool) -> ProgressBar {
    if !is_shown {
        return ProgressBar::hidden();
    }
    let style =
        ProgressStyle::with_template("{wide_bar} {pos}/{len} {prefix}, {eta} left").expect("the template is valid");
    let bar = ProgressBar::new(length as u64).with_style(style).with_prefix(unit);
    bar.tick();
    bar
}
