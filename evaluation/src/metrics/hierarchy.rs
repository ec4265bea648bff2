//! The T-measures and the L-measure, which compare hierarchies by how they rank moments of the piece.
//!
//! Two moments meet at the deepest level that puts them together. Seen from one moment, a hierarchy thus ranks all
//! others, and recall is the mean share of the reference's rankings of two others that the estimate keeps.
//! McFee, Nieto, Farbood and Bello, "Evaluating hierarchical structure in music annotations", 2017.
//!
//! Between two neighbouring boundaries of any level, all moments are alike. So the work is done on those cells.

use std::collections::{BTreeMap, HashMap};

use sectio_core::{Hierarchy, Segmentation};

use super::Accuracy;
use super::align::fit;
use super::contingency::MOST_FRAMES;
use super::rankings::{Agreement, Meetings, Reach};

/// How far from a moment the T-measures look, in seconds.
const WINDOW: f64 = 15.0;

/// Nodes and weights of five-point Gauss-Legendre quadrature on 0 to 1.
const QUADRATURE: [(f64, f64); 5] = [
    (0.046_910_077_030_668, 0.118_463_442_528_094_5),
    (0.230_765_344_947_158_5, 0.239_314_335_249_683_2),
    (0.5, 0.284_444_444_444_444_4),
    (0.769_234_655_052_841_5, 0.239_314_335_249_683_2),
    (0.953_089_922_969_332, 0.118_463_442_528_094_5),
];

/// How well the nesting of segments agrees, within 15 s of each moment.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TMeasures {
    /// Over moments whose depths of meeting differ by one level.
    pub reduced: Accuracy,
    /// Over moments whose depths of meeting differ at all.
    pub full: Accuracy,
}

/// Two hierarchies on one span, cut at every boundary of either.
#[derive(Clone, Debug)]
pub struct Overlay {
    /// In frames, or in seconds without a frame size.
    edges: Vec<f64>,
    /// For each cell, the number of its segment at each level: the reference's levels, then the estimate's.
    segments: Vec<Vec<usize>>,
    /// The same for the numbers of its labels.
    labels: Vec<Vec<usize>>,
    reference_levels: usize,
    frame_size: Option<f64>,
}

impl Overlay {
    /// Pads or cuts every level to run from 0 to the latest end among the reference's levels.
    ///
    /// Time is counted in frames of `frame_size` seconds, or else exactly. `None` if there is no frame, or over 2²⁴.
    pub fn new(reference: &Hierarchy, estimate: &Hierarchy, frame_size: Option<f64>) -> Option<Self> {
        let end = reference.levels().iter().map(Segmentation::end).fold(0.0, f64::max);
        if frame_size.is_some() && !(1.0..=MOST_FRAMES).contains(&measure(end, frame_size)) {
            return None;
        }
        let levels: Vec<_> = reference.levels().iter().chain(estimate.levels()).map(|level| fit(level, end)).collect();
        let measured =
            |level: &Segmentation| level.boundaries().iter().map(|&time| measure(time, frame_size)).collect();
        let boundaries: Vec<Vec<f64>> = levels.iter().map(measured).collect();
        let mut edges = boundaries.concat();
        edges.sort_by(f64::total_cmp);
        edges.dedup();

        let segments_at =
            |start: &f64| boundaries.iter().map(|level| level.partition_point(|edge| edge <= start) - 1).collect();
        let segments: Vec<Vec<usize>> = edges[..edges.len() - 1].iter().map(segments_at).collect();
        let numbers: Vec<Vec<usize>> = levels.iter().map(label_numbers).collect();
        let labels_of = |cell: &Vec<usize>| cell.iter().zip(&numbers).map(|(&segment, level)| level[segment]).collect();
        let labels = segments.iter().map(labels_of).collect();
        Some(Self { edges, segments, labels, reference_levels: reference.levels().len(), frame_size })
    }

    /// A table for the depths at which moments meet.
    fn meetings(&self) -> Meetings {
        Meetings::new(self.reference_levels, self.segments[0].len() - self.reference_levels)
    }

