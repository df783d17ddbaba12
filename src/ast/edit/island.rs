//! Finds a small piece of code around an edit that parses alone as it does in its place.
//!
//! If that piece still parses to the same node, and its ends meet their neighbours as before, nothing outside it can
//! have changed, whatever syntax errors lie there.

use std::ops::Range;

use super::misread::{is_link, starts_loosely};
use crate::ast::{
    language::{Lang::*, is_script},
    template::is_word_char,
    tree::Node,
};

/// Why the ends of a piece are safe. The earlier ones give the smaller pieces.
#[derive(Clone, Copy, PartialEq)]
pub enum Shore {
    /// A value in a script becomes a call, which binds tighter than any neighbour.
    Call,
    /// A statement in a script is set apart from the next, whatever it ends with. Where that rests on the next one's
    /// first word, `Judge::survey` sees that the word stays.
    Statement,
    /// The edit leaves the first and last tokens as they are.
    Untouched,
}

#[derive(Clone, Copy)]
pub struct Island<'s> {
    pub node: Node<'s>,
    pub shore: Shore,
}

impl<'s> Island<'s> {
    /// `None` where indentation or a keyword further out could change how the piece is read.
    pub fn around(root: Node<'s>, edit: &Range<usize>, shore: Shore) -> Option<Self> {
        if !is_script(root.syntax.lang) && !matches!(root.syntax.lang, C | Cpp | CSharp | Go | Java | Rust) {
            return None;
        }
        let inner = root.covering(edit);
        let outwards = std::iter::once(inner).chain(inner.ancestors());
        let mut sound = outwards.take_while(|node| node.id > 0 && !node.has_error());
        let keeps_end = |node: Node| edit.end <= last_token(node).start();
        let holds = |node: Node| node.trimmed().start < edit.start && keeps_end(node);
        let node = match shore {
            Shore::Call => Some(inner).filter(|node| node.trimmed() == *edit && takes_call(*node)),
            Shore::Statement => sound.find(|&node| {
                let is_closed = || keeps_end(node) || ends_in(node, ";") || is_followed_by(node, &["}"]);
                // Its body may have been lost to a syntax error.
                let is_stray = || is_statement(node) && node.parent().is_some_and(Node::is_error);
                is_enclosing(node, holds) || (is_in_body(node) || is_stray()) && is_closed()
            }),
            Shore::Untouched => sound.find(|&node| is_enclosing(node, holds) || is_in_body(node) && holds(node)),
        };
        node.map(|node| Self { node, shore })
    }

    /// Whether `new`, which stands alone, can take the island's place.
    pub fn fits(self, new: Node) -> bool {
        let old = self.node;
        let is_kin = match self.shore {
            Shore::Call => is_call(value(new)) && ends_in(old, ";") == ends_in(new, ";"),
            Shore::Statement if ends_in(old, ";") && !ends_in(new, ";") => false,
            Shore::Statement if is_in_body(old) => is_in_body(new),
            _ => old.kind() == new.kind(),
        };
        // A word continues no statement before it, as a bracket may.
        let is_set_apart = old.token_before().is_none_or(|before| {
            let gap = old.syntax.text.get(before.end()..old.start()).unwrap_or_default();
            let fuses = gap.is_empty() && before.text().ends_with(is_word_char);
            gap.contains('\n') || !(before.is_named() || before.is_missing() || fuses)
        });
        let (old, new) = (first_token(old), first_token(new));
        is_kin && (old.kind() == new.kind() || is_word(new) && is_set_apart)
    }
}

fn is_block(node: Node) -> bool {
    matches!(node.kind_name(), "block" | "statement_block" | "compound_statement")
}

/// Whether `node` has brackets that hold the edit.
fn is_enclosing(node: Node, holds: impl Fn(Node) -> bool) -> bool {
    match node.kind_name() {
        "call_expression" => is_script(node.syntax.lang) && node.children().last().is_some_and(holds),
        "parenthesized_expression" => is_script(node.syntax.lang) && holds(node),
        _ => is_block(node) && holds(node),
    }
}

fn is_statement(node: Node) -> bool {
    ["_statement", "_declaration"].iter().any(|end| node.kind_name().ends_with(end))
}

/// One of a body's statements.
fn is_in_body(node: Node) -> bool {
    let is_body = |parent: Node| parent.id == 0 || is_block(parent) || parent.kind_name() == "statement_list";
    is_statement(node) && node.parent().is_some_and(is_body)
}

fn is_call(node: Node) -> bool {
    node.kind_name() == "call_expression" && ends_in(node, ")") && !starts_loosely(node)
}

fn value(node: Node) -> Node {
    node.children().next().filter(|_| node.kind_name() == "expression_statement").unwrap_or(node)
}

fn ends_in(node: Node, token: &str) -> bool {
    last_token(node).is_token(token)
}

/// One that is no operator.
fn is_word(token: Node) -> bool {
    token.text().starts_with(is_word_char) && !matches!(token.text(), "in" | "instanceof")
}

fn first_token(node: Node) -> Node {
    node.subtree().find(|node| node.is_leaf()).unwrap_or(node)
}

/// Some grammars count a comment after a statement as part of it.
fn last_token(node: Node) -> Node {
    node.subtree().rfind(|node| is_real(*node)).unwrap_or(node)
}

/// A token of code that is in the text.
fn is_real(node: Node) -> bool {
    node.is_leaf() && node.is_code() && !node.range().is_empty()
}

/// Whether any call can stand for `node`. Decorators and types hold calls too, but only some.
fn takes_call(node: Node) -> bool {
    let is_chain = |outer: &Node| outer.start() == node.start() && is_link(*outer);
    let is_restricted = |holder: Node| matches!(holder.kind_name(), "decorator" | "type_query");
    let is_value = !node.ancestors().find(|outer| !is_chain(outer)).is_some_and(is_restricted);
    let ends = [")", "]", "}", ",", ";", ":", "?", "&&", "||"];
    let is_closed = || value(node).kind_name() == "binary_expression" && is_followed_by(node, &ends);
    is_value && !node.text().starts_with("import") && (is_call(value(node)) || is_closed())
}

/// Whether what follows `node` is one of `tokens`, a word on a new line, or nothing.
fn is_followed_by(node: Node, tokens: &[&str]) -> bool {
    let mut later = (node.after()..node.syntax.root().after()).map(|id| node.syntax.node(id));
    later.find(|next| is_real(*next)).is_none_or(|next| {
        let is_on_new_line = || node.syntax.text.get(node.end()..next.start()).is_some_and(|gap| gap.contains('\n'));
        tokens.contains(&next.text()) || is_word(next) && is_on_new_line()
    })
}
