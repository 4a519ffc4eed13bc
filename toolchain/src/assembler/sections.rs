//! Sections and subsections: choosing one, appending to it, and aligning it.

use super::Assembler;
use super::expression::{Expression, Value};
use super::guesses::{Guesses, Measure};
use super::parser::unquoted;
use super::source::{Checked, Statement};
use super::symbols::check_name;
use crate::MAX_IMAGE_BYTES;
use crate::objects::{Section, is_in_family};
use cellsim_core::isa::{Instruction, Op};
use cellsim_files::excerpt;
use object::elf::{self, SHF_ALLOC, SHF_EXECINSTR, SHF_WRITE};
use std::collections::{BTreeMap, HashMap};

/// With their relocations and groups, these still fit ELF's 16-bit numbers.
const MAX_SECTIONS: usize = 20_000;
const MAX_ALIGNMENT: usize = 1 << 18;
pub(super) const BSS: usize = 2;

/// The flags and type that a name implies, and whether `NAME.more` shares them.
const KNOWN: [(&str, bool, u32, u32); 16] = [
    (".text", true, SHF_ALLOC | SHF_EXECINSTR, elf::SHT_PROGBITS),
    (".data", true, SHF_ALLOC | SHF_WRITE, elf::SHT_PROGBITS),
    (".bss", true, SHF_ALLOC | SHF_WRITE, elf::SHT_NOBITS),
    (".rodata", true, SHF_ALLOC, elf::SHT_PROGBITS),
    (".init", false, SHF_ALLOC | SHF_EXECINSTR, elf::SHT_PROGBITS),
    (".fini", false, SHF_ALLOC | SHF_EXECINSTR, elf::SHT_PROGBITS),
    (".data1", false, SHF_ALLOC | SHF_WRITE, elf::SHT_PROGBITS),
    (".rodata1", false, SHF_ALLOC, elf::SHT_PROGBITS),
    (".init_array", true, SHF_ALLOC | SHF_WRITE, elf::SHT_INIT_ARRAY),
    (".fini_array", true, SHF_ALLOC | SHF_WRITE, elf::SHT_FINI_ARRAY),
    (".preinit_array", true, SHF_ALLOC | SHF_WRITE, elf::SHT_PREINIT_ARRAY),
    (".gnu.linkonce.b", true, SHF_ALLOC | SHF_WRITE, elf::SHT_NOBITS),
    (".noinit", true, SHF_ALLOC | SHF_WRITE, elf::SHT_NOBITS),
    (".persistent", true, SHF_ALLOC | SHF_WRITE, elf::SHT_PROGBITS),
    (".toe", false, SHF_ALLOC, elf::SHT_NOBITS),
    (".note", true, 0, elf::SHT_NOTE),
];

const FLAGS: [(char, u32); 10] = [
    ('a', SHF_ALLOC),
    ('w', SHF_WRITE),
    ('x', SHF_EXECINSTR),
    ('M', elf::SHF_MERGE),
    ('S', elf::SHF_STRINGS),
    ('G', elf::SHF_GROUP),
    ('T', elf::SHF_TLS),
    ('e', elf::SHF_EXCLUDE),
    ('R', elf::SHF_GNU_RETAIN),
    ('?', 0),
];

/// A subsection or, without a section, the offsets that `.struct` counts.
struct Piece {
    section: Option<usize>,
    start: usize,
    bytes: Vec<u8>,
}

pub(super) struct Sections {
    /// Their contents are in `pieces` until [`Sections::join`].
    pub all: Vec<Section<'static>>,
    named: HashMap<(String, Option<String>), usize>,
    pieces: Vec<Piece>,
    /// The piece for each section and subsection number.
    numbered: BTreeMap<(usize, i64), usize>,
    current: usize,
    previous: usize,
    pushed: Vec<(usize, usize)>,
    bytes_used: usize,
}

/// Code is padded with `nop` in the even slots and `lnop` in the odd ones.
fn code_padding(offset: usize) -> u8 {
    Instruction::new([Op::Nop, Op::Lnop][offset / 4 % 2]).encode().to_be_bytes()[offset % 4]
}

fn pad_code(start: usize, end: usize) -> impl Iterator<Item = u8> {
    (start..end).map(move |at| if at < start.next_multiple_of(4) { 0 } else { code_padding(at) })
}

impl Sections {
    pub fn new(guesses: &Guesses) -> Sections {
        let mut sections = Sections {
            all: Vec::new(),
            named: HashMap::new(),
            pieces: Vec::new(),
            numbered: BTreeMap::new(),
            current: 0,
            previous: 0,
            pushed: Vec::new(),
            bytes_used: 0,
        };
        for name in [".text", ".data", ".bss"] {
            sections.declare(Section { name: name.into(), ..Section::default() });
        }
        sections.enter(0, 0, guesses);
        sections
    }

