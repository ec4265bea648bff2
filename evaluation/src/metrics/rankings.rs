//! How far two hierarchies agree in ranking the other moments of a piece, seen from one moment.

use super::Accuracy;

/// How much time meets one moment at each depth of the reference (rows) and of the estimate (columns).
pub(super) struct Meetings {
    sizes: Vec<f64>,
    rows: usize,
    columns: usize,
}

/// Which pairs of depths count as a ranking.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reach {
    NextLevel,
    AnyLevel,
}

impl Meetings {
    pub fn new(reference_levels: usize, estimate_levels: usize) -> Self {
        let (rows, columns) = (reference_levels + 1, estimate_levels + 1);
        Self { sizes: vec![0.0; rows * columns], rows, columns }
    }

    /// Starts afresh with these sizes at these depths.
    pub fn count(&mut self, sizes: impl Iterator<Item = ((usize, usize), f64)>) {
        self.sizes.fill(0.0);
        sizes.for_each(|((row, column), size)| self.sizes[row * self.columns + column] += size);
    }
}

/// A running mean of precision and recall over moments.
pub(super) struct Agreement {
    reach: Reach,
    /// The weighted sum and the weight of each: recall, then precision.
    sums: [(f64, f64); 2],
    scratch: Vec<f64>,
}

impl Agreement {
    pub fn new(reach: Reach) -> Self {
        Self { reach, sums: [(0.0, 0.0); 2], scratch: Vec::new() }
    }

    /// A side that ranks nothing from this moment does not count it.
    pub fn add(&mut self, Meetings { sizes, rows, columns }: &Meetings, weight: f64) {
        let recall = self.share_kept(*rows, *columns, |judge, other| sizes[judge * columns + other]);
        let precision = self.share_kept(*columns, *rows, |judge, other| sizes[other * columns + judge]);
        for (sum, share) in self.sums.iter_mut().zip([recall, precision]) {
            *sum = share.map_or(*sum, |share| (sum.0 + share * weight, sum.1 + weight));
        }
    }

    /// Zero where no moment counted, as in mir_eval.
    pub fn mean(&self) -> Accuracy {
        let [recall, precision] = self.sums.map(|(sum, weight)| if weight > 0.0 { sum / weight } else { 0.0 });
        Accuracy { precision, recall }
    }

    /// Of the pairs that the judge ranks, the share that the other side ranks strictly the same way.
    fn share_kept(
        &mut self,
        judge_depths: usize,
        other_depths: usize,
        size: impl Fn(usize, usize) -> f64,
    ) -> Option<f64> {
        // The time that the judge puts shallower than its current depth, by the other side's depth.
        let shallower = &mut self.scratch;
        shallower.clear();
        shallower.resize(other_depths, 0.0);
        let (mut kept, mut ranked) = (0.0, 0.0);
        for judge in 0..judge_depths {
            let (mut shallower_in_both, mut at_this_depth) = (0.0, 0.0);
            for (other, shallower) in shallower.iter_mut().enumerate() {
                let here = size(judge, other);
                kept += here * shallower_in_both;
                shallower_in_both += *shallower;
                at_this_depth += here;
                *shallower = if self.reach == Reach::AnyLevel { *shallower + here } else { here };
            }
            ranked += at_this_depth * shallower_in_both;
        }
        (ranked > 0.0).then(|| kept / ranked)
    }
}
