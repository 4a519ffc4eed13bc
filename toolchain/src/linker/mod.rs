//! A linker that lays a program out as GNU ld does for the SPU.
//!
//! `symbols` takes in objects and the archive members that they need. `unreferenced` drops what
//! nothing uses, `merging` shares equal constants, `layout` gives addresses in the order of
//! `script`, and `output` copies the sections and fills their relocations.

mod commons;
mod layout;
mod merging;
mod messages;
mod output;
mod script;
mod symbols;
mod unreferenced;

pub(crate) use layout::Layout;

use crate::objects::{LinkInput, Object, Section};
use cellsim_files::{Error, Result};
use symbols::Program;

/// How to link.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LinkOptions {
    /// The program must fit this, and `__stack` is at its top.
    pub local_store_bytes: u32,
    /// Leaves out the sections that nothing leads to from the entry, as `--gc-sections` does.
    pub drop_unreferenced: bool,
    /// The symbol at which the program starts. Without it, that is the start of `.text`.
    pub entry: String,
    /// Symbols to link even if nothing uses them, as `-u` names them.
    pub needed: Vec<String>,
    /// Symbols with their values, as `--defsym` gives them.
    pub defined: Vec<(String, u32)>,
}

impl LinkOptions {
    /// Keeps every section, and starts at `_start`.
    pub fn new(local_store_bytes: u32) -> LinkOptions {
        LinkOptions {
            local_store_bytes,
            drop_unreferenced: false,
            entry: "_start".into(),
            needed: Vec::new(),
            defined: Vec::new(),
        }
    }

    fn roots(&self) -> impl Iterator<Item = &str> {
        [&self.entry].into_iter().chain(&self.needed).map(String::as_str)
    }
}

/// A section of one of the objects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct SectionId {
    object: usize,
    section: usize,
}

/// A symbol of one of the objects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct SymbolId {
    object: usize,
    symbol: usize,
}

/// Links objects and archives into an executable, which [`read_elf`](crate::read_elf) opens.
///
/// An archive gives the members that define what is missing, whatever its place among the inputs.
pub fn link(inputs: &[LinkInput], options: &LinkOptions) -> Result<Vec<u8>> {
    let mut program = Program::gather(inputs, options)?;
    program.check_commons()?;
    if options.drop_unreferenced && program.duplicates.is_empty() {
        program.drop_unreferenced(options);
    }
    let layout = Layout::of(program, options);
    layout.check_size().map_err(Error::input)?;
    let (executable, mistakes) = layout.executable()?;
    if !executable.sections.iter().any(Section::is_code) {
        return Err(Error::input("the program has no code; link an object that has some"));
    }
    let file = executable.write()?;
    layout.refuse_mistakes(&mistakes, &file).map(|()| file)
}

/// Lays out a program that is one object. The assembler then has addresses for any expression.
pub(crate) fn lay_out_alone(object: Object<'_>, local_store_bytes: u32) -> Layout<'_> {
    let mut program = Program::default();
    program.add(object, 0);
    program.make_room_for_commons();
    Layout::of(program, &LinkOptions::new(local_store_bytes))
}
