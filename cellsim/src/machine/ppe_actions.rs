//! What the PPE's actions do, and when it may go on.

use super::job::Job;
use super::kernel::Kernel;
use super::request::Request;
use crate::check::order::{Agent, Carrier};
use crate::event::{Action, Answer, WideSpeSet};
use crate::{CoreId, Cycle, Cycles, EffAddr, LINE_BYTES, SpeId, register};

const PPE: Agent = Agent::Core(CoreId::Ppe);

impl Kernel {
    /// The answer and the time at which it is given, or `None` while the PPE must wait.
    pub(super) fn attempt_on_ppe(&mut self, request: &mut Request) -> Option<(Answer, Cycle)> {
        let machine = &self.setup.machine;
        let (now, read) = (self.now, Cycles::from(machine.ppe.spe_read_cycles));
        let write = Cycles::from(machine.ppe.spe_write_cycles);
        match request.action {
            // Sending and receiving read the mailbox status first.
            Action::Send(spe, word) => {
                match self.spes[spe.index()].inbound_room(&machine.spe) {
                    0 => return None,
                    1 => self.order(|order| order.found_room(PPE, Carrier::Inbound(spe))),
                    _ => {}
                }
                self.schedule(
                    now + read + write,
                    Job::WriteRegister(spe, register::INBOUND_MAILBOX, word),
                );
                Some((Answer::Done, now + read + write))
            }
            ref action if let Some((mail, room)) = action.watched() => self.receive(mail, room),
            Action::WriteRegister(spe, offset, word) => {
                self.schedule(now + write, Job::WriteRegister(spe, offset, word));
                Some((Answer::Done, now + write))
            }
            Action::ReadRegister(spe, offset) => {
                let word = self.read_register((CoreId::Ppe, PPE), spe, offset, &request.site);
                Some((Answer::Word(word), now + read))
            }
            Action::Start(spe) => {
                self.order(|order| order.follows(CoreId::Spe(spe), CoreId::Ppe));
                let unit = &mut self.spes[spe.index()];
                (unit.started, unit.parcel) = (true, request.notes.parcel.take());
                self.retry(CoreId::Spe(spe));
                Some((Answer::Done, now + write))
            }
            Action::Join => self.join(WideSpeSet::first(self.spes.len())),
            Action::Miss { line, evicted } => self.miss(line, evicted, request.at),
            _ => self.attempt_for_process(request),
        }
    }

    fn receive(&mut self, mail: WideSpeSet, room: WideSpeSet) -> Option<(Answer, Cycle)> {
        let machine = &self.setup.machine;
        let read = Cycles::from(machine.ppe.spe_read_cycles);
        let letters =
            mail.iter().filter_map(|spe| Some((self.spes[spe.index()].oldest_letter()?, spe)));
        if let Some(((_, mailbox), spe)) = letters.min() {
            let word = self.collect(PPE, spe, mailbox)?;
            self.retry(CoreId::Spe(spe));
            return Some((Answer::Mail(spe, word), self.now + read + read));
        }
        let has_room = |spe: SpeId| self.spes[spe.index()].inbound_room(&machine.spe) > 0;
        if let Some(spe) = room.iter().find(|&spe| has_room(spe) && !self.is_inactive(spe)) {
            return Some((Answer::Room(spe), self.now));
        }
        self.join(WideSpeSet(mail.0 | room.0))
    }

    fn join(&mut self, spes: WideSpeSet) -> Option<(Answer, Cycle)> {
        spes.iter().all(|spe| self.is_inactive(spe)).then_some(())?;
        self.order(|order| {
            spes.iter().for_each(|spe| order.follows(CoreId::Ppe, CoreId::Spe(spe)))
        });
        Some((Answer::Done, self.now))
    }

    pub(super) fn ppe_writes_register(&mut self, spe: SpeId, offset: u32, word: u32) {
        self.write_register((CoreId::Ppe, PPE), spe, offset, word);
    }

    /// The PPE stores without telling the kernel, so reserved lines are compared when it acts, and
    /// before a conditional put.
    pub(super) fn notice_ppe_stores(&mut self) {
        for spe in SpeId::first(self.spes.len()) {
            let Some(held) = &self.spes[spe.index()].reservation else { continue };
            let (line, mut bytes) = (held.line, [0; LINE_BYTES as usize]);
            self.setup.memory.copy_out(EffAddr(line.into()), &mut bytes);
            if bytes != held.bytes {
                self.spes[spe.index()].lose_lines(line..line + 1);
                self.retry(CoreId::Spe(spe));
            }
        }
    }
}
