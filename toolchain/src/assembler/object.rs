//! Makes the relocatable object: its symbols, and relocations for what only the linker can know.

use super::expression::{Budget, Expression, Operator, Scope, Unknown, Value};
use super::fixups::{Fixup, Resolved, Unfinished};
use super::sections::{ONLY_ZEROS, too_large};
use super::source::Problem;
use super::symbols::SymbolId;
use super::{Assembler, Goal};
use crate::objects::{self, Binding, Home, Object, Relocation, RelocationKind, Section};
use cellsim_files::{Text, excerpt};
use object::elf;
use std::collections::{BTreeSet, HashMap};

const TOO_COMPLEX: Unknown = Unknown::Invalid(
    "the linker can only add a constant to one address, or take `@h` or `@l` of that; work out the rest with instructions",
);

/// What a relocation refers to.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Base {
    Section(usize),
    Symbol(SymbolId),
}

/// A number, plus some addresses and less others.
#[derive(Default)]
struct Sum {
    number: i64,
    added: Vec<Base>,
    subtracted: Vec<Base>,
}

/// Whether a section is one that tools read and programs do not.
fn is_for_tools(section: &Section) -> bool {
    [".debug", ".note", ".comment", ".stab", ".gnu", "._ea"]
        .iter()
        .any(|own| section.name.starts_with(own))
}

/// A relocation's kind, what it is relative to, and its addend.
type Relocated = (RelocationKind, Option<Base>, i64);

impl Assembler {
    fn locate_base(&self, base: Base) -> Option<Value> {
        match base {
            Base::Section(section) => Some(Value { number: 0, section: Some(section) }),
            Base::Symbol(id) => Expression::Symbol(id).evaluate(&self.symbols).ok(),
        }
    }

    /// Whether a relocation must name the symbol, as the linker may put it apart from its section.
    fn stands_alone(&self, id: SymbolId) -> bool {
        let symbol = &self.symbols.all[id.0];
        let section = || self.locate_base(Base::Symbol(id)).and_then(|value| value.section);
        match (&symbol.value, symbol.binding()) {
            (None, _) => true,
            (_, Binding::Local) => {
                symbol.label_line.is_some()
                    && section().is_some_and(|own| self.sections.all[own].is_mergeable())
            }
            _ => section().is_some(),
        }
    }

    fn add_up(
        &self,
        expression: &Expression,
        is_added: bool,
        sum: &mut Sum,
        budget: &mut Budget,
    ) -> Result<(), Unknown> {
        budget.step()?;
        let (base, number) = match expression {
            Expression::Symbol(id) if self.stands_alone(*id) => (Some(Base::Symbol(*id)), 0),
            Expression::Symbol(id) => {
                return self.add_up(
                    self.symbols.lookup(*id).ok_or(Unknown::Symbol(*id))?,
                    is_added,
                    sum,
                    budget,
                );
            }
            Expression::Apply(operator @ (Operator::Add | Operator::Subtract), operands) => {
                self.add_up(&operands[0], is_added, sum, budget)?;
                return self.add_up(
                    &operands[1],
                    is_added == (*operator == Operator::Add),
                    sum,
                    budget,
                );
            }
            _ => match expression.evaluate_within(&self.symbols, budget) {
                Ok(value) => (value.section.map(Base::Section), value.number),
                Err(Unknown::Layout) => return Err(TOO_COMPLEX),
                Err(unknown) => return Err(unknown),
            },
        };
        sum.number = sum.number.wrapping_add(if is_added { number } else { number.wrapping_neg() });
        if is_added { &mut sum.added } else { &mut sum.subtracted }.extend(base);
        Ok(())
    }

    /// An expression as a sum, in which two addresses in one section have become their distance.
    fn sum(&self, expression: &Expression) -> Result<Sum, Unknown> {
        let mut sum = Sum::default();
        self.add_up(expression, true, &mut sum, &mut Budget::new())?;
        for base in std::mem::take(&mut sum.subtracted) {
            let Some(Value { number, section: Some(section) }) = self.locate_base(base) else {
                return Err(if let Base::Symbol(id) = base {
                    Unknown::Symbol(id)
                } else {
                    TOO_COMPLEX
                });
            };
            sum.number = sum.number.wrapping_sub(number);
            let mut places = sum.added.iter().map(|base| self.locate_base(*base)).enumerate();
            match places.find_map(|(at, place)| {
                Some((at, place.filter(|own| own.section == Some(section))?))
            }) {
                Some((at, place)) => {
                    sum.added.remove(at);
                    sum.number = sum.number.wrapping_add(place.number);
                }
                None => sum.subtracted.push(Base::Section(section)),
            }
        }
        Ok(sum)
    }

