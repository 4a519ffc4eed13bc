//! Gives every section its address.

use super::merging::{self, Merged};
use super::script::{self, Part};
use super::symbols::Program;
use super::{LinkOptions, SectionId, SymbolId};
use crate::objects::{Home, Section};
use object::elf;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// Writable data starts on a line of this size.
pub(super) const LINE_BYTES: u64 = 128;
const QUADWORD_BYTES: u64 = 16;

/// A section of the program, and the input sections that it is made of.
pub(super) struct Output {
    pub part: Part,
    pub name: String,
    pub members: Vec<SectionId>,
    pub alignment: u32,
    pub start: u64,
    pub end: u64,
}

pub(crate) struct Layout<'a> {
    pub(super) program: Program<'a>,
    pub(super) options: LinkOptions,
    /// In order of address, with those that are not loaded last.
    pub(super) outputs: Vec<Output>,
    pub(super) merged: FxHashMap<SectionId, Merged>,
    /// For each section of each object that is kept, its output section and its address.
    pub(super) places: Vec<Vec<Option<(usize, u32)>>>,
    /// The symbols that the linker defines, unless the program does.
    pub(super) provided: BTreeMap<String, u32>,
    /// The first address that the program leaves free.
    pub(super) end: u64,
}

/// What orders the sections within one output section.
type Rank<'a> = (u32, &'a str);

fn outputs(program: &Program) -> Vec<Output> {
    let keeps_old_lists = program.objects.iter().any(|object| script::runs_old_lists(&object.name));
    let rule = |id: SectionId| {
        script::rule(program.section(id), &program.objects[id.object].name, keeps_old_lists)
    };
    let (mut outputs, mut named) = (Vec::new(), FxHashMap::default());
    for id in program.kept_sections() {
        let script::Rule { part, output: name, rank } = rule(id);
        let index = *named.entry((name, part == Part::NotLoaded)).or_insert(outputs.len());
        if index == outputs.len() {
            outputs.push((part, name, Vec::new()));
        }
        outputs[index].2.push((rank, id));
    }
    outputs.sort_by_key(|(part, ..)| *part);
    let output = |(part, name, mut ranked): (Part, &str, Vec<(Rank, SectionId)>)| {
        ranked.sort_by_key(|(rank, _)| *rank);
        let members: Vec<_> = ranked.into_iter().map(|(_, id)| id).collect();
        let alignment = members.iter().map(|id| program.section(*id).alignment).max().unwrap_or(1);
        Output { part, name: name.into(), members, alignment, start: 0, end: 0 }
    };
    outputs.into_iter().map(output).collect()
}

