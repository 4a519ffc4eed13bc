//! Loads and stores: protection, caches, reservations, and what the race checker is told.

use super::cpu::{Cpu, Flow};
use super::decoded::Decoded;
use super::exit::{DataAccess, Exit, READ, Trap, WRITE};
use crate::address_map::WINDOWS;
use crate::check::footprint::Use;
use crate::engines::ppe::issue::Unit;
use crate::isa::ppc::{Class, Data, resource};
use crate::{Activity, EffAddr, LINE_BYTES};

/// A scalar that crosses a multiple of this is left to microcode.
const SECTOR_BYTES: u32 = 32;

/// The bytes that an instruction touches.
#[derive(Clone, Copy)]
struct Span {
    /// The sum that an updating form keeps.
    sum: u64,
    first: u32,
    bytes: u32,
    /// Whether it is known to need no microcode.
    is_usual: bool,
}

impl Span {
    #[inline(always)]
    fn last(self) -> u32 {
        self.first + self.bytes - 1
    }
}

fn line_of(address: u32) -> u32 {
    address & !(LINE_BYTES - 1)
}

impl Cpu<'_> {
    /// When a load or store could issue, as far as its registers go.
    #[inline(always)]
    pub fn access_ready(&self, decoded: &Decoded) -> u64 {
        self.thread.sources_ready(&decoded.needs, self.core.config.address_lead_cycles)
    }

    #[inline(always)]
    pub fn address(&self, decoded: &Decoded) -> u64 {
        decoded.word.cut(decoded.addressing.sum(&self.context.registers, decoded.word))
    }

    /// The span of the usual access, which is aligned and allowed.
    #[inline(always)]
    fn locate_usual(&self, decoded: &Decoded, data: Data, need: u8) -> Option<Span> {
        let sum = self.address(decoded);
        let (first, bytes) = data.span(&self.context.registers, decoded.word, sum);
        let span = Span { sum, first: first as u32, bytes, is_usual: true };
        (first.is_multiple_of(bytes.into()) && self.allows(first, need)).then_some(span)
    }

    /// `None` if there are no bytes, and so the instruction is over.
    fn locate(&mut self, decoded: &Decoded, data: Data, need: u8) -> Flow<Option<Span>> {
        let (w, sum) = (decoded.word, self.address(decoded));
        let (first, bytes) = data.span(&self.context.registers, w, sum);
        if bytes == 0 {
            if need == READ && data == Data::Right {
                data.put(&mut self.context.registers, w, 0, 0);
            }
            self.issue(decoded);
            self.advance();
            return Ok(None);
        }
        if matches!(data, Data::Reserved(_)) && !first.is_multiple_of(bytes.into()) {
            return self.trap(Trap::Misaligned(first));
        }
        if !(self.allows(first, need) && self.allows(first + u64::from(bytes) - 1, need)) {
            return self.refuse(decoded, data, (first, bytes), need);
        }
        Ok(Some(Span { sum, first: first as u32, bytes, is_usual: false }))
    }

    #[cold]
    fn refuse<T>(&mut self, decoded: &Decoded, data: Data, span: (u64, u32), need: u8) -> Flow<T> {
        let (first, bytes) = span;
        let is_plain = !data.is_block() && !matches!(data, Data::Reserved(_));
        if !(is_plain && (WINDOWS..=(1 << 32) - u64::from(bytes)).contains(&first)) {
            let next_line = || line_of(first as u32 + bytes - 1).into();
            return self.deny(if self.allows(first, need) { next_line() } else { first }, need);
        }
        let address = first as u32;
        let value = || data.get(&self.context.registers, decoded.word, address);
        let stored = (need == WRITE).then(|| value() & u128::MAX >> (128 - 8 * bytes));
        self.core.clock.approach(self.access_ready(decoded));
        self.stop(Exit::Device { slot: self.slot, address, bytes, stored })
    }

    /// Finishes an access to a device, which takes a cycle of its own.
    pub fn finish_device_access(&mut self, decoded: &Decoded, data: Data, loaded: Option<u128>) {
        let sum = self.address(decoded);
        let (first, bytes) = data.span(&self.context.registers, decoded.word, sum);
        let span = Span { sum, first: first as u32, bytes, is_usual: false };
        let cycle = self.core.clock.issue(Unit::Memory, self.access_ready(decoded));
        self.core.clock.close();
        if let Some(loaded) = loaded {
            let value = loaded & u128::MAX >> (128 - 8 * bytes);
            data.put(&mut self.context.registers, decoded.word, span.first, value);
            self.thread.set_targets_ready(&decoded.needs, cycle + 1);
        }
        self.retire(decoded, span, cycle, loaded.is_none());
        self.advance();
    }

    #[inline(always)]
    fn retire(&mut self, decoded: &Decoded, span: Span, cycle: u64, writes: bool) {
        if decoded.addressing.updates {
            let ra = decoded.word.ra();
            self.context.registers.gpr[ra] = span.sum;
            let latency = self.core.config.integer_cycles;
            self.thread.set_ready(resource::GPR + ra as u8, cycle + u64::from(latency));
        }
        self.last_access = Some(DataAccess { address: span.first, bytes: span.bytes, writes });
    }

    #[inline(always)]
    fn record(&mut self, decoded: &Decoded, span: Span, kind: Use) {
        if let Some(recorder) = &mut self.recorder {
            let blamed = self.context.blamed_if(decoded.has_line);
            recorder.note(self.context.thread, span.first, span.bytes, kind, blamed);
        }
    }

    /// Microcode holds the pipeline from `cycle` on. Returns its last cycle.
    #[inline(always)]
    fn run_microcode(&mut self, decoded: &Decoded, data: Data, span: Span, cycle: u64) -> u64 {
        let crosses = span.first % SECTOR_BYTES + span.bytes > SECTOR_BYTES && data != Data::Zeros;
        if span.is_usual || decoded.class != Class::Microcode && !crosses {
            return cycle;
        }
        let words = if data.is_block() { span.bytes.div_ceil(4) } else { 0 };
        let config = &self.core.config;
        let length = config.microcode_cycles + words * config.microcode_word_cycles;
        self.core.clock.block_through(cycle + u64::from(length) - 1);
        self.core.clock.now()
    }

    /// Runs the usual load, which waits only for its address. It does nothing about any other.
    #[inline(always)]
    pub fn load_at_hand(&mut self, decoded: &Decoded, data: Data) -> bool {
        let Some(span) = self.locate_usual(decoded, data, READ) else { return false };
        let (core, thread, now) = (&*self.core, &mut *self.thread, self.core.clock.now());
        if !core.caches.is_at_hand(span.first, now)
            || core.stores.may_delay(span.first, now)
                && core.stores.forwarded(span.first, span.bytes) > now
        {
            return false;
        }
        let [.., base, index] = decoded.needs.sources;
        let lead = u64::from(core.config.address_lead_cycles);
        let cycle = core.clock.issue(Unit::Memory, thread.two_ready([base, index]) + lead);
        let arrives = cycle + u64::from(core.config.l1_cycles);
        thread.set_ready(decoded.needs.targets[0], arrives.saturating_sub(lead));
        self.finish_load(decoded, data, span, cycle);
        true
    }

    /// For a constant `data`, of an instruction that is not microcoded.
    #[inline(always)]
    pub fn load_quickly(&mut self, decoded: &Decoded, data: Data) -> Flow {
        match self.locate_usual(decoded, data, READ) {
            Some(span) => self.load_span(decoded, data, span),
            None => self.load(decoded, data),
        }
    }

    #[inline(never)]
    pub fn load(&mut self, decoded: &Decoded, data: Data) -> Flow {
        let Some(span) = self.locate(decoded, data, READ)? else { return Ok(()) };
        self.load_span(decoded, data, span)
    }

    #[inline(always)]
    fn load_span(&mut self, decoded: &Decoded, data: Data, span: Span) -> Flow {
        let reserves = matches!(data, Data::Reserved(_));
        let [.., base, index] = decoded.needs.sources;
        let lead = u64::from(self.core.config.address_lead_cycles);
        let ready = self.thread.two_ready([base, index]) + lead;
        let in_l1 = self.core.caches.in_l1(span.first);
        let there = if in_l1.is_some() { in_l1 } else { self.core.caches.in_l2(span.first, false) };
        let Some(there) = there else { return self.miss(span.first, ready) };
        let mut cycle = self.core.clock.issue(Unit::Memory, ready);
        let forwarded = self.core.stores.forwarded(span.first, span.bytes);
        if forwarded > cycle {
            self.pause(Activity::Dependency, forwarded);
            cycle = forwarded;
        }
        cycle = self.run_microcode(decoded, data, span, cycle);
        let config = &self.core.config;
        // Reservations are kept at the L2.
        let least = if in_l1.is_some() && !reserves { config.l1_cycles } else { config.l2_cycles };
        let arrives = there.max(cycle + u64::from(least));
        if in_l1.is_none() {
            self.core.caches.fill_l1(span.first, arrives);
        }
        if arrives > cycle + u64::from(config.l1_cycles) {
            self.core.clock.note_miss(arrives);
        }
        self.thread.set_ready(decoded.needs.targets[0], arrives.saturating_sub(lead));
        self.finish_load(decoded, data, span, cycle);
        Ok(())
    }

    #[inline(always)]
    fn finish_load(&mut self, decoded: &Decoded, data: Data, span: Span, cycle: u64) {
        let (w, reserves) = (decoded.word, matches!(data, Data::Reserved(_)));
        if data.is_block() {
            let block = &mut [0; LINE_BYTES as usize][..span.bytes as usize];
            self.memory.copy_out(EffAddr(span.first.into()), block);
            Data::put_block(&mut self.context.registers, w, block);
        } else {
            let value = self.memory.load_number(span.first, span.bytes);
            data.put(&mut self.context.registers, w, span.first, value);
        }
        if reserves {
            self.context.reservation = Some(line_of(span.first));
        }
        self.retire(decoded, span, cycle, false);
        self.record(decoded, span, if reserves { Use::Reserve } else { Use::Load });
        self.advance();
    }

    /// For a constant `data`, of an instruction that is not microcoded.
    #[inline(always)]
    pub fn store_quickly(&mut self, decoded: &Decoded, data: Data) -> Flow {
        match self.locate_usual(decoded, data, WRITE) {
            Some(span) => self.store_span(decoded, data, span),
            None => self.store(decoded, data),
        }
    }

    #[inline(never)]
    pub fn store(&mut self, decoded: &Decoded, data: Data) -> Flow {
        let Some(span) = self.locate(decoded, data, WRITE)? else { return Ok(()) };
        self.store_span(decoded, data, span)
    }

    #[inline(always)]
    fn store_span(&mut self, decoded: &Decoded, data: Data, span: Span) -> Flow {
        let (w, is_conditional) = (decoded.word, matches!(data, Data::Reserved(_)));
        let stores = !is_conditional || self.context.reservation == Some(line_of(span.first));
        let ready = self.access_ready(decoded);
        if stores && self.core.caches.in_l2(span.first, true).is_none() {
            return self.miss(span.first, ready);
        }
        let cycle = self.core.clock.issue(Unit::Memory, ready);
        let cycle = self.run_microcode(decoded, data, span, cycle);
        if is_conditional {
            self.context.reservation = None;
            self.context.registers.set_stored(stores);
            self.thread.set_ready(resource::CR, cycle + u64::from(self.core.config.l2_cycles));
            if !stores {
                self.advance();
                return Ok(());
            }
        }
        self.core.stores.note(span.first, span.bytes, cycle);
        if data.is_block() {
            let block = &mut [0; LINE_BYTES as usize][..span.bytes as usize];
            data.get_block(&self.context.registers, w, block);
            self.memory.copy_in(EffAddr(span.first.into()), block);
        } else {
            let value = data.get(&self.context.registers, w, span.first);
            self.memory.store_number(span.first, span.bytes, value);
        }
        if let Some(sibling) = &mut self.sibling {
            sibling.reservation.take_if(|line| (line_of(span.first)..=span.last()).contains(line));
        }
        self.retire(decoded, span, cycle, true);
        self.record(decoded, span, if is_conditional { Use::Conditional } else { Use::Store });
        self.advance();
        Ok(())
    }

    /// A hint never faults.
    pub fn prefetch(&mut self, decoded: &Decoded) -> Flow {
        let address = self.address(decoded);
        if self.allows(address, READ) && self.core.caches.in_l2(address as u32, false).is_none() {
            return self.miss(address as u32, self.thread.sources_ready(&decoded.needs, 0));
        }
        Ok(())
    }
}
