//! Draws a chart's axes, data and legend.

use super::axis::Axis;
use super::canvas::{Canvas, Drawn, GRID, INK, contrast};
use super::layout::{Key, LONGEST_NAME, Layout, SAMPLE_WIDTH, numbered};
use super::text::{SIZE, width, wrap};
use crate::{Chart, Style, significant};
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

/// From pale to dark blue, so that the order survives in grey.
fn shade(share: f64) -> RGBColor {
    let mix = |pale: f64, dark: f64| (pale + (dark - pale) * share.clamp(0.0, 1.0)) as u8;
    RGBColor(mix(240.0, 0.0), mix(246.0, 55.0), mix(252.0, 105.0))
}

/// Every value that the y axis must reach.
fn heights(chart: &Chart) -> Vec<f64> {
    let mut stacks = vec![0.0; chart.categories.len()];
    for series in chart.series.iter().filter(|series| series.style == Style::Stack) {
        for (x, y) in &series.points {
            stacks.get_mut(*x as usize).into_iter().for_each(|stack| *stack += y);
        }
    }
    let points = chart.series.iter().flat_map(|series| series.points.iter().chain(&series.spread));
    points.map(|(_, y)| *y).chain(stacks).collect()
}

impl<B: DrawingBackend> Canvas<B> {
    pub(super) fn plot(&self, chart: &Chart, layout: &Layout) -> Drawn<B> {
        let [(left, top), (right, bottom)] = layout.plot;
        let points = chart.series.iter().flat_map(|series| &series.points);
        let x = match chart.categories.is_empty() {
            true => Axis::along(&points.map(|(x, _)| *x).collect::<Vec<_>>(), chart.log_x),
            false => Axis::named(&chart.categories),
        };
        let y = match chart.is_heat_map() {
            true => Axis::named(&Vec::from_iter(chart.series.iter().map(|row| row.name.clone()))),
            false => Axis::numeric(&heights(chart), chart.log_y, true),
        };
        let (x, y) = (x.between(left, right), y.between(bottom, top));
        self.area.fill(&WHITE)?;
        self.axes(chart, layout, &x, &y)?;
        match chart.is_heat_map() {
            true => self.cells(chart, layout, &x, &y)?,
            false => self.data(chart, &x, &y)?,
        }
        layout.legend.iter().try_for_each(|key| self.key(key))?;
        self.area.present()
    }

    fn key(&self, &Key { index, series, at: (x, y), ref lines }: &Key) -> Drawn<B> {
        self.stroke(series, index, vec![(x, y), (x + 26, y)])?;
        match series.style {
            Style::Bars | Style::Stack => self.bar([(x + 4, y - 7), (x + 24, y + 7)], index)?,
            Style::Line | Style::Points => self.marker((x + 13, y), index, 5)?,
            _ => {}
        }
        self.lines(lines, (x + SAMPLE_WIDTH, y), HPos::Left)
    }

    fn axes(&self, chart: &Chart, layout: &Layout, x: &Axis, y: &Axis) -> Drawn<B> {
        let [(left, top), (right, bottom)] = layout.plot;
        let every = |axis: &Axis, needed: i32| {
            1 + (axis.ticks.len() as i32 * needed / (axis.pixels.1 - axis.pixels.0).abs()) as usize
        };
        for (value, label) in y.ticks.iter().step_by(every(y, SIZE)) {
            self.line([(left, y.pixel(*value)), (right, y.pixel(*value))], GRID)?;
            self.lines(&wrap(label, left - 36, 1), (left - 6, y.pixel(*value)), HPos::Right)?;
        }
        let words = x.ticks.iter().flat_map(|(_, label)| label.split_whitespace());
        let widest = words.map(width).fold(0, i32::max);
        // Numbers may be left out to keep a gap. Names may not.
        let gap =
            if x.ticks.iter().all(|(_, label)| label.parse::<f64>().is_ok()) { 6 } else { -1 };
        let step = every(x, if layout.has_upright_names { SIZE } else { widest + gap });
        let room = (right - left) * step as i32 / x.ticks.len().max(1) as i32;
        for (value, label) in x.ticks.iter().step_by(step) {
            let at = x.pixel(*value);
            self.line([(at, bottom), (at, bottom + 4)], INK)?;
            match layout.has_upright_names {
                true => {
                    self.upright(&wrap(label, LONGEST_NAME, 1), (at, bottom + 8), HPos::Right)?
                }
                false => self.lines(
                    &wrap(label, room.max(widest), 2),
                    (at, bottom + SIZE),
                    HPos::Center,
                )?,
            }
        }
        self.line([(left, top), (left, bottom), (right, bottom)], INK)?;
        let title = wrap(&chart.title, (layout.size.0 - left) * SIZE / 19, 2);
        for (line, y) in title.iter().zip([20, 42]).filter(|_| !layout.is_printed) {
            self.write(line, (left, y), 19, HPos::Left, INK)?;
        }
        let x_label = wrap(&chart.x_label, right - left, 2);
        self.lines(&x_label, ((left + right) / 2, layout.label_y), HPos::Center)?;
        self.upright(
            &wrap(&chart.y_label, bottom - top + 16, 2),
            (10, (top + bottom) / 2),
            HPos::Center,
        )
    }

    /// A heat map, and its scale.
    fn cells(&self, chart: &Chart, layout: &Layout, x: &Axis, y: &Axis) -> Drawn<B> {
        let values = chart.series.iter().flat_map(|row| &row.points).map(|(_, value)| *value);
        let ends = [values.clone().fold(f64::MAX, f64::min), values.fold(f64::MIN, f64::max)];
        let along = |value: f64| if chart.log_y { value.ln() } else { value };
        let span = (along(ends[1]) - along(ends[0])).max(f64::MIN_POSITIVE);
        for (row, series) in (0..).map(f64::from).zip(&chart.series) {
            for &(column, value) in &series.points {
                let corners = [-0.5, 0.5].map(|half| (x.pixel(column + half), y.pixel(row - half)));
                let (colour, text) =
                    (shade((along(value) - along(ends[0])) / span), significant(value));
                self.fill(corners, colour)?;
                if width(&text) < corners[1].0 - corners[0].0 && SIZE < corners[1].1 - corners[0].1
                {
                    let middle = (x.pixel(column), y.pixel(row));
                    self.write(&text, middle, SIZE, HPos::Center, contrast(colour))?;
                }
            }
        }
        let [(left, top), (right, _)] = layout.plot;
        let (x, y) =
            if layout.is_printed { (left + 60, layout.label_y + 30) } else { (right + 20, top) };
        for step in 0..20 {
            self.fill(
                [(x + 10 * step, y), (x + 10 * step + 10, y + 14)],
                shade(f64::from(step) / 19.0),
            )?;
        }
        self.lines(&[significant(ends[0])], (x, y + 25), HPos::Left)?;
        self.lines(&[significant(ends[1])], (x + 200, y + 25), HPos::Right)?;
        self.lines(&wrap(&chart.value_label, 200, 1), (x + 100, y + 42), HPos::Center)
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
                self.line([least, most].map(|end| (x.pixel(at + offset), y.pixel(*end))), INK)?;
            }
        }
        Ok(())
    }
}
