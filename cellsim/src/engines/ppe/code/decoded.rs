//! Instructions, decoded a cache line at a time.

use crate::engines::code::image::Image;
use crate::isa::ppc::{Addressing, Class, Dependencies, Meaning, Special, Word, decode};
use crate::{LINE_BYTES, LsAddr, MainMemory};
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::sync::Arc;

const LINE_WORDS: usize = LINE_BYTES as usize / 4;
const RECENT: usize = 1024;
const NO_LINE: (u32, u32) = (u32::MAX, 0);
/// All is forgotten at this many lines, so that running through data cannot fill the host.
const MOST_LINES: usize = 1 << 17;

#[derive(Clone, Copy)]
pub(super) struct Decoded {
    pub meaning: Meaning,
    pub word: Word,
    pub needs: Dependencies,
    pub addressing: Addressing,
    pub class: Class,
    pub has_line: bool,
}

impl Decoded {
    fn new(word: Word, has_line: bool) -> Decoded {
        let row = decode(word.bits);
        Decoded {
            meaning: row.map_or(Meaning::Special(Special::Illegal), |row| row.meaning),
            word,
            needs: row.map_or(Dependencies::NONE, |row| row.dependencies(word)),
            addressing: row.map(|row| row.addressing(word)).unwrap_or_default(),
            class: row.map_or(Class::Integer, |row| row.class(word)),
            has_line,
        }
    }
}

pub(super) struct Line([Decoded; LINE_WORDS]);

impl Line {
    #[inline(always)]
    pub fn at(&self, pc: u32) -> &Decoded {
        &self.0[pc as usize / 4 % LINE_WORDS]
    }
}

/// What has been decoded. As on the hardware, a program that changes its code must use `icbi`.
pub(crate) struct Code {
    image: Arc<Image>,
    lines: Vec<Line>,
    /// The place in `lines` of each line, by its number.
    places: FxHashMap<u32, u32>,
    recent: Box<[(u32, u32); RECENT]>,
}

impl Code {
    pub fn new(image: Arc<Image>) -> Code {
        let recent = Box::new([NO_LINE; RECENT]);
        Code { image, lines: Vec::new(), places: FxHashMap::default(), recent }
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
            self.lines.clear();
        }
    }

    #[inline(always)]
    pub(super) fn line(&mut self, pc: u32, memory: &MainMemory, is_64_bit: bool) -> &Line {
        let number = pc / LINE_BYTES;
        if self.recent[number as usize % RECENT].0 != number {
            self.recall(number, memory, is_64_bit);
        }
        &self.lines[self.recent[number as usize % RECENT].1 as usize]
    }

    #[inline(never)]
    fn recall(&mut self, number: u32, memory: &MainMemory, is_64_bit: bool) {
        if self.lines.len() == MOST_LINES {
            self.forget(0..u32::MAX);
        }
        let place = self.places.entry(number).or_insert_with(|| {
            self.lines.push(Line(std::array::from_fn(|index| {
                let address = number * LINE_BYTES + 4 * index as u32;
                let word = Word { bits: u32::from_be_bytes(memory.load(address)), is_64_bit };
                Decoded::new(word, self.image.line_at(LsAddr(address)).is_some())
            })));
            self.lines.len() as u32 - 1
        });
        self.recent[number as usize % RECENT] = (number, *place);
    }
}
