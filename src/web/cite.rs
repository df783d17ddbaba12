//! Writes `[N]` markers into an answer: for the provider's citations, and in place of the links in the text.

use std::{fmt::Write, ops::Range, sync::LazyLock};

use linkify::{LinkFinder, LinkKind};
use pulldown_cmark::{Event, LinkType, Parser, Tag, TagEnd};
use regex::Regex;

use super::sources::{Id, Sources};

/// A provider's word that the bytes `span` of the text rest on a page.
pub struct Citation {
    pub span: Range<usize>,
    pub source: Id,
}

/// A stretch of the text that a marker must not split.
struct Atom {
    span: Range<usize>,
    kind: Kind,
}

enum Kind {
    /// Left as it is.
    Verbatim,
    CodeBlock,
    /// Replaced by `label` and a marker.
    Link {
        source: Id,
        label: Range<usize>,
    },
    /// `[3]` as the model wrote it, which would pass for one of our markers.
    Number,
}

pub fn mark(text: &str, citations: &[Citation], sources: &mut Sources) -> String {
    let atoms = atoms(text, sources);
    let mut marks: Vec<_> = citations.iter().filter_map(|citation| place(text, &atoms, citation)).collect();
    marks.sort_by_key(|&(at, _)| at);
    let mut marks = marks.into_iter().peekable();
    let mut out = Writer { text: String::with_capacity(text.len()), sources, run: Vec::new(), after_block: false };
    let mut done = 0;
    let end = Atom { span: text.len()..text.len(), kind: Kind::Verbatim };
    for Atom { span, kind } in atoms.iter().chain([&end]) {
        while let Some((at, source)) = marks.next_if(|&(at, _)| at <= span.start) {
            out.push(&text[done..at]);
            out.marker(source);
            done = at;
        }
        out.push(&text[done..span.start]);
        match kind {
            Kind::Verbatim | Kind::CodeBlock => out.push(&text[span.clone()]),
            Kind::Number => out.push(&format!("\\{}\\]", &text[span.start..span.end - 1])),
            Kind::Link { source, label } => {
                out.push(&text[label.clone()]);
                out.marker(*source);
            }
        }
        out.after_block = matches!(kind, Kind::CodeBlock);
        done = span.end;
    }
    out.text
}

/// Where a citation's marker goes: after its last word, and outside any atom. `None` if a link stands for it.
fn place(text: &str, atoms: &[Atom], Citation { span, source }: &Citation) -> Option<(usize, Id)> {
    let end = span.start + text.get(span.clone())?.trim_end().len();
    let before = &atoms[..atoms.partition_point(|atom| atom.span.start < end)];
    // OpenAI's spans cover the link itself. Only the last few atoms can be that link.
    let mut covered = before.iter().rev().take(8).take_while(|atom| atom.span.end > span.start);
    if covered.any(|atom| matches!(atom.kind, Kind::Link { source: linked, .. } if linked == *source)) {
        return None;
    }
    Some((before.last().map_or(end, |atom| atom.span.end.max(end)), *source))
}

struct Writer<'a> {
    text: String,
    sources: &'a mut Sources,
    /// The sources of the markers that end the text so far.
    run: Vec<Id>,
    after_block: bool,
}

impl Writer<'_> {
    fn push(&mut self, text: &str) {
        if !text.is_empty() {
            self.text.push_str(text);
            self.run.clear();
            self.after_block = false;
        }
    }

    fn marker(&mut self, source: Id) {
        if self.run.iter().rev().take(64).any(|&earlier| earlier == source) {
            return;
        }
        if self.run.is_empty() {
            if self.after_block {
                self.text.push('\n');
            } else if self.text.ends_with(would_absorb) {
                self.text.push(' ');
            }
        }
        self.run.push(source);
        let _ = write!(self.text, "[{}]", self.sources.number(source));
    }
}

/// Whether `[1]` right after `c` would read as part of code or of a URL, as in `argv[1]`.
fn would_absorb(c: char) -> bool {
    c.is_ascii_alphanumeric() || "_*)]`/=-\\".contains(c)
}

/// In order, and without overlaps.
fn atoms(text: &str, sources: &mut Sources) -> Vec<Atom> {
    let mut atoms = Vec::new();
    let mut done = 0;
    for atom in markdown_atoms(text, sources) {
        if atom.span.start >= done {
            prose_atoms(text, done..atom.span.start, sources, &mut atoms);
            done = atom.span.end;
            atoms.push(atom);
        }
    }
    prose_atoms(text, done..text.len(), sources, &mut atoms);
    absorb_parentheses(text, &mut atoms);
    atoms
}

