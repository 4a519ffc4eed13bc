//! Variables, aliases and the lists of constructors.

use super::{binding, opening, quoted};
use crate::code::Line;
use crate::ir::{Binary, Linkage, Operand, Operation, Type, Value, Variable};
use crate::lower::origins::is_padded;
use crate::unit::{Unit, is_defined};
use cellsim_files::Result;
use std::fmt::Write;

/// The largest local store.
const LARGEST_VARIABLE: u32 = 16 << 20;
const DEFAULT_PRIORITY: i128 = 65535;

/// An address, or a difference of two, as the assembler writes it.
fn expression(unit: &Unit, value: &Value) -> Option<String> {
    Some(match value {
        Value::Number(number) => number.to_string(),
        Value::Zero | Value::Undefined => "0".into(),
        Value::Global(name) => unit.name_of(name).to_string(),
        Value::BlockAddress { function, block } => {
            unit.block_symbol(function, block).name.to_string()
        }
        Value::Expression(operation) => match &**operation {
            Operation::Cast(_, inner) => expression(unit, &inner.value)?,
            Operation::Binary(op @ (Binary::Add | Binary::Subtract), a, b) => {
                let sign = if *op == Binary::Add { '+' } else { '-' };
                format!("({}{sign}{})", expression(unit, &a.value)?, expression(unit, &b.value)?)
            }
            Operation::ElementAddress { element, base, indices } => {
                let array = Type::Array(0, element.clone().into());
                let step = |(offset, ty): (u32, &'_ Type), index: &Operand| {
                    ty.member(index.number()? as u32)
                        .map(|(more, member)| (offset.wrapping_add(more), member.clone()))
                };
                let (offset, _) = indices
                    .iter()
                    .try_fold((0, array), |(offset, ty), index| step((offset, &ty), index))?;
                format!("{}{:+}", expression(unit, &base.value)?, offset as i32)
            }
            _ => return None,
        },
        _ => return None,
    })
}

/// The directives for one variable's contents.
struct Contents<'a> {
    unit: &'a Unit<'a>,
    text: String,
    written: u32,
}

impl Contents<'_> {
    fn pad_to(&mut self, offset: u32) {
        if offset > self.written {
            let _ = writeln!(self.text, "\t.zero   {}", offset - self.written);
        }
    }

    fn put(&mut self, offset: u32, bytes: u32, directive: &str, operand: impl std::fmt::Display) {
        self.pad_to(offset);
        let _ = writeln!(self.text, "\t{directive:<7} {operand}");
        self.written = offset + bytes;
    }

    fn value(&mut self, offset: u32, ty: &Type, value: &Value) -> Option<()> {
        let bytes = ty.bits().div_ceil(8);
        let directive = [(1, ".byte"), (2, ".short"), (4, ".long"), (8, ".quad")]
            .into_iter()
            .find(|known| known.0 == bytes);
        match (value, directive) {
            (Value::Zero | Value::Undefined | Value::Number(0), _) => {}
            (Value::Bytes(text), _) => self.put(offset, text.len() as u32, ".ascii", quoted(text)),
            (Value::Aggregate(members), _) => {
                ty.members().zip(members).try_for_each(|((more, ty), member)| {
                    self.value(offset + more, ty, &member.value)
                })?;
            }
            (Value::Number(bits), Some((_, directive))) if ty.is_floating() => {
                self.put(offset, bytes, directive, format_args!("{bits:#x}"))
            }
            (Value::Number(number), Some((_, directive))) => {
                self.put(offset, bytes, directive, number)
            }
            (Value::Number(number), None) => {
                self.value(offset, ty, &Value::Limbs(vec![*number as u128]))?
            }
            (Value::Limbs(limbs), _) => {
                let all: Vec<_> = limbs.iter().rev().flat_map(|limb| limb.to_be_bytes()).collect();
                self.put(
                    offset,
                    bytes,
                    ".ascii",
                    quoted(all.get(all.len().checked_sub(bytes as usize)?..)?),
                );
            }
            _ => {
                self.put(offset + bytes.checked_sub(4)?, 4, ".long", expression(self.unit, value)?)
            }
        }
        Some(())
    }
}

