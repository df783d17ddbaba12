//! Runs tree-sitter under the cancel token and flattens its tree.

use std::{cell::Cell, mem::ManuallyDrop, ops::ControlFlow, sync::Arc};

use tree_sitter::{ParseOptions, Parser, Tree};

use super::{EXTRA, Entry, HAS_ERROR, MISSING, NAMED, Syntax, arena::Arena, grammar};
use crate::{ast::language::Lang, cancel::Cancel, pool};

/// Comparing subtrees recurses, once a level.
pub const MAX_DEPTH: usize = 20_000;
/// The lexer asks for text this often, which is when a parse inside one huge token can be stopped.
const CHUNK_BYTES: usize = 256 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unparsed {
    Stopped,
    TooDeep,
}

thread_local! {
    static ARENA: Cell<Option<Box<Arena>>> = const { Cell::new(None) };
}

#[expect(unsafe_code, reason = "the parser and its tree live in an arena")]
pub fn parse(lang: Lang, text: String, cancel: &Cancel) -> Result<Arc<Syntax>, Unparsed> {
    let mut arena = ARENA.take().unwrap_or_default();
    // SAFETY: the parser is made in the arena, and below it is dropped in the arena before that is reset.
    let (parser, entries) = unsafe {
        arena.serve(|| {
            let mut parser = Parser::new();
            let entries = run(&mut parser, lang, text.as_bytes(), cancel);
            (ManuallyDrop::new(parser), entries)
        })
    };
    let finish = move || {
        // SAFETY: see above. The grammar's scanner has memory outside the arena, which only this frees.
        unsafe { arena.serve(|| drop(ManuallyDrop::into_inner(parser))) };
        arena.reset();
        arena
    };
    if cancel.is_stopped() {
        // Freeing a huge unfinished tree takes longer than a stopped call may.
        pool::background(move || drop(finish()));
        return Err(Unparsed::Stopped);
    }
    ARENA.set(Some(finish()));
    Ok(Syntax::new(lang, text, entries?))
}

fn run(parser: &mut Parser, lang: Lang, bytes: &[u8], cancel: &Cancel) -> Result<Vec<Entry>, Unparsed> {
    parser.set_language(&grammar::get(lang, bytes.len())).expect("the bundled grammars suit the bundled tree-sitter");
    let mut polls = 0u32;
    let mut progress = |_: &_| {
        polls += 1;
        if polls.is_multiple_of(4) && cancel.is_stopped() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let mut read = |at: usize, _| match bytes.get(at..) {
        Some(rest) if at == 0 || !cancel.is_stopped() => &rest[..rest.len().min(CHUNK_BYTES)],
        _ => &[],
    };
    let tree = parser.parse_with_options(&mut read, None, Some(ParseOptions::new().progress_callback(&mut progress)));
    // The arena frees it.
    let tree = ManuallyDrop::new(tree.ok_or(Unparsed::Stopped)?);
    flatten(&tree, bytes.len(), cancel)
}

fn flatten(tree: &Tree, length: usize, cancel: &Cancel) -> Result<Vec<Entry>, Unparsed> {
    let mut entries: Vec<Entry> = Vec::with_capacity(tree.root_node().descendant_count());
    let mut cursor = tree.walk();
    let (mut parent, mut depth) = (0, 0);
    loop {
        let node = cursor.node();
        let id = entries.len() as u32;
        if id % 4096 == 4095 && cancel.is_stopped() {
            return Err(Unparsed::Stopped);
        }
        let (start, end) = (node.start_byte().min(length) as u32, node.end_byte().min(length) as u32);
        let flag = |holds: bool, bit: u8| if holds { bit } else { 0 };
        let mut flags = flag(node.is_named(), NAMED) | flag(node.is_extra(), EXTRA);
        if entries.get(parent as usize).is_none_or(|parent| parent.flags & HAS_ERROR != 0) {
            flags |= flag(node.has_error() || node.is_error(), HAS_ERROR) | flag(node.is_missing(), MISSING);
        }
        let field = cursor.field_id().map_or(0, |field| field.get() as u8);
        // The counts spare the cursor its searches for a child or a sibling that is not there.
        let next = id + 1;
        let after = id + node.descendant_count() as u32;
        entries.push(Entry { start, end, parent, after, kind: node.kind_id(), field, flags });
        let has_moved = if after > next {
            (parent, depth) = (id, depth + 1);
            if depth > MAX_DEPTH {
                return Err(Unparsed::TooDeep);
            }
            cursor.goto_first_child()
        } else if entries[0].after == next {
            return Ok(entries);
        } else {
            while entries[parent as usize].after == next {
                cursor.goto_parent();
                (parent, depth) = (entries[parent as usize].parent, depth - 1);
            }
            cursor.goto_next_sibling()
        };
        assert!(has_moved, "tree-sitter counts the nodes that its cursor visits");
    }
}

#[cfg(test)]
mod tests {
    use ast_grep_language::LanguageExt;

    use super::*;

    #[test]
    fn every_grammar_s_field_ids_fit_a_byte() {
        for lang in Lang::all_langs() {
            assert!(lang.get_ts_language().field_count() <= usize::from(u8::MAX), "{lang}");
        }
    }
}
