//! The processor as one running thread sees it.

use super::context::Context;
use super::decoded::Decoded;
use super::exit::{DataAccess, EXECUTE, Exit, PAGE_BYTES, PAGES, Trap};
use super::hardware::{Core, HardwareThread};
use crate::address_map::WINDOWS;
use crate::check::footprint::Recorder;
use crate::isa::ppc::{Class, Registers, Word};
use crate::{Activity, EffAddr, LINE_BYTES, MainMemory};

/// The interpreter must stop. The reason is in [`Cpu::exit`], so that the usual path carries little.
pub(super) struct Stopped;

pub(super) type Flow<T = ()> = Result<T, Stopped>;

pub(super) struct Cpu<'a> {
    pub slot: usize,
    pub context: &'a mut Context,
    /// What the other hardware thread runs.
    pub sibling: Option<&'a mut Context>,
    pub thread: &'a mut HardwareThread,
    pub other_thread: &'a mut HardwareThread,
    pub core: &'a mut Core,
    pub pages: &'a [u8; PAGES],
    pub memory: &'a MainMemory,
    pub recorder: Option<&'a mut Recorder>,
    /// No instruction follows one that takes the clock to this cycle.
    pub until: u64,
    pub last_access: Option<DataAccess>,
    pub exit: Exit,
    /// Whether a miss in `exit` is one of fetch.
    pub is_fetching: bool,
    /// The address that an `icbi` has just named.
    pub stale: Option<u32>,
}

impl Cpu<'_> {
    #[inline(always)]
    pub fn stop<T>(&mut self, exit: Exit) -> Flow<T> {
        std::hint::cold_path();
        self.exit = exit;
        Err(Stopped)
    }

    #[inline(always)]
    pub fn trap<T>(&mut self, cause: Trap) -> Flow<T> {
        self.stop(Exit::Trap { slot: self.slot, cause })
    }

    #[inline(always)]
    pub fn deny<T>(&mut self, address: u64, need: u8) -> Flow<T> {
        self.stop(Exit::Denied { slot: self.slot, address, need })
    }

    /// Whether an address is in main memory, on a page with the bit `need`.
    #[inline(always)]
    pub fn allows(&self, address: u64, need: u8) -> bool {
        address < WINDOWS && self.pages[(address / u64::from(PAGE_BYTES)) as usize] & need != 0
    }

    /// The miss leaves when the instruction's operands are `ready`.
    #[cold]
    pub fn miss(&mut self, address: u32, ready: u64) -> Flow {
        self.core.clock.approach(ready);
        let evicted = self.core.caches.make_room(address).map(|line| EffAddr(line.into()));
        self.stop(Exit::Miss { line: EffAddr((address & !(LINE_BYTES - 1)).into()), evicted })
    }

    /// The thread stands aside through a cycle, and leaves the core to the other.
    #[inline(always)]
    pub fn pause(&mut self, cause: Activity, through: u64) {
        match self.sibling {
            Some(_) => self.thread.pause(cause, through),
            None => self.core.clock.stall_until(cause, through),
        }
    }

    #[inline(always)]
    pub fn end_pause(&mut self) {
        let (through, cause) = self.thread.paused;
        self.core.clock.stall_until(cause, through);
    }

    /// Brings the next instruction's line from the caches, if they have it.
    #[inline(always)]
    pub fn try_fetch(&mut self) -> bool {
        let pc = self.context.registers.pc;
        let is_there = self.thread.fetched_line == pc / LINE_BYTES
            || self.core.caches.has_instructions(pc)
            || self.fetch_from_l2(pc);
        if is_there {
            self.thread.fetched_line = pc / LINE_BYTES;
        }
        is_there
    }

    #[cold]
    fn fetch_from_l2(&mut self, pc: u32) -> bool {
        let Some(there) = self.core.caches.in_l2(pc, false) else { return false };
        self.core.caches.fill_instructions(pc);
        let config = &self.core.config;
        let longer = u64::from(config.l2_cycles.saturating_sub(config.l1_cycles));
        self.pause(Activity::CacheMiss, there.max(self.core.clock.now() + longer));
        true
    }

    #[inline(always)]
    pub fn fetch(&mut self) -> Flow {
        let pc = self.context.registers.pc;
        if !self.allows(pc.into(), EXECUTE) {
            return self.deny(pc.into(), EXECUTE);
        }
        if !self.try_fetch() {
            self.is_fetching = true;
            return self.miss(pc, 0);
        }
        Ok(())
    }

    /// Issues an instruction that touches no memory, and returns its cycle.
    #[inline(always)]
    pub fn issue(&mut self, decoded: &Decoded) -> u64 {
        let cost = decoded.cost;
        let cycle = self.core.clock.issue(cost.unit, self.thread.sources_ready(&decoded.needs, 0));
        let latency = if cost.blocks { self.block(decoded, cycle) } else { cost.latency };
        self.thread.set_targets_ready(&decoded.needs, cycle + u64::from(latency));
        cycle
    }

    #[inline(always)]
    pub fn compute(&mut self, decoded: &Decoded, compute: fn(&mut Registers, Word)) {
        self.issue(decoded);
        self.advance();
        compute(&mut self.context.registers, decoded.word);
    }

    /// For an instruction that has one result and two sources at most, and blocks nothing.
    #[inline(always)]
    pub fn compute_simply(&mut self, decoded: &Decoded, compute: fn(&mut Registers, Word)) {
        let (cost, [a, b, ..]) = (decoded.cost, decoded.needs.sources);
        let (thread, registers) = (&mut *self.thread, &mut self.context.registers);
        let cycle = self.core.clock.issue(cost.unit, thread.two_ready([a, b]));
        thread.set_ready(decoded.needs.targets[0], cycle + u64::from(cost.latency));
        registers.pc += 4;
        compute(registers, decoded.word);
    }

    #[inline(never)]
    fn block(&mut self, decoded: &Decoded, cycle: u64) -> u32 {
        let mut latency = decoded.cost.latency;
        if matches!(decoded.class, Class::Divide | Class::LongDivide) {
            latency = latency.min(self.core.config.divide_cycles + self.quotient_bits(decoded));
        }
        let last = cycle + u64::from(latency) - 1;
        match decoded.class {
            Class::Barrier => self.pause(Activity::Dependency, last),
            _ => self.core.clock.block_through(last),
        }
        latency
    }

    /// The divider stops early when the quotient is short.
    fn quotient_bits(&self, decoded: &Decoded) -> u32 {
        let (w, gpr) = (decoded.word, &self.context.registers.gpr);
        let is_signed = w.field(6, 1) != 0;
        let [dividend, divisor] = [gpr[w.ra()], gpr[w.rb()]].map(|value| {
            let top = (value << if decoded.class == Class::Divide { 32 } else { 0 }) as i64;
            if is_signed { top.unsigned_abs() } else { top as u64 }.leading_zeros()
        });
        (divisor + 1).saturating_sub(dividend)
    }

    #[inline(always)]
    pub fn advance(&mut self) {
        self.context.registers.pc += 4;
    }
}
