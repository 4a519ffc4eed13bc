//! Draws a [`Chart`] with `plotters`.

use crate::{Chart, Series, Style};
use cellsim_files::{Error, Result};
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

const SIZE: (u32, u32) = (900, 440);
/// The PNG has this many pixels for each of the SVG's, so that it is sharp on a slide.
const PNG_SCALE: u32 = 2;
const FONT: &str = "DejaVu Sans";
const INK: RGBColor = RGBColor(0x22, 0x22, 0x22);
const GRID: RGBColor = RGBColor(0xe4, 0xe4, 0xe4);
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

type Pixel = (i32, i32);
type Drawn<B> = std::result::Result<(), DrawingAreaErrorKind<<B as DrawingBackend>::ErrorType>>;

fn register_font() -> Result<()> {
    plotters::style::register_font(FONT, FontStyle::Normal, dejavu::sans::regular())
        .map_err(|_| Error::host("the built-in font could not be loaded"))
}

pub(crate) fn svg(chart: &Chart) -> Result<String> {
    register_font()?;
    let mut text = String::new();
    draw(chart, SVGBackend::with_string(&mut text, SIZE).into_drawing_area(), 1)
        .map_err(Error::host)?;
    Ok(text.replace(&format!("\"{FONT}\""), &format!("\"{FONT}, Verdana, sans-serif\"")))
}

pub(crate) fn png(chart: &Chart) -> Result<Vec<u8>> {
    register_font()?;
    let (width, height) = (SIZE.0 * PNG_SCALE, SIZE.1 * PNG_SCALE);
    let (mut pixels, mut file) = (vec![0; (3 * width * height) as usize], Vec::new());
    let area = BitMapBackend::with_buffer(&mut pixels, (width, height)).into_drawing_area();
    draw(chart, area, PNG_SCALE as i32).map_err(Error::host)?;
    let mut encoder = png::Encoder::new(&mut file, width, height);
    encoder.set_color(png::ColorType::Rgb);
    encoder
        .write_header()
        .and_then(|mut writer| writer.write_image_data(&pixels))
        .map_err(Error::host)?;
    Ok(file)
}

/// A range of values, with round ticks, laid along a range of pixels.
struct Axis {
    log: bool,
    ends: (f64, f64),
    pixels: (i32, i32),
    ticks: Vec<(f64, String)>,
}

fn tick_label(value: f64) -> String {
    let suffixes = [(1e9, "G"), (1e6, "M"), (1e3, "k")];
    let (size, suffix) = suffixes
        .into_iter()
        .find(|(size, _)| value.abs() >= f64::max(*size, 1e4))
        .unwrap_or((1.0, ""));
    format!("{:.9}", value / size).trim_end_matches('0').trim_end_matches('.').to_owned() + suffix
}

impl Axis {
    fn numeric(values: &[f64], log: bool, from_zero: bool) -> Axis {
        let usable =
            values.iter().copied().filter(|value| value.is_finite() && (!log || *value > 0.0));
        let (least, most) = (
            usable.clone().reduce(f64::min).unwrap_or(1.0),
            usable.reduce(f64::max).unwrap_or(1.0),
        );
        let (ends, ticks): (_, Vec<f64>) = if log {
            let (low, high) =
                (least.log10() - if from_zero { 0.2 } else { 0.08 }, most.log10() + 0.08);
            let steps: &[f64] = if high - low < 3.0 { &[1.0, 2.0, 5.0] } else { &[1.0] };
            let decades =
                (low.floor() as i32..=high.ceil() as i32).step_by(1 + (high - low) as usize / 10);
            let ticks =
                decades.flat_map(|power| steps.iter().map(move |step| step * 10f64.powi(power)));
            ((low, high), ticks.filter(|tick| (low..=high).contains(&tick.log10())).collect())
        } else {
            let least = if from_zero { least.min(0.0) } else { least };
            let span = if most > least { most - least } else { most.abs().max(1.0) };
            let unit = 10f64.powf((span / 8.0).log10().floor());
            let whole = values.iter().all(|value| value.fract() == 0.0);
            let step = [1.0, 2.0, 5.0, 10.0]
                .map(|step| step * unit)
                .into_iter()
                .find(|step| span / step <= 8.5)
                .unwrap_or(unit);
            let step = if whole { step.max(1.0) } else { step };
            let ends = (
                if from_zero && least == 0.0 { 0.0 } else { least - span * 0.04 },
                least + span * 1.04,
            );
            (
                ends,
                ((ends.0 / step).ceil() as i64..=(ends.1 / step).floor() as i64)
                    .map(|index| index as f64 * step)
                    .collect(),
            )
        };
        Axis {
            log,
            ends,
            pixels: (0, 1),
            ticks: ticks.into_iter().map(|tick| (tick, tick_label(tick))).collect(),
        }
    }

    fn named(names: &[String]) -> Axis {
        let ticks = (0..).map(f64::from).zip(names.iter().cloned()).collect();
        Axis { log: false, ends: (-0.5, names.len() as f64 - 0.5), pixels: (0, 1), ticks }
    }

