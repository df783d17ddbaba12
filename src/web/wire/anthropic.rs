//! Anthropic's Messages API with the `web_search` server tool.

use serde_json::{Value, json};

use super::{Search, instructions, required, set_domains};
use crate::{
    error::Result,
    web::{
        findings::Findings,
        json::{Json, add},
    },
};

const MAX_TOKENS: usize = 8192;
/// Each search adds its pages to the input of the next: ten have cost 400,000 tokens.
const DEFAULT_MAX_USES: usize = 5;

/// Newer tool versions need code execution, and newer models reject a forced tool, so this uses neither.
pub fn request(search: &Search) -> Value {
    let max_uses = search.max_uses.unwrap_or(DEFAULT_MAX_USES);
    let mut tool = json!({ "type": "web_search_20250305", "name": "web_search", "max_uses": max_uses });
    set_domains(&mut tool, search.domains, "blocked_domains");
    json!({
        "model": search.model,
        "max_tokens": MAX_TOKENS,
        "system": instructions(),
        "messages": [{ "role": "user", "content": search.query }],
        "tools": [tool],
    })
}

pub fn read(reply: &Value, request: &mut Value, findings: &mut Findings) -> Result<bool> {
    let blocks = required(reply, "content", findings.provider)?;
    for block in blocks {
        match block["type"].text() {
            Some("text") => {
                // The answer is split at the edges of citations, and a citation covers its whole block.
                let span = findings.write(block["text"].text().unwrap_or_default());
                for citation in block["citations"].items() {
                    findings.cite(&citation["url"], &citation["title"], span.clone());
                }
            }
            Some("server_tool_use") => findings.end_passage(),
            Some("web_search_tool_result") => match block["content"].as_array() {
                Some(results) => {
                    findings.searched();
                    for result in results {
                        findings.saw(&result["url"], &result["title"]);
                    }
                }
                None => findings.search_failed(block["content"]["error_code"].text().unwrap_or("unknown")),
            },
            _ => {}
        }
    }
    let usage = &reply["usage"];
    let input = ["input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"];
    add(&mut findings.usage.input_tokens, input.map(|field| &usage[field]));
    add(&mut findings.usage.output_tokens, [&usage["output_tokens"]]);
    add(&mut findings.usage.searches, [&usage["server_tool_use"]["web_search_requests"]]);

    match reply["stop_reason"].text() {
        None | Some("end_turn" | "stop_sequence") => {}
        Some("pause_turn") => {
            if let Some(messages) = request["messages"].as_array_mut() {
                messages.push(json!({ "role": "assistant", "content": blocks }));
            }
            return Ok(true);
        }
        Some(reason) => findings.cut_short(reason),
    }
    Ok(false)
}
