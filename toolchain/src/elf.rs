//! Reads SPU executables.

use crate::MAX_IMAGE_BYTES;
use cellsim_core::LsAddr;
use cellsim_core::exec::{Image, Section, SectionKind, Symbol};
use cellsim_files::{Error, Result};
use object::BigEndian;
use object::elf::{self, FileHeader32};
use object::read::elf::{FileHeader, ProgramHeader, SectionHeader, Sym};

const OVERLAY: u32 = 1 << 27;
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
    if crate::is_powerpc(bytes) {
        return Err("is for the PowerPC, where a program for the SPU is needed; a whole program runs with `cellsim exec`".into());
    }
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
    image.is_from_gcc =
        named.clone().any(|(name, text)| name == b".comment" && text.starts_with(b"\0GCC:"));
    crate::dwarf::attach(&mut image, named);
    Ok(image)
}
