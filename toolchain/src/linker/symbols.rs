//! Which objects make up the program, and which definition each name has.

use super::{LinkOptions, SectionId, SymbolId};
use crate::objects::{Archive, Binding, Home, LinkInput, Object, Section, Symbol};
use cellsim_files::Result;
use object::elf;
use rustc_hash::{FxHashMap, FxHashSet};
use std::borrow::Cow;

/// The section that holds an object's common symbols.
pub(super) const COMMON: &str = "COMMON";

#[derive(Default)]
struct Global {
    definition: Option<SymbolId>,
    /// Whether a reference that is not weak asks for it.
    is_needed: bool,
}

#[derive(Default)]
pub(super) struct Program<'a> {
    pub objects: Vec<Object<'a>>,
    /// The input that each object came from.
    pub inputs: Vec<usize>,
    /// For each object, whether each of its sections goes into the program.
    pub kept: Vec<Vec<bool>>,
    /// Pairs of definitions of one name.
    pub duplicates: Vec<[SymbolId; 2]>,
    globals: FxHashMap<Cow<'a, str>, Global>,
    /// The object whose copy of each group is kept.
    groups: FxHashMap<Cow<'a, str>, usize>,
}

/// Of two definitions, the stronger wins.
fn strength(symbol: &Symbol) -> u8 {
    match (symbol.home, symbol.binding) {
        (Home::Common, _) => 2,
        (_, Binding::Weak) => 1,
        _ => 3,
    }
}

/// GNU ld places common symbols in the order of its table of 4,051 hash chains.
fn common_order(name: &str) -> u64 {
    let mix = |hash: u64, value: u64| {
        let hash = hash.wrapping_add(value + (value << 17));
        hash ^ hash >> 2
    };
    name.bytes().map(u64::from).chain([name.len() as u64]).fold(0, mix) % 4051
}

