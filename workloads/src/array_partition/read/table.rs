//! CSV, in which each row is a cell and chosen columns are its coordinates.

use super::{Columns, check_room, coordinate};
use crate::array_partition::cells::{Cells, MAX_DIMENSIONS};
use cellsim_files::{Error, Marks, Notation, Result, Row, Text, composed, excerpt, separator_of};

/// The header may lie below a title, within this many rows.
const HEADER_ROWS: usize = 20;

fn top_rows(text: &Text, separator: u8) -> Result<Vec<Row>> {
    text.rows(separator).take(HEADER_ROWS).collect()
}

fn filled(row: &Row) -> usize {
    row.fields().filter(|field| !field.is_empty()).count()
}

fn is_totals(row: &Row) -> bool {
    let label = row.fields().find(|field| !field.is_empty()).unwrap_or_default();
    let words = ["total", "totals", "grand total", "sum"];
    words.iter().any(|word| label.trim_end_matches(':').eq_ignore_ascii_case(word))
}

/// A refusal that lists the first of the fullest rows of words at the top, which is most likely the header.
fn refuse_header(text: &Text, rows: &[Row], cause: &str) -> Error {
    let words =
        |row: &Row| row.fields().filter(|field| field.contains(char::is_alphabetic)).count();
    let Some(header) = rows.iter().rev().max_by_key(|row| (words(row).min(2), filled(row))) else {
        return Error::input(format!(
            "{}: holds no cells, so there is nothing to partition",
            text.name
        ));
    };
    let names: Vec<_> = header.fields().take(30).map(excerpt).collect();
    let remedy = match &names[..] {
        [only] if only.contains(' ') => "put commas or tabs between the columns, not spaces".into(),
        _ => format!("give --columns names or numbers, from: {}", names.join(", ")),
    };
    text.error(header.line, format!("{cause}; {remedy}"))
}

pub(super) fn ask_for_columns(text: &Text) -> Error {
    match top_rows(text, separator_of(text).unwrap_or(b',')) {
        Ok(rows) => {
            refuse_header(text, &rows, "a table does not say which columns are coordinates")
        }
        Err(error) => error,
    }
}

fn by_name(header: &Row, name: &str) -> Vec<usize> {
    let matching = |same: &dyn Fn(&str) -> bool| -> Vec<usize> {
        let names = header.fields().map(|field| field.trim_start_matches(['#', ' ']));
        names.enumerate().filter(|(_, field)| same(field)).map(|(index, _)| index).collect()
    };
    let name = name.trim_start_matches(['#', ' ']);
    let exact = matching(&|field| field == name);
    if exact.is_empty() {
        let folded = |name: &str| composed(name).to_lowercase().replace(['_', '\u{a0}'], " ");
        matching(&|field| folded(field) == folded(name))
    } else {
        exact
    }
}

fn by_number(name: &str) -> Option<usize> {
    name.parse::<usize>().ok()?.checked_sub(1)
}

fn names_all(row: &Row, places: &[usize]) -> bool {
    places.iter().all(|&place| row.fields().nth(place).is_some_and(|field| !field.is_empty()))
}

/// Columns that are chosen by number leave the header to be guessed, so a doubtful guess is told.
fn header_doubt(
    text: &Text,
    rows: &[Row],
    places: &[usize],
    header: Option<&Row>,
) -> Option<String> {
    let is_number = |field: &str| field.parse::<f64>().is_ok();
    let (row, doubt) = match (header, rows) {
        (Some(header), _) if !names_all(header, places) => {
            (header, "lacks a chosen column, and is left out as a title, with any rows above it")
        }
        (None, [first, second, ..])
            if first
                .fields()
                .zip(second.fields())
                .any(|(name, below)| !is_number(name) && is_number(below))
                || (0..).zip(first.fields()).all(|(column, name)| name.parse() == Ok(column)) =>
        {
            (first, "looks like a header, but is read as a cell; remove it if it is one")
        }
        _ => return None,
    };
    Some(text.error(row.line, doubt).message)
}