    /// The value of an expression at a fixup, or else the relocation that will give it.
    fn relocate(
        &self,
        fixup: &Fixup,
        expression: &Expression,
        kind: Option<RelocationKind>,
    ) -> Result<Result<Resolved, Relocated>, Unknown> {
        use RelocationKind::*;
        let is_explicit = matches!(fixup.what, Unfinished::Relocation(..));
        let needs_linker =
            is_explicit || kind.is_some_and(RelocationKind::is_relative) && !expression.is_number();
        if let (Ok(Value { number, section: Option::None }), false) =
            (expression.evaluate(&self.symbols), needs_linker)
        {
            return Ok(Ok(Resolved::Number(number)));
        }
        let (kind, expression) = match (kind, expression) {
            (Some(Signed16 | Either16 | Address18), Expression::Apply(Operator::High, whole)) => {
                (Some(High16), &whole[0])
            }
            (Some(Signed16 | Either16 | Address18), Expression::Apply(Operator::Low, whole)) => {
                (Some(Low16), &whole[0])
            }
            other => other,
        };
        let Sum { number, added, subtracted } = self.sum(expression)?;
        if let Some(Base::Symbol(id)) = added.iter().find(|base| {
            matches!(base, Base::Symbol(id) if !self.symbols.all[id.0].is_defined() && !self.symbols.all[id.0].can_be_imported())
        }) {
            return Err(Unknown::Symbol(*id));
        }
        let (here, offset) = (Base::Section(fixup.section), fixup.offset as i64);
        Ok(match (kind, &added[..], &subtracted[..]) {
            (Some(kind), [], []) if needs_linker => Err((kind, Option::None, number)),
            (_, [], []) => Ok(Resolved::Number(number)),
            (Option::None, ..) => {
                return Err(Unknown::Invalid(
                    "an address does not fit here; it needs `.long`, or an instruction such as `ila`",
                ));
            }
            (Some(kind), [base], []) if kind.is_relative() && *base == here && !is_explicit => {
                Ok(Resolved::Address(number, number.wrapping_sub(offset)))
            }
            (Some(kind), [base], []) => Err((kind, Some(*base), number)),
            (Some(Address32), [base], [own])
                if *own == here && matches!(fixup.what, Unfinished::Data(4, ..)) =>
            {
                Err((Relative32, Some(*base), number.wrapping_add(offset)))
            }
            _ => return Err(TOO_COMPLEX),
        })
    }

    /// GNU as would leave a section without the flag `a` out of the program, even one that the
    /// program uses. That can only be a slip, so such a section is loaded.
    fn load_used_sections(&mut self) {
        let is_doubtful = |section: &Section| !section.is_loaded() && !is_for_tools(section);
        if !self.sections.all.iter().any(is_doubtful) {
            return;
        }
        let (fixups, mut uses) =
            (std::mem::take(&mut self.fixups), HashMap::<usize, Vec<_>>::new());
        for fixup in &fixups {
            for expression in fixup.what.expressions() {
                let whole = match expression {
                    Expression::Apply(Operator::High | Operator::Low, whole) => &whole[0],
                    whole => whole,
                };
                let used = whole.evaluate(&self.symbols).ok().and_then(|value| value.section);
                uses.entry(fixup.section).or_default().extend(used.map(|used| (used, fixup)));
            }
        }
        let entry =
            self.symbols.find("_start").and_then(|id| self.locate_base(Base::Symbol(id))?.section);
        entry.into_iter().for_each(|entry| {
            self.sections.all[entry].flags |= elf::SHF_ALLOC | elf::SHF_EXECINSTR
        });
        let mut loaded: BTreeSet<_> =
            uses.keys().copied().filter(|at| self.sections.all[*at].is_loaded()).collect();
        while let Some(user) = loaded.pop_first() {
            for (used, fixup) in uses.remove(&user).unwrap_or_default() {
                let section = &mut self.sections.all[used];
                if is_doubtful(section) {
                    section.flags |= elf::SHF_ALLOC;
                    loaded.insert(used);
                    let name = excerpt(&section.name);
                    let message = format!(
                        "this uses section `{name}`, which GNU ld would not load; write `.section {name}, \"a\"`, with `w` for variables or `x` for code"
                    );
                    self.report(
                        false,
                        fixup.order,
                        &fixup.statement,
                        Problem { span: fixup.statement.span.clone(), message },
                    );
                }
            }
        }
        self.fixups = fixups;
    }

