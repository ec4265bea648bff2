//! The network's input, which depends neither on the gain nor on the key.
//!
//! A trained network fits only these columns. Any change to their meaning needs a new model version.

use ndarray::{Array2, Axis};
use sectio_core::MediaKind;

use super::activity::{Activity, LEVEL_COLUMNS, ONSET_COLUMNS};
use crate::steps::filters::{contrast_along_time, moving_mean};
use crate::steps::rows::side_by_side;

/// The network takes this many frames at once, which halves its work.
pub(super) const FRAMES_PER_STEP: usize = 2;
/// Sound and notes each have their own columns of onsets and levels. Those of the other are zero.
const OWN_COLUMNS: usize = FRAMES_PER_STEP * ONSET_COLUMNS + LEVEL_COLUMNS;
/// The changes of harmony are measured over this many steps on each side, which is 0.1 to 2 s.
const HARMONY_SCALES: [usize; 5] = [2, 5, 11, 22, 44];
/// The last column is one for notes.
pub(crate) const COLUMNS: usize = 2 * OWN_COLUMNS + 2 * HARMONY_SCALES.len() + 1;

/// Onsets and levels are relative to their mean over this many steps on each side, which is 3 s.
const SURROUNDING_STEPS: usize = 64;
/// Onsets are also relative to this share of the mean of all columns, so that a nearly silent one stays small.
const SHARE_OF_ALL: f32 = 0.3;
/// The same for all columns together, in decibels. It keeps the ripple of a held sound small.
const LEAST_ONSET: f32 = 0.1;

/// Steps × [`COLUMNS`]. `edges` has the start of each frame and then an end, for a whole number of steps.
///
/// Frames that are longer than the activity's make the music faster.
pub(super) fn rows(activity: &Activity, edges: &[f64]) -> Array2<f32> {
    let step_edges: Vec<f64> = edges.iter().copied().step_by(FRAMES_PER_STEP).collect();
    let steps = step_edges.len() - 1;
    let onsets = relative_onsets(activity.onsets.average(edges));
    let onsets = onsets.into_shape_with_order((steps, FRAMES_PER_STEP * ONSET_COLUMNS)).expect("the steps are whole");
    let levels = activity.levels.average(&step_edges);
    let levels = (&levels - moving_mean(levels.view(), SURROUNDING_STEPS)).mapv(|level| level.clamp(-3.0, 3.0));
    let [treble, bass] =
        activity.chroma.each_ref().map(|it| contrast_along_time(it.average(&step_edges).view(), &HARMONY_SCALES) * 3.0);

    let is_midi = activity.media == MediaKind::Midi;
    let unused = |is_unused: bool| Array2::zeros((steps, if is_unused { OWN_COLUMNS } else { 0 }));
    let kind = Array2::from_elem((steps, 1), f32::from(is_midi));
    side_by_side(&[unused(is_midi), onsets, levels, unused(!is_midi), treble, bass, kind].each_ref().map(Array2::view))
}

fn relative_onsets(mut onsets: Array2<f32>) -> Array2<f32> {
    let mut usual = moving_mean(onsets.view(), FRAMES_PER_STEP * SURROUNDING_STEPS);
    usual += &(usual.sum_axis(Axis(1)) * (SHARE_OF_ALL / ONSET_COLUMNS as f32) + LEAST_ONSET).insert_axis(Axis(1));
    // The square root compresses as a logarithm would, and is much faster.
    onsets.zip_mut_with(&usual, |onset, usual| *onset = (1.0 + 4.0 * *onset / usual).sqrt() - 1.0);
    onsets
}
