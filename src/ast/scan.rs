//! Runs a query over the files in scope, and notes whatever it could not search or only nearly matched.

use std::{collections::BTreeMap, io, ops::Range, path::Path};

use bstr::ByteSlice;
use encoding_rs::{Encoding, UTF_8};

use super::{
    language::{self, Lang, Page, Wanted},
    query::{Miss, Query},
    source::{self, Locator, MAX_FILE_BYTES, Source},
    tree::{self, Document, MAX_DEPTH, Node, Trees, Unparsed},
};
use crate::{
    cancel::Cancel,
    error::{Error, Result},
    page::{Note, counted, listed},
    paths, text,
    workspace::{Choice, Found, Scope, Select, Skip},
};

/// A file with matches.
pub struct File<'f> {
    pub found: &'f Found,
    pub source: &'f Source<'f>,
    /// Those of its trees that have matches, in order. Only a page has more than one.
    pub units: Vec<Unit<'f>>,
    pub trees: &'f Trees,
}

pub struct Unit<'u> {
    pub document: &'u Document,
    /// Where its text starts in the file's.
    pub offset: usize,
    /// Outer ones first.
    pub matches: Vec<(Node<'u>, tree::Found<'u>)>,
}

/// How many matches are wanted: the first `kept` in full, and a count until it passes `counted`.
#[derive(Clone, Copy)]
pub struct Quota {
    pub kept: usize,
    pub counted: usize,
}

pub struct Scanned<T> {
    /// Each file with matches, their number and what was made of them.
    pub files: Vec<(Found, usize, T)>,
    pub total: usize,
    pub timed_out: bool,
    /// Some match is of a pattern with a syntax error.
    pub is_doubtful: bool,
    pub notes: Vec<Note>,
    /// Where code nearly matched, as `file:line`.
    pub misses: BTreeMap<Miss, Vec<String>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Trouble {
    Skipped(Skip),
    TooDeep,
    Stopped,
    Endless,
    /// It holds the pattern's text, but is in another language or none.
    Uncovered,
}

struct Outcome<T> {
    value: Option<T>,
    is_doubtful: bool,
    /// With their lines.
    misses: Vec<(usize, Miss)>,
    trouble: Option<Trouble>,
    /// It is not valid in its encoding, and that could hide or garble a match.
    is_garbled: bool,
}

struct Scan<'s> {
    query: &'s Query<'s>,
    encoding: &'static Encoding,
    is_ascii: bool,
    trees: Trees,
    cancel: &'s Cancel,
}

fn extension(name: &[u8]) -> Option<&[u8]> {
    name.rsplit_once_str(".").filter(|(stem, _)| !stem.is_empty()).map(|(_, extension)| extension)
}

pub fn scan<T: Send>(
    query: &Query,
    quota: Quota,
    cancel: &Cancel,
    visit: impl Fn(&File) -> T + Sync,
) -> Result<Scanned<T>> {
    let options = query.options;
    let encoding = text::encoding(options.encoding.as_deref())?;
    let is_ascii = [&options.pattern, &options.rule].into_iter().flatten().all(|text| text.is_ascii());
    let needs = query.needs();
    let name = |name: &[u8]| {
        let extension = extension(name);
        let is_taken =
            query.wanted.may_cover(extension) || is_watched(query, extension.and_then(language::from_extension));
        if is_taken { Choice::Take } else { Choice::Leave }
    };
    let select = Select {
        name: Some(&name),
        needs: (encoding == UTF_8).then_some(&needs),
        malformed: !is_ascii,
        max_size: Some(MAX_FILE_BYTES as u64),
        ..Select::default()
    };
    let mut scope = Scope::open(&options.scope, select, cancel)?;
    let scan = Scan { query, encoding, is_ascii, trees: Trees::new(options.scope.cache), cancel };
    let searched = scope.search(quota.counted, |found, before| {
        let mut outcome =
            Outcome { value: None, is_doubtful: false, misses: Vec::new(), trouble: None, is_garbled: false };
        let count = scan.file(found, quota.kept.saturating_sub(before), &mut outcome, &visit);
        outcome.trouble = count.err().or(outcome.trouble);
        (count.unwrap_or(0), outcome)
    })?;
    report(query, scope, searched)
}

