//! The system's allocator, with a clean end where it fails and huge pages for large blocks.

use std::alloc::{GlobalAlloc, Layout, System};

const HUGE_PAGE_BYTES: usize = 2 << 20;

/// The allocator of the `cellsim` binary.
pub struct Allocator;

/// Faulting in a large input 4 KiB at a time takes as long as parsing it.
#[cfg(target_os = "linux")]
#[cold]
fn prefer_huge_pages(memory: *mut u8, size: usize) {
    // SAFETY: the advice changes no byte, and every page that the block touches is mapped. It covers
    // whole pages, since a mapping that is split could no longer grow in place.
    unsafe {
        let before = memory.addr() % libc::sysconf(libc::_SC_PAGESIZE) as usize;
        libc::madvise(memory.wrapping_sub(before).cast(), before + size, libc::MADV_HUGEPAGE);
    }
}

#[cfg(not(target_os = "linux"))]
fn prefer_huge_pages(_: *mut u8, _: usize) {}

#[inline]
fn checked(memory: *mut u8, size: usize) -> *mut u8 {
    if memory.is_null() {
        crate::ending::out_of_memory();
    }
    if size >= HUGE_PAGE_BYTES {
        prefer_huge_pages(memory, size);
    }
    memory
}

// SAFETY: every call goes to `System` unchanged, and `checked` does not unwind.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are the ones that `System` needs.
        checked(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as for `alloc`.
        checked(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as for `alloc`, and `memory` came from `System`.
        checked(unsafe { System.realloc(memory, layout, size) }, size)
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: as for `realloc`.
        unsafe { System.dealloc(memory, layout) }
    }
}
