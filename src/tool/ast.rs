//! The ast_grep_search and ast_grep_edit tools.

use super::Tool;

pub const TOOLS: &[Tool] = &[];
