//! Places on the bus, the ways between them, and the lines that travel there.

use crate::{DmaId, LINE_BYTES, SpeId};

/// Ramps in ring order: memory, four SPEs, two I/O interfaces, four SPEs and the PPE.
pub(super) const RAMPS: usize = 12;
pub(super) const MEMORY_RAMP: u8 = 0;
pub(super) const LINK_RAMP: u8 = 5;
pub(super) const SPE_RAMPS: [u8; 8] = [1, 2, 3, 4, 7, 8, 9, 10];

/// A bit for each SPE's ramp.
pub(super) const HAS_LOCAL_STORE: u16 = {
    let (mut ramps, mut spe) = (0, 0);
    while spe < SPE_RAMPS.len() {
        (ramps, spe) = (ramps | 1 << SPE_RAMPS[spe], spe + 1);
    }
    ramps
};

/// What a transfer from a ramp to itself takes in place of a segment.
pub(super) const NO_SEGMENT: u8 = RAMPS as u8;

/// The way between two ramps. No transfer goes more than half way round.
#[derive(Clone, Copy)]
pub(super) struct Route {
    /// 0 for clockwise.
    pub way: usize,
    pub hops: u64,
    /// A short route repeats its segments, so that the host need not branch on the length.
    pub segments: [u8; RAMPS / 2],
}

impl Route {
    pub fn between(from: usize, to: usize) -> Route {
        let clockwise = (to + RAMPS - from) % RAMPS;
        let (way, first, hops) =
            if clockwise <= RAMPS / 2 { (0, from, clockwise) } else { (1, to, RAMPS - clockwise) };
        let segment =
            |hop| if hops == 0 { NO_SEGMENT } else { ((first + hop % hops) % RAMPS) as u8 };
        Route { way, hops: hops as u64, segments: std::array::from_fn(segment) }
    }
}

/// A unit's place on the bus: its chip, and four bits of ramp.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Port(u8);

impl Port {
    pub fn new(chip: u8, ramp: u8) -> Port {
        Port(chip << 4 | ramp)
    }

    pub fn chip(self) -> usize {
        usize::from(self.0 >> 4 & 1)
    }

    pub fn ramp(self) -> u8 {
        self.0 & 15
    }
}

/// A bus request for up to one line, and then its data.
///
/// Packed into one host word, it stays in a register on its way through the kernel. From the top:
/// 48 bits of command, 4 of SPE, 5 of source, 5 of destination, `is_write` and `is_partial`.
#[derive(Clone, Copy)]
pub(super) struct Line(u64);

impl Line {
    pub fn new(spe: SpeId, id: DmaId, asker: Port, other: Port, write: bool, bytes: u32) -> Line {
        let (from, to) = if write { (asker, other) } else { (other, asker) };
        let flags = u64::from(write) << 1 | u64::from(bytes < LINE_BYTES);
        Line(id.0 << 16 | u64::from(spe.0) << 12 | u64::from(to.0) << 2 | flags).leaving(from)
    }

    /// The same line, further on its way.
    pub fn leaving(self, from: Port) -> Line {
        Line(self.0 & !(31 << 7) | u64::from(from.0) << 7)
    }

    pub fn id(self) -> DmaId {
        DmaId(self.0 >> 16)
    }

    pub fn spe(self) -> SpeId {
        SpeId((self.0 >> 12 & 15) as u8)
    }

    pub fn from(self) -> Port {
        Port((self.0 >> 7 & 31) as u8)
    }

    pub fn to(self) -> Port {
        Port((self.0 >> 2 & 31) as u8)
    }

    pub fn is_write(self) -> bool {
        self.0 & 2 != 0
    }

    pub fn is_partial(self) -> bool {
        self.0 & 1 != 0
    }

    pub fn asker(self) -> Port {
        if self.is_write() { self.from() } else { self.to() }
    }

    pub fn other(self) -> Port {
        if self.is_write() { self.to() } else { self.from() }
    }
}
