//! A Rust program on a simulated SPE.

use crate::check::marks::STAMPED;
use crate::engines::adapter::{Processor, ReplySlot};
use crate::engines::outbox::Outbox;
use crate::engines::shared::SharedKernel;
use crate::engines::spu::core::{Pending, SpuCore};
use crate::engines::unwinding::abandon;
use crate::event::Action;
use crate::isa::{Class, Fpscr, Op};
use crate::program::backend::{Channels, Core, Hidden, Paid, Timing, latest};
use crate::program::space::Allocator;
use crate::site::source_key;
use crate::{Channel, Cycle, Cycles, Fault, Site};
use std::cell::Cell;
use std::panic::Location;
use std::sync::Arc;

/// Rust code has no addresses. It is timed as if a compiler had aligned every pair, and had put
/// every branch target in the first half of a line.
const TARGET: u32 = 0;

/// An SPU under a Rust program, which awaits the kernel's replies and unwinds after a fault.
pub struct RustSpu {
    pub(crate) core: SpuCore,
    reply: ReplySlot,
    kernel: Arc<SharedKernel>,
}

impl RustSpu {
    pub(crate) fn new(core: SpuCore, kernel: Arc<SharedKernel>) -> RustSpu {
        if core.stamps.are_kept() {
            core.marks.set(0..core.store.size().into(), STAMPED);
        }
        RustSpu { core, reply: ReplySlot::default(), kernel }
    }

    /// Waits for as long as the instruction at `site` must, and gives its result.
    async fn complete(&self, mut word: u32, site: &Site) -> u32 {
        while self.core.outbox.is_waiting() {
            word = self.core.resume(self.reply.next().await, site);
        }
        word
    }

    /// Reports a long computation, and leaves the program if the run is over.
    #[cold]
    fn tick(&self, site: &'static Location<'static>) {
        if !self.core.takes_tick() {
            // A fault takes no cycle, so it may still come in this one.
            let past = Cycle(self.core.past().0 - 1);
            return self.kernel.report_clock(&self.core.outbox, past);
        }
        self.core.send(Action::Tick, Vec::new(), &Site::Source(site), false);
        if self.core.outbox.is_waiting() || !self.kernel.report_progress(&self.core.outbox) {
            abandon();
        }
    }

    #[inline(always)]
    fn watch(&self, address: u32, store: bool, site: &'static Location<'static>) {
        if self.core.marks.at(self.core.store.wrap(address), store) != 0 {
            self.check_access(address, store, site);
        }
    }

    #[cold]
    fn check_access(&self, address: u32, store: bool, site: &'static Location<'static>) {
        self.core.check_access(address, store, &Site::Source(site));
        if self.core.outbox.is_waiting() {
            abandon();
        }
    }
}

/// An SPU's timing, perhaps with something that watches it.
pub trait OnSpu: Timing {
    fn spu(&self) -> &RustSpu;
}

impl OnSpu for RustSpu {
    #[inline(always)]
    fn spu(&self) -> &RustSpu {
        self
    }
}

impl Timing for RustSpu {
    type Stamp = u64;

    #[inline(always)]
    fn at_entry(&self) -> u64 {
        0
    }

    #[inline(always)]
    fn vector<const N: usize>(&self, op: Op, _: i32, inputs: [u64; N]) -> u64 {
        self.core.pipeline.issue(op.class(), true, latest(inputs))
    }

    fn channel<const N: usize>(
        &self,
        _: Op,
        channel: Channel,
        value: [u64; N],
        _: &Location,
    ) -> u64 {
        self.core.pipeline.issue_channel(channel, TARGET, latest(value));
        0
    }

    fn after_wait(&self, _: u64) -> u64 {
        self.core.pipeline.now() + self.core.pipeline.latency(Class::Channel)
    }

