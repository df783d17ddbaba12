//! Linux queues an event before the call that caused it returns, so an empty queue proves that nothing changed.

use std::{
    fs,
    mem::MaybeUninit,
    os::{fd::OwnedFd, unix::fs::MetadataExt},
    path::{Path, PathBuf},
    sync::{
        Arc, LazyLock,
        atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::SeqCst},
    },
};

use bstr::ByteSlice;
use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};
use rustix::{
    fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags},
    io::Errno,
};

use super::Changes;
use crate::workspace::budget::setting;

/// Only this kernel writes to these: ext2 to ext4, XFS, Btrfs, tmpfs, F2FS, ZFS and bcachefs.
const LOCAL_FILE_SYSTEMS: [u32; 7] = [0xEF53, 0x58465342, 0x9123683E, 0x01021994, 0xF2F52010, 0x2FC12FC1, 0xCA451A4E];
const EVENTS: WatchFlags = WatchFlags::CREATE
    .union(WatchFlags::DELETE)
    .union(WatchFlags::MOVE)
    .union(WatchFlags::MODIFY)
    .union(WatchFlags::ATTRIB)
    .union(WatchFlags::CLOSE_WRITE)
    .union(WatchFlags::ONLYDIR);
/// Past this many new entries, checking every stamp is as cheap as looking for hard links among them.
const NEW_ENTRIES_CHECKED: usize = 2000;
/// A folder that no call visits stops collecting names past this.
const NAMES_KEPT: usize = 4096;

static WATCHES: AtomicUsize = AtomicUsize::new(0);
static MOST_WATCHES: LazyLock<usize> = LazyLock::new(|| {
    let allowed = fs::read_to_string("/proc/sys/fs/inotify/max_user_watches").ok();
    let share = allowed.and_then(|text| text.trim().parse().ok()).unwrap_or(8192) / 8;
    setting("MAX_WATCHES").unwrap_or(share.min(65_536))
});

pub struct Watcher {
    fd: OwnedFd,
    /// A folder that moved, or is mounted twice, has one descriptor and several inboxes.
    inboxes: Mutex<FxHashMap<i32, Vec<Arc<Inbox>>>>,
    /// New names that may have been replaced before they were looked at. Taken after `inboxes`.
    doubtful: Mutex<FxHashSet<PathBuf>>,
    gaps: AtomicU64,
}

struct Inbox {
    folder: PathBuf,
    pending: AtomicBool,
    changes: Mutex<Changes>,
    on_change: Box<dyn Fn() + Send + Sync>,
}

pub struct Watch {
    watcher: Arc<Watcher>,
    descriptor: i32,
    inbox: Arc<Inbox>,
}

impl Watcher {
    pub fn new() -> Option<Arc<Self>> {
        let fd = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?;
        Some(Arc::new(Self { fd, inboxes: Mutex::default(), doubtful: Mutex::default(), gaps: AtomicU64::new(0) }))
    }

    /// `None` where events could be missing, or when our share of the user's watches is used up.
    /// `on_change` is called whenever the watch comes to have changes.
    pub fn watch(self: &Arc<Self>, folder: &Path, on_change: Box<dyn Fn() + Send + Sync>) -> Option<Watch> {
        if WATCHES.load(SeqCst) >= *MOST_WATCHES
            || !LOCAL_FILE_SYSTEMS.contains(&(rustix::fs::statfs(folder).ok()?.f_type as u32))
        {
            return None;
        }
        let inbox =
            Arc::new(Inbox { folder: folder.into(), pending: false.into(), changes: Mutex::default(), on_change });
        let mut inboxes = self.inboxes.lock();
        WATCHES.fetch_update(SeqCst, SeqCst, |held| (held < *MOST_WATCHES).then_some(held + 1)).ok()?;
        let descriptor =
            inotify::add_watch(&self.fd, folder, EVENTS).inspect_err(|_| _ = WATCHES.fetch_sub(1, SeqCst)).ok()?;
        inboxes.entry(descriptor).or_default().push(inbox.clone());
        Some(Watch { watcher: self.clone(), descriptor, inbox })
    }

    /// Rises whenever a change may have gone unreported. What was checked before then must be checked by stamp.
    pub fn gaps(&self) -> u64 {
        self.gaps.load(SeqCst)
    }

