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

/// Remembered text gets up to an eighth of the cap. It saves less than the index does, so it makes way for it.
pub fn text_bytes() -> usize {
    const TOGETHER: usize = 80 << 20;
    const LEAST: usize = 7 << 20;
    TOGETHER.saturating_sub(USED.load(Relaxed)).max(LEAST).min(CAP.load(Relaxed) / 8)
}

/// The rest of the cap is for syntax trees.
pub fn cache_bytes() -> usize {
    CAP.load(Relaxed) / 8 * 5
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
