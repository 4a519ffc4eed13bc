//! Mnemonics and operands.

use super::Assembler;
use super::expression::Expression;
use super::link::Unfinished;
use super::source::{Checked, Statement, split_operands};
use cellsim_core::Channel;
use cellsim_core::config::nearest;
use cellsim_core::isa::{Field, Instruction, Op, Operand};
use cellsim_files::excerpt;
use std::ops::Range;

/// GNU's other names, each with the operands that it writes if they are not the instruction's.
const ALIASES: [(&str, Op, Option<&[Operand]>); 6] = [
    ("lr", Op::Ori, Some(&[Operand::Rt, Operand::Ra])),
    ("syscall", Op::Mtspr, Some(&[Operand::Rt, Operand::Ra, Operand::Immediate(Field::S7)])),
    ("bit", Op::Binz, None),
    ("bif", Op::Biz, None),
    ("biht", Op::Bihnz, None),
    ("bihf", Op::Bihz, None),
];

/// Other processors' mnemonics, and the SPU's for the same job.
const FOREIGN: [(&str, &str); 8] = [
    ("add", "a"),
    ("addi", "ai"),
    ("sub", "sf"),
    ("mul", "mpy"),
    ("mov", "lr"),
    ("li", "il"),
    ("jmp", "br"),
    ("lw", "lqd"),
];

/// An operand whose value may not be known yet.
pub(super) type Pending = (Operand, Range<usize>, Expression);

fn spellings() -> impl Iterator<Item = (&'static str, Op, Option<&'static [Operand]>)> {
    Op::all().map(|op| (op.mnemonic(), op, None)).chain(ALIASES)
}

fn find(mnemonic: &str) -> Option<(Instruction, &'static [Operand])> {
    spellings().find_map(|(name, op, operands)| {
        let mut instruction = Instruction::new(op);
        let suffix = mnemonic.strip_prefix(name)?;
        if !suffix.is_empty() {
            instruction.features =
                op.feature_suffixes().iter().find(|(letter, _)| suffix.chars().eq([*letter]))?.1;
        }
        Some((
            instruction,
            if mnemonic == "hbrp" { &[][..] } else { operands.unwrap_or(op.operands()) },
        ))
    })
}

fn pattern(operands: &[Operand]) -> String {
    let name = |operand: &Operand| match operand {
        Operand::Rt => "$rt",
        Operand::Ra => "$ra",
        Operand::Rb => "$rb",
        Operand::Rc => "$rc",
        Operand::Based(_) => "offset($ra)",
        Operand::Channel => "$channel",
        Operand::Spr => "$spr",
        Operand::HintedBranch => "branch",
        Operand::Immediate(Field::Absolute | Field::Relative) => "label",
        _ => "value",
    };
    operands.iter().map(name).collect::<Vec<_>>().join(", ")
}

fn numbered(name: &str, prefix: &str) -> Option<i64> {
    let (start, digits) = name.split_at_checked(prefix.len())?;
    digits.parse().ok().filter(|_| {
        start.eq_ignore_ascii_case(prefix) && digits.starts_with(|c: char| c.is_ascii_digit())
    })
}

/// `r3`, as students write it.
pub(super) fn numbered_register(name: &str) -> Option<i64> {
    numbered(name, "r")
}

impl Assembler {
    /// A register, channel or special register: a name that `named` knows, or a constant.
    fn field(
        &self,
        statement: &Statement,
        text: &str,
        what: impl Fn() -> String,
        named: impl Fn(&str) -> Option<i64>,
    ) -> Checked<u8> {
        let bare = text.strip_prefix('$').unwrap_or(text).trim_start();
        let number = match named(bare)
            .filter(|_| !self.symbols.contains_key(bare))
            .or(numbered(bare, ""))
        {
            Some(number) => number,
            None => self.constant(statement, bare).or_else(|problem| match bare.contains(' ') {
                true => Err(problem),
                false => statement.refuse(text, format!("`{}` is not {}", excerpt(text), what())),
            })?,
        };
        match number {
            0..128 => Ok(number as u8),
            _ => statement
                .refuse(text, format!("{number} is outside 0..127, so it is not {}", what())),
        }
    }

    pub(super) fn register(&self, statement: &Statement, text: &str) -> Checked<u8> {
        self.field(
            statement,
            text,
            || "a register; write one such as `$3`".into(),
            |name| {
                let special = [("lr", 0), ("rp", 0), ("sp", 1), ("fp", 127)]
                    .into_iter()
                    .find(|(own, _)| own.eq_ignore_ascii_case(name));
                special.map(|(_, number)| number).or(numbered_register(name))
            },
        )
    }

