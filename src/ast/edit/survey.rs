//! Clears, with one parse, the steps of a script that plainly fit. It convicts none: the rest get a full trial.
//!
//! The islands are written one after another. A block that is only copied is left empty, and the steps in it get
//! islands of their own, so little is parsed but what changes.

use std::ops::Range;

use super::{
    island::{Island, Shore},
    step::Step,
    verify::verify_island,
    write::{Sheet, Writer},
};
use crate::{
    ast::{
        language::is_script,
        template::Token,
        tree::{self, Node, Syntax},
    },
    cancel::Cancel,
};

/// Those of the ascending steps `active` that are not cleared.
pub fn doubtful(sheet: &Sheet, steps: &[Step], active: &[usize], shore: Shore, cancel: &Cancel) -> Vec<usize> {
    let (old, slots) = (sheet.syntax, &sheet.recipe.slots);
    // A rewrite with no parenthesis is not worth trying as a call.
    let may_call = slots.iter().any(|slot| slot.token == Token::Text("("));
    if active.is_empty() || !is_script(old.lang) || shore == Shore::Call && !may_call {
        return active.to_vec();
    }
    let mut writer = Writer::new(sheet, steps, active);
    // In a string or comment, any text of a block could end it.
    if !slots.iter().any(|slot| slot.is_literal && matches!(slot.token, Token::Var { .. })) {
        writer.hollows = hollows(old, shore);
    }
    let (mut pieces, mut is_judged) = (Vec::new(), vec![false; steps.len()]);
    let within = |range: &Range<usize>| {
        let from = |offset: usize| active.partition_point(|&index| steps[index].span.start < offset);
        &active[from(range.start)..from(range.end).max(from(range.start))]
    };
    for &index in active {
        if cancel.is_stopped() || writer.has_overflowed() {
            return active.to_vec();
        } else if is_judged[index] {
            continue;
        }
        // The island must suit every step in it.
        let mut edit = steps[index].span.clone();
        let island = loop {
            let Some(island) = Island::around(old.root(), &edit, shore) else { break None };
            let spans = within(&island.node.trimmed()).iter().map(|&other| &steps[other].span);
            let all = spans.fold(edit.clone(), |all, span| all.start.min(span.start)..all.end.max(span.end));
            if std::mem::replace(&mut edit, all) == edit {
                break Some(island);
            }
        };
        let Some((island, &first)) = island.zip(within(&edit).first()) else {
            within(&edit).iter().for_each(|&other| is_judged[other] = true);
            continue;
        };
        let (range, placed) = writer.piece(island.node.trimmed(), first);
        // Ends a value, or stands in for the word that follows a statement.
        writer.put(if island.node.kind_name().ends_with("expression") { ";\n" } else { "\ndebugger;\n" });
        let judged: Vec<_> = outside(&mut writer.emptied, edit).iter().flat_map(within).copied().collect();
        judged.iter().for_each(|&other| is_judged[other] = true);
        pieces.push((island, range, placed, judged));
    }
    if pieces.is_empty() || writer.has_overflowed() {
        return active.to_vec();
    }
    let Ok(new) = tree::parse(old.lang, writer.out, cancel) else { return active.to_vec() };
    let mut verdicts = vec![None; steps.len()];
    for (island, range, placed, judged) in pieces.into_iter().take_while(|_| !cancel.is_stopped()) {
        let fits = verify_island(island, &new, range, steps, &placed).is_ok();
        judged.into_iter().for_each(|index| *verdicts[index].get_or_insert(true) &= fits);
    }
    active.iter().copied().filter(|&index| verdicts[index] != Some(true)).collect()
}

/// The parts of `whole` that lie in none of the `holes`, which are used up.
fn outside(holes: &mut Vec<Range<usize>>, whole: Range<usize>) -> Vec<Range<usize>> {
    holes.sort_by_key(|hole| hole.start);
    let (mut parts, mut at) = (Vec::new(), whole.start);
    for hole in holes.drain(..) {
        parts.push(at..hole.start.min(whole.end));
        at = at.max(hole.end);
    }
    parts.push(at..whole.end);
    parts
}

/// What each block holds, but for the indentation of its closing brace. Outer ones come first. A call in an object has
/// an island of its own too. An error must stay, or a new one would pass for it.
fn hollows(syntax: &Syntax, shore: Shore) -> Vec<Range<usize>> {
    let can_empty = |node: &Node| match node.kind_name() {
        "statement_block" => !node.has_error(),
        "object" => !node.has_error() && shore == Shore::Call,
        _ => false,
    };
    let inside = |block: Node| {
        let text = block.text().strip_prefix('{')?.strip_suffix('}')?;
        Some(block.start() + 1..block.start() + 1 + text.trim_ascii_end().len()).filter(|range| !range.is_empty())
    };
    syntax.root().subtree().filter(|node| !node.is_leaf()).filter(can_empty).filter_map(inside).collect()
}
