//! Which language a name means, which one a file is in, and where a page keeps its scripts.

use std::{ops::Range, sync::LazyLock};

pub use ast_grep_language::SupportLang as Lang;
use ast_grep_language::SupportLang::*;
use regex::Regex;

use crate::error::{Error, Result};

/// The extensions of ast-grep, which keeps its own list private, and a few that it lacks.
const EXTENSIONS: &[(Lang, &str)] = &[
    (Bash, "bash bats cgi command env fcgi ksh sh tmux tool zsh"),
    (C, "c h"),
    (Cpp, "cc hpp cpp c++ hh cxx cu ino hxx h++ cuh ipp tpp cppm"),
    (CSharp, "cs"),
    (Css, "css scss"),
    (Dart, "dart"),
    (Elixir, "ex exs"),
    (Go, "go"),
    (Haskell, "hs"),
    (Hcl, "hcl nomad tf tfvars workflow"),
    (Html, "html htm xhtml vue svelte"),
    (Java, "java"),
    (JavaScript, "cjs js mjs jsx"),
    (Json, "json jsonc"),
    (Kotlin, "kt ktm kts"),
    (Lua, "lua"),
    (Markdown, "markdown md"),
    (Nix, "nix"),
    (Php, "php"),
    (Python, "py py3 pyi pyw bzl bazel"),
    (Ruby, "rb rbw gemspec rake"),
    (Rust, "rs"),
    (Scala, "scala sc sbt"),
    (Solidity, "sol"),
    (Swift, "swift"),
    (TypeScript, "ts cts mts"),
    (Tsx, "tsx"),
    (Yaml, "yaml yml"),
    (Zig, "zig"),
];

/// Names that are neither an alias in ast-grep nor an extension: editors' names, and interpreters.
const NAMES: &[(Lang, &str)] = &[
    (Bash, "shell shellscript dash"),
    (CSharp, "c# c_sharp c-sharp"),
    (Hcl, "terraform"),
    (JavaScript, "node nodejs javascriptreact ecmascript"),
    (Lua, "luajit"),
    (TypeScript, "deno bun ts-node"),
    (Tsx, "typescriptreact"),
];

pub fn from_extension(extension: &[u8]) -> Option<Lang> {
    static TABLE: LazyLock<rustc_hash::FxHashMap<&[u8], Lang>> = LazyLock::new(|| {
        EXTENSIONS.iter().flat_map(|(lang, all)| all.split(' ').map(|one| (one.as_bytes(), *lang))).collect()
    });
    TABLE.get(extension).or_else(|| TABLE.get(extension.to_ascii_lowercase().as_slice())).copied()
}

fn from_name(name: &str) -> Option<Lang> {
    let name = name.trim().trim_start_matches(['*', '.']).to_ascii_lowercase();
    let listed = || NAMES.iter().find(|(_, all)| all.split(' ').any(|one| one == name)).map(|(lang, _)| *lang);
    name.parse().ok().or_else(|| from_extension(name.as_bytes())).or_else(listed)
}

