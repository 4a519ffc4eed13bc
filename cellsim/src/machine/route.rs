//! Places on the bus, the ways between them, and the lines that travel there.

use crate::{DmaId, LINE_BYTES, SpeId};

pub(super) const MEMORY_RAMP: u8 = 0;
/// Enough for 64 SPEs, the other units, and a segment that stands for none.
pub(super) const MOST_RAMPS: usize = 128;
/// What a transfer from a ramp to itself takes in place of a segment.
pub(super) const NO_SEGMENT: u8 = MOST_RAMPS as u8 - 1;
/// The longest way on a bus of eight SPEs.
const STRIDE: usize = 6;

/// One chip's ramps in ring order: memory, half of the SPEs, two I/O interfaces, the other half,
/// and the PPE. A chip with fewer than eight usable SPEs still has their ramps.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    spes: u8,
}

impl Layout {
    pub fn new(spes_per_chip: u32) -> Layout {
        Layout { spes: spes_per_chip.max(8) as u8 }
    }

    pub fn ramps(self) -> usize {
        usize::from(self.spes) + 4
    }

    pub fn link(self) -> u8 {
        self.spes.div_ceil(2) + 1
    }

    pub fn ppe(self) -> u8 {
        self.spes + 3
    }

    pub fn spe(self, number: u8) -> u8 {
        number + if number + 1 < self.link() { 1 } else { 3 }
    }

    fn has_local_store(self, ramp: usize) -> bool {
        (0..self.spes).any(|number| usize::from(self.spe(number)) == ramp)
    }
}

/// The way between two ramps. No transfer goes more than half way round.
pub(super) struct Route {
    /// 0 for clockwise.
    pub way: usize,
    pub hops: u64,
    /// A short route repeats its segments, so that the host need not branch on the length.
    pub segments: [u8; STRIDE],
    /// The rest of a route on a larger bus.
    pub further: Box<[u8]>,
    /// Whether each end has a local store.
    pub stores: [bool; 2],
}

impl Route {
    pub fn between(layout: Layout, from: usize, to: usize) -> Route {
        let ramps = layout.ramps();
        let clockwise = (to + ramps - from) % ramps;
        let (way, first, hops) =
            if clockwise <= ramps / 2 { (0, from, clockwise) } else { (1, to, ramps - clockwise) };
        let segment =
            |hop| if hops == 0 { NO_SEGMENT } else { ((first + hop % hops) % ramps) as u8 };
        Route {
            way,
            hops: hops as u64,
            segments: std::array::from_fn(segment),
            further: (STRIDE..hops).map(segment).collect(),
            stores: [from, to].map(|ramp| layout.has_local_store(ramp)),
        }
    }
}

/// A unit's place on the bus: its chip, and seven bits of ramp.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Port(u8);

impl Port {
    pub fn new(chip: u8, ramp: u8) -> Port {
        Port(chip << 7 | ramp)
    }

    pub fn chip(self) -> usize {
        usize::from(self.0 >> 7)
    }

    pub fn ramp(self) -> u8 {
        self.0 & 127
    }
}

/// A bus request for up to one line, and then its data.
///
/// Packed into one host word, it stays in a register on its way through the kernel. From the top:
/// 39 bits of command, 7 of SPE, 8 of source, 8 of destination, `is_write` and `is_partial`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Line(u64);

impl Line {
    pub fn new(spe: SpeId, id: DmaId, asker: Port, other: Port, write: bool, bytes: u32) -> Line {
        let (from, to) = if write { (asker, other) } else { (other, asker) };
        let flags = u64::from(write) << 1 | u64::from(bytes < LINE_BYTES);
        Line(id.0 << 25 | u64::from(spe.0) << 18 | u64::from(to.0) << 2 | flags).leaving(from)
    }

    /// A miss or a write-back. Its SPE is one that no machine has.
    pub fn of_ppe(ppe: Port, memory: Port, write: bool) -> Line {
        Line::new(SpeId(127), DmaId(0), ppe, memory, write, LINE_BYTES)
    }

    /// The same line, further on its way.
    pub fn leaving(self, from: Port) -> Line {
        Line(self.0 & !(255 << 10) | u64::from(from.0) << 10)
    }

    pub fn id(self) -> DmaId {
        DmaId(self.0 >> 25)
    }

    pub fn spe(self) -> SpeId {
        SpeId((self.0 >> 18 & 127) as u8)
    }

    pub fn from(self) -> Port {
        Port((self.0 >> 10) as u8)
    }

    pub fn to(self) -> Port {
        Port((self.0 >> 2) as u8)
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
