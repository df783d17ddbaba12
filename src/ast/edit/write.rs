//! Writes the new text, and records where everything went so that it can be checked.

use std::{cell::OnceCell, ops::Range};

use super::{
    indent::{self, Shift},
    layout::Entry,
    pen,
    recipe::Recipe,
    step::Step,
};
use crate::ast::{
    source::{MAX_FILE_BYTES, line_start},
    template::Token,
    tree::{Node, Syntax},
};

/// A step as written, or with no `step` a part that was cut out to make checking quick.
#[derive(Default)]
pub struct Placed<'a> {
    pub step: Option<usize>,
    pub old: Range<usize>,
    pub new: Range<usize>,
    pub removes: bool,
    pub captures: Vec<PlacedCapture<'a>>,
    /// Code that the pattern does not mention, each with where its parent must start.
    pub kept: Vec<(Part<'a>, Option<usize>)>,
    /// Gaps that mean something only in the kind of node they were in: the gap, where it was and where it is.
    pub joints: Vec<(usize, Range<usize>, Range<usize>)>,
    pub parentheses: Vec<Range<usize>>,
}

impl Placed<'_> {
    pub fn is_cut(&self) -> bool {
        self.step.is_none()
    }

    fn cut(range: &Range<usize>) -> Self {
        Self { old: range.clone(), removes: true, ..Self::default() }
    }
}

pub struct PlacedCapture<'a> {
    /// Its position in the rewrite.
    pub index: usize,
    pub is_literal: bool,
    pub parts: Vec<Part<'a>>,
}

/// A node that was copied, with the steps in it.
pub struct Part<'a> {
    pub node: Node<'a>,
    pub new: Range<usize>,
    pub inner: Vec<Placed<'a>>,
}

/// What writing needs to know of one tree.
pub struct Sheet<'a> {
    pub syntax: &'a Syntax,
    pub recipe: &'a Recipe<'a>,
    /// The indentation unit and the line end, which take a look at the whole text.
    pub style: OnceCell<(Option<&'static str>, &'static str)>,
}

pub struct Writer<'w, 'a> {
    pub sheet: &'w Sheet<'a>,
    pub steps: &'w [Step<'a>],
    /// The steps to take, ascending.
    active: &'w [usize],
    /// Ranges to cut wherever they would be copied as they are, with the text on both sides. By their starts.
    pub hollows: Vec<Range<usize>>,
    /// Those of them that were cut.
    pub emptied: Vec<Range<usize>>,
    pub out: String,
    /// The steps that were written.
    pub taken: Vec<usize>,
    /// A node was just deleted, and its line or the space beside it must go too.
    has_erased: bool,
    /// The last line ends in a comment.
    pub is_in_comment: bool,
}

