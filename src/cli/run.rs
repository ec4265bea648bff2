//! `sectio run`

use std::collections::BTreeMap;
use std::path::PathBuf;

use clap::Args;
use sectio_core::{Error, Registry, Result};

use super::options::Jobs;
use super::{Exit, print};
use crate::{Plan, Problem, RunOptions, Status};

/// How many reasons of one kind are shown. The tables have them all.
const REASONS_SHOWN: usize = 5;

/// Run the experiment that a manifest describes
#[derive(Args)]
#[command(after_help = "Example:\n  sectio run experiments/quickstart.toml")]
pub(super) struct Run {
    /// A TOML file that names the datasets and the grid
    manifest: PathBuf,
    /// Folder for the results [default: out/NAME]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    jobs: Jobs,
    /// Folder for reusable work [default: sectio in the user's cache folder]
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,
    /// Check the manifest and show what would run, without running it
    #[arg(long)]
    dry_run: bool,
}

impl Run {
    pub fn execute(self, registry: &Registry) -> Result<Exit> {
        let plan = Plan::from_file(&self.manifest, registry).map_err(Error::usage)?;
        if self.dry_run {
            return print(plan.to_string()).map(|()| Exit::Done);
        }
        let options =
            RunOptions { out: self.out, cache: self.cache, jobs: Some(self.jobs.count()), show_progress: true };
        let outcome = plan.run(&options)?;
        print(outcome.report.to_string())?;
        list_problems(&outcome.problems);
        eprintln!("{} rows in {}", outcome.rows, outcome.out.join("scores.csv").display());
        let has_failure = outcome.problems.iter().any(|problem| problem.status == Status::Failed);
        Ok(Exit::failed_if(has_failure || outcome.rows == 0 || outcome.report.failed))
    }
}

fn list_problems(problems: &[Problem]) {
    let mut grouped: BTreeMap<Status, BTreeMap<&str, Vec<&Problem>>> = BTreeMap::new();
    for problem in problems {
        grouped.entry(problem.status).or_default().entry(&problem.reason).or_default().push(problem);
    }
    for (status, reasons) in grouped {
        let count: usize = reasons.values().map(Vec::len).sum();
        eprintln!("{count} {status}, listed in {}:", if status.lost_scores() { "failures.csv" } else { "notes.csv" });
        for (reason, same) in reasons.iter().take(REASONS_SHOWN) {
            let mut tracks: Vec<_> = same.iter().map(|problem| (&problem.dataset, &problem.track)).collect();
            tracks.dedup();
            match tracks[..] {
                [(_, track)] if track.is_empty() || status == Status::Repaired => eprintln!("  {reason}"),
                [(dataset, track)] => eprintln!("  {dataset}/{track}: {reason}"),
                _ => eprintln!("  {} tracks: {reason}", tracks.len()),
            }
        }
        if reasons.len() > REASONS_SHOWN {
            eprintln!("  and {} more reasons", reasons.len() - REASONS_SHOWN);
        }
    }
}
