//! Syntax trees as flat arrays: a tenth of the size of tree-sitter's, and far quicker to walk.

mod arena;
mod cache;
mod doc;
mod grammar;
mod parse;

use std::{ops::Range, sync::Arc};

use ast_grep_language::LanguageExt;
pub use cache::Trees;
pub use doc::{Document, Found};
pub use parse::{MAX_DEPTH, Unparsed, parse};

use super::language::Lang;

pub const ERROR_KIND: u16 = u16::MAX;

const NAMED: u8 = 1;
const EXTRA: u8 = 2;
const MISSING: u8 = 4;
const HAS_ERROR: u8 = 8;

/// Nodes are stored parent first, so a subtree is the run of entries from its root up to `after`.
#[derive(Clone, Copy)]
struct Entry {
    start: u32,
    end: u32,
    parent: u32,
    after: u32,
    kind: u16,
    field: u8,
    flags: u8,
}

pub struct Syntax {
    pub lang: Lang,
    pub text: String,
    entries: Vec<Entry>,
    kinds: &'static [Kind],
}

/// What the grammar's name for a kind of node says about it.
#[derive(Default)]
struct Kind {
    name: String,
    is_comment: bool,
    is_string: bool,
}

fn kinds(lang: Lang) -> &'static [Kind] {
    use std::sync::OnceLock;
    static ALL: [OnceLock<Vec<Kind>>; Lang::all_langs().len()] = [const { OnceLock::new() }; _];
    ALL[lang as usize].get_or_init(|| {
        let grammar = lang.get_ts_language();
        let kind = |id| {
            let name = grammar.node_kind_for_id(id).unwrap_or_default();
            let has = |words: &[&str]| grammar.node_kind_is_named(id) && words.iter().any(|word| name.contains(word));
            Kind {
                name: name.into(),
                is_comment: has(&["comment", "haddock", "line_continuation"]),
                is_string: has(&["string", "heredoc", "nowdoc", "quote_scalar", "quoted_", "sigil", "template_lit"])
                    && !has(&["concatenated", "redirect"]),
            }
        };
        (0..grammar.node_kind_count() as u16).map(kind).collect()
    })
}

impl Syntax {
    fn new(lang: Lang, text: String, entries: Vec<Entry>) -> Arc<Self> {
        Arc::new(Self { lang, text, entries, kinds: kinds(lang) })
    }

    pub fn root(&self) -> Node<'_> {
        self.node(0)
    }

    pub fn node(&self, id: u32) -> Node<'_> {
        Node { syntax: self, id }
    }

    pub fn kind_name(&self, kind: u16) -> &'static str {
        self.kinds.get(usize::from(kind)).map_or("ERROR", |kind| &kind.name)
    }

    /// The nodes, parents first, that hold one of the ascending `offsets`.
    pub fn holding(&self, offsets: impl Iterator<Item = usize>) -> impl Iterator<Item = Node<'_>> {
        let mut offsets = offsets.peekable();
        let mut id = 0;
        std::iter::from_fn(move || {
            loop {
                let entry = self.entries.get(id as usize)?;
                while offsets.next_if(|&offset| offset < entry.start as usize).is_some() {}
                if *offsets.peek()? < entry.end as usize {
                    id += 1;
                    return Some(self.node(id - 1));
                }
                id = entry.after;
            }
        })
    }
}