/// Where the chosen columns are, and the header if there is one.
fn locate<'r>(
    text: &Text,
    rows: &'r [Row],
    names: &[&str],
) -> Result<(Vec<usize>, Option<&'r Row>)> {
    if let Some(places) = names.iter().map(|name| by_number(name)).collect::<Option<Vec<_>>>() {
        let is_data = |row: &Row| {
            let is_number = |field: &str| {
                Notation::Point.parse(field).or(Notation::Comma.parse(field)).is_some()
            };
            places.iter().any(|&place| row.fields().nth(place).is_some_and(is_number))
        };
        let above = &rows[..rows.iter().position(is_data).unwrap_or(rows.len().min(1))];
        let header = above.iter().find(|row| names_all(row, &places)).or(above.last());
        return Ok((places, header));
    }
    for row in rows {
        let place = |name: &&str| by_name(row, name).first().copied().or(by_number(name));
        let Some(places) = names.iter().map(place).collect() else { continue };
        if let Some(name) = names.iter().find(|name| by_name(row, name).len() > 1) {
            let message =
                format!("several columns are called `{}`; choose one by its number", excerpt(name));
            return Err(text.error(row.line, message));
        }
        return Ok((places, Some(row)));
    }
    let is_absent = |name: &&&str| {
        by_number(name).is_none() && rows.iter().all(|row| by_name(row, name).is_empty())
    };
    let missing = names.iter().find(is_absent).or(names.first()).map(|name| excerpt(name));
    Err(refuse_header(text, rows, &format!("there is no column `{}`", missing.unwrap_or_default())))
}

/// The rows below the header, without remarks.
fn body<'t>(
    text: &'t Text,
    separator: u8,
    header: Option<&Row>,
) -> impl Iterator<Item = Result<Row>> + 't {
    let header_line = header.map_or(0, |header| header.line);
    let is_remark = |row: &Row| {
        row.fields().next().is_some_and(|field| field.starts_with('#')) && filled(row) == 1
    };
    let rows = text.rows(separator);
    rows.filter(move |row| {
        row.as_ref().map_or(true, |row| row.line > header_line && !is_remark(row))
    })
}

/// How the chosen columns spell their numbers.
fn notation(
    text: &Text,
    separator: u8,
    header: Option<&Row>,
    places: &[usize],
    notes: &mut Vec<String>,
) -> Result<Notation> {
    let mut marks = Marks::default();
    if separator == b';' || text.content.contains(if separator == b',' { '"' } else { ',' }) {
        for row in body(text, separator, header) {
            let row = row?;
            places
                .iter()
                .flat_map(|place| row.fields().nth(*place))
                .for_each(|field| marks.see(row.line, field));
        }
    }
    marks.notation(text, notes)
}

pub(super) fn read(text: &Text, columns: &Columns) -> Result<Cells> {
    let dimensions = columns.coordinates.len();
    if dimensions > MAX_DIMENSIONS {
        return Err(Error::input(format!(
            "--columns names {dimensions} columns; use at most {MAX_DIMENSIONS}"
        )));
    }
    let names: Vec<&str> =
        columns.coordinates.iter().chain(&columns.value).map(|name| name.trim()).collect();
    let separator = separator_of(text).unwrap_or(b',');
    let top = top_rows(text, separator)?;
    let (places, header) = locate(text, &top, &names)?;
    let title = |&place: &usize| {
        let name = header.and_then(|header| header.fields().nth(place));
        name.map_or_else(|| format!("column {}", place + 1), excerpt)
    };
    let titles: Vec<String> = places.iter().map(title).collect();
    let quoted: Vec<String> = titles.iter().map(|title| format!("`{title}`")).collect();
    let width = header.map_or(usize::MAX, |header| header.fields().count());

    let mut cells = Cells::new(&text.name, &titles[..dimensions]);
    let (mut numbers, mut totals_line) = (vec![1.0; dimensions + 1], None);
    let notation = notation(text, separator, header, &places, &mut cells.notes)?;
    for row in body(text, separator, header) {
        let row = row?;
        // An unquoted separator would move every later field into the wrong column.
        if row.fields().skip(width).any(|field| !field.is_empty()) {
            let message = format!(
                "has more fields than the header's {width}; quote any that hold the separator"
            );
            return Err(text.error(row.line, message));
        }
        for (index, (&place, what)) in places.iter().zip(&quoted).enumerate() {
            let (line, field) = (row.line, row.fields().nth(place).unwrap_or_default());
            numbers[index] = match index < dimensions {
                true => coordinate(text, line, notation, field, what)?,
                false => {
                    notation.parse(field).ok_or_else(|| text.not_a_number(line, field, what))?
                }
            };
        }
        cells.push(&numbers[..dimensions], numbers[dimensions]);
        totals_line = totals_line.or(is_totals(&row).then_some(row.line));
        check_room(text, row.line, cells.len())?;
    }
    cells.notes.extend(header_doubt(text, &top, &places, header));
    let doubt = "looks like a row of totals, but is read as a cell; remove it if it is one";
    cells.notes.extend(totals_line.map(|line| text.error(line, doubt).message));
    Ok(cells)
}
