//! Structural matches and rewrites as text.

use std::{fmt::Write, path::Path};

use super::{
    Budget, Text, name, remark,
    search::{Listed, Listing},
};
use crate::{
    ast::{AstEditResult, AstMatch, AstSearchResult, EditedFile, excerpt},
    page::counted,
    paths,
};

const MATCH_CHARS: usize = 160;
/// With `context`, a longer match shows only its start.
const MATCH_LINES: usize = 30;
const LINE_CHARS: usize = 500;
const REASONS: usize = 10;
const PLACES: usize = 20;

fn shown(directory: &Path, path: &str) -> String {
    name(&paths::shown(directory, Path::new(path))).into_owned()
}

fn clipped(line: &str) -> String {
    line.char_indices().nth(LINE_CHARS).map_or_else(|| line.into(), |(at, _)| format!("{}…", &line[..at]))
}

pub fn search(result: &AstSearchResult, directory: &Path, listing: &Listing) -> Listed {
    let paths: Vec<_> = result.matches.iter().map(|found| found.path.as_str()).collect();
    let entries: Vec<_> =
        result.matches.iter().take(listing.budget.lines).map(|found| entry(found, directory)).collect();
    let total =
        if result.page.total_is_exact { counted(result.page.total, "match") } else { listing.total() + " matches" };
    listing.render("matches", "No matches found", &paths, |shown| {
        format!("Found {total}\n{}", entries[..shown].join("\n"))
    })
}

fn entry(found: &AstMatch, directory: &Path) -> String {
    let mut text = format!("{}:{}:{}:", shown(directory, &found.path), found.line, found.column);
    let Some(context) = &found.context else {
        let last = found.end_line - usize::from(found.end_column == 1 && found.end_line > found.line);
        let extent = if last > found.line { format!(" [to line {last}]") } else { String::new() };
        return format!("{text} {}{extent}", excerpt(&found.text, MATCH_CHARS));
    };
    let first = found.line - context.before.len();
    let lines = [(&context.before, '-'), (&context.lines, ':'), (&context.after, '-')];
    for (number, (line, mark)) in
        (first..).zip(lines.into_iter().flat_map(|(lines, mark)| lines.iter().map(move |line| (line, mark))))
    {
        if mark == '-' || number < found.line + MATCH_LINES {
            let _ = write!(text, "\n  {number}{mark} {}", clipped(line));
        } else if number == found.line + MATCH_LINES {
            let _ = write!(text, "\n  … [to line {}]", found.line + context.lines.len() - 1);
        }
    }
    if found.column > LINE_CHARS {
        let _ = write!(text, "\n  The match: {}", excerpt(&found.text, MATCH_CHARS));
    }
    text
}

/// With `is_seen`, a preview has shown this very diff, so the files are only listed.
pub fn edit(result: &AstEditResult, is_seen: bool, directory: &Path, mut notes: Vec<String>, budget: Budget) -> String {
    let AstEditResult { files, skipped, .. } = result;
    notes.splice(0..0, reasons(result, directory));
    let what = format!("{} in {}", counted(result.replacements, "replacement"), counted(files.len(), "file"));
    let left =
        if skipped.is_empty() { String::new() } else { format!(", {} skipped", counted(skipped.len(), "match")) };
    let heading = match (files.is_empty(), result.applied) {
        (true, _) if skipped.is_empty() && result.notes.iter().all(|note| note.code != "unchanged") => {
            "No matches found, so 0 changed.".into()
        }
        (true, _) => format!("0 changed{left}. Nothing was written."),
        (false, true) => format!("Applied {what}{left}."),
        (false, false) => format!("Preview of {what}{left}. Nothing was written; repeat with apply: true to write."),
    };
    let diffs = |count: usize| {
        files[..count]
            .iter()
            .fold(String::new(), |all, file| all + "\n" + file.diff.replace("\r\n", "\n").trim_end_matches('\n'))
    };
    let text = |body: String, footer| Text { body, notes: notes.clone(), footer };
    let size: usize = files.iter().map(|file| file.diff.len()).sum();
    let fits =
        || size <= budget.bytes && budget.holds(&format!("{heading}{}\n\n{}", diffs(files.len()), notes.join("\n")));
    if files.is_empty() || (!is_seen && fits()) {
        return budget.fit(text(heading + &diffs(files.len()), None));
    }

    // The start of the first diff shows what the rewrite does, and the list where.
    let sample = Budget { lines: (budget.lines / 4).min(60), bytes: (budget.bytes / 4).min(4000) }
        .cut(&diffs(usize::from(!is_seen)));
    let summary = |file: &EditedFile| {
        let lines = |sign| file.diff.lines().skip(2).filter(|line| line.starts_with(sign)).count();
        format!("{}: {} (+{} -{})", shown(directory, &file.path), file.replacements, lines('+'), lines('-'))
    };
    let summaries: Vec<_> = files.iter().take(budget.lines).map(summary).collect();
    let advice = if result.applied { "" } else { " Narrow `paths` to see all of a part." };
    let page = |count: usize| {
        let more = if count < files.len() {
            format!("\n… and {}", counted(files.len() - count, "more file"))
        } else {
            String::new()
        };
        let body = format!("{heading}{sample}\n\nReplacements per file:\n{}{more}", summaries[..count].join("\n"));
        text(body, (!is_seen).then(|| remark(&format!("The diff is too large to show whole.{advice}"))))
    };
    budget.page(files.len(), page).0
}

/// One line for each reason, with the places it applies to.
fn reasons(result: &AstEditResult, directory: &Path) -> Vec<String> {
    let mut groups: Vec<(&str, Vec<String>)> = Vec::new();
    for skipped in &result.skipped {
        let place = format!("{}:{}", shown(directory, &skipped.path), skipped.line);
        let reason = if groups.len() < REASONS || groups.iter().any(|(known, _)| *known == skipped.reason) {
            &skipped.reason
        } else {
            "other reasons"
        };
        match groups.iter_mut().find(|(known, _)| *known == reason) {
            Some((_, places)) => places.push(place),
            None => groups.push((reason, vec![place])),
        }
    }
    let line = |(reason, places): (&str, Vec<String>)| {
        let rows: Vec<_> = places.iter().take(PLACES).map(String::as_str).collect();
        let more =
            if rows.len() < places.len() { format!(" and {} more", places.len() - rows.len()) } else { String::new() };
        remark(&format!("Skipped {}{more}: {reason}.", rows.join(", ")))
    };
    groups.into_iter().map(line).collect()
}
