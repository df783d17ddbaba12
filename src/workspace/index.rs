//! Builds filters: in the background after a search, or inside one for files that searches keep having to scan.

use std::{
    sync::{Arc, atomic::Ordering::SeqCst},
    time::Duration,
};

use super::{
    Scope, ScopeOptions, budget,
    filter::Filter,
    found::{Found, Select},
    platform::Stamp,
    root::Root,
};
use crate::{cancel::Cancel, pool, text};

/// Larger files are mostly logs and data that keep changing. They are always scanned.
const LARGEST_FILE: u64 = 64 << 20;
/// Lets the caller take in its result first, and spares a process that makes one call and ends.
const HEAD_START: Duration = Duration::from_millis(15);
/// Until the stamp of a file that was just written can be trusted.
const SETTLING: Duration = Duration::from_millis(120);
const LONGEST_FILL: Duration = Duration::from_secs(600);

/// False when the file is too fresh, so that it is worth trying again.
pub fn add(found: &Found, cancel: &Cancel) -> bool {
    let Some(folder) = found.listing.folder.upgrade().filter(|_| !budget::is_full() && !cancel.is_stopped()) else {
        return true;
    };
    let (index, gaps) = (found.index as usize, folder.gaps());
    let Ok((file, metadata)) = text::open(&found.path()) else { return true };
    let Some(stamp) = Stamp::of_file(&file, &metadata).filter(|stamp| stamp.size <= LARGEST_FILE) else { return true };
    if !folder.can_vouch(index, &stamp) {
        return false;
    }
    // A virtual file has content but no size, and changes with no trace.
    let is_virtual = stamp.size == 0 && !matches!(std::io::Read::read(&mut &file, &mut [0]), Ok(0));
    if !is_virtual && let Ok(filter) = Filter::build(file, stamp.size, cancel) {
        folder.store(&found.listing, index, gaps, stamp, filter);
    }
    true
}

/// Indexes the files in `options`, pausing whenever a call is running. One fill runs for a root at a time.
pub fn fill_soon(root: &Arc<Root>, options: ScopeOptions) {
    if budget::is_full() || root.filling.swap(true, SeqCst) {
        return;
    }
    let root = root.clone();
    pool::background(move || {
        pool::rest(HEAD_START);
        fill(&options, &root.dropped.with_timeout(LONGEST_FILL));
        root.filling.store(false, SeqCst);
    });
}

fn fill(options: &ScopeOptions, cancel: &Cancel) {
    let select = Select { unindexed_only: true, ..Select::default() };
    let Some(mut scope) = (!cancel.is_stopped()).then(|| Scope::open(options, select, cancel).ok()).flatten() else {
        return;
    };
    let add_all = |mut files: Vec<Found>| {
        files.retain(|found| found.skip.is_none());
        let added = pool::map(&files, |found| {
            pool::give_way();
            add(found, cancel)
        });
        files.into_iter().zip(added).filter_map(|(found, added)| (!added).then_some(found)).collect::<Vec<_>>()
    };
    let mut fresh = Vec::new();
    while let Some(batch) = scope.batch().filter(|_| !budget::is_full()) {
        fresh.extend(add_all(batch));
    }
    if !fresh.is_empty() {
        pool::rest(SETTLING);
        add_all(fresh);
    }
}
