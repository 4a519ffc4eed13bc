//! Instructions, decoded a cache line at a time.

use super::handlers::Ready;
use super::hardware::Core;
use crate::engines::code::image::Image;
use crate::{LINE_BYTES, LsAddr, MainMemory};
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::sync::Arc;

const LINE_WORDS: usize = LINE_BYTES as usize / 4;
const RECENT: usize = 1024;
const NO_LINE: (u32, u32) = (u32::MAX, 0);
/// All is forgotten at this many lines, so that running through data cannot fill the host.
const MOST_LINES: usize = 1 << 16;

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
    decoded: Vec<Ready>,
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
    pub(super) fn at(&self, place: Place) -> &Ready {
        &self.decoded[place.0]
    }

    #[inline(always)]
    pub(super) fn line(
        &mut self,
        pc: u32,
        memory: &MainMemory,
        core: &Core,
    ) -> &[Ready; LINE_WORDS] {
        let place = self.find(pc, memory, core);
        &self.decoded.as_chunks().0[place.0 / LINE_WORDS]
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
                Ready::new(u32::from_be_bytes(memory.load(address)), has_line, core)
            }));
            (self.decoded.len() - LINE_WORDS) as u32
        });
        self.recent[number as usize % RECENT] = (number, *start);
    }
}
