//! Finds which beats start a bar.
//!
//! At a downbeat the harmony and the bass tend to change. That evidence is decoded into bars of three or four beats,
//! in which a change of meter or of phase is rare.

use ndarray::{Array1, Array2, ArrayView2, Axis, s};

use super::frame_at;

/// Each number of beats in a bar, with what a beat of it costs. Costs are in standard deviations of the evidence.
const METERS: [(usize, f32); 2] = [(4, 0.0), (3, 0.03)];
/// The cost of a bar that is cut short or that changes the meter.
const CHANGE_COST: f32 = 14.0;
/// The pitches of so many beats before and after a beat are compared.
const SPAN: usize = 2;
/// Accents fall on backbeats as often as on downbeats, so they decide only where the pitches never change.
const ACCENT_WEIGHT: f32 = 0.003;

/// The beats that start a bar, given the strength of frames × semitones and an onset envelope.
pub(super) fn find(beats: &[f64], semitones: ArrayView2<f32>, envelope: &[f32]) -> Vec<f64> {
    let frames: Vec<usize> = beats.iter().map(|&beat| frame_at(beat).min(semitones.nrows() - 1)).collect();
    // Octaves stay apart and loud notes are tamed, so that the bass has its say beside the melody.
    let pitches = mean_after_each(&frames, semitones).mapv(|strength| strength.max(0.0).sqrt());
    let accents = frames.iter().map(|&frame| envelope[frame.saturating_sub(1)..].iter().take(3).sum()).collect();
    let evidence = standardised(change(&pitches) + ACCENT_WEIGHT * standardised(accents));
    downbeats(&evidence).into_iter().map(|beat| beats[beat]).collect()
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

/// At each row, the distance between the directions of the rows before it and of the rows from it on.
fn change(rows: &Array2<f32>) -> Array1<f32> {
    let direction = |from: usize, to: usize| {
        let sum = rows.slice(s![from..to.min(rows.nrows()), ..]).sum_axis(Axis(0));
        &sum / sum.dot(&sum).sqrt().max(1e-6)
    };
    let distance = |row: usize| {
        let step = direction(row, row + SPAN) - direction(row.saturating_sub(SPAN), row);
        step.dot(&step).sqrt()
    };
    // Nothing comes before the first row, which says nothing about it.
    (0..rows.nrows()).map(|row| distance(row.max(1))).collect()
}

fn standardised(values: Array1<f32>) -> Array1<f32> {
    (&values - values.mean().unwrap_or(0.0)) / values.std(0.0).max(1e-6)
}

/// The likeliest downbeats, by the Viterbi algorithm over the meter and the place in the bar.
fn downbeats(evidence: &Array1<f32>) -> Vec<usize> {
    struct State {
        place: usize,
        cost: f32,
        follows: usize,
    }
    let mut states = Vec::new();
    for (length, cost) in METERS {
        let first = states.len();
        states.extend((0..length).map(|place| State { place, cost, follows: first + (place + length - 1) % length }));
    }
    let best_of = |totals: &[f32]| (0..totals.len()).min_by(|&a, &b| totals[b].total_cmp(&totals[a])).unwrap_or(0);

    let (mut totals, mut origins) = (vec![0.0; states.len()], Vec::new());
    for &evidence in evidence {
        let best = best_of(&totals);
        let arrive = |state: &State| {
            let (usual, changed) = (totals[state.follows], totals[best] - CHANGE_COST);
            let (origin, total) =
                if state.place == 0 && changed > usual { (best, changed) } else { (state.follows, usual) };
            (origin, total - state.cost + if state.place == 0 { evidence } else { 0.0 })
        };
        let (from, next): (Vec<usize>, Vec<f32>) = states.iter().map(arrive).unzip();
        origins.push(from);
        totals = next;
    }

    let (mut state, mut downbeats) = (best_of(&totals), Vec::new());
    for (beat, origins) in origins.iter().enumerate().rev() {
        if states[state].place == 0 {
            downbeats.push(beat);
        }
        state = origins[state];
    }
    downbeats.reverse();
    downbeats
}
