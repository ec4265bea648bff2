//! Runs a [`Plan`]: every cell on every track, then the tables, statistics and figures.

mod again;
mod folder;
pub(crate) mod inputs;
mod merge;
mod publish;
mod record;
mod shard;
pub(crate) mod slurm;
mod tables;
mod track;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use indicatif::{ProgressBar, ProgressStyle};
use sectio_core::Result;
use sectio_datasets::Track;

pub(crate) use self::again::report_again;
use self::folder::Folder;
use self::publish::Results;
use self::record::Record;
pub use self::shard::Shard;
pub(crate) use self::tables::KEY_COLUMNS;
pub use self::tables::{Problem, Status};
use self::track::TrackRun;
use crate::plan::PlannedDataset;
use crate::report::Report;
use crate::{Cache, Plan, Stop, workers};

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
    /// Ends a run of a manifest early.
    pub stop: Stop,
}

impl RunOptions {
    pub(crate) fn job_count(&self) -> usize {
        self.jobs.unwrap_or_else(workers::default_jobs).max(1)
    }

    pub(crate) fn open_cache(&self) -> Result<Arc<Cache>> {
        Cache::open(&self.cache.clone().map_or_else(Cache::default_folder, Ok)?).map(Arc::new)
    }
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

impl Outcome {
    /// Whether a cell failed, or a shard is missing.
    pub fn has_failure(&self) -> bool {
        self.problems.iter().any(|problem| problem.status == Status::Failed)
    }
}

impl Plan {
    /// Runs the experiment and writes its results. A track that fails is one of the outcome's problems, not an error.
    pub fn run(&self, options: &RunOptions) -> Result<Outcome> {
        let (folder, results) = self.run_tracks(&self.tracks(), options)?;
        merge::discard(folder.path())?;
        results.publish(folder, options.job_count())
    }

    /// Writes the tracks' estimations, and gives the rest of their results.
    fn run_tracks(&self, tracks: &[(&PlannedDataset, &Track)], options: &RunOptions) -> Result<(Folder, Results)> {
        let (started, cache, stop) = (Instant::now(), options.open_cache()?, &options.stop);
        let folder = Folder::claim(self, options.out.as_deref())?;
        let progress = progress_bar(tracks.len(), "tracks", options.show_progress);
        let tracks = workers::map(tracks, options.job_count(), |&(dataset, track), worker| {
            let result = TrackRun { plan: self, dataset, track, cache: &cache, folder: &folder, stop }.run(worker);
            progress.inc(1);
            result
        })?;
        progress.finish_and_clear();
        let problems = Vec::from_iter(cache.write_failure().map(|cause| Problem::of_run(Status::Uncached, cause)));
        let (record, header, seconds) = (Record::begun(self), tables::header(self), started.elapsed().as_secs_f64());
        Ok((folder, Results { record, header, tracks, problems, seconds }))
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
