//! A matcher for single lines that costs little to build.
//!
//! grep-regex works out a whole automaton before it searches, which takes from 0.3 to 30 ms: longer than a warm search.
//! This one builds only the states that the text leads to.

use grep_matcher::{LineMatchKind, LineTerminator, Match, Matcher, NoCaptures, NoError};
use regex_automata::{Input, meta::Regex, nfa::thompson::WhichCaptures};
use regex_syntax::hir::{
    Class, ClassBytes, ClassBytesRange, ClassUnicode, ClassUnicodeRange, Hir, HirKind, Look, Repetition,
};

pub struct Lazy {
    regex: Regex,
    /// Finds lines worth trying, where Unicode word boundaries would keep `regex` from using an automaton.
    candidates: Option<Regex>,
}

impl Lazy {
    /// `hir` must not spell a line end. `None` for what is left to grep-regex, which also words the errors.
    pub fn new(hir: Hir, word: Option<[Look; 2]>, compiled_bytes: usize, cache_bytes: usize) -> Option<Self> {
        let config =
            Regex::config().utf8_empty(false).dfa(false).onepass(false).which_captures(WhichCaptures::Implicit);
        let config = config.nfa_size_limit(Some(compiled_bytes)).hybrid_cache_capacity(cache_bytes);
        let hir = match word {
            Some([start, end]) => Hir::concat(vec![Hir::look(start), hir, Hir::look(end)]),
            None => hir,
        };
        let build = |looks| Regex::builder().configure(config.clone()).build_from_hir(&within_line(&hir, looks)).ok();
        let looks = hir.properties().look_set();
        if looks.contains_anchor_haystack() || looks.contains_anchor_crlf() {
            return None;
        }
        Some(Self {
            regex: build(true)?,
            candidates: if looks.contains_word_unicode() { Some(build(false)?) } else { None },
        })
    }

    /// It can skip ahead to some literal text.
    pub fn is_accelerated(&self) -> bool {
        self.regex.is_accelerated()
    }
}

/// `hir` with no class that matches a line end, and unless `looks`, with no assertions.
fn within_line(hir: &Hir, looks: bool) -> Hir {
    let inside = |sub| within_line(sub, looks);
    match hir.kind() {
        HirKind::Class(Class::Unicode(class)) => {
            let mut class = class.clone();
            class.difference(&ClassUnicode::new([ClassUnicodeRange::new('\n', '\n')]));
            Hir::class(Class::Unicode(class))
        }
        HirKind::Class(Class::Bytes(class)) => {
            let mut class = class.clone();
            class.difference(&ClassBytes::new([ClassBytesRange::new(b'\n', b'\n')]));
            Hir::class(Class::Bytes(class))
        }
        HirKind::Look(_) if !looks => Hir::empty(),
        HirKind::Empty | HirKind::Literal(_) | HirKind::Look(_) => hir.clone(),
        // Only where a match starts is asked, and a greedy `.*` would read on to the end of a minified file.
        HirKind::Repetition(repeat) => {
            Hir::repetition(Repetition { sub: Box::new(inside(&repeat.sub)), greedy: false, ..*repeat })
        }
        HirKind::Capture(capture) => inside(&capture.sub),
        HirKind::Concat(parts) => Hir::concat(parts.iter().map(inside).collect()),
        HirKind::Alternation(branches) => Hir::alternation(branches.iter().map(inside).collect()),
    }
}

impl Matcher for Lazy {
    type Captures = NoCaptures;
    type Error = NoError;

    fn find_at(&self, text: &[u8], at: usize) -> Result<Option<Match>, NoError> {
        Ok(self.regex.find(Input::new(text).range(at..)).map(|found| Match::new(found.start(), found.end())))
    }

    fn new_captures(&self) -> Result<NoCaptures, NoError> {
        Ok(NoCaptures::new())
    }

    fn line_terminator(&self) -> Option<LineTerminator> {
        Some(LineTerminator::byte(b'\n'))
    }

    fn find_candidate_line(&self, text: &[u8]) -> Result<Option<LineMatchKind>, NoError> {
        let end = |regex: &Regex| regex.search_half(&Input::new(text).earliest(true)).map(|found| found.offset());
        Ok(match &self.candidates {
            Some(candidates) => end(candidates).map(LineMatchKind::Candidate),
            None => end(&self.regex).map(LineMatchKind::Confirmed),
        })
    }
}
