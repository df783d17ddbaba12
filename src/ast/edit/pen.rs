//! Writes one step: the items of the rewrite, and between them whatever the match had there.

use std::ops::Range;

use super::{
    gap::{Gap, ends_line},
    indent::{self, Shift},
    layout::Entry,
    step::{Capture, Fill, Step},
    write::{Placed, PlacedCapture, Writer},
};
use crate::ast::template::{Token, is_word_char};

pub fn write<'a>(writer: &mut Writer<'_, 'a>, index: usize) -> Placed<'a> {
    let (step, start) = (&writer.steps[index], writer.out.len());
    let placed = Placed { step: Some(index), old: step.span.clone(), removes: step.removes(), ..Placed::default() };
    let mut pen = Pen { writer, step, index, placed, start, starts: Vec::new(), remark: None };
    pen.write();
    let Pen { mut placed, starts, .. } = pen;
    placed.new = start..writer.out.len().max(start);
    for (part, parent) in &mut placed.kept {
        let old = part.node.parent().map(|parent| parent.trimmed().start);
        *parent = starts.iter().find(|(known, _)| Some(*known) == old).map(|(_, new)| *new);
    }
    placed
}

struct Pen<'p, 'w, 'a> {
    writer: &'p mut Writer<'w, 'a>,
    step: &'w Step<'a>,
    index: usize,
    placed: Placed<'a>,
    start: usize,
    /// Where things of the old text start in the new.
    starts: Vec<(usize, usize)>,
    /// A comment that waits for the end of the line.
    remark: Option<Range<usize>>,
}

impl<'a> Pen<'_, '_, 'a> {
    fn write(&mut self) {
        let Step { layout, places, repairs, has_semicolon, .. } = self.step;
        let (entries, last) = (&layout.entries, places.len());
        // What comes before and after the pattern stays beside the same item if that is still there.
        let lead = entries.iter().position(|entry| entry.twin == Some(0)).unwrap_or(0);
        let code = entries.iter().rposition(|entry| !entry.slot.is_comment).or(entries.len().checked_sub(1));
        let trail = entries.iter().position(|entry| entry.twin == Some(last - 1) && entry.slot.token.closes());
        let ends_statement = code.is_some_and(|code| entries[code].slot.token == Token::Text(";"));
        if repairs.parenthesised {
            self.writer.put("(");
        }
        for (at, entry) in entries.iter().enumerate() {
            self.gap(entry, at.checked_sub(1).map(|at| entries[at].slot.token));
            if at == lead {
                self.keep(0);
            }
            if Some(at) == code && ends_statement && trail.is_none() {
                self.keep(last);
            }
            self.item(entry);
            if Some(at) == trail.or(code.filter(|_| !ends_statement)) {
                self.keep(last);
            }
            if Some(at) == code {
                self.flush_remark();
                if repairs.parenthesised {
                    self.writer.put(")");
                    self.placed.parentheses.push(self.start..self.writer.out.len());
                }
                if *has_semicolon != repairs.toggles_semicolon && !self.writer.out.ends_with(';') {
                    self.writer.put(";");
                }
            }
        }
        let edges = if entries.is_empty() { &[0, last][..] } else { &[] };
        layout.last_gaps.iter().chain(edges).for_each(|&gap| self.comments(gap));
        self.writer.is_in_comment |=
            entries.last().is_some_and(|entry| entry.slot.is_comment && !entry.slot.token.is_one_of("/>"));
    }

    fn item(&mut self, entry: &Entry) {
        if let Some(twin) = entry.twin {
            self.starts.push((self.step.places[twin].range.start, self.writer.out.len()));
        }
        match (&self.step.fills[entry.index], entry.slot.token) {
            (Some(Fill::Code(capture)), _) => self.capture(entry, capture),
            (Some(Fill::Text(text)), _) => self.writer.put(text),
            // A captured statement brings its own.
            (_, Token::Text(";")) if self.ends_in_capture() && self.writer.out.ends_with(';') => {}
            (_, Token::Text(text)) => self.writer.put(text),
            _ => {}
        }
    }