fn markdown_atoms(text: &str, sources: &mut Sources) -> Vec<Atom> {
    let mut atoms = Vec::new();
    let mut events = Parser::new(text).into_offset_iter();
    while let Some((event, mut span)) = events.next() {
        let kind = match event {
            Event::Code(_) | Event::Start(Tag::Image { .. }) => Kind::Verbatim,
            Event::Start(Tag::CodeBlock(_)) => {
                span.end = span.start + text[span.clone()].trim_end().len();
                Kind::CodeBlock
            }
            Event::Start(Tag::Link { dest_url, link_type, .. }) => {
                let inside = events.by_ref().take_while(|(event, _)| *event != Event::End(TagEnd::Link));
                let label_end = inside.map(|(_, inner)| inner.end).max().unwrap_or(0).max(span.start + 1);
                let label = match link_type {
                    LinkType::Autolink => span.clone(),
                    _ if is_bare_label(&text[span.start + 1..label_end]) => 0..0,
                    _ => span.start + 1..label_end,
                };
                link(&dest_url, label, sources)
            }
            _ => continue,
        };
        atoms.push(Atom { span, kind });
    }
    atoms
}

fn prose_atoms(text: &str, within: Range<usize>, sources: &mut Sources, atoms: &mut Vec<Atom>) {
    static NUMBER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(\[[0-9]{1,3}\])+").expect("a valid pattern"));
    let mut finder = LinkFinder::new();
    finder.kinds(&[LinkKind::Url]);
    for piece in finder.spans(&text[within.clone()]) {
        let start = within.start + piece.start();
        if piece.kind().is_some() {
            // Chinese and Japanese put no space after a URL.
            let url = piece.as_str().split(['。', '、', '，', '；', '（', '）', '」']).next().unwrap_or_default();
            let span = start..start + url.len();
            atoms.push(Atom { kind: link(url, span.clone(), sources), span });
            continue;
        }
        for run in NUMBER.find_iter(piece.as_str()) {
            let mut at = start + run.start();
            // `argv[1]` is code even without backticks.
            if !text[..at].ends_with(|c: char| c.is_ascii_alphabetic() || c == '_') {
                for number in run.as_str().split_inclusive(']') {
                    atoms.push(Atom { span: at..at + number.len(), kind: Kind::Number });
                    at += number.len();
                }
            }
        }
    }
}

fn link(url: &str, label: Range<usize>, sources: &mut Sources) -> Kind {
    let is_local = url::Url::parse(url).is_ok_and(|url| matches!(url.host_str(), Some("localhost" | "127.0.0.1")));
    let source = if is_local { None } else { sources.add(url) };
    source.map_or(Kind::Verbatim, |source| Kind::Link { source, label })
}

/// Whether a label is only a footnote number, as in xAI's `[[1]](url)`, or is missing.
fn is_bare_label(label: &str) -> bool {
    let number = label.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
    label.is_empty() || number.is_some_and(|digits| digits.parse::<u16>().is_ok())
}

/// Reduces OpenAI's `([site](url), [site](url))` to its markers.
fn absorb_parentheses(text: &str, atoms: &mut [Atom]) {
    let is_site = |atom: &Atom| match &atom.kind {
        Kind::Link { label, .. } if label.start > atom.span.start => {
            let site = text[label.clone()].trim_start_matches("www.");
            site.contains('.') && text[label.end..atom.span.end].contains(site)
        }
        Kind::Link { label, .. } => label.is_empty(),
        _ => false,
    };
    let joined = |a: &Atom, b: &Atom| {
        is_site(a) && is_site(b) && text[a.span.end..b.span.start].trim_matches([',', ';', ' ']).is_empty()
    };
    for group in atoms.chunk_by_mut(joined) {
        let (start, end) = (group[0].span.start, group[group.len() - 1].span.end);
        if !(is_site(&group[0]) && text[..start].ends_with('(') && text[end..].starts_with(')')) {
            continue;
        }
        let mut from = start - 1;
        for atom in group.iter_mut() {
            atom.span = from..atom.span.end + usize::from(atom.span.end == end);
            from = atom.span.end;
            if let Kind::Link { label, .. } = &mut atom.kind {
                *label = 0..0;
            }
        }
    }
}
