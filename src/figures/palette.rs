//! Colours that colour-blind readers can tell apart, and markers that need no colour at all.

use std::f64::consts::TAU;

use plotters::style::RGBColor as Rgb;

use super::canvas::{Canvas, Point};

pub type Colour = Rgb;

pub const WHITE: Colour = Rgb(255, 255, 255);
pub const INK: Colour = Rgb(34, 34, 34);
pub const FAINT: Colour = Rgb(228, 228, 228);
pub const ACCENT: Colour = Rgb(213, 94, 0);

/// Okabe and Ito's palette, with grey for the yellow that vanishes on white.
const SERIES: [Colour; 8] = [
    Rgb(0, 114, 178),
    Rgb(230, 159, 0),
    Rgb(0, 158, 115),
    ACCENT,
    Rgb(204, 121, 167),
    Rgb(86, 180, 233),
    INK,
    Rgb(140, 140, 140),
];

pub fn series(index: usize) -> Colour {
    SERIES[index % SERIES.len()]
}

/// A series' colour, light enough to write on. Each round through the palette is paler.
pub fn tint(index: usize) -> Colour {
    mix(WHITE, series(index), [0.5, 0.3, 0.15][index / SERIES.len() % 3])
}

/// From white at 0 to dark blue at 1, darkening evenly.
pub fn shade(value: f64) -> Colour {
    const STOPS: [Colour; 5] = [WHITE, Rgb(198, 219, 239), Rgb(107, 174, 214), Rgb(33, 113, 181), Rgb(8, 40, 90)];
    let position = value.clamp(0.0, 1.0) * (STOPS.len() - 1) as f64;
    let below = (position as usize).min(STOPS.len() - 2);
    mix(STOPS[below], STOPS[below + 1], position - below as f64)
}

fn mix(from: Colour, to: Colour, share: f64) -> Colour {
    let channel = |from: u8, to: u8| (f64::from(from) + share * (f64::from(to) - f64::from(from)) + 0.5) as u8;
    Rgb(channel(from.0, to.0), channel(from.1, to.1), channel(from.2, to.2))
}

#[derive(Clone, Copy)]
enum Marker {
    Disc,
    /// `turn` is the share of a circle by which the first corner lies clockwise of the top.
    /// The corners take the two radii by turns.
    Polygon {
        corners: usize,
        turn: f64,
        radii: [f64; 2],
    },
}

/// Seven markers against eight colours tell 56 series apart.
const MARKERS: [Marker; 7] = [
    Marker::Disc,
    Marker::Polygon { corners: 4, turn: 0.125, radii: [4.6; 2] },
    Marker::Polygon { corners: 3, turn: 0.0, radii: [5.0; 2] },
    Marker::Polygon { corners: 4, turn: 0.0, radii: [4.6; 2] },
    Marker::Polygon { corners: 3, turn: 0.5, radii: [5.0; 2] },
    Marker::Polygon { corners: 10, turn: 0.0, radii: [5.4, 2.4] },
    Marker::Polygon { corners: 8, turn: 0.125, radii: [5.4, 2.0] },
];

/// Draws a series' marker in its colour.
pub fn marker(canvas: &mut Canvas, (x, y): Point, index: usize) {
    let Marker::Polygon { corners, turn, radii } = MARKERS[index % MARKERS.len()] else {
        return canvas.disc((x, y), 3.6, series(index));
    };
    let corner = |number: usize| {
        let (sin, cos) = (TAU * (turn + number as f64 / corners as f64)).sin_cos();
        (x + radii[number % 2] * sin, y - radii[number % 2] * cos)
    };
    canvas.polygon((0..corners).map(corner).collect(), series(index));
}
