//! A file's bytes as the text that is parsed, and back again without loss.

use std::{
    borrow::Cow,
    io::{self, Read},
    path::Path,
};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use memchr::{memchr, memchr_iter};

use crate::text;

/// Parsing takes up to a hundred times as much memory.
pub const MAX_FILE_BYTES: usize = 16 << 20;
/// A byte that is not UTF-8 stands in the text as this private character plus its value, so that an edit keeps it.
const ESCAPE: u32 = 0x10_ff00;

/// Fails with `FileTooLarge` past the limit.
pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    let (file, metadata) = text::open(path)?;
    let limit = MAX_FILE_BYTES as u64;
    let mut bytes = Vec::new();
    if metadata.len() <= limit {
        bytes.reserve_exact(metadata.len() as usize + 1);
        file.take(limit + 1).read_to_end(&mut bytes)?;
    }
    if metadata.len().max(bytes.len() as u64) > limit { Err(io::ErrorKind::FileTooLarge.into()) } else { Ok(bytes) }
}

pub struct Source<'b> {
    pub bytes: &'b [u8],
    /// Without a BOM, and with LF for line ends unless the file mixes kinds.
    pub text: Cow<'b, str>,
    /// What each LF of the text is in the file.
    pub line_end: &'static str,
    pub is_malformed: bool,
    encoding: &'static Encoding,
    bom: &'b [u8],
}

impl<'b> Source<'b> {
    pub fn new(bytes: &'b [u8], encoding: &'static Encoding) -> Self {
        let (mut text, encoding, is_malformed) = encoding.decode(bytes);
        let (bom, body) = bytes.split_at(Encoding::for_bom(bytes).map_or(0, |(_, length)| length));
        if is_malformed && encoding == UTF_8 {
            let escape = |&byte: &u8| char::from_u32(ESCAPE + u32::from(byte));
            let chunks = body.utf8_chunks();
            text = chunks
                .flat_map(|chunk| chunk.valid().chars().chain(chunk.invalid().iter().filter_map(escape)))
                .collect();
        }
        let raw = text.as_bytes();
        let line_end = match memchr(b'\r', raw) {
            Some(_) if memchr(b'\n', raw).is_none() => "\r",
            Some(_) if memchr_iter(b'\n', raw).all(|at| raw[..at].ends_with(b"\r")) => "\r\n",
            _ => "\n",
        };
        if line_end != "\n" {
            text = text.replace(line_end, "\n").into();
        }
        Self { bytes, text, line_end, is_malformed, encoding, bom }
    }

    pub fn has_bom(&self) -> bool {
        !self.bom.is_empty()
    }

    /// Part of the text, for a reader.
    pub fn shown<'p>(&self, part: &'p str) -> Cow<'p, str> {
        let plain = |c: char| if self.is_malformed && u32::from(c) >= ESCAPE { char::REPLACEMENT_CHARACTER } else { c };
        if self.is_malformed { part.chars().map(plain).collect() } else { part.into() }
    }

    /// The bytes of an edited `text`, or why they cannot be written without damage.
    pub fn encode_in_place(&self, text: &str) -> Result<Vec<u8>, &'static str> {
        if matches!(self.text, Cow::Owned(_)) && self.encode(&self.text).is_none_or(|bytes| bytes != self.bytes) {
            return Err("the file is not valid in its encoding, so writing it would change other bytes");
        }
        let foreign = |text: &str| text.chars().filter(|&c| !c.is_ascii() && u32::from(c) < ESCAPE).count();
        if self.is_malformed && foreign(text) > foreign(&self.text) {
            return Err("the file is not UTF-8 and the rewrite is not ASCII; name the file's encoding");
        }
        self.encode(text).ok_or("the file's encoding lacks a character of the rewrite")
    }

    fn encode(&self, text: &str) -> Option<Vec<u8>> {
        let text = if self.line_end == "\n" { Cow::Borrowed(text) } else { text.replace('\n', self.line_end).into() };
        let mut bytes = self.bom.to_vec();
        if self.encoding == UTF_16LE {
            bytes.extend(text.encode_utf16().flat_map(u16::to_le_bytes));
        } else if self.encoding == UTF_16BE {
            bytes.extend(text.encode_utf16().flat_map(u16::to_be_bytes));
        } else if self.encoding == UTF_8 && self.is_malformed {
            for c in text.chars() {
                match u32::from(c).checked_sub(ESCAPE) {
                    Some(byte) => bytes.push(byte as u8),
                    None => bytes.extend(c.encode_utf8(&mut [0; 4]).as_bytes()),
                }
            }
        } else {
            let (encoded, _, is_lossy) = self.encoding.encode(&text);
            bytes.extend_from_slice(Some(&encoded).filter(|_| !is_lossy)?);
        }
        Some(bytes)
    }
}

/// Turns offsets into lines and columns. It is quick for offsets near the last one, even within a huge line.
pub struct Locator<'t> {
    text: &'t [u8],
    offset: usize,
    line: usize,
    column: usize,
}

impl<'t> Locator<'t> {
    pub fn new(text: &'t str) -> Self {
        Self { text: text.as_bytes(), offset: 0, line: 1, column: 1 }
    }

    /// The line and column of `offset`, which becomes the place to count from.
    pub fn seek(&mut self, offset: usize) -> (usize, usize) {
        if offset < self.offset {
            (self.offset, self.line, self.column) = (0, 1, 1);
        }
        (self.line, self.column) = self.ahead(offset);
        self.offset = offset;
        (self.line, self.column)
    }

    /// The line and column of an `offset` at or after the last one sought.
    pub fn ahead(&self, offset: usize) -> (usize, usize) {
        let between = &self.text[self.offset..offset];
        match memchr::memrchr(b'\n', between) {
            Some(last) => (self.line + text::count_lines(between), text::width(&between[last..])),
            None => (self.line, self.column + text::width(between)),
        }
    }
}

/// Where the line that holds `offset` starts.
pub fn line_start(text: &str, offset: usize) -> usize {
    memchr::memrchr(b'\n', &text.as_bytes()[..offset]).map_or(0, |at| at + 1)
}

/// Where the line that holds `offset` ends, before its LF.
pub fn line_end(text: &str, offset: usize) -> usize {
    memchr(b'\n', &text.as_bytes()[offset..]).map_or(text.len(), |at| offset + at)
}

/// The start of some code on one line, at most `length` characters of it.
pub fn excerpt(text: &str, length: usize) -> String {
    let words = text.split_whitespace().flat_map(|word| std::iter::once(' ').chain(word.chars())).skip(1);
    let mut line: String = words.take(length + 1).collect();
    if line.chars().count() > length {
        line.pop();
        line.push('…');
    }
    line
}
