//! The notes on what a scope left out: always for what could hide a result, and in full when nothing was found.

use std::{collections::BTreeSet, sync::atomic::Ordering::Relaxed};

use bstr::ByteSlice;

use super::{
    Needs, Scope, ScopeOptions,
    found::{Choice, Found, Select, Skip},
    globs::Glob,
    wild::Wild,
};
use crate::{
    page::{Note, counted, listed, quoted},
    paths,
};

impl Scope<'_> {
    /// With `empty`, the search ran to its end and found nothing. The timeout note is the engine's to add.
    pub fn notes(&self, empty: bool) -> Vec<Note> {
        let mut notes = self.walk.plan.notes.clone();
        let explain = empty && self.options.lenient;
        notes.extend(explain.then(|| self.no_file_selected()).flatten());
        let mut note = |code, files: Vec<&Found>, say: &dyn Fn(usize, String) -> String| {
            if !files.is_empty() {
                notes.push(Note::new(code, say(files.len(), listed(self.names(files.into_iter())))));
            }
        };
        let left_out = if empty { self.walk.left_out() } else { Vec::new() };
        let all = |why: Skip| {
            self.skipped.iter().chain(&left_out).filter(|found| found.skip == Some(why)).collect::<Vec<_>>()
        };
        // What one target left out, another may have named.
        let unnamed = |mut files: Vec<&'_ Found>| -> Vec<Found> {
            let targets = &self.walk.plan.targets;
            files.retain(|found| targets.len() == 1 || !targets.iter().any(|target| target.at.path == found.path()));
            files.into_iter().cloned().collect()
        };

        note("glob-repaired", all(Skip::Bracketed), &|_, _| {
            format!("Also read {} as part of a name.", listed(self.walk.plan.brackets.iter()))
        });
        note("protected", all(Skip::Protected), &|count, _| {
            let remedy = if explain && self.options.pattern.is_none() { " Name one in `paths` to ask." } else { "" };
            format!("{} skipped by the read rules.{remedy}", counted(count, "protected file"))
        });
        note("unreadable", all(Skip::Unreadable), &|_, names| format!("Could not be read, so not searched: {names}."));
        note("too-large", all(Skip::TooLarge), &|count, names| {
            format!("{} over `maxFileSize` not searched: {names}.", counted(count, "file"))
        });
        note("outside", all(Skip::Beyond), &|_, names| {
            format!("Not searched, as it leads outside the approved folders: {names}. Name it in `paths` to ask.")
        });
        note("link-loop", all(Skip::Loop), &|_, names| {
            format!("Not followed, as it leads to a folder above it: {names}.")
        });
        let links = unnamed(self.skipped.iter().filter(|found| self.is_missed_link(found, explain)).collect());
        note("links", links.iter().collect(), &|count, names| {
            format!("{} not followed: {names}. Use `followSymlinks: true`.", counted(count, "link"))
        });
        let mut binary = all(Skip::Binary);
        binary.retain(|found| empty || found.named);
        note("binary", binary, &|count, names| {
            let remedy = if explain { " If one is UTF-16 text, set `encoding`." } else { "" };
            format!("{} not searched: {names}.{remedy}", counted(count, "binary file"))
        });
        if explain {
            note("ignored", unnamed(all(Skip::Ignored)).iter().collect(), &|_, names| {
                format!("Ignored, so not searched: {names}. Name one in `paths`, or use `noIgnore: true`.")
            });
            note("hidden", unnamed(all(Skip::Hidden)).iter().collect(), &|_, names| {
                format!("Hidden, so not searched: {names}. Use `hidden: true`.")
            });
        }
        notes
    }

    /// A link inside the search only hides a second name for what was searched, so it matters only when nothing was found.
    fn is_missed_link(&self, found: &Found, explain: bool) -> bool {
        let Some(Skip::Link { as_file, as_folder, outward }) = found.skip else { return false };
        let by_name = self.walk.select.needs.is_none() || !self.walk.plan.wanted.is_empty();
        (outward || (explain && by_name))
            && found.path().metadata().is_ok_and(|to| if to.is_dir() { as_folder } else { as_file && to.is_file() })
    }

    fn no_file_selected(&self) -> Option<Note> {
        if self.walk.seen.selected.load(Relaxed) || self.skipped.iter().any(|found| found.skip == Some(Skip::Protected))
        {
            return None;
        }
        let (plan, options) = (&self.walk.plan, self.options);
        let mut hints = Vec::new();
        // Glob's own empty result already says this much.
        if options.pattern.is_none() || !options.globs.is_empty() {
            let filters = options.pattern.iter().chain(&options.globs).map(|glob| quoted(glob)).collect::<Vec<_>>();
            hints.push(match (filters.is_empty(), self.walk.select.name.is_some()) {
                (true, false) => "There is no file to search here.".to_owned(),
                (true, true) => "No file here is of the type asked for.".to_owned(),
                (false, false) => format!("No file matches {}.", listed(filters.iter())),
                (false, true) => format!("No file of the type asked for matches {}.", listed(filters.iter())),
            });
        }
        let is_inside = |glob: &&Glob| plan.bases.iter().any(|base| glob.start.starts_with(&base.path));
        let mut wanted: Vec<_> = plan.wanted.iter().filter(is_inside).collect();
        let mut folders =
            wanted.iter().map(|glob| if glob.steps.is_empty() { glob.start.parent() } else { Some(&*glob.start) });
        let mut by_extension = true;
        if folders.clone().flatten().all(|folder| !folder.is_dir())
            && let Some(folder) = folders.next().flatten()
        {
            let near = paths::near(folder).into_iter().find(|near| near.is_dir());
            by_extension = false;
            let near = near.map(|near| format!("; did you mean {}?", paths::shown(&plan.cwd, &near)));
            hints.push(format!(
                "There is no folder {}{}",
                paths::shown(&plan.cwd, folder),
                near.as_deref().unwrap_or(".")
            ));
        }
        // Once a folder is to blame, other files of the same extension are no help.
        wanted.retain(|glob| {
            (by_extension && glob.steps.len() <= 2) || glob.last().is_none_or(|name| name.literal().is_some())
        });
        hints.extend(
            by_extension
                .then(|| self.only_folders())
                .flatten()
                .or_else(|| self.alike(&wanted))
                .or_else(|| self.part_of_name()),
        );
        (!hints.is_empty()).then(|| Note::new("no-files", hints.join(" ")))
    }

    /// The glob that decides which files are taken, if there is just one.
    fn sole_glob(&self) -> Option<&str> {
        let mut globs = self.options.pattern.iter().chain(&self.options.globs).filter(|glob| !glob.starts_with('!'));
        globs.next().filter(|_| globs.next().is_none()).map(String::as_str)
    }

    /// The files that `glob` would take in place of the call's own.
    fn taken_by(&self, glob: &str) -> Option<Vec<Found>> {
        let globs = self.options.globs.iter().filter(|glob| glob.starts_with('!')).cloned().collect();
        let options = ScopeOptions { pattern: Some(glob.into()), globs, ..self.options.clone() };
        let select = Select { name: self.walk.select.name, ..Select::default() };
        Scope::open(&options, select, self.walk.cancel).ok()?.files().ok().filter(|files| !files.is_empty())
    }

    /// A glob matches files alone, so `packages/*` and `**/tests` often match nothing.
    fn only_folders(&self) -> Option<String> {
        let glob = self.sole_glob()?;
        let name = glob.rsplit('/').next().filter(|name| !name.is_empty() && !name.contains(['.', ',', ' ']))?;
        let inside = if name == glob { format!("**/{glob}/**") } else { format!("{glob}/**") };
        let files = self.taken_by(&inside)?;
        let wanted = self.walk.plan.wanted.first()?;
        let is_wild = |segment: &&str| segment.contains(['*', '?', '[', '{']);
        let depth = glob.split('/').skip_while(|segment| !is_wild(segment)).filter(|segment| *segment != "**").count();
        let folder_of = |file: &Found| {
            let mut folder = wanted.start.clone();
            for (level, part) in file.folder().strip_prefix(&wanted.start).ok()?.iter().enumerate() {
                folder.push(part);
                if level + 1 >= depth && wanted.last()?.matches(part.as_encoded_bytes()) {
                    return Some(paths::shown(&self.walk.plan.cwd, &folder) + "/");
                }
            }
            None
        };
        let folders: BTreeSet<_> = files.chunk_by(Found::is_beside).filter_map(|run| folder_of(&run[0])).collect();
        let (names, count) = (listed(folders.iter()), counted(files.len(), "file"));
        (!folders.is_empty()).then(|| format!("Only folders match: {names}. {} gives their {count}.", quoted(&inside)))
    }

    /// `button` for `button.tsx`, and `ts` or `.ts` for `*.ts`.
    fn part_of_name(&self) -> Option<String> {
        let glob = self.sole_glob()?;
        let (folder, part) = glob.split_at(glob.rfind('/').map_or(0, |at| at + 1));
        if part.is_empty() || !part.chars().all(|c| c.is_alphanumeric() || "._-".contains(c)) {
            return None;
        }
        let extension = format!("{folder}*.{}", part.trim_start_matches('.'));
        [extension, format!("{folder}*{part}*")].iter().find_map(|wider| {
            let names = listed(self.names(self.taken_by(wider)?.iter()));
            Some(format!("A glob must match a whole name. {} gives: {names}.", quoted(wider)))
        })
    }

    /// Files whose name alone matches a glob, ignoring case and look-alike characters.
    fn alike(&self, wanted: &[&Glob]) -> Option<String> {
        let fold = |name: &str| paths::looks(name).to_lowercase();
        let names = wanted.iter().filter_map(|glob| match glob.last() {
            Some(wild) => Some(wild.folded(fold)),
            None => Some(Wild::Exact(fold(&glob.start.file_name()?.to_string_lossy()).as_bytes().into())),
        });
        let names: Vec<_> = names.filter(|wild| !wild.matches(b"")).collect();
        let name = |name: &[u8]| {
            let matches = |folded: &[u8]| names.iter().any(|wild| wild.matches(folded));
            let mut lower = [0; 256];
            let is_alike = match lower.get_mut(..name.len()).filter(|_| name.is_ascii()) {
                Some(lower) => {
                    lower.iter_mut().zip(name).for_each(|(lower, byte)| *lower = byte.to_ascii_lowercase());
                    matches(lower)
                }
                None => matches(fold(&name.to_str_lossy()).as_bytes()),
            };
            if is_alike { self.walk.select.choose(name) } else { Choice::Leave }
        };
        let paths = self.walk.plan.bases.iter().filter(|base| base.is_dir).map(|base| paths::text(base.path.clone()));
        let options = ScopeOptions {
            paths: paths.collect(),
            globs: Vec::new(),
            pattern: None,
            lenient: false,
            ..self.options.clone()
        };
        if names.is_empty() || options.paths.is_empty() {
            return None;
        }
        let needs = Needs::any(names.iter().map(Wild::needs));
        let select = Select { name: Some(&name), name_needs: Some(&needs), ..Select::default() };
        let files = Scope::open(&options, select, self.walk.cancel).ok()?.files().ok()?;
        (!files.is_empty())
            .then(|| format!("By name alone and ignoring case, these match: {}.", listed(self.names(files.iter()))))
    }
}
