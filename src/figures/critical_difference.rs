//! The critical-difference diagram (Demšar 2006): mean ranks, joined where no test tells them apart.

use sectio_core::{Error, Result};

use super::Figure;
use super::axes::{HAIRLINE, Scale};
use super::canvas::{Area, Canvas};
use super::palette::{self, INK};
use super::text::{Anchor, NORMAL, SMALL, Text};

const ROW: f64 = 18.0;
const BAR_ROW: f64 = 9.0;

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
            let at = |position: usize| (scale.place(self.ranks[position].1), y);
            for two in clique.windows(2) {
                // A thick bar would seem to join the methods that it passes over.
                let width = if two[1] == two[0] + 1 { 3.0 } else { HAIRLINE };
                canvas.line(at(two[0]), at(two[1]), width, palette::series(0));
            }
            clique.iter().for_each(|&position| canvas.disc(at(position), 3.0, palette::series(0)));
        }
        Ok(())
    }
}

impl CriticalDifference {
    /// Groups of rising positions. Two methods share a group exactly if they do not differ.
    ///
    /// The longest runs of neighbours come first. A paired test can also fail to part two methods that have a third
    /// between them, so further groups skip some.
    pub(super) fn cliques(&self) -> Vec<Vec<usize>> {
        let count = self.ranks.len();
        let differ = |a: usize, b: usize| self.differing.contains(&(a.min(b), a.max(b)));
        let fits =
            |clique: &[usize], other: usize| clique.iter().all(|&member| member != other && !differ(member, other));
        let mut cliques: Vec<Vec<usize>> = Vec::new();
        for first in 0..count {
            let run: Vec<usize> =
                (first..count).take_while(|&last| (first..last).all(|it| !differ(it, last))).collect();
            if run.len() > 1 && cliques.last().is_none_or(|before| run.last() > before.last()) {
                cliques.push(run);
            }
        }
        for (a, b) in (0..count).flat_map(|a| (a + 1..count).map(move |b| (a, b))) {
            if !differ(a, b) && !cliques.iter().any(|clique| clique.contains(&a) && clique.contains(&b)) {
                let mut clique = vec![a, b];
                for other in 0..count {
                    clique.extend(fits(&clique, other).then_some(other));
                }
                clique.sort_unstable();
                cliques.push(clique);
            }
        }
        cliques
    }
}
