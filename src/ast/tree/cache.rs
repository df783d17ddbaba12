//! Recent trees, packed to about three bytes a node. The key is the hash of the text, so none can be stale.

use std::sync::{
    Arc, LazyLock,
    atomic::{AtomicU64, Ordering::Relaxed},
};

use lru::LruCache;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::{Entry, Syntax, Unparsed, parse};
use crate::{
    ast::language::Lang,
    cancel::Cancel,
    workspace::{self, Cache},
};

/// Flags that only a packed node needs.
const LEAF: u8 = 64;
const LAST: u8 = 128;
/// The key, the list links and the allocations' headers.
const OVERHEAD_BYTES: usize = 192;

type Key = (Lang, u128);

struct Store {
    /// Each tree with the number of the last call that used it.
    trees: LruCache<Key, (Arc<Packed>, u64)>,
    bytes: usize,
}

static STORE: LazyLock<Mutex<Store>> = LazyLock::new(|| Mutex::new(Store { trees: LruCache::unbounded(), bytes: 0 }));

fn forget() {
    *STORE.lock() = Store { trees: LruCache::unbounded(), bytes: 0 };
}

/// One call's use of the cache.
pub struct Trees {
    /// `None` when nothing may be remembered.
    call: Option<u64>,
}

impl Trees {
    pub fn new(cache: Cache) -> Self {
        static CALLS: AtomicU64 = AtomicU64::new(0);
        if cache != Cache::Off {
            workspace::on_idle(forget);
        }
        Self { call: (cache != Cache::Off).then(|| CALLS.fetch_add(1, Relaxed)) }
    }

    /// The tree of `text`, or `None` if it is known to have no kind of node that `is_wanted`.
    pub fn get(
        &self,
        lang: Lang,
        text: &str,
        is_wanted: impl Fn(u16) -> bool,
        cancel: &Cancel,
    ) -> Result<Option<Arc<Syntax>>, Unparsed> {
        let Some(call) = self.call else { return parse(lang, text.into(), cancel).map(Some) };
        let key = (lang, xxhash_rust::xxh3::xxh3_128(text.as_bytes()));
        let known = STORE.lock().trees.get_mut(&key).map(|(packed, used)| {
            *used = call.max(*used);
            packed.clone()
        });
        if let Some(packed) = known {
            let is_wanted = packed.palette.iter().any(|shape| is_wanted(shape.kind));
            return Ok(is_wanted.then(|| Syntax::new(lang, text.into(), packed.unpack())));
        }
        let syntax = parse(lang, text.into(), cancel)?;
        let packed = Packed::new(&syntax.entries);
        STORE.lock().insert(key, packed, call);
        Ok(Some(syntax))
    }
}

impl Store {
    /// A call never evicts its own trees: a search too large for the cap would otherwise find none on its next run.
    fn insert(&mut self, key: Key, packed: Packed, call: u64) {
        let cap = workspace::cache_bytes();
        while self.bytes + packed.bytes() > cap {
            if self.trees.peek_lru().is_none_or(|(_, (_, used))| *used >= call) {
                return;
            }
            self.bytes -= self.trees.pop_lru().map_or(0, |(_, (old, _))| old.bytes());
        }
        self.bytes += packed.bytes();
        self.bytes -= self.trees.put(key, (Arc::new(packed), call)).map_or(0, |(twin, _)| twin.bytes());
    }
}

#[derive(Clone, Copy)]
struct Shape {
    kind: u16,
    field: u8,
    flags: u8,
}

/// For each node: its shape's place in the palette, the step to its start and, after its children, to its end.
struct Packed {
    palette: Box<[Shape]>,
    numbers: Box<[u8]>,
    nodes: usize,
}

impl Packed {
    fn bytes(&self) -> usize {
        size_of_val(&*self.palette) + self.numbers.len() + OVERHEAD_BYTES
    }

    fn new(entries: &[Entry]) -> Self {
        let mut palette = Vec::new();
        let mut places = FxHashMap::default();
        let mut numbers = Vec::with_capacity(entries.len() * 4);
        let mut put = |mut number: u32| {
            while number >= 0x80 {
                numbers.push(number as u8 | 0x80);
                number >>= 7;
            }
            numbers.push(number as u8);
        };
        let mut at = 0u32;
        for (id, entry) in (0u32..).zip(entries) {
            let is_leaf = entry.after == id + 1;
            let is_last = entry.after == entries[entry.parent as usize].after;
            let flags = entry.flags | if is_leaf { LEAF } else { 0 } | if is_last { LAST } else { 0 };
            let shape = Shape { kind: entry.kind, field: entry.field, flags };
            let key = u32::from(entry.kind) << 16 | u32::from(entry.field) << 8 | u32::from(flags);
            put(*places.entry(key).or_insert_with(|| {
                palette.push(shape);
                palette.len() as u32 - 1
            }));
            put(entry.start.wrapping_sub(at));
            at = entry.start;
            let mut closing = id;
            while entries[closing as usize].after == id + 1 {
                let closed = &entries[closing as usize];
                put(closed.end.wrapping_sub(at));
                at = closed.end;
                if closing == 0 {
                    break;
                }
                closing = closed.parent;
            }
        }
        Self { palette: palette.into(), numbers: numbers.into(), nodes: entries.len() }
    }

    fn unpack(&self) -> Vec<Entry> {
        let mut bytes = self.numbers.iter();
        let mut take = || {
            let (mut number, mut shift) = (0u32, 0);
            for &byte in &mut bytes {
                number |= u32::from(byte & 0x7f) << shift;
                if byte < 0x80 {
                    break;
                }
                shift += 7;
            }
            number
        };
        let mut entries: Vec<Entry> = Vec::with_capacity(self.nodes);
        let (mut at, mut parent) = (0u32, 0);
        for id in 0..self.nodes as u32 {
            let Shape { kind, field, flags } = self.palette[take() as usize];
            at = at.wrapping_add(take());
            entries.push(Entry { start: at, end: at, parent, after: id + 1, kind, field, flags });
            parent = id;
            let mut closes = flags & LEAF != 0;
            while closes {
                at = at.wrapping_add(take());
                let closed = &mut entries[parent as usize];
                (closed.end, closed.after) = (at, id + 1);
                closes = closed.flags & LAST != 0 && parent > 0;
                parent = closed.parent;
            }
        }
        entries
    }
}
