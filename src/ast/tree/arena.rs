//! Memory for one parse. tree-sitter allocates for every node, and then visits each again to free it; an arena
//! makes the first cheap and the second needless.
#![expect(unsafe_code, reason = "an allocator for a C library")]

use std::{cell::Cell, ffi::c_void, mem::MaybeUninit, ptr, sync::Once};

/// A block's class is in the word before it, and blocks are aligned as `malloc`'s are.
const HEADER: usize = size_of::<usize>();
const ALIGN: usize = 16;
/// Blocks up to this size come in steps of `ALIGN`, and larger ones in powers of two.
const STEPPED: usize = 512;
const CLASSES: usize = STEPPED / ALIGN + usize::BITS as usize;
const CHUNK_BYTES: usize = 1 << 20;
/// Memory that stays for the next parse, which spares it the page faults.
const KEPT_CHUNKS: usize = 16;

#[repr(align(16))]
struct Slot(#[expect(dead_code, reason = "only its size matters")] [u8; ALIGN]);

pub struct Arena {
    chunks: Vec<Vec<MaybeUninit<Slot>>>,
    /// The chunks in use, the last of which has `room` bytes left from `next` on.
    used: usize,
    next: *mut u8,
    room: usize,
    /// For each class, the last freed block, which points to the one before.
    freed: [*mut u8; CLASSES],
}

// SAFETY: its pointers lead only into its own chunks.
unsafe impl Send for Arena {}

thread_local! {
    static CURRENT: Cell<*mut Arena> = const { Cell::new(ptr::null_mut()) };
}

impl Default for Arena {
    fn default() -> Self {
        Self { chunks: Vec::new(), used: 0, next: ptr::null_mut(), room: 0, freed: [ptr::null_mut(); CLASSES] }
    }
}

impl Arena {
    /// Runs `work`, serving all that tree-sitter allocates on this thread meanwhile.
    ///
    /// # Safety
    ///
    /// The tree-sitter objects that `work` uses or drops must have been made in this arena since its last `reset`.
    /// Those that it makes must not be used or dropped outside it.
    pub unsafe fn serve<T>(&mut self, work: impl FnOnce() -> T) -> T {
        static INSTALL: Once = Once::new();
        // SAFETY: outside an arena these are the C library's functions, which tree-sitter starts with.
        INSTALL.call_once(|| unsafe {
            tree_sitter::set_allocator(Some(tree_sitter::Allocator { malloc, calloc, realloc, free }));
        });
        struct Leave(*mut Arena);
        impl Drop for Leave {
            fn drop(&mut self) {
                CURRENT.set(self.0);
            }
        }
        let _leave = Leave(CURRENT.replace(self));
        work()
    }

    /// Frees every block at once.
    pub fn reset(&mut self) {
        let mut chunks = std::mem::take(&mut self.chunks);
        chunks.retain(|chunk| chunk.capacity() * ALIGN == CHUNK_BYTES);
        chunks.truncate(KEPT_CHUNKS);
        *self = Self { chunks, ..Self::default() };
    }

    fn take(&mut self, size: usize) -> *mut u8 {
        let class = class_of(size + HEADER);
        let block = self.freed[class];
        if !block.is_null() {
            // SAFETY: `give_back` wrote a pointer there.
            self.freed[class] = unsafe { block.cast::<*mut u8>().read() };
            return block;
        }
        let bytes = bytes_of(class);
        if bytes > self.room {
            self.open_chunk(bytes + ALIGN);
        }
        // SAFETY: the chunk has `room` bytes from `next` on, which is a header's length before an aligned place.
        unsafe {
            let block = self.next.add(HEADER);
            self.next.cast::<usize>().write(class);
            (self.next, self.room) = (self.next.add(bytes), self.room - bytes);
            block
        }
    }

    #[cold]
    fn open_chunk(&mut self, bytes: usize) {
        if bytes > CHUNK_BYTES || self.used == self.chunks.len() {
            self.chunks.insert(self.used, Vec::with_capacity(bytes.max(CHUNK_BYTES) / ALIGN));
        }
        let chunk = &mut self.chunks[self.used];
        self.next = chunk.as_mut_ptr().cast::<u8>().wrapping_add(ALIGN - HEADER);
        self.room = (chunk.capacity() - 1) * ALIGN;
        self.used += 1;
    }

    /// `block` must come from `take`.
    unsafe fn give_back(&mut self, block: *mut u8) {
        // SAFETY: it has a header, and room for a pointer.
        unsafe { block.cast::<*mut u8>().write(std::mem::replace(&mut self.freed[class_at(block)], block)) }
    }
}

fn class_of(bytes: usize) -> usize {
    if bytes <= STEPPED { bytes.div_ceil(ALIGN) } else { STEPPED / ALIGN + bytes.next_power_of_two().ilog2() as usize }
}

fn bytes_of(class: usize) -> usize {
    if class <= STEPPED / ALIGN { class * ALIGN } else { 1 << (class - STEPPED / ALIGN) }
}

/// `block` must come from `take`.
unsafe fn class_at(block: *mut u8) -> usize {
    // SAFETY: `take` wrote the header.
    unsafe { block.sub(HEADER).cast::<usize>().read() }
}

mod system {
    use std::ffi::c_void;

    unsafe extern "C" {
        pub fn malloc(size: usize) -> *mut c_void;
        pub fn calloc(count: usize, size: usize) -> *mut c_void;
        pub fn realloc(block: *mut c_void, size: usize) -> *mut c_void;
        pub fn free(block: *mut c_void);
    }
}

// SAFETY, for all four: `CURRENT` is null or the arena that `serve` has borrowed, whose caller promises that the blocks
// seen meanwhile are that arena's, and that those seen at other times are not.

unsafe extern "C" fn malloc(size: usize) -> *mut c_void {
    unsafe { CURRENT.get().as_mut().map_or_else(|| system::malloc(size), |arena| arena.take(size).cast()) }
}

unsafe extern "C" fn calloc(count: usize, size: usize) -> *mut c_void {
    unsafe {
        let Some(arena) = CURRENT.get().as_mut() else { return system::calloc(count, size) };
        let block = arena.take(count * size);
        block.write_bytes(0, count * size);
        block.cast()
    }
}

unsafe extern "C" fn realloc(block: *mut c_void, size: usize) -> *mut c_void {
    unsafe {
        let Some(arena) = CURRENT.get().as_mut() else { return system::realloc(block, size) };
        let old = block.cast::<u8>();
        if old.is_null() {
            return arena.take(size).cast();
        }
        let held = bytes_of(class_at(old)) - HEADER;
        if size <= held {
            return block;
        }
        let new = arena.take(size);
        new.copy_from_nonoverlapping(old, held);
        arena.give_back(old);
        new.cast()
    }
}

unsafe extern "C" fn free(block: *mut c_void) {
    unsafe {
        match CURRENT.get().as_mut() {
            Some(arena) if !block.is_null() => arena.give_back(block.cast()),
            Some(_) => {}
            None => system::free(block),
        }
    }
}
