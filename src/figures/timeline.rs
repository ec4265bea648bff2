//! A track's timeline: every reference above every estimate.

use sectio_core::{Result, Segmentation};

use super::axes::{self, Scale};
use super::canvas::{Area, Canvas};
use super::text::{Anchor, NORMAL, Text};
use super::{Figure, strip};

const WIDTH: f64 = 600.0;
const STRIP: f64 = 17.0;

/// Named strips of sections on one time axis.
#[derive(Clone, Debug)]
pub struct Timeline {
    /// Written above.
    pub title: String,
    /// The upper strips.
    pub references: Vec<(String, Segmentation)>,
    /// The lower strips.
    pub estimates: Vec<(String, Segmentation)>,
}

impl Figure for Timeline {
    fn draw(&self, canvas: &mut Canvas) -> Result<()> {
        let end = self.references.iter().chain(&self.estimates).map(|(_, sections)| sections.end()).fold(1.0, f64::max);
        let mut area = Area::new((0.0, 0.0), WIDTH, 0.0);
        let time = Scale::across((0.0, end), area);
        canvas.text((WIDTH / 2.0, -6.0), Text::new(&self.title, NORMAL, Anchor::Middle));
        for strips in [&self.references, &self.estimates] {
            for (row, (name, sections)) in strips.iter().enumerate() {
                area = Area::new((0.0, area.bottom + if row == 0 { 12.0 } else { 3.0 }), WIDTH, STRIP);
                strip::draw(canvas, area, time, name, sections, &[]);
            }
        }
        axes::horizontal(canvas, time, area.bottom, "time (s)");
        Ok(())
    }
}
