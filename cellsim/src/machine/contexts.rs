//! What the PPE of a whole program asks for: SPEs that stop and change hands, and sleep.

use super::job::Job;
use super::kernel::{Ending, Kernel};
use super::mapping::Rights;
use super::mfc::commands::NOT_MAPPED;
use super::request::{Reply, Request, SpeNews, Stores};
use crate::address_map::Place;
use crate::dma::{Command, Piece};
use crate::event::{Action, Answer, Progress, WideSpeSet};
use crate::{CoreId, Cycle, Fault, FaultKind, LsAddr, Site, SpeId};
use std::ops::Range;
use std::sync::Arc;

/// Under Linux, the heap and its spare room usually go on this far beyond a buffer.
const FORGIVEN_BYTES: u32 = 128 << 10;

impl Kernel {
    pub(super) fn attempt_for_process(&mut self, request: &Request) -> Option<(Answer, Cycle)> {
        let answer = match request.action {
            Action::Reap(spe) => {
                let unit = &mut self.spes[spe.index()];
                let code = unit.stop.take()?;
                self.process.parcel = unit.parcel.take();
                self.order(|order| order.follows(CoreId::Ppe, CoreId::Spe(spe)));
                Answer::Word(code)
            }
            Action::Assign { spe, .. } if self.has_moving_commands(spe) => return None,
            Action::Assign { spe, signal_or_mask } => {
                let unit = &mut self.spes[spe.index()];
                self.process.parcel = Some(Arc::new(unit.clear()));
                unit.signal_or_mask = Some(signal_or_mask);
                self.order(|order| order.cleared(spe));
                Answer::Done
            }
            Action::Access { .. } => return None,
            Action::Await(..) => match self.process.noticed {
                Some((spe, progress)) => Answer::Progressed(spe, progress),
                None => self.process.alarm.filter(|at| *at <= self.now).map(|_| Answer::Done)?,
            },
            Action::Observe(_, spe, progress) => {
                let unit = &self.spes[spe.index()];
                let has_got_there = match progress {
                    Progress::Messages(count) => unit.messages >= count,
                    Progress::Transfers(count) => unit.transfers >= count,
                };
                has_got_there.then_some(Answer::Progressed(spe, progress))?
            }
            _ => Answer::Done,
        };
        Some((answer, self.now))
    }

    /// Prepares for the PPE's request, which has just been taken up.
    pub(super) fn take_process_notes(&mut self) {
        let Some(request) = &mut self.cores[0].current else { return };
        if let Some(notes) = request.notes.process.take() {
            self.process.awaited_lines = notes.awaited_lines;
            self.process.roll_call = notes.roll_call;
        }
        let ppe = &self.setup.machine.ppe;
        match request.action {
            Action::Await(_, longest) => {
                if self.overwritten.iter().any(|lines| self.is_awaited(lines)) {
                    self.process.noticed = self.process.noticed.or(self.process.last_write);
                }
                self.process.alarm = longest.map(|longest| self.now + longest);
                self.process.alarm.into_iter().for_each(|at| self.schedule(at, Job::Alarm));
            }
            Action::Access { spe, writes, .. } => {
                let at = self.now
                    + if writes { ppe.spe_write_cycles } else { ppe.spe_read_cycles }.into();
                self.visits_due.push((at, WideSpeSet::of(spe)));
                self.schedule(at, Job::Access);
            }
            _ => {}
        }
    }

    /// The race checker does not follow these accesses, so each counts as a message.
    pub(super) fn access_store(&mut self, stores: &dyn Stores) {
        self.visits_due.retain(|(at, _)| *at > self.now);
        let Some(request) = &mut self.cores[0].current else { return };
        let Action::Access { spe, address, bytes, writes } = request.action else { return };
        let data = std::mem::take(&mut request.data);
        (self.cores[0].blocked, self.last_change) = (false, self.now);
        if writes {
            self.order(|order| order.follows(CoreId::Spe(spe), CoreId::Ppe));
            self.write_store(spe, address, data);
        } else if !self.setup.timing_only {
            self.order(|order| order.follows(CoreId::Ppe, CoreId::Spe(spe)));
            let bytes = self.read_store(spe, Piece::local(address, bytes), stores);
            self.process.parcel = Some(Arc::new(bytes));
        }
        self.schedule(self.now, Job::Resume(CoreId::Ppe, Answer::Done));
    }

    fn write_store(&mut self, spe: SpeId, address: LsAddr, bytes: Vec<u8>) {
        let is_still = self.is_inactive(spe) && !self.has_moving_commands(spe);
        let unit = &mut self.spes[spe.index()];
        unit.changes += 1;
        match unit.deliveries.back_mut() {
            // A loop of stores would otherwise make every later read slow.
            Some(last) if is_still && last.address.0 + last.bytes.len() as u32 == address.0 => {
                last.bytes.extend(bytes)
            }
            _ => self.deliver(spe, address, bytes),
        }
        self.wake(spe);
    }

    /// Looks whether an SPU's request, which has just been taken up, is a stop.
    pub(super) fn note_stop(&mut self, spe: SpeId) {
        let Some(request) = &mut self.cores[CoreId::Spe(spe).index()].current else { return };
        let Action::Stop(code) = request.action else { return };
        let unit = &mut self.spes[spe.index()];
        (unit.started, unit.stop, unit.parcel) = (false, Some(code), request.notes.parcel.take());
        self.last_change = self.now;
        self.count_message(spe);
    }

