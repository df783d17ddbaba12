//! From a call's paths and globs to the places where walks start.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use super::{
    ScopeOptions,
    globs::{Glob, Globs, Position},
    spelling::spell_out,
};
use crate::{
    error::{Error, Result},
    page::{Note, quoted},
    paths,
};

/// A place that a call starts from.
#[derive(Clone, Debug)]
pub struct Location {
    /// Absolute, as the caller spelled it.
    pub path: PathBuf,
    /// With links resolved.
    pub real: PathBuf,
    pub is_dir: bool,
    /// The caller gave it as a path, not as the start of a glob.
    pub named: bool,
}

impl Location {
    pub fn new(path: PathBuf, named: bool) -> Self {
        Self { real: paths::real(&path), is_dir: path.is_dir(), path, named }
    }
}

pub struct Target {
    pub at: Location,
    pub globs: Globs,
    /// In the folder, or beside the file.
    pub position: Option<Position>,
}

#[derive(Default)]
pub struct Plan {
    pub cwd: PathBuf,
    pub targets: Vec<Target>,
    /// The search paths, which may not exist.
    pub bases: Vec<Location>,
    /// The globs that files must match first.
    pub wanted: Vec<Glob>,
    pub brackets: Vec<String>,
    pub notes: Vec<Note>,
    lenient: bool,
}

/// Every place that a call would read, for the caller to approve first. Missing ones are included.
pub fn locations(options: &ScopeOptions) -> Result<Vec<Location>> {
    let plan = Plan::new(options)?;
    let mut all = plan.bases;
    for target in plan.targets {
        if !all.iter().any(|known| known.path == target.at.path) {
            all.push(target.at);
        }
    }
    Ok(all)
}

impl Plan {
    pub fn new(options: &ScopeOptions) -> Result<Self> {
        let mut plan = Self { cwd: paths::cwd(options.cwd.as_deref())?, lenient: options.lenient, ..Self::default() };
        if options.paths.is_empty() {
            plan.add(plan.cwd.clone(), None, options)?;
        }
        for text in &options.paths {
            for (base, glob) in plan.meanings(text) {
                plan.add(base, glob.as_deref(), options)?;
            }
        }
        Ok(plan)
    }

