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
    index::{Node, Slots, Summary},
    listing::{Kind, Listing, Place},
    platform::{Changes, Stamp, Stamper, Watch, Watcher},
    table::Slot,
    witnesses::Witnesses,
};
use crate::cancel::Cancel;

/// Follows each name in a folder's filter of names, so that a short ending such as `.c` makes a gram too.
pub const NAME_END: &str = "__";

pub struct Folder {
    pub place: Arc<Place>,
    /// `None` for a folder that is not remembered.
    pub node: Option<Arc<Node>>,
    /// Only for a root or under a watched folder, whose events tell when this one is moved or replaced.
    watcher: Option<Arc<Watcher>>,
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
    /// Of its own ignore files.
    witnesses: Witnesses,
    files: Files,
}

/// What is known of a listing's files, by position.
#[derive(Default)]
pub struct Files {
    pub facts: Vec<Facts>,
    /// By `Subject`, the rules that `Facts::protected` answers for.
    pub judged_by: [Option<u64>; 2],
    /// The index's clock when the listing was read.
    pub listed: u64,
    /// No filter here is newer than this.
    pub added: u64,
    /// No walk has been through the listing yet.
    pub is_new: bool,
    names: Option<Slots>,
    /// No events cover these files.
    unwatched: bool,
    charge: Charge,
}

#[derive(Default)]
pub struct Facts {
    pub filter: Option<Arc<Filter>>,
    /// The filter's slot, if that is all there is to ask: it has one block of well-formed text.
    pub only_slot: Option<Slot>,
    pub stamp: Option<Stamp>,
    /// It can change with no event: it has other names, or is open for writing and may be mapped.
    elusive: bool,
    /// By `Subject`, since the rules for seeing a name and for reading differ.
    pub protected: [bool; 2],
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
    pub fn root(place: Arc<Place>, watcher: Option<Arc<Watcher>>) -> Arc<Self> {
        Arc::new(Self { place, node: Some(Node::root()), watcher, is_root: true, state: Mutex::default() })
    }

    /// A folder that is listed anew by each walk.
    pub fn passing(place: Arc<Place>) -> Arc<Self> {
        Arc::new(Self { place, node: None, watcher: None, is_root: true, state: Mutex::default() })
    }

    /// Calls `look` with the current listing under the `inherited` ignore rules.
    pub fn with<T>(
        self: &Arc<Self>,
        inherited: Option<&Arc<Rules>>,
        trust: Trust,
        look: impl FnOnce(&Arc<Listing>, &mut Files) -> T,
    ) -> io::Result<T> {
        let mut state = self.state.lock();
        let node = self.node.as_ref().filter(|_| state.listing.is_some() || !budget::is_full());
        let refreshed = self.refresh(&mut state, inherited, trust, node);
        let State { listing, files, .. } = &mut *state;
        let seen = refreshed.map(|()| look(listing.as_ref().expect("refreshed"), files));
        match node {
            Some(node) if seen.is_ok() => state.settle(node),
            _ => self.forget(&mut state),
        }
        seen
    }

    fn forget(&self, state: &mut State) {
        self.node.as_ref().map(|node| node.unsettle());
        *state = State::default();
    }

    pub fn is_listed(&self) -> bool {
        self.state.lock().listing.is_some()
    }

