//! Mean, median and Gaussian filters along time.
//!
//! A window covers a step and `radius` more on each side, or `width` steps in all. As in SciPy, an even `width` has one
//! step more before its centre than after it. The piece is [`mirrored`] at its ends.

use ndarray::{Array2, ArrayView1, ArrayView2, Axis};

use super::rows::{mirrored, mirrored_indices};

/// The median of some values, which it reorders. Of two middle values it takes the upper, and of no values 0.
///
/// ```
/// use sectio_algorithms::steps::filters::median;
///
/// assert_eq!(median(&mut [9.0, 1.0, 2.0]), 2.0);
/// ```
pub fn median(values: &mut [f32]) -> f32 {
    if values.is_empty() { 0.0 } else { *values.select_nth_unstable_by(values.len() / 2, f32::total_cmp).1 }
}

/// Median-filters a curve. This removes spikes of under half the `width`, and leaves edges where they are.
///
/// ```
/// use ndarray::array;
/// use sectio_algorithms::steps::filters::running_median;
///
/// let curve = array![0.0, 0.0, 9.0, 0.0, 0.0, 1.0, 1.0];
/// assert_eq!(running_median(curve.view(), 3), [0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 1.0]);
/// ```
pub fn running_median(curve: ArrayView1<f32>, width: usize) -> Vec<f32> {
    if curve.is_empty() || width < 2 {
        return curve.to_vec();
    }
    let padded: Vec<f32> = mirrored_indices(curve.len(), width / 2).map(|index| curve[index]).collect();
    let mut sorted = padded[..width].to_vec();
    sorted.sort_unstable_by(f32::total_cmp);
    let mut medians = vec![sorted[width / 2]];
    for window in padded.windows(width + 1).take(curve.len() - 1) {
        replace_in_order(&mut sorted, window[0], window[width]);
        medians.push(sorted[width / 2]);
    }
    medians
}

/// Takes `old` out of a sorted list, and puts `new` in.
fn replace_in_order(sorted: &mut [f32], old: f32, new: f32) {
    let rank = |value: f32| sorted.partition_point(|other| other.total_cmp(&value).is_lt());
    let (from, to) = (rank(old), rank(new));
    if from < to {
        sorted.copy_within(from + 1..to, from);
        sorted[to - 1] = new;
    } else {
        sorted.copy_within(to..from, to + 1);
        sorted[to] = new;
    }
}

/// Median-filters a feature: the [`running_median`] of each column.
///
/// ```
/// use ndarray::array;
/// use sectio_algorithms::steps::filters::median_along_time;
///
/// let rows = array![[0.0, 1.0], [9.0, 2.0], [0.0, 3.0]];
/// assert_eq!(median_along_time(rows.view(), 3), array![[0.0, 1.0], [0.0, 2.0], [0.0, 3.0]]);
/// ```
pub fn median_along_time(rows: ArrayView2<f32>, width: usize) -> Array2<f32> {
    let columns: Vec<_> = rows.columns().into_iter().map(|column| running_median(column, width)).collect();
    Array2::from_shape_fn(rows.dim(), |(row, column)| columns[column][row])
}

/// Smooths a feature with a moving average. Unlike a median, it spreads an edge over the width of the window.
///
/// ```
/// use ndarray::array;
/// use sectio_algorithms::steps::filters::mean_along_time;
///
/// let rows = array![[0.0], [0.0], [3.0], [3.0]];
/// assert_eq!(mean_along_time(rows.view(), 1), array![[0.0], [1.0], [2.0], [3.0]]);
/// ```
pub fn mean_along_time(rows: ArrayView2<f32>, radius: usize) -> Array2<f32> {
    let mut sums = Array2::zeros(rows.dim());
    if rows.is_empty() {
        return sums;
    }
    for shifted in mirrored(rows, radius).axis_windows(Axis(0), rows.nrows()) {
        sums += &shifted;
    }
    sums / (2 * radius + 1) as f32
}

/// The mean within `radius` rows on each side. Its time does not grow with the radius, and the ends are not mirrored.
pub(crate) fn moving_mean(rows: ArrayView2<f32>, radius: usize) -> Array2<f32> {
    let sums = CumulativeSums::of(rows);
    let mut means = Vec::with_capacity(rows.len());
    for row in 0..rows.nrows() {
        let (first, end) = (row.saturating_sub(radius), rows.nrows().min(row + radius + 1));
        let window = sums.before(end).iter().zip(sums.before(first));
        means.extend(window.map(|(until_end, until_first)| (until_end - until_first) / (end - first) as f32));
    }
    Array2::from_shape_vec(rows.dim(), means).expect("there is a mean for each value")
}

