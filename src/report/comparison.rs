//! Choosing the rows and the factors of an analysis.

use sectio_core::{Result, unknown_name};
use sectio_evaluation::stats::{Column, Factor, Rows, Table};

use super::analysis::METRIC;
use super::scores::{AXES, Scores, is_blank, is_deviation};
use super::{Analysis, subgrid};

/// The responses that are analysed unasked, each with the axes that can change it.
const DEFAULTS: [(&str, &[&str]); 2] =
    [("hr3_f", &["boundaries", "feature", "sync"]), ("pairwise_f", &["grouping", "boundaries", "feature", "sync"])];

/// An analysis, with the scores that it is made on.
pub struct Comparison {
    pub analysis: Analysis,
    pub title: String,
    pub remarks: Vec<String>,
    /// The dataset, if all the scores are from one.
    pub dataset: Option<String>,
    /// The analysis's factors, those that name the track, and one column of scores.
    pub table: Table,
}

impl Comparison {
    /// The analysis that was asked for, on all datasets and with the controls unless it says otherwise.
    pub fn requested(scores: &Scores, analysis: &Analysis) -> Result<Self> {
        analysis.check()?;
        let mut remarks = Vec::new();
        let mut rows = chosen_rows(scores, analysis, &mut remarks)?;
        let factors = conditions(scores, analysis)?;
        // A run's tracks are named after files, so there even `NA` is a name.
        let subjects = if scores.is_run() { Vec::new() } else { scores.table.subjects() };
        for factor in factors.iter().chain(subjects) {
            let named = rows.filter(|row| !is_blank(factor.level(row)));
            if named.len() < rows.len() {
                remarks.push(format!("Rows left out for lack of {}: {}.", factor.name(), rows.len() - named.len()));
            }
            rows = named;
        }
        if scores.is_run() && !factors.is_empty() {
            for response in &analysis.response {
                let factors: Vec<&Factor> = factors.iter().collect();
                rows = complete(&rows, scores.table.column(response)?, &factors, 2, &mut remarks);
            }
        }
        Self::new(scores, analysis.clone(), &rows, remarks)
    }

    /// For each dataset, the boundary scores and the grouping scores by whatever varies.
    pub fn defaults(scores: &Scores, controls: &[String]) -> Result<Vec<Self>> {
        let (dataset, boundaries) = (scores.key("dataset"), scores.key("boundaries"));
        let is_control = |row| controls.iter().any(|id| id == boundaries.level(row));
        let mut comparisons = Vec::new();
        for (name, axes) in DEFAULTS {
            let Ok(response) = scores.table.column(name) else { continue };
            let axes: Vec<Factor> = axes.iter().map(|name| scores.condition(name, &[])).collect::<Result<_>>()?;
            for rows in scores.table.rows().split(&[dataset]) {
                let methods = rows.filter(|row| !is_control(row));
                // Groupings are often compared on the reference's boundaries alone.
                let choice = [&methods, &rows].into_iter().find_map(|rows| what_varies(rows, response, &axes));
                let Some((factors, chosen, mut remarks)) = choice else { continue };
                if methods.len() < rows.len() && !chosen.indices().iter().any(|&row| is_control(row)) {
                    remarks.insert(0, "Left out: the controls.".to_owned());
                }

                let analysis = Analysis { response: vec![name.to_owned()], factors, ..Analysis::default() };
                let mut comparison = Self::new(scores, analysis, &chosen, remarks)?;
                if dataset.levels().len() > 1 {
                    let name = format!("{}-in-{}", comparison.analysis.file_name(), rows.level(dataset));
                    comparison.analysis.name = Some(name);
                    comparison.title += &format!(" in {}", rows.level(dataset));
                }
                comparisons.push(comparison);
            }
        }
        Ok(comparisons)
    }

