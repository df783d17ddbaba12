//! Finds lines by content.

mod file;
mod lazy;
mod lines;
mod options;
mod pattern;
mod pcre;
mod repair;
mod report;
mod second;
mod types;

use std::time::Duration;

use encoding_rs::UTF_8;
pub use options::{Case, GrepFile, GrepMatch, GrepOptions, GrepResult, OutputMode};
pub use repair::readings;

use self::{
    file::{Job, Outcome},
    pattern::Pattern,
    repair::Reading,
    second::{Finding, SecondLooks},
    types::Types,
};
use crate::{
    cancel::Cancel,
    error::{Code, Error, Result},
    page::{Note, SortBy, Window},
    pool::Lane,
    text,
    workspace::{Found, Needs, Order, Scope, Select, Turn},
};

pub const TIMEOUT: Duration = Duration::from_secs(60);
const LIMIT: usize = 100;
const LONGEST_PATTERN: usize = 100_000;
const MOST_CONTEXT: usize = 1000;

/// Each file searched, how many entries it gives, and what was found.
type Searched = Vec<(Found, usize, Outcome)>;

impl GrepOptions {
    pub fn lane(&self) -> Lane {
        let pcre2 =
            self.pcre2 || (!self.literal && self.pattern.len() <= LONGEST_PATTERN && pcre::is_needed(&self.pattern));
        if pcre2 { Lane::Uninterruptible } else { Lane::Search }
    }

    fn check(&self) -> Result<()> {
        if self.pattern.is_empty() {
            Err(Error::invalid_pattern("`pattern` is required. Use ^ to match every line."))
        } else if self.pattern.len() > LONGEST_PATTERN {
            Err(Error::new(
                Code::TooLarge,
                format!("`pattern` is over {LONGEST_PATTERN} bytes. Search for a part of it."),
            ))
        } else if self.before.max(self.after) > MOST_CONTEXT {
            Err(Error::invalid_arg(format!("`before` and `after` go up to {MOST_CONTEXT}. Use read for more.")))
        } else {
            Ok(())
        }
    }
}

pub fn run(options: &GrepOptions, cancel: &Cancel) -> Result<GrepResult> {
    options.check()?;
    let encoding = text::encoding(options.encoding.as_deref())?;
    let types = Types::new(options)?;
    let readings = readings(options);
    let (first, pattern) = first_that_compiles(&readings)?;
    let readings = &readings[first..];
    let second = (options.scope.lenient && !options.invert).then(|| SecondLooks::new(readings));
    let needs = match &second {
        Some(second) => &second.needs,
        None if options.invert => &Needs::default(),
        None => &pattern.spec.needs(false),
    };
    let by_type = |name: &[u8]| types.as_ref().expect("only used if present").choose(name);
    let select = Select {
        name: types.as_ref().map(|_| &by_type as _),
        needs: (encoding == UTF_8).then_some(needs),
        by_line: !pattern.spec.multiline,
        context: options.before + options.after > 0,
        malformed: !options.pattern.is_ascii(),
        max_size: options.max_file_size,
        order: Order::new(options.sort_by.unwrap_or(SortBy::Path), options.sort_order),
        ..Select::default()
    };
    let mut scope = Scope::open(&options.scope, select, cancel)?;
    let window = options.page.window(LIMIT);
    let most = if options.output_mode == OutputMode::Count { usize::MAX } else { window.count_limit() };
    let job = Job {
        options,
        pattern: &pattern,
        loose: None,
        encoding,
        most,
        keep: 0,
        is_shown: false,
        turn: Turn::take(),
        cancel,
    };

    let mut searched = scope.search(most, |found, before| {
        let loose = second.as_ref().filter(|_| before == 0).and_then(SecondLooks::loose);
        search(Job { loose, ..job }, &window, found, before)
    })?;
    let mut report = report::Report::new(options, &mut scope, &mut searched, most);
    let mut said = readings[0].said.clone();
    let mut hint = None;

    if let Some(second) = second.as_ref().filter(|_| !report.timed_out && total(&searched) == 0) {
        match second.take(std::mem::take(&mut searched), job, select, &window) {
            Some(Finding::Hits(found, reading)) => (searched, said) = (found, reading.said.clone()),
            Some(Finding::OnlyInAnotherCase(note)) => hint = Some(note),
            None => {}
        }
        report.timed_out = cancel.is_stopped();
    }
    let notes = said.map(|said| Note::new("pattern-repaired", said)).into_iter().chain(hint).collect();
    Ok(report.finish(&scope, searched, &window, notes, cancel))
}

fn first_that_compiles(readings: &[Reading]) -> Result<(usize, Pattern)> {
    let cause = match Pattern::compile(readings[0].spec.clone()) {
        Ok(pattern) => return Ok((0, pattern)),
        // Only PCRE2 can reject syntax that the choice of readings has let through.
        Err(cause) if !readings[0].spec.pcre2 => return Err(cause),
        Err(cause) => cause,
    };
    let mut others = readings.iter().enumerate().skip(1);
    others.find_map(|(index, reading)| Some((index, Pattern::compile(reading.spec.clone()).ok()?))).ok_or(cause)
}

/// Searches one file, given that earlier files have at least `before` entries, and counts the entries that it gives.
fn search(job: Job, window: &Window, found: &Found, before: usize) -> (usize, Outcome) {
    let cap = job.options.max_count_per_file.map_or(usize::MAX, usize::from);
    let (most, keep) = match job.options.output_mode {
        OutputMode::Content => (cap.min((job.most - before).saturating_add(1)), window.0.end.saturating_sub(before)),
        OutputMode::Files => (1, 0),
        OutputMode::Count => (cap, 0),
    };
    let outcome = Job { most, keep, is_shown: before < window.0.end, ..job }.search(found);
    (if job.options.output_mode == OutputMode::Content { outcome.count } else { outcome.count.min(1) }, outcome)
}

fn total(searched: &Searched) -> usize {
    searched.iter().map(|(_, count, _)| count).sum()
}
