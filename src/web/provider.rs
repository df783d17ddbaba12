//! The providers that can search, and the plain facts about each.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Provider {
    Anthropic,
    OpenAi,
    ChatGpt,
    Copilot,
    Google,
    Xai,
    OpenRouter,
    Moonshot,
}

/// The domain filters that a provider is known to honour.
pub struct FilterSupport {
    /// The most entries in each list; 0 when there is no such filter.
    pub allowed: usize,
    pub blocked: usize,
    pub together: bool,
    pub paths: bool,
}

impl Provider {
    pub fn default_url(self) -> &'static str {
        match self {
            Self::Anthropic => "https://api.anthropic.com",
            Self::OpenAi => "https://api.openai.com/v1",
            Self::ChatGpt => "https://chatgpt.com/backend-api/codex",
            Self::Copilot => "https://api.githubcopilot.com",
            Self::Google => "https://generativelanguage.googleapis.com",
            Self::Xai => "https://api.x.ai/v1",
            Self::OpenRouter => "https://openrouter.ai/api/v1",
            Self::Moonshot => "https://api.moonshot.ai/v1",
        }
    }

    /// The variable with which the official SDK is pointed at a gateway. A key set beside it is that gateway's.
    pub fn url_variable(self) -> Option<&'static str> {
        match self {
            Self::Anthropic => Some("ANTHROPIC_BASE_URL"),
            Self::OpenAi => Some("OPENAI_BASE_URL"),
            Self::Google => Some("GOOGLE_GEMINI_BASE_URL"),
            _ => None,
        }
    }

    pub fn key_variables(self) -> &'static [&'static str] {
        match self {
            Self::Anthropic => &["ANTHROPIC_API_KEY"],
            Self::OpenAi => &["OPENAI_API_KEY"],
            Self::ChatGpt => &[],
            Self::Copilot => &["GITHUB_TOKEN"],
            Self::Google => &["GOOGLE_API_KEY", "GEMINI_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY"],
            Self::Xai => &["XAI_API_KEY"],
            Self::OpenRouter => &["OPENROUTER_API_KEY"],
            Self::Moonshot => &["MOONSHOT_API_KEY"],
        }
    }

    pub fn filters(self) -> FilterSupport {
        let (allowed, blocked) = match self {
            Self::Anthropic | Self::OpenRouter => (usize::MAX, usize::MAX),
            Self::OpenAi => (100, 100),
            Self::ChatGpt | Self::Moonshot => (100, 0),
            Self::Xai => (5, 5),
            Self::Copilot | Self::Google => (0, 0),
        };
        FilterSupport { allowed, blocked, together: self == Self::OpenAi, paths: self == Self::Anthropic }
    }

    /// Whether a request can limit the number of searches.
    pub fn caps_searches(self) -> bool {
        matches!(self, Self::Anthropic | Self::OpenAi | Self::OpenRouter)
    }
}

impl fmt::Display for Provider {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Anthropic => "Anthropic",
            Self::OpenAi => "OpenAI",
            Self::ChatGpt => "ChatGPT",
            Self::Copilot => "GitHub Copilot",
            Self::Google => "Gemini",
            Self::Xai => "xAI",
            Self::OpenRouter => "OpenRouter",
            Self::Moonshot => "Moonshot",
        })
    }
}
