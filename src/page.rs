//! What every result shares: notes on what was skipped, cut or reinterpreted, and paging.

use std::{fmt::Display, ops::Range};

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

/// "a, b, c and 4 more", on one line whatever the names hold.
pub fn listed(names: impl ExactSizeIterator<Item = impl Display>) -> String {
    const SHOWN: usize = 4;
    let more = names.len().saturating_sub(SHOWN);
    let shown: Vec<_> = names.take(SHOWN).map(|name| name.to_string().replace(char::is_control, "?")).collect();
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
