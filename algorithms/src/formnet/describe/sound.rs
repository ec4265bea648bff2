//! The views of a recording, from its constant-Q and mel spectrograms. None depends on its gain.

use std::ops::Range;

use ndarray::{Array2, ArrayView2, Axis, s};
use sectio_core::{Choice, Features, Piece, Result};

use super::{CLASSES, Views, halved, side_by_side};
use crate::steps::filters::mean_along_time;

/// Semitones above the lowest C of a piano.
const BASS: Range<usize> = 4..28;
const TREBLE: Range<usize> = 24..72;
const MELODY: Range<usize> = 36..72;
/// A pitch counts by how far it stands above so many semitones on each side.
const SURROUNDING_SEMITONES: usize = 5;
const TIMBRE_BANDS: usize = 16;
const BANDS: usize = 8;
/// An onset shows in the frames a little before its beat.
const ONSET_LEAD_SECONDS: f64 = 0.05;
/// The decibels that count as one.
const UNIT: f32 = 10.0;
pub(super) const DETAILS: usize = 3 * BANDS + 2;

pub(super) fn views(piece: &dyn Piece, edges: &[f64]) -> Result<Views> {
    let pitches = piece.frames(&Choice::new("cqt"))?.average(edges);
    let surroundings = mean_along_time(pitches.t(), SURROUNDING_SEMITONES);
    let salience = (pitches - surroundings.t()).mapv(|decibels| decibels.max(0.0) / UNIT);
    let [treble, bass] = [TREBLE, BASS].map(|keys| fold_octaves(&salience, keys));

    let mel = piece.frames(&Choice::new("log_mel"))?;
    let (spectra, onsets) = (mel.average(edges) / UNIT, onsets(&mel, edges)?);
    let [timbre, levels, level] = [TIMBRE_BANDS, BANDS, 1].map(|bands| centred(pooled(spectra.view(), bands)));
    let pitchedness = centred(pooled(salience.view(), 1)) * 5.0;
    Ok(Views {
        harmony: side_by_side(&[treble.view(), bass.view()]),
        chroma: Some([treble, bass]),
        melody: salience.slice(s![.., MELODY]).to_owned(),
        texture: side_by_side(&[timbre.view(), (&onsets * 0.7).view()]),
        details: side_by_side(&[levels.view(), onsets.view(), level.view(), pitchedness.view()]),
    })
}

/// How much each band rises in the first and in the second half of each step, against what is usual for it.
fn onsets(mel: &Features, edges: &[f64]) -> Result<Array2<f32>> {
    let levels = mel.values();
    let mut rises = Array2::zeros((levels.nrows(), BANDS));
    for (mut rises, pair) in rises.outer_iter_mut().skip(1).zip(levels.axis_windows(Axis(0), 2)) {
        let (earlier, later) = pair.to_slice().expect("rows are contiguous").split_at(levels.ncols());
        let bands = earlier.chunks(levels.ncols() / BANDS).zip(later.chunks(levels.ncols() / BANDS));
        let rise =
            |(earlier, later): (&[f32], &[f32])| earlier.iter().zip(later).map(|(from, to)| (to - from).max(0.0)).sum();
        rises.iter_mut().zip(bands).for_each(|(total, band)| *total = rise(band));
    }
    let halves: Vec<f64> = halved(edges).iter().map(|edge| edge - ONSET_LEAD_SECONDS).collect();
    let rises = Features::new(rises, mel.times().to_vec(), mel.end())?.average(&halves);
    let usual = rises.mean_axis(Axis(0)).expect("a piece has steps") + 1.0;
    let relative = (rises / usual).mapv(f32::ln_1p);
    Ok(relative.into_shape_with_order((edges.len() - 1, 2 * BANDS)).expect("each step has two halves"))
}

fn fold_octaves(salience: &Array2<f32>, keys: Range<usize>) -> Array2<f32> {
    let mut classes = Array2::zeros((salience.nrows(), CLASSES));
    keys.for_each(|key| classes.column_mut(key % CLASSES).scaled_add(1.0, &salience.column(key)));
    classes.mapv(f32::sqrt)
}

/// The means of equal runs of columns.
fn pooled(rows: ArrayView2<f32>, bands: usize) -> Array2<f32> {
    let width = rows.ncols() / bands;
    rows.dot(&Array2::from_shape_fn((rows.ncols(), bands), |(column, band)| {
        f32::from(column / width == band) / width as f32
    }))
}

fn centred(rows: Array2<f32>) -> Array2<f32> {
    let mean = rows.mean_axis(Axis(0)).expect("a piece has steps");
    rows - mean
}
