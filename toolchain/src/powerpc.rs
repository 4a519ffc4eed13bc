//! Reads PowerPC executables.

use cellsim_core::exec::{Image, Section, SectionKind, Symbol};
use cellsim_core::process::{Executable, Segment};
use cellsim_core::{EffAddr, LsAddr};
use cellsim_files::{Error, Result};
use object::BigEndian;
use object::elf::{self, FileHeader32, FileHeader64};
use object::read::elf::{FileHeader, ProgramHeader, SectionHeader, SectionTable, Sym};
use std::sync::Arc;

/// The SPEs are mapped from here on.
const MEMORY_END: u64 = 0xf000_0000;
const MAX_SEGMENTS: usize = 64;
const MAX_SECTIONS: usize = 4096;
const MAX_SYMBOLS: usize = 1 << 20;
const MAX_NAME_BYTES: usize = 1024;
/// Variables beyond this many zeroed bytes have no name in messages.
const MAX_NAMED_ZEROS: u64 = 1 << 30;
const REBUILD: &str =
    "rebuild it from its source, with `cellsim make` or `cellsim cc --ppu FILE.c -lspe2`";

type Parsed<T> = std::result::Result<T, String>;

/// Whether a file starts as an ELF file for any PowerPC does. Its first 20 bytes are enough.
pub fn is_powerpc(bytes: &[u8]) -> bool {
    bytes.starts_with(b"\x7fELF") && matches!(bytes.get(18..20), Some([0, 20 | 21] | [20 | 21, 0]))
}

/// Reads a statically linked PowerPC executable of either width. Only the user's own code has lines.
pub fn read_powerpc(name: &str, bytes: &[u8]) -> Result<Executable> {
    let parsed = match bytes.get(4..6) {
        _ if !is_powerpc(bytes) => Err(format!("is not an ELF file for the PowerPC; {REBUILD}")),
        Some([_, elf::ELFDATA2LSB]) => {
            Err(format!("is little-endian, which no Cell is; {REBUILD}"))
        }
        Some([elf::ELFCLASS64, _]) => parse::<FileHeader64<BigEndian>>(name, bytes),
        _ => parse::<FileHeader32<BigEndian>>(name, bytes),
    };
    parsed.map_err(|why| Error::input(format!("{name}: {why}")))
}

/// The SPU programs that are embedded in an executable. Each runs on to the end of its segment.
pub fn embedded_programs(executable: &Executable) -> impl Iterator<Item = &[u8]> {
    let is_spu = |elf: &&[u8]| {
        elf.starts_with(b"\x7fELF\x01\x02") && elf.get(16..20) == Some(&[0, 2, 0, 23])
    };
    executable.segments.iter().flat_map(move |Segment { bytes, .. }| {
        (0..bytes.len()).step_by(4).map(|start| &bytes[start..]).filter(is_spu)
    })
}

fn damaged(why: impl std::fmt::Display) -> String {
    format!("is damaged ({why}); build it again")
}

fn parse<H: FileHeader<Endian = BigEndian>>(name: &str, bytes: &[u8]) -> Parsed<Executable> {
    let header = H::parse(bytes).and_then(|header| header.endian().map(|_| header));
    let header = header.map_err(damaged)?;
    let programs = header.program_headers(BigEndian, bytes).map_err(damaged)?;
    refuse_other_kinds(header, programs)?;
    let segments = segments(programs, bytes)?;
    let entry = header.e_entry(BigEndian).into();
    let holds_entry = |own: &Segment| {
        own.is_code && (own.address.0..own.address.0 + own.bytes.len() as u64).contains(&entry)
    };
    if entry % 4 != 0 || !segments.iter().any(holds_entry) {
        return Err(damaged(format_args!("its entry point, {entry:#x}, is no instruction")));
    }

    let mut image = Image::default();
    (image.name, image.entry) = (name.into(), LsAddr(entry as u32));
    image.sections = sections(&segments);
    // Sections and symbols only add names, and a stripped file has none.
    let table = header.sections(BigEndian, bytes).unwrap_or_default();
    image.symbols = symbols(&table, bytes);
    let named = table.iter().take(MAX_SECTIONS).filter_map(|section| {
        Some((table.section_name(BigEndian, section).ok()?, section.data(BigEndian, bytes).ok()?))
    });
    crate::dwarf::attach_to_powerpc(&mut image, named);

    let mut executable = Executable::new(Arc::new(image), header.is_type_64());
    let offset: u64 = header.e_phoff(BigEndian).into();
    let mapped = loaded(programs).find_map(|own| {
        let within = offset.checked_sub(own.p_offset(BigEndian).into())?;
        (within < own.p_filesz(BigEndian).into()).then(|| own.p_vaddr(BigEndian).into() + within)
    });
    executable.headers = EffAddr(mapped.unwrap_or(0));
    executable.header_count = mapped.map_or(0, |_| programs.len() as u32);
    executable.segments = segments;
    Ok(executable)
}

