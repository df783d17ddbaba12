//! The entries of one folder at one moment, in path order.

use std::{
    fs, io,
    path::{MAIN_SEPARATOR_STR, Path, PathBuf},
    sync::{Arc, Weak},
};

use bstr::{ByteSlice, ByteVec};

use super::{
    folder::Folder,
    ignores::{self, Present, Rules},
};
use crate::{cancel::Cancel, paths};

/// Where a folder is.
pub struct Place {
    /// As the caller reaches it.
    pub path: PathBuf,
    pub real: PathBuf,
    /// As ignore rules see it: real down to where the walk began, then as walked.
    pub logical: PathBuf,
}

impl Place {
    pub fn new(path: PathBuf, real: PathBuf) -> Arc<Self> {
        Arc::new(Self { path, logical: real.clone(), real })
    }

    pub fn child(&self, name: &[u8]) -> Self {
        let name = name.to_os_str_lossy();
        Self { path: self.path.join(&name), real: self.real.join(&name), logical: self.logical.join(&name) }
    }
}

pub struct Listing {
    pub place: Arc<Place>,
    names: Vec<u8>,
    pub entries: Vec<Entry>,
    /// The rules for these entries. `None` ignores nothing.
    pub rules: Option<Arc<Rules>>,
    pub ignore_files: Present,
    /// Dangling unless the folder remembers this listing.
    pub folder: Weak<Folder>,
}

pub struct Entry {
    start: u32,
    length: u16,
    pub ignored: bool,
    pub kind: Kind,
}

pub enum Kind {
    File,
    /// `None` when it is ignored.
    Folder(Option<Arc<Folder>>),
    /// Where it points, by spelling alone.
    Link(Box<PathBuf>),
}

impl Listing {
    /// Leaves out `.git`, pipes, sockets and devices.
    pub fn read(place: &Arc<Place>, cancel: &Cancel) -> io::Result<Self> {
        let mut listing = Self::empty(place.clone());
        for (index, entry) in fs::read_dir(&place.path)?.enumerate() {
            if index % 4096 == 4095 && cancel.is_stopped() {
                return Err(io::ErrorKind::Interrupted.into());
            }
            let entry = entry?;
            let name = entry.file_name();
            if let Some(kind) = ignores::NAMES.iter().position(|known| name == *known) {
                listing.ignore_files[kind] = true;
            }
            let kind = match entry.file_type() {
                Ok(_) if name == ".git" => continue,
                Ok(kind) if kind.is_file() => Kind::File,
                Ok(kind) if kind.is_dir() => Kind::Folder(None),
                Ok(kind) if kind.is_symlink() => {
                    let Ok(target) = entry.path().read_link() else { continue };
                    Kind::Link(paths::normalize(&place.real.join(target)).into())
                }
                _ => continue,
            };
            listing.push(&Vec::from_os_str_lossy(&name), kind);
        }
        let mut entries = std::mem::take(&mut listing.entries);
        entries.sort_unstable_by(|a, b| listing.key(a).cmp(listing.key(b)));
        entries.shrink_to_fit();
        listing.names.shrink_to_fit();
        Ok(Self { entries, ..listing })
    }

    /// Stands for one path that no walk led to.
    pub fn single(path: &Path, kind: Kind) -> Self {
        let folder = path.parent().unwrap_or(path);
        let mut listing = Self::empty(Place::new(folder.into(), paths::real(folder)));
        listing.push(&Vec::from_os_str_lossy(path.file_name().unwrap_or_default()), kind);
        listing
    }

    fn empty(place: Arc<Place>) -> Self {
        let (names, entries) = Default::default();
        Self { place, names, entries, rules: None, ignore_files: Present::default(), folder: Weak::new() }
    }

    fn push(&mut self, name: &[u8], kind: Kind) {
        self.entries.push(Entry { start: self.names.len() as u32, length: name.len() as u16, ignored: false, kind });
        self.names.push_str(name);
        self.names.push_str(if matches!(self.entries.last(), Some(e) if e.is_folder()) { "/" } else { "" });
    }

    /// Marks what `rules` ignore, and gives each other folder its node.
    pub fn apply(&mut self, rules: Option<Arc<Rules>>, mut node: impl FnMut(&[u8]) -> Arc<Folder>) {
        let matcher = rules.as_ref().map(|rules| rules.matcher());
        let mut path = Vec::from_path_lossy(&self.place.logical.join("")).into_owned();
        let folder = path.len();
        for entry in &mut self.entries {
            let name = &self.names[entry.start as usize..][..usize::from(entry.length)];
            path.truncate(folder);
            path.push_str(name);
            entry.ignored = matcher.as_ref().is_some_and(|matcher| matcher.ignores(&path, entry.is_folder()));
            if entry.is_folder() && !entry.ignored {
                entry.kind = Kind::Folder(Some(node(name)));
            }
        }
        self.rules = rules;
    }

    #[inline]
    pub fn name(&self, entry: &Entry) -> &[u8] {
        &self.names[entry.start as usize..][..usize::from(entry.length)]
    }

    /// The name, with a slash after a folder's: sorting by it puts whole paths in byte order.
    pub fn key(&self, entry: &Entry) -> &[u8] {
        &self.names[entry.start as usize..][..usize::from(entry.length) + usize::from(entry.is_folder())]
    }

    pub fn position(&self, key: &[u8]) -> Option<usize> {
        self.entries.binary_search_by(|entry| self.key(entry).cmp(key)).ok()
    }

    pub fn subfolder(&self, name: &[u8]) -> Option<&Arc<Folder>> {
        let Kind::Folder(node) = &self.entries[self.position(&[name, b"/"].concat())?].kind else { return None };
        node.as_ref()
    }

    pub fn path(&self, entry: &Entry) -> PathBuf {
        let (folder, name) = (self.place.path.as_os_str(), self.name(entry).to_os_str_lossy());
        let mut path = PathBuf::with_capacity(folder.len() + MAIN_SEPARATOR_STR.len() + name.len());
        path.extend([folder, &name]);
        path
    }

    pub fn bytes(&self) -> usize {
        let place = 3 * self.place.path.as_os_str().len();
        size_of::<Self>() + size_of::<Folder>() + place + self.names.len() + size_of_val(&self.entries[..])
    }
}

impl Entry {
    pub fn is_folder(&self) -> bool {
        matches!(self.kind, Kind::Folder(_))
    }
}