/// Novelty at several scales. For each row and width, the distance between the mean rows before it and from it on.
pub(crate) fn contrast_along_time(rows: ArrayView2<f32>, widths: &[usize]) -> Array2<f32> {
    let sums = CumulativeSums::of(rows);
    Array2::from_shape_fn((rows.nrows(), widths.len()), |(row, scale)| {
        let width = widths[scale];
        let ends = sums.before(row.saturating_sub(width)).iter().zip(sums.before(rows.nrows().min(row + width)));
        let squares = ends.zip(sums.before(row)).map(|((first, last), here)| (first + last - 2.0 * here).powi(2));
        squares.sum::<f32>().sqrt() / width as f32
    })
}

/// With these, the sum over any window of rows is one subtraction.
struct CumulativeSums {
    values: Vec<f32>,
    columns: usize,
}

impl CumulativeSums {
    fn of(rows: ArrayView2<f32>) -> Self {
        let columns = rows.ncols();
        let mut values = vec![0.0; columns];
        values.extend(rows.iter());
        for index in columns..values.len() {
            values[index] += values[index - columns];
        }
        Self { values, columns }
    }

    fn before(&self, row: usize) -> &[f32] {
        &self.values[row * self.columns..][..self.columns]
    }
}

/// Smooths a curve with a Gaussian whose standard deviation is in steps. Like SciPy's, it reaches four deviations.
///
/// ```
/// use sectio_algorithms::steps::filters::gaussian_smoothed;
///
/// let smoothed = gaussian_smoothed(&[0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0], 0.5);
/// assert!((smoothed[3] - 0.78657).abs() < 1e-5 && (smoothed[4] - 0.10645).abs() < 1e-5);
/// ```
pub fn gaussian_smoothed(curve: &[f32], deviation: f32) -> Vec<f32> {
    let weights = gaussian(deviation);
    let padded: Vec<f32> = mirrored_indices(curve.len(), weights.len() / 2).map(|index| curve[index]).collect();
    convolved(&padded, &weights)
}

/// A Gaussian window that reaches four standard deviations on each side, and sums to 1.
pub(crate) fn gaussian(deviation: f32) -> Vec<f32> {
    let radius = (4.0 * deviation).round() as i32;
    let weight = |offset: i32| if offset == 0 { 1.0 } else { (-0.5 * (offset as f32 / deviation).powi(2)).exp() };
    let total: f32 = (-radius..=radius).map(weight).sum();
    (-radius..=radius).map(|offset| weight(offset) / total).collect()
}

/// The weighted sum of each whole window of the values.
#[multiversion::multiversion(targets("x86_64+avx2"))]
pub(crate) fn convolved(values: &[f32], weights: &[f32]) -> Vec<f32> {
    let mut sums = vec![0.0; (values.len() + 1).saturating_sub(weights.len())];
    for (offset, weight) in weights.iter().enumerate().take(values.len()) {
        sums.iter_mut().zip(&values[offset..]).for_each(|(sum, value)| *sum += weight * value);
    }
    sums
}

/// A Gaussian window of `2 × radius` values whose first half is negated.
///
/// As a filter, it subtracts the smoothed past from the smoothed future.
pub(crate) fn gaussian_contrast(radius: usize, deviation: f32) -> Vec<f32> {
    let offsets = (0..2 * radius).map(|index| index as f32 + 0.5 - radius as f32);
    offsets.map(|offset| (-0.5 * (offset / deviation).powi(2)).exp().copysign(offset)).collect()
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn a_median_removes_a_spike_and_keeps_an_edge_in_place() {
        let curve = array![0.0, 0.0, 9.0, 0.0, 0.0, 1.0, 1.0, 1.0];
        assert_eq!(running_median(curve.view(), 3), [0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 1.0, 1.0]);
        assert_eq!(running_median(curve.view(), 1), curve.to_vec());
    }

    #[test]
    fn a_mean_mirrors_the_ends() {
        assert_eq!(mean_along_time(array![[3.0], [0.0], [6.0]].view(), 1), array![[2.0], [3.0], [4.0]]);
    }

    #[test]
    fn a_moving_mean_is_of_fewer_rows_at_the_ends() {
        assert_eq!(moving_mean(array![[3.0], [0.0], [6.0]].view(), 1), array![[1.5], [3.0], [3.0]]);
    }

    #[test]
    fn contrast_peaks_where_one_sound_gives_way_to_another() {
        let rows = Array2::from_shape_fn((200, 2), |(step, column)| f32::from((step < 100) == (column == 0)));
        let contrast = contrast_along_time(rows.view(), &[2, 4, 8]);
        assert_eq!(contrast.row(100).to_vec(), [2f32.sqrt(); 3]);
        assert_eq!(contrast.row(96).to_vec(), [0.0, 0.0, 0.5f32.sqrt()]);
    }

    #[test]
    fn a_gaussian_falls_by_a_known_share_at_one_deviation() {
        let window = gaussian_contrast(3, 2.5);
        assert_eq!(window[0], -window[5]);
        assert!((window[5] - 0.606_531).abs() < 1e-6);
    }
}
