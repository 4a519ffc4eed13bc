//! `.file` and `.loc`, and the DWARF 3 line table that they make.

use super::expression::Expression;
use super::fixups::leb128;
use super::parser::{NEEDS_STRING, split_string, split_word};
use super::source::{Checked, Place, Statement};
use super::{Assembler, Goal};
use crate::objects::{Relocation, RelocationKind, Section};
use cellsim_files::Text;
use std::collections::{BTreeMap, HashMap};

const MAX_FILES: i64 = 0xffff;

// The opcodes of a line program.
const COPY: u8 = 1;
const ADVANCE_PC: u8 = 2;
const ADVANCE_LINE: u8 = 3;
const SET_FILE: u8 = 4;
const SET_COLUMN: u8 = 5;
const NEGATE_STATEMENT: u8 = 6;
const BASIC_BLOCK: u8 = 7;
const PROLOGUE_END: u8 = 10;
const EPILOGUE_BEGIN: u8 = 11;
const SET_ADDRESS: [u8; 3] = [0, 5, 2];
const END_SEQUENCE: [u8; 3] = [0, 1, 1];
/// How many operands each of the opcodes from 1 takes.
const OPERAND_COUNTS: [u8; 12] = [0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1];
/// Each later opcode advances both the address and the line, by one of these amounts.
const LINE_STEPS: std::ops::Range<i64> = -5..9;

/// One kind of unit, with no children: a name, a line table and a language.
const ABBREVIATIONS: [u8; 12] = [1, 0x11, 0, 0x03, 0x08, 0x10, 0x06, 0x13, 0x05, 0, 0, 0];
const LANGUAGE_ASSEMBLY: u16 = 0x8001;

#[derive(Clone, Default)]
struct Row {
    file: i64,
    line: i64,
    column: i64,
    /// Set by `is_stmt 0`: no good place for a breakpoint.
    is_inside_statement: bool,
    /// Opcodes such as [`PROLOGUE_END`].
    marks: Vec<u8>,
}

/// An instruction, and the statement that made it.
pub(super) struct Written {
    pub section: usize,
    pub offset: u32,
    pub place: Place,
}

#[derive(Default)]
pub(super) struct Lines {
    pub instructions: Vec<Written>,
    files: BTreeMap<i64, String>,
    /// The rows of each section, with their offsets.
    rows: BTreeMap<usize, Vec<(u32, Row)>>,
    /// What `.loc` said of the next instruction.
    pending: Option<Row>,
    is_inside_statement: bool,
}

/// Bytes that are appended to a section, with the relocations in them.
struct Appender<'s>(&'s mut Section<'static>);

