//! Decides which matches of one tree are rewritten, repairing those that would change meaning as written.

use std::{cell::OnceCell, collections::BTreeMap, ops::Range};

use super::{
    excerpt,
    island::{Island, Shore},
    recipe::Recipe,
    step::{Fill, Planner, Repairs, Step},
    survey,
    verify::{Fault, verify, verify_island},
    write::{Sheet, Writer},
};
use crate::{
    ast::{
        scan::Unit,
        tree::{self, Trees, Unparsed},
    },
    cancel::Cancel,
};

/// Steps that fail together are split into this many parts.
const WAYS: usize = 4;

#[derive(Default)]
pub struct Settled {
    pub text: String,
    /// Where each rewritten match starts in the old text.
    pub rewritten: Vec<usize>,
    /// The outermost changes: each range of the old text, and where it starts in the new.
    pub changes: Vec<(Range<usize>, usize)>,
    pub skipped: Vec<(usize, String)>,
}

/// The outcome means nothing once `cancel` has stopped.
pub fn settle(unit: &Unit, recipe: &Recipe, is_rule: bool, trees: &Trees, cancel: &Cancel) -> Settled {
    let sheet = Sheet { syntax: unit.document.syntax(), recipe, style: OnceCell::new() };
    let mut planner = Planner::new(recipe, unit.document);
    let (mut steps, mut skipped) = (Vec::new(), Vec::new());
    for (node, found) in unit.matches.iter().take_while(|_| unit.document.step()) {
        match planner.step(*node, found, is_rule) {
            Ok(step) if Writer::is_idle(&sheet, &step) => {}
            Ok(step) => steps.push(step),
            Err(reason) => skipped.push((node.start(), reason)),
        }
    }
    steps.sort_by_key(|step| (step.span.start, std::cmp::Reverse(step.span.end)));
    let mut judge = Judge { sheet: &sheet, steps, skipped, trees, cancel };
    let active = judge.choose();
    let Judge { steps, mut skipped, .. } = judge;
    if active.is_empty() {
        return Settled { skipped, ..Settled::default() };
    }

    let mut writer = Writer::new(&sheet, &steps, &active);
    let changes = writer.all(&[]).into_iter().map(|placed| (placed.old, placed.new.start)).collect();
    writer.taken.sort_unstable();
    writer.taken.dedup();
    for &index in active.iter().filter(|index| writer.taken.binary_search(index).is_err()) {
        let span = &steps[index].span;
        let holds = |range: &Range<usize>| range.start <= span.start && span.end <= range.end;
        let outer = writer.taken[..writer.taken.partition_point(|&taken| taken < index)].iter().rev();
        let outer = outer.map(|&taken| &steps[taken]).find(|outer| holds(&outer.span));
        // A match in a capture that the rewrite drops goes with it.
        if !outer.is_some_and(|outer| outer.places.iter().any(|place| holds(&place.range))) {
            skipped.push((span.start, "it overlaps another match; run the edit again".into()));
        }
    }
    let rewritten = writer.taken.iter().map(|&index| steps[index].span.start).collect();
    Settled { text: writer.out, rewritten, changes, skipped }
}

struct Judge<'j, 'a> {
    sheet: &'j Sheet<'a>,
    steps: Vec<Step<'a>>,
    skipped: Vec<(usize, String)>,
    trees: &'j Trees,
    cancel: &'j Cancel,
}

impl Judge<'_, '_> {
    /// The steps that can be taken together. Those of an untouched island cannot affect those of another, or of none.
    fn choose(&mut self) -> Vec<usize> {
        let mut chosen = Vec::new();
        let open = self.survey(&(0..self.steps.len()).collect::<Vec<_>>(), Shore::Call, &mut chosen);
        let open = self.survey(&open, Shore::Statement, &mut chosen);
        let mut groups: BTreeMap<Option<u32>, Vec<usize>> = BTreeMap::new();
        for nest in self.nests(&open).into_iter().take_while(|_| !self.cancel.is_stopped()) {
            let island = Island::around(self.sheet.syntax.root(), &self.span(nest), Shore::Untouched);
            groups.entry(island.map(|island| island.node.id)).or_default().extend(nest);
        }
        for group in groups.into_values().take_while(|_| !self.cancel.is_stopped()) {
            if self.trial(&group).is_ok() {
                chosen.extend(group);
                continue;
            }
            let (mut sound, mut admitted) = (Vec::new(), Vec::new());
            self.sift(&self.nests(&group), &mut sound);
            self.admit(&self.nests(&sound), &mut admitted);
            chosen.extend(admitted);
        }
        chosen.sort_unstable();
        chosen
    }

