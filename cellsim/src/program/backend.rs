//! What a back end provides. Programs cannot name these traits, which keeps registers opaque.

use super::space::Allocator;
use crate::engines::code::launch::LaunchSlot;
use crate::event::{Action, Answer};
use crate::isa::{Fpscr, Op};
use crate::local_store::LocalStore;
use crate::{Channel, Fault, Machine, MainMemory, Monitor, Site, SpeId};
use std::panic::Location;

/// Data that a program cannot unwrap, although its generic bounds reach these methods.
pub struct Hidden<T>(pub(crate) T);

/// Data whose instruction has been charged. A program cannot make one.
pub struct Paid<T>(pub(crate) T);

/// A local store that may be used at no charge.
#[derive(Clone, Copy)]
pub struct Uncharged<'a>(pub(crate) &'a LocalStore);

/// The time at which all of `inputs` are ready.
#[inline(always)]
pub(crate) fn latest<const N: usize>(inputs: [u64; N]) -> u64 {
    let mut latest = if N == 0 { 0 } else { inputs[0] };
    let mut index = 1;
    while index < N {
        latest = latest.max(inputs[index]);
        index += 1;
    }
    latest
}

/// Charges for operations. The provided methods are the SPU's instruction sequences.
pub trait Timing {
    /// What the back end attaches to a value: when it is ready, or nothing.
    type Stamp: Copy;

    /// Whether single precision is the host's, not the SPU's.
    const HOST_FLOAT: bool = false;

    /// The stamp of a value that exists now without an instruction.
    fn at_entry(&self) -> Self::Stamp;

    #[track_caller]
    fn vector<const N: usize>(
        &self,
        op: Op,
        immediate: i32,
        inputs: [Self::Stamp; N],
    ) -> Self::Stamp;

    fn channel<const N: usize>(
        &self,
        op: Op,
        channel: Channel,
        value: [Self::Stamp; N],
        site: &'static Location<'static>,
    ) -> Self::Stamp;

    /// The stamp of a channel read, once any wait is over.
    #[inline(always)]
    fn after_wait(&self, _issued: Self::Stamp) -> Self::Stamp {
        self.at_entry()
    }

    /// Hints the loop that `site` closes, unless its hint is still the latest.
    fn hint(&self, site: &'static Location<'static>);

    fn branch(
        &self,
        taken: bool,
        condition: Self::Stamp,
        closes_loop: bool,
        site: &'static Location<'static>,
    );

    #[inline(always)]
    #[track_caller]
    fn scalar<const N: usize>(
        &self,
        op: Op,
        immediate: i32,
        inputs: [Self::Stamp; N],
    ) -> Self::Stamp {
        self.vector(op, immediate, inputs)
    }

    /// A comparison's result as a word of ones or zeros, which on an SPU it already is.
    #[inline(always)]
    fn mask(&self, compared: Self::Stamp) -> Self::Stamp {
        compared
    }

    #[inline(always)]
    #[track_caller]
    fn multiply(&self, a: Self::Stamp, b: Self::Stamp) -> Self::Stamp {
        let (left, right) = (self.vector(Op::Mpyh, 0, [a, b]), self.vector(Op::Mpyh, 0, [b, a]));
        let low = self.vector(Op::Mpyu, 0, [a, b]);
        self.vector(Op::A, 0, [self.vector(Op::A, 0, [left, right]), low])
    }

    #[inline(always)]
    #[track_caller]
    fn multiply_halves(&self, a: Self::Stamp, b: Self::Stamp) -> Self::Stamp {
        self.vector(Op::Mpyu, 0, [a, b])
    }

    #[inline(always)]
    #[track_caller]
    fn load_quad<const N: usize>(
        &self,
        _address: u32,
        offset: i32,
        base: [Self::Stamp; N],
    ) -> Self::Stamp {
        self.vector(if N == 2 { Op::Lqx } else { Op::Lqd }, offset, base)
    }

    #[inline(always)]
    #[track_caller]
    fn store_quad<const N: usize>(
        &self,
        _address: u32,
        offset: i32,
        base: [Self::Stamp; N],
        value: Self::Stamp,
    ) {
        self.vector(
            if N == 2 { Op::Stqx } else { Op::Stqd },
            offset,
            [base[0], base[N - 1], value],
        );
    }

    /// A load of less than a quadword: a load, a rotate to the preferred slot, and a mask.
    #[inline(always)]
    #[track_caller]
    fn load_part(&self, bytes: u32, _address: u32, offset: i32, base: Self::Stamp) -> Self::Stamp {
        let rotation = offset + bytes as i32 - 4;
        let count = if rotation % 16 == 0 { base } else { self.vector(Op::Ai, rotation, [base]) };
        let quad = self.vector(Op::Lqd, offset, [base]);
        let rotated = self.vector(Op::Rotqby, 0, [quad, count]);
        if bytes == 4 { rotated } else { self.vector(Op::Andi, bytes as i32, [rotated]) }
    }

