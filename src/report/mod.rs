//! From a run's `scores.csv` to its summary, tests and figures.

mod analysis;
mod comparison;
mod display;
mod plot;
mod scores;
mod subgrid;
mod summary;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use sectio_core::{ErrorKind, Result};
use sectio_evaluation::stats::Anova;

pub use self::analysis::Analysis;
use self::comparison::Comparison;
use self::scores::Scores;
use self::summary::Leaderboard;
use crate::csv_text::CsvText;
use crate::figures;
use crate::files::{path_component, write_atomic};

/// What the scores of a run show. Its `Display` is meant for a terminal.
#[derive(Debug, Default)]
pub struct Report {
    leaderboards: Vec<Leaderboard>,
    /// The analyses that were made.
    pub findings: Vec<Finding>,
    /// Why an analysis or a figure is missing.
    pub notes: Vec<String>,
    /// Whether an analysis that was asked for could not be made.
    pub failed: bool,
    /// Every file that was written.
    pub files: Vec<PathBuf>,
}

/// The outcome of one analysis.
#[derive(Debug)]
pub struct Finding {
    /// Such as `hr3_f by boundaries × feature`.
    pub title: String,
    /// What was left out, and what was averaged.
    pub remarks: Vec<String>,
    /// The tests.
    pub anova: Anova,
}

/// Reads `scores.csv` in the folder `out`, and writes `summary.csv`, `stats/` and `figures/` beside it.
///
/// Without `analyses`, each dataset's largest complete sub-grid is analysed, leaving out the
/// methods whose ids are `controls`. An analysis that cannot be made is a note, not an error.
pub fn write(out: &Path, analyses: &[Analysis], controls: &[String]) -> Result<Report> {
    let scores = Scores::read(&out.join("scores.csv"))?;
    let mut writer = Writer { out, report: Report::default(), names: HashSet::new() };
    let cells = summary::cells(&scores)?;
    writer.write("summary.csv", summary::to_csv(&scores, &cells))?;
    writer.report.leaderboards = summary::leaderboards(&scores, &cells, controls);

    if analyses.is_empty() {
        for comparison in Comparison::defaults(&scores, controls)? {
            writer.analyse(&comparison)?;
        }
    }
    for analysis in analyses {
        match Comparison::requested(&scores, analysis) {
            Ok(comparison) => writer.analyse(&comparison)?,
            Err(cause) => writer.report.notes.push(format!("no analysis of {}: {cause}", analysis.title())),
        }
    }
    writer.report.failed = writer.report.findings.len() < analyses.len();
    Ok(writer.report)
}

struct Writer<'a> {
    out: &'a Path,
    report: Report,
    /// The names of analyses so far, in lower case, since not every file system tells case apart.
    names: HashSet<String>,
}

impl Writer<'_> {
    fn write(&mut self, name: &str, bytes: Vec<u8>) -> Result<()> {
        let path = self.out.join(name);
        write_atomic(&path, bytes)?;
        self.report.files.push(path);
        Ok(())
    }

    fn analyse(&mut self, comparison: &Comparison) -> Result<()> {
        let title = comparison.title.clone();
        let anova = match comparison.test() {
            Ok(anova) => anova,
            Err(cause) => {
                self.report.notes.push(format!("no analysis of {title}: {cause}"));
                return Ok(());
            }
        };
        let name = self.unused_name(&comparison.name);
        self.write(&format!("stats/{name}.csv"), anova_csv(&anova))?;

        let figure = plot::interaction(comparison, &anova)?;
        for extension in ["svg", "png"] {
            let path = self.out.join(format!("figures/{name}.{extension}"));
            match figures::save(&figure, &path) {
                Ok(()) => self.report.files.push(path),
                Err(cause) if cause.kind() == ErrorKind::OverLimit => {
                    self.report.notes.push(cause.to_string());
                    break;
                }
                Err(cause) => return Err(cause),
            }
        }
        self.report.findings.push(Finding { title, remarks: comparison.remarks.clone(), anova });
        Ok(())
    }

    fn unused_name(&mut self, wish: &str) -> String {
        let wish = path_component(wish);
        let mut names = (1..).map(|number| if number == 1 { wish.clone() } else { format!("{wish}-{number}") });
        names.find(|name| self.names.insert(name.to_lowercase())).expect("the numbers do not run out")
    }
}

fn anova_csv(anova: &Anova) -> Vec<u8> {
    let mut csv = CsvText::default();
    let header = "term design ss_type n df df_error sum_sq sum_sq_error f p epsilon \
                  df_uncorrected df_error_uncorrected p_uncorrected partial_eta_sq generalized_eta_sq";
    csv.row(header.split(' '), &[]);
    for term in &anova.terms {
        let numbers = [
            Some(u8::from(anova.ss_type).into()),
            Some(anova.subjects as f64),
            Some(term.df),
            Some(term.df_error),
            Some(term.sum_sq),
            Some(term.sum_sq_error),
            term.f,
            term.p,
            term.epsilon,
            Some(term.df_uncorrected),
            Some(term.df_error_uncorrected),
            term.p_uncorrected,
            term.partial_eta_sq,
            Some(term.generalized_eta_sq),
        ];
        csv.row([&term.term, anova.design.as_str()], &numbers);
    }
    csv.into_bytes()
}

#[cfg(test)]
mod tests;