    /// The deepest level of the reference, and of the estimate, at which two cells have the same number; 0 for none.
    fn depths(&self, one: &[usize], other: &[usize]) -> (usize, usize) {
        let deepest =
            |a: &[usize], b: &[usize]| a.iter().zip(b).rposition(|(a, b)| a == b).map_or(0, |level| level + 1);
        let (one, other) = (one.split_at(self.reference_levels), other.split_at(self.reference_levels));
        (deepest(one.0, other.0), deepest(one.1, other.1))
    }

    /// A frame is not compared with itself. An instant has no size to take away.
    fn own_size(&self) -> f64 {
        if self.frame_size.is_some() { 1.0 } else { 0.0 }
    }

    /// The moments of a cell from which to look, with their weights.
    fn viewpoints(&self, cell: usize, window: f64, nearby_edges: &[f64]) -> Vec<(f64, f64)> {
        let (start, end) = (self.edges[cell], self.edges[cell + 1]);
        if self.frame_size.is_some() {
            return (start as u32..end as u32).map(|frame| (f64::from(frame), 1.0)).collect();
        }
        // The score is smooth between the moments at which the window's ends cross a boundary.
        let crossings = nearby_edges.iter().flat_map(|edge| [edge - window, edge + window]);
        let mut kinks: Vec<f64> = crossings.filter(|time| (start..end).contains(time)).chain([start, end]).collect();
        kinks.sort_by(f64::total_cmp);
        let nodes = |from: f64, width: f64| QUADRATURE.map(|(node, weight)| (from + node * width, weight * width));
        kinks.windows(2).flat_map(|pair| nodes(pair[0], pair[1] - pair[0])).collect()
    }
}

/// Compares the segments, whatever their labels.
pub fn t_measures(overlay: &Overlay) -> TMeasures {
    let Overlay { edges, segments, .. } = overlay;
    let window = measure(WINDOW, overlay.frame_size);
    let mut meetings = overlay.meetings();
    let (mut reduced, mut full) = (Agreement::new(Reach::NextLevel), Agreement::new(Reach::AnyLevel));
    for (cell, own) in segments.iter().enumerate() {
        let first = edges.partition_point(|&edge| edge <= edges[cell] - window).saturating_sub(1);
        let last = edges.partition_point(|&edge| edge < edges[cell + 1] + window).min(segments.len());
        let depths: Vec<_> = segments[first..last].iter().map(|other| overlay.depths(own, other)).collect();
        for (moment, weight) in overlay.viewpoints(cell, window, &edges[first..=last]) {
            let in_window = |span: &[f64]| (span[1].min(moment + window) - span[0].max(moment - window)).max(0.0);
            let others = depths.iter().copied().zip(edges[first..=last].windows(2).map(in_window));
            meetings.count(others.chain([(depths[cell - first], -overlay.own_size())]));
            reduced.add(&meetings, weight);
            full.add(&meetings, weight);
        }
    }
    TMeasures { reduced: reduced.mean(), full: full.mean() }
}

/// Compares the labels over the whole piece, without case.
pub fn l_measure(overlay: &Overlay) -> Accuracy {
    let mut sizes = BTreeMap::new();
    for (labels, span) in overlay.labels.iter().zip(overlay.edges.windows(2)) {
        *sizes.entry(labels.as_slice()).or_insert(0.0) += span[1] - span[0];
    }
    let sizes: Vec<(&[usize], f64)> = sizes.into_iter().collect();
    let (mut meetings, mut agreement) = (overlay.meetings(), Agreement::new(Reach::AnyLevel));
    for &(own, weight) in &sizes {
        let others = sizes.iter().copied().chain([(own, -overlay.own_size())]);
        meetings.count(others.map(|(other, size)| (overlay.depths(own, other), size)));
        agreement.add(&meetings, weight);
    }
    agreement.mean()
}

/// A time in whole frames, or as it is. The rounding errors are mir_eval's, and can cost a frame.
fn measure(time: f64, frame_size: Option<f64>) -> f64 {
    frame_size.map_or(time, |size| ((time - time % size) / size).floor())
}

fn label_numbers(level: &Segmentation) -> Vec<usize> {
    let mut numbers = HashMap::new();
    let number = |label: &String| {
        let next = numbers.len();
        *numbers.entry(label.to_lowercase()).or_insert(next)
    };
    level.labels().iter().map(number).collect()
}
