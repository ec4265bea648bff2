//! `sectio dataset fetch`

use std::io::Read;
use std::path::PathBuf;

use clap::Args;
use clap::builder::PossibleValuesParser;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use sectio_core::Result;
use sectio_datasets::fetch::{PUBLISHED, Published};

use super::import::import;
use crate::cli::options::Jobs;
use crate::cli::{Exit, print};

/// Download a dataset from its publisher, and import it
#[derive(Args)]
#[command(after_help = "Example:\n  sectio dataset fetch pop909 data/pop909")]
pub(in crate::cli) struct Fetch {
    /// The dataset
    #[arg(value_parser = PossibleValuesParser::new(PUBLISHED.iter().map(|published| published.name)))]
    name: String,
    /// The folder for the dataset [default: NAME]
    target: Option<PathBuf>,
    /// Download from here in place of the publisher's host, by the same paths
    #[arg(long, value_name = "URL")]
    mirror: Option<String>,
    #[command(flatten)]
    jobs: Jobs,
}

impl Fetch {
    pub fn execute(self) -> Result<Exit> {
        let published = Published::named(&self.name)?;
        let target = self.target.unwrap_or_else(|| self.name.into());
        print(published.credit.to_string())?;
        let downloaded = published.download(&target, self.mirror.as_deref(), &with_progress)?;
        import(published.kind()?, downloaded.path(), &target, &self.jobs)
    }
}

fn with_progress(url: &str, size: Option<u64>, body: Box<dyn Read>) -> Box<dyn Read> {
    eprintln!("downloading {url}");
    let (bar, template) = match size {
        Some(size) => (ProgressBar::new(size), "{wide_bar} {bytes} of {total_bytes}, {eta} left"),
        None => (ProgressBar::no_length(), "{bytes} at {bytes_per_sec}"),
    };
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    Box::new(bar.with_style(style).with_finish(ProgressFinish::AndClear).wrap_read(body))
}
