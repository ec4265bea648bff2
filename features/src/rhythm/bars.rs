//! Finds which beats start a bar.
//!
//! At a downbeat the harmony and the bass tend to change. The Viterbi algorithm decodes that evidence into bars of
//! three or four beats. A change of meter or of phase is costly, and therefore rare.

use ndarray::{Array1, Array2, ArrayView2, Axis, s};

use super::{BarDecoder, frame_at};

/// Costs are in standard deviations of the evidence.
const BARS: BarDecoder = BarDecoder { meters: &[(4, 0.0), (3, 0.03)], change_cost: 14.0 };
/// The pitches of this many beats before and after a beat are compared.
const SPAN: usize = 2;
/// Accents fall on backbeats as often as on downbeats, so they decide only where the pitches never change.
const ACCENT_WEIGHT: f32 = 0.003;

/// The beats that start a bar, given the strength of frames × semitones and an onset envelope.
pub(super) fn find(beats: &[f64], semitones: ArrayView2<f32>, envelope: &[f32]) -> Vec<f64> {
    let frames: Vec<usize> = beats.iter().map(|&beat| frame_at(beat).min(semitones.nrows() - 1)).collect();
    // Octaves are not folded and magnitudes are compressed, so that a loud melody does not hide the bass.
    let pitches = mean_after_each(&frames, semitones).mapv(|strength| strength.max(0.0).sqrt());
    let accents = frames.iter().map(|&frame| envelope[frame.saturating_sub(1)..].iter().take(3).sum()).collect();
    let evidence = standardised(change(&pitches) + ACCENT_WEIGHT * standardised(accents));
    BARS.downbeats(&evidence.to_vec()).into_iter().map(|beat| beats[beat]).collect()
}

/// The mean of the rows from each frame to the next.
fn mean_after_each(frames: &[usize], rows: ArrayView2<f32>) -> Array2<f32> {
    let mut means = Array2::zeros((frames.len(), rows.ncols()));
    for (beat, (mut mean, &start)) in means.outer_iter_mut().zip(frames).enumerate() {
        let end = frames.get(beat + 1).copied().unwrap_or(rows.nrows()).max(start + 1);
        mean.assign(&(rows.slice(s![start..end, ..]).sum_axis(Axis(0)) / (end - start) as f32));
    }
    means
}

/// Harmonic novelty at each row: the distance between the L2-normalised sums of the rows before it and from it on.
fn change(rows: &Array2<f32>) -> Array1<f32> {
    let direction = |from: usize, to: usize| {
        let sum = rows.slice(s![from..to.min(rows.nrows()), ..]).sum_axis(Axis(0));
        &sum / sum.dot(&sum).sqrt().max(1e-6)
    };
    let distance = |row: usize| {
        let step = direction(row, row + SPAN) - direction(row.saturating_sub(SPAN), row);
        step.dot(&step).sqrt()
    };
    // The first row has nothing before it to differ from, so it takes the second row's value.
    (0..rows.nrows()).map(|row| distance(row.max(1))).collect()
}

fn standardised(values: Array1<f32>) -> Array1<f32> {
    (&values - values.mean().unwrap_or(0.0)) / values.std(0.0).max(1e-6)
}
