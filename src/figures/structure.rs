//! The structure plot: a piece's self-similarity, with its sections beneath on the same time axis.

use ndarray::ArrayView2;
use sectio_core::{Error, Estimate, Result};

use super::axes::{self, HAIRLINE, Scale, Side};
use super::canvas::{Area, Canvas};
use super::palette::{self, ACCENT, INK};
use super::text::{Anchor, NORMAL, Text};
use super::{Figure, legend, strip};

const MATRIX_SIDE: f64 = 440.0;
const BOUNDARY_LINE: f64 = 1.0;
const SECTIONS_HEIGHT: f64 = 22.0;
const LEVEL_HEIGHT: f64 = 15.0;

/// A self-similarity matrix with an estimate's boundaries over it, and its sections and levels as strips.
#[derive(Clone, Copy, Debug)]
pub struct Structure<'a> {
    /// Written above the matrix.
    pub title: &'a str,
    /// Steps × steps, from 0 to 1.
    pub similarity: ArrayView2<'a, f32>,
    /// The rising times at which the steps start, and the last one's end.
    pub edges: &'a [f64],
    /// What to show.
    pub estimate: &'a Estimate,
}

impl Figure for Structure<'_> {
    fn draw(&self, canvas: &mut Canvas) -> Result<()> {
        let steps = self.edges.len().saturating_sub(1);
        if steps == 0 || self.similarity.dim() != (steps, steps) {
            return Err(Error::malformed("the similarity matrix needs a row and a column for each step"));
        }
        let span = (0.0, self.estimate.sections.end().max(self.edges[steps]));
        let matrix = Area::new((0.0, 0.0), MATRIX_SIDE, MATRIX_SIDE);
        let time = Scale::across(span, matrix);
        canvas.text((matrix.centre().0, -NORMAL - 2.0), Text::new(self.title, NORMAL, Anchor::Middle));
        self.draw_matrix(canvas, matrix, span);

        let mut strip = Area::new((matrix.left, matrix.bottom + 8.0), MATRIX_SIDE, SECTIONS_HEIGHT);
        let names = self.estimate.names.as_deref().unwrap_or_default();
        strip::draw(canvas, strip, time, "sections", &self.estimate.sections, names);
        for (depth, level) in self.estimate.hierarchy.iter().flat_map(|hierarchy| hierarchy.levels()).enumerate() {
            let gap = if depth == 0 { 8.0 } else { 2.0 };
            strip = Area::new((strip.left, strip.bottom + gap), MATRIX_SIDE, LEVEL_HEIGHT);
            strip::draw(canvas, strip, time, &format!("level {}", depth + 1), level, &[]);
        }
        axes::horizontal(canvas, time, strip.bottom, "time (s)");
        Ok(())
    }
}

impl Structure<'_> {
    fn draw_matrix(&self, canvas: &mut Canvas, area: Area, span: (f64, f64)) {
        let (low, high) = self.contrast();
        let shades = self.similarity.mapv(|value| palette::shade((f64::from(value) - low) / (high - low)));
        // Steps differ in length, so a fine table turns each place into its step.
        const PLACES: usize = 4096;
        let inner_edges = &self.edges[1..self.edges.len() - 1];
        let step_at =
            |place| inner_edges.partition_point(|&edge| edge <= span.1 * (place as f64 + 0.5) / PLACES as f64);
        let steps: Vec<usize> = (0..PLACES).map(step_at).collect();
        let step = move |share: f64| steps[(share * PLACES as f64) as usize];
        canvas.image(area, move |across, down| shades[[step(1.0 - down), step(across)]]);

        let (across, up) = (Scale::across(span, area), Scale::up(span, area));
        for &cut in self.estimate.sections.cuts() {
            let (x, y) = (across.place(cut), up.place(cut));
            canvas.line((x, area.top), (x, area.bottom), BOUNDARY_LINE, ACCENT);
            canvas.line((area.left, y), (area.right, y), BOUNDARY_LINE, ACCENT);
        }
        canvas.outline(area, HAIRLINE, INK);
        axes::vertical(canvas, up, area.left, Side::Left, "time (s)");
        legend::shades(
            canvas,
            Area::new((area.right + 12.0, area.top), 10.0, area.height()),
            (low, high),
            "similarity",
        );
    }

    /// The values of the lightest and the darkest shade. Similarities crowd near 1, so the
    /// lightest stands for the lowest twentieth of them.
    fn contrast(&self) -> (f64, f64) {
        let mut values: Vec<f32> = self.similarity.iter().copied().collect();
        let rank = values.len() / 20;
        let low = *values.select_nth_unstable_by(rank, f32::total_cmp).1;
        (if low > 0.0 { f64::from(low).min(0.99) } else { 0.0 }, 1.0)
    }
}
