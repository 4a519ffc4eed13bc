//! Sections, data, alignment, symbols and includes.

use super::expression::{self, Scope, unescape};
use super::link::{Unfinished, data_bytes};
use super::source::{Checked, Statement, quoted_length, split_operands};
use super::{Assembler, Includes, Section};
use crate::MAX_IMAGE_BYTES;
use cellsim_core::exec::SectionKind;
use cellsim_core::isa::{Instruction, Op};
use cellsim_files::{Text, excerpt, read_bytes_up_to};
use std::ops::RangeInclusive;
use std::path::Path;

const IGNORED: [&str; 12] = [
    ".type", ".size", ".file", ".loc", ".ident", ".extern", ".local", ".hidden", ".weak", ".func",
    ".endfunc", ".list",
];
const SUGGESTED: [&str; 20] = [
    ".text", ".data", ".section", ".global", ".set", ".equ", ".byte", ".short", ".word", ".long",
    ".quad", ".float", ".double", ".ascii", ".asciz", ".space", ".align", ".balign", ".macro",
    ".include",
];
const MAX_SECTIONS: usize = 4096;

fn kind_of(name: &str, flags: &str) -> Option<SectionKind> {
    let is = |family: &str| {
        name.strip_prefix(family).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    };
    match () {
        () if is(".text") || is(".init") || is(".fini") || flags.contains('x') => {
            Some(SectionKind::Code)
        }
        () if is(".bss") => Some(SectionKind::Zeros),
        () if is(".data") || flags.contains('w') => Some(SectionKind::Data),
        () if is(".note") || is(".comment") || name.starts_with(".debug") => None,
        () => Some(SectionKind::Constants),
    }
}

impl Assembler {
    pub(super) fn switch_to(&mut self, name: &str, flags: &str) {
        let index = self
            .sections
            .iter()
            .position(|section| section.name == name)
            .unwrap_or(self.sections.len());
        if index == self.sections.len() {
            self.sections.push(Section {
                name: name.into(),
                kind: kind_of(name, flags),
                alignment: 1,
                bytes: Vec::new(),
                address: None,
            });
        }
        self.previous = std::mem::replace(&mut self.current, index);
    }

    /// Appends `pattern` `count` times.
    pub(super) fn emit(
        &mut self,
        statement: &Statement,
        pattern: &[u8],
        count: usize,
    ) -> Checked<()> {
        self.bytes_used = self.bytes_used.saturating_add(pattern.len().saturating_mul(count));
        if self.bytes_used > MAX_IMAGE_BYTES as usize {
            return self.give_up(
                statement,
                format!(
                    "the program is larger than the limit of {} MiB, which no local store exceeds",
                    MAX_IMAGE_BYTES >> 20
                ),
            );
        }
        let section = &mut self.sections[self.current];
        section.bytes.extend(pattern.repeat(count));
        if section.kind == Some(SectionKind::Zeros) && pattern.iter().any(|byte| *byte != 0) {
            return statement
                .refuse(statement.text(), "`.bss` holds only zeros; put this in `.data`");
        }
        Ok(())
    }

    /// An operand in a range, or `default` if it is left out.
    fn count(
        &self,
        statement: &Statement,
        text: Option<&&str>,
        range: RangeInclusive<i64>,
        default: Option<i64>,
    ) -> Checked<i64> {
        let Some(text) = text.filter(|text| !text.is_empty()) else {
            return default
                .map_or_else(|| statement.refuse(statement.text(), "an operand is missing"), Ok);
        };
        match self.constant(statement, text)? {
            value if range.contains(&value) => Ok(value),
            value => statement
                .refuse(text, format!("{value} is outside {}..{}", range.start(), range.end())),
        }
    }

