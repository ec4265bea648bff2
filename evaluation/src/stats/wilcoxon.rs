//! Wilcoxon's signed-rank test, and Holm's correction for making many.

use serde::Serialize;
use statrs::distribution::{ContinuousCDF, Normal};

use super::ranks::Ranks;

/// Up to this many differences, every pattern of signs is counted.
const MOST_EXACT: usize = 50;

/// A two-sided test of whether paired differences are centred on zero.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Wilcoxon {
    /// The differences that are not zero. The others are dropped.
    pub nonzero: usize,
    /// The smaller of the two sums of ranks.
    pub statistic: f64,
    /// Exact up to 50 differences, ties included; then from the normal curve, corrected for ties.
    pub p: f64,
    /// The effect size, from −1 (all differences are negative) to 1.
    pub rank_biserial: f64,
}

impl Wilcoxon {
    pub(super) fn new(differences: impl Iterator<Item = f64>, tolerance: f64) -> Self {
        let differences: Vec<f64> = differences.filter(|difference| difference.abs() > tolerance).collect();
        let ranks = Ranks::new(&differences.iter().map(|difference| difference.abs()).collect::<Vec<_>>(), tolerance);
        let n = differences.len() as f64;
        let total = n * (n + 1.0) / 2.0;
        let positive: f64 = ranks.values.iter().zip(&differences).filter(|(_, d)| **d > 0.0).map(|(r, _)| r).sum();
        let statistic = positive.min(total - positive).abs();
        let tail = if differences.len() <= MOST_EXACT {
            exact_tail(&ranks.values, statistic)
        } else {
            let variance = total * (2.0 * n + 1.0) / 12.0 - ranks.ties / 48.0;
            Normal::standard().cdf((statistic - total / 2.0) / variance.sqrt())
        };
        let rank_biserial = if differences.is_empty() { 0.0 } else { 2.0 * positive / total - 1.0 };
        Self { nonzero: differences.len(), statistic, p: (2.0 * tail).min(1.0), rank_biserial }
    }
}

/// The chance that ranks picked by coin tosses sum to `statistic` or less.
fn exact_tail(ranks: &[f64], statistic: f64) -> f64 {
    // Tied ranks are halves, so sums are counted in halves.
    let mut chances = vec![0.0_f64; (2.0 * statistic) as usize + 1];
    chances[0] = 1.0;
    for halves in ranks.iter().map(|rank| (2.0 * rank) as usize) {
        for sum in (0..chances.len()).rev() {
            chances[sum] = f64::midpoint(chances[sum], sum.checked_sub(halves).map_or(0.0, |rest| chances[rest]));
        }
    }
    chances.iter().sum()
}

/// Adjusts p-values that are among `family` tests in all. Those that were not made count as 1.
pub(super) fn holm(p: &[f64], family: usize) -> Vec<f64> {
    let mut order: Vec<usize> = (0..p.len()).collect();
    order.sort_by(|&a, &b| p[a].total_cmp(&p[b]));
    let (mut adjusted, mut highest) = (vec![1.0; p.len()], 0.0_f64);
    for (smaller, index) in order.into_iter().enumerate() {
        highest = highest.max((family - smaller) as f64 * p[index]);
        adjusted[index] = highest.min(1.0);
    }
    adjusted
}