    /// Brings a word of a loaded quadword to the preferred slot.
    #[inline(always)]
    #[track_caller]
    fn place_word(&self, quad: Self::Stamp, address: Self::Stamp) -> Self::Stamp {
        self.vector(Op::Rotqby, 0, [quad, address])
    }

    /// A store of less than a quadword: a read, a merge and a write.
    #[inline(always)]
    #[track_caller]
    fn store_part(
        &self,
        _bytes: u32,
        _address: u32,
        offset: i32,
        base: Self::Stamp,
        value: Self::Stamp,
    ) {
        let (old, control) =
            (self.vector(Op::Lqd, offset, [base]), self.vector(Op::Cwd, offset, [base]));
        let merged = self.vector(Op::Shufb, 0, [value, old, control]);
        self.vector(Op::Stqd, offset, [base, merged]);
    }

    #[inline(always)]
    fn prefetch(&self, _address: u32, _base: Self::Stamp) {}

    /// The lane of `bytes` at byte `offset`, as a scalar.
    #[inline(always)]
    #[track_caller]
    fn extract(&self, bytes: u32, offset: u32, vector: Self::Stamp) -> Self::Stamp {
        let placed = if offset + bytes == 4 {
            vector
        } else {
            self.vector(Op::Rotqbyi, offset as i32, [vector])
        };
        if bytes == 4 { placed } else { self.vector(Op::Andi, bytes as i32, [placed]) }
    }

    /// A scalar as the preferred slot of a vector.
    #[inline(always)]
    fn promote(&self, scalar: Self::Stamp) -> Self::Stamp {
        scalar
    }
}

/// A processor with its memory.
pub trait Core: Sized {
    type Timing: Timing;

    fn timing(&self) -> &Self::Timing;

    fn fpscr(&self) -> &Fpscr;

    fn allocator(&self) -> &Allocator;

    /// The N bytes at `address`, rounded down to a multiple of N.
    #[track_caller]
    fn read<const N: usize>(&self, address: u32) -> Hidden<[u8; N]>;

    #[track_caller]
    fn write<const N: usize>(&self, address: u32, bytes: Paid<[u8; N]>);

    /// Where caches see an address of this processor's memory.
    #[inline(always)]
    fn physical(&self, address: u32) -> u32 {
        address
    }

    /// Only the worker of a tuned host path has this.
    #[inline(always)]
    fn uncharged(&self) -> Option<Uncharged<'_>> {
        None
    }

    fn raise(&self, fault: Fault, site: Site) -> !;
}

pub type Stamp<C> = <<C as Core>::Timing as Timing>::Stamp;

/// An SPE's channels. The instruction has been charged when these are called.
pub trait Channels: Core {
    fn worker_number(&self) -> Hidden<u32>;

    /// Completes a write that cannot block, and says whether it was one.
    fn write_at_once(&self, channel: Channel, word: Paid<u32>) -> bool;

    fn write_channel(&self, channel: Channel, word: u32, site: Site) -> impl Future<Output = ()>;

    fn read_channel(&self, channel: Channel, site: Site) -> impl Future<Output = Hidden<u32>>;

    fn channel_count(&self, channel: Channel, site: Site) -> impl Future<Output = Hidden<u32>>;

    /// Waits until something at this SPE has changed since it last waited.
    fn idle(&self, site: Site) -> impl Future<Output = ()>;
}

/// What every core of a run can see.
#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    pub(crate) machine: &'a Machine,
    pub(crate) memory: &'a MainMemory,
    pub(crate) monitor: &'a Monitor,
    /// Empty unless the SPEs run machine code.
    pub(crate) launches: &'a [LaunchSlot],
}

/// The PPE's view of the workers.
pub trait Master: Core {
    fn worker_count(&self) -> usize;

    fn shared(&self) -> Surroundings<'_>;

    /// The simulated cycle, or host nanoseconds.
    fn time(&self) -> u64;

    fn begin_phase(&self, name: &str);

    fn perform(
        &self,
        action: Action,
        operand: Stamp<Self>,
        site: Site,
    ) -> impl Future<Output = Answer>;

    /// Waits for mail from one worker, or from any.
    fn await_mail(&self, from: Option<SpeId>, site: Site) -> impl Future<Output = Answer>;
}

/// `derive` would ask the back end itself to be `Copy`.
macro_rules! copyable {
    ($type:ident<'a, C $(, $lane:ident)?>) => {
        impl<C: Core $(, $lane)?> Clone for $type<'_, C $(, $lane)?> {
            #[inline(always)]
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<C: Core $(, $lane)?> Copy for $type<'_, C $(, $lane)?> {}
    };
}

pub(super) use copyable;
