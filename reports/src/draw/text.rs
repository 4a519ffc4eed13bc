//! Text that fits its place.

use cellsim_files::{Error, Result};
use plotters::style::{FontDesc, FontStyle, IntoFont};

pub(super) const FONT: &str = "DejaVu Sans";
/// The size of all text but titles, and the distance between its lines.
pub(super) const SIZE: i32 = 15;

pub(super) fn register_font() -> Result<()> {
    plotters::style::register_font(FONT, FontStyle::Normal, dejavu::sans::regular())
        .map_err(|_| Error::host("the built-in font could not be loaded"))
}

pub(super) fn font(size: i32) -> FontDesc<'static> {
    (FONT, size).into_font()
}

pub(super) fn width(text: &str) -> i32 {
    font(SIZE).box_size(text).map_or(0, |(width, _)| width as i32)
}

/// Breaks text into at most `most` lines that are `room` wide. What does not fit ends in "…".
pub(super) fn wrap(text: &str, room: i32, most: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in crate::format::printable(text).split_whitespace() {
        let is_last = lines.len() == most;
        match lines.last_mut() {
            Some(line) if is_last || width(&format!("{line} {word}")) <= room => {
                *line += &format!(" {word}")
            }
            _ => lines.push(word.into()),
        }
    }
    let shorten = |line: String| {
        let starts = line.char_indices().map(|(end, _)| format!("{}…", &line[..end]));
        let cut = || starts.take_while(|start| width(start) <= room).last();
        (width(&line) > room).then(cut).flatten().unwrap_or(line.clone())
    };
    lines.into_iter().map(shorten).collect()
}
