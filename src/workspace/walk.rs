//! The parallel walk. It yields files in path order, in growing batches, so that a search can stop early.

use std::{
    io,
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicIsize, AtomicUsize, Ordering::Relaxed},
    },
};

use parking_lot::Mutex;

use super::{
    access::Wildcards,
    folder::{Folder, Trust},
    found::{Found, Select, Skip},
    globs::Position,
    ignores::Rules,
    index::Subject,
    plan::Plan,
    sieve::{Sieve, Worth},
};
use crate::{cancel::Cancel, pool};

/// Links can fan out without looping, so that a walk through them would never end.
pub const MOST_LINKS: usize = 100_000;
/// How many remembered entries can be checked in the time of one that needs a system call.
const SYSTEM_CALL_COST: usize = 8;

pub struct Walk<'a> {
    pub plan: Plan,
    pub select: Select<'a>,
    pub access: Option<Wildcards>,
    pub hidden: bool,
    pub follow_links: bool,
    /// Also yield what is ignored or hidden, to explain an empty result.
    pub explain: bool,
    pub gaps: Option<u64>,
    pub sieve: Option<Sieve>,
    /// See `Sieve::folders`. Empty until the walk has gone far enough to be worth it.
    pub worth: Vec<Worth>,
    pub cancel: &'a Cancel,
    pub seen: Seen,
}

/// What the walk came across.
#[derive(Default)]
pub struct Seen {
    /// A file passed the name filters.
    pub selected: AtomicBool,
    /// A remembered file has no filter yet.
    pub unindexed: AtomicBool,
    pub links_followed: AtomicUsize,
    /// A cancel left something out.
    pub cut: AtomicBool,
    /// Some folder needed system calls.
    pub cold: AtomicBool,
    /// The folders passed over as only worth explaining.
    deferred: Mutex<Vec<Unvisited>>,
    explaining: AtomicBool,
}

pub enum Piece {
    Files(Vec<Found>),
    Folder(Unvisited),
}

#[derive(Clone)]
pub struct Unvisited {
    pub folder: Arc<Folder>,
    pub rules: Option<Arc<Rules>>,
    pub target: usize,
    pub position: Position,
    /// The real folders of the links that led here.
    pub trail: Vec<PathBuf>,
    /// The index's word on it holds, since the folder above has not been listed anew during the call.
    pub is_known: bool,
}

