//! The text that code must hold to match, so that most files need no parsing.
//!
//! ast-grep's `fixed_string` cannot serve: it also returns tokens that matching may skip or take in another case.

use ast_grep_core::matcher::PatternNode;
use memchr::memmem::Finder;
use regex_syntax::hir::literal::{Extractor, Literal};

use super::reading::{Reading, is_many};
use crate::{
    ast::{
        language::Lang,
        options::Strictness,
        template::{self, Token},
    },
    workspace::Needs,
};

#[derive(Clone)]
pub enum Required {
    Text(Box<Text>),
    /// With no parts, nothing is required.
    All(Vec<Required>),
    Any(Vec<Required>),
}

#[derive(Clone)]
pub struct Text {
    pub text: String,
    finder: Finder<'static>,
    /// A name, which cannot be part of a longer one.
    is_whole: bool,
}

impl Text {
    pub fn offsets<'a>(&'a self, code: &'a str) -> impl Iterator<Item = usize> + 'a {
        let code = code.as_bytes();
        self.finder.find_iter(code).filter(move |&start| {
            let joins = |byte: &u8| byte.is_ascii_alphabetic() || *byte == b'_';
            let joins_after =
                code.get(start + self.text.len()).is_some_and(|byte| joins(byte) || byte.is_ascii_digit());
            !self.is_whole || !(joins_after || code[..start].last().is_some_and(joins))
        })
    }
}

impl Required {
    pub const NOTHING: Self = Self::All(Vec::new());

    /// The texts that every match of `reading` holds, longest first.
    pub fn texts(reading: &Reading, strictness: Strictness) -> Vec<Text> {
        let mut texts = Vec::new();
        if strictness != Strictness::Signature {
            collect(&reading.pattern.node, reading, strictness, &mut texts);
        }
        texts.sort_by(|a, b| b.text.len().cmp(&a.text.len()).then_with(|| a.text.cmp(&b.text)));
        texts.dedup_by(|a, b| a.text == b.text);
        texts
    }

    pub fn all(texts: Vec<Text>) -> Self {
        Self::All(texts.into_iter().map(|text| Self::Text(Box::new(text))).collect())
    }

    /// The texts with which a match of `regex` can start.
    pub fn regex(regex: &str) -> Self {
        let starts = regex_syntax::parse(regex).map(|hir| Extractor::new().limit_total(32).extract(&hir));
        let text = |start: &Literal| {
            let line = str::from_utf8(start.as_bytes()).ok()?.split(['\r', '\n']).next()?;
            (!line.is_empty()).then(|| Self::Text(Box::new(text_of(line, false))))
        };
        let texts = starts.ok().and_then(|starts| starts.literals()?.iter().map(text).collect());
        texts.map_or(Self::NOTHING, Self::Any)
    }

    pub fn is_in(&self, code: &str) -> bool {
        match self {
            Self::Text(text) => text.offsets(code).next().is_some(),
            Self::All(parts) => parts.iter().all(|part| part.is_in(code)),
            Self::Any(parts) => parts.iter().any(|part| part.is_in(code)),
        }
    }

    pub fn needs(&self) -> Needs {
        match self {
            Self::Text(text) => Needs::text(&text.text),
            Self::All(parts) => Needs::all(parts.iter().map(Self::needs)),
            Self::Any(parts) => Needs::any(parts.iter().map(Self::needs)),
        }
    }
}

/// The words that a pattern needs in any language, if perhaps in another case. They spare compiling it for each.
pub struct Words(Vec<Text>);

impl Words {
    /// Tokens after a `$$$` may be passed over, and text after a quote may have no node.
    pub fn new(pattern: &str) -> Self {
        let tokens = template::parse(pattern).into_iter().map(|item| item.token);
        let sure =
            tokens.take_while(|token| !matches!(token, Token::Var { many: true, .. }) && !token.is_one_of("\"'`"));
        let word = |token| match token {
            Token::Text(word) if token.is_word() && word.len() > 1 => Some(text_of(word, false)),
            _ => None,
        };
        Self(sure.filter_map(word).collect())
    }

    pub fn are_in(&self, code: &str, lang: Lang) -> bool {
        self.0.iter().all(|word| {
            word.offsets(code).next().is_some()
                || !is_regular(lang) && code.to_ascii_lowercase().contains(&word.text.to_ascii_lowercase())
        })
    }

    pub fn needs(&self) -> Needs {
        Needs::all(self.0.iter().map(|word| Needs::text(&word.text)))
    }
}

/// In these grammars a keyword or operator has one spelling, and a name takes all the letters around it.
fn is_regular(lang: Lang) -> bool {
    use Lang::*;
    matches!(lang, C | Cpp | CSharp | Go | Java | JavaScript | Python | Rust | Tsx | TypeScript)
}

fn collect(goal: &PatternNode, reading: &Reading, strictness: Strictness, texts: &mut Vec<Text>) {
    let syntax = reading.node().syntax;
    let is_regular = is_regular(syntax.lang);
    match goal {
        PatternNode::MetaVar { .. } => {}
        PatternNode::Terminal { text, is_named: true, kind_id } => {
            let is_name = strictness != Strictness::Template && syntax.kind_name(*kind_id).ends_with("identifier");
            // Near misses have other quotes, and files other line ends.
            let lines = text.trim_matches(['"', '\'']).split(['\r', '\n']);
            texts.extend(lines.filter(|line| !line.is_empty()).map(|line| text_of(line, is_regular && is_name)));
        }
        // Tokens match by kind, and error recovery makes up short ones that are not there.
        PatternNode::Terminal { text, kind_id, .. } => {
            let is_plain = text.bytes().all(|byte| byte.is_ascii_lowercase() || b"=!<>&|+-*/%^".contains(&byte));
            let is_compared = matches!(strictness, Strictness::Cst | Strictness::Smart | Strictness::Template);
            if is_regular && is_compared && is_plain && text.len() > 1 && syntax.kind_name(*kind_id) == text {
                texts.push(text_of(text, false));
            }
        }
        PatternNode::Internal { children, .. } => {
            // ast-grep passes over the tokens that follow a `$$$`.
            let mut is_passed = false;
            for child in children {
                is_passed = is_many(child) || is_passed && child.is_trivial();
                if !is_passed {
                    collect(child, reading, strictness, texts);
                }
            }
        }
    }
}

fn text_of(text: &str, is_whole: bool) -> Text {
    Text { text: text.into(), finder: Finder::new(text).into_owned(), is_whole }
}
