//! The interaction plot: means with their intervals, for each combination of some factors.

use sectio_core::{Error, Result};
use sectio_evaluation::stats::Mean;

use super::Figure;
use super::axes::{self, Categories, HAIRLINE, Scale, Side};
use super::canvas::{Area, Canvas};
use super::legend::{self, SERIES_LINE};
use super::palette::{self, FAINT, INK};
use super::text::{self, Anchor, NORMAL, Text};

const PANEL_HEIGHT: f64 = 260.0;
/// Panels stand side by side up to this width, and then start a new row.
const ROW_WIDTH: f64 = 860.0;
const PANEL_GAP: f64 = 12.0;
/// Series stand this far apart, so that their intervals do not hide each other.
const DODGE: f64 = 6.0;

/// Means over the levels of one factor, with a line for each level of a second, and a panel for
/// each combination of the rest.
#[derive(Clone, Debug)]
pub struct Interaction {
    /// The title of the vertical axis.
    pub response: String,
    /// The name and the levels of the factor on the horizontal axis.
    pub across: (String, Vec<String>),
    /// The name and the levels of the factor in the legend. Without it there is one series, not joined by a line.
    pub series: Option<(String, Vec<String>)>,
    /// One or more, which share their axes.
    pub panels: Vec<Panel>,
}

/// One plot of an [`Interaction`].
#[derive(Clone, Debug)]
pub struct Panel {
    /// May be empty.
    pub title: String,
    /// For each series, the mean at each level of the horizontal axis.
    pub means: Vec<Vec<Option<Mean>>>,
}

impl Figure for Interaction {
    fn draw(&self, canvas: &mut Canvas) -> Result<()> {
        let series = self.series.as_ref().map_or(1, |(_, levels)| levels.len());
        let is_whole = |panel: &Panel| {
            panel.means.len() == series && panel.means.iter().all(|means| means.len() == self.across.1.len())
        };
        if self.panels.is_empty() || !self.panels.iter().all(is_whole) {
            return Err(Error::malformed("each panel needs a place for every series at every level"));
        }
        let means = self.panels.iter().flat_map(|panel| panel.means.iter().flatten().flatten());
        let ends = means.flat_map(|mean| <[f64; 2]>::from(mean.interval().unwrap_or((mean.value, mean.value))));
        let range = axes::range_of(ends);

        let titles = text::longest(self.panels.iter().map(|panel| &*panel.title).chain([&*self.across.0]), NORMAL);
        let least_width = titles.max(if self.panels.len() == 1 { 340.0 } else { 200.0 });
        let categories = Categories::new(&self.across.1, DODGE * series as f64 * 1.6, least_width);
        let stride = categories.width() + PANEL_GAP;

        let mut top = 0.0;
        for row in self.panels.chunks((ROW_WIDTH / stride).max(1.0) as usize) {
            for (column, panel) in row.iter().enumerate() {
                let area = Area::new((column as f64 * stride, top), categories.width(), PANEL_HEIGHT);
                let scale = Scale::up(range, area);
                self.draw_panel(canvas, panel, area, scale, &categories);
                if column == 0 {
                    axes::vertical(canvas, scale, area.left, Side::Left, &self.response);
                }
            }
            top = canvas.bounds().bottom + 3.0 * NORMAL;
        }
        if let Some((name, levels)) = &self.series {
            legend::series(canvas, (canvas.bounds().right + 14.0, 0.0), name, levels);
        }
        Ok(())
    }
}

impl Interaction {
    fn draw_panel(&self, canvas: &mut Canvas, panel: &Panel, area: Area, scale: Scale, categories: &Categories) {
        for (y, _) in scale.ticks() {
            canvas.line((area.left, y), (area.right, y), HAIRLINE, FAINT);
        }
        canvas.outline(area, HAIRLINE, INK);
        categories.draw(canvas, area, &self.across.0);
        if !panel.title.is_empty() {
            canvas.text((area.centre().0, area.top - NORMAL), Text::new(&panel.title, NORMAL, Anchor::Middle));
        }

        for (series, means) in panel.means.iter().enumerate() {
            let colour = palette::series(series);
            let dodge = DODGE * (series as f64 - (panel.means.len() - 1) as f64 / 2.0);
            let place = |level, mean: Mean| (categories.place(level, area) + dodge, scale.place(mean.value));
            let point = |level| Some(place(level, means.get(level).copied()??));
            for (level, mean) in means.iter().enumerate() {
                let Some((x, y)) = point(level) else { continue };
                if let Some(next) = point(level + 1).filter(|_| self.series.is_some()) {
                    canvas.line((x, y), next, SERIES_LINE, colour);
                }
                if let Some((low, high)) = mean.and_then(|mean| mean.interval()) {
                    let ends = [scale.place(low), scale.place(high)];
                    canvas.line((x, ends[0]), (x, ends[1]), 1.0, colour);
                    ends.into_iter().for_each(|end| canvas.line((x - 2.0, end), (x + 2.0, end), 1.0, colour));
                }
                palette::marker(canvas, (x, y), series);
            }
        }
    }
}
