//! Says what a query missed, and when it found nothing, what would have worked.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::json;

use super::{
    language,
    options::AstOptions,
    query::{Miss, Query, likeness},
    scan::{File, Quota, Scanned, scan},
    source::{Locator, excerpt},
};
use crate::{
    cancel::Cancel,
    error::Result,
    page::{Note, counted, listed},
    paths,
};

/// How far a correction's hits are counted, and how many uses of a word are compared with the pattern.
const COUNTED: usize = 1000;
const COMPARED: usize = 400;

/// Gives `run` the query, and then another reading of it if that alone has matches.
pub fn find<T>(
    options: &AstOptions,
    cancel: &Cancel,
    run: impl Fn(&Query) -> Result<Scanned<T>>,
) -> Result<Scanned<T>> {
    let query = Query::new(options, cancel)?;
    let mut scanned = run(&query)?;
    if scanned.total == 0 && !scanned.timed_out {
        let readings = scanned.misses.iter().filter_map(|(miss, places)| match miss {
            Miss::Reading(kind) => Some((places.len(), *kind)),
            _ => None,
        });
        if let Some((_, kind)) = readings.max() {
            let options = AstOptions { selector: Some(kind.into()), ..options.clone() };
            let mut misses = std::mem::take(&mut scanned.misses);
            misses.retain(|miss, _| matches!(miss, Miss::Reading(other) if *other != kind));
            scanned = run(&Query::new(&options, cancel)?)?;
            scanned.misses.extend(misses);
            scanned
                .notes
                .insert(0, Note::new("pattern-repaired", format!("Read the pattern as a node of the kind {kind}.")));
        } else if let Some(note) = options.scope.lenient.then(|| correction(&query, cancel)).flatten() {
            scanned.notes.insert(0, note);
        } else if let Some(error) = query.error() {
            return Err(error);
        } else if options.scope.lenient && scanned.misses.is_empty() {
            scanned.notes.splice(0..0, nearest(&query, cancel).into_iter().chain(invalid(&query)));
        }
    } else if scanned.is_doubtful {
        let message = "The pattern has a syntax error, so it may match too much or too little.";
        scanned.notes.push(Note::new("pattern-error", message));
        scanned.notes.extend(options.scope.lenient.then(|| correction(&query, cancel)).flatten());
    }
    let notes = near_misses(&scanned);
    scanned.notes.splice(0..0, notes);
    Ok(scanned)
}

fn near_misses<T>(scanned: &Scanned<T>) -> Vec<Note> {
    let (mut notes, mut loose, mut kinds, mut differences) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for (miss, places) in &scanned.misses {
        let (count, names) = (counted(places.len(), "more place"), listed(places.iter()));
        let message = match miss {
            Miss::Loose { kind, difference } => {
                loose.extend(places);
                kinds.push(*kind);
                differences.push(*difference);
                continue;
            }
            Miss::Reading(kind) => format!("With `selector: \"{kind}\"` the pattern matches {count}: {names}."),
            Miss::Unparsed => format!(
                "{count} may match in a macro, a template or code with syntax errors, which is not parsed: {names}. \
                 Use grep."
            ),
        };
        notes.push(Note::new("near-miss", message));
    }
    if !loose.is_empty() {
        kinds.dedup();
        differences.sort_unstable();
        differences.dedup();
        let message = format!(
            "{} nearly matched, differing in {}: {}. Spell that in the pattern, or use a `rule` with kind: {}.",
            counted(loose.len(), "more place"),
            listed(differences.iter()),
            listed(loose.iter()),
            kinds.join(", "),
        );
        notes.insert(0, Note::new("near-miss", message));
    }
    notes
}

fn invalid(query: &Query) -> Option<Note> {
    let langs = query.invalid().map(|(lang, _)| lang).filter(|lang| !language::is_data(*lang));
    let names: Vec<_> = langs.map(language::name).collect();
    (!names.is_empty()).then(|| Note::new("pattern-error", format!("The query is not valid {}.", listed(names.iter()))))
}

