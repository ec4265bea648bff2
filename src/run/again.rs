//! Makes the report of an earlier run again, from its folder alone.

use std::path::Path;

use sectio_core::{Error, Registry, Result};

use super::folder::Folder;
use crate::plan::controls;
use crate::report::{self, Report};
use crate::workers::Worker;

pub(crate) fn report_again(path: &Path, registry: &Registry, jobs: usize) -> Result<Report> {
    if !path.join("scores.csv").is_file() {
        return Err(Error::usage("there is no scores.csv here; name the folder of a run's results").in_file(path));
    }
    let (folder, record) = Folder::reopen(path, controls(registry))?;
    let experiment = record.experiment(path)?;
    let report = Worker::new(jobs)?.run(|| report::write(path, &experiment))?;
    folder.finish(record, &report.files)?;
    Ok(report)
}
