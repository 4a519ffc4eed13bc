//! The marks that a chart is made of.

use super::layout::Pixel;
use super::text::{SIZE, font};
use crate::{Series, Style};
use plotters::coord::Shift;
use plotters::element::DashedPathElement;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

pub(super) const INK: RGBColor = RGBColor(0x22, 0x22, 0x22);
pub(super) const GRID: RGBColor = RGBColor(0xe4, 0xe4, 0xe4);
const GUIDE: RGBColor = RGBColor(0x77, 0x77, 0x77);
/// Okabe and Ito's colours for colour-blind readers. Neighbours differ in lightness, for grey print.
const COLOURS: [RGBColor; 8] = [
    RGBColor(0x00, 0x4f, 0x82),
    RGBColor(0xe6, 0x9f, 0x00),
    RGBColor(0x00, 0x7f, 0x5c),
    RGBColor(0x8f, 0xd0, 0xf5),
    RGBColor(0xb5, 0x44, 0x00),
    RGBColor(0xe0, 0xa3, 0xc6),
    RGBColor(0x22, 0x22, 0x22),
    RGBColor(0xd0, 0xd0, 0xd0),
];

pub(super) type Drawn<B> = Result<(), DrawingAreaErrorKind<<B as DrawingBackend>::ErrorType>>;

/// What shows on a colour.
pub(super) fn contrast(RGBColor(red, green, blue): RGBColor) -> RGBColor {
    let lightness = 3 * u32::from(red) + 6 * u32::from(green) + u32::from(blue);
    if lightness > 1300 { INK } else { WHITE }
}

pub(super) struct Canvas<B: DrawingBackend> {
    pub area: DrawingArea<B, Shift>,
    /// The device's pixels for each of the layout's.
    pub scale: i32,
    pub is_printed: bool,
}

impl<B: DrawingBackend> Canvas<B> {
    fn scaled(&self, points: impl IntoIterator<Item = Pixel>) -> Vec<Pixel> {
        points.into_iter().map(|(x, y)| (x * self.scale, y * self.scale)).collect()
    }

    pub fn write(
        &self,
        text: &str,
        (x, y): Pixel,
        size: i32,
        anchor: HPos,
        ink: RGBColor,
    ) -> Drawn<B> {
        let style = font(size * self.scale).color(&ink).pos(Pos::new(anchor, VPos::Center));
        self.area.draw_text(text, &style, (x * self.scale, y * self.scale))
    }

    /// Lines of text, of which the first is at `at`.
    pub fn lines(&self, lines: &[String], (x, y): Pixel, anchor: HPos) -> Drawn<B> {
        let mut rows = (y..).step_by(SIZE as usize).zip(lines);
        rows.try_for_each(|(y, line)| self.write(line, (x, y), SIZE, anchor, INK))
    }

    /// The same, reading upwards.
    pub fn upright(&self, lines: &[String], (x, y): Pixel, anchor: HPos) -> Drawn<B> {
        let turned = font(SIZE * self.scale).transform(FontTransform::Rotate270);
        let style = turned.color(&INK).pos(Pos::new(anchor, VPos::Center));
        let mut columns = (x..).step_by(SIZE as usize).zip(lines);
        columns.try_for_each(|(x, line)| {
            self.area.draw_text(line, &style, (x * self.scale, y * self.scale))
        })
    }

    pub fn line(&self, points: impl IntoIterator<Item = Pixel>, colour: RGBColor) -> Drawn<B> {
        self.area
            .draw(&PathElement::new(self.scaled(points), colour.stroke_width(self.scale as u32)))
    }

    pub fn fill(&self, corners: [Pixel; 2], colour: RGBColor) -> Drawn<B> {
        let corners = self.scaled(corners);
        self.area.draw(&Rectangle::new([corners[0], corners[1]], colour.filled()))
    }

    /// Each series has its own shape as well as its own colour.
    pub fn marker(&self, (x, y): Pixel, index: usize, radius: i32) -> Drawn<B> {
        let (x, y, r) = (x * self.scale, y * self.scale, radius * self.scale);
        let (fill, rim) = (COLOURS[index % COLOURS.len()].filled(), INK.stroke_width(1));
        let corners = match index % 5 {
            0 => {
                let mut circles =
                    [fill, rim].map(|style| Circle::new((x, y), r - 1, style)).into_iter();
                return circles.try_for_each(|circle| self.area.draw(&circle));
            }
            1 => vec![(-4, -4), (4, -4), (4, 4), (-4, 4)],
            2 => vec![(0, -6), (6, 5), (-6, 5)],
            3 => vec![(0, -6), (6, 0), (0, 6), (-6, 0)],
            _ => vec![(0, 6), (6, -5), (-6, -5)],
        };
        let closed = corners.iter().chain(corners.first());
        let corners: Vec<_> = closed.map(|(dx, dy)| (x + dx * r / 5, y + dy * r / 5)).collect();
        self.area.draw(&Polygon::new(corners.clone(), fill))?;
        self.area.draw(&PathElement::new(corners, rim))
    }

    /// In print, colours that are alike in grey differ in their hatching.
    pub fn bar(
        &self,
        corners @ [(left, top), (right, bottom)]: [Pixel; 2],
        index: usize,
    ) -> Drawn<B> {
        let colour = COLOURS[index % COLOURS.len()];
        self.fill(corners, colour)?;
        let (top, bottom) = (top.min(bottom), top.max(bottom));
        let (wide, high) = (right - left, bottom - top);
        for along in (4..wide + high).step_by(8).filter(|_| self.is_printed) {
            let [(x0, y0), (x1, y1)] = [
                (along.min(wide), (along - wide).max(0)),
                ((along - high).max(0), along.min(high)),
            ];
            let ends = match index % COLOURS.len() {
                2 | 7 => [(left + x0, top + y0), (left + x1, top + y1)],
                4 => [(right - x0, top + y0), (right - x1, top + y1)],
                3 | 6 if along < wide => [(left + along, top), (left + along, bottom)],
                5 if along < high => [(left, top + along), (right, top + along)],
                _ => break,
            };
            self.line(ends, contrast(colour))?;
        }
        self.line([(left, top), (right, top), (right, bottom), (left, bottom), (left, top)], INK)
    }

    /// Draws a series, or its sample in the legend, through `points`.
    pub fn stroke(&self, series: &Series, index: usize, points: Vec<Pixel>) -> Drawn<B> {
        let (points, scale) = (self.scaled(points), self.scale);
        let colour = COLOURS[index % COLOURS.len()];
        match series.style {
            Style::Guide => {
                let (dash, style) = (2 + 5 * (index as i32 % 3), GUIDE.stroke_width(scale as u32));
                self.area.draw(&DashedPathElement::new(points, dash * scale, 4 * scale, style))
            }
            Style::Line => {
                // A pale line would vanish in grey.
                let is_pale = self.is_printed && contrast(colour) == INK;
                let colour = if is_pale { GUIDE } else { colour };
                self.area.draw(&PathElement::new(points, colour.stroke_width(2 * scale as u32)))
            }
            _ => Ok(()),
        }
    }
}
