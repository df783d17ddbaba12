//! Where a search is sent, and with which credentials.

use reqwest::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue, USER_AGENT};
use serde_json::Value;
use url::{Position, Url};

use super::{Provider, WebSearchOptions};
use crate::error::{Code, Error, Result};

const AGENT: &str = concat!(env!("CARGO_PKG_NAME"), "/", env!("CARGO_PKG_VERSION"));

pub struct Endpoint {
    pub url: Url,
    pub headers: HeaderMap,
    /// The key in use, or empty.
    pub key: String,
}

impl Endpoint {
    pub fn new(provider: Provider, options: &WebSearchOptions) -> Result<Self> {
        let from_env = || options.env.get(provider.url_variable()?);
        let base = options.base_url.as_deref().filter(|url| !url.is_empty()).or_else(from_env);
        let url = url(provider, base.unwrap_or(provider.default_url()), &options.model)?;
        let key = options.api_key.as_deref().or_else(|| options.env.first(provider.key_variables()));
        let key = key.unwrap_or_default().trim().to_owned();

        let mut headers = standard_headers(provider);
        let (key_header, scheme) = match provider {
            Provider::Anthropic => (HeaderName::from_static("x-api-key"), ""),
            Provider::Google => (HeaderName::from_static("x-goog-api-key"), ""),
            _ => (AUTHORIZATION, "Bearer "),
        };
        if !key.is_empty() {
            let invalid = || Error::invalid_arg("The API key holds a line break or another control character.");
            headers.insert(&key_header, sensitive(&format!("{scheme}{key}")).ok_or_else(invalid)?);
        }
        headers.extend(given_headers(&options.headers)?);

        // A gateway may need no key, or take it in a header of its own.
        let official = Url::parse(provider.default_url()).is_ok_and(|default| default.origin() == url.origin());
        if official && !headers.contains_key(key_header) && !headers.contains_key(AUTHORIZATION) {
            let variable = provider.key_variables().first().filter(|_| options.api_key.is_none());
            let remedy = variable.map(|name| format!(" or {name}")).unwrap_or_default();
            return Err(Error::new(Code::Auth, format!("There is no key for {provider}. Set its `apiKey`{remedy}.")));
        }
        Ok(Self { url, headers, key })
    }

    /// Host and port: the only part of the URL that is safe to show.
    pub fn authority(&self) -> &str {
        &self.url[Position::BeforeHost..Position::AfterPort]
    }
}

fn url(provider: Provider, base: &str, model: &str) -> Result<Url> {
    let invalid = || Error::invalid_arg("Invalid `baseUrl`: expected a URL that starts with https:// or http://.");
    let mut url = Url::parse(base).ok().filter(|url| matches!(url.scheme(), "http" | "https")).ok_or_else(invalid)?;
    let base_path = url.path().trim_end_matches('/').to_owned();
    let last = base_path.rsplit('/').next().unwrap_or_default();
    let versioned = last.strip_prefix('v').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    let method = format!("{}:generateContent", model.trim_start_matches("models/"));
    // The makers' SDKs take a base without the version, and the AI SDK one with it.
    let route: &[&str] = match provider {
        Provider::Anthropic if versioned => &["messages"],
        Provider::Anthropic => &["v1", "messages"],
        Provider::Google if versioned => &["models", &method],
        Provider::Google => &["v1beta", "models", &method],
        Provider::OpenRouter => &["chat", "completions"],
        _ => &["responses"],
    };
    url.set_path(&base_path);
    url.path_segments_mut().map_err(|()| invalid())?.pop_if_empty().extend(route);
    Ok(url)
}

fn standard_headers(provider: Provider) -> HeaderMap {
    let accept = if provider == Provider::ChatGpt { "text/event-stream" } else { "application/json" };
    let own: &[(&str, &str)] = match provider {
        Provider::Anthropic => &[("anthropic-version", "2023-06-01")],
        Provider::ChatGpt => &[("originator", "opencode")],
        // A search follows a tool call; it is not a turn that a person began.
        Provider::Copilot => &[("openai-intent", "conversation-edits"), ("x-initiator", "agent")],
        _ => &[],
    };
    [(CONTENT_TYPE, "application/json"), (ACCEPT, accept), (USER_AGENT, AGENT)]
        .into_iter()
        .chain(own.iter().map(|&(name, value)| (HeaderName::from_static(name), value)))
        .map(|(name, value)| (name, HeaderValue::from_static(value)))
        .collect()
}

fn given_headers(given: &Value) -> Result<HeaderMap> {
    let invalid = |what: &str| Error::invalid_arg(format!("Invalid `headers`: {what}."));
    let mut headers = HeaderMap::new();
    if given.is_null() {
        return Ok(headers);
    }
    for (name, value) in given.as_object().ok_or_else(|| invalid("expected an object of names and values"))? {
        // A malformed name is not quoted, since it may be a whole header line with its key.
        let name = HeaderName::try_from(name).map_err(|_| invalid("a name holds a character that HTTP forbids"))?;
        let value = value.as_str().and_then(sensitive);
        let value = value.ok_or_else(|| invalid(&format!("the value of {name} must be one line of text")))?;
        headers.insert(name, value);
    }
    Ok(headers)
}

fn sensitive(text: &str) -> Option<HeaderValue> {
    let mut value = HeaderValue::from_str(text.trim()).ok()?;
    value.set_sensitive(true);
    Some(value)
}
