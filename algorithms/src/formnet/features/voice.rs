//! Cues for a singing voice, from a mel spectrogram in decibels. They do not depend on its gain.
//!
//! A voice glides between notes and has vibrato, so all its partials move up or down together. Most instruments hold
//! their pitch. Their onsets make all bands rise at once, and their decays make all fall.

use std::ops::Range;

use ndarray::{Array2, ArrayView2, Axis};

use crate::steps::filters::convolved;

/// Mel bands from about 280 Hz to 830 Hz, 2 kHz and 4.7 kHz.
const REGISTERS: [Range<usize>; 3] = [10..32, 32..64, 64..96];
/// A partial is what stands above the mean of this many bands on each side.
const SURROUNDING_BANDS: usize = 4;
/// The glide in each register, and then the fluctuation.
pub(super) const COLUMNS: usize = 2 * REGISTERS.len();

/// Frames × [`COLUMNS`]. The first frame has none before it, so its row is zero.
pub(super) fn cues(decibels: ArrayView2<f32>) -> Array2<f32> {
    let mut cues = Array2::zeros((decibels.nrows(), COLUMNS));
    let mut frames = decibels.axis_iter(Axis(0)).map(|frame| {
        let levels = frame.to_slice().expect("rows are contiguous");
        (levels, partials(levels))
    });
    let Some(mut earlier) = frames.next() else { return cues };
    for (mut row, later) in cues.outer_iter_mut().skip(1).zip(frames) {
        for (register, bands) in REGISTERS.into_iter().enumerate() {
            row[REGISTERS.len() + register] = fluctuation(&earlier.0[bands.clone()], &later.0[bands.clone()]);
            row[register] = glide(&earlier.1, &later.1, bands);
        }
        earlier = later;
    }
    cues
}

/// By how many decibels each band stands above its surroundings. The outermost bands have zero.
fn partials(levels: &[f32]) -> Vec<f32> {
    const WIDTH: usize = 2 * SURROUNDING_BANDS + 1;
    let weights: [f32; WIDTH] = std::array::from_fn(|band| f32::from(band == SURROUNDING_BANDS) - 1.0 / WIDTH as f32);
    let inner = convolved(levels, &weights).into_iter().map(|above| above.max(0.0));
    [0.0; SURROUNDING_BANDS].into_iter().chain(inner).collect()
}

/// How far the partials move in one direction. As in optical flow, it is the change in time times the slope across bands.
fn glide(earlier: &[f32], later: &[f32], bands: Range<usize>) -> f32 {
    let slope = |band: usize| (earlier[band + 1] - earlier[band - 1] + later[band + 1] - later[band - 1]) / 4.0;
    let flow: f32 = bands.clone().map(|band| (later[band] - earlier[band]) * slope(band)).sum();
    flow.abs() / bands.len() as f32
}

/// The lesser of the bands' mean rise and their mean fall.
fn fluctuation(earlier: &[f32], later: &[f32]) -> f32 {
    let changes = || earlier.iter().zip(later).map(|(from, to)| to - from);
    let [rise, fall] = [1.0, -1.0].map(|sign: f32| changes().map(|change| (sign * change).max(0.0)).sum::<f32>());
    rise.min(fall) / earlier.len() as f32
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The mean cues of partials twelve bands apart. Each frame has a shift in bands and a gain in decibels.
    fn mean_cues(shift: fn(f32) -> f32, gain: fn(f32) -> f32) -> Vec<f32> {
        let decibels = Array2::from_shape_fn((40, 128), |(frame, band)| {
            let to_partial = (band as f32 - shift(frame as f32)).rem_euclid(12.0) - 6.0;
            gain(frame as f32) + 30.0 * (-to_partial * to_partial / 2.0).exp()
        });
        cues(decibels.view()).mean_axis(Axis(0)).unwrap().to_vec()
    }

    #[test]
    fn vibrato_shows_in_every_cue_and_a_repeated_note_in_none() {
        let vibrato = mean_cues(|frame| 0.5 * frame.sin(), |_| 0.0);
        let repeated = mean_cues(|_| 0.0, |frame| -2.0 * (frame % 10.0));
        assert!(vibrato.iter().all(|&cue| cue > 0.5), "{vibrato:?}");
        assert!(repeated.iter().all(|&cue| cue < 1e-3), "{repeated:?}");
    }
}
