//! Sparse arrays from files: what the three formats share.

mod table;
mod tensor;

use super::cells::{Cells, MAX_CELLS};
use crate::matrix_market::{self, MAX_WHOLE, MatrixFile};
use cellsim_files::{Error, Notation, Result, Text, excerpt};
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use std::hash::Hasher;

/// The spare lines are for titles and comments.
const MAX_LINES: usize = MAX_CELLS + 10_000;

/// Which columns of a table to read, by name or by number from 1.
#[derive(Clone, Debug, Default)]
pub(super) struct Columns {
    pub coordinates: Vec<String>,
    pub value: Option<String>,
}

/// Reads Matrix Market, FROSTT or CSV. The first is known by its banner, and the last by `columns`.
pub(super) fn read(text: &Text, columns: &Columns) -> Result<Cells> {
    text.limit_lines(MAX_LINES)?;
    let is_table = !columns.coordinates.is_empty();
    let cells = match (matrix_market::banner(text), text.extension().as_str()) {
        (Some((line, _)), _) if is_table => {
            return Err(text.error(line, "this is a Matrix Market file; leave out --columns"));
        }
        (Some(_), _) => merge_repeats(read_market(text)?)?,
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

fn read_market(text: &Text) -> Result<Cells> {
    let (mut cells, mut notes) = (Cells::new(&text.name, ["row", "column"]), Vec::new());
    let Some(market) = MatrixFile::open(text, &mut notes)? else { return Ok(cells) };
    check_room(text, market.size_line, market.entries as usize)?;
    let is_complex = market.is_complex();
    market.each_entry(&mut notes, |line, point, [real, imaginary]| {
        cells.push(&point.map(|index| index as f64), real);
        cells.imaginary.extend(is_complex.then_some(imaginary));
        check_room(text, line, cells.len())
    })?;
    Ok(Cells { notes, ..cells })
}

/// A number that keeps its identity as an `f64`, as two long ids that differ by one would not.
fn coordinate(
    text: &Text,
    line: usize,
    notation: Notation,
    field: &str,
    what: &str,
) -> Result<f64> {
    let value = notation.parse(field).ok_or_else(|| text.not_a_number(line, field, what))?;
    let is_rounded = |whole: i128| whole != value as i128;
    let whole_part = || {
        notation
            .plain(field)
            .split('.')
            .next()?
            .parse()
            .ok()
            .filter(|_| !field.contains(char::is_alphabetic))
    };
    if value.abs() > MAX_WHOLE && whole_part().is_some_and(is_rounded) {
        let cause = format!("{what} is {}, too long to hold exactly", excerpt(field));
        return Err(text.error(line, format!("{cause}; keep it below 9e15")));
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
