//! The user's read rules, applied to paths.

use std::{
    borrow::Cow,
    hash::BuildHasher,
    path::{Path, PathBuf},
};

use bstr::{ByteSlice, ByteVec};

use super::{Access, wild::Wild};
use crate::paths;

pub struct Wildcards {
    root: PathBuf,
    real_root: PathBuf,
    rules: Vec<Compiled>,
    granted: Vec<PathBuf>,
    within: Option<Vec<PathBuf>>,
    /// Equal for equal rules, so that verdicts can be remembered.
    pub(super) id: u64,
}

struct Compiled {
    wild: Wild,
    absolute: bool,
    allow: bool,
}

/// A folder, spelled both ways that a rule can spell it, each ending in a slash unless empty.
pub(super) struct Spelling {
    relative: Vec<u8>,
    absolute: Vec<u8>,
    outside: bool,
}

impl Wildcards {
    pub fn new(access: &Access) -> Self {
        let root = paths::cwd(Some(&access.root)).unwrap_or_else(|_| access.root.clone());
        let real_root = paths::real(&root);
        let rules = access.rules.iter().map(|rule| Compiled {
            wild: Wild::rule(&comparable(rule.pattern.replace('\\', "/").as_bytes()).to_str_lossy()),
            absolute: Path::new(&rule.pattern).has_root(),
            allow: rule.allow,
        });
        let id = xxhash_rust::xxh3::Xxh3DefaultBuilder.hash_one((&root, &real_root, &access.rules, &access.granted));
        let (granted, within) = (access.granted.clone(), access.within.clone());
        Self { root, real_root, rules: rules.collect(), granted, within, id }
    }

    /// The index of the last rule that matches the file at the absolute `path`.
    pub fn deciding_rule(&self, path: &Path) -> Option<usize> {
        let name = Vec::from_os_str_lossy(path.file_name().unwrap_or_default());
        self.decide(&mut self.spell(path.parent().unwrap_or(path)), &name)
    }

    pub(super) fn denies_any(&self) -> bool {
        self.rules.iter().any(|rule| !rule.allow)
    }

    pub(super) fn is_within(&self, real: &Path) -> bool {
        self.within.as_ref().is_none_or(|folders| folders.iter().any(|folder| real.starts_with(folder)))
    }

    /// The rules hold for a file's name and for where it really is. Approving either approves the file.
    pub(super) fn protects_link(&self, path: &Path, real: &Path) -> bool {
        let denied = |path| self.deciding_rule(path).is_some_and(|rule| !self.rules[rule].allow);
        (denied(path) || denied(real)) && !self.granted.iter().any(|granted| granted == path || granted == real)
    }

    /// Judges the files of one folder by name.
    pub(super) fn protects_in(&self, folder: &Path) -> impl FnMut(&[u8]) -> bool {
        let mut spelling = self.spell(folder);
        move |name| {
            self.decide(&mut spelling, name).is_some_and(|rule| !self.rules[rule].allow)
                && !self.granted.contains(&folder.join(name.to_os_str_lossy()))
        }
    }

    fn spell(&self, folder: &Path) -> Spelling {
        let root = [&self.root, &self.real_root].into_iter().find(|root| folder.starts_with(root));
        let base = root.unwrap_or(&self.root);
        let shared = base.components().zip(folder.components()).take_while(|(a, b)| a == b).count();
        let mut relative = b"../".repeat(base.components().count() - shared);
        for part in folder.iter().skip(shared) {
            relative.extend(comparable(&Vec::from_os_str_lossy(part)).iter().chain(b"/"));
        }
        let absolute = comparable(&Vec::from_path_lossy(&folder.join(""))).into_owned();
        Spelling { relative, absolute, outside: root.is_none() }
    }

    fn decide(&self, folder: &mut Spelling, name: &[u8]) -> Option<usize> {
        let Spelling { relative, absolute, outside } = folder;
        let name = comparable(name);
        relative.push_str(&name);
        absolute.push_str(&name);
        let deciding = self.rules.iter().rposition(|rule| {
            rule.wild.matches(relative) || ((rule.absolute || *outside) && rule.wild.matches(absolute))
        });
        relative.truncate(relative.len() - name.len());
        absolute.truncate(absolute.len() - name.len());
        deciding
    }
}

/// On Windows the hosts compare with forward slashes and ignore case.
fn comparable(text: &[u8]) -> Cow<'_, [u8]> {
    if cfg!(windows) { text.replace("\\", "/").to_lowercase().into() } else { text.into() }
}
