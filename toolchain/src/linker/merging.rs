//! Keeps one copy of equal constants and strings, in the sections that allow it.

use super::SectionId;
use super::symbols::Program;
use crate::objects::Section;
use object::elf;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// What is left of a section, and where each of its pieces has gone.
#[derive(Default)]
pub(super) struct Merged {
    pub bytes: Vec<u8>,
    /// Each piece's old offset, with its new section and offset.
    moves: Vec<(u32, SectionId, u32)>,
}

impl Merged {
    pub fn locate(&self, offset: u32) -> Option<(SectionId, u32)> {
        let before = self.moves.partition_point(|(old, ..)| *old <= offset);
        let (old, section, new) = self.moves.get(before.checked_sub(1)?)?;
        Some((*section, new.wrapping_add(offset - old)))
    }
}

struct Piece<'b> {
    bytes: &'b [u8],
    alignment: usize,
    section: SectionId,
    /// The piece that ends with these bytes, and so stands in for this one.
    within: Option<usize>,
    offset: usize,
}

fn holds_strings(section: &Section) -> bool {
    section.flags & elf::SHF_STRINGS != 0
}

fn can_merge(section: &Section) -> bool {
    let (entry, alignment) = (section.entry_size, section.alignment);
    let entries_stay_aligned = match entry < alignment {
        true => holds_strings(section) && entry.is_power_of_two(),
        false => entry.is_multiple_of(alignment),
    };
    section.is_mergeable()
        && section.relocations.is_empty()
        && entry > 0
        && entries_stay_aligned
        && section.size.is_multiple_of(entry)
        && section.bytes.len() >= entry as usize
        && !(holds_strings(section)
            && section.bytes.iter().rev().take(entry as usize).any(|own| *own != 0))
}

/// Each constant or string, with its offset and the alignment that it has there. The zeros between
/// strings are padding, unless they are aligned as a string would be.
fn split<'b>(section: &'b Section) -> Vec<(usize, &'b [u8], usize)> {
    let (entry, most) = (section.entry_size as usize, section.alignment as usize);
    let entries = section.bytes.chunks(entry).enumerate().map(|(at, own)| (at * entry, own));
    if !holds_strings(section) {
        return entries.map(|(offset, bytes)| (offset, bytes, 1)).collect();
    }
    let (mut pieces, mut start) = (Vec::new(), 0);
    for (offset, _) in entries.filter(|(_, bytes)| bytes.iter().all(|byte| *byte == 0)) {
        let alignment = 1 << (start | most).trailing_zeros();
        if offset > start || alignment == most {
            pieces.push((start, &section.bytes[start..offset + entry], alignment));
        }
        start = offset + entry;
    }
    pieces
}

/// Lets each string that is the end of another share its bytes.
fn share_endings(pieces: &mut [Piece], entry: usize) {
    let mut order: Vec<_> = (0..pieces.len()).filter(|at| pieces[*at].within.is_none()).collect();
    let alignment = order.first().map_or(1, |first| pieces[*first].alignment);
    let is_uniform = order.iter().all(|at| pieces[*at].alignment == alignment);
    let remainder =
        |piece: &Piece| if is_uniform { (piece.bytes.len() - entry) % alignment } else { 0 };
    order.sort_by(|a, b| {
        let (a, b) = (&pieces[*a], &pieces[*b]);
        remainder(a).cmp(&remainder(b)).then_with(|| a.bytes.iter().rev().cmp(b.bytes.iter().rev()))
    });
    let Some(mut longer) = order.pop() else { return };
    for shorter in order.into_iter().rev() {
        let (whole, end) = (&pieces[longer], &pieces[shorter]);
        let fits = whole.bytes.ends_with(end.bytes)
            && whole.alignment >= end.alignment
            && (whole.bytes.len() - end.bytes.len()) % end.alignment == 0;
        if fits { pieces[shorter].within = Some(longer) } else { longer = shorter }
    }
}

fn merge_alike(program: &Program, members: &[SectionId], into: &mut FxHashMap<SectionId, Merged>) {
    let (mut pieces, mut uses) = (Vec::<Piece>::new(), Vec::new());
    let mut known = FxHashMap::<&[u8], usize>::default();
    for &section in members {
        into.insert(section, Merged::default());
        for (offset, bytes, alignment) in split(program.section(section)) {
            let (new, index) = (pieces.len(), known.entry(bytes).or_insert(pieces.len()));
            if *index != new && pieces[*index].alignment < alignment {
                pieces[std::mem::replace(index, new)].within = Some(new);
            }
            if *index == new {
                pieces.push(Piece { bytes, alignment, section, within: None, offset: 0 });
            }
            uses.push((section, offset, *index));
        }
    }
    let first = program.section(members[0]);
    if holds_strings(first) {
        share_endings(&mut pieces, first.entry_size as usize);
    }
    for piece in pieces.iter_mut().filter(|piece| piece.within.is_none()) {
        let bytes = &mut into.entry(piece.section).or_default().bytes;
        piece.offset = bytes.len().next_multiple_of(piece.alignment);
        bytes.resize(piece.offset, 0);
        bytes.extend(piece.bytes);
    }
    let were_padded =
        members.iter().all(|id| program.section(*id).size.is_multiple_of(first.alignment));
    if let Some(last) = pieces.last().filter(|_| were_padded) {
        let bytes = &mut into.entry(last.section).or_default().bytes;
        bytes.resize(bytes.len().next_multiple_of(first.alignment as usize), 0);
    }
    for (section, old, index) in uses {
        let mut whole = &pieces[index];
        while let Some(other) = whole.within {
            whole = &pieces[other];
        }
        let new = whole.offset + whole.bytes.len() - pieces[index].bytes.len();
        into.entry(section).or_default().moves.push((old as u32, whole.section, new as u32));
    }
}

/// Merges among the members of one output section.
pub(super) fn merge(
    program: &Program,
    members: &[SectionId],
    into: &mut FxHashMap<SectionId, Merged>,
) {
    let mut alike = BTreeMap::<_, Vec<SectionId>>::new();
    for id in members.iter().filter(|id| can_merge(program.section(**id))) {
        let section = program.section(*id);
        let likeness = (holds_strings(section), section.entry_size, section.alignment);
        alike.entry(likeness).or_default().push(*id);
    }
    alike.values().for_each(|members| merge_alike(program, members, into));
}
