//! What the processor tells the operating system.

use crate::EffAddr;

/// The unit of protection.
pub(crate) const PAGE_BYTES: u32 = 4096;
pub(super) const PAGES: usize = (u32::MAX / PAGE_BYTES) as usize + 1;
pub(crate) const READ: u8 = 1;
pub(crate) const WRITE: u8 = 2;
pub(crate) const EXECUTE: u8 = 4;

/// Why the processor has stopped. Only a system call has had any effect.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Exit {
    Due,
    /// By the thread in this slot, which is now past the `sc`.
    SystemCall(usize),
    /// A miss of the L2. The instruction is tried again once it is known when the line arrives.
    Miss {
        line: EffAddr,
        evicted: Option<EffAddr>,
    },
    /// The page lacks the bit `need`.
    Denied {
        slot: usize,
        address: u64,
        need: u8,
    },
    /// A load or store of 1 to 16 bytes above main memory. Values are right-aligned.
    Device {
        slot: usize,
        address: u32,
        bytes: u32,
        stored: Option<u128>,
    },
    Trap {
        slot: usize,
        cause: Trap,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Trap {
    Illegal(u32),
    Privileged(u32),
    #[allow(clippy::enum_variant_names)]
    TrapInstruction,
    /// Of an access with a reservation. Linux mends the others.
    Misaligned(u64),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct DataAccess {
    pub address: u32,
    pub bytes: u32,
    pub writes: bool,
}
