//! Instructions and data that wait for a later symbol, and whether a value fits its place.

use super::Assembler;
use super::expression::{Expression, Value};
use super::instruction::Pending;
use super::sections::ONLY_ZEROS;
use super::source::{Checked, Problem, Statement};
use crate::objects::{RelocationKind, Section};
use cellsim_core::isa::{Field, Instruction, Op, Operand};
use std::ops::{Range, RangeInclusive};

pub(super) enum Unfinished {
    Instruction(Instruction, Vec<Pending>),
    Data(usize, Range<usize>, Expression),
    Leb128 {
        signed: bool,
        size: usize,
        expression: Expression,
    },
    /// One that the source asks for by name.
    Relocation(RelocationKind, Range<usize>, Expression),
}

pub(super) struct Fixup {
    pub section: usize,
    pub offset: usize,
    pub what: Unfinished,
    pub statement: Statement,
    pub order: usize,
}

impl Unfinished {
    pub fn expressions(&self) -> impl Iterator<Item = &Expression> {
        let (pending, single) = match self {
            Unfinished::Instruction(_, pending) => (&pending[..], None),
            Unfinished::Data(.., expression)
            | Unfinished::Leb128 { expression, .. }
            | Unfinished::Relocation(.., expression) => (&[][..], Some(expression)),
        };
        pending.iter().map(|(.., expression)| expression).chain(single)
    }
}

/// The value of an operand.
#[derive(Clone, Copy)]
pub(super) enum Resolved {
    Number(i64),
    /// An address, with its distance from the instruction.
    Address(i64, i64),
}

/// What becomes of an expression at a place: its value, nothing where the linker is to fill it, or
/// why it has none. The relocation is the kind that fits the place, if there is one.
pub(super) type Resolve<'r> = dyn FnMut(&Assembler, &Expression, Option<RelocationKind>) -> Result<Option<Resolved>, String>
    + 'r;

/// A value that fits, perhaps with a doubt; or why it does not.
type Fitted = Result<(i32, Option<String>), String>;

fn outside(value: i64, range: &RangeInclusive<i32>, remedy: &str) -> String {
    format!("{value} is outside {}..{}{remedy}", range.start(), range.end())
}

