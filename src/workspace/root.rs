//! The trees that are remembered, and their upkeep: the sweep after a call, and the drop when idle.

use std::{
    path::Path,
    sync::{
        Arc, LazyLock,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use parking_lot::Mutex;

use super::{
    Cache, budget, filter,
    folder::{Folder, Trust},
    ignores::{self, Rules},
    listing::{Kind, Place},
    platform::{self, Watcher},
    texts,
};
use crate::{cancel::Cancel, pool};

const MOST_ROOTS: usize = 8;
static IDLE: LazyLock<Duration> =
    LazyLock::new(|| Duration::from_millis(budget::setting("IDLE_MS").unwrap_or(600_000) as u64));

static REGISTRY: Mutex<Registry> = Mutex::new(Registry { roots: Vec::new(), on_idle: Vec::new(), last_use: None });

struct Registry {
    /// With the time of its last use, the most recent last.
    roots: Vec<(Arc<Root>, Instant)>,
    on_idle: Vec<fn()>,
    /// `Some` while the janitor runs.
    last_use: Option<Instant>,
}

pub struct Root {
    pub folder: Arc<Folder>,
    cache: Cache,
    watcher: Option<Arc<Watcher>>,
    swept: Mutex<Instant>,
    pub filling: AtomicBool,
    /// Ends the upkeep of a root that has been dropped.
    pub dropped: Cancel,
}

/// Calls `forget` when no search has run for the idle time. Registering it again is harmless.
pub fn on_idle(forget: fn()) {
    let mut registry = REGISTRY.lock();
    if !registry.on_idle.iter().any(|known| std::ptr::fn_addr_eq(*known, forget)) {
        registry.on_idle.push(forget);
    }
    registry.used();
}

impl Root {
    pub fn get(path: &Path, real: &Path, cache: Cache) -> Arc<Self> {
        let mut registry = REGISTRY.lock();
        let is_it =
            |root: &Self| root.cache == cache && root.folder.place.path == path && root.folder.place.real == real;
        let known = registry.roots.iter().position(|(root, _)| is_it(root));
        let root = known.map_or_else(|| Self::new(path, real, cache), |at| registry.roots.remove(at).0);
        registry.roots.push((root.clone(), Instant::now()));
        registry.used();
        // A new tree takes the place of the one longest unused, rather than go without.
        if registry.roots.len() > MOST_ROOTS || (known.is_none() && registry.roots.len() > 1 && budget::is_full()) {
            let (oldest, _) = registry.roots.remove(0);
            oldest.dropped.abort();
            pool::background(move || drop(oldest));
        }
        root
    }

    fn new(path: &Path, real: &Path, cache: Cache) -> Arc<Self> {
        let watcher = (cache == Cache::Auto).then(Watcher::new).flatten();
        let folder = Folder::root(Place::new(path.into(), real.into()), watcher.clone());
        let swept = Mutex::new(Instant::now());
        Arc::new(Self { folder, cache, watcher, swept, filling: false.into(), dropped: Cancel::default() })
    }

    /// Takes in every event so far. Returns `Trust::gaps`.
    pub fn catch_up(&self) -> Option<u64> {
        self.watcher.as_ref().map(|watcher| {
            watcher.drain();
            watcher.gaps()
        })
    }

    /// Now and then checks every stamp, for the writes that raise no event.
    pub fn sweep_if_due(self: &Arc<Self>) {
        let mut swept = self.swept.lock();
        if self.watcher.is_some() && swept.elapsed() > *IDLE / 10 && !self.filling.load(Relaxed) {
            *swept = Instant::now();
            let root = self.clone();
            pool::background(move || {
                let rules = Rules::above(&root.folder.place.real);
                sweep(&root.folder, Some(&rules), Trust { gaps: None, cancel: &root.dropped.with_timeout(*IDLE) });
            });
        }
    }
}

fn sweep(folder: &Arc<Folder>, inherited: Option<&Arc<Rules>>, trust: Trust) {
    if trust.cancel.is_stopped() || !folder.is_listed() {
        return;
    }
    let Ok(listing) = folder.with(inherited, trust, |listing, _| listing.clone()) else { return };
    for entry in &listing.entries {
        if let Kind::Folder(Some(child)) = &entry.kind {
            sweep(child, listing.rules.as_ref(), trust);
        }
    }
}

impl Registry {
    fn used(&mut self) {
        if self.last_use.replace(Instant::now()).is_none() {
            pool::upkeep_thread(janitor);
        }
    }
}

/// Sleeps until something can have become idle, and ends when nothing is left.
fn janitor() {
    let mut wait = *IDLE;
    loop {
        std::thread::sleep(wait);
        let mut registry = REGISTRY.lock();
        let idle: Vec<_> = registry.roots.extract_if(.., |(_, used)| used.elapsed() >= *IDLE).collect();
        registry.last_use.take_if(|used| used.elapsed() >= *IDLE);
        let next = registry.roots.first().map(|(_, used)| *used).or(registry.last_use);
        let forgets = if registry.last_use.is_none() { registry.on_idle.clone() } else { Vec::new() };
        let finished = registry.last_use.is_none();
        drop(registry);
        idle.into_iter().for_each(|(root, _)| root.dropped.abort());
        forgets.iter().for_each(|forget| forget());
        filter::forget();
        ignores::forget();
        texts::forget();
        platform::release_memory();
        match next.filter(|_| !finished) {
            Some(used) => wait = IDLE.saturating_sub(used.elapsed()),
            None => return,
        }
    }
}
