//! Writes objects and executables.

use super::{Binding, Home, Object, Section, Symbol};
use crate::elf::section_name;
use cellsim_core::exec::{Image, SectionKind};
use cellsim_files::{Error, Result};
use object::write::elf::{self as writing, SectionIndex, SymbolIndex, Writer};
use object::{Endianness, elf};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

const SEGMENT_ALIGNMENT: usize = 128;

/// An executable with a symbol table, laid out in segments as GNU ld does it.
pub fn write_elf(image: &Image) -> Result<Vec<u8>> {
    let sections = image.sections.iter().map(|section| {
        let is_zeros = section.kind == SectionKind::Zeros;
        let access = match section.kind {
            SectionKind::Code => elf::SHF_EXECINSTR,
            SectionKind::Constants => 0,
            _ => elf::SHF_WRITE,
        };
        Section {
            name: section_name(section.kind).into(),
            kind: if is_zeros { elf::SHT_NOBITS } else { elf::SHT_PROGBITS },
            flags: elf::SHF_ALLOC | access,
            alignment: 1 << section.address.0.trailing_zeros().min(4),
            address: section.address.0,
            size: section.bytes.len() as u32,
            bytes: if is_zeros { &[][..] } else { &section.bytes }.into(),
            ..Section::default()
        }
    });
    let symbols = image.symbols.iter().map(|symbol| {
        let before = image.sections.iter().rposition(|section| section.address <= symbol.address);
        Symbol {
            name: symbol.name.as_str().into(),
            home: match image.sections.is_empty() {
                true => Home::Absolute,
                false => Home::Section(before.unwrap_or(0)),
            },
            value: symbol.address.0,
            binding: if symbol.global { Binding::Global } else { Binding::Local },
            ..Symbol::default()
        }
    });
    let (sections, symbols) = (sections.collect(), symbols.collect());
    Object { name: image.name.clone(), sections, symbols, entry: Some(image.entry.0) }.write()
}

/// The sections that are loaded as one piece.
struct Segment<'s, 'a> {
    sections: &'s [Section<'a>],
    offset: usize,
}

impl Segment<'_, '_> {
    fn stored_bytes(&self) -> u32 {
        let last = self.sections.iter().rfind(|section| !section.is_zeros());
        last.map_or(0, |last| last.end() - self.sections[0].address)
    }

    fn header(&self) -> writing::ProgramHeader {
        let start = self.sections[0].address;
        let flag =
            |has: fn(&Section) -> bool, flag| flag * u32::from(self.sections.iter().any(has));
        writing::ProgramHeader {
            p_type: elf::PT_LOAD,
            p_flags: elf::PF_R
                | flag(|section| section.is_writable(), elf::PF_W)
                | flag(|section| section.is_code(), elf::PF_X),
            p_offset: self.offset as u64,
            p_vaddr: start.into(),
            p_paddr: start.into(),
            p_filesz: self.stored_bytes().into(),
            p_memsz: (self.sections[self.sections.len() - 1].end() - start).into(),
            p_align: SEGMENT_ALIGNMENT as u64,
        }
    }
}

impl<'a> Object<'a> {
    /// Reserves the contents of each section, and gives the segments and each section's offset. An
    /// executable's loaded sections come first, in order of address.
    fn reserve_contents(&self, writer: &mut Writer) -> (Vec<Segment<'_, 'a>>, Vec<usize>) {
        let loaded = self.sections.iter().take_while(|own| self.entry.is_some() && own.is_loaded());
        let (loaded, others) = self.sections.split_at(loaded.count());
        let pieces = loaded.chunk_by(|a, b| a.is_writable() == b.is_writable() && !a.is_zeros());
        let mut segments: Vec<_> = pieces.map(|sections| Segment { sections, offset: 0 }).collect();
        writer.reserve_program_headers(segments.len() as u32);
        let mut offsets = Vec::new();
        for segment in &mut segments {
            // A segment's offset and its address agree in their low bits.
            let start = segment.sections[0].address;
            let skipped = start as usize % SEGMENT_ALIGNMENT;
            segment.offset = writer.reserved_len().next_multiple_of(SEGMENT_ALIGNMENT) + skipped;
            writer.reserve_until(segment.offset + segment.stored_bytes() as usize);
            let distances = segment.sections.iter().map(|own| (own.address - start) as usize);
            offsets.extend(distances.map(|distance| segment.offset + distance));
        }
        offsets.extend(others.iter().map(|section| writer.reserve(section.bytes.len(), 4)));
        (segments, offsets)
    }

