//! PCRE2, for look-around and back-references. A running match cannot be stopped, so it only gets short lines, and only
//! those that a relaxed form of the pattern finds.

use std::{cell::Cell, io};

use grep_matcher::{LineMatchKind, LineTerminator, Match, Matcher, NoCaptures};

use super::{Case, pattern::Spec};
use crate::{
    cancel::Cancel,
    error::{Error, Result},
};

pub const LONGEST_LINE: usize = 10_000;
/// A multiline match gets the whole file.
pub const LARGEST_FILE: usize = 1 << 20;

/// The default engine rejects it for syntax that PCRE2 has.
pub fn is_needed(regex: &str) -> bool {
    const ONLY_PCRE2: [&str; 11] = ["(?=", "(?!", "(?<=", "(?<!", "(?>", "(?P=", r"\k<", r"\k{", r"\g{", r"\K", r"\Q"];
    let back_reference =
        || regex.contains('(') && regex.as_bytes().windows(2).any(|pair| matches!(pair, [b'\\', b'1'..=b'9']));
    (ONLY_PCRE2.iter().any(|syntax| regex.contains(syntax)) || back_reference())
        && regex_syntax::ast::parse::Parser::new().parse(regex).is_err()
}

/// A regex in the default syntax that matches wherever `regex` does. `None` on any syntax that it is not sure of.
pub fn relax(regex: &str) -> Option<String> {
    const ANY: &str = "(?s:.)";
    let (mut out, mut rest) = match regex.strip_prefix("(?i)") {
        Some(rest) => (String::from("(?i)"), rest),
        None => (String::new(), regex),
    };
    // For each open group, where it starts in `out` if it is a look-around.
    let mut groups = Vec::new();
    while let Some(c) = rest.chars().next() {
        let mut length = c.len_utf8();
        match c {
            '\\' => {
                length = 2;
                match *rest.as_bytes().get(1)? {
                    b'w' | b'W' | b'd' | b'D' | b's' | b'S' => out += ANY,
                    b'b' | b'B' | b'K' | b'A' | b'z' | b'Z' => out += "(?:)",
                    b'1'..=b'9' if !rest[2..].starts_with(|c: char| c.is_ascii_digit()) => out += "(?s:.*)",
                    b'n' | b't' | b'r' => out += &rest[..2],
                    byte if byte.is_ascii_punctuation() || byte == b' ' => out += &regex_syntax::escape(&rest[1..2]),
                    _ => return None,
                }
            }
            '(' => {
                let around = ["(?=", "(?!", "(?<=", "(?<!"].into_iter().find(|opener| rest.starts_with(opener));
                let opener = around.or(["(?:", "(?>"].into_iter().find(|opener| rest.starts_with(opener)));
                length = opener.map_or(1, str::len);
                if opener.is_none() && rest[1..].starts_with(['?', '*']) {
                    return None;
                }
                groups.push(around.map(|_| out.len()));
                out += "(?:";
            }
            ')' => match groups.pop()? {
                Some(start) => out.replace_range(start.., "(?:)"),
                None => out.push(')'),
            },
            '[' => {
                length = class_length(rest)?;
                out += ANY;
            }
            '{' => {
                length = rest.find('}')? + 1;
                let counts = &rest[1..length - 1];
                if !counts.starts_with(|c: char| c.is_ascii_digit())
                    || !counts.chars().all(|c| c.is_ascii_digit() || c == ',')
                {
                    return None;
                }
                out += &rest[..length];
            }
            '.' => out += ANY,
            '^' | '$' => out += "(?:)",
            '*' | '+' | '?' | '|' => out.push(c),
            _ => regex_syntax::escape_into(&rest[..length], &mut out),
        }
        rest = &rest[length..];
    }
    Some(out)
}

fn class_length(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    let mut at = 1 + usize::from(bytes.get(1) == Some(&b'^'));
    at += usize::from(bytes.get(at) == Some(&b']'));
    loop {
        match bytes.get(at..)? {
            [b']', ..] => return Some(at + 1),
            [] | [b'[', b':' | b'.' | b'=', ..] | [b'\\', b'Q' | b'E' | b'c', ..] => return None,
            [b'\\', ..] => at += 2,
            _ => at += 1,
        }
    }
}

pub struct Compiled {
    regex: grep_pcre2::RegexMatcher,
    candidates: Option<grep_regex::RegexMatcher>,
    multiline: bool,
}

impl Compiled {
    pub fn new(spec: &Spec, candidates: Option<grep_regex::RegexMatcher>) -> Result<Self> {
        let mut builder = grep_pcre2::RegexMatcherBuilder::new();
        builder
            .utf(true)
            .ucp(true)
            .multi_line(true)
            .caseless(spec.case == Case::Insensitive)
            .case_smart(spec.case == Case::Smart)
            .word(spec.word)
            .dotall(spec.dot_all)
            // A signed host on macOS may not be allowed to run generated code.
            .jit_if_available(!cfg!(target_os = "macos"))
            .max_jit_stack_size(Some(8 << 20));
        let invalid =
            |cause| Error::invalid_pattern(format!("Invalid regex: {cause}. Fix it, or use `literal: true`."));
        Ok(Self { regex: builder.build(&spec.regex).map_err(invalid)?, candidates, multiline: spec.multiline })
    }

    /// `gave_up` is set when some text was too long or too costly to search.
    pub fn matcher<'a>(&'a self, cancel: &'a Cancel, gave_up: &'a Cell<bool>) -> Guarded<'a> {
        Guarded { compiled: self, cancel, gave_up }
    }
}

pub struct Guarded<'a> {
    compiled: &'a Compiled,
    cancel: &'a Cancel,
    gave_up: &'a Cell<bool>,
}

impl Matcher for Guarded<'_> {
    type Captures = NoCaptures;
    type Error = io::Error;

    fn find_at(&self, text: &[u8], at: usize) -> io::Result<Option<Match>> {
        let Compiled { regex, candidates, multiline } = self.compiled;
        if self.cancel.is_stopped() {
            return Err(io::ErrorKind::Interrupted.into());
        }
        if *multiline && at == 0 && candidates.as_ref().is_some_and(|wide| wide.is_match(text) == Ok(false)) {
            return Ok(None);
        }
        let has_long_line =
            || text.len() > LONGEST_LINE && text.split(|&byte| byte == b'\n').any(|line| line.len() > LONGEST_LINE);
        let too_long = text.len() > LARGEST_FILE || (at == 0 && has_long_line());
        let found = if too_long { None } else { regex.find_at(text, at).ok() };
        self.gave_up.set(self.gave_up.get() || found.is_none());
        Ok(found.flatten())
    }

    fn new_captures(&self) -> io::Result<NoCaptures> {
        Ok(NoCaptures::new())
    }

    fn line_terminator(&self) -> Option<LineTerminator> {
        (!self.compiled.multiline).then(LineTerminator::default)
    }

    fn find_candidate_line(&self, text: &[u8]) -> io::Result<Option<LineMatchKind>> {
        let Some(candidates) = &self.compiled.candidates else { return Ok(Some(LineMatchKind::Candidate(0))) };
        let found = candidates.find_candidate_line(text).ok().flatten();
        Ok(found.map(|(LineMatchKind::Candidate(at) | LineMatchKind::Confirmed(at))| LineMatchKind::Candidate(at)))
    }
}
