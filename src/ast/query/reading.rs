//! The ways in which one language can read a pattern.

use std::sync::Arc;

use ast_grep_core::{Language, Pattern, matcher::PatternNode, meta_var::MetaVariable};

use super::context::{HOLE, QUOTING_HOLE, contexts};
use crate::{
    ast::{
        language::Lang,
        options::Strictness,
        template::{self, Token},
        tree::{self, Document, ERROR_KIND, Node, Syntax},
    },
    cancel::Cancel,
};

/// What is put before a pattern such as `.unwrap()`, and before its rewrite.
pub const RECEIVER: &str = "$_RECEIVER";

#[derive(Clone)]
pub struct Reading {
    pub pattern: Pattern,
    /// The only kind of node that can match.
    pub kind: Option<u16>,
    /// It has a syntax error, where ast-grep matches nodes of any kind.
    pub is_flawed: bool,
    pub has_receiver: bool,
    syntax: Arc<Syntax>,
    id: u32,
}

pub struct Reader<'a> {
    pub lang: Lang,
    pub strictness: Strictness,
    pub lenient: bool,
    pub cancel: &'a Cancel,
}

impl Reader<'_> {
    /// The readings, likeliest first. Without `lenient` there is only ast-grep's.
    pub fn read(&self, text: &str, selector: Option<&str>) -> Vec<Reading> {
        let own = self.as_ast_grep(text, selector);
        if !self.lenient {
            return own.into_iter().collect();
        }
        let mut found = self.in_contexts(text.trim());
        let is_member = [".", "?.", "->"].iter().any(|dot| text.trim_start().starts_with(dot));
        if found.is_empty() && is_member {
            found = self.in_contexts(&format!("{RECEIVER}{}", text.trim()));
            found.iter_mut().for_each(|reading| reading.has_receiver = true);
            found.truncate(1);
        }
        if let Some(selector) = selector {
            found.retain(|reading| reading.node().kind_name() == selector);
        }
        if found.is_empty() { own.into_iter().collect() } else { found }
    }

    fn parse(&self, text: &str) -> Option<Arc<Syntax>> {
        tree::parse(self.lang, self.lang.pre_process_pattern(text).into_owned(), self.cancel).ok()
    }

    fn as_ast_grep(&self, text: &str, selector: Option<&str>) -> Option<Reading> {
        let syntax = self.parse(text)?;
        let node = match selector {
            Some(kind) => syntax.root().subtree().find(|node| node.is_named() && node.kind_name() == kind)?,
            None => innermost(only_child(syntax.root())?),
        };
        let reading = self.reading(&syntax, node)?;
        Some(Reading { kind: reading.kind.or(selector.map(|_| node.kind())), ..reading })
    }

    fn in_contexts(&self, text: &str) -> Vec<Reading> {
        let mut found: Vec<Reading> = Vec::new();
        for context in contexts(self.lang) {
            let (before, after) = context.split_once([HOLE, QUOTING_HOLE]).unwrap_or_default();
            let text = if context.contains(HOLE) { text.into() } else { quote_variables(text, self.lang) };
            let whole = format!("{before}{text}{after}");
            let reading = if before.is_empty() && after.trim().is_empty() {
                self.as_ast_grep(&whole, None)
            } else {
                self.parse(&whole).and_then(|syntax| {
                    let hole = before.len()..syntax.text.len() - after.len();
                    let node = syntax.root().covering(&hole);
                    let is_sound = |outer: Node| !outer.is_error() && !outer.children().any(is_mistake);
                    let fits = node.trimmed() == hole && node.ancestors().all(is_sound);
                    self.reading(&syntax, node).filter(|_| fits)
                })
            };
            let Some(reading) = reading.filter(|reading| !reading.is_flawed) else { continue };
            if found.iter().all(|known| known.kind != reading.kind) {
                found.push(reading);
            }
        }
        found
    }

    fn reading(&self, syntax: &Arc<Syntax>, node: Node) -> Option<Reading> {
        let mut pattern = Pattern::from(Document::new(syntax.clone(), self.cancel).adopt(node));
        pattern = pattern.with_strictness(self.strictness.into());
        if syntax.text.contains(BARE) {
            unquote_variables(&mut pattern.node, node);
        }
        let kind = match &pattern.node {
            PatternNode::MetaVar { meta_var: MetaVariable::Multiple | MetaVariable::MultiCapture(_) } => return None,
            PatternNode::MetaVar { .. } => None,
            _ => Some(node.kind()).filter(|&kind| kind != ERROR_KIND && self.strictness != Strictness::Template),
        };
        let is_flawed = is_flawed(&pattern.node, node);
        Some(Reading { pattern, kind, is_flawed, has_receiver: false, syntax: syntax.clone(), id: node.id })
    }
}

