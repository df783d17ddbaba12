//! What is remembered of one folder, and the check that makes it current before each use.
//!
//! Each folder has its own lock, held while it is checked and its entries are picked. Searches that arrive together
//! therefore share one walk, and one that stops early checks only the folders it reached.

use std::{io, sync::Arc};

use parking_lot::Mutex;

use super::{
    budget::{self, Charge},
    filter::Filter,
    ignores::Rules,
    listing::{Kind, Listing, Place},
    platform::{Changes, Stamp, Stamper, Watch, Watcher},
};
use crate::cancel::Cancel;

/// How a folder is remembered.
#[derive(Clone)]
pub enum Memory {
    None,
    Stamps,
    /// Only under a watched folder, whose events tell when this one is moved or replaced.
    Events(Arc<Watcher>),
}

pub struct Folder {
    pub place: Arc<Place>,
    memory: Memory,
    /// Nothing watches the folder above it.
    is_root: bool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    listing: Option<Arc<Listing>>,
    /// Taken just before the listing was read.
    stamp: Option<Stamp>,
    watch: Option<Watch>,
    /// The watcher's count of gaps when everything was last checked by stamp.
    gaps: u64,
    inherited: Option<u64>,
    rules_unwatchable: bool,
    files: Files,
}

/// What is known of a listing's files, by position.
#[derive(Default)]
pub struct Files {
    pub facts: Vec<Facts>,
    /// The rules that `Facts::protected` answers for.
    pub judged_by: Option<u64>,
    /// No events cover these files.
    unwatched: bool,
    charge: Charge,
}

#[derive(Default)]
pub struct Facts {
    pub filter: Option<Filter>,
    pub stamp: Option<Stamp>,
    /// It can change with no event: it has other names, or is open for writing and may be mapped.
    elusive: bool,
    pub protected: bool,
    /// How many searches had to take it for want of a filter.
    pub scans: u8,
}

/// What one call may take on trust.
#[derive(Clone, Copy)]
pub struct Trust<'a> {
    /// The watcher's count of gaps after the call drained it. `None` trusts no event.
    pub gaps: Option<u64>,
    pub cancel: &'a Cancel,
}

impl Folder {
    pub fn new(place: Arc<Place>, memory: Memory, is_root: bool) -> Arc<Self> {
        Arc::new(Self { place, memory, is_root, state: Mutex::default() })
    }

    /// Calls `look` with the current listing under the `inherited` ignore rules.
    pub fn with<T>(
        self: &Arc<Self>,
        inherited: Option<&Arc<Rules>>,
        trust: Trust,
        look: impl FnOnce(&Arc<Listing>, &mut Files) -> T,
    ) -> io::Result<T> {
        let mut state = self.state.lock();
        let remember = !matches!(self.memory, Memory::None) && (state.listing.is_some() || !budget::is_full());
        let refreshed = self.refresh(&mut state, inherited, trust, remember);
        let State { listing, files, .. } = &mut *state;
        let seen = refreshed.map(|()| look(listing.as_ref().expect("refreshed"), files));
        if seen.is_err() || !remember {
            *state = State::default();
        }
        seen
    }

    pub fn is_listed(&self) -> bool {
        self.state.lock().listing.is_some()
    }

    fn refresh(
        self: &Arc<Self>,
        state: &mut State,
        inherited: Option<&Arc<Rules>>,
        trust: Trust,
        remember: bool,
    ) -> io::Result<()> {
        let changes = state.watch.as_ref().and_then(Watch::changes);
        let covered = state.watch.is_some() && trust.gaps.is_some_and(|gaps| gaps <= state.gaps);
        let enter = |listing: &Listing| {
            let rules = inherited?.enter(&self.place.path, &self.place.logical, listing.ignore_files);
            Some(rules)
        };
        let is_current = |listing: &Listing| {
            let same_stamp =
                || state.stamp.zip(Stamp::of_path(&self.place.path)).is_some_and(|(a, b)| a.vouches_for(&b));
            let same_rules =
                || enter(listing).map(|(rules, _)| rules.id) == listing.rules.as_ref().map(|rules| rules.id);
            changes.is_none()
                && state.inherited == inherited.map(|rules| rules.id)
                && ((covered && !self.is_root) || same_stamp())
                && ((covered && !state.rules_unwatchable) || same_rules())
        };
        if !state.listing.as_deref().is_some_and(is_current) {
            self.watch(state, remember);
            state.stamp = remember.then(|| Stamp::of_path(&self.place.path)).flatten();
            let listing = Listing::read(&self.place, trust.cancel)?;
            let (rules, unwatchable) = enter(&listing).unzip();
            (state.inherited, state.rules_unwatchable) = (inherited.map(|rules| rules.id), unwatchable == Some(true));
            self.replace(state, listing, rules, &changes.unwrap_or_default(), remember);
        }
        if let (Some(listing), Some(_), false) = (&state.listing, &state.watch, covered) {
            let mut stamper = Stamper::new(&self.place.path);
            for index in 0..listing.entries.len() {
                if state.files.facts[index].stamp.is_some() {
                    state.files.restamp(index, stamper.stamp(listing.name(&listing.entries[index])));
                }
            }
            state.gaps = state.gaps.max(trust.gaps.unwrap_or(0));
        }
        Ok(())
    }

