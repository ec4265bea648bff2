//! Laplacian segmentation: clusters of steps in a graph that joins each step to its repetitions and its successor.
//!
//! McFee and Ellis, "Analyzing song structure with spectral clustering", ISMIR 2014.

use std::ops::Range;
use std::sync::Arc;

use ndarray::{Array2, ArrayView2, s};
use schemars::JsonSchema;
use sectio_core::{
    About, Boundaries, BoundaryMethod, Choice, GroupingMethod, Groups, Input, Level, MediaKind, Plugin, Result,
};
use serde::{Deserialize, Serialize};

use crate::steps::eigen::laplacian_eigenvectors;
use crate::steps::filters::{median, median_along_time};
use crate::steps::kmeans::kmeans;
use crate::steps::neighbours::{Graph, Link, Neighbours, median_along_diagonals};
use crate::steps::peaks::changes;
use crate::steps::rows::{check_length, is_one_section, normalised, standardised, unit_length};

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
        Self { groups: None, levels: 10, embedding: 3.0, smoothing: 9.0 }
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
        let clusterings = self.clusterings(input)?;
        let level = |labels: &Vec<usize>| Level {
            cuts: input.grid().cuts_at(changes(labels)),
            groups: Some(labels.chunk_by(PartialEq::eq).map(|run| run[0]).collect()),
        };
        let cuts = input.grid().cuts_at(changes(self.choose(input, &clusterings)));
        Ok(Boundaries { cuts, confidences: None, levels: clusterings.iter().take(self.levels).map(level).collect() })
    }
}

impl GroupingMethod for SpectralClustering {
    fn groups(&self, input: &Input, boundaries: &[f64]) -> Result<Groups> {
        let clusterings = self.clusterings(input)?;
        let labels = self.choose(input, &clusterings);
        Ok(input.grid().spans(boundaries).into_iter().map(|span| commonest(labels, span)).collect::<Vec<_>>().into())
    }
}

impl SpectralClustering {
    /// The cluster of each step, for 1, 2, 3, … clusters.
    fn clusterings(&self, input: &Input) -> Result<Arc<Vec<Vec<usize>>>> {
        let (grid, most) = (input.grid(), self.levels.max(self.groups.unwrap_or(0)));
        check_length(grid)?;
        input.shared(("scluster", most, self.embedding, self.smoothing), || {
            let rows = input.rows()?;
            if is_one_section(grid, rows.view()) {
                return Ok(vec![vec![0; grid.steps()]]);
            }
            let is_audio = input.piece().media() == MediaKind::Audio;
            let timbre = if is_audio { input.rows_of(&Choice::new("mfcc"))? } else { Arc::clone(&rows) };
            let (context, radius) = (grid.whole_steps_in(self.embedding) / 2, grid.whole_steps_in(self.smoothing) / 2);

            let graph = balance(repetitions(rows.view(), context, radius), &successions(timbre.view()));
            let vectors = laplacian_eigenvectors(&graph, most, input.seed("scluster eigenvectors"))?;
            let vectors = median_along_time(vectors.view(), radius);
            let cluster = |count: usize| {
                let points = unit_length(vectors.slice(s![.., ..count]).to_owned());
                kmeans(points.view(), count, input.seed("scluster k-means")).labels
            };
            Ok((1..=vectors.ncols()).map(cluster).collect())
        })
    }

    fn choose<'a>(&self, input: &Input, clusterings: &'a [Vec<usize>]) -> &'a [usize] {
        let grid = input.grid();
        let is_coarse =
            |labels: &&Vec<usize>| (changes(labels).count() + 1) * grid.whole_steps_in(24.0) <= grid.steps();
        match self.groups {
            Some(count) => &clusterings[count.min(clusterings.len()) - 1],
            None => clusterings.iter().rfind(is_coarse).unwrap_or(&clusterings[0]),
        }
    }
}

/// Links between mutual neighbours that stay neighbours for a while, weighted by their likeness.
fn repetitions(rows: ArrayView2<f32>, context: usize, radius: usize) -> Graph {
    let count = 2 * rows.nrows().isqrt();
    let mut graph = Neighbours { count, context, least_lag: context + 1 }.mutual(normalised(rows).view());
    let reach = |links: &Vec<Link>| links.iter().map(|link| link.value).reduce(f32::max);
    let bandwidth = median(&mut graph.iter().filter_map(reach).collect::<Vec<_>>());
    graph.iter_mut().flatten().for_each(|link| link.value = affinity(link.value, bandwidth));
    median_along_diagonals(&graph, radius)
}

/// The likeness of each step and the next.
fn successions(rows: ArrayView2<f32>) -> Vec<f32> {
    let rows: Array2<f32> = standardised(rows);
    let distances = (&rows.slice(s![1.., ..]) - &rows.slice(s![..-1, ..])).pow2().sum_axis(ndarray::Axis(1));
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

fn commonest(labels: &[usize], span: Range<usize>) -> usize {
    let mut labels = labels[span].to_vec();
    labels.sort_unstable();
    labels.chunk_by(PartialEq::eq).max_by_key(|run| run.len()).map_or(0, |run| run[0])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{cut_beats, form, textures};

    #[test]
    fn a_form_is_cut_and_labelled() {
        let method = SpectralClustering { groups: Some(3), ..SpectralClustering::default() };
        assert_eq!(cut_beats(&method, textures("ABACB", 32)), [32, 64, 96, 128]);
        assert_eq!(form(&method, textures("ABACB", 32), 32), "ABACB");
    }
}
