//! From what each file gave to the page and its notes.

use std::io::ErrorKind;

use super::{
    GrepFile, GrepOptions, GrepResult, OutputMode, Searched,
    file::LARGEST_TEXT,
    pcre::{LARGEST_FILE, LONGEST_LINE},
    total,
};
use crate::{
    cancel::Cancel,
    page::{self, Note, Window, counted, listed},
    workspace::{Found, Scope, Skip},
};

pub struct Report<'a> {
    options: &'a GrepOptions,
    pub timed_out: bool,
    malformed: Vec<Found>,
    too_long: Vec<Found>,
    gave_up: Vec<Found>,
}

impl<'a> Report<'a> {
    /// Takes note of the files that could not be searched in full.
    pub fn new(options: &'a GrepOptions, scope: &mut Scope, searched: &mut Searched, most: usize) -> Self {
        let (malformed, too_long, gave_up) = Default::default();
        let mut report = Self { options, timed_out: scope.timed_out(), malformed, too_long, gave_up };
        // How far the file that ended the search was read differs from run to run.
        let cut_short = (total(searched) > most).then(|| searched.len() - 1);
        for (index, (found, _, outcome)) in searched.iter_mut().enumerate() {
            let is_whole = Some(index) != cut_short;
            match outcome.failure {
                None if outcome.binary => scope.skip(found.clone(), Skip::Binary),
                None | Some(ErrorKind::NotFound | ErrorKind::NotADirectory) => {}
                Some(ErrorKind::Interrupted) => report.timed_out = true,
                Some(ErrorKind::FileTooLarge) => report.too_long.extend(is_whole.then(|| found.clone())),
                Some(_) => scope.skip(found.clone(), Skip::Unreadable),
            }
            outcome.hopeless |= outcome.binary || outcome.failure.is_some();
            report.gave_up.extend((outcome.gave_up && is_whole).then(|| found.clone()));
            let could_be_missed = outcome.valid_for.is_some() && is_whole && !options.pattern.is_ascii();
            report.malformed.extend((could_be_missed && !outcome.binary).then(|| found.clone()));
        }
        report
    }

    pub fn finish(
        mut self,
        scope: &Scope,
        searched: Searched,
        window: &Window,
        mut notes: Vec<Note>,
        cancel: &Cancel,
    ) -> GrepResult {
        let mode = self.options.output_mode;
        let (mut result, mut rest) = (GrepResult::default(), Vec::new());
        let (mut seen, mut lines) = (0, 0);
        for (found, count, outcome) in searched.into_iter().filter(|(_, count, _)| *count > 0) {
            let shown = window.0.start.saturating_sub(seen)..window.0.end.saturating_sub(seen).min(count);
            (seen, lines) = (seen + count, lines + outcome.count);
            let path = found.path_text();
            if outcome.valid_for.is_some_and(|valid| valid < shown.end)
                && !shown.is_empty()
                && !self.malformed.iter().any(|known| known.is_beside(&found) && known.name() == found.name())
            {
                self.malformed.push(found);
            }
            if mode == OutputMode::Content {
                let matches = outcome.matches.into_iter().take(shown.end).skip(shown.start);
                result.matches.extend(matches.map(|found| super::GrepMatch { path: path.clone(), ..found }));
            } else if !shown.is_empty() {
                result
                    .files
                    .push(GrepFile { path: path.clone(), count: (mode == OutputMode::Count).then_some(outcome.count) });
            }
            rest.push((path, count - shown.end));
        }
        notes.extend(scope.notes(seen == 0 && !self.timed_out));
        self.add_notes(scope, &mut notes);
        notes.extend(self.timed_out.then(|| Note::timed_out(cancel)));
        result.total_matches = (mode == OutputMode::Count).then_some(lines);
        let page = if mode == OutputMode::Count { Window::exact } else { Window::bounded };
        result.page = page::Page { rest: page::rest(rest), ..page(window, seen, self.timed_out, notes) };
        result
    }

    fn add_notes(&self, scope: &Scope, notes: &mut Vec<Note>) {
        let mut note = |code, files: &[Found], say: &dyn Fn(String) -> String| {
            notes.extend((!files.is_empty()).then(|| Note::new(code, say(listed(scope.names(files.iter()))))));
        };
        note("not-utf8", &self.malformed, &|names| {
            let encoding = self.options.encoding.as_deref().unwrap_or("UTF-8");
            let files = counted(self.malformed.len(), "file");
            format!("{files} not {encoding}, so text outside ASCII may be garbled or missed: {names}. Set `encoding`.")
        });
        note("too-large", &self.too_long, &|names| {
            format!(
                "Not searched past a line, or with `multiline` a file, of over {} MiB: {names}.",
                LARGEST_TEXT >> 20
            )
        });
        note("pcre2-limit", &self.gave_up, &|names| {
            format!(
                "PCRE2 skipped text that is too long (lines over {LONGEST_LINE} bytes, multiline files over {} MiB) or \
                 backtracks too much: {names}. Search it without look-around or back-references.",
                LARGEST_FILE >> 20
            )
        });
    }
}
