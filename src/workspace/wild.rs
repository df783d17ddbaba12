//! Wildcards over one string: a segment of a glob, or a permission rule.

use std::ops::RangeInclusive;

use bstr::ByteSlice;
use memchr::memmem::Finder;
use regex_syntax::{
    ast::ClassAsciiKind,
    hir::{Class, Hir, HirKind},
};

use super::{folder::NAME_END, needs::Needs};

#[derive(Clone)]
pub enum Wild {
    Exact(Box<[u8]>),
    /// Literal text around and between stars. Nearly every pattern is one, and it needs no compiling.
    Stars {
        first: Box<[u8]>,
        between: Vec<Finder<'static>>,
        last: Box<[u8]>,
    },
    Tokens(Vec<Token>),
}

#[derive(Clone)]
pub enum Token {
    Char(char),
    Star,
    /// One character that lies in one of the ranges, or if `negated` in none.
    Set {
        ranges: Vec<RangeInclusive<char>>,
        negated: bool,
    },
}

impl Wild {
    /// `*`, `?`, `[a-z]`, `[!a-z]`, `[[:digit:]]`, and `\` to escape. The error says what is wrong.
    pub fn glob(pattern: &str) -> Result<Self, String> {
        let mut tokens = Vec::new();
        let mut rest = pattern;
        while let Some(c) = rest.chars().next() {
            let mut length = c.len_utf8();
            tokens.push(match c {
                '\\' => {
                    let escaped = rest[1..].chars().next().ok_or("it ends in a lone \\")?;
                    length += escaped.len_utf8();
                    Token::Char(escaped)
                }
                '[' => {
                    length = class_length(rest).ok_or("a [ is never closed; write \\[ for the character itself")?;
                    class(&rest[1..length - 1])?
                }
                _ => plain(c),
            });
            rest = &rest[length..];
        }
        Ok(Self::new(tokens))
    }

    /// Only `*` and `?` are special.
    pub fn rule(pattern: &str) -> Self {
        Self::new(pattern.chars().map(plain).collect())
    }

    fn new(tokens: Vec<Token>) -> Self {
        if tokens.iter().any(|token| matches!(token, Token::Set { .. })) {
            return Self::Tokens(tokens);
        }
        match &pieces(&tokens)[..] {
            [first, between @ .., last] => Self::Stars {
                first: first.as_bytes().into(),
                between: between.iter().map(|piece| Finder::new(piece).into_owned()).collect(),
                last: last.as_bytes().into(),
            },
            whole => Self::Exact(whole[0].as_bytes().into()),
        }
    }

    pub fn literal(&self) -> Option<&str> {
        if let Self::Exact(text) = self { text.to_str().ok() } else { None }
    }

    /// The same pattern over text that has been through `fold`, which must lower its case.
    pub fn folded(&self, fold: impl Fn(&str) -> String) -> Self {
        let bytes = |text: &[u8]| Box::<[u8]>::from(fold(&text.to_str_lossy()).as_bytes());
        let token = |token: &Token| match token {
            Token::Char(c) => fold(&c.to_string()).chars().map(Token::Char).collect(),
            Token::Set { ranges, negated: false } => {
                let lower = |range: &RangeInclusive<char>| {
                    range.start().to_ascii_lowercase()..=range.end().to_ascii_lowercase()
                };
                vec![Token::Set { ranges: ranges.iter().map(lower).chain(ranges.clone()).collect(), negated: false }]
            }
            _ => vec![token.clone()],
        };
        match self {
            Self::Exact(text) => Self::Exact(bytes(text)),
            Self::Stars { first, between, last } => Self::Stars {
                first: bytes(first),
                between: between.iter().map(|piece| Finder::new(&*bytes(piece.needle())).into_owned()).collect(),
                last: bytes(last),
            },
            Self::Tokens(tokens) => Self::Tokens(tokens.iter().flat_map(token).collect()),
        }
    }

    /// What a name that matches holds, with `NAME_END` after it.
    pub(super) fn needs(&self) -> Needs {
        let text = |text: &[u8], end| Needs::text(&format!("{}{end}", text.as_bstr()));
        match self {
            Self::Exact(name) => text(name, NAME_END),
            Self::Stars { first, between, last } => Needs::all(
                between.iter().map(|piece| text(piece.needle(), "")).chain([text(first, ""), text(last, NAME_END)]),
            ),
            Self::Tokens(tokens) => {
                let mut pieces = pieces(tokens);
                pieces.last_mut().expect("never empty").push_str(NAME_END);
                Needs::all(pieces.iter().map(|piece| Needs::text(piece)))
            }
        }
    }

