//! Spectral flux, which shows onsets.

use ndarray::{Array2, ArrayView2, Axis};

/// For each frame and each group of bands between `edges`, the summed rise since the frame before.
///
/// The rows of `decibels` must be contiguous. The first frame has no rise.
pub(crate) fn spectral_flux(decibels: ArrayView2<f32>, edges: &[usize]) -> Array2<f32> {
    let mut flux = Array2::zeros((decibels.nrows(), edges.len() - 1));
    for (mut flux, pair) in flux.outer_iter_mut().skip(1).zip(decibels.axis_windows(Axis(0), 2)) {
        let (earlier, later) = pair.to_slice().expect("rows are contiguous").split_at(decibels.ncols());
        for (total, group) in flux.iter_mut().zip(edges.windows(2)) {
            let bands = earlier[group[0]..group[1]].iter().zip(&later[group[0]..group[1]]);
            *total = bands.map(|(from, to)| (to - from).max(0.0)).sum();
        }
    }
    flux
}
