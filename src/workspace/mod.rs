//! Which files exist and which can match.

mod options;

pub use options::{Access, Cache, Rule, ScopeOptions};
