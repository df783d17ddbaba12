//! What webSearch takes and gives.

use std::{collections::BTreeMap, num::NonZeroUsize};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Provider;
use crate::page::Note;

// No `Debug` on these two: they hold keys.
#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct WebSearchOptions {
    pub query: String,
    pub provider: Option<Provider>,
    pub model: String,
    /// Empty means "send no key", and keeps the environment's key out of the request.
    pub api_key: Option<String>,
    pub base_url: Option<String>,
    /// Its shape is checked later, because serde's type errors quote the value.
    pub headers: Value,
    pub allowed_domains: Vec<String>,
    pub blocked_domains: Vec<String>,
    pub max_uses: Option<NonZeroUsize>,
    pub env: Env,
}

/// The caller's `process.env`. Changes to it do not reach `std::env` under Bun or in a worker.
#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Env(BTreeMap<String, String>);

impl Env {
    /// An empty variable counts as unset.
    pub fn get(&self, name: &str) -> Option<&str> {
        let any_case = || self.0.iter().find(|(key, _)| cfg!(windows) && key.eq_ignore_ascii_case(name));
        let value = self.0.get(name).or_else(|| any_case().map(|(_, value)| value))?;
        Some(value.trim()).filter(|value| !value.is_empty())
    }

    pub fn first(&self, names: &[impl AsRef<str>]) -> Option<&str> {
        names.iter().find_map(|name| self.get(name.as_ref()))
    }
}

#[derive(Debug, Serialize)]
pub struct WebSearchResult {
    /// Markdown in which `[N]` cites `sources[N - 1]`.
    pub answer: String,
    /// The cited ones first, in the order of their first citation.
    pub sources: Vec<Source>,
    pub searched: bool,
    pub complete: bool,
    pub usage: Usage,
    pub notes: Vec<Note>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Source {
    pub url: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    pub cited: bool,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Usage {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input_tokens: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output_tokens: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub searches: Option<u64>,
}
