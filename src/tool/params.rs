//! Describes a tool's arguments once, for its schema, for parsing, and for wording the engines' advice.

use serde_json::{Map, Value, json};

use super::Tool;
use crate::render::Host;

#[derive(Clone, Copy, Debug)]
pub enum Kind {
    /// Code or a query, taken exactly as given: "null" is a fine thing to search for.
    Verbatim,
    /// A path, name or label.
    Text,
    /// Paths or globs. One string is a list of one.
    List,
    /// A `List` that the schema shows as one string.
    OneOrMore,
    /// A list of names, which may also come in one string with commas.
    Words,
    Flag,
    /// A whole number from 0.
    Count,
    /// A whole number of either sign.
    Integer,
    /// Bytes, as a number or as in "1M".
    Size,
    /// The values. Each may go on with other spellings of itself, after spaces.
    Choice(&'static [&'static str]),
}

#[derive(Clone, Copy, Debug)]
pub struct Param {
    pub name: &'static str,
    pub kind: Kind,
    pub required: bool,
    v1_name: &'static str,
    help: Option<&'static str>,
    aliases: &'static str,
    option: &'static str,
}

impl Param {
    /// An optional argument that is accepted but not advertised.
    pub const fn new(name: &'static str, kind: Kind) -> Self {
        Self { name, kind, required: false, v1_name: name, help: None, aliases: "", option: "" }
    }

    /// Puts it in the schema, which is sent on every turn. `help` may be empty.
    pub const fn advertised(self, help: &'static str) -> Self {
        Self { help: Some(help), ..self }
    }

    pub const fn required(self) -> Self {
        Self { required: true, ..self }
    }

    /// Other names, separated by spaces. Case, `_` and `-` never matter, except in a short flag such as `-A`.
    pub const fn aliases(self, aliases: &'static str) -> Self {
        Self { aliases, ..self }
    }

    /// The library's name for it, where that differs by more than case and `_`. It is also an alias.
    pub const fn option(self, option: &'static str) -> Self {
        Self { option, ..self }
    }

    pub const fn in_v1(self, v1_name: &'static str) -> Self {
        Self { v1_name, ..self }
    }

    pub fn name_in(&self, host: Host) -> &'static str {
        if host == Host::V1 { self.v1_name } else { self.name }
    }

    pub fn is_advertised(&self) -> bool {
        self.help.is_some()
    }

    fn spellings(&self) -> impl Iterator<Item = &'static str> {
        [self.name, self.v1_name, self.option].into_iter().chain(self.aliases.split(' ')).filter(|s| !s.is_empty())
    }

    pub fn answers_to(&self, given: &str) -> bool {
        self.spellings().any(|name| if name.starts_with('-') { name == given } else { same_word(name, given) })
    }

    fn schema(&self, help: &str) -> Value {
        let mut schema = match self.kind {
            Kind::Verbatim | Kind::Text | Kind::OneOrMore | Kind::Size => json!({ "type": "string" }),
            Kind::List | Kind::Words => json!({ "type": "array", "items": { "type": "string" } }),
            Kind::Flag => json!({ "type": "boolean" }),
            Kind::Count | Kind::Integer => json!({ "type": "integer" }),
            Kind::Choice(choices) => json!({ "type": "string", "enum": values(choices) }),
        };
        if !help.is_empty() {
            schema["description"] = help.into();
        }
        schema
    }
}

/// The main spelling of each choice.
pub fn values(choices: &[&'static str]) -> Vec<&'static str> {
    choices.iter().filter_map(|spellings| spellings.split(' ').next()).collect()
}

/// Whether two names differ only as `file_path` and `filePath` do.
pub fn same_word(a: &str, b: &str) -> bool {
    fn letters(word: &str) -> impl Iterator<Item = u8> {
        word.bytes().filter(|byte| !b"_- ".contains(byte)).map(|byte| byte.to_ascii_lowercase())
    }
    letters(a).eq(letters(b))
}

pub fn schema(tool: &Tool, host: Host) -> Value {
    let properties: Map<_, _> =
        tool.params().filter_map(|param| Some((param.name_in(host).into(), param.schema(param.help?)))).collect();
    let required: Vec<_> = tool.params().filter(|param| param.required).map(|param| param.name_in(host)).collect();
    json!({ "type": "object", "properties": properties, "required": required })
}

/// Every name of every boolean argument: on a command line these take no value.
pub fn flags(tool: &Tool) -> Vec<&'static str> {
    tool.params().filter(|param| matches!(param.kind, Kind::Flag)).flat_map(Param::spellings).collect()
}

/// Turns the library's `noIgnore: true` into the tool's `no_ignore: true`, leaving alone what `is_callers` text.
pub fn reword(tool: &Tool, host: Host, message: &str, is_callers: impl Fn(&str) -> bool) -> String {
    let reworded = |quoted: &str| {
        if let Some((_, ours)) = tool.rewordings.iter().find(|(theirs, _)| *theirs == quoted) {
            return Some(ours.to_string());
        }
        let (option, value) = quoted.split_at(quoted.find(':').unwrap_or(quoted.len()));
        let is_option = option.starts_with(char::is_lowercase) && option.chars().all(char::is_alphanumeric);
        let mut params = tool.params().filter(|_| is_option);
        let param = params.find(|param| param.option == option || same_word(param.name, option))?;
        Some(format!("{}{value}", param.name_in(host)))
    };
    // Each piece is tried, since a backtick in the caller's text would throw off a count of them.
    let pieces: Vec<_> = message.split('`').collect();
    let pieces = pieces.iter().enumerate().map(|(index, piece)| {
        let is_quoted = index > 0 && index + 1 < pieces.len();
        reworded(piece).filter(|_| is_quoted && !is_callers(piece)).unwrap_or_else(|| piece.to_string())
    });
    pieces.collect::<Vec<_>>().join("`")
}

pub const TIMEOUT: Param = Param::new("timeout_ms", Kind::Count);
pub const LIMIT: Param = Param::new("limit", Kind::Count).aliases("max_results head_limit max_matches");
pub const OFFSET: Param = Param::new("offset", Kind::Count).aliases("skip");
pub const NO_IGNORE: Param = Param::new("no_ignore", Kind::Flag).aliases("include_ignored include_ignored_files");
pub const FOLLOW: Param = Param::new("follow_symlinks", Kind::Flag).aliases("follow follow_links");
pub const EXCLUDE: Param =
    Param::new("exclude_globs", Kind::List).aliases("exclude excludes exclude_glob exclude_pattern ignore");
pub const ENCODING: Param = Param::new("encoding", Kind::Text).aliases("charset");
pub const SORT_BY: Param =
    Param::new("sort_by", Kind::Choice(&["mtime modified time date", "path name", "none"])).aliases("sort");
pub const SORT_ORDER: Param =
    Param::new("sort_order", Kind::Choice(&["asc ascending", "desc descending"])).aliases("order");

/// Names that models use for the place to search.
pub const PATH_ALIASES: &str = "path paths dir directory folder dir_path directory_path target_directory search_path \
                                root cwd file files file_path";
/// Names that models use for a filter on file names.
pub const GLOB_ALIASES: &str = "include includes glob -g include_pattern include_globs file_pattern file_glob";

/// The rarely needed arguments of every tool that walks folders. `Call::scope` reads them.
pub const WALK: &[Param] = &[
    EXCLUDE,
    Param::new("hidden", Kind::Flag).aliases("include_hidden dot"),
    NO_IGNORE,
    Param::new("respect_gitignore", Kind::Flag).aliases("gitignore"),
    FOLLOW,
    TIMEOUT,
];
