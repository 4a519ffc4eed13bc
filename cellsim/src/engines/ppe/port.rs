//! A Rust PPE program's line to the kernel, with what the race checker must know of its accesses.

use crate::check::access::{Means, Touch};
use crate::check::footprint::RecentLines;
use crate::engines::adapter::ReplySlot;
use crate::engines::outbox::Outbox;
use crate::engines::shared::SharedKernel;
use crate::engines::unwinding::abandon;
use crate::event::{Action, Answer};
use crate::machine::kernel::Setup;
use crate::machine::request::Reply;
use crate::memory::HostAccess;
use crate::{CoreId, Cycle, EffAddr, LINE_BYTES, MainMemory, Site, Work};
use std::cell::{Cell, RefCell};
use std::panic::Location;
use std::sync::Arc;

/// Accesses are kept from the race checker while no SPE can race with them, up to this many.
const MOST_UNREPORTED: usize = 1024;

/// Runs the rest of the machine until it has a reply to the outbox, or has ended.
pub(crate) type CatchUp<'p> = Box<dyn Fn(&Outbox) -> Option<Reply> + 'p>;

pub(crate) struct Port<'p> {
    pub outbox: Outbox,
    pub reply: ReplySlot,
    catch_up: CatchUp<'p>,
    kernel: Arc<SharedKernel>,
    memory: Arc<MainMemory>,
    /// Present while races are looked for.
    recent: Option<RefCell<RecentLines>>,
    has_waited: Cell<bool>,
}

impl<'p> Port<'p> {
    pub fn new(setup: &Setup, kernel: Arc<SharedKernel>, catch_up: CatchUp<'p>) -> Self {
        setup.memory.keep_journal(setup.checks);
        Port {
            outbox: Outbox::new(CoreId::Ppe, setup.limit),
            reply: ReplySlot::default(),
            catch_up,
            kernel,
            memory: Arc::clone(&setup.memory),
            recent: setup.checks.then(|| RefCell::new(RecentLines::new())),
            has_waited: Cell::new(false),
        }
    }

    /// A program that does not wait is left if it has passed the cycle limit.
    pub fn send(&self, total: Work, action: Action, site: Site, waits: bool) {
        if self.recent.is_some() {
            self.note_host_accesses();
        }
        self.has_waited.update(|waited| waited || waits);
        self.outbox.send(total, action, Vec::new(), site, waits);
        if !waits && self.outbox.is_waiting() {
            abandon();
        }
    }

    /// A miss that needs no request, because no SPE is awake.
    pub fn miss_at_once(
        &self,
        total: &Work,
        at: Cycle,
        line: EffAddr,
        evicted: Option<EffAddr>,
    ) -> Option<(Answer, Cycle)> {
        let notes = self.outbox.notes.borrow();
        let unreported = notes.footprint.lines.len() + notes.footprint.touches.len();
        (self.outbox.is_empty() && unreported < MOST_UNREPORTED).then_some(())?;
        self.kernel.kernel.lock().miss_at_once(at, &self.outbox.unreported(total), line, evicted)
    }

    /// Waits for the reply without giving up the thread, as a load cannot be awaited.
    pub fn reply_now(&self) -> Reply {
        (self.catch_up)(&self.outbox).unwrap_or_else(|| abandon())
    }

    /// Notes a load or a store of N bytes.
    #[inline(always)]
    pub fn note<const N: usize>(
        &self,
        address: u32,
        writes: bool,
        site: &'static Location<'static>,
    ) {
        if let Some(recent) = &self.recent {
            let footprint = &mut self.outbox.notes.borrow_mut().footprint;
            recent.borrow_mut().note::<N>(footprint, address, writes, site);
        }
    }

    pub fn note_touch(&self, touch: Touch) {
        if self.recent.is_some() {
            self.outbox.notes.borrow_mut().footprint.add(touch);
        }
    }

    /// What is done before the machine first moves cannot race with anything.
    fn note_host_accesses(&self) {
        let footprint = &mut self.outbox.notes.borrow_mut().footprint;
        let (mut first, journal) = (Vec::new(), self.memory.take_journal());
        for HostAccess { bytes, writes, site } in
            journal.into_iter().filter(|_| self.has_waited.get())
        {
            // The journal does not say which loads came later, so what may be a flag goes before them.
            let may_be_flag = !writes && bytes.end - bytes.start <= LINE_BYTES.into();
            let touch = Touch { bytes, writes, means: Means::Host, site: Site::Source(site) };
            if may_be_flag { first.push((0, touch)) } else { footprint.add(touch) }
        }
        footprint.touches.splice(..0, first);
    }
}

impl Drop for Port<'_> {
    fn drop(&mut self) {
        self.memory.keep_journal(false);
    }
}
