//! Laplacian segmentation: clusters of steps in a graph that joins each step to its repetitions and its successor.
//!
//! McFee and Ellis, "Analyzing song structure with spectral clustering", ISMIR 2014.
//! Given segments are grouped by their means in the same eigenvectors.

use std::sync::Arc;

use ndarray::{Array1, Array2, ArrayView2, Axis, s};
use schemars::JsonSchema;
use sectio_core::{
    About, Boundaries, BoundaryMethod, Choice, GroupingMethod, Groups, Input, Level, MediaKind, Plugin, Result,
};
use serde::{Deserialize, Serialize};

use crate::steps::eigen::{Eigen, laplacian_eigen};
use crate::steps::filters::{median, median_along_time};
use crate::steps::kmeans::{fewest_clusters, kmeans};
use crate::steps::neighbours::{Graph, Link, Neighbours, median_along_diagonals};
use crate::steps::peaks::changes;
use crate::steps::rows::{check_length, is_one_section, normalised, standardised, unit_length};

/// The boundaries are those of the finest level whose segments last at least this long on average.
const LEAST_MEAN_BEATS: f64 = 18.0;
/// What is left of a link between two steps that are part of no lasting repetition.
const STRAY_WEIGHT: f32 = 0.03;
/// The groups are the fewest that leave at most this share of the variance among segments.
const TOLERANCE: f32 = 0.07;
/// Segments are compared by where a random walk of this many steps leads from them.
const DIFFUSION_STEPS: f32 = 30.0;

#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct SpectralClustering {
    /// The number of clusters. Left out, the method chooses it.
    #[schemars(range(min = 1, max = 32))]
    groups: Option<usize>,
    /// The number of levels in the hierarchy, and the most clusters that the method chooses.
    #[schemars(range(min = 1, max = 32))]
    levels: usize,
    /// The length of the passages that are compared, in beats.
    #[schemars(range(min = 1, max = 64))]
    embedding: f64,
    /// The width of the median filters on repetitions and eigenvectors, in beats.
    #[schemars(range(min = 1, max = 64))]
    smoothing: f64,
}

impl Default for SpectralClustering {
    fn default() -> Self {
        Self { groups: None, levels: 10, embedding: 1.0, smoothing: 8.0 }
    }
}

impl Plugin for SpectralClustering {
    fn about() -> About {
        About::new("scluster", "Spectral clustering of a graph of repetitions and successions")
            .citing("McFee and Ellis (2014), Analyzing song structure with spectral clustering")
    }
}

impl BoundaryMethod for SpectralClustering {
    fn boundaries(&self, input: &Input) -> Result<Boundaries> {
        let (grid, Eigen { vectors, .. }) = (input.grid(), &*self.eigen(input)?);
        let level = |count: usize| {
            let points = unit_length(vectors.slice(s![.., ..count]).to_owned());
            let labels = kmeans(points.view(), count, input.seed("scluster levels")).labels;
            let groups = labels.chunk_by(PartialEq::eq).map(|run| run[0]).collect();
            Level { cuts: grid.cuts_at(changes(&labels)), groups: Some(groups) }
        };
        let mut levels: Vec<Level> = (1..=vectors.ncols()).map(level).collect();

        let most_segments = grid.steps() as f64 / grid.steps_in(LEAST_MEAN_BEATS);
        let chosen = match self.groups {
            Some(count) => count.min(levels.len()) - 1,
            None => levels.iter().rposition(|level| (level.cuts.len() + 1) as f64 <= most_segments).unwrap_or(0),
        };
        let cuts = levels[chosen].cuts.clone();
        levels.truncate(self.levels);
        Ok(Boundaries { cuts, confidences: None, levels })
    }
}

impl GroupingMethod for SpectralClustering {
    fn groups(&self, input: &Input, boundaries: &[f64]) -> Result<Groups> {
        let (spans, Eigen { values, vectors }) = (input.grid().spans(boundaries), &*self.eigen(input)?);
        let used = vectors.ncols().min(self.groups.unwrap_or(self.levels));
        // Diffusion fades the rougher eigenvectors, which in a simple form tell only one repeat from another.
        let weights = values.slice(s![..used]).mapv(|value| (-DIFFUSION_STEPS * value).exp());
        let steps = unit_length(&vectors.slice(s![.., ..used]) * &weights);
        let sum = |(segment, column): (usize, usize)| steps.slice(s![spans[segment].clone(), column]).sum();
        let points = unit_length(Array2::from_shape_fn((spans.len(), used), sum));
        let seed = input.seed("scluster groups");
        Ok(Groups::from(match self.groups {
            Some(count) => kmeans(points.view(), count, seed).labels,
            None => fewest_clusters(points.view(), TOLERANCE, self.levels, seed),
        }))
    }
}

