//! A feature matrix with the time of each row.

use ndarray::{Array2, ArrayView2};
use serde::{Deserialize, Serialize};

use crate::segmentation::check_times;
use crate::{Error, Result};

/// Rows of finite numbers. Each is stamped with the time at which it starts, and lasts until the next.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Features {
    values: Array2<f32>,
    times: Vec<f64>,
    end: f64,
}

impl Features {
    /// From rows × dimensions, the start of each row, and the end of the last.
    pub fn new(values: Array2<f32>, times: Vec<f64>, end: f64) -> Result<Self> {
        let (rows, dimensions) = values.dim();
        if rows == 0 || dimensions == 0 || rows != times.len() {
            return Err(Error::malformed(format!(
                "features of {rows} rows × {dimensions} dimensions do not fit {} times",
                times.len()
            )));
        }
        check_times("feature row", &times)?;
        if !(end.is_finite() && end > 0.0 && end >= times[rows - 1]) {
            return Err(Error::malformed(format!(
                "features end at {end} s, but the last starts at {} s",
                times[rows - 1]
            )));
        }
        let values = if values.is_standard_layout() { values } else { values.as_standard_layout().into_owned() };
        // A fold has no early exit, so it vectorises.
        if !values.fold(true, |finite, value| finite & value.is_finite()) {
            let row = values.iter().position(|value| !value.is_finite()).unwrap_or(0) / dimensions;
            return Err(Error::malformed(format!("the feature row at {} s is NaN or infinite", times[row])));
        }
        Ok(Self { values, times, end })
    }

    /// From rows that start `hop` seconds apart, the first at zero.
    pub fn regular(values: Array2<f32>, hop: f64, end: f64) -> Result<Self> {
        let times = (0..values.nrows()).map(|row| (row as f64 * hop).min(end)).collect();
        Self::new(values, times, end)
    }

    /// Rows × dimensions, in row-major order.
    pub fn values(&self) -> ArrayView2<'_, f32> {
        self.values.view()
    }

    /// The start of each row.
    pub fn times(&self) -> &[f64] {
        &self.times
    }

    /// The end of the last row.
    pub fn end(&self) -> f64 {
        self.end
    }

    /// One row for each span between rising `edges`: the mean over that time.
    ///
    /// A span outside the features repeats the nearest row.
    pub fn average(&self, edges: &[f64]) -> Array2<f32> {
        let last = self.times.len() - 1;
        let start_of = |row: usize| if row == 0 { f64::NEG_INFINITY } else { self.times[row] };
        let end_of = |row: usize| if row == last { f64::INFINITY } else { self.times[row + 1] };

        let mut means = Array2::zeros((edges.len().saturating_sub(1), self.values.ncols()));
        for (mut mean, span) in means.outer_iter_mut().zip(edges.windows(2)) {
            let (from, to) = (span[0], span[1]);
            let first = self.times.partition_point(|&time| time <= from).saturating_sub(1);
            if to <= end_of(first) {
                mean.assign(&self.values.row(first));
                continue;
            }
            for row in (first..=last).take_while(|&row| start_of(row) < to) {
                let share = (end_of(row).min(to) - start_of(row).max(from)) / (to - from);
                mean.scaled_add(share as f32, &self.values.row(row));
            }
        }
        means
    }
}

#[cfg(test)]
mod tests {
    use ndarray::array;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn rows_count_by_the_time_that_they_cover() {
        let features = Features::regular(array![[0.0], [4.0], [8.0]], 1.0, 3.0).unwrap();
        assert_eq!(features.average(&[0.0, 0.5, 2.5, 9.0]), array![[0.0], [4.0], [8.0]]);
    }

    #[test]
    fn a_nan_is_refused_with_its_time() {
        let error = Features::regular(array![[0.0], [f32::NAN]], 0.5, 1.0).unwrap_err();
        assert!(error.to_string().contains("0.5 s"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn averaging_keeps_the_integral(values in prop::collection::vec(-1.0f32..1.0, 1..40), spans in 1usize..60) {
            let (end, total) = (values.len() as f64, values.iter().sum::<f32>());
            let features = Features::regular(Array2::from_shape_vec((values.len(), 1), values).unwrap(), 1.0, end).unwrap();
            let width = end / spans as f64;
            let edges: Vec<f64> = (0..=spans).map(|edge| edge as f64 * width).collect();
            prop_assert!((features.average(&edges).sum() * width as f32 - total).abs() < 1e-3);
        }
    }
}
