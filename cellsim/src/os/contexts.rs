//! SPE contexts: libspe2's system call, and which context has which SPE.

use super::call::{Call, DONE, Outcome};
use super::records::{ContextId, Destination, SpeContext, Then, Wait};
use super::state::Linux;
use crate::engines::code::files::Errno;
use crate::engines::code::host::descriptors::Served;
use crate::engines::code::image::Image;
use crate::engines::code::launch::Launch;
use crate::engines::code::tenancy::{PRINTED, Start, Stopped};
use crate::event::{Action, Lull};
use crate::isa::Quad;
use crate::machine::request::{Parcel, Unread};
use crate::{FaultKind, LsAddr, SpeId, ThreadId, register};
use std::sync::Arc;

const MOST_CONTEXTS: usize = 1024;
const MAX_ELF_BYTES: u64 = 64 << 20;
/// So many programs are remembered, so that each is read once.
const MOST_PROGRAMS: usize = 32;
/// The race checker's meeting places for contexts come after those for threads.
const FIRST_MEETING: u32 = 1 << 16;

impl Linux {
    pub(super) fn context(&mut self, id: ContextId) -> Result<&mut SpeContext, Errno> {
        self.contexts.get_mut(&id).ok_or(Errno::NO_PROCESS)
    }

    /// The thread that later moves a context to an SPE passes on what this one has left for it.
    pub(super) fn meet_at_context(&mut self, id: ContextId) {
        self.meet_at(FIRST_MEETING + id.0 % FIRST_MEETING);
    }

    /// An SPE that nobody has or, failing that, one whose context can do without it.
    fn spare_spe(&self, may_evict: bool) -> Option<SpeId> {
        let owner = |spe: &SpeId| self.contexts.get(&self.spes[spe.index()].owner?);
        let can_move = |spe: &SpeId| owner(spe).is_some_and(|own| !own.is_pinned && !own.is_busy);
        let spes = SpeId::first(self.spes.len());
        let idle = spes
            .clone()
            .filter(can_move)
            .min_by_key(|spe| !owner(spe).is_some_and(|own| own.is_warm));
        spes.clone().find(|spe| owner(spe).is_none()).or(idle.filter(|_| may_evict))
    }

    /// Whether the thread that has waited with this ticket is the next to have an SPE.
    pub(super) fn may_have_spe(&self, ticket: u64) -> bool {
        let mut waiting = self.threads.iter().filter(|own| matches!(own.wait, Some(Wait::FreeSpe)));
        self.spare_spe(true).is_some() && waiting.all(|own| own.ticket >= ticket)
    }

    /// The context's SPE. It is given one if it has none, and there is one to spare.
    pub(super) fn bind(&mut self, id: ContextId, may_evict: bool) -> Result<Option<SpeId>, Errno> {
        if let Some(spe) = self.context(id)?.spe {
            return Ok(Some(spe));
        }
        let Some(spe) = self.spare_spe(may_evict) else { return Ok(None) };
        self.meet_at_context(id);
        self.context_changes += 1;
        let (size, context) = (self.machine.local_store_bytes(), self.context(id)?);
        (context.spe, context.is_warm, context.is_known) = (Some(spe), false, false);
        let (mut store, signal_or_mask) =
            (std::mem::take(&mut context.local_store), context.signal_or_mask);
        let mail = std::mem::take(&mut context.unread.inbound).into_iter();
        let signals = std::mem::take(&mut context.unread.signals).into_iter();
        let slot = &mut self.spes[spe.index()];
        let (evicted, was_used) =
            (slot.owner.replace(id), std::mem::replace(&mut slot.was_used, true));

        self.ask(Action::Assign { spe, signal_or_mask }).then =
            evicted.map_or(Then::Nothing, Then::KeepUnread);
        if let Some(evicted) = evicted {
            self.context(evicted)?.spe = None;
            let whole = Action::Access { spe, address: LsAddr(0), bytes: size, writes: false };
            self.ask(whole).then = Then::KeepStore(evicted);
        }
        if was_used || !store.is_empty() {
            store.resize(size as usize, 0);
            self.write_store(spe, LsAddr(0), store);
        }
        let signals = [register::SIGNAL_1, register::SIGNAL_2].into_iter().zip(signals);
        let words = mail.map(|word| (register::INBOUND_MAILBOX, Some(word))).chain(signals);
        for (offset, word) in words {
            word.into_iter()
                .for_each(|word| _ = self.ask(Action::WriteRegister(spe, offset, word)));
        }
        Ok(Some(spe))
    }

    pub(super) fn write_store(&mut self, spe: SpeId, address: LsAddr, data: Vec<u8>) {
        let bytes = data.len() as u32;
        self.ask(Action::Access { spe, address, bytes, writes: true }).data = data;
    }

    pub(super) fn keep_unread(&mut self, id: ContextId, unread: Unread) {
        self.meet_at_context(id);
        let Ok(context) = self.context(id) else { return };
        let own = &mut context.unread;
        own.outbound.iter_mut().zip(unread.outbound).for_each(|(old, new)| old.extend(new));
        (own.inbound, own.signals) = (unread.inbound, unread.signals);
    }

