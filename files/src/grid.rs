//! Lines of numbers, between spaces or a spreadsheet's separators.

use crate::numbers::is_grouped;
use crate::table::{declared_separator, separator_of};
use crate::text::Lines;
use crate::{Marks, Notation, Result, Text, excerpt, is_title};
use std::collections::BTreeSet;

/// The most numbers on one line.
const MAX_FIELDS: usize = 1 << 20;
/// Only this many leading rows can be a title or a header.
const TITLE_ROWS: usize = 5;
/// These start like a comment, and are bad entries.
const SPREADSHEET_ERRORS: [&str; 7] =
    ["#DIV/", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"];

/// The rows of a file of numbers, without its titles, comments and empty rows.
///
/// A comment starts with `#` or `%`, at the start of a line or after a space.
#[derive(Clone)]
pub struct Grid<'t> {
    /// How its numbers are spelt.
    pub notation: Notation,
    lines: Lines<'t>,
    /// A space stands for any run of spaces and tabs, and `None` for that of any white space.
    separator: Option<char>,
    /// The leading fields of each row that are its label.
    labels: usize,
    /// The current row, whole and in fields.
    line: &'t str,
    fields: Vec<&'t str>,
    text: &'t Text,
}

fn uncommented(line: &str) -> &str {
    let starts_comment = |at: &usize| {
        let before = line[..*at].chars().next_back();
        let is_error = SPREADSHEET_ERRORS.iter().any(|error| line[*at..].starts_with(error));
        !is_error && before.is_none_or(|c| c.is_whitespace() || c == '"' && *at == 1)
    };
    &line[..memchr::memchr2_iter(b'#', b'%', line.as_bytes())
        .find(starts_comment)
        .unwrap_or(line.len())]
}

/// The length of a label that numbers follow, within which a `#` or `%` starts no comment.
fn label_length(line: &str, separator: char) -> usize {
    let starts_number = |rest: &str| {
        rest.trim_start_matches(['"', '-', '−', '.']).starts_with(|c: char| c.is_ascii_digit())
    };
    let parts =
        line.split_once(separator).filter(|(_, rest)| separator != ' ' && starts_number(rest));
    parts
        .filter(|(label, _)| !uncommented(label).trim().is_empty())
        .map_or(0, |(label, _)| label.len())
}

/// Whether fields count up from 0, as a data frame's columns do, or are years in a row.
fn counts_columns(fields: &[&str]) -> bool {
    let first = fields.first().and_then(|first| first.parse().ok());
    first
        .filter(|first| *first == 0 || fields.len() > 1 && (1900..2100).contains(first))
        .is_some_and(|first| {
            (first..).zip(fields).all(|(count, field)| field.parse::<u32>() == Ok(count))
        })
}

/// Tabs also indent and align. They mark cells if the rows have equally many in unlike places, or if a
/// space between them may group thousands.
fn has_tabbed_cells(text: &Text) -> bool {
    let lines = text.lines().take(1000).map(|(_, line)| uncommented(line));
    let rows = lines.filter(|line| line.contains('\t') && !line.trim().is_empty());
    let gaps =
        |line: &str| line.split('\t').take(4096).map(|cell| cell.trim().is_empty()).collect();
    let patterns: BTreeSet<Vec<bool>> = rows.clone().map(gaps).collect();
    rows.flat_map(|line| line.split('\t')).any(|cell| is_grouped(cell.trim(), ' '))
        || patterns.len() > 1
            && patterns.iter().all(|gaps| Some(gaps.len()) == patterns.first().map(Vec::len))
}

/// Goes by the lines that start like a number, so that a title's commas do not count.
fn find_separator(text: &Text) -> Option<char> {
    let is_numeric = |line: &&str| {
        let start = line.trim_start_matches([' ', '\t', '"', '-', '+', '−', '.', ',']);
        start.starts_with(|c: char| c.is_ascii_digit())
    };
    let starts =
        || text.lines().take(1000).map(|(_, line)| &line[..line.floor_char_boundary(4096)]);
    let lines = || starts().map(uncommented);
    let sample: Vec<&str> = lines().filter(is_numeric).collect();
    let sample = if sample.is_empty() { lines().collect() } else { sample };
    // In `1,5 2,5` the spaces separate, and in `1, 5` the comma does.
    let has_bare_gap = |line: &&str| {
        let words = || line.split_ascii_whitespace();
        words().zip(words().skip(1)).any(|(a, b)| {
            a.ends_with(|c: char| c.is_ascii_digit()) && b.starts_with(|c: char| !",\"".contains(c))
        })
    };
    let found = separator_of(&Text::new("", sample.join("\n")));
    let found = found.filter(|found| *found != b',' || !sample.iter().all(has_bare_gap));
    let found =
        found.map(|found| if found == b'\t' && !has_tabbed_cells(text) { b' ' } else { found });
    declared_separator(text).or(found).map(char::from)
}

