//! A program in machine code, ready to load.

use crate::LsAddr;
use crate::isa::{Instruction, Op};
use crate::site::{Symbols, WITHIN_CALL};
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

/// What a section holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum SectionKind {
    /// Instructions.
    Code,
    /// Read-only data.
    Constants,
    /// Writable data.
    Data,
    /// Writable data that starts as zeros.
    Zeros,
}

/// A contiguous part of a program.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Section {
    /// What it holds.
    pub kind: SectionKind,
    /// Where it is loaded.
    pub address: LsAddr,
    /// Its contents.
    pub bytes: Vec<u8>,
}

impl Section {
    /// `bytes` at `address`.
    pub fn new(kind: SectionKind, address: LsAddr, bytes: Vec<u8>) -> Section {
        Section { kind, address, bytes }
    }

    /// The addresses that it covers.
    pub fn range(&self) -> Range<u32> {
        self.address.0..self.address.0.saturating_add(self.bytes.len() as u32)
    }

    /// Each whole word, with its address.
    pub fn words(&self) -> impl Iterator<Item = (LsAddr, u32)> {
        let words = self.bytes.as_chunks().0.iter().map(|word| u32::from_be_bytes(*word));
        self.range().step_by(4).map(LsAddr).zip(words)
    }
}

/// A label.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Symbol {
    /// Where it points.
    pub address: LsAddr,
    /// Whether other files could see it.
    pub global: bool,
    /// Its name.
    pub name: String,
}

impl Symbol {
    /// A label for `address`.
    pub fn new(name: impl Into<String>, address: LsAddr, global: bool) -> Symbol {
        Symbol { address, global, name: name.into() }
    }
}

/// A file of source text.
#[derive(PartialEq, Eq)]
#[non_exhaustive]
pub struct SourceFile {
    /// Its name, as messages give it.
    pub name: String,
    /// Its lines, each ended by a line feed.
    pub text: String,
}

impl std::fmt::Debug for SourceFile {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.name.fmt(f)
    }
}

/// A line of a source file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SourcePlace {
    /// The file.
    pub file: Arc<SourceFile>,
    /// Its number, from 1.
    pub line: usize,
}

impl SourcePlace {
    /// The first line of a file.
    pub fn start_of(name: String, text: String) -> SourcePlace {
        SourcePlace { file: Arc::new(SourceFile { name, text }), line: 1 }
    }

    /// Another line of the same file.
    pub fn at_line(&self, line: usize) -> SourcePlace {
        SourcePlace { file: Arc::clone(&self.file), line }
    }
}

impl std::fmt::Display for SourcePlace {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}", self.file.name, self.line)
    }
}

/// The source of an instruction. Two are equal if their addresses and places are.
#[derive(Clone, Debug, Eq)]
#[non_exhaustive]
pub struct SourceLine {
    /// The instruction's address.
    pub address: LsAddr,
    /// Such as `sum.s:12`, with the use of any macro.
    pub place: String,
    /// The line that holds the instruction, if its text is known.
    pub written: Option<SourcePlace>,
    /// The outermost line that uses the macro which that line is part of.
    pub used: Option<SourcePlace>,
    /// For compiled code, the function that the line is part of, even if that was inlined.
    pub function: Option<Arc<str>>,
}

impl SourceLine {
    /// The instruction at `address` came from `place`.
    pub fn new(address: LsAddr, place: String) -> SourceLine {
        SourceLine { address, place, written: None, used: None, function: None }
    }
}

impl PartialEq for SourceLine {
    fn eq(&self, other: &SourceLine) -> bool {
        (self.address, &self.place) == (other.address, &other.place)
    }
}

/// An assembled or linked SPU program.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Image {
    /// Its file, for messages.
    pub name: String,
    /// The first instruction.
    pub entry: LsAddr,
    /// In order of address.
    pub sections: Vec<Section>,
    /// In order of address.
    pub symbols: Vec<Symbol>,
    /// In order of address. An ELF file has them if it has DWARF line tables.
    pub lines: Vec<SourceLine>,
    /// An ELF file's DWARF sections, by name, if its lines came from them.
    #[doc(hidden)]
    pub dwarf: BTreeMap<String, Vec<u8>>,
    /// Whether GCC has left its mark in the ELF file.
    #[doc(hidden)]
    pub is_from_gcc: bool,
}