    fn refresh(
        self: &Arc<Self>,
        state: &mut State,
        inherited: Option<&Arc<Rules>>,
        trust: Trust,
        node: Option<&Arc<Node>>,
    ) -> io::Result<()> {
        let changes = state.watch.as_ref().and_then(Watch::changes);
        let covered = state.watch.is_some() && trust.gaps.is_some_and(|gaps| gaps <= state.gaps);
        let enter = |listing: &Listing, witnesses: &mut Witnesses| {
            *witnesses = Witnesses::default();
            Some(inherited?.enter(&self.place.path, &self.place.logical, listing.ignore_files, witnesses))
        };
        let id = |rules: Option<&Arc<Rules>>| rules.map(|rules| rules.id);
        let is_current = state.listing.as_deref().is_some_and(|listing| {
            let same_stamp =
                || state.stamp.zip(Stamp::of_path(&self.place.path)).is_some_and(|(a, b)| a.vouches_for(&b));
            let was_unwatchable = state.witnesses.unwatchable;
            changes.is_none()
                && state.inherited == id(inherited)
                && ((covered && !self.is_root) || same_stamp())
                && ((covered && !was_unwatchable)
                    || state.witnesses.are_unchanged()
                    || (id(enter(listing, &mut state.witnesses).as_ref()) == id(listing.rules.as_ref())
                        && state.witnesses.unwatchable == was_unwatchable))
        });
        if !is_current {
            self.watch(state, node);
            state.stamp = node.and_then(|_| Stamp::of_path(&self.place.path));
            let listing = Listing::read(&self.place, trust.cancel)?;
            let rules = enter(&listing, &mut state.witnesses);
            state.inherited = id(inherited);
            self.replace(state, listing, rules, &changes.unwrap_or_default(), node);
        }
        if let (Some(listing), Some(_), false) = (&state.listing, &state.watch, covered) {
            let mut stamper = Stamper::new(&self.place.path);
            for index in 0..listing.entries.len() {
                if state.files.facts[index].stamp.is_some() {
                    state.files.restamp(index, stamper.stamp(listing.name(&listing.entries[index])));
                }
            }
            state.gaps = state.gaps.max(trust.gaps.unwrap_or(0));
            node.map(|node| node.unsettle());
        }
        Ok(())
    }

    /// Comes before the listing is read, so that no change can fall between the two.
    fn watch(&self, state: &mut State, node: Option<&Arc<Node>>) {
        if state.watch.as_ref().is_some_and(|watch| !watch.is_current(&self.place.path)) {
            self.forget(state);
        }
        if let (Some(watcher), None, Some(node)) = (&self.watcher, &state.watch, node.cloned()) {
            state.watch = watcher.watch(&self.place.path, Box::new(move || _ = node.unsettle()));
        }
    }

    /// Carries over what is known of the entries that no event has named.
    fn replace(
        self: &Arc<Self>,
        state: &mut State,
        mut listing: Listing,
        rules: Option<Arc<Rules>>,
        changes: &Changes,
        node: Option<&Arc<Node>>,
    ) {
        let watcher = self.watcher.as_ref().filter(|_| state.watch.is_some());
        let child = |name: &[u8]| Self {
            place: Arc::new(self.place.child(name)),
            node: node.map(|node| node.child()),
            watcher: watcher.cloned(),
            is_root: false,
            state: Mutex::default(),
        };
        let old = state.listing.take();
        let unchanged = |name: &[u8]| old.as_ref().filter(|_| !changes.contains_key(name));
        listing.apply(rules, |name| {
            let kept = unchanged(name).and_then(|old| old.subfolder(name)).cloned();
            kept.unwrap_or_else(|| Arc::new(child(name)))
        });
        let facts = listing.entries.iter().map(|entry| {
            let name = listing.name(entry);
            let kept = unchanged(name).filter(|_| matches!(entry.kind, Kind::File)).and_then(|old| old.position(name));
            let fresh = || Facts { elusive: changes.get(name) == Some(&true), ..Facts::default() };
            kept.map_or_else(fresh, |at| std::mem::take(&mut state.files.facts[at]))
        });
        let facts: Vec<_> = facts.collect();
        state.files = Files { facts, is_new: true, unwatched: state.watch.is_none(), ..Files::default() };
        if let Some(node) = node {
            state
                .files
                .charge
                .set(listing.bytes() + state.files.facts.len() * (size_of::<Facts>() + size_of::<Filter>()));
            state.files.listed = node.relist(listing.rules.as_ref().map_or(0, |rules| rules.id), listing.entries.len());
            state.files.added = state.files.listed;
            listing.folder = Arc::downgrade(self);
        }
        state.listing = Some(Arc::new(listing));
    }

