//! What structural search and rewrite take and give.

use std::collections::BTreeMap;

use ast_grep_core::MatchStrictness;
use serde::{Deserialize, Serialize};

use crate::{
    page::{Note, Page, PageOptions},
    workspace::ScopeOptions,
};

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct AstOptions {
    pub pattern: Option<String>,
    /// An ast-grep rule in YAML. With `pattern`, both must hold.
    pub rule: Option<String>,
    pub lang: Option<String>,
    pub selector: Option<String>,
    pub strictness: Strictness,
    pub encoding: Option<String>,
    #[serde(flatten)]
    pub scope: ScopeOptions,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Strictness {
    Cst,
    #[default]
    Smart,
    Ast,
    Relaxed,
    Signature,
    Template,
}

impl From<Strictness> for MatchStrictness {
    fn from(level: Strictness) -> Self {
        match level {
            Strictness::Cst => Self::Cst,
            Strictness::Smart => Self::Smart,
            Strictness::Ast => Self::Ast,
            Strictness::Relaxed => Self::Relaxed,
            Strictness::Signature => Self::Signature,
            Strictness::Template => Self::Template,
        }
    }
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct AstSearchOptions {
    pub context: usize,
    #[serde(flatten)]
    pub find: AstOptions,
    #[serde(flatten)]
    pub page: PageOptions,
}

#[derive(Debug, Default, Serialize)]
pub struct AstSearchResult {
    pub matches: Vec<AstMatch>,
    #[serde(flatten)]
    pub page: Page,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct AstMatch {
    pub path: String,
    pub line: usize,
    pub column: usize,
    pub end_line: usize,
    /// Just past the last character.
    pub end_column: usize,
    pub text: String,
    pub captures: BTreeMap<String, String>,
    /// `text` or a capture is only the start of a huge one.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub truncated: bool,
    #[serde(flatten)]
    pub context: Option<Box<Context>>,
}

/// Whole lines, without their line ends.
#[derive(Debug, Serialize)]
pub struct Context {
    pub before: Vec<String>,
    /// The lines that the match touches.
    pub lines: Vec<String>,
    pub after: Vec<String>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct AstEditOptions {
    /// Required. An empty one deletes the match.
    pub rewrite: Option<String>,
    pub apply: bool,
    pub expect: Option<String>,
    #[serde(flatten)]
    pub find: AstOptions,
}

#[derive(Debug, Default, Serialize)]
pub struct AstEditResult {
    pub applied: bool,
    pub digest: String,
    pub replacements: usize,
    pub files: Vec<EditedFile>,
    pub skipped: Vec<Skipped>,
    pub notes: Vec<Note>,
}

#[derive(Debug, Serialize)]
pub struct EditedFile {
    pub path: String,
    pub replacements: usize,
    pub diff: String,
}

#[derive(Debug, Serialize)]
pub struct Skipped {
    pub path: String,
    pub line: usize,
    pub reason: String,
}
