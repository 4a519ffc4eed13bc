//! A live view of a run's progress.

use crate::Cycle;
use parking_lot::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// How far a run has got. The run writes it and any thread may read it; it affects no result.
#[derive(Debug, Default)]
pub struct Monitor {
    cycle: AtomicU64,
    phase: Mutex<String>,
    bytes: AtomicU64,
    expected_bytes: AtomicU64,
    steps: AtomicU64,
    expected_steps: AtomicU64,
}

impl Monitor {
    /// The simulated time reached.
    pub fn cycle(&self) -> Cycle {
        Cycle(self.cycle.load(Relaxed))
    }

    /// The name of the current phase.
    pub fn phase(&self) -> String {
        self.phase.lock().clone()
    }

    /// The share that is done of what the program last said it expects, from 0 to 1.
    pub fn fraction(&self) -> Option<f64> {
        let share = |done: &AtomicU64, expected: &AtomicU64| match expected.load(Relaxed) {
            0 => None,
            expected => Some((done.load(Relaxed) as f64 / expected as f64).min(1.0)),
        };
        share(&self.steps, &self.expected_steps).or(share(&self.bytes, &self.expected_bytes))
    }

    /// Measures progress from now on by DMA traffic, of which `bytes` are to come.
    pub fn expect_bytes(&self, bytes: u64) {
        self.bytes.store(0, Relaxed);
        self.expected_bytes.store(bytes, Relaxed);
    }

    /// Measures progress by the program's own count.
    pub fn set_steps(&self, done: u64, expected: u64) {
        self.steps.store(done, Relaxed);
        self.expected_steps.store(expected, Relaxed);
    }

    /// Names what the run is doing.
    pub fn set_phase(&self, name: &str) {
        name.clone_into(&mut self.phase.lock());
    }

    pub(crate) fn set_cycle(&self, cycle: Cycle) {
        self.cycle.store(cycle.0, Relaxed);
    }

    pub(crate) fn add_bytes(&self, bytes: u64) {
        self.bytes.fetch_add(bytes, Relaxed);
    }
}
