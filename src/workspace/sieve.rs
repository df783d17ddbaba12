//! One search's view of the index: which filters pass, and which folders therefore need no visit.

use std::sync::{Arc, OnceLock};

use super::{
    index::{Index, Record, Slots, Subject, Summary},
    needs::Needs,
    table::Slot,
};
use crate::pool;

/// Shards are tested this many at a time, so that their cache misses overlap, and only once a walk comes to one.
const GROUP: usize = 32;

/// Whether a folder is worth entering.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Worth {
    Nothing,
    /// Only to say what was left out, should the search find nothing.
    Explaining,
    Searching,
}

pub struct Sieve {
    index: Arc<Index>,
    subject: Subject,
    needs: Needs,
    /// The index's clock at the start. What is newer always passes.
    pub clock: u64,
    /// The lanes that pass, by shard.
    groups: Vec<OnceLock<[u64; GROUP]>>,
}

impl Sieve {
    pub fn new(index: &Arc<Index>, subject: Subject, needs: Needs) -> Self {
        let tables = index.read();
        let groups = vec![OnceLock::new(); tables.table(subject).shards.len().div_ceil(GROUP)];
        Self { index: index.clone(), subject, needs, clock: tables.clock, groups }
    }

    /// What `folders` costs, in entries that a walk could look at meanwhile.
    pub fn cost(&self) -> usize {
        if self.needs.is_nothing() { usize::MAX } else { 2 * GROUP * self.groups.len() }
    }

    #[inline]
    pub fn passes(&self, slot: Slot, added: u64) -> bool {
        let shard = slot as usize >> 6;
        added > self.clock || self.group(shard / GROUP)[shard % GROUP] >> (slot & 63) & 1 == 1
    }

    /// For needs that may be spread over the blocks of a file.
    pub fn passes_together(&self, filters: &Slots) -> bool {
        let tables = self.index.read();
        let shards = &tables.table(self.subject).shards;
        let has = |probe, slot: Slot| shards[slot as usize >> 6].lanes(probe) >> (slot & 63) & 1 == 1;
        self.needs.narrow([1], &|_, probe| filters.slots.iter().any(|&slot| has(probe, slot)).into()) == [1]
    }

    #[inline]
    fn group(&self, group: usize) -> &[u64; GROUP] {
        self.groups[group].get_or_init(|| {
            let tables = self.index.read();
            let shards = &tables.table(self.subject).shards[group * GROUP..];
            let used = std::array::from_fn(|at| shards.get(at).map_or(0, |shard| shard.used));
            self.needs.narrow(used, &|at, probe| shards[at].lanes(probe))
        })
    }

    /// By node, the most that a folder or one below it is worth. One that may have changed, or has a filter that passes,
    /// is worth searching; any other is worth what `judge` makes of its summary.
    pub fn folders(&self, gaps: u64, judge: impl Fn(&Summary) -> Worth) -> Vec<Worth> {
        let groups: Vec<_> = (0..self.groups.len()).collect();
        let batches: Vec<_> = groups.chunks(16).collect();
        let passing = pool::map(&batches, |batch| batch.iter().flat_map(|&at| *self.group(at)).collect::<Vec<_>>());
        // Summaries are read last: a filter that came or went meanwhile has left its mark on one.
        let tables = self.index.read();
        let mut marked = vec![Worth::Nothing; tables.folders.len()];
        let mut mark = |mut node: u32, worth| {
            while marked[node as usize] < worth {
                marked[node as usize] = worth;
                node = tables.folders[node as usize].parent;
            }
        };
        for (shard, mut lanes) in (0..).zip(passing.into_iter().flatten()) {
            while lanes != 0 {
                mark(tables.table(self.subject).owner(shard << 6 | lanes.trailing_zeros()), Worth::Searching);
                lanes &= lanes - 1;
            }
        }
        for (node, &Record { parent, settled, ref summary, .. }) in (0..).zip(&tables.folders) {
            let quiet = summary.as_ref().filter(|summary| {
                settled <= self.clock
                    && summary.gaps >= gaps
                    && summary.inherited == tables.folders[parent as usize].rules
                    && !summary.unfiltered[self.subject as usize]
            });
            mark(node, quiet.map_or(Worth::Searching, &judge));
        }
        marked
    }
}
