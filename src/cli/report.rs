//! `sectio report`

use std::path::PathBuf;

use clap::Args;
use sectio_core::{Registry, Result};

use super::options::Jobs;
use super::{Exit, print};
use crate::run;

/// Make a run's statistics, figures and report.html again, from its folder alone
#[derive(Args)]
#[command(after_help = "Example:\n  sectio report out/quickstart")]
pub(super) struct Report {
    /// The folder that holds scores.csv
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    #[command(flatten)]
    jobs: Jobs,
}

impl Report {
    pub fn execute(self, registry: &Registry) -> Result<Exit> {
        let report = run::report_again(&self.folder, registry, self.jobs.count())?;
        print(report.to_string())?;
        Ok(Exit::failed_if(report.failed))
    }
}
