//! What the replies of one search held, in no provider's format, and the result that follows from it.

use std::ops::Range;

use serde_json::Value;

use super::{
    Provider, Usage, WebSearchResult,
    cite::{self, Citation},
    failure::Failure,
    json::Json,
    line::is_unprintable,
    sources::Sources,
};
use crate::{
    error::{Code, Error, Result},
    page::{Note, counted, listed},
};

/// Text before a search is narration ("Let me look that up") if it cites nothing and has at most this many bytes.
const NARRATION_BYTES: usize = 400;
/// Placing citations takes memory in proportion to the text, so a passage may not be longer than this.
const PASSAGE_BYTES: usize = 1 << 20;

/// Text with no search or change of message inside it.
#[derive(Default)]
struct Passage {
    text: String,
    citations: Vec<Citation>,
    commentary: bool,
    /// How many tool calls had ended when it began.
    after_calls: usize,
}

pub struct Findings {
    pub provider: Provider,
    pub usage: Usage,
    earlier: Vec<Passage>,
    passage: Passage,
    sources: Sources,
    searches: usize,
    opened_pages: usize,
    /// The reason for each search that failed.
    failures: Vec<String>,
    cut_short: Option<String>,
}

impl Findings {
    pub fn new(provider: Provider) -> Self {
        Self {
            provider,
            usage: Usage::default(),
            earlier: Vec::new(),
            passage: Passage::default(),
            sources: Sources::default(),
            searches: 0,
            opened_pages: 0,
            failures: Vec::new(),
            cut_short: None,
        }
    }

    /// Appends to the current passage, and returns where `text` lies in it.
    pub fn write(&mut self, text: &str) -> Range<usize> {
        let start = self.passage.text.len();
        self.passage.text.push_str(text);
        start..self.passage.text.len()
    }

    /// Appends text whose annotations are OpenAI's: `url`, `title`, and offsets that count code points.
    pub fn write_annotated<'a>(&mut self, text: &str, annotations: impl IntoIterator<Item = &'a Value>) {
        let span = self.write(text);
        let starts: Vec<_> = text.char_indices().take(PASSAGE_BYTES).map(|(at, _)| span.start + at).collect();
        let byte = |offset: &Value| starts.get(offset.index()).copied().unwrap_or(span.end);
        for annotation in annotations {
            let (url, title) = (&annotation["url"], &annotation["title"]);
            let (start, end) = (byte(&annotation["start_index"]), byte(&annotation["end_index"]));
            // Without offsets, an annotation names a page that was seen, not one that backs a claim.
            if end > span.start { self.cite(url, title, start.min(end)..end) } else { self.saw(url, title) }
        }
    }

    pub fn cite(&mut self, url: &Value, title: &Value, span: Range<usize>) {
        let source = url.text().and_then(|url| self.sources.report(url, title.text()));
        self.passage.citations.extend(source.map(|source| Citation { span, source }));
    }

    pub fn saw(&mut self, url: &Value, title: &Value) {
        if let Some(url) = url.text() {
            self.sources.report(url, title.text());
        }
    }

    pub fn mark_commentary(&mut self) {
        self.passage.commentary = true;
    }

    pub fn end_passage(&mut self) {
        let next =
            Passage { after_calls: self.searches + self.opened_pages + self.failures.len(), ..Passage::default() };
        let ended = std::mem::replace(&mut self.passage, next);
        if !ended.text.trim().is_empty() {
            self.earlier.push(ended);
        }
    }

    /// One search succeeded at this point of the text.
    pub fn searched(&mut self) {
        self.searches += 1;
        self.end_passage();
    }

    pub fn opened_page(&mut self) {
        self.opened_pages += 1;
        self.end_passage();
    }

    pub fn search_failed(&mut self, reason: &str) {
        self.failures.push(reason.to_owned());
        self.end_passage();
    }

    /// For providers that give only a total.
    pub fn count_searches(&mut self, count: usize) {
        if count > 0 {
            self.usage.searches = Some(self.usage.searches.unwrap_or(0).saturating_add(count as u64));
        }
    }

    pub fn cut_short(&mut self, reason: &str) {
        self.cut_short.get_or_insert_with(|| reason.to_owned());
    }

    pub fn finish(mut self) -> Result<WebSearchResult> {
        let provider = self.provider;
        let found = self.searches + self.opened_pages > 0 || self.sources.any_reported();
        if let Some(reason) = self.failures.first().filter(|_| !found) {
            return Err(Failure::named(reason).error(provider));
        }
        let searched = found || self.usage.searches.is_some_and(|count| count > 0);
        let answer = self.answer()?;
        let (sources, unreported) = self.sources.finish();
        if answer.is_empty() && sources.is_empty() {
            let reason = self.cut_short.map(|reason| format!(" ({reason})")).unwrap_or_default();
            return Err(Error::new(Code::Provider, format!("{provider} gave no answer{reason}. Rephrase the query.")));
        }

        let mut notes = Vec::new();
        if !searched {
            let message = "Not searched: the model answered from memory, so this may be wrong or out of date.";
            notes.push(Note::new("not-searched", message));
        }
        if let Some(reason) = &self.cut_short {
            let message = format!("Incomplete: the answer was cut short ({reason}). Ask a narrower question.");
            notes.push(Note::new("incomplete", message));
        } else if answer.is_empty() {
            notes.push(Note::new("no-answer", "The model wrote no answer; these are the pages it found."));
        }
        if !self.failures.is_empty() {
            let failed = counted(self.failures.len(), "search");
            self.failures.sort();
            self.failures.dedup();
            let reasons = listed(self.failures.iter());
            notes.push(Note::new(
                "search-failed",
                format!("{failed} did not run ({reasons}); the answer rests on the rest."),
            ));
        }
        if searched && !answer.is_empty() && !sources.iter().any(|source| source.cited) {
            notes.push(Note::new("uncited", "The provider tied no part of the answer to a source."));
        }
        if searched && !unreported.is_empty() {
            let numbers = listed(unreported.iter().map(|number| format!("[{number}]")));
            let message = format!("Linked by the model, but not among the reported search results: {numbers}.");
            notes.push(Note::new("unverified-links", message));
        }
        let counted_here = Some(self.searches as u64).filter(|&count| count > 0 || !searched);
        let usage = Usage { searches: self.usage.searches.or(counted_here), ..self.usage };
        Ok(WebSearchResult { answer, sources, searched, complete: self.cut_short.is_none(), usage, notes })
    }

    fn answer(&mut self) -> Result<String> {
        self.end_passage();
        let last_call = self.earlier.last().map_or(0, |passage| passage.after_calls);
        let is_narration = |passage: &&Passage| {
            let brief = passage.after_calls < last_call && passage.text.len() <= NARRATION_BYTES;
            passage.citations.is_empty() && (passage.commentary || brief)
        };
        let mut parts = Vec::new();
        for passage in self.earlier.iter().filter(|passage| !is_narration(passage)) {
            if passage.text.len() > PASSAGE_BYTES {
                let message = format!("The answer of {} is larger than 1 MiB. Narrow the query.", self.provider);
                return Err(Error::new(Code::TooLarge, message));
            }
            let mut text = cite::mark(&passage.text, &passage.citations, &mut self.sources);
            text.retain(|c| matches!(c, '\n' | '\t') || !is_unprintable(c));
            parts.push(text.trim_start_matches('\n').trim_end().to_owned());
        }
        Ok(parts.join("\n\n"))
    }
}
