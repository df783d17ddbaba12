//! Where each item of the pattern lies in a match. What lies between them, the pattern never mentioned.

use std::ops::Range;

use ast_grep_core::{
    Language, Pattern,
    matcher::{MatcherExt, PatternNode},
    meta_var::MetaVariable,
};

use crate::ast::{
    query::{Reading, is_many, parts},
    template::{Item, Token, first_word},
    tree::{Document, Found, Node, Syntax},
};

/// Consecutive siblings.
pub type Run<'s> = (Node<'s>, Node<'s>);

/// An item of the pattern, as found in the code.
#[derive(Clone)]
pub struct Place<'s> {
    pub range: Range<usize>,
    /// What a metavariable took.
    pub nodes: Option<Run<'s>>,
}

/// A pattern as a row of items.
pub struct Outline<'p> {
    reading: &'p Reading,
    pub items: Vec<Item<'p>>,
    /// The pattern with each metavariable named by its position, as ast-grep reports no wildcard and no repeat.
    numbered: Pattern,
}

impl<'p> Outline<'p> {
    pub fn new(reading: &'p Reading) -> Self {
        let mut numbered = reading.pattern.clone();
        let mut variables = Vec::new();
        number(&mut numbered.node, reading.node(), &mut variables);
        let (text, range) = (reading.node().syntax.text.as_str(), reading.node().range());
        let mut variables = variables.into_iter().peekable();
        let mut items = Vec::new();
        let mut at = range.start;
        while let Some(word) = first_word(text[at..range.end].trim_ascii_start()) {
            let start = range.end - text[at..range.end].trim_ascii_start().len();
            let item = variables.next_if(|item| item.range.start <= start).unwrap_or_else(|| {
                let end = variables.peek().map_or(range.end, |item| item.range.start).min(start + word.len());
                Item { token: Token::Text(&text[start..end]), range: start..end }
            });
            at = item.range.end;
            items.push(item);
        }
        Self { reading, items, numbered }
    }

    pub fn text(&self) -> &'p str {
        &self.reading.node().syntax.text
    }

    pub fn describes(&self, document: &Document, node: Node) -> bool {
        self.reading.kind.is_none_or(|kind| kind == node.kind())
            && self.reading.pattern.match_node(document.adopt(node)).is_some()
    }

    /// A place for each item, or `None` for one that the code lacks. Fails if the code spells a name differently.
    pub fn trace<'s>(&self, document: &'s Document, node: Node<'s>) -> Option<Vec<Option<Place<'s>>>> {
        let found = self.numbered.match_node(document.adopt(node))?;
        let mut tracer = Tracer { items: &self.items, found: &found, places: Vec::new(), at: node.start(), root: node };
        tracer.node(&self.numbered.node, self.reading.node(), node)?;
        tracer.hidden(usize::MAX)?;
        Some(tracer.places)
    }
}

fn number<'p>(goal: &mut PatternNode, node: Node<'p>, variables: &mut Vec<Item<'p>>) {
    let many = is_many(goal);
    match goal {
        PatternNode::MetaVar { meta_var } => {
            // It may have been put in quotes.
            let sigil = node.syntax.lang.expando_char();
            let spelled = node.text().trim_end_matches('"').trim_start_matches(|c| c != sigil);
            let name = match meta_var {
                MetaVariable::Capture(name, _) | MetaVariable::MultiCapture(name) => {
                    &spelled[spelled.len() - name.len()..]
                }
                _ => spelled.strip_prefix(sigil.to_string().repeat(if many { 3 } else { 1 }).as_str()).unwrap_or("_"),
            };
            variables.push(Item { token: Token::Var { name, many }, range: node.range() });
            let id = node.id.to_string();
            *meta_var = match meta_var {
                MetaVariable::Capture(_, named) | MetaVariable::Dropped(named) => MetaVariable::Capture(id, *named),
                _ => MetaVariable::MultiCapture(id),
            };
        }
        PatternNode::Terminal { .. } => {}
        PatternNode::Internal { children, .. } => {
            let nodes = node.children().filter(|child| !child.is_missing());
            children.iter_mut().zip(nodes).for_each(|(goal, child)| number(goal, child, variables));
        }
    }
}

