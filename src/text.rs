//! Bytes as text, the same way for every tool: a BOM decides, else the given encoding, else UTF-8.

use std::{
    cell::Cell,
    fs::{File, Metadata, OpenOptions},
    io::{self, Read, Seek, SeekFrom},
    path::Path,
};

use encoding_rs::{Decoder, Encoding, UTF_8};
use memchr::{memchr, memrchr};

use crate::{
    cancel::Cancel,
    error::{Error, Result},
};

/// How much of a file decides whether it is binary and how its lines end.
const HEAD_BYTES: usize = 8 << 10;
const CHUNK_BYTES: usize = 128 << 10;

pub fn encoding(label: Option<&str>) -> Result<&'static Encoding> {
    let Some(label) = label else { return Ok(UTF_8) };
    Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
        Error::invalid_arg(format!(
            "Unknown `encoding` {label:?}. Use a WHATWG label such as utf-8, utf-16le, latin1, gbk or shift_jis."
        ))
    })
}

/// Opens a regular file. A pipe that has taken its place is refused instead of blocking the thread.
pub fn open(path: &Path) -> io::Result<(File, Metadata)> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, libc::O_NONBLOCK | libc::O_NOCTTY);
    let file = options.read(true).open(path)?;
    let metadata = file.metadata()?;
    if metadata.is_file() { Ok((file, metadata)) } else { Err(io::Error::other("not a regular file")) }
}

/// Judges decoded text by its start. A stray NUL in source or a log is not enough.
pub fn is_binary(text: &[u8], malformed: bool) -> bool {
    let head = &text[..text.len().min(HEAD_BYTES)];
    let is_control = |byte: u8| (byte < 8) | ((byte > 13) & (byte < 32) & (byte != 27));
    let controls = count(head, is_control);
    let dense = controls * 100 > head.len();
    controls * 10 > head.len() * 3 || (dense && (controls > 2 || malformed) && memchr(0, head).is_some())
}

/// How many code points UTF-8 `text` holds.
pub fn width(text: &[u8]) -> usize {
    count(text, starts_char)
}

/// By sums of bytes, so that the loop is vectorised.
fn count(text: &[u8], test: impl Fn(u8) -> bool) -> usize {
    text.chunks(128).map(|part| usize::from(part.iter().fold(0u8, |sum, &byte| sum + u8::from(test(byte))))).sum()
}

/// The byte offset of code point `index` in UTF-8 `text`, or its length.
pub fn offset_of(text: &[u8], index: usize) -> usize {
    (0..text.len()).filter(|&at| starts_char(text[at])).nth(index).unwrap_or(text.len())
}

/// The last code point boundary of UTF-8 `text` at or before `at`.
pub fn boundary(text: &[u8], at: usize) -> usize {
    if at >= text.len() { text.len() } else { (0..=at).rfind(|&at| starts_char(text[at])).unwrap_or(0) }
}

fn starts_char(byte: u8) -> bool {
    byte & 0xC0 != 0x80
}

pub fn count_lines(text: &[u8]) -> usize {
    memchr::memchr_iter(b'\n', text).count()
}

/// What becomes of carriage returns.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LineEnds {
    /// CRLF becomes LF. So does a lone CR, in a file that starts out with no other line end.
    Unify,
    Keep,
}

#[derive(Default)]
struct Buffers {
    raw: Vec<u8>,
    text: Vec<u8>,
}

thread_local! {
    static SPARE: Cell<Buffers> = Cell::default();
}

/// Streams a file as UTF-8 in flat memory.
pub struct Reader<R> {
    source: R,
    /// The size the source claims, which saves the read that finds its end. Zero means unknown.
    size: u64,
    taken: u64,
    decoder: Decoder,
    line_ends: LineEnds,
    lone_cr_ends_line: bool,
    /// A CR ended the last chunk, and its LF may start the next.
    held_cr: bool,
    buffers: Buffers,
    /// The part of `buffers.text` that is decoded and not yet handed out.
    start: usize,
    end: usize,
    done: bool,
    /// Nothing is handed out for a binary file.
    pub binary: bool,
    /// Some bytes so far were not valid in the encoding, and became U+FFFD.
    pub malformed: bool,
    /// So far the text is the source, byte for byte.
    pub verbatim: bool,
}

impl<R: Read> Reader<R> {
    pub fn new(source: R, size: u64, encoding: &'static Encoding, line_ends: LineEnds) -> io::Result<Self> {
        let mut reader = Self::with(source, size, encoding.new_decoder(), line_ends);
        let length = reader.read()?;
        let head = length.min(HEAD_BYTES);
        reader.decode(0..head, reader.done && head == length);
        let text = &reader.buffers.text[..reader.end];
        if is_binary(text, reader.malformed) {
            (reader.binary, reader.done, reader.end) = (true, true, 0);
            return Ok(reader);
        }
        reader.lone_cr_ends_line = memchr(b'\n', text).is_none() && memchr(b'\r', text).is_some();
        if head < length {
            reader.decode(head..length, reader.done);
        }
        reader.verbatim = reader.encoding() == UTF_8 && Encoding::for_bom(&reader.buffers.raw[..length]).is_none();
        reader.settle(0);
        Ok(reader)
    }

