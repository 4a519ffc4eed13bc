//! SPU executables.

use crate::MAX_IMAGE_BYTES;
use cellsim_core::LsAddr;
use cellsim_core::exec::{Image, Section, SectionKind, Symbol};
use cellsim_files::{Error, Result};
use object::elf::{self, FileHeader32};
use object::read::elf::{FileHeader, ProgramHeader, SectionHeader, Sym};
use object::write::elf as writing;
use object::{BigEndian, Endianness};

const OVERLAY: u32 = 1 << 27;
const SEGMENT_ALIGNMENT: usize = 128;
const MAX_HEADERS: usize = 4096;
const MAX_NAME_BYTES: usize = 1024;

/// The name of the output section of each kind.
pub(crate) fn section_name(kind: SectionKind) -> &'static str {
    match kind {
        SectionKind::Code => ".text",
        SectionKind::Constants => ".rodata",
        SectionKind::Zeros => ".bss",
        _ => ".data",
    }
}

/// Reads a linked executable.
pub fn read_elf(name: &str, bytes: &[u8]) -> Result<Image> {
    let mut image = parse(bytes).map_err(|why| Error::input(format!("{name}: {why}")))?;
    image.name = name.into();
    Ok(image)
}

fn parse(bytes: &[u8]) -> std::result::Result<Image, String> {
    let foreign = || {
        "is not a whole ELF file for the SPU (32-bit, big-endian, machine 23); build it with spu-gcc or `cellsim asm`".to_owned()
    };
    let damaged = |why: &dyn std::fmt::Display| format!("is damaged ({why}); build it again");
    let header = FileHeader32::<BigEndian>::parse(bytes)
        .ok()
        .filter(|header| header.endian().is_ok())
        .ok_or_else(foreign)?;
    if header.e_machine(BigEndian) != elf::EM_SPU {
        return Err(foreign());
    }
    if header.e_type(BigEndian) != elf::ET_EXEC {
        return Err("is an object file or a library, not an executable; link it first".into());
    }
    let segments = header.program_headers(BigEndian, bytes).map_err(|why| damaged(&why))?;
    // Sections and symbols only add names, and a stripped file has none.
    let table = header.sections(BigEndian, bytes).unwrap_or_default();
    let mut image = Image::default();
    image.entry = LsAddr(header.e_entry(BigEndian));
    let mut loaded = 0;
    for segment in segments.iter().filter(|segment| segment.p_type(BigEndian) == elf::PT_LOAD) {
        let (start, size, flags) =
            (segment.p_vaddr(BigEndian), segment.p_memsz(BigEndian), segment.p_flags(BigEndian));
        let stored = if segment.p_filesz(BigEndian) == 0 {
            &[][..]
        } else {
            segment.data(BigEndian, bytes).map_err(|()| damaged(&"a segment lies past its end"))?
        };
        loaded = size.saturating_add(loaded);
        if flags & OVERLAY != 0 {
            return Err("uses overlays, which cellsim does not load; link it without them".into());
        }
        if start.saturating_add(size).max(loaded) > MAX_IMAGE_BYTES
            || stored.len() > size as usize
            || segments.len().max(table.len()) > MAX_HEADERS
        {
            return Err(damaged(&format_args!(
                "a segment of {size} bytes at {start:#x} fits no local store"
            )));
        }
        let stored_end = start + stored.len() as u32;
        let code = table.iter().filter(|section| {
            section.sh_flags(BigEndian) & elf::SHF_EXECINSTR != 0
                && section.sh_addr(BigEndian) < stored_end
        });
        let code_end = code
            .map(|section| section.sh_addr(BigEndian).saturating_add(section.sh_size(BigEndian)))
            .max();
        let code_end = if flags & elf::PF_X == 0 {
            start
        } else {
            code_end.unwrap_or(stored_end).clamp(start, stored_end)
        };
        let (code, data) = stored.split_at((code_end - start) as usize);
        let parts = [
            Section::new(SectionKind::Code, LsAddr(start), code.into()),
            Section::new(
                if flags & elf::PF_W == 0 { SectionKind::Constants } else { SectionKind::Data },
                LsAddr(code_end),
                data.into(),
            ),
            Section::new(
                SectionKind::Zeros,
                LsAddr(stored_end),
                vec![0; size as usize - stored.len()],
            ),
        ];
        image.sections.extend(parts.into_iter().filter(|section| !section.bytes.is_empty()));
    }
    image.sections.sort_by_key(|section| section.address);
    if image.sections.is_empty()
        || image.sections.windows(2).any(|pair| pair[0].range().end > pair[1].address.0)
    {
        return Err(damaged(&"its segments are missing or overlap"));
    }
    let symbols = table.symbols(BigEndian, bytes, elf::SHT_SYMTAB).unwrap_or_default();
    for symbol in symbols
        .iter()
        .filter(|symbol| (1..elf::SHN_LORESERVE).contains(&symbol.st_shndx(BigEndian)))
    {
        let name = symbols.symbol_name(BigEndian, symbol).unwrap_or_default();
        if !name.is_empty()
            && name.len() <= MAX_NAME_BYTES
            && !matches!(name, b"__bss_start" | b"_edata" | b"_end")
        {
            image.symbols.push(Symbol::new(
                String::from_utf8_lossy(name),
                LsAddr(symbol.st_value(BigEndian)),
                !symbol.is_local(),
            ));
        }
    }
    image.symbols.sort();
    let named = table.iter().take(MAX_HEADERS).filter_map(|section| {
        Some((table.section_name(BigEndian, section).ok()?, section.data(BigEndian, bytes).ok()?))
    });
    crate::dwarf::attach(&mut image, named);
    Ok(image)
}

