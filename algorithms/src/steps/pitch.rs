//! Chroma that does not depend on the gain. A column is a semitone, from the lowest C of a piano.

use std::ops::Range;

use ndarray::Array2;

use super::filters::mean_along_time;

/// The pitch classes.
pub(crate) const CLASSES: usize = 12;
/// Levels are divided by this, so that their values are near one.
pub(crate) const UNIT_DECIBELS: f32 = 10.0;
const BASS: Range<usize> = 4..28;
const TREBLE: Range<usize> = 24..72;
/// A pitch's salience is its level above the mean of this many semitones on each side.
const SURROUNDING_SEMITONES: usize = 5;

/// How far each pitch of a constant-Q spectrogram stands out.
pub(crate) fn salience(decibels: Array2<f32>) -> Array2<f32> {
    let surroundings = mean_along_time(decibels.t(), SURROUNDING_SEMITONES);
    (decibels - surroundings.t()).mapv_into(|decibels| decibels.max(0.0) / UNIT_DECIBELS)
}

/// The chroma of two registers, compressed by a square root.
pub(crate) fn treble_and_bass(strengths: &Array2<f32>) -> [Array2<f32>; 2] {
    [TREBLE, BASS].map(|keys| {
        let mut classes = Array2::<f32>::zeros((strengths.nrows(), CLASSES));
        for (mut classes, strengths) in classes.outer_iter_mut().zip(strengths.outer_iter()) {
            keys.clone().for_each(|key| classes[key % CLASSES] += strengths[key]);
        }
        classes.mapv_into(f32::sqrt)
    })
}