#[derive(Clone, Copy)]
pub struct Node<'s> {
    pub syntax: &'s Syntax,
    /// The position in a walk that takes parents first.
    pub id: u32,
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl<'s> Node<'s> {
    fn entry(self) -> &'s Entry {
        &self.syntax.entries[self.id as usize]
    }

    pub fn kind(self) -> u16 {
        self.entry().kind
    }

    pub fn kind_name(self) -> &'static str {
        self.syntax.kind_name(self.kind())
    }

    pub fn start(self) -> usize {
        self.entry().start as usize
    }

    pub fn end(self) -> usize {
        self.entry().end as usize
    }

    pub fn range(self) -> Range<usize> {
        self.start()..self.end()
    }

    /// Without the line ends and padding that some grammars count as part of a node.
    pub fn trimmed(self) -> Range<usize> {
        let text = self.text();
        if self.is_string() {
            return self.range();
        }
        let end = self.start() + text.trim_ascii_end().len();
        (self.end() - text.trim_ascii_start().len()).min(end)..end
    }

    pub fn text(self) -> &'s str {
        self.syntax.text.get(self.range()).unwrap_or_default()
    }

    pub fn is_named(self) -> bool {
        self.entry().flags & NAMED != 0
    }

    pub fn is_missing(self) -> bool {
        self.entry().flags & MISSING != 0
    }

    pub fn is_error(self) -> bool {
        self.kind() == ERROR_KIND
    }

    pub fn is_comment(self) -> bool {
        self.syntax.kinds.get(usize::from(self.kind())).is_some_and(|kind| kind.is_comment)
    }

    pub fn is_string(self) -> bool {
        self.syntax.kinds.get(usize::from(self.kind())).is_some_and(|kind| kind.is_string)
    }

    /// A token that is only a line end.
    pub fn is_blank(self) -> bool {
        !self.is_named() && !self.is_missing() && self.text().trim_ascii().is_empty()
    }

    pub fn is_token(self, text: &str) -> bool {
        !self.is_named() && self.text() == text
    }

    pub fn is_leaf(self) -> bool {
        self.after() == self.id + 1
    }

    /// Its role in its parent, or 0.
    pub fn field(self) -> u8 {
        self.entry().field
    }

    /// Whether there is a syntax error in it, even one that no node shows.
    pub fn has_error(self) -> bool {
        self.entry().flags & HAS_ERROR != 0
    }

    /// Neither a comment nor a line end.
    pub fn is_code(self) -> bool {
        !self.is_comment() && !self.is_blank()
    }

    pub fn is_separator(self) -> bool {
        self.is_token(",") || self.is_token(";")
    }

    /// Whether its kind is named as a sequence of statements or items is.
    pub fn is_sequence(self) -> bool {
        ["list", "block", "body", "statements", "body_statement"].iter().any(|end| self.kind_name().ends_with(end))
    }

    /// The id that follows this subtree.
    pub fn after(self) -> u32 {
        self.entry().after
    }

    pub fn contains(self, other: Self) -> bool {
        (self.id..self.after()).contains(&other.id)
    }

    pub fn parent(self) -> Option<Self> {
        (self.id > 0).then(|| self.syntax.node(self.entry().parent))
    }

    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(self.parent(), |node| node.parent())
    }

    pub fn children(self) -> Siblings<'s> {
        Siblings { syntax: self.syntax, next: self.id + 1, end: self.after() }
    }

    /// The siblings after this node.
    pub fn following(self) -> Siblings<'s> {
        Siblings { syntax: self.syntax, next: self.after(), end: self.parent().map_or(0, Node::after) }
    }

    /// This node and its siblings up to `last`.
    pub fn through(self, last: Self) -> Siblings<'s> {
        Siblings { syntax: self.syntax, next: self.id, end: last.after() }
    }

    pub fn previous(self) -> Option<Self> {
        let parent = self.parent().filter(|parent| parent.id + 1 < self.id)?;
        let last = self.syntax.node(self.id - 1);
        std::iter::once(last).chain(last.ancestors()).find(|node| node.entry().parent == parent.id)
    }

    /// The nearest token before this node, comments aside.
    pub fn token_before(self) -> Option<Self> {
        (0..self.id).rev().map(|id| self.syntax.node(id)).find(|node| node.is_leaf() && node.is_code())
    }

    /// This node and all below it.
    pub fn subtree(self) -> impl DoubleEndedIterator<Item = Self> {
        (self.id..self.after()).map(move |id| self.syntax.node(id))
    }

    /// The deepest node that holds all of `range`, looking from this one.
    pub fn covering(self, range: &Range<usize>) -> Self {
        let entries = &self.syntax.entries[self.id as usize..self.after() as usize];
        let started = entries.partition_point(|entry| entry.start as usize <= range.start);
        let last = self.syntax.node(self.id + started.saturating_sub(1) as u32);
        std::iter::once(last).chain(last.ancestors()).find(|node| node.end() >= range.end).unwrap_or(self)
    }
}

#[derive(Clone)]
pub struct Siblings<'s> {
    syntax: &'s Syntax,
    next: u32,
    end: u32,
}

impl<'s> Iterator for Siblings<'s> {
    type Item = Node<'s>;

    fn next(&mut self) -> Option<Node<'s>> {
        let node = (self.next < self.end).then(|| self.syntax.node(self.next))?;
        self.next = node.after();
        Some(node)
    }
}
