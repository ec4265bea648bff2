//! The means of each dataset × cell: `summary.csv` and the leaderboards.

use std::cmp::Ordering;

use sectio_core::Result;
use sectio_evaluation::metrics::Hits;
use sectio_evaluation::stats::{Column, Factor, Mean, Rows, mean_over_tracks};

use super::scores::{AXES, Scores};
use crate::csv_text::CsvText;

const COUNTS: [&str; 3] = ["_tp", "_fp", "_fn"];

/// The leaderboard's metrics. It is ranked by the first, and ties by the next.
pub const HEADLINE: [&str; 3] = ["hr3_f", "hr05_f", "pairwise_f"];
const LEADERS: usize = 10;

/// The rows of one cell in one dataset.
pub struct Cell<'a> {
    rows: Rows<'a>,
    tracks: Vec<Rows<'a>>,
}

pub fn cells(scores: &Scores) -> Result<Vec<Cell<'_>>> {
    let groups = scores.table.rows().split(&[scores.key("dataset"), scores.key("cell")]);
    groups.into_iter().map(|rows| Ok(Cell { tracks: rows.by_track()?, rows })).collect()
}

pub fn to_csv(scores: &Scores, cells: &[Cell]) -> Vec<u8> {
    let keys = ["dataset"].into_iter().chain(AXES).chain(["cell"]).map(|name| scores.key(name));
    let keys: Vec<&Factor> = keys.chain(scores.swept()).collect();
    let columns = scores.table.columns();
    let is_count = |column: &Column| COUNTS.iter().any(|suffix| column.name().ends_with(suffix));
    let averaged: Vec<&Column> = columns.iter().filter(|column| !is_count(column)).collect();
    let counted: Vec<Counted> = columns.iter().filter_map(|column| Counted::starting_at(column, scores)).collect();

    let mut names = vec!["n".to_owned()];
    names.extend(averaged.iter().flat_map(|column| ["", "_low", "_high"].map(|end| format!("{}{end}", column.name()))));
    names.extend(counted.iter().flat_map(Counted::names));
    let mut csv = CsvText::default();
    csv.row(keys.iter().map(|key| key.name()).chain(names.iter().map(String::as_str)), &[]);

    for Cell { rows, tracks } in cells {
        let mut numbers = vec![Some(tracks.len() as f64)];
        for column in &averaged {
            let mean = mean_over_tracks(tracks, column);
            let (low, high) = mean.and_then(|mean| mean.interval()).unzip();
            numbers.extend([mean.map(|mean| mean.value), low, high]);
        }
        numbers.extend(counted.iter().flat_map(|counted| counted.pool(rows)));
        let texts = keys.iter().map(|key| if key.name() == "sync" { scores.usual_sync(rows) } else { rows.level(key) });
        csv.row(texts, &numbers);
    }
    csv.into_bytes()
}

/// A metric with columns of true positives, false positives and false negatives.
struct Counted<'a> {
    metric: &'a str,
    counts: [&'a Column; 3],
}

impl<'a> Counted<'a> {
    fn starting_at(column: &'a Column, scores: &'a Scores) -> Option<Self> {
        let metric = column.name().strip_suffix(COUNTS[0])?;
        let [tp, fp, fn_] = COUNTS.map(|suffix| scores.table.column(&format!("{metric}{suffix}")).ok());
        Some(Self { metric, counts: [tp?, fp?, fn_?] })
    }

    fn names(&self) -> impl Iterator<Item = String> {
        COUNTS.into_iter().chain(["_p_pooled", "_r_pooled", "_f_pooled"]).map(|end| format!("{}{end}", self.metric))
    }

    fn pool(&self, rows: &Rows) -> [Option<f64>; 6] {
        let [tp, fp, fn_] = self.counts.map(|column| rows.values(column).reduce(|sum, count| sum + count));
        let whole = |sum: Option<f64>| sum.unwrap_or(0.0) as usize;
        let hits = Hits { true_positives: whole(tp), false_positives: whole(fp), false_negatives: whole(fn_) };
        [tp, fp, fn_, hits.precision(), hits.recall(), hits.f_measure()]
    }
}

/// The best cells of one dataset, and then the best of each other boundary method and control.
#[derive(Debug)]
pub struct Leaderboard {
    pub dataset: String,
    pub entries: Vec<Entry>,
    /// How many cells there are in all.
    pub cells: usize,
}

#[derive(Debug)]
pub struct Entry {
    pub cell: String,
    boundaries: String,
    pub is_control: bool,
    pub tracks: usize,
    /// One for each of [`HEADLINE`].
    pub means: [Option<Mean>; 3],
}

pub fn leaderboards(scores: &Scores, cells: &[Cell], controls: &[String]) -> Vec<Leaderboard> {
    let dataset = |cell: &Cell| cell.rows.level(scores.key("dataset"));
    let boundaries = scores.key("boundaries");
    let entry = |Cell { rows, tracks }: &Cell| Entry {
        cell: rows.level(scores.key("cell")).to_owned(),
        boundaries: rows.level(boundaries).to_owned(),
        is_control: controls.iter().any(|id| id == rows.level(boundaries)),
        tracks: tracks.len(),
        means: HEADLINE.map(|name| mean_over_tracks(tracks, scores.table.column(name).ok()?)),
    };
    let leaderboard = |cells: &[Cell]| {
        let mut ranked: Vec<Entry> = cells.iter().map(entry).collect();
        let values = |entry: &Entry| entry.means.map(|mean| mean.map(|mean| mean.value));
        ranked.sort_by(|a, b| values(b).partial_cmp(&values(a)).unwrap_or(Ordering::Equal));
        ranked.sort_by_key(|entry| entry.is_control);

        let has_only_controls = ranked[0].is_control;
        let mut entries: Vec<Entry> = Vec::new();
        for entry in ranked {
            let is_leader = entries.len() < LEADERS && (has_only_controls || !entry.is_control);
            if is_leader || entries.iter().all(|shown| shown.boundaries != entry.boundaries) {
                entries.push(entry);
            }
        }
        Leaderboard { dataset: dataset(&cells[0]).to_owned(), entries, cells: cells.len() }
    };
    cells.chunk_by(|a, b| dataset(a) == dataset(b)).map(leaderboard).collect()
}
