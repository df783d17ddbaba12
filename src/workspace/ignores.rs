//! The ignore rules in force in a folder, with ripgrep's precedence.

use std::{
    ffi::OsString,
    hash::BuildHasher,
    io::Read,
    num::NonZeroUsize,
    path::{Path, PathBuf},
    sync::{Arc, LazyLock},
};

use bstr::{ByteSlice, ByteVec};
use ignore::gitignore::{Gitignore, GitignoreBuilder, gitconfig_excludes_path};
use lru::LruCache;
use parking_lot::Mutex;
use xxhash_rust::xxh3::{Xxh3DefaultBuilder, xxh3_64};

use super::witnesses::Witnesses;
use crate::text;

/// The names in a folder that change its rules, strongest first. `.git` stands for its `info/exclude`.
pub const NAMES: [&str; 4] = [".rgignore", ".ignore", ".gitignore", ".git"];
const GITIGNORE: usize = 2;
const REPOSITORY: usize = 3;
const GLOBAL: usize = 4;
const LARGEST_FILE: u64 = 8 << 20;
/// In one file. Each compiles to some 12 kB.
const MOST_WILD_RULES: usize = 5000;

/// By the hash of their text. Compiled rules are large, so folders keep only the text.
static COMPILED: LazyLock<Mutex<LruCache<u64, Arc<Gitignore>>>> =
    LazyLock::new(|| Mutex::new(LruCache::new(NonZeroUsize::new(48).expect("not zero"))));

/// By folder, the rules that it inherits.
static ABOVE: LazyLock<Mutex<LruCache<PathBuf, Arc<Above>>>> =
    LazyLock::new(|| Mutex::new(LruCache::new(NonZeroUsize::new(16).expect("not zero"))));

struct Above {
    rules: Arc<Rules>,
    witnesses: Witnesses,
    settings: [Option<OsString>; 5],
}

pub fn forget() {
    ABOVE.lock().clear();
    COMPILED.lock().clear();
}

/// Which of `NAMES` a folder may hold.
pub type Present = [bool; 4];

#[derive(Default)]
pub struct Rules {
    parent: Option<Arc<Rules>>,
    /// The length of this folder's path with its separator.
    strip: usize,
    repository: bool,
    sources: [Option<Arc<Source>>; 5],
    exempt: Option<PathBuf>,
    /// Equal for equal rules.
    pub id: u64,
}

struct Source {
    text: String,
    hash: u64,
}

impl Rules {
    /// The rules that `folder`, a real path, inherits. A folder that they ignore was named on purpose, so it sheds them.
    pub fn above(folder: &Path) -> Arc<Self> {
        let settings =
            ["HOME", "USERPROFILE", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM"].map(std::env::var_os);
        let known = ABOVE.lock().get(folder).cloned();
        if let Some(known) = known.filter(|known| known.settings == settings && known.witnesses.are_unchanged()) {
            return known.rules.clone();
        }
        let mut witnesses = Witnesses::default();
        git_configs(&settings).for_each(|config| _ = witnesses.add(&config));
        let global = gitconfig_excludes_path().and_then(|path| Source::read(&path, &mut witnesses));
        let steps: Vec<_> = folder.ancestors().collect();
        let top = steps.last().map_or(0, |top| top.as_os_str().len());
        let base = Self::new(None, top, false, [None, None, None, None, global]);
        let rules = steps.windows(2).rev().fold(base.clone(), |rules, step| {
            // The folder's stamp answers for the names that it lacks.
            witnesses.add(step[1]);
            let present = NAMES.map(|name| step[1].join(name).symlink_metadata().is_ok());
            let rules = rules.enter(step[1], step[1], present, &mut witnesses);
            if rules.matcher().ignores(&Vec::from_path_lossy(step[0]), true) { base.clone() } else { rules }
        });
        ABOVE.lock().put(folder.into(), Arc::new(Above { rules: rules.clone(), witnesses, settings }));
        rules
    }

    /// No rules for `folder`'s own entries, not even its own. Those of folders inside it hold.
    pub fn exempting(folder: &Path) -> Arc<Self> {
        Arc::new(Self { exempt: Some(folder.into()), ..Self::default() })
    }

    fn new(parent: Option<Arc<Self>>, strip: usize, repository: bool, sources: [Option<Arc<Source>>; 5]) -> Arc<Self> {
        let hashes = sources.each_ref().map(|source| source.as_ref().map(|source| source.hash));
        let id = Xxh3DefaultBuilder.hash_one((parent.as_ref().map(|parent| parent.id), strip, repository, hashes));
        Arc::new(Self { parent, strip, repository, sources, exempt: None, id })
    }

    /// Adds the rules of `folder`, whose entries are matched under the path `logical`.
    pub fn enter(
        self: &Arc<Self>,
        folder: &Path,
        logical: &Path,
        present: Present,
        witnesses: &mut Witnesses,
    ) -> Arc<Self> {
        if self.exempt.as_deref() == Some(logical) {
            return self.clone();
        }
        let mut sources: [_; 5] = Default::default();
        for kind in (0..REPOSITORY).filter(|&kind| present[kind]) {
            sources[kind] = Source::read(&folder.join(NAMES[kind]), witnesses);
        }
        witnesses.unwatchable |= present[REPOSITORY];
        let git = present[REPOSITORY].then(|| git_folder(folder, witnesses)).flatten();
        if let Some(git) = &git {
            sources[REPOSITORY] = Source::read(&git.join("info/exclude"), witnesses);
            sources[GLOBAL] = self.levels().find_map(|level| level.sources[GLOBAL].clone());
        } else if sources.iter().all(Option::is_none) {
            return self.clone();
        }
        Self::new(Some(self.clone()), logical.join("").as_os_str().len(), git.is_some(), sources)
    }

    fn levels(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |level| level.parent.as_deref())
    }

