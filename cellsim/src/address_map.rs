//! The map of effective addresses.

use crate::{EffAddr, LsAddr, SpeId};

/// The size of a cache line, a bus transfer and an atomic reservation.
pub const LINE_BYTES: u32 = 128;

pub(crate) const WINDOWS: u64 = 0xf000_0000;
const WINDOW_BYTES: u64 = 0x10_0000;
const PROBLEM_STATE: u64 = 0x4_0000;

/// Offsets of an SPE's registers in its problem-state area.
pub mod register {
    /// The local-store address of the next proxy command.
    pub const MFC_LSA: u32 = 0x3004;
    /// The high word of its effective address.
    pub const MFC_EAH: u32 = 0x3008;
    /// The low word.
    pub const MFC_EAL: u32 = 0x300c;
    /// Its size in the high half, and its tag in the low half.
    pub const MFC_SIZE_TAG: u32 = 0x3010;
    /// Writing gives its opcode. Reading then queues it, and gives 0, or 2 if the queue was full.
    pub const MFC_COMMAND: u32 = 0x3014;
    /// Free places in the proxy queue, with the top bit set if it is empty.
    pub const MFC_QUEUE_STATUS: u32 = 0x3104;
    /// The proxy tags that [`PROXY_TAG_STATUS`] reports on.
    pub const PROXY_QUERY_MASK: u32 = 0x321c;
    /// Those of them that are idle.
    pub const PROXY_TAG_STATUS: u32 = 0x322c;
    /// Reading takes a word from the outbound mailbox.
    pub const OUTBOUND_MAILBOX: u32 = 0x4004;
    /// Writing adds a word to the inbound mailbox.
    pub const INBOUND_MAILBOX: u32 = 0x400c;
    /// Outbound words in the low byte, then free inbound slots, then interrupt words.
    pub const MAILBOX_STATUS: u32 = 0x4014;
    /// The first signal register.
    pub const SIGNAL_1: u32 = 0x1_400c;
    /// The second signal register.
    pub const SIGNAL_2: u32 = 0x1_c00c;

    /// Only Linux can read the interrupting mailbox.
    pub(crate) const INTERRUPT_MAILBOX: u32 = 0x4000;

    pub(crate) fn exists(offset: u32) -> bool {
        matches!(offset, OUTBOUND_MAILBOX | INBOUND_MAILBOX | MAILBOX_STATUS | SIGNAL_1 | SIGNAL_2)
            || is_proxy(offset)
    }

    pub(crate) fn is_proxy(offset: u32) -> bool {
        matches!(offset, MFC_LSA | MFC_EAH | MFC_EAL | MFC_SIZE_TAG | MFC_COMMAND)
            || matches!(offset, MFC_QUEUE_STATUS | PROXY_QUERY_MASK | PROXY_TAG_STATUS)
    }
}

impl SpeId {
    /// Where this SPE's local store appears among the effective addresses.
    pub const fn local_store_window(self) -> EffAddr {
        EffAddr(WINDOWS + self.0 as u64 * WINDOW_BYTES)
    }

    /// The effective address of one of this SPE's [`register`]s.
    pub const fn register(self, offset: u32) -> EffAddr {
        EffAddr(self.local_store_window().0 + PROBLEM_STATE + offset as u64)
    }
}

/// What an effective address refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    Memory(u32),
    Store(SpeId, LsAddr),
    Register(SpeId, u32),
}

impl Place {
    /// Decodes an address without asking whether this machine has anything there.
    pub fn of(address: EffAddr) -> Place {
        let Some(offset) = address.0.checked_sub(WINDOWS) else {
            return Place::Memory(address.0 as u32);
        };
        let spe = SpeId((offset / WINDOW_BYTES).min(255) as u8);
        match (offset % WINDOW_BYTES).checked_sub(PROBLEM_STATE) {
            Some(register) => Place::Register(spe, register as u32),
            None => Place::Store(spe, LsAddr((offset % WINDOW_BYTES) as u32)),
        }
    }
}