    /// Adds the nests of `active` that plainly fit to `chosen`, and returns the other steps.
    fn survey(&self, active: &[usize], shore: Shore, chosen: &mut Vec<usize>) -> Vec<usize> {
        let doubtful = survey::doubtful(self.sheet, &self.steps, active, shore, self.cancel);
        let mut open: Vec<&[usize]> = Vec::new();
        for nest in self.nests(active).into_iter().rev() {
            // With no semicolon, it was cleared on trust that the next statement keeps starting with a word.
            let end = self.span(nest).end;
            let before_doubt = open.last().and_then(|next| self.steps[next[0]].target.token_before());
            let leans = before_doubt.is_some_and(|token| token.start() < end && !token.is_token(";"));
            if leans || nest.iter().any(|index| doubtful.binary_search(index).is_ok()) {
                open.push(nest);
            } else {
                chosen.extend(nest);
            }
        }
        open.into_iter().rev().flatten().copied().collect()
    }

    /// Of `nests` that fail together, adds the steps that are sound, or can be repaired, when their nest is alone.
    fn sift(&mut self, nests: &[&[usize]], sound: &mut Vec<usize>) {
        let [nest] = nests else {
            for part in nests.chunks(nests.len().div_ceil(WAYS)).take_while(|_| !self.cancel.is_stopped()) {
                let all = part.concat();
                if all.len() > 1 && self.trial(&all).is_ok() { sound.extend(all) } else { self.sift(part, sound) }
            }
            return;
        };
        // Inner ones first, so that each is judged with what its captures will hold.
        let mut inner: Vec<usize> = Vec::new();
        for &index in nest.iter().rev().take_while(|_| !self.cancel.is_stopped()) {
            let end = self.steps[index].span.end;
            let held = inner.iter().rev().copied().take_while(|&other| self.steps[other].span.start < end);
            let active: Vec<_> = std::iter::once(index).chain(held).collect();
            match self.repair(&active) {
                Ok(()) => inner.push(index),
                Err(fault) => self.skip(index, fault),
            }
        }
        sound.extend(inner.into_iter().rev());
    }

    fn span(&self, nest: &[usize]) -> Range<usize> {
        self.steps[nest[0]].span.start..nest.iter().map(|&index| self.steps[index].span.end).max().unwrap_or(0)
    }

