//! `sectio eval`

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use clap::Args;
use sectio_core::{Error, Repaired, Result};
use sectio_datasets::{Annotations, Annotator, Dataset, Track, read_annotations};
use sectio_evaluation::{COLUMNS, Scores};
use serde_json::{Map, Value, json};

use super::options::BeatsFile;
use super::{Exit, print, print_json, read_listing_repairs};
use crate::compare;
use crate::csv_text::CsvText;

const KEY_COLUMNS: [&str; 4] = ["track", "annotator", "level", "estimate"];

const EXAMPLES: &str = "Examples:
  sectio eval truth.jams found.lab --json
  sectio eval dataset/references found/ > scores.csv";

/// Score estimates against references
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Eval {
    /// An annotation file, or a folder of them
    reference: PathBuf,
    /// The same; files in folders are paired by name
    estimate: PathBuf,
    /// Print JSON: one object for two files, else a list
    #[arg(long)]
    json: bool,
    /// Score every annotator against every estimate of two files, as is done for folders
    #[arg(long)]
    all: bool,
    /// Only this annotator of the reference
    #[arg(long, value_name = "NAME")]
    annotator: Option<String>,
    /// This level of the reference [default: the coarsest]
    #[arg(long, value_name = "NAME")]
    level: Option<String>,
    /// Only this estimate of a file that holds several
    #[arg(long = "estimate", value_name = "NAME")]
    estimate_name: Option<String>,
    /// Compare labels over continuous time, not on frames of 0.1 s
    #[arg(long)]
    exact: bool,
    #[command(flatten)]
    beats: BeatsFile,
}

struct Row {
    keys: [String; KEY_COLUMNS.len()],
    scores: Scores,
}

impl Eval {
    pub fn execute(self) -> Result<Exit> {
        for path in [&self.reference, &self.estimate] {
            path.metadata().map_err(|cause| Error::io(path, cause))?;
        }
        match (self.reference.is_dir(), self.estimate.is_dir()) {
            (true, true) if self.beats.beats.is_some() => {
                Err(Error::usage("--beats goes with two files, not with folders"))
            }
            (true, true) => self.compare_folders(),
            (false, false) => {
                let rows = self.compare(&self.reference, read_annotations(&self.reference)?, &self.estimate)?;
                if self.all { self.print_table(&rows) } else { self.print_first(&rows) }.map(|()| Exit::Done)
            }
            _ => Err(Error::usage("give two files or two folders")),
        }
    }

    fn compare_folders(&self) -> Result<Exit> {
        let (references, estimates) = (annotated_tracks(&self.reference)?, annotated_tracks(&self.estimate)?);
        for (these, others, lacking) in [(&references, &estimates, "estimate"), (&estimates, &references, "reference")]
        {
            let unpaired: Vec<_> = these.keys().filter(|track| !others.contains_key(*track)).collect();
            if let Some(first) = unpaired.first() {
                eprintln!("note: {} of {} tracks have no {lacking}, such as {first}", unpaired.len(), these.len());
            }
        }
        let (mut rows, mut has_failed) = (Vec::new(), false);
        for (reference, estimate) in references.iter().filter_map(|(name, track)| Some((track, estimates.get(name)?))) {
            match self.compare_tracks(reference, estimate) {
                Ok(scored) => rows.extend(scored),
                Err(error) => {
                    eprintln!("error: {error}");
                    has_failed = true;
                }
            }
        }
        self.print_table(&rows)?;
        Ok(Exit::failed_if(has_failed || rows.is_empty()))
    }

    fn compare_tracks(&self, reference: &Track, estimate: &Track) -> Result<Vec<Row>> {
        match (reference.reference()?, reference.annotations()?, estimate.reference()?) {
            (Some(file), Some(shifted), Some(estimate)) => self.compare(file, shifted, estimate),
            _ => Ok(Vec::new()),
        }
    }

    fn compare(
        &self,
        reference_file: &Path,
        references: Repaired<Annotations>,
        estimate_file: &Path,
    ) -> Result<Vec<Row>> {
        let references = read_listing_repairs(reference_file, |_| Ok(references))?;
        let estimates = read_listing_repairs(estimate_file, |path| read_annotations(path))?;
        let bars = self.beats.read()?.or_else(|| references.rhythm.clone()).unwrap_or_default().bars;
        let annotators = chosen("annotator", &references, self.annotator.as_deref(), reference_file)?;
        let estimates = chosen("estimate", &estimates, self.estimate_name.as_deref(), estimate_file)?;

        let track = reference_file.file_stem().unwrap_or_default().to_string_lossy();
        let mut rows = Vec::new();
        for annotator in annotators {
            let level = annotator.level(self.level.as_deref()).map_err(|error| error.in_file(reference_file))?;
            for found in estimates {
                let scores = compare(annotator, level, &bars, &found.as_estimate(&found.levels[0]), self.exact);
                rows.push(Row {
                    keys: [&*track, &annotator.name, &level.name, &found.name].map(str::to_owned),
                    scores,
                });
            }
        }
        Ok(rows)
    }

    fn print_first(&self, rows: &[Row]) -> Result<()> {
        let Row { keys: [_, annotator, _, estimate], scores } = &rows[0];
        if rows.len() > 1 {
            eprintln!(
                "note: this is `{estimate}` against `{annotator}`, the first of {} pairs; see --all, --annotator and --estimate",
                rows.len()
            );
        }
        if self.json {
            return print_json(&Map::from_iter(metrics(scores)));
        }
        let line = |(name, value): (&&str, &Option<f64>)| {
            format!("{name}\t{}\n", value.map(|value| value.to_string()).unwrap_or_default())
        };
        print(COLUMNS.iter().zip(scores.values()).map(line).collect::<String>())
    }

    fn print_table(&self, rows: &[Row]) -> Result<()> {
        if self.json {
            let keys = |row: &Row| KEY_COLUMNS.map(str::to_owned).into_iter().zip(row.keys.clone().map(Value::from));
            return print_json(
                &rows.iter().map(|row| Map::from_iter(keys(row).chain(metrics(&row.scores)))).collect::<Vec<_>>(),
            );
        }
        let mut table = CsvText::default();
        table.row(KEY_COLUMNS.iter().chain(COLUMNS).copied(), &[]);
        rows.iter().for_each(|row| table.row(row.keys.iter().map(String::as_str), row.scores.values()));
        print(table.into_bytes())
    }
}

fn metrics(scores: &Scores) -> impl Iterator<Item = (String, Value)> {
    COLUMNS.iter().zip(scores.values()).map(|(name, value)| (name.to_string(), json!(value)))
}

/// The annotator with the name, or all of them.
fn chosen<'a>(what: &str, all: &'a Annotations, name: Option<&str>, file: &Path) -> Result<&'a [Annotator]> {
    match name {
        None if all.annotators.is_empty() => Err(Error::malformed("there are no segments in this file").in_file(file)),
        None => Ok(&all.annotators),
        Some(name) => all.named(what, name).map(std::slice::from_ref).map_err(|error| error.in_file(file)),
    }
}

/// The tracks that have an annotation file.
fn annotated_tracks(folder: &Path) -> Result<BTreeMap<String, Track>> {
    let dataset = Dataset::of_annotations(folder)?;
    let annotated = dataset.tracks().iter().filter(|track| track.reference() != Ok(None));
    Ok(annotated.map(|track| (track.name.clone(), track.clone())).collect())
}