/// Whether to say so when a file in this language, or in none, holds the pattern's text but is not searched.
fn is_watched(query: &Query, lang: Option<Lang>) -> bool {
    query.sketch.as_ref().is_some_and(|sketch| !sketch.words.is_empty())
        && lang.map_or(query.wanted == Wanted::All, |lang| query.wanted.is_near(lang))
}

impl Scan<'_> {
    fn file<T>(
        &self,
        found: &Found,
        keep: usize,
        outcome: &mut Outcome<T>,
        visit: &impl Fn(&File) -> T,
    ) -> Result<usize, Trouble> {
        let bytes = source::read(&found.path()).map_err(|cause| match cause.kind() {
            io::ErrorKind::FileTooLarge => Trouble::Skipped(Skip::TooLarge),
            _ => Trouble::Skipped(Skip::Unreadable),
        });
        if bytes.is_err() && !found.path().exists() {
            return Ok(0);
        }
        let bytes = bytes?;
        if text::Reader::new(&bytes[..bytes.len().min(8 << 10)], 0, self.encoding, text::LineEnds::Keep)
            .is_ok_and(|head| head.binary)
        {
            return Err(Trouble::Skipped(Skip::Binary));
        }
        let source = Source::new(&bytes, self.encoding);
        let mut misses = Vec::new();
        let mut documents = Vec::new();
        for (lang, range) in self.blocks(found, &source.text, &mut misses)? {
            let code = &source.text[range.clone()];
            let Some(program) = self.query.program_for(lang, code) else { continue };
            match self.trees.get(lang, code, |kind| program.wants(kind), self.cancel) {
                Ok(syntax) => {
                    documents.extend(syntax.map(|syntax| (Document::new(syntax, self.cancel), program, range.start)))
                }
                Err(Unparsed::Stopped) => return Err(Trouble::Stopped),
                Err(Unparsed::TooDeep) => outcome.trouble = Some(Trouble::TooDeep),
            }
        }
        let (mut units, mut count) = (Vec::new(), 0);
        outcome.is_garbled = source.is_malformed && !self.is_ascii;
        for (document, program, offset) in &documents {
            let mut matches = Vec::new();
            let near = program.run(document, self.query.sketch.as_ref(), |node, found| {
                outcome.is_garbled |=
                    source.is_malformed && source.shown(node.text()).contains(char::REPLACEMENT_CHARACTER);
                if matches.len() < keep {
                    matches.push((node, found));
                }
                outcome.is_doubtful |= program.is_flawed;
                count += 1;
            });
            if document.has_halted() {
                return Err(if self.cancel.is_stopped() { Trouble::Stopped } else { Trouble::Endless });
            }
            misses.extend(near.into_iter().map(|(at, miss)| (offset + at, miss)));
            units.extend((!matches.is_empty()).then_some(Unit { document, offset: *offset, matches }));
        }
        misses.sort();
        let mut locator = Locator::new(&source.text);
        outcome.misses = misses.into_iter().map(|(at, miss)| (locator.seek(at).0, miss)).collect();
        outcome.value = (count > 0).then(|| visit(&File { found, source: &source, units, trees: &self.trees }));
        Ok(count)
    }

    /// The parts of a file to parse, each with its language.
    fn blocks(
        &self,
        found: &Found,
        text: &str,
        misses: &mut Vec<(usize, Miss)>,
    ) -> Result<Vec<(Lang, Range<usize>)>, Trouble> {
        let Query { wanted, sketch, options, .. } = self.query;
        let own = wanted.of_file(extension(found.name()), text, options.scope.lenient);
        let lang = match (own, *wanted) {
            (Some(lang), _) if lang == Lang::Html || wanted.covers(lang) => lang,
            (None, Wanted::One(lang)) if found.named => lang,
            _ if found.named => return Err(Trouble::Uncovered),
            _ => {
                let has_text =
                    is_watched(self.query, own) && sketch.iter().any(|sketch| sketch.find(text).next().is_some());
                return if has_text { Err(Trouble::Uncovered) } else { Ok(Vec::new()) };
            }
        };
        let mut blocks = vec![(lang, 0..text.len())];
        if lang == Lang::Html {
            let Page { code, comments } = Page::new(text);
            blocks.extend(code);
            // Templates hold expressions too: `@click="save()"`.
            let is_component = !found.name().ends_with(b"ml") && !found.name().ends_with(b"htm");
            let is_script = || self.query.program(Lang::TypeScript).is_some_and(|program| !program.is_flawed);
            let sketch = sketch.iter().filter(|_| is_component && *wanted != Wanted::One(Lang::Html) && is_script());
            let others = || blocks[1..].iter().map(|(_, block)| block).chain(&comments);
            let is_markup = |found: &Range<usize>| others().all(|other| !other.contains(&found.start));
            misses.extend(
                sketch
                    .flat_map(|sketch| sketch.find(text))
                    .filter(is_markup)
                    .map(|found| (found.start, Miss::Unparsed)),
            );
        }
        blocks.retain(|(block, _)| wanted.covers(*block) || lang == Lang::Html && wanted.is_near(*block));
        Ok(blocks)
    }
}

