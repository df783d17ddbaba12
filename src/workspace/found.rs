//! What an engine asks of a scope, and the files it gets.

use std::{
    cmp::Ordering,
    path::{MAIN_SEPARATOR, Path, PathBuf},
    sync::Arc,
};

use super::{
    listing::{Entry, Kind, Listing},
    needs::Needs,
    platform::Stamp,
    texts::Blocks,
};
use crate::{
    page::{SortBy, SortOrder},
    paths,
};

pub type ByName<'a> = dyn Fn(&[u8]) -> Choice + Sync + 'a;

/// The default takes every file, in path order.
#[derive(Clone, Copy, Default)]
pub struct Select<'a> {
    /// Judges file names. A file that the caller named is always taken.
    pub name: Option<&'a ByName<'a>>,
    /// What the name of every file taken holds, with `NAME_END` after it. Globs need not be repeated here.
    pub name_needs: Option<&'a Needs>,
    /// `Some` for a search of content, read as UTF-8 unless it has a BOM. Files known to be binary are then skipped.
    pub needs: Option<&'a Needs>,
    /// All that is needed lies on one line, so only some of `Found::blocks` are worth reading.
    pub by_line: bool,
    /// The lines around a match are wanted too.
    pub context: bool,
    /// Take files that are not valid UTF-8, whatever they hold.
    pub malformed: bool,
    pub max_size: Option<u64>,
    pub order: Order,
    /// Yield `Found::mtime`, whatever the order.
    pub mtimes: bool,
    /// For the index: take the files that have no filter, and give way to calls.
    pub unindexed_only: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Choice {
    Take,
    Leave,
    /// Leave it, and list it under `Skip::Reported`.
    Report,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Order {
    pub by_mtime: bool,
    pub descending: bool,
}

impl Order {
    /// Times run newest first and paths ascending, unless `order` says otherwise.
    pub fn new(by: SortBy, order: Option<SortOrder>) -> Self {
        let by_mtime = by == SortBy::Mtime;
        Self { by_mtime, descending: order.map_or(by_mtime, |order| order == SortOrder::Desc) }
    }

    /// Sorts by this key, given the place in path order. Path order breaks ties of time.
    pub fn key(self, place: usize, file: &Found) -> (i64, usize) {
        let key = if self.by_mtime { file.mtime } else { place as i64 };
        (if self.descending { key.saturating_neg() } else { key }, place)
    }
}

impl Select<'_> {
    #[inline]
    pub(super) fn choose(&self, name: &[u8]) -> Choice {
        self.name.map_or(Choice::Take, |choose| choose(name))
    }

    pub(super) fn needs_stamps(&self) -> bool {
        self.mtimes || self.order.by_mtime || self.max_size.is_some()
    }

    #[inline]
    pub(super) fn stamped(&self, mut found: Found, stamp: Option<Stamp>) -> Found {
        let Some(stamp) = stamp else { return found };
        found.mtime = stamp.mtime;
        if self.max_size.is_some_and(|most| stamp.size > most) { found.skipped(Skip::TooLarge) } else { found }
    }
}

/// Why an entry is not searched.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Skip {
    Protected,
    Unreadable,
    TooLarge,
    Binary,
    Ignored,
    Hidden,
    /// Not followed. It would count as a file or as a folder, and `outward` points outside the search.
    Link {
        as_file: bool,
        as_folder: bool,
        outward: bool,
    },
    /// Outside `Access::within`.
    Beyond,
    /// A link to a folder that holds it.
    Loop,
    /// See `Choice::Report`.
    Reported,
    /// Not a skip, but a sign that a glob's brackets matched themselves here.
    Bracketed,
}

#[derive(Clone)]
pub struct Found {
    pub(super) listing: Arc<Listing>,
    pub(super) index: u32,
    pub(super) skip: Option<Skip>,
    /// It has been scanned so often that building its filter is now the quicker way.
    pub(super) overdue: bool,
    /// The caller gave it as a path.
    pub named: bool,
    /// Nanoseconds since 1970, where `Select` asks for it.
    pub mtime: i64,
    /// In a search `by_line`, for a file that the index knows.
    pub blocks: Option<Box<Blocks>>,
}

impl Found {
    #[inline]
    pub(super) fn new(listing: &Arc<Listing>, index: usize) -> Self {
        let (listing, index) = (listing.clone(), index as u32);
        Self { listing, index, skip: None, overdue: false, named: false, mtime: 0, blocks: None }
    }

    pub(super) fn single(path: &Path, is_folder: bool) -> Self {
        Self::new(&Arc::new(Listing::single(path, if is_folder { Kind::Folder(None) } else { Kind::File })), 0)
    }

    pub(super) fn skipped(self, skip: Skip) -> Self {
        Self { skip: Some(skip), ..self }
    }

    pub(super) fn entry(&self) -> &Entry {
        &self.listing.entries[self.index as usize]
    }

    pub fn name(&self) -> &[u8] {
        self.listing.name(self.entry())
    }

    pub fn folder(&self) -> &Path {
        &self.listing.place.path
    }

    pub fn is_beside(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.listing, &other.listing)
    }

    pub fn path(&self) -> PathBuf {
        self.listing.path(self.entry())
    }

    /// The path as results give it.
    pub fn path_text(&self) -> String {
        paths::text(self.path())
    }

    pub(super) fn cmp_path(&self, other: &Self) -> Ordering {
        if self.is_beside(other) {
            return self.index.cmp(&other.index);
        }
        let (ours, theirs) =
            (self.folder().as_os_str().as_encoded_bytes(), other.folder().as_os_str().as_encoded_bytes());
        let shared = ours.iter().zip(theirs).take_while(|(a, b)| a == b).count();
        fn bytes(found: &Found, shared: usize) -> impl Iterator<Item = u8> {
            let separator = std::iter::once(b'/').filter(|_| found.folder().parent().is_some());
            let key = found.listing.key(found.entry()).iter().copied();
            path_bytes(found.folder(), shared).chain(separator).chain(key)
        }
        bytes(self, shared).cmp(bytes(other, shared))
    }
}

/// What path order compares, from the byte `start` on.
pub(super) fn path_bytes(path: &Path, start: usize) -> impl Iterator<Item = u8> {
    let bytes = path.as_os_str().as_encoded_bytes()[start..].iter();
    bytes.map(|&byte| if byte == MAIN_SEPARATOR as u8 { b'/' } else { byte })
}
