//! The process's memory: its mappings, the pages that it has touched, and copies in and out.

use super::state::Linux;
use crate::check::footprint::Use;
use crate::engines::code::files::Errno;
use crate::machine::mapping::{PAGE_BYTES, Rights};
use crate::{EffAddr, FaultKind, LINE_BYTES, MainMemory};
use std::ops::Range;
use std::sync::Arc;

/// A local-store address that is taken for an effective one lies below this, and so faults.
pub(super) const LOWEST_MAPPING: u32 = 1 << 24;
/// Beside a page's rights, it says that the page counts against the machine's memory.
const TOUCHED: u8 = 0x80;
/// A program that is refused so often does not look at the answer.
const MOST_REFUSALS: u32 = 10_000;

pub(super) fn whole_pages(bytes: u64) -> u64 {
    bytes.div_ceil(PAGE_BYTES.into()).saturating_mul(PAGE_BYTES.into())
}

/// The pages of a range that starts with one, and lies within memory.
pub(super) fn page_range(start: u64, bytes: u64) -> Result<Range<u32>, Errno> {
    let end = start.saturating_add(whole_pages(bytes));
    let is_valid = start.is_multiple_of(PAGE_BYTES.into()) && end <= MainMemory::MAX_BYTES;
    is_valid.then_some(start as u32..end as u32).ok_or(Errno::INVALID)
}

fn page_numbers(bytes: &Range<u32>) -> Range<usize> {
    (bytes.start / PAGE_BYTES) as usize..(bytes.end / PAGE_BYTES) as usize
}

impl Linux {
    /// The processor learns of the rights when it next touches each page.
    pub(super) fn set_rights(&mut self, bytes: Range<u32>, rights: Option<Rights>) {
        let pages = &mut self.processor.pages[page_numbers(&bytes)];
        if pages.iter().any(|page| page & Rights::EXECUTE.0 != 0) {
            self.stale_code.push(bytes.clone());
        }
        pages.iter_mut().for_each(|page| *page &= TOUCHED);
        Arc::make_mut(&mut self.regions).set(bytes, rights);
        self.regions_are_news = true;
    }

    /// Makes pages zeros again, which take no memory.
    pub(super) fn release(&mut self, bytes: Range<u32>) {
        for page in &mut self.processor.pages[page_numbers(&bytes)] {
            self.touched_pages -= u64::from(std::mem::take(page) & TOUCHED != 0);
        }
        self.memory.clear(bytes);
    }

    /// Lets the processor use the page of an address, if it is mapped with those rights.
    pub(super) fn touch(&mut self, address: u64, wanted: Rights) -> bool {
        let Some((_, rights)) = self.regions.at(address).filter(|own| own.1.include(wanted)) else {
            return false;
        };
        let page = &mut self.processor.pages[address as usize / PAGE_BYTES as usize];
        self.touched_pages += u64::from(std::mem::replace(page, rights.0 | TOUCHED) & TOUCHED == 0);
        if self.touched_pages * u64::from(PAGE_BYTES) > self.machine.memory_bytes() {
            self.run_out_of_memory("has used all");
        }
        true
    }

    fn run_out_of_memory(&mut self, how: &str) {
        let message = format!(
            "the program {how} {} MiB of main memory; look for memory that is never freed, or raise memory.size_mib",
            self.machine.memory.size_mib
        );
        self.fail(FaultKind::OutOfMemory, message);
    }

    /// Maps fresh pages. As under Linux, more may be mapped than can be used, but not all at once.
    pub(super) fn map(
        &mut self,
        at: Option<u64>,
        bytes: u64,
        rights: Rights,
    ) -> Result<u64, Errno> {
        let (bytes, within) = (whole_pages(bytes), LOWEST_MAPPING..MainMemory::MAX_BYTES as u32);
        let fits = bytes <= self.machine.memory_bytes();
        let room = || self.regions.find_room(within, bytes as u32).map(u64::from);
        let Some(start) = fits.then(|| at.or_else(room)).flatten() else {
            self.refused_mappings += 1;
            if self.refused_mappings == MOST_REFUSALS {
                self.run_out_of_memory("keeps asking for more than the");
            }
            return Err(Errno::NO_MEMORY);
        };
        let range = page_range(start, bytes).ok().filter(|_| bytes > 0).ok_or(Errno::INVALID)?;
        if at.is_some() {
            self.release(range.clone());
        }
        self.set_rights(range, Some(rights));
        Ok(start)
    }

    /// Checks a buffer of a system call, and shows the race checker its use.
    pub(super) fn reach(&mut self, address: u64, bytes: usize, kind: Use) -> Result<(), Errno> {
        let wanted = if kind == Use::Load { Rights::READ } else { Rights::WRITE };
        let range = address..address.saturating_add(bytes as u64);
        if self.regions.first_denied(range.clone(), wanted).is_some() {
            return Err(Errno::BAD_ADDRESS);
        }
        let site = self.blamed(self.current);
        for at in range.clone().step_by(LINE_BYTES as usize) {
            let bytes = (range.end - at).min(LINE_BYTES.into()) as u32;
            let recorder = self.processor.recorder.iter_mut();
            recorder.for_each(|own| own.note(self.current, at as u32, bytes, kind, site));
        }
        Ok(())
    }

    pub(super) fn load(&mut self, address: u64, length: usize) -> Result<Vec<u8>, Errno> {
        self.reach(address, length, Use::Load)?;
        Ok(self.peek(address, length))
    }

    /// A look that nothing checks or hears of.
    pub(super) fn peek(&self, address: u64, length: usize) -> Vec<u8> {
        let mut bytes = vec![0; length];
        self.memory.copy_out(EffAddr(address), &mut bytes);
        bytes
    }

    pub(super) fn store(&mut self, address: u64, bytes: &[u8]) -> Result<(), Errno> {
        self.reach(address, bytes.len(), Use::Store)?;
        let pages = (0..bytes.len() as u64).step_by(PAGE_BYTES as usize);
        pages.for_each(|offset| _ = self.touch(address + offset, Rights::WRITE));
        self.memory.copy_in(EffAddr(address), bytes);
        Ok(())
    }

    /// Big-endian numbers of `width` bytes each.
    pub(super) fn load_numbers<const N: usize>(
        &mut self,
        address: u64,
        width: usize,
    ) -> Result<[u64; N], Errno> {
        let bytes = self.load(address, N * width)?;
        let number = |bytes: &[u8]| bytes.iter().fold(0, |sum, byte| sum << 8 | u64::from(*byte));
        Ok(std::array::from_fn(|index| number(&bytes[index * width..][..width])))
    }

    /// Numbers as the process's `long`s.
    pub(super) fn encode(&self, longs: &[u64]) -> Vec<u8> {
        longs
            .iter()
            .flat_map(|long| long.to_be_bytes().into_iter().skip(8 - self.word_bytes()))
            .collect()
    }

    pub(super) fn store_longs(&mut self, address: u64, longs: &[u64]) -> Result<(), Errno> {
        self.store(address, &self.encode(longs))
    }

    /// Passes what the current thread knows on to whichever later calls this with the same number.
    /// The race checker sees a lock, at an address where no memory is.
    pub(super) fn meet_at(&mut self, number: u32) {
        let address = MainMemory::MAX_BYTES as u32 + 4 * (number & 0xf_ffff);
        for recorder in self.processor.recorder.iter_mut() {
            recorder.note(self.current, address, 4, Use::Reserve, 0);
            recorder.note(self.current, address, 4, Use::Conditional, 0);
        }
    }
}
