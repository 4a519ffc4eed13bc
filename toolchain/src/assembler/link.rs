//! Places the sections, and finishes what needed their addresses.

use super::Assembler;
use super::directives::pad_with_nops;
use super::expression::{Expression, Scope, Value};
use super::instruction::Pending;
use super::source::{Problem, Statement};
use cellsim_core::LsAddr;
use cellsim_core::exec::{self, Image, SectionKind, SourceLine, Symbol};
use cellsim_core::isa::{Field, Instruction, Op, Operand};
use cellsim_files::Text;
use std::ops::{Range, RangeInclusive};

/// Writable data starts a segment of its own.
const SEGMENT_ALIGNMENT: u32 = 128;
const KINDS: [SectionKind; 4] =
    [SectionKind::Code, SectionKind::Constants, SectionKind::Data, SectionKind::Zeros];

pub(super) enum Unfinished {
    Instruction(Instruction, Vec<Pending>),
    Data(usize, Range<usize>, Expression),
}

pub(super) struct Fixup {
    at: Value,
    what: Unfinished,
    statement: Statement,
    order: usize,
}

/// A value that fits, perhaps with a doubt; or why it does not.
type Fitted = Result<(i32, Option<String>), String>;

fn outside(value: i64, range: &RangeInclusive<i32>, remedy: &str) -> String {
    format!("{value} is outside {}..{}{remedy}", range.start(), range.end())
}

fn fit(op: Op, field: Field, value: i64, takes_half: bool) -> Fitted {
    // A 32-bit pattern such as 0xffffffff stands for its negative value.
    let value = if (1 << 31..1 << 32).contains(&value) && *field.range().start() < 0 {
        i64::from(value as i32)
    } else {
        value
    };
    let (range, number) = (field.range(), i32::try_from(value).unwrap_or(i32::MAX));
    match field {
        Field::S7 | Field::U7 if (-64..128).contains(&number) && !range.contains(&number) => {
            Ok((number, Some(outside(value, &range, "; the instruction keeps its low 7 bits"))))
        }
        Field::S16 if takes_half && number > *range.end() => Ok((
            number,
            Some(format!("`il` sign-extends {value:#x} to {}; use `iohl` or `ila`", number as i16)),
        )),
        Field::S16 | Field::U18 if !range.contains(&number) => {
            Err(outside(value, &range, "; load it with `ilhu` and `iohl`"))
        }
        Field::S10 if !range.contains(&number) => {
            Err(outside(value, &range, "; load it into a register first"))
        }
        _ if !range.contains(&number) => Err(outside(
            value,
            &range,
            &format!(", which is all that `{}` can hold", op.mnemonic()),
        )),
        _ if number % field.step() == 0 => Ok((number, None)),
        _ if matches!(op, Op::Lqd | Op::Stqd | Op::Lqa | Op::Stqa | Op::Lqr | Op::Stqr) => {
            let kept = number - number.rem_euclid(field.step());
            Ok((
                number,
                Some(format!(
                    "{value} is not a multiple of {}, so it is encoded as {kept}; offsets count bytes",
                    field.step()
                )),
            ))
        }
        _ => Err(format!(
            "{value} is not a multiple of 4, so no instruction is there; distances count bytes"
        )),
    }
}

/// A number as `size` bytes of data.
pub(super) fn data_bytes(value: i64, size: usize) -> Result<Vec<u8>, String> {
    if size < 8 && !(-1 << (8 * size - 1)..1 << (8 * size)).contains(&value) {
        return Err(format!("{value} does not fit {size} byte(s); use a wider directive"));
    }
    Ok(i128::from(value).to_be_bytes()[16 - size..].to_vec())
}

impl Assembler {
    /// Keeps something for the link. It counts towards the limit on expanded source.
    pub(super) fn defer(&mut self, statement: &Statement, at: Value, what: Unfinished) {
        self.text_bytes += match &what {
            Unfinished::Instruction(_, pending) => {
                pending.iter().map(|(.., value)| value.weight()).sum()
            }
            Unfinished::Data(.., value) => value.weight(),
        };
        self.fixups.push(Fixup { at, what, statement: statement.clone(), order: self.statements });
    }

    /// Gives each section its address, and returns where each kind starts and ends.
    fn place(&mut self) -> [Range<u32>; 4] {
        let mut end = 0u32;
        KINDS.map(|kind| {
            let mut members: Vec<_> =
                self.sections.iter_mut().filter(|section| section.kind == Some(kind)).collect();
            let alignment = members.iter().map(|section| section.alignment).max().unwrap_or(1);
            let start = end.next_multiple_of(if kind == SectionKind::Data {
                alignment.max(SEGMENT_ALIGNMENT)
            } else {
                alignment
            });
            end = start;
            for section in &mut members {
                let (address, length) =
                    (end.next_multiple_of(section.alignment), section.bytes.len());
                section.bytes.resize(length.next_multiple_of(section.alignment as usize), 0);
                if kind == SectionKind::Code {
                    pad_with_nops(&mut section.bytes, length);
                }
                section.address = Some(address);
                end = address + section.bytes.len() as u32;
            }
            start..end
        })
    }

