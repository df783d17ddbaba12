//! Which files a call looks at.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ScopeOptions {
    pub cwd: Option<PathBuf>,
    pub paths: Vec<String>,
    pub globs: Vec<String>,
    pub hidden: Option<bool>,
    pub no_ignore: bool,
    pub follow_symlinks: bool,
    pub access: Option<Access>,
    pub cache: Cache,
    /// The cap on remembered state, for the whole process. It holds until another call sets it.
    pub cache_bytes: Option<usize>,
    pub lenient: bool,
    /// The glob tool's pattern. Files must match it as well as `globs`.
    #[serde(skip)]
    pub pattern: Option<String>,
}

/// Files whose content must not affect the result.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Access {
    pub root: PathBuf,
    pub rules: Vec<Rule>,
    /// Real folders. Whatever leads outside them is noted, never followed.
    pub within: Option<Vec<PathBuf>>,
    /// Files that the user has approved one by one, whatever the rules say.
    #[serde(skip)]
    pub granted: Vec<PathBuf>,
}

/// An OpenCode wildcard, relative to the root. The last one that matches decides; with none, a file is allowed.
#[derive(Clone, Debug, Hash, PartialEq, Eq, Deserialize, Serialize)]
pub struct Rule {
    pub pattern: String,
    pub allow: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Cache {
    #[default]
    Auto,
    Stat,
    Off,
}
