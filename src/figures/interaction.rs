//! The interaction plot: means with their intervals, for each combination of some factors.

use sectio_core::{Error, Result};
use sectio_evaluation::stats::Mean;

use super::axes::{self, Categories, Scale, Side};
use super::canvas::{Area, Canvas};
use super::series::{self, Guide};
use super::text::{self, Anchor, NORMAL, Text};
use super::{Figure, legend};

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
    /// Drawn across every panel.
    pub guide: Option<Guide>,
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
        let range = series::range(means, self.guide.as_ref());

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
        legend::beside(canvas, self.series.as_ref().map(|(name, levels)| (&**name, &**levels)), self.guide.as_ref());
        Ok(())
    }
}

impl Interaction {
    fn draw_panel(&self, canvas: &mut Canvas, panel: &Panel, area: Area, scale: Scale, categories: &Categories) {
        series::background(canvas, area, scale, self.guide.as_ref());
        categories.draw(canvas, area, &self.across.0);
        if !panel.title.is_empty() {
            canvas.text((area.centre().0, area.top - NORMAL), Text::new(&panel.title, NORMAL, Anchor::Middle));
        }

        for (index, means) in panel.means.iter().enumerate() {
            let dodge = DODGE * (index as f64 - (panel.means.len() - 1) as f64 / 2.0);
            let points = means.iter().enumerate().map(|(level, &mean)| (categories.place(level, area) + dodge, mean));
            series::draw(canvas, index, &points.collect::<Vec<_>>(), scale, self.series.is_some());
        }
    }
}
