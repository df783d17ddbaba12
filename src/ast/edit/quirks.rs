//! Where a grammar accepts what its language rejects or reads otherwise, so that parsing alone proves nothing.

use crate::ast::{language::Lang, tree::Node};

/// Whether the language wants a statement after `token`.
pub fn opens_body(token: Node) -> bool {
    match token.syntax.lang {
        Lang::Python => token.is_token(":") && token.following().any(|next| next.kind_name() == "block"),
        Lang::Bash => ["then", "else", "do", "{", "("].iter().any(|opener| token.is_token(opener)),
        _ => false,
    }
}

/// JavaScript reads `{ a: 1 }` as a block wherever one can stand.
pub fn becomes_block(old: Node, new: Node) -> bool {
    new.kind_name() == "statement_block" && !["statement", "body"].iter().any(|word| old.kind_name().contains(word))
}

/// Whether an expression cannot stand bare where it is.
pub fn needs_parentheses(node: Node) -> bool {
    let Some(parent) = node.parent() else { return false };
    match node.syntax.lang {
        Lang::JavaScript | Lang::TypeScript | Lang::Tsx => {
            let first = node.covering(&(node.start()..node.start() + 1));
            let chain = || first.ancestors().take_while(|outer| outer.start() == node.start());
            let starts_as = |kinds: &[&str]| chain().next().is_some_and(|inner| kinds.contains(&inner.kind_name()));
            let is_body =
                chain().last().is_some_and(|outer| outer.previous().is_some_and(|before| before.is_token("=>")));
            let is_statement = chain().any(|outer| outer.kind_name() == "expression_statement");
            let is_mixed = matches!((operator(node), operator(parent)), ("??", "||" | "&&") | ("||" | "&&", "??"));
            is_mixed
                || operator(parent) == "**" && node.kind_name() == "unary_expression" && node.start() == parent.start()
                || starts_as(&["object", "object_pattern"]) && (is_body || is_statement)
                || starts_as(&["function_expression", "class"]) && is_statement
        }
        // Comparisons do not associate.
        Lang::Rust => [node, parent].iter().all(|node| ["==", "!=", "<", ">", "<=", ">="].contains(&operator(*node))),
        _ => false,
    }
}

fn operator<'s>(node: Node<'s>) -> &'s str {
    let is_binary = node.kind_name() == "binary_expression";
    node.children().take_while(|_| is_binary).find(|child| !child.is_named()).map_or("", Node::text)
}