    /// Read it before a file, and pass it to `store`.
    pub fn gaps(&self) -> Option<u64> {
        self.watcher.as_ref().map(|watcher| watcher.gaps())
    }

    /// Whether a filter built after `stamp` was taken could be trusted later.
    pub fn can_vouch(&self, index: usize, stamp: &Stamp) -> bool {
        let files = &self.state.lock().files;
        !stamp.racy || !(files.unwatched || stamp.linked || files.facts.get(index).is_none_or(|facts| facts.elusive))
    }

    /// Keeps a file's filter, unless word of a change may have been handled while it was being built.
    pub fn store(&self, listing: &Arc<Listing>, index: usize, gaps: Option<u64>, stamp: Stamp, filter: Arc<Filter>) {
        let mut state = self.state.lock();
        if state.listing.as_ref().is_some_and(|current| Arc::ptr_eq(current, listing)) && gaps == self.gaps() {
            state.files.restamp(index, None);
            state.files.restamp(index, Some(stamp));
            let is_plain = filter.starts.is_empty() && !filter.binary && !filter.malformed;
            state.files.added = state.files.added.max(filter.filters.added);
            let facts = &mut state.files.facts[index];
            facts.only_slot = is_plain.then(|| filter.filters.slots[0]);
            facts.filter = Some(filter);
            self.node.as_ref().map(|node| node.unsettle());
        }
    }
}

impl State {
    /// Tells the index what a walk would find here. Only events can keep that true.
    fn settle(&self, node: &Node) {
        let (true, Some(watch), Some(listing)) = (node.is_unsettled(), &self.watch, &self.listing) else { return };
        let mut summary = Summary {
            inherited: self.inherited.unwrap_or(0),
            gaps: self.gaps,
            open_to: self.files.judged_by[0].unwrap_or(0),
            unfiltered: [self.witnesses.unwatchable, self.witnesses.unwatchable || self.files.names.is_none()],
            ..Summary::default()
        };
        for (entry, facts) in listing.entries.iter().zip(&self.files.facts) {
            summary.ignored |= entry.ignored;
            summary.links |= matches!(entry.kind, Kind::Link(_));
            if matches!(entry.kind, Kind::File) {
                let filter = facts.filter.as_ref().filter(|_| facts.only_slot.is_none());
                summary.unfiltered[0] |= !entry.ignored && (facts.elusive || facts.filter.is_none());
                summary.binary |= filter.is_some_and(|filter| filter.binary);
                summary.malformed |= filter.is_some_and(|filter| filter.malformed && !filter.binary);
                summary.open_to = if facts.protected[0] { 0 } else { summary.open_to };
            }
        }
        node.settle(summary, || watch.has_changes());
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

    /// Names outside ASCII get no filter, since a search for look-alikes would need one of its own.
    pub fn filter_names(&mut self, listing: &Listing, node: &Arc<Node>) {
        let names = listing.entries.iter().filter(|entry| !entry.is_folder()).map(|entry| listing.name(entry));
        if self.names.is_none() && !self.unwatched && names.clone().all(<[u8]>::is_ascii) {
            let text = bstr::concat(names.flat_map(|name| [name, NAME_END.as_bytes(), b"\n"]));
            self.names = Some(Filter::of_names(&text, node));
        }
    }

    fn restamp(&mut self, index: usize, now: Option<Stamp>) {
        let facts = &mut self.facts[index];
        if !facts.stamp.zip(now).is_some_and(|(then, now)| then.vouches_for(&now)) && facts.filter.take().is_some() {
            (facts.only_slot, facts.scans) = (None, 0);
        }
        facts.stamp = now;
        facts.elusive |= now.is_some_and(|now| now.linked);
    }
}
