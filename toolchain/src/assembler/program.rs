//! Makes a whole program of one source. The linker places its sections first, so an expression may
//! do anything with an address, and every error still has its line.

use super::Assembler;
use super::expression::{Expression, Scope, Unknown, Value};
use super::fixups::{Fixup, Resolved};
use super::source::line_of;
use super::symbols::{SymbolId, Symbols};
use crate::linker::{Layout, lay_out_alone};
use crate::objects::{self, Binding};
use cellsim_core::LsAddr;
use cellsim_core::exec::{Image, Section, SectionKind, Symbol};
use cellsim_files::Text;
use std::collections::HashMap;

/// Stands for a section where the linker gave an address, which is then the offset.
const PLACED: usize = usize::MAX;

struct Placed<'p> {
    symbols: &'p Symbols,
    layout: &'p Layout<'static>,
    /// The addresses of merged constants. An offset from one is added after it has moved.
    moved: &'p HashMap<usize, Expression>,
}

impl Scope for Placed<'_> {
    fn lookup(&self, id: SymbolId) -> Option<&Expression> {
        self.moved.get(&id.0).or(self.symbols.lookup(id))
    }

    fn place(&self, section: usize, offset: i64) -> Option<i64> {
        Some(match (section, u32::try_from(offset)) {
            (PLACED, _) => offset,
            (_, Ok(offset)) => self.layout.address(section, offset).into(),
            (_, Err(_)) => offset.wrapping_add(self.layout.address(section, 0).into()),
        })
    }
}

impl Placed<'_> {
    fn resolve(
        &self,
        fixup: &Fixup,
        expression: &Expression,
        is_relative: bool,
    ) -> Result<Resolved, Unknown> {
        let unplaced =
            expression.evaluate(self.symbols).ok().filter(|value| value.section.is_none());
        let value = unplaced.map_or_else(|| expression.evaluate(self), Ok)?;
        if expression.is_number() || value.section.is_none() && !is_relative {
            return Ok(Resolved::Number(value.number));
        }
        let (address, here) =
            (self.address(value)?, self.layout.address(fixup.section, fixup.offset as u32));
        Ok(Resolved::Address(address, address.wrapping_sub(here.into())))
    }
}

fn placed(address: u32) -> Expression {
    Expression::Known(Value { number: address.into(), section: Some(PLACED) })
}

/// An image has one section for each run of the linker's that are of one kind.
fn by_kind(sections: Vec<objects::Section>) -> Vec<Section> {
    let mut joined = Vec::<Section>::new();
    for section in sections {
        let kind = match () {
            () if section.is_zeros() => SectionKind::Zeros,
            () if section.is_code() => SectionKind::Code,
            () if section.is_writable() => SectionKind::Data,
            () => SectionKind::Constants,
        };
        if joined.last().is_none_or(|last| last.kind != kind) {
            joined.push(Section::new(kind, LsAddr(section.address), Vec::new()));
        }
        if let Some(Section { address, bytes, .. }) = joined.last_mut() {
            bytes.resize((section.address - address.0) as usize, 0);
            bytes.extend(&*section.bytes);
            bytes.resize((section.end() - address.0) as usize, 0);
        }
    }
    joined
}

impl Assembler {
    /// Gives values to the common symbols, those that the linker defines, and weak ones.
    fn take_symbols_from(&mut self, layout: &Layout) {
        for symbol in self.symbols.all.iter_mut().filter(|symbol| symbol.value.is_none()) {
            symbol.binding = Some(symbol.binding());
            let optional = (symbol.binding == Some(Binding::Weak)).then_some(0);
            let address = layout.address_named(&symbol.name).or(optional);
            symbol.value = address.map(placed);
        }
    }

    fn moved_labels(&self, layout: &Layout) -> HashMap<usize, Expression> {
        let moved = self.symbols.all.iter().enumerate().filter_map(|(index, symbol)| {
            let Some(Expression::Known(Value { number, section: Some(section) })) = symbol.value
            else {
                return None;
            };
            let is_moved =
                symbol.label_line.is_some() && self.sections.all.get(section)?.is_mergeable();
            is_moved.then(|| (index, placed(layout.address(section, number as u32))))
        });
        moved.collect()
    }