    pub(super) fn reap_if_stopped(&mut self, thread: ThreadId, id: ContextId) {
        let spe = self.contexts.get(&id).and_then(|context| context.spe);
        if let Some(spe) = spe.filter(|spe| self.news[spe.index()].has_stopped) {
            self.current = thread;
            self.ask(Action::Reap(spe)).then = Then::EndRun(id);
        }
    }

    /// The current thread's SPU has stopped.
    pub(super) fn end_run(&mut self, id: ContextId, code: u32, parcel: Option<Parcel>) {
        let stopped = parcel.and_then(|own| own.downcast::<Stopped>().ok());
        let (Some(Wait::Stop(_, block)), Some(stopped), Ok(context)) =
            (self.thread(self.current).wait.clone(), stopped, self.context(id))
        else {
            return;
        };
        context.printed.iter_mut().zip(&stopped.printed).for_each(|(old, new)| old.extend(new));
        // After input, output and a callback, libspe2 runs it again.
        (context.is_running, context.is_busy) = (false, code >= PRINTED || code >> 8 == 0x21);
        (context.stop_code, context.stopped) = (code, Some(Arc::clone(&stopped)));
        self.context_changes += 1;
        let stored = self.store(block, &stopped.next_pc.to_be_bytes());
        self.wake(self.current, Some(stored.map(|()| code.into())));
    }
}