impl Image {
    /// The address past the last section.
    pub fn end(&self) -> LsAddr {
        LsAddr(self.sections.iter().map(|section| section.range().end).max().unwrap_or(0))
    }

    /// The address of a label.
    pub fn symbol(&self, name: &str) -> Option<LsAddr> {
        self.symbols.iter().find(|symbol| symbol.name == name).map(|symbol| symbol.address)
    }

    /// The section that holds an address.
    pub fn section_at(&self, address: LsAddr) -> Option<&Section> {
        self.sections.iter().find(|section| section.range().contains(&address.0))
    }

    /// An address as `label` or `label+0x10`, if it lies in the program.
    pub fn name_of(&self, address: LsAddr) -> Option<String> {
        let start = self.section_at(address)?.address;
        let before =
            &self.symbols[..self.symbols.partition_point(|symbol| symbol.address <= address)];
        let symbol = before.last().filter(|symbol| symbol.address >= start)?;
        Some(match address.0 - symbol.address.0 {
            0 => symbol.name.clone(),
            offset => format!("{}+{offset:#x}", symbol.name),
        })
    }

    /// A sentence that lists the sections, to end a message with.
    pub(crate) fn map(&self) -> String {
        let line = |section: &Section| {
            let kind = format!("{:?}", section.kind).to_lowercase();
            format!("\n  {:#07x} {:>7} bytes  {kind}", section.address.0, section.bytes.len())
        };
        format!(". The program holds:{}", self.sections.iter().map(line).collect::<String>())
    }

    /// The source of the instruction at an address.
    pub fn line_at(&self, address: LsAddr) -> Option<&SourceLine> {
        self.lines.get(self.lines.binary_search_by_key(&address, |line| line.address).ok()?)
    }

    /// Whether its lines are a compiler's, so that code without one is a library's.
    pub fn is_compiled(&self) -> bool {
        !self.dwarf.is_empty()
    }

    /// The name of the function that a call instruction calls.
    fn callee(&self, call: LsAddr) -> Option<String> {
        let section = self.section_at(call)?;
        let word = section.bytes[(call.0 - section.address.0) as usize..].first_chunk()?;
        let instruction = Instruction::decode(u32::from_be_bytes(*word))?;
        let base = match instruction.op {
            Op::Brsl => call.0,
            Op::Brasl => 0,
            _ => return None,
        };
        self.name_of(LsAddr(base.wrapping_add_signed(instruction.immediate)))
    }

    /// An instruction's source line or, failing that, its symbol.
    pub fn place_of(&self, address: LsAddr) -> String {
        if let Some(line) = self.line_at(address) {
            return line.place.clone();
        }
        let symbol = self.name_of(address).map(|name| format!(" ({name})")).unwrap_or_default();
        format!("{} at {address}{symbol}", self.name)
    }
}

impl Symbols for Image {
    fn describe(&self, address: LsAddr) -> String {
        let instruction = LsAddr(address.0 & !WITHIN_CALL);
        let place = self.place_of(instruction);
        match self.callee(instruction).filter(|_| instruction != address) {
            Some(callee) => format!("{place}, inside {callee}"),
            None => place,
        }
    }

    fn function(&self, address: LsAddr) -> Option<String> {
        let instruction = LsAddr(address.0 & !WITHIN_CALL);
        let callee = self.callee(instruction).filter(|_| instruction != address);
        callee.or_else(|| Some(self.line_at(instruction)?.function.as_deref()?.into()))
    }

    fn library_function(&self, address: LsAddr) -> Option<String> {
        let is_library =
            self.is_compiled() && self.line_at(LsAddr(address.0 & !WITHIN_CALL)).is_none();
        Some(is_library.then(|| self.name_of(address))??.split('+').next()?.into())
    }

    fn name_data(&self, address: LsAddr) -> Option<String> {
        self.name_of(address)
    }
}
