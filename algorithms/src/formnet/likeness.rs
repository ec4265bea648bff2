//! Groups segments by a learned chance that two of them are the same section.

use std::ops::Range;

use faer::linalg::solvers::Solve;
use faer::{Col, Mat};
use multiversion::multiversion;
use ndarray::{Array1, Array2, ArrayView2, Axis, s};
use sectio_core::{Error, Result};
use serde::{Deserialize, Serialize};

use super::Description;
use crate::networks::sigmoid;

const MOST_SEGMENTS: usize = 1000;
/// No more steps of two segments are compared.
const MOST_COMPARED: usize = 128;
/// Segments are compared with their starts or their ends together, give or take so many steps.
const MOST_SHIFT: isize = 8;
const OPENING: usize = 16;
const MEASURES: usize = 9;
/// What [`Pairs`] says about two segments: each measure, how it stands against their best matches, and their places.
pub const TRAITS: usize = 3 * MEASURES + 7;
const RIDGE: f64 = 1e-3;
const NEWTON_STEPS: usize = 12;

/// Every pair of segments of a piece.
pub struct Pairs {
    spans: Vec<Range<usize>>,
    /// Segments × segments.
    measures: Array2<[f32; MEASURES]>,
    /// Each segment's highest and mean measures against the others.
    standards: Vec<[[f32; MEASURES]; 2]>,
}

impl Pairs {
    /// For the segments between boundaries that include the start and the end.
    pub fn of(description: &Description, boundaries: &[f64]) -> Result<Self> {
        let count = boundaries.len() - 1;
        if count > MOST_SEGMENTS {
            return Err(Error::over_limit(format!("there are {count} segments, and the limit is {MOST_SEGMENTS}")));
        }
        let spans = description.spans(boundaries);
        let means = |span: &Range<usize>| {
            let mean = |view: &Array2<f32>| view.slice(s![span.clone(), ..]).sum_axis(Axis(0));
            description.views.each_ref().map(mean).map(|sum| &sum / sum.dot(&sum).sqrt().max(1e-6))
        };
        let means: Vec<[Array1<f32>; 3]> = spans.iter().map(means).collect();
        let mut measures = Array2::from_elem((count, count), [0.0; MEASURES]);
        for (a, b) in (0..count).flat_map(|a| (0..a).map(move |b| (a, b))) {
            let [first, second, third] = [0, 1, 2].map(|view| means[a][view].dot(&means[b][view]));
            let [harmony, melody, texture, opening, closing, transposed] = align(description, &spans[a], &spans[b]);
            measures[[a, b]] = [harmony, melody, texture, opening, closing, transposed, first, second, third];
            measures[[b, a]] = measures[[a, b]];
        }
        let standard = |row: ndarray::ArrayView1<[f32; MEASURES]>| {
            let over = |join: fn(f32, f32) -> f32| {
                std::array::from_fn(|measure| row.iter().map(|pair| pair[measure]).fold(0.0, join))
            };
            [over(f32::max), over(|sum, value| sum + value).map(|sum: f32| sum / count as f32)]
        };
        Ok(Self { standards: measures.outer_iter().map(standard).collect(), measures, spans })
    }

    /// What is known about two different segments.
    pub fn traits(&self, a: usize, b: usize) -> [f32; TRAITS] {
        let (own, [best_a, mean_a], [best_b, mean_b]) = (self.measures[[a, b]], self.standards[a], self.standards[b]);
        let below_best = (0..MEASURES).map(|measure| own[measure] - f32::midpoint(best_a[measure], best_b[measure]));
        let usual = (0..MEASURES).map(|measure| f32::midpoint(mean_a[measure], mean_b[measure]));
        let [length_a, length_b] = [a, b].map(|segment| (self.spans[segment].len() as f32).ln());
        let (is_first, is_last) = (a.min(b) == 0, a.max(b) == self.spans.len() - 1);
        let unevenness = (length_a - length_b).abs();
        let places = [1.0, unevenness, (-8.0 * unevenness).exp(), length_a.min(length_b) - 4.0];
        let ends = [a.abs_diff(b) == 1, is_first, is_last].map(f32::from);
        let mut traits = own.into_iter().chain(below_best).chain(usual).chain(places).chain(ends);
        std::array::from_fn(|_| traits.next().expect("there are that many"))
    }

    /// The steps of a segment.
    pub fn length(&self, segment: usize) -> usize {
        self.spans[segment].len()
    }
}

/// The similarity of two spans in each view where they fit best; of their openings and closings; and in any key.
fn align(description: &Description, a: &Range<usize>, b: &Range<usize>) -> [f32; 6] {
    let (views, length) = (&description.views, a.len().min(b.len()).min(MOST_COMPARED));
    // A shift leaves out steps of one span, which then count for nothing.
    let compare = |view: &Array2<f32>, (from_a, from_b): (usize, usize), length: usize| {
        let shared = length.min(a.end.saturating_sub(from_a)).min(b.end.saturating_sub(from_b));
        let values = view.as_slice().expect("rows are contiguous");
        let flat = |from: usize| &values[from.min(view.nrows()) * view.ncols()..][..shared * view.ncols()];
        dot(flat(from_a), flat(from_b)) / f32::midpoint(length as f32, shared as f32)
    };
    let anchors = [(a.start, b.start), (a.end - length, b.end - length)];
    let shifts = (-MOST_SHIFT..=MOST_SHIFT).map(|shift| (shift.max(0) as usize, (-shift).max(0) as usize));
    let starts = shifts.flat_map(|(by_a, by_b)| anchors.map(|(from_a, from_b)| (from_a + by_a, from_b + by_b)));
    let fits = starts.map(|starts| (starts, compare(&views[0], starts, length)));
    let (best, harmony) = fits.max_by(|x, y| x.1.total_cmp(&y.1)).expect("there are shifts");
    let short = length.min(OPENING);
    let [opening, closing] = [(a.start, b.start), (a.end - short, b.end - short)]
        .map(|starts| f32::midpoint(compare(&views[0], starts, short), compare(&views[1], starts, short)));
    let [treble_a, treble_b] = [a, b].map(|span| description.treble.slice(s![span.start..span.start + length, ..]));
    [
        harmony,
        compare(&views[1], best, length),
        compare(&views[2], best, length),
        opening,
        closing,
        gain_by_transposing(treble_a, treble_b),
    ]
}

