//! A two-dimensional layout over its points, as SVG.

use super::answer::Chunks;
use html_escape::encode_text;
use std::collections::BTreeSet;
use std::io::{self, Write};

const WIDTH: f64 = 900.0;
const HEIGHT: f64 = 700.0;
const LEFT: f64 = 100.0;
const TOP: f64 = 60.0;
const TICKS: u32 = 4;

/// Maps coordinates to pixels. The first axis runs down, as a matrix's rows do, unless it is a
/// latitude or named like x.
struct Canvas {
    /// The axes that run across and down, with the coordinates at their two ends.
    across: (usize, f64, f64),
    down: (usize, f64, f64),
}

impl Canvas {
    fn new(chunks: &Chunks) -> Canvas {
        let (keys, first) =
            (&chunks.chunking.keys, chunks.chunking.cells.axis_names[0].to_lowercase());
        let ends = |axis: usize| match keys.bounds[axis] {
            (low, high) if keys.narrow || low == high => (axis, low - 0.5, high + 0.5),
            (low, high) => (axis, low, high),
        };
        let upwards = |(axis, low, high)| (axis, high, low);
        match first.as_str() {
            "row" | "axis 1" => Canvas { across: ends(1), down: ends(0) },
            name if name.starts_with("lat") || name == "y" => {
                Canvas { across: ends(1), down: upwards(ends(0)) }
            }
            _ => Canvas { across: ends(0), down: upwards(ends(1)) },
        }
    }

    fn pixel(&self, point: impl Fn(usize) -> f64) -> (f64, f64) {
        let share = |(axis, from, to): (usize, f64, f64)| {
            ((point(axis) / 2.0 - from / 2.0) / (to / 2.0 - from / 2.0)).clamp(0.0, 1.0)
        };
        (LEFT + WIDTH * share(self.across), TOP + HEIGHT * share(self.down))
    }
}

fn write_axes(chunks: &Chunks, canvas: &Canvas, file: &mut dyn Write) -> io::Result<()> {
    let name = |axis: usize| encode_text(&chunks.chunking.cells.axis_names[axis]);
    for share in (0..=TICKS).map(|tick| f64::from(tick) / f64::from(TICKS)) {
        let label = |(axis, from, to): (usize, f64, f64)| {
            let (low, high) = chunks.chunking.keys.bounds[axis];
            let value = (from * (1.0 - share) + to * share).clamp(low, high);
            // Enough decimals to tell the ticks apart.
            let decimals = if chunks.chunking.keys.narrow {
                0.0
            } else {
                2.0 - (to - from).abs().log10().floor()
            };
            if value.abs() < 1e10 {
                format!("{value:.*}", decimals.clamp(0.0, 9.0) as usize)
            } else {
                format!("{value:.3e}")
            }
        };
        let (x, y) = (LEFT + WIDTH * share, TOP + HEIGHT * share + 4.0);
        writeln!(
            file,
            "<text x=\"{x}\" y=\"{}\">{}</text>",
            TOP + HEIGHT + 18.0,
            label(canvas.across)
        )?;
        writeln!(
            file,
            "<text x=\"{}\" y=\"{y}\" text-anchor=\"end\">{}</text>",
            LEFT - 6.0,
            label(canvas.down)
        )?;
    }
    writeln!(
        file,
        "<text x=\"{}\" y=\"{}\">{}</text>",
        LEFT + WIDTH / 2.0,
        TOP + HEIGHT + 40.0,
        name(canvas.across.0)
    )?;
    writeln!(
        file,
        "<text transform=\"translate(20 {}) rotate(-90)\">{}</text>",
        TOP + HEIGHT / 2.0,
        name(canvas.down.0)
    )
}

pub(super) fn write_svg(chunks: &Chunks, file: &mut dyn Write) -> io::Result<()> {
    let (canvas, chunking) = (Canvas::new(chunks), chunks.chunking);
    let (width, height) = (LEFT + WIDTH + 40.0, TOP + HEIGHT + 56.0);
    writeln!(
        file,
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {width} {height}\" \
         font-family=\"sans-serif\" font-size=\"13\" text-anchor=\"middle\">\n\
         <rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n\
         <text x=\"50%\" y=\"24\" font-size=\"16\">{} chunking: {} cells in {} chunks of {} to {}</text>\n\
         <text x=\"50%\" y=\"46\">Each dot is a cell. A shaded chunk holds more than {}.</text>",
        chunking.method.name(),
        chunking.cells.len(),
        chunks.layout.sizes.len(),
        chunks.smallest(),
        chunks.largest(),
        chunking.chunk_size,
    )?;
    write_axes(chunks, &canvas, file)?;
    // Cells and boxes that fall on the same pixels are drawn once, which bounds the file's size.
    let dot = |cell: usize| canvas.pixel(|axis| chunking.cells.point(cell)[axis]);
    let mut dots = BTreeSet::new();
    dots.extend(
        (0..chunking.cells.len()).map(dot).map(|(x, y)| (x.round() as u32, y.round() as u32)),
    );
    let thickness = if dots.len() < 1000 { 5 } else { 2 };
    write!(
        file,
        "<path stroke=\"#0072b2\" stroke-width=\"{thickness}\" stroke-linecap=\"round\" d=\""
    )?;
    dots.iter().try_for_each(|(x, y)| write!(file, "M{x} {y}h0"))?;
    writeln!(
        file,
        "\"/>\n<g fill=\"none\" fill-opacity=\"0.3\" stroke=\"#222222\" stroke-width=\"0.6\">"
    )?;
    let (mut drawn, margin) = (BTreeSet::new(), if chunking.keys.narrow { 0.5 } else { 0.0 });
    for (region, &size) in chunks.layout.tree.regions(&chunking.keys).zip(&chunks.layout.sizes) {
        let [a, b] = [
            canvas.pixel(|axis| region[axis].0 - margin),
            canvas.pixel(|axis| region[axis].1 + margin),
        ];
        let [x, y, right, bottom] =
            [a.0.min(b.0), a.1.min(b.1), a.0.max(b.0), a.1.max(b.1)].map(|at| at.round() as u32);
        let fill = if size > chunking.chunk_size { " fill=\"#e69f00\"" } else { "" };
        if drawn.insert((x, y, right, bottom, fill)) {
            let (width, height) = ((right - x).max(1), (bottom - y).max(1));
            writeln!(
                file,
                "<rect x=\"{x}\" y=\"{y}\" width=\"{width}\" height=\"{height}\"{fill}/>"
            )?;
        }
    }
    writeln!(file, "</g>\n</svg>")
}
