//! Shows an SPU's accesses and commands to the race checkers.

use super::core::SpuCore;
use crate::check::access::{Means, Touch, in_store};
use crate::check::local::{Given, mark, unmark};
use crate::check::marks::{BEING_READ, BEING_WRITTEN, REPORT_LOAD, REPORT_STORE, STAMPED};
use crate::dma::{Command, Piece};
use crate::{Fault, FaultKind, Site};
use std::ops::Range;

impl SpuCore {
    fn report_race(&self, race: Option<String>, site: &Site) {
        match race.map(|message| Fault::new(FaultKind::DmaRace, message)) {
            Some(race) if self.strict => self.fail(race, site),
            Some(race) => self.warn(race, site),
            None => {}
        }
    }

    fn check_in_flight(&self, bytes: Range<u32>, access: &str, store: bool, site: &Site) {
        if self.checks {
            let race = self.races.borrow_mut().of_access(
                self.unseen.borrow().iter(),
                bytes,
                access,
                store,
                site,
            );
            self.report_race(race, site);
        }
    }

    /// Looks at a load or a store that has met [marks](crate::check::marks).
    #[cold]
    pub(crate) fn check_access(&self, address: u32, store: bool, site: &Site) {
        let quad = self.store.wrap(address) & !15;
        let marks = self.marks.at(quad, store);
        if marks & (BEING_READ | BEING_WRITTEN) != 0 {
            self.check_in_flight(
                quad..quad + 16,
                if store { "store" } else { "load" },
                store,
                site,
            );
        }
        if marks & STAMPED != 0 {
            self.stamps.set_at_site(quad, store, &self.outbox.count, site);
        }
        self.report_if_visited(quad, store, site);
    }

    /// The first access after another core's settles whether the two are ordered.
    fn report_if_visited(&self, quad: u32, writes: bool, site: &Site) {
        let (report, bytes) =
            (if writes { REPORT_STORE } else { REPORT_LOAD }, quad.into()..u64::from(quad) + 16);
        if self.marks.at(quad, writes) & report != 0 {
            self.marks.clear(bytes.clone(), report);
            let touch = Touch {
                bytes: in_store(self.id, bytes),
                writes,
                means: Means::Instruction,
                site: site.clone(),
            };
            self.outbox.notes.borrow_mut().footprint.add(touch);
        }
    }

    /// For a buffer that is used by something other than a load or a store.
    pub(crate) fn check_buffer(
        &self,
        address: u32,
        length: usize,
        user: &str,
        store: bool,
        site: &Site,
    ) {
        let start = self.store.wrap(address);
        let end = start.saturating_add(length as u32).min(self.store.size());
        self.check_in_flight(start..end, user, store, site);
        for quad in (start & !15..end).step_by(16).filter(|_| self.stamps.are_kept()) {
            self.stamps.set_at_site(quad, store, &self.outbox.count, site);
            self.report_if_visited(quad, store, site);
        }
    }

    /// Notes a command, or the part that `resumes` a list.
    pub(super) fn note_given(&self, command: &Command, resumes: bool, site: &Site) {
        let (given, mut race) =
            (Given { command: command.clone(), at: self.now(), site: site.clone() }, None);
        let forgotten = self.unseen.borrow_mut().add(given, resumes, |earlier, new| {
            if self.checks && race.is_none() {
                race = self.races.borrow_mut().of_commands(earlier, new);
            }
        });
        if self.checks {
            mark(&self.marks, command);
        }
        self.note_ended(&forgotten);
        self.report_race(race, site);
    }

    pub(super) fn note_ended(&self, pieces: &[Piece]) {
        if self.checks && !pieces.is_empty() {
            unmark(&self.marks, pieces, self.unseen.borrow().iter());
        }
    }
}
