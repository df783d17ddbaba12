//! A rewrite made ready for one language.

use std::ops::Range;

use super::{indent, trace::Outline};
use crate::{
    ast::{
        language::{self, Lang},
        query::{Program, Query, RECEIVER},
        template::{self, Token, is_wildcard},
        tree::{self, Node},
    },
    cancel::Cancel,
    error::{Error, Result},
    page::listed,
};

/// An item of the rewrite.
#[derive(Clone, Copy)]
pub struct Slot<'r> {
    pub token: Token<'r>,
    /// The whitespace before it.
    pub gap: &'r str,
    /// That whitespace is part of a string or comment.
    pub is_gap_literal: bool,
    /// It is part of a string, a comment or a longer word.
    pub is_literal: bool,
    pub is_comment: bool,
}

pub struct Recipe<'r> {
    pub slots: Vec<Slot<'r>>,
    pub outlines: Vec<Outline<'r>>,
    /// The indentation of the rewrite's first line, and one level of it if it has even levels.
    pub margin: &'r str,
    pub unit: Option<&'r str>,
}

/// A rewrite's text, checked against the query.
pub struct Rewrite {
    text: String,
    with_receiver: String,
}

impl Rewrite {
    /// Refuses a metavariable that nothing binds.
    pub fn new(text: &str, query: &Query) -> Result<Self> {
        let bound = query.variables();
        let count = |names: &[&str], name: &str| names.iter().filter(|other| **other == name).count();
        let used: Vec<_> = template::variables(text).collect();
        let names: Vec<_> = used.iter().map(|(name, _)| *name).collect();
        for (name, many) in used {
            let spelled = format!("{}{name}", if many { "$$$" } else { "$" });
            let known = count(&bound, name);
            if known == 0 {
                let mut offered: Vec<_> = bound.iter().filter(|name| !is_wildcard(name)).collect();
                offered.sort();
                offered.dedup();
                let offered = listed(offered.iter().map(|name| format!("${name}")));
                let offered = if offered.is_empty() { "nothing" } else { &offered };
                return Err(Error::invalid_pattern(format!(
                    "`rewrite` uses {spelled}, which is not bound: the pattern captures {offered}. \
                     For that very text, write \\{spelled}."
                )));
            }
            if is_wildcard(name) && known > 1 && known != count(&names, name) {
                let message = format!("`rewrite` uses {spelled}, which could be any of {known}. Give each a name.");
                return Err(Error::invalid_pattern(message));
            }
        }
        let text = text.replace("\r\n", "\n");
        Ok(Self { with_receiver: format!("{RECEIVER}{}", text.trim_start()), text })
    }

    /// Whether it leaves a bracket open or closes one too many.
    pub fn is_unbalanced(&self) -> bool {
        let depth = |item: template::Item| i32::from(item.token.opens()) - i32::from(item.token.closes());
        template::parse(&self.text).into_iter().map(depth).sum::<i32>() != 0
    }

    pub fn recipe<'r>(&'r self, lang: Lang, program: &'r Program, cancel: &Cancel) -> Result<Recipe<'r>> {
        let unbound = template::variables(&self.text).find(|(name, _)| !is_wildcard(name) && !program.binds(name));
        if let Some((name, _)) = unbound {
            return Err(Error::invalid_pattern(format!(
                "`rewrite` uses ${name}, which is not bound in {}: a metavariable must be a whole node of what is \
                 matched, not part of a name or string.",
                language::name(lang)
            )));
        }
        let has_receiver = program.own.iter().any(|reading| reading.has_receiver);
        if has_receiver && self.text.trim_start().starts_with(|c| template::is_word_char(c) || c == '$') {
            return Err(Error::invalid_pattern("Start `pattern` with its receiver, as in $X.method(), to rewrite it."));
        }
        let text = if has_receiver { &self.with_receiver } else { &self.text };
        let items = template::parse(text);

        // With each metavariable as a name of the same length, the grammar says what is in a string or comment.
        let mut code = text.clone();
        for item in
            items.iter().filter(|item| !matches!(item.token, Token::Text(word) if word.len() == item.range.len()))
        {
            code.replace_range(item.range.clone(), &"x".repeat(item.range.len()));
        }
        let syntax = tree::parse(lang, code + "\n", cancel).map_err(|_| cancel.error())?;
        let within = |range: &Range<usize>, is_it: fn(Node<'_>) -> bool| {
            let node = syntax.root().covering(range);
            is_it(node) || node.parent().is_some_and(is_it)
        };
        let is_literal = |range: &Range<usize>| {
            let node = syntax.root().covering(range);
            let is_token = node.is_leaf() && !node.is_error() && !indent::is_prose(node);
            is_token && node.trimmed() != *range || within(range, |node| node.is_string() || node.is_comment())
        };
        let mut at = items.first().map_or(0, |item| item.range.start);
        let margin = indent::of_line(text, at);
        let slot = |item: &template::Item<'r>| {
            let gap = std::mem::replace(&mut at, item.range.end)..item.range.start;
            let node = syntax.root().covering(&item.range);
            Slot {
                token: item.token,
                is_gap_literal: gap.start > 0 && is_literal(&(gap.start - 1..gap.end + 1)),
                gap: &text[gap],
                is_literal: is_literal(&item.range) || indent::is_prose(node) && node.trimmed() != item.range,
                is_comment: within(&item.range, |node| node.is_comment()),
            }
        };
        let slots: Vec<_> = items.iter().map(slot).collect();
        let breaks = slots.iter().filter(|slot| !slot.is_gap_literal).filter_map(|slot| slot.gap.rsplit_once('\n'));
        let unit = indent::even_unit(breaks.map(|(_, indent)| indent.strip_prefix(margin).unwrap_or_default()));
        Ok(Recipe { slots, outlines: program.own.iter().map(Outline::new).collect(), margin, unit })
    }
}
