//! A partition as an SVG drawing that needs no Graphviz.

use super::answer::Solution;
use html_escape::encode_text;
use std::io::{self, Write};

/// A drawing of more tasks is too small to read.
pub(super) const MAX_DRAWN_NODES: usize = 2000;
const MAX_LABELLED_EDGES: usize = 4000;
const ROW_PITCH: f64 = 62.0;
const LINE_HEIGHT: f64 = 15.0;
const CHARACTER_WIDTH: f64 = 7.3;
const GAP: f64 = 26.0;
const TOP: f64 = 62.0;
const PLAIN: &str = "#777777";
const CRITICAL: &str = "#d55e00";

/// A group's box or an edge's label, by the middle of its top side.
#[derive(Default)]
struct Frame {
    lines: Vec<String>,
    x: f64,
    y: f64,
    width: f64,
    height: f64,
}

impl Frame {
    fn overlaps(&self, other: &Frame) -> bool {
        2.0 * (self.x - other.x).abs() < self.width + other.width
            && self.y < other.y + other.height
            && other.y < self.y + self.height
    }
}

fn frame(solution: &Solution, group: usize) -> Frame {
    let (program, members) = (solution.program, &solution.partition.groups[group]);
    let names: Vec<_> =
        members.iter().map(|&node| cellsim_files::excerpt(&program.names[node])).collect();
    let per_line = (names.len() / 2).isqrt() + 1;
    let mut lines: Vec<String> = names.chunks(per_line).map(|names| names.join(", ")).collect();
    lines.push(format!("cost {}", short(program.value(solution.fused.costs[group]))));
    let widest = lines.iter().map(|line| line.chars().count()).max().unwrap_or(0);
    let (width, height) =
        (widest as f64 * CHARACTER_WIDTH + 16.0, lines.len() as f64 * LINE_HEIGHT + 10.0);
    Frame { lines, width, height, ..Frame::default() }
}

fn short(value: f64) -> String {
    match value {
        1e7.. => format!("{value:.2e}"),
        _ if value.fract() == 0.0 => value.to_string(),
        _ => cellsim_reports::significant(value),
    }
}

/// Puts each group one row below its lowest predecessor, near the middle of its predecessors.
/// Returns the frames and the size of the drawing.
fn arrange(solution: &Solution) -> (Vec<Frame>, f64, f64) {
    let fused = &solution.fused;
    let mut frames: Vec<Frame> = (0..fused.len()).map(|group| frame(solution, group)).collect();
    let (mut row_of, mut above) = (vec![0; fused.len()], vec![Vec::new(); fused.len()]);
    for edge in fused.flow().into_iter().map(|index| fused.edges[index]) {
        row_of[edge.to] = usize::max(row_of[edge.to], row_of[edge.from] + 1);
        above[edge.to].push(edge.from);
    }
    let mut rows = vec![Vec::new(); row_of.iter().max().map_or(0, |last| last + 1)];
    row_of.iter().enumerate().for_each(|(group, &row)| rows[row].push(group));
    let needed = |row: &[usize], frames: &[Frame]| {
        row.iter().map(|&group| frames[group].width + GAP).sum::<f64>()
    };
    let width = rows.iter().map(|row| needed(row, &frames) + GAP).fold(620.0, f64::max);
    let mut y = TOP;
    for row in &mut rows {
        let pull =
            |group: usize| super::trials::mean(above[group].iter().map(|&from| frames[from].x));
        row.sort_by(|&a, &b| pull(a).total_cmp(&pull(b)));
        let slack = (width - needed(row, &frames)) / row.len() as f64;
        let mut left = 0.0;
        for &group in row.iter() {
            let room = frames[group].width + GAP + slack;
            (frames[group].x, frames[group].y) = (left + room / 2.0, y);
            left += room;
        }
        y += row.iter().map(|&group| frames[group].height).fold(0.0, f64::max) + ROW_PITCH;
    }
    (frames, width, y - ROW_PITCH + GAP)
}