    fn ends_in_capture(&self) -> bool {
        let last = self.placed.captures.last().and_then(|capture| capture.parts.last());
        last.is_some_and(|part| part.new.end == self.writer.out.len())
    }

    fn capture(&mut self, entry: &Entry, capture: &Capture<'a>) {
        self.flush_remark();
        let (first, last) = capture.nodes;
        let is_parenthesised = self.step.repairs.parenthesised_captures.contains(&entry.index);
        let is_many = is_parenthesised || matches!(entry.slot.token, Token::Var { many: true, .. });
        let mut nodes: Vec<_> = first.through(last).filter(|node| node.is_code() && !node.is_separator()).collect();
        // A bare list of statements has no node of its own in every place that it can go.
        if let [list] = nodes[..]
            && list.is_sequence()
            && list
                .children()
                .all(|item| item.is_named() || item.is_blank() || item.is_token(if is_many { "," } else { ";" }))
            && !self.writer.steps[self.index + 1..].iter().take(4).any(|inner| inner.target == list)
        {
            nodes = list.children().filter(|node| node.is_code() && !node.is_separator()).collect();
        }
        let start = self.writer.out.len();
        self.writer.put(if is_parenthesised { "(" } else { "" });
        let shift = if entry.slot.is_literal { Shift::default() } else { self.writer.shift(&capture.range) };
        // What a rule captures outside the match is copied as it is.
        let is_inside = self.step.target.contains(first);
        let parts = self.writer.parts(
            capture.range.clone(),
            &nodes,
            &shift,
            if is_inside { self.index + 1 } else { usize::MAX },
        );
        let end = last.covering(&(capture.range.end.saturating_sub(1)..capture.range.end));
        let comment = std::iter::once(end).chain(end.parent()).find(|node| node.is_comment());
        self.writer.is_in_comment |= comment.is_some_and(ends_line) && !entry.slot.is_literal;
        if is_parenthesised {
            self.writer.put(")");
            self.placed.parentheses.push(start..self.writer.out.len());
        }
        self.remark = capture.remark.clone();
        self.placed.captures.push(PlacedCapture { index: entry.index, is_literal: entry.slot.is_literal, parts });
    }

    /// Writes what goes between the token `before` and `entry`.
    fn gap(&mut self, entry: &Entry, before: Option<Token>) {
        let (slot, text) = (entry.slot, self.writer.text());
        let kept = entry.gap.filter(|inherited| {
            let gap = &self.step.gaps[inherited.index];
            let is_same = inherited.is_between_twins && inherited.is_same;
            let fuses = gap.range.is_empty()
                && !slot.gap.is_empty()
                && self.writer.out.ends_with(is_word_char)
                && self.starts_word(entry);
            let is_worth_keeping =
                !gap.is_whitespace() || text[gap.range.clone()].contains('\n') && !inherited.is_broken;
            (is_same && !fuses || is_worth_keeping) && !self.step.repairs.dropped_gaps.contains(&inherited.index)
        });
        let start = self.writer.out.len();
        let dropped = entry.gap.filter(|_| kept.is_none()).map(|inherited| inherited.index);
        let orphans = entry.orphans.iter().copied().chain(dropped);
        let has_orphans = orphans.clone().any(|gap| !self.step.gaps[gap].comments.is_empty());
        orphans.for_each(|gap| self.comments(gap));
        match kept {
            Some(inherited) => {
                self.keep(inherited.index);
                let gap = &self.step.gaps[inherited.index];
                let has_break = text[gap.range.clone()].contains('\n');
                let is_free =
                    before.is_some_and(|token| token.opens() || token.is_one_of(",:;")) || slot.token.closes();
                if !has_break && slot.gap.contains('\n') && !inherited.is_same {
                    self.writer.out.truncate(self.writer.out.trim_end().len());
                    self.line_break(slot.gap);
                }
                if !gap.separators.is_empty() || has_break && !is_free {
                    self.placed.joints.push((inherited.index, gap.range.clone(), start..self.writer.out.len()));
                }
            }
            None if slot.is_gap_literal && slot.gap.contains('\n') && !slot.is_comment => {
                self.writer.put(&slot.gap.replace('\n', self.writer.style().1));
            }
            None if slot.gap.contains('\n') => self.line_break(slot.gap),
            None if has_orphans && !slot.token.closes() && !slot.token.is_one_of(",;") => self.writer.put(" "),
            None => self.writer.put(slot.gap),
        }
        let written = self.writer.out.get(start..).unwrap_or_default();
        if let Some(at) =
            written.find(['\r', '\n']).filter(|_| kept.is_none_or(|kept| !self.step.gaps[kept.index].has_code()))
            && let Some(remark) = self.remark.take()
        {
            self.writer.out.insert_str(start + at, &text[remark.clone()]);
            self.placed
                .joints
                .iter_mut()
                .filter(|joint| joint.2.start == start)
                .for_each(|joint| joint.2.end += remark.len());
        }
    }

