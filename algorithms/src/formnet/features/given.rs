//! The views of features that were computed elsewhere.

use ndarray::{Array1, Array2, Axis, s};
use sectio_core::Features;

use super::Views;
use crate::steps::pitch::CLASSES;
use crate::steps::rows::{is_constant, side_by_side, standardised};

/// The levels of the treble and of the bass.
pub(super) const DETAILS: usize = 2;

/// A feature without negative values is taken for chroma if it has 12 columns, or 24 as NNLS chroma has: bass, then treble.
fn is_chroma(frames: &Features) -> bool {
    [CLASSES, 2 * CLASSES].contains(&frames.values().ncols()) && frames.values().iter().all(|&value| value >= 0.0)
}

pub(super) fn views(frames: &Features, edges: &[f64]) -> Views {
    let rows = frames.average(edges);
    let zeros = |columns| Array2::zeros((edges.len() - 1, columns));
    if !is_chroma(frames) {
        let harmony = if is_constant(rows.view()) { zeros(1) } else { standardised(rows.view()) };
        return Views {
            chroma: None,
            voice: None,
            loudness: Array1::zeros(rows.nrows()),
            melody: harmony.clone(),
            harmony,
            texture: zeros(0),
            details: zeros(DETAILS),
        };
    }
    let peak = rows.fold(f32::MIN_POSITIVE, |peak, &strength| peak.max(strength));
    let harmony = rows.mapv(|strength| (strength / peak).sqrt());
    let bass = harmony.slice(s![.., ..CLASSES]).to_owned();
    let treble = harmony.slice(s![.., -(CLASSES as isize)..]).to_owned();
    let details = side_by_side(&[relative_level(&treble).view(), relative_level(&bass).view()]);
    Views {
        voice: None,
        loudness: harmony.sum_axis(Axis(1)),
        melody: treble.clone(),
        chroma: Some([treble, bass]),
        harmony,
        texture: zeros(0),
        details,
    }
}

/// One column: each row's sum relative to the mean sum, from -1 for silence to 2 for three times the mean or more.
fn relative_level(chroma: &Array2<f32>) -> Array2<f32> {
    let levels = chroma.sum_axis(Axis(1));
    let relative = &levels / levels.mean().unwrap_or(0.0).max(1e-6);
    relative.mapv(|level| level.min(3.0) - 1.0).insert_axis(Axis(1))
}
