//! How the references of a track score against each other.

use std::path::Path;

use sectio_core::{Estimate, Result};
use sectio_evaluation::stats::{Column, Factor, Mean, Rows, Table, mean_over_tracks};
use sectio_evaluation::{COLUMNS, Scores};

use super::scores::metric_or_text;
use super::tidy;
use crate::csv_text::CsvText;
use crate::figures::{Guide, HeatMap};
use crate::references::{Bars, Target};

pub const FILE: &str = "agreement.csv";
/// `annotator` is the reference, and `other` is scored as if it were an estimate.
const KEY_COLUMNS: [&str; 5] = ["dataset", "track", "annotator", "level", "other"];
/// The matrix shows those with the most tracks.
pub const MOST_ANNOTATORS: usize = 12;

/// One annotator scored against another.
pub struct Match {
    keys: [String; KEY_COLUMNS.len()],
    scores: Scores,
}

/// Each annotator of a track against each other, both ways. Where one has several levels, their names must match.
pub fn matches(dataset: &str, track: &str, targets: &[Target], bars: &Bars, exact: bool) -> Vec<Match> {
    let is_alone = |one: &Target| targets.iter().filter(|other| other.annotator == one.annotator).count() == 1;
    let pairs = targets.iter().flat_map(|one| targets.iter().map(move |other| (one, other)));
    let pairs = pairs.filter(|(a, b)| a.annotator != b.annotator && (a.level == b.level || is_alone(a) && is_alone(b)));
    let scored = |(one, other): (&Target, &Target)| {
        let estimate = Estimate { hierarchy: other.hierarchy.clone(), ..other.sections.clone().into() };
        let keys = [dataset, track, &one.annotator, &one.level, &other.annotator].map(str::to_owned);
        Match { keys, scores: one.score(&estimate, bars, exact) }
    };
    pairs.map(scored).collect()
}

pub fn to_csv<'a>(matches: impl IntoIterator<Item = &'a Match>) -> String {
    let mut header = CsvText::default();
    header.row(KEY_COLUMNS.iter().chain(COLUMNS).copied(), &[]);
    header.into_string() + &csv_rows(matches)
}

/// As [`to_csv`], without the header.
pub fn csv_rows<'a>(matches: impl IntoIterator<Item = &'a Match>) -> String {
    let mut csv = CsvText::default();
    matches.into_iter().for_each(|Match { keys, scores }| csv.row(keys.iter().map(String::as_str), scores.values()));
    csv.into_string()
}

/// A table of matches.
pub struct Agreement(pub Table);

impl Agreement {
    pub fn new(matches: &[Match]) -> Self {
        let mut factors = KEY_COLUMNS.map(Factor::new);
        let mut columns: Vec<Column> = COLUMNS.iter().map(|&name| Column::new(name)).collect();
        for Match { keys, scores } in matches {
            factors.iter_mut().zip(keys).for_each(|(factor, key)| factor.push(key));
            columns.iter_mut().zip(scores.values()).for_each(|(column, &value)| column.push(value));
        }
        Self(Table::new(factors.into(), columns))
    }

    /// That of a run; empty if it saved none.
    pub fn read(out: &Path) -> Result<Self> {
        let path = out.join(FILE);
        if path.exists() { tidy::stream(&path, &KEY_COLUMNS, metric_or_text).map(Self) } else { Ok(Self::new(&[])) }
    }

    pub fn key(&self, name: &str) -> &Factor {
        self.0.factor(name).expect("the key columns were checked on reading")
    }

    pub fn of(&self, dataset: &str) -> Rows<'_> {
        self.0.rows().filter(|row| self.key("dataset").level(row) == dataset)
    }

    /// Each pair once, with the earlier name as the reference.
    pub fn one_way(&self) -> Rows<'_> {
        let (annotator, other) = (self.key("annotator"), self.key("other"));
        self.0.rows().filter(|row| annotator.level(row) < other.level(row))
    }

    /// The mean over the tracks of these rows.
    pub fn mean(&self, rows: &Rows, metric: &str) -> Option<Mean> {
        mean_over_tracks(&rows.by_track().ok()?, self.0.column(metric).ok()?)
    }

    /// What a method would score if it were one more annotator, and a sentence that explains it.
    pub fn ceiling(&self, dataset: &str, metric: &str) -> (Option<Guide>, String) {
        let guide = |mean: Mean| {
            let sentence = format!(
                " The dashed line is the references' score against each other, on the {} tracks that have several.",
                mean.tracks
            );
            (Some(Guide { label: "references' agreement".to_owned(), value: mean.value }), sentence)
        };
        self.mean(&self.of(dataset), metric).map(guide).unwrap_or_default()
    }

    /// Each annotator against each other, and how many there are in all.
    pub fn matrix(&self, rows: &Rows, metric: &str) -> (HeatMap, usize) {
        let (annotator, other) = (self.key("annotator"), self.key("other"));
        let (shown, all) = busiest(rows, annotator);
        let names: Vec<String> = shown.iter().map(|rows| rows.level(annotator).to_owned()).collect();
        let against = |rows: &Rows, name: &String| self.mean(&rows.filter(|row| other.level(row) == name), metric);
        let row = |rows| names.iter().map(|name| against(rows, name).map(|mean| mean.value)).collect();
        let matrix = HeatMap {
            title: metric.to_owned(),
            values: shown.iter().map(row).collect(),
            rows: ("as reference".to_owned(), names.clone()),
            columns: ("as estimate".to_owned(), names),
        };
        (matrix, all)
    }
}

/// The rows of the annotators who have the most, in order of name, and how many annotators there are.
pub fn busiest<'a>(rows: &Rows<'a>, annotator: &Factor) -> (Vec<Rows<'a>>, usize) {
    let mut groups = rows.split(&[annotator]);
    let all = groups.len();
    groups.sort_by_key(|rows| std::cmp::Reverse(rows.len()));
    groups.truncate(MOST_ANNOTATORS);
    groups.sort_by_key(|rows| rows.level(annotator));
    (groups, all)
}
