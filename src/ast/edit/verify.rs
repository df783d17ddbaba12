//! Compares the tree of the new text with the old one: only what was meant to change may differ.

use std::{iter::Peekable, ops::Range};

use super::{
    indent::is_prose,
    island::Island,
    quirks::{becomes_block, is_cut_by_line_end, misplaces_item, needs_block, needs_parentheses, opens_body},
    step::Step,
    write::{Part, Placed, PlacedCapture},
};
use crate::ast::tree::{Node, Syntax};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    Syntax,
    /// The code around a step parses differently.
    Surroundings,
    /// A body that needs a statement has none left.
    EmptyBody,
    TooLarge,
    /// Of a step: an item of its rewrite is no longer whole.
    Capture(usize, usize),
    /// Of a step: a gap that it kept means something else now.
    Gap(usize, usize),
    /// Of a step: the semicolon that it kept is a statement of its own.
    Semicolon(usize),
    /// Code that the pattern does not mention belongs to something else now.
    Kept,
}

type Checked = Result<(), Fault>;
type Events<'e, 'a> = &'e [Placed<'a>];

fn ensure(holds: bool, fault: Fault) -> Checked {
    if holds { Ok(()) } else { Err(fault) }
}

pub fn verify(old: &Syntax, new: &Syntax, steps: &[Step], mut placed: &[Placed]) -> Checked {
    ensure(old.root().has_error() || !new.root().has_error(), Fault::Syntax)?;
    Check { new, root: new.root(), steps }.siblings(old.root(), &mut new.root().children().peekable(), &mut placed)
}

/// The same for an `island` that stands alone at `range` of the `new` text. `placed` is what lies in it.
pub fn verify_island(
    island: Island,
    new: &Syntax,
    range: Range<usize>,
    steps: &[Step],
    mut placed: &[Placed],
) -> Checked {
    let inner = new.root().covering(&range);
    let outer = std::iter::once(inner).chain(inner.ancestors()).take_while(|node| node.id > 0).last();
    let root = outer.ok_or(Fault::Syntax)?;
    ensure(island.node.has_error() || !root.has_error(), Fault::Syntax)?;
    let is_alone = matches!(new.text.get(range.end..root.trimmed().end), Some("" | ";"));
    ensure(is_alone && root.trimmed().start == range.start, Fault::Surroundings)?;
    // A value stands in a statement, and in some grammars that in a list.
    let is_twin = |node: &Node| node.trimmed() == range && island.fits(*node);
    let twin = root.subtree().take(3).find(is_twin).ok_or(Fault::Surroundings)?;
    let check = Check { new, root, steps };
    match placed {
        [only] if only.old == island.node.trimmed() => {
            check.replacement(only, island.node, &mut std::iter::once(twin).peekable())
        }
        _ => check.same(island.node, twin, &mut placed),
    }
}

struct Check<'c, 'a> {
    new: &'c Syntax,
    /// The part of `new` that is checked.
    root: Node<'c>,
    steps: &'c [Step<'a>],
}