    fn note(&mut self, code: &'static str, message: String) {
        let note = Note::new(code, message);
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    /// The search paths that `text` stands for, each with the glob that was typed as part of it.
    fn meanings(&mut self, text: &str) -> Vec<(PathBuf, Option<String>)> {
        let path = paths::resolve(&self.cwd, text);
        if !self.lenient || paths::exists(&path) {
            return vec![(path, None)];
        }
        if let Some(meant) = paths::repair(&self.cwd, text) {
            self.note("path-repaired", format!("Read the path {text:?} as {}.", meant.display()));
            return vec![(meant, None)];
        }
        let pieces = text.split([',', ' ']).filter(|piece| !piece.is_empty());
        let listed: Vec<_> = pieces.map(|piece| (paths::resolve(&self.cwd, piece), None)).collect();
        if listed.len() > 1 && listed.iter().all(|(path, _)| paths::exists(path)) {
            self.note("path-repaired", format!("Read the path {text:?} as a list."));
            return listed;
        }
        let is_wild =
            |part: &Path| part.strip_prefix(&self.cwd).unwrap_or(part).to_string_lossy().contains(['*', '?', '{']);
        let Some(folder) = path.ancestors().find(|part| !is_wild(part)).filter(|&part| part != path) else {
            return vec![(path, None)];
        };
        let glob = path.strip_prefix(folder).unwrap_or(&path).iter().map(|part| part.to_string_lossy());
        let glob = glob.collect::<Vec<_>>().join("/");
        let shown = paths::shown(&self.cwd, folder);
        self.note("path-repaired", format!("Read the path {text:?} as the folder {shown} and the glob {glob}."));
        // As in a shell, `src/*` brings in folders whole.
        vec![(folder.to_owned(), Some(format!("./{glob}{{,/**}}")))]
    }

    fn add(&mut self, base: PathBuf, path_glob: Option<&str>, options: &ScopeOptions) -> Result<()> {
        let base = Location::new(base, true);
        let anchor = if base.is_dir { &base.path } else { base.path.parent().unwrap_or(&base.path) };
        let (mut sets, mut exclusions) = (Vec::new(), Vec::new());
        let globs: Vec<_> = options.globs.iter().map(String::as_str).collect();
        for typed in [path_glob.as_slice(), options.pattern.as_deref().as_slice(), &globs] {
            let mut set = Vec::new();
            for text in typed.iter().filter(|text| !text.is_empty()) {
                self.compile(text, anchor, &mut set, &mut exclusions)?;
            }
            sets.extend((!set.is_empty()).then_some(set));
        }
        let mut sets: Vec<_> = sets.iter().map(Vec::as_slice).collect();
        if !base.is_dir && options.pattern.is_none() {
            self.target(base.clone(), &[], &[]);
        } else if !base.is_dir || sets.is_empty() {
            self.target(base.clone(), &sets, &exclusions);
        } else {
            let mut by_start: BTreeMap<_, Vec<Glob>> = BTreeMap::new();
            for glob in sets[0] {
                by_start.entry((glob.start.clone(), glob.steps.is_empty())).or_default().push(glob.clone());
            }
            self.wanted.extend_from_slice(sets[0]);
            for ((start, is_file), globs) in &by_start {
                if start.metadata().is_ok_and(|found| if *is_file { found.is_file() } else { found.is_dir() }) {
                    sets[0] = globs;
                    let at = if *start == base.path { base.clone() } else { Location::new(start.clone(), false) };
                    self.target(at, &sets, &exclusions);
                }
            }
        }
        self.bases.push(base);
        Ok(())
    }

    fn target(&mut self, at: Location, sets: &[&[Glob]], exclusions: &[Glob]) {
        let folder = if at.is_dir { &at.path } else { at.path.parent().unwrap_or(&at.path) };
        let (globs, position) = Globs::new(sets, exclusions, folder);
        self.targets.push(Target { at, globs, position });
    }

    fn compile(&mut self, typed: &str, base: &Path, wanted: &mut Vec<Glob>, excluded: &mut Vec<Glob>) -> Result<()> {
        let invalid = |why: String| Error::invalid_pattern(format!("Invalid glob {}: {why}.", quoted(typed)));
        let portable = |text: &str| if cfg!(windows) { paths::from_windows(text) } else { text.to_owned() };
        let (negated, text) = typed.strip_prefix('!').map_or((false, typed), |rest| (true, rest));
        // The search path's own name is not a pattern, whatever it holds.
        let (text, prefix) = (portable(text), portable(&base.join("").to_string_lossy()));
        let text = text.strip_prefix(&prefix).map_or_else(|| text.clone(), |rest| format!("./{rest}"));
        let spelled = spell_out(&text, self.lenient).map_err(invalid)?;
        if !spelled.repairs.is_empty() {
            self.note("glob-repaired", format!("Read the glob {} {}.", quoted(typed), spelled.repairs.join(", and ")));
        }
        self.brackets.extend(spelled.brackets);
        for text in &spelled.globs {
            // In a list, `!` marks single members.
            let member = text.strip_prefix('!').filter(|_| self.lenient && !spelled.repairs.is_empty());
            let text = member.unwrap_or(text);
            let glob = self.anchored(text, base).map_err(invalid)?;
            if negated || member.is_some() {
                excluded.push(glob);
                continue;
            }
            // A bare name also names the entry in the search path, which counts even if it is ignored.
            let bare = (!text.trim_end_matches('/').contains('/')).then(|| Glob::parse(&format!("./{text}"), base));
            let named = bare.and_then(Result::ok).filter(|named| named.start != base && paths::exists(&named.start));
            for glob in [glob].into_iter().chain(named) {
                if self.lenient && glob.steps.is_empty() && glob.start.is_dir() {
                    self.note("glob-repaired", format!("Read the glob {} as everything in that folder.", quoted(text)));
                    wanted.push(Glob::everything_in(glob.start));
                } else {
                    wanted.push(glob);
                }
            }
        }
        Ok(())
    }

    fn anchored(&mut self, text: &str, base: &Path) -> Result<Glob, String> {
        let glob = Glob::parse(text, base)?;
        // As in .gitignore, a leading slash anchors, when the search path has such an entry.
        if text.starts_with('/') && !glob.start.starts_with(base) && !base.starts_with(&glob.start)
            || text.starts_with("/*")
        {
            let inside = Glob::parse(&format!(".{text}"), base)?;
            if paths::exists(&inside.start) {
                self.note("glob-repaired", format!("Read the glob {} as starting at the search path.", quoted(text)));
                return Ok(inside);
            }
        }
        if self.lenient && base != self.cwd && !paths::exists(&glob.start) {
            let from_cwd = Glob::parse(text, &self.cwd)?;
            if from_cwd.start.starts_with(base) && paths::exists(&from_cwd.start) {
                self.note(
                    "glob-repaired",
                    format!("Read the glob {} as already holding the search path.", quoted(text)),
                );
                return Ok(from_cwd);
            }
        }
        Ok(glob)
    }
}
