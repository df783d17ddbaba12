//! Clears, with one parse, the steps of a script that plainly fit. It convicts none: the rest get a full trial.
//!
//! The islands are written one after another. A block that is only copied is left empty, and the steps in it get
//! islands of their own, so little is parsed but what changes.

use std::ops::Range;

use super::{
    island::{self, Island, Shore},
    step::Step,
    verify::verify_island,
    write::{Sheet, Writer},
};
use crate::{
    ast::{
        template::Token,
        tree::{self, Node, Syntax},
    },
    cancel::Cancel,
};

/// Those of the ascending steps `active` that are not cleared.
pub fn doubtful(sheet: &Sheet, steps: &[Step], active: &[usize], shore: Shore, cancel: &Cancel) -> Vec<usize> {
    let (old, slots) = (sheet.syntax, &sheet.recipe.slots);
    let may_call = slots.iter().any(|slot| slot.token == Token::Text("("));
    if active.is_empty() || !island::is_script(old.lang) || shore == Shore::Call && !may_call {
        return active.to_vec();
    }
    let mut writer = Writer::new(sheet, steps, active);
    // In a string or comment, any text of a block could end it.
    if !slots.iter().any(|slot| slot.is_literal && matches!(slot.token, Token::Var { .. })) {
        writer.hollows = hollows(old, shore);
    }
    let (mut pieces, mut is_written) = (Vec::new(), vec![false; steps.len()]);
    for (at, &index) in active.iter().enumerate() {
        if is_written[index] || cancel.is_stopped() {
            continue;
        }
        let Some(island) = island_of(old.root(), steps, &active[at..], shore) else { continue };
        let (range, placed) = writer.piece(island.node.trimmed(), index);
        // A semicolon would count as part of a statement.
        writer.put(if island.node.kind_name().ends_with("expression") { ";\n" } else { "\ndebugger;\n" });

        let taken = std::mem::take(&mut writer.taken);
        taken.iter().for_each(|&index| is_written[index] = true);
        pieces.push((island, range, placed, taken));
    }
    if pieces.is_empty() || writer.has_overflowed() {
        return active.to_vec();
    }
    let Ok(new) = tree::parse(old.lang, writer.out, cancel) else { return active.to_vec() };
    let mut is_clear = is_written;
    for (island, range, placed, taken) in pieces {
        if cancel.is_stopped() || verify_island(island, &new, range, steps, &placed).is_err() {
            taken.into_iter().for_each(|index| is_clear[index] = false);
        }
    }
    active.iter().copied().filter(|&index| !is_clear[index]).collect()
}

/// The island of the first of `active`, which must suit the others in it too.
fn island_of<'s>(root: Node<'s>, steps: &[Step], active: &[usize], shore: Shore) -> Option<Island<'s>> {
    let mut edit = steps[active[0]].span.clone();
    let before = |end: usize| active.partition_point(|&index| steps[index].span.start < end);
    loop {
        let island = Island::around(root, &edit, shore)?;
        let others = &active[before(edit.end)..before(island.node.trimmed().end.max(edit.end))];
        let Some(end) = others.iter().map(|&index| steps[index].span.end).max() else { return Some(island) };
        edit.end = end;
    }
}

/// What each block holds, but for the indentation of its closing brace. Outer ones come first. A call in an object has
/// an island of its own too.
fn hollows(syntax: &Syntax, shore: Shore) -> Vec<Range<usize>> {
    let is_block =
        |node: &Node| node.kind_name() == "statement_block" || node.kind_name() == "object" && shore == Shore::Call;
    let inside = |block: Node| {
        let text = block.text().strip_prefix('{')?.strip_suffix('}')?;
        Some(block.start() + 1..block.start() + 1 + text.trim_ascii_end().len()).filter(|range| !range.is_empty())
    };
    syntax.root().subtree().filter(|node| !node.is_leaf()).filter(is_block).filter_map(inside).collect()
}
