//! The views of features that were computed elsewhere.

use ndarray::{Array2, Axis, s};
use sectio_core::Features;

use super::{CLASSES, Views, side_by_side};
use crate::steps::rows::{is_constant, standardised};

pub(super) const DETAILS: usize = 2;

/// Twelve pitch classes; or twelve of the bass and then twelve of the treble, as NNLS chroma has them.
fn is_chroma(frames: &Features) -> bool {
    [CLASSES, 2 * CLASSES].contains(&frames.values().ncols()) && frames.values().iter().all(|&value| value >= 0.0)
}

pub(super) fn views(frames: &Features, edges: &[f64]) -> Views {
    let (rows, blank) = (frames.average(edges), |columns| Array2::zeros((edges.len() - 1, columns)));
    if !is_chroma(frames) {
        let harmony = if is_constant(rows.view()) { blank(1) } else { standardised(rows.view()) };
        return Views { chroma: None, melody: harmony.clone(), harmony, texture: blank(0), details: blank(DETAILS) };
    }
    let peak = rows.fold(f32::MIN_POSITIVE, |peak, &strength| peak.max(strength));
    let harmony = rows.mapv(|strength| (strength / peak).sqrt());
    let [bass, treble] =
        [harmony.slice(s![.., ..CLASSES]), harmony.slice(s![.., -(CLASSES as isize)..])].map(|part| part.to_owned());
    let levels = [&treble, &bass].map(|part| {
        let levels = part.sum_axis(Axis(1));
        (&levels / levels.mean().unwrap_or(0.0).max(1e-6)).mapv(|level| level.min(3.0) - 1.0).insert_axis(Axis(1))
    });
    let details = side_by_side(&levels.each_ref().map(Array2::view));
    Views { melody: treble.clone(), chroma: Some([treble, bass]), harmony, texture: blank(0), details }
}
