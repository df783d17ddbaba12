//! What read takes and gives.

use std::{num::NonZeroUsize, path::PathBuf};

use serde::{Deserialize, Serialize};

use crate::page::Note;

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ReadOptions {
    pub path: String,
    pub cwd: Option<PathBuf>,
    pub offset: i64,
    pub column: usize,
    /// 0 means the default, as in both hosts.
    pub limit: usize,
    pub max_bytes: Option<NonZeroUsize>,
    pub encoding: Option<String>,
    pub lenient: bool,
    /// Charge `max_bytes` for the "N: " before each line of a file. Line ends are always charged.
    #[serde(skip)]
    pub numbered: bool,
}

#[derive(Debug, Serialize)]
pub struct ReadResult {
    /// The file that was opened, which for a look-alike name is not the one asked for.
    pub path: String,
    #[serde(flatten)]
    pub content: Content,
    pub notes: Vec<Note>,
}

#[derive(Debug, Serialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub enum Content {
    Text {
        lines: Vec<String>,
        #[serde(flatten)]
        span: Span,
    },
    Notebook {
        lines: Vec<String>,
        #[serde(flatten)]
        span: Span,
    },
    Directory {
        entries: Vec<String>,
        #[serde(flatten)]
        span: Span,
    },
    /// `data` is base64.
    Media { mime: &'static str, data: String },
}

/// Which lines or entries a page holds.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Span {
    /// The number of the first one.
    pub offset: usize,
    /// Absent when much of a large file is still unread.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub total: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next: Option<Next>,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Next {
    pub offset: usize,
    /// Present when the page ends inside line `offset`, which is larger than the budget.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub column: Option<usize>,
}
