//! Finds the beats among the network's logits, by the Viterbi algorithm.
//!
//! A state is a beat's frame together with its distance from the beat before, as in Krebs, Böck and Widmer (2015).
//! So the tempo may drift or jump, at a cost.

use multiversion::multiversion;
use ndarray::Array2;
use schemars::JsonSchema;
use sectio_features::FRAMES_PER_SECOND;
use serde::{Deserialize, Serialize};

/// Added to the log-odds of each beat. A beat's target is a narrow peak, so the network rarely calls one certain.
const BIAS: f32 = 1.5;
/// Lower log-odds count as these. Otherwise a pause would be crossed at the slowest tempo.
const LEAST_LOGIT: f32 = -4.0;
/// The cost of a change of tempo is this times its relative size squared, up to that of a jump.
const DRIFT_COST: f32 = 500.0;
const JUMP_COST: f32 = 50.0;
/// A steady tempo alternates between two whole numbers of frames, so this much of a change in frames is free.
const FREE_FRAMES: f32 = 0.5;
/// A beat with higher log-odds is probable. Few in speech or noise are.
const PROBABLE_LOGIT: f32 = -0.75;
/// A piece has a beat if a quarter of its beats are probable, and at least this many.
const LEAST_BEATS: usize = 4;

#[derive(Serialize, Deserialize, JsonSchema)]
pub(super) struct Tempo {
    /// The slowest tempo, in beats a minute.
    #[schemars(range(min = 20, max = 320))]
    pub slowest: f64,
    /// The fastest tempo, in beats a minute.
    #[schemars(range(min = 20, max = 320))]
    pub fastest: f64,
    /// The cost of a change of tempo. Lower it for music with much rubato.
    #[schemars(range(min = 0, max = 100))]
    steadiness: f32,
}

impl Default for Tempo {
    fn default() -> Self {
        Self { slowest: 45.0, fastest: 220.0, steadiness: 1.0 }
    }
}

impl Tempo {
    /// Whether the mean tempo of rising beats is within the range.
    pub fn allows(&self, beats: &[f64]) -> bool {
        let [first, .., last] = beats else { return false };
        (self.slowest..=self.fastest).contains(&(60.0 * (beats.len() - 1) as f64 / (last - first)))
    }

    /// The distances in frames that two beats may have.
    fn periods(&self) -> Vec<usize> {
        let frames = |tempo: f64| 60.0 * FRAMES_PER_SECOND / tempo;
        (frames(self.fastest).floor() as usize..=frames(self.slowest).ceil() as usize).collect()
    }

    /// The cost of one period after another.
    fn cost(&self, earlier: usize, later: usize) -> f32 {
        let change = (earlier.abs_diff(later) as f32 - FREE_FRAMES).max(0.0);
        self.steadiness * (DRIFT_COST * change * change / (earlier * later) as f32).min(JUMP_COST)
    }
}

/// The times of the beats. There are none where too few of them are probable.
pub(super) fn beats(logits: &[f32], tempo: &Tempo) -> Vec<f64> {
    let gains: Vec<f32> = logits.iter().map(|logit| logit.max(LEAST_LOGIT) + BIAS).collect();
    let path = best_path(&gains, tempo);
    let is_probable = |frame: &usize| logits[*frame] > PROBABLE_LOGIT;
    let (Some(first), Some(last)) = (path.iter().position(is_probable), path.iter().rposition(is_probable)) else {
        return Vec::new();
    };
    let kept = &path[first..=last];
    if kept.iter().copied().filter(is_probable).count() < LEAST_BEATS.max(kept.len() / 4) {
        return Vec::new();
    }
    kept.iter().map(|&frame| (frame as f64 + offset_of_peak(logits, frame)) / FRAMES_PER_SECOND).collect()
}

