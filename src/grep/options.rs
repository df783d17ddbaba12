//! What grep takes and gives.

use serde::{Deserialize, Serialize};

use crate::{
    page::{Page, PageOptions, SortBy, SortOrder},
    workspace::ScopeOptions,
};

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct GrepOptions {
    pub pattern: String,
    pub output_mode: OutputMode,
    pub case: Case,
    pub literal: bool,
    pub word: bool,
    pub invert: bool,
    pub multiline: bool,
    pub dot_all: bool,
    pub pcre2: bool,
    pub before: usize,
    pub after: usize,
    pub max_count_per_file: Option<std::num::NonZeroUsize>,
    pub max_file_size: Option<u64>,
    pub types: Vec<String>,
    pub exclude_types: Vec<String>,
    pub encoding: Option<String>,
    pub sort_by: Option<SortBy>,
    pub sort_order: Option<SortOrder>,
    #[serde(flatten)]
    pub scope: ScopeOptions,
    #[serde(flatten)]
    pub page: PageOptions,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum OutputMode {
    #[default]
    Content,
    Files,
    Count,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Case {
    #[default]
    Sensitive,
    Insensitive,
    Smart,
}

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct GrepResult {
    pub matches: Vec<GrepMatch>,
    pub files: Vec<GrepFile>,
    /// In count mode, the matching lines of all files, on this page or not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub total_matches: Option<usize>,
    #[serde(flatten)]
    pub page: Page,
}

#[derive(Debug, Serialize)]
pub struct GrepMatch {
    pub path: String,
    pub line: u64,
    pub column: usize,
    /// Without its line end. A multiline match holds all its lines, joined by LF.
    pub text: String,
    /// `text` is a window of a longer line or match, with an ellipsis at each cut.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub truncated: bool,
    /// The lines next to the match, whether or not they match too, so neighbours' context can overlap.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<Vec<String>>,
}

#[derive(Debug, Serialize)]
pub struct GrepFile {
    pub path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count: Option<usize>,
}
