//! The table of an analysis of variance, and what went into it.

use sectio_evaluation::stats::{Anova, Design};

use crate::report::Finding;
use crate::report::document::Block;
use crate::report::sheet::{SCORE, Sheet, Style};

pub fn blocks(Finding { title, remarks, anova, .. }: &Finding, name: &str) -> Vec<Block> {
    let is_corrected = anova.terms.iter().any(|term| term.epsilon.is_some());
    let correction = if is_corrected { ", Greenhouse-Geisser" } else { "" };
    #[rustfmt::skip]
    let sheet = Sheet::of(&anova.terms)
        .text("term", |term| term.term.clone())
        .text("design", |_| anova.design.as_str().to_owned()).shown_if(false)
        .detail("ss_type", |_| Some(u8::from(anova.ss_type).into()))
        .detail("n", |_| Some(anova.subjects as f64))
        .number("df", Style::Degrees, |term| Some(term.df))
        .number("df_error", Style::Degrees, |term| Some(term.df_error)).headed("df error")
        .detail("sum_sq", |term| Some(term.sum_sq))
        .detail("sum_sq_error", |term| Some(term.sum_sq_error))
        .number("f", Style::Decimals(2), |term| term.f).headed("F")
        .number("p", Style::Probability, |term| term.p)
        .number("partial_eta_sq", SCORE, |term| term.partial_eta_sq).headed("partial η²")
        .detail("generalized_eta_sq", |term| Some(term.generalized_eta_sq))
        .number("epsilon", Style::Decimals(2), |term| term.epsilon).headed("ε").shown_if(is_corrected)
        .described("df_uncorrected", |term| {
            (Some(term.df_uncorrected), format!("{}, {}", term.df_uncorrected, term.df_error_uncorrected))
        }).headed("uncorrected df").shown_if(is_corrected)
        .detail("df_error_uncorrected", |term| Some(term.df_error_uncorrected))
        .number("p_uncorrected", Style::Probability, |term| term.p_uncorrected).headed("uncorrected p").shown_if(is_corrected)
        .named(name, format!("{title}: {}{correction}", describe_design(anova)));

    let mut sentences = Vec::new();
    if anova.terms.iter().any(|term| term.f.is_none()) {
        sentences.push("A term without F has the same effect on every track, most often none.".to_owned());
    }
    if anova.incomplete_tracks > 0 {
        sentences
            .push(format!("Tracks dropped for lack of a value under some condition: {}.", anova.incomplete_tracks));
    }
    if anova.empty_rows > 0 {
        sentences.push(format!("Rows without a value: {}.", anova.empty_rows));
    }
    sentences.extend_from_slice(remarks);
    [Block::Table(sheet)].into_iter().chain(sentences.into_iter().map(Block::Text)).collect()
}

fn describe_design(anova: &Anova) -> String {
    let (n, ss_type) = (anova.subjects, u8::from(anova.ss_type));
    match (anova.design, anova.between.join(", ")) {
        (Design::Independent, _) => format!("{n} rows taken as independent, type {ss_type} sums of squares"),
        (Design::Repeated, between) if between.is_empty() => format!("repeated measures on {n} tracks"),
        (Design::Repeated, between) => {
            format!("{n} tracks with {between} between them, type {ss_type} sums of squares")
        }
    }
}
