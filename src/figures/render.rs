//! From a canvas to the bytes of a file.

use std::fmt::Display;

use base64::prelude::{BASE64_STANDARD, Engine};
use plotters::prelude::{BitMapBackend, Color, DrawingBackend, IntoFont, SVGBackend};
use plotters::style::FontTransform;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use sectio_core::{Error, Result};

use super::canvas::{Area, Canvas, Image, Point, Shape};
use super::palette::INK;
use super::text::{Anchor, BASELINE, Text};

/// plotters counts in whole pixels. Three to a unit are fine enough, and give a PNG 288 dpi.
const PIXELS_PER_UNIT: f64 = 3.0;
const UNITS_PER_METRE: f64 = 96.0 / 0.0254;
const MARGIN: f64 = 6.0;
/// In units. A bitmap of this size takes 160 MB.
const LONGEST_SIDE: f64 = 2400.0;

/// The part of a canvas that was drawn on, in pixels.
struct Page(Area);

impl Page {
    fn new(canvas: &Canvas) -> Result<Self> {
        let area = canvas.bounds().grown(MARGIN);
        if area.width().max(area.height()) > LONGEST_SIDE {
            return Err(Error::over_limit(format!(
                "the figure would measure {:.0} × {:.0}, and the limit is {LONGEST_SIDE} a side; show fewer levels",
                area.width(),
                area.height()
            )));
        }
        Ok(Self(area))
    }

    fn pixel(&self, (x, y): Point) -> (i32, i32) {
        (pixels(x - self.0.left) as i32, pixels(y - self.0.top) as i32)
    }

    fn size(&self) -> (u32, u32) {
        size_of(self.0)
    }

    fn draw_shapes(&self, backend: &mut impl DrawingBackend, shapes: &[Shape]) -> Result<()> {
        let draw = |shape: &Shape| match shape {
            Shape::Rectangle(area, colour) => {
                // The size is rounded apart from the corner, so that equal lines look equal.
                let ((left, top), (width, height)) = (self.pixel((area.left, area.top)), size_of(*area));
                backend.draw_rect((left, top), (left + width as i32, top + height as i32), &colour.filled(), true)
            }
            Shape::Polygon(corners, colour) => {
                backend.fill_polygon(corners.iter().map(|&corner| self.pixel(corner)), &colour.filled())
            }
            Shape::Disc { centre, radius, colour } => {
                backend.draw_circle(self.pixel(*centre), pixels(*radius), &colour.filled(), true)
            }
            Shape::Line { ends, width, colour } => {
                backend.draw_path(ends.map(|end| self.pixel(end)), &colour.stroke_width(pixels(*width)))
            }
        };
        shapes.iter().try_for_each(draw).map_err(cannot_draw)
    }
}

fn pixels(length: f64) -> u32 {
    (length * PIXELS_PER_UNIT).round() as u32
}

fn size_of(area: Area) -> (u32, u32) {
    (pixels(area.width()), pixels(area.height()))
}

fn cannot_draw(cause: impl Display) -> Error {
    Error::failed(format!("cannot draw the figure: {cause}"))
}

pub fn png(canvas: &Canvas) -> Result<Vec<u8>> {
    let page = Page::new(canvas)?;
    let (width, height) = page.size();
    let mut rgb = vec![u8::MAX; 3 * width as usize * height as usize];
    let mut backend = BitMapBackend::with_buffer(&mut rgb, (width, height));
    for image in &canvas.images {
        let (corner, size) = (page.pixel((image.area.left, image.area.top)), size_of(image.area));
        backend.blit_bitmap(corner, size, &sample(image, size)).map_err(cannot_draw)?;
    }
    page.draw_shapes(&mut backend, &canvas.shapes)?;
    // plotters' own glyphs lose their side bearings, which spaces the letters unevenly.
    for (at, text) in &canvas.texts {
        let (x, y) = page.pixel(*at);
        text.rasterise(PIXELS_PER_UNIT, |(right, down), coverage| {
            let ink = INK.mix(coverage.into()).to_backend_color();
            backend.draw_pixel((x + right, y + down), ink).expect("a bitmap in memory takes any pixel");
        });
    }
    drop(backend);
    encode_png(&rgb, (width, height))
}