/// The first likely correction that has matches.
fn correction(query: &Query, cancel: &Cancel) -> Option<Note> {
    let options = query.options;
    let guesses = match (&query.rule, &options.pattern) {
        (Some(rule), _) => {
            let say = "With stopBy: end in each inside, has, follows and precedes, it".to_owned();
            Vec::from_iter(rule.unbounded().map(|rule| (say, None, Some(rule))))
        }
        (None, pattern) => guesses(pattern.as_deref()?.trim()),
    };
    guesses.into_iter().find_map(|(say, pattern, rule)| {
        let selector = options.selector.clone().filter(|_| pattern.is_some());
        let options = AstOptions { pattern, rule, selector, ..options.clone() };
        let query = Query::new(&options, cancel).ok()?;
        let Scanned { total, is_doubtful, .. } =
            scan(&query, Quota { kept: 0, counted: COUNTED }, cancel, |_| ()).ok()?;
        let count = counted(total.min(COUNTED), "match") + if total > COUNTED { " or more" } else { "" };
        (total > 0 && !is_doubtful).then(|| Note::new("correction", format!("{say} has {count}.")))
    })
}

/// What the writer of a pattern may have meant: how to say it, and the pattern and rule to try.
fn guesses(given: &str) -> Vec<(String, Option<String>, Option<String>)> {
    static REGEXES: LazyLock<[Regex; 4]> = LazyLock::new(|| {
        [
            r"(?-u)\$+\.\.\.(\w*)|\$+(\w+)\.\.\.|\$\{(\w+)\}|(\$+)(\w+)|(\\s[*+]|\\b)|(\\w[*+])|\\([().\[\]{}])|\.\.\.|\.[*+]\??|\(\*\)",
            r"(?-u)(\w*)(?:\$([A-Z_][A-Z0-9_]*)|\$\$\$|\*)([a-z]\w*)?",
            r"(?-u)\(\$([A-Z_][A-Z0-9_]*)?\)|\(\)",
            r"\\?\|+",
        ]
        .map(|source| Regex::new(source).expect("valid"))
    });
    let [foreign, partial, one_argument, bar] = &*REGEXES;
    let native = foreign.replace_all(given, |found: &Captures| {
        let upper = |group: usize| found.get(group).map(|name| name.as_str().to_ascii_uppercase());
        let numbered = |name: String| if name.starts_with(char::is_numeric) { format!("V{name}") } else { name };
        let many = upper(1).or(upper(2)).map(|name| format!("$$${name}"));
        let one = upper(3).or(upper(5)).map(|name| {
            format!("{}{}", if upper(4).is_some_and(|sigils| sigils.len() > 1) { "$$$" } else { "$" }, numbered(name))
        });
        let other = found.get(6).map(|_| String::new()).or(found.get(7).map(|_| "$_".into())).or(upper(8));
        many.or(one).or(other).unwrap_or_else(|| if &found[0] == "(*)" { "($$$)" } else { "$$$" }.into())
    });
    let mut guesses = Vec::new();
    let mut try_pattern = |why: &str, pattern: String| {
        if pattern != given {
            guesses.push((format!("{why}: the pattern `{pattern}`"), Some(pattern), None));
        }
    };
    try_pattern("A pattern is code, with $A in capitals for one node and $$$ for any number", native.to_string());
    let any_arguments = one_argument
        .replace_all(&native, |found: &Captures| format!("($$${})", found.get(1).map_or("", |name| name.as_str())));
    if any_arguments != native {
        try_pattern("$A is exactly one node, and $$$ any number", any_arguments.into());
    }
    let ends: &[&str] = match native.chars().next_back() {
        Some(':') => &[" $$$"],
        Some('{') => &[" $$$ }"],
        Some('(') => &["$$$)", "$$$) { $$$ }", "$$$): $$$"],
        Some(')') if native.contains(' ') => &[" { $$$ }", ": $$$"],
        Some(c) if c.is_alphanumeric() && native.contains(' ') => &[" { $$$ }", "($$$) { $$$ }", ": $$$", "($$$): $$$"],
        _ => &[],
    };
    ends.iter().for_each(|end| try_pattern("A pattern is a whole node, its body included", format!("{native}{end}")));
    if let Some(bare) = native.strip_suffix(';') {
        try_pattern("The code has no semicolon there", bare.into());
    }

    if let Some(found) = partial.captures_iter(&native).find(|found| !found[1].is_empty() || found.get(3).is_some()) {
        let name = found.get(2).map(|name| name.as_str()).filter(|name| !name.starts_with('_')).unwrap_or("NAME");
        let pattern = native.replacen(&found[0], &format!("${name}"), 1);
        let regex = format!("^{}.*{}$", &found[1], found.get(3).map_or("", |end| end.as_str()));
        let rule = format!("constraints: {{{name}: {{regex: '{}'}}}}", regex.replace(".*$", "").replace("^.*", ""));
        let say = format!(
            "A metavariable is a whole node, never part of a name: the pattern `{pattern}` with the rule `{rule}`"
        );
        guesses.push((say, Some(pattern), Some(rule)));
    }
    let branches: Vec<_> = bar.split(&native).map(|branch| json!({ "pattern": branch.trim() })).collect();
    if branches.len() > 1 && !native.contains("||") {
        let rule = format!("any: {}", json!(branches));
        guesses.push((format!("A pattern has no alternatives: the rule `{rule}`"), None, Some(rule)));
    }
    guesses
}

