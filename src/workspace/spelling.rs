//! A glob as it was typed, turned into the plain globs it stands for: no braces, and with `lenient`, slips repaired.

use std::sync::LazyLock;

use regex::Regex;
use unicode_normalization::UnicodeNormalization;

use super::wild::class_length;

const LONGEST: usize = 32 << 10;
/// Each pair takes a pass over the glob.
const MOST_BRACES: usize = 256;
const MOST_ALTERNATIVES: usize = 1024;

#[derive(Default)]
pub struct Spelled {
    pub globs: Vec<String>,
    /// How it was reinterpreted; each completes "Read the glob ...".
    pub repairs: Vec<&'static str>,
    /// The `[...]` groups that also match themselves.
    pub brackets: Vec<String>,
}

/// The error says what is wrong.
pub fn spell_out(typed: &str, lenient: bool) -> Result<Spelled, String> {
    if typed.len() > LONGEST {
        return Err(format!("it is longer than {LONGEST} bytes"));
    }
    if typed.matches('{').count() > MOST_BRACES {
        return Err(format!("it has more than {MOST_BRACES} pairs of braces"));
    }
    let mut spelled = Spelled::default();
    let is_plain = typed.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"*?._-/".contains(&byte));
    if !lenient || (is_plain && across_folders(typed).is_none()) {
        expand(typed, false, &mut spelled.globs)?;
        return Ok(spelled);
    }
    // Every repair adds a reading and keeps the original, which may name real files.
    let mut readings = vec![typed.to_owned()];
    let mut repair = |said, fix: &dyn Fn(&str) -> Option<Vec<String>>| {
        let fixed = fix(readings.last()?)?;
        spelled.repairs.extend(said);
        readings.push(if fixed.len() == 1 { fixed.concat() } else { format!("{{{}}}", fixed.join(",")) });
        Some(())
    };
    repair(Some("without the spaces or quotes around it"), &|text| {
        let bare = text.trim().trim_matches(['"', '\'']);
        (bare != text && !bare.is_empty()).then(|| vec![bare.into()])
    });
    repair(Some("without file://"), &|text| Some(vec![text.strip_prefix("file://")?.into()]));
    repair(Some("as a regex"), &|text| from_regex(text).map(|glob| vec![glob]));
    repair(Some("with \\ as a folder separator"), &|text| {
        let separates = |(at, _)| !text[at + 1..].starts_with(['[', ']', '(', ')', '.', ' ', ',']);
        (!text.contains('/') && text.match_indices('\\').any(separates)).then(|| vec![text.replace('\\', "/")])
    });
    groups_as_braces(typed)?;
    repair(Some("with (a|b) as {a,b}"), &|text| groups_as_braces(text).ok().flatten().map(|glob| vec![glob]));
    repair(Some("with ** reaching into folders, as **/* does"), &|text| across_folders(text).map(|glob| vec![glob]));
    repair(Some("with {a..b} as each number from a to b"), &|text| numbers_in_full(text).map(|glob| vec![glob]));
    repair(Some("as a list"), &list);
    if !typed.is_ascii() {
        readings =
            readings.iter().flat_map(|text| [text.clone(), text.nfc().collect(), text.nfd().collect()]).collect();
    }
    let mut failure = None;
    for reading in readings {
        let reading = with_literal_brackets(&reading, &mut spelled.brackets);
        if [", ", " ,", "{ ", " }"].iter().any(|gap| typed.contains(gap))
            && spelled.repairs.is_empty()
            && typed.contains('{')
        {
            spelled.repairs.push("also without the spaces inside its braces");
        }
        failure = expand(&reading, true, &mut spelled.globs).err().or(failure.filter(|_| spelled.globs.is_empty()));
    }
    spelled.globs.retain(|glob| !glob.is_empty() && !glob.ends_with('\\'));
    spelled.globs.sort();
    spelled.globs.dedup();
    failure.map_or(Ok(spelled), Err)
}

