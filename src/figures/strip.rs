//! Sections as a strip of coloured blocks.

use std::collections::HashMap;

use sectio_core::{SectionName, Segmentation};

use super::axes::{HAIRLINE, Scale};
use super::canvas::{Area, Canvas};
use super::palette::{self, FAINT, INK};
use super::text::{Anchor, SMALL, Text};

pub fn draw(
    canvas: &mut Canvas,
    area: Area,
    time: Scale,
    title: &str,
    sections: &Segmentation,
    names: &[Option<SectionName>],
) {
    let is_labelled = sections.is_labelled();
    let mut numbers = HashMap::new();
    for (index, segment) in sections.segments().enumerate() {
        let block = Area { left: time.place(segment.start), right: time.place(segment.end), ..area };
        let next = numbers.len();
        let number = *numbers.entry(segment.label).or_insert(next);
        canvas.rectangle(block, if is_labelled { palette::tint(number) } else { FAINT });
        canvas.line((block.left, block.top), (block.left, block.bottom), HAIRLINE, INK);

        let name = names.get(index).copied().flatten().map(SectionName::as_str);
        let captions = name.into_iter().chain(is_labelled.then_some(segment.label));
        let fits = |caption: &Text| caption.length() + 2.0 <= block.width();
        if let Some(caption) = captions.map(|caption| Text::new(caption, SMALL, Anchor::Middle)).find(fits) {
            canvas.text(block.centre(), caption);
        }
    }
    canvas.outline(area, HAIRLINE, INK);
    canvas.text((area.left - 7.0, area.centre().1), Text::new(title, SMALL, Anchor::End));
}
