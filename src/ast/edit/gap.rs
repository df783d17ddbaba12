//! What a match holds between two items of the pattern.

use std::ops::Range;

use crate::ast::tree::{Node, Syntax};

#[derive(Clone, Default)]
pub struct Gap<'s> {
    pub range: Range<usize>,
    pub comments: Vec<Node<'s>>,
    pub separators: Vec<usize>,
    /// Code that the pattern does not mention, such as an `else` or `async`.
    pub code: Vec<Node<'s>>,
    /// Part of a token lies in it.
    pub has_stray_text: bool,
    /// A comment at its line's end that goes wherever the capture before it goes.
    pub lifted: Option<Range<usize>>,
}

impl<'s> Gap<'s> {
    pub fn new(syntax: &'s Syntax, range: Range<usize>) -> Self {
        let mut gap = Self { range: range.clone(), ..Self::default() };
        let mut at = range.start;
        loop {
            at = range.end - syntax.text[at..range.end].trim_ascii_start().len();
            let Some(c) = syntax.text[at..range.end].chars().next() else { return gap };
            let inner = syntax.root().covering(&(at..at + 1));
            let fits = |node: &Node| node.trimmed().start == at && node.trimmed().end <= range.end;
            let node = std::iter::once(inner).chain(inner.ancestors()).take_while(fits).last();
            match node {
                Some(node) if node.is_comment() => gap.comments.push(node),
                _ if node.is_none_or(|node| node.text().len() == 1) && matches!(c, ',' | ';') => {
                    gap.separators.push(at)
                }
                Some(node) => gap.code.push(node),
                None => gap.has_stray_text = true,
            }
            at = node.map_or(0, |node| node.trimmed().end).max(at + c.len_utf8());
        }
    }

    pub fn has_code(&self) -> bool {
        !self.code.is_empty() || self.has_stray_text
    }

    pub fn is_whitespace(&self) -> bool {
        !self.has_code() && self.comments.is_empty() && self.separators.is_empty() && self.lifted.is_none()
    }
}

/// Whether the comment would swallow code put after it.
pub fn ends_line(comment: Node) -> bool {
    !["*/", "-->", "-}", "]]"].iter().any(|end| comment.text().ends_with(end))
}
