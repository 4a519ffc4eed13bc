//! ELF files in memory: what the assembler makes, and what the linker takes and gives.

mod archive;
mod read;
mod relocation;
mod write;

pub(crate) use archive::Archive;
pub use archive::{read_archive, write_archive};
pub(crate) use relocation::{Relocation, RelocationKind};
pub use write::write_elf;

use object::elf;
use std::borrow::Cow;

/// A named object file or archive.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LinkInput<'a> {
    /// The name for messages.
    pub name: String,
    /// The file's contents.
    pub bytes: &'a [u8],
}

impl<'a> LinkInput<'a> {
    /// The file `name`, which holds `bytes`.
    pub fn new(name: impl Into<String>, bytes: &'a [u8]) -> LinkInput<'a> {
        LinkInput { name: name.into(), bytes }
    }
}

/// A relocatable object or, with an entry, an executable.
#[derive(Default)]
pub(crate) struct Object<'a> {
    pub name: String,
    pub sections: Vec<Section<'a>>,
    pub symbols: Vec<Symbol<'a>>,
    pub entry: Option<u32>,
}

#[derive(Clone, Default)]
pub(crate) struct Section<'a> {
    pub name: Cow<'a, str>,
    /// An `SHT_` value. `SHT_NULL` holds the place of one of ELF's own tables.
    pub kind: u32,
    /// `SHF_` bits.
    pub flags: u32,
    pub alignment: u32,
    /// The size of the constants or characters that the linker may merge.
    pub entry_size: u32,
    pub address: u32,
    pub size: u32,
    /// Empty where the file stores nothing.
    pub bytes: Cow<'a, [u8]>,
    pub relocations: Vec<Relocation>,
    /// The name of its COMDAT group, of which a program keeps one copy.
    pub group: Option<Cow<'a, str>>,
}

impl Section<'_> {
    pub fn is_loaded(&self) -> bool {
        self.flags & elf::SHF_ALLOC != 0
    }

    pub fn is_code(&self) -> bool {
        self.flags & elf::SHF_EXECINSTR != 0
    }

    pub fn is_writable(&self) -> bool {
        self.flags & elf::SHF_WRITE != 0
    }

    pub fn is_zeros(&self) -> bool {
        self.kind == elf::SHT_NOBITS
    }

    pub fn is_mergeable(&self) -> bool {
        self.flags & elf::SHF_MERGE != 0
    }

    pub fn end(&self) -> u32 {
        self.address.saturating_add(self.size)
    }
}

/// Where a symbol is defined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Home {
    #[default]
    Undefined,
    Absolute,
    /// The linker makes room for it, and its value is its alignment.
    Common,
    Section(usize),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Binding {
    #[default]
    Local,
    Global,
    Weak,
}

#[derive(Clone, Default)]
pub(crate) struct Symbol<'a> {
    pub name: Cow<'a, str>,
    pub home: Home,
    pub value: u32,
    pub size: u32,
    pub binding: Binding,
    /// An `STT_` value.
    pub kind: u8,
    /// An `STV_` value.
    pub visibility: u8,
}

impl Symbol<'_> {
    /// Whether other objects can use it.
    pub fn is_exported(&self) -> bool {
        self.binding != Binding::Local && self.home != Home::Undefined
    }
}

/// Whether `name` is `family`, or `family` followed by a dot and more.
pub(crate) fn is_in_family(name: &str, family: &str) -> bool {
    name.strip_prefix(family).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}
