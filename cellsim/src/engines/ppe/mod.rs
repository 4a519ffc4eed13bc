//! The PPE's timing: in-order issue of two instructions a cycle, caches and a branch predictor.
//!
//! It is coarser than the SPU's. This file applies it to a Rust program, which has one hardware
//! thread and no instructions to fetch. `code` applies the same parts to PowerPC code.

mod cache;
pub(crate) mod code;
mod issue;
pub(crate) mod port;
mod predictor;
mod stores;

use crate::engines::outbox::TICK;
use crate::engines::unwinding::abandon;
use crate::event::{Action, Answer};
use crate::isa::{Class, Op};
use crate::machine::request::Reply;
use crate::program::backend::{Timing, latest};
use crate::site::source_key;
use crate::{Activity, CoreId, Cycle, EffAddr, Fault, LINE_BYTES, Site, config};
use cache::Caches;
use issue::{Issue, Unit};
use port::Port;
use predictor::Predictor;
use rustc_hash::FxHashMap;
use std::cell::{Cell, RefCell};
use std::panic::Location;
use stores::RecentStores;

/// How many VMX instructions do the job of an SPU instruction that VMX lacks.
/// `docs/model.md` lists each sequence.
#[inline(always)]
fn vmx_length(op: Op) -> u32 {
    match op {
        Op::Cntb | Op::Gb | Op::Gbh | Op::Gbb | Op::Clz => 5,
        Op::Orx | Op::Fsm | Op::Fsmh | Op::Fsmb => 4,
        Op::Absdb | Op::Sumb | Op::Addx | Op::Sfx | Op::Cgx | Op::Bgx => 3,
        Op::Nand | Op::Orc | Op::Eqv | Op::Mpya | Op::Mpyh => 2,
        _ => 1,
    }
}

pub struct PpeCore<'p> {
    clock: Issue,
    /// Numbers the branches as they are first met, so that moving a line of source moves no cycle.
    branches: RefCell<FxHashMap<u32, u32>>,
    recent_branches: [Cell<(u32, u32)>; 256],
    predictor: Predictor,
    stores: RecentStores,
    caches: RefCell<Caches>,
    next_tick: Cell<u64>,
    pub(crate) port: Port<'p>,
    config: config::Ppe,
}

impl<'p> PpeCore<'p> {
    pub(crate) fn new(config: &config::Ppe, port: Port<'p>) -> Self {
        PpeCore {
            clock: Issue::default(),
            branches: RefCell::default(),
            recent_branches: [const { Cell::new((0, 0)) }; 256],
            predictor: Predictor::new(config),
            stores: RecentStores::new(config),
            caches: RefCell::new(Caches::new(config)),
            next_tick: Cell::new(port.outbox.limit.0.min(TICK.0 << 6)),
            port,
            config: config.clone(),
        }
    }

    pub(crate) fn now(&self) -> Cycle {
        Cycle(self.clock.now())
    }

    fn load(&self, address: u32, bytes: u32, base: u64) -> u64 {
        let lead = u64::from(self.config.address_lead_cycles);
        let forwarded = self.stores.forwarded(address, bytes);
        let cycle = self.clock.issue(Unit::Memory, (base + lead).max(forwarded));
        let in_l1 = self.caches.borrow_mut().in_l1(address);
        let soonest = cycle + u64::from(self.config.l1_cycles);
        let ready = in_l1.map(|ready| ready.max(soonest)).unwrap_or_else(|| {
            let ready =
                self.bring_to_l2(address, false).max(cycle + u64::from(self.config.l2_cycles));
            self.caches.borrow_mut().fill_l1(address, ready);
            ready
        });
        if ready > soonest {
            self.clock.note_miss(ready);
        }
        ready.saturating_sub(lead)
    }

    /// Returns when the line is there.
    #[inline(always)]
    fn bring_to_l2(&self, address: u32, stores: bool) -> u64 {
        let found = self.caches.borrow_mut().in_l2(address, stores);
        found.unwrap_or_else(|| self.miss(address, stores))
    }