impl Walk<'_> {
    pub fn trust(&self) -> Trust<'_> {
        Trust { gaps: self.gaps, cancel: self.cancel }
    }

    /// Visits folders from the front until `budget` is spent. Those of the first few `levels` are shared among threads.
    pub fn expand(&self, pieces: Vec<Piece>, budget: &AtomicIsize, levels: usize) -> Vec<Piece> {
        let mut all = Vec::new();
        if levels == 0 {
            self.descend(pieces, budget, &mut all);
            return all;
        }
        let folders = pieces.iter().filter_map(|piece| if let Piece::Folder(next) = piece { Some(next) } else { None });
        let folders: Vec<_> = folders.collect();
        let proceed = || (budget.load(Relaxed) > 0 && !self.is_stopped()).then_some(());
        let visit = |next: &&Unvisited, ()| self.expand(self.visit(next, budget), budget, levels - 1);
        let mut visited = pool::map_while(&folders, proceed, visit).into_iter();
        for piece in pieces {
            match matches!(piece, Piece::Folder(_)).then(|| visited.next()).flatten() {
                Some(inside) => all.extend(inside),
                None => all.push(piece),
            }
        }
        all
    }

    fn descend(&self, pieces: Vec<Piece>, budget: &AtomicIsize, all: &mut Vec<Piece>) {
        for piece in pieces {
            match piece {
                Piece::Folder(next) if budget.load(Relaxed) > 0 && !self.is_stopped() => {
                    self.descend(self.visit(&next, budget), budget, all);
                }
                piece => all.push(piece),
            }
        }
    }

    /// The ignored and binary entries in the folders that were passed over.
    pub fn left_out(&self) -> Vec<Found> {
        self.seen.explaining.store(true, Relaxed);
        let pieces = self.seen.deferred.lock().iter().cloned().map(Piece::Folder).collect();
        let runs = self.expand(pieces, &AtomicIsize::new(isize::MAX), 0).into_iter();
        let files = runs.flat_map(|piece| if let Piece::Files(run) = piece { run } else { Vec::new() });
        files.filter(|found| matches!(found.skip, Some(Skip::Ignored | Skip::Binary))).collect()
    }

    pub fn is_stopped(&self) -> bool {
        self.cancel.is_stopped() || self.seen.links_followed.load(Relaxed) > MOST_LINKS
    }

    pub fn subject(&self) -> Subject {
        if self.select.needs.is_some() || self.select.unindexed_only { Subject::Content } else { Subject::Names }
    }

    /// Learns from the index which folders can be passed over, where no note depends on what it does not record.
    pub fn consult_index(&mut self) {
        let (Some(sieve), Some(gaps), select) = (&self.sieve, self.gaps, &self.select) else { return };
        let by_content = self.subject() == Subject::Content;
        let reader = self.access.as_ref().filter(|access| by_content && access.denies_any()).map(|access| access.id);
        let is_plain = select.by_line && select.max_size.is_none() && self.plan.brackets.is_empty();
        if self.worth.is_empty() && self.hidden && (!by_content || (is_plain && self.seen.selected.load(Relaxed))) {
            self.worth = sieve.folders(gaps, |folder| {
                if folder.links
                    || (folder.malformed && select.malformed)
                    || reader.is_some_and(|reader| reader != folder.open_to)
                {
                    Worth::Searching
                } else if (folder.ignored && self.explain) || (folder.binary && by_content) {
                    Worth::Explaining
                } else {
                    Worth::Nothing
                }
            });
        }
    }

    #[inline]
    pub(super) fn worth(&self, folder: &Folder) -> Worth {
        folder
            .node
            .as_ref()
            .filter(|_| !self.worth.is_empty())
            .and_then(|node| self.worth.get(node.id as usize))
            .copied()
            .unwrap_or(Worth::Searching)
    }

    fn visit(&self, at: &Unvisited, budget: &AtomicIsize) -> Vec<Piece> {
        match if at.is_known { self.worth(&at.folder) } else { Worth::Searching } {
            Worth::Nothing => return Vec::new(),
            Worth::Explaining if !self.seen.explaining.load(Relaxed) => {
                self.seen.deferred.lock().push(at.clone());
                return Vec::new();
            }
            _ => {}
        }
        if self.select.unindexed_only {
            pool::give_way();
        }
        let visited = at.folder.with(at.rules.as_ref(), self.trust(), |listing, files| {
            let is_new = std::mem::take(&mut files.is_new);
            let cost = if is_new || files.are_unwatched() { SYSTEM_CALL_COST } else { 1 };
            if cost > 1 {
                self.seen.cold.store(true, Relaxed);
            }
            budget.fetch_sub((cost * (listing.entries.len() + 4)) as isize, Relaxed);
            // Not on a first visit, so that the first call costs no more than a scan.
            if let Some(node) = at.folder.node.as_ref().filter(|_| !is_new && self.select.needs.is_none()) {
                files.filter_names(listing, node);
            }
            self.pick(listing, files, at)
        });
        visited.unwrap_or_else(|cause| {
            use io::ErrorKind::{Interrupted, NotADirectory, NotFound};
            self.seen.cut.fetch_or(cause.kind() == Interrupted, Relaxed);
            if matches!(cause.kind(), Interrupted | NotADirectory | NotFound) {
                return Vec::new();
            }
            vec![Piece::Files(vec![Found::single(&at.folder.place.path, true).skipped(Skip::Unreadable)])]
        })
    }
}
