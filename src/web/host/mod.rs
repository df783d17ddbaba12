//! From the models and credentials that OpenCode shows a plugin to the options of one search.

mod access;
mod choice;

use serde::Deserialize;
use serde_json::{Map, Value};

pub use self::{
    access::{Access, options},
    choice::{Choice, choose},
};

/// A model as either host describes it. No `Debug`: it holds keys.
#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Model {
    pub provider_id: String,
    pub id: String,
    /// The name sent to the provider; `id` may be an alias.
    wire_id: String,
    /// The SDK package that the host chats through.
    package: String,
    /// Whether the session is using it.
    active: bool,
    /// Its `websearch` option.
    tag: Value,
    /// The provider's options, such as `baseURL` and `apiKey`.
    settings: Value,
    headers: Map<String, Value>,
    /// v1: the URL in the host's catalogue.
    catalogue_url: Option<String>,
    /// v1: the key that the host found at start-up, and the variables that it looks in.
    key: Option<String>,
    key_variables: Vec<String>,
}

impl Model {
    pub fn name(&self) -> String {
        format!("{}/{}", self.provider_id, self.id)
    }

    fn wire_id(&self) -> &str {
        if self.wire_id.is_empty() { &self.id } else { &self.wire_id }
    }

    /// `@ai-sdk/openai` and `@opencode/ai/providers/openai/responses` are both the package "openai".
    fn has_package(&self, name: &str) -> bool {
        let package = self.package.trim_start_matches("aisdk:");
        let known = ["@ai-sdk/", "@opencode/ai/providers/", "@"].iter().find_map(|scope| package.strip_prefix(scope));
        known.is_some_and(|rest| rest.split(['/', '@']).next() == Some(name))
    }
}