/// `llvm.global_ctors` or `llvm.global_dtors`.
fn function_list(unit: &Unit, section: &str, entries: &[Operand]) -> Option<String> {
    let entry = |entry: &Operand| {
        let Value::Aggregate(fields) = &entry.value else { return None };
        let priority =
            Some(fields.first()?.number()?).filter(|priority| *priority != DEFAULT_PRIORITY);
        let (suffix, function) = (
            priority.map(|priority| format!(".{priority:05}")).unwrap_or_default(),
            expression(unit, &fields.get(1)?.value)?,
        );
        Some(format!("\n\t.section {section}{suffix},\"aw\"\n\t.balign 4\n\t.long   {function}\n"))
    };
    entries.iter().map(entry).collect()
}

fn definition(unit: &Unit, variable: &Variable) -> Option<String> {
    let (Variable { symbol, ty, .. }, initial) = (variable, variable.initial.as_ref()?);
    match (&*symbol.name, initial) {
        ("llvm.global_ctors", Value::Aggregate(entries)) => {
            return function_list(unit, ".init_array", entries);
        }
        ("llvm.global_dtors", Value::Aggregate(entries)) => {
            return function_list(unit, ".fini_array", entries);
        }
        _ if symbol.name.starts_with("llvm.")
            || symbol.section.as_deref() == Some("llvm.metadata") =>
        {
            return Some(String::new());
        }
        _ => {}
    }
    let (name, size) = (unit.name_of(&symbol.name), ty.size());
    // With whole quadwords to itself, a scalar is stored without being loaded first.
    let padded = if is_padded(variable) { size.max(1).next_multiple_of(16) } else { size };
    let align = symbol.align.max(if symbol.section.is_none() { 16 } else { 1 });
    if symbol.linkage == Linkage::Common {
        return Some(format!("\n\t.comm   {name}, {padded}, {align}\n"));
    }
    let mut contents = Contents { unit, text: String::new(), written: 0 };
    contents.value(0, ty, initial)?;
    let is_zeros = symbol
        .section
        .as_ref()
        .map_or(contents.written == 0, |section| section.starts_with(".bss"));
    let family = match (variable.constant, is_zeros) {
        (true, _) => (".rodata", "\"a\",@progbits"),
        (false, true) => (".bss", "\"aw\",@nobits"),
        (false, false) => (".data", "\"aw\",@progbits"),
    };
    // The debugger can then show a variable that nothing uses yet.
    let is_retained = !unit.tuning.optimises && symbol.description.is_some();
    let flags = family.1.replace("\",", if is_retained { "R\"," } else { "\"," });
    contents.pad_to(padded);
    Some(format!(
        "{}{}\t.size   {name}, {size}\n",
        opening(&name, symbol, (family.0, &flags), align),
        contents.text
    ))
}

pub fn data(unit: &Unit) -> Result<String> {
    let (module, mut text) = (unit.module, String::new());
    let refuse = |name: &str, what: &str| unit.unsupported(Line::default(), name, what);
    for variable in module.variables.iter().filter(|variable| is_defined(&variable.symbol)) {
        if variable.ty.size() > LARGEST_VARIABLE {
            return Err(refuse(&variable.symbol.name, "a variable that fits no local store"));
        }
        text += &definition(unit, variable)
            .ok_or_else(|| refuse(&variable.symbol.name, "this initial value"))?;
    }
    for (symbol, target) in &module.aliases {
        let (name, target) = (
            unit.name_of(&symbol.name),
            expression(unit, &target.value).ok_or_else(|| refuse(&symbol.name, "this alias"))?,
        );
        let _ = writeln!(text, "\n{}\t.set    {name}, {target}", binding(&name, symbol.linkage));
    }
    let symbols = module
        .functions
        .iter()
        .map(|function| &function.symbol)
        .chain(module.variables.iter().map(|variable| &variable.symbol));
    for symbol in symbols.filter(|symbol| symbol.linkage == Linkage::ExternalWeak) {
        text += &binding(&unit.name_of(&symbol.name), symbol.linkage);
    }
    Ok(text)
}
