//! What a pattern may have been meant to say. The readings are tried in order, and the first with a hit stands.

use regex_syntax::{ast, escape};
use unicode_normalization::UnicodeNormalization;

use super::{GrepOptions, pattern::Spec};

/// Pasted code has a few stray brackets, not dozens.
const MOST_MENDS: usize = 16;
const LONGEST_REPAIRED: usize = 4096;

pub struct Reading {
    pub spec: Spec,
    /// The note, unless this is the pattern as given.
    pub said: Option<String>,
}

pub fn readings(options: &GrepOptions) -> Vec<Reading> {
    let typed = options.pattern.as_str();
    let given = Spec::new(if options.literal { escape(typed) } else { typed.into() }, options);
    if !options.scope.lenient || typed.len() > LONGEST_REPAIRED {
        return vec![Reading { spec: given, said: None }];
    }
    let is_plain = options.literal || !typed.contains(regex_syntax::is_meta_character);
    let problem = if is_plain {
        None
    } else if !given.pcre2
        && let Some(fault) = fault(typed)
    {
        Some(format!("The pattern is not a valid regex ({fault})"))
    } else {
        has_empty_alternative(typed).then(|| "The pattern has an empty alternative, which would match anywhere".into())
    };
    let because =
        problem.as_deref().unwrap_or(if is_plain { "The text had no match" } else { "The regex had no match" });
    let mut readings = Vec::new();
    let mut add = |mut spec: Spec, how: Option<String>| {
        let mut said = how.map(|how| format!("{because}, so it was read {how}."));
        if !spec.multiline && may_hold_newline(&spec.regex) && spec.has_newline() {
            spec.multiline = true;
            let across = "The pattern holds a line end, so it was matched with `multiline: true`.";
            said = Some(said.map_or_else(|| across.into(), |said| format!("{said} {across}")));
        }
        if !readings.iter().any(|known: &Reading| known.spec == spec) {
            readings.push(Reading { spec, said });
        }
    };
    if problem.is_none() {
        add(given.clone(), None);
    }
    // With `invert`, no hits means that the pattern matched every line.
    if problem.is_none() && options.invert {
        return readings;
    }
    let plainly = |regex| Spec { pcre2: false, ..Spec::new(regex, options) };
    if !is_plain {
        add(plainly(escape(typed)), Some("as literal text".into()));
        for regex in rewrites(typed).into_iter().filter(|regex| compiles(regex) && !has_empty_alternative(regex)) {
            let how = format!("as the regex {}", crate::page::quoted(&regex));
            add(plainly(regex), Some(how));
        }
    }
    if !is_plain && problem.is_none() && !given.multiline && invites_line_ends(typed) {
        add(Spec { multiline: true, ..given.clone() }, Some("across lines, as with `multiline: true`".into()));
    }
    if typed.trim().contains('\n') {
        let lines: Vec<_> = typed.trim().lines().map(|line| escape(line.trim())).collect();
        let spec = Spec { multiline: true, ..plainly(lines.join(r"[ \t]*\n\s*")) };
        add(spec, Some("as lines of literal text with any indentation".into()));
    }
    if !typed.is_ascii() && problem.is_none() {
        let forms: [String; 2] = [given.regex.nfc().collect(), given.regex.nfd().collect()];
        // Within a class, a letter and its accent would become two members.
        for regex in forms.into_iter().filter(|regex| *regex != given.regex && (is_plain || !regex.contains('['))) {
            add(Spec { regex, ..given.clone() }, Some("with its accents in the other Unicode form".into()));
        }
    }
    if !is_plain && problem.is_none() && has_increment(typed) {
        let warning = r"In a regex, ++ only repeats the character before it. Write \+\+ to find the text.";
        readings[0].said.get_or_insert_with(|| warning.into());
    }
    readings
}

/// Why `regex` does not compile.
fn fault(regex: &str) -> Option<String> {
    Some(match regex_syntax::ParserBuilder::new().utf8(false).build().parse(regex).err()? {
        regex_syntax::Error::Parse(cause) => cause.kind().to_string(),
        regex_syntax::Error::Translate(cause) => cause.kind().to_string(),
        _ => "bad syntax".into(),
    })
}

