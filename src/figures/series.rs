//! Means with their intervals, and the guide that they are held against.

use sectio_evaluation::stats::Mean;

use super::axes::{self, HAIRLINE, Scale};
use super::canvas::{Area, Canvas};
use super::palette::{self, FAINT, INK};

/// The width of a series' line.
pub const LINE: f64 = 1.6;

/// A value to compare with, drawn as a dashed line.
#[derive(Clone, Debug)]
pub struct Guide {
    /// What it is.
    pub label: String,
    /// Where it lies.
    pub value: f64,
}

/// A range that holds the intervals and the guide.
pub fn range<'a>(means: impl Iterator<Item = &'a Mean>, guide: Option<&Guide>) -> (f64, f64) {
    let ends = means.flat_map(|mean| <[f64; 2]>::from(mean.interval().unwrap_or((mean.value, mean.value))));
    axes::range_of(ends.chain(guide.map(|guide| guide.value)))
}

/// Draws what lies behind the series: grid lines, the frame and the guide.
pub fn background(canvas: &mut Canvas, area: Area, scale: Scale, guide: Option<&Guide>) {
    for (y, _) in scale.ticks() {
        canvas.line((area.left, y), (area.right, y), HAIRLINE, FAINT);
    }
    canvas.outline(area, HAIRLINE, INK);
    if let Some(y) = guide.map(|guide| scale.place(guide.value)) {
        canvas.dashes((area.left, y), (area.right, y));
    }
}

/// Draws one series from its means at places along the horizontal axis. A gap breaks its line.
pub fn draw(canvas: &mut Canvas, index: usize, points: &[(f64, Option<Mean>)], scale: Scale, is_joined: bool) {
    let colour = palette::series(index);
    for (position, &(x, mean)) in points.iter().enumerate() {
        let Some(mean) = mean else { continue };
        let at = (x, scale.place(mean.value));
        if let (true, Some(&(next_x, Some(next)))) = (is_joined, points.get(position + 1)) {
            canvas.line(at, (next_x, scale.place(next.value)), LINE, colour);
        }
        if let Some((low, high)) = mean.interval() {
            let ends = [scale.place(low), scale.place(high)];
            canvas.line((x, ends[0]), (x, ends[1]), 1.0, colour);
            ends.into_iter().for_each(|end| canvas.line((x - 2.0, end), (x + 2.0, end), 1.0, colour));
        }
        palette::marker(canvas, at, index);
    }
}
