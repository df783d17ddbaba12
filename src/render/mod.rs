//! Results as text for a model, within a budget.

pub mod ast;
mod budget;
pub mod read;
pub mod search;
pub mod web;

use std::borrow::Cow;

pub use budget::{Budget, Text};
use serde::Deserialize;

/// Whose argument names and output frames to use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Host {
    V1,
    V2,
}

fn breaks_line(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}' | '\u{2029}')
}

/// A path or name as it is printed. One that could pass for a line or tag of ours becomes a JSON string, which is
/// also how a model has to spell it in its next call.
pub fn name(name: &str) -> Cow<'_, str> {
    // With no early exit, so that the loop is vectorised.
    let plain_ascii = name.bytes().fold(true, |plain, byte| plain & matches!(byte, b' '..=b'~') & (byte != b'<'));
    let has_tag = || name.split_once('<').is_some_and(|(_, rest)| rest.contains('>'));
    if !name.starts_with('"') && (plain_ascii || !(name.contains(breaks_line) || has_tag())) {
        return name.into();
    }
    let escape = |c: char| if c == '<' || breaks_line(c) { format!("\\u{:04x}", c as u32) } else { c.into() };
    serde_json::Value::from(name).to_string().chars().map(escape).collect::<String>().into()
}

/// A remark of ours, as one line in parentheses.
pub fn remark(text: &str) -> String {
    format!("({})", without_tags(text.replace(breaks_line, " ")))
}

/// For a message that may hold file names.
pub fn without_tags(mut text: String) -> String {
    const FRAME_TAGS: [&str; 5] = ["path>", "type>", "content>", "entries>", "system-reminder>"];
    if text.contains('<') {
        for tag in FRAME_TAGS {
            text = text.replace(&format!("<{tag}"), &format!("\\u003c{tag}"));
            text = text.replace(&format!("</{tag}"), &format!("\\u003c/{tag}"));
        }
    }
    text
}
