//! Finds lines by content.

mod file;
mod lazy;
mod lines;
mod options;
mod pattern;
mod pcre;
mod repair;
mod report;
mod types;

use std::{
    sync::{
        OnceLock,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use encoding_rs::UTF_8;
pub use options::{Case, GrepFile, GrepMatch, GrepOptions, GrepResult, OutputMode};
pub use repair::readings;

use self::{
    file::{Job, Outcome},
    pattern::{Pattern, Spec},
    repair::Reading,
    types::Types,
};
use crate::{
    cancel::Cancel,
    error::{Code, Error, Result},
    page::{Note, SortBy, Window, counted},
    pool::Lane,
    text,
    workspace::{Found, Needs, Order, Scope, Select, Turn, search_in_order},
};

pub const TIMEOUT: Duration = Duration::from_secs(60);
const LIMIT: usize = 100;
const LONGEST_PATTERN: usize = 100_000;
const MOST_CONTEXT: usize = 1000;
/// After this many files with no hit, it pays to find out at once which of them are worth a second reading.
const FILES_BEFORE_LOOSE: usize = 400;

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
    let second_looks = options.scope.lenient && !options.invert;

    // A later reading that would slow the first gets a search of its own: it spans lines, or rules out no file.
    let with_needs = readings.iter().map(|reading| (&reading.spec, reading.spec.needs(second_looks)));
    let mut with_needs: Vec<_> = with_needs.filter(|(spec, _)| pattern.spec.multiline || !spec.multiline).collect();
    if !with_needs[0].1.is_nothing() {
        with_needs.retain(|(_, needs)| !needs.is_nothing());
    }
    let (alongside, needs): (Vec<_>, Vec<_>) = with_needs.into_iter().unzip();
    let needs = Needs::any(needs);
    let needs = if options.invert { Needs::default() } else { needs };
    let by_type = |name: &[u8]| types.as_ref().expect("only used if present").choose(name);
    let select = Select {
        name: types.as_ref().map(|_| &by_type as _),
        needs: (encoding == UTF_8).then_some(&needs),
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
    let job = Job { options, pattern: &pattern, loose: None, encoding, most, keep: 0, turn: Turn::take(), cancel };

    let (loose, barren) = (OnceLock::new(), AtomicUsize::new(0));
    let mut searched = scope.search(most, |found, before| {
        let is_due = second_looks && before == 0 && barren.fetch_add(1, Relaxed) >= FILES_BEFORE_LOOSE;
        let loose = is_due.then(|| loose.get_or_init(|| loosest(&alongside)).as_ref()).flatten();
        search(Job { loose, ..job }, &window, found, before)
    })?;
    let mut report = report::Report::new(options, &mut scope, &mut searched, most);
    let mut said = readings[0].said.clone();
    let mut hint = None;

    if second_looks && !report.timed_out && total(&searched) == 0 {
        let hopeful = searched.drain(..).filter(|(.., outcome)| !outcome.hopeless);
        let hopeful: Vec<_> = hopeful.map(|(found, ..)| found).collect();
        let mut again = |spec: &Spec, case| -> Option<Searched> {
            let is_alongside = alongside.contains(&spec);
            let pattern = (!hopeful.is_empty() || !is_alongside)
                .then(|| Pattern::compile(Spec { case, ..spec.clone() }).ok())??;
            let search = |found: &Found, before| search(Job { pattern: &pattern, ..job }, &window, found, before);
            let searched = if is_alongside {
                let (searched, _) = search_in_order(hopeful.clone(), &mut 0, most, cancel, &search);
                searched.into_iter().filter_map(|(found, count, outcome)| Some((found, count, outcome?))).collect()
            } else {
                let needs = pattern.spec.needs(false);
                let select = Select { needs: select.needs.and(Some(&needs)), by_line: !spec.multiline, ..select };
                Scope::open(&options.scope, select, cancel).and_then(|mut scope| scope.search(most, search)).ok()?
            };
            report.timed_out |= cancel.is_stopped();
            Some(searched).filter(|searched| total(searched) > 0)
        };
        if let Some((found, reading)) =
            readings[1..].iter().find_map(|reading| Some((again(&reading.spec, options.case)?, reading)))
        {
            (searched, said) = (found, reading.said.clone());
        } else if options.case != Case::Insensitive {
            let any_case = readings.iter().find_map(|reading| again(&reading.spec, Case::Insensitive));
            hint = any_case.map(|searched| case_hint(total(&searched), most, options.output_mode));
        }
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
    let outcome = Job { most, keep, ..job }.search(found);
    (if job.options.output_mode == OutputMode::Content { outcome.count } else { outcome.count.min(1) }, outcome)
}

fn total(searched: &Searched) -> usize {
    searched.iter().map(|(_, count, _)| count).sum()
}

/// One pattern that matches wherever any reading does, in any case.
fn loosest(readings: &[&Spec]) -> Option<Pattern> {
    let mut branches = Vec::new();
    for spec in readings {
        let regex = spec.superset().filter(|_| !spec.multiline && !spec.has_cr())?;
        // Ignoring case widens a pattern, except where it negates a class.
        let negates = ["[^", "[:^", r"\P", "--", "~~", "!="].iter().any(|negation| regex.contains(negation));
        branches.extend(negates.then(|| format!("(?-i:{regex})")));
        branches.push(format!("(?:{regex})"));
    }
    let spec = Spec { regex: branches.join("|"), case: Case::Insensitive, word: false, pcre2: false, ..*readings[0] };
    Pattern::compile(spec).ok().filter(|_| !branches.iter().any(|regex| regex.contains(r"\A") || regex.contains(r"\z")))
}

fn case_hint(count: usize, most: usize, mode: OutputMode) -> Note {
    let count = counted(count.min(most), if mode == OutputMode::Content { "hit" } else { "file" })
        + if count > most { " or more" } else { "" };
    Note::new("case", format!("{count} ignoring case. Use `case: \"insensitive\"`."))
}