    /// The object's symbol for one of the assembler's, unless it has no value that ELF can hold.
    fn export(&self, id: SymbolId) -> Option<objects::Symbol<'static>> {
        let symbol = &self.symbols.all[id.0];
        let (home, value) = match (symbol.common, &symbol.value) {
            (Some((_, alignment)), _) => (Home::Common, alignment),
            (None, None) => (Home::Undefined, 0),
            (None, Some(value)) => {
                let value = value.evaluate(&self.symbols).ok()?;
                (value.section.map_or(Home::Absolute, Home::Section), value.number as u32)
            }
        };
        let size = symbol.size.as_ref().and_then(|size| size.evaluate(&self.symbols).ok());
        let binding = match (home, symbol.binding()) {
            (Home::Undefined | Home::Common, Binding::Local) => Binding::Global,
            (_, binding) => binding,
        };
        Some(objects::Symbol {
            name: symbol.listed_name().into(),
            home,
            value,
            size: symbol.common.map_or(size.map_or(0, |size| size.number as u32), |(size, _)| size),
            binding,
            kind: symbol.kind,
            visibility: symbol.visibility,
        })
    }

    /// Gives the sections their final size. Nothing is left to finish if this fails.
    pub(super) fn close_sections(&mut self, text: &Text) -> Option<()> {
        if !self.stopped && self.sections.join().is_none() {
            self.report_line(text, 1, &too_large());
            self.stopped = true;
        }
        (!self.stopped).then(|| self.load_used_sections())
    }

    /// An object with a symbol for each section, in their order, and then the source's own. Also
    /// gives the index there of each of those that is in it.
    pub(super) fn symbol_table(&self, text: &Text) -> (Object<'static>, Vec<Option<usize>>) {
        let of_section = |index| objects::Symbol {
            home: Home::Section(index),
            kind: elf::STT_SECTION,
            ..Default::default()
        };
        let mut symbols: Vec<_> = (0..self.sections.all.len()).map(of_section).collect();
        let mut indices = Vec::new();
        for (index, own) in self.symbols.all.iter().enumerate() {
            let is_listed = match own.is_defined() {
                true => {
                    !own.is_temporary()
                        && (own.label_line.is_some() || own.binding() != Binding::Local)
                }
                false => own.binding == Some(Binding::Global) && self.goal == Goal::Object,
            };
            let symbol = is_listed.then(|| self.export(SymbolId(index))).flatten();
            indices.push(symbol.is_some().then_some(symbols.len()));
            symbols.extend(symbol);
        }
        (Object { name: text.name.clone(), symbols, ..Object::default() }, indices)
    }

    pub(super) fn object(&mut self, text: &Text) -> Object<'static> {
        if self.close_sections(text).is_none() {
            return Object::default();
        }
        self.write_line_table(text);
        let (mut object, mut indices) = self.symbol_table(text);
        // `sum` still asks which sections are mergeable.
        object.sections = self.sections.all.clone();
        for fixup in std::mem::take(&mut self.fixups) {
            if self.stopped {
                break;
            }
            let mut needed = Vec::new();
            let is_zeros = object.sections[fixup.section].is_zeros();
            let bytes = self.finish(
                &fixup,
                &object.sections[fixup.section],
                &mut |assembler, expression, kind| match assembler
                    .relocate(&fixup, expression, kind)
                {
                    Ok(Ok(resolved)) => Ok(Some(resolved)),
                    Ok(Err(_)) if is_zeros => Err(ONLY_ZEROS.into()),
                    Ok(Err(relocation)) => {
                        needed.push(relocation);
                        Ok(None)
                    }
                    Err(unknown) => Err(assembler.symbols.explain(&unknown, " in this file")),
                },
            );
            fixup.write(&bytes, &mut object.sections[fixup.section]);
            for (kind, base, addend) in needed {
                let mut add =
                    |symbol: Option<objects::Symbol<'static>>| {
                        object.symbols.push(symbol.unwrap_or(objects::Symbol {
                            home: Home::Absolute,
                            ..Default::default()
                        }));
                        object.symbols.len() - 1
                    };
                let symbol = match base {
                    Some(Base::Section(section)) => section,
                    Some(Base::Symbol(id)) => {
                        *indices[id.0].get_or_insert_with(|| add(self.export(id)))
                    }
                    None => add(None),
                };
                // An address goes in the last word of wider data.
                let skipped =
                    if let Unfinished::Data(size, ..) = fixup.what { size - 4 } else { 0 };
                let offset = (fixup.offset + skipped) as u32;
                object.sections[fixup.section].relocations.push(Relocation {
                    offset,
                    kind,
                    symbol,
                    addend: addend as i32,
                });
            }
        }
        object
            .sections
            .iter_mut()
            .filter(|own| own.is_zeros())
            .for_each(|own| own.bytes = Vec::new().into());
        name_groups(&mut object);
        object
    }
}

/// ELF names a group by a symbol, so each needs one.
fn name_groups(object: &mut Object) {
    let mut unnamed: HashMap<&str, usize> = object
        .sections
        .iter()
        .enumerate()
        .filter_map(|(at, own)| Some((own.group.as_deref()?, at)))
        .collect();
    object.symbols.iter().for_each(|symbol| _ = unnamed.remove(&*symbol.name));
    let mut unnamed: Vec<_> = unnamed.into_iter().collect();
    unnamed.sort_unstable();
    object.symbols.extend(unnamed.into_iter().map(|(name, _)| objects::Symbol {
        name: name.to_owned().into(),
        home: Home::Absolute,
        ..Default::default()
    }));
}