    /// The rest of the machine catches up, and the miss joins its traffic.
    #[inline(never)]
    fn miss(&self, address: u32, stores: bool) -> u64 {
        let evicted = self.caches.borrow_mut().make_room(address).map(|line| EffAddr(line.into()));
        let line = EffAddr((address - address % LINE_BYTES).into());
        self.clock.close();
        let mut total = self.clock.total();
        let answer = match self.port.miss_at_once(&total, self.now(), line, evicted) {
            Some((answer, at)) => {
                total[Activity::CacheMiss] += (at - self.now()).0;
                self.clock.stall_until(Activity::CacheMiss, at.0);
                self.port.outbox.resumed(total);
                answer
            }
            None => {
                self.port.send(total, Action::Miss { line, evicted }, Site::Unknown, true);
                self.resume(Activity::CacheMiss, self.port.reply_now())
            }
        };
        let ready =
            self.clock.now() + if let Answer::Word(cycles) = answer { cycles.into() } else { 0 };
        self.caches.borrow_mut().fill_l2(address, ready, stores);
        ready
    }

    fn store(&self, address: u32, bytes: u32, base: u64, value: u64) {
        let config = &self.config;
        let cycle =
            self.clock.issue(Unit::Memory, value.max(base + u64::from(config.address_lead_cycles)));
        self.stores.note(address, bytes, cycle);
        self.bring_to_l2(address, true);
    }

    #[inline(always)]
    fn address_of_branch(&self, key: u32) -> u32 {
        let recent = &self.recent_branches[(key.wrapping_mul(0x9e37_79b1) >> 24) as usize];
        if recent.get().0 != key {
            recent.set((key, self.number_branch(key)));
        }
        recent.get().1
    }

    #[cold]
    fn number_branch(&self, key: u32) -> u32 {
        let mut branches = self.branches.borrow_mut();
        let next = branches.len() as u32;
        branches.entry(key).or_insert(next).wrapping_mul(0x9e37_79b1) >> 12
    }

    fn predict(&self, taken: bool, condition: u64, address: u32, site: &'static Location<'static>) {
        let config = &self.config;
        let cycle =
            self.clock.issue(Unit::Branch, condition.max(self.predictor.next_branch_fetched()));
        let predicted = self.predictor.predict(address, taken);
        self.predictor.fetch_after(cycle, predicted);
        if predicted != taken {
            self.clock.stall_until(
                Activity::BranchMiss,
                cycle + u64::from(config.branch_miss_cycles) - 1,
            );
        }
        if self.clock.now() > self.next_tick.get() {
            self.tick(site);
        }
    }

    /// A tuned `memcpy`: it prefetches ahead and moves quadwords.
    pub(crate) fn copy(&self, to: u32, from: u32, bytes: u32) {
        let ahead = self.config.outstanding_misses * LINE_BYTES / 2;
        for line in (0..bytes).step_by(LINE_BYTES as usize) {
            if line + ahead < bytes {
                self.prefetch(from.wrapping_add(line + ahead), 0);
            }
            let offsets = (line..bytes.min(line + LINE_BYTES)).step_by(16);
            let loaded = offsets
                .clone()
                .map(|at| self.load(from.wrapping_add(at), 16, 0))
                .max()
                .unwrap_or(0);
            offsets.for_each(|at| self.store(to.wrapping_add(at), 16, 0, loaded));
            self.branch(line + LINE_BYTES < bytes, 0, false, Location::caller());
        }
    }

    /// Acts through a store to a device register, which takes a cycle of its own.
    pub(crate) fn send(&self, action: Action, site: Site, waits: bool) {
        self.clock.close();
        self.clock.issue(Unit::Memory, 0);
        self.clock.close();
        self.port.send(self.clock.total(), action, site, waits);
    }

    pub(crate) async fn call(&self, action: Action, site: Site) -> Answer {
        let cause = action.waiting_activity();
        self.send(action, site, true);
        self.resume(cause, self.port.reply.next().await)
    }

    fn resume(&self, cause: Activity, reply: Reply) -> Answer {
        self.clock.stall_until(cause, reply.at.0);
        self.port.outbox.resumed(self.clock.total());
        reply.overwritten.into_iter().for_each(|bytes| self.caches.borrow_mut().invalidate(bytes));
        reply.answer
    }

    pub(crate) fn report(&self, fault: Fault, site: Site) {
        self.send(Action::Fail(fault.placed(CoreId::Ppe, Some(self.now()), &site)), site, true);
    }

    pub(crate) fn fail(&self, fault: Fault, site: Site) -> ! {
        self.report(fault, site);
        abandon()
    }

    #[cold]
    fn tick(&self, site: &'static Location<'static>) {
        // The PPE's requests pile up until it next waits, so it reports seldom.
        self.next_tick.set(self.port.outbox.limit.0.min(self.clock.now() + (TICK.0 << 6)));
        if !self.port.outbox.is_fresh(self.now()) {
            self.clock.close();
            self.port.send(self.clock.total(), Action::Tick, Site::Source(site), false);
        }
    }
}