/// An executable with a symbol table, laid out in segments as GNU ld does it.
pub fn write_elf(image: &Image) -> Result<Vec<u8>> {
    let writable = |section: &Section| section.kind >= SectionKind::Data;
    let segments: Vec<&[Section]> = image
        .sections
        .chunk_by(|a, b| writable(a) == writable(b) && a.kind != SectionKind::Zeros)
        .collect();
    let stored_bytes = |segment: &[Section]| {
        let last = segment.iter().rfind(|section| section.kind != SectionKind::Zeros);
        last.map_or(0, |last| last.range().end - segment[0].address.0) as usize
    };
    let mut symbols: Vec<&Symbol> = image.symbols.iter().collect();
    symbols.sort_by_key(|symbol| symbol.global);

    let mut file = Vec::new();
    let mut writer = writing::Writer::new(Endianness::Big, false, &mut file);
    writer.reserve_file_header();
    writer.reserve_program_headers(segments.len() as u32);
    let offsets: Vec<usize> = segments
        .iter()
        .map(|segment| writer.reserve(stored_bytes(segment), SEGMENT_ALIGNMENT))
        .collect();
    writer.reserve_null_section_index();
    let headers: Vec<_> = image
        .sections
        .iter()
        .map(|section| {
            (
                writer.add_section_name(section_name(section.kind).as_bytes()),
                writer.reserve_section_index(),
            )
        })
        .collect();
    let home = |symbol: &Symbol| {
        headers
            .get(
                image
                    .sections
                    .iter()
                    .rposition(|section| section.address <= symbol.address)
                    .unwrap_or(0),
            )
            .map(|header| header.1)
    };
    writer.reserve_null_symbol_index();
    let names: Vec<_> =
        symbols.iter().map(|symbol| writer.add_string(symbol.name.as_bytes())).collect();
    symbols.iter().for_each(|symbol| _ = writer.reserve_symbol_index(home(symbol)));
    writer.reserve_symtab_section_index();
    writer.reserve_strtab_section_index();
    writer.reserve_shstrtab_section_index();
    writer.reserve_symtab();
    writer.reserve_strtab();
    writer.reserve_shstrtab();
    writer.reserve_section_headers();

    let header = writing::FileHeader {
        os_abi: 0,
        abi_version: 0,
        e_type: elf::ET_EXEC,
        e_machine: elf::EM_SPU,
        e_entry: image.entry.0.into(),
        e_flags: 0,
    };
    writer.write_file_header(&header).map_err(Error::host)?;
    writer.write_align_program_headers();
    for (segment, offset) in segments.iter().zip(&offsets) {
        let start = u64::from(segment[0].address.0);
        writer.write_program_header(&writing::ProgramHeader {
            p_type: elf::PT_LOAD,
            p_flags: elf::PF_R | if writable(&segment[0]) { elf::PF_W } else { elf::PF_X },
            p_offset: *offset as u64,
            p_vaddr: start,
            p_paddr: start,
            p_filesz: stored_bytes(segment) as u64,
            p_memsz: u64::from(segment[segment.len() - 1].range().end) - start,
            p_align: SEGMENT_ALIGNMENT as u64,
        });
    }
    let placed = segments.iter().zip(&offsets).flat_map(|(segment, offset)| {
        segment.iter().map(move |section| {
            (section, offset + (section.address.0 - segment[0].address.0) as usize)
        })
    });
    for (section, offset) in placed.clone() {
        if section.kind != SectionKind::Zeros {
            writer.pad_until(offset);
            writer.write(&section.bytes);
        } else if offsets.contains(&offset) {
            writer.pad_until(offset);
        }
    }
    writer.write_null_symbol();
    for (symbol, name) in symbols.iter().zip(names) {
        let binding = if symbol.global { elf::STB_GLOBAL } else { elf::STB_LOCAL };
        let st_value = symbol.address.0.into();
        writer.write_symbol(&writing::Sym {
            name: Some(name),
            section: home(symbol),
            st_info: binding << 4,
            st_other: 0,
            st_shndx: elf::SHN_ABS,
            st_value,
            st_size: 0,
        });
    }
    writer.write_strtab();
    writer.write_shstrtab();
    writer.write_null_section_header();
    for ((section, offset), (name, _)) in placed.zip(&headers) {
        let access = if section.kind == SectionKind::Code {
            elf::SHF_EXECINSTR
        } else {
            elf::SHF_WRITE * u32::from(writable(section))
        };
        writer.write_section_header(&writing::SectionHeader {
            name: Some(*name),
            sh_type: if section.kind == SectionKind::Zeros {
                elf::SHT_NOBITS
            } else {
                elf::SHT_PROGBITS
            },
            sh_flags: (elf::SHF_ALLOC | access).into(),
            sh_addr: section.address.0.into(),
            sh_offset: offset as u64,
            sh_size: section.bytes.len() as u64,
            sh_link: 0,
            sh_info: 0,
            sh_addralign: 1 << section.address.0.trailing_zeros().min(4),
            sh_entsize: 0,
        });
    }
    writer.write_symtab_section_header(
        1 + symbols.iter().filter(|symbol| !symbol.global).count() as u32,
    );
    writer.write_strtab_section_header();
    writer.write_shstrtab_section_header();
    Ok(file)
}
