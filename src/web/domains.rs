//! Domain filters: written as providers want them, and refused where a provider would ignore them.

use url::{Host, Url};

use super::Provider;
use crate::error::{Error, Result};

/// Entries are `host` or `host/path`, with no scheme.
#[derive(Clone, Debug, Default)]
pub struct Domains {
    pub allowed: Vec<String>,
    pub blocked: Vec<String>,
}

impl Domains {
    pub fn new(provider: Provider, allowed: &[String], blocked: &[String]) -> Result<Self> {
        let support = provider.filters();
        let domains = Self {
            allowed: list(provider, "allowedDomains", allowed, support.allowed)?,
            blocked: list(provider, "blockedDomains", blocked, support.blocked)?,
        };
        if !support.together && !domains.allowed.is_empty() && !domains.blocked.is_empty() {
            return Err(Error::invalid_arg(format!(
                "{provider} cannot take `allowedDomains` and `blockedDomains` together. Give only one."
            )));
        }
        Ok(domains)
    }

    pub fn is_empty(&self) -> bool {
        self.allowed.is_empty() && self.blocked.is_empty()
    }

    /// Whether the host of `url` is one that the filter rules out. Paths are left to the provider.
    pub fn excludes(&self, url: &str) -> bool {
        let Some(host) = Url::parse(url).ok().and_then(|url| url.host_str().map(str::to_owned)) else { return false };
        let under = |domain: &str| host.strip_suffix(domain).is_some_and(|sub| sub.is_empty() || sub.ends_with('.'));
        let mut allowed = self.allowed.iter().filter_map(|entry| entry.split('/').next());
        self.blocked.iter().any(|entry| under(entry)) || !(self.allowed.is_empty() || allowed.any(under))
    }
}

fn list(provider: Provider, option: &str, given: &[String], most: usize) -> Result<Vec<String>> {
    if most == 0 && !given.is_empty() {
        return Err(Error::invalid_arg(format!(
            "{provider} cannot filter a search by `{option}`. Leave it out and name the sites in the query."
        )));
    }
    let mut seen = rustc_hash::FxHashSet::default();
    let mut entries = Vec::new();
    for text in given {
        let entry = normalize(text).ok_or_else(|| {
            Error::invalid_arg(format!("Invalid `{option}` entry {text:?}: expected one domain, such as example.com."))
        })?;
        if let Some((host, _)) = entry.split_once('/').filter(|_| !provider.filters().paths) {
            return Err(Error::invalid_arg(format!(
                "{provider} filters by whole domains only. In `{option}`, use {host} in place of {entry}."
            )));
        }
        if seen.insert(entry.clone()) {
            entries.push(entry);
        }
    }
    if entries.len() > most {
        let count = entries.len();
        return Err(Error::invalid_arg(format!("{provider} takes at most {most} `{option}`, and {count} were given.")));
    }
    Ok(entries)
}

/// Subdomains always match, so `*.example.com` means `example.com`.
fn normalize(text: &str) -> Option<String> {
    let text = text.trim();
    let text = text.split_once("://").map_or(text, |(_, rest)| rest).trim_end_matches('/');
    let (host, path) = text.split_at(text.find('/').unwrap_or(text.len()));
    let host = Host::parse(host.trim_start_matches("*.").trim_matches('.')).ok()?.to_string();
    let plain = host.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(&byte));
    (plain && !path.contains(|c: char| c.is_whitespace() || c.is_control())).then(|| host + path)
}
