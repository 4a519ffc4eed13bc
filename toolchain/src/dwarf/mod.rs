//! Reads what DWARF says of a program: its lines, functions, variables and types.
//!
//! Debugging information only adds names, so whatever is damaged or unknown is left out.

mod entries;
mod inlined;
mod lines;
mod location;
mod program;
mod types;
mod units;

pub use location::{Frame, Location, Storage};
pub use program::{DebugInfo, Function, Variable};
pub use types::{Kind, Member, Number, TypeId, Types};

use cellsim_core::exec::{Image, SourceLine};
use gimli::BigEndian;

type Bytes<'a> = gimli::EndianSlice<'a, BigEndian>;

/// Tables can refer to each other so that a small file takes very long to read.
const MOST_WORK: usize = 1 << 27;
const MAX_NAME_BYTES: usize = 1024;

/// What is left of [`MOST_WORK`], roughly in bytes read or made.
struct Budget(usize);

impl Budget {
    fn spend(&mut self, work: usize) -> Option<()> {
        let left = self.0.checked_sub(work);
        self.0 = left.unwrap_or(0);
        left.map(drop)
    }

    /// Pays for a name, and makes it safe to show.
    fn name(&mut self, bytes: &[u8]) -> Option<String> {
        self.spend(bytes.len())?;
        let shown = String::from_utf8_lossy(&bytes[..bytes.len().min(MAX_NAME_BYTES)]);
        Some(shown.replace(char::is_control, "?"))
    }
}

fn sections_of(image: &Image) -> gimli::Dwarf<Bytes<'_>> {
    let section = |id: gimli::SectionId| {
        let bytes = image.dwarf.get(id.name()).map_or(&[][..], Vec::as_slice);
        Ok::<_, std::convert::Infallible>(Bytes::new(bytes, BigEndian))
    };
    let Ok(sections) = gimli::Dwarf::load(section);
    sections
}

/// An ELF file's section: its name and its contents.
type Named<'a> = (&'a [u8], &'a [u8]);

/// Gives an SPU's image the lines of an ELF file's sections.
pub(crate) fn attach<'a>(image: &mut Image, sections: impl Iterator<Item = Named<'a>>) {
    attach_with(image, sections, |image| lines::of_instructions(image, &DebugInfo::of(image)));
}

/// The same for a PowerPC's.
pub(crate) fn attach_to_powerpc<'a>(image: &mut Image, sections: impl Iterator<Item = Named<'a>>) {
    attach_with(image, sections, inlined::of_instructions);
}

fn attach_with<'a>(
    image: &mut Image,
    sections: impl Iterator<Item = Named<'a>>,
    lines: fn(&Image) -> Vec<SourceLine>,
) {
    const USED: &[&str] = &[
        "abbrev",
        "addr",
        "info",
        "line",
        "line_str",
        "loc",
        "loclists",
        "ranges",
        "rnglists",
        "str",
        "str_offsets",
    ];
    for (name, bytes) in sections {
        let is_used = |own: &[u8]| USED.iter().any(|used| used.as_bytes() == own);
        if name.strip_prefix(b".debug_").is_some_and(is_used) {
            image.dwarf.entry(String::from_utf8_lossy(name).into()).or_insert_with(|| bytes.into());
        }
    }
    image.lines = lines(image);
    if image.lines.is_empty() {
        image.dwarf.clear();
    }
}
