//! Splits a pattern or a rewrite into words, punctuation and metavariables, the same way in every language.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token<'t> {
    /// A word, or one other character.
    Text(&'t str),
    /// `$A`, `$$A` or `$$$A`. The name is empty in a bare `$$$`.
    Var { name: &'t str, many: bool },
}

#[derive(Clone, Debug)]
pub struct Item<'t> {
    pub token: Token<'t>,
    /// Only whitespace lies between one item and the next.
    pub range: Range<usize>,
}

impl Token<'_> {
    pub fn is_word(self) -> bool {
        matches!(self, Self::Text(text) if text.starts_with(is_word_char))
    }

    pub fn is_one_of(self, characters: &str) -> bool {
        matches!(self, Self::Text(text) if text.len() == 1 && characters.contains(text))
    }

    pub fn opens(self) -> bool {
        self.is_one_of("([{")
    }

    pub fn closes(self) -> bool {
        self.is_one_of(")]}")
    }
}

pub fn is_word_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// `$_`, `$_NAME` and `$$$` match without capturing.
pub fn is_wildcard(name: &str) -> bool {
    name.is_empty() || name.starts_with('_')
}

/// Any text is a template. A backslash before a metavariable makes it plain text: `\$HOME`.
pub fn parse(text: &str) -> Vec<Item<'_>> {
    let mut items = Vec::new();
    let mut at = 0;
    loop {
        let rest = text[at..].trim_ascii_start();
        let start = text.len() - rest.len();
        let (token, length) = if let Some((_, length)) = rest.strip_prefix('\\').and_then(variable) {
            (Token::Text(&rest[1..=length]), length + 1)
        } else if let Some(found) = variable(rest) {
            found
        } else if let Some(word) = first_word(rest) {
            (Token::Text(word), word.len())
        } else {
            return items;
        };
        at = start + length;
        items.push(Item { token, range: start..at });
    }
}

/// The word or the one other character that `text` starts with.
pub fn first_word(text: &str) -> Option<&str> {
    let word = text.find(|c| !is_word_char(c)).unwrap_or(text.len());
    Some(&text[..word.max(text.chars().next()?.len_utf8())])
}

fn variable(text: &str) -> Option<(Token<'_>, usize)> {
    let sigils = text.bytes().take(4).take_while(|&byte| byte == b'$').count();
    let rest = &text[sigils..];
    if !(1..=3).contains(&sigils) {
        return None;
    }
    let is_named = rest.starts_with(|c: char| c.is_ascii_uppercase() || c == '_');
    let length = rest.bytes().take_while(|byte| is_named && matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_')).count();
    (is_named || sigils == 3).then(|| (Token::Var { name: &rest[..length], many: sigils == 3 }, sigils + length))
}

/// The metavariables of `text`, each with whether it takes many nodes.
pub fn variables(text: &str) -> impl Iterator<Item = (&str, bool)> {
    parse(text).into_iter().filter_map(|item| match item.token {
        Token::Var { name, many } => Some((name, many)),
        Token::Text(_) => None,
    })
}