    /// The section of that name and group. A new one gets what its name implies.
    pub fn declare(&mut self, mut section: Section<'static>) -> usize {
        let key = (section.name.to_string(), section.group.as_deref().map(String::from));
        *self.named.entry(key).or_insert_with(|| {
            let name = &*section.name;
            let known =
                KNOWN.iter().find(
                    |(own, has_family, ..)| {
                        if *has_family { is_in_family(name, own) } else { name == *own }
                    },
                );
            let (flags, kind) = known.map_or((0, elf::SHT_PROGBITS), |known| (known.2, known.3));
            section.flags |= flags;
            section.kind = if section.kind == elf::SHT_NULL { kind } else { section.kind };
            section.alignment = 1;
            self.all.push(section);
            self.all.len() - 1
        })
    }

    fn enter(&mut self, section: usize, number: i64, guesses: &Guesses) {
        let piece = *self.numbered.entry((section, number)).or_insert_with(|| {
            let start = guesses.subsection_starts.get(&(section, number)).copied().unwrap_or(0);
            self.pieces.push(Piece { section: Some(section), start, bytes: Vec::new() });
            self.pieces.len() - 1
        });
        self.previous = std::mem::replace(&mut self.current, piece);
    }

    /// Starts counting offsets that belong to no section.
    pub fn enter_offsets(&mut self, start: usize) {
        self.pieces.push(Piece { section: None, start, bytes: Vec::new() });
        self.previous = std::mem::replace(&mut self.current, self.pieces.len() - 1);
    }

    pub fn swap(&mut self) {
        std::mem::swap(&mut self.current, &mut self.previous);
    }

    pub fn push(&mut self) {
        self.pushed.push((self.current, self.previous));
    }

    pub fn pop(&mut self) -> Option<()> {
        self.pushed.pop().map(|pair| (self.current, self.previous) = pair)
    }

    pub fn here(&self) -> Value {
        let piece = &self.pieces[self.current];
        Value { number: (piece.start + piece.bytes.len()) as i64, section: piece.section }
    }

    pub fn current(&mut self) -> Option<&mut Section<'static>> {
        self.all.get_mut(self.pieces[self.current].section?)
    }

    /// Where each subsection really starts, but for those at 0.
    pub fn subsection_starts(&self) -> BTreeMap<(usize, i64), usize> {
        let mut ends = vec![0; self.all.len()];
        let starts = self.numbered.iter().map(|(key, piece)| {
            let start = ends[key.0];
            ends[key.0] += self.pieces[*piece].bytes.len();
            (*key, start)
        });
        starts.filter(|(_, start)| *start > 0).collect()
    }

    /// Puts each section's subsections together, and pads it to its alignment as GNU as does.
    /// Fails if the padding makes them larger than any program.
    pub fn join(&mut self) -> Option<()> {
        for ((section, _), piece) in &self.numbered {
            self.all[*section].bytes.to_mut().append(&mut self.pieces[*piece].bytes);
        }
        for section in &mut self.all {
            let start = section.bytes.len();
            let end = start.next_multiple_of(section.alignment as usize);
            self.bytes_used += end - start;
            (self.bytes_used <= 2 * MAX_IMAGE_BYTES as usize).then_some(())?;
            match section.is_code() && !section.is_zeros() {
                true => section.bytes.to_mut().extend(pad_code(start, end)),
                false => section.bytes.to_mut().resize(end, 0),
            }
            section.size = end as u32;
        }
        Some(())
    }
}

pub(super) const ONLY_ZEROS: &str = "`.bss` holds only zeros; put this in `.data` or `.text`";

pub(super) fn too_large() -> String {
    let limit = MAX_IMAGE_BYTES >> 20;
    format!("the program is larger than the limit of {limit} MiB, which no local store exceeds")
}

fn section_type(statement: &Statement, text: &str) -> Checked<u32> {
    Ok(match unquoted(text).trim_start_matches(['@', '%']).trim_start() {
        "progbits" => elf::SHT_PROGBITS,
        "nobits" => elf::SHT_NOBITS,
        "note" => elf::SHT_NOTE,
        "init_array" => elf::SHT_INIT_ARRAY,
        "fini_array" => elf::SHT_FINI_ARRAY,
        "preinit_array" => elf::SHT_PREINIT_ARRAY,
        _ => {
            return statement
                .refuse(text, "this is no type of section; write `@progbits` or `@nobits`");
        }
    })
}

impl Assembler {
    /// Appends `pattern` `count` times.
    pub(super) fn emit(
        &mut self,
        statement: &Statement,
        pattern: &[u8],
        count: usize,
    ) -> Checked<()> {
        let sections = &mut self.sections;
        sections.bytes_used =
            sections.bytes_used.saturating_add(pattern.len().saturating_mul(count));
        if sections.bytes_used > MAX_IMAGE_BYTES as usize {
            return self.give_up(statement, too_large());
        }
        let bytes = &mut sections.pieces[sections.current].bytes;
        if count == 1 {
            bytes.extend(pattern)
        } else {
            bytes.extend(pattern.repeat(count))
        }
        match sections.current() {
            _ if count == 0 || pattern.iter().all(|byte| *byte == 0) => Ok(()),
            Some(section) if section.is_zeros() => statement.refuse(statement.text(), ONLY_ZEROS),
            Some(_) => Ok(()),
            None => statement
                .refuse(statement.text(), "`.struct` only counts offsets; choose a section first"),
        }
    }