/// The characters outside escapes and classes, with their offsets and how many braces are open around them.
fn structure(text: &str) -> impl Iterator<Item = (usize, char, usize)> {
    let (mut skip_to, mut depth) = (0, 0usize);
    text.char_indices().filter_map(move |(at, c)| {
        if at < skip_to {
            return None;
        }
        match c {
            '\\' => skip_to = at + 2,
            '[' => skip_to = at + class_length(&text[at..]).unwrap_or(0),
            '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        let around = depth;
        depth += usize::from(c == '{');
        Some((at, c, around))
    })
}

fn split<'a>(text: &'a str, separators: &[char]) -> Vec<&'a str> {
    let cuts = structure(text).filter(|&(_, c, depth)| depth == 0 && separators.contains(&c)).map(|(at, ..)| at);
    let mut from = 0;
    cuts.chain([text.len()]).map(|at| &text[std::mem::replace(&mut from, at + 1)..at]).collect()
}

fn expand(glob: &str, trim: bool, out: &mut Vec<String>) -> Result<(), String> {
    let mut pending = vec![glob.to_owned()];
    let mut steps = 0;
    while let Some(glob) = pending.pop() {
        steps += 1;
        if out.len() + pending.len() >= MOST_ALTERNATIVES || steps > 2 * MOST_ALTERNATIVES {
            return Err(format!("its braces make more than {MOST_ALTERNATIVES} globs; use * instead"));
        }
        let mut marks = structure(&glob);
        let Some((open, ..)) = marks.find(|&(_, c, _)| c == '{') else {
            drop(marks);
            out.push(glob);
            continue;
        };
        let (close, ..) = marks.find(|&(_, c, depth)| c == '}' && depth == 0).ok_or("a { is never closed")?;
        let (head, tail) = (&glob[..open], &glob[close + 1..]);
        let choices = split(&glob[open + 1..close], &[',']);
        if trim && choices.len() == 1 {
            // Template folders are really named `{{project}}`.
            pending.push(format!("{head}{}{tail}", glob[open..=close].replace('{', "\\{").replace('}', "\\}")));
        }
        for choice in choices.into_iter().take(MOST_ALTERNATIVES) {
            pending.push(format!("{head}{choice}{tail}"));
            pending.extend((trim && choice.trim() != choice).then(|| format!("{head}{}{tail}", choice.trim())));
        }
    }
    Ok(())
}

/// `\.tsx?$` and `.*\.test\.ts`. An escaped dot is no use in a glob, and neither end is how a Windows path looks.
fn from_regex(text: &str) -> Option<String> {
    if !text.contains(r"\.") || !(text.ends_with('$') || text.starts_with(r"\.") || text.contains(r".*\.")) {
        return None;
    }
    let body = text.trim_start_matches('^').trim_end_matches('$');
    let lead = if body.starts_with(r"\.") { "*" } else { "" };
    let body = body.replace("/.*", "/**/*").replace(".*", "*").replace(r"\.", ".");
    let mut glob = String::from(lead);
    for c in body.chars() {
        match glob.pop() {
            Some(optional) if c == '?' && optional.is_alphanumeric() => glob += &format!("{{{optional},}}"),
            last => glob.extend(last.into_iter().chain([c])),
        }
    }
    Some(glob)
}

/// `src/**.ts`, whose `**` is no whole segment and so would stay in `src`.
fn across_folders(text: &str) -> Option<String> {
    let starts_name = |rest: &str| rest.starts_with(|c: char| c.is_alphanumeric() || "._-".contains(c));
    let mut pieces = text.split("/**");
    let head = pieces.next().filter(|_| pieces.clone().any(starts_name))?;
    Some(pieces.fold(head.into(), |glob: String, rest| glob + if starts_name(rest) { "/**/*" } else { "/**" } + rest))
}

