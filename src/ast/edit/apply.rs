//! Replaces all files or none. Each is written beside its old self and then renamed over it.

use std::{
    collections::BTreeSet,
    fs::{self, File, Metadata, TryLockError},
    io::{self, Write},
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use parking_lot::Mutex;
use tempfile::TempPath;
#[cfg(unix)]
use unix::obstacle;

use crate::{
    ast::source,
    cancel::Cancel,
    error::{Code, Error, Result},
    paths, pool,
};

/// Starts the name of a staged file.
const PREFIX: &str = ".ast-grep-edit-";
const LOCK_POLL: Duration = Duration::from_millis(5);
/// Each lock takes one of the host's file descriptors.
const MAX_LOCKS: usize = 128;

pub struct Change {
    pub path: PathBuf,
    /// The file itself, if `path` leads through links.
    pub real: PathBuf,
    pub old: Vec<u8>,
    pub new: Vec<u8>,
    /// Why it cannot be replaced.
    pub obstacle: Option<&'static str>,
}

impl Change {
    pub fn new(path: PathBuf, old: Vec<u8>, new: Vec<u8>) -> Self {
        let real = paths::real(&path);
        let obstacle = real.metadata().ok().and_then(|metadata| obstacle(&real, &metadata));
        Self { path, real, old, new, obstacle }
    }

    fn folder(&self) -> &Path {
        self.real.parent().unwrap_or(&self.real)
    }

    fn failed(&self, cause: &io::Error) -> Error {
        Error::new(Code::Io, format!("Cannot write {}: {cause}.", self.path.display()))
    }

    fn stale(&self) -> Error {
        Error::new(
            Code::Stale,
            format!("{} was changed by something else. Preview the edit again.", self.path.display()),
        )
    }
}

pub fn apply(changes: &[Change], cancel: &Cancel) -> Result<()> {
    let untouched = |error: Error| Error::new(error.code, format!("{error} Nothing was changed."));
    let _locks = lock(changes, cancel).map_err(untouched)?;
    let stage = |change: &Change| {
        cancel.check()?;
        stage(&change.real, &change.new)
            .map_err(|cause| if change.real.exists() { change.failed(&cause) } else { change.stale() })
    };
    let staged: Vec<_> = pool::map(changes, stage).into_iter().collect::<Result<_>>().map_err(untouched)?;
    let pairs: Vec<_> = changes.iter().zip(&staged).collect();
    let flushed = pool::map(&pairs, |(change, staged)| {
        cancel.check().and_then(|()| flush(staged).map_err(|cause| change.failed(&cause)))
    });
    flushed.into_iter().collect::<Result<()>>().map_err(untouched)?;
    let stamps: Vec<_> = pool::map(changes, check).into_iter().collect::<Result<_>>().map_err(untouched)?;
    cancel.commit().map_err(untouched)?;

    let mut done = 0;
    let renamed = changes.iter().zip(staged).zip(stamps).try_for_each(|((change, staged), checked)| {
        if change.real.symlink_metadata().ok().as_ref().map(stamp) != Some(checked) {
            return Err(change.stale());
        }
        staged.persist(&change.real).map_err(|failure| change.failed(&failure.error))?;
        done += 1;
        Ok(())
    });
    let Err(error) = renamed else { return Ok(()) };
    let stuck: Vec<_> = changes[..done].iter().filter(|change| restore(change).is_err()).collect();
    if stuck.is_empty() {
        return Err(untouched(error));
    }
    let names: Vec<_> = stuck.iter().map(|change| change.path.display().to_string()).collect();
    Err(Error::new(Code::Io, format!("{error} These were edited and could not be put back: {}.", names.join(", "))))
}

/// Keeps other applies, in any process, out of the same folders until the result is dropped.
fn lock(changes: &[Change], cancel: &Cancel) -> Result<impl Sized> {
    static OURS: Mutex<()> = Mutex::new(());
    let ours = loop {
        cancel.check()?;
        if let Some(guard) = OURS.try_lock_for(LOCK_POLL) {
            break guard;
        }
    };
    let mut held = Vec::new();
    for folder in changes.iter().map(Change::folder).collect::<BTreeSet<_>>() {
        // Where a folder cannot be locked, the last check still stands between two applies.
        let Ok(handle) = File::open(folder) else { continue };
        let outcome = loop {
            match handle.try_lock() {
                Err(TryLockError::WouldBlock) => std::thread::sleep(LOCK_POLL),
                outcome => break outcome,
            }
            cancel.check()?;
        };
        if outcome.is_ok() {
            // With the lock held, a staged file can only be one that a killed process left.
            let entries = fs::read_dir(folder).into_iter().flatten().flatten();
            let left = entries.filter(|entry| entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes()));
            left.for_each(|entry| drop(fs::remove_file(entry.path())));
            held.extend((held.len() < MAX_LOCKS).then_some(handle));
        }
    }
    Ok((held, ours))
}