    /// Goes to a section, at the subsection that `number` gives unless it is empty.
    pub(super) fn enter(
        &mut self,
        statement: &Statement,
        section: usize,
        number: &str,
    ) -> Checked<()> {
        let number = if number.is_empty() { 0 } else { self.constant(statement, number)? };
        self.sections.enter(section, number, &self.guesses);
        if self.sections.all.len().max(self.sections.numbered.len()) > MAX_SECTIONS {
            let message =
                format!("there are more than the limit of {MAX_SECTIONS} sections; split the file");
            return self.give_up(statement, message);
        }
        Ok(())
    }

    /// `.section NAME, "FLAGS", @TYPE, ENTRY SIZE, GROUP, comdat`
    pub(super) fn section(&mut self, statement: &Statement, operands: &[&str]) -> Checked<()> {
        let mut operands = operands.iter().copied().peekable();
        let Some(name) = operands.next().map(unquoted).filter(|name| !name.is_empty()) else {
            return statement.refuse(statement.text(), "a section needs a name");
        };
        let mut section = Section { name: name.to_owned().into(), ..Section::default() };
        let number = operands.next_if(|text| text.starts_with(|c: char| c.is_ascii_digit()));
        let letters = operands.next().unwrap_or_default();
        for letter in unquoted(letters).chars() {
            match FLAGS.iter().find(|(own, _)| *own == letter) {
                Some((_, flag)) => section.flags |= flag,
                None => {
                    let letter = excerpt(&letter.to_string());
                    let message = format!(
                        "`{letter}` is no flag of a section, so it is ignored; the usual ones are \"awx\""
                    );
                    self.warn(statement, letters, message)
                }
            }
        }
        if let Some(kind) = operands.next_if(|text| text.starts_with(['@', '%', '"'])) {
            section.kind = section_type(statement, kind)?;
        }
        if section.is_mergeable() {
            section.entry_size =
                self.bounded(statement, operands.next(), 0..=1 << 16, Some(0))? as u32;
        }
        if section.flags & elf::SHF_GROUP != 0 {
            section.flags &= !elf::SHF_GROUP;
            let group = operands.next().unwrap_or(letters);
            check_name(statement, group)?;
            // Only a COMDAT group changes what is linked.
            if operands.next() == Some("comdat") {
                section.group = Some(unquoted(group).to_owned().into());
            }
        } else if letters.contains('?') {
            section.group = self.sections.current().and_then(|current| current.group.clone());
        }
        let index = self.sections.declare(section);
        self.enter(statement, index, number.unwrap_or_default())
    }

    /// Lets a section's name stand for its start.
    pub(super) fn name_sections(&mut self) {
        for (index, section) in self.sections.all.iter().enumerate() {
            if let Some(id) = self.symbols.find(&section.name)
                && section.name.starts_with('.')
                && !self.symbols.all[id.0].is_defined()
            {
                let start = Value { number: 0, section: Some(index) };
                self.symbols.all[id.0].value = Some(Expression::Known(start));
            }
        }
    }

    pub(super) fn advance_to(
        &mut self,
        statement: &Statement,
        text: &str,
        fill: u8,
    ) -> Checked<()> {
        let (here, expression) = (self.sections.here(), self.expression(statement, text)?);
        let target = self.foresee(statement, text, &expression, Measure::Offset(here.section))?;
        match target.checked_sub(here.number).and_then(|gap| usize::try_from(gap).ok()) {
            Some(gap) => self.emit(statement, &[fill], gap),
            None => statement.refuse(text, "this place is behind the current one"),
        }
    }

    /// Pads with `fill`, or else with what suits the section, unless that takes over `most` bytes.
    pub(super) fn align(
        &mut self,
        statement: &Statement,
        alignment: usize,
        fill: Option<&[u8]>,
        most: usize,
    ) -> Checked<()> {
        let alignment = check_alignment(statement, alignment)?;
        let start = self.sections.here().number as usize;
        let gap =
            Some(start.next_multiple_of(alignment) - start).filter(|gap| *gap <= most).unwrap_or(0);
        let mut section = self.sections.current();
        section.iter_mut().for_each(|own| own.alignment = own.alignment.max(alignment as u32));
        match (fill, section.filter(|section| !section.is_zeros())) {
            (Some(fill), Some(_)) => {
                self.emit(statement, &[0], gap % fill.len())?;
                self.emit(statement, fill, gap / fill.len())
            }
            (None, Some(section)) if section.is_code() => {
                self.emit(statement, &pad_code(start, start + gap).collect::<Vec<_>>(), 1)
            }
            _ => self.emit(statement, &[0], gap),
        }
    }
}

pub(super) fn check_alignment(statement: &Statement, alignment: usize) -> Checked<usize> {
    if alignment.max(1).is_power_of_two() && alignment <= MAX_ALIGNMENT {
        return Ok(alignment.max(1));
    }
    statement.refuse(
        statement.text(),
        format!("alignment {alignment} is not a power of two up to 256 KiB"),
    )
}
