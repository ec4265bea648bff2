//! The time to score a pair of real annotations by every metric.

#[path = "../tests/real_pairs/mod.rs"]
mod real_pairs;

use std::hint::black_box;
use std::time::Instant;

use sectio_core::Estimate;
use sectio_evaluation::{Options, score};

fn main() {
    let pairs = real_pairs::read().into_iter().map(|(reference, estimate, _)| (reference, Estimate::from(estimate)));
    let pairs: Vec<_> = pairs.collect();
    let round = |_| {
        let start = Instant::now();
        for (reference, estimate) in &pairs {
            black_box(score(&reference.into(), estimate, &Options::default()));
        }
        start.elapsed()
    };
    let best = (0..100).map(round).min().unwrap_or_default();
    println!("{:.1?} a pair, over {} pairs, at best of 100 rounds", best / pairs.len() as u32, pairs.len());
}
