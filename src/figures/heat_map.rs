//! A matrix of shaded numbers.

use sectio_core::{Error, Result};

use super::Figure;
use super::axes::{self, Categories};
use super::canvas::{Area, Canvas};
use super::palette::{self, WHITE};
use super::text::{self, Anchor, NORMAL, SMALL, Text};

const ROW: f64 = 26.0;
/// The shades of the lowest and the highest value. Dark text stays readable on both.
const SHADES: (f64, f64) = (0.06, 0.56);

/// A value for each combination of two factors, written on a shade that darkens with it.
#[derive(Clone, Debug)]
pub struct HeatMap {
    /// Written above.
    pub title: String,
    /// The name and the levels of the factor that runs down.
    pub rows: (String, Vec<String>),
    /// The name and the levels of the factor that runs across.
    pub columns: (String, Vec<String>),
    /// Row by row.
    pub values: Vec<Vec<Option<f64>>>,
}

impl Figure for HeatMap {
    fn draw(&self, canvas: &mut Canvas) -> Result<()> {
        let (rows, columns) = (&self.rows.1, &self.columns.1);
        if self.values.len() != rows.len() || self.values.iter().any(|row| row.len() != columns.len()) {
            return Err(Error::malformed("a heat map needs a place for every row and column"));
        }
        let all = || self.values.iter().flatten().flatten().copied();
        let (low, high) = axes::range_of(all());
        let caption = |value: Option<f64>| value.map_or("–".to_owned(), |value| format!("{value:.3}"));
        let widest = text::longest([&*caption(Some(low)), &*caption(Some(high))], SMALL);
        let categories = Categories::new(columns, widest + 18.0, 180.0);
        let side_title = Text::new(&self.rows.0, NORMAL, Anchor::Middle).turned();
        let height = ROW.max(side_title.length() / rows.len().max(1) as f64);
        let area = Area::new((0.0, 0.0), categories.width(), height * rows.len() as f64);

        let width = categories.width() / columns.len() as f64;
        for (row, (name, values)) in rows.iter().zip(&self.values).enumerate() {
            let top = height * row as f64;
            canvas.text((-7.0, top + height / 2.0), Text::new(name, SMALL, Anchor::End));
            for (column, &value) in values.iter().enumerate() {
                let cell = Area::new((width * column as f64, top), width, height).grown(-0.7);
                let shade = |value| palette::shade(SHADES.0 + (SHADES.1 - SHADES.0) * (value - low) / (high - low));
                canvas.rectangle(cell, value.map_or(WHITE, shade));
                canvas.text(cell.centre(), Text::new(&caption(value), SMALL, Anchor::Middle));
            }
        }
        canvas.text((canvas.bounds().left - NORMAL - 2.0, area.centre().1), side_title);
        canvas.text((area.centre().0, -NORMAL - 2.0), Text::new(&self.title, NORMAL, Anchor::Middle));
        categories.draw(canvas, area, &self.columns.0);
        Ok(())
    }
}
