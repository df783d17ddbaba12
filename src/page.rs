//! What every result shares: notes on what was skipped, cut or reinterpreted, and paging.

use std::{cmp::Reverse, fmt::Display, ops::Range, path::MAIN_SEPARATOR};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::cancel::Cancel;

/// Searches count exactly up to this many entries past the page.
const COUNT_AHEAD: usize = 1000;

/// One short line. It spells an option as the library does, in backticks: `noIgnore: true`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Note {
    pub code: &'static str,
    pub message: String,
}

impl Note {
    pub fn new(code: &'static str, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }

    pub fn timed_out(cancel: &Cancel) -> Self {
        let ms = cancel.timeout().as_millis();
        Self::new("timeout", format!("Incomplete: timed out after {ms} ms. Narrow the search or raise `timeoutMs`."))
    }
}

/// "1 file", "2 files", "2 matches".
pub fn counted(count: usize, noun: &str) -> String {
    match (count, noun.strip_suffix('y')) {
        (1, _) => format!("1 {noun}"),
        (_, Some(stem)) => format!("{count} {stem}ies"),
        _ if noun.ends_with("ch") => format!("{count} {noun}es"),
        _ => format!("{count} {noun}s"),
    }
}

/// How many names a note gives.
pub const LISTED: usize = 4;

/// The caller's own text inside a note: quoted, short and on one line.
pub fn quoted(text: &str) -> String {
    let shown = text.char_indices().nth(120).map_or(text, |(at, _)| &text[..at]);
    format!("\"{}{}\"", shown.replace(char::is_control, "?"), if shown.len() < text.len() { "…" } else { "" })
}

/// "a, b, c and 4 more", on one line whatever the names hold.
pub fn listed(names: impl ExactSizeIterator<Item = impl Display>) -> String {
    let more = names.len().saturating_sub(LISTED);
    let shown: Vec<_> = names.take(LISTED).map(|name| name.to_string().replace(char::is_control, "?")).collect();
    if more == 0 { shown.join(", ") } else { format!("{} and {more} more", shown.join(", ")) }
}

#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct PageOptions {
    pub limit: Option<std::num::NonZeroUsize>,
    pub offset: usize,
}

impl PageOptions {
    pub fn window(self, default_limit: usize) -> Window {
        Window(self.offset..self.offset.saturating_add(self.limit.map_or(default_limit, usize::from)))
    }
}

/// The entries of the whole result that a page holds.
#[derive(Clone, Debug)]
pub struct Window(pub Range<usize>);

impl Window {
    /// A search may stop once it has seen more entries than this.
    pub fn count_limit(&self) -> usize {
        self.0.end.saturating_add(COUNT_AHEAD)
    }

    /// The page of a search that looked at everything, unless it timed out.
    pub fn exact(&self, total: usize, timed_out: bool, notes: Vec<Note>) -> Page {
        let next_offset = (total > self.0.end).then_some(self.0.end);
        Page { total, total_is_exact: !timed_out, next_offset, timed_out, notes, rest: Vec::new() }
    }

    /// The page of a search that stops past `count_limit`; there are then more than `total` entries.
    pub fn bounded(&self, seen: usize, timed_out: bool, notes: Vec<Note>) -> Page {
        let page = self.exact(seen.min(self.count_limit()), timed_out, notes);
        Page { total_is_exact: page.total_is_exact && seen <= self.count_limit(), ..page }
    }
}

#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Page {
    pub total: usize,
    pub total_is_exact: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_offset: Option<usize>,
    pub timed_out: bool,
    pub notes: Vec<Note>,
    /// Where most of the counted entries after this page lie, largest first.
    pub rest: Vec<Place>,
}

/// A file, or a folder when `path` ends in a separator, and how many entries it holds.
#[derive(Clone, Debug, Serialize)]
pub struct Place {
    pub path: String,
    pub count: usize,
}

/// Sums up counts by file, or by folder for a path that ends in a separator, just below where the paths part ways.
pub fn rest<P: AsRef<str>>(counts: impl IntoIterator<Item = (P, usize)>) -> Vec<Place> {
    const PLACES: usize = 8;
    fn shared<'a>(a: &'a str, b: &str) -> &'a str {
        let same = a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b).count();
        let end = a.as_bytes()[..same].iter().rposition(|&byte| byte == MAIN_SEPARATOR as u8).map_or(0, |at| at + 1);
        if a == b { a } else { &a[..end] }
    }
    let counts: Vec<_> = counts.into_iter().filter(|(_, count)| *count > 0).collect();
    let paths = counts.iter().map(|(path, _)| path.as_ref());
    let top =
        paths.reduce(
            |top, path| if top.ends_with(MAIN_SEPARATOR) && path.starts_with(top) { top } else { shared(top, path) },
        );
    let top = top.map_or(0, str::len);
    let mut groups: FxHashMap<&str, (&str, usize)> = FxHashMap::default();
    for (path, count) in &counts {
        let path = path.as_ref();
        let key = &path[..path[top..].find(MAIN_SEPARATOR).map_or(path.len(), |at| top + at + 1)];
        let (place, sum) = groups.entry(key).or_insert((path, 0));
        (*place, *sum) = (if *place == key { key } else { shared(place, path) }, *sum + count);
    }
    let mut groups: Vec<_> = groups.into_values().collect();
    groups.sort_unstable_by_key(|&(path, count)| (Reverse(count), path));
    groups.into_iter().take(PLACES).map(|(path, count)| Place { path: path.into(), count }).collect()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum SortBy {
    Path,
    Mtime,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum SortOrder {
    Asc,
    Desc,
}