fn report<T>(query: &Query, mut scope: Scope, searched: Vec<(Found, usize, Outcome<T>)>) -> Result<Scanned<T>> {
    let cwd = paths::cwd(query.options.scope.cwd.as_deref())?;
    let (files, notes, misses) = Default::default();
    let mut scanned =
        Scanned { files, total: 0, timed_out: scope.timed_out() || query.was_cut(), is_doubtful: false, notes, misses };
    let (mut deep, mut uncovered, mut garbled) = (Vec::new(), Vec::new(), Vec::new());
    for (found, count, outcome) in searched {
        let name = || paths::shown(&cwd, &found.path());
        match outcome.trouble {
            Some(Trouble::Skipped(why)) => scope.skip(found.clone(), why),
            Some(Trouble::TooDeep) => deep.push(name()),
            Some(Trouble::Uncovered) => uncovered.push(name()),
            Some(Trouble::Stopped) => scanned.timed_out = true,
            Some(Trouble::Endless) => {
                return Err(Error::invalid_pattern("Invalid `rule`: its utils refer to each other without end."));
            }
            None => {}
        }
        garbled.extend(outcome.is_garbled.then(name));
        for (line, miss) in outcome.misses {
            scanned.misses.entry(miss).or_default().push(format!("{}:{line}", name()));
        }
        scanned.total += count;
        scanned.is_doubtful |= outcome.is_doubtful;
        scanned.files.extend(outcome.value.map(|value| (found, count, value)));
    }

    // The scope's own notes on these would name every image and archive that was only looked at for the pattern's text.
    let code = |why| -> Vec<_> {
        let is_code = |name: &String| {
            let extension = Path::new(name).extension().map(|extension| extension.as_encoded_bytes());
            extension.is_some_and(|known| language::from_extension(known).is_some())
                && query.wanted.may_cover(extension)
        };
        let is_named = |name: &String| query.options.scope.paths.iter().any(|path| path.ends_with(name.as_str()));
        scope.skipped(why).filter(|name| is_code(name) || is_named(name)).collect()
    };
    scanned.notes = scope.notes(scanned.total == 0 && !scanned.timed_out);
    scanned.notes.retain(|note| !["too-large", "binary"].contains(&note.code));
    let uncovered_why = match query.wanted {
        Wanted::All => "in no supported language, not searched. Use grep, or name one in `paths` with a `lang`",
        _ => "in another language than `lang`, not searched. Leave `lang` out",
    };
    for (code, names, what) in [
        ("too-large", code(Skip::TooLarge), format!("over {} MiB, not searched. Use grep", MAX_FILE_BYTES >> 20)),
        ("binary", code(Skip::Binary), "binary, not searched".into()),
        ("too-deep", deep, format!("nested over {MAX_DEPTH} levels deep, not searched. Use grep")),
        ("language", uncovered, format!("that may match, {uncovered_why}")),
        ("encoding", garbled, "not valid UTF-8, so text outside ASCII is garbled. Set `encoding`".into()),
    ] {
        if !names.is_empty() {
            let message = format!("{} {what}: {}.", counted(names.len(), "file"), listed(names.iter()));
            scanned.notes.push(Note::new(code, message));
        }
    }
    Ok(scanned)
}
