//! Halves a sample rate cheaply, for the constant-Q transform, which needs only part of the band to stay clean.

use std::f64::consts::PI;
use std::sync::LazyLock;

use multiversion::multiversion;

/// Frequencies up to this share of the new rate pass unchanged, and nothing is folded onto them.
pub(super) const CLEAN_SHARE: f64 = 0.39;
/// How far to each side a new sample looks, in new samples.
pub(super) const REACH: usize = 12;

/// The weights at distances 1, 3, 5 and so on. In a half-band filter the centre's is ½ and the others are zero.
static WEIGHTS: LazyLock<[f32; REACH]> = LazyLock::new(|| {
    const KAISER_SHAPE: f64 = 8.0;
    std::array::from_fn(|tap| {
        let distance = (2 * tap + 1) as f64;
        let sinc = (PI * distance / 2.0).sin() / (PI * distance);
        let window = bessel_i0(KAISER_SHAPE * (1.0 - (distance / (2 * REACH) as f64).powi(2)).sqrt());
        (sinc * window / bessel_i0(KAISER_SHAPE)) as f32
    })
});

fn bessel_i0(x: f64) -> f64 {
    (1..30).rev().fold(1.0, |series, term| 1.0 + series * (x / f64::from(2 * term)).powi(2))
}

/// The signal at half its rate: sample `i` of the result lies at sample `2i`.
#[multiversion(targets = "simd")]
pub(super) fn halve(samples: &[f32]) -> Vec<f32> {
    let (weights, pairs) = (*WEIGHTS, samples.as_chunks::<2>().0);
    let mut halved: Vec<f32> = pairs.iter().map(|[even, _]| 0.5 * even).collect();
    let mut odd: Vec<f32> = Vec::with_capacity(pairs.len() + 2 * REACH);
    odd.extend([0.0; REACH]);
    odd.extend(pairs.iter().map(|[_, odd]| odd));
    odd.extend([0.0; REACH]);
    for (sample, around) in halved.iter_mut().zip(odd.array_windows::<{ 2 * REACH }>()) {
        for (tap, weight) in weights.iter().enumerate() {
            *sample += weight * (around[REACH - 1 - tap] + around[REACH + tap]);
        }
    }
    halved
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tone(cycles_per_sample: f64, length: u32) -> Vec<f32> {
        (0..length).map(|index| (2.0 * PI * cycles_per_sample * f64::from(index)).cos() as f32).collect()
    }

    #[test]
    fn the_clean_band_passes_and_nothing_folds_onto_it() {
        let (passed, expected) = (halve(&tone(CLEAN_SHARE / 2.0, 400)), tone(CLEAN_SHARE, 200));
        let folded = halve(&tone((1.0 - CLEAN_SHARE) / 2.0, 400));
        for index in REACH..200 - REACH {
            assert!((passed[index] - expected[index]).abs() < 2e-4 && folded[index].abs() < 2e-4);
        }
    }
}