    fn channel(&self, statement: &Statement, text: &str) -> Checked<u8> {
        let names = || Channel::NAMED.iter().map(|(_, name)| *name);
        let what = || {
            format!(
                "a channel; did you mean `${}`?",
                nearest(&excerpt(text), names()).unwrap_or_default()
            )
        };
        self.field(statement, text, what, |name| {
            let known = Channel::NAMED.iter().find(|(_, own)| own.eq_ignore_ascii_case(name));
            known.map(|(channel, _)| channel.0.into()).or(numbered(name, "ch"))
        })
    }

    fn operand(
        &self,
        statement: &Statement,
        operand: Operand,
        text: &str,
        into: &mut Instruction,
    ) -> Checked<Option<Pending>> {
        let pending = |text: &str| {
            Ok(Some((operand, statement.span_of(text), self.expression(statement, text)?)))
        };
        match operand {
            Operand::Rt => into.rt = self.register(statement, text)?,
            Operand::Ra => into.ra = self.register(statement, text)?,
            Operand::Rb => into.rb = self.register(statement, text)?,
            Operand::Rc => into.rc = self.register(statement, text)?,
            Operand::Channel => into.ra = self.channel(statement, text)?,
            Operand::Spr => {
                into.ra = self.field(
                    statement,
                    text,
                    || "a special register; write one such as `$sp5`".into(),
                    |name| numbered(name, "sp"),
                )?
            }
            Operand::Based(_) => {
                let mut depth = 0;
                let opens = |&(_, c): &(usize, char)| {
                    depth += i32::from(c == ')') - i32::from(c == '(');
                    depth == 0
                };
                let Some((open, _)) = text
                    .char_indices()
                    .rev()
                    .find(opens)
                    .filter(|(_, c)| *c == '(' && text.ends_with(')'))
                else {
                    return statement.refuse(
                        text,
                        "this needs an offset and a base register, such as `16($4)`",
                    );
                };
                into.ra = self.register(statement, text[open + 1..text.len() - 1].trim())?;
                return if open == 0 { Ok(None) } else { pending(text[..open].trim_end()) };
            }
            _ => return pending(text),
        }
        Ok(None)
    }

    pub(super) fn instruction(
        &mut self,
        statement: &Statement,
        word: &str,
        mnemonic: &str,
        text: &str,
    ) -> Checked<()> {
        let at = self.here();
        let parsed = self.parse_instruction(statement, word, mnemonic, text);
        // Even a wrong instruction takes its place, so that later labels raise no errors of their own.
        self.emit(statement, &[0], 4)?;
        let (instruction, pending) = parsed?;
        if at.number % 4 != 0 {
            return statement.refuse(
                word,
                "this instruction is not on a word boundary; put `.balign 4` before it",
            );
        }
        self.defer(statement, at, Unfinished::Instruction(instruction, pending));
        Ok(())
    }

    fn parse_instruction(
        &mut self,
        statement: &Statement,
        word: &str,
        mnemonic: &str,
        text: &str,
    ) -> Checked<(Instruction, Vec<Pending>)> {
        let Some((mut instruction, mut expected)) = find(mnemonic) else {
            let usual =
                FOREIGN.iter().find(|(foreign, _)| *foreign == mnemonic).map(|(_, own)| *own);
            let hint = usual
                .or(nearest(&excerpt(mnemonic), spellings().map(|(name, ..)| name)))
                .unwrap_or_default();
            let hint = if text.is_empty() {
                format!("`{hint}`, or a label with `:`")
            } else {
                format!("`{hint}`")
            };
            return statement.refuse(
                word,
                format!(
                    "`{}` is not an instruction or a macro; did you mean {hint}?",
                    excerpt(word)
                ),
            );
        };
        let operands = split_operands(text);
        if instruction.op.first_operand_is_optional() && operands.len() + 1 == expected.len() {
            expected = &expected[1..];
        }
        if operands.len() != expected.len() {
            let usage = format!("{mnemonic} {}", pattern(expected));
            let message = format!(
                "`{mnemonic}` takes {} operand(s) between commas, not {}; write `{}`",
                expected.len(),
                operands.len(),
                usage.trim_end()
            );
            return statement.refuse(if text.is_empty() { word } else { text }, message);
        }
        let mut pending = Vec::new();
        for (operand, text) in expected.iter().zip(operands) {
            match self.operand(statement, *operand, text, &mut instruction) {
                Ok(later) => pending.extend(later),
                Err(problem) => self.report(true, self.statements, statement, problem),
            }
        }
        Ok((instruction, pending))
    }
}
