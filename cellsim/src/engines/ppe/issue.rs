//! The PPE's clock: what issues in each cycle, and why nothing does in the others.

use crate::{Activity, Work};
use std::cell::Cell;

/// Two instructions share a cycle only if they go to different units.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Unit {
    Integer = 1,
    Memory = 2,
    Branch = 4,
    Arithmetic = 8,
    Permute = 16,
}

#[derive(Clone, Default)]
pub(super) struct Issue {
    cycle: Cell<u64>,
    /// The units that could still take an instruction in this cycle.
    open: Cell<u8>,
    instructions: Cell<u64>,
    pairs: Cell<u64>,
    miss_until: Cell<u64>,
    stalls: [Cell<u64>; Activity::ALL.len()],
}

impl Issue {
    #[inline(always)]
    pub fn now(&self) -> u64 {
        self.cycle.get()
    }

    pub fn instructions(&self) -> u64 {
        self.instructions.get()
    }

    /// Returns the cycle of an instruction whose operands are `ready` then.
    #[inline(always)]
    pub fn issue(&self, unit: Unit, ready: u64) -> u64 {
        let last = self.cycle.get();
        self.instructions.update(|count| count + 1);
        if ready <= last && self.open.get() & unit as u8 != 0 {
            self.pairs.update(|pairs| pairs + 1);
            self.open.set(0);
            return last;
        }
        let cycle = ready.max(last + 1);
        if self.miss_until.get() > last {
            self.count_miss_before(cycle);
        }
        self.cycle.set(cycle);
        self.open.set(!(unit as u8));
        cycle
    }

    #[inline(always)]
    fn count_miss_before(&self, cycle: u64) {
        let missing = cycle.min(self.miss_until.get()).saturating_sub(self.cycle.get() + 1);
        self.stalls[Activity::CacheMiss as usize].update(|total| total + missing);
    }

    /// Waits as [`Issue::issue`] would, so that the instruction can go in the next cycle.
    pub fn approach(&self, ready: u64) {
        self.count_miss_before(ready);
        self.block_through(ready.saturating_sub(1));
    }

    /// Waits for operands until `cycle` are put down to a miss.
    #[inline(always)]
    pub fn note_miss(&self, cycle: u64) {
        self.miss_until.update(|until| until.max(cycle));
    }

    /// Nothing more issues in this cycle.
    #[inline(always)]
    pub fn close(&self) {
        self.open.set(0);
    }

    /// A unit that is not pipelined holds everything up.
    #[inline(always)]
    pub fn block_through(&self, cycle: u64) {
        self.cycle.update(|now| now.max(cycle));
        self.close();
    }

    #[inline(always)]
    pub fn stall_until(&self, cause: Activity, cycle: u64) {
        let length = cycle.saturating_sub(self.cycle.get());
        if length > 0 {
            self.stalls[cause as usize].update(|total| total + length);
            self.block_through(cycle);
        }
    }

    pub fn total(&self) -> Work {
        let mut work = Work::default();
        work.instructions = self.instructions.get();
        Activity::ALL
            .iter()
            .zip(&self.stalls)
            .for_each(|(activity, stall)| work[*activity] = stall.get());
        work[Activity::DualIssue] = self.pairs.get();
        work[Activity::SingleIssue] = work.instructions - 2 * self.pairs.get();
        work[Activity::Dependency] += self.cycle.get() - work.cycles().0;
        work
    }
}