impl Timing for PpeCore<'_> {
    type Stamp = u64;

    #[inline]
    fn at_entry(&self) -> u64 {
        self.clock.now()
    }

    #[inline(always)]
    fn vector<const N: usize>(&self, op: Op, _: i32, inputs: [u64; N]) -> u64 {
        let config = &self.config;
        let (unit, latency, length) = match op.class() {
            Class::Float => (Unit::Arithmetic, config.vector_float_cycles, 1),
            Class::Multiply => (Unit::Arithmetic, config.vector_multiply_cycles, vmx_length(op)),
            // VMX has no doubles, so each lane is a scalar instruction.
            Class::Double => {
                let first = self.clock.issue(Unit::Arithmetic, latest(inputs));
                self.clock.issue(Unit::Arithmetic, first);
                return first + u64::from(config.float_cycles);
            }
            class if class.is_odd() => (Unit::Permute, config.vector_cycles, vmx_length(op)),
            _ => (Unit::Arithmetic, config.vector_cycles, vmx_length(op)),
        };
        // A compiler would interleave a sequence with its neighbours, so only its result is late.
        let first = self.clock.issue(unit, latest(inputs));
        (1..length).for_each(|step| {
            _ = self.clock.issue([Unit::Permute, Unit::Arithmetic][step as usize % 2], 0)
        });
        first + u64::from(latency * length)
    }

    #[inline(always)]
    fn scalar<const N: usize>(&self, op: Op, _: i32, inputs: [u64; N]) -> u64 {
        if op == Op::Selb {
            // There is no integer select: it is `and`, `andc` and `or`.
            self.clock.issue(Unit::Integer, latest(inputs));
            let second = self.clock.issue(Unit::Integer, 0) + u64::from(self.config.integer_cycles);
            return self.clock.issue(Unit::Integer, second) + u64::from(self.config.integer_cycles);
        }
        self.clock.issue(Unit::Integer, latest(inputs)) + u64::from(self.config.integer_cycles)
    }

    /// A compare sets only the condition register. A word takes two more, as in `xor`, `addic`, `subfe`.
    #[inline(always)]
    fn mask(&self, compared: u64) -> u64 {
        self.scalar(Op::Or, 0, [self.scalar(Op::Or, 0, [compared])])
    }

    fn multiply(&self, a: u64, b: u64) -> u64 {
        let ready =
            self.clock.issue(Unit::Integer, a.max(b)) + u64::from(self.config.multiply_cycles);
        self.clock.block_through(ready - 1);
        ready
    }

    fn multiply_halves(&self, a: u64, b: u64) -> u64 {
        self.multiply(a, b)
    }

    #[inline]
    fn load_quad<const N: usize>(&self, address: u32, _: i32, base: [u64; N]) -> u64 {
        self.load(address & !15, 16, latest(base))
    }

    #[inline]
    fn store_quad<const N: usize>(&self, address: u32, _: i32, base: [u64; N], value: u64) {
        self.store(address & !15, 16, latest(base), value);
    }

    #[inline]
    fn load_part(&self, bytes: u32, address: u32, _: i32, base: u64) -> u64 {
        self.load(address, bytes, base)
    }

    #[inline]
    fn store_part(&self, bytes: u32, address: u32, _: i32, base: u64, value: u64) {
        self.store(address, bytes, base, value);
    }

    fn place_word(&self, loaded: u64, _: u64) -> u64 {
        loaded
    }

    fn prefetch(&self, address: u32, base: u64) {
        self.clock.issue(Unit::Memory, base);
        self.bring_to_l2(address, false);
    }

    /// SPE programs keep scalars in lanes. C for the PPE would have this one in an integer register.
    fn extract(&self, _: u32, _: u32, vector: u64) -> u64 {
        self.scalar(Op::Or, 0, [vector])
    }

    fn channel<const N: usize>(
        &self,
        _: Op,
        _: crate::Channel,
        value: [u64; N],
        _: &Location,
    ) -> u64 {
        self.scalar(Op::Or, 0, value)
    }

    #[inline(always)]
    fn hint(&self, _: &'static Location<'static>) {}

    /// The site is a constant, so the compiler can work out where its address is kept.
    #[inline(always)]
    fn branch(
        &self,
        taken: bool,
        condition: u64,
        closes_loop: bool,
        site: &'static Location<'static>,
    ) {
        // A counted loop's two branches have one site.
        let address = self.address_of_branch(source_key(site) ^ u32::from(closes_loop) << 7);
        self.predict(taken, condition, address, site);
    }
}