    pub(super) fn directive(
        &mut self,
        statement: &Statement,
        word: &str,
        name: &str,
        text: &str,
        depth: usize,
    ) -> Checked<()> {
        let operands = split_operands(text);
        let operand = |index: usize| operands.get(index).copied().unwrap_or(&text[text.len()..]);
        let size = |assembler: &Self, index: usize, default| {
            assembler
                .count(statement, operands.get(index), 0..=i64::from(u32::MAX), default)
                .map(|size| size as usize)
        };
        let fill = |assembler: &Self| {
            assembler.count(statement, operands.get(1), -128..=255, Some(0)).map(|byte| byte as u8)
        };
        match name {
            ".text" | ".data" if size(self, 0, Some(0))? != 0 => {
                return statement.refuse(
                    text,
                    format!("subsections have no numbers here; write `.section {name}.NAME`"),
                );
            }
            ".text" | ".data" => self.switch_to(name, ""),
            ".bss" if operands.is_empty() => self.switch_to(name, ""),
            ".section" if operand(0).is_empty() || self.sections.len() >= MAX_SECTIONS => {
                return statement.refuse(
                    word,
                    format!("a section needs a name, and there may be {MAX_SECTIONS} of them"),
                );
            }
            ".section" => self.switch_to(operand(0).trim_matches('"'), operand(1)),
            ".previous" => std::mem::swap(&mut self.current, &mut self.previous),
            ".comm" | ".lcomm" | ".bss" => {
                let (bytes, alignment) = (size(self, 1, None)?, size(self, 2, Some(16))?);
                let around = (self.current, self.previous);
                self.switch_to(".bss", "");
                let placed = self
                    .align(statement, alignment, None, usize::MAX)
                    .and_then(|()| self.check_new_name(statement, operand(0)));
                let placed = placed
                    .and_then(|()| self.define_label(statement, operand(0), self.here()))
                    .and_then(|()| self.emit(statement, &[0], bytes));
                (self.current, self.previous) = around;
                return placed;
            }
            ".byte" => return self.data(statement, &operands, 1),
            ".short" | ".half" | ".hword" | ".2byte" => return self.data(statement, &operands, 2),
            ".word" | ".int" | ".long" | ".4byte" => return self.data(statement, &operands, 4),
            ".quad" | ".8byte" => return self.data(statement, &operands, 8),
            ".octa" => return self.data(statement, &operands, 16),
            ".float" | ".single" | ".double" => {
                return operands
                    .iter()
                    .try_for_each(|number| self.float(statement, number, name == ".double"));
            }
            ".ascii" | ".asciz" | ".string" => {
                for operand in &operands {
                    self.emit(statement, &string(statement, operand)?, 1)?;
                    self.emit(statement, &[0], usize::from(name != ".ascii"))?;
                }
            }
            ".space" | ".skip" | ".zero" => {
                return self.emit(statement, &[fill(self)?], size(self, 0, None)?);
            }
            ".fill" => {
                let width = self.count(statement, operands.get(1), 0..=8, Some(1))? as usize;
                let most = 1i64 << (8 * width.min(4));
                let value =
                    self.count(statement, operands.get(2), -most / 2..=most - 1, Some(0))?;
                // GNU as puts four bytes of value first, whatever the width.
                let mut pattern = value.to_be_bytes()[8 - width.min(4)..].to_vec();
                pattern.resize(width, 0);
                return self.emit(statement, &pattern, size(self, 0, None)?);
            }
            ".org" => return self.advance_to(statement, operand(0), fill(self)?),
            ".align" | ".p2align" | ".balign" => {
                let alignment = if name == ".balign" {
                    size(self, 0, None)?
                } else {
                    1 << self.count(statement, operands.first(), 0..=18, None)?
                };
                let pattern = if operand(1).is_empty() { None } else { Some(fill(self)?) };
                let most = Some(size(self, 2, Some(0))?).filter(|most| *most > 0);
                return self.align(statement, alignment, pattern, most.unwrap_or(usize::MAX));
            }
            ".global" | ".globl" => {
                self.globals.extend(operands.iter().map(|name| String::from(*name)))
            }
            ".set" | ".equ" | ".equiv" if operands.len() != 2 => {
                return statement.refuse(text, format!("write `{name} NAME, VALUE`"));
            }
            ".equiv" if self.symbols.contains_key(operands[0]) => {
                return statement
                    .refuse(operands[0], "this symbol has a value already; `.set` can change it");
            }
            ".set" | ".equ" | ".equiv" => return self.assign(statement, operands[0], operands[1]),
            ".include" | ".incbin" => {
                return self.include(statement, &operands, name == ".incbin", depth);
            }
            ".error" | ".err" => {
                return statement
                    .refuse(statement.text(), format!("the source says: {}", excerpt(text)));
            }
            ".end" => (self.macros.exiting, self.macros.ended) = (true, true),
            _ if IGNORED.contains(&name) || name.starts_with(".cfi_") => {}
            _ => {
                let hint =
                    cellsim_core::config::nearest(&excerpt(name), SUGGESTED).unwrap_or_default();
                return statement.refuse(
                    word,
                    format!("`{}` is not a directive; did you mean `{hint}`?", excerpt(word)),
                );
            }
        }
        Ok(())
    }

    fn data(&mut self, statement: &Statement, operands: &[&str], bytes: usize) -> Checked<()> {
        for operand in operands {
            let at = self.here();
            if let Some(value) = expression::literal(operand).filter(|_| bytes == 16) {
                self.emit(statement, &value.to_be_bytes(), 1)?;
                continue;
            }
            let parsed = self.expression(statement, operand);
            let known = parsed.as_ref().ok().and_then(|value| value.evaluate(self).ok());
            let constant = known.filter(|value| value.section.is_none());
            if let Some(Ok(data)) = constant.map(|value| data_bytes(value.number, bytes)) {
                self.emit(statement, &data, 1)?;
                continue;
            }
            self.emit(statement, &[0], bytes)?;
            match parsed {
                Ok(value) => self.defer(
                    statement,
                    at,
                    Unfinished::Data(bytes, statement.span_of(operand), value),
                ),
                Err(problem) => self.report(true, self.statements, statement, problem),
            }
            self.spend(statement, 0, 0)?;
        }
        Ok(())
    }

