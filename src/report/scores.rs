//! A table of scores: a run's `scores.csv`, or any other.

use std::path::Path;

use sectio_core::Result;
use sectio_evaluation::COLUMNS;
use sectio_evaluation::stats::{Best, Factor, Rows, Table};

use super::tidy::{self, Role};
use crate::run::KEY_COLUMNS;

/// The columns that say what a cell runs. Swept parameters follow them as `boundaries.kernel`.
pub const AXES: [&str; 4] = ["feature", "sync", "boundaries", "grouping"];

pub struct Scores {
    pub table: Table,
    /// In a run's table, the first row and the usual grid of each cell.
    cells: Option<Vec<(usize, String)>>,
}

impl Scores {
    /// All of a run's `scores.csv`.
    pub fn of_run(path: &Path) -> Result<Self> {
        tidy::stream(path, &KEY_COLUMNS, metric_or_text).map(Self::new)
    }

    /// The named columns of any table, and those that say what a row of a run is.
    pub fn of_table(path: &Path, numbers: &[&str], texts: &[&str], subjects: &[&str]) -> Result<Self> {
        let role = |name: &str| match name {
            _ if numbers.contains(&name) => Role::Number,
            _ if [texts, subjects, &KEY_COLUMNS].concat().contains(&name) || is_swept(name) => Role::Text,
            _ => Role::Unused,
        };
        let table = tidy::read(path, &[numbers, texts, subjects].concat(), role)?;
        Ok(Self::new(if subjects.is_empty() { table } else { table.with_subjects(subjects.iter().copied())? }))
    }

    fn new(table: Table) -> Self {
        let mut scores = Self { table, cells: None };
        if KEY_COLUMNS.iter().all(|key| scores.table.factor(key).is_ok()) {
            let cells = scores.table.rows().split(&[scores.key("cell")]);
            let cells = cells.iter().map(|rows| (rows.indices()[0], scores.usual_sync(rows).to_owned())).collect();
            scores.cells = Some(cells);
        }
        scores
    }

    pub fn is_run(&self) -> bool {
        self.cells.is_some()
    }

    /// One of the columns that every run's table has.
    pub fn key(&self, name: &str) -> &Factor {
        self.table.factor(name).expect("the key columns were checked on reading")
    }

    /// The columns of swept parameters.
    pub fn swept(&self) -> impl Iterator<Item = &Factor> {
        self.table.factors().iter().filter(|factor| is_swept(factor.name()))
    }

    /// The grid that most of the rows used. A track without a steady beat falls back to frames.
    pub fn usual_sync(&self, rows: &Rows) -> &str {
        let sync = self.key("sync");
        rows.split(&[sync]).iter().rev().max_by_key(|rows| rows.len()).map_or("", |rows| rows.level(sync))
    }

    /// A column as a factor of an analysis.
    ///
    /// The variants of a swept method become levels of their own, such as `foote (kernel=32)`, but
    /// for the parameters that are among the analysis's `factors`. `sync` is each cell's usual grid.
    pub fn condition(&self, name: &str, factors: &[String]) -> Result<Factor> {
        let column = self.table.factor(name)?;
        let Some(cells) = self.cells.as_ref().filter(|_| AXES.contains(&name)) else { return Ok(column.clone()) };
        Ok(self.key("cell").derive(name, |cell| {
            let (row, sync) = (cells[cell].0, &cells[cell].1);
            let setting = |swept: &Factor| {
                let parameter = swept.name().strip_prefix(name)?.strip_prefix('.')?;
                let is_shown = !is_blank(swept.level(row)) && !factors.iter().any(|factor| factor == swept.name());
                is_shown.then(|| format!("{parameter}={}", swept.level(row)))
            };
            match self.swept().filter_map(setting).collect::<Vec<_>>() {
                _ if name == "sync" => sync.clone(),
                settings if settings.is_empty() => column.level(row).to_owned(),
                settings => format!("{} ({})", column.level(row), settings.join(", ")),
            }
        }))
    }
}

pub fn metric_or_text(name: &str) -> Role {
    if COLUMNS.contains(&name) { Role::Number } else { Role::Text }
}

fn is_swept(name: &str) -> bool {
    name.split_once('.').is_some_and(|(axis, _)| AXES.contains(&axis))
}

/// Whether a level stands for none, as R and pandas write it.
pub fn is_blank(level: &str) -> bool {
    matches!(level, "" | "NA" | "NaN")
}

pub fn is_deviation(metric: &str) -> bool {
    metric.starts_with("dev_")
}

/// Deviations and counts of errors should be low, and all else high.
pub fn best_of(metric: &str) -> Best {
    if is_deviation(metric) || metric.ends_with("_fp") || metric.ends_with("_fn") {
        Best::Lowest
    } else {
        Best::Highest
    }
}
