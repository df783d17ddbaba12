//! Bloom filters stored bit-sliced: 64 of one size share a shard, so that one load tests a probe against them all.

use rustc_hash::FxHashMap;

use super::{budget::Charge, grams::Probe};

/// A filter's place: its shard, and in the low six bits its lane there.
pub type Slot = u32;

/// One Bloom filter, before it is put in a table.
pub struct Signature(Vec<u64>);

impl Signature {
    /// Sizes come from a short ladder, since each size in use leaves a shard part empty.
    pub fn new(grams: &[u32], bits_per_probe: f32, most_words: usize) -> Self {
        let wanted = ((Probe::count(grams) as f32 * bits_per_probe) as usize / 64).max(8);
        let step = 1 << (wanted.ilog2() - u32::from(wanted < 256) - u32::from(wanted < 512));
        let mut words = vec![0; ((wanted + step / 2) / step * step).min(most_words)];
        for probe in grams.iter().flat_map(|&gram| Probe::all(gram)) {
            let row = probe.row(64 * words.len());
            words[row / 64] |= 1 << (row % 64);
        }
        Self(words)
    }
}

#[derive(Default)]
pub struct Table {
    pub shards: Vec<Shard>,
    /// By their number of rows, the shards that have a free lane. Those that hold nothing have no rows.
    open: FxHashMap<usize, Vec<u32>>,
    /// By slot.
    owners: Vec<u32>,
    charge: Charge,
}

#[derive(Default)]
pub struct Shard {
    rows: Box<[u64]>,
    /// The lanes in use.
    pub used: u64,
}

impl Shard {
    /// The lanes that pass. Some lane must be in use.
    #[inline]
    pub fn lanes(&self, probe: Probe) -> u64 {
        self.rows[probe.row(self.rows.len())]
    }
}

impl Table {
    pub fn insert(&mut self, Signature(words): &Signature, owner: u32) -> Slot {
        let size = 64 * words.len();
        let at = self.open.entry(size).or_default().pop().unwrap_or_else(|| self.add_shard(size));
        let shard = &mut self.shards[at as usize];
        let lane = shard.used.trailing_ones();
        shard.used |= 1 << lane;
        for (rows, word) in shard.rows.chunks_exact_mut(64).zip(words) {
            let mut word = word.rotate_left(lane);
            for row in rows {
                *row ^= (*row ^ word) & 1 << lane;
                word = word.rotate_right(1);
            }
        }
        if shard.used != u64::MAX {
            self.open.entry(size).or_default().push(at);
        }
        self.owners[(at << 6 | lane) as usize] = owner;
        at << 6 | lane
    }

    fn add_shard(&mut self, size: usize) -> u32 {
        let at = self.open.entry(0).or_default().pop().unwrap_or_else(|| {
            self.shards.push(Shard::default());
            self.owners.resize(64 * self.shards.len(), 0);
            self.shards.len() as u32 - 1
        });
        self.shards[at as usize].rows = vec![0; size].into();
        self.charge.add(8 * size);
        at
    }

    pub fn remove(&mut self, slot: Slot) {
        let at = slot >> 6;
        let shard = &mut self.shards[at as usize];
        let open = self.open.entry(shard.rows.len()).or_default();
        open.extend((shard.used == u64::MAX).then_some(at));
        shard.used &= !(1 << (slot & 63));
        if shard.used == 0 {
            open.retain(|&other| other != at);
            self.charge.remove(size_of_val(&*std::mem::take(&mut shard.rows)));
            self.open.entry(0).or_default().push(at);
        }
    }

    pub fn owner(&self, slot: Slot) -> u32 {
        self.owners[slot as usize]
    }
}
