//! Which directives there are, and what each does.

use super::fixups::Unfinished;
use super::guesses::Measure;
use super::parser::{split_name, split_string, unquoted};
use super::sections::BSS;
use super::source::{Checked, Statement, split_operands};
use super::symbols::check_name;
use super::{Assembler, conditions, data, hints, instruction, macros, undotted};
use crate::objects::{Binding, RelocationKind};
use cellsim_core::isa::{Instruction, Op};
use cellsim_files::excerpt;
use object::elf;

/// Those for listings, for other formats of debugging information, and for other linkers' features.
const IGNORED: &str = "brinfo debug desc eject endfunc extern format func gnu_attribute ident \
    lflags line linefile list llen loc_mark_labels lsym name noformat nolist nopage page plen psize \
    sbttl spc stabd stabn stabs symver this_gcc_requires_the_gnu_assembler title ttl version \
    vtable_entry vtable_inherit xref xstabs";

/// A directive as it was written.
#[derive(Clone, Copy)]
struct Call<'s> {
    statement: &'s Statement,
    /// In lower case, without its dot.
    name: &'s str,
    text: &'s str,
    operands: &'s [&'s str],
}

impl<'s> Call<'s> {
    /// The first operands. Those that are left out are empty.
    fn first<const N: usize>(&self) -> [&'s str; N] {
        std::array::from_fn(|at| {
            self.operands.get(at).copied().unwrap_or(&self.text[self.text.len()..])
        })
    }

    fn pair(&self, usage: &str) -> Checked<(&'s str, &'s str)> {
        match self.operands {
            [first, second] => Ok((first, second)),
            _ => self.statement.refuse(self.text, format!("write `.{} {usage}`", self.name)),
        }
    }
}

/// Whether a directive was one of those that a function knows.
type Handled = Checked<bool>;

/// The size that a suffix gives in `.dc.b`, `.dcb.l` and `.ds.w`.
fn suffix_size(name: &str) -> Option<(&str, usize, bool)> {
    let (stem, suffix) = name.split_once('.').unwrap_or((name, "w"));
    let (size, is_float) = match (stem, suffix) {
        ("dc" | "dcb" | "ds", "b") => (1, false),
        ("dc" | "dcb" | "ds", "w") => (2, false),
        ("dc" | "dcb" | "ds", "l") | ("dc", "a") => (4, false),
        ("dc" | "dcb" | "ds", "s") => (4, stem != "ds"),
        ("dc" | "dcb" | "ds", "d") => (8, stem != "ds"),
        ("ds", "x" | "p") => (12, false),
        _ => return None,
    };
    Some((stem, size, is_float))
}

