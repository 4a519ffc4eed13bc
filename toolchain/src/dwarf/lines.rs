//! Line tables.

use super::units::{Units, is_system};
use super::{Budget, Bytes, DebugInfo, MOST_WORK, sections_of};
use cellsim_core::LsAddr;
use cellsim_core::exec::{Image, SectionKind, SourceLine, SourcePlace};
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

/// The cost of keeping one row or line, beside its text.
pub(super) const RECORD_BYTES: usize = 64;

/// The code from `address` to the next row's is from this line.
pub(super) struct Row {
    pub address: u32,
    /// None for code that has no line, and for the row that ends a sequence.
    pub place: Option<SourcePlace>,
    /// Whether its file is the user's.
    pub is_own: bool,
    pub ends_prologue: bool,
}

/// A file's path as the compiler was given it.
pub(super) fn file_name<'a>(
    dwarf: &gimli::Dwarf<Bytes<'a>>,
    header: &gimli::LineProgramHeader<Bytes<'a>>,
    index: u64,
    budget: &mut Budget,
) -> Option<String> {
    let file = header.file(index)?;
    let mut text = |value| budget.name(&dwarf.attr_line_string(value).ok()?);
    let name = text(file.path_name())?;
    // Folder 0 is the one in which the compiler ran.
    let folder = file.directory(header).filter(|_| file.directory_index() != 0).and_then(text);
    Some(match folder {
        Some(folder) if !name.starts_with('/') => format!("{folder}/{name}"),
        _ => name,
    })
}

/// Every run of rows over consecutive addresses.
pub(super) fn sequences(
    dwarf: &gimli::Dwarf<Bytes>,
    units: &Units,
    budget: &mut Budget,
) -> Vec<Vec<Row>> {
    let (mut sequences, mut offset) = (Vec::new(), 0);
    let mut files = HashMap::<String, SourcePlace>::new();
    while let Ok(program) =
        dwarf.debug_line.program(gimli::DebugLineOffset(offset), units.address_bytes, None, None)
    {
        let header = program.header();
        offset += header.unit_length() + usize::from(header.format().initial_length_size());
        if units.library_lines.contains(&header.offset().0) {
            continue;
        }
        let (mut rows, mut sequence, mut numbered) = (program.rows(), Vec::new(), HashMap::new());
        while let Ok(Some((header, row))) = rows.next_row() {
            if budget.spend(RECORD_BYTES).is_none() {
                return sequences;
            }
            let file = numbered.entry(row.file_index()).or_insert_with(|| {
                let name = file_name(dwarf, header, row.file_index(), budget)?;
                (!is_system(&name)).then_some(())?;
                let new = || SourcePlace::start_of(name.clone(), String::new());
                Some(files.entry(name.clone()).or_insert_with(new).clone())
            });
            let line = row.line().filter(|_| !row.end_sequence());
            sequence.push(Row {
                address: row.address() as u32,
                place: file
                    .as_ref()
                    .zip(line)
                    .map(|(file, line)| file.at_line(line.get() as usize)),
                is_own: file.is_some(),
                ends_prologue: row.prologue_end(),
            });
            if row.end_sequence() {
                sequences.push(std::mem::take(&mut sequence));
            }
        }
    }
    sequences
}

/// The functions by the file and the line at which each is defined. A line belongs to the last one
/// before it, which holds for inlined code too, however that was scheduled.
struct Definitions<'a>(BTreeMap<(&'a str, usize), Arc<str>>);

impl<'a> Definitions<'a> {
    fn new(info: &'a DebugInfo) -> Self {
        let entry = |own: &'a super::Function| ((&*own.file, own.line), own.name.as_str().into());
        Definitions(info.functions.iter().filter(|own| own.line > 0).map(entry).collect())
    }

    fn holding(&self, place: &SourcePlace) -> Option<Arc<str>> {
        let file = place.file.name.as_str();
        self.0.range((file, 0)..=(file, place.line)).next_back().map(|(_, name)| Arc::clone(name))
    }
}

/// A line for each instruction that has one. Within a sequence, code with none takes its neighbour's.
pub(super) fn of_instructions(image: &Image, info: &DebugInfo) -> Vec<SourceLine> {
    let (budget, definitions) = (&mut Budget(MOST_WORK), Definitions::new(info));
    let mut lines = BTreeMap::new();
    let dwarf = sections_of(image);
    'all: for sequence in sequences(&dwarf, &Units::read(&dwarf, budget), budget) {
        let Some(mut place) = sequence.iter().find_map(|row| row.place.as_ref()) else { continue };
        let section = image.section_at(LsAddr(sequence[0].address));
        let Some(code) = section.filter(|own| own.kind == SectionKind::Code) else { continue };
        for [row, next] in sequence.array_windows() {
            place = row.place.as_ref().unwrap_or(place);
            let block = info.named_blocks.range(..=row.address).next_back();
            let function = match block.filter(|(_, (end, _))| row.address < *end) {
                Some((_, (_, name))) => Some(name.as_str().into()),
                None => definitions.holding(place),
            };
            let text =
                function.as_ref().map_or(place.to_string(), |own| format!("{place} in {own}"));
            let addresses = row.address & !3..next.address.min(code.range().end);
            if budget.spend((1 + addresses.len() / 4) * (RECORD_BYTES + text.len())).is_none() {
                break 'all;
            }
            for address in addresses.step_by(4) {
                let mut line = SourceLine::new(LsAddr(address), text.clone());
                (line.written, line.function) = (Some(place.clone()), function.clone());
                lines.insert(address, line);
            }
        }
    }
    lines.into_values().collect()
}