impl<'t> Grid<'t> {
    /// Finds the separator and the notation, and passes over any titles, with a note of each.
    pub fn of(text: &'t Text, most_lines: usize, notes: &mut Vec<String>) -> Result<Grid<'t>> {
        text.limit_lines(most_lines)?;
        let (mut lines, separator) = (text.lines(), find_separator(text));
        declared_separator(text).inspect(|_| _ = lines.next());
        let notation = Notation::Point;
        let mut grid =
            Grid { notation, lines, separator, labels: 0, line: "", fields: Vec::new(), text };
        for _ in 0..TITLE_ROWS {
            let mut after = grid.clone();
            let Some(line) = after.next_row()?.filter(|_| after.is_heading()) else { break };
            // Data frames leave the corner above their row labels empty.
            let has_labels = after.has_empty_corner() || after.lacks_corner();
            after.labels = after.labels.max(has_labels.into());
            let what =
                if after.labels > grid.labels { "a header above row labels" } else { "a title" };
            let row = excerpt(after.fields.join(" ").trim());
            notes.push(
                text.error(line, format!("took `{row}` for {what}, and left it out")).message,
            );
            grid = after;
        }
        notes.extend(grid.commented_row().map(|line| {
            let doubt = "is left out as a comment; if it is a row, start its label with a letter";
            text.error(line, doubt).message
        }));
        let in_a_field = if separator == Some(',') { b'"' } else { b',' };
        if separator == Some(';')
            || memchr::memchr(in_a_field, grid.lines.rest().as_bytes()).is_some()
        {
            let (mut all, mut marks) = (grid.clone(), Marks::default());
            while let Some(line) = all.next_row()? {
                all.fields().iter().for_each(|field| marks.see(line, field));
            }
            grid.notation = marks.notation(text, notes)?;
        }
        Ok(grid)
    }

    /// The first comment below a header that has a label and as many cells.
    fn commented_row(&self) -> Option<usize> {
        let separator = self.separator.filter(|_| self.labels > 0)?;
        let is_row = |line: &str| {
            line.trim_start_matches('"').starts_with(['#', '%'])
                && line.split(separator).count() == self.fields.len()
        };
        self.lines.clone().find(|(_, line)| is_row(line)).map(|(number, _)| number)
    }

    /// A title that starts in the second column is no header: it does not span the row below.
    fn has_empty_corner(&self) -> bool {
        let mut below = Grid { labels: 1, ..self.clone() };
        self.fields[0].is_empty()
            && matches!(below.next_row(), Ok(Some(_)))
            && (below.fields.len() <= self.fields.len() || below.fields[0].is_empty())
    }

    /// R's `write.table` leaves the corner out. Its labels are quoted, or count the rows.
    fn lacks_corner(&self) -> bool {
        let is_quoted = self.lines.rest().starts_with('"')
            && self.lines.clone().next().is_some_and(|(_, line)| !line.ends_with('"'));
        let (mut below, mut labels) = (self.clone(), Vec::new());
        while labels.len() < 3
            && matches!(below.next_row(), Ok(Some(_)))
            && below.fields.len() == self.fields.len() + 1
        {
            labels.push(below.fields[0]);
        }
        // A title has spaces, and may have any number of words and commas.
        let is_table = self.fields.len() > 1
            && self.separator.is_some_and(|end| end != ' ')
            && !self.line.trim().contains(' ');
        is_quoted && !labels.is_empty()
            || is_table && matches!(labels[..], ["0", "1", "2"] | ["1", "2", "3"])
    }

    /// Whether the current row could be a header, although it is all numbers.
    pub fn counts_columns(&self) -> bool {
        counts_columns(self.fields())
    }

    /// Whether the current row is a title or a header.
    fn is_heading(&self) -> bool {
        let is_number =
            |field: &&str| Notation::Point.parse(field).or(Notation::Comma.parse(field)).is_some();
        let is_entry = |field: &str| {
            field.starts_with(|start| "0123456789-+−.,#".contains(start))
                || field.parse::<f64>().is_ok()
                || ["na", "n/a", "null"].iter().any(|word| field.eq_ignore_ascii_case(word))
        };
        match self.fields[0] {
            _ if self.labels > 0 => !self.fields.iter().any(is_number),
            "" => !self.fields.iter().any(is_number) || counts_columns(&self.fields[1..]),
            _ => is_title(self.fields.iter().copied().filter(|field| !field.is_empty()), is_entry),
        }
    }

    /// Moves to the next row, and gives its line.
    #[inline]
    pub fn next_row(&mut self) -> Result<Option<usize>> {
        for (number, line) in self.lines.by_ref() {
            let label =
                self.separator.filter(|_| self.labels > 0).map_or(0, |end| label_length(line, end));
            let (line, most) = (&line[..label + uncommented(&line[label..]).len()], MAX_FIELDS + 1);
            self.line = line;
            self.fields.clear();
            match self.separator {
                None => self.fields.extend(line.split_whitespace().take(most)),
                Some(' ') => self.fields.extend(line.split_ascii_whitespace().take(most)),
                Some(separator) => {
                    let mut quoted = false;
                    let fields = line.split(|c| {
                        quoted ^= c == '"';
                        c == separator && !quoted
                    });
                    self.fields.extend(fields.map(str::trim).take(most));
                }
            }
            if self.fields.len() == most {
                let message = format!("has more than the limit of {MAX_FIELDS} fields; split it");
                return Err(self.text.error(number, message));
            }
            self.fields.iter_mut().for_each(|field| *field = field.trim_matches('"'));
            while self.fields.pop_if(|last| last.is_empty()).is_some() {}
            if !self.fields.is_empty() {
                return Ok(Some(number));
            }
        }
        Ok(None)
    }

    /// The fields of the current row, without any label.
    #[inline]
    pub fn fields(&self) -> &[&'t str] {
        self.fields.get(self.labels..).unwrap_or_default()
    }

    /// The number in a field, which `what` describes for the message.
    #[inline]
    pub fn number(&self, line: usize, field: &str, what: &str) -> Result<f64> {
        self.notation.parse(field).ok_or_else(|| self.text.not_a_number(line, field, what))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(content: &str) -> Result<(Vec<Vec<f64>>, usize)> {
        let (text, mut notes, mut rows) = (Text::new("g", content), Vec::new(), Vec::new());
        let mut grid = Grid::of(&text, 9, &mut notes)?;
        while let Some(line) = grid.next_row()? {
            let numbers = grid.fields().iter().map(|field| grid.number(line, field, "it"));
            rows.push(numbers.collect::<Result<_>>()?);
        }
        Ok((rows, notes.len()))
    }

    #[test]
    fn every_way_of_saving_gives_the_same_rows() {
        for (content, notes) in [
            ("1.5 -2\n3000 4\n", 0),
            ("# a, b; c\r\n  1.5\t-2  % first\r\n\r\n3e3 \t 4", 0),
            ("\t1.5\t-2\n\t3000\t4\n", 0),
            ("1.5, -2,\n,,\n\"3,000\", 4,\n", 1),
            ("1,5 -2\n3000 4,0\n", 0),
            ("sep=;\n1,5;−2\n3.000;4\n", 1),
            ("Prices, March 2024\n\nfirst second\n1.5 -2\n3000 4\n", 2),
            ("Prices;;\nx;y\n1,5;-2\n3\u{a0}000;4\n", 2),
            (",0,1\n0,1.5,-2\n1,3000,4\n", 1),
            ("\"\",\"V1\",\"V2\"\n\"a\",1.5,-2\n\"b\",3000,4\n", 1),
            ("\"V1\" \"V2\"\n\"1\" 1.5 -2\n\"2\" 3000 4\n", 1),
            (",x,y\nIssue #1,1.5,-2\n# March 3,2024\nb,3000,4\n", 1),
            (",x,y\na,1.5,-2\n#b,5,6\nc,3000,4\n", 2),
            (",2023,2024\na,1.5,-2\nup 5 %,3000,4 % too\n", 1),
            ("\tx\ty\na\t1.5\t-2\nb\t3000\t4\n", 1),
        ] {
            let expected = (vec![vec![1.5, -2.0], vec![3000.0, 4.0]], notes);
            assert_eq!(read(content), Ok(expected), "{content:?}");
        }
    }

    #[test]
    fn only_a_header_makes_the_first_column_labels() {
        let first_row = |content| read(content).unwrap().0.remove(0);
        assert_eq!(first_row(",Title,,\n1,0,2\n0,3,1\n"), [1.0, 0.0, 2.0]);
        assert_eq!(first_row("x,y\n1,5,6\n2,7,8\n3,9,9\n"), [5.0, 6.0]);
        assert_eq!(first_row("A, 3x3\n1,5,6\n2,7,8\n3,9,9\n"), [1.0, 5.0, 6.0]);
        assert_eq!(first_row("My tensor\n1 5 6\n2 7 8\n3 9 9\n"), [1.0, 5.0, 6.0]);
    }

    #[test]
    fn a_bad_entry_is_not_taken_for_a_title_or_a_comment() {
        for content in [
            "NaN,1\n2,3",
            "#N/A,1\n2,3",
            "NA 1\n2 3",
            "x 1 2\n1 2 3",
            ",5,6\n1,2,3",
            "5% 1\n1 2",
            "1 500\t2\n3 000\t4",
            "1\t\t3\n4\t5\t",
        ] {
            assert!(read(content).unwrap_err().message.starts_with("g:1: "), "{content:?}");
        }
    }
}
