//! What is done with an earlier run, from its folder alone.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use sectio_core::{Error, Registry, Result};

use super::folder::Folder;
use super::record::Record;
use super::{Outcome, RunOptions, merge};
use crate::plan::controls;
use crate::report::{self, Experiment};
use crate::{CacheUse, with_threads};

/// Makes the report again, after merging any shards. Without shards, the outcome has no rows.
pub(crate) fn report_again(path: &Path, registry: &Registry, options: &RunOptions) -> Result<Outcome> {
    if let Some(merged) = merge::newest(path, options)? {
        return Ok(merged);
    }
    if !path.join("scores.csv").is_file() {
        let message = "there is no scores.csv here, and no finished shard; name the folder of a run's results";
        return Err(Error::usage(message).in_file(path));
    }
    let (folder, record) = Folder::reopen(path, controls(registry), options.force)?;
    let experiment = record.experiment(path)?;
    let (report, files) = with_threads(options.jobs, || report::make(path, &experiment))?;
    let problems = folder.finish(record, &files)?;
    Ok(Outcome { out: path.to_owned(), rows: 0, problems, cache: CacheUse::default(), report })
}

/// What the record beside a table of scores says of its experiment. Without one, only the controls are known.
pub(crate) fn experiment_of(table: &Path, registry: &Registry) -> Result<Experiment> {
    let folder = table.parent().unwrap_or(table);
    let record = Record::read(folder).ok().filter(|_| table.ends_with("scores.csv"));
    record.unwrap_or_else(|| Record::without_manifest(controls(registry))).experiment(folder)
}

/// The files that a run wrote in a folder, relative to it. There are none unless it holds results.
pub(crate) fn files_of_run(folder: &Path) -> BTreeSet<PathBuf> {
    Record::read(folder).map(|record| record.files).unwrap_or_default()
}