impl Call<'_> {
    pub(super) fn spe_call(&mut self, operation: u64) -> Outcome {
        let [_, a, b, c, ..] = self.arguments;
        let id = ContextId(a as u32);
        if matches!(operation, 1..=4 | 8 | 10) {
            self.linux.context_changes += 1;
        }
        match operation {
            0 => self.information(a),
            1 => self.create(a as u32 & 3),
            2 if self.linux.context(id)?.is_running => Err(Errno::AGAIN.into()),
            2 => {
                let spe = self.linux.contexts.remove(&id).and_then(|context| context.spe);
                spe.into_iter().for_each(|spe| self.linux.spes[spe.index()].owner = None);
                DONE
            }
            3 => self.load_program(id, b, c),
            4 => self.run(id, b),
            5 => self.take_output(id, usize::from(b == 2), c),
            6 => {
                let Some(spe) = self.linux.bind(id, true)? else { return self.await_spe() };
                self.linux.context(id)?.is_pinned |= b != 0;
                Ok(Some(spe.local_store_window().0 >> 12))
            }
            7 | 8 if register::is_proxy(b as u32) && self.linux.bind(id, true)?.is_none() => {
                self.await_spe()
            }
            7 => {
                self.linux.context(id)?;
                self.only_asks = true;
                self.linux.read_register(
                    self.slot,
                    id,
                    b as u32,
                    Destination::Memory(c),
                    self.code,
                );
                self.linux.store(c, &self.linux.peek(c, 4)).map(|()| Some(0)).map_err(Into::into)
            }
            8 => self
                .linux
                .write_register(id, b as u32, c as u32)
                .map(|()| Some(0))
                .map_err(Into::into),
            9 => self.await_events(a, b, c as i32),
            10 => {
                self.linux.context(id)?.own_bit = b != 0;
                DONE
            }
            11 => {
                let input = self.linux.load(b, c as usize)?;
                self.linux.context(id)?.input = Some(input.into());
                DONE
            }
            _ => Err(Errno::INVALID.into()),
        }
    }

    pub(super) fn timebase_hertz(&self) -> u64 {
        let clock = &self.linux.machine.clock;
        (clock.core_ghz * 1e9 / clock.timebase_cycles).round() as u64
    }

    fn information(&mut self, what: u64) -> Outcome {
        let machine = &self.linux.machine;
        self.only_asks = true;
        Ok(Some(match what {
            0 | 1 => self.linux.spes.len() as u64,
            2 => machine.chips.count.into(),
            3 => machine.local_store_bytes().into(),
            4 => self.timebase_hertz(),
            5 => (machine.clock.core_ghz * 1e3).round() as u64,
            _ => return Err(Errno::INVALID.into()),
        }))
    }

    fn create(&mut self, signal_or_mask: u32) -> Outcome {
        if self.linux.contexts.len() == MOST_CONTEXTS {
            let why = format!(
                "the program has {MOST_CONTEXTS} SPE contexts already, which is the limit; destroy each when it has run"
            );
            return Err(self.refuse(FaultKind::Program, why));
        }
        let (now, os) = (self.linux.now(), &self.linux.machine.os);
        let ready = *self.linux.contexts_from.get_or_insert(now + os.first_context_cycles.into());
        self.cycles += ready.0.saturating_sub(now.0) + u64::from(os.new_context_cycles);
        self.linux.last_context += 1;
        let id = ContextId(self.linux.last_context);
        self.linux.contexts.insert(id, SpeContext { signal_or_mask, ..SpeContext::default() });
        self.linux.bind(id, false)?;
        Ok(Some(id.0.into()))
    }

    fn read_program(&mut self, address: u64, bytes: u64) -> Served<Arc<Image>> {
        let elf = self.linux.load(address, bytes.min(MAX_ELF_BYTES) as usize)?;
        if let Some((_, image)) = self.linux.programs.iter().find(|known| *known.0 == elf) {
            return Ok(Arc::clone(image));
        }
        let host = self.linux.process.host.as_ref().ok_or(Errno::NOT_EXECUTABLE)?;
        let image = host.read_spu_program(&elf).map_err(|why| {
            self.linux.warn_once("spe_program_load", format!("`spe_program_load` fails: {why}"));
            Errno::NOT_EXECUTABLE
        })?;
        self.linux.programs.truncate(MOST_PROGRAMS - 1);
        self.linux.programs.insert(0, (elf.into(), Arc::clone(&image)));
        Ok(image)
    }

    fn load_program(&mut self, id: ContextId, address: u64, bytes: u64) -> Outcome {
        let (spe, size) = (self.linux.context(id)?.spe, self.linux.machine.local_store_bytes());
        let image = self.read_program(address, bytes)?;
        if image.end().0 > size {
            let why = format!(
                "the SPU program ends at {}, but the local store has {size} bytes; shrink it, or raise spe.local_store_kib{}",
                image.end(),
                image.map()
            );
            return Err(self.refuse(FaultKind::LocalStoreOverflow, why));
        }
        let context = self.linux.context(id)?;
        if context.is_running {
            return Err(Errno::AGAIN.into());
        }
        (context.image, context.stopped, context.is_known) = (Arc::clone(&image), None, false);
        for section in image.sections.iter().filter(|section| !section.bytes.is_empty()) {
            self.charge_copy(section.bytes.len());
            if let Some(spe) = spe {
                self.linux.write_store(spe, section.address, section.bytes.clone());
                continue;
            }
            let store = &mut self.linux.context(id)?.local_store;
            store.resize(size as usize, 0);
            store[section.address.0 as usize..][..section.bytes.len()]
                .copy_from_slice(&section.bytes);
        }
        Ok(Some(image.entry.0.into()))
    }

    fn await_spe(&mut self) -> Outcome {
        self.again()?;
        self.block(Wait::FreeSpe, None)
    }

    fn run(&mut self, id: ContextId, block: u64) -> Outcome {
        let bytes = self.linux.load(block, 56)?;
        if self.linux.context(id)?.is_running {
            return Err(Errno::AGAIN.into());
        }
        let Some(spe) = self.linux.bind(id, true)? else { return self.await_spe() };
        let (os, context) = (self.linux.machine.os.clone(), self.linux.context(id)?);
        context.is_busy = true;
        let switch = if std::mem::replace(&mut context.is_warm, true) {
            0
        } else {
            os.context_switch_cycles
        };
        if !self.has_paid(os.start_cycles + switch) {
            return self.again();
        }
        let (files, warn_unaligned) =
            (self.linux.process.files.clone(), self.linux.process.warn_unaligned);
        let context = self.linux.context(id)?;
        let launch = Launch { files, warn_unaligned, ..Launch::new(Arc::clone(&context.image)) };
        let (words, quads) = (bytes.as_chunks::<4>().0, bytes[8..].as_chunks::<16>().0);
        let start = Start {
            program: (!std::mem::replace(&mut context.is_known, true)).then_some(launch),
            saved: context.stopped.clone(),
            next_pc: u32::from_be_bytes(words[0]),
            input: context.input.take(),
            calls_back: words[1][1] != 0,
            arguments: (words[1][0] != 0)
                .then(|| [0, 1, 2].map(|index| Quad::from_u128(u128::from_be_bytes(quads[index])))),
        };
        context.is_running = true;
        self.linux.ask(Action::Start(spe)).parcel = Some(Arc::new(start));
        self.block(Wait::Stop(id, block), None)
    }

    fn take_output(&mut self, id: ContextId, stream: usize, buffer: u64) -> Outcome {
        let [address, room] = self.linux.load_numbers(buffer, self.linux.word_bytes())?;
        let printed = &mut self.linux.context(id)?.printed[stream];
        let bytes: Vec<u8> = printed.drain(..printed.len().min(room as usize)).collect();
        self.linux.store(address, &bytes)?;
        self.charge_copy(bytes.len());
        Ok(Some(bytes.len() as u64))
    }

    fn await_events(&mut self, list: u64, count: u64, milliseconds: i32) -> Outcome {
        let mut wanted = Vec::new();
        for index in 0..count.min(8 * MOST_CONTEXTS as u64) {
            let [id, bits] = self.linux.load_numbers(list + 12 * index, 4)?;
            let spe = self.linux.context(ContextId(id as u32))?.spe;
            self.linux.note_poll(self.slot, spe, Lull::Mail);
            wanted.push((ContextId(id as u32), bits as u32));
        }
        if milliseconds == 0 || self.linux.is_any_ready(&wanted) {
            self.only_asks = true;
            return Ok(Some(self.linux.report_events(list, &wanted)?));
        }
        self.block(Wait::Events(list, wanted), self.milliseconds(milliseconds))
    }
}
