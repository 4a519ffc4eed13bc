//! The directives that put down numbers, strings and space.

use super::Assembler;
use super::expression::{Expression, Value};
use super::fixups::{Unfinished, data_bytes, leb128, wide_leb128};
use super::guesses::Measure;
use super::parser::{NEEDS_STRING, literal, split_string};
use super::sections::{BSS, check_alignment};
use super::source::{Checked, Statement};
use crate::objects::{Binding, RelocationKind};
use cellsim_files::excerpt;
use object::elf;
use rustc_apfloat::ieee::{Double, Single};
use rustc_apfloat::{Float, Round};
use std::ops::RangeInclusive;

const MAX_FLOAT_DIGITS: usize = 200;
const ANY_SIZE: RangeInclusive<i64> = 0..=u32::MAX as i64;

/// The numbers of either sign that fit so many bytes, of which there are at most four.
fn fitting(bytes: usize) -> RangeInclusive<i64> {
    let most = 1i64 << (8 * bytes);
    -most / 2..=most - 1
}

fn within(
    statement: &Statement,
    text: &str,
    value: i64,
    range: RangeInclusive<i64>,
) -> Checked<i64> {
    match range.contains(&value) {
        true => Ok(value),
        false => {
            statement.refuse(text, format!("{value} is outside {}..{}", range.start(), range.end()))
        }
    }
}

/// A literal of up to 128 bits, perhaps negated or inverted.
fn wide_literal(text: &str) -> Option<u128> {
    match text.split_at_checked(1)? {
        ("-", digits) => literal(digits.trim_start()).map(u128::wrapping_neg),
        ("~", digits) => literal(digits.trim_start()).filter(|own| own >> 64 != 0).map(|own| !own),
        _ => literal(text),
    }
}

fn float_bytes(text: &str, size: usize) -> Option<Vec<u8>> {
    // A prefix such as 0f or 0d only says that this is a float.
    let digits = match text.as_bytes() {
        [b'0', letter, _, ..] if letter.is_ascii_alphabetic() && !b"xX".contains(letter) => {
            &text[2..]
        }
        _ => text,
    };
    let digits = digits.replace([' ', '_'], "").to_ascii_lowercase();
    let bits = if let Some(hex) = digits.strip_prefix(':') {
        u64::from_str_radix(hex, 16)
            .ok()?
            .checked_shl(4 * (2 * size).checked_sub(hex.len())? as u32)?
    } else if digits.trim_start_matches(['+', '-']) == "nan" {
        (u64::from(digits.starts_with('-')) << 63 | u64::MAX >> 1) >> (64 - 8 * size)
    } else {
        // GNU as rounds a tie away from zero, which Rust's own parser does not.
        let (value, round) = (digits.parse::<f64>().ok()?, Round::NearestTiesToAway);
        let rounded = match size {
            4 if !digits.contains(char::is_numeric) => Some((value as f32).to_bits().into()),
            _ if !digits.contains(char::is_numeric) => Some(value.to_bits().into()),
            _ if digits.len() > MAX_FLOAT_DIGITS || value.is_infinite() => None,
            4 => Some(Single::from_str_r(&digits, round).ok()?.value)
                .filter(|own| own.is_finite())
                .map(Float::to_bits),
            _ => Some(Double::from_str_r(&digits, round).ok()?.value)
                .filter(|own| own.is_finite())
                .map(Float::to_bits),
        };
        rounded? as u64
    };
    Some(bits.to_be_bytes()[8 - size..].to_vec())
}

pub(super) fn float(statement: &Statement, text: &str, size: usize) -> Checked<Vec<u8>> {
    let message = || {
        format!("`{}` is not a floating-point number in range, such as 1.5 or -2e10", excerpt(text))
    };
    float_bytes(text, size).map_or_else(|| statement.refuse(text, message()), Ok)
}

