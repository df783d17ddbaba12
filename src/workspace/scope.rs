//! The files of one call: the single way in which every engine learns which files exist.

use std::{
    collections::VecDeque,
    sync::{
        Arc,
        atomic::{AtomicIsize, Ordering::Relaxed},
    },
};

use bstr::ByteVec;

use super::{
    Cache, Needs, ScopeOptions,
    access::Wildcards,
    budget, fill,
    folder::Folder,
    found::{Found, Order, Select, Skip, path_bytes},
    ignores::Rules,
    index::{Node, Subject},
    listing::Place,
    ordered::search_in_order,
    pick::holds_any,
    plan::{Location, Plan},
    root::Root,
    sieve::{Sieve, Worth},
    texts,
    walk::{MOST_LINKS, Piece, Seen, Unvisited, Walk},
};
use crate::{
    cancel::Cancel,
    error::{Code, Error, Result},
    paths, pool,
};

/// How many entries the first batch looks at.
const FIRST_BATCH: isize = 200;
/// Waking a thread takes as long as looking at this many remembered entries.
const PARALLEL_BATCH: isize = 3000;
const LARGEST_BATCH: isize = 1 << 17;

pub struct Scope<'a> {
    pub(super) options: &'a ScopeOptions,
    pub(super) walk: Walk<'a>,
    pub(super) root: Option<Arc<Root>>,
    /// The folders searched that the root remembers.
    remembered: Vec<String>,
    pieces: VecDeque<Piece>,
    budget: isize,
    /// Targets overlap, so the walk's order is not yet path order.
    tangled: bool,
    pub(super) skipped: Vec<Found>,
    timed_out: bool,
}

impl<'a> Scope<'a> {
    pub fn open(options: &'a ScopeOptions, select: Select<'a>, cancel: &'a Cancel) -> Result<Self> {
        options.cache_bytes.inspect(|&bytes| budget::set_cap(bytes));
        let mut plan = Plan::new(options)?;
        plan.bases.iter().try_for_each(check_base)?;
        let key = |at: &Location| path_bytes(&at.path, 0).chain(at.is_dir.then_some(b'/')).collect::<Vec<_>>();
        plan.targets.sort_by_cached_key(|target| key(&target.at));
        let tangled = plan.targets.windows(2).any(|pair| pair[1].at.path.starts_with(&pair[0].at.path));
        let walk = Walk {
            plan,
            select,
            access: options.access.as_ref().map(Wildcards::new),
            hidden: options.hidden.unwrap_or(true),
            follow_links: options.follow_symlinks,
            explain: options.lenient,
            gaps: None,
            sieve: None,
            worth: Vec::new(),
            cancel,
            seen: Seen::default(),
        };
        let (remembered, pieces, skipped) = Default::default();
        let mut scope = Self {
            options,
            walk,
            root: None,
            remembered,
            pieces,
            budget: FIRST_BATCH,
            tangled,
            skipped,
            timed_out: false,
        };
        for target in 0..scope.walk.plan.targets.len() {
            let piece = scope.start(target);
            scope.pieces.extend(piece);
        }
        Ok(scope)
    }

    fn start(&mut self, target: usize) -> Option<Piece> {
        let plan = &self.walk.plan;
        let (at, position) = (plan.targets[target].at.clone(), plan.targets[target].position.clone()?);
        if !at.is_dir {
            let mut found = Found::single(&at.path, false);
            found.named = at.named;
            let wanted = at.named || self.walk.select.choose(found.name()) == super::Choice::Take;
            if !wanted || !plan.targets[target].globs.selector(&position)(found.name()) {
                return None;
            }
            let sign = holds_any(&at.path, &plan.cwd, &plan.brackets).then(|| found.clone().skipped(Skip::Bracketed));
            return Some(Piece::Files(sign.into_iter().chain([self.walk.lone_file(found, &at.real)]).collect()));
        }
        if self.walk.access.as_ref().is_some_and(|access| !access.is_within(&at.real)) {
            return Some(Piece::Files(vec![Found::single(&at.path, true).skipped(Skip::Beyond)]));
        }
        let passing = || Folder::passing(Place::new(at.path.clone(), at.real.clone()));
        let (mut folder, mut rules) = if self.options.no_ignore {
            (passing(), None)
        } else {
            self.recall(&at).unwrap_or_else(|| (passing(), Some(Rules::above(&at.real))))
        };
        if at.path != self.walk.plan.cwd && rules.is_some() && self.is_all_ignored(&folder, rules.as_ref()) {
            (folder, rules) = (passing(), Some(Rules::exempting(&at.real)));
        }
        Some(Piece::Folder(Unvisited { folder, rules, target, position, trail: Vec::new(), is_known: false }))
    }