pub fn svg(canvas: &Canvas) -> Result<Vec<u8>> {
    let page = Page::new(canvas)?;
    let mut drawn = String::new();
    let mut backend = SVGBackend::with_string(&mut drawn, page.size());
    page.draw_shapes(&mut backend, &canvas.shapes)?;
    canvas.texts.iter().try_for_each(|(at, text)| write_text(&mut backend, &page, *at, text))?;
    backend.present().map_err(cannot_draw)?;
    drop(backend);

    // plotters' first line gives way to one with the true size, a background, and compact images.
    let ((width, height), (_, body)) = (page.size(), drawn.split_once('\n').unwrap_or_default());
    let mut svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" xmlns:xlink=\"http://www.w3.org/1999/xlink\" \
         width=\"{:.0}\" height=\"{:.0}\" viewBox=\"0 0 {width} {height}\">\n\
         <rect width=\"{width}\" height=\"{height}\" fill=\"white\"/>\n",
        page.0.width(),
        page.0.height()
    );
    for image in &canvas.images {
        let ((x, y), (width, height)) = (page.pixel((image.area.left, image.area.top)), size_of(image.area));
        let coarser = ((width * 2).div_ceil(3), (height * 2).div_ceil(3));
        let data = BASE64_STANDARD.encode(encode_png(&sample(image, coarser), coarser)?);
        svg += &format!(
            "<image x=\"{x}\" y=\"{y}\" width=\"{width}\" height=\"{height}\" preserveAspectRatio=\"none\" \
             xlink:href=\"data:image/png;base64,{data}\"/>\n"
        );
    }
    Ok((svg + body).into_bytes())
}

fn write_text(backend: &mut SVGBackend, page: &Page, (x, y): Point, text: &Text) -> Result<()> {
    // plotters divides font sizes by this, and sets the baseline half an x-height below the position.
    const SIZE_FACTOR: f64 = 1.24;
    const HALF_X_HEIGHT: f64 = 0.273;
    let shift = (BASELINE - HALF_X_HEIGHT) * text.size;
    let (at, transform) =
        if text.is_turned { ((x + shift, y), FontTransform::Rotate270) } else { ((x, y + shift), FontTransform::None) };
    let anchor = match text.anchor {
        Anchor::Start => HPos::Left,
        Anchor::Middle => HPos::Center,
        Anchor::End => HPos::Right,
    };
    let font = ("DejaVu Sans, Verdana, sans-serif", text.size * PIXELS_PER_UNIT * SIZE_FACTOR).into_font();
    let style = font.transform(transform).color(&INK).pos(Pos::new(anchor, VPos::Center));
    backend.draw_text(&text.content, &style, page.pixel(at)).map_err(cannot_draw)
}

/// The image's red, green and blue at the middle of each pixel.
fn sample(image: &Image, (width, height): (u32, u32)) -> Vec<u8> {
    let middles = |count: u32| (0..count).map(move |index| (f64::from(index) + 0.5) / f64::from(count));
    let mut rgb = Vec::with_capacity(3 * width as usize * height as usize);
    for down in middles(height) {
        middles(width).for_each(|across| rgb.extend(<[u8; 3]>::from((image.colour_at)(across, down).rgb())));
    }
    rgb
}

fn encode_png(rgb: &[u8], (width, height): (u32, u32)) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width, height);
    let density = (PIXELS_PER_UNIT * UNITS_PER_METRE) as u32;
    encoder.set_pixel_dims(Some(png::PixelDimensions { xppu: density, yppu: density, unit: png::Unit::Meter }));
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_compression(png::Compression::Fast);
    encoder.set_filter(png::FilterType::Up);
    encoder.write_header().and_then(|mut writer| writer.write_image_data(rgb)).map_err(cannot_draw)?;
    Ok(bytes)
}
