//! Where a grammar accepts what its language rejects or reads otherwise, so that parsing alone proves nothing.

use super::misread::{is_link, is_loose, is_prefix, nesting, starts_loosely};
use crate::ast::{
    language::{Lang, is_script},
    tree::Node,
};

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
        Lang::JavaScript | Lang::TypeScript | Lang::Tsx => binds_wrongly(node, parent) || starts_wrongly(node),
        // A `<` after a type opens its arguments.
        Lang::Rust if node.kind_name() == "type_cast_expression" => {
            matches!(operator(parent), "<" | "<<") && node.start() == parent.start()
        }
        // Comparisons do not associate.
        Lang::Rust => [node, parent].iter().all(|node| ["==", "!=", "<", ">", "<=", ">="].contains(&operator(*node))),
        _ => false,
    }
}

/// Whether a script's `parent` would take only a part of `node`, or none of it.
fn binds_wrongly(node: Node, parent: Node) -> bool {
    let (kind, is_first) = (node.kind_name(), parent.start() == node.start());
    let is_tight = is_link(parent) && is_first
        || ["new_expression", "class_heritage", "extends_clause"].contains(&parent.kind_name());
    let is_operand = ["binary_expression", "unary_expression", "await_expression"].contains(&parent.kind_name())
        || parent.kind_name() == "ternary_expression" && is_first;
    matches!((operator(node), operator(parent)), ("??", "||" | "&&") | ("||" | "&&", "??"))
        || operator(parent) == "**" && is_first && is_prefix(node)
        || is_tight && is_loose(node)
        || (is_tight || is_operand) && (starts_loosely(node) || ["arrow_function", "yield_expression"].contains(&kind))
}

/// Whether a script would take the start of `node` for that of a block or a declaration.
fn starts_wrongly(node: Node) -> bool {
    let first = node.covering(&(node.start()..node.start() + 1));
    let chain = || first.ancestors().take_while(|outer| outer.start() == node.start());
    let starts_as = |kinds: &[&str]| chain().next().is_some_and(|inner| kinds.contains(&inner.kind_name()));
    let is_body = chain().last().is_some_and(|outer| outer.previous().is_some_and(|before| before.is_token("=>")));
    let is_statement = chain().any(|outer| outer.kind_name() == "expression_statement");
    starts_as(&["object", "object_pattern"]) && (is_body || is_statement)
        || starts_as(&["function_expression", "class"]) && is_statement
}

/// In a script, `let`, `const` and `class` cannot be all the body of a branch, a loop or a label.
pub fn needs_block(node: Node) -> bool {
    let is_bare = |parent: Node| match parent.kind_name() {
        "export_statement" => false,
        "for_statement" => node.end() == parent.end(),
        kind => kind.ends_with("_statement") || kind == "else_clause",
    };
    is_script(node.syntax.lang)
        && ["lexical_declaration", "class_declaration"].contains(&node.kind_name())
        && node.parent().is_some_and(is_bare)
}

/// Whether one of the children of `parent` stands where it may not, as a plain argument does after a keyword one.
pub fn misplaces_item(parent: Node) -> bool {
    let mut items =
        parent.children().filter(|item| item.is_named() && item.is_code() && item.kind_name() != "line_continuation");
    match (parent.syntax.lang, parent.kind_name()) {
        (Lang::Python, "argument_list") => {
            let kinds: Vec<_> = items.map(Node::kind_name).collect();
            let from = |first: &'static str| kinds.iter().copied().skip_while(move |&kind| kind != first);
            let is_by_name = |kind: &str| matches!(kind, "keyword_argument" | "dictionary_splat");
            from("keyword_argument").any(|kind| !is_by_name(kind) && kind != "list_splat")
                || !from("dictionary_splat").all(is_by_name)
        }
        (Lang::Python, "parameters" | "lambda_parameters") => {
            let items: Vec<_> = items.filter(|item| item.text() != "/").collect();
            let positional = items.iter().take_while(|item| !item.text().starts_with('*'));
            !positional.map(|item| item.kind_name().ends_with("default_parameter")).is_sorted()
                || items.iter().rev().skip(1).any(|item| item.text().starts_with("**"))
        }
        (Lang::Python, kind) if kind.ends_with("_operator") || kind.starts_with("parenthesized") => {
            items.any(|item| item.text().starts_with('*'))
        }
        (Lang::Go, "argument_list" | "parameter_list") => {
            items.skip_while(|item| !item.kind_name().starts_with("variadic")).nth(1).is_some()
        }
        (Lang::JavaScript | Lang::TypeScript | Lang::Tsx, "formal_parameters") => {
            items.skip_while(|item| !item.text().starts_with("...")).nth(1).is_some()
        }
        _ => false,
    }
}

/// Python ends a statement at a line end outside brackets. Its grammar reads on if the statement is unfinished.
pub fn is_cut_by_line_end(node: Node) -> bool {
    if node.syntax.lang != Lang::Python || node.has_error() || !node.text().contains('\n') {
        return false;
    }
    let is_enclosed =
        |outer: Node| outer.children().take_while(|child| child.end() <= node.start()).map(nesting).sum::<i32>() > 0;
    let (mut depth, mut last_end) = (0, None);
    for next in node.subtree().filter(|next| !next.is_comment()) {
        let gap = last_end.take().and_then(|end| node.syntax.text.get(end..next.start())).unwrap_or_default();
        let ends_line =
            || gap.split_inclusive('\n').any(|line| line.ends_with('\n') && !line.trim_end().ends_with('\\'));
        if depth == 0 && ends_line() && !may_start_line(next) {
            return !node.ancestors().any(is_enclosed);
        }
        depth += nesting(next);
        last_end = next.is_leaf().then(|| next.end());
    }
    false
}

fn may_start_line(node: Node) -> bool {
    let (kind, parent) = (node.kind_name(), node.parent().map_or("", |parent| parent.kind_name()));
    kind == "block"
        || kind.ends_with("_clause") && parent.ends_with("_statement")
        || matches!(parent, "module" | "block" | "decorated_definition" | "string" | "string_content")
}

fn operator<'s>(node: Node<'s>) -> &'s str {
    let is_binary = node.kind_name() == "binary_expression";
    node.children().take_while(|_| is_binary).find(|child| !child.is_named()).map_or("", Node::text)
}