    pub fn write(&self) -> Result<Vec<u8>> {
        let symbol_names = self.symbols.iter().map(|symbol| &symbol.name);
        if self
            .sections
            .iter()
            .map(|own| &own.name)
            .chain(symbol_names)
            .any(|own| own.contains('\0'))
        {
            return Err(Error::input(format!(
                "{}: a name holds a zero byte; remove that",
                self.name
            )));
        }
        let mut groups = BTreeMap::<&str, Vec<usize>>::new();
        for (index, section) in self.sections.iter().enumerate() {
            section.group.iter().for_each(|name| groups.entry(name).or_default().push(index));
        }
        let table_name = |section: &Section| {
            (!section.relocations.is_empty()).then(|| format!(".rela{}", section.name))
        };
        let table_names: Vec<_> = self.sections.iter().map(table_name).collect();

        let mut file = Vec::new();
        let mut writer = Writer::new(Endianness::Big, false, &mut file);
        writer.reserve_file_header();
        let (segments, offsets) = self.reserve_contents(&mut writer);
        let contents_end = writer.reserved_len();
        writer.reserve_null_section_index();
        let mut group_headers = Vec::new();
        for members in groups.values() {
            let count = members.iter().map(|at| 1 + usize::from(table_names[*at].is_some())).sum();
            writer.reserve_section_index();
            let name = writer.add_section_name(b".group");
            group_headers.push((name, writer.reserve_comdat(count), count));
        }
        let (mut headers, mut tables) = (Vec::new(), Vec::new());
        for (section, table_name) in self.sections.iter().zip(&table_names) {
            let name = writer.add_section_name(section.name.as_bytes());
            headers.push((name, writer.reserve_section_index()));
            tables.push(table_name.as_ref().map(|name| {
                let offset = writer.reserve_relocations(section.relocations.len(), true);
                (writer.add_section_name(name.as_bytes()), writer.reserve_section_index(), offset)
            }));
        }
        let home = |symbol: &Symbol| -> Option<SectionIndex> {
            if let Home::Section(index) = symbol.home { Some(headers[index].1) } else { None }
        };
        let mut order: Vec<usize> = (0..self.symbols.len()).collect();
        order.sort_by_key(|index| self.symbols[*index].binding != Binding::Local);
        let (mut numbers, mut names) = (vec![SymbolIndex(0); order.len()], Vec::new());
        writer.reserve_null_symbol_index();
        for index in &order {
            let symbol = &self.symbols[*index];
            numbers[*index] = writer.reserve_symbol_index(home(symbol));
            names
                .push((!symbol.name.is_empty()).then(|| writer.add_string(symbol.name.as_bytes())));
        }
        let symbol_table = writer.reserve_symtab_section_index();
        writer.reserve_strtab_section_index();
        writer.reserve_shstrtab_section_index();
        writer.reserve_symtab();
        writer.reserve_strtab();
        writer.reserve_shstrtab();
        writer.reserve_section_headers();

        writer.write_file_header(&self.header()).map_err(Error::host)?;
        writer.write_align_program_headers();
        segments.iter().for_each(|segment| writer.write_program_header(&segment.header()));
        for (section, offset) in self.sections.iter().zip(&offsets) {
            if !section.bytes.is_empty() {
                writer.pad_until(*offset);
                writer.write(&section.bytes);
            }
        }
        writer.pad_until(contents_end);
        for members in groups.values() {
            writer.write_comdat_header();
            for member in members {
                writer.write_comdat_entry(headers[*member].1);
                tables[*member].iter().for_each(|table| writer.write_comdat_entry(table.1));
            }
        }
        for section in self.sections.iter().filter(|section| !section.relocations.is_empty()) {
            writer.write_align_relocation();
            for relocation in &section.relocations {
                let entry = writing::Rel {
                    r_offset: relocation.offset.into(),
                    r_sym: numbers[relocation.symbol].0,
                    r_type: relocation.kind as u32,
                    r_addend: relocation.addend.into(),
                };
                writer.write_relocation(true, &entry);
            }
        }
        writer.write_null_symbol();
        for (symbol, name) in order.iter().map(|index| &self.symbols[*index]).zip(names) {
            writer.write_symbol(&writing::Sym { name, section: home(symbol), ..symbol.entry() });
        }
        writer.write_strtab();
        writer.write_shstrtab();

        writer.write_null_section_header();
        let named = self.symbols.iter().map(|symbol| &*symbol.name).zip(numbers);
        let signatures: FxHashMap<_, _> =
            named.filter(|(own, _)| groups.contains_key(own)).collect();
        for (group, (name, offset, count)) in groups.keys().zip(group_headers) {
            let signature = signatures.get(group).copied().unwrap_or_default();
            writer.write_comdat_section_header(name, symbol_table, signature, offset, count);
        }
        for (index, section) in self.sections.iter().enumerate() {
            let ((name, number), sh_offset) = (headers[index], offsets[index] as u64);
            let header = writing::SectionHeader { name: Some(name), sh_offset, ..section.header() };
            writer.write_section_header(&header);
            if let Some((name, _, offset)) = tables[index] {
                let count = section.relocations.len();
                writer.write_relocation_section_header(
                    name,
                    number,
                    symbol_table,
                    offset,
                    count,
                    true,
                );
            }
        }
        let locals = self.symbols.iter().filter(|symbol| symbol.binding == Binding::Local).count();
        writer.write_symtab_section_header(1 + locals as u32);
        writer.write_strtab_section_header();
        writer.write_shstrtab_section_header();
        Ok(file)
    }

