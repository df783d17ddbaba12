//! The allocator on Linux, where a warm search would spend a fifth of its time in glibc's, and more in musl's.
//!
//! That time goes to small blocks, so mimalloc gets those. Those of remembered text stay with the system, which packs
//! them tighter. Huge ones go to mimalloc again: freeing one makes glibc keep that much more for good.
#![expect(unsafe_code, reason = "an allocator")]

use std::{
    alloc::{GlobalAlloc, Layout, System},
    sync::Once,
};

use mimalloc::{Arena, MiMalloc, ReserveOptions};

#[inline]
fn is_middling(size: usize) -> bool {
    (12 << 10..128 << 10).contains(&size)
}

/// Address space, not memory. mimalloc finds more by itself.
const ARENA_BYTES: usize = 256 << 20;

/// Node forks to run a command, which write-protects every page that the child would inherit. The faults that follow
/// would take half of the next warm search, so mimalloc's memory is kept from the child, which has no use for it.
#[inline]
fn unforked() -> MiMalloc {
    static RESERVED: Once = Once::new();
    RESERVED.call_once(|| {
        let options = ReserveOptions { commit: true, ..ReserveOptions::default() };
        if let Some(area) = Arena::reserve_from_os(ARENA_BYTES, options).map(|arena| arena.area()) {
            // SAFETY: the advice changes nothing in this process.
            unsafe { libc::madvise(area.as_ptr().cast(), area.len(), libc::MADV_DONTFORK) };
        }
    });
    MiMalloc
}

struct BySize;

#[global_allocator]
static ALLOCATOR: BySize = BySize;

// SAFETY: a block's size is the same when it is freed, so it goes back to the allocator that it came from.
unsafe impl GlobalAlloc for BySize {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        unsafe { if is_middling(layout.size()) { System.alloc(layout) } else { unforked().alloc(layout) } }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        unsafe {
            if is_middling(layout.size()) { System.alloc_zeroed(layout) } else { unforked().alloc_zeroed(layout) }
        }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe {
            if is_middling(layout.size()) { System.dealloc(block, layout) } else { MiMalloc.dealloc(block, layout) }
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        unsafe {
            match (is_middling(layout.size()), is_middling(size)) {
                (true, true) => return System.realloc(block, layout, size),
                (false, false) => return MiMalloc.realloc(block, layout, size),
                _ => {}
            }
            let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, layout.size().min(size));
                self.dealloc(block, layout);
            }
            moved
        }
    }
}

/// Hands freed memory back to the system, which neither allocator does while it is not being used.
pub fn release_memory() {
    mimalloc::collect(true);
    #[cfg(target_env = "gnu")]
    // SAFETY: it takes no pointers and locks what it touches.
    unsafe {
        libc::malloc_trim(0);
    }
}