    #[inline]
    pub fn matches(&self, text: &[u8]) -> bool {
        // Ends are short and mostly differ at once, so a loop beats a call to memcmp.
        let same = |a: &[u8], b: &[u8]| a.iter().rev().zip(b.iter().rev()).all(|(a, b)| a == b);
        match self {
            Self::Exact(exact) => exact.len() == text.len() && same(exact, text),
            Self::Stars { first, between, last } => {
                text.len() >= first.len() + last.len()
                    && same(last, text)
                    && same(first, &text[..first.len()])
                    && (between.iter())
                        .try_fold(&text[first.len()..text.len() - last.len()], |rest, piece| {
                            Some(&rest[piece.find(rest)? + piece.needle().len()..])
                        })
                        .is_some()
            }
            Self::Tokens(tokens) => matches(tokens, text),
        }
    }
}

/// The literal text around and between wildcards.
fn pieces(tokens: &[Token]) -> Vec<String> {
    let char = |token: &Token| if let Token::Char(c) = token { Some(*c) } else { None };
    tokens.split(|token| char(token).is_none()).map(|piece| piece.iter().filter_map(char).collect()).collect()
}

/// Only the last star passed is ever given more text, so the time is at most the product of the lengths.
fn matches(mut tokens: &[Token], mut text: &[u8]) -> bool {
    let mut star = None;
    loop {
        let (c, length) = bstr::decode_utf8(text);
        let fits = match (tokens.first(), c) {
            (Some(Token::Star), _) => {
                tokens = &tokens[1..];
                star = Some((tokens, text));
                continue;
            }
            (None, _) if text.is_empty() || star.is_some_and(|(after, _)| after.is_empty()) => return true,
            (Some(Token::Char(wanted)), Some(c)) => *wanted == c,
            (Some(Token::Set { ranges, negated }), Some(c)) => {
                ranges.iter().any(|range| range.contains(&c)) != *negated
            }
            _ => false,
        };
        (tokens, text) = match &mut star {
            _ if fits => (&tokens[1..], &text[length..]),
            Some((after, rest)) if !rest.is_empty() => {
                *rest = &rest[bstr::decode_utf8(*rest).1..];
                (*after, *rest)
            }
            _ => return false,
        };
    }
}

fn plain(c: char) -> Token {
    match c {
        '*' => Token::Star,
        '?' => Token::Set { ranges: Vec::new(), negated: true },
        _ => Token::Char(c),
    }
}

/// The length of the `[...]` that starts `text`. A `]` that comes first is a member.
pub fn class_length(text: &str) -> Option<usize> {
    // Every `[` is asked about, so a run of them would otherwise take quadratic time.
    const LONGEST: usize = 256;
    let members = 1 + usize::from(text[1..].starts_with(['!', '^']));
    let mut close = members;
    while close == members || !text[close..].starts_with(']') {
        let next = text[close..].chars().next().filter(|&c| c != '/' && close < LONGEST)?;
        close += named_class(&text[close..]).map_or(next.len_utf8(), str::len);
    }
    Some(close + 1)
}

/// The `[:digit:]` or the like that starts `text`.
fn named_class(text: &str) -> Option<&str> {
    let name = text.strip_prefix("[:")?;
    let length = name.bytes().take_while(u8::is_ascii_lowercase).count();
    name[length..].starts_with(":]").then(|| &text[..length + 4])
}

fn named_ranges(named: &str) -> Result<Vec<RangeInclusive<char>>, String> {
    let known = ClassAsciiKind::from_name(&named[2..named.len() - 2]);
    match known.and_then(|_| regex_syntax::parse(&format!("[{named}]")).ok()).map(Hir::into_kind) {
        Some(HirKind::Class(Class::Unicode(class))) => {
            Ok(class.iter().map(|range| range.start()..=range.end()).collect())
        }
        _ => Err(format!("there is no class {named}; use a range such as [a-z]")),
    }
}

fn class(inside: &str) -> Result<Token, String> {
    let negated = inside.strip_prefix(['!', '^']);
    let mut ranges = Vec::new();
    let mut rest = negated.unwrap_or(inside);
    while let Some(low) = rest.chars().next() {
        if let Some(named) = named_class(rest) {
            ranges.extend(named_ranges(named)?);
            rest = &rest[named.len()..];
            continue;
        }
        rest = &rest[low.len_utf8()..];
        let high = rest.strip_prefix('-').and_then(|after| after.chars().next());
        ranges.push(low..=high.unwrap_or(low));
        rest = &rest[high.map_or(0, |high| 1 + high.len_utf8())..];
    }
    if ranges.iter().any(RangeInclusive::is_empty) {
        return Err("a [...] range is backwards".into());
    }
    Ok(Token::Set { ranges, negated: negated.is_some() })
}
