//! Searches one file.

use std::{
    cell::{Cell, RefCell},
    io,
    ops::Range,
};

use encoding_rs::Encoding;
use grep_matcher::Matcher;
use grep_searcher::{Searcher, SearcherBuilder, Sink, SinkMatch};
use memchr::{memchr, memrchr};

use super::{
    GrepMatch, GrepOptions,
    lines::Collector,
    pattern::{Engine, Pattern, Regex},
};
use crate::{
    cancel::Cancel,
    text::{self, LineEnds, Reader},
    workspace::{Blocks, Found, Turn},
};

/// Held in memory at once: one line, or with `multiline` one file.
pub const LARGEST_TEXT: usize = 256 << 20;

thread_local! {
    /// By `invert` and `multiline`. Building one allocates its buffers.
    static SEARCHERS: RefCell<[[Option<Searcher>; 2]; 2]> = RefCell::default();
}

#[derive(Default)]
pub struct Outcome {
    pub count: usize,
    /// The first of them, without their path.
    pub matches: Vec<GrepMatch>,
    /// How many of `matches` came before any bytes that are not valid in the encoding. `None` if there were none.
    pub valid_for: Option<usize>,
    pub binary: bool,
    /// PCRE2 was not given some of it.
    pub gave_up: bool,
    /// `Job::loose` found nothing, so no other reading would.
    pub hopeless: bool,
    pub failure: Option<io::ErrorKind>,
}

#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub options: &'a GrepOptions,
    pub pattern: &'a Pattern,
    /// Matches wherever any reading of the pattern does.
    pub loose: Option<&'a Pattern>,
    pub encoding: &'static Encoding,
    /// Count no more hits than this.
    pub most: usize,
    /// Keep no more of them than this.
    pub keep: usize,
    /// The file may be on the page.
    pub is_shown: bool,
    pub turn: Turn,
    pub cancel: &'a Cancel,
}

struct Search<'a> {
    job: Job<'a>,
    collector: Collector<'a>,
    outcome: Outcome,
}

impl<'a> Job<'a> {
    pub fn search(self, found: &Found) -> Outcome {
        let is_usable = |blocks: &&Blocks| !self.pattern.keeps_cr && blocks.are_readable();
        if let Some(blocks) = found.blocks.as_deref().filter(is_usable) {
            let outcome = self.attempt(|search| search.blocks(found, blocks));
            // Nothing is shown from memory unless the file still holds it.
            let holds = || outcome.count == 0 || !self.is_shown || blocks.are_current(&found.path());
            if outcome.failure.map_or_else(holds, |failure| failure == io::ErrorKind::Interrupted) {
                return outcome;
            }
        }
        self.attempt(|search| search.file(found))
    }

    fn attempt(self, read: impl FnOnce(&mut Search<'a>) -> io::Result<()>) -> Outcome {
        let outcome = Outcome { hopeless: self.loose.is_some(), ..Outcome::default() };
        let mut search = Search { job: self, collector: Collector::new(self.options), outcome };
        let failure = read(&mut search).err().map(|cause| cause.kind());
        Outcome { matches: search.collector.matches, failure, ..search.outcome }
    }
}

impl Search<'_> {
    fn blocks(&mut self, found: &Found, blocks: &Blocks) -> io::Result<()> {
        let Job { turn, cancel, .. } = self.job;
        blocks.read(
            || found.path(),
            turn,
            |text, lines_before, more| {
                if lines_before > 0 && cancel.is_stopped() {
                    return Err(io::ErrorKind::Interrupted.into());
                }
                self.collector.jump(lines_before);
                self.take(&text.bytes, &|| text.is_ascii, more)
            },
        )
    }

    fn file(&mut self, found: &Found) -> io::Result<()> {
        let Job { pattern, encoding, cancel, .. } = self.job;
        let (file, metadata) = text::open(&found.path())?;
        let line_ends = if pattern.keeps_cr { LineEnds::Keep } else { LineEnds::Unify };
        let mut reader = Reader::new(&file, metadata.len(), encoding, line_ends)?;
        self.outcome.binary = reader.binary;
        loop {
            let kept = self.collector.matches.len();
            let (chunk, more) = reader.lines(pattern.spec.multiline, LARGEST_TEXT, cancel)?;
            let goes_on = self.take(chunk, &|| chunk.is_ascii(), more)?;
            self.outcome.valid_for = self.outcome.valid_for.or(reader.malformed.then_some(kept));
            if !more || !goes_on {
                return Ok(());
            }
        }
    }

