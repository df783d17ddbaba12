//! What a walk takes from one folder: files to yield, entries to explain, and folders to enter.

use std::{
    path::{Path, PathBuf},
    sync::{Arc, atomic::Ordering::Relaxed},
};

use bstr::{ByteSlice, ByteVec};

use super::{
    folder::{Files, Folder},
    found::{Choice, Found, Skip},
    listing::{Kind, Listing, Place},
    platform::{Stamp, Stamper},
    sieve::Worth,
    texts::Blocks,
    walk::{Piece, Unvisited, Walk},
};

impl Walk<'_> {
    pub(super) fn pick(&self, listing: &Arc<Listing>, files: &mut Files, at: &Unvisited) -> Vec<Piece> {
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