    fn new(scores: &Scores, analysis: Analysis, rows: &Rows, mut remarks: Vec<String>) -> Result<Self> {
        let factors = conditions(scores, &analysis)?;
        let groups = rows.with_value(scores.table.column(&analysis.response[0])?).split(&Vec::from_iter(&factors));
        let varies = |name: &&str| {
            let other = scores.condition(name, &analysis.factors);
            other.is_ok_and(|other| groups.iter().any(|rows| rows.codes(&other).len() > 1))
        };
        let pooled: Vec<&str> = AXES.into_iter().chain(["annotator", "level", "dataset"]).filter(varies).collect();
        if !pooled.is_empty() {
            remarks.push(format!("Pooled over {}.", pooled.join(", ")));
        }
        if analysis.response.len() > 1 && analysis.response.iter().any(|metric| is_deviation(metric)) {
            remarks.push("A deviation of d seconds counts as 1 − d/4.".to_owned());
        }
        let dataset = scores.table.factor("dataset").ok().filter(|dataset| rows.codes(dataset).len() == 1);
        Ok(Self {
            title: analysis.title(),
            dataset: dataset.map(|dataset| rows.level(dataset).to_owned()),
            table: stack(scores, &analysis, &factors, rows)?,
            analysis,
            remarks,
        })
    }

    pub fn factors(&self) -> Vec<&Factor> {
        self.analysis.factors.iter().filter_map(|name| self.table.factor(name).ok()).collect()
    }

    pub fn response(&self) -> &Column {
        &self.table.columns()[0]
    }
}

/// The factors that are columns.
fn conditions(scores: &Scores, analysis: &Analysis) -> Result<Vec<Factor>> {
    let columns = analysis.factors.iter().filter(|name| !analysis.is_made_of_responses(name));
    columns.map(|name| scores.condition(name, &analysis.factors)).collect()
}

/// The rows that `only` asks for.
fn chosen_rows<'a>(scores: &'a Scores, analysis: &Analysis, remarks: &mut Vec<String>) -> Result<Rows<'a>> {
    let mut rows = scores.table.rows();
    for (name, wanted) in &analysis.only {
        let factor = scores.table.factor(name)?;
        let (found, absent): (Vec<&str>, Vec<&str>) =
            wanted.iter().map(String::as_str).partition(|level| factor.levels().iter().any(|known| known == level));
        match absent[..] {
            [] => {}
            [first, ..] if found.is_empty() => {
                return Err(unknown_name(name, first, factor.levels().iter().map(String::as_str)));
            }
            _ => remarks.push(format!("No row has {name} = {}.", absent.join(", "))),
        }
        remarks.push(format!("Only {name} = {}.", found.join(", ")));
        rows = rows.filter(|row| found.contains(&factor.level(row)));
    }
    Ok(rows)
}

/// A table with one row for each of these rows and each response.
fn stack(scores: &Scores, analysis: &Analysis, factors: &[Factor], rows: &Rows) -> Result<Table> {
    let metrics: Vec<&Column> =
        analysis.response.iter().map(|name| scores.table.column(name)).collect::<Result<_>>()?;
    let (mut score, mut metric) = (Column::new(analysis.measure()), Factor::new(METRIC));
    for column in &metrics {
        // Beside hit rates, a deviation is put on their scale, as in Nieto and Bello's figure 4.
        let is_rescaled = metrics.len() > 1 && is_deviation(column.name());
        for &row in rows.indices() {
            score.push(column.value(row).map(|value| if is_rescaled { 1.0 - value / 4.0 } else { value }));
            metric.push(column.name());
        }
    }
    let subjects = scores.table.subjects();
    let others =
        subjects.iter().copied().filter(|subject| factors.iter().all(|factor| factor.name() != subject.name()));
    let repeated = |factor: &Factor| factor.select(metrics.iter().flat_map(|_| rows.indices().iter().copied()));
    let factors = factors.iter().chain(others).map(repeated).chain((metrics.len() > 1).then_some(metric));
    Table::new(factors.collect(), vec![score]).with_subjects(subjects.iter().map(|subject| subject.name()))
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
    const MOST_NAMED: usize = 12;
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
            let more = lost.get(MOST_NAMED + 1..).map_or(String::new(), |rest| format!(" and {} more", rest.len() + 1));
            left_out.push(format!("{} = {}{more}", factor.name(), lost[..lost.len().min(MOST_NAMED)].join(", ")));
        }
    }
    if !left_out.is_empty() {
        remarks.push(format!("Left out, to make the grid complete: {}.", left_out.join("; ")));
    }
    kept
}
