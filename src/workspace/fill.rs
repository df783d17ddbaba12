//! Builds filters: in the background after a search, or inside one for files that searches keep having to scan.

use std::{
    sync::{Arc, atomic::Ordering::SeqCst},
    time::Duration,
};

use super::{
    Scope, ScopeOptions, budget,
    filter::{self, Filter},
    found::{Found, Select},
    ignores,
    platform::{self, Stamp},
    root::Root,
    texts::Blocks,
};
use crate::{cancel::Cancel, pool, text};

/// Larger files are mostly logs and data that keep changing. They are always scanned.
const LARGEST_FILE: u64 = 64 << 20;
/// Lets the caller take in its result first, and spares a process that makes one call and ends.
const HEAD_START: Duration = Duration::from_millis(15);
/// Until the stamp of a file that was just written can be trusted.
const SETTLING: Duration = Duration::from_millis(120);
/// The text of a tree up to this size is remembered before any search asks for it.
const LARGEST_HELD_TREE: u64 = 40 << 20;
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
    let Some(node) = folder.node.as_ref().filter(|_| !is_virtual) else { return true };
    let Ok(filter) = Filter::build(file, stamp, node, cancel).map(Arc::new) else { return true };
    folder.store(&found.listing, index, gaps, stamp, filter.clone());
    if node.index.read().tree_bytes() <= LARGEST_HELD_TREE {
        Blocks { wanted: filter.all_blocks(), filter }.remember(&found.path());
    }
    true
}

/// Indexes the files in `options`, pausing whenever a call is running. One fill runs for a root at a time.
pub fn start_soon(root: &Arc<Root>, options: ScopeOptions) {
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
    let unindexed = || {
        let select = Select { unindexed_only: true, ..Select::default() };
        Scope::open(options, select, cancel).and_then(|mut scope| scope.files()).unwrap_or_default()
    };
    let add_all = |files: Vec<Found>| {
        let added = pool::map(&files, |found| {
            pool::give_way();
            add(found, cancel)
        });
        files.into_iter().zip(added).filter_map(|(found, added)| (!added).then_some(found)).collect::<Vec<_>>()
    };
    let fresh = add_all(unindexed());
    if !fresh.is_empty() {
        pool::rest(SETTLING);
        add_all(fresh);
    }
    // A visit settles each folder's summary, which the next search would otherwise have to do.
    // Not for a root that has been dropped, which it would bring back.
    if !cancel.is_aborted() {
        unindexed();
    }
    filter::forget();
    ignores::forget();
    platform::release_memory();
}
