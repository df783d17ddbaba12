//! Cuts a text down to the edits and their surroundings, so that checking them does not parse it all again.
//!
//! Only whole items of a list are cut, and never one beside an edit, so the parser meets each edit in the same state.

use std::ops::Range;

use crate::ast::tree::Node;

/// The ascending ranges to cut within `root`. `edits` are ascending and do not overlap.
pub fn cuts(root: Node, edits: &[Range<usize>]) -> Vec<Range<usize>> {
    let mut cuts = Vec::new();
    visit(root, edits, &mut cuts);
    cuts
}

fn visit(parent: Node, edits: &[Range<usize>], cuts: &mut Vec<Range<usize>>) {
    let first_edit = |start: usize| edits.get(edits.partition_point(|edit| edit.end < start));
    let is_edited = first_edit(parent.start() + 1)
        .is_some_and(|edit| edit.start <= parent.trimmed().start && parent.trimmed().end <= edit.end);
    if parent.after() - parent.id < 8 || parent.is_string() || parent.is_error() || is_edited {
        return;
    }
    let mut children = parent.children().filter(|child| child.is_code() && !child.is_separator()).peekable();
    let mut previous: Option<Node> = None;
    while let Some(child) = children.next() {
        let cut = previous.zip(children.peek()).and_then(|(previous, next)| {
            let are_items = child.is_named() && next.is_named() && child.field() == next.field();
            let (own, following) = (child.trimmed(), next.trimmed());
            let is_set_apart = || {
                parent
                    .syntax
                    .text
                    .get(own.end..following.start)
                    .is_some_and(|between| between.contains(['\n', ',', ';']) || child.text().ends_with(';'))
            };
            let is_far = first_edit(previous.start()).is_none_or(|edit| edit.start > next.end());
            (are_items && is_far && is_set_apart()).then_some(own.start..following.start)
        });
        match (cut, cuts.last_mut()) {
            (Some(cut), Some(last)) if last.end == cut.start => last.end = cut.end,
            (Some(cut), _) => cuts.push(cut),
            (None, _) => visit(child, edits, cuts),
        }
        previous = Some(child);
    }
}