    /// Comes before the listing is read, so that no change can fall between the two.
    fn watch(&self, state: &mut State, remember: bool) {
        if state.watch.as_ref().is_some_and(|watch| !watch.is_current(&self.place.path)) {
            *state = State::default();
        }
        if let (Memory::Events(watcher), None, true) = (&self.memory, &state.watch, remember) {
            state.watch = watcher.watch(&self.place.path);
        }
    }

    /// Carries over what is known of the entries that no event has named.
    fn replace(
        self: &Arc<Self>,
        state: &mut State,
        mut listing: Listing,
        rules: Option<Arc<Rules>>,
        changes: &Changes,
        remember: bool,
    ) {
        let memory = match (&state.watch, remember) {
            (Some(_), _) => self.memory.clone(),
            (None, true) => Memory::Stamps,
            (None, false) => Memory::None,
        };
        let old = state.listing.take();
        let unchanged = |name: &[u8]| old.as_ref().filter(|_| !changes.contains_key(name));
        listing.apply(rules, |name| {
            let kept = unchanged(name).and_then(|old| old.subfolder(name)).cloned();
            kept.unwrap_or_else(|| Self::new(Arc::new(self.place.child(name)), memory.clone(), false))
        });
        let facts = listing.entries.iter().map(|entry| {
            let name = listing.name(entry);
            let kept = unchanged(name).filter(|_| matches!(entry.kind, Kind::File)).and_then(|old| old.position(name));
            let fresh = || Facts { elusive: changes.get(name) == Some(&true), ..Facts::default() };
            kept.map_or_else(fresh, |at| std::mem::take(&mut state.files.facts[at]))
        });
        let facts: Vec<_> = facts.collect();
        state.files = Files { facts, judged_by: None, unwatched: state.watch.is_none(), charge: Charge::default() };
        if remember {
            let Files { facts, charge, .. } = &mut state.files;
            let filters: usize = facts.iter().flat_map(|facts| &facts.filter).map(Filter::bytes).sum();
            charge.set(listing.bytes() + size_of_val(&facts[..]) + filters);
            listing.folder = Arc::downgrade(self);
        }
        state.listing = Some(Arc::new(listing));
    }

    /// Read it before a file, and pass it to `store`.
    pub fn gaps(&self) -> Option<u64> {
        if let Memory::Events(watcher) = &self.memory { Some(watcher.gaps()) } else { None }
    }

    /// Whether a filter built after `stamp` was taken could be trusted later.
    pub fn can_vouch(&self, index: usize, stamp: &Stamp) -> bool {
        let files = &self.state.lock().files;
        !stamp.racy || !(files.unwatched || stamp.linked || files.facts.get(index).is_none_or(|facts| facts.elusive))
    }

    /// Keeps a file's filter, unless word of a change may have been handled while it was being built.
    pub fn store(&self, listing: &Arc<Listing>, index: usize, gaps: Option<u64>, stamp: Stamp, filter: Filter) {
        let mut state = self.state.lock();
        if state.listing.as_ref().is_some_and(|current| Arc::ptr_eq(current, listing)) && gaps == self.gaps() {
            state.files.restamp(index, None);
            state.files.restamp(index, Some(stamp));
            state.files.charge.add(filter.bytes());
            state.files.facts[index].filter = Some(filter);
        }
    }
}

impl Files {
    /// Makes a file's facts current. With `need_stamp` they include its stamp, unless it is gone.
    #[inline]
    pub fn current(&mut self, index: usize, need_stamp: bool, stamp: impl FnOnce() -> Option<Stamp>) -> &mut Facts {
        let facts = &self.facts[index];
        if if facts.stamp.is_some() { self.unwatched || facts.elusive } else { need_stamp } {
            self.restamp(index, stamp());
        }
        &mut self.facts[index]
    }

    pub fn are_unwatched(&self) -> bool {
        self.unwatched
    }

    fn restamp(&mut self, index: usize, now: Option<Stamp>) {
        let facts = &mut self.facts[index];
        if !facts.stamp.zip(now).is_some_and(|(then, now)| then.vouches_for(&now))
            && let Some(outdated) = facts.filter.take()
        {
            self.charge.remove(outdated.bytes());
            facts.scans = 0;
        }
        facts.stamp = now;
        facts.elusive |= now.is_some_and(|now| now.linked);
    }
}