impl Assembler {
    /// An operand in a range, or `default` if it is left out.
    pub(super) fn bounded(
        &mut self,
        statement: &Statement,
        text: Option<&str>,
        range: RangeInclusive<i64>,
        default: Option<i64>,
    ) -> Checked<i64> {
        match (text.filter(|text| !text.is_empty()), default) {
            (Some(text), _) => within(statement, text, self.constant(statement, text)?, range),
            (None, Some(default)) => Ok(default),
            (None, None) => statement.refuse(statement.text(), "an operand is missing"),
        }
    }

    pub(super) fn size(
        &mut self,
        statement: &Statement,
        text: &str,
        default: Option<i64>,
    ) -> Checked<usize> {
        self.bounded(statement, Some(text), ANY_SIZE, default).map(|size| size as usize)
    }

    fn foreseen_number(&mut self, statement: &Statement, text: &str) -> Checked<i64> {
        let expression = self.expression(statement, text)?;
        self.foresee(statement, text, &expression, Measure::Number)
    }

    /// A number of repeats, which may depend on later symbols.
    pub(super) fn repeats(&mut self, statement: &Statement, text: &str) -> Checked<usize> {
        if text.is_empty() {
            return self.size(statement, text, None);
        }
        let count = self.foreseen_number(statement, text)?;
        within(statement, text, count, ANY_SIZE).map(|count| count as usize)
    }

    /// A value to fill with, as `width` bytes. Zero if it is left out.
    pub(super) fn pattern(
        &mut self,
        statement: &Statement,
        text: &str,
        width: usize,
    ) -> Checked<Vec<u8>> {
        let range = if width > 4 { i64::MIN..=i64::MAX } else { fitting(width) };
        let value = if text.is_empty() { 0 } else { self.foreseen_number(statement, text)? };
        let value = within(statement, text, value, range)?;
        Ok(i128::from(value).to_be_bytes()[16 - width..].to_vec())
    }

    pub(super) fn fill(
        &mut self,
        statement: &Statement,
        [count, width, value]: [&str; 3],
    ) -> Checked<()> {
        let width = self.bounded(statement, Some(width), 0..=8, Some(1))? as usize;
        // GNU as puts four bytes of value first, whatever the width.
        let mut pattern = self.pattern(statement, value, width.clamp(1, 4))?;
        pattern.resize(width, 0);
        let count = self.repeats(statement, count)?;
        self.emit(statement, &pattern, count)
    }

    pub(super) fn integers(
        &mut self,
        statement: &Statement,
        operands: &[&str],
        size: usize,
    ) -> Checked<()> {
        for operand in operands {
            let at = self.sections.here();
            let (bytes, unfinished) =
                self.integer(statement, operand, size).unwrap_or_else(|problem| {
                    self.complain(statement, Err(problem));
                    (vec![0; size], None)
                });
            self.emit(statement, &bytes, 1)?;
            if let Some(unfinished) = unfinished {
                self.defer(statement, at, unfinished)?;
            }
            self.spend(statement, 0)?;
        }
        Ok(())
    }

    fn integer(
        &mut self,
        statement: &Statement,
        text: &str,
        size: usize,
    ) -> Checked<(Vec<u8>, Option<Unfinished>)> {
        if text.is_empty() {
            self.warn(
                statement,
                text,
                "a number is missing here, so a zero is put down; remove the comma".into(),
            );
            return Ok((vec![0; size], None));
        }
        if size == 16
            && let Some(value) = wide_literal(text)
        {
            return Ok((value.to_be_bytes().to_vec(), None));
        }
        let span = statement.span_of(text);
        if let (Some((symbol, addend)), 4 | 8) = (text.split_once("@ppu"), size) {
            let kind = if size == 4 { RelocationKind::Ppu32 } else { RelocationKind::Ppu64 };
            let symbol = if symbol.is_empty() { "0" } else { symbol };
            let value = self.expression(statement, &format!("{symbol}{addend}"))?;
            return Ok((vec![0; size], Some(Unfinished::Relocation(kind, span, value))));
        }
        let expression = self.expression(statement, text)?;
        match expression.evaluate(&self.symbols) {
            Ok(Value { number, section: None }) => match data_bytes(number, size, text) {
                Ok(bytes) => Ok((bytes, None)),
                Err(why) => statement.refuse(text, why),
            },
            _ => Ok((vec![0; size], Some(Unfinished::Data(size, span, expression)))),
        }
    }