    /// Delivers every queued event. The lock keeps another call from finding the queue empty before they arrive.
    pub fn drain(&self) {
        let inboxes = self.inboxes.lock();
        let mut buffer = [MaybeUninit::uninit(); 16 << 10];
        let mut reader = inotify::Reader::new(&self.fd, &mut buffer);
        let mut arrivals = Arrivals { paths: std::mem::take(&mut self.doubtful.lock()), ..Arrivals::default() };
        // What was queued when the call began; a busy writer must not keep it here.
        let mut queued = rustix::io::ioctl_fionread(&self.fd).unwrap_or(u64::MAX);
        let mut gap = false;
        while queued > 0 || !reader.is_buffer_empty() {
            let event = match reader.next() {
                Ok(event) => event,
                Err(Errno::INTR) => continue,
                Err(cause) => {
                    gap |= cause != Errno::AGAIN;
                    break;
                }
            };
            let (flags, name) = (event.events(), event.file_name().map_or(&[][..], |name| name.to_bytes()));
            queued = queued.saturating_sub(16 + name.len() as u64);
            gap |= flags.intersects(ReadFlags::QUEUE_OVERFLOW | ReadFlags::UNMOUNT);
            for inbox in inboxes.get(&event.wd()).into_iter().flatten() {
                gap |= !inbox.deliver(name, flags);
                arrivals.track(|| inbox.folder.join(name.to_os_str_lossy()), flags, event.cookie());
            }
        }
        if gap || arrivals.may_hold_hard_link() {
            self.gaps.fetch_add(1, SeqCst);
        } else if !arrivals.paths.is_empty() && rustix::io::ioctl_fionread(&self.fd) != Ok(0) {
            *self.doubtful.lock() = arrivals.paths;
        }
    }
}

impl Inbox {
    /// False when the name had to be dropped.
    fn deliver(&self, name: &[u8], flags: ReadFlags) -> bool {
        let mut changes = self.changes.lock();
        if !self.pending.swap(true, SeqCst) {
            (self.on_change)();
        }
        if changes.len() >= NAMES_KEPT && !changes.contains_key(name) {
            return false;
        }
        let writing = changes.entry(name.into()).or_default();
        *writing = flags.contains(ReadFlags::MODIFY) || (*writing && !flags.contains(ReadFlags::CLOSE_WRITE));
        true
    }
}

/// New names. A write through one that is a hard link raises no event for the file's older name.
#[derive(Default)]
struct Arrivals {
    paths: FxHashSet<PathBuf>,
    /// By cookie: new names that were renamed to somewhere not seen yet.
    moving: FxHashSet<u32>,
    /// One was removed or replaced before it could be looked at.
    vanished: bool,
}

impl Arrivals {
    fn track(&mut self, path: impl Fn() -> PathBuf, flags: ReadFlags, cookie: u32) {
        if flags.intersects(ReadFlags::CREATE | ReadFlags::MOVED_TO) {
            self.moving.remove(&cookie);
            self.vanished |= !self.paths.insert(path());
        } else if flags.contains(ReadFlags::MOVED_FROM) && self.paths.remove(&path()) {
            self.moving.insert(cookie);
        }
    }

    fn may_hold_hard_link(&self) -> bool {
        let mut pending: Vec<_> = self.paths.iter().cloned().collect();
        let mut seen = 0;
        while let Some(path) = pending.pop() {
            seen += 1;
            match path.symlink_metadata() {
                _ if seen + pending.len() > NEW_ENTRIES_CHECKED => return true,
                Ok(found) if found.is_dir() => {
                    let entries = fs::read_dir(path).into_iter().flatten().flatten().take(NEW_ENTRIES_CHECKED);
                    pending.extend(entries.map(|entry| entry.path()));
                }
                Ok(found) if found.nlink() == 1 => {}
                _ => return true,
            }
        }
        self.vanished || !self.moving.is_empty()
    }
}

impl Watch {
    pub fn has_changes(&self) -> bool {
        self.inbox.pending.load(SeqCst)
    }

    /// Takes what has been delivered, if anything has.
    pub fn changes(&self) -> Option<Changes> {
        self.has_changes().then(|| {
            let mut changes = self.inbox.changes.lock();
            self.inbox.pending.store(false, SeqCst);
            std::mem::take(&mut *changes)
        })
    }

    /// Whether `folder` is still the one being watched. An inode number would not tell, since they are reused.
    pub fn is_current(&self, folder: &Path) -> bool {
        let inboxes = self.watcher.inboxes.lock();
        let Ok(descriptor) = inotify::add_watch(&self.watcher.fd, folder, EVENTS) else { return false };
        if !inboxes.contains_key(&descriptor) {
            let _ = inotify::remove_watch(&self.watcher.fd, descriptor);
        }
        descriptor == self.descriptor
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        WATCHES.fetch_sub(1, SeqCst);
        let mut inboxes = self.watcher.inboxes.lock();
        let sharing = inboxes.entry(self.descriptor).or_default();
        sharing.retain(|inbox| !Arc::ptr_eq(inbox, &self.inbox));
        if sharing.is_empty() {
            inboxes.remove(&self.descriptor);
            let _ = inotify::remove_watch(&self.watcher.fd, self.descriptor);
        }
    }
}