/// The fused graph, with each group's members in its box and the critical path marked.
pub(super) fn write_svg(solution: &Solution, file: &mut dyn Write) -> io::Result<()> {
    let ((frames, width, height), fused) = (arrange(solution), &solution.fused);
    let (finish, rest) = (fused.finish_times(|edge| edge.cost), fused.remaining_times());
    let value = |cost: u64| short(solution.program.value(cost));
    let stroke =
        |length: u64| if length == solution.length { (CRITICAL, 2.5) } else { (PLAIN, 1.0) };
    writeln!(
        file,
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width:.0}\" height=\"{height:.0}\" \
         viewBox=\"0 0 {width:.0} {height:.0}\" font-family=\"monospace\" font-size=\"12\" text-anchor=\"middle\">\n\
         <rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n\
         <text x=\"50%\" y=\"22\" font-size=\"14\">{} tasks in {} groups: critical path {}, from {}</text>\n\
         <text x=\"50%\" y=\"42\">Fused tasks share a box. Edges lead down; the critical path is bold.</text>",
        solution.program.names.len(),
        frames.len(),
        value(solution.length),
        value(solution.program.graph.critical_path()),
    )?;
    let mut labels: Vec<Frame> = Vec::new();
    for edge in &fused.edges {
        let (from, to) = (&frames[edge.from], &frames[edge.to]);
        let (colour, thickness) = stroke(finish[edge.from] + edge.cost + rest[edge.to]);
        let (x1, y1, x2, y2) = (from.x, from.y + from.height, to.x, to.y);
        // An edge that skips rows bows out, so as not to seem to end at a box in between.
        let bow = ((y2 - y1) / ROW_PITCH - 1.5).clamp(0.0, 3.0) * GAP * (x2 - x1).signum();
        let (bend_x, bend_y) = ((x1 + x2) / 2.0 + 2.0 * bow, (y1 + y2) / 2.0);
        writeln!(
            file,
            "<path d=\"M{x1:.1} {y1:.1}Q{bend_x:.1} {bend_y:.1} {x2:.1} {y2:.1}\" fill=\"none\" \
             stroke=\"{colour}\" stroke-width=\"{thickness}\"><title>{}</title></path>",
            value(edge.cost),
        )?;
        let on_curve = |t: f64| {
            let along = |a, b, c| (1.0 - t) * (1.0 - t) * a + 2.0 * t * (1.0 - t) * b + t * t * c;
            (along(x1, bend_x, x2), along(y1, bend_y, y2))
        };
        let (text, places) = (value(edge.cost), [0.5, 0.7, 0.3, 0.85, 0.15].map(on_curve));
        let width = text.len() as f64 * CHARACTER_WIDTH;
        let label = |(x, y): (f64, f64)| Frame {
            lines: vec![text.clone()],
            x,
            y: y - 5.0,
            width,
            height: 10.0,
        };
        let is_clear = |new: &Frame| !frames.iter().chain(&labels).any(|old| old.overlaps(new));
        // A label with no clear place is left to the edge's tooltip.
        if fused.edges.len() <= MAX_LABELLED_EDGES {
            labels.extend(places.into_iter().map(label).find(is_clear));
        }
    }
    for Frame { lines, x, y, .. } in &labels {
        let halo = "stroke=\"white\" stroke-width=\"3\" paint-order=\"stroke\"";
        let (baseline, text) = (y + 9.0, lines.concat());
        writeln!(
            file,
            "<text x=\"{x:.1}\" y=\"{baseline:.1}\" font-size=\"10\" {halo}>{text}</text>"
        )?;
    }
    for (group, Frame { lines, x, y, width, height }) in frames.iter().enumerate() {
        let (colour, thickness) = stroke(finish[group] + rest[group] - fused.costs[group]);
        let fill = if solution.partition.groups[group].len() > 1 { "#d6eaf8" } else { "#f6f6f6" };
        writeln!(
            file,
            "<rect x=\"{:.1}\" y=\"{y:.1}\" width=\"{width:.1}\" height=\"{height:.1}\" rx=\"6\" fill=\"{fill}\" stroke=\"{colour}\" stroke-width=\"{thickness}\"/>",
            x - width / 2.0
        )?;
        for (row, line) in (1..).zip(lines) {
            let baseline = y + f64::from(row) * LINE_HEIGHT + 1.0;
            writeln!(file, "<text x=\"{x:.1}\" y=\"{baseline:.1}\">{}</text>", encode_text(line))?;
        }
    }
    writeln!(file, "</svg>")
}
