//! Code that nearly matches. Left unsaid, it would make a partial result look complete.

use std::ops::Range;

use ast_grep_core::{
    matcher::{MatcherExt, PatternNode},
    meta_var::MetaVariable,
};
use regex::Regex;

use super::{
    context::is_opaque,
    reading::{Reading, is_many},
};
use crate::ast::{
    template::{self, Token},
    tree::{Document, Node},
};

/// Comparisons allowed for one node, since each `$$$` backtracks.
const STEPS: u32 = 20_000;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Miss {
    /// A node of this kind that would match but for the difference.
    Loose { kind: &'static str, difference: &'static str },
    /// A match for the pattern read as this other kind.
    Reading(&'static str),
    /// The pattern's text in a macro, in markup or among syntax errors.
    Unparsed,
}

/// The longest run of a pattern that has no metavariable.
pub struct Sketch {
    regex: Regex,
    pub words: Vec<String>,
}

impl Sketch {
    pub fn new(pattern: &str) -> Option<Self> {
        let tokens: Vec<_> = template::parse(pattern).into_iter().map(|item| item.token).collect();
        let text = |token: &Token<'_>| if let Token::Text(text) = *token { text.to_owned() } else { String::new() };
        let weight = |run: &&[Token]| run.iter().map(|token| text(token).len() << u8::from(token.is_word())).sum();
        let run = tokens.split(|token| matches!(token, Token::Var { .. })).max_by_key::<usize, _>(weight)?;
        let is_telling = |token: &Token| token.is_word() || token.is_one_of("=!<>&|+-*/%^?");
        let edge = |token: &Token| if token.is_word() { r"(?-u:\b)" } else { "" };
        let body: Vec<_> = run.iter().take(32).map(|token| regex::escape(&text(token))).collect();
        let source = [edge(run.first()?), &body.join(r"(?-u:\s)*"), edge(&run[body.len() - 1])].concat();
        let words = tokens.iter().filter(|token| token.is_word()).map(text).collect();
        let is_useful =
            run.iter().any(|token| token.is_word()) || run.iter().filter(|token| is_telling(token)).count() > 1;
        Some(Self { regex: Regex::new(&source).ok().filter(|_| is_useful)?, words })
    }

    pub fn find<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
        let has_words = self.words.iter().all(|word| text.contains(word));
        self.regex.find_iter(if has_words { text } else { "" }).map(|found| found.range())
    }
}

/// Looks for misses among the nodes of one tree, which come parents first.
pub struct Search<'a> {
    own: &'a Reading,
    others: &'a [Reading],
    sketch: Option<&'a Sketch>,
    /// The keyword that the pattern starts with, which kindred nodes share: `function` and `function*`.
    keyword: Option<u16>,
    /// The first node past the last unparsed region.
    parsed_from: u32,
    matches: Vec<Range<usize>>,
    misses: Vec<(usize, Miss)>,
}

impl<'a> Search<'a> {
    pub fn new(own: &'a Reading, others: &'a [Reading], sketch: Option<&'a Sketch>) -> Self {
        let first = own.node().children().next();
        let keyword = first.filter(|first| !first.is_named() && first.text().starts_with(char::is_alphabetic));
        let keyword = keyword.filter(|_| own.node().children().count() > 2).map(Node::kind);
        Self { own, others, sketch, keyword, parsed_from: 0, matches: Vec::new(), misses: Vec::new() }
    }

    pub fn matched(&mut self, node: Node) {
        if node.id < self.parsed_from {
            self.matches.push(node.range());
        }
    }

    pub fn look(&mut self, document: &Document, node: Node) {
        let is_kin = |keyword| node.children().take(3).any(|child| child.kind() == keyword);
        if Some(node.kind()) == self.own.kind || self.keyword.is_some_and(is_kin) {
            let mut loose = Loose { steps: STEPS, bound: Vec::new(), difference: None };
            if let PatternNode::Internal { children, .. } = &self.own.pattern.node
                && loose.children(children, node)
            {
                let other = if Some(node.kind()) == self.own.kind { "the number of items" } else { "the kind" };
                let difference = loose.difference.unwrap_or(other);
                return self.misses.push((node.start(), Miss::Loose { kind: node.kind_name(), difference }));
            }
        }
        let matches = |other: &Reading| other.pattern.match_node(document.adopt(node)).is_some();
        if self.others.iter().any(|other| other.kind == Some(node.kind()) && matches(other)) {
            self.misses.push((node.start(), Miss::Reading(node.kind_name())));
        } else if let Some(sketch) = self.sketch.filter(|_| node.id >= self.parsed_from && is_opaque(node.kind_name()))
        {
            self.parsed_from = node.after();
            for found in sketch.find(node.text()) {
                let range = node.start() + found.start..node.start() + found.end;
                let inner = node.covering(&range);
                if !inner.is_comment() && !inner.is_string() {
                    self.misses.push((range.start, Miss::Unparsed));
                }
            }
        }
    }

