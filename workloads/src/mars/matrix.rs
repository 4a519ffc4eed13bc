//! Dense matrices, and the files that hold them.

use cellsim_files::{Error, Result, Text, excerpt, separator_of};
use std::io::{self, Write};

/// The most rows or columns: three rows must fit the local store.
pub(super) const MAX_SIDE: usize = 8192;
/// Sums of products of larger entries could overflow single precision.
const MAX_ENTRY: f32 = 1e15;

/// Row by row, with at least one row and one column.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Matrix {
    pub rows: usize,
    pub columns: usize,
    pub entries: Vec<f32>,
}

impl Matrix {
    pub fn zeros(rows: usize, columns: usize) -> Matrix {
        Matrix { rows, columns, entries: vec![0.0; rows * columns] }
    }

    /// Entries from 0 to 1.
    pub fn seeded(rows: usize, columns: usize, seed: u64) -> Matrix {
        let mut random = fastrand::Rng::with_seed(seed);
        let entry = |_| random.u32(..1 << 24) as f32 / (1 << 24) as f32;
        Matrix { rows, columns, entries: (0..rows * columns).map(entry).collect() }
    }

    pub fn each_row(&self) -> std::slice::ChunksExact<'_, f32> {
        self.entries.chunks_exact(self.columns)
    }

    pub fn transposed(&self) -> Matrix {
        let column = |column| self.each_row().map(move |row| row[column]);
        let entries = (0..self.columns).flat_map(column).collect();
        Matrix { rows: self.columns, columns: self.rows, entries }
    }

    pub fn write(&self, file: &mut dyn Write) -> io::Result<()> {
        for row in self.each_row() {
            let entries: Vec<_> = row.iter().map(f32::to_string).collect();
            writeln!(file, "{}", entries.join(" "))?;
        }
        Ok(())
    }

    /// Refuses a row whose length would vanish when its entries are squared.
    pub fn check_lengths(&self, name: &str) -> Result<()> {
        let largest = |row: &[f32]| row.iter().fold(0f32, |most, entry| most.max(entry.abs()));
        let mut rows = self.entries.chunks(self.columns).map(largest);
        match rows.position(|most| most > 0.0 && most < 1.0 / MAX_ENTRY) {
            Some(row) => Err(Error::input(format!(
                "{name}: row {} has no entry of {:e} or more, so its length vanishes in single precision; scale it up, which changes no similarity",
                row + 1,
                1.0 / MAX_ENTRY
            ))),
            None => Ok(()),
        }
    }

    /// Reads Matrix Market, or a row to a line with spaces or a spreadsheet's separators.
    pub fn read(text: &Text, notes: &mut Vec<String>) -> Result<Matrix> {
        let lines = || text.lines().map(|(number, line)| (number, line.trim()));
        let banner = lines().map(|(_, line)| line).find(|line| !line.is_empty());
        let banner = banner.unwrap_or_default().to_lowercase();
        let data = lines().filter(|(_, line)| !line.is_empty() && !is_comment(line));
        let mut rows = Rows { text, notes, matrix: Matrix::zeros(0, 0), has_heading: false };
        match separator_of(text) {
            _ if banner.starts_with("%%matrixmarket") => return read_market(text, &banner, data),
            Some(separator) if separator != b'\t' => {
                let decimal_comma =
                    separator == b';' && data.clone().any(|(_, line)| has_decimal_comma(line));
                if decimal_comma && data.clone().all(|(_, line)| commas_may_group(line)) {
                    let line = data
                        .clone()
                        .find(|(_, line)| has_decimal_comma(line))
                        .map_or(1, |(number, _)| number);
                    return Err(text.error(line, "the commas may mark decimals or thousands; save the numbers with a decimal point and no grouping"));
                }
                for row in text.rows(separator) {
                    let row = row?;
                    let mut fields: Vec<_> = row.fields().collect();
                    while fields.pop_if(|last| last.is_empty()).is_some() {}
                    rows.push(row.line, &fields, decimal_comma)?;
                }
            }
            _ => {
                for (number, line) in data {
                    rows.push(number, &line.split_whitespace().collect::<Vec<_>>(), false)?;
                }
            }
        }
        match rows.matrix.rows {
            0 => Err(Error::input(format!("{}: has no numbers; give a row to a line", text.name))),
            _ => Ok(rows.matrix),
        }
    }
}