    pub(super) fn leb128s(
        &mut self,
        statement: &Statement,
        operands: &[&str],
        signed: bool,
    ) -> Checked<()> {
        let measure = Measure::Size(match signed {
            true => |value| leb128(value, true).len() as i64,
            false => |value| leb128(value, false).len() as i64,
        });
        for operand in operands {
            if let Some(wide) = literal(operand).and_then(|own| i128::try_from(own).ok()) {
                self.emit(statement, &wide_leb128(wide, signed), 1)?;
                continue;
            }
            let (at, expression) = (self.sections.here(), self.expression(statement, operand)?);
            if let Expression::Known(Value { number, section: None }) = expression {
                self.emit(statement, &leb128(number, signed), 1)?;
                continue;
            }
            let size = self.foresee(statement, operand, &expression, measure)? as usize;
            self.emit(statement, &[0], size)?;
            self.defer(statement, at, Unfinished::Leb128 { signed, size, expression })?;
            self.spend(statement, 0)?;
        }
        Ok(())
    }

    /// Strings of characters `width` bytes wide. Those side by side are one, and `<10>` is a byte.
    pub(super) fn strings(
        &mut self,
        statement: &Statement,
        operands: &[&str],
        width: usize,
        ended: bool,
    ) -> Checked<()> {
        for operand in operands.iter().filter(|operand| !operand.is_empty()) {
            let (mut rest, mut bytes) = (*operand, Vec::new());
            while !rest.is_empty() {
                if let Some((string, after)) = split_string(rest) {
                    rest = after;
                    bytes.extend(string);
                    bytes.extend((ended && !rest.starts_with('"')).then_some(0));
                } else if let Some((code, after)) =
                    rest.strip_prefix('<').and_then(|own| own.split_once('>'))
                {
                    rest = after.trim_start();
                    bytes.extend(self.pattern(statement, code, 1)?);
                } else {
                    return statement.refuse(operand, NEEDS_STRING);
                }
            }
            let widened = bytes
                .iter()
                .flat_map(|byte| u64::from(*byte).to_be_bytes().into_iter().skip(8 - width));
            self.emit(statement, &widened.collect::<Vec<_>>(), 1)?;
        }
        Ok(())
    }

    /// `.comm`, or `.lcomm` if it is local: zeros for a variable, apart from the current section.
    pub(super) fn common(
        &mut self,
        statement: &Statement,
        [name, size, alignment]: [&str; 3],
        is_local: bool,
    ) -> Checked<()> {
        let size = self.size(statement, size, None)?;
        let is_declared_local = self.symbols.named(name).binding == Some(Binding::Local);
        let natural = match () {
            () if is_local => 1 << size.clamp(1, 8).ilog2(),
            () if is_declared_local => 1,
            () => size.min(16).next_power_of_two(),
        };
        let alignment = Some(self.size(statement, alignment, Some(0))?).filter(|given| *given > 0);
        let alignment = check_alignment(statement, alignment.unwrap_or(natural))?;
        if is_local || is_declared_local {
            self.check_new_name(statement, name)?;
            self.sections.push();
            let placed = self
                .enter(statement, BSS, "1")
                .and_then(|()| self.align(statement, alignment, None, usize::MAX))
                .and_then(|()| self.define_label(statement, name, self.sections.here()))
                .and_then(|()| self.emit(statement, &[0], size));
            self.sections.pop();
            placed?;
        } else if self.symbols.named(name).common.is_none() {
            self.check_new_name(statement, name).and(self.check_unset(statement, name))?;
            let symbol = self.symbols.named(name);
            symbol.common = Some((size as u32, alignment as u32));
            symbol.label_line = Some(statement.place.written.line);
        }
        let symbol = self.symbols.named(name);
        (symbol.kind, symbol.size) = (elf::STT_OBJECT, Some(Expression::number(size as i64)));
        Ok(())
    }
}
