//! Tells the user's files from those of the libraries, which are most of a static program.

use super::{Budget, Bytes};
use gimli::{BigEndian, Section, constants as dw};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Bound::{Excluded, Unbounded};
use std::sync::Arc;

/// The libraries and headers of spu-gcc, of the PowerPC's C and C++, and of a host's cross-compiler.
const SYSTEM_FOLDERS: &[&str] = &[
    "/newlib/lib",
    "/libgloss/",
    "/src/gcc/",
    "/lib/gcc/spu/",
    "/spu/include/",
    "/cellsim/ppu/include/",
    "ziglang/lib/",
    "/lib/libc/include/",
    "/lib/libc/musl/",
    "/lib/libcxx/",
    "/lib/libcxxabi/",
    "/lib/libunwind/",
    "/usr/include/",
    "/usr/lib/gcc",
    "/usr/powerpc",
];

/// Whether a file belongs to a library or the compiler.
pub(super) fn is_system(path: &str) -> bool {
    // cellsim's own are unpacked into a folder that is named after their digest.
    let is_digest = |text: &str| text.len() == 16 && text.bytes().all(|c| c.is_ascii_hexdigit());
    SYSTEM_FOLDERS.iter().any(|folder| path.contains(folder))
        || path.split(['/', '\\']).any(|part| part.strip_prefix("sdk-").is_some_and(is_digest))
}

/// The compilation units of a program.
pub(super) struct Units<'a> {
    /// The user's.
    pub own: Vec<gimli::Unit<Bytes<'a>>>,
    /// Where the line tables of the others start.
    pub library_lines: HashSet<usize>,
    pub address_bytes: u8,
}

impl<'a> Units<'a> {
    pub fn read(dwarf: &gimli::Dwarf<Bytes<'a>>, budget: &mut Budget) -> Units<'a> {
        let (mut all, mut headers) = (dwarf.units(), Vec::new());
        while let Ok(Some(header)) = all.next()
            && budget.spend(size_of::<gimli::Unit<Bytes>>()).is_some()
        {
            headers.push(header);
        }
        let address_bytes = headers.first().map_or(4, gimli::UnitHeader::address_size);
        let mut units = Units { own: Vec::new(), library_lines: HashSet::new(), address_bytes };
        // Each table of abbreviations is read once, and ends where the next starts.
        let starts: BTreeSet<usize> =
            headers.iter().map(|own| own.debug_abbrev_offset().0).collect();
        let (section, mut tables) = (dwarf.debug_abbrev.reader().slice(), HashMap::new());
        for header in headers {
            let start = header.debug_abbrev_offset();
            let table = tables.entry(start.0).or_insert_with(|| {
                let next = starts.range((Excluded(start.0), Unbounded)).next();
                let bytes = next.and_then(|end| section.get(..*end)).unwrap_or(section);
                gimli::DebugAbbrev::new(bytes, BigEndian).abbreviations(start).ok().map(Arc::new)
            });
            let open = |table| gimli::Unit::new_with_abbreviations(dwarf, header, table).ok();
            let Some(unit) = table.clone().and_then(open) else { continue };
            let lines = unit.line_program.as_ref().map(gimli::IncompleteLineProgram::header);
            if budget.spend(lines.map_or(0, gimli::LineProgramHeader::header_length)).is_none() {
                break;
            }
            match is_library(unit.unit_ref(dwarf), budget) {
                Some(true) => units.library_lines.extend(lines.map(|own| own.offset().0)),
                _ => units.own.push(unit),
            }
        }
        units
    }
}

fn is_library(unit: gimli::UnitRef<Bytes>, budget: &mut Budget) -> Option<bool> {
    let mut entries = unit.entries();
    let producer = entries.next_dfs().ok()??.attr_value(dw::DW_AT_producer);
    // The arithmetic that the PowerPC lacks comes from a library in Zig.
    let is_zig = producer
        .and_then(|own| unit.attr_string(own).ok())
        .is_some_and(|own| own.starts_with(b"zig "));
    Some(is_zig || is_system(&budget.name(&unit.name?)?))
}
