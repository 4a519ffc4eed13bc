//! The lines of PowerPC code, in which what is inlined from a header counts as the line that calls it.

use super::entries::Entries;
use super::lines::{RECORD_BYTES, Row, sequences};
use super::units::{Units, is_system};
use super::{Budget, MOST_WORK, sections_of};
use cellsim_core::LsAddr;
use cellsim_core::exec::{Image, SectionKind, SourceLine, SourcePlace};
use gimli::constants as dw;
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// So many rows are searched for the next line.
const MOST_AHEAD: usize = 4;

/// A line of the user's, and its function.
type Place = (SourcePlace, Option<Arc<str>>);

/// A function, or one inlined copy of it.
struct Body {
    name: Option<Arc<str>>,
    is_own: bool,
    /// The user's innermost call that has led to this copy.
    call: Option<Place>,
}

#[derive(Default)]
struct Bodies {
    all: Vec<Body>,
    /// The innermost one at each instruction.
    at: FxHashMap<u32, usize>,
}

impl Bodies {
    /// An entry comes after those that hold it, so it takes its instructions from them.
    fn read(&mut self, image: &Image, entries: &Entries, budget: &mut Budget) -> Option<()> {
        let (mut holders, mut files) = (FxHashMap::<usize, usize>::default(), FxHashMap::default());
        for (offset, entry) in &entries.0 {
            let holder = entry.parent.and_then(|parent| holders.get(&parent)).copied();
            let is_copy = entry.tag() == dw::DW_TAG_inlined_subroutine;
            if !is_copy && entry.tag() != dw::DW_TAG_subprogram || entry.code.is_empty() {
                holders.extend(holder.map(|holder| (*offset, holder)));
                continue;
            }
            let call = holder.filter(|_| is_copy).and_then(|holder| {
                let Body { name, call, .. } = &self.all[holder];
                let file = entry.call_file.as_ref().filter(|file| !is_system(file));
                let line = entry.amount(dw::DW_AT_call_line).filter(|line| *line > 0);
                let here = file.zip(line).map(|(file, line)| {
                    let new = || SourcePlace::start_of(file.to_string(), String::new());
                    (files.entry(file).or_insert_with(new).at_line(line as usize), name.clone())
                });
                here.or_else(|| call.clone())
            });
            let name = entries.inherited(entry, |own| own.name.as_deref()).map(Arc::from);
            let file = entries.inherited(entry, |own| own.file.as_deref());
            holders.insert(*offset, self.all.len());
            for range in entry.code.iter().filter(|own| code_end(image, own.start) >= own.end) {
                budget.spend(range.len())?;
                self.at.extend(range.clone().step_by(4).map(|address| (address, self.all.len())));
            }
            self.all.push(Body { name, is_own: file.is_some_and(|own| !is_system(own)), call });
        }
        Some(())
    }

    /// `before` is the place of the instruction before, which code without a line may share.
    fn place(
        &self,
        image: &Image,
        row: &Row,
        address: u32,
        before: Option<Place>,
    ) -> Option<Place> {
        let body = self.at.get(&address).map(|index| &self.all[*index]);
        let symbol = || {
            let after = image.symbols.partition_point(|symbol| symbol.address.0 <= address);
            Some(image.symbols[..after].last()?.name.as_str().into())
        };
        match (&row.place, body) {
            (Some(place), _) => {
                Some((place.clone(), body.and_then(|own| own.name.clone()).or_else(symbol)))
            }
            (_, Some(Body { is_own: true, .. })) => before,
            (_, Some(Body { call: Some(call), .. })) => Some(call.clone()),
            _ => before.filter(|_| row.is_own),
        }
    }
}

/// Where the code that holds an address ends. What the linker has dropped lies in none.
fn code_end(image: &Image, address: u32) -> u32 {
    let section = image.section_at(LsAddr(address));
    section.filter(|own| own.kind == SectionKind::Code).map_or(0, |own| own.range().end)
}

/// Whether the instruction before is a branch, and no call.
fn follows_branch(image: &Image, address: u32) -> bool {
    let before = address.wrapping_sub(4);
    let section = image.section_at(LsAddr(before));
    let word = section.and_then(|own| own.bytes[(before - own.address.0) as usize..].first_chunk());
    word.is_some_and(|[first, _, _, last]| matches!(first >> 2, 16 | 18 | 19) && last & 1 == 0)
}

/// A line for each instruction that is the user's, or is inlined into what is.
pub(super) fn of_instructions(image: &Image) -> Vec<SourceLine> {
    let (dwarf, budget) = (sections_of(image), &mut Budget(MOST_WORK));
    let (units, mut bodies) = (Units::read(&dwarf, budget), Bodies::default());
    bodies.read(image, &Entries::read(&dwarf, &units, budget), budget);
    // Running out of work for the names must leave the lines.
    let (budget, mut lines) = (&mut Budget(MOST_WORK), Vec::new());
    'all: for sequence in sequences(&dwarf, &units, budget) {
        let (end, mut place) = (code_end(image, sequence[0].address), None);
        for (index, [row, next]) in sequence.array_windows().enumerate() {
            // Code that has no line and follows a branch prepares for the next line.
            let start = row.address;
            let row =
                match sequence[index..].iter().take(MOST_AHEAD).find(|own| own.place.is_some()) {
                    Some(later) if row.is_own && follows_branch(image, row.address) => later,
                    _ => row,
                };
            for address in (start & !3..next.address.min(end)).step_by(4) {
                place = bodies.place(image, row, address, place);
                let line = place.clone().map(|(written, function)| {
                    let text = match &function {
                        Some(name) => format!("{written} in {name}"),
                        None => written.to_string(),
                    };
                    let mut line = SourceLine::new(LsAddr(address), text);
                    (line.written, line.function) = (Some(written), function);
                    line
                });
                let work = line.as_ref().map_or(4, |own| RECORD_BYTES + own.place.len());
                if budget.spend(work).is_none() {
                    break 'all;
                }
                lines.extend(line);
            }
        }
    }
    lines.sort_by_key(|line| line.address);
    lines.dedup_by_key(|line| line.address);
    lines
}
