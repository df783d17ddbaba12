//! The text of indexed files, block by block. Blocks that were read lately stay in memory, under a cap.
//!
//! A block is filed under its file's filter, so whatever outdates the filter puts the text out of reach.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom},
    path::{Path, PathBuf},
    sync::{
        Arc, LazyLock,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use lru::LruCache;
use parking_lot::Mutex;
use rustc_hash::FxBuildHasher;

use super::{
    budget,
    filter::Filter,
    platform::{self, Stamp},
};
use crate::{
    pool,
    text::{self, LineEnds, Reader},
};

/// A file that has to be decoded is one block, up to this size. A larger one is left to be streamed.
const LARGEST_DECODED: u32 = 4 << 20;
/// What an entry takes beside its text.
const ENTRY_BYTES: usize = 160;

/// Lets a burst of calls end first.
const QUIET: Duration = Duration::from_millis(100);

static HELD: LazyLock<Mutex<Held>> = LazyLock::new(Mutex::default);

struct Held {
    /// By filter and block, with the last search that read it.
    texts: LruCache<(u64, u32), (Arc<Text>, Turn), FxBuildHasher>,
    bytes: usize,
    /// What has been pushed out since memory was last handed back.
    freed: usize,
}

impl Default for Held {
    fn default() -> Self {
        Self { texts: LruCache::unbounded_with_hasher(FxBuildHasher), bytes: 0, freed: 0 }
    }
}

pub fn forget() {
    *HELD.lock() = Held::default();
}

/// Text is read by one thread and pushed out by another, which leaves holes in the memory of each.
pub fn tidy_soon() {
    static IS_DUE: AtomicBool = AtomicBool::new(false);
    if HELD.lock().freed > budget::text_bytes() / 2 && !IS_DUE.swap(true, Relaxed) {
        pool::background(|| {
            pool::rest(QUIET);
            pool::give_way();
            HELD.lock().freed = 0;
            platform::release_memory();
            IS_DUE.store(false, Relaxed);
        });
    }
}

/// Whole lines, with line ends unified.
pub struct Text {
    pub bytes: Vec<u8>,
    pub is_ascii: bool,
}

/// A search may push only what earlier ones read out of memory. One that reads more than fits keeps its first part.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub struct Turn(u64);

impl Turn {
    pub fn take() -> Self {
        static TAKEN: AtomicU64 = AtomicU64::new(1);
        Self(TAKEN.fetch_add(1, Relaxed))
    }
}

/// The blocks of a file that can match.
#[derive(Clone)]
pub struct Blocks {
    pub(super) filter: Arc<Filter>,
    pub(super) wanted: Vec<u32>,
}

impl Blocks {
    /// Whether `read` can be used.
    pub fn are_readable(&self) -> bool {
        let Filter { verbatim, malformed, binary, filters, .. } = &*self.filter;
        !binary && (*verbatim || (!malformed && filters.bytes <= LARGEST_DECODED))
    }

    /// About how many bytes there are to search.
    pub(super) fn size(&self) -> u64 {
        u64::from(self.filter.filters.bytes) * self.wanted.len() as u64 / (self.filter.starts.len() as u64 + 1)
    }

    /// Whether the file is still as it was indexed. Two kinds of write raise no event to say otherwise.
    pub fn are_current(&self, path: &Path) -> bool {
        Stamp::of_path(path).is_some_and(|now| now.version == self.filter.version)
    }

    /// Gives `take` each block, how many lines come before it, and whether the next one follows it directly, until it
    /// returns false. Fails if the file has to be opened and has changed.
    pub fn read(
        &self,
        path: impl Fn() -> PathBuf,
        turn: Turn,
        mut take: impl FnMut(&Text, usize, bool) -> io::Result<bool>,
    ) -> io::Result<()> {
        let wanted = if self.filter.verbatim { &self.wanted[..] } else { &[0] };
        let mut source = None;
        for (at, &block) in wanted.iter().enumerate() {
            let key = (self.filter.filters.added, block);
            let held = HELD.lock().texts.get_mut(&key).map(|(text, last)| {
                *last = turn;
                text.clone()
            });
            let text = match (held, &mut source) {
                (Some(text), _) => text,
                (None, Some(source)) => hold(key, self.load(source, block)?, turn),
                (None, None) => hold(key, self.load(source.insert(self.open(&path())?), block)?, turn),
            };
            let lines_before = block.checked_sub(1).map_or(0, |before| self.filter.starts[before as usize].line);
            if !take(&text, lines_before as usize, wanted.get(at + 1) == Some(&(block + 1)))? {
                break;
            }
        }
        Ok(())
    }

    /// Takes the text into memory as far as there is room.
    pub(super) fn remember(&self, path: &Path) {
        if self.are_readable() {
            _ = self.read(|| path.into(), Turn(0), |_, _, _| Ok(true));
        }
    }

    /// The file, and how far it has been read.
    fn open(&self, path: &Path) -> io::Result<(File, u64)> {
        let (file, metadata) = text::open(path)?;
        let is_same = Stamp::of_file(&file, &metadata).is_some_and(|now| now.version == self.filter.version);
        if is_same { Ok((file, 0)) } else { Err(io::ErrorKind::InvalidData.into()) }
    }

    fn load(&self, (file, position): &mut (File, u64), block: u32) -> io::Result<Text> {
        let Filter { verbatim, filters, starts, .. } = &*self.filter;
        let (mut bytes, size) = (Vec::new(), u64::from(filters.bytes));
        if *verbatim {
            let start = block.checked_sub(1).map_or(0, |before| starts[before as usize].byte.into());
            let end = starts.get(block as usize).map_or(size, |next| next.byte.into());
            if std::mem::replace(position, end) != start {
                file.seek(SeekFrom::Start(start))?;
            }
            bytes.resize((end - start) as usize, 0);
            file.read_exact(&mut bytes)?;
        } else {
            let mut reader = Reader::new(file.take(size), size, encoding_rs::UTF_8, LineEnds::Unify)?;
            while let chunk @ [_, ..] = reader.chunk()? {
                bytes.extend_from_slice(chunk);
            }
            bytes.shrink_to_fit();
        }
        Ok(Text { is_ascii: bytes.is_ascii(), bytes })
    }
}

fn hold(key: (u64, u32), text: Text, turn: Turn) -> Arc<Text> {
    let size = |text: &Text| text.bytes.len() + ENTRY_BYTES;
    let (text, mut held) = (Arc::new(text), HELD.lock());
    // One long line must not push out everything else.
    let Some(room) = budget::text_bytes().checked_sub(size(&text)).filter(|room| room / 4 > size(&text)) else {
        return text;
    };
    while held.bytes > room && held.texts.peek_lru().is_some_and(|(_, (_, last))| *last < turn) {
        let freed = held.texts.pop_lru().map_or(0, |(_, (oldest, _))| size(&oldest));
        (held.bytes, held.freed) = (held.bytes - freed, held.freed + freed);
    }
    if held.bytes <= room {
        held.bytes += size(&text);
        held.bytes -= held.texts.put(key, (text.clone(), turn)).map_or(0, |(old, _)| size(&old));
    }
    text
}