    fn header(&self) -> writing::FileHeader {
        writing::FileHeader {
            os_abi: 0,
            abi_version: 0,
            e_type: if self.entry.is_some() { elf::ET_EXEC } else { elf::ET_REL },
            e_machine: elf::EM_SPU,
            e_entry: self.entry.unwrap_or(0).into(),
            e_flags: 0,
        }
    }
}

impl Section<'_> {
    fn header(&self) -> writing::SectionHeader {
        writing::SectionHeader {
            name: None,
            sh_type: self.kind,
            sh_flags: (self.flags | if self.group.is_some() { elf::SHF_GROUP } else { 0 }).into(),
            sh_addr: self.address.into(),
            sh_offset: 0,
            sh_size: self.size.into(),
            sh_link: 0,
            sh_info: 0,
            sh_addralign: self.alignment.into(),
            sh_entsize: self.entry_size.into(),
        }
    }
}

impl Symbol<'_> {
    fn entry(&self) -> writing::Sym {
        let binding = match self.binding {
            Binding::Local => elf::STB_LOCAL,
            Binding::Global => elf::STB_GLOBAL,
            Binding::Weak => elf::STB_WEAK,
        };
        writing::Sym {
            name: None,
            section: None,
            st_info: binding << 4 | self.kind,
            st_other: self.visibility,
            st_shndx: match self.home {
                Home::Undefined => elf::SHN_UNDEF,
                Home::Common => elf::SHN_COMMON,
                _ => elf::SHN_ABS,
            },
            st_value: self.value.into(),
            st_size: self.size.into(),
        }
    }
}