    pub fn matcher(&self) -> Matcher {
        let mut files = Vec::new();
        for kind in 0..=GLOBAL {
            for level in self.levels() {
                files.extend(level.sources[kind].as_ref().map(|source| (level.strip, source.compiled())));
                if level.repository && kind >= GITIGNORE {
                    break;
                }
            }
        }
        Matcher(files)
    }
}

pub struct Matcher(Vec<(usize, Arc<Gitignore>)>);

impl Matcher {
    pub fn ignores(&self, logical: &[u8], is_dir: bool) -> bool {
        let verdicts = self.0.iter().map(|(strip, file)| file.matched(logical[*strip..].to_path_lossy(), is_dir));
        verdicts.into_iter().find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
    }
}

impl Source {
    fn read(path: &Path, witnesses: &mut Witnesses) -> Option<Arc<Self>> {
        witnesses.unwatchable |= witnesses.add(path).is_none_or(|stamp| stamp.linked) || path.is_symlink();
        let (file, metadata) = text::open(path).ok()?;
        let mut bytes = Vec::with_capacity(metadata.len().min(LARGEST_FILE) as usize);
        file.take(metadata.len().min(LARGEST_FILE)).read_to_end(&mut bytes).ok()?;
        let text = encoding_rs::UTF_8.decode(&bytes).0.into_owned();
        Some(Arc::new(Self { hash: xxh3_64(&bytes), text }))
    }

    fn compiled(&self) -> Arc<Gitignore> {
        if let Some(known) = COMPILED.lock().get(&self.hash) {
            return known.clone();
        }
        let mut builder = GitignoreBuilder::new(".");
        let mut wild = 0;
        for line in self.text.lines() {
            if !line.starts_with('#') && line.contains(['*', '?', '[', '{']) {
                wild += 1;
                if wild > MOST_WILD_RULES {
                    continue;
                }
            }
            // Like git, pass over a line that is not a valid pattern.
            let _ = builder.add_line(None, line);
        }
        let compiled = Arc::new(builder.build().unwrap_or_else(|_| Gitignore::empty()));
        COMPILED.lock().put(self.hash, compiled.clone());
        compiled
    }
}

/// Where the repository at `folder` keeps `info/exclude`. In a worktree or submodule, `.git` is a file that says so.
fn git_folder(folder: &Path, witnesses: &mut Witnesses) -> Option<PathBuf> {
    let git = folder.join(".git");
    witnesses.add(&git);
    if git.is_dir() {
        return Some(git);
    }
    let own = folder.join(Source::read(&git, witnesses)?.text.strip_prefix("gitdir:")?.trim());
    let common = Source::read(&own.join("commondir"), witnesses);
    Some(common.map_or_else(|| own.clone(), |common| own.join(common.text.trim())))
}

/// The files that `gitconfig_excludes_path` consults.
fn git_configs(settings: &[Option<OsString>; 5]) -> impl Iterator<Item = PathBuf> {
    let [.., xdg, global, system] =
        settings.clone().map(|value| value.filter(|value| !value.is_empty()).map(PathBuf::from));
    let home = std::env::home_dir();
    let xdg = xdg.or_else(|| Some(home.as_ref()?.join(".config"))).map(|folder| folder.join("git/config"));
    [global, home.map(|home| home.join(".gitconfig")), xdg, system.or(Some("/etc/gitconfig".into()))]
        .into_iter()
        .flatten()
}
