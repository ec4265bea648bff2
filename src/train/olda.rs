//! Fits `olda`'s transform, and chooses its ridge and penalty by the hit rates that they give.

use std::collections::BTreeMap;

use sectio_algorithms::olda::{Description, Model, Scatter, Tree};
use sectio_core::{Choice, Error, Estimate, GridKind, Input, Result};
use sectio_evaluation::score;

use super::{Example, Role, training_set};
use crate::Music;

pub(crate) const RIDGES: [f64; 4] = [0.001, 0.01, 0.1, 1.0];
pub(crate) const PENALTIES: [f64; 9] = [4.0, 6.0, 8.0, 10.0, 12.0, 14.0, 17.0, 22.0, 30.0];
/// The candidate with the highest mean of these wins.
const METRICS: [&str; 2] = ["hr05_f_trim", "hr3_f_trim"];

/// The values to choose from.
pub(crate) struct Options {
    pub ridges: Vec<f64>,
    pub penalties: Vec<f64>,
}

struct Candidate<'a> {
    ridge: f64,
    model: Model,
    /// For each dataset, the metrics against each reference.
    scores: BTreeMap<&'a str, Vec<[f64; METRICS.len()]>>,
}

pub(super) fn describe(music: &Music, seed: u64) -> Result<Description> {
    let description = Description::of(&Input::new(music, &Choice::new("pcp"), GridKind::Beat, seed)?)?;
    description.ok_or_else(|| Error::not_applicable("the music is too short or too even to have sections"))
}

impl Options {
    /// The model's file, and a summary.
    pub(super) fn fit(&self, examples: &[Example<Description>]) -> Result<(Vec<u8>, String)> {
        let (fitted, held_out): (Vec<_>, Vec<_>) = examples.iter().partition(|example| example.role == Role::Fit);
        let mut scatter = Scatter::default();
        for Example { description, references, .. } in &fitted {
            // Each track counts once, however many people annotated it.
            let weight = (references.len() as f64).recip();
            references.iter().for_each(|sections| scatter.add(description, sections.boundaries(), weight));
        }

        let (judges, kind) = if held_out.is_empty() { (&fitted, "training") } else { (&held_out, "validation") };
        let mut candidates = Vec::new();
        for &ridge in &self.ridges {
            let transform = scatter.fit(ridge)?;
            let trees: Vec<Tree> = judges.iter().map(|example| Tree::grow(&example.description, &transform)).collect();
            for &penalty in &self.penalties {
                let model =
                    Model { penalty: penalty as f32, transform: transform.clone(), trained_on: training_set(examples) };
                let mut candidate = Candidate { ridge, model, scores: BTreeMap::new() };
                judges.iter().zip(&trees).try_for_each(|(example, tree)| candidate.judge(example, tree))?;
                candidates.push(candidate);
            }
        }
        let best = candidates.iter().max_by(|a, b| a.merit().total_cmp(&b.merit())).expect("no list is empty");
        let tracks = |count| if count == 1 { "track" } else { "tracks" };
        let summary = format!(
            "Fitted olda on {} {}. Chose ridge {} and penalty {} on {} {kind} {}.\n\n{}",
            fitted.len(),
            tracks(fitted.len()),
            best.ridge,
            best.model.penalty,
            judges.len(),
            tracks(judges.len()),
            best.table()
        );
        Ok((best.model.to_bytes(), summary))
    }
}

impl<'a> Candidate<'a> {
    fn judge(&mut self, example: &Example<'a, Description>, tree: &Tree) -> Result<()> {
        let cuts = tree.cuts(tree.best_count(self.model.penalty));
        let estimate = Estimate::assemble(0.0, example.description.duration(), cuts.into(), None)?;
        for sections in &example.references {
            let scores = score(&sections.into(), &estimate, &Default::default());
            self.scores.entry(example.dataset).or_default().push(METRICS.map(|name| scores.get(name).unwrap_or(0.0)));
        }
        Ok(())
    }

    fn means(&self) -> impl Iterator<Item = (&str, [f64; METRICS.len()])> {
        let mean =
            |rows: &[[f64; METRICS.len()]], metric| rows.iter().map(|row| row[metric]).sum::<f64>() / rows.len() as f64;
        self.scores
            .iter()
            .map(move |(&dataset, rows)| (dataset, std::array::from_fn(|metric: usize| mean(rows, metric))))
    }

    /// Datasets weigh the same, whatever their sizes.
    fn merit(&self) -> f64 {
        self.means().flat_map(|(_, means)| means).sum()
    }

    fn table(&self) -> String {
        let width = self.scores.keys().map(|name| name.chars().count()).fold("dataset".len(), usize::max);
        let line = |name: &str, [first, second]: [String; 2]| format!("{name:width$}  {first:>11}  {second:>11}\n");
        let rows = self.means().map(|(dataset, means)| line(dataset, means.map(|mean| format!("{mean:.3}"))));
        line("dataset", METRICS.map(String::from)) + &rows.collect::<String>()
    }
}
