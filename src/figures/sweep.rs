//! The sweep curve: means along the values of a parameter.

use sectio_core::{Error, Result};
use sectio_evaluation::stats::Mean;

use super::axes::{self, Scale, Side};
use super::canvas::{Area, Canvas};
use super::series::{self, Guide};
use super::{Figure, legend};

/// Series stand this far apart, so that their intervals do not hide each other.
const DODGE: f64 = 3.0;

/// One curve for each method. The axis is logarithmic if that spreads the values more evenly.
#[derive(Clone, Debug)]
pub struct Sweep {
    /// The title of the vertical axis.
    pub response: String,
    /// The parameter's name and its rising values.
    pub parameter: (String, Vec<f64>),
    /// Each curve's name, and its mean at each value.
    pub curves: Vec<(String, Vec<Option<Mean>>)>,
    /// Drawn across the plot.
    pub guide: Option<Guide>,
}

impl Figure for Sweep {
    fn draw(&self, canvas: &mut Canvas) -> Result<()> {
        let (name, values) = &self.parameter;
        if self.curves.iter().any(|(_, means)| means.len() != values.len()) {
            return Err(Error::malformed("each curve needs a place for every value"));
        }
        let logarithms: Vec<f64> = values.iter().map(|value| value.ln()).collect();
        let is_logarithmic =
            values.iter().all(|&value| value > 0.0) && 1.3 * widest_gap(&logarithms) < widest_gap(values);
        let positions = if is_logarithmic { &logarithms } else { values };

        let area = Area::new((0.0, 0.0), 400.0, 260.0);
        let (first, last) = (positions.first().copied().unwrap_or(0.0), positions.last().copied().unwrap_or(0.0));
        let room = if first < last { 0.07 * (last - first) } else { 1.0 };
        let across = Scale::across((first - room, last + room), area);
        let means = self.curves.iter().flat_map(|(_, means)| means.iter().flatten());
        let up = Scale::up(series::range(means, self.guide.as_ref()), area);
        series::background(canvas, area, up, self.guide.as_ref());
        for (index, (_, means)) in self.curves.iter().enumerate() {
            let dodge = DODGE * (index as f64 - (self.curves.len() - 1) as f64 / 2.0);
            let points = positions.iter().zip(means).map(|(&position, &mean)| (across.place(position) + dodge, mean));
            series::draw(canvas, index, &points.collect::<Vec<_>>(), up, true);
        }

        let ticks = positions.iter().zip(values).map(|(&position, value)| (across.place(position), value.to_string()));
        let title = if is_logarithmic { format!("{name} (log scale)") } else { name.clone() };
        axes::horizontal_with(canvas, across, ticks.collect(), area.bottom, &title);
        axes::vertical(canvas, up, area.left, Side::Left, &self.response);
        let names: Vec<String> = self.curves.iter().map(|(name, _)| name.clone()).collect();
        legend::beside(canvas, Some(("method", &names)), self.guide.as_ref());
        Ok(())
    }
}

/// As a share of the whole range.
fn widest_gap(rising: &[f64]) -> f64 {
    let gaps = || rising.windows(2).map(|two| two[1] - two[0]);
    gaps().fold(0.0, f64::max) / gaps().sum::<f64>()
}
