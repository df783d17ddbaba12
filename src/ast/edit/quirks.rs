//! Where a grammar accepts what its language rejects or reads otherwise, so that parsing alone proves nothing.

use crate::ast::{language::Lang, tree::Node};

/// Whether the tree is wrong, or may be, about where an expression starts or ends. Recovery from an error joins and
/// splits them freely: TypeScript's grammar takes all of `let as = a === b` for a comparison.
pub fn is_misread(node: Node) -> bool {
    if !["expression", "operator"].iter().any(|end| node.kind_name().ends_with(end)) {
        return false;
    }
    let is_callee =
        |outer: Node| outer.parent().is_some_and(|call| starts_loosely(call) && call.start() == outer.start());
    let ending_here = std::iter::once(node).chain(node.ancestors()).take_while(|outer| outer.end() == node.end());
    if ending_here.take_while(|outer| is_loose(*outer)).any(is_callee) {
        return true;
    }
    let is_stray_prefix = |token: Node| {
        token.parent().is_some_and(Node::is_error)
            && [".", "?.", "->", "::", "new"].iter().any(|prefix| token.is_token(prefix))
    };
    node.has_error() && !encloses_errors(node) || node.token_before().is_some_and(is_stray_prefix)
}

/// A call, member or index in a script.
pub fn is_link(node: Node) -> bool {
    ["call_expression", "member_expression", "subscript_expression", "non_null_expression"].contains(&node.kind_name())
}

/// An expression with an operator that binds less tightly than a call.
fn is_loose(node: Node) -> bool {
    let operators = ["await", "unary", "update", "binary", "as", "satisfies", "ternary", "assignment", "yield"];
    node.kind_name() == "arrow_function"
        || node.kind_name().strip_suffix("_expression").is_some_and(|kind| operators.contains(&kind))
}

/// TypeScript's grammar reads `await f<T>(x)` as a call of `await f`, and `a + b!` as an assertion about `a + b`.
/// Such a chain binds no tighter than its start.
pub fn starts_loosely(node: Node) -> bool {
    matches!(node.syntax.lang, Lang::JavaScript | Lang::TypeScript | Lang::Tsx)
        && is_link(node)
        && node.subtree().find(|part| !is_link(*part)).is_some_and(is_loose)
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
            let starts_chain = is_link(parent) && parent.start() == node.start();
            let is_operand =
                ["binary_expression", "unary_expression", "await_expression"].contains(&parent.kind_name());
            is_mixed
                || starts_chain && is_loose(node)
                || (starts_chain || is_operand) && starts_loosely(node)
                || operator(parent) == "**" && node.kind_name() == "unary_expression" && node.start() == parent.start()
                || starts_as(&["object", "object_pattern"]) && (is_body || is_statement)
                || starts_as(&["function_expression", "class"]) && is_statement
        }
        // A `<` after a type opens its arguments.
        Lang::Rust if node.kind_name() == "type_cast_expression" => {
            matches!(operator(parent), "<" | "<<") && node.start() == parent.start()
        }
        // Comparisons do not associate.
        Lang::Rust => [node, parent].iter().all(|node| ["==", "!=", "<", ">", "<=", ">="].contains(&operator(*node))),
        _ => false,
    }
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

/// 1 for a bracket that opens, and -1 for one that closes.
fn nesting(node: Node) -> i32 {
    let is_among = |brackets: &[&str]| i32::from(brackets.iter().any(|bracket| node.is_token(bracket)));
    is_among(&["(", "[", "{", "${"]) - is_among(&[")", "]", "}"])
}

fn operator<'s>(node: Node<'s>) -> &'s str {
    let is_binary = node.kind_name() == "binary_expression";
    node.children().take_while(|_| is_binary).find(|child| !child.is_named()).map_or("", Node::text)
}