impl<'w, 'a> Writer<'w, 'a> {
    pub fn new(sheet: &'w Sheet<'a>, steps: &'w [Step<'a>], active: &'w [usize]) -> Self {
        let (hollows, emptied, out, taken) = Default::default();
        Self { sheet, steps, active, hollows, emptied, out, taken, has_erased: false, is_in_comment: false }
    }

    /// Nested matches of a rewrite that repeats a capture double the text at each level.
    pub fn has_overflowed(&self) -> bool {
        self.out.len() > 2 * MAX_FILE_BYTES
    }

    /// The whole text but for the ascending `cuts`, which overlap no step.
    pub fn all(&mut self, cuts: &[Range<usize>]) -> Vec<Placed<'a>> {
        let (mut placed, mut at) = (Vec::new(), 0);
        for cut in cuts {
            placed.extend(self.copy(at..cut.start, &Shift::default(), 0));
            placed.push(Placed::cut(cut));
            at = cut.end;
        }
        placed.extend(self.copy(at..self.text().len(), &Shift::default(), 0));
        if self.has_erased {
            self.out.truncate(self.out.trim_end_matches([' ', '\t']).len());
        }
        placed
    }

    /// Adds `range` at its own indentation, with the steps in it from number `first` on, and says where it went.
    pub fn piece(&mut self, range: Range<usize>, first: usize) -> (Range<usize>, Vec<Placed<'a>>) {
        if self.text()[range.clone()].contains('\n') {
            self.out.push_str(indent::of_line(self.text(), range.start));
        }
        let start = self.out.len();
        // A block that is asked for must not be left empty, and a copy that starts past its brace leaves it whole.
        let opener = usize::from(self.text()[range.start..self.steps[first].span.start].starts_with('{'));
        self.put(&self.text()[range.start..range.start + opener]);
        let placed = self.copy(range.start + opener..range.end, &Shift::default(), first);
        (start.min(self.out.len())..self.out.len(), placed)
    }

    /// Whether a step, with no other taken, writes what is there already.
    pub fn is_idle(sheet: &'w Sheet<'a>, step: &'w Step<'a>) -> bool {
        let old = &sheet.syntax.text[step.span.clone()];
        let is_new = |entry: &Entry| match entry.slot.token {
            Token::Text(word) => entry.slot.token.is_word() && entry.twin.is_none() && !old.contains(word),
            Token::Var { .. } => false,
        };
        if step.layout.entries.iter().any(is_new) {
            return false;
        }
        let mut writer = Self::new(sheet, std::slice::from_ref(step), &[0]);
        let (written, _) = writer.piece(step.span.clone(), 0);
        writer.out[written] == *old
    }

    pub fn text(&self) -> &'a str {
        &self.sheet.syntax.text
    }

    pub fn style(&self) -> (Option<&'static str>, &'static str) {
        *self.sheet.style.get_or_init(|| {
            let is_crlf = self.text().matches("\r\n").count() * 2 > self.text().matches('\n').count();
            (indent::file_unit(self.text()), if is_crlf { "\r\n" } else { "\n" })
        })
    }

    pub fn put(&mut self, mut text: &str) {
        let rest = text.trim_start_matches([' ', '\t', '\r']);
        if rest.is_empty() && (self.has_erased || self.is_in_comment) {
            return;
        }
        let ends_line = rest.starts_with('\n');
        if std::mem::take(&mut self.has_erased) {
            let kept = self.out.trim_end_matches([' ', '\t']).len();
            if ends_line {
                self.out.truncate(kept);
                text = if kept == line_start(&self.out, kept) { &rest[1..] } else { text };
            } else if kept < self.out.len()
                || kept == line_start(&self.out, kept)
                || self.out.ends_with(['(', '[', '{'])
            {
                text = rest;
            }
        }
        if std::mem::take(&mut self.is_in_comment) && !ends_line {
            self.out += &format!("{}{}", self.style().1, indent::of_line(&self.out, self.out.len()));
            text = rest;
        }
        self.out.push_str(text);
    }

    /// How to move the lines of `range` for it to go where the output ends.
    pub fn shift(&self, range: &Range<usize>) -> Shift {
        if !self.text()[range.clone()].contains('\n') {
            return Shift::default();
        }
        Shift::new(indent::of_line(self.text(), range.start), indent::of_line(&self.out, self.out.len()))
    }

    pub fn plain(&mut self, range: Range<usize>, shift: &Shift) {
        let text = &self.text()[range.clone()];
        if shift.is_none() { self.put(text) } else { self.put(&shift.apply(self.sheet.syntax, range.start, text)) }
    }

    /// Copies `range`, taking the steps in it from number `first` on.
    fn copy(&mut self, range: Range<usize>, shift: &Shift, first: usize) -> Vec<Placed<'a>> {
        let (mut placed, mut at) = (Vec::new(), range.start);
        let (steps, active) = (self.steps, self.active);
        let mut later = if range.is_empty() { &[] } else { &active[active.partition_point(|&index| index < first)..] };
        while !self.has_overflowed() {
            let is_passed = |&index: &usize| steps[index].span.start < at;
            if later.first().is_some_and(is_passed) {
                later = &later[later.partition_point(is_passed)..];
            }
            let next =
                later.first().map(|&index| (index, &steps[index].span)).filter(|(_, span)| span.start < range.end);
            let hollow = self.hollows.get(self.hollows.partition_point(|hollow| hollow.start <= at));
            let comes_first = |hollow: &&Range<usize>| next.is_none_or(|(_, span)| hollow.start <= span.start);
            if let Some(hollow) =
                hollow.filter(|hollow| hollow.end < range.end && shift.is_none()).filter(comes_first).cloned()
            {
                self.plain(at..hollow.start, shift);
                placed.push(Placed::cut(&hollow));
                at = hollow.end;
                self.emptied.push(hollow);
                continue;
            }
            let Some((index, span)) = next else { break };
            later = &later[1..];
            if span.end <= range.end {
                self.plain(at..span.start, shift);
                placed.push(self.step(index));
                at = span.end;
            }
        }
        self.plain(at..range.end, shift);
        placed
    }

    /// Copies `range`, and records each of the `nodes` in it.
    pub fn parts(&mut self, range: Range<usize>, nodes: &[Node<'a>], shift: &Shift, first: usize) -> Vec<Part<'a>> {
        let (mut parts, mut at) = (Vec::new(), range.start);
        for &node in nodes {
            let old = node.trimmed();
            self.copy(at..old.start, shift, first);
            let start = self.out.len();
            at = old.end;
            let inner = self.copy(old.clone(), shift, first);
            if !inner.first().is_some_and(|placed| placed.removes && placed.old == old) {
                parts.push(Part { node, new: start.min(self.out.len())..self.out.len(), inner });
            }
        }
        self.copy(at..range.end, shift, first);
        parts
    }

    fn step(&mut self, index: usize) -> Placed<'a> {
        self.taken.push(index);
        let placed = pen::write(self, index);
        self.has_erased |= placed.new.is_empty();
        placed
    }
}
