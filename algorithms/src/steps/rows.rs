//! Normalising and padding a feature, which has one row for each step.

use ndarray::{Array1, Array2, ArrayView2, Axis, Zip, s};

/// Averaging a constant feature leaves rounding errors of up to this fraction of its value.
const ROUNDING: f32 = 1e-4;
/// A floor on each dimension's variance, as a fraction of the largest. It keeps rounding errors from being magnified.
const MIN_VARIANCE: f64 = 1e-4;
/// A floor on log-probabilities. Products of smaller probabilities would be subnormal numbers, which are slow.
const MIN_LOG_PROBABILITY: f32 = -20.0;

/// Tests for a feature that never changes, in which a method could find only rounding errors.
///
/// ```
/// use ndarray::array;
/// use sectio_algorithms::steps::rows::is_constant;
///
/// assert!(is_constant(array![[-80.0, 3.0], [-80.0001, 3.0]].view()));
/// assert!(!is_constant(array![[-80.0, 3.0], [-80.0, 4.0]].view()));
/// ```
pub fn is_constant(rows: ArrayView2<f32>) -> bool {
    let Some(first) = rows.outer_iter().next() else { return true };
    let tolerance = ROUNDING * first.fold(0.0f32, |largest, value| largest.max(value.abs()));
    rows.outer_iter().all(|row| row.iter().zip(first).all(|(value, first)| (value - first).abs() <= tolerance))
}

/// Removes a feature's offset and unit, so that decibels and chroma can be treated alike.
///
/// Each dimension gets mean 0 and variance 1 / dimensions, which gives the rows a mean squared norm of 1. A dimension
/// with less than 10⁻⁴ of the largest variance is scaled as if it had that much, so a constant one stays 0.
///
/// ```
/// use ndarray::array;
/// use sectio_algorithms::steps::rows::standardised;
///
/// assert_eq!(standardised(array![[-80.0], [-20.0]].view()), array![[-1.0], [1.0]]);
/// ```
pub fn standardised(rows: ArrayView2<f32>) -> Array2<f32> {
    let count = rows.nrows() as f64;
    let mut means = Array1::zeros(rows.ncols());
    for row in rows.outer_iter() {
        Zip::from(&mut means).and(row).for_each(|sum: &mut f64, &value| *sum += f64::from(value));
    }
    means /= count;

    let mut variances = Array1::zeros(rows.ncols());
    for row in rows.outer_iter() {
        let add = |sum: &mut f64, &value, mean: &f64| *sum += (f64::from(value) - mean).powi(2);
        Zip::from(&mut variances).and(row).and(&means).for_each(add);
    }
    variances /= count;

    let min_variance = variances.fold(f64::MIN_POSITIVE, |min, variance| min.max(MIN_VARIANCE * variance));
    let dimensions = rows.ncols() as f64;
    let scales = variances.mapv(|variance| (variance.max(min_variance) * dimensions).sqrt().recip());
    let standardise = |&value, mean: &f64, scale: &f64| ((f64::from(value) - mean) * scale) as f32;
    Zip::from(rows).and_broadcast(&means).and_broadcast(&scales).map_collect(standardise)
}

/// L2-normalises each row, so that a dot product of two rows is their cosine. A row of zeros stays as it is.
///
/// ```
/// use ndarray::array;
/// use sectio_algorithms::steps::rows::unit_length;
///
/// assert_eq!(unit_length(array![[3.0, 4.0], [0.0, 0.0]]), array![[0.6, 0.8], [0.0, 0.0]]);
/// ```
pub fn unit_length(mut rows: Array2<f32>) -> Array2<f32> {
    for mut row in rows.outer_iter_mut() {
        let length = row.dot(&row).sqrt();
        if length > 0.0 {
            row /= length;
        }
    }
    rows
}

/// Divides each row by its largest magnitude, which is the infinity norm. A row of zeros stays as it is.
///
/// ```
/// use ndarray::array;
/// use sectio_algorithms::steps::rows::unit_peak;
///
/// assert_eq!(unit_peak(array![[1.0, -4.0], [0.0, 0.0]]), array![[0.25, -1.0], [0.0, 0.0]]);
/// ```
pub fn unit_peak(mut rows: Array2<f32>) -> Array2<f32> {
    for mut row in rows.outer_iter_mut() {
        let peak = row.fold(0.0f32, |peak, value| peak.max(value.abs()));
        if peak > 0.0 {
            row /= peak;
        }
    }
    rows
}

/// Shifts each dimension that has negative values, so that its least is 0. Other dimensions stay as they are.
///
/// ```
/// use ndarray::array;
/// use sectio_algorithms::steps::rows::non_negative;
///
/// assert_eq!(non_negative(array![[-80.0, 1.0], [-20.0, 2.0]].view()), array![[0.0, 1.0], [60.0, 2.0]]);
/// ```
pub fn non_negative(rows: ArrayView2<f32>) -> Array2<f32> {
    &rows - &rows.fold_axis(Axis(0), 0.0f32, |&least, &value| least.min(value))
}