    pub(super) fn link(&mut self, text: &Text, local_store_bytes: u32) -> Image {
        let mut image = Image::default();
        if self.stopped {
            return image;
        }
        let ranges = self.place();
        self.sections.iter_mut().for_each(|section| _ = section.address.get_or_insert(0));
        let (data_end, end) = (ranges[2].end, ranges[3].end.next_multiple_of(16));
        let provided = [
            ("__stack", local_store_bytes.saturating_sub(16)),
            ("_edata", data_end),
            ("__bss_start", data_end),
            ("_end", end),
        ];
        for (name, address) in provided {
            // `.text` is at 0, and an address must belong to a section to count as one.
            self.symbols
                .entry(name.into())
                .or_insert(Expression::Known(Value { number: address.into(), section: Some(0) }));
        }
        for fixup in std::mem::take(&mut self.fixups) {
            if !self.stopped {
                self.finish(&fixup, &mut image.lines);
            }
        }
        image.lines.sort_by_key(|line| line.address);

        for (kind, range) in KINDS
            .into_iter()
            .zip(ranges)
            .filter(|(_, range)| !range.is_empty() && range.end <= 2 * crate::MAX_IMAGE_BYTES)
        {
            let mut bytes = vec![0; range.len()];
            for section in self.sections.iter().filter(|section| section.kind == Some(kind)) {
                bytes[(section.address.unwrap_or(0) - range.start) as usize..]
                    [..section.bytes.len()]
                    .copy_from_slice(&section.bytes);
            }
            image.sections.push(exec::Section::new(kind, LsAddr(range.start), bytes));
        }
        let address_of = |name: &str| {
            Some(LsAddr(self.address(self.symbols.get(name)?.evaluate(self).ok()?).ok()? as u32))
        };
        let labels = self.labels.keys().filter(|name| !name.starts_with(".L"));
        image.symbols = labels
            .filter_map(|name| {
                Some(Symbol::new(&**name, address_of(name)?, self.globals.contains(&**name)))
            })
            .collect();
        image.symbols.sort();
        image.entry = address_of("_start").unwrap_or_default();
        if !self.diagnostics.iter().any(|(_, diagnostic)| diagnostic.is_error) {
            if end > local_store_bytes.next_multiple_of(SEGMENT_ALIGNMENT) {
                let message = format!(
                    "the program needs {end} bytes, but the local store has {local_store_bytes}; shrink its buffers"
                );
                self.report_line(text, text.lines().count().max(1), &message);
            } else if image.sections.first().is_none_or(|section| section.kind != SectionKind::Code)
            {
                self.report_line(text, 1, "the file has no code; put instructions in `.text`");
            }
        }
        image
    }

    fn finish(&mut self, fixup: &Fixup, lines: &mut Vec<SourceLine>) {
        let Fixup { at, what, statement, order } = fixup;
        let here = self.address(*at).unwrap_or(0);
        let mut problems = Vec::new();
        let mut note = |is_error: bool, span: &Range<usize>, message: String| {
            problems.push((is_error, Problem { span: span.clone(), message }))
        };
        let resolve = |expression: &Expression| {
            let resolved = expression
                .evaluate(self)
                .and_then(|value| Ok((self.address(value)?, value.section.is_some())));
            resolved.map_err(|unknown| self.explain(&unknown, ""))
        };
        let bytes = match what {
            Unfinished::Data(size, span, expression) => {
                let bytes = resolve(expression).and_then(|(value, _)| data_bytes(value, *size));
                bytes.map_err(|why| note(true, span, why)).unwrap_or_default()
            }
            Unfinished::Instruction(instruction, pending) => {
                let (mut instruction, mut extra) = (*instruction, 0);
                for (operand, span, expression) in pending {
                    let takes_half = statement.line[span.clone()].contains('@');
                    match resolve(expression).and_then(|(value, is_address)| {
                        // A constant in a relative operand is a distance already.
                        let distance = if is_address { value.wrapping_sub(here) } else { value };
                        match *operand {
                            Operand::Immediate(Field::Relative) => fit(instruction.op, Field::Relative, distance, false),
                            Operand::Immediate(field) | Operand::Based(field) => fit(instruction.op, field, value, takes_half),
                            _ if distance % 4 == 0 && i32::try_from(distance).is_ok_and(|d| Instruction::HINT_REACH.contains(&d)) => Ok((distance as i32, None)),
                            _ => Err(format!("the branch is {distance} bytes away, and a hint reaches whole words from -1024 to 1020; move the hint")),
                        }
                    }) {
                        Err(why) => note(true, span, why),
                        Ok((value, doubt)) => {
                            doubt.into_iter().for_each(|doubt| note(false, span, doubt));
                            match (operand, instruction.op) {
                                (Operand::HintedBranch, _) => instruction.hinted = value,
                                // `syscall` puts a number where `mtspr` has nothing.
                                (_, Op::Mtspr) => extra = (value as u32 & 127) << 14,
                                _ => instruction.immediate = value,
                            }
                        }
                    }
                }
                lines.push(statement.place.of_instruction(LsAddr(here as u32)));
                (instruction.encode() | extra).to_be_bytes().to_vec()
            }
        };
        let section = &mut self.sections[at.section.unwrap_or(0)];
        if section.kind == Some(SectionKind::Zeros) && bytes.iter().any(|byte| *byte != 0) {
            note(
                true,
                &statement.span,
                "`.bss` holds only zeros; put this in `.data` or `.text`".into(),
            );
        }
        section.bytes[at.number as usize..][..bytes.len()].copy_from_slice(&bytes);
        problems
            .into_iter()
            .for_each(|(is_error, problem)| self.report(is_error, *order, statement, problem));
    }
}
