//! Bloom filters of a file's grams, one for each block of whole lines, so that most of a large file can be passed over.

use std::{fs::File, io, sync::Arc};

use memchr::memchr;
use parking_lot::Mutex;

use super::{
    grams::{self, Ending, SYMBOL},
    index::{Node, Slots, Subject},
    platform::Stamp,
    sieve::Sieve,
    table::Signature,
};
use crate::{
    cancel::Cancel,
    text::{self, LineEnds, Reader},
};

#[derive(Clone, Copy)]
struct Density {
    /// A block ends with the first line end after this many bytes.
    block_bytes: usize,
    bits_per_probe: f32,
    /// Caps the filter of a very long line, which may be alone in its shard.
    most_words: usize,
}

/// One probe in five passes by chance, for about a quarter of the text's size.
const FINE: Density = Density { block_bytes: 16 << 10, bits_per_probe: 5.0, most_words: 4096 };
/// Two in five, for about a twenty-fifth.
const COARSE: Density = Density { block_bytes: 48 << 10, bits_per_probe: 1.7, most_words: 1024 };
const LARGEST_FINE_TREE: u64 = 192 << 20;

pub struct Filter {
    /// Of the file's stamp.
    pub version: u64,
    pub filters: Slots,
    /// Where each block but the first starts.
    pub starts: Box<[Start]>,
    pub binary: bool,
    pub malformed: bool,
    /// Offsets in the text are offsets in the file.
    pub verbatim: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Start {
    pub byte: u32,
    pub line: u32,
}

impl Filter {
    /// The file must be below 4 GB, and `stamp` taken before it is read.
    pub fn build(file: File, stamp: Stamp, folder: &Arc<Node>, cancel: &Cancel) -> io::Result<Self> {
        let mut reader =
            Reader::new(io::Read::take(file, stamp.size), stamp.size, encoding_rs::UTF_8, LineEnds::Unify)?;
        let is_small = folder.index.read().tree_bytes() <= LARGEST_FINE_TREE;
        let mut builder = Builder::new(if is_small { FINE } else { COARSE });
        loop {
            let chunk = reader.chunk()?;
            if chunk.is_empty() {
                break;
            }
            if cancel.is_stopped() {
                return Err(io::ErrorKind::Interrupted.into());
            }
            builder.add(chunk);
        }
        let (signatures, starts) = builder.finish();
        Ok(Self {
            version: stamp.version,
            filters: folder.add(Subject::Content, &signatures, stamp.size as u32),
            starts: starts.into(),
            binary: reader.binary,
            malformed: reader.malformed,
            verbatim: reader.verbatim,
        })
    }

    /// One filter for all of `text`.
    pub fn of_names(text: &[u8], folder: &Arc<Node>) -> Slots {
        let mut builder = Builder::new(Density { block_bytes: usize::MAX, bits_per_probe: 4.0, most_words: 128 });
        builder.add(text);
        folder.add(Subject::Names, &builder.finish().0, 0)
    }

    /// The blocks that can match, or `None` if the file cannot.
    #[inline]
    pub fn blocks(&self, sieve: &Sieve) -> Option<Vec<u32>> {
        let Slots { slots, added, .. } = &self.filters;
        let passing = (0..).zip(slots).filter(|&(_, &slot)| sieve.passes(slot, *added));
        Some(passing.map(|(block, _)| block).collect::<Vec<_>>()).filter(|blocks| !blocks.is_empty())
    }

    pub fn all_blocks(&self) -> Vec<u32> {
        (0..=self.starts.len() as u32).collect()
    }
}

/// One bit for each possible window.
type Seen = Box<[u64; 1 << (grams::BITS - 6)]>;

/// Builders are large. One that a failure leaves half used is dropped, not put back.
static SPARE: Mutex<Vec<Builder>> = Mutex::new(Vec::new());

pub fn forget() {
    SPARE.lock().clear();
}

struct Builder {
    density: Density,
    /// All clear between blocks.
    seen: Seen,
    /// The distinct windows and grams of this block.
    windows: Vec<u32>,
    grams: Vec<u32>,
    window: u32,
    signatures: Vec<Signature>,
    ends: Vec<Start>,
    at: Start,
}

impl Builder {
    fn new(density: Density) -> Self {
        let spare = SPARE.lock().pop();
        let builder = spare.unwrap_or_else(|| {
            let seen = vec![0; 1 << (grams::BITS - 6)].try_into().expect("the length is the array's");
            let (windows, grams, signatures, ends, at) = Default::default();
            Self { density, seen, windows, grams, window: 0, signatures, ends, at }
        });
        Self { density, window: 0, at: Start::default(), ..builder }
    }

    fn in_block(&self) -> usize {
        (self.at.byte - self.ends.last().map_or(0, |end| end.byte)) as usize
    }

    fn add(&mut self, mut text: &[u8]) {
        loop {
            let room = self.density.block_bytes.saturating_sub(self.in_block()).min(text.len());
            let Some(end) = memchr(b'\n', &text[room..]) else { return self.scan(text) };
            let (head, tail) = text.split_at(room + end + 1);
            self.scan(head);
            self.end_block();
            text = tail;
        }
    }

    fn scan(&mut self, text: &[u8]) {
        let (mut count, mut window) = (self.windows.len(), self.window);
        self.windows.resize(count + text.len(), 0);
        for &byte in grams::fold_to_ascii(text).iter() {
            window = grams::slide(window, SYMBOL[usize::from(byte)]);
            // Stored always and kept only if new: a branch here could not be predicted.
            self.windows[count] = window;
            count += usize::from(mark(&mut self.seen, window));
        }
        self.windows.truncate(count);
        self.window = window;
        self.at.byte += text.len() as u32;
        self.at.line += text::count_lines(text) as u32;
    }

    fn end_block(&mut self) {
        let (mut count, mut blurred) = (0, Vec::new());
        self.grams.resize(2 * self.windows.len(), 0);
        for &window in &self.windows {
            let Ending { grams: pair @ [(four, is_four), (three, is_three)], has_letter } = grams::ending(window);
            self.grams[count] = four;
            count += usize::from(is_four);
            // Any other is swapped for a window that is marked already, again to spare a branch.
            self.grams[count] = three;
            count += usize::from(mark(&mut self.seen, if is_three { three } else { window }));
            if !has_letter {
                let numeric = pair.into_iter().filter_map(|(gram, is_one)| grams::blur(gram).filter(|_| is_one));
                blurred.extend(numeric.filter(|&gram| mark(&mut self.seen, gram)));
            }
        }
        self.grams.truncate(count);
        self.grams.extend(blurred.into_iter().flat_map(grams::copies));
        self.signatures.push(Signature::new(&self.grams, self.density.bits_per_probe, self.density.most_words));
        for window in self.windows.drain(..).chain(self.grams.drain(..)) {
            self.seen[(window & grams::MASK) as usize >> 6] = 0;
        }
        self.ends.push(self.at);
    }

    fn finish(mut self) -> (Vec<Signature>, Vec<Start>) {
        if self.in_block() > 0 || self.ends.is_empty() {
            self.end_block();
        }
        self.ends.pop();
        let built = (std::mem::take(&mut self.signatures), std::mem::take(&mut self.ends));
        SPARE.lock().push(self);
        built
    }
}

/// Sets a bit and tells whether it was clear.
#[inline]
fn mark(seen: &mut Seen, window: u32) -> bool {
    let (word, bit) = (&mut seen[(window & grams::MASK) as usize >> 6], 1 << (window & 63));
    let new = *word & bit == 0;
    *word |= bit;
    new
}