impl<'c> Check<'c, '_> {
    /// `new` is `old` but for the `events` in it, which are used up.
    fn same(&self, old: Node, new: Node, events: &mut Events) -> Checked {
        ensure(old.has_error() || !new.has_error(), Fault::Syntax)?;
        ensure(old.kind() == new.kind(), Fault::Surroundings)?;
        if events.first().is_none_or(|event| event.old.start >= old.end()) {
            let is_equal = old.syntax.text[old.trimmed()] == new.syntax.text[new.trimmed()];
            if is_equal && old.subtree().map(Node::kind).eq(new.subtree().map(Node::kind)) {
                return Ok(());
            }
            if old.is_leaf() || old.is_string() && old.children().all(Node::is_leaf) {
                let is_reflowed = is_prose(old) && old.text().split_whitespace().eq(new.text().split_whitespace());
                return ensure(is_reflowed, Fault::Surroundings);
            }
        }
        self.siblings(old, &mut new.children().peekable(), events)
    }

    fn siblings<'n>(
        &self,
        parent: Node,
        news: &mut Peekable<impl Iterator<Item = Node<'n>>>,
        events: &mut Events,
    ) -> Checked {
        // The token that opens a body, while nothing has followed it but deletions.
        let (mut opener, mut is_emptied) = (false, false);
        for old in parent.children() {
            let range = old.trimmed();
            while events.first().is_some_and(|event| event.removes && event.old.end <= range.start) {
                *events = &events[1..];
            }
            if let Some((event, rest)) = events.split_first().filter(|(event, _)| !event.removes && event.old == range)
            {
                self.replacement(event, old, news)?;
                (*events, opener, is_emptied) = (rest, false, false);
            } else if is_removed(old, events) {
                is_emptied |= opener && old.is_code();
            } else if old.is_code() {
                ensure(!is_emptied || old.is_named() && !old.kind_name().ends_with("clause"), Fault::EmptyBody)?;
                self.same(old, news.find(|new| new.is_code()).ok_or(Fault::Surroundings)?, events)?;
                (opener, is_emptied) = (opens_body(old), false);
            }
        }
        ensure(!is_emptied, Fault::EmptyBody)?;
        ensure(!news.any(Node::is_code), Fault::Surroundings)
    }

    /// The next of `news` are exactly what was written in place of `old`.
    fn replacement<'n>(
        &self,
        placed: &Placed,
        old: Node,
        news: &mut Peekable<impl Iterator<Item = Node<'n>>>,
    ) -> Checked {
        let range = self.tight(placed.new.clone());
        let index = placed.step.unwrap_or_default();
        let mut nodes = Vec::new();
        while let Some(new) = news.next_if(|new| !new.is_code() || self.tight(new.range()).start < range.end) {
            let own = self.tight(new.range());
            ensure(!new.is_code() || range.start <= own.start && own.end <= range.end, Fault::Surroundings)?;
            nodes.extend(new.is_code().then_some(new));
        }
        let errors = |node: &Node| node.subtree().filter(|node| node.is_error() || node.is_missing()).count();
        let is_sound = !nodes.iter().any(|node| node.has_error());
        ensure(is_sound || old.has_error() && nodes.iter().map(errors).sum::<usize>() <= errors(&old), Fault::Syntax)?;

        let Some(first) = nodes.first() else { return ensure(range.is_empty(), Fault::Surroundings) };
        let parent = first.parent().map_or("", |parent| parent.kind_name());
        let has_operator = nodes.len() > 1 && nodes.iter().any(|node| !node.is_named() && !node.is_separator());
        ensure(!(has_operator && (parent.contains("operator") || parent.contains("expression"))), Fault::Surroundings)?;
        ensure(!nodes.iter().any(|node| is_cut_by_line_end(*node) || needs_block(*node)), Fault::Syntax)?;
        let end = self.root.covering(&(range.end - 1..range.end));
        let is_alone = |node: Node| node.kind_name().ends_with("statement") && node.text() == ";";
        let is_empty_statement = is_alone(end) || end.parent().is_some_and(is_alone);
        ensure(!(is_empty_statement && range.len() > 1 && self.steps[index].has_semicolon), Fault::Semicolon(index))?;
        // Parentheses around a capture may make those around the whole needless.
        self.contents(placed, index)?;
        ensure(
            !(needs_parentheses(*first) || becomes_block(old, *first) && parent == "arrow_function"),
            Fault::Surroundings,
        )
    }

    fn contents(&self, placed: &Placed, index: usize) -> Checked {
        for range in &placed.parentheses {
            let is_grouping =
                |node: Node| !["argument", "parameter", "subshell"].iter().any(|word| node.kind_name().contains(word));
            let node = self.cover(range.clone()).filter(|(first, last)| first == last);
            ensure(node.is_some_and(|(node, _)| is_grouping(node)), Fault::Surroundings)?;
        }
        for (gap, old, new) in &placed.joints {
            let around = |syntax: &Syntax, gap: &Range<usize>| {
                syntax.root().covering(&(gap.start.saturating_sub(1)..gap.end + 1)).kind()
            };
            ensure(around(self.steps[index].target.syntax, old) == around(self.new, new), Fault::Gap(index, *gap))?;
        }
        for capture in &placed.captures {
            self.capture(capture).map_err(|fault| match fault {
                Fault::Surroundings => Fault::Capture(index, capture.index),
                other => other,
            })?;
        }
        for (part, parent) in &placed.kept {
            let twin = self.part(part).map_err(|_| Fault::Kept)?;
            let start = twin.and_then(Node::parent).map(|parent| self.tight(parent.range()).start);
            let expected = parent.map(|start| self.tight(start..self.new.text.len()).start);
            let is_rewritten = part.inner.first().is_some_and(|inner| inner.old == part.node.trimmed());
            ensure(is_rewritten || start.is_some() && start == expected, Fault::Kept)?;
        }
        Ok(())
    }

    fn capture(&self, capture: &PlacedCapture) -> Checked {
        let (Some(first), Some(last)) = (capture.parts.first(), capture.parts.last()) else { return Ok(()) };
        let range = first.new.start..last.new.end;
        if capture.is_literal {
            let node = self.root.covering(&range);
            let is_inside = node.is_leaf() || node.is_string() || node.is_comment();
            return ensure(is_inside || self.cover(range).is_some(), Fault::Surroundings);
        }
        let holder = self
            .cover(first.new.clone())
            .and_then(|(node, _)| node.ancestors().find(|outer| outer.range() != node.range()));
        ensure(!holder.is_some_and(misplaces_item), Fault::Syntax)?;
        ensure(first.node == last.node || self.cover(range).is_some(), Fault::Surroundings)?;
        capture.parts.iter().try_for_each(|part| self.part(part).map(drop))
    }

    /// The copy of a node is whole. Returns the new node if it is of the same kind.
    fn part(&self, part: &Part) -> Result<Option<Node<'c>>, Fault> {
        if self.new.text.get(part.new.clone()).is_some_and(|text| text.trim().is_empty()) {
            return Ok(None);
        }
        let (first, last) = self.cover(part.new.clone()).ok_or(Fault::Surroundings)?;
        let mut events = &part.inner[..];
        if !events.first().is_some_and(|event| event.old == part.node.trimmed()) {
            ensure(first == last && (!needs_parentheses(first) || needs_parentheses(part.node)), Fault::Surroundings)?;
            let range = self.tight(part.new.clone());
            let is_exact = |node: &Node| node.id > 0 && self.tight(node.range()) == range;
            let chain = std::iter::once(first).chain(first.ancestors()).take_while(is_exact);
            if let Some(twin) = chain.filter(|node| node.kind() == part.node.kind()).last() {
                return self.same(part.node, twin, &mut events).map(|()| Some(twin));
            }
            // In another role it may be another kind: a parameter as an argument, a name as a property.
            // Then nothing vouches for what was cut from it.
            ensure(!becomes_block(part.node, first) && !events.iter().any(Placed::is_cut), Fault::Surroundings)?;
        }
        for event in events.iter().filter(|event| !event.removes) {
            let (first, last) = self.cover(event.new.clone()).ok_or(Fault::Surroundings)?;
            let old = self.steps[event.step.unwrap_or_default()].target;
            let written = Placed { new: first.start()..last.end(), step: event.step, ..Placed::default() };
            self.replacement(&written, old, &mut first.through(last).peekable())?;
            self.contents(event, event.step.unwrap_or_default())?;
        }
        Ok(None)
    }

    /// The deepest siblings that make up exactly `range`, but for a semicolon after it.
    fn cover(&self, range: Range<usize>) -> Option<(Node<'c>, Node<'c>)> {
        let range = self.tight(range);
        let starts = |node: &Node| self.tight(node.range()).start == range.start;
        let ends = |node: &Node| matches!(self.new.text.get(range.end..self.tight(node.range()).end), Some("" | ";"));
        let node = self.root.covering(&range);
        if starts(&node) && ends(&node) {
            return Some((node, node));
        }
        let mut inside =
            node.children().filter(|child| child.is_code() && child.end() > range.start && child.start() < range.end);
        let first = inside.next().filter(starts)?;
        Some((first, Some(inside.last().unwrap_or(first)).filter(ends)?))
    }

    /// `range` of the new text without the whitespace and comments at its ends.
    fn tight(&self, range: Range<usize>) -> Range<usize> {
        let comment_at = |at: usize| {
            let node = self.root.covering(&(at..at + 1));
            std::iter::once(node).chain(node.ancestors().take(2)).filter(|node| node.is_comment()).last()
        };
        let text = self.new.text.as_bytes();
        let (mut start, mut end) = (range.start.min(text.len()), range.end.min(text.len()));
        while start < end {
            start = end - text[start..end].trim_ascii_start().len();
            let Some(comment) = (start < end).then(|| comment_at(start)).flatten() else { break };
            start = comment.end();
        }
        while start < end {
            end = start + text[start..end].trim_ascii_end().len();
            let Some(comment) = (start < end).then(|| comment_at(end - 1)).flatten() else { break };
            end = comment.start();
        }
        start.min(end)..end
    }
}

/// Whether `node` is deleted or cut, or everything in it is.
fn is_removed(node: Node, events: Events) -> bool {
    let range = node.trimmed();
    let events = &events[events.partition_point(|event| event.old.end <= range.start)..];
    match events.first() {
        Some(event) if event.removes && event.old.start < range.end => {
            let is_covered = event.old.start <= range.start && range.end <= event.old.end;
            is_covered
                || !node.is_leaf()
                    && node.children().filter(|child| child.is_code()).all(|child| is_removed(child, events))
        }
        _ => false,
    }
}