impl SpectralClustering {
    /// The smoothed eigenvectors of the graph's Laplacian, from which boundaries and groups both come.
    fn eigen(&self, input: &Input) -> Result<Arc<Eigen>> {
        let (grid, count) = (input.grid(), self.levels.max(self.groups.unwrap_or(0)));
        check_length(grid)?;
        input.shared(("scluster", count, self.embedding, self.smoothing), || {
            let rows = input.rows()?;
            if is_one_section(grid, rows.view()) {
                return Ok(Eigen { values: Array1::zeros(1), vectors: Array2::ones((grid.steps(), 1)) });
            }
            let is_audio = input.piece().media() == MediaKind::Audio;
            let timbre = if is_audio { input.rows_of(&Choice::new("mfcc"))? } else { Arc::clone(&rows) };
            let (context, radius) = (grid.whole_steps_in(self.embedding) / 2, grid.whole_steps_in(self.smoothing) / 2);

            let graph = balance(repetitions(rows.view(), context, radius), &successions(timbre.view()));
            let Eigen { values, vectors } = laplacian_eigen(&graph, count, input.seed("scluster eigenvectors"))?;
            Ok(Eigen { values, vectors: median_along_time(vectors.view(), radius) })
        })
    }
}

/// Links between mutual neighbours that stay neighbours for a while, weighted by their likeness.
fn repetitions(rows: ArrayView2<f32>, context: usize, radius: usize) -> Graph {
    let count = rows.nrows().isqrt();
    let mut graph = Neighbours { count, context, least_lag: context + 1 }.mutual(normalised(rows).view());
    let reach = |links: &Vec<Link>| links.iter().map(|link| link.value).reduce(f32::max);
    let bandwidth = median(&mut graph.iter().filter_map(reach).collect::<Vec<_>>());
    graph.iter_mut().flatten().for_each(|link| link.value = affinity(link.value, bandwidth));
    let mut lasting = median_along_diagonals(&graph, radius);

    // A held sound repeats in no particular order, so the filter would cut it off from its returns.
    let is_alone: Vec<bool> = lasting.iter().map(Vec::is_empty).collect();
    for (step, links) in graph.iter().enumerate().filter(|(step, _)| is_alone[*step]) {
        let strays = links.iter().filter(|link| is_alone[link.to as usize]);
        lasting[step].extend(strays.map(|&link| Link { value: STRAY_WEIGHT * link.value, ..link }));
    }
    lasting
}

/// The likeness of each step and the next.
fn successions(rows: ArrayView2<f32>) -> Vec<f32> {
    let rows = standardised(rows);
    let distances = (&rows.slice(s![1.., ..]) - &rows.slice(s![..-1, ..])).pow2().sum_axis(Axis(1));
    let bandwidth = median(&mut distances.to_vec());
    distances.iter().map(|&distance| affinity(distance, bandwidth)).collect()
}

/// A Gaussian kernel. Its floors keep exact repeats from making it infinitely narrow, and the graph in one piece.
fn affinity(squared_distance: f32, bandwidth: f32) -> f32 {
    (-squared_distance / bandwidth.max(0.01)).exp().max(0.01)
}

/// Mixes the two graphs so that, at the average step, they weigh as nearly the same as they can.
fn balance(mut graph: Graph, successions: &[f32]) -> Graph {
    let (mut along, mut total) = (0.0, 0.0);
    for (step, links) in graph.iter().enumerate() {
        let path: f32 = successions[step.saturating_sub(1)..successions.len().min(step + 1)].iter().sum();
        let degree = path + links.iter().map(|link| link.value).sum::<f32>();
        along += path * degree;
        total += degree * degree;
    }
    // Without any repetition the share would be one, and leave nothing of the path.
    let share = (along / total).min(0.99);
    graph.iter_mut().flatten().for_each(|link| link.value *= share);
    for (step, succession) in (0..).zip(successions) {
        let value = (1.0 - share) * succession;
        graph[step as usize].push(Link { to: step + 1, value });
        graph[step as usize + 1].push(Link { to: step, value });
    }
    graph
}

#[cfg(test)]
mod tests {
    use sectio_core::GridKind;

    use super::*;
    use crate::testing::{cut_beats, form, melodies, textures, with_input};

    #[test]
    fn a_form_is_cut_and_labelled() {
        let method = SpectralClustering { groups: Some(3), ..SpectralClustering::default() };
        assert_eq!(cut_beats(&method, textures("ABACB", 32)), [32, 64, 96, 128]);
        assert_eq!(form(&method, textures("ABACB", 32), 32), "ABACB");
    }

    #[test]
    fn the_number_of_groups_is_found() {
        for expected in ["ABAB", "AABA", "ABACBC", "ABCDABCD"] {
            assert_eq!(form(&SpectralClustering::default(), textures(expected, 32), 32), expected);
            assert_eq!(form(&SpectralClustering::default(), melodies(expected, 32), 32), expected);
        }
    }

    #[test]
    fn each_level_has_one_more_group() {
        let method = SpectralClustering::default();
        let found = with_input(GridKind::Beat, textures("ABACB", 32), |input| method.boundaries(input)).unwrap();
        let counts = found.levels.iter().map(|level| level.groups.iter().flatten().max().unwrap() + 1);
        assert!(counts.eq(1..=10));
    }
}
