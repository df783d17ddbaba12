//! Structural search: one page of matches, in path order.

use std::collections::BTreeMap;

use ast_grep_core::meta_var::MetaVariable;

use super::{
    explain,
    options::{AstMatch, AstSearchOptions, AstSearchResult, Context},
    scan::{File, Quota, scan},
    source::{Locator, Source, line_end, line_start},
    tree::Found,
};
use crate::{
    cancel::Cancel,
    error::{Error, Result},
    page::{self, Note},
};

const LIMIT: usize = 100;
const MAX_CONTEXT: usize = 1000;
/// Nested matches repeat each other's text, and each match in a minified file its one line.
const MAX_TEXT_BYTES: usize = 1 << 20;
const MAX_LINE_BYTES: usize = 2000;

pub fn search(options: &AstSearchOptions, cancel: &Cancel) -> Result<AstSearchResult> {
    if options.context > MAX_CONTEXT {
        return Err(Error::invalid_arg(format!("`context` goes up to {MAX_CONTEXT}. Use read for more.")));
    }
    let window = options.page.window(LIMIT);
    let quota = Quota { kept: window.0.end, counted: window.count_limit() };
    let describe = |file: &File| describe(file, options.context, cancel);
    let mut scanned = explain::find(&options.find, cancel, |query| scan(query, quota, cancel, describe))?;

    let (mut matches, mut later, mut seen) = (Vec::new(), Vec::new(), 0);
    for (found, count, described) in scanned.files {
        // A file cut short by the deadline ends the result.
        let is_cut = described.len() < count.min(window.0.end.saturating_sub(seen));
        let count = if is_cut { described.len() } else { count };
        matches.extend(
            described.into_iter().take(window.0.end.saturating_sub(seen)).skip(window.0.start.saturating_sub(seen)),
        );
        let beyond = (seen + count).saturating_sub(window.0.end.max(seen));
        later.extend((beyond > 0).then(|| (found.path_text(), beyond)));
        seen += count;
        if is_cut {
            scanned.timed_out = true;
            break;
        }
    }
    scanned.notes.splice(0..0, scanned.timed_out.then(|| Note::timed_out(cancel)));
    let mut page = window.bounded(seen, scanned.timed_out, scanned.notes);
    page.rest = page::rest(later.iter().map(|(path, count)| (path.as_str(), *count)));
    Ok(AstSearchResult { matches, page })
}

fn describe(file: &File, context: usize, cancel: &Cancel) -> Vec<AstMatch> {
    let File { source, units, .. } = file;
    let mut all: Vec<_> =
        units.iter().flat_map(|unit| unit.matches.iter().map(move |found| (unit.offset, found))).collect();
    all.sort_by_key(|(offset, (node, _))| offset + node.start());
    let path = file.found.path_text();
    let mut locator = Locator::new(&source.text);
    let mut matches = Vec::with_capacity(all.len());
    for (offset, (node, found)) in all {
        if matches.len() % 256 == 255 && cancel.is_stopped() {
            break;
        }
        let (start, end) = (offset + node.start(), offset + node.end());
        let ((line, column), (end_line, end_column)) = (locator.seek(start), locator.ahead(end));
        let mut truncated = false;
        let mut shown = |text: &str| {
            truncated |= text.len() > MAX_TEXT_BYTES;
            source.shown(&text[..text.floor_char_boundary(MAX_TEXT_BYTES)]).into_owned()
        };
        let (text, captures) = (shown(node.text()), captures(found, &mut shown));
        let context = (context > 0).then(|| Box::new(around(source, start, offset + node.trimmed().end, context)));
        matches.push(AstMatch {
            path: path.clone(),
            line,
            column,
            end_line,
            end_column,
            text,
            captures,
            truncated,
            context,
        });
    }
    matches
}

fn captures(found: &Found, shown: &mut impl FnMut(&str) -> String) -> BTreeMap<String, String> {
    let env = found.get_env();
    let capture = |variable: MetaVariable| {
        let text = shown(&String::from_utf8_lossy(env.get_var_bytes(&variable).unwrap_or_default()));
        let (MetaVariable::Capture(name, _) | MetaVariable::MultiCapture(name)) = variable else { return None };
        Some((name, text))
    };
    // ast-grep keeps the nodes that relations found under this name.
    let is_own = |variable: &MetaVariable| !matches!(variable, MetaVariable::MultiCapture(name) if name == "secondary");
    env.get_matched_variables().filter(is_own).filter_map(capture).collect()
}

fn around(source: &Source, start: usize, end: usize, count: usize) -> Context {
    let text = &*source.text;
    let (start, end) = (line_start(text, start), line_end(text, end.max(start)));
    let shown = |line: &str| match line.floor_char_boundary(MAX_LINE_BYTES) {
        kept if kept < line.len() => format!("{}…", source.shown(&line[..kept])),
        _ => source.shown(line).into(),
    };
    let mut before: Vec<_> = text[..start].lines().rev().take(count).map(shown).collect();
    before.reverse();
    let lines = text[start..end].trim_end_matches('\r').lines().map(shown).collect();
    Context { before, lines, after: text[end..].lines().skip(1).take(count).map(shown).collect() }
}
