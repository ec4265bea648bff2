//! Figures, as SVG or PNG.
//!
//! A [`Figure`] draws itself once on a [`Canvas`], which has no edges: the picture is cropped to
//! what was drawn, so nothing is clipped. Text is measured in an embedded font.

mod axes;
mod canvas;
mod critical_difference;
mod distributions;
mod heat_map;
mod interaction;
mod legend;
mod palette;
mod render;
mod series;
mod strip;
mod structure;
mod sweep;
mod text;
mod timeline;

use std::path::Path;

use sectio_core::{Error, Result};

pub use canvas::Canvas;
pub use critical_difference::CriticalDifference;
pub use distributions::Distributions;
pub use heat_map::HeatMap;
pub use interaction::{Interaction, Panel};
pub use series::Guide;
pub use structure::Structure;
pub use sweep::Sweep;
pub use timeline::Timeline;

use crate::files::write_atomic;

/// Something that can be drawn.
pub trait Figure {
    /// Draws it, or says what is wrong with its data.
    fn draw(&self, canvas: &mut Canvas) -> Result<()>;
}

/// Writes a figure as SVG or PNG, according to the path's extension.
pub fn save(figure: &impl Figure, path: impl AsRef<Path>) -> Result<()> {
    let path = path.as_ref();
    let render = match path.extension().map(|extension| extension.to_ascii_lowercase()) {
        Some(extension) if extension == "svg" => render::svg,
        Some(extension) if extension == "png" => render::png,
        _ => return Err(Error::usage("a figure's name must end in .svg or .png").in_file(path)),
    };
    let mut canvas = Canvas::default();
    let bytes = figure.draw(&mut canvas).and_then(|()| render(&canvas)).map_err(|error| error.in_file(path))?;
    write_atomic(path, bytes)
}

/// A figure as SVG and as PNG.
pub(crate) fn svg_and_png(figure: &dyn Figure) -> Result<(Vec<u8>, Vec<u8>)> {
    let mut canvas = Canvas::default();
    figure.draw(&mut canvas)?;
    Ok((render::svg(&canvas)?, render::png(&canvas)?))
}

#[cfg(test)]
mod tests;
