//! Lines of text, measured in the embedded font.

use std::sync::LazyLock;

use ab_glyph::{Font, FontRef, GlyphId, point};

use super::canvas::{Area, Point};

/// Tick labels and legends.
pub const SMALL: f64 = 11.0;
/// Titles of axes and panels.
pub const NORMAL: f64 = 12.0;
/// The height of a line, in font sizes.
pub const LEADING: f64 = 1.25;
/// How far the baseline lies below the middle of a line, in font sizes.
pub const BASELINE: f64 = 0.35;
/// Longer text loses its middle.
const MOST_CHARACTERS: usize = 64;

static FONT: LazyLock<FontRef> =
    LazyLock::new(|| FontRef::try_from_slice(dejavu::sans::regular()).expect("the embedded font is valid"));

/// Which part of a text lies at its position.
#[derive(Clone, Copy)]
pub enum Anchor {
    Start,
    Middle,
    End,
}

pub struct Text {
    pub content: String,
    pub size: f64,
    pub anchor: Anchor,
    /// Whether it reads from the bottom up.
    pub is_turned: bool,
}

impl Text {
    pub fn new(content: &str, size: f64, anchor: Anchor) -> Self {
        // XML cannot hold control characters, even escaped.
        let printable = |c: char| if c.is_control() || matches!(c, '\u{FFFE}' | '\u{FFFF}') { ' ' } else { c };
        let mut characters: Vec<char> = content.chars().map(printable).collect();
        if characters.len() > MOST_CHARACTERS {
            characters.splice(MOST_CHARACTERS / 2..=characters.len() - MOST_CHARACTERS / 2, ['…']);
        }
        Self { content: characters.into_iter().collect(), size, anchor, is_turned: false }
    }

    pub fn turned(self) -> Self {
        Self { is_turned: true, ..self }
    }

    /// Each glyph with its distance from the start, and the whole length.
    fn layout(&self) -> (Vec<(GlyphId, f64)>, f64) {
        let unit = self.size / units_per_em();
        let (mut glyphs, mut length) = (Vec::<(GlyphId, f64)>::new(), 0.0);
        for glyph in self.content.chars().map(|character| FONT.glyph_id(character)) {
            length += glyphs.last().map_or(0.0, |&(before, _)| unit * f64::from(FONT.kern_unscaled(before, glyph)));
            glyphs.push((glyph, length));
            // An SVG viewer takes what this font lacks from another, most often as a full square.
            length += if glyph.0 == 0 { self.size } else { unit * f64::from(FONT.h_advance_unscaled(glyph)) };
        }
        (glyphs, length)
    }

    pub fn length(&self) -> f64 {
        self.layout().1
    }

    /// How far the start lies before the position.
    fn lead(&self) -> f64 {
        match self.anchor {
            Anchor::Start => 0.0,
            Anchor::Middle => self.length() / 2.0,
            Anchor::End => self.length(),
        }
    }

    pub fn area(&self, (x, y): Point) -> Area {
        let (length, height) = (self.length(), LEADING * self.size);
        if self.is_turned {
            Area::new((x - height / 2.0, y + self.lead() - length), height, length)
        } else {
            Area::new((x - self.lead(), y - height / 2.0), length, height)
        }
    }

    /// Reports how much ink covers each pixel, counted from the text's position.
    pub fn rasterise(&self, pixels_per_unit: f64, mut ink: impl FnMut((i32, i32), f32)) {
        let height = self.size * pixels_per_unit * f64::from(FONT.height_unscaled()) / units_per_em();
        let (lead, baseline) = (self.lead(), (BASELINE * self.size * pixels_per_unit).round());
        for (glyph, offset) in self.layout().0 {
            let position = point(((offset - lead) * pixels_per_unit) as f32, baseline as f32);
            let Some(outline) = FONT.outline_glyph(glyph.with_scale_and_position(height as f32, position)) else {
                continue;
            };
            let corner = outline.px_bounds().min;
            outline.draw(|x, y, coverage| {
                let (along, across) = (corner.x as i32 + x as i32, corner.y as i32 + y as i32);
                ink(if self.is_turned { (across, -along) } else { (along, across) }, coverage.min(1.0));
            });
        }
    }
}

fn units_per_em() -> f64 {
    f64::from(FONT.units_per_em().expect("the embedded font has a size"))
}

/// The length of the longest of some texts.
pub fn longest<'a>(texts: impl IntoIterator<Item = &'a str>, size: f64) -> f64 {
    texts.into_iter().map(|text| Text::new(text, size, Anchor::Start).length()).fold(0.0, f64::max)
}
