//! Static allocation in a local store or in main memory.

use crate::{Fault, FaultKind, LINE_BYTES, Machine};
use std::cell::RefCell;
use std::fmt::Write;

/// Hands out memory upwards, in whole lines, and knows what fills it.
pub struct Allocator {
    local: bool,
    capacity: u64,
    /// Each block's name and end.
    blocks: RefCell<Vec<(&'static str, u64)>>,
}

impl Allocator {
    /// A local store, with room set aside for the program's code and stack.
    pub(crate) fn local_store(machine: &Machine, code: u32) -> Allocator {
        let (capacity, stack) = (machine.local_store_bytes(), machine.spe.stack_kib * 1024);
        let code = u64::from(code).next_multiple_of(LINE_BYTES.into());
        let blocks = RefCell::new(vec![("code", code), ("stack", code + u64::from(stack))]);
        Allocator { local: true, capacity: capacity.into(), blocks }
    }

    /// Main memory. Its first page is never handed out, so that no buffer has address 0.
    pub(crate) fn main_memory(capacity: u64) -> Allocator {
        Allocator { local: false, capacity, blocks: RefCell::new(vec![("reserved", 0x1_0000)]) }
    }

    fn used(&self) -> u64 {
        self.blocks.borrow().last().map_or(0, |(_, end)| *end)
    }

    pub(crate) fn free_bytes(&self) -> u32 {
        self.capacity.saturating_sub(self.used()) as u32
    }

    pub(crate) fn take(&self, name: &'static str, bytes: u64) -> Result<u32, Fault> {
        let start = self.used();
        let end = start.saturating_add(bytes.min(u64::MAX / 2).next_multiple_of(LINE_BYTES.into()));
        if end > self.capacity {
            return Err(self.overflow(name, bytes));
        }
        self.blocks.borrow_mut().push((name, end));
        Ok(start as u32)
    }

    fn overflow(&self, name: &str, bytes: u64) -> Fault {
        let (kind, memory, field) = match self.local {
            true => (FaultKind::LocalStoreOverflow, "the local store", "spe.local_store_kib"),
            false => (FaultKind::OutOfMemory, "main memory", "memory.size_mib"),
        };
        // The code and the stack are set aside at first, and may be too large on their own.
        let (bytes, left) = match self.used() {
            used if used > self.capacity => (used, self.capacity),
            _ => (bytes, self.free_bytes().into()),
        };
        let mut message = format!(
            "`{name}` needs {bytes} bytes, but {memory} has {left} of its {} left; use less, or enlarge \
             it with --set {field}=N. It holds:",
            self.capacity
        );
        let mut start = 0;
        for &(name, end) in self.blocks.borrow().iter() {
            let _ = write!(message, "\n  {start:#010x} {:>10} bytes  {name}", end - start);
            start = end;
        }
        Fault::new(kind, message)
    }

    pub(crate) fn frame(&self) -> Frame<'_> {
        Frame { allocator: self, blocks: self.blocks.borrow().len() }
    }
}

/// Frees, when dropped, everything allocated since it was made.
#[must_use = "the memory is freed as soon as the frame is dropped"]
pub struct Frame<'a> {
    allocator: &'a Allocator,
    blocks: usize,
}

impl Drop for Frame<'_> {
    fn drop(&mut self) {
        self.allocator.blocks.borrow_mut().truncate(self.blocks);
    }
}
