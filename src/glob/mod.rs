//! Finds files by name.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{
    cancel::Cancel,
    error::Result,
    page::{Page, PageOptions, SortBy, SortOrder},
    workspace::ScopeOptions,
};

pub const TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct GlobOptions {
    pub pattern: String,
    pub sort_by: Option<SortBy>,
    pub sort_order: Option<SortOrder>,
    #[serde(flatten)]
    pub scope: ScopeOptions,
    #[serde(flatten)]
    pub page: PageOptions,
}

#[derive(Debug, Serialize)]
pub struct GlobResult {
    pub paths: Vec<String>,
    #[serde(flatten)]
    pub page: Page,
}

pub fn run(_options: &GlobOptions, _cancel: &Cancel) -> Result<GlobResult> {
    unimplemented!()
}
