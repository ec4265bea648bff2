//! Keys to a figure's series and shades.

use super::axes::{self, HAIRLINE, Scale, Side};
use super::canvas::{Area, Canvas, Point};
use super::palette::{self, INK};
use super::text::{Anchor, NORMAL, SMALL, Text};

/// The width of a series' line.
pub const SERIES_LINE: f64 = 1.6;

/// Lists the series downwards from a corner.
pub fn series(canvas: &mut Canvas, (left, top): Point, title: &str, names: &[String]) {
    const ROW: f64 = 17.0;
    const SAMPLE: f64 = 22.0;
    canvas.text((left, top + ROW / 2.0), Text::new(title, NORMAL, Anchor::Start));
    for (index, name) in names.iter().enumerate() {
        let y = top + ROW * (index as f64 + 1.6);
        canvas.line((left, y), (left + SAMPLE, y), SERIES_LINE, palette::series(index));
        palette::marker(canvas, (left + SAMPLE / 2.0, y), index);
        canvas.text((left + SAMPLE + 6.0, y), Text::new(name, SMALL, Anchor::Start));
    }
}

/// Shows which values the shades from lightest to darkest stand for.
pub fn shades(canvas: &mut Canvas, area: Area, values: (f64, f64), title: &str) {
    canvas.image(area, |_, down| palette::shade(1.0 - down));
    canvas.outline(area, HAIRLINE, INK);
    axes::vertical(canvas, Scale::up(values, area), area.right, Side::Right, title);
}