/// Turns each row of non-negative values into a distribution, which sums to 1. A row of zeros stays as it is.
///
/// ```
/// use ndarray::array;
/// use sectio_algorithms::steps::rows::unit_sum;
///
/// assert_eq!(unit_sum(array![[1.0, 3.0]]), array![[0.25, 0.75]]);
/// ```
pub fn unit_sum(mut rows: Array2<f32>) -> Array2<f32> {
    for mut row in rows.outer_iter_mut() {
        row /= row.sum().max(f32::MIN_POSITIVE);
    }
    rows
}

/// Turns each row of logits into probabilities. None is less than e⁻²⁰ times the row's largest.
///
/// ```
/// use ndarray::array;
/// use sectio_algorithms::steps::rows::softmax;
///
/// assert_eq!(softmax(array![[7.0, 7.0]]), array![[0.5, 0.5]]);
/// ```
pub fn softmax(mut rows: Array2<f32>) -> Array2<f32> {
    for mut row in rows.outer_iter_mut() {
        let highest = row.fold(f32::NEG_INFINITY, |highest, &value| highest.max(value));
        row.mapv_inplace(|value| (value - highest).max(MIN_LOG_PROBABILITY).exp());
    }
    unit_sum(rows)
}

/// Prepares any feature for comparing its steps: [`standardised`], then [`unit_length`].
///
/// The squared distance between two rows is then 0 if they are equal, about 2 if they are unrelated, and 4 if they
/// lie on opposite sides of the piece's mean.
///
/// ```
/// use ndarray::array;
/// use sectio_algorithms::steps::rows::normalised;
///
/// assert_eq!(normalised(array![[1.0], [2.0], [9.0]].view()), array![[-1.0], [-1.0], [1.0]]);
/// ```
pub fn normalised(rows: ArrayView2<f32>) -> Array2<f32> {
    unit_length(standardised(rows))
}

/// Pads the rows with `margin` more at each end, so that a window can be centred on the first and the last step.
///
/// The padding is the mirror image of the rows, as in NumPy's `symmetric` mode. An empty feature stays empty.
///
/// ```
/// use ndarray::array;
/// use sectio_algorithms::steps::rows::mirrored;
///
/// let padded = mirrored(array![[1.0], [2.0], [3.0]].view(), 2);
/// assert_eq!(padded.column(0), array![2.0, 1.0, 1.0, 2.0, 3.0, 3.0, 2.0]);
/// ```
pub fn mirrored(rows: ArrayView2<f32>, margin: usize) -> Array2<f32> {
    let sources: Vec<usize> = mirrored_indices(rows.nrows(), margin).collect();
    Array2::from_shape_fn((sources.len(), rows.ncols()), |(row, column)| rows[[sources[row], column]])
}

/// `0..count` with `margin` more indices at each end: `… 1 0 | 0 1 2 | 2 1 …`. There are none if `count` is 0.
pub(crate) fn mirrored_indices(count: usize, margin: usize) -> impl Iterator<Item = usize> {
    let period = 2 * count;
    let indices = match margin.checked_next_multiple_of(period) {
        Some(first) => first - margin..first + count + margin,
        None => 0..0,
    };
    indices.map(move |index| (index % period).min(period - 1 - index % period))
}

/// Concatenates the columns of all parts. The result is in row-major order.
pub(crate) fn side_by_side(parts: &[ArrayView2<f32>]) -> Array2<f32> {
    let mut rows = Array2::zeros((parts[0].nrows(), parts.iter().map(ArrayView2::ncols).sum()));
    let mut column = 0;
    for part in parts {
        rows.slice_mut(s![.., column..column + part.ncols()]).assign(part);
        column += part.ncols();
    }
    rows
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn offset_and_unit_do_not_matter() {
        let rows = array![[1.0, 5.0, 2.0], [2.0, -3.0, 2.0], [4.0, 0.0, 2.0]];
        let plain = standardised(rows.view());
        let shifted = standardised(rows.mapv(|value| (value - 80.0) * 1e30).view());
        assert!((&plain - &shifted).abs().sum() < 1e-4);
        assert!((plain.pow2().sum() / 3.0 - 2.0 / 3.0).abs() < 1e-6, "one dimension of three is constant");
    }

    #[test]
    fn a_margin_may_be_wider_than_the_rows() {
        assert_eq!(mirrored_indices(2, 3).collect::<Vec<_>>(), [1, 1, 0, 0, 1, 1, 0, 0]);
    }
}
