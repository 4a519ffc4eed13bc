//! A Rust program on a simulated SPE.

use crate::event::Action;
use crate::fault::source_key;
use crate::isa::{Class, Fpscr, Op};
use crate::program::backend::{Channels, Core, Hidden, Paid, Timing, latest};
use crate::program::space::Allocator;
use crate::spu::SpuCore;
use crate::{Channel, Cycles, Fault, Site};
use std::panic::Location;

/// Rust code has no addresses. It is timed as if a compiler had aligned every pair, and had put
/// every branch target in the first half of a line.
const TARGET: u32 = 0;

/// An SPU's timing, perhaps with something that watches it.
pub trait OnSpu: Timing {
    fn spu(&self) -> &SpuCore;
}

impl OnSpu for SpuCore {
    #[inline(always)]
    fn spu(&self) -> &SpuCore {
        self
    }
}

impl Timing for SpuCore {
    type Stamp = u64;

    #[inline(always)]
    fn at_entry(&self) -> u64 {
        0
    }

    #[inline(always)]
    fn vector<const N: usize>(&self, op: Op, _: i32, inputs: [u64; N]) -> u64 {
        self.pipeline.issue(op.class(), true, latest(inputs))
    }

    fn channel<const N: usize>(
        &self,
        _: Op,
        channel: Channel,
        value: [u64; N],
        _: &Location,
    ) -> u64 {
        self.pipeline.issue_channel(channel, TARGET, latest(value));
        0
    }

    fn after_wait(&self, _: u64) -> u64 {
        self.pipeline.now() + self.pipeline.latency(Class::Channel)
    }

    #[inline(always)]
    fn hint(&self, site: &'static Location<'static>) {
        if !self.pipeline.is_hinted(source_key(site)) {
            self.pipeline.issue(Class::Hint, true, 0);
            self.pipeline.hint(source_key(site), TARGET, self.pipeline.instructions());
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
        let pipeline = &self.pipeline;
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
        if self.tick_is_due() {
            self.tick(Site::Source(site));
        }
    }
}

pub(crate) struct SimulatedSpe<T> {
    pub timing: T,
    pub index: u32,
    pub allocator: Allocator,
    pub fpscr: Fpscr,
    /// The changes at this SPE when it last polled. Later ones may have come too late to be seen.
    pub polled: std::cell::Cell<u64>,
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
        let site = Location::caller();
        self.timing.spu().watch(address, false, || Site::Source(site));
        Hidden(self.timing.spu().store.load(address))
    }

    #[inline(always)]
    fn write<const N: usize>(&self, address: u32, Paid(bytes): Paid<[u8; N]>) {
        let site = Location::caller();
        self.timing.spu().watch(address, true, || Site::Source(site));
        self.timing.spu().store.store(address, bytes);
    }

    fn raise(&self, fault: Fault, site: Site) -> ! {
        self.timing.spu().fail(fault, &site)
    }
}

impl<T: OnSpu> Channels for SimulatedSpe<T> {
    fn worker_number(&self) -> Hidden<u32> {
        Hidden(self.index)
    }

    fn write_at_once(&self, channel: Channel, Paid(word): Paid<u32>) -> bool {
        self.timing.spu().write_locally(channel, word)
    }

    async fn write_channel(&self, channel: Channel, word: u32, site: Site) {
        self.timing.spu().write_channel(channel, word, &site).await;
    }

    async fn read_channel(&self, channel: Channel, site: Site) -> Hidden<u32> {
        Hidden(self.timing.spu().read_channel(channel, &site).await)
    }

    async fn channel_count(&self, channel: Channel, site: Site) -> Hidden<u32> {
        Hidden(self.timing.spu().channel_count(channel, &site).await)
    }

    async fn idle(&self, site: Site) {
        let spu = self.timing.spu();
        let period = Cycles::from(spu.pipeline.config.branch_miss_cycles);
        spu.call(Action::Poll { seen: self.polled.get(), period }, &site).await;
        self.polled.set(spu.news.borrow().changes);
    }
}
