//! Searches files in parallel, with the result that searching them one by one would give.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::found::Found;
use crate::{cancel::Cancel, pool};

/// Waking a thread takes as long as searching this much remembered text.
const PARALLEL_BYTES: u64 = 400 << 10;

/// The loop of `Scope::search`, for any list of files. A skipped file has no value. Also tells whether a cancel cut it.
pub fn search_in_order<T: Send>(
    files: Vec<Found>,
    total: &mut usize,
    most: usize,
    cancel: &Cancel,
    search: &(impl Fn(&Found, usize) -> (usize, T) + Sync),
) -> (Vec<(Found, usize, Option<T>)>, bool) {
    let taken: Vec<_> = files.iter().filter(|found| found.skip.is_none()).collect();
    let seen = AtomicUsize::new(*total);
    let proceed = || Some(seen.load(Relaxed)).filter(|&seen| seen <= most && !cancel.is_stopped());
    let search = |found: &&Found, before| {
        let outcome = search(found, before);
        if outcome.0 > 0 {
            seen.fetch_add(outcome.0, Relaxed);
        }
        outcome
    };
    let size = |found: &&Found| found.blocks.as_ref().map_or(PARALLEL_BYTES, |blocks| blocks.size() + 2048);
    let is_brief = taken.iter().try_fold(PARALLEL_BYTES, |left, found| left.checked_sub(size(found))).is_some();
    let outcomes: Vec<_> = if is_brief {
        taken.iter().map_while(|found| Some(search(found, proceed()?))).collect()
    } else {
        pool::map_while(&taken, proceed, search)
    };
    let mut outcomes = outcomes.into_iter();
    let mut searched = Vec::new();
    for found in files {
        if *total > most {
            break;
        } else if found.skip.is_some() {
            searched.push((found, 0, None));
        } else if let Some((count, value)) = outcomes.next() {
            let count = count.min((most - *total).saturating_add(1));
            *total += count;
            searched.push((found, count, Some(value)));
        } else {
            return (searched, true);
        }
    }
    (searched, false)
}
