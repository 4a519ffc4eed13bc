//! Runs the cores' programs on host threads.
//!
//! A core stays on the thread that created it. Its future therefore need not be `Send`, which is
//! what lets a register refer to its core and have operators.

use super::{Kernel, Reply, Request, Stores};
use crate::event::Action;
use crate::fault::{abandon, unless_abandoned};
use crate::{CoreId, Cycle, Cycles, Fault, Site, Work};
use parking_lot::{Condvar, Mutex};
use std::cell::{Cell, RefCell};
use std::pin::Pin;
use std::rc::Rc;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

/// A core that only computes reports this often. It bounds how long other host threads wait for it.
pub(crate) const TICK: Cycles = Cycles(1 << 17);

/// The kernel, shared by the host threads.
pub(crate) struct Hub {
    pub kernel: Mutex<Kernel>,
    changed: Condvar,
    threads: usize,
    limit: Cycle,
}

impl Hub {
    pub fn new(kernel: Kernel, threads: usize) -> Arc<Hub> {
        let limit = kernel.setup.limit;
        Arc::new(Hub { kernel: Mutex::new(kernel), changed: Condvar::new(), threads, limit })
    }

    /// Runs `tasks` until the run ends. Other threads do the same with the other cores.
    pub fn drive(&self, tasks: &mut [Task<'_>], stores: Stores) {
        let _guard = CancelOnExit(self);
        let mut kernel = self.kernel.lock();
        loop {
            kernel.advance(stores);
            if self.threads > 1 {
                self.changed.notify_all();
            }
            let task = loop {
                if kernel.has_ended() {
                    return;
                }
                let ready = tasks
                    .iter_mut()
                    .filter_map(|task| Some((kernel.ready_at(task.link.core)?, task)));
                match ready.min_by_key(|(at, _)| *at) {
                    Some((_, task)) => break task,
                    None => self.changed.wait(&mut kernel),
                }
            };
            task.link.reply.set(kernel.take_reply(task.link.core));
            parking_lot::MutexGuard::unlocked(&mut kernel, || {
                unless_abandoned(|| {
                    task.program.as_mut().poll(&mut Context::from_waker(Waker::noop()))
                })
            });
            task.link.flush(&mut kernel);
        }
    }
}

/// Releases the other threads if a program panics on this one.
struct CancelOnExit<'a>(&'a Hub);

impl Drop for CancelOnExit<'_> {
    fn drop(&mut self) {
        self.0.kernel.lock().cancel();
        self.0.changed.notify_all();
    }
}

/// A core's program. It ends by sending `Finish` or `Fail`.
pub(crate) struct Task<'a> {
    pub link: Rc<Link>,
    pub program: Pin<Box<dyn Future<Output = ()> + 'a>>,
}

/// A core's line to the kernel.
pub(crate) struct Link {
    pub core: CoreId,
    hub: Arc<Hub>,
    outbox: RefCell<Vec<Request>>,
    warnings: RefCell<Vec<Fault>>,
    pub issued: RefCell<Vec<crate::event::Issued>>,
    reply: Cell<Option<Reply>>,
    /// The core's counters when it last resumed.
    reported: Cell<Work>,
}

impl Link {
    pub fn new(core: CoreId, hub: &Arc<Hub>) -> Rc<Link> {
        let (outbox, warnings, issued, reply, reported) = Default::default();
        Rc::new(Link { core, hub: Arc::clone(hub), outbox, warnings, issued, reply, reported })
    }

    fn flush(&self, kernel: &mut Kernel) {
        self.outbox.borrow_mut().drain(..).for_each(|request| kernel.submit(self.core, request));
    }

    /// Whether the core has used no cycle since it last resumed, and so cannot act yet.
    pub fn is_fresh(&self, now: Cycle) -> bool {
        self.reported.get().cycles().0 == now.0
    }

    /// Queues an action. `total` is all that the core has done so far, waiting included.
    pub fn send(&self, total: Work, action: Action, data: Vec<u8>, site: Site, waits: bool) {
        let work = total - self.reported.replace(total);
        let at = Cycle(total.cycles().0);
        let (warnings, issued) = (self.warnings.take(), self.issued.take());
        self.outbox.borrow_mut().push(Request {
            at,
            work,
            action,
            data,
            site,
            warnings,
            issued,
            waits,
        });
    }

    /// Reports a mistake with the next request, so that it costs no cycle.
    pub fn warn(&self, warning: Fault) {
        self.warnings.borrow_mut().push(warning);
    }

    /// Gives the thread back until the kernel has answered.
    pub async fn reply(&self) -> Reply {
        self.reply.take();
        std::future::poll_fn(|_| self.reply.take().map_or(Poll::Pending, Poll::Ready)).await
    }

    /// The kernel has booked the wait that `total` now includes.
    pub fn resumed(&self, total: Work) {
        self.reported.set(total);
    }

    /// Reports a long computation, and leaves the program if the run is over.
    pub fn tick(&self, total: Work, site: Site) {
        let over = total.cycles().0 > self.hub.limit.0;
        self.send(total, Action::Tick, Vec::new(), site, over);
        if over {
            abandon();
        }
        // The kernel must stand still while the PPE uses main memory.
        if self.hub.threads > 1 && self.core != CoreId::Ppe {
            let mut kernel = self.hub.kernel.lock();
            self.flush(&mut kernel);
            kernel.advance(&[]);
            self.hub.changed.notify_all();
            if kernel.has_ended() {
                drop(kernel);
                abandon();
            }
        }
    }
}
