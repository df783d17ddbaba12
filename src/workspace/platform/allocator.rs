//! The allocator on Linux, where a warm search would spend a fifth of its time in glibc's, and more in musl's.
//!
//! That time goes to small blocks, so mimalloc gets those. Large ones stay with the system, which packs them tighter:
//! by 25 MB for the index of a large tree.
#![expect(unsafe_code, reason = "an allocator")]

use std::alloc::{GlobalAlloc, Layout, System};

use mimalloc::MiMalloc;

const LARGEST_SMALL: usize = 2048;

struct BySize;

#[global_allocator]
static ALLOCATOR: BySize = BySize;

// SAFETY: a block's size is the same when it is freed, so it goes back to the allocator that it came from.
unsafe impl GlobalAlloc for BySize {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        unsafe { if layout.size() <= LARGEST_SMALL { MiMalloc.alloc(layout) } else { System.alloc(layout) } }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        unsafe { if layout.size() <= LARGEST_SMALL { MiMalloc.alloc_zeroed(layout) } else { System.alloc_zeroed(layout) } }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { if layout.size() <= LARGEST_SMALL { MiMalloc.dealloc(block, layout) } else { System.dealloc(block, layout) } }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        unsafe {
            if layout.size().min(size) > LARGEST_SMALL {
                return System.realloc(block, layout, size);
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
