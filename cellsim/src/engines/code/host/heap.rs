//! Main memory that a program asks for: `malloc_ea` and its kin, and `mmap_eaddr`.
//!
//! The top quarter of main memory is shared out among the SPEs, so none waits for another. The host
//! never writes there, so what must be zeros comes from memory that was not given out before.

use super::call::{Call, in_first_word};
use super::descriptors::Served;
use super::posix::{self, PAGE_BYTES, operations};
use crate::engines::code::files::Errno;

/// Every block suits DMA.
const LINE_BYTES: u64 = 128;
const ANONYMOUS: u32 = 0x20;
const FIXED: u32 = 0x10;

operations! { CALLOC = 1, FREE = 2, MALLOC = 3, REALLOC = 4, POSIX_MEMALIGN = 5 }

impl Call<'_> {
    /// This SPE's share.
    fn share(&self) -> std::ops::Range<u64> {
        let (machine, page) = (&self.cpu.spu.machine, u64::from(PAGE_BYTES));
        let size = machine.memory_bytes() / 4 / machine.spe_count().max(1) as u64 / page * page;
        let end = machine.memory_bytes().saturating_sub(size * self.cpu.spu.id.index() as u64);
        end.saturating_sub(size)..end
    }

    fn allocate(&mut self, size: u64, alignment: u64, is_zeroed: bool) -> Result<u64, Errno> {
        let (share, heap) = (self.share(), &mut self.cpu.process.heap);
        let size = size.max(1).checked_next_multiple_of(LINE_BYTES).ok_or(Errno::NO_MEMORY)?;
        let smallest = heap.freed.range((size, 0)..).next().copied();
        let (size, address) =
            match smallest.filter(|(_, address)| !is_zeroed && address % alignment == 0) {
                Some(block) => heap.freed.take(&block).unwrap_or(block),
                None => {
                    let address =
                        heap.untouched.max(share.start).next_multiple_of(alignment.max(LINE_BYTES));
                    heap.untouched = address
                        .checked_add(size)
                        .filter(|end| *end <= share.end)
                        .ok_or(Errno::NO_MEMORY)?;
                    (size, address)
                }
            };
        heap.blocks.insert(address, size);
        Ok(address)
    }

    fn free(&mut self, address: u64) {
        let heap = &mut self.cpu.process.heap;
        heap.freed.extend(heap.blocks.remove(&address).map(|size| (size, address)));
    }

    /// A block never moves, so only the latest can grow.
    fn resize(&mut self, address: u64, size: u64) -> Result<u64, Errno> {
        let (share, heap) = (self.share(), &mut self.cpu.process.heap);
        let old = heap.blocks.get_mut(&address).ok_or(Errno::INVALID)?;
        if size > *old {
            let can_grow = address + *old == heap.untouched && size <= share.end - address;
            *old = can_grow.then(|| size.next_multiple_of(LINE_BYTES)).ok_or(Errno::NO_MEMORY)?;
            heap.untouched = address + *old;
        }
        Ok(address)
    }

    /// `stop 0x2105`, whose sizes and addresses have 64 bits.
    pub(super) fn allocation(&mut self, operation: u32) -> Served<u64> {
        let [a, b, c, ..] = self.arguments;
        Ok(match operation {
            MALLOC => self.allocate(a, 1, false)?,
            CALLOC => self.allocate(a.saturating_mul(b), 1, true)?,
            REALLOC if a == 0 => self.allocate(b, 1, false)?,
            REALLOC => self.resize(a, b)?,
            FREE => {
                self.free(a);
                0
            }
            // Its result is the error.
            POSIX_MEMALIGN if !b.is_power_of_two() => in_first_word(Errno::INVALID.0),
            POSIX_MEMALIGN => match self.allocate(c, b, false) {
                Ok(address) => {
                    self.store(self.words::<1>()[0], &address.to_be_bytes()).map(|()| 0)?
                }
                Err(Errno(errno)) => in_first_word(errno),
            },
            _ => return self.unknown(operation),
        })
    }

    /// `mmap` and its kin. Only memory can be mapped, and no file.
    pub(super) fn mapping(&mut self, operation: u32) -> Served<u64> {
        let (address, [_, length, third, flags]) = (self.arguments[0], self.words());
        let pages = |length: u32| u64::from(length).next_multiple_of(PAGE_BYTES.into());
        Ok(match operation {
            posix::MMAP if flags & ANONYMOUS == 0 => return Err(Errno::NO_DEVICE.into()),
            posix::MMAP if length == 0 || flags & FIXED != 0 => return Err(Errno::INVALID.into()),
            posix::MMAP => self.allocate(pages(length), PAGE_BYTES.into(), true)?,
            posix::MREMAP => self.resize(address, pages(third))?,
            posix::MUNMAP if self.cpu.process.heap.blocks.get(&address) == Some(&pages(length)) => {
                self.free(address);
                0
            }
            _ => 0,
        })
    }
}
