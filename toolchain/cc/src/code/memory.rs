//! What is known of the memory that an instruction touches.

use super::{Inst, Kind, Place, Reg, SlotId};
use cellsim_core::isa::Op;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// The object that an address was derived from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    /// A variable, by its number in the module, which has whole quadwords to itself.
    Variable(u32),
    Slot(SlotId),
    /// Never written.
    Constant,
    Parameter,
    /// A parameter that is declared `restrict`.
    Restricted(u32),
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Memory {
    pub origin: Origin,
    pub volatile: bool,
    /// Whether the rest of the quadword matters too, as it does when a scalar is stored.
    pub whole_quadword: bool,
}

impl Memory {
    pub fn of(origin: Origin) -> Memory {
        Memory { origin, volatile: false, whole_quadword: false }
    }

    /// Whether a store to one can matter to the other, wherever in their objects they are.
    pub fn may_meet(&self, other: &Memory) -> bool {
        use Origin::{Constant, Parameter, Restricted, Slot, Unknown, Variable};
        match (self.origin, other.origin) {
            (Constant, _) | (_, Constant) => false,
            (Unknown, _) | (_, Unknown) => true,
            (a, b) if a == b => true,
            (Slot(_), _) | (_, Slot(_)) | (Variable(_), Variable(_)) => false,
            // Two objects may be neighbours in one quadword.
            (Restricted(_), _) | (_, Restricted(_)) => self.whole_quadword && other.whole_quadword,
            (Parameter | Variable(_), _) => true,
        }
    }
}

/// Up to 16 bytes of memory, at any address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub size: u32,
    pub align: u32,
    /// The byte of the register at which they start.
    pub first_byte: u32,
    /// Whether the rest of their quadword is padding.
    pub alone: bool,
    pub memory: Memory,
}

/// What a register held at the start of a block, or what the block's nth instruction put there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Root(pub Reg, pub Option<usize>);

/// Where a load or store goes: a sum of things unknown, and of a constant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address {
    pub place: Option<Place>,
    pub roots: SmallVec<[Root; 2]>,
    pub offset: i32,
}

impl Address {
    /// How far beyond this one `other` lies, if that is known.
    pub fn distance_to(&self, other: &Address) -> Option<i32> {
        (self.place == other.place && self.roots == other.roots)
            .then(|| other.offset.wrapping_sub(self.offset))
    }

    pub fn may_share_quadword(&self, other: &Address) -> bool {
        self.distance_to(other).is_none_or(|distance| distance.unsigned_abs() < 16)
    }
}

/// Follows constant additions through a block.
#[derive(Default)]
pub struct Addresses {
    sums: FxHashMap<Reg, (Root, i32)>,
    seen: usize,
}

impl Addresses {
    pub fn sum(&self, reg: Reg) -> (Root, i32) {
        self.sums.get(&reg).copied().unwrap_or((Root(reg, None), 0))
    }

    /// Takes the next instruction. Returns its address, if it is a load or a store.
    pub fn step(&mut self, inst: &Inst) -> Option<Address> {
        let address = match &inst.kind {
            Kind::Load(place, _) | Kind::Store(place, _) => {
                let sums = inst.address().iter().map(|reg| self.sum(*reg));
                let offset =
                    sums.clone().fold(inst.immediate, |offset, sum| offset.wrapping_add(sum.1));
                let mut roots: SmallVec<_> = sums.map(|sum| sum.0).collect();
                roots.sort();
                Some(Address { place: place.clone(), roots, offset })
            }
            _ => None,
        };
        for &result in &inst.results {
            let sum = match inst.op() {
                Some(Op::Ai) => {
                    let (root, offset) = self.sum(inst.sources[0]);
                    (root, offset.wrapping_add(inst.immediate))
                }
                _ => (Root(result, Some(self.seen)), 0),
            };
            self.sums.insert(result, sum);
        }
        self.seen += 1;
        address
    }
}
