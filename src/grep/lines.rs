//! Turns the hits in one file into matches: line numbers, columns, windows of long lines, and context.

use std::{collections::VecDeque, ops::Range};

use bstr::ByteSlice;

use super::{GrepMatch, GrepOptions};
use crate::text::{boundary, count_lines, offset_of, width};

/// In code points. A longer line is shown as a window around the hit.
const LONGEST_LINE: usize = 1000;
const WINDOW: usize = 300;
const LEAD: usize = 100;
const LONGEST_MULTILINE: usize = 4000;

/// Is given a file's text chunk by chunk, each of whole lines.
pub struct Collector<'a> {
    options: &'a GrepOptions,
    pub matches: Vec<GrepMatch>,
    /// How many lines come before `counted`, an offset in this chunk.
    line: usize,
    counted: usize,
    /// The last lines of the chunks before.
    recent: VecDeque<String>,
}

impl<'a> Collector<'a> {
    pub fn new(options: &'a GrepOptions) -> Self {
        Self { options, matches: Vec::new(), line: 0, counted: 0, recent: VecDeque::new() }
    }

    pub fn jump(&mut self, lines_before: usize) {
        self.line = lines_before;
    }

    pub fn awaits_context(&self) -> bool {
        self.matches.last().and_then(|last| last.after.as_ref()).is_some_and(|after| after.len() < self.options.after)
    }

    pub fn begin(&mut self, chunk: &[u8]) {
        self.counted = 0;
        let afters = self.matches.iter_mut().rev().map_while(|found| found.after.as_mut());
        for after in afters.take_while(|after| after.len() < self.options.after) {
            after.extend(chunk.lines().take(self.options.after - after.len()).map(context));
        }
    }

    /// For a chunk that is not the last.
    pub fn end(&mut self, chunk: &[u8]) {
        self.line += count_lines(&chunk[self.counted..]);
        self.recent = self.before(chunk).into();
    }

    /// `lines` are the whole lines of a hit that starts at `hit`.
    pub fn add(&mut self, chunk: &[u8], lines: Range<usize>, hit: usize) {
        self.line += count_lines(&chunk[self.counted..lines.start]);
        self.counted = lines.start;
        let text = &chunk[lines.clone()];
        let text = text.strip_suffix(b"\n").map_or(text, |text| text.strip_suffix(b"\r").unwrap_or(text));
        let hit = boundary(text, hit - lines.start);
        let (shown, truncated) = window(text, hit);
        let GrepOptions { before, after, .. } = *self.options;
        self.matches.push(GrepMatch {
            path: String::new(),
            line: self.line as u64 + 1,
            column: width(&text[..hit]) + 1,
            text: shown,
            truncated,
            before: (before > 0).then(|| self.before(&chunk[..lines.start])),
            after: (after > 0).then(|| chunk[lines.end..].lines().take(after).map(context).collect()),
        });
    }

    fn before(&self, text: &[u8]) -> Vec<String> {
        let nearest_first = text.lines().rev().map(context).chain(self.recent.iter().rev().cloned());
        let mut lines: Vec<_> = nearest_first.take(self.options.before).collect();
        lines.reverse();
        lines
    }
}

fn context(line: &[u8]) -> String {
    window(line, 0).0
}

/// All of `text`, or the part around `hit` with an ellipsis at each cut, and which it is.
fn window(text: &[u8], hit: usize) -> (String, bool) {
    let is_multiline = text.len() > LONGEST_LINE && text.find_byte(b'\n').is_some();
    let (longest, length) = if is_multiline { (LONGEST_MULTILINE, LONGEST_MULTILINE) } else { (LONGEST_LINE, WINDOW) };
    if text.len() <= longest || offset_of(text, longest) == text.len() {
        return (text.to_str_lossy().into_owned(), false);
    }
    let start = text[..hit].char_indices().rev().take(LEAD).last().map_or(hit, |(at, ..)| at);
    let end = start + offset_of(&text[start..], length);
    let cut = |is_cut| if is_cut { "…" } else { "" };
    (format!("{}{}{}", cut(start > 0), text[start..end].to_str_lossy(), cut(end < text.len())), true)
}
