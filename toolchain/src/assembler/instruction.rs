//! Mnemonics and operands.

use super::expression::Expression;
use super::fixups::{Resolved, Unfinished};
use super::source::{Checked, Statement, split_operands};
use super::{Assembler, hints};
use cellsim_core::Channel;
use cellsim_core::config::nearest;
use cellsim_core::isa::{Field, Instruction, Op, Operand};
use cellsim_files::excerpt;
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::sync::LazyLock;

/// GNU's other names, each with the operands that it writes if they are not the instruction's.
const ALIASES: [(&str, Op, Option<&[Operand]>); 6] = [
    ("lr", Op::Ori, Some(&[Operand::Rt, Operand::Ra])),
    ("syscall", Op::Mtspr, Some(&[Operand::Rt, Operand::Ra, Operand::Immediate(Field::S7)])),
    ("bit", Op::Binz, None),
    ("bif", Op::Biz, None),
    ("biht", Op::Bihnz, None),
    ("bihf", Op::Bihz, None),
];

/// An operand whose value may not be known yet.
pub(super) type Pending = (Operand, Range<usize>, Expression);

/// What a mnemonic stands for.
pub(super) struct Spelling {
    mnemonic: String,
    instruction: Instruction,
    operands: &'static [Operand],
}

static SPELLINGS: LazyLock<FxHashMap<String, Spelling>> = LazyLock::new(|| {
    let mut spellings = FxHashMap::default();
    for (name, op, operands) in Op::all().map(|op| (op.mnemonic(), op, None)).chain(ALIASES) {
        let suffixed =
            op.feature_suffixes().iter().map(|(letter, bit)| (format!("{name}{letter}"), *bit));
        for (mnemonic, features) in [(name.into(), 0)].into_iter().chain(suffixed) {
            let mut instruction = Instruction::new(op);
            instruction.features = features;
            let operands =
                if mnemonic == "hbrp" { &[][..] } else { operands.unwrap_or(op.operands()) };
            spellings.entry(mnemonic.clone()).or_insert(Spelling {
                mnemonic,
                instruction,
                operands,
            });
        }
    }
    spellings
});

pub(super) fn find(mnemonic: &str) -> Option<&'static Spelling> {
    SPELLINGS.get(mnemonic)
}

pub(super) fn mnemonics() -> impl Iterator<Item = &'static str> {
    SPELLINGS.keys().map(String::as_str)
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

pub(super) fn special_register(name: &str) -> Option<i64> {
    let names = [("lr", 0), ("rp", 0), ("sp", 1), ("fp", 127)];
    names.into_iter().find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, number)| number)
}

impl Assembler {
    /// A register, channel or special register: a name that `named` knows, or a constant.
    fn field(
        &mut self,
        statement: &Statement,
        text: &str,
        what: impl Fn() -> String,
        named: impl Fn(&Assembler, &str) -> Option<i64>,
    ) -> Checked<u8> {
        let bare = text.strip_prefix('$').unwrap_or(text).trim_start();
        let number = match numbered(bare, "").or_else(|| named(self, bare)) {
            Some(number) => number,
            None if self.symbols.is_defined(text) => self.constant(statement, text)?,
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

    pub(super) fn register(&mut self, statement: &Statement, text: &str) -> Checked<u8> {
        let what = || "a register; write one such as `$3`".into();
        // GNU as has no `r3`, so a symbol may have that name.
        self.field(statement, text, what, |assembler, name| {
            special_register(name)
                .or(numbered_register(name).filter(|_| !assembler.symbols.is_defined(name)))
        })
    }

    fn channel(&mut self, statement: &Statement, text: &str) -> Checked<u8> {
        let names = || Channel::NAMED.iter().map(|(_, name)| *name);
        let what = || {
            format!(
                "a channel; did you mean `${}`?",
                nearest(&excerpt(text), names()).unwrap_or_default()
            )
        };
        self.field(statement, text, what, |_, name| {
            let known = Channel::NAMED.iter().find(|(_, own)| own.eq_ignore_ascii_case(name));
            known.map(|(channel, _)| channel.0.into()).or(numbered(name, "ch"))
        })
    }

    fn operand(
        &mut self,
        statement: &Statement,
        operand: Operand,
        text: &str,
        into: &mut Instruction,
    ) -> Checked<Option<Pending>> {
        let pending = |assembler: &mut Assembler, text: &str| {
            let expression = assembler.expression(statement, text)?;
            let number =
                expression.evaluate(&assembler.symbols).ok().filter(|own| own.section.is_none());
            Ok(Some((
                operand,
                statement.span_of(text),
                number.map_or(expression, Expression::Known),
            )))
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
                    |_, name| numbered(name, "sp"),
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
                return if open == 0 { Ok(None) } else { pending(self, text[..open].trim_end()) };
            }
            _ => return pending(self, text),
        }
        Ok(None)
    }

    pub(super) fn instruction(
        &mut self,
        statement: &Statement,
        word: &str,
        spelling: &Spelling,
        text: &str,
    ) -> Checked<()> {
        let at = self.sections.here();
        self.note_instruction(statement);
        let parsed = self.parse_instruction(statement, word, spelling, text).and_then(|parsed| {
            match at.number % 4 {
                0 => Ok(parsed),
                _ => statement.refuse(
                    word,
                    "this instruction is not on a word boundary; put `.balign 4` before it",
                ),
            }
        });
        if let Ok((instruction, pending)) = &parsed
            && pending.iter().all(|(.., value)| value.is_number())
        {
            let word = self.encode(
                (statement, self.statements),
                *instruction,
                pending,
                &mut |own, value, _| {
                    Ok(value
                        .evaluate(&own.symbols)
                        .ok()
                        .map(|value| Resolved::Number(value.number)))
                },
            );
            return self.emit(statement, &word, 1);
        }
        // Even a wrong instruction takes its place, so that later labels raise no errors of their own.
        self.emit(statement, &[0], 4)?;
        let (instruction, pending) = parsed?;
        self.defer(statement, at, Unfinished::Instruction(instruction, pending))
    }

    /// Warns of a plain number where a register goes, if other registers have their `$`.
    fn check_numbers(
        &mut self,
        statement: &Statement,
        mnemonic: &str,
        expected: &[Operand],
        texts: &[&str],
    ) {
        let is_register = |operand: &Operand| {
            matches!(operand, Operand::Rt | Operand::Ra | Operand::Rb | Operand::Rc)
        };
        let registers = || expected.iter().zip(texts).filter(|(operand, _)| is_register(operand));
        let is_number = |text: &str| text.starts_with(|c: char| c.is_ascii_digit() || c == '\'');
        if let Some((operand, number)) = registers().find(|(_, text)| is_number(text))
            && registers()
                .any(|(_, text)| text.starts_with('$') || numbered_register(text).is_some())
        {
            let immediate = match (mnemonic, operand) {
                ("lr", Operand::Ra) => find("il"),
                (_, Operand::Rb) => find(&format!("{mnemonic}i")),
                _ => None,
            };
            let message = hints::number_as_register(number, immediate.map(|own| &*own.mnemonic));
            self.warn(statement, number, message);
        }
    }

    fn parse_instruction(
        &mut self,
        statement: &Statement,
        word: &str,
        spelling: &Spelling,
        text: &str,
    ) -> Checked<(Instruction, Vec<Pending>)> {
        let Spelling { ref mnemonic, mut instruction, operands: mut expected } = *spelling;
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
        self.check_numbers(statement, mnemonic, expected, &operands);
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