impl<'a> Program<'a> {
    pub fn gather(inputs: &[LinkInput<'a>], options: &LinkOptions) -> Result<Program<'a>> {
        let (mut program, mut archives) = (Program::default(), Vec::new());
        for name in options.roots() {
            program.globals.entry(name.to_owned().into()).or_default().is_needed = true;
        }
        let defined = options.defined.iter().map(|(name, value)| Symbol {
            name: name.clone().into(),
            home: Home::Absolute,
            value: *value,
            binding: Binding::Global,
            ..Symbol::default()
        });
        let symbols = defined.collect();
        program.add(Object { name: "the command line".into(), symbols, ..Object::default() }, 0);
        for (number, input) in inputs.iter().enumerate() {
            if Archive::is_one(input.bytes) {
                let (archive, mut taken) = (Archive::read(input)?, FxHashSet::default());
                while program.search(&archive, &mut taken, number)? {}
                archives.push((archive, taken, number));
            } else {
                program.add(Object::read(input.name.clone(), input.bytes)?, number);
            }
        }
        let mut found = true;
        while std::mem::take(&mut found) {
            for (archive, taken, number) in &mut archives {
                found |= program.search(archive, taken, *number)?;
            }
        }
        program.make_room_for_commons();
        Ok(program)
    }

    /// Takes the members that define something missing, and says whether there were any.
    fn search(
        &mut self,
        archive: &Archive<'a>,
        taken: &mut FxHashSet<usize>,
        input: usize,
    ) -> Result<bool> {
        let before = taken.len();
        for (name, member) in &archive.index {
            let Some(global) = self.globals.get(name).filter(|_| !taken.contains(member)) else {
                continue;
            };
            let is_wanted = match global.definition {
                None => global.is_needed,
                // A variable with a first value replaces a common one.
                Some(id) if self.symbol(id).home == Home::Common => {
                    archive.member(*member)?.symbols.iter().any(|own| {
                        let is_data = own.is_exported() && own.kind != elf::STT_FUNC;
                        own.name == *name && is_data && strength(own) == 3
                    })
                }
                Some(_) => false,
            };
            if is_wanted {
                taken.insert(*member);
                self.add(archive.member(*member)?, input);
            }
        }
        Ok(taken.len() > before)
    }

    pub fn add(&mut self, object: Object<'a>, input: usize) {
        let number = self.objects.len();
        let keeps = |section: &Section<'a>| {
            let once = section.name.starts_with(".gnu.linkonce.").then_some(&section.name);
            let group = section.group.as_ref().or(once);
            section.kind != elf::SHT_NULL
                && section.flags & elf::SHF_EXCLUDE == 0
                && group
                    .is_none_or(|own| *self.groups.entry(own.clone()).or_insert(number) == number)
        };
        let kept = object.sections.iter().map(keeps).collect();
        self.kept.push(kept);
        self.inputs.push(input);
        self.objects.push(object);
        for symbol in 0..self.objects[number].symbols.len() {
            self.add_symbol(SymbolId { object: number, symbol });
        }
    }

    fn add_symbol(&mut self, id: SymbolId) {
        let new = &self.objects[id.object].symbols[id.symbol];
        if new.binding == Binding::Local {
            return;
        }
        let global = self.globals.entry(new.name.clone()).or_default();
        let is_dropped = matches!(new.home, Home::Section(at) if !self.kept[id.object][at]);
        if new.home == Home::Undefined || is_dropped {
            global.is_needed |= new.binding == Binding::Global;
            return;
        }
        let first = *global.definition.get_or_insert(id);
        let old = &self.objects[first.object].symbols[first.symbol];
        match (strength(old), strength(new)) {
            _ if first == id => {}
            (3, 3)
                if old.home == Home::Absolute && (old.home, old.value) == (new.home, new.value) => {
            }
            (3, 3) => self.duplicates.push([first, id]),
            (2, 2) => {
                let (larger, alignment) =
                    (if new.size > old.size { id } else { first }, new.value.max(old.value));
                global.definition = Some(larger);
                self.objects[larger.object].symbols[larger.symbol].value = alignment;
            }
            (old, new) if new > old => global.definition = Some(id),
            _ => {}
        }
    }

    /// Turns the common symbols of each object into a section of zeros.
    pub fn make_room_for_commons(&mut self) {
        let definitions = self.globals.values().filter_map(|global| global.definition);
        let mut commons: Vec<_> =
            definitions.filter(|id| self.symbol(*id).home == Home::Common).collect();
        commons
            .sort_by_cached_key(|id| (id.object, common_order(&self.symbol(*id).name), !id.symbol));
        for own in commons.chunk_by(|a, b| a.object == b.object) {
            let object = &mut self.objects[own[0].object];
            let mut section = Section {
                name: COMMON.into(),
                kind: elf::SHT_NOBITS,
                flags: elf::SHF_ALLOC | elf::SHF_WRITE,
                alignment: 1,
                ..Section::default()
            };
            for id in own {
                let symbol = &mut object.symbols[id.symbol];
                section.alignment = section.alignment.max(symbol.value);
                symbol.home = Home::Section(object.sections.len());
                symbol.value = section.size.checked_next_multiple_of(symbol.value).unwrap_or(!0);
                section.size = symbol.value.saturating_add(symbol.size);
            }
            object.sections.push(section);
            self.kept[own[0].object].push(true);
        }
    }

    pub fn section(&self, id: SectionId) -> &Section<'a> {
        &self.objects[id.object].sections[id.section]
    }

    pub fn symbol(&self, id: SymbolId) -> &Symbol<'a> {
        &self.objects[id.object].symbols[id.symbol]
    }

    pub fn is_kept(&self, id: SectionId) -> bool {
        self.kept[id.object][id.section]
    }

    /// The sections that go into the program, in the order of the inputs.
    pub fn kept_sections(&self) -> impl Iterator<Item = SectionId> {
        let mut objects: Vec<_> = (0..self.objects.len()).collect();
        objects.sort_by_key(|object| self.inputs[*object]);
        let all = objects.into_iter().flat_map(|object| {
            (0..self.kept[object].len()).map(move |section| SectionId { object, section })
        });
        all.filter(|id| self.is_kept(*id))
    }

    pub fn named(&self, name: &str) -> Option<SymbolId> {
        self.globals.get(name)?.definition
    }

    pub fn is_mentioned(&self, name: &str) -> bool {
        self.globals.contains_key(name)
    }

    pub fn defined_names(&self) -> impl Iterator<Item = &str> {
        self.globals.iter().filter(|(_, own)| own.definition.is_some()).map(|(name, _)| &**name)
    }

    /// The definition that a reference to a symbol means.
    pub fn definition(&self, id: SymbolId) -> Option<SymbolId> {
        let symbol = self.symbol(id);
        if symbol.binding == Binding::Local { Some(id) } else { self.named(&symbol.name) }
    }

    pub fn section_of(&self, id: SymbolId) -> Option<SectionId> {
        let Home::Section(section) = self.symbol(id).home else { return None };
        Some(SectionId { object: id.object, section })
    }
}