fn compiles(regex: &str) -> bool {
    fault(regex).is_none()
}

/// Spares most patterns a parse.
fn may_hold_newline(regex: &str) -> bool {
    regex.contains('\n') || tokens(regex).any(|token| matches!(token, r"\n" | r"\x" | r"\u" | r"\U" | r"\R"))
}

/// It has a way to say "anything at all", or allows for space just where code is often wrapped.
fn invites_line_ends(regex: &str) -> bool {
    const SIGNS: &str = r"[\s\S] [\S\s] [\w\W] [\d\D] (?s \{\s \(\s \[\s ,\s \{[^ \([^";
    SIGNS.split(' ').any(|sign| regex.contains(sign))
}

/// `i++` and `c++` compile, and match every `i` or `c`.
fn has_increment(regex: &str) -> bool {
    let tokens: Vec<_> = tokens(regex).collect();
    tokens.windows(3).any(|run| run[0].chars().all(char::is_alphanumeric) && run[1..] == ["+", "+"])
}

/// The pattern's characters, each with its backslash if it has one.
fn tokens(text: &str) -> impl Iterator<Item = &str> + Clone {
    let mut rest = text;
    std::iter::from_fn(move || {
        let mut chars = rest.chars();
        if chars.next()? == '\\' {
            chars.next();
        }
        let token = &rest[..rest.len() - chars.as_str().len()];
        rest = chars.as_str();
        Some(token)
    })
}

/// `a || b`, or a `|` at either end. `(s|)` is a real idiom and does not count.
fn has_empty_alternative(regex: &str) -> bool {
    let mut in_class = false;
    let bars = tokens(regex).map(|token| {
        in_class = token == "[" || (in_class && token != "]");
        token == "|" && !in_class
    });
    let bars: Vec<_> = [true].into_iter().chain(bars).chain([true]).collect();
    bars.windows(2).any(|pair| pair[0] && pair[1])
}

