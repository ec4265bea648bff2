//! The critical-difference diagram (Demšar 2006): mean ranks, joined where no test tells them apart.

use std::ops::RangeInclusive;

use sectio_core::{Error, Result};

use super::Figure;
use super::axes::{HAIRLINE, Scale};
use super::canvas::{Area, Canvas};
use super::palette::{self, INK};
use super::text::{Anchor, NORMAL, SMALL, Text};

const ROW: f64 = 18.0;
const BAR_ROW: f64 = 7.0;

/// Methods on an axis of mean ranks.
#[derive(Clone, Debug)]
pub struct CriticalDifference {
    /// The title of the axis.
    pub title: String,
    /// Each method's name and mean rank, the best first.
    pub ranks: Vec<(String, f64)>,
    /// The positions of the methods that differ significantly, the better first.
    pub differing: Vec<(usize, usize)>,
}

impl Figure for CriticalDifference {
    fn draw(&self, canvas: &mut Canvas) -> Result<()> {
        let [(_, best), .., (_, worst)] = self.ranks[..] else {
            return Err(Error::malformed("a critical-difference diagram needs two methods"));
        };
        let axis = Area::new((0.0, 0.0), 380.0, 0.0);
        let scale = Scale::across((best.floor(), worst.ceil().max(best.floor() + 1.0)), axis);
        canvas.line((axis.left, 0.0), (axis.right, 0.0), 1.0, INK);
        for (x, label) in scale.whole_ticks() {
            canvas.line((x, -4.0), (x, 0.0), HAIRLINE, INK);
            canvas.text((x, -13.0), Text::new(&label, SMALL, Anchor::Middle));
        }
        canvas.text((axis.centre().0, -31.0), Text::new(&self.title, NORMAL, Anchor::Middle));

        let cliques = self.cliques();
        let (first_row, on_left) = (22.0 + BAR_ROW * cliques.len() as f64, self.ranks.len().div_ceil(2));
        for (position, (name, rank)) in self.ranks.iter().enumerate() {
            let (row, edge, gap, anchor) = if position < on_left {
                (position, axis.left - 10.0, -5.0, Anchor::End)
            } else {
                (self.ranks.len() - 1 - position, axis.right + 10.0, 5.0, Anchor::Start)
            };
            let (x, y) = (scale.place(*rank), first_row + ROW * row as f64);
            canvas.line((x, 0.0), (x, y), HAIRLINE, INK);
            canvas.line((x, y), (edge, y), HAIRLINE, INK);
            canvas.disc((x, 0.0), 2.4, INK);
            canvas.text((edge + gap, y), Text::new(&format!("{name} ({rank:.2})"), SMALL, anchor));
        }
        for (row, clique) in cliques.iter().enumerate() {
            let y = 11.0 + BAR_ROW * row as f64;
            let [from, to] = [clique.start(), clique.end()].map(|&position| scale.place(self.ranks[position].1));
            canvas.line((from - 2.0, y), (to + 2.0, y), 3.0, palette::series(0));
        }
        Ok(())
    }
}

impl CriticalDifference {
    /// The longest runs of neighbours in which no two differ.
    pub(super) fn cliques(&self) -> Vec<RangeInclusive<usize>> {
        let mut cliques: Vec<RangeInclusive<usize>> = Vec::new();
        for first in 0..self.ranks.len() {
            let breaks = self.differing.iter().filter(|(better, _)| *better >= first).map(|&(_, worse)| worse);
            let last = breaks.min().unwrap_or(self.ranks.len()).min(self.ranks.len()).saturating_sub(1);
            if last > first && cliques.last().is_none_or(|before| last > *before.end()) {
                cliques.push(first..=last);
            }
        }
        cliques
    }
}