/// A spreadsheet's error, such as `#DIV/0!`, is a bad entry and no comment.
fn is_comment(line: &str) -> bool {
    let errors = ["#DIV/", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"];
    line.starts_with(['#', '%']) && !errors.iter().any(|error| line.starts_with(error))
}

fn has_decimal_comma(line: &str) -> bool {
    line.split(',').skip(1).any(|after| after.starts_with(|c: char| c.is_ascii_digit()))
}

/// Whether every number with a comma looks like `1,234`.
fn commas_may_group(line: &str) -> bool {
    let numbers = line.split(';').map(|field| field.trim_matches(['"', ' ', '-', '+', '−']));
    numbers.filter(|field| has_decimal_comma(field)).filter_map(|field| field.split_once(',')).all(
        |(whole, rest)| {
            rest.len() == 3 && (1..=3).contains(&whole.len()) && !whole.starts_with('0')
        },
    )
}

fn entry(text: &Text, line: usize, field: &str) -> Result<f32> {
    let parsed = field.replace('−', "-").parse().ok();
    parsed.filter(|entry: &f32| entry.abs() <= MAX_ENTRY).ok_or_else(|| {
        let cause = format!("`{}` is not a number within ±{MAX_ENTRY:e}", excerpt(field));
        text.error(line, format!("{cause}; write entries such as -1.5 or 2e-3, with no row labels, and start a title with #"))
    })
}

fn check_sides(text: &Text, line: usize, sides: [usize; 2]) -> Result<()> {
    match sides.iter().all(|side| (1..=MAX_SIDE).contains(side)) {
        true => Ok(()),
        false => {
            Err(text
                .error(line, format!("a matrix has 1 to {MAX_SIDE} rows and columns; split it")))
        }
    }
}

/// A matrix that grows by rows.
struct Rows<'r> {
    text: &'r Text,
    notes: &'r mut Vec<String>,
    matrix: Matrix,
    has_heading: bool,
}

impl Rows<'_> {
    fn push(&mut self, line: usize, fields: &[&str], decimal_comma: bool) -> Result<()> {
        let Rows { text, notes, matrix, has_heading } = self;
        if fields.first().is_some_and(|first| is_comment(first)) {
            return Ok(());
        }
        let is_name =
            |field: &&str| field.starts_with(char::is_alphabetic) && field.parse::<f32>().is_err();
        if matrix.rows == 0 && !*has_heading && fields.iter().all(is_name) {
            notes.push(format!("{}:{line}: taken for a heading, and left out", text.name));
            *has_heading = true;
            return Ok(());
        }
        check_sides(text, line, [matrix.rows + 1, fields.len()])?;
        if matrix.rows > 0 && fields.len() != matrix.columns {
            let cause =
                format!("has {} entries, but the rows above have {}", fields.len(), matrix.columns);
            return Err(text.error(line, format!("{cause}; give every row the same number")));
        }
        for field in fields {
            if decimal_comma && field.contains('.') {
                let cause =
                    format!("`{}` has a point, but the file has decimal commas", excerpt(field));
                return Err(
                    text.error(line, format!("{cause}; save it without thousands separators"))
                );
            }
            let field = if decimal_comma { &field.replace(',', ".") } else { *field };
            matrix.entries.push(entry(text, line, field)?);
        }
        (matrix.rows, matrix.columns) = (matrix.rows + 1, fields.len());
        Ok(())
    }
}

fn read_market<'t>(
    text: &Text,
    banner: &str,
    mut lines: impl Iterator<Item = (usize, &'t str)>,
) -> Result<Matrix> {
    let unsupported = || {
        let formats =
            "`coordinate` with real, integer or pattern entries, or a general real `array`";
        text.error(1, format!("this kind of Matrix Market file is not supported; use {formats}"))
    };
    let (indices, values, mirror) = match banner.split_whitespace().collect::<Vec<_>>()[..] {
        [_, "matrix", "array", "real" | "integer", "general"] => (0, 1, None),
        [_, "matrix", "coordinate", field @ ("real" | "integer" | "pattern"), symmetry] => {
            let mirror = match symmetry {
                "general" => None,
                "symmetric" => Some(1.0),
                "skew-symmetric" => Some(-1.0),
                _ => return Err(unsupported()),
            };
            (2, usize::from(field != "pattern"), mirror)
        }
        _ => return Err(unsupported()),
    };
    let (size_line, sizes) = lines.next().unwrap_or((1, ""));
    let sizes: Option<Vec<usize>> =
        sizes.split_whitespace().map(|size| size.parse().ok()).collect();
    let (rows, columns, declared) = match sizes.as_deref() {
        Some(&[rows, columns]) if indices == 0 => (rows, columns, rows.saturating_mul(columns)),
        Some(&[rows, columns, entries]) if indices > 0 && (mirror.is_none() || rows == columns) => {
            (rows, columns, entries)
        }
        _ => return Err(text.error(size_line, "the sizes do not suit the banner; correct either")),
    };
    check_sides(text, size_line, [rows, columns])?;
    let (mut matrix, mut count) = (Matrix::zeros(rows, columns), 0);
    for (number, line) in lines {
        let fields: Vec<_> = line.split_whitespace().collect();
        let index = |field: &str| field.parse::<usize>().ok()?.checked_sub(1);
        let place = match indices {
            _ if fields.len() != indices + values => None,
            0 => Some((count % rows, count / rows)),
            _ => index(fields[0]).zip(index(fields[1])),
        };
        let Some((row, column)) = place.filter(|(row, column)| *row < rows && *column < columns)
        else {
            let cause =
                format!("`{}` is not an entry of a {rows} × {columns} matrix", excerpt(line));
            return Err(text.error(number, format!("{cause}; correct it, or the sizes")));
        };
        let value = fields.get(indices).map_or(Ok(1.0), |field| entry(text, number, field))?;
        matrix.entries[row * columns + column] += value;
        if let Some(sign) = mirror.filter(|_| row != column) {
            matrix.entries[column * columns + row] += sign * value;
        }
        count += 1;
    }
    if count != declared {
        let cause = format!("declares {declared} entries, but the file has {count}");
        return Err(text.error(size_line, format!("{cause}; check that it is complete")));
    }
    Ok(matrix)
}
