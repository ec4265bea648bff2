//! Choosing the rows and the factors of an analysis.

use sectio_core::Result;
use sectio_evaluation::stats::{self, Anova, Column, Design, Factor, Rows, SumOfSquares};

use super::scores::{AXES, Scores};
use super::{Analysis, subgrid};

/// The responses that are analysed unasked, each with the axes that can change it.
const DEFAULTS: [(&str, &[&str]); 2] =
    [("hr3_f", &["boundaries", "feature", "sync"]), ("pairwise_f", &["grouping", "boundaries", "feature", "sync"])];

/// An analysis, tied to the rows that it is made on.
pub struct Comparison<'a> {
    pub title: String,
    pub name: String,
    pub rows: Rows<'a>,
    pub response: &'a Column,
    pub factors: Vec<Factor>,
    pub remarks: Vec<String>,
    design: Design,
    ss_type: SumOfSquares,
}

impl<'a> Comparison<'a> {
    /// The analysis that a manifest asks for, on all datasets and with the controls.
    pub fn requested(scores: &'a Scores, analysis: &Analysis) -> Result<Self> {
        let response = scores.table.column(&analysis.response)?;
        let factors = analysis.factors.iter().map(|name| scores.condition(name, &analysis.factors));
        let factors: Vec<Factor> = factors.collect::<Result<_>>()?;

        let (mut rows, mut remarks) = (scores.table.rows(), Vec::new());
        for swept in scores.swept().filter(|swept| analysis.factors.iter().any(|name| name == swept.name())) {
            let with_parameter = rows.filter(|row| !swept.level(row).is_empty());
            if with_parameter.len() < rows.len() {
                remarks.push(format!("Left out: the cells without {}.", swept.name()));
            }
            rows = with_parameter;
        }
        let rows = complete(&rows, response, &factors.iter().collect::<Vec<_>>(), 2, &mut remarks);
        Self::new(scores, analysis, rows, remarks)
    }

    /// For each dataset, the boundary scores and the grouping scores by whatever varies.
    pub fn defaults(scores: &'a Scores, controls: &[String]) -> Result<Vec<Self>> {
        let (dataset, boundaries) = (scores.key("dataset"), scores.key("boundaries"));
        let is_control = |row| controls.iter().any(|id| id == boundaries.level(row));
        let mut comparisons = Vec::new();
        for (response, axes) in DEFAULTS {
            let Ok(response) = scores.table.column(response) else { continue };
            let axes: Vec<Factor> = axes.iter().map(|name| scores.condition(name, &[])).collect::<Result<_>>()?;
            for rows in scores.table.rows().split(&[dataset]) {
                let methods = rows.filter(|row| !is_control(row));
                // Groupings are often compared on the reference's boundaries alone.
                let choice = [&methods, &rows].into_iter().find_map(|rows| what_varies(rows, response, &axes));
                let Some((factors, chosen, mut remarks)) = choice else { continue };
                if methods.len() < rows.len() && !chosen.indices().iter().any(|&row| is_control(row)) {
                    remarks.insert(0, "Left out: the controls.".to_owned());
                }

                let analysis = Analysis { response: response.name().to_owned(), factors, ..Analysis::default() };
                let mut comparison = Self::new(scores, &analysis, chosen, remarks)?;
                if dataset.levels().len() > 1 {
                    comparison.title += &format!(" in {}", rows.level(dataset));
                    comparison.name += &format!("-in-{}", rows.level(dataset));
                }
                comparisons.push(comparison);
            }
        }
        Ok(comparisons)
    }

    fn new(scores: &'a Scores, analysis: &Analysis, rows: Rows<'a>, mut remarks: Vec<String>) -> Result<Self> {
        let response = scores.table.column(&analysis.response)?;
        let condition = |name: &str| scores.condition(name, &analysis.factors);
        let factors: Vec<Factor> = analysis.factors.iter().map(|name| condition(name)).collect::<Result<_>>()?;

        let conditions = rows.with_value(response).split(&factors.iter().collect::<Vec<_>>());
        let mut pooled = Vec::new();
        for name in AXES.into_iter().chain(["annotator", "level", "dataset"]) {
            let other = condition(name)?;
            if conditions.iter().any(|rows| rows.codes(&other).len() > 1) {
                pooled.push(name);
            }
        }
        if !pooled.is_empty() {
            remarks.push(format!("Pooled over {}.", pooled.join(", ")));
        }
        let Analysis { design, ss_type, .. } = *analysis;
        Ok(Self {
            title: analysis.title(),
            name: analysis.file_name(),
            rows,
            response,
            factors,
            remarks,
            design,
            ss_type,
        })
    }

    pub fn test(&self) -> Result<Anova> {
        stats::anova(&self.rows, self.response, &self.factors.iter().collect::<Vec<_>>(), self.design, self.ss_type)
    }
}

/// The axes that vary in the largest complete sub-grid, its rows, and remarks; `None` if it is one cell.
fn what_varies<'a>(
    rows: &Rows<'a>,
    response: &Column,
    axes: &[Factor],
) -> Option<(Vec<String>, Rows<'a>, Vec<String>)> {
    let filled = rows.with_value(response);
    let mut factors: Vec<&Factor> = axes.iter().collect();
    let cells = filled.split(&factors).len();
    // An axis that follows from the others, such as each method's own grid, is no factor.
    for axis in (1..axes.len()).rev() {
        let mut others = factors.clone();
        others.remove(axis);
        if filled.split(&others).len() == cells {
            factors = others;
        }
    }
    let mut remarks = Vec::new();
    let rows = complete(&filled, response, &factors, 1, &mut remarks);
    let varying = factors.iter().filter(|factor| rows.codes(factor).len() > 1);
    let names: Vec<String> = varying.map(|factor| factor.name().to_owned()).collect();
    (!names.is_empty()).then_some((names, rows, remarks))
}

/// The rows of the largest complete sub-grid, with a remark on what that leaves out.
/// If there is none, the rows stay as they are, and the analysis says what is wrong with them.
fn complete<'a>(
    rows: &Rows<'a>,
    response: &Column,
    factors: &[&Factor],
    least_levels: usize,
    remarks: &mut Vec<String>,
) -> Rows<'a> {
    let cell = |rows: &Rows| factors.iter().map(|factor| factor.code(rows.indices()[0])).collect();
    let cells: Vec<Vec<usize>> = rows.with_value(response).split(factors).iter().map(cell).collect();
    let grid = subgrid::largest_complete(&cells, least_levels);
    if grid.is_empty() {
        return rows.clone();
    }
    let (mut kept, mut left_out) = (rows.clone(), Vec::new());
    for (axis, factor) in factors.iter().enumerate() {
        let mut is_kept = vec![false; factor.levels().len()];
        grid.iter().for_each(|cell| is_kept[cell[axis]] = true);
        kept = kept.filter(|row| is_kept[factor.code(row)]);
        let lost = rows.codes(factor).into_iter().filter(|&code| !is_kept[code]);
        let lost: Vec<&str> = lost.map(|code| &*factor.levels()[code]).collect();
        if !lost.is_empty() {
            left_out.push(format!("{} = {}", factor.name(), lost.join(", ")));
        }
    }
    if !left_out.is_empty() {
        remarks.push(format!("Left out, to make the grid complete: {}.", left_out.join("; ")));
    }
    kept
}
