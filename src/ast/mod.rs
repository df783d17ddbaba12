//! Finds and rewrites code by its syntax tree.
//!
//! A `query` is compiled per language. `scan` runs it on the `tree` of each file that holds the text it requires, and
//! `explain` says why when nothing matched. `search` pages the matches and `edit` rewrites them.

mod edit;
mod explain;
mod language;
mod options;
mod query;
mod scan;
mod search;
mod source;
pub mod template;
mod tree;

use std::time::Duration;

pub use edit::{Plan, edit};
pub use options::{
    AstEditOptions, AstEditResult, AstMatch, AstOptions, AstSearchOptions, AstSearchResult, EditedFile, Strictness,
};
pub use search::search;
pub use source::excerpt;

pub const SEARCH_TIMEOUT: Duration = Duration::from_secs(20);
pub const EDIT_TIMEOUT: Duration = Duration::from_secs(30);
