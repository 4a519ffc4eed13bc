//! Copies the sections to their places, and fills their relocations.

use super::layout::{Layout, Output};
use super::script::{self, Part};
use super::{SectionId, SymbolId};
use crate::objects::{Binding, Home, Object, Relocation, Section, Symbol};
use cellsim_files::{Error, Result};
use object::elf;

/// The most that the sections which are not loaded may hold together.
const MAX_UNLOADED_BYTES: u64 = 256 << 20;
const MAX_SECTIONS: usize = 4000;

/// Why a relocation could not be filled.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Cause {
    Undefined,
    Dropped,
    DoesNotFit(i32),
}

pub(super) struct Mistake {
    pub section: SectionId,
    pub relocation: Relocation,
    pub cause: Cause,
}

/// What debugging information says of code that was dropped. 0 would be a real address.
fn tombstone(section: &Section) -> u32 {
    match &*section.name {
        // There, all ones starts an entry of another kind.
        ".debug_ranges" | ".debug_loc" => !1,
        name if name.starts_with(".debug") => !0,
        _ => 0,
    }
}

impl Layout<'_> {
    fn target(&self, object: usize, relocation: &Relocation) -> std::result::Result<u32, Cause> {
        let id = SymbolId { object, symbol: relocation.symbol };
        if let Some(definition) = self.program.definition(id) {
            return self.address_of(definition, relocation.addend).ok_or(Cause::Dropped);
        }
        let symbol = self.program.symbol(id);
        let optional = (symbol.binding == Binding::Weak).then_some(0);
        let address = self.provided.get(&*symbol.name).copied().or(optional);
        Ok(address.ok_or(Cause::Undefined)?.wrapping_add_signed(relocation.addend))
    }

    fn relocate(&self, id: SectionId, start: u32, bytes: &mut [u8], mistakes: &mut Vec<Mistake>) {
        let section = self.program.section(id);
        for relocation in section.relocations.iter().filter(|own| own.kind.is_filled()) {
            let Relocation { offset, kind, .. } = *relocation;
            let Some(word) = bytes[offset as usize..].first_chunk_mut::<4>() else { continue };
            let base = if kind.is_relative() { start.wrapping_add(offset) } else { 0 };
            let value = match self.target(id.object, relocation) {
                Err(_) if script::only_describes_code(section) => Ok(tombstone(section) as i32),
                target => target.map(|address| address.wrapping_sub(base) as i32),
            };
            let fill =
                |value| kind.fill(u32::from_be_bytes(*word), value).ok_or(Cause::DoesNotFit(value));
            match value.and_then(fill) {
                Ok(filled) => *word = filled.to_be_bytes(),
                Err(cause) => {
                    mistakes.push(Mistake { section: id, relocation: *relocation, cause })
                }
            }
        }
    }

    fn fill(&self, output: &Output, mistakes: &mut Vec<Mistake>) -> Section<'static> {
        let members = || output.members.iter().map(|id| self.program.section(*id));
        let stored = members().find(|section| !section.is_zeros());
        let size = (output.end - output.start) as u32;
        let mut bytes = vec![0; if stored.is_some() { size as usize } else { 0 }];
        for id in output.members.iter().filter(|id| !self.program.section(**id).is_zeros()) {
            let section = self.program.section(*id);
            let own = self.merged.get(id).map_or(&section.bytes[..], |merged| &merged.bytes);
            let address = self.places[id.object][id.section].map_or(0, |(_, address)| address);
            let place = &mut bytes[(address - output.start as u32) as usize..][..own.len()];
            place.copy_from_slice(own);
            self.relocate(*id, address, place, mistakes);
            let is_array = matches!(output.part, Part::InitArray | Part::FiniArray);
            if is_array && script::is_old_list(&section.name) {
                place.as_chunks_mut::<4>().0.reverse();
            }
        }
        let loaded = if output.part == Part::NotLoaded { 0 } else { elf::SHF_ALLOC };
        let flags = members().fold(0, |flags, section| flags | section.flags);
        Section {
            name: output.name.clone().into(),
            kind: stored.map_or(elf::SHT_NOBITS, |section| section.kind),
            flags: loaded | flags & (elf::SHF_WRITE | elf::SHF_EXECINSTR),
            alignment: output.alignment,
            address: output.start as u32,
            size,
            bytes: bytes.into(),
            ..Section::default()
        }
    }

    /// The loaded sections of a program that has no relocations. It must fit the local store.
    pub fn loaded_sections(&self) -> Vec<Section<'static>> {
        let loaded =
            self.outputs.iter().filter(|own| own.part != Part::NotLoaded && own.end > own.start);
        loaded.map(|output| self.fill(output, &mut Vec::new())).collect()
    }

    /// The program, which must fit the local store, and the relocations that could not be filled.
    pub(super) fn executable(&self) -> Result<(Object<'_>, Vec<Mistake>)> {
        let unloaded = self.outputs.iter().filter(|output| output.part == Part::NotLoaded);
        if unloaded.map(|output| output.end).sum::<u64>() > MAX_UNLOADED_BYTES {
            let limit = MAX_UNLOADED_BYTES >> 20;
            let cause =
                format!("the debugging information is larger than the limit of {limit} MiB");
            return Err(Error::input(cause + "; compile without -g"));
        }
        if self.outputs.len() > MAX_SECTIONS {
            let cause = format!("the program has more than the limit of {MAX_SECTIONS} sections");
            return Err(Error::input(cause + "; start their names with `.text.` or `.data.`"));
        }
        let (mut executable, mut mistakes, mut homes) = (Object::default(), Vec::new(), Vec::new());
        for output in &self.outputs {
            if output.end > output.start {
                executable.sections.push(self.fill(output, &mut mistakes));
            }
            // The symbols of an empty section join the one before it.
            let home = Home::Section(executable.sections.len().saturating_sub(1));
            homes.push((output.part != Part::NotLoaded).then_some(home));
        }
        executable.symbols = self.symbols(&homes);
        let entry = self.address_named(&self.options.entry);
        executable.entry = Some(entry.unwrap_or(self.start_of_text()));
        Ok((executable, mistakes))
    }

    /// The symbols of what is loaded. `homes` has the executable's section for each output.
    fn symbols(&self, homes: &[Option<Home>]) -> Vec<Symbol<'_>> {
        let ids = self.program.objects.iter().enumerate().flat_map(|(object, own)| {
            (0..own.symbols.len()).map(move |symbol| SymbolId { object, symbol })
        });
        let own = ids.filter_map(|id| {
            let symbol = self.program.symbol(id);
            let is_private = symbol.name.is_empty() || symbol.name.starts_with(".L");
            if is_private || self.program.definition(id) != Some(id) {
                return None;
            }
            let home = match self.program.section_of(id) {
                Some(section) => homes[self.places[section.object][section.section]?.0]?,
                None => Home::Absolute,
            };
            Some(Symbol { home, value: self.address_of(id, 0)?, ..symbol.clone() })
        });
        let provided = self.provided.iter().filter(|(name, _)| {
            let is_always = matches!(name.as_str(), "_edata" | "__bss_start" | "_end");
            (is_always || self.program.is_mentioned(name)) && self.program.named(name).is_none()
        });
        let provided = provided.map(|(name, value)| Symbol {
            name: name.into(),
            home: Home::Absolute,
            value: *value,
            binding: Binding::Global,
            ..Symbol::default()
        });
        own.chain(provided).collect()
    }
}