impl Appender<'_> {
    fn bytes(&mut self, bytes: &[u8]) {
        self.0.bytes.to_mut().extend(bytes);
        self.0.size = self.0.bytes.len() as u32;
    }

    fn operation(&mut self, opcode: u8, operand: i64) {
        self.bytes(&[opcode]);
        self.bytes(&leb128(operand, opcode == ADVANCE_LINE));
    }

    /// A section's symbol has the section's index.
    fn address(&mut self, section: usize, offset: u32) {
        let (kind, addend) = (RelocationKind::Address32, offset as i32);
        self.0.relocations.push(Relocation { offset: self.0.size, kind, symbol: section, addend });
        self.bytes(&[0; 4]);
    }

    /// Writes what `contents` does, after its length.
    fn counted(&mut self, contents: impl FnOnce(&mut Self)) {
        let start = self.0.bytes.len();
        self.bytes(&[0; 4]);
        contents(self);
        let length = (self.0.bytes.len() - start - 4) as u32;
        self.0.bytes.to_mut()[start..start + 4].copy_from_slice(&length.to_be_bytes());
    }

    fn string(&mut self, text: &str) {
        self.bytes(text.replace('\0', "?").as_bytes());
        self.bytes(&[0]);
    }

    fn header(&mut self, files: &BTreeMap<i64, String>) {
        let range = (LINE_STEPS.end - LINE_STEPS.start) as u8;
        self.bytes(&[1, 1, LINE_STEPS.start as u8, range, OPERAND_COUNTS.len() as u8 + 1]);
        self.bytes(&OPERAND_COUNTS);
        // There are no folders: each file has its whole path.
        self.bytes(&[0]);
        for number in 1..=files.keys().last().copied().unwrap_or(0) {
            self.string(
                files.get(&number).filter(|name| !name.is_empty()).map_or("?", |name| name),
            );
            self.bytes(&[0; 3]);
        }
        self.bytes(&[0]);
    }

    fn sequence(&mut self, section: usize, size: u32, rows: &[(u32, Row)]) {
        let (mut at, first) = (rows[0].0, Row { file: 1, line: 1, ..Row::default() });
        let mut last = &first;
        self.bytes(&SET_ADDRESS);
        self.address(section, at);
        for (offset, row) in rows {
            for (opcode, old, new) in
                [(SET_FILE, last.file, row.file), (SET_COLUMN, last.column, row.column)]
            {
                if old != new {
                    self.operation(opcode, new);
                }
            }
            if row.is_inside_statement != last.is_inside_statement {
                self.bytes(&[NEGATE_STATEMENT]);
            }
            self.bytes(&row.marks);
            let (bytes, lines) = (i64::from(offset - at), row.line - last.line);
            let both = lines - LINE_STEPS.start + (LINE_STEPS.end - LINE_STEPS.start) * bytes;
            match u8::try_from(both + OPERAND_COUNTS.len() as i64 + 1) {
                Ok(opcode) if LINE_STEPS.contains(&lines) => self.bytes(&[opcode]),
                _ => {
                    self.operation(ADVANCE_PC, bytes);
                    self.operation(ADVANCE_LINE, lines);
                    self.bytes(&[COPY]);
                }
            }
            (at, last) = (*offset, row);
        }
        self.operation(ADVANCE_PC, size.saturating_sub(at).into());
        self.bytes(&END_SEQUENCE);
    }
}

impl Lines {
    /// Makes rows of the assembly's own lines. A macro's instructions belong to the line that uses it.
    fn list_own_lines(&mut self) {
        let mut numbers = HashMap::<&str, i64>::new();
        self.files.clear();
        for Written { section, offset, place } in &self.instructions {
            let place =
                place.expansion.as_ref().map_or(&place.written, |expansion| &expansion.used);
            let next = numbers.len() as i64 + 1;
            let file = *numbers.entry(&place.file.name).or_insert(next);
            self.files.entry(file).or_insert_with(|| place.file.name.clone());
            let row = Row { file, line: place.line as i64, ..Row::default() };
            self.rows.entry(*section).or_default().push((*offset, row));
        }
    }

    /// DWARF 5 has a file 0, which gets the next free number here.
    fn renumber_file_zero(&mut self) {
        let Some(name) = self.files.remove(&0) else { return };
        let number = self.files.keys().last().map_or(1, |last| last + 1);
        self.files.insert(number, name);
        self.rows
            .values_mut()
            .flatten()
            .filter(|(_, row)| row.file == 0)
            .for_each(|(_, row)| row.file = number);
    }
}

impl Assembler {
    /// `.file NUMBER "NAME"` or `.file NUMBER "FOLDER" "NAME"`. Without a number it says nothing.
    pub(super) fn name_file(&mut self, statement: &Statement, text: &str) -> Checked<()> {
        let (number, rest) = split_word(text);
        if self.goal == Goal::Program || !number.starts_with(|c: char| c.is_ascii_digit()) {
            return Ok(());
        }
        let number = self.bounded(statement, Some(number), 0..=MAX_FILES, None)?;
        let Some((mut path, rest)) = split_string(rest.trim_start()) else {
            return statement.refuse(text, NEEDS_STRING);
        };
        match split_string(rest) {
            Some((name, _)) if name.starts_with(b"/") || path.is_empty() || path == b"." => {
                path = name
            }
            Some((name, _)) => path.extend(b"/".iter().chain(&name)),
            None => {}
        }
        self.lines.files.insert(number, String::from_utf8_lossy(&path).into_owned());
        Ok(())
    }

