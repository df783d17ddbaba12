//! Second looks after a search with no hit: at the pattern's other readings, and then at each with case ignored.

use std::sync::{
    OnceLock,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use super::{
    Case, OutputMode, Searched,
    file::Job,
    pattern::{Pattern, Spec},
    repair::Reading,
    search, total,
};
use crate::{
    page::{Note, Window, counted},
    workspace::{Found, Needs, Scope, Select, search_in_order},
};

/// After this many files with no hit, it pays to find out at once which of them are worth a second reading.
const FILES_BEFORE_LOOSE: usize = 400;

pub struct SecondLooks<'a> {
    readings: &'a [Reading],
    /// The readings whose files the first search takes too. One that would slow it gets a search of its own.
    alongside: Vec<&'a Spec>,
    /// What the first search asks of a file.
    pub needs: Needs,
    loose: OnceLock<Option<Pattern>>,
    barren: AtomicUsize,
}

pub enum Finding<'a> {
    Hits(Searched, &'a Reading),
    OnlyInAnotherCase(Note),
}

impl<'a> SecondLooks<'a> {
    pub fn new(readings: &'a [Reading]) -> Self {
        let specs = readings.iter().map(|reading| &reading.spec);
        let specs = specs.filter(|spec| readings[0].spec.multiline || !spec.multiline);
        let mut specs: Vec<_> = specs.map(|spec| (spec, spec.needs(true))).collect();
        if !specs[0].1.is_nothing() {
            specs.retain(|(_, needs)| !needs.is_nothing());
        }
        let (alongside, needs): (_, Vec<_>) = specs.into_iter().unzip();
        Self { readings, alongside, needs: Needs::any(needs), loose: OnceLock::new(), barren: 0.into() }
    }

    /// For `Job::loose`. To be asked once for each file that is searched while nothing has been found.
    pub fn loose(&self) -> Option<&Pattern> {
        let is_due = self.barren.fetch_add(1, Relaxed) >= FILES_BEFORE_LOOSE;
        is_due.then(|| self.loose.get_or_init(|| loosest(&self.alongside)).as_ref())?
    }

    /// `job`, `select` and `window` are those of the first search, which gave `searched`.
    pub fn take(&self, searched: Searched, job: Job, select: Select, window: &Window) -> Option<Finding<'a>> {
        let Job { options, most, cancel, .. } = job;
        let hopeful = searched.into_iter().filter(|(.., outcome)| !outcome.hopeless);
        let hopeful: Vec<_> = hopeful.map(|(found, ..)| found).collect();
        let again = |spec: &Spec, case| -> Option<Searched> {
            let is_alongside = self.alongside.contains(&spec);
            if is_alongside && hopeful.is_empty() {
                return None;
            }
            let pattern = Pattern::compile(Spec { case, ..spec.clone() }).ok()?;
            let search = |found: &Found, before| search(Job { pattern: &pattern, ..job }, window, found, before);
            let searched = if is_alongside {
                let (searched, _) = search_in_order(hopeful.clone(), &mut 0, most, cancel, &search);
                searched.into_iter().filter_map(|(found, count, outcome)| Some((found, count, outcome?))).collect()
            } else {
                let needs = pattern.spec.needs(false);
                let select = Select { needs: select.needs.and(Some(&needs)), by_line: !spec.multiline, ..select };
                Scope::open(&options.scope, select, cancel).and_then(|mut scope| scope.search(most, search)).ok()?
            };
            Some(searched).filter(|searched| total(searched) > 0)
        };
        let mut others = self.readings[1..].iter();
        others.find_map(|reading| Some(Finding::Hits(again(&reading.spec, options.case)?, reading))).or_else(|| {
            let mut all = self.readings.iter().filter(|_| options.case != Case::Insensitive);
            let searched = all.find_map(|reading| again(&reading.spec, Case::Insensitive))?;
            Some(Finding::OnlyInAnotherCase(case_hint(total(&searched), most, options.output_mode)))
        })
    }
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
    if spec.has_text_anchor() { None } else { Pattern::compile(spec).ok() }
}

fn case_hint(count: usize, most: usize, mode: OutputMode) -> Note {
    let count = counted(count.min(most), if mode == OutputMode::Content { "hit" } else { "file" })
        + if count > most { " or more" } else { "" };
    Note::new("case", format!("{count} ignoring case. Use `case: \"insensitive\"`."))
}
