//! The bytes of a local store.

use crate::LsAddr;
use std::cell::Cell;
use std::ops::Range;

/// A local store. Its bytes are big-endian, as on the hardware, and addresses wrap.
#[derive(Clone)]
pub(crate) struct LocalStore {
    bytes: Box<[Cell<u8>]>,
    mask: u32,
}

impl LocalStore {
    pub fn new(size: u32) -> LocalStore {
        let size = size.max(16).next_power_of_two();
        LocalStore { bytes: vec![Cell::new(0); size as usize].into(), mask: size - 1 }
    }

    pub fn size(&self) -> u32 {
        self.mask + 1
    }

    #[inline(always)]
    pub fn wrap(&self, address: u32) -> u32 {
        address & self.mask
    }

    #[inline(always)]
    fn aligned<const N: usize>(&self, address: u32) -> &Cell<[u8; N]> {
        const { assert!(N.is_power_of_two() && N <= 16) };
        let offset = (address & self.mask & !(N as u32 - 1)) as usize;
        // SAFETY: the store's length is `mask + 1`, a multiple of N, so the N bytes at `offset` lie
        // within it. `Cell<[u8; N]>` has the layout of N `Cell<u8>`s, and allows the same writes.
        unsafe { &*self.bytes.as_ptr().add(offset).cast() }
    }

    /// The N bytes at `address`, rounded down to a multiple of N.
    #[inline(always)]
    pub fn load<const N: usize>(&self, address: u32) -> [u8; N] {
        self.aligned(address).get()
    }

    #[inline(always)]
    pub fn store<const N: usize>(&self, address: u32, bytes: [u8; N]) {
        self.aligned(address).set(bytes);
    }

    #[inline(always)]
    pub fn load_unaligned(&self, address: u32) -> [u8; 16] {
        match self.bytes.get(address as usize..).and_then(<[_]>::first_chunk::<16>) {
            Some(cells) => cells.each_ref().map(Cell::get),
            None => self.load_wrapping(address),
        }
    }

    #[inline(always)]
    pub fn store_unaligned(&self, address: u32, bytes: [u8; 16]) {
        match self.bytes.get(address as usize..).and_then(<[_]>::first_chunk::<16>) {
            Some(cells) => cells.iter().zip(bytes).for_each(|(cell, byte)| cell.set(byte)),
            None => self.write(LsAddr(address), &bytes),
        }
    }

    /// Where the bytes of `needle` first occur among those of `text`. Both end with the store at the latest.
    pub fn find(&self, text: Range<u32>, needle: Range<u32>) -> Option<usize> {
        // SAFETY: `Cell<u8>` has the layout of `u8`. The store is not `Sync`, and nothing writes to it
        // before this function returns.
        let all: &[u8] =
            unsafe { std::slice::from_raw_parts(self.bytes.as_ptr().cast(), self.bytes.len()) };
        let [text, needle] = [text, needle].map(|part| {
            let rest = &all[self.wrap(part.start) as usize..];
            &rest[..part.len().min(rest.len())]
        });
        memchr::memmem::find(text, needle)
    }

    #[cold]
    fn load_wrapping(&self, address: u32) -> [u8; 16] {
        let mut bytes = [0; 16];
        self.read(LsAddr(address), &mut bytes);
        bytes
    }

    pub fn equals(&self, other: &LocalStore) -> bool {
        (0..self.size()).step_by(16).all(|at| self.load::<16>(at) == other.load::<16>(at))
    }

    pub fn read_bytes(&self, address: LsAddr, length: usize) -> Vec<u8> {
        let mut bytes = vec![0; length];
        self.read(address, &mut bytes);
        bytes
    }

    pub fn read(&self, address: LsAddr, mut into: &mut [u8]) {
        let mut at = self.wrap(address.0) as usize;
        while let Some(run) = into
            .split_off_mut(..into.len().min(self.bytes.len() - at))
            .filter(|run| !run.is_empty())
        {
            run.iter_mut().zip(&self.bytes[at..]).for_each(|(byte, cell)| *byte = cell.get());
            at = 0;
        }
    }

    pub fn write(&self, address: LsAddr, mut bytes: &[u8]) {
        let mut at = self.wrap(address.0) as usize;
        while let Some(run) =
            bytes.split_off(..bytes.len().min(self.bytes.len() - at)).filter(|run| !run.is_empty())
        {
            run.iter().zip(&self.bytes[at..]).for_each(|(byte, cell)| cell.set(*byte));
            at = 0;
        }
    }
}

#[cfg(target_arch = "x86_64")]
impl LocalStore {
    pub fn cells(&self) -> &[Cell<u8>] {
        &self.bytes
    }
}