    fn with(source: R, size: u64, decoder: Decoder, line_ends: LineEnds) -> Self {
        let mut buffers = SPARE.take();
        buffers.raw.resize(CHUNK_BYTES, 0);
        Self {
            source,
            size,
            taken: 0,
            decoder,
            line_ends,
            lone_cr_ends_line: false,
            held_cr: false,
            buffers,
            start: 0,
            end: 0,
            done: false,
            binary: false,
            malformed: false,
            verbatim: true,
        }
    }

    pub fn encoding(&self) -> &'static Encoding {
        self.decoder.encoding()
    }

    /// Bytes of the source that have not been read yet.
    pub fn unread(&self) -> u64 {
        self.size.saturating_sub(self.taken)
    }

    /// The next whole code points; empty at the end.
    pub fn chunk(&mut self) -> io::Result<&[u8]> {
        while self.start == self.end && !self.done {
            self.fill()?;
        }
        Ok(self.hand_out(self.end))
    }

    /// The next whole lines, or with `all` the rest of the text, and whether more follows.
    /// Fails with `FileTooLarge` rather than hold more than `limit` bytes, and with `Interrupted` on a cancel.
    pub fn lines(&mut self, all: bool, limit: usize, cancel: &Cancel) -> io::Result<(&[u8], bool)> {
        let mut scanned = 0;
        while !self.done {
            let from = self.start + scanned;
            if !all && let Some(at) = memrchr(b'\n', &self.buffers.text[from..self.end]) {
                return Ok((self.hand_out(from + at + 1), true));
            }
            scanned = self.end - self.start;
            if scanned > limit {
                return Err(io::ErrorKind::FileTooLarge.into());
            }
            if cancel.is_stopped() {
                return Err(io::ErrorKind::Interrupted.into());
            }
            self.fill()?;
        }
        Ok((self.hand_out(self.end), false))
    }

    fn hand_out(&mut self, end: usize) -> &[u8] {
        &self.buffers.text[std::mem::replace(&mut self.start, end)..end]
    }

    fn fill(&mut self) -> io::Result<()> {
        if self.start > 0 {
            self.buffers.text.copy_within(self.start..self.end, 0);
            (self.start, self.end) = (0, self.end - self.start);
        }
        let from = self.end;
        let length = self.read()?;
        self.decode(0..length, self.done);
        self.settle(from);
        Ok(())
    }

    fn read(&mut self) -> io::Result<usize> {
        let length = self.source.read(&mut self.buffers.raw)?;
        self.taken += length as u64;
        self.done = length == 0 || self.taken == self.size;
        Ok(length)
    }

    fn decode(&mut self, range: std::ops::Range<usize>, last: bool) {
        let Buffers { raw, text } = &mut self.buffers;
        let room = self.decoder.max_utf8_buffer_length(range.len()).expect("a chunk is small") + 1;
        text.resize(text.len().max(self.end + room), 0);
        if std::mem::take(&mut self.held_cr) {
            text[self.end] = b'\r';
            self.end += 1;
        }
        let (_, _, written, malformed) = self.decoder.decode_to_utf8(&raw[range], &mut text[self.end..], last);
        self.end += written;
        self.malformed |= malformed;
        if !last && self.line_ends == LineEnds::Unify && written > 0 && text[self.end - 1] == b'\r' {
            self.held_cr = true;
            self.end -= 1;
        }
    }

    /// Unifies the line ends of the text decoded since `from`.
    fn settle(&mut self, from: usize) {
        self.verbatim &= !self.malformed;
        let text = &mut self.buffers.text[..self.end];
        let next_cr = |text: &[u8], from: usize| memchr(b'\r', &text[from..]).map_or(text.len(), |at| from + at);
        let mut read = if self.line_ends == LineEnds::Keep { text.len() } else { next_cr(text, from) };
        let mut write = read;
        while read < text.len() {
            self.verbatim = false;
            let next = next_cr(text, read + 1);
            if text.get(read + 1) == Some(&b'\n') {
                read += 1;
            } else if self.lone_cr_ends_line {
                text[read] = b'\n';
            }
            text.copy_within(read..next, write);
            write += next - read;
            read = next;
        }
        self.end = write;
    }
}

impl<R: Read + Seek> Reader<R> {
    /// The text has a line for each byte LF in the source, and decoding can start after any of them.
    pub fn can_jump(&self) -> bool {
        !self.binary && self.encoding() == UTF_8 && !self.lone_cr_ends_line
    }

    /// Goes on from `position`, which must follow an LF in a source that `can_jump`.
    pub fn jump(&mut self, position: u64) -> io::Result<()> {
        self.taken = self.source.seek(SeekFrom::Start(position))?;
        self.decoder = UTF_8.new_decoder_without_bom_handling();
        (self.start, self.end, self.done, self.held_cr) = (0, 0, false, false);
        Ok(())
    }
}

impl<R> Drop for Reader<R> {
    fn drop(&mut self) {
        if self.buffers.text.len() <= 8 * CHUNK_BYTES {
            SPARE.set(std::mem::take(&mut self.buffers));
        }
    }
}
