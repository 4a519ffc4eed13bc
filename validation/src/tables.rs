//! Reads the hardware tables, and has each row measured.

use crate::bench::Bench;
use crate::recognise::{self, Measurement};
use crate::{Row, dma, loops};
use cellsim_files::{Marks, Notation, Result, Text, excerpt};

/// The header may lie below a title, within this many rows.
const HEADER_ROWS: usize = 20;

/// The fields of `columns` in each row below the header, with the row's line.
fn read<const N: usize>(text: &Text, columns: [&str; N]) -> Result<Vec<(usize, [String; N])>> {
    // The loops hold commas and semicolons, so only the header can tell the separator.
    let header_with = |separator: u8| {
        let mut rows = text.rows(separator);
        let places = rows.by_ref().map_while(Result::ok).take(HEADER_ROWS).find_map(|header| {
            let is = |field: &str, name: &str| field.replace(' ', "_").eq_ignore_ascii_case(name);
            let place = |name: &&str| header.fields().position(|field| is(field, name));
            columns.iter().map(place).collect::<Option<Vec<_>>>()
        })?;
        Some((places, rows))
    };
    let Some((places, rows)) = [b'\t', b';', b','].into_iter().find_map(header_with) else {
        return Err(
            text.error(1, format!("needs a header with the columns {}", columns.join(", ")))
        );
    };
    let pick = |row: Result<cellsim_files::Row>| {
        let row = row?;
        let fields: Vec<&str> = row.fields().collect();
        if places.iter().any(|place| *place >= fields.len()) {
            return Err(text.error(row.line, "has fewer fields than the header; fill them in"));
        }
        Ok((row.line, std::array::from_fn(|column| fields[places[column]].into())))
    };
    match rows.map(pick).collect::<Result<Vec<_>>>()? {
        rows if rows.is_empty() => Err(text.error(1, "has no rows below its header; add some")),
        rows => Ok(rows),
    }
}

/// How one column spells its numbers.
fn notation<const N: usize>(
    text: &Text,
    rows: &[(usize, [String; N])],
    column: usize,
) -> Result<Notation> {
    let mut marks = Marks::default();
    rows.iter().for_each(|(line, fields)| marks.see(*line, &fields[column]));
    // Each figure is printed as it was read, so a note would add nothing.
    marks.notation(text, &mut Vec::new())
}

fn figure(text: &Text, notation: Notation, line: usize, field: &str) -> Result<f64> {
    notation.parse(field).filter(|number| *number >= 0.0).ok_or_else(|| {
        text.error(line, format!("`{}` is not a number such as 12.5", excerpt(field)))
    })
}

pub(crate) fn loops(bench: &Bench, text: &Text) -> Result<Vec<Row>> {
    let rows = read(
        text,
        ["id", "family", "top_mod_128", "hinted_before_entry", "loop_body", "cycles_per_iteration"],
    )?;
    let notation = notation(text, &rows, 5)?;
    let row = |&(line, [ref id, ref family, ref top, ref hinted, ref body, ref cycles]): &(
        usize,
        [String; 6],
    )| {
        let model = loops::time(
            bench,
            body,
            figure(text, notation, line, top)? as u32,
            figure(text, notation, line, hinted)? != 0.0,
        );
        Ok(Row::new(
            id,
            &format!("loop_{family}"),
            "cycles",
            figure(text, notation, line, cycles)?,
            model,
        ))
    };
    rows.iter().map(row).collect()
}

pub(crate) fn measurements(bench: &Bench, text: &Text) -> Result<Vec<Row>> {
    let own_overhead = dma::empty_wait(bench).unwrap_or(0.0);
    let rows = read(text, ["id", "experiment", "value", "unit"])?;
    let notation = notation(text, &rows, 2)?;
    let row = |&(line, [ref id, ref description, ref value, ref unit]): &(usize, [String; 4])| {
        let Measurement { family, experiment, overhead } = recognise::measurement(id, description);
        let hardware = figure(text, notation, line, value)?;
        let model = experiment.and_then(|experiment| experiment.measure(bench));
        let Some(overhead) = overhead else {
            return Ok(Row::new(id, family, unit, hardware, model));
        };
        Ok(Row::new(
            id,
            family,
            "net cycles",
            hardware - f64::from(overhead),
            model.map(|model| model - own_overhead),
        ))
    };
    rows.iter().map(row).collect()
}
