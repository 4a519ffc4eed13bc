//! One hardware thread's branch predictor, and the time that fetch takes after a branch.

use crate::config;
use std::cell::Cell;

#[derive(Clone)]
pub(super) struct Predictor {
    counters: Box<[Cell<u8>]>,
    history: Cell<u32>,
    history_mask: u32,
    /// When fetch has brought the next branch.
    fetched: Cell<u64>,
    /// After a branch that is predicted not taken, and taken.
    fetch_cycles: [u32; 2],
}

impl Predictor {
    pub fn new(config: &config::Ppe) -> Predictor {
        let entries = config.predictor_entries.next_power_of_two() as usize;
        Predictor {
            counters: vec![Cell::new(1); entries].into(),
            history: Cell::new(0),
            history_mask: (1 << config.history_bits) - 1,
            fetched: Cell::new(0),
            fetch_cycles: [config.untaken_branch_cycles, config.taken_branch_cycles],
        }
    }

    /// Whether the branch was predicted taken. The predictor then learns the truth.
    #[inline(always)]
    pub fn predict(&self, address: u32, taken: bool) -> bool {
        let index = address ^ self.history.get();
        let counter = &self.counters[index as usize & (self.counters.len() - 1)];
        let predicted = counter.get() >= 2;
        counter.update(|count| if taken { (count + 1).min(3) } else { count.saturating_sub(1) });
        self.history.update(|history| (history << 1 | u32::from(taken)) & self.history_mask);
        predicted
    }

    #[inline(always)]
    pub fn fetch_after(&self, cycle: u64, predicted_taken: bool) {
        self.fetched.set(cycle + u64::from(self.fetch_cycles[usize::from(predicted_taken)]));
    }

    #[inline(always)]
    pub fn next_branch_fetched(&self) -> u64 {
        self.fetched.get()
    }
}