    fn float(&mut self, statement: &Statement, text: &str, double: bool) -> Checked<()> {
        let digits =
            ["0f", "0d"].iter().find_map(|prefix| text.strip_prefix(prefix)).unwrap_or(text);
        let in_range = |finite: bool| finite || !digits.contains(char::is_numeric);
        let bytes = match double {
            true => digits
                .parse::<f64>()
                .ok()
                .filter(|value| in_range(value.is_finite()))
                .map(|value| value.to_be_bytes().to_vec()),
            false => digits
                .parse::<f32>()
                .ok()
                .filter(|value| in_range(value.is_finite()))
                .map(|value| value.to_be_bytes().to_vec()),
        };
        match bytes {
            Some(bytes) => self.emit(statement, &bytes, 1),
            None => statement.refuse(
                text,
                format!(
                    "`{}` is not a floating-point number in range, such as 1.5 or -2e10",
                    excerpt(text)
                ),
            ),
        }
    }

    pub(super) fn advance_to(
        &mut self,
        statement: &Statement,
        text: &str,
        fill: u8,
    ) -> Checked<()> {
        let target = self.expression(statement, text)?.evaluate(self).or_else(|unknown| {
            statement.refuse(text, self.explain(&unknown, " before this line"))
        })?;
        let gap = target
            .number
            .checked_sub(self.here().number)
            .filter(|_| self.address(target).is_ok() || target.section == Some(self.current));
        match gap.and_then(|gap| usize::try_from(gap).ok()) {
            Some(gap) => self.emit(statement, &[fill], gap),
            None => statement
                .refuse(text, "this place is behind the current one, or in another section"),
        }
    }

    fn align(
        &mut self,
        statement: &Statement,
        alignment: usize,
        fill: Option<u8>,
        most: usize,
    ) -> Checked<()> {
        if !alignment.max(1).is_power_of_two() || alignment > 1 << 18 {
            return statement.refuse(
                statement.text(),
                format!("alignment {alignment} is not a power of two up to 256 KiB"),
            );
        }
        let section = &mut self.sections[self.current];
        section.alignment = section.alignment.max(alignment as u32);
        let (start, is_code) = (section.bytes.len(), section.kind == Some(SectionKind::Code));
        let gap = Some(start.next_multiple_of(alignment.max(1)) - start)
            .filter(|gap| *gap <= most)
            .unwrap_or(0);
        self.emit(statement, &[fill.unwrap_or(0)], gap)?;
        if is_code && fill.is_none() {
            pad_with_nops(&mut self.sections[self.current].bytes, start);
        }
        Ok(())
    }

    fn include(
        &mut self,
        statement: &Statement,
        operands: &[&str],
        binary: bool,
        depth: usize,
    ) -> Checked<()> {
        let operand = operands.first().copied().unwrap_or(statement.text());
        let name = String::from_utf8_lossy(&string(statement, operand)?).into_owned();
        if self.includes == Includes::Refused {
            return statement.refuse(
                operand,
                "this program may not read other files; put their contents in it",
            );
        }
        let beside = Path::new(&statement.place.written.file.name).with_file_name(&name);
        let path = if beside.is_file() { beside } else { Path::new(".").join(&name) };
        if !path
            .metadata()
            .is_ok_and(|about| about.is_file() && about.len() <= MAX_IMAGE_BYTES.into())
        {
            return statement.refuse(operand, format!("there is no file `{}` of up to 16 MiB beside this one or in the current folder", excerpt(&name)));
        }
        self.included.insert(path.clone());
        if binary {
            let bytes = std::fs::read(&path)
                .or_else(|error| statement.refuse(operand, error.to_string()))?;
            let skip = self.count(statement, operands.get(1), 0..=bytes.len() as i64, Some(0))?;
            let left = bytes.len() as i64 - skip;
            let length = self.count(statement, operands.get(2), 0..=left, Some(left))?;
            self.spend(statement, bytes.len(), depth)?;
            return self.emit(statement, &bytes[skip as usize..][..length as usize], 1);
        }
        let text = read_bytes_up_to(&path, MAX_IMAGE_BYTES.into())
            .and_then(|(name, bytes)| Text::decode(name, bytes))
            .or_else(|error| statement.refuse(operand, error.message))?;
        self.spend(statement, text.content.len() + 4096, depth + 1)?;
        self.read_file(&text, depth + 1);
        Ok(())
    }
}

/// Code is padded with `nop` in the even slots and `lnop` in the odd ones.
pub(super) fn pad_with_nops(bytes: &mut [u8], from: usize) {
    for (index, word) in bytes.as_chunks_mut().0.iter_mut().enumerate().skip(from.div_ceil(4)) {
        *word = Instruction::new([Op::Nop, Op::Lnop][index % 2]).encode().to_be_bytes();
    }
}

fn string(statement: &Statement, text: &str) -> Checked<Vec<u8>> {
    // With a space added, a string that never closes runs past the end.
    let closed =
        text.starts_with('"') && quoted_length(format!("{text} ").as_bytes()) == text.len();
    if !closed {
        return statement.refuse(text, "this needs one string, between straight double quotes");
    }
    let (mut rest, mut bytes) = (&text.as_bytes()[1..text.len() - 1], Vec::new());
    while let Some(&byte) = rest.split_off_first() {
        bytes.push(if byte == b'\\' { unescape(&mut rest) } else { byte });
    }
    Ok(bytes)
}
