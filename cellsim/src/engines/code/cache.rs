//! Decoded instructions, kept for as long as the local store holds their bytes.

use super::decoded::{Cursor, Decoded};
use crate::LINE_BYTES;
use crate::local_store::LocalStore;
use std::cell::{Cell, OnceCell};

const WORDS: usize = LINE_BYTES as usize / 4;
/// Code is compiled once runs have started at it this often, which costs about as much as compiling.
const HOT: i16 = 200;

pub(super) struct Line {
    /// The [`Code::era`] in which it was last compared with the local store.
    pub compared: Cell<u64>,
    /// A bit for each quadword that compiled code was made of.
    pub compiled: Cell<u8>,
    /// How often one of those has changed.
    pub rewrites: Cell<u8>,
    heat: [Cell<i16>; WORDS],
    quads: [Cell<[u8; 16]>; WORDS / 4],
    words: [Cell<Decoded>; WORDS + 1],
}

impl Line {
    fn new(start: u32) -> Box<Line> {
        let unread = |word| {
            Cell::new(match word {
                WORDS => Decoded::end_after(start + LINE_BYTES - 4),
                _ => Decoded::unread(start + 4 * word as u32),
            })
        };
        let (compared, compiled, rewrites, heat, quads) = Default::default();
        Box::new(Line {
            compared,
            compiled,
            rewrites,
            heat,
            quads,
            words: std::array::from_fn(unread),
        })
    }

    /// The instruction at an address within the line, and those after it.
    #[inline(always)]
    pub fn at(&self, address: u32) -> Cursor<'_> {
        // SAFETY: the last of `words` is `END`. Only slots below `WORDS` are ever decoded or reset.
        unsafe { Cursor::first_of(&self.words[address as usize / 4 % WORDS..]) }
    }

    /// Adds to the heat of a word, which may be negative, and tells whether it is hot.
    #[inline(always)]
    pub fn warm(&self, address: u32, by: i16) -> bool {
        let heat = &self.heat[address as usize / 4 % WORDS];
        heat.set(heat.get().saturating_add(by).min(HOT));
        heat.get() == HOT
    }

    #[inline]
    fn compare_quad(&self, store: &LocalStore, address: u32, is_spoilt: &Cell<bool>) {
        let (quad, stored) = (address as usize % LINE_BYTES as usize / 16, store.load(address));
        if self.quads[quad].replace(stored) != stored {
            for word in &self.words[4 * quad..][..4] {
                word.set(Decoded::unread(word.get().address));
            }
            if self.compiled.get() >> quad & 1 == 1 {
                self.compiled.set(0);
                self.rewrites.update(|count| count.saturating_add(1));
                is_spoilt.set(true);
            }
        }
    }
}

/// The lines that have been run. Code may write code, and so may DMA.
pub(super) struct Code {
    lines: Box<[OnceCell<Box<Line>>]>,
    pub era: Cell<u64>,
    /// Whether a change was found in what compiled code was made of.
    pub is_spoilt: Cell<bool>,
}

impl Code {
    pub fn new(store: &LocalStore) -> Code {
        let lines = (0..store.size() / LINE_BYTES).map(|_| OnceCell::new()).collect();
        Code { lines, era: Cell::new(1), is_spoilt: Cell::new(false) }
    }

    /// Something other than a store instruction may have changed the local store.
    pub fn doubt_all(&self) {
        self.era.update(|era| era + 1);
    }

    /// The line that holds `address`. It is right until the next [`Code::doubt_all`].
    #[inline(always)]
    pub fn line_at(&self, store: &LocalStore, address: u32) -> &Line {
        let known = self.line(address).filter(|line| line.compared == self.era);
        known.unwrap_or_else(|| self.compare(store, address - address % LINE_BYTES))
    }

    #[inline(always)]
    fn line(&self, address: u32) -> Option<&Line> {
        Some(self.lines.get((address / LINE_BYTES) as usize)?.get()?)
    }

    #[inline(never)]
    fn compare(&self, store: &LocalStore, start: u32) -> &Line {
        let line = self.lines[(start / LINE_BYTES) as usize].get_or_init(|| Line::new(start));
        (0..WORDS as u32 / 4)
            .for_each(|quad| line.compare_quad(store, start + 16 * quad, &self.is_spoilt));
        line.compared.set(self.era.get());
        line
    }

    /// The instruction at `address`, if it has been decoded.
    #[inline]
    pub fn known(&self, store: &LocalStore, address: u32) -> Option<Decoded> {
        Some(self.line_at(store, address).at(address).slot().get())
            .filter(|own| !own.may_be_unread())
    }

    pub fn keep(&self, store: &LocalStore, decoded: Decoded) {
        let line = self.line_at(store, decoded.address);
        // Stores to a quadword go unnoticed until something in it is decoded.
        line.compare_quad(store, decoded.address, &self.is_spoilt);
        line.at(decoded.address).slot().set(decoded);
    }

    pub fn forget(&self, address: u32) {
        self.line(address)
            .into_iter()
            .for_each(|line| line.at(address).slot().set(Decoded::unread(address & !3)));
    }

    pub fn note_store(&self, store: &LocalStore, address: u32) {
        self.line(address)
            .into_iter()
            .for_each(|line| line.compare_quad(store, address, &self.is_spoilt));
    }
}
