//! An SPE context's registers and local store, as the PPE reaches them.

use super::records::{ContextId, Destination, SpeContext, Then};
use super::state::Linux;
use crate::address_map::Place;
use crate::engines::code::files::Errno;
use crate::engines::ppe::code::Code;
use crate::event::{Action, Lull};
use crate::machine::mapping::Rights;
use crate::machine::request::SpeNews;
use crate::{EffAddr, FaultKind, register};

const SPU_STATUS: u32 = 0x4024;
const NEXT_PC: u32 = 0x4034;

/// The mailbox that a register reads.
fn mailbox(offset: u32) -> Option<usize> {
    [register::OUTBOUND_MAILBOX, register::INTERRUPT_MAILBOX].iter().position(|own| *own == offset)
}

fn signal(offset: u32) -> Option<usize> {
    [register::SIGNAL_1, register::SIGNAL_2].iter().position(|own| *own == offset)
}

impl Linux {
    /// How things stand for a context, with or without an SPE.
    fn news_of(&self, context: &SpeContext) -> SpeNews {
        let mut news = context.spe.map_or_else(
            || SpeNews {
                inbound_room: self.machine.spe.inbound_mailbox_words
                    - context.unread.inbound.len() as u32,
                proxy_room: self.machine.mfc.proxy_queue_commands,
                ..SpeNews::default()
            },
            |spe| self.news[spe.index()],
        );
        (0..2).for_each(|own| news.outbound[own] += context.unread.outbound[own].len() as u32);
        news
    }

    /// The bits of libspe2's wait that hold. A context that is gone ends every wait.
    fn readiness(&self, id: ContextId) -> u32 {
        let Some(context) = self.contexts.get(&id) else { return u32::MAX };
        let news = self.news_of(context);
        let idle = news.proxy_query & !news.busy_proxy_tags;
        let conditions = [
            news.outbound[0] > 0,
            news.outbound[1] > 0,
            news.inbound_room > 0,
            idle != 0,
            idle == news.proxy_query,
            news.proxy_room > 0,
            context.own_bit,
        ];
        conditions.iter().rev().fold(0, |bits, holds| bits << 1 | u32::from(*holds))
    }

    pub(super) fn is_any_ready(&self, wanted: &[(ContextId, u32)]) -> bool {
        wanted.iter().any(|(id, bits)| self.readiness(*id) & bits != 0)
    }

    /// Fills in the list of a wait, and gives how many of its contexts are ready.
    pub(super) fn report_events(
        &mut self,
        list: u64,
        wanted: &[(ContextId, u32)],
    ) -> Result<u64, Errno> {
        let mut count = 0;
        for (address, (id, bits)) in (list + 8..).step_by(12).zip(wanted) {
            let ready = self.readiness(*id) & bits;
            self.store(address, &ready.to_be_bytes())?;
            count += u64::from(ready != 0);
        }
        Ok(count)
    }

    pub(super) fn read_register(
        &mut self,
        slot: usize,
        id: ContextId,
        offset: u32,
        to: Destination,
        code: &mut Code,
    ) {
        let Some(context) = self.contexts.get(&id) else { return };
        let (spe, news) = (context.spe, self.news_of(context));
        let kept = context.unread.outbound.each_ref().map(|words| words.len() as u32);
        self.note_poll(slot, spe, if register::is_proxy(offset) { Lull::Dma } else { Lull::Mail });
        let Ok(context) = self.context(id) else { return };
        let word = match (offset, spe) {
            (SPU_STATUS, _) if context.is_running => 1,
            (SPU_STATUS, _) => context.stopped.as_ref().map_or(0, |_| context.stop_code << 16 | 2),
            (NEXT_PC, _) => context.stopped.as_ref().map_or(0, |stopped| stopped.next_pc),
            _ if let Some(word) =
                mailbox(offset).and_then(|own| context.unread.outbound[own].pop_front()) =>
            {
                self.context_changes += 1;
                self.meet_at_context(id);
                word
            }
            (_, Some(spe)) => {
                if mailbox(offset).is_some() {
                    self.rely_on_mail(spe);
                }
                let more =
                    if offset == register::MAILBOX_STATUS { kept[1] << 16 | kept[0] } else { 0 };
                return self.ask(Action::ReadRegister(spe, offset)).then = Then::Deliver(to, more);
            }
            (register::MAILBOX_STATUS, None) => kept[1] << 16 | news.inbound_room << 8 | kept[0],
            _ => signal(offset).and_then(|own| context.unread.signals[own]).unwrap_or(0),
        };
        self.deliver(to, word, code);
    }