/// The frames with the highest sum of gains, less the cost of their changes of tempo. They span the whole piece.
fn best_path(gains: &[f32], tempo: &Tempo) -> Vec<usize> {
    let periods = tempo.periods();
    let count = periods.len();
    let costs = Array2::from_shape_fn((count, count), |(earlier, later)| tempo.cost(periods[earlier], periods[later]));
    let costs_by_row = costs.as_slice().expect("rows are contiguous");

    // For each frame and period, the score of the best path that has a beat at the frame and that period before it.
    // A path starts with the score zero, so the first beat may lie anywhere within its period.
    let mut scores = vec![0.0; gains.len() * count];
    let mut departures = vec![0.0; count];
    for (frame, gain) in gains.iter().enumerate() {
        let arrivals = &mut scores[frame * count..][..count];
        arrivals.iter_mut().for_each(|score| *score += gain);
        depart(arrivals, costs_by_row, &mut departures);
        for (index, period) in periods.iter().enumerate().take_while(|(_, period)| frame + **period < gains.len()) {
            scores[(frame + period) * count + index] = departures[index];
        }
    }

    let score = |frame: usize, index: usize| scores[frame * count + index];
    let last_beats = (0..count)
        .flat_map(|index| (gains.len().saturating_sub(periods[index])..gains.len()).map(move |frame| (frame, index)));
    let last = last_beats.max_by(|&(a, of_a), &(b, of_b)| score(a, of_a).total_cmp(&score(b, of_b)));
    let states = std::iter::successors(last, |&(frame, later)| {
        let frame = frame.checked_sub(periods[later])?;
        let total = |earlier: usize| score(frame, earlier) - costs[[earlier, later]];
        (0..count).max_by(|&a, &b| total(a).total_cmp(&total(b))).map(|earlier| (frame, earlier))
    });
    let mut path: Vec<usize> = states.map(|(frame, _)| frame).collect();
    path.reverse();
    path
}

/// For each period after a beat, the best score that arrives at the beat, less the cost of the change.
#[multiversion(targets = "simd")]
fn depart(arrivals: &[f32], costs: &[f32], departures: &mut [f32]) {
    departures.fill(f32::NEG_INFINITY);
    for (arrival, costs) in arrivals.iter().zip(costs.chunks_exact(arrivals.len())) {
        for (best, cost) in departures.iter_mut().zip(costs) {
            // Unlike `f32::max`, this compiles to one vector instruction.
            *best = if arrival - cost > *best { arrival - cost } else { *best };
        }
    }
}

/// How far the peak of a parabola through a frame and its neighbours lies from the frame. It is half a frame at most.
fn offset_of_peak(logits: &[f32], frame: usize) -> f64 {
    let Some(&[before, here, after]) = frame.checked_sub(1).and_then(|first| logits.get(first..first + 3)) else {
        return 0.0;
    };
    let curvature = 2.0 * here - before - after;
    if curvature > 0.0 { f64::from((after - before) / curvature / 2.0).clamp(-0.5, 0.5) } else { 0.0 }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// Logits with a parabola around each of these positions in frames.
    fn peaks_at(positions: &[f32], frames: usize) -> Vec<f32> {
        let logit = |frame: usize| positions.iter().map(|at| 2.0 - (frame as f32 - at).powi(2)).fold(-8.0, f32::max);
        (0..frames).map(logit).collect()
    }

    #[test]
    fn beats_lie_between_frames_and_go_on_through_a_pause() {
        let all: Vec<f32> = (0..40).map(|beat| 100.0 + 21.4 * beat as f32).collect();
        let found = beats(&peaks_at(&[&all[..18], &all[22..]].concat(), 1200), &Tempo::default());
        assert_eq!(found.len(), all.len());
        for (beat, (found, expected)) in found.iter().zip(all).enumerate() {
            let error = (found * FRAMES_PER_SECOND - f64::from(expected)).abs();
            // Whole frames would be up to 0.6 off. The path may take the second nearest, from which a beat moves 0.5.
            assert!(error < if (18..22).contains(&beat) { 2.0 } else { 0.15 }, "beat {beat}: {error}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 64, ..ProptestConfig::default() })]

        #[test]
        fn any_logits_give_a_path_within_the_range_of_tempo(
            logits in prop::collection::vec(-8.0f32..4.0, 1..400),
            (slowest, width, steadiness) in (20.0..320.0, 0.0..300.0f64, 0.0..100.0f32),
        ) {
            let tempo = Tempo { slowest, fastest: (slowest + width).min(320.0), steadiness };
            let (path, periods) = (best_path(&logits, &tempo), tempo.periods());
            prop_assert!(path.windows(2).all(|pair| periods.contains(&(pair[1] - pair[0]))));
            let longest = periods[periods.len() - 1];
            prop_assert!(path[0] < longest && path[path.len() - 1] + longest >= logits.len());
        }
    }
}