    fn pixel(&self, value: f64) -> i32 {
        let along = if self.log { value.max(f64::MIN_POSITIVE).log10() } else { value };
        let share = ((along - self.ends.0) / (self.ends.1 - self.ends.0)).clamp(0.0, 1.0);
        self.pixels.0 + (share * f64::from(self.pixels.1 - self.pixels.0)).round() as i32
    }
}

/// Breaks text into lines of about `width` characters.
fn wrap(text: &str, width: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        match lines.last_mut() {
            Some(line) if line.chars().count() + word.chars().count() < width => {
                *line += &format!(" {word}")
            }
            _ => lines.push(word.into()),
        }
    }
    lines
}

struct Canvas<B: DrawingBackend> {
    area: DrawingArea<B, Shift>,
    scale: i32,
}

impl<B: DrawingBackend> Canvas<B> {
    fn font(&self, size: i32) -> FontDesc<'static> {
        (FONT, size * self.scale).into_font()
    }

    fn text(&self, text: &str, at: Pixel, size: i32, anchor: HPos) -> Drawn<B> {
        self.area.draw_text(
            text,
            &self.font(size).color(&INK).pos(Pos::new(anchor, VPos::Center)),
            at,
        )
    }

    fn line(&self, points: Vec<Pixel>, colour: RGBColor, width: i32) -> Drawn<B> {
        self.area.draw(&PathElement::new(points, colour.stroke_width((width * self.scale) as u32)))
    }

    /// Each series has its own shape as well as its own colour.
    fn marker(&self, (x, y): Pixel, index: usize, radius: i32) -> Drawn<B> {
        let (r, fill) = (radius * self.scale, COLOURS[index % COLOURS.len()].filled());
        let corners = match index % 5 {
            0 => return self.area.draw(&Circle::new((x, y), r - self.scale / 2, fill)),
            1 => vec![(-4, -4), (4, -4), (4, 4), (-4, 4)],
            2 => vec![(0, -6), (6, 5), (-6, 5)],
            3 => vec![(0, -6), (6, 0), (0, 6), (-6, 0)],
            _ => vec![(0, 6), (6, -5), (-6, -5)],
        };
        self.area.draw(&Polygon::new(
            corners
                .into_iter()
                .map(|(dx, dy)| (x + dx * r / 5, y + dy * r / 5))
                .collect::<Vec<_>>(),
            fill,
        ))
    }

    fn bar(&self, corners: [Pixel; 2], index: usize) -> Drawn<B> {
        self.area.draw(&Rectangle::new(corners, COLOURS[index % COLOURS.len()].filled()))?;
        self.area.draw(&Rectangle::new(corners, INK.mix(0.5).stroke_width(1)))
    }

    /// Draws a series, or its key in the legend, through `points`.
    fn stroke(&self, series: &Series, index: usize, points: Vec<Pixel>) -> Drawn<B> {
        match series.style {
            Style::Guide => {
                let style = GUIDE.stroke_width(self.scale as u32);
                let dash = (3 + 5 * (index as i32 % 3)) * self.scale;
                self.area.draw(&plotters::element::DashedPathElement::new(
                    points,
                    dash,
                    4 * self.scale,
                    style,
                ))
            }
            Style::Line => self.line(points, COLOURS[index % COLOURS.len()], 2),
            _ => Ok(()),
        }
    }

    fn legend(&self, chart: &Chart, left: i32) -> Drawn<B> {
        let mut entries: Vec<_> =
            numbered(chart).filter(|(_, series)| !series.points.is_empty()).collect();
        if chart.series.iter().any(|series| series.style == Style::Stack) {
            entries.reverse();
        }
        let (scale, mut y) = (self.scale, 60 * self.scale);
        for (index, series) in entries {
            self.stroke(series, index, vec![(left, y), (left + 26 * scale, y)])?;
            match series.style {
                Style::Bars | Style::Stack => self.bar(
                    [(left + 6 * scale, y - 7 * scale), (left + 20 * scale, y + 7 * scale)],
                    index,
                )?,
                Style::Line | Style::Points => self.marker((left + 13 * scale, y), index, 5)?,
                Style::Guide => {}
            }
            for line in wrap(&series.name, 24) {
                self.text(&line, (left + 34 * scale, y), 15, HPos::Left)?;
                y += 16 * scale;
            }
            y += 8 * scale;
        }
        Ok(())
    }

    fn axes(&self, chart: &Chart, x: &Axis, y: &Axis) -> Drawn<B> {
        let ((left, right), (bottom, top), scale) = (x.pixels, y.pixels, self.scale);
        for (value, label) in &y.ticks {
            self.line(vec![(left, y.pixel(*value)), (right, y.pixel(*value))], GRID, 1)?;
            self.text(label, (left - 8 * scale, y.pixel(*value)), 15, HPos::Right)?;
        }
        let room = ((right - left) / scale) as usize / x.ticks.len().max(1) / 7;
        for (value, label) in &x.ticks {
            self.line(
                vec![(x.pixel(*value), bottom), (x.pixel(*value), bottom + 4 * scale)],
                INK,
                1,
            )?;
            for (row, line) in (0..2).zip(wrap(label, room)) {
                self.text(
                    &line,
                    (x.pixel(*value), bottom + (15 + 15 * row) * scale),
                    15,
                    HPos::Center,
                )?;
            }
        }
        self.line(vec![(left, top), (left, bottom), (right, bottom)], INK, 1)?;
        self.text(&chart.title, (left, 22 * scale), 20, HPos::Left)?;
        self.text(&chart.x_label, ((left + right) / 2, bottom + 50 * scale), 16, HPos::Center)?;
        let upright = self
            .font(16)
            .transform(FontTransform::Rotate270)
            .color(&INK)
            .pos(Pos::new(HPos::Center, VPos::Center));
        self.area.draw_text(&chart.y_label, &upright, (16 * scale, (top + bottom) / 2))
    }

    fn data(&self, chart: &Chart, x: &Axis, y: &Axis) -> Drawn<B> {
        let side_by_side =
            chart.series.iter().filter(|series| series.style == Style::Bars).count() as f64;
        let (mut heights, mut bars_drawn) = (vec![0.0; chart.categories.len()], 0.0);
        for (index, series) in numbered(chart) {
            let points = || series.points.iter().filter(|(x, y)| x.is_finite() && y.is_finite());
            self.stroke(
                series,
                index,
                points().map(|point| (x.pixel(point.0), y.pixel(point.1))).collect(),
            )?;
            let (offset, half) = match series.style {
                Style::Bars => {
                    ((bars_drawn + 0.5) * 0.76 / side_by_side - 0.38, 0.38 / side_by_side)
                }
                _ => (0.0, 0.36),
            };
            bars_drawn += f64::from(series.style == Style::Bars);
            for &(at, value) in points() {
                let below = heights.get_mut(at as usize).filter(|_| series.style == Style::Stack);
                let base = below.map_or(0.0, |height| std::mem::replace(height, *height + value));
                let corners = [
                    (x.pixel(at + offset - half), y.pixel(base + value)),
                    (x.pixel(at + offset + half), y.pixel(base)),
                ];
                match series.style {
                    Style::Bars | Style::Stack if corners[0].1 != corners[1].1 => {
                        self.bar(corners, index)?
                    }
                    Style::Line | Style::Points => self.marker(
                        (x.pixel(at), y.pixel(value)),
                        index,
                        if series.points.len() > 40 { 3 } else { 5 },
                    )?,
                    _ => {}
                }
            }
            for ((at, _), (least, most)) in series.points.iter().zip(&series.spread) {
                self.line(
                    vec![
                        (x.pixel(at + offset), y.pixel(*least)),
                        (x.pixel(at + offset), y.pixel(*most)),
                    ],
                    INK,
                    1,
                )?;
            }
        }
        Ok(())
    }
}