/// The node most like the pattern among those around its words, or the word that no code has.
fn nearest(query: &Query, cancel: &Cancel) -> Option<Note> {
    let mut words =
        query.sketch.as_ref().filter(|_| query.rule.is_none() && query.options.selector.is_none())?.words.clone();
    words.sort_by_key(|word| std::cmp::Reverse(word.len()));
    words.dedup();
    let cwd = paths::cwd(query.options.scope.cwd.as_deref()).ok()?;
    let mut best: Option<(usize, String)> = None;
    for word in words.iter().take(3) {
        let rule = json!({ "regex": format!("^{word}$") }).to_string();
        let options = AstOptions { pattern: None, rule: Some(rule), ..query.options.clone() };
        let compare = |file: &File| {
            let nodes =
                file.units.iter().flat_map(|unit| unit.matches.iter().map(move |(node, _)| (unit.offset, *node)));
            let around = nodes.flat_map(|(offset, node)| {
                node.ancestors().take(6).map(move |outer| (offset, outer, outer.text() != word))
            });
            let scored = around.filter(|(_, node, is_more)| *is_more && node.id > 0).filter_map(|(offset, node, _)| {
                let reading = query.program(node.syntax.lang)?.own.first()?;
                Some((likeness(&reading.pattern.node, node), offset, node, reading.node().kind_name()))
            });
            let (score, offset, node, kind) = scored.reduce(|best, next| if next.0 > best.0 { next } else { best })?;
            let place = format!(
                "{}:{}",
                paths::shown(&cwd, &file.found.path()),
                Locator::new(&file.source.text).seek(offset + node.start()).0
            );
            let kinds = if kind == node.kind_name() {
                String::new()
            } else {
                format!(" It is a {}; the pattern is a {kind}.", node.kind_name())
            };
            Some((
                score,
                format!("The nearest code is at {place}: `{}`.{kinds}", file.source.shown(&excerpt(node.text(), 100))),
            ))
        };
        let quota = Quota { kept: usize::MAX, counted: COMPARED };
        let scanned = scan(&Query::new(&options, cancel).ok()?, quota, cancel, compare)
            .ok()
            .filter(|scanned| !scanned.timed_out)?;
        let is_name =
            !query.options.pattern.as_ref()?.contains(['"', '\'', '`', '/', '#', '-', '$']) || words.len() == 1;
        if scanned.total == 0 && is_name {
            return Some(Note::new("nearest", format!("No searched code has the name {word}.")));
        }
        let found = scanned.files.into_iter().filter_map(|(.., found)| found);
        best = best.into_iter().chain(found).reduce(|best, next| if next.0 > best.0 { next } else { best });
    }
    best.map(|(_, message)| Note::new("nearest", message))
}
