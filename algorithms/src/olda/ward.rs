//! Ward's clustering in which only neighbours in time merge, and the choice of where to stop it.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use ndarray::{Array2, Axis, Zip};
use sectio_core::TimeGrid;

use super::{Description, Transform};

/// The segments last between these times on average.
const LEAST_MEAN_SECONDS: f64 = 10.0;
const MOST_MEAN_SECONDS: f64 = 45.0;

/// Every division of a piece that the clustering passes through.
pub struct Tree<'a> {
    grid: &'a TimeGrid,
    /// From the last merge to the first.
    splits: Vec<Split>,
}

struct Split {
    step: usize,
    /// How much it lowers the summed squared distance from the rows to their segments' means.
    gain: f64,
}

impl<'a> Tree<'a> {
    /// Clusters the piece's transformed rows.
    pub fn grow(piece: &'a Description, transform: &Transform) -> Self {
        Self { grid: &piece.grid, splits: splits(&transform.apply(piece.rows.view())) }
    }

    /// The times that divide the piece into so many segments, or into all its steps.
    pub fn cuts(&self, segments: usize) -> Vec<f64> {
        let steps = self.splits.iter().take(segments.saturating_sub(1)).map(|split| split.step);
        self.grid.cuts_at(steps.collect::<BTreeSet<_>>())
    }

    /// The number of segments that Akaike's criterion prefers, if each costs the variance of `penalty` beats.
    pub fn best_count(&self, penalty: f32) -> usize {
        let price = self.grid.steps_in(penalty.into());
        let costs = self.splits.iter().scan(0.0, |cost, split| {
            *cost += price - split.gain;
            Some(*cost)
        });
        let allowed = (1..).zip([0.0].into_iter().chain(costs)).filter(|(count, _)| self.counts().contains(count));
        allowed.min_by(|(_, a), (_, b)| a.total_cmp(b)).expect("some count is allowed").0
    }

    /// At most so many numbers of segments, from the fewest allowed to the most, in equal ratios.
    pub(super) fn spread_counts(&self, levels: usize) -> Vec<usize> {
        let (fewest, most) = (*self.counts().start() as f64, *self.counts().end() as f64);
        let count = |level: usize| fewest * (most / fewest).powf(level as f64 / (levels - 1).max(1) as f64);
        let mut counts: Vec<usize> = (0..levels).map(|level| count(level).round() as usize).collect();
        counts.dedup();
        counts
    }

    fn counts(&self) -> RangeInclusive<usize> {
        let possible = |count: f64| (count as usize).clamp(1, self.grid.steps());
        possible(self.grid.duration() / MOST_MEAN_SECONDS)
            ..=possible((self.grid.duration() / LEAST_MEAN_SECONDS).ceil())
    }
}

/// Starts with a boundary at every step, and removes the one that matters least until none is left.
fn splits(rows: &Array2<f32>) -> Vec<Split> {
    let steps = rows.nrows();
    let mut sums = Array2::zeros((steps + 1, rows.ncols()));
    sums.slice_mut(ndarray::s![1.., ..]).assign(&rows.mapv(f64::from));
    sums.accumulate_axis_inplace(Axis(0), |before, sum| *sum += before);
    let gain = |step: usize, (start, end): (usize, usize)| {
        let (before, after) = ((step - start) as f64, (end - step) as f64);
        let add = |total: f64, start: &f64, middle: &f64, end: &f64| {
            total + ((middle - start) * after - (end - middle) * before).powi(2)
        };
        Zip::from(sums.row(start)).and(sums.row(step)).and(sums.row(end)).fold(0.0, add)
            / (before * after * (before + after))
    };

    // Gains are not negative, so their bits sort as they do.
    let mut around: Vec<(usize, usize)> = (0..=steps).map(|step| (step.saturating_sub(1), step + 1)).collect();
    let mut gains: Vec<u64> =
        (0..steps).map(|step| if step == 0 { 0 } else { gain(step, around[step]).to_bits() }).collect();
    let mut queue: BTreeSet<(u64, usize)> = (1..steps).map(|step| (gains[step], step)).collect();
    let mut splits = Vec::with_capacity(steps);
    while let Some((bits, step)) = queue.pop_first() {
        splits.push(Split { step, gain: f64::from_bits(bits) });
        let (start, end) = around[step];
        (around[start].1, around[end].0) = (end, start);
        for neighbour in [start, end].into_iter().filter(|neighbour| (1..steps).contains(neighbour)) {
            queue.remove(&(gains[neighbour], neighbour));
            gains[neighbour] = gain(neighbour, around[neighbour]).to_bits();
            queue.insert((gains[neighbour], neighbour));
        }
    }
    splits.reverse();
    splits
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;
    use crate::testing::{noise, textures};

    #[test]
    fn only_neighbours_merge_and_the_gains_add_up_to_the_scatter() {
        let found = splits(&array![[0.0], [1.0], [10.0], [12.0], [0.0]]);
        assert!(found.iter().map(|split| split.step).eq([2, 4, 3, 1]));
        let rows = noise(50, 3, 0);
        let scatter = 50.0 * f64::from(rows.var_axis(Axis(0), 0.0).sum());
        assert!((splits(&rows).iter().map(|split| split.gain).sum::<f64>() - scatter).abs() < 1e-3);
    }

    #[test]
    fn the_penalty_chooses_the_count_within_its_bounds() {
        let tree = Tree { grid: &TimeGrid::frames(100.0), splits: splits(&textures("ABACB", 80)) };
        assert_eq!([0.0, 1.0, 1e9].map(|penalty| tree.best_count(penalty)), [10, 5, 2]);
    }
}
