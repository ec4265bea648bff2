//! The views of a recording, from its constant-Q and mel spectrograms. They do not depend on its gain.

use std::ops::Range;

use ndarray::{Array2, ArrayView2, Axis, s};
use sectio_core::{Choice, Features, Piece, Result};

use super::{Views, halved, voice};
use crate::steps::flux::spectral_flux;
use crate::steps::pitch::{UNIT_DECIBELS, salience, treble_and_bass};
use crate::steps::rows::side_by_side;

/// The register of the melody, in semitones above the lowest C of a piano.
const MELODY: Range<usize> = 36..72;
/// The mel spectrogram is pooled into this many bands for the view of texture.
const TIMBRE_BANDS: usize = 16;
/// And into this many for levels and onsets.
const BANDS: usize = 8;
/// Onsets are pooled this much earlier than the steps, because an onset shows in the frames just before its beat.
const ONSET_LEAD_SECONDS: f64 = 0.05;
/// Each band's level and its onsets in two half steps, the overall level, and the mean salience.
pub(super) const DETAILS: usize = 3 * BANDS + 2;

pub(super) fn views(piece: &dyn Piece, edges: &[f64]) -> Result<Views> {
    let salience = salience(piece.frames(&Choice::new("cqt"))?.average(edges));
    let [treble, bass] = treble_and_bass(&salience);

    let mel = piece.frames(&Choice::new("log_mel"))?;
    let spectra = mel.average(edges) / UNIT_DECIBELS;
    let onsets = onsets(&mel, edges)?;
    let [timbre, levels, level] = [TIMBRE_BANDS, BANDS, 1].map(|bands| centred(pooled(spectra.view(), bands)));
    let mean_salience = centred(pooled(salience.view(), 1)) * 5.0;
    Ok(Views {
        harmony: side_by_side(&[treble.view(), bass.view()]),
        chroma: Some([treble, bass]),
        melody: salience.slice(s![.., MELODY]).to_owned(),
        texture: side_by_side(&[timbre.view(), (&onsets * 0.7).view()]),
        voice: Some(voice_cues(&mel, edges)?),
        loudness: level.column(0).to_owned(),
        details: side_by_side(&[levels.view(), onsets.view(), level.view(), mean_salience.view()]),
    })
}

/// The spectral flux of each band in the first and in the second half of each step, relative to the band's mean.
fn onsets(mel: &Features, edges: &[f64]) -> Result<Array2<f32>> {
    let halves: Vec<f64> = halved(edges).iter().map(|edge| edge - ONSET_LEAD_SECONDS).collect();
    let groups: [usize; BANDS + 1] = std::array::from_fn(|group| group * mel.values().ncols() / BANDS);
    let flux = averaged(mel, &halves, edges[edges.len() - 1], |frames| spectral_flux(frames, &groups))?;
    let mean_flux = flux.mean_axis(Axis(0)).expect("a piece has steps") + 1.0;
    let relative = (flux / mean_flux).mapv(f32::ln_1p);
    Ok(relative.into_shape_with_order((edges.len() - 1, 2 * BANDS)).expect("each step has two halves"))
}

/// The cues for a voice, as logarithms of their ratio to the piece's usual ones.
fn voice_cues(mel: &Features, edges: &[f64]) -> Result<Array2<f32>> {
    /// It keeps the logarithm of silence near that of a held sound.
    const FLOOR: f32 = 0.05;
    Ok(centred(averaged(mel, edges, edges[edges.len() - 1], voice::cues)?.mapv(|cue| (cue + FLOOR).ln())))
}

/// What `describe` makes of the frames until `end`, averaged between the edges. It is also given a frame before those.
fn averaged(
    mel: &Features,
    edges: &[f64],
    end: f64,
    describe: impl Fn(ArrayView2<f32>) -> Array2<f32>,
) -> Result<Array2<f32>> {
    let frames_until = |time: f64| mel.times().partition_point(|&start| start <= time);
    let frames = frames_until(edges[0]).saturating_sub(2)..frames_until(end);
    let rows = describe(mel.values().slice_move(s![frames.clone(), ..]));
    Ok(Features::new(rows, mel.times()[frames].to_vec(), mel.end())?.average(edges))
}

/// Averages neighbouring columns into this many bands of equal width.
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
