//! One match, taken apart so that it can be written again.

use std::{ops::Range, rc::Rc};

use ast_grep_core::meta_var::MetaVariable;
use rustc_hash::FxHashMap;

use super::{
    gap::{Gap, ends_line},
    layout::Layout,
    misread::is_misread,
    recipe::Recipe,
    trace::{Place, Run, captured, span},
};
use crate::ast::{
    source::{excerpt, line_start},
    template::{Token, is_wildcard},
    tree::{Document, Found, Node},
};

const QUOTED_CHARS: usize = 40;

pub struct Step<'a> {
    /// The matched node, with the statement around it if that adds only a semicolon.
    pub target: Node<'a>,
    /// The bytes that are replaced.
    pub span: Range<usize>,
    pub places: Vec<Place<'a>>,
    /// The gap before each place, and one after the last.
    pub gaps: Vec<Gap<'a>>,
    pub has_semicolon: bool,
    pub layout: Rc<Layout<'a>>,
    /// What each item of the rewrite stands for, if it is a metavariable.
    pub fills: Vec<Option<Fill<'a>>>,
    pub repairs: Repairs,
}

#[derive(Clone)]
pub enum Fill<'a> {
    Code(Capture<'a>),
    /// The result of a rule's `transform`.
    Text(String),
    Nothing,
}

#[derive(Clone)]
pub struct Capture<'a> {
    pub nodes: Run<'a>,
    /// The nodes, and the comments beside them if they move.
    pub range: Range<usize>,
    /// A comment that must follow it at the end of the line.
    pub remark: Option<Range<usize>>,
}

/// Departures from the rewrite as written, made when that would change the meaning.
#[derive(Clone, Default, PartialEq)]
pub struct Repairs {
    pub parenthesised: bool,
    /// Items of the rewrite.
    pub parenthesised_captures: Vec<usize>,
    /// Gaps of the match that give way to the rewrite's.
    pub dropped_gaps: Vec<usize>,
    pub toggles_semicolon: bool,
}

/// Makes the steps of one tree, which mostly share a layout.
pub struct Planner<'a> {
    recipe: &'a Recipe<'a>,
    document: &'a Document,
    layouts: FxHashMap<(Option<usize>, Vec<bool>), Rc<Layout<'a>>>,
    /// The node of the last match, and where the last deletion ends.
    last: (Option<Node<'a>>, usize),
}

impl<'a> Planner<'a> {
    pub fn new(recipe: &'a Recipe<'a>, document: &'a Document) -> Self {
        Self { recipe, document, layouts: FxHashMap::default(), last: (None, 0) }
    }

