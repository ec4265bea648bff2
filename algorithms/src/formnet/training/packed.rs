//! The network's input for one piece, as a training keeps it. At 16 bits a value, twice as many fit in memory.

use half::f16;
use half::slice::HalfFloatSliceExt;
use ndarray::{Array2, ArrayViewMut2, s};

use crate::formnet::features::{FEATURE_COLUMNS, LINKS};

/// The columns that hold the steps to which a step is linked. Each link's weight lies [`LINKS`] columns further on.
const LINK_COLUMNS: std::ops::Range<usize> = FEATURE_COLUMNS + 1..FEATURE_COLUMNS + 1 + LINKS;

/// A link is kept as its lag, since 16 bits hold whole numbers exactly only up to 2,048.
pub(super) struct PackedRows(Array2<f16>);

impl PackedRows {
    pub fn new(mut rows: Array2<f32>) -> Self {
        for (step, mut row) in rows.outer_iter_mut().enumerate() {
            LINK_COLUMNS.for_each(|link| row[link] -= step as f32);
        }
        Self(rows.mapv(f16::from_f32))
    }

    /// Copies an excerpt that starts at step `from` into `target`, which starts at step `to` of a longer input.
    ///
    /// The links are renumbered. Those that lead out of the excerpt get the weight zero.
    pub fn copy_into(&self, from: usize, mut target: ArrayViewMut2<f32>, to: usize) {
        let steps = target.nrows();
        let excerpt = self.0.slice(s![from..from + steps, ..]).to_slice().expect("rows are contiguous");
        excerpt.convert_to_f32_slice(target.as_slice_mut().expect("rows are contiguous"));
        for (step, mut row) in target.outer_iter_mut().enumerate() {
            for link in LINK_COLUMNS {
                let linked = step as f32 + row[link];
                let is_kept = (0.0..steps as f32).contains(&linked);
                row[link] = if is_kept { linked + to as f32 } else { 0.0 };
                row[link + LINKS] *= f32::from(is_kept);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formnet::features::COLUMNS;

    #[test]
    fn an_excerpt_late_in_a_long_piece_keeps_its_links_exactly() {
        let mut rows = Array2::from_elem((9000, COLUMNS), 0.5);
        rows.slice_mut(s![8003, LINK_COLUMNS]).assign(&ndarray::aview1(&[8007.0, 8001.0, 7001.0]));
        let mut target = Array2::zeros((10, COLUMNS));
        PackedRows::new(rows).copy_into(8000, target.view_mut(), 100);
        assert_eq!(target.slice(s![3, FEATURE_COLUMNS..]).to_vec(), [0.5, 107.0, 101.0, 0.0, 0.5, 0.5, 0.0]);
    }
}
