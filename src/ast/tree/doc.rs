//! Lets ast-grep's matchers run on a flat tree, and stops them, which they cannot do by themselves.

use std::{
    borrow::Cow,
    cell::{Cell, OnceCell},
    ops::Range,
    sync::Arc,
};

use ast_grep_core::{
    AstGrep, Doc, Language, NodeMatch, Position,
    source::{Edit, SgNode},
};

use super::{EXTRA, Node, Siblings, Syntax};
use crate::{ast::language::Lang, cancel::Cancel};

/// Rules that refer to each other through `has` and `inside` can recurse for ever. The pool's stacks are 4 times this.
const MAX_STACK_BYTES: usize = 64 << 20;

pub type Found<'d> = NodeMatch<'d, Flat>;

/// A tree ready for matching. Once it has halted it shows no more nodes, and its matches mean nothing.
pub struct Document(AstGrep<Flat>);

impl Document {
    pub fn new(syntax: Arc<Syntax>, cancel: &Cancel) -> Self {
        let (cancel, stack_base) = (cancel.clone(), stack_position());
        let (steps, halted, lines) = Default::default();
        Self(AstGrep::doc(Flat { syntax, cancel, stack_base, steps, halted, lines }))
    }

    fn flat(&self) -> &Flat {
        self.0.root().get_doc()
    }

    pub fn syntax(&self) -> &Syntax {
        &self.flat().syntax
    }

    pub fn adopt(&self, node: Node<'_>) -> ast_grep_core::Node<'_, Flat> {
        self.0.adopt(self.flat().handle(self.syntax().node(node.id)))
    }

    /// Counts a step of work, and says whether to go on.
    pub fn step(&self) -> bool {
        self.flat().step()
    }

    pub fn has_halted(&self) -> bool {
        self.flat().halted.get()
    }
}

fn stack_position() -> usize {
    let local = 0u8;
    std::ptr::from_ref(std::hint::black_box(&local)).addr()
}

#[derive(Clone)]
pub struct Flat {
    syntax: Arc<Syntax>,
    cancel: Cancel,
    stack_base: usize,
    steps: Cell<u32>,
    halted: Cell<bool>,
    lines: OnceCell<Vec<usize>>,
}

impl Flat {
    fn handle<'d>(&'d self, node: Node<'d>) -> Handle<'d> {
        Handle { flat: self, node }
    }

    fn step(&self) -> bool {
        let steps = self.steps.get().wrapping_add(1);
        self.steps.set(steps);
        if steps.is_multiple_of(1024)
            && (self.cancel.is_stopped() || self.stack_base.abs_diff(stack_position()) > MAX_STACK_BYTES)
        {
            self.halted.set(true);
        }
        !self.halted.get()
    }

    fn position(&self, offset: usize) -> Position {
        let ends = self.lines.get_or_init(|| memchr::memchr_iter(b'\n', self.syntax.text.as_bytes()).collect());
        let line = ends.partition_point(|&end| end < offset);
        Position::new(line, offset - line.checked_sub(1).map_or(0, |above| ends[above] + 1), offset)
    }
}

impl Doc for Flat {
    type Source = String;
    type Lang = Lang;
    type Node<'d> = Handle<'d>;

    fn get_lang(&self) -> &Lang {
        &self.syntax.lang
    }

    fn get_source(&self) -> &String {
        &self.syntax.text
    }

    fn do_edit(&mut self, _: &Edit<String>) -> Result<(), String> {
        Err("flat trees are read-only".into())
    }

    fn root_node(&self) -> Handle<'_> {
        self.handle(self.syntax.root())
    }

    fn get_node_text<'d>(&'d self, handle: &Handle<'d>) -> Cow<'d, str> {
        handle.node.text().into()
    }
}

#[derive(Clone, Copy)]
pub struct Handle<'d> {
    flat: &'d Flat,
    node: Node<'d>,
}

impl<'d> Handle<'d> {
    fn visit(self, nodes: impl IntoIterator<Item = Node<'d>>) -> impl Iterator<Item = Self> {
        nodes.into_iter().map_while(move |node| self.flat.step().then(|| self.flat.handle(node)))
    }
}

/// Counts only when asked, which matching seldom does.
struct Children<'d>(&'d Flat, Siblings<'d>);

impl<'d> Iterator for Children<'d> {
    type Item = Handle<'d>;

    fn next(&mut self) -> Option<Handle<'d>> {
        self.1.next().filter(|_| self.0.step()).map(|node| self.0.handle(node))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let count = self.1.clone().count();
        (count, Some(count))
    }
}

impl ExactSizeIterator for Children<'_> {}

impl<'d> SgNode<'d> for Handle<'d> {
    fn parent(&self) -> Option<Self> {
        self.visit(self.node.parent()).next()
    }

    fn ancestors(&self, _: Self) -> impl Iterator<Item = Self> {
        self.visit(self.node.ancestors())
    }

    fn children(&self) -> impl ExactSizeIterator<Item = Self> {
        Children(self.flat, self.node.children())
    }

    fn dfs(&self) -> impl Iterator<Item = Self> {
        self.visit(self.node.subtree())
    }

    fn next(&self) -> Option<Self> {
        self.visit(self.node.following()).next()
    }

    fn prev(&self) -> Option<Self> {
        self.visit(self.node.previous()).next()
    }

    fn kind(&self) -> Cow<'_, str> {
        self.node.kind_name().into()
    }

    fn kind_id(&self) -> u16 {
        self.node.kind()
    }

    fn node_id(&self) -> usize {
        self.node.id as usize
    }

    fn range(&self) -> Range<usize> {
        self.node.range()
    }

    fn start_pos(&self) -> Position {
        self.flat.position(self.node.start())
    }

    fn end_pos(&self) -> Position {
        self.flat.position(self.node.end())
    }

    fn is_named(&self) -> bool {
        self.node.is_named()
    }

    fn is_named_leaf(&self) -> bool {
        !self.node.children().any(Node::is_named)
    }

    fn is_leaf(&self) -> bool {
        self.node.is_leaf()
    }

    fn is_missing(&self) -> bool {
        self.node.is_missing()
    }

    fn is_error(&self) -> bool {
        self.node.is_error()
    }

    fn is_extra(&self) -> bool {
        self.node.entry().flags & EXTRA != 0
    }

    fn field(&self, name: &str) -> Option<Self> {
        self.child_by_field_id(self.node.syntax.lang.field_to_id(name)?)
    }

    fn field_children(&self, field: Option<u16>) -> impl Iterator<Item = Self> {
        self.children().filter(move |child| Some(child.node.entry().field.into()) == field)
    }

    fn child_by_field_id(&self, field: u16) -> Option<Self> {
        self.field_children(Some(field)).next()
    }
}
