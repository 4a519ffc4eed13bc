//! FROSTT tensors: the coordinates and then the value of one cell on each line.

use super::{check_room, coordinate};
use crate::array_partition::cells::{Cells, MAX_DIMENSIONS};
use cellsim_files::{Notation, Result, Text};

/// Whether the first line that is no comment has only numbers, between spaces.
pub(super) fn is_likely(text: &Text) -> bool {
    let mut lines = text.lines().map(|(_, line)| line.split(['#', '%']).next().unwrap_or(line));
    let is_number = |field: &str| !field.contains(',') && Notation::Point.parse(field).is_some();
    lines
        .find(|line| !line.trim().is_empty())
        .is_none_or(|line| line.split_whitespace().all(is_number))
}

pub(super) fn read(text: &Text) -> Result<Cells> {
    let mut notes = Vec::new();
    let mut grid = cellsim_files::Grid::of(text, super::MAX_LINES, &mut notes)?;
    let Some(first) = grid.next_row()? else { return Ok(Cells::default()) };
    let width = grid.fields().len();
    if !(2..=MAX_DIMENSIONS + 1).contains(&width) {
        let message = format!(
            "has {width} field(s); write 1 to {MAX_DIMENSIONS} coordinates and a value, between spaces"
        );
        return Err(text.error(first, message));
    }
    let mut cells = Cells::new(&text.name, (1..width).map(|axis| format!("axis {axis}")));
    let (mut row, mut point) = (Some(first), vec![0.0; width - 1]);
    while let Some(line) = row {
        let fields = grid.fields();
        if fields.len() != width {
            let cause = format!("has {} field(s), but line {first} has {width}", fields.len());
            return Err(text.error(line, format!("{cause}; make them agree")));
        }
        for (place, field) in point.iter_mut().zip(fields) {
            *place = coordinate(text, line, grid.notation, field, "a coordinate")?;
        }
        cells.push(&point, grid.number(line, fields[width - 1], "the value")?);
        check_room(text, line, cells.len())?;
        row = grid.next_row()?;
    }
    Ok(Cells { notes, ..cells })
}