    /// `.loc FILE LINE COLUMN OPTIONS`, which holds from the next instruction on.
    pub(super) fn locate(&mut self, statement: &Statement, text: &str) -> Checked<()> {
        let mut words = text.split_whitespace().peekable();
        let file = self.bounded(statement, words.next(), 0..=MAX_FILES, None)?;
        let line = self.bounded(statement, words.next(), 0..=u32::MAX.into(), None)?;
        let column = words.next_if(|word| word.starts_with(|c: char| c.is_ascii_digit()));
        let column = self.bounded(statement, column, 0..=u32::MAX.into(), Some(0))?;
        let mut marks = Vec::new();
        while let Some(word) = words.next() {
            match word {
                "basic_block" => marks.push(BASIC_BLOCK),
                "prologue_end" => marks.push(PROLOGUE_END),
                "epilogue_begin" => marks.push(EPILOGUE_BEGIN),
                "is_stmt" => {
                    self.lines.is_inside_statement =
                        self.bounded(statement, words.next(), 0..=1, None)? == 0
                }
                "isa" | "discriminator" => _ = words.next(),
                // Views tell apart rows at one address, and all count as the first.
                "view" => {
                    let name = words.next().filter(|name| !name.starts_with(['-', '0']));
                    name.into_iter().for_each(|name| {
                        _ = self.symbols.named(name).value.get_or_insert(Expression::number(0))
                    });
                }
                _ => {
                    return statement.refuse(
                        word,
                        "this is no option of `.loc`; write `.loc FILE LINE COLUMN`",
                    );
                }
            }
        }
        if self.goal == Goal::Program {
            return Ok(());
        }
        if !self.lines.files.contains_key(&file) {
            return statement.refuse(
                text,
                format!("file {file} has no name yet; put `.file {file} \"NAME\"` first"),
            );
        }
        self.add_pending_row();
        let is_inside_statement = self.lines.is_inside_statement;
        self.lines.pending = Some(Row { file, line, column, is_inside_statement, marks });
        Ok(())
    }

    fn add_pending_row(&mut self) {
        let here = self.sections.here();
        if let (Some(row), Some(section)) = (self.lines.pending.take(), here.section) {
            self.lines.rows.entry(section).or_default().push((here.number as u32, row));
        }
    }

    /// Notes the source of the instruction that comes next.
    pub(super) fn note_instruction(&mut self, statement: &Statement) {
        self.add_pending_row();
        let here = self.sections.here();
        if let Some(section) =
            here.section.filter(|_| self.goal == Goal::Program || self.options.own_lines)
        {
            self.lines.instructions.push(Written {
                section,
                offset: here.number as u32,
                place: statement.place.clone(),
            });
        }
    }

    /// Appends the line table to `.debug_line`, with a unit that leads to it if the source has none.
    pub(super) fn write_line_table(&mut self, text: &Text) {
        let is_written =
            |name: &str| self.sections.all.iter().any(|own| own.name == name && own.size > 0);
        let (has_table, has_unit) = (is_written(".debug_line"), is_written(".debug_info"));
        if self.lines.files.is_empty() && !has_table {
            self.lines.list_own_lines();
        }
        if self.lines.rows.is_empty() && (has_table || !has_unit || self.lines.files.is_empty()) {
            return;
        }
        self.lines.renumber_file_zero();
        let [lines, info, abbreviations] = [".debug_line", ".debug_info", ".debug_abbrev"]
            .map(|name| self.sections.declare(Section { name: name.into(), ..Section::default() }));
        let sizes: Vec<_> = self.sections.all.iter().map(|section| section.size).collect();
        Appender(&mut self.sections.all[lines]).counted(|table| {
            table.bytes(&3u16.to_be_bytes());
            table.counted(|table| table.header(&self.lines.files));
            for (section, rows) in &mut self.lines.rows {
                rows.sort_by_key(|(offset, _)| *offset);
                table.sequence(*section, sizes[*section], rows);
            }
        });
        if !has_unit {
            Appender(&mut self.sections.all[abbreviations]).bytes(&ABBREVIATIONS);
            Appender(&mut self.sections.all[info]).counted(|unit| {
                unit.bytes(&3u16.to_be_bytes());
                unit.address(abbreviations, sizes[abbreviations]);
                // The size of an address, and the one abbreviation.
                unit.bytes(&[4, 1]);
                unit.string(self.lines.files.values().next().unwrap_or(&text.name));
                unit.address(lines, sizes[lines]);
                unit.bytes(&LANGUAGE_ASSEMBLY.to_be_bytes());
            });
        }
    }
}
