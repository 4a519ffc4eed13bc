//! Finds races between cores: accesses to the same bytes that happens-before does not order.
//!
//! Transfers are kept in a [`History`]. Loads and stores are far more, so only the latest are kept:
//! the PPE's by line, and an SPU's by quadword. Each new access is held against the other kinds.

use super::access::{Access, Means, Origin, Publication, Touch, in_store, store_of};
use super::footprint::{Footprint, LineTable, LineUse};
use super::history::History;
use super::judge::{Judge, quad_of, quads_of};
use super::knowledge::{Knowledge, Moment};
use super::order::Ordering;
use super::stamps::Stamps;
use super::threads::Sharing;
use crate::address_map::Place;
use crate::dma::{Command, Kind, Piece};
use crate::site::Symbols;
use crate::{CoreId, Cycle, DmaId, Fault, SpeId};
use std::sync::Arc;

/// Gives the stamps of an SPU that is not in the middle of running.
pub(crate) type StampsOf<'a> = &'a dyn Fn(SpeId) -> Option<&'a Stamps>;

#[derive(Clone)]
pub(crate) struct Races {
    pub order: Ordering,
    history: History,
    /// The PPE's loads, then its stores.
    ppe_uses: [LineTable; 2],
    judge: Judge,
    /// Whether one core can reach another's local store.
    stores_are_shared: bool,
    sharing: Sharing,
    /// Those of the PowerPC program, if there is one.
    symbols: Option<Arc<dyn Symbols>>,
}

fn accesses(
    used: &LineUse,
    ended: Moment,
    symbols: &Option<Arc<dyn Symbols>>,
) -> impl Iterator<Item = Access> + use<> {
    let means = if used.user.is_atomic { Means::Reservation } else { Means::Instruction };
    let origin = Origin::of_core(CoreId::Ppe, means, used.user.site(symbols), ended.count);
    let (origin, writes) = (Arc::new(Origin { ended, ..origin }), used.writes);
    used.runs().map(move |bytes| Access::new(bytes, writes, Arc::clone(&origin)))
}

/// An SPU's accesses are held against its own commands by the SPU itself.
fn are_strangers(a: &Origin, b: &Origin) -> bool {
    a.core != b.core || a.means.is_proxy() || b.means.is_proxy()
}

impl Races {
    pub fn new(spes: usize, stores_are_shared: bool, symbols: Option<Arc<dyn Symbols>>) -> Races {
        let (order, (history, ppe_uses, judge, sharing)) =
            (Ordering::new(spes), Default::default());
        Races { order, history, ppe_uses, judge, stores_are_shared, sharing, symbols }
    }

    /// The races that have been found since the last call.
    pub fn take_found(&mut self) -> Vec<Fault> {
        std::mem::take(&mut self.judge.found)
    }

    /// The run is over. Gives the races that had been taken for possible flags.
    pub fn conclude(&mut self) -> Vec<Fault> {
        self.judge.conclude();
        self.judge.found.extend(self.sharing.conclude(&self.judge.flags, &self.symbols));
        self.take_found()
    }

    /// A core makes its request number `count`, at cycle `at` and after the accesses of `footprint`.
    pub fn acted(&mut self, core: CoreId, count: u64, at: Cycle, footprint: &Footprint) {
        footprint.polled.iter().flat_map(quads_of).for_each(|quad| self.judge.flags.accept(quad));
        if core == CoreId::Ppe && self.symbols.is_some() {
            return self.threads_acted(footprint);
        }
        self.order.cores[core.index()].knowledge.learn(Moment { lane: core.index(), count });
        let mut done = 0;
        for (before, Touch { bytes, writes, means, site }) in &footprint.touches {
            footprint.lines[done..*before]
                .iter()
                .for_each(|used| self.ppe_used(used, Moment { lane: 0, count }));
            done = *before;
            let origin =
                Origin { at: Some(at), ..Origin::of_core(core, *means, site.clone(), count) };
            self.core_accessed(Access::new(bytes.clone(), *writes, Arc::new(origin)));
        }
        footprint.lines[done..]
            .iter()
            .for_each(|used| self.ppe_used(used, Moment { lane: 0, count }));
    }

    /// Each of a PowerPC program's threads has its own knowledge.
    fn threads_acted(&mut self, footprint: &Footprint) {
        self.order.tick();
        for used in &footprint.lines {
            self.order.switch_to(used.user.thread);
            if self.order.has_threads() && !used.writes {
                self.sharing.read(used, &mut self.order);
            }
            self.ppe_used(used, self.order.ppe_moment());
            if used.writes && (self.order.has_threads() || used.user.is_atomic) {
                self.sharing.write(used, &mut self.order);
            }
        }
        self.order.switch_to(footprint.thread);
    }

    #[inline]
    fn ppe_used(&mut self, used: &LineUse, now: Moment) {
        self.ppe_uses[usize::from(used.writes)].add(used, now.count, self.order.cores[0].shared);
        if self.history.is_near(used.first_byte()) {
            accesses(used, now, &self.symbols).for_each(|access| self.core_accessed(access));
        }
    }

    fn core_accessed(&mut self, access: Access) {
        let core = access.origin.core.index();
        let mut knowledge = std::mem::take(&mut self.order.cores[core].knowledge);
        self.hold_against_history(&access, &mut knowledge);
        if !matches!(access.origin.means, Means::Instruction | Means::Reservation) {
            self.remember(access, &knowledge, &mut None);
        }
        self.order.cores[core].knowledge = knowledge;
    }