    /// Each outermost step of `active` with those inside it.
    fn nests<'i>(&self, mut active: &'i [usize]) -> Vec<&'i [usize]> {
        let mut nests = Vec::new();
        while let Some(&outer) = active.first() {
            let inside =
                active[1..].partition_point(|&inner| self.steps[inner].span.start < self.steps[outer].span.end);
            nests.push(&active[..=inside]);
            active = &active[inside + 1..];
        }
        nests
    }

    /// Steps that are sound alone may not be together, as when each deletes one of a body's two statements.
    fn admit(&mut self, nests: &[&[usize]], admitted: &mut Vec<usize>) {
        if nests.is_empty() {
            return;
        }
        let before = admitted.len();
        admitted.extend(nests.iter().copied().flatten());
        let Err(fault) = self.trial(admitted) else { return };
        admitted.truncate(before);
        if let [nest] = nests {
            nest.iter().for_each(|&index| self.skip(index, fault));
        } else if !self.cancel.is_stopped() {
            let (first, second) = nests.split_at(nests.len() / 2);
            self.admit(first, admitted);
            self.admit(second, admitted);
        }
    }

    /// Finds repairs under which the first of `active` is sound. Fails with what is wrong with it as written.
    fn repair(&mut self, active: &[usize]) -> Result<(), Fault> {
        let index = active[0];
        let Err(fault) = self.trial(active) else { return Ok(()) };
        let step = &self.steps[index];
        let is_statement = ["statement", "declaration"].iter().any(|word| step.target.kind_name().contains(word));
        let captures = (0..step.fills.len())
            .filter(|&at| matches!(&step.fills[at], Some(Fill::Code(capture)) if capture.nodes.0 == capture.nodes.1));
        let none = Repairs::default;
        let semicolon = (is_statement && !step.has_semicolon).then(|| Repairs { toggles_semicolon: true, ..none() });
        let parentheses = Some(Repairs { parenthesised: true, ..none() });
        let free_gaps =
            (1..step.places.len()).filter(|&gap| !step.gaps[gap].has_code() && !step.gaps[gap].separators.is_empty());
        let attempts = [
            semicolon,
            Some(Repairs { dropped_gaps: free_gaps.collect(), ..none() }),
            parentheses,
            Some(Repairs { parenthesised_captures: captures.collect(), ..none() }),
        ];
        let attempts = attempts.into_iter().flatten().filter(|repairs| *repairs != none());
        let attempts: Vec<_> = attempts.filter(|_| !step.removes()).collect();
        for (attempt, repairs) in std::iter::once(none()).chain(attempts).enumerate() {
            self.steps[index].repairs = repairs;
            let mut outcome = if attempt == 0 { Err(fault) } else { self.trial(active) };
            while let Err(fault) = outcome
                && mend(&mut self.steps[index], index, fault)
            {
                outcome = self.trial(active);
            }
            if outcome.is_ok() {
                return outcome;
            }
        }
        Err(fault)
    }

    /// Parses as little as gives a sure answer: the island, an excerpt of the file, or all of it.
    fn trial(&self, active: &[usize]) -> Result<(), Fault> {
        let root = self.sheet.syntax.root();
        let spans: Vec<_> = self.nests(active).into_iter().map(|nest| self.span(nest)).collect();
        if let Some(island) = Island::around(root, &(spans[0].start..spans[spans.len() - 1].end), Shore::Untouched) {
            let ends = [0..island.node.trimmed().start, island.node.trimmed().end..root.syntax.text.len()];
            let cuts = [&ends[..1], &excerpt::cuts(island.node, &spans), &ends[1..]].concat();
            let outcome = self.check(active, &cuts, Some(island));
            // A block alone may read as an object, so a sound file gets the last word on a fault.
            if outcome.is_ok() || root.has_error() && self.check(&[], &cuts, Some(island)).is_ok() {
                return outcome;
            }
        }
        let cuts = excerpt::cuts(root, &spans);
        let outcome = self.check(active, &cuts, None);
        // The cuts themselves may be at fault.
        if outcome.is_err() && !cuts.is_empty() && self.check(&[], &cuts, None).is_err() {
            self.check(active, &[], None)
        } else {
            outcome
        }
    }

    /// With an `island`, the first and last of `cuts` are all that lies outside it.
    fn check(&self, active: &[usize], cuts: &[Range<usize>], island: Option<Island>) -> Result<(), Fault> {
        self.cancel.check().map_err(|_| Fault::Syntax)?;
        let old = self.sheet.syntax;
        let mut writer = Writer::new(self.sheet, &self.steps, active);
        let placed = writer.all(cuts);
        if writer.has_overflowed() {
            return Err(Fault::TooLarge);
        }
        let new = match island {
            Some(_) => tree::parse(old.lang, writer.out + "\n", self.cancel).map(Some),
            None => self.trees.get(old.lang, &writer.out, |_| true, self.cancel),
        };
        match (new, island) {
            (Ok(Some(new)), Some(island)) => {
                verify_island(island, &new, 0..new.text.len() - 1, &self.steps, &placed[1..placed.len() - 1])
            }
            (Ok(Some(new)), None) => verify(old, &new, &self.steps, &placed),
            (Err(Unparsed::TooDeep), _) => Err(Fault::TooLarge),
            _ => Err(Fault::Syntax),
        }
    }

    fn skip(&mut self, index: usize, fault: Fault) {
        let step = &self.steps[index];
        let reason = step.unmentioned().unwrap_or_else(|| {
            let reason = match fault {
                Fault::Syntax => "the result would have a syntax error",
                Fault::EmptyBody => "it would leave an empty body",
                Fault::TooLarge => "the result would be too large or too deeply nested",
                Fault::Capture(..) => "a capture would no longer be one whole piece of code",
                _ => "the code around it would parse differently",
            };
            reason.into()
        });
        self.skipped.push((step.span.start, reason));
    }
}

/// Makes the one repair that `fault` points to, unless it has been tried.
fn mend(step: &mut Step, index: usize, fault: Fault) -> bool {
    let add = |list: &mut Vec<usize>, item| {
        !list.contains(&item) && {
            list.push(item);
            true
        }
    };
    match fault {
        Fault::Capture(at, item) if at == index => {
            let is_one = matches!(&step.fills[item], Some(Fill::Code(capture)) if capture.nodes.0 == capture.nodes.1);
            is_one && add(&mut step.repairs.parenthesised_captures, item)
        }
        Fault::Gap(at, gap) if at == index => !step.gaps[gap].has_code() && add(&mut step.repairs.dropped_gaps, gap),
        Fault::Semicolon(at) if at == index => !std::mem::replace(&mut step.repairs.toggles_semicolon, true),
        _ => false,
    }
}
