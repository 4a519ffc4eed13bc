//! The kernel, as the host threads of Rust programs share it.

use super::engine::Bounds;
use super::outbox::Outbox;
use crate::Cycle;
use crate::machine::kernel::Kernel;
use crate::machine::request::{NoStores, Stores};
use parking_lot::{Condvar, Mutex, MutexGuard};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// Most waits are over sooner than a sleeping thread wakes up, so a thread stays awake this long.
const AWAKE: Duration = Duration::from_millis(1);

pub(crate) struct SharedKernel {
    pub kernel: Mutex<Kernel>,
    /// Counts whatever may give a waiting thread work. It and `waiting` change only under the lock.
    changes: AtomicU64,
    changed: Condvar,
    waiting: AtomicUsize,
    threads: usize,
}

/// Tries for a while. On a busy host, yielding lets the thread run that it waits for.
fn while_awake<T>(mut attempt: impl FnMut() -> Option<T>) -> Option<T> {
    let began = Instant::now();
    while began.elapsed() < AWAKE {
        std::thread::yield_now();
        if let Some(result) = attempt() {
            return Some(result);
        }
    }
    None
}

impl SharedKernel {
    pub fn new(kernel: Kernel, threads: usize) -> Arc<SharedKernel> {
        let (changes, changed, waiting) = Default::default();
        Arc::new(SharedKernel { kernel: Mutex::new(kernel), changes, changed, waiting, threads })
    }

    /// Whether one thread has it to itself.
    pub fn is_private(&self) -> bool {
        self.threads == 1
    }

    pub fn lock(&self) -> MutexGuard<'_, Kernel> {
        let attempt = || self.kernel.try_lock();
        attempt().or_else(|| while_awake(attempt)).unwrap_or_else(|| self.kernel.lock())
    }

    fn announce(&self) {
        self.changes.fetch_add(1, Relaxed);
        self.changed.notify_all();
    }

    /// Advances the kernel, and tells the other threads if that did anything.
    pub fn advance(&self, kernel: &mut Kernel, until: Cycle, stores: &dyn Stores) {
        kernel.advance(until, stores);
        if !self.is_private() && kernel.take_has_changed() {
            self.announce();
        }
    }

    pub fn await_change<'k>(&'k self, kernel: MutexGuard<'k, Kernel>) -> MutexGuard<'k, Kernel> {
        let seen = self.changes.load(Relaxed);
        let has_changed = || (self.changes.load(Relaxed) != seen).then_some(());
        self.waiting.fetch_add(1, Relaxed);
        drop(kernel);
        while_awake(has_changed);
        let mut kernel = self.lock();
        if has_changed().is_none() {
            self.changed.wait(&mut kernel);
        }
        self.waiting.fetch_sub(1, Relaxed);
        kernel
    }

    /// Lets the other threads go on from the middle of a long computation. Returns whether the run does.
    pub fn report_progress(&self, outbox: &Outbox) -> bool {
        if self.is_private() {
            return true;
        }
        let mut kernel = self.lock();
        outbox.flush(&mut kernel);
        self.advance_or_delegate(&mut kernel);
        !kernel.has_ended()
    }

    /// The same between two requests, of which the next lies after `past`. It is not worth a wait.
    pub fn report_clock(&self, outbox: &Outbox, past: Cycle) {
        if self.is_private() || outbox.is_waiting() {
            return;
        }
        let Some(mut kernel) = self.kernel.try_lock() else { return };
        outbox.flush(&mut kernel);
        kernel.promise(outbox.core, past);
        self.advance_or_delegate(&mut kernel);
    }

    /// This thread has work, so one that waits had better do the kernel's.
    fn advance_or_delegate(&self, kernel: &mut Kernel) {
        match self.waiting.load(Relaxed) {
            0 => self.advance(kernel, Bounds::NONE.until, &NoStores),
            _ => self.announce(),
        }
    }
}

/// Releases the other threads if a program panics on this one.
pub(crate) struct CancelOnExit<'a>(pub &'a SharedKernel);

impl Drop for CancelOnExit<'_> {
    fn drop(&mut self) {
        let mut kernel = self.0.kernel.lock();
        kernel.cancel();
        self.0.announce();
    }
}
