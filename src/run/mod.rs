//! Runs a [`Plan`]: every cell on every track, then the tables, statistics and figures.

mod again;
mod claim;
mod folder;
pub(crate) mod inputs;
mod merge;
mod publish;
mod record;
mod shard;
pub(crate) mod slurm;
mod songs;
mod stamp;
mod tables;
mod track;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use sectio_core::Result;
use sectio_datasets::Track;

pub(crate) use self::again::{experiment_of, files_of_run, report_again};
use self::folder::Folder;
use self::publish::Results;
use self::record::Record;
pub use self::shard::Shard;
pub(crate) use self::tables::KEY_COLUMNS;
pub use self::tables::{Problem, Status};
use self::track::TrackRun;
use crate::plan::PlannedDataset;
use crate::progress::progress_bar;
use crate::report::Report;
use crate::{Cache, CacheUse, Plan, Stop, workers};

/// Where and how to run. None of it changes a score.
#[derive(Clone, Debug, Default)]
pub struct RunOptions {
    /// The folder for the results. Left out, `out/<name>`.
    pub out: Option<PathBuf>,
    /// The cache folder. Left out, [`Cache::default_folder`].
    pub cache: Option<PathBuf>,
    /// The number of threads. Left out, one for each core.
    pub jobs: Option<usize>,
    /// Whether to show progress on standard error: a bar in a terminal, and otherwise a line now and then.
    pub show_progress: bool,
    /// Whether to replace files that sectio did not write, and earlier scores by none.
    pub force: bool,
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
    /// How much was taken from the cache.
    pub cache: CacheUse,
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
        results.check_worth_publishing(&folder)?;
        merge::discard(folder.path())?;
        results.publish(folder, options.job_count())
    }

    /// Writes the tracks' estimations, and gives the rest of their results.
    fn run_tracks(&self, tracks: &[(&PlannedDataset, &Track)], options: &RunOptions) -> Result<(Folder, Results)> {
        let (started, cache, stop) = (Instant::now(), options.open_cache()?, &options.stop);
        let folder = Folder::claim(self, tracks, options)?;
        let progress = progress_bar(tracks.len(), "tracks", options.show_progress);
        let tracks = workers::map(tracks, options.job_count(), |&(dataset, track), worker| {
            let result = TrackRun { plan: self, dataset, track, cache: &cache, folder: &folder, stop }.run(worker);
            progress.inc(1);
            result
        });
        progress.finish_and_clear();
        let tracks = tracks.inspect_err(|_| self.commands.iter().for_each(|command| command.interrupt()))?;
        let mut problems = self.hidden_files();
        problems.extend(cache.write_failure().map(|cause| Problem::of_run(Status::Uncached, cause)));
        let (record, header, seconds) = (Record::begun(self), tables::header(self), started.elapsed().as_secs_f64());
        Ok((folder, Results { record, header, tracks, problems, seconds, cache: cache.usage() }))
    }

    fn hidden_files(&self) -> Vec<Problem> {
        let note = |file: &PathBuf| {
            let reason = format!("{}: its name starts with a dot, and no other file has that name", file.display());
            Problem::of_run(Status::PassedOver, reason)
        };
        self.datasets.iter().flat_map(|dataset| &dataset.hidden_files).map(note).collect()
    }
}
