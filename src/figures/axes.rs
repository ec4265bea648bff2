//! Scales from data to the canvas, and their axes.

use super::canvas::{Area, Canvas};
use super::palette::INK;
use super::text::{self, Anchor, LEADING, NORMAL, SMALL, Text};

pub const HAIRLINE: f64 = 0.7;
const TICK: f64 = 4.0;
/// From an axis to its labels.
const LABEL_GAP: f64 = 7.0;

/// A linear map from a range of values to a stretch of the canvas.
#[derive(Clone, Copy)]
pub struct Scale {
    values: (f64, f64),
    places: (f64, f64),
}

impl Scale {
    /// Rising values from left to right.
    pub fn across(values: (f64, f64), area: Area) -> Self {
        Self { values, places: (area.left, area.right) }
    }

    /// Rising values from bottom to top.
    pub fn up(values: (f64, f64), area: Area) -> Self {
        Self { values, places: (area.bottom, area.top) }
    }

    pub fn place(self, value: f64) -> f64 {
        let share = (value - self.values.0) / (self.values.1 - self.values.0);
        self.places.0 + share * (self.places.1 - self.places.0)
    }

    /// The place and the label of each round value.
    pub fn ticks(self) -> Vec<(f64, String)> {
        self.ticks_every(round_step(self.values.1 - self.values.0))
    }

    /// The same for whole numbers, and twice as close.
    pub fn whole_ticks(self) -> Vec<(f64, String)> {
        self.ticks_every(round_step((self.values.1 - self.values.0) / 2.0).max(1.0))
    }

    fn ticks_every(self, step: f64) -> Vec<(f64, String)> {
        let (low, high) = self.values;
        let decimals = (-step.log10()).ceil().max(0.0) as usize;
        let multiples = (low / step - 1e-9).ceil() as i64..=(high / step + 1e-9).floor() as i64;
        multiples.map(|k| k as f64 * step).map(|value| (self.place(value), format!("{value:.decimals$}"))).collect()
    }

    fn middle(self) -> f64 {
        self.places.0.midpoint(self.places.1)
    }
}

/// The smallest of 1, 2 or 5 times a power of ten that divides a span into at most seven parts.
fn round_step(span: f64) -> f64 {
    let least = span / 7.0;
    let power = 10_f64.powf(least.log10().floor());
    power * [1.0, 2.0, 5.0].into_iter().find(|factor| factor * power >= least).unwrap_or(10.0)
}

/// A range that holds the values with a little room around them.
pub fn range_of(values: impl Iterator<Item = f64>) -> (f64, f64) {
    let (low, high) = values.map(|v| (v, v)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or((0.0, 1.0));
    let room = (0.06 * (high - low)).max(0.005 * high.abs().max(1.0));
    (low - room, high + room)
}

/// The side of a vertical axis on which its labels stand.
#[derive(Clone, Copy)]
pub enum Side {
    Left,
    Right,
}

pub fn vertical(canvas: &mut Canvas, scale: Scale, x: f64, side: Side, title: &str) {
    let (outwards, anchor) = match side {
        Side::Left => (-1.0, Anchor::End),
        Side::Right => (1.0, Anchor::Start),
    };
    let ticks = scale.ticks();
    for (y, label) in &ticks {
        canvas.line((x, *y), (x + outwards * TICK, *y), HAIRLINE, INK);
        canvas.text((x + outwards * LABEL_GAP, *y), Text::new(label, SMALL, anchor));
    }
    let labels = text::longest(ticks.iter().map(|(_, label)| &**label), SMALL);
    let title_at = (x + outwards * (LABEL_GAP + labels + NORMAL + 2.0), scale.middle());
    canvas.text(title_at, Text::new(title, NORMAL, Anchor::Middle).turned());
}

pub fn horizontal(canvas: &mut Canvas, scale: Scale, y: f64, title: &str) {
    horizontal_with(canvas, scale, scale.ticks(), y, title);
}

/// With the given ticks, from left to right. One that would crowd its neighbour gets no label.
pub fn horizontal_with(canvas: &mut Canvas, scale: Scale, ticks: Vec<(f64, String)>, y: f64, title: &str) {
    let mut taken = f64::NEG_INFINITY;
    for (x, label) in ticks {
        canvas.line((x, y), (x, y + TICK), HAIRLINE, INK);
        let (at, label) = ((x, y + LABEL_GAP + SMALL / 2.0), Text::new(&label, SMALL, Anchor::Middle));
        if label.area(at).left > taken + 5.0 {
            taken = label.area(at).right;
            canvas.text(at, label);
        }
    }
    canvas.text((scale.middle(), y + LABEL_GAP + SMALL + NORMAL), Text::new(title, NORMAL, Anchor::Middle));
}

/// A horizontal axis of names, each in a slot wide enough for it.
pub struct Categories<'a> {
    names: &'a [String],
    slot: f64,
    /// Names that would make the axis too long are turned. Others get a line for each word.
    is_turned: bool,
}

impl<'a> Categories<'a> {
    /// Slots are at least `least_slot` wide, and together at least `least_width`.
    pub fn new(names: &'a [String], least_slot: f64, least_width: f64) -> Self {
        const LONGEST_AXIS: f64 = 820.0;
        const MOST_LINES: usize = 4;
        let count = names.len().max(1) as f64;
        let least_slot = least_slot.max(least_width / count).max(LEADING * SMALL + 1.0);
        let wrapped = text::longest(names.iter().flat_map(|name| name.split_whitespace()), SMALL) + 10.0;
        let is_wordy = names.iter().any(|name| name.split_whitespace().count() > MOST_LINES);
        let is_turned = is_wordy || wrapped > least_slot.max(LONGEST_AXIS / count);
        Self { names, slot: if is_turned { least_slot } else { least_slot.max(wrapped) }, is_turned }
    }

    pub fn width(&self) -> f64 {
        self.slot * self.names.len() as f64
    }

    /// The middle of a name's slot.
    pub fn place(&self, index: usize, area: Area) -> f64 {
        area.left + (index as f64 + 0.5) * self.slot
    }

    /// Draws the axis under an area.
    pub fn draw(&self, canvas: &mut Canvas, area: Area, title: &str) {
        let top = area.bottom + LABEL_GAP;
        let mut depth: f64 = 0.0;
        for (index, name) in self.names.iter().enumerate() {
            let x = self.place(index, area);
            canvas.line((x, area.bottom), (x, area.bottom + TICK), HAIRLINE, INK);
            if self.is_turned {
                let label = Text::new(name, SMALL, Anchor::End).turned();
                depth = depth.max(label.length());
                canvas.text((x, top), label);
                continue;
            }
            for (line, word) in name.split_whitespace().enumerate() {
                let middle = SMALL * (0.5 + LEADING * line as f64);
                depth = depth.max(middle + SMALL / 2.0);
                canvas.text((x, top + middle), Text::new(word, SMALL, Anchor::Middle));
            }
        }
        canvas.text((area.centre().0, top + depth + NORMAL + 2.0), Text::new(title, NORMAL, Anchor::Middle));
    }
}