fn refuse_other_kinds<H: FileHeader<Endian = BigEndian>>(
    header: &H,
    programs: &[H::ProgramHeader],
) -> Parsed<()> {
    const ABI_VERSION: u32 = 3;
    let why = match header.e_type(BigEndian) {
        _ if programs.iter().any(|own| own.p_type(BigEndian) == elf::PT_INTERP) => {
            "is linked dynamically, and cellsim has neither its glibc nor its libspe2"
        }
        elf::ET_REL => {
            return Err(
                "is an object file, not an executable; link it with `cellsim cc --ppu`".into()
            );
        }
        elf::ET_DYN => "is a shared library or position-independent, not a static executable",
        elf::ET_EXEC if header.is_type_64() && header.e_flags(BigEndian) & ABI_VERSION != 2 => {
            "is a 64-bit program with function descriptors, which cellsim does not load"
        }
        elf::ET_EXEC => return Ok(()),
        _ => return Err(damaged("it is of no known type")),
    };
    Err(format!("{why}; {REBUILD}"))
}

fn loaded<P: ProgramHeader<Endian = BigEndian>>(programs: &[P]) -> impl Iterator<Item = &P> {
    programs
        .iter()
        .filter(|own| own.p_type(BigEndian) == elf::PT_LOAD && own.p_memsz(BigEndian).into() > 0)
}

/// In order of address.
fn segments<P: ProgramHeader<Endian = BigEndian>>(
    programs: &[P],
    bytes: &[u8],
) -> Parsed<Vec<Segment>> {
    if programs.len() > MAX_SEGMENTS {
        return Err(damaged(format_args!("it has over {MAX_SEGMENTS} segments")));
    }
    let (mut segments, mut copied) = (Vec::new(), 0);
    for own in loaded(programs) {
        let (start, size): (u64, u64) =
            (own.p_vaddr(BigEndian).into(), own.p_memsz(BigEndian).into());
        let stored = match own.p_filesz(BigEndian).into() {
            0 => &[][..],
            _ => own.data(BigEndian, bytes).map_err(|()| damaged("a segment lies past its end"))?,
        };
        copied += stored.len();
        if stored.len() as u64 > size || copied > 2 * bytes.len() {
            return Err(damaged("its segments hold more than there is room for"));
        }
        if start.saturating_add(size) > MEMORY_END {
            return Err(format!(
                "has {size} bytes at {start:#x}, and a process's memory ends at {MEMORY_END:#x}; use smaller arrays, or build it again if it is damaged"
            ));
        }
        let (mut segment, flags) =
            (Segment::new(EffAddr(start), stored.into()), own.p_flags(BigEndian));
        segment.size = size;
        (segment.is_writable, segment.is_code) = (flags & elf::PF_W != 0, flags & elf::PF_X != 0);
        segments.push(segment);
    }
    segments.sort_by_key(|segment| segment.address);
    let overlap = |[low, high]: &[Segment; 2]| low.address.0 + low.size > high.address.0;
    match segments.is_empty() || segments.array_windows().any(overlap) {
        true => Err(damaged("its segments are missing or overlap")),
        false => Ok(segments),
    }
}

