//! Finds the smallest piece of code around an edit that parses alone as it does in its place.
//!
//! The edit leaves that piece's first and last tokens as they are. If the piece still parses to the same node, nothing
//! outside it can have changed, whatever syntax errors lie there.

use std::ops::Range;

use crate::ast::{language::Lang::*, tree::Node};

/// `None` where indentation or a keyword further out could change how the piece is read.
pub fn around<'s>(root: Node<'s>, edit: &Range<usize>) -> Option<Node<'s>> {
    let is_script = matches!(root.syntax.lang, JavaScript | TypeScript | Tsx);
    if !is_script && !matches!(root.syntax.lang, C | Cpp | CSharp | Go | Java | Rust) {
        return None;
    }
    let is_block = |node: Node| matches!(node.kind_name(), "block" | "statement_block" | "compound_statement");
    let holds = |node: Node| node.trimmed().start < edit.start && edit.end < node.trimmed().end;
    let is_island = |node: &Node| match node.kind_name() {
        "call_expression" => is_script && node.children().last().is_some_and(holds),
        "parenthesized_expression" => is_script && holds(*node),
        kind => {
            let is_body = |parent: Node| parent.id == 0 || is_block(parent) || parent.kind_name() == "statement_list";
            let is_statement = kind.ends_with("_statement") || kind.ends_with("_declaration");
            (is_block(*node) || is_statement && node.parent().is_some_and(is_body)) && holds(*node)
        }
    };
    let inner = root.covering(edit);
    std::iter::once(inner).chain(inner.ancestors()).take_while(|node| node.id > 0 && !node.has_error()).find(is_island)
}
