//! An SPE's problem-state registers, which the PPE and other SPEs' transfers read and write.

use super::kernel::Kernel;
use crate::check::order::{Agent, Carrier};
use crate::{CoreId, Fault, FaultKind, Site, SpeId, register};

/// A core, and the instruction or command by which it reaches a register.
pub(super) type Caller = (CoreId, Agent);

impl Kernel {
    pub(super) fn collect(&mut self, reader: Agent, spe: SpeId, mailbox: usize) -> Option<u32> {
        let word = self.spes[spe.index()].collect(mailbox)?;
        self.last_change = self.now;
        self.order(|order| order.received(reader, Carrier::Outbound(spe, mailbox)));
        Some(word)
    }

    pub(super) fn read_register(
        &mut self,
        caller: Caller,
        spe: SpeId,
        offset: u32,
        site: &Site,
    ) -> u32 {
        let (unit, reader) = (&self.spes[spe.index()], caller.1);
        let word = match offset {
            register::OUTBOUND_MAILBOX => self.collect(reader, spe, 0),
            register::INTERRUPT_MAILBOX => self.collect(reader, spe, 1),
            register::MAILBOX_STATUS => {
                let [ordinary, interrupting] =
                    unit.outbound.each_ref().map(|words| words.len() as u32);
                let room = unit.inbound_room(&self.setup.machine.spe);
                self.order(|order| {
                    (0..2)
                        .for_each(|mailbox| order.counted(reader, Carrier::Outbound(spe, mailbox)));
                    order.found_room(reader, Carrier::Inbound(spe));
                });
                Some(interrupting << 16 | room << 8 | ordinary)
            }
            register::SIGNAL_1 | register::SIGNAL_2 => {
                let signal = usize::from(offset == register::SIGNAL_2);
                let word = unit.signals[signal];
                self.order(|order| {
                    order.counted(reader, Carrier::Signal(spe, signal));
                    order.found_room(reader, Carrier::Signal(spe, signal));
                });
                word
            }
            _ => self.read_proxy_register(caller, spe, offset, site),
        };
        self.retry(CoreId::Spe(spe));
        word.unwrap_or(0)
    }

    pub(super) fn write_register(
        &mut self,
        (writer, agent): Caller,
        spe: SpeId,
        offset: u32,
        word: u32,
    ) {
        let (unit, config) = (&mut self.spes[spe.index()], &self.setup.machine.spe);
        self.last_change = self.now;
        match offset {
            register::SIGNAL_1 | register::SIGNAL_2 => {
                let signal = usize::from(offset == register::SIGNAL_2);
                unit.signal(signal, word, config);
                self.order(|order| order.sent(agent, Carrier::Signal(spe, signal), false));
            }
            register::INBOUND_MAILBOX => {
                let lost = unit.post(word, config);
                if let Some(lost) = lost {
                    let message = format!(
                        "{writer}, cycle {}: {word:#x} was written to the full inbound mailbox of \
                         {spe}, and {lost:#x} is lost; the mailbox holds {} words, so check its \
                         status for room first",
                        self.now, config.inbound_mailbox_words
                    );
                    self.warn(Fault::new(FaultKind::MailboxOverwrite, message).of_core(writer));
                }
                self.order(|order| order.sent(agent, Carrier::Inbound(spe), lost.is_some()));
            }
            _ => unit.proxy.set(offset, word),
        }
        self.wake(spe);
    }
}