fn sections(segments: &[Segment]) -> Vec<Section> {
    let parts = |own: &Segment| {
        let kind = match own {
            Segment { is_code: true, .. } => SectionKind::Code,
            Segment { is_writable: true, .. } => SectionKind::Data,
            _ => SectionKind::Constants,
        };
        let stored = Section::new(kind, LsAddr(own.address.0 as u32), own.bytes.clone());
        // The host maps these pages only when they are touched, and nothing does that.
        let zeros = vec![0; (own.size - own.bytes.len() as u64).min(MAX_NAMED_ZEROS) as usize];
        let zeros = Section::new(SectionKind::Zeros, LsAddr(stored.range().end), zeros);
        [stored, zeros]
    };
    segments.iter().flat_map(parts).filter(|section| !section.bytes.is_empty()).collect()
}

fn symbols<H: FileHeader<Endian = BigEndian>>(
    table: &SectionTable<H>,
    bytes: &[u8],
) -> Vec<Symbol> {
    let all = table.symbols(BigEndian, bytes, elf::SHT_SYMTAB).unwrap_or_default();
    // A name that has no end would be searched to the end of the table.
    let mut budget = 16 * bytes.len();
    let mut symbols = Vec::new();
    for own in all.iter().take(MAX_SYMBOLS) {
        let name = all.symbol_name(BigEndian, own);
        let Some(left) = budget.checked_sub(name.map_or(bytes.len(), <[u8]>::len)) else { break };
        budget = left;
        let is_label = (1..elf::SHN_LORESERVE).contains(&own.st_shndx(BigEndian))
            && matches!(own.st_type(), elf::STT_NOTYPE | elf::STT_OBJECT | elf::STT_FUNC);
        if let Ok(name @ [first, ..]) = name
            && let Ok(address) = u32::try_from(own.st_value(BigEndian).into())
            && is_label
            && *first != b'.'
            && name.len() <= MAX_NAME_BYTES
            && !matches!(name, b"__bss_start" | b"_edata" | b"_end")
        {
            let name = String::from_utf8_lossy(name).replace(char::is_control, "?");
            let name = plain_name(&name).unwrap_or(name);
            symbols.push(Symbol::new(name, LsAddr(address), !own.is_local()));
        }
    }
    symbols.sort();
    symbols
}

/// A name of C++ with its classes and namespaces, up to any template's arguments.
fn plain_name(mangled: &str) -> Option<String> {
    let start = mangled.strip_prefix("_Z")?;
    let (is_nested, mut rest) = (start.starts_with('N'), start.trim_start_matches(['N', 'K', 'L']));
    let mut parts = Vec::new();
    if let Some(inside) = rest.strip_prefix("St") {
        (parts, rest) = (vec!["std"], inside);
    }
    while let Some(digits @ 1..) = rest.find(|c: char| !c.is_ascii_digit()) {
        let (part, after) = rest[digits..].split_at_checked(rest[..digits].parse().ok()?)?;
        // libc++ keeps everything in this namespace.
        parts.extend((part != "__1").then_some(part));
        rest = if is_nested { after.trim_start_matches('L') } else { "" };
    }
    parts.last().is_some_and(|last| *last != "std").then(|| parts.join("::"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_of_cpp_lose_their_types() {
        let cases = [
            ("_Z5scale5PointPf", Some("scale")),
            ("_ZL6buffer", Some("buffer")),
            ("_ZNK5Image4sizeEv", Some("Image::size")),
            ("_ZNSt3__16vectorIiNS_9allocatorIiEEE6resizeEj", Some("std::vector")),
            ("_Znwj", None),
            ("_Z99short", None),
            ("main", None),
        ];
        for (mangled, plain) in cases {
            assert_eq!(super::plain_name(mangled).as_deref(), plain);
        }
    }
}
