//! FROSTT tensors: the coordinates and then the value of one cell on each line.

use super::{check_room, coordinate, data_lines, number};
use crate::array_partition::cells::{Cells, MAX_DIMENSIONS};
use cellsim_files::{Result, Text};

pub(super) fn is_likely(text: &Text) -> bool {
    let is_numeric = |line: &str| line.split_whitespace().all(|field| field.parse::<f64>().is_ok());
    data_lines(text).next().is_none_or(|(_, line)| is_numeric(line))
}

pub(super) fn read(text: &Text) -> Result<Cells> {
    let Some((first, row)) = data_lines(text).next() else { return Ok(Cells::default()) };
    let width = row.split_whitespace().count();
    if !(2..=MAX_DIMENSIONS + 1).contains(&width) {
        let message = format!(
            "has {width} field(s); write 1 to {MAX_DIMENSIONS} coordinates and a value, between spaces"
        );
        return Err(text.error(first, message));
    }
    let mut cells = Cells::new(&text.name, (1..width).map(|axis| format!("axis {axis}")));
    let (mut fields, mut point) = (Vec::new(), vec![0.0; width - 1]);
    for (line, row) in data_lines(text) {
        fields.clear();
        fields.extend(row.split_whitespace().take(width + 1));
        if fields.len() != width {
            let found = row.split_whitespace().count();
            let message =
                format!("has {found} field(s), but line {first} has {width}; make them agree");
            return Err(text.error(line, message));
        }
        let at_line = |message| text.error(line, message);
        for (place, field) in point.iter_mut().zip(&fields) {
            *place = coordinate(field, "a coordinate").map_err(at_line)?;
        }
        cells.push(&point, number(fields[width - 1], "the value").map_err(at_line)?);
        check_room(text, line, cells.len())?;
    }
    Ok(cells)
}
