//! Finds where one piece ends and the next begins, in a mix, an album or a concert.
//!
//! An arc leads from each short passage to those that are most like it. Few arcs cross a join, since one piece does
//! not quote another. This is the arc curve of Gharghabi et al. (2017), "Matrix Profile VIII".

use std::ops::Range;

use ndarray::{Array1, Array2, Axis, s};

use super::{Views, centred_and_normalised, contrasts};
use crate::formnet::pairs::dot;
use crate::steps::filters::median;
use crate::steps::rows::{side_by_side, standardised, unit_length};

/// The steps in a block, which lasts about two seconds. A passage is two blocks.
const BLOCK: usize = 8;
/// The arcs from each passage.
const ARCS: usize = 3;
/// The lengths of arcs, in blocks. A shorter one would show only that the sound changes slowly.
const ARC_LENGTHS: Range<usize> = 12..121;
/// A join is crossed by less than this share of the usual number of arcs.
const MOST_CROSSING: f32 = 0.35;
/// The least length of a piece, in blocks.
const SHORTEST_PIECE: usize = 40;
/// A valley of the arc curve reaches as far as the curve stays this near to its floor,
const VALLEY_DEPTH: f32 = 0.1;
/// but at most this many blocks from its lowest point.
const VALLEY_RADIUS: usize = 15;
/// An opening or a fade may resemble the other piece, so the join may lie this many blocks outside the valley.
const VALLEY_MARGIN: usize = 3;
/// Loudness is averaged over this many steps.
const PAUSE_STEPS: usize = 6;

/// The first step of every piece but the first, in order.
pub(super) fn find(Views { harmony, melody, texture, loudness, .. }: Views) -> Vec<usize> {
    let views = [harmony, melody, texture].map(centred_and_normalised);
    let used_views = views.iter().filter(|view| view.ncols() > 0).count() as f32;
    let rows = side_by_side(&views.each_ref().map(Array2::view));
    let contrast = contrasts(&views).sum_axis(Axis(1)) / used_views;
    let loudness = standardised(loudness.insert_axis(Axis(1)).view()).remove_axis(Axis(1));
    let evidence = |step: &usize| contrast[*step] + pause_before(&loudness, *step);

    let valleys = valleys(&arc_curve(&rows));
    let steps =
        valleys.into_iter().map(|valley| (valley.start - VALLEY_MARGIN) * BLOCK..(valley.end + VALLEY_MARGIN) * BLOCK);
    steps.filter_map(|steps| steps.max_by(|a, b| evidence(a).total_cmp(&evidence(b)))).collect()
}

/// The number of arcs that cross the start of each block.
fn arc_curve(rows: &Array2<f32>) -> Vec<f32> {
    let count = (rows.nrows() / BLOCK).saturating_sub(1);
    let mut passages = Array2::zeros((count, 2 * rows.ncols()));
    for (block, mut passage) in passages.outer_iter_mut().enumerate() {
        for (next, mut half) in (block..).zip(passage.exact_chunks_mut(rows.ncols())) {
            half.assign(&rows.slice(s![next * BLOCK..(next + 1) * BLOCK, ..]).sum_axis(Axis(0)));
        }
    }
    let passages = unit_length(passages);
    let passage = |block: usize| passages.row(block).to_slice().expect("rows are contiguous");

    let mut crossing = vec![0.0; count];
    for block in 0..count {
        let others = ARC_LENGTHS.flat_map(|length| [block.checked_sub(length), Some(block + length)]).flatten();
        let mut similar: Vec<_> =
            others.filter(|&other| other < count).map(|other| (other, dot(passage(block), passage(other)))).collect();
        similar.sort_by(|a, b| b.1.total_cmp(&a.1));
        for (other, _) in similar.into_iter().take(ARCS) {
            crossing[block.min(other) + 1..=block.max(other)].iter_mut().for_each(|arcs| *arcs += 1.0);
        }
    }
    crossing
}

/// The deep valleys of the arc curve in order, with room for a piece between any two.
fn valleys(curve: &[f32]) -> Vec<Range<usize>> {
    let inner = SHORTEST_PIECE..curve.len().saturating_sub(SHORTEST_PIECE);
    if inner.is_empty() {
        return Vec::new();
    }
    let usual = median(&mut curve.to_vec());
    let mut low: Vec<usize> = inner.filter(|&block| curve[block] < MOST_CROSSING * usual).collect();
    low.sort_by(|&a, &b| curve[a].total_cmp(&curve[b]));
    let mut floors: Vec<usize> = Vec::new();
    for block in low {
        if floors.iter().all(|floor| floor.abs_diff(block) >= SHORTEST_PIECE) {
            floors.push(block);
        }
    }
    floors.sort_unstable();
    let valley = |floor: usize| {
        let is_low = |block: &usize| curve[*block] <= curve[floor] + VALLEY_DEPTH * usual;
        let before = (floor - VALLEY_RADIUS..floor).rev().take_while(is_low).count();
        floor - before..floor + (floor..=floor + VALLEY_RADIUS).take_while(is_low).count()
    };
    floors.into_iter().map(valley).collect()
}

/// The standard deviations by which the music before a step is quieter than usual, less the one that any soft passage has.
fn pause_before(loudness: &Array1<f32>, step: usize) -> f32 {
    (-loudness.slice(s![step - PAUSE_STEPS..step]).sum() / PAUSE_STEPS as f32 - 1.0).max(0.0)
}

#[cfg(test)]
mod tests {
    use ndarray::concatenate;

    use super::*;
    use crate::testing::noise;

    /// Pieces of these lengths in steps. Each has three sections of its own, which it plays in turn.
    fn joins_of(lengths: &[usize]) -> Vec<usize> {
        let piece = |(seed, &steps): (u64, &usize)| {
            let sections = noise(3 * 64, 24, seed);
            Array2::from_shape_fn((steps, 24), |(step, column)| {
                sections[[step / 4 % 48 * 4, column]] + sections[[0, column]]
            })
        };
        let pieces: Vec<_> = (1..).zip(lengths).map(piece).collect();
        let harmony = concatenate(Axis(0), &Vec::from_iter(pieces.iter().map(Array2::view))).unwrap();
        let [melody, texture, details] = [0; 3].map(|columns| Array2::zeros((harmony.nrows(), columns)));
        let loudness = Array1::ones(harmony.nrows());
        find(Views { chroma: None, voice: None, loudness, harmony, melody, texture, details })
    }

    #[test]
    fn pieces_are_parted_without_any_pause_and_one_piece_is_not() {
        let joins = joins_of(&[900, 700, 1100, 800]);
        assert_eq!(joins.len(), 3, "{joins:?}");
        assert!(joins.iter().zip([900, 1600, 2700]).all(|(found, join)| found.abs_diff(join) <= 4), "{joins:?}");
        for steps in [1, 300, 4000] {
            assert_eq!(joins_of(&[steps]), [0; 0]);
        }
    }
}