    /// The remembered folder at `at`, with the rules it inherits.
    fn recall(&mut self, at: &Location) -> Option<(Arc<Folder>, Option<Arc<Rules>>)> {
        let cwd = &self.walk.plan.cwd;
        let inside = at.path.strip_prefix(cwd).ok().filter(|_| self.options.cache != Cache::Off)?;
        if self.root.is_none() {
            let real = if at.path == *cwd { &at.real } else { &paths::real(cwd) };
            let root = self.root.insert(Root::get(cwd, real, self.options.cache));
            self.walk.gaps = root.catch_up();
            self.walk.sieve = root.folder.node.as_ref().and_then(|node| Self::sieve(&self.walk, node));
        }
        let top = self.root.as_ref()?.folder.clone();
        let rules = Some(Rules::above(&top.place.real));
        let recalled = inside.iter().try_fold((top, rules), |(folder, rules), name| {
            let listing = folder.with(rules.as_ref(), self.walk.trust(), |listing, _| listing.clone()).ok()?;
            Some((listing.subfolder(&Vec::from_os_str_lossy(name))?.clone(), listing.rules.clone()))
        })?;
        self.remembered.push(paths::text(at.path.clone()));
        Some(recalled)
    }

    fn sieve(walk: &Walk, root: &Node) -> Option<Sieve> {
        let Walk { select, plan, .. } = walk;
        let needs = match walk.subject() {
            Subject::Content => select.needs?.clone(),
            Subject::Names => {
                let by_globs = Needs::any(plan.targets.iter().map(|target| target.globs.needs()));
                Some(Needs::all(select.name_needs.cloned().into_iter().chain([by_globs])))
                    .filter(|needs| !needs.is_nothing())?
            }
        };
        Some(Sieve::new(&root.index, walk.subject(), needs))
    }

    /// As with `out/*`, or a `.gitignore` of `*`: the folder is ignored in all but name, and the caller named it.
    fn is_all_ignored(&self, folder: &Arc<Folder>, rules: Option<&Arc<Rules>>) -> bool {
        let all = folder.with(rules, self.walk.trust(), |listing, _| {
            let mut entries = listing.entries.iter();
            entries.clone().any(|entry| entry.ignored && !listing.name(entry).starts_with(b"."))
                && entries.all(|entry| entry.ignored || listing.name(entry).starts_with(b".git"))
        });
        all.unwrap_or(false)
    }

    /// The next files in path order, skipped ones among them. `None` at the end, or when the call is stopped.
    pub(super) fn batch(&mut self) -> Option<Vec<Found>> {
        if matches!(self.pieces.front()?, Piece::Folder(_)) {
            if self.walk.is_stopped() {
                self.timed_out = true;
                self.pieces.retain(|piece| matches!(piece, Piece::Files(_)));
            }
            // A walk that ends early or finds many files gains nothing, so it first spends as much as this costs.
            if self.budget > FIRST_BATCH
                && self.walk.sieve.as_ref().is_some_and(|sieve| sieve.cost() <= self.budget as usize)
            {
                self.walk.consult_index();
            }
            let is_sparse = || {
                let folders = self.walk.worth.iter().filter(|&&worth| worth == Worth::Searching);
                !self.walk.worth.is_empty() && folders.count() < 150
            };
            let levels = match self.walk.seen.cold.load(Relaxed) {
                true => usize::MAX,
                false if self.budget < PARALLEL_BATCH || is_sparse() => 0,
                false => 2,
            };
            let pieces = std::mem::take(&mut self.pieces).into();
            self.pieces = self.walk.expand(pieces, &AtomicIsize::new(self.budget), levels).into();
            self.budget = (self.budget * 4).min(LARGEST_BATCH);
        }
        let ready =
            self.pieces.iter().map_while(|piece| if let Piece::Files(run) = piece { Some(run.len()) } else { None });
        let (runs, length) = ready.fold((0, 0), |(runs, length), more| (runs + 1, length + more));
        let mut batch = Vec::with_capacity(length);
        for piece in self.pieces.drain(..runs) {
            if let Piece::Files(run) = piece {
                batch.extend(run);
            }
        }
        Some(batch)
    }

    /// Everything, in the order asked for.
    fn whole(&mut self) -> Vec<Found> {
        let mut batches = Vec::new();
        while let Some(batch) = self.batch() {
            batches.push(batch);
            if self.walk.seen.cold.load(Relaxed) || self.budget >= PARALLEL_BATCH {
                self.budget = isize::MAX / 8;
            }
        }
        let mut all = batches.pop().unwrap_or_default();
        all.splice(..0, batches.into_iter().flatten());
        if self.tangled {
            let is_sign = |found: &Found| found.skip == Some(Skip::Bracketed);
            all.sort_by(|a, b| a.cmp_path(b).then((a.skip, !a.named).cmp(&(b.skip, !b.named))));
            all.dedup_by(|next, kept| {
                !is_sign(next) && !is_sign(kept) && next.name() == kept.name() && next.folder() == kept.folder()
            });
        }
        let order = self.walk.select.order;
        if order != Order::default() {
            let mut placed: Vec<_> = all.into_iter().enumerate().collect();
            placed.sort_unstable_by_key(|(place, file)| order.key(*place, file));
            all = placed.into_iter().map(|(_, file)| file).collect();
        }
        all
    }