    pub fn finish(mut self) -> Vec<(usize, Miss)> {
        let is_matched = |at: usize| {
            let started = self.matches.partition_point(|range| range.start <= at);
            self.matches[..started].iter().rev().take(8).any(|range| range.contains(&at))
        };
        self.misses.retain(|(at, miss)| *miss != Miss::Unparsed || !is_matched(*at));
        self.misses.sort();
        self.misses
    }
}

/// Matches as ast-grep's default does, but lets code have parts that the pattern lacks, and other quotes.
struct Loose<'p, 's> {
    steps: u32,
    bound: Vec<(&'p str, &'s str)>,
    difference: Option<&'static str>,
}

impl<'p, 's> Loose<'p, 's> {
    fn node(&mut self, goal: &'p PatternNode, node: Node<'s>) -> bool {
        match goal {
            PatternNode::MetaVar { meta_var: MetaVariable::Capture(name, _) } => {
                let earlier = self.bound.iter().find(|(known, _)| known == name).map(|(_, text)| *text);
                self.bound.push((name, node.text()));
                node.is_named() && earlier.is_none_or(|text| text == node.text())
            }
            PatternNode::MetaVar { .. } => node.is_named(),
            PatternNode::Terminal { text, .. } if text == node.text() => true,
            PatternNode::Terminal { text, .. } => {
                let quotes = ['"', '\'', '`'];
                let differs = match (text.as_str(), node.text()) {
                    (".", "?.") => "optional chaining",
                    (a, b)
                        if a.starts_with(quotes)
                            && b.starts_with(quotes)
                            && a.trim_matches(quotes) == b.trim_matches(quotes) =>
                    {
                        "quotes"
                    }
                    _ => return false,
                };
                self.difference.get_or_insert(differs);
                true
            }
            PatternNode::Internal { kind_id, children } => *kind_id == node.kind() && self.children(children, node),
        }
    }

    fn children(&mut self, goals: &'p [PatternNode], parent: Node<'s>) -> bool {
        let nodes: Vec<_> = parent.children().filter(|node| node.is_code()).collect();
        let is_list = parent.is_sequence()
            || parent.is_string()
            || nodes.first().is_some_and(|first| !first.is_named() && first.text().starts_with(['(', '[', '{', '<']));
        self.sequence(goals, &nodes, is_list)
    }

    fn sequence(&mut self, goals: &'p [PatternNode], nodes: &[Node<'s>], is_list: bool) -> bool {
        let Some((goal, rest)) = goals.split_first() else { return true };
        let is_comma = |goal: &PatternNode| matches!(goal, PatternNode::Terminal { text, .. } if text == ",");
        for (at, &node) in nodes.iter().enumerate() {
            if self.steps == 0 {
                return false;
            }
            self.steps -= 1;
            let (bound, difference) = (self.bound.len(), self.difference);
            let fits = if is_many(goal) {
                self.sequence(rest, &nodes[at..], is_list)
            } else {
                self.node(goal, node) && self.sequence(rest, &nodes[at + 1..], is_list)
            };
            if fits {
                return true;
            }
            self.bound.truncate(bound);
            self.difference = difference;
            if node.is_named() && !is_many(goal) {
                if is_list || is_comma(goal) || node.is_error() {
                    return false;
                }
                self.difference.get_or_insert(node.kind_name());
            }
        }
        is_many(goal) && rest.is_empty()
    }
}

/// How much of a pattern a node spells in the same places: three for a name, one for a token.
pub fn likeness(goal: &PatternNode, node: Node) -> usize {
    match goal {
        PatternNode::MetaVar { .. } => 0,
        PatternNode::Terminal { text, is_named, .. } => {
            usize::from(text == node.text()) * if *is_named { 3 } else { 1 }
        }
        PatternNode::Internal { children, kind_id } => {
            let best = |goal| node.children().take(16).map(|child| likeness(goal, child)).max().unwrap_or(0);
            if *kind_id == node.kind() { 1 + children.iter().map(best).sum::<usize>() } else { 0 }
        }
    }
}
