//! The ignore rules in force in a folder, with ripgrep's precedence.

use std::{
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

use super::platform::Stamp;
use crate::text;

/// The names in a folder that change its rules, strongest first. `.git` stands for its `info/exclude`.
pub const NAMES: [&str; 4] = [".rgignore", ".ignore", ".gitignore", ".git"];
const GITIGNORE: usize = 2;
const REPOSITORY: usize = 3;
const GLOBAL: usize = 4;
const LARGEST_FILE: u64 = 8 << 20;

/// By the hash of their text. Compiled rules are large, so folders keep only the text.
static COMPILED: LazyLock<Mutex<LruCache<u64, Arc<Gitignore>>>> =
    LazyLock::new(|| Mutex::new(LruCache::new(NonZeroUsize::new(48).expect("not zero"))));

pub fn forget() {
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
    /// It can change with no event in its folder.
    unwatchable: bool,
}

impl Rules {
    /// The rules that `folder`, a real path, inherits. A folder that they ignore was named on purpose, so it sheds them.
    pub fn above(folder: &Path) -> Arc<Self> {
        let global = gitconfig_excludes_path().and_then(|path| Source::read(&path));
        let steps: Vec<_> = folder.ancestors().collect();
        let top = steps.last().map_or(0, |top| top.as_os_str().len());
        let base = Self::new(None, top, false, [None, None, None, None, global]);
        steps.windows(2).rev().fold(base.clone(), |rules, step| {
            let (rules, _) = rules.enter(step[1], step[1], [true; 4]);
            if rules.matcher().ignores(&Vec::from_path_lossy(step[0]), true) { base.clone() } else { rules }
        })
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
    /// Also tells whether they can change with no event in the folder.
    pub fn enter(self: &Arc<Self>, folder: &Path, logical: &Path, present: Present) -> (Arc<Self>, bool) {
        if self.exempt.as_deref() == Some(logical) {
            return (self.clone(), false);
        }
        let mut sources: [_; 5] = Default::default();
        let mut unwatchable = false;
        for kind in (0..REPOSITORY).filter(|&kind| present[kind]) {
            sources[kind] = Source::read(&folder.join(NAMES[kind]));
            unwatchable |= sources[kind].as_ref().is_none_or(|source| source.unwatchable);
        }
        let git = present[REPOSITORY].then(|| git_folder(folder)).flatten();
        if let Some(git) = &git {
            sources[REPOSITORY] = Source::read(&git.join("info/exclude"));
            sources[GLOBAL] = self.levels().find_map(|level| level.sources[GLOBAL].clone());
        } else if sources.iter().all(Option::is_none) {
            return (self.clone(), unwatchable);
        }
        let strip = logical.join("").as_os_str().len();
        (Self::new(Some(self.clone()), strip, git.is_some(), sources), unwatchable || git.is_some())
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
    fn read(path: &Path) -> Option<Arc<Self>> {
        let (file, metadata) = text::open(path).ok()?;
        let unwatchable = Stamp::of_file(&file, &metadata).is_none_or(|stamp| stamp.linked) || path.is_symlink();
        let mut bytes = Vec::with_capacity(metadata.len().min(LARGEST_FILE) as usize);
        file.take(metadata.len().min(LARGEST_FILE)).read_to_end(&mut bytes).ok()?;
        let text = encoding_rs::UTF_8.decode(&bytes).0.into_owned();
        Some(Arc::new(Self { hash: xxh3_64(&bytes), text, unwatchable }))
    }

    fn compiled(&self) -> Arc<Gitignore> {
        if let Some(known) = COMPILED.lock().get(&self.hash) {
            return known.clone();
        }
        let mut builder = GitignoreBuilder::new(".");
        for line in self.text.lines() {
            // Like git, pass over a line that is not a valid pattern.
            let _ = builder.add_line(None, line);
        }
        let compiled = Arc::new(builder.build().unwrap_or_else(|_| Gitignore::empty()));
        COMPILED.lock().put(self.hash, compiled.clone());
        compiled
    }
}

/// Where the repository at `folder` keeps `info/exclude`. In a worktree or submodule, `.git` is a file that says so.
fn git_folder(folder: &Path) -> Option<PathBuf> {
    let git = folder.join(".git");
    if git.metadata().ok()?.is_dir() {
        return Some(git);
    }
    let own = folder.join(Source::read(&git)?.text.strip_prefix("gitdir:")?.trim());
    Some(Source::read(&own.join("commondir")).map_or_else(|| own.clone(), |common| own.join(common.text.trim())))
}
