//! Pages of search results: a heading, the entries, notes, where the rest lie and how to get them.

use std::fmt::Write;

use super::{Budget, Host, Text, name, remark};
use crate::{
    glob::GlobResult,
    grep::{GrepMatch, GrepResult, OutputMode},
    page::{self, Page, Place, counted},
};

/// What a page of any search needs besides its entries.
pub struct Listing<'a> {
    pub page: &'a Page,
    /// The entries skipped before this page.
    pub offset: usize,
    /// Lines to print after the entries.
    pub notes: Vec<String>,
    pub budget: Budget,
    /// What the counts of `rest` are of, as in "Most of the rest".
    pub remainder: &'static str,
}

pub struct Listed {
    pub output: String,
    pub shown: usize,
    /// Entries remain, or may remain, after those shown.
    pub more: bool,
}

impl Listing<'_> {
    /// "12", "more than 1100", or "at least 12" after a timeout.
    pub fn total(&self) -> String {
        match self.page {
            Page { total, total_is_exact: true, .. } => total.to_string(),
            Page { total, timed_out: true, .. } => format!("at least {total}"),
            Page { total, .. } => format!("more than {total}"),
        }
    }

    /// Shows as many entries as fit. `paths` has the file of each one, and `body(n)` prints the first `n`.
    /// `nouns` names them, as in "matches"; `none` is the whole body when the search found nothing.
    pub fn render(&self, nouns: &str, none: &str, paths: &[&str], body: impl Fn(usize) -> String) -> Listed {
        let more = |shown| shown < paths.len() || self.page.next_offset.is_some();
        let (output, shown) = self.budget.page(paths.len(), |shown| {
            let mut notes = self.notes.clone();
            if paths.is_empty() {
                return Text { body: self.nothing(nouns, none), notes, footer: None };
            }
            let (first, last, total) = (self.offset + 1, self.offset + shown, self.total());
            let footer = if more(shown) {
                notes.extend(self.rest(&paths[shown..]));
                Some(format!("(Showing {nouns} {first}-{last} of {total}. Use offset={last} to continue.)"))
            } else {
                (self.offset > 0).then(|| format!("(Showing {nouns} {first}-{last} of {total}.)"))
            };
            Text { body: body(shown), notes, footer }
        });
        Listed { output, shown, more: more(shown) || self.page.timed_out }
    }

    fn nothing(&self, nouns: &str, none: &str) -> String {
        match (self.page.total, self.page.timed_out) {
            (0, false) => none.into(),
            (0, true) => format!("The search timed out before it found any {nouns}; there may be some."),
            _ => format!("No {nouns} at offset={}: there are {} in all.", self.offset, self.total()),
        }
    }

    /// Where the entries after those shown lie: the ones past the page, and the ones of it that the budget `cut`.
    fn rest(&self, cut: &[&str]) -> Option<String> {
        let beyond = self.page.rest.iter().map(|place| (place.path.as_str(), place.count));
        let places = page::rest(beyond.chain(cut.iter().map(|path| (*path, 1))));

        // The folder that they share is printed once.
        let first = &places.first()?.path;
        let mut folders = first.match_indices(std::path::is_separator).map(|(at, _)| &first[..=at]).rev();
        let shared =
            folders.find(|folder| places.iter().all(|place| place.path.starts_with(folder))).unwrap_or_default();
        let entry = |place: &Place| {
            let below = Some(&place.path[shared.len()..]).filter(|below| !below.is_empty());
            format!("{} ({})", name(below.unwrap_or("./")), place.count)
        };
        let list: Vec<_> = places.iter().map(entry).collect();
        let under = if shared.is_empty() { String::new() } else { format!(", under {}", name(shared)) };
        let so_far = if self.page.total_is_exact { "" } else { " counted so far" };
        Some(remark(&format!("Most of {}{so_far}{under}: {}", self.remainder, list.join(", "))))
    }
}

pub fn glob(result: &GlobResult, listing: &Listing) -> Listed {
    let paths: Vec<_> = result.paths.iter().map(String::as_str).collect();
    let lines: Vec<_> = paths.iter().map(|path| name(path)).collect();
    listing.render("files", "No files found", &paths, |shown| lines[..shown].join("\n"))
}