/// What the metavariable `name` took, without the separators at its ends.
pub fn captured<'s>(syntax: &'s Syntax, found: &Found, name: &str) -> Option<Run<'s>> {
    let env = found.get_env();
    let own = |node: &ast_grep_core::Node<_>| syntax.node(node.node_id() as u32);
    if let Some(one) = env.get_match(name) {
        return Some((own(one), own(one)));
    }
    let nodes: Vec<_> = env.get_labels(name)?.iter().map(own).collect();
    let parent = nodes.first()?.parent()?;
    // In a list, a last comment stays by the bracket, out of the way of whatever is added after the items.
    let is_list = parent.children().any(|child| child.is_token("(") || child.is_token("[") || child.is_token(","));
    let is_item = |node: &&Node| !node.is_token(",") && !node.is_blank() && !node.is_missing();
    let last = nodes.iter().rfind(|node| is_item(node) && !(is_list && node.is_comment()))?;
    Some((*nodes.iter().find(is_item)?, *last))
}

pub fn span((first, last): Run) -> Range<usize> {
    first.trimmed().start..last.trimmed().end
}

struct Tracer<'a, 's> {
    items: &'a [Item<'a>],
    found: &'a Found<'s>,
    root: Node<'s>,
    places: Vec<Option<Place<'s>>>,
    /// The end of the last place.
    at: usize,
}

impl<'s> Tracer<'_, 's> {
    fn node(&mut self, goal: &PatternNode, written: Node, node: Node<'s>) -> Option<()> {
        let PatternNode::Internal { children, .. } = goal else { return self.leaf(goal, written, Some(node)) };
        let mut nodes = node.children().peekable();
        for (goal, written) in parts(children, written) {
            match goal {
                PatternNode::Internal { .. } => {
                    // As ast-grep's own `$$$` gives back the tokens before the next node, so does this.
                    let next = nodes.find(|node| node.is_named() && (!node.is_comment() || written.is_comment()))?;
                    self.node(goal, written, next)?;
                }
                PatternNode::MetaVar { .. } => {
                    self.leaf(goal, written, None)?;
                    while nodes.next_if(|node| node.trimmed().end <= self.at).is_some() {}
                }
                PatternNode::Terminal { is_named, kind_id, text } => {
                    let mut ahead = nodes.clone();
                    let is_it = |node: &Node| node.kind() == *kind_id || node.text() == text;
                    let next = ahead.find(|node| is_it(node) || node.is_named() && !node.is_comment());
                    let next = next.filter(|node| is_it(node) && !node.is_missing());
                    if next.is_some() {
                        nodes = ahead;
                    } else if *is_named {
                        return None;
                    }
                    self.leaf(goal, written, next)?;
                }
            }
        }
        Some(())
    }

    fn leaf(&mut self, goal: &PatternNode, written: Node, node: Option<Node<'s>>) -> Option<()> {
        self.hidden(written.start())?;
        if let PatternNode::MetaVar { meta_var: MetaVariable::Capture(id, _) | MetaVariable::MultiCapture(id) } = goal {
            let nodes = captured(self.root.syntax, self.found, id);
            return self.place(nodes.map(|run| Place { range: span(run), nodes }));
        }
        match node {
            Some(node) => {
                self.at = self.at.max(node.start());
                self.hidden(written.end())?;
                (written.is_blank() || self.at >= node.trimmed().end).then_some(())
            }
            None => {
                while self.items.get(self.places.len()).is_some_and(|item| item.range.start < written.end()) {
                    self.places.push(None);
                }
                Some(())
            }
        }
    }

    /// Places the items before `end` by their text alone. Some, such as parts of a string, have no node.
    fn hidden(&mut self, end: usize) -> Option<()> {
        while let Some(item) = self.items.get(self.places.len()).filter(|item| item.range.start < end) {
            let Token::Text(text) = item.token else { return None };
            let rest = self.root.syntax.text.get(self.at..self.root.end())?.trim_ascii_start();
            let start = self.root.end() - rest.len();
            let is_there = rest.get(..text.len()).is_some_and(|there| there.eq_ignore_ascii_case(text));
            if !is_there && text != ";" {
                return None;
            }
            self.place(is_there.then_some(Place { range: start..start + text.len(), nodes: None }))?;
        }
        Some(())
    }

    fn place(&mut self, place: Option<Place<'s>>) -> Option<()> {
        if let Some(place) = &place {
            (place.range.start >= self.at).then_some(())?;
            self.at = place.range.end;
        }
        self.places.push(place);
        Some(())
    }
}
