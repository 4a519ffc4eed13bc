//! Instructions, decoded a cache line at a time.

use super::hardware::{Core, Cost};
use crate::engines::code::image::Image;
use crate::isa::ppc::{Addressing, Class, Data, Dependencies, Meaning, Special, Target, Word};
use crate::isa::ppc::{decode, resource};
use crate::{LINE_BYTES, LsAddr, MainMemory};
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::sync::Arc;

const LINE_WORDS: usize = LINE_BYTES as usize / 4;
const RECENT: usize = 1024;
const NO_LINE: (u32, u32) = (u32::MAX, 0);
/// All is forgotten at this many lines, so that running through data cannot fill the host.
const MOST_LINES: usize = 1 << 16;

/// The commonest kinds of instruction have code of their own in the interpreter.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Path {
    /// It computes one result from two sources at most, and blocks nothing.
    Simple,
    Near,
    Far,
    Link,
    Load1,
    Load2,
    Load4,
    Load8,
    LoadSingle,
    LoadDouble,
    LoadVector,
    Store1,
    Store2,
    Store4,
    Store8,
    StoreSingle,
    StoreDouble,
    StoreVector,
    Other,
}

impl Path {
    fn of(meaning: Meaning, needs: &Dependencies, cost: Cost) -> Path {
        let (data, loads) = match meaning {
            Meaning::Compute(_) => {
                let has_few = needs.sources[2..] == [resource::NO_SOURCE; 2]
                    && needs.targets[1] == resource::NO_TARGET;
                return if has_few && !cost.blocks { Path::Simple } else { Path::Other };
            }
            Meaning::Branch(Target::Near) => return Path::Near,
            Meaning::Branch(Target::Far) => return Path::Far,
            Meaning::Branch(Target::Link) => return Path::Link,
            Meaning::Load(data) => (data, true),
            Meaning::Store(data) => (data, false),
            _ => return Path::Other,
        };
        let (load, store) = match data {
            Data::Unsigned(1) => (Path::Load1, Path::Store1),
            Data::Unsigned(2) => (Path::Load2, Path::Store2),
            Data::Unsigned(4) => (Path::Load4, Path::Store4),
            Data::Unsigned(8) => (Path::Load8, Path::Store8),
            Data::Single => (Path::LoadSingle, Path::StoreSingle),
            Data::Float(8) => (Path::LoadDouble, Path::StoreDouble),
            Data::Vector => (Path::LoadVector, Path::StoreVector),
            _ => return Path::Other,
        };
        if loads { load } else { store }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Decoded {
    pub meaning: Meaning,
    pub word: Word,
    pub needs: Dependencies,
    pub addressing: Addressing,
    pub cost: Cost,
    pub class: Class,
    pub path: Path,
    pub has_line: bool,
}

impl Decoded {
    fn new(bits: u32, has_line: bool, core: &Core) -> Decoded {
        let (row, word) = (decode(bits), Word { bits, is_64_bit: core.is_64_bit });
        let meaning = row.map_or(Meaning::Special(Special::Illegal), |row| row.meaning);
        let needs = row.map_or(Dependencies::NONE, |row| row.dependencies(word));
        let addressing = row.map(|row| row.addressing(word)).unwrap_or_default();
        let class = row.map_or(Class::Integer, |row| row.class(word));
        let cost = Cost::of(class, &core.config);
        let path = Path::of(meaning, &needs, cost);
        Decoded { meaning, word, needs, addressing, cost, class, path, has_line }
    }
}

/// Where a [`Code`] keeps an instruction. It holds until something is forgotten.
#[derive(Clone, Copy)]
pub(super) struct Place(usize);

impl Place {
    /// The place of the instruction at `pc`, in the same line.
    #[inline(always)]
    pub fn beside(self, pc: u32) -> Place {
        Place(self.0 & !(LINE_WORDS - 1) | (pc as usize / 4 % LINE_WORDS))
    }
}

/// What has been decoded. As on the hardware, a program that changes its code must use `icbi`.
pub(crate) struct Code {
    image: Arc<Image>,
    decoded: Vec<Decoded>,
    /// Where in `decoded` each line starts, by its number.
    places: FxHashMap<u32, u32>,
    recent: Box<[(u32, u32); RECENT]>,
}

impl Code {
    pub fn new(image: Arc<Image>) -> Code {
        let recent = Box::new([NO_LINE; RECENT]);
        Code { image, decoded: Vec::new(), places: FxHashMap::default(), recent }
    }

    pub fn forget(&mut self, bytes: Range<u32>) {
        let numbers = bytes.start / LINE_BYTES..bytes.end.div_ceil(LINE_BYTES);
        let known = self.places.len();
        if numbers.len() < known {
            numbers.for_each(|number| _ = self.places.remove(&number));
        } else {
            self.places.retain(|number, _| !numbers.contains(number));
        }
        if self.places.len() < known {
            self.recent.fill(NO_LINE);
        }
        if self.places.is_empty() {
            self.decoded.clear();
        }
    }

    pub(super) fn limit_size(&mut self) {
        if self.decoded.len() >= MOST_LINES * LINE_WORDS {
            self.forget(0..u32::MAX);
        }
    }

    #[inline(always)]
    pub(super) fn at(&self, place: Place) -> &Decoded {
        &self.decoded[place.0]
    }

    /// The instructions from a place to the end of its line.
    #[inline(always)]
    pub(super) fn rest_of_line(&self, place: Place) -> &[Decoded] {
        &self.decoded[place.0..(place.0 | (LINE_WORDS - 1)) + 1]
    }

    #[inline(always)]
    pub(super) fn find(&mut self, pc: u32, memory: &MainMemory, core: &Core) -> Place {
        let number = pc / LINE_BYTES;
        if self.recent[number as usize % RECENT].0 != number {
            self.recall(number, memory, core);
        }
        Place(self.recent[number as usize % RECENT].1 as usize).beside(pc)
    }

    #[inline(never)]
    fn recall(&mut self, number: u32, memory: &MainMemory, core: &Core) {
        let start = self.places.entry(number).or_insert_with(|| {
            let addresses = (number * LINE_BYTES..).step_by(4).take(LINE_WORDS);
            self.decoded.extend(addresses.map(|address| {
                let has_line = self.image.line_at(LsAddr(address)).is_some();
                Decoded::new(u32::from_be_bytes(memory.load(address)), has_line, core)
            }));
            (self.decoded.len() - LINE_WORDS) as u32
        });
        self.recent[number as usize % RECENT] = (number, *start);
    }
}
