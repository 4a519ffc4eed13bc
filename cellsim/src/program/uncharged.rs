//! Plain access to registers and the local store, for frameworks. Only a back end that simulates
//! nothing, and is compared with nothing, hands it out.

use super::Scalar;
use super::backend::{Core, Uncharged};
use crate::LsAddr;
use std::ops::Range;

impl Uncharged<'_> {
    /// A register's value.
    #[inline(always)]
    pub fn word<C: Core>(self, register: Scalar<'_, C>) -> u32 {
        register.word
    }

    /// The sixteen bytes at any address.
    #[inline(always)]
    pub fn sixteen(self, address: u32) -> [u8; 16] {
        self.0.load_unaligned(address)
    }

    /// Writes sixteen bytes at any address.
    #[inline(always)]
    pub fn set_sixteen(self, address: u32, bytes: [u8; 16]) {
        self.0.store_unaligned(address, bytes);
    }

    /// The index of the first occurrence of one range's bytes among another's.
    pub fn find(self, text: Range<u32>, needle: Range<u32>) -> Option<usize> {
        self.0.find(text, needle)
    }

    /// Adds bytes of the local store to a vector.
    #[inline(always)]
    pub fn append(self, address: u32, length: usize, to: &mut Vec<u8>) {
        let start = to.len();
        if length <= 16 {
            // A copy of a fixed length is the quicker.
            to.extend_from_slice(&self.sixteen(address));
            return to.truncate(start + length);
        }
        to.resize(start + length, 0);
        self.0.read(LsAddr(address), &mut to[start..]);
    }

    /// Copies bytes into the local store.
    #[inline]
    pub fn write(self, address: u32, bytes: &[u8]) {
        self.0.write(LsAddr(address), bytes);
    }
}
