//! A Bloom filter of a file's grams, in blocks of whole lines so that most of a large file can be passed over too.

use std::{cell::RefCell, fs::File, io, ops::Range};

use memchr::memchr;

use super::{
    grams::{self, Probe, SYMBOL},
    needs::Needs,
};
use crate::{
    cancel::Cancel,
    text::{self, LineEnds, Reader},
};

/// A block ends with the first line end after this many bytes.
const BLOCK_BYTES: usize = 48 << 10;
/// With two bits set per gram, one probe in five passes by chance.
const GRAMS_PER_WORD: usize = 20;

pub struct Filter {
    words: Box<[u64]>,
    /// Empty when the whole file is one block.
    blocks: Box<[Block]>,
    pub binary: bool,
    pub malformed: bool,
    /// Offsets in the text are offsets in the file.
    verbatim: bool,
}

/// Where a block ends.
#[derive(Clone, Copy, Default)]
struct Block {
    word: u32,
    byte: u32,
    line: u32,
}

/// Whole lines of a file, and how many lines come before them.
#[derive(Clone)]
pub struct Part {
    pub bytes: Range<u64>,
    pub lines_before: usize,
}

pub enum Verdict {
    No,
    Anywhere,
    Only(Vec<Part>),
}

impl Filter {
    /// `size` must be below 4 GB.
    pub fn build(file: File, size: u64, cancel: &Cancel) -> io::Result<Self> {
        let mut reader = Reader::new(io::Read::take(file, size), size, encoding_rs::UTF_8, LineEnds::Unify)?;
        // A builder that a failure leaves half used is dropped, not put back.
        let mut builder = BUILDER.take().unwrap_or_default();
        let mut is_folded = false;
        loop {
            let chunk = reader.chunk()?;
            if chunk.is_empty() {
                break;
            }
            if cancel.is_stopped() {
                return Err(io::ErrorKind::Interrupted.into());
            }
            let folded = grams::fold_to_ascii(chunk);
            is_folded |= folded.len() < chunk.len();
            builder.add(&folded);
        }
        let (words, blocks) = builder.finish();
        BUILDER.set(Some(builder));
        Ok(Self {
            words,
            blocks,
            binary: reader.binary,
            malformed: reader.malformed,
            verbatim: reader.verbatim && !is_folded,
        })
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.words) + size_of_val(&*self.blocks)
    }

    /// With `by_line`, all that is needed lies on one line.
    #[inline]
    pub fn check(&self, needs: &Needs, by_line: bool) -> Verdict {
        if !self.blocks.is_empty() {
            self.check_blocks(needs, by_line)
        } else if needs.are_met(&|probe| probe.is_in(&self.words)) {
            Verdict::Anywhere
        } else {
            Verdict::No
        }
    }

    fn check_blocks(&self, needs: &Needs, by_line: bool) -> Verdict {
        let blocks =
            self.blocks.windows(2).map(|pair| (pair, &self.words[pair[0].word as usize..pair[1].word as usize]));
        if !by_line {
            let met = needs.are_met(&|probe| blocks.clone().any(|(_, words)| probe.is_in(words)));
            return if met { Verdict::Anywhere } else { Verdict::No };
        }
        let mut parts: Vec<Part> = Vec::new();
        for (pair, _) in blocks.filter(|(_, words)| needs.are_met(&|probe| probe.is_in(words))) {
            let bytes = u64::from(pair[0].byte)..u64::from(pair[1].byte);
            match parts.last_mut() {
                Some(last) if last.bytes.end == bytes.start => last.bytes.end = bytes.end,
                _ => parts.push(Part { bytes, lines_before: pair[0].line as usize }),
            }
        }
        match (parts.is_empty(), self.verbatim) {
            (true, _) => Verdict::No,
            (false, true) => Verdict::Only(parts),
            (false, false) => Verdict::Anywhere,
        }
    }
}

thread_local! {
    static BUILDER: RefCell<Option<Builder>> = const { RefCell::new(None) };
}

struct Builder {
    /// One bit for each possible window, all clear between blocks.
    seen: Box<[u64; 1 << (grams::BITS - 6)]>,
    /// The distinct windows of this block.
    windows: Vec<u32>,
    window: u32,
    words: Vec<u64>,
    /// The start of the file, then the end of each block.
    blocks: Vec<Block>,
    at: Block,
}

impl Default for Builder {
    fn default() -> Self {
        let seen = vec![0; 1 << (grams::BITS - 6)].try_into().expect("the length is the array's");
        let at = Block::default();
        Self { seen, windows: Vec::new(), window: 0, words: Vec::new(), blocks: vec![at], at }
    }
}

impl Builder {
    fn in_block(&self) -> usize {
        (self.at.byte - self.blocks.last().expect("never empty").byte) as usize
    }

    fn add(&mut self, mut text: &[u8]) {
        loop {
            let room = BLOCK_BYTES.saturating_sub(self.in_block()).min(text.len());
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
        for &byte in text {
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
        let mut found = Vec::with_capacity(2 * self.windows.len());
        for &window in &self.windows {
            let [four, three] = grams::ending(window);
            found.extend(four);
            found.extend(three.filter(|&three| mark(&mut self.seen, three)));
        }
        let (start, length) = (self.words.len(), found.len().div_ceil(GRAMS_PER_WORD).max(1));
        self.words.resize(start + length, 0);
        for &gram in &found {
            let probe = Probe::new(gram);
            self.words[start + probe.word(length)] |= probe.bits;
        }
        for window in self.windows.drain(..).chain(found) {
            self.seen[window as usize >> 6] = 0;
        }
        self.at.word = self.words.len() as u32;
        self.blocks.push(self.at);
    }

    fn finish(&mut self) -> (Box<[u64]>, Box<[Block]>) {
        if self.in_block() > 0 || self.blocks.len() == 1 {
            self.end_block();
        }
        let built = (self.words[..].into(), if self.blocks.len() > 2 { &self.blocks[..] } else { &[] }.into());
        self.words.clear();
        self.blocks.truncate(1);
        (self.window, self.at) = (0, Block::default());
        built
    }
}

/// Sets a bit and tells whether it was clear.
#[inline]
fn mark(seen: &mut [u64; 1 << (grams::BITS - 6)], window: u32) -> bool {
    let (word, bit) = (&mut seen[(window & grams::MASK) as usize >> 6], 1 << (window & 63));
    let new = *word & bit == 0;
    *word |= bit;
    new
}
