//! Finds an SPU's races with its own transfers.
//!
//! A transfer counts as in flight until the program has *seen* it end, so a race is reported even
//! when the timing happened to hide it.

use super::marks::{BEING_READ, BEING_WRITTEN, Marks};
use crate::dma::{Command, Piece, first_overlap};
use crate::{Cycle, LsAddr, Site};
use rustc_hash::FxHashSet;
use std::ops::Range;

/// A command, as the SPU gave it.
#[derive(Clone)]
pub(crate) struct Given {
    pub command: Command,
    pub at: Cycle,
    pub site: Site,
}

impl Given {
    fn describe(&self) -> String {
        let Given { command, site, at } = self;
        let tag = if command.kind.is_atomic() {
            String::new()
        } else {
            format!(" with tag {}", command.tag)
        };
        format!("the {}{tag} from {site} (cycle {at})", command.kind.name())
    }

    fn remedy(&self) -> String {
        match self.command.tag {
            _ if self.command.kind.is_atomic() => "read MFC_RdAtomicStat first".into(),
            tag => format!("wait for tag {tag} (mask {:#x}) first", tag.mask()),
        }
    }
}

/// Each method describes a race, unless there is none or that pair of lines was reported before.
#[derive(Clone, Default)]
pub(crate) struct LocalRaces {
    reported: FxHashSet<(u64, u64)>,
}

impl LocalRaces {
    pub fn of_access<'a>(
        &mut self,
        mut in_flight: impl Iterator<Item = &'a Given>,
        bytes: Range<u32>,
        access: &str,
        store: bool,
        site: &Site,
    ) -> Option<String> {
        let access_piece = [Piece::local(LsAddr(bytes.start), bytes.len() as u32)];
        in_flight.find_map(|transfer| {
            let kind = transfer.command.kind;
            (kind.is_get() || store && kind.is_put()).then_some(())?;
            let shared = first_overlap(&transfer.command.pieces, &access_piece, Piece::local_range)?;
            self.reported.insert((site.key(), transfer.site.key())).then(|| {
                format!(
                    "DMA race: this {access} touches {} bytes at local-store address {:#x}{}, which {} may \
                     still be {}; {}",
                    shared.end - shared.start,
                    shared.start,
                    site.name_data(shared.start as u32),
                    transfer.describe(),
                    if kind.is_get() { "writing" } else { "reading" },
                    transfer.remedy()
                )
            })
        })
    }

    /// For two commands that nothing orders.
    pub fn of_commands(&mut self, earlier: &Given, new: &Given) -> Option<String> {
        let bytes = conflict(&earlier.command, &new.command, &new.site)?;
        self.reported.insert((new.site.key(), earlier.site.key())).then_some(())?;
        let is_queued = !earlier.command.kind.is_atomic() && !new.command.kind.is_atomic();
        let remedy = match is_queued && earlier.command.tag == new.command.tag {
            true => format!(
                "a shared tag does not order commands, so use a fence or a barrier, or {}",
                earlier.remedy()
            ),
            false => earlier.remedy(),
        };
        let name = new.command.kind.name();
        Some(format!("DMA race: this {name} and {} both use {bytes}; {remedy}", earlier.describe()))
    }
}

pub(crate) fn mark(marks: &Marks, command: &Command) {
    let mark = if command.kind.is_get() { BEING_WRITTEN } else { BEING_READ };
    command.pieces.iter().for_each(|piece| marks.set(piece.local_range(), mark));
}

pub(crate) fn unmark<'a>(
    marks: &Marks,
    ended: &[Piece],
    in_flight: impl Iterator<Item = &'a Given>,
) {
    ended.iter().for_each(|piece| marks.clear(piece.local_range(), BEING_WRITTEN | BEING_READ));
    for Given { command, .. } in in_flight {
        if first_overlap(&command.pieces, ended, whole_quads).is_some() {
            mark(marks, command);
        }
    }
}

fn whole_quads(piece: &Piece) -> Range<u64> {
    let Range { start, end } = piece.local_range();
    start & !15..end.next_multiple_of(16)
}

/// The bytes that two commands share, if one of them writes there.
fn conflict(a: &Command, b: &Command, site: &Site) -> Option<String> {
    let uses_store = |command: &Command| command.kind.is_get() || command.kind.is_put();
    if (a.kind.is_get() || b.kind.is_get())
        && uses_store(a)
        && uses_store(b)
        && let Some(Range { start, end }) = first_overlap(&a.pieces, &b.pieces, Piece::local_range)
    {
        return Some(format!(
            "{} bytes at local-store address {start:#x}{}",
            end - start,
            site.name_data(start as u32)
        ));
    }
    let Range { start, end } = first_overlap(&a.pieces, &b.pieces, Piece::remote_range)?;
    let in_memory = start < crate::MainMemory::MAX_BYTES;
    let is_race = !(a.kind.is_get() && b.kind.is_get()) && in_memory;
    is_race.then(|| format!("{} bytes at effective address {start:#x}", end - start))
}