impl Reading {
    /// The pattern's own node, in a text whose `$` may have been replaced to suit the grammar.
    pub fn node(&self) -> Node<'_> {
        self.syntax.node(self.id)
    }
}

/// The children of a pattern's node, each with what it was compiled to.
pub fn parts<'p>(goals: &'p [PatternNode], node: Node<'p>) -> impl Iterator<Item = (&'p PatternNode, Node<'p>)> {
    goals.iter().zip(node.children().filter(|child| !child.is_missing()))
}

pub fn is_many(goal: &PatternNode) -> bool {
    matches!(goal, PatternNode::MetaVar { meta_var: MetaVariable::Multiple | MetaVariable::MultiCapture(_) })
}

fn only_child(node: Node) -> Option<Node> {
    let mut children = node.children();
    let first = children.next()?;
    let is_filler = |child: Node| child.is_missing() || child.kind_name().is_empty();
    (children.next().is_none_or(is_filler) && children.next().is_none()).then_some(first)
}

fn innermost(node: Node) -> Node {
    std::iter::successors(Some(node), |node| only_child(*node)).last().unwrap_or(node)
}

/// A pattern may leave out the end of a statement.
fn is_mistake(node: Node) -> bool {
    node.is_error() || node.is_missing() && !matches!(node.kind_name().trim(), ";" | "")
}

/// ast-grep's own check sees only the root. A metavariable may stand where the grammar allows no name.
fn is_flawed(goal: &PatternNode, node: Node) -> bool {
    match goal {
        PatternNode::MetaVar { .. } => false,
        PatternNode::Terminal { .. } => node.is_error(),
        PatternNode::Internal { children, .. } => {
            node.is_error()
                || node.children().any(|child| child.is_missing() && is_mistake(child))
                || parts(children, node).any(|(goal, child)| is_flawed(goal, child))
        }
    }
}

/// No name can stand for a value in JSON or for an attribute's in JSX, so a metavariable there is parsed as a
/// string with this mark.
const BARE: &str = "\"\u{e000}";

fn quote_variables(text: &str, lang: Lang) -> String {
    let (mut quoted, mut at, mut in_string) = (String::new(), 0, false);
    for item in template::parse(text) {
        if item.token == Token::Text("\"") && !text[..item.range.start].ends_with('\\') {
            in_string = !in_string;
        } else if matches!(item.token, Token::Var { .. })
            && !in_string
            && (lang == Lang::Json || text[..item.range.start].ends_with('='))
        {
            quoted.extend([&text[at..item.range.start], BARE, &text[item.range.clone()], "\""]);
            at = item.range.end;
        }
    }
    quoted + &text[at..]
}

fn unquote_variables(goal: &mut PatternNode, node: Node) {
    let bare = node.text().strip_prefix(BARE).and_then(|rest| rest.strip_suffix('"'));
    if let Some(meta_var) = bare.and_then(|name| node.syntax.lang.extract_meta_var(name)) {
        *goal = PatternNode::MetaVar { meta_var };
    } else if let PatternNode::Internal { children, .. } = goal {
        let nodes = node.children().filter(|child| !child.is_missing());
        children.iter_mut().zip(nodes).for_each(|(goal, child)| unquote_variables(goal, child));
    }
}
