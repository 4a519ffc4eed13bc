//! The quadwords of a local store whose loads and stores need a closer look.

use std::cell::Cell;
use std::ops::Range;

/// A get that the program has not seen end.
pub(crate) const BEING_WRITTEN: u8 = 1;
/// The same for a put.
pub(crate) const BEING_READ: u8 = 2;
/// An instruction here has been decoded.
pub(crate) const CODE: u8 = 4;
/// The program has it in its text, where it may also keep data.
pub(crate) const TEXT: u8 = 128;
/// Another core has written here, so the next load is to be reported.
pub(crate) const REPORT_LOAD: u8 = 8;
/// Another core has read or written here, so the next store is.
pub(crate) const REPORT_STORE: u8 = 16;
/// A get of one line has brought this, and the next load may be a poll.
pub(crate) const FETCHED: u8 = 64;
/// Every access is stamped on the slow path.
pub(crate) const STAMPED: u8 = 32;

/// The marks that concern a load or a store.
#[inline(always)]
pub(crate) fn concerning(store: bool) -> u8 {
    if store { !(REPORT_LOAD | FETCHED) } else { BEING_WRITTEN | REPORT_LOAD | FETCHED | STAMPED }
}

/// One byte for each quadword, so that the usual access makes one test for all of these.
#[derive(Clone)]
pub(crate) struct Marks(Box<[Cell<u8>]>);

impl Marks {
    pub fn new(local_store_bytes: u32) -> Marks {
        Marks(vec![Cell::new(0); local_store_bytes as usize / 16].into())
    }

    /// The marks that concern a load or a store at a wrapped address.
    #[inline(always)]
    pub fn at(&self, address: u32, store: bool) -> u8 {
        let concerns = concerning(store);
        self.0.get(address as usize / 16).map_or(0, |mark| mark.get() & concerns)
    }

    #[cfg(target_arch = "x86_64")]
    pub fn cells(&self) -> &[Cell<u8>] {
        &self.0
    }

    fn within(&self, bytes: Range<u64>) -> &[Cell<u8>] {
        let end = (bytes.end.div_ceil(16) as usize).min(self.0.len());
        &self.0[end.min(bytes.start as usize / 16)..end]
    }

    pub fn set(&self, bytes: Range<u64>, marks: u8) {
        self.within(bytes).iter().for_each(|mark| mark.set(mark.get() | marks));
    }

    pub fn clear(&self, bytes: Range<u64>, marks: u8) {
        self.within(bytes).iter().for_each(|mark| mark.set(mark.get() & !marks));
    }
}
