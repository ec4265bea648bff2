//! The shapes of a figure. Units are CSS pixels, and y grows downwards.

use super::palette::{Colour, INK};
use super::text::Text;

pub(super) type Point = (f64, f64);

/// An upright rectangle.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Area {
    pub left: f64,
    pub top: f64,
    pub right: f64,
    pub bottom: f64,
}

impl Area {
    pub fn new((left, top): Point, width: f64, height: f64) -> Self {
        Self { left, top, right: left + width, bottom: top + height }
    }

    /// The smallest area that holds the points.
    pub fn around(points: &[Point]) -> Self {
        points.iter().map(|&point| Self::new(point, 0.0, 0.0)).reduce(Self::union).unwrap_or_default()
    }

    pub fn width(self) -> f64 {
        self.right - self.left
    }

    pub fn height(self) -> f64 {
        self.bottom - self.top
    }

    pub fn centre(self) -> Point {
        (self.left.midpoint(self.right), self.top.midpoint(self.bottom))
    }

    pub fn grown(self, by: f64) -> Self {
        Self { left: self.left - by, top: self.top - by, right: self.right + by, bottom: self.bottom + by }
    }

    fn union(self, other: Self) -> Self {
        Self {
            left: self.left.min(other.left),
            top: self.top.min(other.top),
            right: self.right.max(other.right),
            bottom: self.bottom.max(other.bottom),
        }
    }
}

pub(super) enum Shape {
    Rectangle(Area, Colour),
    Polygon(Vec<Point>, Colour),
    Disc { centre: Point, radius: f64, colour: Colour },
    Line { ends: [Point; 2], width: f64, colour: Colour },
}

/// A picture that gives the colour at any place, in shares of its width and height.
pub(super) struct Image {
    pub area: Area,
    pub colour_at: Box<dyn Fn(f64, f64) -> Colour>,
}

/// What a figure has drawn. Images lie under shapes, and shapes under text.
#[derive(Default)]
pub struct Canvas {
    pub(super) images: Vec<Image>,
    pub(super) shapes: Vec<Shape>,
    pub(super) texts: Vec<(Point, Text)>,
    bounds: Option<Area>,
}

impl Canvas {
    /// The area of everything so far, beside which more can go without overlap.
    pub(super) fn bounds(&self) -> Area {
        self.bounds.unwrap_or_default()
    }

    fn cover(&mut self, area: Area) {
        self.bounds = Some(self.bounds.map_or(area, |bounds| bounds.union(area)));
    }

    pub(super) fn rectangle(&mut self, area: Area, colour: Colour) {
        self.cover(area);
        self.shapes.push(Shape::Rectangle(area, colour));
    }

    pub(super) fn polygon(&mut self, corners: Vec<Point>, colour: Colour) {
        self.cover(Area::around(&corners));
        self.shapes.push(Shape::Polygon(corners, colour));
    }

    pub(super) fn disc(&mut self, centre: Point, radius: f64, colour: Colour) {
        self.cover(Area::around(&[centre]).grown(radius));
        self.shapes.push(Shape::Disc { centre, radius, colour });
    }

    pub(super) fn line(&mut self, from: Point, to: Point, width: f64, colour: Colour) {
        let area = Area::around(&[from, to]).grown(width / 2.0);
        if from.0 == to.0 || from.1 == to.1 {
            // As a rectangle it keeps sharp edges in a bitmap.
            return self.rectangle(area, colour);
        }
        self.cover(area);
        self.shapes.push(Shape::Line { ends: [from, to], width, colour });
    }

    pub(super) fn dashes(&mut self, from: Point, to: Point) {
        // An odd number of steps starts and ends with a dash.
        let steps = ((to.0 - from.0).hypot(to.1 - from.1) / 4.5) as usize | 1;
        let at = |step: usize| {
            let share = step as f64 / steps as f64;
            (from.0 + share * (to.0 - from.0), from.1 + share * (to.1 - from.1))
        };
        (0..steps).step_by(2).for_each(|step| self.line(at(step), at(step + 1), 1.0, INK));
    }

    pub(super) fn outline(&mut self, Area { left, top, right, bottom }: Area, width: f64, colour: Colour) {
        let corners = [(left, top), (right, top), (right, bottom), (left, bottom), (left, top)];
        corners.windows(2).for_each(|side| self.line(side[0], side[1], width, colour));
    }

    pub(super) fn image(&mut self, area: Area, colour_at: impl Fn(f64, f64) -> Colour + 'static) {
        self.cover(area);
        self.images.push(Image { area, colour_at: Box::new(colour_at) });
    }

    /// Writes one line of text, with the middle of its height at `at`.
    pub(super) fn text(&mut self, at: Point, text: Text) {
        self.cover(text.area(at));
        self.texts.push((at, text));
    }
}
