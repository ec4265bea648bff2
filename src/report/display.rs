//! A report as text for a terminal.

use std::fmt::{self, Display, Formatter};

use sectio_evaluation::stats::{Anova, Design, Mean, Term};

use super::summary::{Entry, HEADLINE, Leaderboard};
use super::{Finding, Report};

impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.leaderboards.iter().try_for_each(|leaderboard| writeln!(f, "{leaderboard}"))?;
        self.findings.iter().try_for_each(|finding| writeln!(f, "{finding}"))?;
        self.notes.iter().try_for_each(|note| writeln!(f, "Note: {note}\n"))?;
        writeln!(f, "Wrote")?;
        self.files.iter().try_for_each(|file| writeln!(f, "  {}", file.display()))
    }
}

impl Display for Leaderboard {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { dataset, entries, cells } = self;
        let part =
            if entries.len() < *cells { format!(" ({} of {cells} cells)", entries.len()) } else { String::new() };
        writeln!(f, "{dataset}: means over tracks with 95% intervals, the best first{part}")?;

        let is_defined = |metric: &usize| entries.iter().any(|entry| entry.means[*metric].is_some());
        let shown: Vec<usize> = (0..HEADLINE.len()).filter(is_defined).collect();
        let header = ["cell", "tracks"].into_iter().chain(shown.iter().map(|&metric| HEADLINE[metric]));
        let row = |entry: &Entry| {
            let cell = format!("{}{}", entry.cell, if entry.is_control { " (control)" } else { "" });
            let means = shown.iter().map(|&metric| entry.means[metric].map_or(UNDEFINED.to_owned(), with_margin));
            [cell, entry.tracks.to_string()].into_iter().chain(means).collect()
        };
        write_table(f, header, entries.iter().map(row))
    }
}

impl Display for Finding {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let anova = &self.anova;
        writeln!(f, "{}: {}", self.title, describe_design(anova))?;
        let is_corrected = anova.terms.iter().any(|term| term.epsilon.is_some());
        let columns = if is_corrected { 8 } else { 6 };
        let header = ["term", "df", "df error", "F", "p", "partial η²", "ε", "uncorrected p"];
        let row = |term: &Term| {
            let cells = [
                term.term.clone(),
                degrees(term.df),
                degrees(term.df_error),
                decimals(term.f, 2),
                probability(term.p),
                decimals(term.partial_eta_sq, 3),
                decimals(term.epsilon, 2),
                probability(term.p_uncorrected),
            ];
            cells[..columns].to_vec()
        };
        write_table(f, header.into_iter().take(columns), anova.terms.iter().map(row))?;

        if anova.terms.iter().any(|term| term.f.is_none()) {
            writeln!(f, "  A term without F has the same effect on every track, most often none.")?;
        }
        if anova.incomplete_tracks > 0 {
            writeln!(f, "  Tracks dropped for lack of a value under some condition: {}.", anova.incomplete_tracks)?;
        }
        if anova.empty_rows > 0 {
            writeln!(f, "  Rows without a value: {}.", anova.empty_rows)?;
        }
        self.remarks.iter().try_for_each(|remark| writeln!(f, "  {remark}"))
    }
}

fn describe_design(anova: &Anova) -> String {
    let (n, ss_type) = (anova.subjects, u8::from(anova.ss_type));
    let correction = if anova.terms.iter().any(|term| term.epsilon.is_some()) { ", Greenhouse-Geisser" } else { "" };
    match (anova.design, anova.between.join(", ")) {
        (Design::Independent, _) => format!("{n} rows taken as independent, type {ss_type} sums of squares"),
        (Design::Repeated, between) if between.is_empty() => format!("repeated measures on {n} tracks{correction}"),
        (Design::Repeated, between) => {
            format!("{n} tracks with {between} between them, type {ss_type} sums of squares{correction}")
        }
    }
}

const UNDEFINED: &str = "-";

fn decimals(value: Option<f64>, places: usize) -> String {
    value.map_or(UNDEFINED.to_owned(), |value| format!("{value:.places$}"))
}

fn degrees(df: f64) -> String {
    decimals(Some(df), if df.fract() == 0.0 { 0 } else { 2 })
}

fn probability(p: Option<f64>) -> String {
    match p {
        Some(p) if p < 1e-300 => "<1e-300".to_owned(),
        Some(p) if p < 1e-3 => format!("{p:.1e}"),
        _ => decimals(p, 3),
    }
}

fn with_margin(Mean { value, margin, .. }: Mean) -> String {
    margin.map_or_else(|| format!("{value:.3}"), |margin| format!("{value:.3} ± {margin:.3}"))
}

/// Writes indented columns, the first aligned to the left and the others to the right.
fn write_table<'a>(
    f: &mut Formatter<'_>,
    header: impl Iterator<Item = &'a str>,
    rows: impl Iterator<Item = Vec<String>>,
) -> fmt::Result {
    let rows: Vec<Vec<String>> = [header.map(str::to_owned).collect()].into_iter().chain(rows).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..rows[0].len()).map(width).collect();
    for row in &rows {
        write!(f, "  {:<1$}", row[0], widths[0])?;
        row.iter().zip(&widths).skip(1).try_for_each(|(cell, &width)| write!(f, "  {cell:>width$}"))?;
        writeln!(f)?;
    }
    Ok(())
}
