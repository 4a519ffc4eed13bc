//! Matrix Market, in coordinate or array format, with every field and symmetry.

use super::{check_room, data_lines, number};
use crate::array_partition::cells::{Cells, MAX_WHOLE};
use cellsim_files::{Result, Text, excerpt};

/// The banner's line and its words after `%%MatrixMarket`.
type Banner = (usize, Vec<String>);

/// The banner, if it comes among the comments at the top.
pub(super) fn banner(text: &Text) -> Option<Banner> {
    let lines = text.lines().map(|(number, line)| (number, line.trim()));
    let mut comments =
        lines.take_while(|(_, line)| line.is_empty() || line.starts_with(['%', '#']));
    comments.find_map(|(number, line)| {
        let line = line.trim_start_matches('%').to_lowercase();
        let words = line.trim_start().strip_prefix("matrixmarket")?.split_whitespace();
        Some((number, words.map(String::from).collect()))
    })
}

struct Header {
    is_dense: bool,
    /// The numbers in a value.
    parts: usize,
    /// What the real and imaginary parts are multiplied by across the diagonal.
    mirror: Option<[f64; 2]>,
}

fn choose<T: Copy>(
    word: Option<&String>,
    what: &str,
    choices: &[(&str, T)],
) -> std::result::Result<T, String> {
    let word = word.map_or("", String::as_str);
    choices.iter().find(|(name, _)| *name == word).map(|(_, choice)| *choice).ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(|(name, _)| *name).collect();
        format!("the banner's {what} is `{}`; use one of {}", excerpt(word), names.join(", "))
    })
}

const SKEW: Option<[f64; 2]> = Some([-1.0, -1.0]);

impl Header {
    fn parse(words: &[String]) -> std::result::Result<Header, String> {
        choose(words.first(), "object", &[("matrix", ())])?;
        let is_dense = choose(words.get(1), "format", &[("coordinate", false), ("array", true)])?;
        let fields = [("real", 1), ("double", 1), ("integer", 1), ("complex", 2), ("pattern", 0)];
        let parts = choose(words.get(2), "field", &fields[..fields.len() - usize::from(is_dense)])?;
        let symmetries = [
            ("general", None),
            ("symmetric", Some([1.0, 1.0])),
            ("skew-symmetric", SKEW),
            ("hermitian", Some([1.0, -1.0])),
        ];
        Ok(Header { is_dense, parts, mirror: choose(words.get(3), "symmetry", &symmetries)? })
    }

    /// The rows, the columns and the stored entries.
    fn sizes(&self, line: &str) -> std::result::Result<[u64; 3], String> {
        let size = |field: &str| field.parse::<u64>().ok().filter(|size| *size as f64 <= MAX_WHOLE);
        let sizes: Option<Vec<u64>> = line.split_whitespace().map(size).collect();
        match (sizes.as_deref().unwrap_or_default(), self.is_dense) {
            (&[rows, columns, ..], _) if rows != columns && self.mirror.is_some() => {
                Err(format!("a {rows} by {columns} matrix has no symmetry; call it `general`"))
            }
            (&[rows, columns, entries], false) => Ok([rows, columns, entries]),
            (&[rows, columns], true) => {
                let (all, first) = (rows.saturating_mul(columns), self.first_row(1));
                let triangle = if first == 1 {
                    all.saturating_add(rows) / 2
                } else {
                    (all - rows.min(all)) / 2
                };
                Ok([rows, columns, if self.mirror.is_some() { triangle } else { all }])
            }
            (_, is_dense) => Err(format!(
                "`{}` is not the size; write `rows columns{}` as whole numbers",
                excerpt(line),
                if is_dense { "" } else { " entries" }
            )),
        }
    }

    /// Where the array format starts a column.
    fn first_row(&self, column: u64) -> u64 {
        match self.mirror {
            None => 1,
            mirror => column + u64::from(mirror == SKEW),
        }
    }
}

fn index(field: &str, what: &str, size: u64) -> std::result::Result<f64, String> {
    let value = number(field, what)?;
    match value.fract() == 0.0 && (1.0..=size as f64).contains(&value) {
        true => Ok(value),
        false => Err(format!("{what} is {}; use a whole number from 1 to {size}", excerpt(field))),
    }
}

pub(super) fn read(text: &Text, (banner_line, words): Banner) -> Result<Cells> {
    let header = Header::parse(&words).map_err(|message| text.error(banner_line, message))?;
    let mut lines = data_lines(text);
    let (size_line, size) = lines.next().unwrap_or((banner_line, ""));
    let [rows, columns, entries] =
        header.sizes(size).map_err(|message| text.error(size_line, message))?;
    check_room(text, size_line, entries as usize)?;

    let (mut cells, mut found) = (Cells::new(&text.name, ["row", "column"]), 0);
    let (mut next, mut fields, mut sides) = ([header.first_row(1), 1], Vec::new(), [false; 2]);
    let indices = if header.is_dense { 0 } else { 2 };
    for (line, row) in lines {
        let at_line = |message| text.error(line, message);
        found += 1;
        if found > entries {
            return Err(at_line(format!(
                "line {size_line} calls for only {entries} entries; correct it"
            )));
        }
        fields.clear();
        fields.extend(row.split_whitespace());
        if fields.len() != indices + header.parts {
            let (found, wanted) = (fields.len(), indices + header.parts);
            return Err(at_line(format!(
                "has {found} field(s), but the banner calls for {wanted}; make them agree"
            )));
        }
        let [row, column] = match header.is_dense {
            true => next.map(|index| index as f64),
            false => [
                index(fields[0], "the row", rows).map_err(at_line)?,
                index(fields[1], "the column", columns).map_err(at_line)?,
            ],
        };
        next = if next[0] < rows {
            [next[0] + 1, next[1]]
        } else {
            [header.first_row(next[1] + 1), next[1] + 1]
        };
        let mut value = [1.0, 0.0];
        for (part, field) in value.iter_mut().zip(&fields[indices..]) {
            *part = number(field, "the value").map_err(at_line)?;
        }
        let mut push = |point: [f64; 2], [real, imaginary]: [f64; 2]| {
            cells.push(&point, real);
            cells.imaginary.extend((header.parts == 2).then_some(imaginary));
        };
        push([row, column], value);
        if let Some(factors) = header.mirror.filter(|_| row != column) {
            push([column, row], [value[0] * factors[0], value[1] * factors[1]]);
            sides[usize::from(row < column)] = true;
        }
        check_room(text, line, cells.len())?;
    }
    if found < entries {
        let message =
            format!("calls for {entries} entries, but the file holds {found}; it may be cut short");
        return Err(text.error(size_line, message));
    }
    if sides == [true; 2] {
        let doubt = "has entries on both sides of the diagonal, and all are mirrored; if it is whole, call it `general`";
        cells.notes.push(format!("{}: {doubt}", text.name));
    }
    Ok(cells)
}