/// Whether the instruction looks only at the low bits of its count or offset.
fn wraps(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        Cbd | Chd | Cwd | Cdd | Roti | Rothi | Rotqbii | Rotqbyi | Rotqmbii | Shlqbii | Mtspr
    )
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
        Field::S7 | Field::U7
            if (wraps(op) || (-64..128).contains(&number)) && !range.contains(&number) =>
        {
            Ok((
                value as i32 & 127,
                Some(outside(value, &range, "; the instruction keeps its low 7 bits")),
            ))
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

fn fit_operand(op: Op, operand: Operand, resolved: Resolved, takes_half: bool) -> Fitted {
    // A constant in a relative operand is a distance already.
    let (Resolved::Number(value @ distance) | Resolved::Address(value, distance)) = resolved;
    match operand {
        Operand::Immediate(Field::Relative) => fit(op, Field::Relative, distance, false),
        // The low bits of an address say where it lies in its quadword.
        Operand::Immediate(Field::S7 | Field::U7) | Operand::Based(Field::U7)
            if matches!(resolved, Resolved::Address(..)) =>
        {
            Ok((value as i32 & 127, None))
        }
        Operand::Immediate(field) | Operand::Based(field) => fit(op, field, value, takes_half),
        _ => match i32::try_from(distance) {
            Ok(distance) if distance % 4 == 0 && Instruction::HINT_REACH.contains(&distance) => {
                Ok((distance, None))
            }
            _ => Err(format!(
                "the branch is {distance} bytes away, and a hint reaches whole words from -1024 to 1020; move the hint"
            )),
        },
    }
}

fn relocation_for(op: Op, operand: Operand) -> Option<RelocationKind> {
    let (Operand::Immediate(field) | Operand::Based(field)) = operand else {
        return Some(if op == Op::Hbr {
            RelocationKind::IndirectHint
        } else {
            RelocationKind::Hint
        });
    };
    Some(match field {
        Field::S7 | Field::U7 => RelocationKind::Low7,
        Field::S10 => RelocationKind::Signed10,
        Field::Quads => RelocationKind::Quads10,
        Field::S16 => RelocationKind::Signed16,
        Field::X16 => RelocationKind::Either16,
        Field::U18 => RelocationKind::Address18,
        Field::Absolute => RelocationKind::Words16,
        Field::Relative => RelocationKind::Relative16,
        _ => return None,
    })
}

/// A number as `size` bytes of data. As in GNU as, 16 bytes are negative only if `text` is.
pub(super) fn data_bytes(value: i64, size: usize, text: &str) -> Result<Vec<u8>, String> {
    if size < 8 && !(-1 << (8 * size - 1)..1 << (8 * size)).contains(&value) {
        return Err(format!("{value} does not fit {size} byte(s); use a wider directive"));
    }
    let is_signed = text.trim_start_matches(['(', ' ', '+']).starts_with('-');
    let wide = if is_signed { i128::from(value) } else { i128::from(value as u64) };
    Ok(wide.to_be_bytes()[16 - size..].to_vec())
}

pub(super) fn leb128(value: i64, signed: bool) -> Vec<u8> {
    wide_leb128(if signed { value.into() } else { i128::from(value as u64) }, signed)
}

pub(super) fn wide_leb128(mut rest: i128, signed: bool) -> Vec<u8> {
    let mut bytes = Vec::new();
    while !(if signed { -64..64 } else { 0..128 }).contains(&rest) {
        bytes.push(rest as u8 | 0x80);
        rest >>= 7;
    }
    bytes.push(rest as u8 & 0x7f);
    bytes
}

/// An encoded number, with digits added that only repeat its sign.
fn lengthened(mut bytes: Vec<u8>, size: usize, is_negative: bool) -> Vec<u8> {
    bytes.resize(size, if is_negative { 0x7f } else { 0 });
    bytes.iter_mut().rev().skip(1).for_each(|byte| *byte |= 0x80);
    bytes
}

impl Assembler {
    /// Keeps something for the end. It counts towards the limit on expanded source.
    pub(super) fn defer(
        &mut self,
        statement: &Statement,
        at: Value,
        what: Unfinished,
    ) -> Checked<()> {
        let (Some(section), Ok(offset)) = (at.section, usize::try_from(at.number)) else {
            return statement.refuse(statement.text(), "this is in no section; choose one first");
        };
        self.text_bytes += what.expressions().map(Expression::weight).sum::<usize>();
        self.fixups.push(Fixup {
            section,
            offset,
            what,
            statement: statement.clone(),
            order: self.statements,
        });
        Ok(())
    }

    /// An instruction's word, with the operands that `resolve` has values for.
    pub(super) fn encode(
        &mut self,
        (statement, order): (&Statement, usize),
        mut instruction: Instruction,
        pending: &[Pending],
        resolve: &mut Resolve,
    ) -> [u8; 4] {
        let (op, mut extra) = (instruction.op, 0);
        for (operand, span, expression) in pending {
            let takes_half =
                statement.line.get(span.clone()).is_some_and(|text| text.contains(['@', '%']));
            let fitted =
                resolve(self, expression, relocation_for(op, *operand)).and_then(|resolved| {
                    resolved.map_or(Ok((0, None)), |resolved| {
                        fit_operand(op, *operand, resolved, takes_half)
                    })
                });
            let (value, is_error, message) = match fitted {
                Ok((value, doubt)) => (value, false, doubt),
                Err(why) => (0, true, Some(why)),
            };
            if let Some(message) = message {
                self.report(is_error, order, statement, Problem { span: span.clone(), message });
            }
            match (operand, op) {
                (Operand::HintedBranch, _) => instruction.hinted = value,
                // `syscall` puts a number where `mtspr` has nothing.
                (_, Op::Mtspr) => extra = (value as u32 & 127) << 14,
                _ => instruction.immediate = value,
            }
        }
        (instruction.encode() | extra).to_be_bytes()
    }

    /// The bytes of a fixup, which replace those that `section` has for it.
    pub(super) fn finish(
        &mut self,
        fixup: &Fixup,
        section: &Section,
        resolve: &mut Resolve,
    ) -> Vec<u8> {
        let Fixup { what, statement, order, offset, .. } = fixup;
        let number = |resolved: Option<Resolved>| match resolved {
            Some(Resolved::Number(value) | Resolved::Address(value, _)) => value,
            None => 0,
        };
        let (span, bytes) = match what {
            Unfinished::Instruction(instruction, pending) => (
                &statement.span,
                Ok(self.encode((statement, *order), *instruction, pending, resolve).into()),
            ),
            Unfinished::Data(size, span, expression) => {
                let resolved =
                    resolve(self, expression, (*size >= 4).then_some(RelocationKind::Address32));
                let text = statement.line.get(span.clone()).unwrap_or_default();
                (span, resolved.and_then(|resolved| data_bytes(number(resolved), *size, text)))
            }
            // Its guess has reported any error.
            Unfinished::Leb128 { signed, size, expression } => {
                let value = number(resolve(self, expression, None).unwrap_or(None));
                (
                    &statement.span,
                    Ok(lengthened(leb128(value, *signed), *size, *signed && value < 0)),
                )
            }
            Unfinished::Relocation(kind, span, expression) => {
                let word = section.bytes.get(*offset..).and_then(<[u8]>::first_chunk::<4>);
                let filled = resolve(self, expression, Some(*kind)).and_then(|resolved| {
                    let value = match resolved {
                        _ if !kind.is_filled() => return Ok(Vec::new()),
                        Some(Resolved::Address(_, distance)) if kind.is_relative() => distance,
                        resolved => number(resolved),
                    };
                    let word =
                        u32::from_be_bytes(*word.ok_or("this place is outside its section")?);
                    let filled =
                        kind.fill(word, value as i32).ok_or("this does not fit the relocation")?;
                    Ok(filled.to_be_bytes().into())
                });
                (span, filled)
            }
        };
        let misplaced = |bytes: &Vec<u8>| section.is_zeros() && bytes.iter().any(|byte| *byte != 0);
        let bytes = bytes
            .and_then(|bytes| if misplaced(&bytes) { Err(ONLY_ZEROS.into()) } else { Ok(bytes) });
        bytes.unwrap_or_else(|message| {
            self.report(true, *order, statement, Problem { span: span.clone(), message });
            Vec::new()
        })
    }
}

impl Fixup {
    pub fn write(&self, bytes: &[u8], section: &mut Section) {
        if let Some(place) = section.bytes.to_mut().get_mut(self.offset..self.offset + bytes.len())
        {
            place.copy_from_slice(bytes);
        }
    }
}
