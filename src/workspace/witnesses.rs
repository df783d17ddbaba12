//! The stamps of the files that something was worked out from, which tell cheaply whether it still holds.

use std::path::{Path, PathBuf};

use super::platform::Stamp;

#[derive(Clone, Default)]
pub struct Witnesses {
    files: Vec<(PathBuf, Option<Stamp>)>,
    /// One of them can change with no event in the folder that they belong to.
    pub unwatchable: bool,
}

impl Witnesses {
    /// Comes before `path` is read. It need not exist.
    pub fn add(&mut self, path: &Path) -> Option<Stamp> {
        let stamp = Stamp::of_path(path);
        self.files.push((path.into(), stamp));
        stamp
    }

    pub fn are_unchanged(&self) -> bool {
        self.files.iter().all(|(path, then)| match (then, Stamp::of_path(path)) {
            (Some(then), Some(now)) => then.vouches_for(&now),
            (then, now) => then.is_none() && now.is_none(),
        })
    }
}
