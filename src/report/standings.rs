//! The cells of each dataset, from the best down.

use std::cmp::Ordering;
use std::collections::HashSet;

use rayon::prelude::*;
use sectio_core::Result;
use sectio_evaluation::stats::{Column, Mean, Rows, mean_over_tracks};

use super::scores::Scores;

/// The leaderboard's metrics. It is ranked by the first, and ties by the next.
pub const HEADLINE: [&str; 6] = ["hr3_f", "hr05_f", "pairwise_f", "bar0_f", "l_f", "function_acc"];

/// The two tasks: each has its metric, and the axis of the methods that do it.
pub const TASKS: [(&str, &str); 2] = [("hr3_f", "boundaries"), ("pairwise_f", "grouping")];

/// The rows of one cell in one dataset.
pub struct Cell<'a> {
    pub name: &'a str,
    pub rows: Rows<'a>,
    pub tracks: Vec<Rows<'a>>,
    pub is_control: bool,
    means: [Option<Mean>; HEADLINE.len()],
}

impl Cell<'_> {
    /// The mean of one of [`HEADLINE`].
    pub fn mean(&self, metric: &str) -> Option<Mean> {
        self.means[HEADLINE.iter().position(|name| *name == metric)?]
    }
}

pub struct Standings<'a> {
    pub scores: &'a Scores,
    pub dataset: &'a str,
    /// In the order of the table.
    pub cells: Vec<Cell<'a>>,
}

impl<'a> Standings<'a> {
    pub fn of_each_dataset(scores: &'a Scores, controls: &[String]) -> Result<Vec<Self>> {
        let cell = |rows: Rows<'a>| {
            let tracks = rows.by_track()?;
            Ok(Cell {
                name: rows.level(scores.key("cell")),
                is_control: controls.iter().any(|id| id == rows.level(scores.key("boundaries"))),
                means: HEADLINE.map(|name| mean_over_tracks(&tracks, scores.table.column(name).ok()?)),
                rows,
                tracks,
            })
        };
        let standings = |rows: &Rows<'a>| {
            let cells = rows.split(&[scores.key("cell")]).into_par_iter().map(cell).collect::<Result<_>>()?;
            Ok(Self { scores, dataset: rows.level(scores.key("dataset")), cells })
        };
        scores.table.rows().split(&[scores.key("dataset")]).iter().map(standings).collect()
    }

    /// The `most` best cells, and then the best of each other boundary method and control.
    pub fn leaders(&self, most: usize) -> Vec<&Cell<'a>> {
        let values = |cell: &Cell| cell.means.map(|mean| mean.map(|mean| mean.value));
        let mut ranked = Vec::from_iter(&self.cells);
        ranked.sort_by(|a, b| values(b).partial_cmp(&values(a)).unwrap_or(Ordering::Equal));
        ranked.sort_by_key(|cell| cell.is_control);
        let mut methods = HashSet::new();
        let is_shown =
            |(place, cell): &(usize, &Cell<'a>)| methods.insert(self.method(cell, "boundaries")) | (*place < most);
        ranked.into_iter().enumerate().filter(is_shown).map(|(_, cell)| cell).collect()
    }

    /// The cells that have a metric, the best first. Controls count only where nothing else has it.
    pub fn contenders(&self, metric: &str) -> Vec<&Cell<'a>> {
        let mut cells: Vec<&Cell> = self.cells.iter().filter(|cell| cell.mean(metric).is_some()).collect();
        if cells.iter().any(|cell| !cell.is_control) {
            cells.retain(|cell| !cell.is_control);
        }
        let value = |cell: &Cell| cell.mean(metric).map_or(0.0, |mean| mean.value);
        cells.sort_by(|a, b| value(b).total_cmp(&value(a)));
        cells
    }

    /// The best contender of each method on an axis.
    pub fn best_of_each(&self, metric: &str, axis: &str) -> Vec<&Cell<'a>> {
        let mut methods = HashSet::new();
        self.contenders(metric).into_iter().filter(|cell| methods.insert(self.method(cell, axis))).collect()
    }

    /// The tasks that have scores, with their columns. Given boundaries are right by definition.
    pub fn tasks(&self) -> impl Iterator<Item = (&'a Column, &'static str)> {
        let is_given = |cell: &Cell| self.method(cell, "boundaries") == sectio_algorithms::REFERENCE;
        let has_scores = move |(metric, axis): &(&str, &str)| {
            self.contenders(metric).iter().any(|cell| *axis != "boundaries" || !is_given(cell))
        };
        TASKS
            .into_iter()
            .filter(has_scores)
            .filter_map(|(metric, axis)| Some((self.scores.table.column(metric).ok()?, axis)))
    }

    pub fn method(&self, cell: &Cell, axis: &str) -> &'a str {
        cell.rows.level(self.scores.key(axis))
    }

    pub fn rows_of(&self, cells: &[&Cell]) -> Rows<'a> {
        self.scores.table.rows_at(cells.iter().flat_map(|cell| cell.rows.indices()).copied().collect())
    }

    /// The stem of a file about this dataset.
    pub fn file_name(&self, stem: &str) -> String {
        if self.scores.key("dataset").levels().len() > 1 {
            format!("{stem}-in-{}", self.dataset)
        } else {
            stem.to_owned()
        }
    }
}