pub fn grep(result: &GrepResult, mode: OutputMode, host: Host, listing: &Listing) -> Listed {
    let none = if host == Host::V1 { "No files found" } else { "No matches found" };
    let total = listing.total();
    if mode == OutputMode::Content {
        let paths: Vec<_> = result.matches.iter().map(|found| found.path.as_str()).collect();
        let body = |shown, context| matches(&total, &result.matches[..shown], context);
        let listed = listing.render("matches", none, &paths, |shown| body(shown, true));
        let has_context = |found: &GrepMatch| found.before.iter().chain(&found.after).any(|lines| !lines.is_empty());
        if listed.shown == 1 && has_context(&result.matches[0]) && !listed.output.starts_with(&body(1, true)) {
            let mut notes = listing.notes.clone();
            notes.push(remark("Context lines left out: they do not fit. Ask for fewer, or read the file."));
            return Listing { notes, ..*listing }.render("matches", none, &paths, |shown| body(shown, false));
        }
        return listed;
    }
    let files = if listing.page.total_is_exact { counted(listing.page.total, "file") } else { total + " files" };
    let heading = match result.total_matches {
        Some(lines) if listing.page.timed_out => format!("Found at least {lines} matches in {files}"),
        Some(lines) => format!("Found {lines} matches in {files}"),
        None => format!("Found {files}"),
    };
    let paths: Vec<_> = result.files.iter().map(|file| file.path.as_str()).collect();
    // Beside counts of matches, a bare number would read as one more.
    let remainder = if mode == OutputMode::Count { "the other files" } else { listing.remainder };
    Listing { notes: listing.notes.clone(), remainder, ..*listing }.render("files", none, &paths, |shown| {
        result.files[..shown].iter().fold(heading.clone(), |mut text, file| {
            let _ = write!(text, "\n{}", name(&file.path));
            let _ = file.count.map(|count| write!(text, ": {count}"));
            text
        })
    })
}

/// Each path once, then its lines once each: "Line N:" for a match and "Line N-" for context.
fn matches(total: &str, matches: &[GrepMatch], context: bool) -> String {
    let mut text = String::with_capacity(matches.iter().map(|found| found.path.len() + found.text.len() + 20).sum());
    text.extend(["Found ", total, " matches"]);
    for (index, file) in matches.chunk_by(|a, b| a.path == b.path).enumerate() {
        text.extend([if index == 0 { "\n" } else { "\n\n" }, &name(&file[0].path), ":"]);
        let mut lines = Lines { text: &mut text, last: 0, marks_gaps: false };
        lines.marks_gaps = context && file.iter().any(|found| found.before.is_some() || found.after.is_some());
        for (at, found) in file.iter().enumerate() {
            let [before, after] =
                [&found.before, &found.after].map(|side| side.as_deref().filter(|_| context).unwrap_or_default());
            for (number, line) in (found.line.saturating_sub(before.len() as u64)..).zip(before) {
                lines.push(number, "- ", line);
            }
            let mut end = found.line;
            for line in found.text.split('\n') {
                if lines.push(end, ": ", line) && found.truncated && end == found.line {
                    let _ = write!(lines.text, " [cut; match at column {}]", found.column);
                }
                end += 1;
            }
            // Where a long match was cut short, the numbers of the lines after it are not known.
            let after = if found.truncated && end > found.line + 1 { &[] } else { after };
            for (number, line) in (end..file.get(at + 1).map_or(u64::MAX, |next| next.line)).zip(after) {
                lines.push(number, "- ", line);
            }
        }
    }
    text
}

/// The lines of one file as they are printed.
struct Lines<'a> {
    text: &'a mut String,
    last: u64,
    marks_gaps: bool,
}

impl Lines<'_> {
    /// False for a line that has been printed already.
    fn push(&mut self, number: u64, mark: &str, line: &str) -> bool {
        if number <= self.last {
            return false;
        }
        if self.marks_gaps && self.last > 0 && self.last + 1 < number {
            self.text.push_str("\n  --");
        }
        self.last = number;
        self.text.extend(["\n  Line ", itoa::Buffer::new().format(number), mark, line]);
        true
    }
}
