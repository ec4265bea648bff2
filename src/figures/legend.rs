//! Keys to a figure's series and shades.

use super::axes::{self, HAIRLINE, Scale, Side};
use super::canvas::{Area, Canvas};
use super::palette::{self, INK};
use super::series::{self, Guide};
use super::text::{Anchor, NORMAL, SMALL, Text};

/// Lists the series under a title, and then the guide, to the right of all that is drawn.
pub fn beside(canvas: &mut Canvas, series: Option<(&str, &[String])>, guide: Option<&Guide>) {
    const ROW: f64 = 17.0;
    const SAMPLE: f64 = 22.0;
    let (left, mut y) = (canvas.bounds().right + 14.0, ROW / 2.0);
    if let Some((title, names)) = series {
        canvas.text((left, y), Text::new(title, NORMAL, Anchor::Start));
        for (index, name) in names.iter().enumerate() {
            y += ROW;
            canvas.line((left, y), (left + SAMPLE, y), series::LINE, palette::series(index));
            palette::marker(canvas, (left + SAMPLE / 2.0, y), index);
            canvas.text((left + SAMPLE + 6.0, y), Text::new(name, SMALL, Anchor::Start));
        }
        y += 1.5 * ROW;
    }
    if let Some(guide) = guide {
        canvas.dashes((left, y), (left + SAMPLE, y));
        canvas.text((left + SAMPLE + 6.0, y), Text::new(&guide.label, SMALL, Anchor::Start));
    }
}

/// Shows which values the shades from lightest to darkest stand for.
pub fn shades(canvas: &mut Canvas, area: Area, values: (f64, f64), title: &str) {
    canvas.image(area, |_, down| palette::shade(1.0 - down));
    canvas.outline(area, HAIRLINE, INK);
    axes::vertical(canvas, Scale::up(values, area), area.right, Side::Right, title);
}