    fn labels(&self, layout: &Layout<'static>) -> Vec<Symbol> {
        let scope = Placed { symbols: &self.symbols, layout, moved: &HashMap::new() };
        let labels =
            self.symbols.all.iter().filter(|own| own.label_line.is_some() && !own.is_temporary());
        let labels = labels.filter_map(|label| {
            let value = label.value.as_ref()?.evaluate(&scope).ok()?;
            self.sections.all.get(value.section?).is_none_or(|own| own.is_loaded()).then_some(())?;
            let address = LsAddr(scope.address(value).ok()? as u32);
            Some(Symbol::new(&*label.name, address, label.binding() != Binding::Local))
        });
        let mut labels: Vec<_> = labels.collect();
        labels.sort();
        labels
    }

    fn list_instructions(&mut self, text: &Text, layout: &Layout, image: &mut Image) {
        let instructions = std::mem::take(&mut self.lines.instructions);
        let loaded = instructions.iter().filter(|own| self.sections.all[own.section].is_loaded());
        image.lines = loaded
            .map(|own| own.place.of_instruction(LsAddr(layout.address(own.section, own.offset))))
            .collect();
        image.lines.sort_by_key(|line| line.address);
        if let Some(line) =
            image.lines.iter().find(|line| line.address.0 % 4 != 0).filter(|_| self.errors == 0)
        {
            let message = format!(
                "the instruction at {} is not on a word boundary; start its section with `.balign 4`",
                line.place
            );
            let own = line.written.as_ref().filter(|written| written.file.name == text.name);
            self.report_line(text, own.map_or(1, |written| written.line), &message);
        }
    }

    fn entry(&mut self, text: &Text, layout: &Layout<'static>) -> u32 {
        let (scope, otherwise) = (
            Placed { symbols: &self.symbols, layout, moved: &HashMap::new() },
            layout.start_of_text(),
        );
        let Some(id) = self.symbols.find("_start") else { return otherwise };
        let address =
            Expression::Symbol(id).evaluate(&scope).and_then(|start| scope.address(start));
        let (entry, start) =
            (address.map_or(otherwise, |address| address as u32), &self.symbols.all[id.0]);
        if entry != otherwise && start.binding() == Binding::Local {
            let statement = line_of(text, start.label_line.unwrap_or(1));
            let message =
                "GNU ld would not start here, but at the top of `.text`; add `.global _start`";
            self.warn(&statement, statement.text(), message.into());
        }
        entry
    }

    pub(super) fn program(&mut self, text: &Text, local_store_bytes: u32) -> Image {
        let mut image = Image::default();
        if self.close_sections(text).is_none() {
            return image;
        }
        let (mut object, _) = self.symbol_table(text);
        object.sections = self.sections.all.clone();
        // What is still to be written cannot be merged with its like.
        self.fixups.iter().for_each(|fixup| object.sections[fixup.section].entry_size = 0);
        let mut layout = lay_out_alone(object, local_store_bytes);
        if let Err(map) = layout.check_size() {
            self.report_line(text, text.lines().count().max(1), &map);
            return image;
        }
        self.take_symbols_from(&layout);
        let moved = self.moved_labels(&layout);
        for fixup in std::mem::take(&mut self.fixups) {
            if self.stopped {
                return image;
            }
            let bytes = self.finish(
                &fixup,
                layout.section(fixup.section),
                &mut |assembler, expression, kind| {
                    if kind.is_some_and(|kind| !kind.is_filled()) {
                        return Ok(None);
                    }
                    let is_relative = kind.is_some_and(|kind| kind.is_relative());
                    let scope =
                        Placed { symbols: &assembler.symbols, layout: &layout, moved: &moved };
                    let resolved = scope.resolve(&fixup, expression, is_relative);
                    resolved.map(Some).map_err(|unknown| assembler.symbols.explain(&unknown, ""))
                },
            );
            fixup.write(&bytes, layout.section_mut(fixup.section));
        }
        self.list_instructions(text, &layout, &mut image);
        image.sections = by_kind(layout.loaded_sections());
        image.symbols = self.labels(&layout);
        image.entry = LsAddr(self.entry(text, &layout));
        if self.errors == 0
            && image.sections.iter().all(|section| section.kind != SectionKind::Code)
        {
            self.report_line(text, 1, "the file has no code; put instructions in `.text`");
        }
        image
    }
}
