//! Box plots of the tracks' scores.

use sectio_core::Result;
use sectio_evaluation::stats::quantile;

use super::Figure;
use super::axes::{self, HAIRLINE, Scale};
use super::canvas::{Area, Canvas};
use super::palette::{self, ACCENT, FAINT, INK};
use super::series::Guide;
use super::text::{Anchor, SMALL, Text};

const ROW: f64 = 24.0;
const BOX: f64 = 13.0;

/// For each method a box from quartile to quartile, whiskers from the 5th to the 95th percentile,
/// a line at the median and a dot at the mean.
#[derive(Clone, Debug)]
pub struct Distributions {
    /// The title of the horizontal axis.
    pub response: String,
    /// Each method's name and its scores, from the top down.
    pub methods: Vec<(String, Vec<f64>)>,
    /// Drawn through all the boxes.
    pub guide: Option<Guide>,
}

impl Figure for Distributions {
    fn draw(&self, canvas: &mut Canvas) -> Result<()> {
        let area = Area::new((0.0, 0.0), 420.0, ROW * self.methods.len() as f64 + 8.0);
        let all = self.methods.iter().flat_map(|(_, scores)| scores.iter().copied());
        let scale = Scale::across(axes::range_of(all.chain(self.guide.as_ref().map(|guide| guide.value))), area);
        for (x, _) in scale.ticks() {
            canvas.line((x, area.top), (x, area.bottom), HAIRLINE, FAINT);
        }
        for (row, (name, scores)) in self.methods.iter().enumerate() {
            let y = area.top + 4.0 + ROW * (row as f64 + 0.5);
            canvas.text((area.left - 7.0, y), Text::new(name, SMALL, Anchor::End));
            if !scores.is_empty() {
                draw_box(canvas, scale, y, scores);
            }
        }
        if let Some(Guide { label, value }) = &self.guide {
            let x = scale.place(*value);
            canvas.dashes((x, area.top - 4.0), (x, area.bottom));
            canvas.text((x, area.top - SMALL - 2.0), Text::new(label, SMALL, Anchor::Middle));
        }
        canvas.outline(area, HAIRLINE, INK);
        axes::horizontal(canvas, scale, area.bottom, &self.response);
        Ok(())
    }
}

fn draw_box(canvas: &mut Canvas, scale: Scale, y: f64, scores: &[f64]) {
    let mut sorted = scores.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    let [low, left, median, right, high] = [0.05, 0.25, 0.5, 0.75, 0.95].map(|at| scale.place(quantile(&sorted, at)));
    canvas.line((low, y), (high, y), HAIRLINE, INK);
    [low, high].into_iter().for_each(|x| canvas.line((x, y - 3.0), (x, y + 3.0), HAIRLINE, INK));
    let body = Area { left, right, top: y - BOX / 2.0, bottom: y + BOX / 2.0 };
    canvas.rectangle(body, palette::shade(0.3));
    canvas.outline(body, HAIRLINE, INK);
    canvas.line((median, body.top), (median, body.bottom), 1.7, INK);
    canvas.disc((scale.place(scores.iter().sum::<f64>() / scores.len() as f64), y), 2.8, ACCENT);
}