    /// Fails with the reason why the match cannot be rewritten without loss.
    pub fn step(&mut self, node: Node<'a>, found: &Found, is_rule: bool) -> Result<Step<'a>, String> {
        let (recipe, document) = (self.recipe, self.document);
        let outer = self.last.0.replace(node);
        if is_misread(node) {
            return Err("the parser could not read this code, so the match may not be what it seems".into());
        }
        let which = recipe.outlines.iter().position(|outline| !is_rule || outline.describes(document, node));
        let outline = which.map(|which| &recipe.outlines[which]);
        let traced = match outline {
            Some(outline) => {
                outline.trace(document, node).ok_or("the code has names or text that the pattern does not")?
            }
            None => vec![Some(self.unspelled(node, found)?)],
        };
        let items = outline.map_or(&[][..], |outline| &outline.items);

        let mut fills = Vec::with_capacity(recipe.slots.len());
        for (index, slot) in recipe.slots.iter().enumerate() {
            let Token::Var { name, many } = slot.token else {
                fills.push(None);
                continue;
            };
            let is_it = |token: Token| matches!(token, Token::Var { name: other, .. } if other == name);
            let earlier = recipe.slots[..index].iter().filter(|slot| is_it(slot.token)).count();
            let own = items.iter().zip(&traced).filter(|(item, _)| is_it(item.token)).take(earlier + 1).last();
            let nodes = own.map_or_else(|| captured(node.syntax, found, name), |(_, place)| place.as_ref()?.nodes);
            let env = found.get_env();
            fills.push(Some(match (nodes, env.get_transformed(name)) {
                (Some(nodes), _) => Fill::Code(Capture { nodes, range: span(nodes), remark: None }),
                (_, Some(bytes)) => Fill::Text(String::from_utf8_lossy(bytes).into()),
                _ if own.is_some() || !is_wildcard(name) && env.get_labels(name).is_some() => Fill::Nothing,
                _ => return Err(format!("{}{name} is not bound here", if many { "$$$" } else { "$" })),
            }));
        }

        let is_empty = |index: usize| matches!(fills[index], Some(Fill::Nothing));
        let shape = traced.iter().map(Option::is_some).chain((0..fills.len()).map(is_empty)).collect();
        let layout = self.layouts.entry((which, shape)).or_insert_with(|| {
            let text = outline.map_or("", |outline| outline.text());
            let gap = |at: usize| {
                &text[items[at.saturating_sub(1)].range.end.min(items[at].range.start)..items[at].range.start]
            };
            let present = (0..items.len()).filter(|&at| traced[at].is_some()).map(|at| (items[at].token, gap(at)));
            let whole = outline.is_none().then_some((Token::Text(""), ""));
            Rc::new(Layout::new(&present.chain(whole).collect::<Vec<_>>(), &recipe.slots, is_empty))
        });

        let places: Vec<_> = traced.into_iter().flatten().collect();
        let mut target = node;
        while let Some(parent) = target.parent().filter(|parent| parent.id > 0 && Some(*parent) != outer) {
            let (inner, whole) = (target.trimmed(), parent.trimmed());
            let rest = node.syntax.text.get(inner.end..whole.end).map(str::trim_ascii);
            if inner.start != whole.start || !matches!(rest, Some("" | ";")) || parent.is_string() {
                break;
            }
            target = parent;
        }
        let span = target.trimmed();
        let last = places.last().ok_or("the match is empty")?.range.end;
        let has_semicolon = node.syntax.text[last.min(span.end)..span.end].ends_with(';')
            && Some(target.covering(&(span.end - 1..span.end)))
                .filter(|end| end.is_code())
                .and_then(Node::parent)
                .is_some_and(|owner| owner.contains(node));
        let starts = std::iter::once(span.start).chain(places.iter().map(|place| place.range.end));
        let ends = places.iter().map(|place| place.range.start).chain([span.end - usize::from(has_semicolon)]);
        let gaps = starts.zip(ends).map(|(start, end)| Gap::new(node.syntax, start.min(end)..end)).collect();
        let (layout, repairs) = (layout.clone(), Repairs::default());
        let mut step = Step { target, span, places, gaps, has_semicolon, layout, fills, repairs };
        step.check_gaps()?;
        step.attach_comments();
        if step.removes() {
            step.take_separator(node, self.last.1)?;
            self.last.1 = step.span.end;
        }
        Ok(step)
    }

    /// A node that a rule picks with no pattern. The rewrite may replace it if nothing in it goes unaccounted for.
    fn unspelled(&self, node: Node<'a>, found: &Found) -> Result<Place<'a>, String> {
        let mut range = node.trimmed();
        range.end -= usize::from(node.children().last().is_some_and(|last| last.is_token(";")));
        let names = found.get_env().get_matched_variables().filter_map(|variable| match variable {
            MetaVariable::Capture(name, _) | MetaVariable::MultiCapture(name) if name != "secondary" => Some(name),
            _ => None,
        });
        let captures: Vec<_> = names.filter_map(|name| captured(node.syntax, found, &name)).map(span).collect();
        let is_spelled = |leaf: &Node| {
            captures.iter().any(|capture| capture.contains(&leaf.start()))
                || self.recipe.slots.iter().any(|slot| slot.token == Token::Text(leaf.text()))
        };
        let leaves = node.subtree().skip(1).filter(|leaf| leaf.is_leaf() && !is_spelled(leaf));
        let mut lost = leaves.filter(|leaf| leaf.is_named() || leaf.text().starts_with(char::is_alphabetic)).peekable();
        // One keyword comes with the kind.
        lost.next_if(|leaf| !leaf.is_named());
        match lost.next().filter(|_| !self.recipe.slots.is_empty() && !node.is_string() && !node.is_comment()) {
            Some(leaf) => Err(format!(
                "it would lose \"{}\"; give the rule a pattern for the whole node, or the pattern $_ to discard it",
                excerpt(leaf.text(), QUOTED_CHARS)
            )),
            None => Ok(Place { range, nodes: None }),
        }
    }
}

impl Step<'_> {
    /// Whether no code takes the match's place.
    pub fn removes(&self) -> bool {
        self.layout.entries.iter().all(|entry| entry.slot.is_comment)
    }

    /// The first code in the match that the pattern does not mention.
    pub fn unmentioned(&self) -> Option<String> {
        self.gaps.iter().find(|gap| gap.has_code()).map(|gap| self.loss(gap))
    }

    fn loss(&self, gap: &Gap) -> String {
        let code = excerpt(&self.target.syntax.text[gap.range.clone()], QUOTED_CHARS);
        format!("it would lose or misplace \"{code}\", which the pattern does not mention")
    }

    /// Code in a gap can stay only between the items that it had on either side.
    fn check_gaps(&self) -> Result<(), String> {
        let stays = |index: usize| {
            let is_edge = index == 0 || index == self.places.len();
            let mut kept = self.layout.entries.iter().filter_map(|entry| entry.gap);
            if is_edge { !self.removes() } else { kept.any(|gap| gap.index == index && gap.is_between_twins) }
        };
        match self.gaps.iter().enumerate().find(|(index, gap)| gap.has_code() && !stays(*index)) {
            Some((_, gap)) => Err(self.loss(gap)),
            None => Ok(()),
        }
    }

    /// Lets the comments beside a capture move with it when arguments change places.
    fn attach_comments(&mut self) {
        let text = &self.target.syntax.text;
        if self.gaps.iter().all(|gap| gap.comments.is_empty()) {
            return;
        }
        for entry in &self.layout.entries {
            let Some(Fill::Code(capture)) = &mut self.fills[entry.index] else { continue };
            let Some(at) = self.places.iter().position(|place| place.range == capture.range) else { continue };
            let is_listed = |near: &Place| text[near.range.clone()] == *",";
            let comma = self.places.get(at + 1).is_some_and(is_listed);
            let stays =
                self.layout.entries.iter().any(|other| other.twin == Some(at) && other.slot.token == entry.slot.token);
            if stays || entry.slot.is_literal || !(comma || self.places[..at].last().is_some_and(is_listed)) {
                continue;
            }
            let only = |range: Range<usize>, allowed: &[char]| text[range].trim_matches(allowed).is_empty();
            let before = &mut self.gaps[at];
            let is_above = |comment: Node| only(line_start(text, comment.start())..comment.start(), &[' ', '\t']);
            while let Some(comment) = before.comments.pop_if(|comment| {
                let between = comment.trimmed().end..capture.range.start;
                only(between.clone(), &[' ']) || is_above(*comment) && text[between].trim().is_empty()
            }) {
                (capture.range.start, before.range.end) = (comment.start(), comment.start());
            }
            let after = &mut self.gaps[at + 1];
            while after
                .comments
                .first()
                .is_some_and(|next| !ends_line(*next) && only(capture.range.end..next.start(), &[' ']))
            {
                capture.range.end = after.comments.remove(0).end();
                after.range.start = capture.range.end;
            }
            for gap in &mut self.gaps[at + 1..=at + 1 + usize::from(comma)] {
                let is_remark =
                    |next: &Node| ends_line(*next) && only(capture.range.end..next.start(), &[' ', '\t', ',']);
                if capture.remark.is_none() && gap.comments.first().is_some_and(is_remark) {
                    let comment = gap.comments.remove(0).trimmed();
                    gap.lifted = Some(text[..comment.start].trim_end().len()..comment.end);
                    capture.remark = gap.lifted.clone();
                }
            }
        }
    }

    /// Widens a deletion by the separator that goes with it, and refuses to delete a value that is in use.
    fn take_separator(&mut self, node: Node, taken_to: usize) -> Result<(), String> {
        let text = &node.syntax.text;
        let next = self.target.following().find(|next| next.is_code());
        let previous =
            std::iter::successors(self.target.previous(), |node| node.previous()).find(|node| node.is_code());
        let is_value = ["call", "invocation", "expression"].iter().any(|word| self.target.kind_name().contains(word))
            && !self.target.kind_name().contains("statement");
        let takes_value = |token: Node| {
            let is_on_line = !text[token.end().min(self.span.start)..self.span.start].contains('\n');
            let is_keyword = ["return", "throw", "raise", "yield", "await"].contains(&token.text()) && is_on_line;
            !token.is_named() && (is_keyword || ["(", "[", ","].contains(&token.text()))
        };
        let parent = self.target.parent().map_or("", |parent| parent.kind_name());
        let is_operand = parent.contains("argument") || parent == "jsx_expression";
        if is_value && (is_operand || previous.is_some_and(takes_value) || next.is_some_and(|next| next.is_token(",")))
        {
            return Err("its value is used, so it is not a statement that can be deleted".into());
        }
        let touches = |range: Range<usize>| text.get(range).is_some_and(|between| between.trim().is_empty());
        if let Some(next) = next.filter(|next| next.is_separator() && touches(self.span.end..next.start())) {
            self.span.end = next.end();
        } else if let Some(comma) = previous.filter(|node| node.is_token(",") && touches(node.end()..self.span.start))
            && comma.start() >= taken_to
        {
            self.span.start = comma.start();
        }
        Ok(())
    }
}
