//! Searches the web through a model provider's own search tool.

mod body;
mod cite;
mod client;
mod domains;
mod endpoint;
mod failure;
mod findings;
pub mod host;
mod json;
mod line;
mod options;
mod provider;
mod secrets;
mod sources;
mod transport;
mod wire;

use std::time::Duration;

use self::{
    body::Body, domains::Domains, endpoint::Endpoint, findings::Findings, secrets::Secrets, transport::Transport,
    wire::Search,
};
pub use self::{
    options::{Env, Source, Usage, WebSearchOptions, WebSearchResult},
    provider::Provider,
};
use crate::{
    cancel::Cancel,
    error::{Code, Error, Result},
    page::{Note, counted, listed},
    pool::{self, Lane},
};

pub const TIMEOUT: Duration = Duration::from_secs(120);
/// How often a paused turn is continued.
const CONTINUATIONS: usize = 3;

pub async fn run(options: &WebSearchOptions, cancel: &Cancel) -> Result<WebSearchResult> {
    let missing = |name: &str, what: &str| Error::invalid_arg(format!("`{name}` is required: {what}."));
    let provider = options.provider.ok_or_else(|| missing("provider", "whose API to call, such as \"anthropic\""))?;
    if options.query.trim().is_empty() {
        return Err(missing("query", "what to search for"));
    }
    if options.model.trim().is_empty() {
        return Err(missing("model", "the ID of a model that can search"));
    }
    let domains = Domains::new(provider, &options.allowed_domains, &options.blocked_domains)?;
    let max_uses = options.max_uses.map(usize::from);
    let search = Search { provider, model: &options.model, query: &options.query, domains: &domains, max_uses };
    let endpoint = Endpoint::new(provider, options)?;
    let secrets = Secrets::of(&endpoint);

    // Dropping the conversation drops its client, which closes the connection.
    let outcome = tokio::select! {
        biased;
        () = cancel.stopped(Duration::ZERO) => Err(cancel.error()),
        outcome = converse(&search, &endpoint, &options.env, cancel) => outcome,
    };
    match outcome {
        Ok(mut result) => {
            result.notes.extend(unkept_limits(&search, &result));
            Ok(secrets.hide_in_result(result))
        }
        Err(error) if error.code == Code::Timeout => {
            let (place, ms) = (endpoint.authority(), cancel.timeout().as_millis());
            let message = format!("{provider} at {place} did not answer in {ms} ms. Try again, or narrow the query.");
            Err(Error::new(Code::Timeout, message))
        }
        Err(error) => Err(secrets.hide_in_error(error)),
    }
}

/// The result of one reply, given its whole body (JSON or an event stream). It does no I/O, so it can be fuzzed.
pub fn parse_reply(provider: Provider, bytes: &[u8]) -> Result<WebSearchResult> {
    let mut body = Body::new(provider);
    body.push(bytes)?;
    let mut findings = Findings::new(provider);
    if wire::read(&body.finish()?, &mut serde_json::json!({}), &mut findings)? {
        findings.cut_short("paused");
    }
    findings.finish()
}

async fn converse(search: &Search<'_>, endpoint: &Endpoint, env: &Env, cancel: &Cancel) -> Result<WebSearchResult> {
    let (url, env) = (endpoint.url.clone(), env.clone());
    let connection = pool::run(Lane::Quick, cancel.clone(), move |_| client::connect(&url, &env)).await?;
    let transport = Transport { provider: search.provider, endpoint, connection: &connection, cancel };
    let mut request = wire::request(search);
    let mut findings = Findings::new(search.provider);
    for continued in 0.. {
        let body = match transport.post(&request).await {
            Err(error) if wire::simplify(&mut request, &error) => transport.post(&request).await?,
            body => body?,
        };
        let paused;
        (paused, request, findings) = pool::run(Lane::Quick, cancel.clone(), move |_| {
            let paused = wire::read(&body.finish()?, &mut request, &mut findings)?;
            Ok((paused, request, findings))
        })
        .await?;
        if !paused {
            break;
        }
        if continued == CONTINUATIONS {
            findings.cut_short(&format!("still paused after {}", counted(continued + 1, "request")));
            break;
        }
    }
    let mut result = pool::run(Lane::Quick, cancel.clone(), move |_| findings.finish()).await?;
    result.notes.extend(connection.warning);
    Ok(result)
}

/// Notes on what the caller asked for and did not get. A gateway may drop a field without a word.
fn unkept_limits(search: &Search, result: &WebSearchResult) -> Vec<Note> {
    let mut notes = Vec::new();
    let cited = result.sources.iter().zip(1..).filter(|(source, _)| source.cited);
    let outside: Vec<_> = cited.filter(|(source, _)| search.domains.excludes(&source.url)).map(|(_, n)| n).collect();
    if !outside.is_empty() {
        let numbers = listed(outside.iter().map(|number: &usize| format!("[{number}]")));
        notes.push(Note::new("outside-filter", format!("Cited although the domain filter rules it out: {numbers}.")));
    }
    if let Some(most) = search.max_uses {
        let (provider, searches) = (search.provider, result.usage.searches.unwrap_or(0) as usize);
        if searches > most || !provider.caps_searches() {
            let ran = counted(searches, "search");
            notes.push(Note::new("max-uses", format!("{provider} is not bound by `maxUses` here, and ran {ran}.")));
        }
    }
    notes
}
