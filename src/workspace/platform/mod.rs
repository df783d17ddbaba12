//! All that differs between systems: a file's stamp everywhere, and change events on Linux.

#[cfg(target_os = "linux")]
mod allocator;
#[cfg(target_os = "linux")]
mod inotify;

use std::{
    fs::{File, Metadata},
    path::Path,
    time::{SystemTime, UNIX_EPOCH},
};

use rustc_hash::FxHashMap;

#[cfg(not(target_os = "linux"))]
pub use self::unwatched::{Watch, Watcher};
#[cfg(target_os = "linux")]
pub use self::{
    allocator::release_memory,
    inotify::{Watch, Watcher},
};

const SECOND: i64 = 1_000_000_000;

/// What tells one version of a file from the next, without reading it.
#[derive(Clone, Copy)]
pub struct Stamp {
    pub version: u64,
    /// Nanoseconds since 1970.
    pub mtime: i64,
    pub size: u64,
    /// So recent that another write could still get the same times.
    pub racy: bool,
    /// It has other names, through which it can change with no event in its folder.
    pub linked: bool,
}

impl Stamp {
    /// `now` is from before the file was looked at, or just after.
    fn new(identity: (u64, u64), size: u64, mtime: i64, ctime: i64, links: u64, now: i64) -> Self {
        // Clocks tick every few milliseconds, but some file systems keep only whole or even seconds.
        let is_recent =
            |time: i64| now.saturating_sub(time) < if time % SECOND == 0 { 3 * SECOND } else { SECOND / 10 };
        let fields = [identity.0, identity.1, size, mtime as u64, ctime as u64].map(u64::to_ne_bytes);
        let version = xxhash_rust::xxh3::xxh3_64(fields.as_flattened());
        Self { version, mtime, size, racy: is_recent(mtime) || is_recent(ctime), linked: links > 1 }
    }

    /// What was read just after this stamp was taken is sure to be what `now` stands for.
    pub fn vouches_for(&self, now: &Self) -> bool {
        !self.racy && self.version == now.version
    }
}

fn now() -> i64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_nanos() as i64)
}

/// The entries of a folder that events have named, and whether each may still be open for writing.
pub type Changes = FxHashMap<Box<[u8]>, bool>;

#[cfg(unix)]
mod stamps {
    use std::os::{fd::OwnedFd, unix::fs::MetadataExt};

    use rustix::fs::{AtFlags, Mode, OFlags};

    use super::{File, Metadata, Path, SECOND, Stamp, now};

    fn nanos(seconds: i64, nanos: i64) -> i64 {
        seconds.saturating_mul(SECOND).saturating_add(nanos)
    }

    impl Stamp {
        pub fn of_file(_file: &File, metadata: &Metadata) -> Option<Self> {
            Some(Self::of(metadata))
        }

        pub fn of_path(path: &Path) -> Option<Self> {
            path.metadata().ok().as_ref().map(Self::of)
        }

        fn of(m: &Metadata) -> Self {
            let (mtime, ctime) = (nanos(m.mtime(), m.mtime_nsec()), nanos(m.ctime(), m.ctime_nsec()));
            Self::new((m.dev(), m.ino()), m.len(), mtime, ctime, m.nlink(), now())
        }
    }

    /// Stamps the files of one folder, resolving its path and reading the clock only once.
    pub struct Stamper<'a>(&'a Path, Option<Option<(OwnedFd, i64)>>);

    impl<'a> Stamper<'a> {
        pub fn new(folder: &'a Path) -> Self {
            Self(folder, None)
        }

        #[allow(clippy::unnecessary_cast, reason = "the fields' types differ between systems")]
        pub fn stamp(&mut self, name: &[u8]) -> Option<Stamp> {
            let open = || {
                rustix::fs::open(self.0, OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty())
                    .ok()
                    .map(|folder| (folder, now()))
            };
            let (folder, now) = self.1.get_or_insert_with(open).as_ref()?;
            let s = rustix::fs::statat(folder, name, AtFlags::empty()).ok()?;
            let mtime = nanos(s.st_mtime as i64, s.st_mtime_nsec as i64);
            let ctime = nanos(s.st_ctime as i64, s.st_ctime_nsec as i64);
            Some(Stamp::new(
                (s.st_dev as u64, s.st_ino as u64),
                s.st_size as u64,
                mtime,
                ctime,
                s.st_nlink as u64,
                *now,
            ))
        }
    }
}

#[cfg(windows)]
mod stamps {
    use std::os::windows::{fs::OpenOptionsExt, io::AsRawHandle};

    use bstr::ByteSlice;
    use windows_sys::Win32::Storage::FileSystem::{
        FILE_BASIC_INFO, FILE_FLAG_BACKUP_SEMANTICS, FILE_READ_ATTRIBUTES, FileBasicInfo, GetFileInformationByHandleEx,
    };

    use super::{File, Metadata, Path, Stamp, now};

    /// From tenths of a microsecond since 1601.
    fn nanos(ticks: i64) -> i64 {
        (ticks - 116_444_736_000_000_000).saturating_mul(100)
    }

    impl Stamp {
        /// The standard library leaves out the change time, which alone shows a write that restored the write time.
        pub fn of_file(file: &File, metadata: &Metadata) -> Option<Self> {
            let mut info = FILE_BASIC_INFO::default();
            let size = size_of_val(&info) as u32;
            // SAFETY: the handle is open, and `info` is the structure that this class fills.
            #[expect(unsafe_code, reason = "a system call")]
            let ok = unsafe {
                GetFileInformationByHandleEx(file.as_raw_handle(), FileBasicInfo, (&raw mut info).cast(), size)
            };
            let identity = (0, info.CreationTime as u64);
            (ok != 0).then(|| {
                Self::new(identity, metadata.len(), nanos(info.LastWriteTime), nanos(info.ChangeTime), 1, now())
            })
        }

        pub fn of_path(path: &Path) -> Option<Self> {
            let mut options = File::options();
            let file =
                options.access_mode(FILE_READ_ATTRIBUTES).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(path).ok()?;
            Self::of_file(&file, &file.metadata().ok()?)
        }
    }

    /// Stamps the files of one folder.
    pub struct Stamper<'a>(&'a Path);

    impl<'a> Stamper<'a> {
        pub fn new(folder: &'a Path) -> Self {
            Self(folder)
        }

        pub fn stamp(&mut self, name: &[u8]) -> Option<Stamp> {
            Stamp::of_path(&self.0.join(name.to_os_str_lossy()))
        }
    }
}

pub use stamps::Stamper;

/// Other systems deliver events after the write has returned, too late to be trusted. With no watcher, stamps decide.
#[cfg(not(target_os = "linux"))]
mod unwatched {
    use std::{path::Path, sync::Arc};

    pub enum Watcher {}
    pub enum Watch {}

    impl Watcher {
        pub fn new() -> Option<Arc<Self>> {
            None
        }

        pub fn watch(self: &Arc<Self>, _folder: &Path, _on_change: Box<dyn Fn() + Send + Sync>) -> Option<Watch> {
            match **self {}
        }

        pub fn drain(&self) {
            match *self {}
        }

        pub fn gaps(&self) -> u64 {
            match *self {}
        }
    }

    impl Watch {
        pub fn has_changes(&self) -> bool {
            match *self {}
        }

        pub fn changes(&self) -> Option<super::Changes> {
            match *self {}
        }

        pub fn is_current(&self, _folder: &Path) -> bool {
            match *self {}
        }
    }
}

/// Other systems' allocators hand freed memory back by themselves.
#[cfg(not(target_os = "linux"))]
pub fn release_memory() {}
