//! Numbers as people and spreadsheets spell them.

use crate::{Result, Text, excerpt};
use std::borrow::Cow;

/// What groups thousands and never marks decimals. A plain space may separate fields, so it is not here.
const GROUPERS: [char; 6] = ['\u{a0}', '\u{202f}', '\u{2009}', '\'', '’', '_'];

/// Whether `digits` looks like `1,234` or `12,345,678`, with `mark` for the comma.
pub(crate) fn is_grouped(digits: &str, mark: char) -> bool {
    let is_digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
    digits.split_once(mark).is_some_and(|(first, rest)| {
        (1..=3).contains(&first.len())
            && is_digits(first)
            && !first.starts_with('0')
            && rest.split(mark).all(|group| group.len() == 3 && is_digits(group))
    })
}

/// The mark of a file's decimals. The other of the two may group thousands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Notation {
    /// `1,234.5`
    #[default]
    Point,
    /// `1.234,5`
    Comma,
}

impl Notation {
    /// A finite number. It may have grouped thousands, a typographic minus or Fortran's exponent.
    #[inline]
    pub fn parse(self, field: &str) -> Option<f64> {
        self.plain(field).parse().ok().filter(|value: &f64| value.is_finite())
    }

    /// The field as Rust would spell it, if it is a number at all.
    #[inline]
    pub fn plain(self, field: &str) -> Cow<'_, str> {
        let is_plain = |byte: u8| {
            matches!(byte, b'0'..=b'9' | b'-' | b'e') || byte == b'.' && self == Notation::Point
        };
        if field.bytes().all(is_plain) { field.into() } else { self.respell(field).into() }
    }

    fn respell(self, field: &str) -> String {
        let (decimal, other) = if self == Notation::Point { ('.', ',') } else { (',', '.') };
        let signed = field.trim().replace('−', "-").replace(['d', 'D'], "e");
        let unsigned = signed.strip_prefix(['-', '+']).unwrap_or(&signed);
        let (whole, fraction) = unsigned.split_at(unsigned.find(decimal).unwrap_or(unsigned.len()));
        let grouper = GROUPERS.into_iter().chain([other]).find(|mark| is_grouped(whole, *mark));
        let whole = grouper.map_or(whole.into(), |mark| whole.replace(mark, ""));
        if whole.contains(other) || fraction.contains(other) {
            return String::new();
        }
        format!("{}{whole}{}", &signed[..signed.len() - unsigned.len()], fraction.replace(',', "."))
    }
}

/// Works out a file's [`Notation`] from its numbers.
#[derive(Debug, Default)]
pub struct Marks {
    /// The first numbers like `1,234` and like `1.234`, which could be in either, with their lines.
    doubtful: [Option<(usize, String)>; 2],
    comma_line: Option<usize>,
    point_line: Option<usize>,
}

impl Marks {
    /// Takes note of one field, which need not be a number.
    pub fn see(&mut self, line: usize, field: &str) {
        if !field.contains([',', '.']) {
            return;
        }
        match (Notation::Point.parse(field), Notation::Comma.parse(field)) {
            (Some(_), None) => _ = self.point_line.get_or_insert(line),
            (None, Some(_)) => _ = self.comma_line.get_or_insert(line),
            (Some(_), Some(_)) => {
                self.doubtful[usize::from(field.contains('.'))]
                    .get_or_insert_with(|| (line, excerpt(field)));
            }
            _ => {}
        }
    }

    /// The notation, or a refusal if the numbers contradict each other or leave it open. Where
    /// it makes a number a thousand times what it might be, there is a note.
    pub fn notation(self, text: &Text, notes: &mut Vec<String>) -> Result<Notation> {
        let remedy = "save the numbers with a decimal point and no grouping";
        let mut note = |doubtful: Option<(usize, String)>, mark: &str, proof: usize| {
            notes.extend(doubtful.map(|(line, field)| {
                let why = format!("since line {proof} has a decimal {mark}");
                text.error(line, format!("read `{field}` as thousands, {why}")).message
            }));
        };
        match (self.comma_line, self.point_line, self.doubtful) {
            (Some(comma), Some(point), _) => Err(text.error(
                comma,
                format!("has a decimal comma, but line {point} has a point; {remedy}"),
            )),
            (Some(comma), None, [_, with_point]) => {
                note(with_point, "comma", comma);
                Ok(Notation::Comma)
            }
            (None, Some(point), [with_comma, _]) => {
                note(with_comma, "point", point);
                Ok(Notation::Point)
            }
            (None, None, [Some((line, field)), _]) => Err(text.error(
                line,
                format!("the comma in `{field}` may mark decimals or thousands; {remedy}"),
            )),
            (None, None, [_, Some((line, field))]) if text.content.contains(';') => {
                let doubt = format!(
                    "read the point in `{field}` as decimal; if it groups thousands, save the file without"
                );
                notes.push(text.error(line, doubt).message);
                Ok(Notation::Point)
            }
            (None, ..) => Ok(Notation::Point),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(fields: &[&str]) -> Result<Vec<Option<f64>>> {
        let mut marks = Marks::default();
        (1..).zip(fields).for_each(|(line, field)| marks.see(line, field));
        let notation = marks.notation(&Text::new("n", ""), &mut Vec::new())?;
        Ok(fields.iter().map(|field| notation.parse(field)).collect())
    }

    #[test]
    fn every_spelling_gives_the_same_numbers() {
        for fields in [
            ["-1.5", "1200", "1234567.25"],
            ["−1.5", "1,200", "1,234,567.25"],
            ["-1,5", "1.200", "1.234.567,25"],
            ["-1,5", "1\u{a0}200", "1\u{202f}234\u{202f}567,25"],
            ["-.15E+1", "+1.2D3", "1'234'567.25"],
        ] {
            assert_eq!(read(&fields).unwrap(), [-1.5, 1200.0, 1234567.25].map(Some), "{fields:?}");
        }
    }

    #[test]
    fn what_could_be_misread_is_refused() {
        assert!(read(&["7", "1,200"]).unwrap_err().message.starts_with("n:2: the comma in"));
        assert!(read(&["1.5", "2,5"]).unwrap_err().message.starts_with("n:2: has a decimal comma"));
        let odd = ["", "1,2,3", "12,34.5", "1 200", "NaN", "inf", "1e999", "--1", "1.2.3", "5%"];
        assert_eq!(read(&odd).unwrap(), [None; 10]);
    }
}
