//! Sparse arrays from files: what the three formats share.

mod matrix_market;
mod table;
mod tensor;

use super::cells::{Cells, MAX_CELLS, MAX_WHOLE};
use cellsim_files::{Error, Result, Text, excerpt};
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use std::hash::Hasher;

/// Which columns of a table to read, by name or by number from 1.
#[derive(Clone, Debug, Default)]
pub(super) struct Columns {
    pub coordinates: Vec<String>,
    pub value: Option<String>,
}

/// Reads Matrix Market, FROSTT or CSV. The first is known by its banner, and the last by `columns`.
pub(super) fn read(text: &Text, columns: &Columns) -> Result<Cells> {
    let is_table = !columns.coordinates.is_empty();
    let cells = match (matrix_market::banner(text), text.extension().as_str()) {
        (Some((line, _)), _) if is_table => {
            return Err(text.error(line, "this is a Matrix Market file; leave out --columns"));
        }
        (Some(banner), _) => merge_repeats(matrix_market::read(text, banner)?)?,
        (None, _) if is_table => table::read(text, columns)?,
        (None, "mtx" | "mm") => {
            let banner = "%%MatrixMarket matrix coordinate real general";
            return Err(
                text.error(1, format!("the banner is missing; begin with a line like `{banner}`"))
            );
        }
        (None, extension)
            if extension == "csv" || extension != "tns" && !tensor::is_likely(text) =>
        {
            return Err(table::ask_for_columns(text));
        }
        (None, _) => merge_repeats(tensor::read(text)?)?,
    };
    if cells.len() == 0 {
        return Err(Error::input(format!(
            "{}: holds no cells, so there is nothing to partition",
            text.name
        )));
    }
    Ok(cells)
}

/// A finite number, which `what` describes for the message.
fn number(field: &str, what: &str) -> std::result::Result<f64, String> {
    // Fortran writes the exponent of a double with a D.
    let parsed = field.parse::<f64>().or_else(|_| field.replace(['d', 'D'], "e").parse());
    let value = parsed.ok().filter(|value| value.is_finite());
    value.ok_or_else(|| {
        format!("{what} is `{}`, not a finite number; write it like -12.5", excerpt(field))
    })
}

/// A number that keeps its identity as an `f64`, as two long ids that differ by one would not.
fn coordinate(field: &str, what: &str) -> std::result::Result<f64, String> {
    let value = number(field, what)?;
    let is_rounded = |whole: i128| whole != value as i128;
    if value.abs() > MAX_WHOLE && field.parse().is_ok_and(is_rounded) {
        return Err(format!(
            "{what} is {}, too long to hold exactly; keep it below 9e15",
            excerpt(field)
        ));
    }
    Ok(value)
}

fn check_room(text: &Text, line: usize, cells: usize) -> Result<()> {
    match cells > MAX_CELLS {
        true => {
            Err(text
                .error(line, format!("more than the limit of {MAX_CELLS} cells; split the array")))
        }
        false => Ok(()),
    }
}

/// Makes cells with the same coordinates one, whose value is their sum.
fn merge_repeats(mut cells: Cells) -> Result<Cells> {
    let hash = |cells: &Cells, cell: usize| {
        let mut hasher = rustc_hash::FxHasher::default();
        // Whole numbers differ only in their high bits, which a multiplication would push out.
        let mix = |coordinate: &f64| coordinate.to_bits() ^ coordinate.to_bits() >> 32;
        cells.point(cell).iter().for_each(|coordinate| hasher.write_u64(mix(coordinate)));
        hasher.finish()
    };
    let (stated, dimensions) = (cells.len(), cells.dimensions());
    let (mut known, mut kept) = (HashTable::<u32>::with_capacity(stated), 0);
    for cell in 0..stated {
        let is_same = |other: &u32| cells.point(*other as usize) == cells.point(cell);
        let entry = known.entry(hash(&cells, cell), is_same, |other| hash(&cells, *other as usize));
        let is_new = matches!(entry, Entry::Vacant(_));
        let home = *entry.or_insert(kept as u32).get() as usize;
        for part in
            [&mut cells.values, &mut cells.imaginary].into_iter().filter(|part| !part.is_empty())
        {
            part[home] = if is_new { part[cell] } else { part[home] + part[cell] };
        }
        if is_new {
            cells
                .coordinates
                .copy_within(cell * dimensions..(cell + 1) * dimensions, kept * dimensions);
            kept += 1;
        }
    }
    cells.coordinates.truncate(kept * dimensions);
    cells.values.truncate(kept);
    cells.imaginary.truncate(kept);
    if !cells.values.iter().chain(&cells.imaginary).all(|value| value.is_finite()) {
        let message = "the values of a repeated cell add up to infinity; scale them down";
        return Err(Error::input(format!("{}: {message}", cells.source)));
    }
    if kept < stated {
        let (source, repeats) = (&cells.source, stated - kept);
        cells.notes.push(format!(
            "{source}: {repeats} cell(s) repeat earlier coordinates, and their values are added"
        ));
    }
    Ok(cells)
}

/// The lines that are neither blank nor comments, without any comment at their end.
fn data_lines(text: &Text) -> impl Iterator<Item = (usize, &str)> {
    let uncommented = text.lines().map(|(number, line)| {
        let end = line.bytes().position(|byte| matches!(byte, b'#' | b'%'));
        (number, line[..end.unwrap_or(line.len())].trim())
    });
    uncommented.filter(|(_, line)| !line.is_empty())
}
