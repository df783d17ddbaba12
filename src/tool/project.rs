//! Which paths are inside the project, and how each host spells a path in a permission request.

use std::{
    path::{Path, PathBuf},
    sync::OnceLock,
};

use crate::{paths, render::Host};

pub struct Project {
    host: Host,
    /// The base of relative paths.
    pub directory: PathBuf,
    /// The repository's root, or the file system's where there is none.
    pub worktree: PathBuf,
    /// The worktree adds to the project: it is neither the directory nor the root of the file system.
    has_worktree: bool,
    real_folders: OnceLock<Vec<PathBuf>>,
}

impl Project {
    pub fn new(host: Host, directory: PathBuf, worktree: PathBuf) -> Self {
        let (directory, worktree) = (paths::normalize(&directory), paths::normalize(&worktree));
        let has_worktree = worktree.parent().is_some() && worktree.as_os_str() != directory.as_os_str();
        Self { host, directory, worktree, has_worktree, real_folders: OnceLock::new() }
    }

    fn folders(&self) -> impl Iterator<Item = &PathBuf> {
        std::iter::once(&self.directory).chain(self.has_worktree.then_some(&self.worktree))
    }

    /// The project's folders with links resolved. Touches the disk.
    pub fn real_folders(&self) -> &[PathBuf] {
        self.real_folders.get_or_init(|| self.folders().map(|folder| paths::real(folder)).collect())
    }

    /// The hosts' own test, which looks at the text alone.
    pub fn contains(&self, path: &Path) -> bool {
        self.folders().any(|folder| path.starts_with(folder))
    }

    /// A resolved path as the host knows it, for a project that is itself reached through a link.
    pub fn as_opened(&self, real: &Path) -> PathBuf {
        let mut folders = self.folders().zip(self.real_folders());
        let inside = folders.find_map(|(folder, real_folder)| Some((folder, real.strip_prefix(real_folder).ok()?)));
        inside.map_or_else(|| real.into(), |(folder, below)| folder.components().chain(below.components()).collect())
    }

    /// The folder that read and edit rules are relative to.
    pub fn rule_root(&self) -> &Path {
        if self.host == Host::V1 { &self.worktree } else { &self.directory }
    }

    /// The pattern of a `read` or `edit` ask for `path`.
    pub fn resource(&self, path: &Path) -> String {
        match self.host {
            Host::V1 => self.title(path),
            Host::V2 if path == self.directory => ".".into(),
            Host::V2 if self.contains(path) => slashes(&relative(&self.directory, path)),
            Host::V2 => slashes(path),
        }
    }

    /// The patterns that stand for a file: its own, and its target's if it is reached through a link.
    pub fn resources(&self, path: &Path, real: &Path) -> Vec<String> {
        let mut resources = vec![self.resource(path), self.resource(&self.as_opened(real))];
        resources.dedup();
        resources
    }

    /// `path` relative to the worktree.
    pub fn title(&self, path: &Path) -> String {
        relative(&self.worktree, path).to_string_lossy().into_owned()
    }
}

pub fn slashes(path: &Path) -> String {
    path.to_string_lossy().replace('\\', "/")
}

/// As Node's `path.relative`, for absolute paths without dots.
fn relative(base: &Path, path: &Path) -> PathBuf {
    let mut ancestors = base.ancestors().enumerate();
    match ancestors.find_map(|(ups, ancestor)| Some((ups, path.strip_prefix(ancestor).ok()?))) {
        Some((ups, below)) => std::iter::repeat_n("..".as_ref(), ups).chain(below.iter()).collect(),
        None => path.into(),
    }
}
