//! A core's requests, on their way to the kernel.

use crate::event::Action;
use crate::machine::kernel::Kernel;
use crate::machine::request::{Notes, Request};
use crate::{CoreId, Cycle, Cycles, Site, Work};
use std::cell::{Cell, RefCell};
use std::collections::VecDeque;

/// A core that only computes reports this often. It bounds how long other host threads wait for it.
pub(crate) const TICK: Cycles = Cycles(1 << 17);
/// On several threads it first tells the kernel its clock this soon, so that the transfers which it has
/// just started are simulated while it computes. Unlike a tick, that is no event.
pub(crate) const EARLY_REPORT: Cycles = Cycles(1 << 14);

#[derive(Clone)]
pub(crate) struct Outbox {
    pub core: CoreId,
    pub limit: Cycle,
    /// They go with the next request.
    pub notes: RefCell<Notes>,
    /// The number of the next request.
    pub count: Cell<u64>,
    requests: RefCell<VecDeque<Box<Request>>>,
    waiting: Cell<bool>,
    /// The core's counters at its last request, or when it resumed from that.
    reported: Cell<Work>,
}

impl Outbox {
    pub fn new(core: CoreId, limit: Cycle) -> Outbox {
        let (notes, requests, waiting, reported) = Default::default();
        Outbox { core, limit, notes, count: Cell::new(1), requests, waiting, reported }
    }

    /// Whether the core may not go on before a reply. After a fault, none comes.
    #[inline]
    pub fn is_waiting(&self) -> bool {
        self.waiting.get()
    }

    pub fn is_empty(&self) -> bool {
        self.requests.borrow().is_empty()
    }

    /// Whether the core has used no cycle since it last resumed, and so cannot act yet.
    pub fn is_fresh(&self, now: Cycle) -> bool {
        self.reported.get().cycles().0 == now.0
    }

    /// Queues an action. `total` is all that the core has done so far, waiting included. A core
    /// past the cycle limit waits whatever it asks for, and is never resumed.
    pub fn send(&self, total: Work, action: Action, data: Vec<u8>, site: Site, waits: bool) {
        if self.is_waiting() {
            return;
        }
        let (work, at) = (total - self.reported.replace(total), Cycle(total.cycles().0));
        let (waits, count) = (waits || at > self.limit, self.count.replace(self.count.get() + 1));
        self.waiting.set(waits);
        let notes = self.notes.take();
        let request = Request { at, count, work, action, data, site, waits, notes };
        self.requests.borrow_mut().push_back(Box::new(request));
    }

    /// What the core has done since its last request, if `total` is all that it has done.
    pub fn unreported(&self, total: &Work) -> Work {
        *total - self.reported.get()
    }

    /// The kernel has booked the wait that `total` now includes.
    pub fn resumed(&self, total: Work) {
        self.reported.set(total);
        self.waiting.set(false);
    }

    /// Whether `action` is all that has been asked for, and will be answered.
    pub fn holds_only(&self, action: &Action) -> bool {
        let requests = self.requests.borrow();
        requests.len() == 1 && requests[0].action == *action && requests[0].at <= self.limit
    }

    pub fn take_requests(&self) -> impl Iterator<Item = Box<Request>> {
        std::iter::from_fn(|| self.requests.borrow_mut().pop_front())
    }

    /// Queues requests that another outbox has made.
    pub fn pass_on(&self, requests: impl IntoIterator<Item = Box<Request>>) {
        self.requests.borrow_mut().extend(requests);
    }

    pub fn flush(&self, kernel: &mut Kernel) {
        self.take_requests().for_each(|request| kernel.submit(self.core, request));
    }
}
