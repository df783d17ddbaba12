//! A page of lines, within a line and byte budget, in memory that does not grow with the file or its lines.

use std::{
    io::{self, Read, Seek},
    path::Path,
};

use bstr::ByteSlice;
use encoding_rs::UTF_8;
use memchr::{memchr, memchr_iter};

use super::{Next, ReadOptions, Span, out_of_range, skip::Mark};
use crate::{
    cancel::Cancel,
    error::{Code, Error, Result},
    page::{Note, counted},
    text::{Reader, boundary, count_lines, offset_of, width},
};

/// The lines after a page are counted only if no more than this is left to read.
const COUNTED_BYTES: u64 = 4 << 20;

/// Reading starts at the last of `marks` before the page.
pub fn page<R: Read + Seek>(
    path: &Path,
    open: impl Fn() -> io::Result<Reader<R>>,
    marks: &[Mark],
    options: &ReadOptions,
    notes: &mut Vec<Note>,
    cancel: &Cancel,
) -> Result<(Vec<String>, Span)> {
    let failed = |cause: io::Error| Error::io("read", path, &cause);
    let run = |pager: &mut Pager| -> Result<Reader<R>> {
        let mut reader = open().map_err(failed)?;
        if reader.binary {
            let hint = "If it is UTF-16 text with no BOM, set `encoding`.";
            return Err(Error::new(Code::NotText, format!("Cannot read binary file: {}\n{hint}", path.display())));
        }
        if let Some(mark) = marks.iter().rfind(|mark| mark.lines_before < pager.first) {
            reader.jump(mark.position).map_err(failed)?;
            pager.line = mark.lines_before + 1;
        }
        while !pager.at_end && (pager.next.is_none() || reader.unread() <= COUNTED_BYTES) {
            cancel.check()?;
            pager.feed(reader.chunk().map_err(failed)?);
        }
        Ok(reader)
    };
    let mut known_total = None;
    let offset = options.first(|| {
        let mut counter = Pager::new(usize::MAX, options);
        run(&mut counter).map(|_| *known_total.insert(counter.total()))
    })?;
    let mut pager = Pager::new(offset, options);
    let reader = run(&mut pager)?;
    let total = if pager.at_end { Some(pager.total()) } else { known_total };
    if let Some(total) = total.filter(|&total| offset > total.max(1)) {
        return Err(out_of_range(offset, "file", counted(total, "line")));
    }
    if options.column > 1 && pager.columns_to_skip > 0 {
        let (column, length) = (options.column, options.column - 1 - pager.columns_to_skip);
        let has = counted(length, "character");
        return Err(Error::invalid_arg(format!("Column {column} is out of range: line {offset} has {has}.")));
    }
    if let Some(Next { offset, column: Some(column) }) = pager.next {
        let said =
            format!("Line {offset} is larger than one page. It goes on at `offset: {offset}` with `column: {column}`.");
        notes.push(Note::new("long-line", said));
    }
    if options.lenient && total.is_none() && options.offset <= 1 && options.column <= 1 {
        let said = format!("Over {} MiB more follow. `offset: -100` reads the last lines.", reader.unread() >> 20);
        notes.push(Note::new("large-file", said));
    }
    let name = reader.encoding().name();
    if reader.malformed {
        let said = format!(
            "Not valid {name}: bad bytes are shown as \u{FFFD}, and editing this file as text would damage them. Set `encoding` to read them."
        );
        notes.push(Note::new("not-utf8", said));
    } else if reader.encoding() != UTF_8 {
        notes.push(Note::new(
            "encoding",
            format!("Decoded from {name}. An edit tool that assumes UTF-8 would damage it."),
        ));
    }
    Ok((pager.lines, Span { offset, total, next: pager.next }))
}

struct Pager<'a> {
    options: &'a ReadOptions,
    first: usize,
    columns_to_skip: usize,
    /// The number of the line that the next byte belongs to.
    line: usize,
    /// That line has begun.
    in_line: bool,
    current: Vec<u8>,
    room: usize,
    lines: Vec<String>,
    /// Set when the page is full and more follows.
    next: Option<Next>,
    at_end: bool,
}

impl<'a> Pager<'a> {
    fn new(first: usize, options: &'a ReadOptions) -> Self {
        Self {
            options,
            first,
            columns_to_skip: options.column.saturating_sub(1),
            line: 1,
            in_line: false,
            current: Vec::new(),
            room: options.byte_limit(),
            lines: Vec::new(),
            next: None,
            at_end: false,
        }
    }

    fn total(&self) -> usize {
        self.line - usize::from(!self.in_line)
    }

    /// An empty chunk ends the file.
    fn feed(&mut self, chunk: &[u8]) {
        let Some(&last) = chunk.last() else {
            if self.in_line && self.line >= self.first && self.next.is_none() {
                self.end_line();
            }
            self.at_end = true;
            return;
        };
        let line_after = self.line + count_lines(chunk);
        if self.next.is_none() && line_after >= self.first {
            let skipped = self.first.checked_sub(self.line + 1).and_then(|ends| memchr_iter(b'\n', chunk).nth(ends));
            self.line = self.line.max(self.first);
            self.collect(&chunk[skipped.map_or(0, |at| at + 1)..]);
        }
        (self.line, self.in_line) = (line_after, last != b'\n');
    }

    fn collect(&mut self, mut text: &[u8]) {
        while !text.is_empty() && self.next.is_none() {
            if self.lines.len() == self.options.line_limit() {
                self.next = Some(Next { offset: self.line, column: None });
                return;
            }
            let end = memchr(b'\n', text);
            self.extend_line(&text[..end.unwrap_or(text.len())]);
            let Some(end) = end.filter(|_| self.next.is_none()) else { return };
            self.end_line();
            self.line += 1;
            text = &text[end + 1..];
        }
    }

    /// What a line costs beyond its text: its end, and its number if that is charged.
    fn overhead(&self) -> usize {
        1 + if self.options.numbered { self.line.ilog10() as usize + 3 } else { 0 }
    }

    fn extend_line(&mut self, mut text: &[u8]) {
        if self.lines.is_empty() && self.columns_to_skip > 0 {
            let skipped = width(text).min(self.columns_to_skip);
            text = if skipped < self.columns_to_skip { &[] } else { &text[offset_of(text, skipped)..] };
            self.columns_to_skip -= skipped;
        }
        let room = self.room.checked_sub(self.overhead());
        let fits = room.is_some_and(|room| self.current.len() + text.len() <= room);
        self.current.extend_from_slice(text);
        if fits {
            return;
        }
        if !self.lines.is_empty() {
            self.next = Some(Next { offset: self.line, column: None });
            return;
        }
        // However small the budget, a page makes progress.
        let cut = boundary(&self.current, room.unwrap_or(0)).max(offset_of(&self.current, 1));
        if cut < self.current.len() {
            self.current.truncate(cut);
            let column = self.options.column.max(1) + width(&self.current);
            self.end_line();
            self.next = Some(Next { offset: self.line, column: Some(column) });
        }
    }

    fn end_line(&mut self) {
        self.room = self.room.saturating_sub(self.current.len() + self.overhead());
        self.lines.push(self.current.to_str_lossy().into_owned());
        self.current.clear();
    }
}