/// A file beside `real` that holds `bytes` and has its mode and owner. It is removed when dropped.
fn stage(real: &Path, bytes: &[u8]) -> io::Result<TempPath> {
    let metadata = real.metadata()?;
    let mut file = tempfile::Builder::new().prefix(PREFIX).suffix(".tmp").tempfile_in(real.parent().unwrap_or(real))?;
    file.as_file_mut().write_all(bytes)?;
    #[cfg(unix)]
    unix::inherit(file.as_file(), real, &metadata)?;
    file.as_file().set_permissions(metadata.permissions())?;
    // This starts the writing out, so that one commit of the journal serves all files and not one each.
    #[cfg(target_os = "linux")]
    let _ = rustix::fs::fadvise(file.as_file(), 0, None, rustix::fs::Advice::DontNeed);
    Ok(file.into_temp_path())
}

/// Some file systems report a full disk only now, and a crash must not leave an empty file under the old name.
fn flush(staged: &Path) -> io::Result<()> {
    File::options().write(true).open(staged)?.sync_data()
}

/// The stamp of a file that still holds what the edit was made from.
fn check(change: &Change) -> Result<Stamp> {
    let metadata = change.real.symlink_metadata().map_err(|_| change.stale())?;
    if let Some(obstacle) = obstacle(&change.real, &metadata) {
        return Err(change.failed(&io::Error::other(obstacle)));
    }
    let is_same = metadata.is_file() && source::read(&change.real).is_ok_and(|bytes| bytes == change.old);
    if is_same { Ok(stamp(&metadata)) } else { Err(change.stale()) }
}

/// Any write or rename changes it.
type Stamp = (u64, Option<SystemTime>, [i64; 3]);

fn stamp(metadata: &Metadata) -> Stamp {
    #[cfg(unix)]
    let inode = {
        use std::os::unix::fs::MetadataExt;
        [metadata.ino().cast_signed(), metadata.ctime(), metadata.ctime_nsec()]
    };
    #[cfg(not(unix))]
    let inode = [0; 3];
    (metadata.len(), metadata.modified().ok(), inode)
}

fn restore(change: &Change) -> io::Result<()> {
    let staged = stage(&change.real, &change.old)?;
    flush(&staged)?;
    if fs::read(&change.real)? != change.new {
        return Err(io::Error::other("it has been written since"));
    }
    Ok(staged.persist(&change.real)?)
}

#[cfg(not(unix))]
fn obstacle(_: &Path, metadata: &Metadata) -> Option<&'static str> {
    metadata.permissions().readonly().then_some("read-only")
}

#[cfg(unix)]
mod unix {
    use std::{
        fs::{File, Metadata},
        io,
        os::unix::fs::{MetadataExt, fchown},
        path::Path,
    };

    use rustix::{
        fs::{Access, access},
        process::geteuid,
    };

    pub fn obstacle(real: &Path, metadata: &Metadata) -> Option<&'static str> {
        let user = geteuid();
        [
            (metadata.permissions().readonly() || access(real, Access::WRITE_OK).is_err(), "read-only"),
            (metadata.nlink() > 1, "hard-linked"),
            (!user.is_root() && user.as_raw() != metadata.uid(), "its owner cannot be kept"),
            (real.parent().is_some_and(|folder| access(folder, Access::WRITE_OK).is_err()), "its folder is read-only"),
        ]
        .into_iter()
        .find_map(|(holds, why)| holds.then_some(why))
    }

    /// Gives `file` the owner and, as far as is allowed, the extended attributes and access list of `real`.
    pub fn inherit(file: &File, real: &Path, metadata: &Metadata) -> io::Result<()> {
        let own = file.metadata()?;
        if (own.uid(), own.gid()) != (metadata.uid(), metadata.gid()) {
            fchown(file, Some(metadata.uid()), Some(metadata.gid()))
                .map_err(|cause| io::Error::other(format!("its owner cannot be kept ({cause})")))?;
        }
        let mut names = [0u8; 4096];
        let length = rustix::fs::listxattr(real, &mut names[..]).unwrap_or(0);
        for name in names[..length].split(|byte| *byte == 0).filter(|name| !name.is_empty()) {
            let mut value = vec![0u8; 64 << 10];
            if let Ok(length) = rustix::fs::getxattr(real, name, &mut value[..]) {
                let _ = rustix::fs::fsetxattr(file, name, &value[..length], rustix::fs::XattrFlags::empty());
            }
        }
        Ok(())
    }
}
