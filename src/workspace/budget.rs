//! The cap on remembered state, shared by the whole process.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

static CAP: AtomicUsize = AtomicUsize::new(1 << 30);
static USED: AtomicUsize = AtomicUsize::new(0);

/// A whole number from the environment variable `OPENCODE_NATIVE_TOOLS_<name>`.
pub fn setting(name: &str) -> Option<usize> {
    std::env::var(format!("OPENCODE_NATIVE_TOOLS_{name}")).ok()?.parse().ok()
}

pub fn set_cap(bytes: usize) {
    CAP.store(bytes, Relaxed);
}

/// Listings and filters get a quarter of the cap.
fn index_bytes() -> usize {
    CAP.load(Relaxed) / 4
}

/// What the index leaves of the cap for syntax trees.
pub fn cache_bytes() -> usize {
    CAP.load(Relaxed) - index_bytes()
}

pub fn is_full() -> bool {
    USED.load(Relaxed) >= index_bytes()
}

/// Counts bytes against the cap for as long as it lives.
#[derive(Default)]
pub struct Charge(usize);

impl Charge {
    pub fn set(&mut self, bytes: usize) {
        USED.fetch_add(bytes.wrapping_sub(std::mem::replace(&mut self.0, bytes)), Relaxed);
    }

    pub fn add(&mut self, bytes: usize) {
        self.set(self.0 + bytes);
    }

    pub fn remove(&mut self, bytes: usize) {
        self.set(self.0 - bytes);
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.set(0);
    }
}