    fn starts_word(&self, entry: &Entry) -> bool {
        match &self.step.fills[entry.index] {
            Some(Fill::Code(capture)) => self.writer.text()[capture.range.start..].starts_with(is_word_char),
            Some(_) => true,
            None => entry.slot.token.is_word(),
        }
    }

    /// A gap of the rewrite that starts a line, in the file's own line ends and indentation.
    fn line_break(&mut self, gap: &str) {
        let (recipe, (unit, line_end)) = (self.writer.sheet.recipe, self.writer.style());
        let indent = gap.rsplit('\n').next().unwrap_or_default().strip_prefix(recipe.margin).unwrap_or_default();
        let indent = match recipe.unit.zip(unit) {
            Some((theirs, ours)) => ours.repeat(indent.len() / theirs.len()),
            None => indent.into(),
        };
        let base = indent::of_line(&self.writer.out, self.start.min(self.writer.out.len()));
        self.writer.put(&[&line_end.repeat(gap.matches('\n').count()), base, &indent].concat());
    }

    /// Writes a gap of the match as it was, less a separator that the rewrite has made needless.
    fn keep(&mut self, index: usize) {
        let Gap { range, separators, code, lifted, .. } = &self.step.gaps[index];
        let text = self.writer.text();
        let shift = self.writer.shift(range);
        let is_doubled = |&&at: &&usize| {
            let last = self.writer.out.trim_end().chars().next_back();
            let was = text[..range.start].chars().next_back();
            code.is_empty()
                && last != was
                && last.is_some_and(|last| text[at..].starts_with(last) || "([{".contains(last))
        };
        let mut at = range.start;
        for hole in separators.first().filter(is_doubled).map(|&at| at..at + 1).into_iter().chain(lifted.clone()) {
            self.writer.plain(at..hole.start.max(at), &shift);
            at = hole.end.max(at);
        }
        let nodes: Vec<_> = code.iter().copied().filter(|node| node.start() >= at).collect();
        for part in self.writer.parts(at..range.end, &nodes, &shift, self.index + 1) {
            self.starts.push((part.node.trimmed().start, part.new.start));
            self.placed.kept.push((part, None));
        }
    }

    /// Writes the comments of a gap that is not kept.
    fn comments(&mut self, index: usize) {
        for &comment in &self.step.gaps[index].comments {
            let out = &self.writer.out;
            if out.len() > self.start && !out.ends_with([' ', '\t', '\n', '(', '[']) {
                self.writer.put(" ");
            }
            let shift = self.writer.shift(&comment.trimmed());
            self.writer.plain(comment.trimmed(), &shift);
            self.writer.is_in_comment = ends_line(comment);
        }
    }

    fn flush_remark(&mut self) {
        if let Some(remark) = self.remark.take() {
            self.writer.out.truncate(self.writer.out.trim_end_matches(' ').len());
            self.writer.plain(remark, &Shift::default());
            self.writer.is_in_comment = true;
        }
    }
}