impl Assembler {
    /// Anything that is no instruction and no macro.
    pub(super) fn directive<'s>(
        &mut self,
        statement: &'s Statement,
        word: &str,
        spelt: &str,
        text: &str,
        rest: &mut &'s [Statement],
    ) -> Checked<()> {
        let name = undotted(spelt);
        match name {
            "loc" => return self.locate(statement, text),
            "file" => return self.name_file(statement, text),
            _ if conditions::is_conditional(name) => {
                return self.conditional(statement, name, text);
            }
            _ if macros::is_control(name) => return self.control(statement, name, text, rest),
            _ => {}
        }
        let call = Call { statement, name, text, operands: &split_operands(text) };
        if self.data_directive(call)?
            || self.section_directive(call)?
            || self.symbol_directive(call)?
            || self.other_directive(call)?
        {
            return Ok(());
        }
        if spelt.starts_with('.') {
            return statement.refuse(word, hints::unknown_directive(word, spelt));
        }
        // Even a wrong instruction takes its place, so that later labels raise no errors of their own.
        self.emit(statement, &[0], 4)?;
        statement
            .refuse(word, hints::unknown_instruction(word, spelt, text, instruction::mnemonics()))
    }

    fn data_directive(&mut self, call: Call) -> Handled {
        let Call { statement, name, operands, .. } = call;
        match name {
            "byte" => self.integers(statement, operands, 1),
            "short" | "half" | "hword" | "2byte" => self.integers(statement, operands, 2),
            "word" | "int" | "long" | "4byte" => self.integers(statement, operands, 4),
            "quad" | "8byte" => self.integers(statement, operands, 8),
            "octa" => self.integers(statement, operands, 16),
            "uleb128" | "sleb128" => self.leb128s(statement, operands, name == "sleb128"),
            "float" | "single" | "ffloat" => self.floats(call, 4),
            "double" | "dfloat" => self.floats(call, 8),
            "ascii" => self.strings(statement, operands, 1, false),
            "asciz" | "string" | "string8" => self.strings(statement, operands, 1, true),
            "string16" => self.strings(statement, operands, 2, true),
            "string32" => self.strings(statement, operands, 4, true),
            "string64" => self.strings(statement, operands, 8, true),
            "space" | "skip" | "zero" => self.space(call, 1, false),
            "fill" => self.fill(statement, call.first()),
            "incbin" => self.include_bytes(statement, call.first()),
            "nop" | "nops" => {
                let words = self.size(statement, call.first::<1>()[0], Some(0))?.div_ceil(4).max(1);
                self.emit(statement, &Instruction::new(Op::Nop).encode().to_be_bytes(), words)
            }
            _ => match suffix_size(name) {
                Some(("dc", size, true)) => self.floats(call, size),
                Some(("dc", size, false)) => self.integers(statement, operands, size),
                Some((_, size, is_float)) => self.space(call, size, is_float),
                None => return Ok(false),
            },
        }
        .map(|()| true)
    }

    fn floats(&mut self, Call { statement, operands, .. }: Call, size: usize) -> Checked<()> {
        operands
            .iter()
            .try_for_each(|text| self.emit(statement, &data::float(statement, text, size)?, 1))
    }

    fn space(&mut self, call: Call, size: usize, is_float: bool) -> Checked<()> {
        let (statement, [count, value]) = (call.statement, call.first());
        let pattern = match is_float && !value.is_empty() {
            true => data::float(statement, value, size)?,
            false => self.pattern(statement, value, size)?,
        };
        let count = self.repeats(statement, count)?;
        self.emit(statement, &pattern, count)
    }

    fn section_directive(&mut self, call: Call) -> Handled {
        let (Call { statement, name, text, operands }, [first, second]) = (call, call.first());
        match name {
            "text" => self.enter(statement, 0, text)?,
            "data" => self.enter(statement, 1, text)?,
            "bss" if operands.len() < 2 => self.enter(statement, BSS, text)?,
            "subsection" => {
                self.enter(statement, self.sections.here().section.unwrap_or(0), text)?
            }
            "section" | "section.s" | "sect" | "sect.s" => self.section(statement, operands)?,
            "pushsection" => {
                self.sections.push();
                self.section(statement, operands)?;
            }
            "popsection" if self.sections.pop().is_some() => {}
            "popsection" => {
                return statement
                    .refuse(statement.text(), "no `.pushsection` is open; remove this");
            }
            "previous" => self.sections.swap(),
            "struct" | "offset" => {
                let start = self.size(statement, text, Some(0))?;
                self.sections.enter_offsets(start);
            }
            "linkonce" => self
                .sections
                .current()
                .into_iter()
                .for_each(|own| own.group = Some(own.name.clone())),
            "attach_to_group" => check_name(statement, first)?,
            "org" => {
                let fill = self.pattern(statement, second, 1)?[0];
                self.advance_to(statement, first, fill)?;
            }
            "align" | "p2align" | "balign" => self.alignment(call, 1)?,
            "p2alignw" | "balignw" => self.alignment(call, 2)?,
            "p2alignl" | "balignl" => self.alignment(call, 4)?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn alignment(&mut self, call: Call, width: usize) -> Checked<()> {
        let (statement, [amount, fill, most]) = (call.statement, call.first());
        let alignment = match call.name {
            "align" => 1 << self.bounded(statement, Some(amount), 0..=18, Some(4))?,
            name if name.starts_with('p') => {
                1 << self.bounded(statement, Some(amount), 0..=18, Some(0))?
            }
            _ => self.size(statement, amount, Some(0))?,
        };
        let pattern = Some(self.pattern(statement, fill, width)?).filter(|_| !fill.is_empty());
        let most = Some(self.size(statement, most, Some(0))?).filter(|most| *most > 0);
        self.align(statement, alignment, pattern.as_deref(), most.unwrap_or(usize::MAX))
    }

    fn symbol_directive(&mut self, call: Call) -> Handled {
        let Call { statement, name, text, operands } = call;
        let names = operands.iter().filter(|name| !name.is_empty());
        match name {
            "global" | "globl" | "xdef" => names.for_each(|name| {
                let binding = &mut self.symbols.named(name).binding;
                *binding = binding.filter(|own| *own == Binding::Weak).or(Some(Binding::Global));
            }),
            "weak" => names.for_each(|name| self.symbols.named(name).binding = Some(Binding::Weak)),
            "local" => {
                names.for_each(|name| self.symbols.named(name).binding = Some(Binding::Local))
            }
            "internal" => {
                names.for_each(|own| self.symbols.named(own).visibility = elf::STV_INTERNAL)
            }
            "hidden" => names.for_each(|own| self.symbols.named(own).visibility = elf::STV_HIDDEN),
            "protected" => {
                names.for_each(|own| self.symbols.named(own).visibility = elf::STV_PROTECTED)
            }
            "type" => {
                let (symbol, kind) = split_name(text);
                let kind = unquoted(kind.trim_start_matches([',', ' ', '@', '%']));
                self.symbols.named(symbol).kind = match kind {
                    "function" | "STT_FUNC" | "2" => elf::STT_FUNC,
                    "object" | "STT_OBJECT" | "1" | "common" | "gnu_unique_object" => {
                        elf::STT_OBJECT
                    }
                    _ => elf::STT_NOTYPE,
                };
            }
            "size" => {
                let [symbol, size] = call.first();
                let size = self.expression(statement, size).ok();
                self.text_bytes += size.as_ref().map_or(0, |size| size.weight());
                self.symbols.named(symbol).size = size;
            }
            "comm" | "common" | "xcom" => self.common(statement, call.first(), false)?,
            "lcomm" | "bss" => self.common(statement, call.first(), true)?,
            "set" | "equ" | "def" | "equiv" | "eqv" => {
                let (symbol, value) = call.pair("NAME, VALUE")?;
                if name == "equiv" {
                    self.check_unset(statement, symbol)?;
                }
                if name == "eqv" {
                    self.equate(statement, symbol, value)?
                } else {
                    self.assign(statement, symbol, value)?
                }
            }
            "weakref" => {
                let (alias, target) = call.pair("ALIAS, TARGET")?;
                self.weak_alias(statement, alias, target)?;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn other_directive(&mut self, call: Call) -> Handled {
        let Call { statement, name, text, .. } = call;
        let says = || {
            let said = split_string(text).map_or(text.into(), |(bytes, _)| bytes);
            let said = String::from_utf8_lossy(&said).replace(char::is_control, " ");
            let said = if said.is_empty() { statement.text() } else { &said };
            format!("the source says: {}", &said[..said.floor_char_boundary(200)])
        };
        match name {
            "include" => self.include(statement, text)?,
            "reloc" => self.explicit_relocation(call)?,
            "warning" | "print" => self.warn(statement, statement.text(), says()),
            "fail" if self.constant(statement, text)? >= 500 => self.warn(statement, text, says()),
            "error" | "err" | "fail" => return statement.refuse(statement.text(), says()),
            "abort" => return self.give_up(statement, says()),
            "end" => self.macros.ended = true,
            "mri" if self.constant(statement, text)? == 0 => {}
            "mri" | "tls_common" | "rva" | "dc.x" | "dcb.x" | "bundle_align_mode"
            | "bundle_lock" | "bundle_unlock" => {
                return statement.refuse(
                    statement.text(),
                    format!("`.{name}` is for other processors; remove it"),
                );
            }
            _ => return Ok(name.starts_with("cfi_") || IGNORED.split(' ').any(|own| own == name)),
        }
        Ok(true)
    }

    /// `.reloc PLACE, TYPE, VALUE`
    fn explicit_relocation(&mut self, call: Call) -> Checked<()> {
        let (statement, [place, kind, value]) = (call.statement, call.first());
        let Some(kind) = RelocationKind::named(kind) else {
            return statement.refuse(
                kind,
                format!("`{}` is no relocation; write one such as `SPU_ADDR32`", excerpt(kind)),
            );
        };
        let (mut at, expression) = (self.sections.here(), self.expression(statement, place)?);
        at.number = self.foresee(statement, place, &expression, Measure::Offset(at.section))?;
        let expression = self.expression(statement, if value.is_empty() { "0" } else { value })?;
        self.defer(
            statement,
            at,
            Unfinished::Relocation(kind, statement.span_of(value), expression),
        )
    }
}