    pub(super) fn write_register(
        &mut self,
        id: ContextId,
        offset: u32,
        word: u32,
    ) -> Result<(), Errno> {
        let (words, context) = (self.machine.spe.inbound_mailbox_words as usize, self.context(id)?);
        if let Some(spe) = context.spe {
            if offset == register::INBOUND_MAILBOX {
                self.rely_on_mail(spe);
            }
            self.ask(Action::WriteRegister(spe, offset, word));
        } else if let Some(own) = signal(offset) {
            let kept =
                context.unread.signals[own].filter(|_| context.signal_or_mask >> own & 1 == 1);
            context.unread.signals[own] = Some(word | kept.unwrap_or(0));
            self.meet_at_context(id);
        } else if offset == register::INBOUND_MAILBOX {
            context.unread.inbound.truncate(words - 1);
            context.unread.inbound.push_back(word);
            self.meet_at_context(id);
        }
        self.look_soon();
        Ok(())
    }

    /// A load or a store in the window of an SPE.
    pub(super) fn access_device(
        &mut self,
        slot: usize,
        address: u32,
        bytes: u32,
        stored: Option<u128>,
        code: &mut Code,
    ) {
        let place = Place::of(EffAddr(address.into()));
        let owner = match place {
            Place::Store(spe, _) | Place::Register(spe, _) => {
                self.spes.get(spe.index()).and_then(|own| own.owner)
            }
            Place::Memory(_) => None,
        };
        let data = stored.map(|value| value.to_be_bytes()[16 - bytes as usize..].to_vec());
        let is_read_register = matches!(place, Place::Register(..)) && data.is_none();
        if !is_read_register {
            self.note_effect(slot);
        }
        match (place, owner, data) {
            (Place::Store(spe, at), Some(_), data)
                if at.0 + bytes <= self.machine.local_store_bytes() =>
            {
                match data {
                    Some(data) => self.write_store(spe, at, data),
                    None => {
                        self.ask(Action::Access { spe, address: at, bytes, writes: false }).then =
                            Then::LoadBytes(slot)
                    }
                }
            }
            (Place::Register(_, offset), Some(id), None) if bytes == 4 => {
                self.read_register(slot, id, offset, Destination::Load(slot), code)
            }
            (Place::Register(_, offset), Some(id), Some(data)) if bytes >= 4 => {
                for (offset, word) in (offset..).step_by(4).zip(data.as_chunks().0) {
                    _ = self.write_register(id, offset, u32::from_be_bytes(*word));
                }
            }
            (Place::Register(_, offset), Some(_), _) => {
                let why = format!(
                    "bus error: register {offset:#x} of an SPE takes 4 bytes, not {bytes}; use an `unsigned int`"
                );
                return self.fail(FaultKind::Address, why);
            }
            _ => {
                return self.segmentation_fault(
                    address.into(),
                    stored.map_or(Rights::READ, |_| Rights::WRITE),
                );
            }
        }
        if stored.is_some() {
            self.end_device_access(slot, 0, code);
        }
    }

    pub(super) fn end_device_access(&mut self, slot: usize, loaded: u128, code: &mut Code) {
        self.processor.complete_device_access(code, &self.memory, slot, loaded);
        self.processor.last_access = None;
        self.after_step(slot);
    }
}
