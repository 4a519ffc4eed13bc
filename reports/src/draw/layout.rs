//! Where the parts of a chart go, on a screen or in a journal's column.

use super::text::{SIZE, width, wrap};
use crate::{Chart, Series, Style};

pub(super) type Pixel = (i32, i32);

const SCREEN_WIDTH: i32 = 900;
/// In a column of 3.4 inches, this makes the text 7 points high.
pub(super) const COLUMN_WIDTH: i32 = 420;
/// What a series's sample takes of its entry in the legend.
pub(super) const SAMPLE_WIDTH: i32 = 34;
/// The most room for a category's name that stands upright.
pub(super) const LONGEST_NAME: i32 = 150;

/// Guides and coloured series are counted apart, so that a guide uses up no colour.
pub(super) fn numbered(chart: &Chart) -> impl Iterator<Item = (usize, &Series)> {
    chart.series.iter().scan([0, 0], |counts, series| {
        let count = &mut counts[usize::from(series.style == Style::Guide)];
        *count += 1;
        Some((*count - 1, series))
    })
}

pub(super) struct Key<'c> {
    pub index: usize,
    pub series: &'c Series,
    pub at: Pixel,
    pub lines: Vec<String>,
}

pub(super) struct Layout<'c> {
    /// A printed chart has hatched bars, and leaves its title to the caption.
    pub is_printed: bool,
    pub size: Pixel,
    /// The plot's top left and bottom right.
    pub plot: [Pixel; 2],
    /// Whether the categories' names read upwards, for want of room.
    pub has_upright_names: bool,
    /// The middle of the x axis's label.
    pub label_y: i32,
    pub legend: Vec<Key<'c>>,
}

impl Layout<'_> {
    pub fn of(chart: &Chart, is_printed: bool) -> Layout<'_> {
        let rows = chart.series.iter().filter(|_| chart.is_heat_map());
        let left = 50 + rows.map(|row| width(&row.name)).fold(26, i32::max).min(110);
        let (whole, top, right, bottom) = match is_printed {
            true => (COLUMN_WIDTH, 12, COLUMN_WIDTH - 16, 232),
            false => (SCREEN_WIDTH, 60, SCREEN_WIDTH - 235, 374),
        };
        let words = chart.categories.iter().flat_map(|name| name.split_whitespace());
        let room = (right - left) / chart.categories.len().max(1) as i32;
        let has_upright_names = words.map(width).max().is_some_and(|most| most > room.max(30))
            || room > 30 && chart.categories.iter().any(|name| wrap(name, room, 3).len() > 2);
        let names = match has_upright_names {
            true => {
                chart.categories.iter().map(|name| width(name)).fold(0, i32::max).min(LONGEST_NAME)
            }
            false if chart.categories.iter().any(|name| width(name) > room) => 2 * SIZE,
            false => SIZE,
        };
        let label_y = bottom + names + 22;
        let mut keys: Vec<_> = numbered(chart)
            .filter(|(_, series)| !series.points.is_empty() && series.style != Style::Cells)
            .collect();
        if !is_printed && chart.series.iter().any(|series| series.style == Style::Stack) {
            keys.reverse();
        }
        let start = if is_printed { (8, label_y + 36) } else { (right + 20, top + 6) };
        let (mut next, mut end, mut legend) = (start, label_y + 26, Vec::new());
        for (index, series) in keys {
            let lines = wrap(&series.name, whole - start.0 - SAMPLE_WIDTH - 4, 4);
            let wide = SAMPLE_WIDTH + lines.iter().map(|line| width(line)).fold(0, i32::max);
            if let Some(Key { at, lines, .. }) = legend.last()
                && (!is_printed || next.0 + wide > whole)
            {
                next = (start.0, at.1 + SIZE * lines.len() as i32 + 7);
            }
            end = end.max(next.1 + SIZE * lines.len() as i32);
            legend.push(Key { index, series, at: next, lines });
            next.0 += wide + 12;
        }
        let scale = if is_printed && chart.is_heat_map() { 56 } else { 0 };
        let (size, plot) = ((whole, end + scale), [(left, top), (right, bottom)]);
        Layout { is_printed, size, plot, has_upright_names, label_y, legend }
    }
}
