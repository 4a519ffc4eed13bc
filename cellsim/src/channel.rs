//! The SPU's channels and event bits.

use serde::{Deserialize, Serialize};

/// A channel number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Channel(pub u8);

/// Whether a program reads or writes a channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Direction {
    Read,
    Write,
}

macro_rules! channels {
    ($($number:literal $constant:ident $name:literal $direction:ident,)*) => {
        impl Channel {
            $(#[doc = concat!("`", $name, "`")] pub const $constant: Channel = Channel($number);)*

            /// Every channel that is not reserved, with its name in assembly.
            pub const NAMED: &[(Channel, &str)] = &[$((Channel($number), $name),)*];

            /// `None` for a reserved channel.
            #[inline]
            pub(crate) const fn direction(self) -> Option<Direction> {
                match self.0 { $($number => Some(Direction::$direction),)* _ => None }
            }
        }
    };
}

channels! {
    0 EVENT_STATUS "SPU_RdEventStat" Read,
    1 WRITE_EVENT_MASK "SPU_WrEventMask" Write,
    2 EVENT_ACK "SPU_WrEventAck" Write,
    3 SIGNAL_1 "SPU_RdSigNotify1" Read,
    4 SIGNAL_2 "SPU_RdSigNotify2" Read,
    7 WRITE_DECREMENTER "SPU_WrDec" Write,
    8 READ_DECREMENTER "SPU_RdDec" Read,
    9 MULTISOURCE_SYNC "MFC_WrMSSyncReq" Write,
    11 READ_EVENT_MASK "SPU_RdEventMask" Read,
    12 READ_TAG_MASK "MFC_RdTagMask" Read,
    13 MACHINE_STATUS "SPU_RdMachStat" Read,
    14 WRITE_SRR0 "SPU_WrSRR0" Write,
    15 READ_SRR0 "SPU_RdSRR0" Read,
    16 LSA "MFC_LSA" Write,
    17 EAH "MFC_EAH" Write,
    18 EAL "MFC_EAL" Write,
    19 SIZE "MFC_Size" Write,
    20 TAG "MFC_TagID" Write,
    21 COMMAND "MFC_Cmd" Write,
    22 WRITE_TAG_MASK "MFC_WrTagMask" Write,
    23 TAG_UPDATE "MFC_WrTagUpdate" Write,
    24 TAG_STATUS "MFC_RdTagStat" Read,
    25 LIST_STALL_STATUS "MFC_RdListStallStat" Read,
    26 LIST_STALL_ACK "MFC_WrListStallAck" Write,
    27 ATOMIC_STATUS "MFC_RdAtomicStat" Read,
    28 OUTBOUND_MAILBOX "SPU_WrOutMbox" Write,
    29 INBOUND_MAILBOX "SPU_RdInMbox" Read,
    30 INTERRUPT_MAILBOX "SPU_WrOutIntrMbox" Write,
}

impl std::fmt::Display for Channel {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match Channel::NAMED.iter().find(|(channel, _)| channel == self) {
            Some((_, name)) => f.write_str(name),
            None => write!(f, "ch{}", self.0),
        }
    }
}

/// The bits of the event channels.
pub mod event_bit {
    /// A requested tag status is ready.
    pub const TAG_STATUS: u32 = 0x1;
    /// A list has stalled.
    pub const LIST_STALL: u32 = 0x2;
    /// The full command queue has a free slot again.
    pub const QUEUE_SLOT: u32 = 0x8;
    /// The empty inbound mailbox has a word.
    pub const INBOUND_MAIL: u32 = 0x10;
    /// The decrementer's top bit went from 0 to 1.
    pub const DECREMENTER: u32 = 0x20;
    /// The full interrupt mailbox has room.
    pub const INTERRUPT_MAILBOX: u32 = 0x40;
    /// The full outbound mailbox has room.
    pub const OUTBOUND_MAILBOX: u32 = 0x80;
    /// The second signal arrived.
    pub const SIGNAL_2: u32 = 0x100;
    /// The first signal arrived.
    pub const SIGNAL_1: u32 = 0x200;
    /// Another processor stored to the reserved line.
    pub const RESERVATION_LOST: u32 = 0x400;
    /// A multisource synchronisation has ended.
    pub const MULTISOURCE_SYNC: u32 = 0x1000;
}
