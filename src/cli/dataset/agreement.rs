//! `sectio dataset agreement`

use std::collections::BTreeSet;
use std::path::PathBuf;

use clap::Args;
use rayon::prelude::*;
use sectio_core::{Error, Repaired, Result, unknown_name};
use sectio_datasets::{Dataset, Track};
use sectio_evaluation::COLUMNS;
use sectio_evaluation::stats::Rows;
use serde_json::{Map, Value, json};

use crate::cli::options::check_extension;
use crate::cli::{Exit, print, print_json};
use crate::figures;
use crate::progress::say;
use crate::references::{References, Target};
use crate::report::DEFAULT_METRICS;
use crate::report::agreement::{self, Match};
use crate::report::sheet::{SCORE, Sheet, WHOLE};

const EXAMPLES: &str = "Examples:
  sectio dataset agreement data/spam
  sectio dataset agreement data/spam --level lower --metric l_f --plot agreement.svg";

/// Score each annotator of a dataset against each other, by every metric
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(in crate::cli) struct Agreement {
    /// A dataset, or a folder of annotation files
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The level for the flat metrics [default: each annotator's coarsest]
    #[arg(long, value_name = "NAME")]
    level: Option<String>,
    /// The metric of the matrix
    #[arg(long, value_name = "COLUMN", default_value = DEFAULT_METRICS[0])]
    metric: String,
    /// Draw the matrix
    #[arg(long, value_name = "OUT.svg|.png")]
    plot: Option<PathBuf>,
    /// Print JSON, with every metric for each pair of annotators
    #[arg(long)]
    json: bool,
    /// Print CSV, with one row for each track and pair
    #[arg(long, conflicts_with = "json")]
    csv: bool,
}

/// What one track's file gave.
#[derive(Default)]
struct Reading {
    matches: Vec<Match>,
    levels: Vec<String>,
    repairs: usize,
}

impl Agreement {
    pub fn execute(self) -> Result<Exit> {
        if !COLUMNS.contains(&&*self.metric) {
            return Err(unknown_name("metric", &self.metric, COLUMNS.iter().copied()));
        }
        self.plot.iter().try_for_each(|plot| check_extension("--plot", plot, &["svg", "png"]))?;
        let (matches, has_failed) = self.match_all()?;
        let agreement = agreement::Agreement::new(&matches);
        if let Some(plot) = &self.plot {
            figures::save(&agreement.matrix(&agreement.0.rows(), &self.metric).0, plot)?;
        }
        match (self.json, self.csv) {
            (true, _) => print_json(&to_json(&agreement)?),
            (_, true) => print(agreement::to_csv(&matches)),
            _ => print(self.to_text(&agreement)?),
        }?;
        Ok(Exit::failed_if(has_failed))
    }

    /// The matches of all tracks, and whether a file could not be read.
    fn match_all(&self) -> Result<(Vec<Match>, bool)> {
        let dataset = Dataset::of_annotations(&self.folder)?;
        let readings: Vec<Result<Reading>> = dataset.tracks().par_iter().map(|track| self.read(track)).collect();
        let errors = readings.iter().filter_map(|reading| reading.as_ref().err());
        let has_failed = errors.inspect(|error| say!("error: {error}")).count() > 0;
        let readings: Vec<Reading> = readings.into_iter().flatten().collect();
        if let repairs @ 1.. = readings.iter().map(|reading| reading.repairs).sum::<usize>() {
            say!("note: {repairs} oddities were repaired on reading; `sectio dataset check` lists them");
        }
        let levels: BTreeSet<&str> = readings.iter().flat_map(|reading| &reading.levels).map(String::as_str).collect();
        if let Some(level) = self.level.as_deref().filter(|level| !levels.contains(level)) {
            return Err(unknown_name("level", level, levels));
        }
        let matches: Vec<Match> = readings.into_iter().flat_map(|reading| reading.matches).collect();
        if matches.is_empty() {
            return Err(Error::not_applicable("no track has two annotators to compare").in_file(&self.folder));
        }
        Ok((matches, has_failed))
    }

    fn read(&self, track: &Track) -> Result<Reading> {
        let Some(Repaired { value: references, repairs }) = References::read(track)? else {
            return Ok(Reading::default());
        };
        let (annotations, bars) = (&references.annotations, references.bars(0.0)?);
        let targets = annotations.annotators.iter().filter_map(|annotator| {
            annotator.level(self.level.as_deref()).ok().map(|level| Target::new(annotator, level))
        });
        let targets: Vec<Target> = targets.collect();
        let dataset = self.folder.file_name().unwrap_or_default().to_string_lossy();
        let levels = annotations.annotators.iter().flat_map(|annotator| &annotator.levels);
        Ok(Reading {
            matches: agreement::matches(&dataset, &track.name, &targets, &bars, false),
            levels: levels.map(|level| level.name.clone()).collect(),
            repairs: repairs.len(),
        })
    }

    fn to_text(&self, agreement: &agreement::Agreement) -> Result<String> {
        let (rows, one_way) = (agreement.0.rows(), agreement.one_way());
        let (matrix, annotators) = agreement.matrix(&rows, &self.metric);
        let lines: Vec<_> = matrix.rows.1.iter().zip(&matrix.values).collect();
        let mut between = Sheet::of(&lines).text("reference", |(name, _)| (*name).clone());
        for (column, name) in matrix.columns.1.iter().enumerate() {
            between = between.number(name, SCORE, |(_, values)| values[column]);
        }
        let caption = format!("Mean {} of {} annotators against each other", self.metric, lines.len());
        let means: Vec<_> =
            COLUMNS.iter().filter_map(|&metric| Some((metric, agreement.mean(&one_way, metric)?))).collect();
        let means = Sheet::of(&means)
            .text("metric", |(metric, _)| (*metric).to_owned())
            .number("tracks", WHOLE, |(_, mean)| Some(mean.tracks as f64))
            .mean("mean", |(_, mean)| mean.tracks, |(_, mean)| Some(*mean))
            .number("both ways", SCORE, |(metric, _)| Some(agreement.mean(&rows, metric)?.value))
            .named("", "Means over tracks with 95% intervals, with the earlier name of each pair as the reference");
        let (tracks, pairs, levels) =
            (rows.by_track()?.len(), rows.len() / 2, agreement.key("level").levels().join(", "));
        Ok(format!(
            "{annotators} annotators, {tracks} tracks, {pairs} pairs, level {levels}\n\n{}\n{means}",
            between.named("", caption)
        ))
    }
}

fn to_json(agreement: &agreement::Agreement) -> Result<Value> {
    let (rows, annotator, other) = (agreement.0.rows(), agreement.key("annotator"), agreement.key("other"));
    let means = |rows: &Rows| -> Map<String, Value> {
        let mean = |metric| agreement.mean(rows, metric).map(|mean| mean.value);
        COLUMNS.iter().map(|&metric| (metric.to_owned(), json!(mean(metric)))).collect()
    };
    let pair = |rows: &Rows| json!({ "reference": rows.level(annotator), "estimate": rows.level(other), "tracks": rows.len(), "mean": means(rows) });
    Ok(json!({
        "annotators": BTreeSet::from_iter(annotator.levels()),
        "levels": agreement.key("level").levels(),
        "tracks": rows.by_track()?.len(),
        "pairs": rows.len() / 2,
        "mean": means(&agreement.one_way()),
        "mean_both_ways": means(&rows),
        "between": rows.split(&[annotator, other]).iter().map(pair).collect::<Vec<_>>(),
    }))
}