impl<'a> Layout<'a> {
    pub(super) fn of(program: Program<'a>, options: &LinkOptions) -> Layout<'a> {
        let (mut outputs, mut merged) = (outputs(&program), FxHashMap::default());
        outputs.iter().for_each(|output| merging::merge(&program, &output.members, &mut merged));
        let mut layout = Layout {
            places: program.kept.iter().map(|sections| vec![None; sections.len()]).collect(),
            program,
            options: options.clone(),
            outputs: Vec::new(),
            merged,
            provided: BTreeMap::new(),
            end: 0,
        };
        let data =
            outputs.split_off(outputs.partition_point(|own| own.part < Part::WritableFrames));
        outputs.into_iter().for_each(|output| layout.place(output));
        layout.end = layout.end.next_multiple_of(LINE_BYTES);
        let data_start = layout.end;
        data.into_iter().for_each(|output| layout.place(output));
        layout.end = layout.end.next_multiple_of(QUADWORD_BYTES);
        layout.provide_symbols(data_start);
        layout
    }

    pub(super) fn size_of(&self, id: SectionId) -> u32 {
        self.merged.get(&id).map_or(self.program.section(id).size, |own| own.bytes.len() as u32)
    }

    fn place(&mut self, mut output: Output) {
        let is_empty = output.members.iter().all(|id| self.size_of(*id) == 0);
        output.start = match output.part {
            Part::NotLoaded => 0,
            Part::Toe => self.end.next_multiple_of(LINE_BYTES.max(output.alignment.into())),
            _ => self.end.next_multiple_of(output.alignment.into()),
        };
        output.end = output.start;
        for id in &output.members {
            let size = self.size_of(*id);
            if size > 0 || !self.merged.contains_key(id) {
                output.end =
                    output.end.next_multiple_of(self.program.section(*id).alignment.into());
            }
            self.places[id.object][id.section] = Some((self.outputs.len(), output.end as u32));
            output.end += u64::from(size);
        }
        if output.part == Part::Bss && !is_empty {
            output.end = output.end.next_multiple_of(QUADWORD_BYTES);
        }
        if output.part != Part::NotLoaded && !is_empty {
            self.end = output.end;
        }
        self.outputs.push(output);
    }

    fn provide_symbols(&mut self, data_start: u64) {
        let filled = || self.outputs.iter().filter(|output| output.end > output.start);
        let end_before = |part: Part| {
            let end = filled().take_while(|own| own.part < part).last().map_or(0, |own| own.end);
            if part >= Part::WritableFrames { end.max(data_start) } else { end }
        };
        let bounds = |part: Part| {
            let own = filled().find(|output| output.part == part);
            own.map_or([end_before(part); 2], |own| [own.start, own.end])
        };
        let stack = u64::from(self.options.local_store_bytes).saturating_sub(QUADWORD_BYTES);
        let single: [(&[&str], u64); 6] = [
            (&["__executable_start"], 0),
            (&["__etext", "_etext", "etext"], end_before(Part::Rodata)),
            (&["__fixup_start"], bounds(Part::Fixup)[0]),
            (&["_edata", "edata", "__bss_start"], end_before(Part::Bss)),
            (&["_end", "end"], self.end),
            (&["__stack"], stack),
        ];
        let mut provided = BTreeMap::new();
        for (names, address) in single {
            provided.extend(names.iter().map(|name| (String::from(*name), address as u32)));
        }
        let arrays =
            [("preinit", Part::PreinitArray), ("init", Part::InitArray), ("fini", Part::FiniArray)];
        let arrays = arrays.map(|(name, part)| {
            (["start", "end"].map(|end| format!("__{name}_array_{end}")), bounds(part))
        });
        let named = self.outputs.iter().filter_map(|output| {
            Some((script::bounds_of(&output.name)?, [output.start, output.end]))
        });
        for (names, addresses) in arrays.into_iter().chain(named) {
            provided.extend(names.into_iter().zip(addresses.map(|address| address as u32)));
        }
        self.provided = provided;
    }

    /// The address of a place in a section, unless that was dropped.
    pub(super) fn address_in(&self, id: SectionId, offset: u32) -> Option<u32> {
        let (id, offset) = self.moved(id, offset);
        Some(self.places[id.object][id.section]?.1.wrapping_add(offset))
    }

    fn moved(&self, id: SectionId, offset: u32) -> (SectionId, u32) {
        let merged = self.program.section(id).is_mergeable().then(|| self.merged.get(&id));
        merged.flatten().and_then(|merged| merged.locate(offset)).unwrap_or((id, offset))
    }

    /// The address of a defined symbol plus an addend, unless its section was dropped.
    pub(super) fn address_of(&self, id: SymbolId, addend: i32) -> Option<u32> {
        let symbol = self.program.symbol(id);
        let Some(section) = self.program.section_of(id) else {
            return (symbol.home == Home::Absolute)
                .then(|| symbol.value.wrapping_add_signed(addend));
        };
        // With a section's own symbol, it is the addend that picks one of the merged constants.
        match symbol.kind {
            elf::STT_SECTION => self.address_in(section, symbol.value.wrapping_add_signed(addend)),
            _ => Some(self.address_in(section, symbol.value)?.wrapping_add_signed(addend)),
        }
    }

    /// The address of a global symbol, or of one that the linker defines.
    pub fn address_named(&self, name: &str) -> Option<u32> {
        match self.program.named(name) {
            Some(id) => self.address_of(id, 0),
            None => self.provided.get(name).copied(),
        }
    }

    /// The address of a place in a section of the first object.
    pub fn address(&self, section: usize, offset: u32) -> u32 {
        self.address_in(SectionId { object: 0, section }, offset).unwrap_or(offset)
    }

    /// A section of the first object.
    pub fn section(&self, section: usize) -> &Section<'a> {
        self.program.section(SectionId { object: 0, section })
    }

    /// The same, for the assembler to finish.
    pub fn section_mut(&mut self, section: usize) -> &mut Section<'a> {
        &mut self.program.objects[0].sections[section]
    }

    /// Where the program starts if it has no entry symbol.
    pub fn start_of_text(&self) -> u32 {
        let text = self.outputs.iter().find(|own| own.part == Part::Text && own.end > own.start);
        text.map_or(0, |text| text.start as u32)
    }
}
