//! Grammars with more of their parse table spelled out.
//!
//! A grammar stores most states as lists, to be small, and searching those takes a tenth of a parse. The layouts here
//! are those of tree-sitter's `parser.h`, which each version of its ABI fixes.
#![expect(unsafe_code, reason = "reads and copies a C structure")]

use std::{
    cmp::Reverse,
    ptr,
    sync::{
        OnceLock,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use ast_grep_language::LanguageExt;
use tree_sitter::Language;

use crate::ast::language::Lang;

/// Spelling a table out takes a few milliseconds, which less text than this does not repay.
const WORTHWHILE_BYTES: usize = 512 << 10;
/// It stays until the process ends.
const LARGEST_TABLE_BYTES: usize = 2 << 20;
const REDUCE: u8 = 1;

/// The start of `TSLanguage`.
#[repr(C)]
struct Tables {
    abi_version: u32,
    symbol_count: u32,
    _alias_count: u32,
    token_count: u32,
    _external_token_count: u32,
    state_count: u32,
    /// The states below this have a row in `rows`, and the others a list in `lists`.
    row_count: u32,
    _production_and_field_counts: [u32; 2],
    _longest_aliases: u16,
    rows: *const u16,
    lists: *const u16,
    list_starts: *const u32,
    /// Each run of them starts with one whose first byte is its length.
    actions: *const Action,
}

#[repr(C)]
#[derive(Clone, Copy, PartialEq)]
struct Action {
    kind: u8,
    child_count: u8,
    symbol: u16,
    precedence_and_production: [u16; 2],
}

/// The grammar with which to parse `bytes` more of text. Every one that it gives makes the same trees.
pub fn get(lang: Lang, bytes: usize) -> Language {
    static ALL: [(AtomicUsize, OnceLock<Language>); Lang::all_langs().len()] =
        [const { (AtomicUsize::new(0), OnceLock::new()) }; _];
    let (parsed, quick) = &ALL[lang as usize];
    if quick.get().is_none() && parsed.fetch_add(bytes, Relaxed) + bytes < WORTHWHILE_BYTES {
        return lang.get_ts_language();
    }
    quick.get_or_init(|| spell_out(lang.get_ts_language())).clone()
}

fn spell_out(grammar: Language) -> Language {
    // The size of `TSLanguage`, in pointers.
    let words = match grammar.abi_version() {
        14 if cfg!(target_pointer_width = "64") => 29,
        15 if cfg!(target_pointer_width = "64") => 36,
        _ => return grammar,
    };
    // SAFETY: a bundled grammar is static and of that size, and its tables are as long as its counts say. The copy and
    // its rows are never freed.
    unsafe {
        let raw = grammar.into_raw();
        let Tables { symbol_count, state_count, row_count, .. } = *raw.cast::<Tables>();
        let width = symbol_count as usize;
        let wanted = (state_count as usize).min(LARGEST_TABLE_BYTES / 2 / width);
        if wanted <= row_count as usize {
            return Language::from_raw(raw);
        }
        let copy = Vec::leak(std::slice::from_raw_parts(raw.cast::<*const ()>(), words).to_vec());
        let tables = &mut *copy.as_mut_ptr().cast::<Tables>();
        let mut rows = std::slice::from_raw_parts(tables.rows, row_count as usize * width).to_vec();
        for _ in row_count as usize..wanted {
            let mut entries = tables.first_list();
            let reductions = tables.reductions(&entries);
            entries.sort_unstable();
            // Recovery from an error goes through a list in its own order, and through a row by symbol.
            if tables.reductions(&entries) != reductions {
                break;
            }
            let start = rows.len();
            rows.resize(start + width, 0);
            entries.into_iter().for_each(|(symbol, value)| rows[start + usize::from(symbol)] = value);
            (tables.row_count, tables.list_starts) = (tables.row_count + 1, tables.list_starts.add(1));
        }
        tables.rows = Box::leak(rows.into_boxed_slice()).as_ptr();
        Language::from_raw(ptr::from_mut(copy).cast())
    }
}

impl Tables {
    /// Each symbol of the first listed state, with its value. There must be such a state.
    unsafe fn first_list(&self) -> Vec<(u16, u16)> {
        // SAFETY: a list is a number of groups, each a value, a number of symbols and those symbols.
        let mut words = (unsafe { *self.list_starts } as usize..).map(|at| unsafe { *self.lists.add(at) });
        let mut next = || words.next().unwrap_or_default();
        let mut entries = Vec::new();
        for _ in 0..next() {
            let value = next();
            entries.extend((0..next()).map(|_| (next(), value)));
        }
        entries
    }

    /// The reductions that recovery tries in a state with these `entries`, in the order it tries them.
    unsafe fn reductions(&self, entries: &[(u16, u16)]) -> Vec<Action> {
        let mut all: Vec<Action> = Vec::new();
        for &(_, value) in entries.iter().filter(|(symbol, _)| (1..self.token_count).contains(&u32::from(*symbol))) {
            // SAFETY: a token's value is where its run of actions starts. Only a reduction has all of its bytes set.
            unsafe {
                let run = self.actions.add(value.into());
                let actions = (1..=*run.cast::<u8>()).map(|at| run.add(at.into()));
                for action in actions.filter(|action| *action.cast::<u8>() == REDUCE).map(|action| *action) {
                    let is_like =
                        |known: &Action| (known.symbol, known.child_count) == (action.symbol, action.child_count);
                    if action.child_count > 0 && !all.iter().any(is_like) {
                        all.push(action);
                    }
                }
            }
        }
        all.sort_by_key(|action| Reverse(action.symbol));
        all
    }
}

#[cfg(test)]
mod tests {
    use tree_sitter::Parser;

    use super::*;

    #[test]
    fn every_grammar_makes_the_same_tree_of_foreign_code_when_spelled_out() {
        let texts =
            [include_str!("grammar.rs"), include_str!("../../../native.js"), include_str!("../../../index.d.ts")];
        for lang in Lang::all_langs() {
            let trees = |grammar: Language| {
                let mut parser = Parser::new();
                parser.set_language(&grammar).unwrap();
                texts.map(|text| parser.parse(text, None).unwrap().root_node().to_sexp())
            };
            assert!(trees(lang.get_ts_language()) == trees(spell_out(lang.get_ts_language())), "{lang}");
        }
    }
}
