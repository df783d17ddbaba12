//! Wildcards over one string: a segment of a glob, or a permission rule.

use bstr::ByteSlice;
use memchr::memmem::Finder;
use regex::bytes::Regex;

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
    Regex(Regex),
}

enum Token {
    Char(char),
    Star,
    /// One character out of a set, as a regex.
    Set(String),
}

impl Wild {
    /// `*`, `?`, `[a-z]`, `[!a-z]`, and `\` to escape. The error says what is wrong.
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
                    Token::Set(class(&rest[1..length - 1]))
                }
                _ => plain(c),
            });
            rest = &rest[length..];
        }
        Self::new(&tokens)
    }

    /// Only `*` and `?` are special.
    pub fn rule(pattern: &str) -> Result<Self, String> {
        Self::new(&pattern.chars().map(plain).collect::<Vec<_>>())
    }

    fn new(tokens: &[Token]) -> Result<Self, String> {
        let mut pieces = vec![String::new()];
        let mut regex = String::from("(?s)^");
        for token in tokens {
            match token {
                Token::Char(c) => {
                    pieces.last_mut().expect("never empty").push(*c);
                    regex_syntax::escape_into(c.encode_utf8(&mut [0; 4]), &mut regex);
                }
                Token::Star => {
                    pieces.push(String::new());
                    regex += "(?-u:.)*";
                }
                Token::Set(set) => regex += set,
            }
        }
        if tokens.iter().any(|token| matches!(token, Token::Set(_))) {
            let invalid = |_| "a [...] range is backwards, or the pattern is too long".to_owned();
            return Regex::new(&(regex + "$")).map(Self::Regex).map_err(invalid);
        }
        Ok(match &pieces[..] {
            [first, between @ .., last] => Self::Stars {
                first: first.as_bytes().into(),
                between: between.iter().map(|piece| Finder::new(piece).into_owned()).collect(),
                last: last.as_bytes().into(),
            },
            _ => Self::Exact(pieces[0].as_bytes().into()),
        })
    }

    pub fn literal(&self) -> Option<&str> {
        if let Self::Exact(text) = self { text.to_str().ok() } else { None }
    }

    /// The same pattern over text that has been through `fold`, which must lower its case.
    pub fn folded(&self, fold: impl Fn(&str) -> String) -> Option<Self> {
        let fold = |text: &[u8]| Box::<[u8]>::from(fold(&text.to_str_lossy()).as_bytes());
        Some(match self {
            Self::Exact(text) => Self::Exact(fold(text)),
            Self::Stars { first, between, last } => Self::Stars {
                first: fold(first),
                between: between.iter().map(|piece| Finder::new(&*fold(piece.needle())).into_owned()).collect(),
                last: fold(last),
            },
            Self::Regex(regex) => Self::Regex(Regex::new(&format!("(?i){regex}")).ok()?),
        })
    }

    /// What a name that matches holds, with `NAME_END` after it.
    pub(super) fn needs(&self) -> Needs {
        let text = |text: &[u8], end| Needs::text(&format!("{}{end}", text.as_bstr()));
        match self {
            Self::Exact(name) => text(name, NAME_END),
            Self::Stars { first, between, last } => Needs::all(
                between.iter().map(|piece| text(piece.needle(), "")).chain([text(first, ""), text(last, NAME_END)]),
            ),
            Self::Regex(regex) => {
                let parsed =
                    regex_syntax::ParserBuilder::new().utf8(false).build().parse(&format!("{regex}{NAME_END}"));
                parsed.as_ref().map(Needs::regex).unwrap_or_default()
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
            Self::Regex(regex) => regex.is_match(text),
        }
    }
}

fn plain(c: char) -> Token {
    match c {
        '*' => Token::Star,
        '?' => Token::Set(".".into()),
        _ => Token::Char(c),
    }
}

/// The length of the `[...]` that starts `text`. A `]` that comes first is a member.
pub fn class_length(text: &str) -> Option<usize> {
    let members = 1 + usize::from(text[1..].starts_with(['!', '^']));
    let first = text[members..].chars().next()?.len_utf8();
    let close = members + first + text[members + first..].find(']')?;
    (!text[..close].contains('/')).then_some(close + 1)
}

fn class(inside: &str) -> String {
    let negated = inside.strip_prefix(['!', '^']);
    let members: Vec<_> = negated.unwrap_or(inside).chars().collect();
    let mut regex = String::from(if negated.is_some() { "[^" } else { "[" });
    let mut rest = &members[..];
    while let Some((low, high, used)) = match *rest {
        [low, '-', high, ..] => Some((low, high, 3)),
        [only, ..] => Some((only, only, 1)),
        [] => None,
    } {
        regex += &format!("\\x{{{:x}}}-\\x{{{:x}}}", low as u32, high as u32);
        rest = &rest[used..];
    }
    regex + "]"
}
