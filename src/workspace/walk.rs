//! The parallel walk. It yields files in path order, in growing batches, so that a search can stop early.

use std::{
    io,
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicIsize, AtomicUsize, Ordering::Relaxed},
    },
};

use bstr::{ByteSlice, ByteVec};
use parking_lot::Mutex;

use super::{
    access::Wildcards,
    folder::{Files, Folder, Trust},
    found::{Choice, Found, Select, Skip},
    globs::Position,
    ignores::Rules,
    index::Subject,
    listing::{Kind, Listing, Place},
    plan::Plan,
    platform::{Stamp, Stamper},
    sieve::{Sieve, Worth},
    texts::Blocks,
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
    fn worth(&self, folder: &Folder) -> Worth {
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

    fn pick(&self, listing: &Arc<Listing>, files: &mut Files, at: &Unvisited) -> Vec<Piece> {
        let Unvisited { target, ref position, ref trail, .. } = *at;
        let is_known = !files.are_unwatched() && self.sieve.as_ref().is_some_and(|sieve| files.listed <= sieve.clock);
        let (globs, top) = (&self.plan.targets[target].globs, &self.plan.targets[target].at.real);
        let selects = globs.selector(position);
        let guarded = self.judge(&at.folder, listing, files);
        let mut stamper = Stamper::new(&listing.place.path);
        let (mut pieces, mut run) = (Vec::new(), Vec::new());
        let mut selected = false;
        let mut brackets = &self.plan.brackets[..];
        for (index, entry) in listing.entries.iter().enumerate() {
            if index % 4096 == 4095 && self.cancel.is_stopped() {
                self.seen.cut.store(true, Relaxed);
                break;
            }
            let name = listing.name(entry);
            let found = || Found::new(listing, index);
            let left_out = match name {
                _ if entry.ignored => Some(Skip::Ignored),
                [b'.', ..] if !self.hidden => Some(Skip::Hidden),
                _ => None,
            };
            let explained = |skip| self.explain.then(|| found().skipped(skip));
            let mut enter = |folder, position, trail, run: &mut Vec<Found>| {
                pieces.extend((!run.is_empty()).then(|| Piece::Files(std::mem::take(run))));
                let rules = listing.rules.clone();
                pieces.push(Piece::Folder(Unvisited { folder, rules, target, position, trail, is_known }));
            };
            match &entry.kind {
                Kind::File => {
                    let choice = if selects(name) { self.select.choose(name) } else { Choice::Leave };
                    if choice == Choice::Leave {
                        continue;
                    } else if guarded.is_some_and(|subject| files.facts[index].protected[subject]) {
                        run.extend((choice == Choice::Take).then(|| found().skipped(Skip::Protected)));
                    } else if let Some(skip) = left_out {
                        run.extend(explained(skip).filter(|_| choice == Choice::Take));
                    } else if choice == Choice::Report {
                        run.push(found().skipped(Skip::Reported));
                    } else {
                        selected = true;
                        if !brackets.is_empty() && holds_any(&listing.path(entry), &self.plan.cwd, brackets) {
                            brackets = &[];
                            run.push(found().skipped(Skip::Bracketed));
                        }
                        run.extend(self.weigh(listing, index, files, &mut stamper));
                    }
                }
                Kind::Folder(Some(folder)) if is_known && self.worth(folder) == Worth::Nothing => {}
                Kind::Folder(node) => match (globs.enter(position, name), node, left_out) {
                    (Some(inside), Some(node), None) => enter(node.clone(), inside, trail.to_vec(), &mut run),
                    (Some(_), _, Some(skip)) => run.extend(explained(skip)),
                    _ => {}
                },
                Kind::Link(leads_to) => {
                    let as_file = selects(name) && self.select.choose(name) == Choice::Take;
                    let inside = globs.enter(position, name);
                    if let Some(skip) = left_out {
                        run.extend(as_file.then(|| explained(skip)).flatten());
                    } else if !self.follow_links {
                        let link =
                            Skip::Link { as_file, as_folder: inside.is_some(), outward: !leads_to.starts_with(top) };
                        run.extend((as_file || inside.is_some()).then(|| found().skipped(link)));
                    } else if let Some(real) = self.follow(&found()) {
                        match (real.is_dir(), inside) {
                            (true, Some(inside)) => match self.linked_folder(listing, name, real, trail) {
                                Ok((folder, trail)) => enter(folder, inside, trail, &mut run),
                                Err(skip) => run.push(found().skipped(skip)),
                            },
                            (false, _) if as_file && real.is_file() => run.push(self.lone_file(found(), &real)),
                            _ => {}
                        }
                    }
                }
            }
        }
        if selected && !self.seen.selected.load(Relaxed) {
            self.seen.selected.store(true, Relaxed);
        }
        pieces.extend((!run.is_empty()).then_some(Piece::Files(run)));
        pieces
    }

    /// Brings one of `Facts::protected` up to date, and tells which. `None` when nothing is protected.
    fn judge(&self, folder: &Folder, listing: &Listing, files: &mut Files) -> Option<usize> {
        let (access, subject) = (self.access.as_ref().filter(|access| access.denies_any())?, self.subject() as usize);
        if files.judged_by[subject].replace(access.id) != Some(access.id) {
            folder.node.as_ref().map(|node| node.unsettle());
            let Place { path, real, .. } = &*listing.place;
            let mut judges: Vec<_> = [path]
                .into_iter()
                .chain((real != path).then_some(real))
                .map(|folder| access.protects_in(folder))
                .collect();
            for (entry, facts) in listing.entries.iter().zip(&mut files.facts) {
                facts.protected[subject] = judges.iter_mut().any(|protects| protects(listing.name(entry)));
            }
        }
        Some(subject)
    }

    /// Yields a selected file, unless its filter rules it out.
    #[inline]
    fn weigh(&self, listing: &Arc<Listing>, index: usize, files: &mut Files, stamper: &mut Stamper) -> Option<Found> {
        let select = &self.select;
        let found = || Found::new(listing, index);
        if select.unindexed_only {
            return files.facts[index].filter.is_none().then(found);
        }
        let need_stamp = select.needs_stamps();
        if !need_stamp && select.needs.is_none() {
            return Some(found());
        }
        let added = files.added;
        let facts = files.current(index, need_stamp, || stamper.stamp(listing.name(&listing.entries[index])));
        let stamped = |stamp| select.stamped(found(), stamp);
        let too_large = select.max_size.zip(facts.stamp).is_some_and(|(most, stamp)| stamp.size > most);
        let Some(needs) = select.needs.filter(|_| !too_large) else { return Some(stamped(facts.stamp)) };
        if facts.only_slot.zip(self.sieve.as_ref()).is_some_and(|(slot, sieve)| !sieve.passes(slot, added)) {
            return None;
        }
        let Some((filter, sieve)) = facts.filter.as_ref().zip(self.sieve.as_ref()) else {
            facts.scans = facts.scans.saturating_add(1);
            let mut found = stamped(facts.stamp);
            if listing.folder.strong_count() > 0 {
                found.overdue = facts.scans > 3 && !needs.is_nothing();
                if facts.scans <= 3 && !self.seen.unindexed.load(Relaxed) {
                    self.seen.unindexed.store(true, Relaxed);
                }
            }
            return Some(found);
        };
        if filter.binary {
            return Some(stamped(facts.stamp).skipped(Skip::Binary));
        }
        if filter.malformed && select.malformed {
            return Some(stamped(facts.stamp));
        }
        if !select.by_line {
            return sieve.passes_together(&filter.filters).then(|| stamped(facts.stamp));
        }
        let passing = filter.blocks(sieve)?;
        let blocks =
            Blocks { wanted: if select.context { filter.all_blocks() } else { passing }, filter: filter.clone() };
        Some(Found { blocks: Some(Box::new(blocks)), ..stamped(facts.stamp) })
    }

    /// A file that is named or linked to, of which nothing is remembered.
    pub fn lone_file(&self, found: Found, real: &Path) -> Found {
        match &self.access {
            Some(access) if !access.is_within(real) => return found.skipped(Skip::Beyond),
            Some(access) if access.protects_link(&found.path(), real) => return found.skipped(Skip::Protected),
            _ => self.seen.selected.store(true, Relaxed),
        }
        self.select.stamped(found, self.select.needs_stamps().then(|| Stamp::of_path(real)).flatten())
    }

    fn follow(&self, link: &Found) -> Option<PathBuf> {
        self.seen.links_followed.fetch_add(1, Relaxed);
        dunce::canonicalize(link.path()).ok()
    }

    fn linked_folder(
        &self,
        listing: &Listing,
        name: &[u8],
        real: PathBuf,
        trail: &[PathBuf],
    ) -> Result<(Arc<Folder>, Vec<PathBuf>), Skip> {
        let place = Place { real, ..listing.place.child(name) };
        let trail = [trail, std::slice::from_ref(&listing.place.real)].concat();
        let logical = Vec::from_path_lossy(&place.logical);
        if listing.rules.as_ref().is_some_and(|rules| rules.matcher().ignores(&logical, true)) {
            Err(Skip::Ignored)
        } else if self.access.as_ref().is_some_and(|access| !access.is_within(&place.real)) {
            Err(Skip::Beyond)
        } else if trail.iter().any(|folder| folder.starts_with(&place.real)) {
            Err(Skip::Loop)
        } else {
            Ok((Folder::passing(Arc::new(place)), trail))
        }
    }
}

pub fn holds_any(path: &Path, cwd: &Path, texts: &[String]) -> bool {
    let path = path.strip_prefix(cwd).unwrap_or(path).as_os_str().as_encoded_bytes();
    texts.iter().any(|text| path.contains_str(text))
}