/// Guides and coloured series are counted apart, so that a guide uses up no colour.
fn numbered(chart: &Chart) -> impl Iterator<Item = (usize, &Series)> {
    chart.series.iter().scan([0, 0], |counts, series| {
        let count = &mut counts[usize::from(series.style == Style::Guide)];
        *count += 1;
        Some((*count - 1, series))
    })
}

fn draw<B: DrawingBackend>(chart: &Chart, area: DrawingArea<B, Shift>, scale: i32) -> Drawn<B> {
    let points = || chart.series.iter().flat_map(|series| &series.points);
    let stacked = chart
        .series
        .iter()
        .filter(|series| series.style == Style::Stack)
        .flat_map(|series| &series.points);
    let stack = |category: usize| {
        stacked.clone().filter(|(x, _)| *x as usize == category).map(|(_, y)| y).sum()
    };
    let whiskers = chart.series.iter().flat_map(|series| &series.spread).map(|(_, most)| *most);
    let heights: Vec<f64> = points()
        .map(|(_, y)| *y)
        .chain(whiskers)
        .chain((0..chart.categories.len()).map(stack))
        .collect();
    let x = match chart.categories.is_empty() {
        true => Axis::numeric(&points().map(|(x, _)| *x).collect::<Vec<_>>(), chart.log_x, false),
        false => Axis::named(&chart.categories),
    };
    let legend = (SIZE.0 as i32 - 215) * scale;
    let x = Axis { pixels: (80 * scale, legend - 20 * scale), ..x };
    let y = Axis {
        pixels: ((SIZE.1 as i32 - 66) * scale, 48 * scale),
        ..Axis::numeric(&heights, chart.log_y, true)
    };
    let canvas = Canvas { area, scale };
    canvas.area.fill(&WHITE)?;
    canvas.axes(chart, &x, &y)?;
    canvas.data(chart, &x, &y)?;
    canvas.legend(chart, legend)?;
    canvas.area.present()
}