    #[inline(always)]
    fn hint(&self, site: &'static Location<'static>) {
        if !self.core.pipeline.is_hinted(source_key(site)) {
            self.core.pipeline.issue(Class::Hint, true, 0);
            self.core.pipeline.hint(source_key(site), TARGET, self.core.pipeline.instructions());
        }
    }

    #[inline(always)]
    fn branch(
        &self,
        taken: bool,
        condition: u64,
        closes_loop: bool,
        site: &'static Location<'static>,
    ) {
        let pipeline = &self.core.pipeline;
        if closes_loop {
            pipeline.branch(
                source_key(site),
                pipeline.instructions() + 1,
                taken.then_some(TARGET),
                condition,
            );
        } else {
            pipeline.issue(Class::Branch, true, condition);
            if taken {
                pipeline.refetch(crate::Activity::BranchMiss, TARGET);
            }
        }
        if self.core.report_is_due() {
            self.tick(site);
        }
    }
}

pub(crate) struct SimulatedSpe<T> {
    pub timing: T,
    pub allocator: Allocator,
    pub fpscr: Fpscr,
    /// The changes at this SPE when it last polled. Later ones may have come too late to be seen.
    pub polled: Cell<u64>,
}

impl<T: OnSpu> SimulatedSpe<T> {
    #[inline(always)]
    pub fn core(&self) -> &SpuCore {
        &self.timing.spu().core
    }
}

impl<T: OnSpu> Processor for SimulatedSpe<T> {
    fn outbox(&self) -> &Outbox {
        &self.core().outbox
    }

    fn reply_slot(&self) -> &ReplySlot {
        &self.timing.spu().reply
    }

    fn report(&self, fault: Fault) {
        self.core().fail(fault, &Site::Unknown);
    }

    fn spu(&self) -> Option<&SpuCore> {
        Some(self.core())
    }
}

impl<T: OnSpu> Core for SimulatedSpe<T> {
    type Timing = T;

    #[inline(always)]
    fn timing(&self) -> &T {
        &self.timing
    }

    #[inline(always)]
    fn fpscr(&self) -> &Fpscr {
        &self.fpscr
    }

    fn allocator(&self) -> &Allocator {
        &self.allocator
    }

    #[inline(always)]
    fn read<const N: usize>(&self, address: u32) -> Hidden<[u8; N]> {
        self.timing.spu().watch(address, false, Location::caller());
        Hidden(self.core().store.load(address))
    }

    #[inline(always)]
    fn write<const N: usize>(&self, address: u32, Paid(bytes): Paid<[u8; N]>) {
        self.timing.spu().watch(address, true, Location::caller());
        self.core().store.store(address, bytes);
    }

    fn raise(&self, fault: Fault, site: Site) -> ! {
        self.core().fail(fault, &site);
        abandon()
    }
}

impl<T: OnSpu> Channels for SimulatedSpe<T> {
    fn worker_number(&self) -> Hidden<u32> {
        Hidden(self.core().id.0.into())
    }

    fn write_at_once(&self, channel: Channel, Paid(word): Paid<u32>) -> bool {
        self.core().write_at_once(channel, word)
    }

    async fn write_channel(&self, channel: Channel, word: u32, site: Site) {
        self.core().write_channel(channel, word, &site);
        self.timing.spu().complete(0, &site).await;
    }

    async fn read_channel(&self, channel: Channel, site: Site) -> Hidden<u32> {
        Hidden(self.timing.spu().complete(self.core().read_channel(channel, &site), &site).await)
    }

    async fn channel_count(&self, channel: Channel, site: Site) -> Hidden<u32> {
        Hidden(self.timing.spu().complete(self.core().channel_count(channel, &site), &site).await)
    }

    async fn idle(&self, site: Site) {
        let period = Cycles::from(self.core().pipeline.config.branch_miss_cycles);
        self.core().call(Action::Poll { seen: self.polled.get(), period }, Pending::Nothing, &site);
        self.timing.spu().complete(0, &site).await;
        self.polled.set(self.core().news.get().changes);
    }
}