/// A shell's `{8..10}` and `{08..10}`. A range that is too long stays so, for `expand` to refuse.
fn numbers_in_full(text: &str) -> Option<String> {
    static RANGE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\{([0-9]{1,18})\.\.([0-9]{1,18})\}").expect("valid"));
    if !text.contains("..") {
        return None;
    }
    let full = RANGE.replace_all(text, |range: &regex::Captures| {
        let (_, ends) = range.extract::<2>();
        let is_padded = ends.iter().any(|end| end.len() > 1 && end.starts_with('0'));
        let width = if is_padded { ends[0].len().max(ends[1].len()) } else { 0 };
        let [a, b] = ends.map(|end| end.parse::<u64>().expect("few digits"));
        let numbers = (a.min(b)..=a.max(b)).take(MOST_ALTERNATIVES).map(|number| format!("{number:0width$}"));
        format!("{{{}}}", numbers.collect::<Vec<_>>().join(","))
    });
    (full != text).then(|| full.into_owned()).filter(|full| full.len() <= LONGEST)
}

/// `*.ts,*.tsx`, `*.ts | *.tsx` and `*.ts *.tsx`.
fn list(text: &str) -> Option<Vec<String>> {
    let pieces = |separators: &[char]| -> Vec<String> {
        split(text, separators).into_iter().map(str::trim).filter(|piece| !piece.is_empty()).map(Into::into).collect()
    };
    let spaced = pieces(&[' ']);
    let listed = pieces(&[',', '|', ';']);
    if listed.len() > 1 {
        Some(listed)
    } else {
        (spaced.len() > 1 && spaced.iter().all(|piece| piece.contains('*'))).then_some(spaced)
    }
}

/// `@(a|b)`, `+(a|b)`, `?(a|b)` and `(a|b)`. Other parentheses are left alone: `(shop)` is a common folder name.
fn groups_as_braces(text: &str) -> Result<Option<String>, String> {
    static GROUP: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"([@+?]?)\(([^()]*\|[^()]*)\)|([@?])\(([^()]*)\)").expect("valid"));
    if !text.contains('(') {
        return Ok(None);
    }
    if text.contains("!(") {
        return Err("!(...) is not supported; exclude with a second glob that starts with !".into());
    }
    let braced = GROUP.replace_all(text, |group: &regex::Captures| {
        let choices = group.get(2).or(group.get(4)).map_or("", |choices| choices.as_str());
        let optional = group.get(1).or(group.get(3)).is_some_and(|mark| mark.as_str() == "?");
        format!("{{{}{}}}", choices.replace('|', ","), if optional { "," } else { "" })
    });
    Ok((braced != text).then(|| braced.into_owned()))
}

/// Lets each `[...]` match itself too, as the folders of file-based routers need.
fn with_literal_brackets(text: &str, brackets: &mut Vec<String>) -> String {
    let (mut out, mut done) = (String::new(), 0);
    for (at, ..) in structure(text).filter(|&(_, c, _)| c == '[') {
        let Some(mut length) = class_length(&text[at..]) else {
            out += &text[std::mem::replace(&mut done, at)..at];
            out.push('\\');
            continue;
        };
        if text[at..at + length].contains(":]") {
            continue;
        }
        let doubled = text[at..].starts_with("[[") && text[at + length..].starts_with(']');
        length += usize::from(doubled);
        let group = &text[at..at + length];
        let literal: String = group.chars().flat_map(|c| ['\\', c]).collect();
        // Each group doubles the globs, and no router nests this deep.
        let reading = match has_no_backward_range(group) {
            true if brackets.len() >= 6 || group.starts_with("[!") || group.starts_with("[^") => continue,
            true if !doubled && !group.starts_with("[...") => format!("{{{group},{literal}}}"),
            _ => literal,
        };
        out += &text[std::mem::replace(&mut done, at + length)..at];
        out += &reading;
        if !brackets.iter().any(|known| known == group) {
            brackets.push(group.into());
        }
    }
    out + &text[done..]
}

/// `[opt-in]` is no class, since t comes after i.
fn has_no_backward_range(group: &str) -> bool {
    let inside = &group[1..group.len() - 1];
    let members: Vec<_> = inside.strip_prefix(['!', '^']).unwrap_or(inside).chars().collect();
    members.windows(3).all(|run| run[1] != '-' || run[0] <= run[2])
}