    /// Searches whole lines, and tells whether to go on. With `more`, the next chunk follows directly.
    fn take(&mut self, chunk: &[u8], is_ascii: &dyn Fn() -> bool, more: bool) -> io::Result<bool> {
        let Job { most, keep, .. } = self.job;
        self.collector.begin(chunk);
        if self.outcome.count < most && !chunk.is_empty() {
            self.chunk(chunk, is_ascii)?;
        }
        if more && self.collector.matches.len() < keep {
            self.collector.end(chunk);
        }
        Ok(self.outcome.count < most || self.collector.awaits_context())
    }

    fn chunk(&mut self, chunk: &[u8], is_ascii: &dyn Fn() -> bool) -> io::Result<()> {
        let Job { pattern, loose, cancel, .. } = self.job;
        if let Some(Pattern { engine: Engine::Default(regexes), spec, .. }) = loose.filter(|_| self.outcome.hopeless)
            && regexes.for_text(spec, chunk, is_ascii).is_ok_and(|loose| !loose.may_match(chunk))
        {
            return Ok(());
        }
        self.outcome.hopeless = false;
        match &pattern.engine {
            Engine::Default(regexes) => {
                match regexes.for_text(&pattern.spec, chunk, is_ascii).map_err(io::Error::other)? {
                    Regex::Lazy(matcher) => self.run(matcher, chunk),
                    Regex::Eager(matcher) => self.run(matcher, chunk),
                }
            }
            Engine::Pcre2(compiled) => {
                let gave_up = Cell::new(false);
                let searched = self.run(&compiled.matcher(cancel, &gave_up), chunk);
                self.outcome.gave_up |= gave_up.get();
                // The searcher does not pass on the kind of a matcher's error, and a cancel is the only one.
                searched.map_err(|_| io::ErrorKind::Interrupted.into())
            }
        }
    }

    fn run(&mut self, matcher: &impl Matcher, chunk: &[u8]) -> io::Result<()> {
        let (invert, multiline) = (self.job.options.invert, self.job.pattern.spec.multiline);
        SEARCHERS.with_borrow_mut(|searchers| {
            let searcher = searchers[usize::from(invert)][usize::from(multiline)].get_or_insert_with(|| {
                let mut builder = SearcherBuilder::new();
                builder.invert_match(invert).multi_line(multiline).line_number(false).bom_sniffing(false).build()
            });
            searcher.search_slice(matcher, chunk, Hits { search: self, matcher })
        })
    }

    /// Tells whether to go on. `start` is only asked for a hit that is kept.
    fn hit(&mut self, chunk: &[u8], lines: Range<usize>, start: impl FnOnce() -> usize) -> bool {
        if self.collector.matches.len() < self.job.keep {
            self.collector.add(chunk, lines, start());
        }
        self.outcome.count += 1;
        self.outcome.count < self.job.most
    }
}

struct Hits<'s, 'a, M> {
    search: &'s mut Search<'a>,
    matcher: &'s M,
}

impl<M: Matcher> Sink for Hits<'_, '_, M> {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, found: &SinkMatch<'_>) -> io::Result<bool> {
        let (chunk, lines) = (found.buffer(), found.bytes_range_in_buffer());
        let Job { options, pattern, cancel, .. } = self.search.job;
        if self.search.outcome.count % 4096 == 4095 && cancel.is_stopped() {
            return Err(io::ErrorKind::Interrupted.into());
        }
        if options.invert || !pattern.spec.multiline {
            let line = found.bytes().strip_suffix(b"\n").unwrap_or(found.bytes());
            let column = || if options.invert { None } else { self.matcher.find(line).ok()? };
            return Ok(self.search.hit(chunk, lines.clone(), || lines.start + column().map_or(0, |hit| hit.start())));
        }
        // The searcher joins matches on neighbouring lines. Only those that share a line belong together.
        let mut groups: Vec<(Range<usize>, usize)> = Vec::new();
        let room = self.search.job.most - self.search.outcome.count;
        let each = |hit: grep_matcher::Match| {
            let last = hit.end().saturating_sub(1).max(hit.start());
            let line_end = || memchr(b'\n', &chunk[last..]).map_or(chunk.len(), |at| last + at + 1);
            match groups.last_mut() {
                _ if hit.start() >= lines.end && (hit.start() > lines.end || chunk[..lines.end].ends_with(b"\n")) => {
                    return false;
                }
                Some((group, _)) if hit.start() < group.end || !chunk[..group.end].ends_with(b"\n") => {
                    group.end = if last < group.end { group.end } else { line_end() };
                }
                _ => {
                    groups.push((memrchr(b'\n', &chunk[..hit.start()]).map_or(0, |at| at + 1)..line_end(), hit.start()))
                }
            }
            groups.len() <= room
        };
        self.matcher.find_iter_at(chunk, lines.start, each).map_err(|_| io::ErrorKind::Interrupted)?;
        Ok(groups.into_iter().all(|(lines, start)| self.search.hit(chunk, lines, || start)))
    }
}
