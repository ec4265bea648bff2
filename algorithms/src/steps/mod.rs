//! The steps from which boundary and grouping methods are built, for sectio's own methods and for yours.
//!
//! A feature is a matrix with one row for each step of the time grid, as [`Input::rows`](sectio_core::Input::rows)
//! gives it. Widths, radii and lags are counted in steps. [`TimeGrid`](sectio_core::TimeGrid) converts beats to steps with
//! `whole_steps_in`, and steps to boundary times with `cuts_at`.
//!
//! | Module | From | To |
//! |---|---|---|
//! | [`rows`] | a feature | a normalised or padded feature |
//! | [`filters`] | a feature or a curve | the same, smoothed along time |
//! | [`similarity`] | a feature | its self-similarity matrix, or a band of its distances |
//! | [`neighbours`] | a feature | its recurrence graph |
//! | [`eigen`] | a graph | the eigenvectors of its Laplacian |
//! | [`kmeans`] | points | a cluster for each |
//! | [`viterbi`] | a score for each step and state | a state for each step |
//! | [`labels`] | a score or a label for each step | smoothed labels, or a group for each segment |
//! | [`peaks`] | a novelty curve, or a label for each step | the steps at which sections start |
//!
//! They accept views of any memory layout, empty matrices, and windows that are wider than the piece.
//!
//! # Examples
//!
//! A novelty method cuts where a step is unlike the one before it. A clustering method cuts where the cluster changes.
//!
//! ```
//! use ndarray::{Array2, s};
//! use sectio_algorithms::steps::filters::median_along_time;
//! use sectio_algorithms::steps::kmeans::kmeans;
//! use sectio_algorithms::steps::peaks::{label_changes, pick_peaks};
//! use sectio_algorithms::steps::similarity::self_similarity;
//!
//! // The form ABA, with 16 steps to a section and one wrong note.
//! let mut rows = Array2::from_shape_fn((48, 2), |(step, column)| f32::from(step / 16 % 2 == column));
//! rows[[5, 1]] = 1.0;
//! let smoothed = median_along_time(rows.view(), 5);
//!
//! let similarity = self_similarity(smoothed.view());
//! let mut novelty = vec![0.0];
//! novelty.extend(similarity.slice(s![1.., ..]).diag().iter().map(|to_previous| 1.0 - to_previous));
//! assert_eq!(pick_peaks(&novelty, 4, 1.0), [16, 32]);
//!
//! let clusters = kmeans(smoothed.view(), 2, 0);
//! assert_eq!(label_changes(&clusters.labels), [16, 32]);
//! ```

pub mod eigen;
pub mod filters;
pub mod kmeans;
pub mod labels;
pub mod neighbours;
pub mod peaks;
pub mod rows;
pub mod similarity;
pub mod viterbi;

pub(crate) mod flux;
pub(crate) mod hmm;
pub(crate) mod limits;
pub(crate) mod matrix;
pub(crate) mod notes;
pub(crate) mod pitch;
pub(crate) mod spectral;

#[cfg(test)]
mod tests {
    use ndarray::{Array2, ArrayView2, s};

    use super::eigen::laplacian_eigen;
    use super::filters::{mean_along_time, median_along_time};
    use super::kmeans::{ClusterCount, kmeans};
    use super::labels::{mode_filtered, strongest, without_short_runs};
    use super::neighbours::{Neighbours, median_along_diagonals};
    use super::rows::{mirrored, normalised, softmax};
    use super::similarity::{banded_distances, self_similarity};
    use super::viterbi::best_states;
    use crate::testing::noise;

    /// Runs the public steps with `size` as every radius and count, and checks that each gives a row for each step.
    fn check_shapes(rows: ArrayView2<f32>, size: usize) {
        let steps = rows.nrows();
        assert_eq!(normalised(rows).dim(), rows.dim());
        assert_eq!(softmax(rows.to_owned()).dim(), rows.dim());
        assert_eq!(mirrored(rows, size).nrows(), if steps == 0 { 0 } else { steps + 2 * size });
        assert_eq!(mean_along_time(rows, size).dim(), rows.dim());
        assert_eq!(median_along_time(rows, size).dim(), rows.dim());
        assert_eq!(self_similarity(rows).dim(), (steps, steps));
        assert_eq!(banded_distances(rows, size).dim(), (steps, size));
        assert_eq!(kmeans(rows, size, 0).labels.len(), steps);
        assert_eq!(ClusterCount::Within(0.1).cluster(rows, 0).len(), steps);
        assert_eq!(best_states(rows, size as f32).len(), steps);
        assert_eq!(without_short_runs(&mode_filtered(&strongest(rows), size), size).len(), steps);

        let graph = Neighbours { count: size, context: size, min_lag: size / 2 }.mutual(rows);
        assert_eq!(median_along_diagonals(&graph, size).len(), steps);
        let has_weights = graph.iter().flatten().all(|link| link.value.is_finite());
        let shape = laplacian_eigen(&graph, size, 0).map(|eigen| eigen.vectors.dim());
        assert_eq!(shape.ok(), has_weights.then_some((steps, size.min(steps))));
    }

    #[test]
    fn any_shape_and_window_is_accepted() {
        for (steps, columns) in [(0, 0), (0, 3), (4, 0), (1, 1), (2, 3), (70, 2)] {
            for size in [0, 1, 3, 100] {
                check_shapes(noise(steps, columns, 0).view(), size);
            }
        }
    }

    #[test]
    fn values_that_are_not_finite_do_not_panic() {
        for value in [f32::NAN, f32::NEG_INFINITY, f32::MAX, 1e19] {
            let mut rows = noise(20, 3, 0);
            rows[[7, 1]] = value;
            check_shapes(rows.view(), 3);
        }
    }

    #[test]
    fn the_memory_layout_does_not_matter() {
        let all = noise(150, 150, 0);
        for view in [all.slice(s![..;2, 1..4]), all.slice(s![..;-1, ..]), all.t()] {
            let copy = Array2::from_shape_fn(view.dim(), |index| view[index]);
            let search = Neighbours { count: 3, context: 1, min_lag: 2 };
            assert_eq!(search.mutual(view), search.mutual(copy.view()));
            assert_eq!(banded_distances(view, 5), banded_distances(copy.view(), 5));
            assert_eq!(median_along_time(view, 2), median_along_time(copy.view(), 2));
            assert_eq!(kmeans(view, 3, 0).labels, kmeans(copy.view(), 3, 0).labels);
            assert!((self_similarity(view) - self_similarity(copy.view())).iter().all(|error| error.abs() < 1e-5));
        }
    }
}
