//! One reading of a pattern, checked and compiled.

use std::sync::OnceLock;

use bstr::ByteSlice;
use grep_matcher::Matcher;
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use regex_syntax::{
    ParserBuilder,
    hir::{Class, Hir, HirKind, Look},
};

use super::{Case, GrepOptions, lazy::Lazy, pcre};
use crate::{
    error::{Error, Result},
    workspace::Needs,
};

const COMPILED_BYTES: usize = 24 << 20;
/// For each thread's lazily built automaton.
const CACHE_BYTES: usize = 16 << 20;

#[derive(Clone, PartialEq, Eq)]
pub struct Spec {
    pub regex: String,
    pub case: Case,
    pub word: bool,
    pub multiline: bool,
    pub dot_all: bool,
    pub pcre2: bool,
}

impl Spec {
    pub fn new(regex: String, options: &GrepOptions) -> Self {
        let GrepOptions { case, word, multiline, dot_all, .. } = *options;
        Self {
            pcre2: options.pcre2 || pcre::is_needed(&regex),
            regex,
            case,
            word,
            multiline: multiline || dot_all,
            dot_all,
        }
    }

    /// A regex in the default syntax that matches at least what this one does.
    pub fn superset(&self) -> Option<String> {
        if self.pcre2 { pcre::relax(&self.regex) } else { Some(self.regex.clone()) }
    }

    /// With `any_case`, it also holds for this pattern when case is ignored.
    pub fn needs(&self, any_case: bool) -> Needs {
        // Filters know a file with its line ends unified.
        let Some(regex) = self.superset().filter(|_| !self.has_cr()) else { return Needs::default() };
        let Ok(exact) = parse(&regex, false) else { return Needs::default() };
        let is_plain = matches!(exact.kind(), HirKind::Literal(text) if text.0.is_ascii());
        let folded = (!is_plain && (any_case || self.case != Case::Sensitive))
            .then(|| parse(&regex, true).map_or_else(|_| Needs::default(), |folded| Needs::regex(&folded)));
        Needs::any([Needs::regex(&exact)].into_iter().chain(folded))
    }

    /// It tells a carriage return from a line end, so files keep theirs. `\r?\n` and `[^\r\n]` do not.
    pub fn has_cr(&self) -> bool {
        let spellings = ["\r", r"\r", r"\x0d", r"\x0D", r"\x{d}", r"\x{D}", r"\x{0d}", r"\x{0D}", r"\u000d", r"\u000D"];
        let is_spelled = spellings.iter().any(|cr| {
            let mut found = self.regex.match_indices(cr);
            found.any(|(at, _)| !self.regex[at + cr.len()..].starts_with(['?', '*']) && !is_escaped(&self.regex, at))
        });
        // What a look-around asks for counts too.
        let grouped = || {
            ["(?=", "(?!", "(?<=", "(?<!"].iter().fold(self.regex.clone(), |regex, opener| regex.replace(opener, "(?:"))
        };
        is_spelled
            && (parse(&grouped(), false).ok().or_else(|| parse(&self.superset()?, false).ok()))
                .is_none_or(|hir| spells(&hir, b'\r') || shuns_cr(&hir))
    }

    /// It asserts the start or end of the whole text, which a search line by line takes for those of a line.
    pub fn has_text_anchor(&self) -> bool {
        parse(&self.regex, false).is_ok_and(|hir| hir.properties().look_set().contains_anchor_haystack())
    }

    /// It spells out a line end, which no single line can hold.
    pub fn has_newline(&self) -> bool {
        self.superset().and_then(|regex| parse(&regex, false).ok()).is_some_and(|hir| spells(&hir, b'\n'))
    }

    fn regex(&self, unicode: bool) -> Result<Regex> {
        let lazy = || {
            let mut parser = ParserBuilder::new();
            parser.utf8(false).multi_line(true).unicode(unicode).case_insensitive(self.case == Case::Insensitive);
            let hir = parser.build().parse(&self.regex).ok().filter(|hir| !spells(hir, b'\n'))?;
            let edges = match unicode {
                true => [Look::WordStartHalfUnicode, Look::WordEndHalfUnicode],
                false => [Look::WordStartHalfAscii, Look::WordEndHalfAscii],
            };
            // With no literal to skip to, a small whole automaton repays the time it takes.
            Lazy::new(hir, self.word.then_some(edges), COMPILED_BYTES, CACHE_BYTES)
                .filter(|lazy| unicode || lazy.is_accelerated())
        };
        let lazy = (!self.multiline && self.case != Case::Smart).then(lazy).flatten();
        lazy.map_or_else(|| self.build(&self.regex, unicode).map(Regex::Eager), |lazy| Ok(Regex::Lazy(lazy)))
    }

    fn build(&self, regex: &str, unicode: bool) -> Result<RegexMatcher> {
        let mut builder = RegexMatcherBuilder::new();
        builder
            .unicode(unicode)
            .multi_line(true)
            .case_insensitive(self.case == Case::Insensitive)
            .case_smart(self.case == Case::Smart)
            .word(self.word)
            .dot_matches_new_line(self.dot_all)
            .line_terminator((!self.multiline).then_some(b'\n'))
            .size_limit(COMPILED_BYTES)
            .dfa_size_limit(CACHE_BYTES);
        builder.build(regex).map_err(|cause| match cause.kind() {
            grep_regex::ErrorKind::NotAllowed(_) => needs_multiline(),
            _ => {
                Error::invalid_pattern(format!("Invalid regex: {cause}. Use smaller repetition counts or fewer words."))
            }
        })
    }
}

fn is_escaped(regex: &str, at: usize) -> bool {
    regex[..at].bytes().rev().take_while(|&byte| byte == b'\\').count() % 2 == 1
}

