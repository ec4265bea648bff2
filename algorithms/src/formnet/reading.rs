//! What the network made of a piece.

use ndarray::{Array1, Array2, ArrayView2, Axis, s};
use sectio_core::SectionName;

use super::Description;
use crate::networks::sigmoid;

/// The network's outputs for each step: a boundary, a downbeat, and each of [`SectionName::ALL`].
pub const OUTPUTS: usize = NAMES + SectionName::ALL.len();
/// The row of the log-odds that a section starts with a step.
pub const BOUNDARY: usize = 0;
/// The same for a bar. It is learnt because it teaches the network to count.
pub const DOWNBEAT: usize = 1;
/// The first row of the names.
pub const NAMES: usize = 2;
/// How much the other segments of its group have to say in a segment's name.
const GROUP_SHARE: f32 = 0.5;

/// A piece with the network's log-odds for each of its steps.
pub struct Reading<'a> {
    /// The piece.
    pub description: &'a Description,
    /// [`OUTPUTS`] × steps.
    pub logits: ArrayView2<'a, f32>,
}

impl Reading<'_> {
    /// For each segment, its likeliest name and the chance of that name.
    pub fn names(&self, boundaries: &[f64], groups: &[usize]) -> Vec<(SectionName, f32)> {
        let chances = self.logits.slice(s![NAMES.., ..]).mapv(sigmoid);
        let spans = self.description.spans(boundaries);
        let sums: Vec<Array1<f32>> =
            spans.into_iter().map(|span| chances.slice(s![.., span]).sum_axis(Axis(1))).collect();
        let mut of_groups = Array2::<f32>::zeros((groups.len(), chances.nrows()));
        groups.iter().zip(&sums).for_each(|(&group, sum)| of_groups.row_mut(group).scaled_add(1.0, sum));
        let name = |(&group, own): (&usize, &Array1<f32>)| {
            let shares = |sum: Array1<f32>| &sum / sum.sum().max(f32::MIN_POSITIVE);
            let chances =
                shares(own.clone()) * (1.0 - GROUP_SHARE) + shares(of_groups.row(group).to_owned()) * GROUP_SHARE;
            SectionName::ALL.into_iter().zip(chances).max_by(|a, b| a.1.total_cmp(&b.1)).expect("there are names")
        };
        groups.iter().zip(&sums).map(name).collect()
    }
}
