//! Makes the report of an earlier run again, from its folder alone.

use std::path::Path;

use sectio_core::{Error, Registry, Result};

use super::folder::Folder;
use super::{Outcome, merge};
use crate::plan::controls;
use crate::{report, with_threads};

/// Merges the shards first, if there are any. Without them the outcome has no rows and no problems.
pub(crate) fn report_again(path: &Path, registry: &Registry, jobs: usize) -> Result<Outcome> {
    if let Some(merged) = merge::newest(path, jobs)? {
        return Ok(merged);
    }
    if !path.join("scores.csv").is_file() {
        let message = "there is no scores.csv here, and no finished shard; name the folder of a run's results";
        return Err(Error::usage(message).in_file(path));
    }
    let (folder, record) = Folder::reopen(path, controls(registry))?;
    let experiment = record.experiment(path)?;
    let report = with_threads(Some(jobs), || report::write(path, &experiment))?;
    folder.finish(record, &report.files)?;
    Ok(Outcome { out: path.to_owned(), rows: 0, problems: Vec::new(), report })
}
