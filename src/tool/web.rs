//! The web search tool.

use super::Tool;

pub const TOOLS: &[Tool] = &[];
