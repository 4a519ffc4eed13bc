//! The floating-point status and control register.

use super::Quad;
use std::cell::Cell;

/// Rounding modes and sticky flags, as four words.
#[derive(Clone, Default)]
#[repr(transparent)]
pub struct Fpscr([Cell<u32>; 4]);

impl Fpscr {
    pub(crate) fn read(&self) -> Quad {
        Quad::from_words(self.0.each_ref().map(Cell::get))
    }

    /// Sets the bits that exist, and gives the unused result of `fscrwr`.
    pub(crate) fn write(&self, value: Quad) -> Quad {
        let defined = Quad::from_words([0x0f07, 0x3f07, 0x3f07, 0x0f07]);
        for (cell, word) in self.0.iter().zip((value & defined).words()) {
            cell.set(word);
        }
        Quad::ZERO
    }

    pub(super) fn word(&self, index: usize) -> u32 {
        self.0[index].get()
    }

    pub(super) fn raise(&self, index: usize, flags: u32) {
        self.0[index].set(self.word(index) | flags);
    }
}
