//! Distances and similarities between rows.

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};
use multiversion::multiversion;
use ndarray::{Array1, Array2, ArrayView2, s};

use super::rows::{is_constant, normalised};

/// How many rows meet the others in one matrix product.
pub(crate) const BLOCK: usize = 64;

/// How alike every two rows are: 1 for equal rows, falling to 0 for opposite ones.
pub fn self_similarity(rows: ArrayView2<f32>) -> Array2<f32> {
    if is_constant(rows) {
        return Array2::ones((rows.nrows(), rows.nrows()));
    }
    let rows = normalised(rows);
    squared_distances(rows.view(), rows.view()).mapv_into(|distance| (1.0 - distance / 4.0).max(0.0))
}

/// The squared Euclidean distance from each row of `from` to each row of `to`.
// faer's product can leave the wide registers in a state that slows scalar code. Leaving a vector loop clears it.
#[multiversion(targets("x86_64+avx2"))]
pub(crate) fn squared_distances(from: ArrayView2<f32>, to: ArrayView2<f32>) -> Array2<f32> {
    let mut distances = dot_products(from, to);
    let (from_squares, to_squares) = (squared_lengths(from), squared_lengths(to).to_vec());
    for (mut row, from_square) in distances.outer_iter_mut().zip(from_squares) {
        for (value, to_square) in row.as_slice_mut().expect("the products are row-major").iter_mut().zip(&to_squares) {
            *value = (from_square + to_square - 2.0 * *value).max(0.0);
        }
    }
    distances
}

/// The squared distance from each row to itself and the `width - 1` rows after it. Zero past the last row.
pub(crate) fn banded_distances(rows: ArrayView2<f32>, width: usize) -> Array2<f32> {
    let count = rows.nrows();
    let mut band = Array2::zeros((count, width));
    for first in (0..count).step_by(BLOCK) {
        let up_to = |length: usize| rows.slice(s![first..count.min(first + length), ..]);
        for (offset, row) in squared_distances(up_to(BLOCK), up_to(BLOCK + width)).outer_iter().enumerate() {
            let known = width.min(row.len() - offset);
            band.slice_mut(s![first + offset, ..known]).assign(&row.slice(s![offset..offset + known]));
        }
    }
    band
}

/// The squared length of each row.
pub(crate) fn squared_lengths(rows: ArrayView2<f32>) -> Array1<f32> {
    rows.outer_iter().map(|row| row.dot(&row)).collect()
}

/// The dot product of each row of `left` with each row of `right`.
pub(crate) fn dot_products(left: ArrayView2<f32>, right: ArrayView2<f32>) -> Array2<f32> {
    let mut products = vec![0.0; left.nrows() * right.nrows()];
    let target = MatMut::from_row_major_slice_mut(&mut products, left.nrows(), right.nrows());
    matmul(target, Accum::Replace, as_faer(left), as_faer(right).transpose(), 1.0, Par::Seq);
    Array2::from_shape_vec((left.nrows(), right.nrows()), products).expect("there is one product for each pair")
}

/// A contiguous matrix as faer sees it.
pub(crate) fn as_faer(rows: ArrayView2<'_, f32>) -> MatRef<'_, f32> {
    let values = rows.to_slice_memory_order().expect("the matrix is contiguous");
    if rows.is_standard_layout() {
        MatRef::from_row_major_slice(values, rows.nrows(), rows.ncols())
    } else {
        MatRef::from_column_major_slice(values, rows.nrows(), rows.ncols())
    }
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;
    use crate::testing::noise;

    #[test]
    fn the_band_holds_the_distances_near_the_diagonal() {
        let rows = noise(150, 5, 1);
        for ((row, lag), found) in banded_distances(rows.view(), 70).indexed_iter() {
            let expected = if row + lag < 150 { (&rows.row(row) - &rows.row(row + lag)).pow2().sum() } else { 0.0 };
            assert!((found - expected).abs() < 1e-5);
        }
    }

    #[test]
    fn equal_rows_have_similarity_one_and_opposite_rows_zero() {
        let found = self_similarity(array![[1.0, 0.0], [0.0, 1.0], [1.0, 0.0]].view());
        assert!((found - array![[1.0, 0.0, 1.0], [0.0, 1.0, 0.0], [1.0, 0.0, 1.0]]).abs().sum() < 1e-5);
        assert_eq!(self_similarity(Array2::zeros((2, 3)).view()), Array2::<f32>::ones((2, 2)));
    }
}
