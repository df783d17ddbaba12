//! What a root knows without visiting its folders: the filters of their files and names, and a summary of each.
//!
//! A walk may pass over a folder only while its summary is settled. Whatever could outdate a summary unsettles it first,
//! and the next visit settles it again. This lock is taken last, so nothing here may drop a `Node` or `Slots`.

use std::sync::{
    Arc,
    atomic::{AtomicBool, AtomicU64, Ordering::SeqCst},
};

use parking_lot::RwLock;

use super::table::{Signature, Slot, Table};

/// What filters are made of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Subject {
    /// One for each block of a file.
    Content,
    /// One for all the names in a folder.
    Names,
}

pub type Index = RwLock<Tables>;

#[derive(Default)]
pub struct Tables {
    filters: [Table; 2],
    /// By `Node::id`.
    pub folders: Vec<Record>,
    vacant: Vec<u32>,
    /// The time of the last change, so that a search can tell what is newer than its own look at the tables.
    pub clock: u64,
    entries: usize,
    indexed_bytes: u64,
}

#[derive(Default)]
pub struct Record {
    pub parent: u32,
    /// The id of the ignore rules that it hands down.
    pub rules: u64,
    entries: usize,
    /// The clock when it was last settled.
    pub settled: u64,
    /// `None` while it is unsettled.
    pub summary: Option<Summary>,
}

/// The reasons to visit a folder in which no filter passes.
#[derive(Clone, Copy, Default)]
pub struct Summary {
    /// The id of the ignore rules that it was listed under.
    pub inherited: u64,
    /// The watcher's count of gaps when it was last checked by stamp.
    pub gaps: u64,
    /// The id of the read rules that protect none of its files.
    pub open_to: u64,
    /// By `Subject`: it has files that filters do not answer for.
    pub unfiltered: [bool; 2],
    pub links: bool,
    pub ignored: bool,
    pub binary: bool,
    pub malformed: bool,
}

impl Tables {
    pub fn table(&self, subject: Subject) -> &Table {
        &self.filters[subject as usize]
    }

    /// The size of the tree, guessed from its number of files until more than that has been indexed.
    pub fn tree_bytes(&self) -> u64 {
        self.indexed_bytes.max(self.entries as u64 * (10 << 10))
    }

    fn tick(&mut self) -> u64 {
        static CLOCK: AtomicU64 = AtomicU64::new(1);
        self.clock = CLOCK.fetch_add(1, SeqCst);
        self.clock
    }
}

/// A remembered folder's place in the index.
pub struct Node {
    pub index: Arc<Index>,
    pub id: u32,
    unsettled: AtomicBool,
}

impl Node {
    pub fn root() -> Arc<Self> {
        Self::new(Arc::default(), 0)
    }

    pub fn child(&self) -> Arc<Self> {
        Self::new(self.index.clone(), self.id)
    }

    fn new(index: Arc<Index>, parent: u32) -> Arc<Self> {
        let mut tables = index.write();
        let id = tables.vacant.pop().unwrap_or_else(|| {
            tables.folders.push(Record::default());
            tables.folders.len() as u32 - 1
        });
        tables.folders[id as usize] = Record { parent, ..Record::default() };
        drop(tables);
        Arc::new(Self { index, id, unsettled: true.into() })
    }

    pub fn is_unsettled(&self) -> bool {
        self.unsettled.load(SeqCst)
    }

    /// Returns the clock.
    pub fn unsettle(&self) -> u64 {
        self.unsettle_in(&mut self.index.write())
    }

    /// For a new listing, once its subfolders have their nodes. Returns the clock.
    pub fn relist(&self, rules: u64, entries: usize) -> u64 {
        let mut tables = self.index.write();
        let record = &mut tables.folders[self.id as usize];
        record.rules = rules;
        let before = std::mem::replace(&mut record.entries, entries);
        tables.entries = tables.entries + entries - before;
        self.unsettle_in(&mut tables)
    }

    fn unsettle_in(&self, tables: &mut Tables) -> u64 {
        self.unsettled.store(true, SeqCst);
        tables.folders[self.id as usize].summary = None;
        tables.tick()
    }

    /// `is_outdated` is asked under the lock, so that word of a change comes either before it or after the summary.
    pub fn settle(&self, summary: Summary, is_outdated: impl FnOnce() -> bool) {
        let mut tables = self.index.write();
        if !is_outdated() {
            self.unsettled.store(false, SeqCst);
            let settled = tables.tick();
            let record = &mut tables.folders[self.id as usize];
            (record.summary, record.settled) = (Some(summary), settled);
        }
    }

    pub fn add(self: &Arc<Self>, subject: Subject, signatures: &[Signature], bytes: u32) -> Slots {
        // One at a time, so that a large file does not hold up a search.
        let insert = |signature| self.index.write().filters[subject as usize].insert(signature, self.id);
        let slots = signatures.iter().map(insert).collect();
        let mut tables = self.index.write();
        tables.indexed_bytes += u64::from(bytes);
        Slots { node: self.clone(), subject, bytes, slots, added: self.unsettle_in(&mut tables) }
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        let mut tables = self.index.write();
        tables.vacant.push(self.id);
        tables.entries -= tables.folders[self.id as usize].entries;
        tables.folders[self.id as usize] = Record { parent: self.id, ..Record::default() };
    }
}

/// Filters that stay in their table for as long as this lives.
pub struct Slots {
    node: Arc<Node>,
    subject: Subject,
    /// Of the file that they stand for.
    pub bytes: u32,
    pub slots: Box<[Slot]>,
    /// The clock after they were put in. No others in the process have the same.
    pub added: u64,
}

impl Drop for Slots {
    fn drop(&mut self) {
        let mut tables = self.node.index.write();
        self.node.unsettle_in(&mut tables);
        tables.indexed_bytes -= u64::from(self.bytes);
        self.slots.iter().for_each(|&slot| tables.filters[self.subject as usize].remove(slot));
    }
}