    pub(super) fn count_message(&mut self, spe: SpeId) {
        self.spes[spe.index()].messages += 1;
        if self.setup.process.is_some() {
            let progress = Progress::Messages(self.spes[spe.index()].messages);
            self.process.noticed.get_or_insert((spe, progress));
        }
        // An SPU may have been waiting for its mailbox, and then only the PPE has acted so far.
        if self.cores[0]
            .current
            .as_ref()
            .is_some_and(|own| matches!(own.action, Action::Await(..) | Action::Observe(..)))
        {
            self.retry(CoreId::Ppe);
        }
    }

    pub(super) fn count_transfer(&mut self, spe: SpeId, is_proxy: bool) {
        let count = &mut self.spes[spe.index()].transfers;
        *count += 1;
        if is_proxy && self.setup.process.is_some() {
            self.process.noticed.get_or_insert((spe, Progress::Transfers(*count)));
        }
    }

    fn is_awaited(&self, lines: &Range<u32>) -> bool {
        self.process.awaited_lines.iter().any(|line| lines.contains(line))
    }

    pub(super) fn note_write_for_process(&mut self, writer: SpeId, lines: &Range<u32>) {
        let write = Some((writer, Progress::Transfers(self.spes[writer.index()].transfers)));
        self.process.last_write = write;
        if self.is_awaited(lines) {
            self.process.noticed = self.process.noticed.or(write);
        }
    }

    pub(super) fn tell_process(&mut self, reply: &mut Reply) {
        (self.process.noticed, self.process.alarm) = (None, None);
        if self.setup.process.is_none() {
            return;
        }
        self.process.awaited_lines.clear();
        self.process.roll_call = None;
        reply.parcel = self.process.parcel.take();
        let machine = &self.setup.machine;
        reply.spes.extend(self.spes.iter().map(|unit| SpeNews {
            is_started: unit.started,
            has_stopped: unit.stop.is_some(),
            has_transfers: !unit.queue.entries.is_empty() || unit.atomic.is_some(),
            outbound: unit.outbound.each_ref().map(|words| words.len() as u32),
            inbound_room: unit.inbound_room(&machine.spe),
            proxy_room: machine.mfc.proxy_queue_commands - unit.queue.proxy_commands() as u32,
            proxy_query: unit.proxy.query_mask,
            busy_proxy_tags: (unit.queue.busy_groups() >> 32) as u32,
            messages: unit.messages,
        }));
    }

    /// Ends the run if a command reaches memory that the process has not mapped.
    pub(super) fn check_mapped(&mut self, giver: CoreId, command: &Command, site: &Site) {
        let Some(regions) = &self.process.regions else { return };
        let wanted = if command.kind.is_get() { Rights::READ } else { Rights::WRITE };
        let mut pieces =
            command.pieces.iter().filter(|own| matches!(Place::of(own.remote), Place::Memory(_)));
        let Some((piece, at)) =
            pieces.find_map(|own| Some((own, regions.first_denied(own.remote_range(), wanted)?)))
        else {
            return;
        };
        let what = format!(
            "a {}-byte {} at effective address {}",
            piece.bytes,
            command.kind.name(),
            piece.remote
        );
        let is_near = regions.distance_past(at as u32).is_some_and(|past| past < FORGIVEN_BYTES);
        let cause = match regions.at(at) {
            _ if is_near && command.kind.is_get() => {
                "reads past the end of the program's memory, which Linux may or may not forgive; it gets zeros here, but check its size and the last turn of its loop"
            }
            Some((_, rights)) if rights.include(Rights::READ) => {
                "writes to constants or code, which Linux reports as a segmentation fault"
            }
            _ => NOT_MAPPED,
        };
        let mut fault = Fault::new(FaultKind::Address, format!("{what} {cause}")).placed(
            giver,
            Some(self.now),
            site,
        );
        if !is_near || !command.kind.is_get() {
            fault.remote = Some(piece.remote.0);
            self.end(Ending::Fault(self.with_likely_cause(fault)));
        } else if !self.process.overreads.contains(&site.key()) {
            self.process.overreads.push(site.key());
            self.warn(fault);
        }
    }

    /// Adds to a refused command what the PPE's side has to do with it.
    pub(super) fn with_likely_cause(&self, mut fault: Fault) -> Fault {
        let (Some(program), Some(regions), Some(address)) =
            (&self.setup.process, &self.process.regions, fault.remote)
        else {
            return fault;
        };
        let is_mapped = regions.at(address).is_some();
        if is_mapped && fault.kind == FaultKind::DmaAlignment && address % 16 != 0 {
            let name = program.symbols.name_data(LsAddr(address as u32));
            let place = name.map_or("on its heap or a stack".into(), |name| format!("`{name}`"));
            fault.message += &format!(
                ". On the PPE that is {place}: declare the buffer with __attribute__((aligned(128))) or get it from memalign, and give each SPE a share that is a multiple of 16 bytes"
            );
        } else if !is_mapped || fault.kind == FaultKind::DmaSize {
            fault.message += match (program.is_64_bit, fault.kind) {
                (true, _) => {
                    ". If the two sides share a structure, check its layout: a pointer or a `long` has 8 bytes in this 64-bit PPE program, and 4 on the SPU. Use `unsigned long long` for addresses on both sides, or build with -m32"
                }
                (false, FaultKind::DmaSize) => "",
                (false, _) => {
                    ". Check where the address came from: `argp` has 64 bits and is the second parameter of the SPU's `main`, and a pointer of the PPE means nothing until its structure's get has ended"
                }
            };
        }
        fault
    }
}
