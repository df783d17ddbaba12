//! Gemini's generateContent, grounded with Google Search.

use std::ops::Range;

use serde_json::{Value, json};

use super::{Search, instructions, required};
use crate::{
    error::{Code, Error, Result},
    web::{
        findings::Findings,
        json::{Json, add},
    },
};

/// A segment with wrong offsets is looked for only in answers up to this many bytes, which bounds the work.
const LONGEST_RESCAN: usize = 64 * 1024;

pub fn request(search: &Search) -> Value {
    json!({
        "systemInstruction": { "parts": [{ "text": instructions() }] },
        "contents": [{ "role": "user", "parts": [{ "text": search.query }] }],
        "tools": [{ "googleSearch": {} }],
    })
}

pub fn read(reply: &Value, request: &mut Value, findings: &mut Findings) -> Result<bool> {
    if let Some(reason) = reply["promptFeedback"]["blockReason"].text() {
        return Err(Error::new(Code::Provider, format!("Gemini blocked the query ({reason}). Rephrase it.")));
    }
    let candidate = required(reply, "candidates", findings.provider)?.first().unwrap_or(&Value::Null);
    let grounding = &candidate["groundingMetadata"];
    let chunks = grounding["groundingChunks"].items();
    let queries = grounding["webSearchQueries"].items().iter().filter_map(Json::text).count();
    // The reply does not say where in the text a search happened, so none of the text is narration.
    findings.count_searches(queries.max(chunks.len().min(1)));
    for chunk in chunks {
        findings.saw(&chunk["web"]["uri"], &chunk["web"]["title"]);
    }

    let parts = candidate["content"]["parts"].items().iter();
    let parts: Vec<_> =
        parts.map(|part| part["text"].text().filter(|_| part["thought"] != true).unwrap_or("")).collect();
    let spans: Vec<_> = parts.iter().map(|text| findings.write(text)).collect();
    let whole = parts.concat();
    let base = spans.first().map_or(0, |span| span.start);
    for support in grounding["groundingSupports"].items() {
        let segment = &support["segment"];
        let part_start = spans.get(segment["partIndex"].index()).map_or(0, |span| span.start - base);
        let Some(claim) = locate(segment, part_start, &whole) else { continue };
        let indices = support["groundingChunkIndices"].items();
        for chunk in indices.iter().filter_map(|index| chunks.get(index.index())) {
            findings.cite(&chunk["web"]["uri"], &Value::Null, base + claim.start..base + claim.end);
        }
    }

    let usage = &reply["usageMetadata"];
    add(&mut findings.usage.input_tokens, [&usage["promptTokenCount"], &usage["toolUsePromptTokenCount"]]);
    add(&mut findings.usage.output_tokens, [&usage["candidatesTokenCount"], &usage["thoughtsTokenCount"]]);
    match (candidate["finishReason"].text(), candidate["continuationToken"].text()) {
        (None | Some("STOP"), _) => {}
        (Some("CONTINUATION"), Some(token)) => {
            request["continuationToken"] = token.into();
            return Ok(true);
        }
        (Some(reason), _) => findings.cut_short(reason),
    }
    Ok(false)
}

/// Where a segment lies in `whole`. Its offsets count bytes in one part; where its text disagrees, the text wins.
fn locate(segment: &Value, part_start: usize, whole: &str) -> Option<Range<usize>> {
    let [start, end] = ["startIndex", "endIndex"].map(|field| part_start.saturating_add(segment[field].index()));
    match (whole.get(start..end), segment["text"].text()) {
        (Some(found), expected) if !found.is_empty() && expected.is_none_or(|text| text == found) => Some(start..end),
        (_, Some(text)) if whole.len() <= LONGEST_RESCAN => whole.find(text).map(|start| start..start + text.len()),
        _ => None,
    }
}