fn parse(regex: &str, ignore_case: bool) -> Result<Hir, Box<regex_syntax::Error>> {
    ParserBuilder::new()
        .utf8(false)
        .multi_line(true)
        .case_insensitive(ignore_case)
        .build()
        .parse(regex)
        .map_err(Box::new)
}

fn spells(hir: &Hir, byte: u8) -> bool {
    match hir.kind() {
        HirKind::Literal(text) => text.0.contains(&byte),
        kind => kind.subs().iter().any(|sub| spells(sub, byte)),
    }
}

/// It has a class such as `[^\r]`, which takes a line end and no carriage return.
fn shuns_cr(hir: &Hir) -> bool {
    match hir.kind() {
        HirKind::Class(Class::Unicode(class)) => {
            let has = |c| class.iter().any(|range| (range.start()..=range.end()).contains(&c));
            has('\n') && has(char::MAX) && !has('\r')
        }
        kind => kind.subs().iter().any(shuns_cr),
    }
}

/// Roughly how many states it compiles to, counting a class as one.
fn size(hir: &Hir) -> usize {
    let inner = hir.kind().subs().iter().map(size).fold(1, usize::saturating_add);
    match hir.kind() {
        HirKind::Repetition(repeat) => inner.saturating_mul(repeat.max.unwrap_or(repeat.min).max(1) as usize),
        _ => inner,
    }
}

fn needs_multiline() -> Error {
    Error::invalid_pattern("The pattern holds a line end, which no single line can match. Use `multiline: true`.")
}

pub struct Pattern {
    pub spec: Spec,
    pub keeps_cr: bool,
    pub engine: Engine,
}

pub enum Engine {
    Default(Box<Regexes>),
    Pcre2(Box<pcre::Compiled>),
}

pub enum Regex {
    Lazy(Lazy),
    Eager(RegexMatcher),
}

impl Regex {
    pub fn may_match(&self, text: &[u8]) -> bool {
        match self {
            Self::Lazy(matcher) => matches!(matcher.find_candidate_line(text), Ok(Some(_))),
            Self::Eager(matcher) => matches!(matcher.find_candidate_line(text), Ok(Some(_))),
        }
    }
}

pub struct Regexes {
    /// For ASCII text, where it gives the same answers, compiles far sooner and has no slow word boundary.
    ascii: Option<Regex>,
    unicode: OnceLock<Result<Regex>>,
    needs: OnceLock<Needs>,
}

impl Pattern {
    pub fn compile(spec: Spec) -> Result<Self> {
        let engine = if spec.pcre2 {
            if !spec.multiline && spec.has_newline() {
                return Err(needs_multiline());
            }
            let wide = Spec {
                word: false,
                case: if spec.case == Case::Sensitive { spec.case } else { Case::Insensitive },
                ..spec.clone()
            };
            let candidates = spec.superset().and_then(|regex| wide.build(&regex, true).ok());
            Engine::Pcre2(Box::new(pcre::Compiled::new(&spec, candidates)?))
        } else {
            // The builder wraps the pattern in a group, which would hide a stray parenthesis.
            let hir = parse(&spec.regex, false).map_err(|cause| invalid(&cause))?;
            let regex = &spec.regex;
            let is_ascii = regex.is_ascii()
                && !["\\x", "\\u", "\\U", "\\p", "\\P", "(?"]
                    .iter()
                    .any(|wide| regex.replace("(?:", "").replace("(?i", "").contains(wide));
            let differs = !matches!(hir.kind(), HirKind::Literal(_)) || spec.word || spec.case != Case::Sensitive;
            // A large one is compiled now, so that whether it fails does not depend on the files it meets.
            let ascii = (is_ascii && differs && size(&hir) < 200).then(|| spec.regex(false).ok()).flatten();
            let unicode = if ascii.is_some() { OnceLock::new() } else { Ok(spec.regex(true)?).into() };
            Engine::Default(Box::new(Regexes { ascii, unicode, needs: OnceLock::new() }))
        };
        Ok(Self { keeps_cr: spec.has_cr(), spec, engine })
    }
}

impl Regexes {
    pub fn for_text(&self, spec: &Spec, text: &[u8], is_ascii: &dyn Fn() -> bool) -> Result<&Regex> {
        match &self.ascii {
            Some(ascii) if is_ascii() || self.only_ascii_matters(spec, text) => Ok(ascii),
            _ => self.unicode.get_or_init(|| spec.regex(true)).as_ref().map_err(Error::clone),
        }
    }

    /// Source often has a few other lines, a name or a dash in a comment, that lack the pattern's words anyway.
    fn only_ascii_matters(&self, spec: &Spec, mut text: &[u8]) -> bool {
        if spec.multiline || self.unicode.get().is_some() {
            return false;
        }
        let needs = self.needs.get_or_init(|| spec.needs(false));
        for _ in 0..32 {
            let Some(at) = text.find_non_ascii_byte() else { return true };
            let start = text[..at].rfind_byte(b'\n').map_or(0, |end| end + 1);
            let end = text[at..].find_byte(b'\n').map_or(text.len(), |end| at + end);
            if end - start > 1000 || needs.are_met_by(&text[start..end]) {
                break;
            }
            text = &text[end..];
        }
        false
    }
}

fn invalid(cause: &regex_syntax::Error) -> Error {
    let (what, span) = match cause {
        regex_syntax::Error::Parse(cause) => (cause.kind().to_string(), cause.span()),
        regex_syntax::Error::Translate(cause) => (cause.kind().to_string(), cause.span()),
        _ => return Error::invalid_pattern(format!("Invalid regex: {cause}")),
    };
    let column = span.start.column;
    Error::invalid_pattern(format!(
        "Invalid regex: {what} at column {column}. Escape it with \\, or use `literal: true`."
    ))
}
