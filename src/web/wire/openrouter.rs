//! OpenRouter's chat completions with its `web_search` server tool.

use serde_json::{Value, json};

use super::{Search, instructions, required, set_domains};
use crate::{
    error::Result,
    web::{
        failure::Failure,
        findings::Findings,
        json::{Json, add},
    },
};

/// The makers whose own search engine, which OpenRouter prefers, honours domain filters.
const FILTERING_MAKERS: [&str; 3] = ["anthropic/", "openai/", "x-ai/"];

pub fn request(search: &Search) -> Value {
    let mut tool = json!({ "type": "openrouter:web_search" });
    if !search.domains.is_empty() {
        set_domains(&mut tool["parameters"], search.domains, "excluded_domains");
        if !FILTERING_MAKERS.iter().any(|maker| search.model.starts_with(maker)) {
            tool["parameters"]["engine"] = "exa".into();
        }
    }
    if let Some(most) = search.max_uses {
        tool["parameters"]["max_uses"] = most.into();
    }
    json!({
        "model": search.model,
        "messages": [{ "role": "system", "content": instructions() }, { "role": "user", "content": search.query }],
        "tools": [tool],
    })
}

pub fn read(reply: &Value, findings: &mut Findings) -> Result<()> {
    let choice = required(reply, "choices", findings.provider)?.first().unwrap_or(&Value::Null);
    if choice["finish_reason"] == "error" || choice["error"].is_object() {
        return Err(Failure::from_json(choice).error(findings.provider));
    }
    let usage = &reply["usage"];
    add(&mut findings.usage.input_tokens, [&usage["prompt_tokens"]]);
    add(&mut findings.usage.output_tokens, [&usage["completion_tokens"]]);
    let searches =
        ["server_tool_use_details", "server_tool_use"].map(|field| usage[field]["web_search_requests"].index());
    findings.count_searches(searches[0].max(searches[1]));

    let message = &choice["message"];
    let annotations = message["annotations"].items().iter().map(|annotation| &annotation["url_citation"]);
    let text = message["content"].text().or(message["refusal"].text());
    findings.write_annotated(text.unwrap_or_default(), annotations);
    match choice["finish_reason"].text() {
        _ if message["refusal"].text().is_some() => findings.cut_short("refusal"),
        None | Some("stop") => {}
        Some(reason) => findings.cut_short(reason),
    }
    Ok(())
}
