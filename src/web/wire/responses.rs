//! OpenAI's Responses API, which the ChatGPT backend, Copilot, xAI and Moonshot also speak.

use serde_json::{Value, json};

use super::{Search, instructions, required, set_domains};
use crate::{
    error::Result,
    web::{
        Provider,
        findings::Findings,
        json::{Json, add},
    },
};

pub const SOURCES: &str = "web_search_call.action.sources";

pub fn request(search: &Search) -> Value {
    let provider = search.provider;
    let mut tool = json!({ "type": "web_search" });
    if provider == Provider::Xai {
        set_domains(&mut tool, search.domains, "excluded_domains");
    } else if !search.domains.is_empty() {
        set_domains(&mut tool["filters"], search.domains, "blocked_domains");
    }
    let mut body = json!({
        "model": search.model,
        "instructions": instructions(),
        "input": [{ "role": "user", "content": [{ "type": "input_text", "text": search.query }] }],
        "tools": [tool],
        "include": [SOURCES],
    });
    match provider {
        // It stores nothing and has no such field. Its default effort is the slowest.
        Provider::Moonshot => body["reasoning"] = json!({ "effort": "low" }),
        _ => body["store"] = false.into(),
    }
    if provider == Provider::ChatGpt {
        body["stream"] = true.into();
    }
    if provider == Provider::OpenAi {
        body["tool_choice"] = "required".into();
        // With no location at all, results are those for the United States.
        body["tools"][0]["user_location"] = json!({ "type": "approximate" });
        if let Some(most) = search.max_uses {
            body["max_tool_calls"] = most.into();
        }
    }
    body
}

pub fn read(reply: &Value, findings: &mut Findings) -> Result<()> {
    for item in required(reply, "output", findings.provider)? {
        match item["type"].text() {
            Some("web_search_call") => read_call(item, findings),
            Some("message") => read_message(item, findings),
            _ => {}
        }
    }
    let usage = &reply["usage"];
    add(&mut findings.usage.input_tokens, [&usage["input_tokens"]]);
    add(&mut findings.usage.output_tokens, [&usage["output_tokens"]]);
    add(&mut findings.usage.searches, [&reply["tool_usage"]["web_search"]["num_requests"]]);
    if let Some(status) = reply["status"].text().filter(|status| *status != "completed") {
        findings.cut_short(reply["incomplete_details"]["reason"].text().unwrap_or(status));
    }
    Ok(())
}

fn read_call(call: &Value, findings: &mut Findings) {
    let action = &call["action"];
    let opens_page = matches!(action["type"].text(), Some("open_page" | "find_in_page"));
    match (call["status"].text().unwrap_or("completed"), opens_page) {
        ("completed", true) => {
            findings.opened_page();
            findings.saw(&action["url"], &action["title"]);
        }
        ("completed", false) => {
            findings.searched();
            for source in action["sources"].items() {
                findings.saw(&source["url"], &source["title"]);
            }
        }
        (status, _) => findings.search_failed(status),
    }
}

fn read_message(message: &Value, findings: &mut Findings) {
    findings.end_passage();
    for part in message["content"].items() {
        if let Some(refusal) = part["refusal"].text() {
            findings.write(refusal);
            findings.cut_short("refusal");
        } else if let Some(text) = part["text"].text() {
            findings.write_annotated(text, part["annotations"].items());
        }
    }
    if message["phase"] == "commentary" {
        findings.mark_commentary();
    }
}