#[multiversion(targets = "simd")]
fn dot(a: &[f32], b: &[f32]) -> f32 {
    const LANES: usize = 32;
    let ((a, rest_a), (b, rest_b)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let mut sums = [0.0; LANES];
    for (a, b) in a.iter().zip(b) {
        sums = std::array::from_fn(|lane| sums[lane] + a[lane] * b[lane]);
    }
    sums.iter().sum::<f32>() + rest_a.iter().zip(rest_b).map(|(a, b)| a * b).sum::<f32>()
}

fn gain_by_transposing(a: ArrayView2<f32>, b: ArrayView2<f32>) -> f32 {
    let (products, classes) = (a.t().dot(&b), a.ncols());
    let fit = |interval: usize| {
        (0..classes).map(|class| products[[class, (class + interval) % classes]]).sum::<f32>() / a.nrows() as f32
    };
    (1..classes).map(|interval| fit(interval) - fit(0).max(0.2)).fold(0.0, f32::max)
}

/// A logistic regression on the traits of a pair.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Likeness {
    weights: Vec<f32>,
    threshold: f32,
}

impl Likeness {
    /// From the traits of pairs, whether each is the same section twice, and its weight.
    pub fn fit(pairs: &[([f32; TRAITS], bool, f32)]) -> Self {
        let total: f64 = pairs.iter().map(|pair| f64::from(pair.2)).sum();
        let mut model = Self { weights: vec![0.0; TRAITS], threshold: 0.5 };
        for _ in 0..NEWTON_STEPS {
            let mut slope = Col::from_fn(TRAITS, |index| RIDGE * f64::from(model.weights[index]));
            let mut curvature = Mat::<f64>::identity(TRAITS, TRAITS) * RIDGE;
            for (traits, is_same, weight) in pairs {
                let (chance, weight) = (f64::from(model.chance(traits)), f64::from(*weight) / total);
                for (row, &value) in traits.iter().enumerate() {
                    slope[row] += weight * (chance - f64::from(*is_same)) * f64::from(value);
                    let scale = weight * chance * (1.0 - chance) * f64::from(value);
                    curvature
                        .col_as_slice_mut(row)
                        .iter_mut()
                        .zip(traits)
                        .for_each(|(sum, &other)| *sum += scale * f64::from(other));
                }
            }
            let step = curvature.partial_piv_lu().solve(&slope);
            model.weights.iter_mut().zip(step.iter()).for_each(|(weight, step)| *weight -= *step as f32);
        }
        model
    }

    /// The same, where two groups are merged while their mean chance of being one is above `threshold`.
    #[must_use]
    pub fn merging_above(&self, threshold: f32) -> Self {
        Self { weights: self.weights.clone(), threshold }
    }

    pub(super) fn is_valid(&self) -> bool {
        self.weights.len() == TRAITS
    }

    /// A group for each segment, by average linkage in which a segment counts by its length.
    pub fn groups(&self, pairs: &Pairs) -> Vec<usize> {
        let count = pairs.spans.len();
        let mut chances =
            Array2::from_shape_fn((count, count), |(a, b)| if a == b { 0.0 } else { self.chance(&pairs.traits(a, b)) });
        let (mut groups, mut sizes): (Vec<usize>, Vec<f32>) =
            (0..count).map(|segment| (segment, pairs.length(segment) as f32)).unzip();
        let mut open: Vec<usize> = (0..count).collect();
        loop {
            let all = open.iter().enumerate().flat_map(|(place, &a)| open[..place].iter().map(move |&b| (a, b)));
            let best =
                all.max_by(|&x, &y| chances[x].total_cmp(&chances[y])).filter(|&pair| chances[pair] > self.threshold);
            let Some((gone, kept)) = best else { return groups };
            let merged =
                (&chances.row(gone) * sizes[gone] + &chances.row(kept) * sizes[kept]) / (sizes[gone] + sizes[kept]);
            chances.row_mut(kept).assign(&merged);
            chances.column_mut(kept).assign(&merged);
            sizes[kept] += sizes[gone];
            open.retain(|&group| group != gone);
            groups.iter_mut().filter(|group| **group == gone).for_each(|group| *group = kept);
        }
    }

    fn chance(&self, traits: &[f32; TRAITS]) -> f32 {
        sigmoid(dot(&self.weights, traits))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_regression_finds_the_odds_of_each_case() {
        let traits = |value: f32| std::array::from_fn(|index| [1.0, value, 0.0][index.min(2)]);
        let pairs =
            [(traits(0.0), true, 1.0), (traits(0.0), false, 3.0), (traits(1.0), true, 4.0), (traits(1.0), false, 1.0)];
        let model = Likeness::fit(&pairs);
        assert!((model.chance(&traits(0.0)) - 0.25).abs() < 0.02 && (model.chance(&traits(1.0)) - 0.8).abs() < 0.02);
    }
}
