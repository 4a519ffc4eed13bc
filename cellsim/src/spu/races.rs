//! Finds DMA races.
//!
//! A transfer counts as in flight until the program has *seen* it end, so a race is reported even
//! when the timing happened to hide it.

use crate::dma::{Command, Kind, Order, Piece, overlap};
use crate::{Cycle, EffAddr, LsAddr, Site, Tag};
use rustc_hash::FxHashSet;
use std::cell::{Cell, RefCell};
use std::ops::Range;

/// A program that never waits is checked against about this many of its latest commands, which
/// is more than any queue holds.
const REMEMBERED: usize = 300;
const BEING_WRITTEN: u8 = 1;
const BEING_READ: u8 = 2;

struct Transfer {
    command: Command,
    serial: u64,
    at: Cycle,
    site: Site,
    /// The tags whose later commands a barrier has ordered behind this one.
    precedes: u32,
}

impl Transfer {
    fn describe(&self) -> String {
        let Transfer { command, site, at, .. } = self;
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

#[derive(Default)]
struct Log {
    transfers: Vec<Transfer>,
    serial: u64,
    /// Each pair of lines is reported once.
    reported: FxHashSet<(u64, u64)>,
}

pub(super) struct Races {
    /// For each quadword of the local store, what transfers may be doing to it.
    marks: Box<[Cell<u8>]>,
    log: RefCell<Log>,
}

fn first_overlap(a: &[Piece], b: &[Piece], range: fn(&Piece) -> Range<u64>) -> Option<Range<u64>> {
    let span = |pieces: &[Piece]| {
        pieces.iter().map(range).reduce(|x, y| x.start.min(y.start)..x.end.max(y.end))
    };
    let shared = overlap(span(a)?, span(b)?)?;
    let mut near = a.iter().filter(|piece| overlap(range(piece), shared.clone()).is_some());
    near.find_map(|x| b.iter().find_map(|y| overlap(range(x), range(y))))
}

fn local_piece(bytes: Range<u32>) -> Piece {
    Piece { local: LsAddr(bytes.start), remote: EffAddr(0), bytes: bytes.len() as u32 }
}

impl Races {
    pub fn new(local_store_bytes: u32) -> Races {
        Races {
            marks: vec![Cell::new(0); local_store_bytes as usize / 16].into(),
            log: RefCell::default(),
        }
    }

    /// The quick test of an access to a wrapped address.
    #[inline(always)]
    pub fn is_suspect(&self, address: u32, store: bool) -> bool {
        let danger = if store { BEING_WRITTEN | BEING_READ } else { BEING_WRITTEN };
        self.marks.get(address as usize / 16).is_some_and(|mark| mark.get() & danger != 0)
    }

    /// Describes the race of an access to `bytes`, unless there is none or it was reported before.
    pub fn check_access(
        &self,
        bytes: Range<u32>,
        access: &str,
        store: bool,
        site: &Site,
    ) -> Option<String> {
        let Log { transfers, reported, .. } = &mut *self.log.borrow_mut();
        let access_piece = [local_piece(bytes)];
        transfers.iter().find_map(|transfer| {
            let kind = transfer.command.kind;
            (kind.is_get() || store && kind.is_put()).then_some(())?;
            let shared = first_overlap(&transfer.command.pieces, &access_piece, Piece::local_range)?;
            reported.insert((site.key(), transfer.site.key())).then(|| {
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

    /// Notes a new command, and describes its race with an earlier one. A part that `resumes` a list
    /// takes that list's place in the order.
    pub fn begin(
        &self,
        command: &Command,
        resumes: bool,
        at: Cycle,
        site: &Site,
    ) -> Option<String> {
        let log = &mut *self.log.borrow_mut();
        let (mut race, tag) = (None, command.tag.mask());
        let is_list =
            |own: &Transfer| resumes && own.command.stalls && own.command.tag == command.tag;
        let list = log.transfers.iter().position(is_list);
        let (serial, precedes) = list.map_or((log.serial + 1, 0), |list| {
            (log.transfers[list].serial, log.transfers[list].precedes)
        });
        for earlier in &mut log.transfers {
            let queued = !earlier.command.kind.is_atomic() && !command.kind.is_atomic();
            let same_tag = queued && earlier.command.tag == command.tag;
            match command.order {
                Order::Barrier if same_tag => earlier.precedes |= tag,
                Order::QueueBarrier if queued => earlier.precedes = u32::MAX,
                _ => {}
            }
            let ordered = queued && earlier.precedes & tag != 0
                || same_tag && command.order == Order::Fence
                || queued && precedes & earlier.command.tag.mask() != 0;
            if let Some(bytes) =
                conflict(&earlier.command, command, site).filter(|_| !ordered && race.is_none())
                && log.reported.insert((site.key(), earlier.site.key()))
            {
                let remedy = match same_tag {
                    true => {
                        "a shared tag does not order commands, so use a fence or a barrier".into()
                    }
                    false => earlier.remedy(),
                };
                let name = command.kind.name();
                race = Some(format!(
                    "DMA race: this {name} and {} both use {bytes}; {remedy}",
                    earlier.describe()
                ));
            }
        }
        log.serial += 1;
        self.mark(command);
        let transfer =
            Transfer { command: command.clone(), serial, at, site: site.clone(), precedes };
        // A part that was seen to stall has no bytes left to watch.
        match log.transfers.iter_mut().find(|own| is_list(own) && own.command.pieces.is_empty()) {
            Some(stalled) => *stalled = transfer,
            None => log.transfers.push(transfer),
        }
        if log.transfers.len() > REMEMBERED {
            let last = log.transfers[REMEMBERED / 8].serial;
            self.retire(log, |transfer| transfer.serial <= last);
        }
        race
    }

    /// Identifies the commands given so far.
    pub fn serial(&self) -> u64 {
        self.log.borrow().serial
    }

    /// How many commands may still be in the queue.
    pub fn unseen(&self) -> usize {
        self.log.borrow().transfers.len()
    }

    /// The program saw that the tags in `mask` were idle after command `serial`.
    pub fn tags_ended(&self, mask: u32, serial: u64) {
        let log = &mut *self.log.borrow_mut();
        let is_seen = |own: &Transfer| {
            !own.command.kind.is_atomic()
                && own.command.tag.mask() & mask != 0
                && own.serial <= serial
        };
        // What has ended was held back by any barrier up to it, and so has all before that.
        let latest = log.transfers.iter().filter(|own| is_seen(own)).map(|own| own.serial).max();
        let barriers = log.transfers.iter().filter(|own| own.command.order == Order::QueueBarrier);
        let passed =
            barriers.map(|own| Some(own.serial)).filter(|own| *own <= latest).max().flatten();
        self.retire(log, |own| {
            is_seen(own) || !own.command.kind.is_atomic() && Some(own.serial) <= passed
        });
    }

    /// The tags of the gets into `elements` that a list with this tag and order would wait for.
    pub fn tags_bringing(&self, elements: Range<u32>, tag: Tag, order: Order) -> u32 {
        let (log, list) = (self.log.borrow(), [local_piece(elements)]);
        let bringing = log.transfers.iter().filter(|Transfer { command, precedes, .. }| {
            command.kind == Kind::Get
                && (precedes & tag.mask() != 0 || command.tag == tag && order != Order::Free)
                && first_overlap(&command.pieces, &list, Piece::local_range).is_some()
        });
        bringing.fold(0, |tags, transfer| tags | transfer.command.tag.mask())
    }

    pub fn atomic_ended(&self) {
        self.retire(&mut self.log.borrow_mut(), |transfer| transfer.command.kind.is_atomic());
    }

    /// The program saw lists stall. Their bytes are safe, but they keep their place in the queue.
    pub fn lists_stalled(&self, mask: u32) {
        let log = &mut *self.log.borrow_mut();
        let mut ended = Vec::new();
        for Transfer { command, .. } in &mut log.transfers {
            if command.stalls && command.tag.mask() & mask != 0 {
                ended.append(&mut command.pieces);
            }
        }
        self.unmark(&ended, log);
    }

    fn retire(&self, log: &mut Log, has_ended: impl Fn(&Transfer) -> bool) {
        let ended = log.transfers.extract_if(.., |transfer| has_ended(transfer));
        let pieces: Vec<Piece> = ended.flat_map(|transfer| transfer.command.pieces).collect();
        self.unmark(&pieces, log);
    }

    fn unmark(&self, pieces: &[Piece], log: &Log) {
        pieces.iter().flat_map(|piece| self.marks_of(piece)).for_each(|mark| mark.set(0));
        for Transfer { command, .. } in &log.transfers {
            if first_overlap(&command.pieces, pieces, whole_quads).is_some() {
                self.mark(command);
            }
        }
    }

    fn mark(&self, command: &Command) {
        let flag = if command.kind.is_get() { BEING_WRITTEN } else { BEING_READ };
        command
            .pieces
            .iter()
            .flat_map(|piece| self.marks_of(piece))
            .for_each(|mark| mark.set(mark.get() | flag));
    }

    fn marks_of(&self, piece: &Piece) -> &[Cell<u8>] {
        let Range { start, end } = whole_quads(piece);
        &self.marks[start as usize / 16..(end as usize / 16).min(self.marks.len())]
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
