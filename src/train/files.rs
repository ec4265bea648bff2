//! The host of a fit in `sectio train`. It shows the progress, and writes the model, the curve and the checkpoint.

use std::cell::RefCell;
use std::io::ErrorKind::NotFound;
use std::path::{Path, PathBuf};

use indicatif::ProgressBar;
use sectio_core::{Error, ErrorKind, Fitted, Key, ModelCard, Result, TrainingHost};
use sectio_datasets::read_if_present;
use serde_json::Value;

use super::{TrainingRecord, model_file};
use crate::manifest::TrainingPlan;
use crate::support::{CsvText, RunOptions, kept_file_error, progress_bar, say, write_atomic};

/// The version of the checkpoint's format: one line that identifies the training, and then the method's own bytes.
const CHECKPOINT_VERSION: u32 = 2;

pub(super) struct TrainingFiles<'a> {
    plan: &'a TrainingPlan,
    options: &'a RunOptions,
    output: &'a Path,
    trained_on: &'a TrainingRecord,
    /// The first line of this training's checkpoint.
    checkpoint_header: String,
    /// The bar of the current epoch.
    bar: RefCell<Option<ProgressBar>>,
}

impl<'a> TrainingFiles<'a> {
    /// `key` stands for the data and the options, which a checkpoint must share to be resumed.
    pub fn new(
        plan: &'a TrainingPlan,
        options: &'a RunOptions,
        output: &'a Path,
        trained_on: &'a TrainingRecord,
        key: Key,
    ) -> Self {
        let checkpoint_header = format!("sectio checkpoint {CHECKPOINT_VERSION} {key}\n");
        Self { plan, options, output, trained_on, checkpoint_header, bar: RefCell::default() }
    }

    fn beside_output(&self, extension: &str) -> PathBuf {
        self.output.with_added_extension(extension)
    }
}

impl TrainingHost for TrainingFiles<'_> {
    fn seed(&self) -> u64 {
        self.plan.seed
    }

    fn threads(&self) -> usize {
        self.options.job_count()
    }

    fn show_progress(&self, done: usize, total: usize) {
        let start = || {
            // A resumed epoch starts in its middle, which must not count towards the speed.
            let bar = progress_bar(total, "examples", self.options.show_progress).with_position(done as u64);
            bar.reset_eta();
            bar
        };
        self.bar.borrow_mut().get_or_insert_with(start).set_position(done as u64);
    }

    fn log(&self, text: &str) {
        if let Some(bar) = self.bar.take() {
            bar.finish_and_clear();
        }
        if self.options.show_progress {
            say!("{text}");
        }
    }

    fn load_checkpoint(&self) -> Result<Option<Vec<u8>>> {
        let path = self.beside_output("checkpoint");
        let Some(checkpoint) = read_if_present(&path)? else { return Ok(None) };
        let refusal = "this checkpoint is of other data or options, or of another version of sectio; \
                       remove it or choose another --out";
        let state = checkpoint.strip_prefix(self.checkpoint_header.as_bytes());
        Ok(Some(state.ok_or_else(|| Error::usage(refusal).in_file(path))?.to_vec()))
    }

    fn save_checkpoint(&self, state: &[u8]) -> Result<()> {
        write_atomic(self.beside_output("checkpoint"), [self.checkpoint_header.as_bytes(), state].concat())
    }

    fn save_model(&self, best: &Fitted<Value>) -> Result<()> {
        write_atomic(self.output, model_file(&self.plan.trainer, best, self.trained_on))
    }

    fn save_curve(&self, columns: &[&str], rows: &[Vec<f64>]) -> Result<()> {
        let path = self.beside_output("curve.csv");
        // A file with the same header is an earlier curve. Any other is the user's.
        let header = curve(columns, &[]);
        if !self.options.force && read_if_present(&path)?.is_some_and(|present| !present.starts_with(&header)) {
            return Err(kept_file_error(&path));
        }
        write_atomic(path, curve(columns, rows))
    }
}

fn curve(columns: &[&str], rows: &[Vec<f64>]) -> Vec<u8> {
    let mut table = CsvText::default();
    table.row(columns.iter().copied(), &[]);
    for row in rows {
        table.row([], &row.iter().copied().map(Some).collect::<Vec<_>>());
    }
    table.into_bytes()
}

/// Training replaces an earlier model of the same method, and nothing else unless it is forced.
pub(crate) fn check_replaceable(output: &Path, method: &str, is_forced: bool) -> Result<()> {
    let present = match std::fs::read(output) {
        Ok(present) => present,
        Err(cause) if cause.kind() == NotFound => return Ok(()),
        Err(cause) => {
            return Err(Error::io(output, cause).with_kind(ErrorKind::Usage).context("cannot be the model's file"));
        }
    };
    let is_earlier_model = matches!(ModelCard::read(&present), Ok(Some(card)) if card.method == method);
    if is_forced || present.is_empty() || is_earlier_model {
        return Ok(());
    }
    Err(Error::usage(format!("this file is not a model of `{method}`; choose another --out, or add --force"))
        .in_file(output))
}
