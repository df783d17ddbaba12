//! Where the tree is wrong, or may be, about where an expression starts or ends.

use crate::ast::{language::is_script, tree::Node};

/// Recovery from an error joins and splits expressions freely: TypeScript's grammar takes all of `let as = a === b` for
/// a comparison.
pub fn is_misread(node: Node) -> bool {
    if !["expression", "operator"].iter().any(|end| node.kind_name().ends_with(end)) {
        return false;
    }
    let is_stray_prefix = |token: Node| {
        token.parent().is_some_and(Node::is_error)
            && [".", "?.", "->", "::", "new"].iter().any(|prefix| token.is_token(prefix))
    };
    is_script(node.syntax.lang) && splits_chain(node)
        || node.has_error() && !encloses_errors(node)
        || node.token_before().is_some_and(is_stray_prefix)
}

/// A call, member or index in a script.
pub fn is_link(node: Node) -> bool {
    ["call_expression", "member_expression", "subscript_expression", "non_null_expression"].contains(&node.kind_name())
}

/// An expression with an operator that binds less tightly than a call.
pub fn is_loose(node: Node) -> bool {
    let operators = ["await", "unary", "update", "binary", "as", "satisfies", "ternary", "assignment", "yield"];
    node.kind_name() == "arrow_function"
        || node.kind_name().strip_suffix("_expression").is_some_and(|kind| operators.contains(&kind))
}

/// TypeScript's grammar reads `await f<T>(x)` as a call of `await f`, and `a + b!` as an assertion about `a + b`.
/// Such a chain binds no tighter than its start.
pub fn starts_loosely(node: Node) -> bool {
    is_script(node.syntax.lang) && is_link(node) && node.subtree().find(|part| !is_link(*part)).is_some_and(is_loose)
}

/// Whether `node` ends inside a chain that starts loosely, or takes all of one for its first operand.
fn splits_chain(node: Node) -> bool {
    let is_callee = |outer: Node| outer.parent().is_some_and(|call| is_link(call) && call.start() == outer.start());
    let ending_here = std::iter::once(node).chain(node.ancestors()).take_while(|outer| outer.end() == node.end());
    // `await` and `!` bind tighter than any binary operator, so there the wrong tree gives the right operand.
    let operand = node.subtree().find(|part| part.kind_name() != "binary_expression").unwrap_or(node);
    let is_prefixed = || operand != node && operand.subtree().find(|part| !is_link(*part)).is_some_and(is_prefix);
    ending_here.take_while(|outer| is_loose(*outer)).any(is_callee) || starts_loosely(operand) && !is_prefixed()
}

pub fn is_prefix(node: Node) -> bool {
    ["unary_expression", "await_expression"].contains(&node.kind_name())
}

/// Whether its brackets pair up, and each error in it lies between two, or between tags or quotes.
fn encloses_errors(node: Node) -> bool {
    let (mut depth, mut id) = (0, node.id);
    while id < node.after() {
        let part = node.syntax.node(id);
        depth += nesting(part);
        if depth < 0 || depth == 0 && (part.is_error() || part.is_missing()) {
            return false;
        }
        let is_closed = part.is_string() || part.kind_name().starts_with("jsx_");
        id = if is_closed { part.after() } else { id + 1 };
    }
    depth == 0
}

/// 1 for a bracket that opens, and -1 for one that closes.
pub fn nesting(node: Node) -> i32 {
    let is_among = |brackets: &[&str]| i32::from(brackets.iter().any(|bracket| node.is_token(bracket)));
    is_among(&["(", "[", "{", "${"]) - is_among(&[")", "]", "}"])
}