/// As in `python3.11`.
fn from_versioned_name(name: &str) -> Option<Lang> {
    from_name(name).or_else(|| from_name(name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.')))
}

pub fn name(lang: Lang) -> String {
    lang.to_string().to_ascii_lowercase()
}

/// Languages for data and prose, in which nearly any text is a valid pattern.
pub fn is_data(lang: Lang) -> bool {
    matches!(lang, Css | Html | Json | Markdown | Yaml)
}

pub fn is_script(lang: Lang) -> bool {
    matches!(lang, JavaScript | TypeScript | Tsx)
}

/// The languages that a call covers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wanted {
    All,
    One(Lang),
    /// Everything in the files with this extension.
    Components(&'static str),
}

impl Wanted {
    pub fn parse(lang: Option<&str>) -> Result<Self> {
        let Some(lang) = lang else { return Ok(Self::All) };
        if let Some(extension) = ["vue", "svelte"].into_iter().find(|known| lang.eq_ignore_ascii_case(known)) {
            return Ok(Self::Components(extension));
        }
        from_versioned_name(lang).map(Self::One).ok_or_else(|| {
            let known: Vec<_> = Lang::all_langs().iter().copied().map(name).collect();
            let known = known.join(", ");
            Error::invalid_arg(format!("Unsupported `lang`: {lang:?}. Use grep, or one of: {known}, vue, svelte."))
        })
    }

    pub fn covers(self, lang: Lang) -> bool {
        match self {
            Self::One(wanted) => wanted == lang || (wanted, lang) == (TypeScript, Tsx),
            _ => true,
        }
    }

    /// A caller who names a language may well have meant this one too.
    pub fn is_near(self, lang: Lang) -> bool {
        let Self::One(wanted) = self else { return false };
        [&[JavaScript, TypeScript, Tsx][..], &[C, Cpp]].iter().any(|kin| kin.contains(&wanted) && kin.contains(&lang))
    }

    /// Whether a file with this extension can hold covered code. One with none may be a script.
    pub fn may_cover(self, extension: Option<&[u8]>) -> bool {
        match (self, extension) {
            (Self::Components(wanted), _) => extension == Some(wanted.as_bytes()),
            (_, None) | (Self::One(Cpp), Some(b"h")) => true,
            (_, Some(extension)) => from_extension(extension).is_some_and(|lang| {
                self.covers(lang) || lang == Html && matches!(self, Self::One(JavaScript | TypeScript | Tsx | Css))
            }),
        }
    }

    /// The language of a file. With `sniff`, a header is C++ when it looks like it.
    pub fn of_file(self, extension: Option<&[u8]>, text: &str, sniff: bool) -> Option<Lang> {
        static CPP: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?m-u)^[ \t]*(namespace( \w+)?\s*\{|template ?<|class \w+[ \w]*\s*[:{]|using namespace )")
                .expect("valid")
        });
        match (self, extension) {
            (Self::One(Cpp), Some(b"h")) => Some(Cpp),
            (Self::All, Some(b"h")) if sniff && CPP.is_match(text) => Some(Cpp),
            (_, Some(extension)) => from_extension(extension),
            (_, None) => {
                let line = text.strip_prefix("#!")?.lines().next()?;
                line.split_whitespace().find_map(|word| {
                    let program = word.rsplit('/').next().filter(|program| *program != "env")?;
                    from_versioned_name(program)
                })
            }
        }
    }
}

/// The parts of an HTML, Vue or Svelte file that are not markup.
///
/// They are found as a browser's tokenizer finds them. The HTML grammar loses them after a template expression
/// such as `{{ a < b }}`.
#[derive(Default)]
pub struct Page {
    /// Scripts and styles.
    pub code: Vec<(Lang, Range<usize>)>,
    pub comments: Vec<Range<usize>>,
}

impl Page {
    pub fn new(page: &str) -> Self {
        static REGEXES: LazyLock<[Regex; 4]> = LazyLock::new(|| {
            let open = r#"(?is)<!--.*?-->|<(script|style)((?:\s(?:"[^"]*"|'[^']*'|[^>"'])*)?)>"#;
            let attribute = r#"(?i)\s(lang|type)\s*=\s*["']?([^\s"']*)"#;
            [open, attribute, "(?i)</script", "(?i)</style"].map(|source| Regex::new(source).expect("valid"))
        });
        let [open, attribute, end_script, end_style] = &*REGEXES;
        let mut parts = Self::default();
        let mut at = 0;
        while let Some(tag) = open.captures_at(page, at) {
            at = tag.get_match().end();
            let (Some(name), Some(attributes)) = (tag.get(1), tag.get(2).map(|found| found.as_str())) else {
                parts.comments.push(tag.get_match().range());
                continue;
            };
            if attributes.ends_with('/') {
                continue;
            }
            let is_script = name.as_str().eq_ignore_ascii_case("script");
            let end = if is_script { end_script } else { end_style }.find_at(page, at);
            let range = at..end.map_or(page.len(), |found| found.start());
            at = range.end;
            let mut lang = Some(if is_script { JavaScript } else { Css });
            for found in attribute.captures_iter(attributes) {
                if found[1].eq_ignore_ascii_case("lang") {
                    lang = from_name(&found[2]);
                    break;
                }
                lang = found[2].rsplit(['/', '+', '-']).next().and_then(from_name).or(lang);
            }
            parts.code.extend(lang.filter(|lang| *lang != Html).map(|lang| (lang, range)));
        }
        parts
    }
}