fn rewrites(typed: &str) -> Vec<String> {
    let mut spellings = Vec::new();
    // Escaped once too often, for JSON or a shell.
    spellings.extend(typed.contains(r"\\").then(|| typed.replace(r"\\", r"\")));
    // As grep and sed spell it.
    if tokens(typed).any(|token| [r"\|", r"\+", r"\?", r"\{"].contains(&token)) {
        let basic = tokens(typed).map(|token| match token {
            r"\|" | r"\(" | r"\)" | r"\+" | r"\?" | r"\{" | r"\}" => token[1..].to_owned(),
            "|" | "(" | ")" | "+" | "?" | "{" | "}" => format!("\\{token}"),
            _ => token.to_owned(),
        });
        spellings.push(tokens(typed).map(|token| if token == r"\|" { "|" } else { token }).collect());
        spellings.push(basic.collect());
    }
    // A JavaScript regex literal.
    if let Some((body, flags)) = typed.strip_prefix('/').and_then(|rest| rest.rsplit_once('/'))
        && body.contains(['\\', '|', '*', '+', '^', '$'])
        && flags.chars().all(|flag| "gim".contains(flag))
    {
        spellings.push(format!("{}{body}", if flags.contains('i') { "(?i)" } else { "" }));
    }
    spellings.extend(from_other_engines(typed));
    let mut rewrites = spellings.clone();
    for text in [typed].into_iter().chain(spellings.first().map(String::as_str)) {
        let branches = branches(text);
        let joined =
            |fix: &dyn Fn(&str) -> String| branches.iter().map(|branch| fix(branch)).collect::<Vec<_>>().join("|");
        if !branches.is_empty() {
            rewrites.extend([joined(&as_code), joined(&|branch| mend(branch).unwrap_or_else(|| as_code(branch)))]);
        }
    }
    // A shell wildcard.
    let words = typed.trim_matches('*');
    if typed.contains('*') && words.len() > 2 && words.chars().all(|c| c.is_alphanumeric() || "_*".contains(c)) {
        rewrites.push(words.replace('*', r"\w*"));
    }
    rewrites.retain(|regex| regex != typed);
    rewrites.dedup();
    rewrites
}

/// Spells out what only Perl, JavaScript or BSD grep knows.
fn from_other_engines(typed: &str) -> Option<String> {
    let spelled = tokens(typed).map(|token| match token {
        r"\h" => r"[ \t]",
        r"\R" => r"\n",
        r"\Z" => "$",
        r"\e" => r"\x1b",
        _ => token,
    });
    let classes = [("[^]", r"[\s\S]"), ("[[:<:]]", r"\b"), ("[[:>:]]", r"\b")];
    let regex = classes.iter().fold(spelled.collect(), |regex: String, (theirs, ours)| regex.replace(theirs, ours));
    (regex != typed).then_some(regex)
}

/// Splits at each lone `|` outside balanced parentheses. Nothing for `|x|`, whose bars are surely text.
fn branches(text: &str) -> Vec<String> {
    let tokens: Vec<_> = tokens(text).collect();
    if tokens.first() == Some(&"|") && tokens.last() == Some(&"|") {
        return Vec::new();
    }
    let count = |wanted| tokens.iter().filter(|token| **token == wanted).count();
    let (balanced, mut depth) = (count("(") == count(")"), 0);
    let mut branches = vec![String::new()];
    for (at, &token) in tokens.iter().enumerate() {
        depth += i32::from(token == "(") - i32::from(token == ")");
        let doubled = tokens.get(at + 1) == Some(&"|") || (at > 0 && tokens[at - 1] == "|");
        let branch = branches.last_mut().expect("never empty");
        match token {
            "|" if doubled => *branch += r"\|",
            "|" if depth == 0 || !balanced => branches.push(String::new()),
            _ => *branch += token,
        }
    }
    branches.retain(|branch| !branch.trim().is_empty());
    branches
}

/// Makes punctuation literal, but keeps escapes, `.*` and the repetition of an escape such as `\s+` or `\d{4}`.
fn as_code(branch: &str) -> String {
    let tokens: Vec<_> = tokens(branch).collect();
    let is_class = |token: &str| matches!(token, "." | r"\s" | r"\S" | r"\w" | r"\W" | r"\d");
    let is_digit = |token: &&&str| token.bytes().all(|byte| byte.is_ascii_digit() || byte == b',');
    // Where a count that starts at `at` ends.
    let count_end = |at: usize| {
        let end = at + 1 + tokens[at + 1..].iter().take_while(is_digit).count();
        (end > at + 1 && tokens.get(end) == Some(&"}")).then_some(end)
    };
    let (mut regex, mut kept_to) = (String::new(), None);
    for (at, &token) in tokens.iter().enumerate() {
        let repeats = at > 0 && is_class(tokens[at - 1]);
        if token == "{" && repeats {
            kept_to = count_end(at);
        }
        let is_kept = match token {
            _ if Some(at) <= kept_to => true,
            // The last four are special only inside a class.
            "." | "-" | "#" | "&" | "~" => true,
            "*" | "+" | "?" => repeats,
            "^" => at == 0,
            _ => token.strip_prefix('\\').is_some_and(|escaped| {
                is_class(token) || escaped.starts_with(regex_syntax::is_meta_character) || compiles(token)
            }),
        };
        if is_kept { regex += token } else { regex_syntax::escape_into(token, &mut regex) }
    }
    regex
}

/// Escapes just the characters that keep it from compiling.
fn mend(branch: &str) -> Option<String> {
    let mut regex = branch.to_owned();
    for _ in 0..MOST_MENDS {
        let Err(cause) = ast::parse::Parser::new().parse(&regex) else { return Some(regex) };
        let start = cause.span().start.offset;
        let at = match cause.kind() {
            ast::ErrorKind::RepetitionCountDecimalEmpty | ast::ErrorKind::DecimalEmpty => regex[..start].rfind('{')?,
            _ => start,
        };
        if !regex[at..].starts_with(regex_syntax::is_meta_character) {
            return None;
        }
        regex.insert(at, '\\');
    }
    None
}