    /// Every file in scope that `Select` takes.
    pub fn files(&mut self) -> Result<Vec<Found>> {
        let mut all = self.whole();
        self.skipped.extend(all.extract_if(.., |found| found.skip.is_some()));
        self.index_overdue(&all);
        self.check_links().map(|()| all)
    }

    /// Calls `search` on the files in order and in parallel, until they have given more than `most` entries.
    ///
    /// `search` is told a number of entries that earlier files are sure to have given, and returns how many this file
    /// gives; it may stop counting once the sum is past `most`. What comes back is the same on every run: each file up
    /// to the one that passes `most`, with that one's count cut to pass it by exactly one.
    pub fn search<T: Send>(
        &mut self,
        most: usize,
        search: impl Fn(&Found, usize) -> (usize, T) + Sync,
    ) -> Result<Vec<(Found, usize, T)>> {
        let (mut results, mut total) = (Vec::new(), 0);
        let in_batches = !self.tangled && self.walk.select.order == Order::default() && most < usize::MAX;
        while total <= most && !self.pieces.is_empty() {
            let batch = if in_batches { self.batch().unwrap_or_default() } else { self.whole() };
            self.index_overdue(&batch);
            let (searched, cut) = search_in_order(batch, &mut total, most, self.walk.cancel, &search);
            self.timed_out |= cut;
            // The nearer the end, the more of a larger batch would be picked for nothing.
            self.budget /= if total > most / 3 { 4 } else { 1 + isize::from(total > most / 30) };
            for (found, count, value) in searched {
                match value {
                    Some(value) => results.push((found, count, value)),
                    None => self.skipped.push(found),
                }
            }
        }
        self.check_links().map(|()| results)
    }

    fn index_overdue(&self, files: &[Found]) {
        let overdue: Vec<_> = files.iter().filter(|found| found.overdue).collect();
        pool::map(&overdue, |found| fill::add(found, self.walk.cancel));
    }

    fn check_links(&self) -> Result<()> {
        if self.walk.seen.links_followed.load(Relaxed) <= MOST_LINKS {
            return Ok(());
        }
        let message = format!("The search leads through more than {MOST_LINKS} links. Drop `followSymlinks: true`.");
        Err(Error::new(Code::TooLarge, message))
    }

    /// The deadline left files unlisted or unsearched.
    pub fn timed_out(&self) -> bool {
        self.timed_out || self.walk.seen.cut.load(Relaxed)
    }

    /// Records a file that the engine could not search, for `notes`.
    pub fn skip(&mut self, found: Found, why: Skip) {
        self.skipped.push(found.skipped(why));
    }

    /// The files skipped so far for one reason, in path order, as short as they can be said.
    pub fn skipped(&self, why: Skip) -> impl ExactSizeIterator<Item = String> {
        self.names(self.skipped.iter().filter(move |found| found.skip == Some(why)))
    }

    /// For a note: in path order, and as short as they can be said. A folder ends in a slash.
    pub fn names<'f>(&self, files: impl Iterator<Item = &'f Found>) -> impl ExactSizeIterator<Item = String> {
        let mut files: Vec<_> = files.collect();
        // Notes name only the first few, folders before files.
        let order =
            |a: &&Found, b: &&Found| b.entry().is_folder().cmp(&a.entry().is_folder()).then_with(|| a.cmp_path(b));
        let shown = files.len().min(crate::page::LISTED);
        if shown < files.len() {
            files.select_nth_unstable_by(shown, order);
        }
        files[..shown].sort_by(order);
        let slash = |found: &Found| if found.entry().is_folder() { "/" } else { "" };
        files.into_iter().map(move |found| paths::shown(&self.walk.plan.cwd, &found.path()) + slash(found))
    }
}

fn check_base(base: &Location) -> Result<()> {
    if base.is_dir {
        return Ok(());
    }
    let found = base.path.metadata().map_err(|cause| paths::unreachable("Path", &base.path, &cause))?;
    if found.is_file() { Ok(()) } else { Err(paths::not_regular(&base.path)) }
}

impl Drop for Scope<'_> {
    fn drop(&mut self) {
        let Some(root) = self.root.as_ref().filter(|_| !self.walk.select.unindexed_only) else { return };
        if self.walk.seen.unindexed.load(Relaxed) && !self.walk.cancel.is_aborted() {
            let ScopeOptions { access, cache, .. } = self.options.clone();
            let (cwd, paths) = (Some(self.walk.plan.cwd.clone()), std::mem::take(&mut self.remembered));
            fill::start_soon(root, ScopeOptions { cwd, paths, access, cache, ..ScopeOptions::default() });
        }
        root.sweep_if_due();
        texts::tidy_soon();
    }
}
