//! The interaction plot of an analysis.

use sectio_core::Result;
use sectio_evaluation::stats::{Anova, Factor, Rows, mean_over_tracks};

use super::comparison::Comparison;
use crate::figures::{Interaction, Panel};

/// More lines than this are hard to follow, so the factor goes on the horizontal axis instead.
const MOST_SERIES: usize = 12;

/// The means of exactly the rows that were tested.
pub fn interaction(comparison: &Comparison, anova: &Anova) -> Result<Interaction> {
    let rows = comparison.rows.filter(|row| anova.rows.binary_search(&row).is_ok());
    let mut axes = comparison.factors.iter().map(|factor| Axis::new(factor, &rows));
    let (across, series) = match (axes.next().expect("a tested analysis has a factor"), axes.next()) {
        (only, None) => (only, None),
        (first, Some(second)) if first.codes.len() > MOST_SERIES.max(second.codes.len()) => (first, Some(second)),
        (first, Some(second)) => (second, Some(first)),
    };
    let plotted: Vec<&Factor> = series.iter().chain([&across]).map(|axis| axis.factor).collect();
    let rest: Vec<&Factor> = comparison.factors.iter().skip(2).collect();

    let panel = |rows: &Rows| {
        let mut means = vec![vec![None; across.codes.len()]; series.as_ref().map_or(1, |axis| axis.codes.len())];
        for cell in rows.split(&plotted) {
            let line = series.as_ref().map_or(0, |axis| axis.position(&cell));
            means[line][across.position(&cell)] = mean_over_tracks(&cell.by_track()?, comparison.response);
        }
        let settings: Vec<String> =
            rest.iter().map(|factor| format!("{} = {}", factor.name(), rows.level(factor))).collect();
        Ok(Panel { title: settings.join(", "), means })
    };
    Ok(Interaction {
        response: format!("{} (mean and 95% interval)", comparison.response.name()),
        panels: rows.split(&rest).iter().map(panel).collect::<Result<_>>()?,
        across: across.names(),
        series: series.as_ref().map(Axis::names),
    })
}

/// A factor's levels in the order of the figure: numbers by size, others as in the table.
struct Axis<'a> {
    factor: &'a Factor,
    codes: Vec<usize>,
}

impl<'a> Axis<'a> {
    fn new(factor: &'a Factor, rows: &Rows) -> Self {
        let number = |code: &usize| factor.levels()[*code].parse().unwrap_or(f64::INFINITY);
        let mut codes = rows.codes(factor);
        codes.sort_by(|a, b| number(a).total_cmp(&number(b)));
        Self { factor, codes }
    }

    fn position(&self, cell: &Rows) -> usize {
        let code = self.factor.code(cell.indices()[0]);
        self.codes.iter().position(|&other| other == code).expect("the axis has every level of its rows")
    }

    fn names(&self) -> (String, Vec<String>) {
        (self.factor.name().to_owned(), self.codes.iter().map(|&code| self.factor.levels()[code].clone()).collect())
    }
}