    /// The pieces of a command of the MFC of `spe` are about to move.
    pub fn transferring(&mut self, spe: SpeId, id: DmaId, part: &Command, stamps: StampsOf) {
        let Some(mut command) = self.order.release(id) else { return };
        let origin = match part.stalls {
            true => self.order.part_before_stall(&mut command),
            false => Arc::clone(&command.origin),
        };
        let (kind, mut published) = (part.kind, None);
        for piece in &part.pieces {
            let remote = match Place::of(piece.remote) {
                Place::Memory(_) => Some(piece.remote_range()),
                Place::Store(other, local) => {
                    Some(in_store(other, Piece { local, ..*piece }.local_range()))
                }
                Place::Register(..) => None,
            };
            let local = Some(in_store(spe, piece.local_range()))
                .filter(|_| self.stores_are_shared && kind != Kind::Zero);
            for (bytes, writes) in [(remote, !kind.is_get()), (local, kind.is_get())] {
                let Some(bytes) = bytes else { continue };
                let access = Access::new(bytes, writes, Arc::clone(&origin));
                self.hold_against_history(&access, &mut command.knowledge);
                self.hold_against_instructions(&access, &mut command.knowledge, stamps);
                self.remember(access, &command.knowledge, &mut published);
            }
        }
        self.order.commands.insert(id, command);
    }

    /// `published` is a copy of `knowledge` that the pieces of one command share.
    fn remember(
        &mut self,
        mut access: Access,
        knowledge: &Knowledge,
        published: &mut Option<Arc<Knowledge>>,
    ) {
        let core = &mut self.order.cores[access.origin.core.index()];
        if access.writes && access.is_one_line() {
            let knowledge =
                Arc::clone(published.get_or_insert_with(|| Arc::new(knowledge.clone())));
            access.publication = Some(Box::new(Publication { knowledge, readers: Vec::new() }));
            core.shared = core.shared.max(access.origin.begun);
        }
        self.history.add(access, knowledge, core.last_message);
    }

    fn hold_against_history(&mut self, new: &Access, knowledge: &mut Knowledge) {
        let Races { history, judge, order, .. } = self;
        if new.writes {
            judge.flags.note_write(quads_of(&new.bytes), new.origin.core);
        }
        history.conflicts(new, |old| {
            if !are_strangers(&old.origin, &new.origin) {
            } else if old.is_over_for(knowledge) {
                judge
                    .flags
                    .note_reliance(quad_of(old.bytes.start.max(new.bytes.start)), old.origin.ended);
            } else {
                judge.unordered(old, new, knowledge, &order.cores);
            }
        });
    }

    /// Holds a transfer against the loads and stores of the core whose memory it is.
    fn hold_against_instructions(
        &mut self,
        new: &Access,
        knowledge: &mut Knowledge,
        stamps: StampsOf,
    ) {
        let store = store_of(new.bytes.start);
        let core = store.map_or(CoreId::Ppe, |(spe, _)| CoreId::Spe(spe));
        if core == new.origin.core && !new.origin.means.is_proxy() {
            return;
        }
        for writes in [true, false].into_iter().filter(|writes| *writes || new.writes) {
            let (flags, mut unordered) = (&mut self.judge.flags, None);
            let mut is_ordered = |byte: u64, moment: Moment| {
                knowledge
                    .covers(moment)
                    .then(|| flags.note_reliance(quad_of(byte), moment))
                    .is_some()
            };
            match store {
                None => self.ppe_uses[usize::from(writes)].within(&new.bytes, |count, used| {
                    let moment = Moment { lane: self.order.lane_of(used.user.thread), count };
                    if !is_ordered(used.first_byte(), moment) {
                        let used = LineUse { writes, ..used };
                        unordered = accesses(&used, moment, &self.symbols).next();
                    }
                    unordered.is_none()
                }),
                Some((spe, start)) => {
                    let Some(stamps) = stamps(spe) else { return };
                    let bytes = start.into()..u64::from(start) + new.bytes.end - new.bytes.start;
                    let quad = |at: u64| in_store(spe, at..at + 16);
                    let found = stamps.within(bytes, writes).find(|(at, count)| {
                        !is_ordered(quad(*at).start, Moment { lane: core.index(), count: *count })
                    });
                    unordered = found.map(|(at, count)| {
                        let origin = Origin::of_core(
                            core,
                            Means::Instruction,
                            stamps.site(at, writes),
                            count,
                        );
                        Access::new(quad(at), writes, Arc::new(origin))
                    });
                }
            }
            unordered.into_iter().for_each(|old| self.judge_instruction(old, new, knowledge));
        }
    }

    /// A store that a transfer reads may be a flag, and then tells all that its core has done.
    fn judge_instruction(&mut self, mut old: Access, new: &Access, knowledge: &mut Knowledge) {
        if old.writes && !new.writes {
            let mut known = self.order.known_by(old.origin.core, old.origin.ended.lane).clone();
            known.learn(old.origin.ended);
            let owner = &mut self.order.cores[old.origin.core.index()];
            owner.shared = owner.shared.max(known.of(old.origin.ended.lane));
            old.publication =
                Some(Box::new(Publication { knowledge: Arc::new(known), readers: Vec::new() }));
        }
        self.judge.unordered(&mut old, new, knowledge, &self.order.cores);
    }
}
