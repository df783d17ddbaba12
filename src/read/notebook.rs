//! A Jupyter notebook as text: each cell's source and text output, with a one-line stub for anything else.

use std::{io::Read, sync::LazyLock};

use regex::Regex;
use serde_json::Value;

use crate::{cancel::Cancel, page::Note, text::Reader};

const LARGEST: usize = 64 << 20;

/// `None`, with a note, for a file that cannot be shown as cells.
pub fn cells(mut reader: Reader<impl Read>, notes: &mut Vec<Note>, cancel: &Cancel) -> Option<String> {
    let too_large = reader.unread() > LARGEST as u64;
    let json = (!too_large).then(|| reader.lines(true, LARGEST, cancel).ok()).flatten();
    let notebook = json.and_then(|(json, _)| serde_json::from_slice::<Value>(json).ok());
    let Some(cells) = notebook.as_ref().and_then(|notebook| notebook["cells"].as_array()) else {
        let why = if too_large { format!("over {} MiB", LARGEST >> 20) } else { "not a valid notebook".into() };
        notes.push(Note::new("notebook", format!("Shown as plain text: the file is {why}.")));
        return None;
    };
    let mut out = String::new();
    for (index, cell) in cells.iter().enumerate() {
        add(&mut out, &format!("# %% cell {} ({})", index + 1, cell["cell_type"].as_str().unwrap_or("unknown")));
        add(&mut out, &joined(&cell["source"], ""));
        for output in cell["outputs"].as_array().into_iter().flatten() {
            add(&mut out, "# %% output");
            add_output(&mut out, output);
        }
    }
    let said = "Shown as cells, so line numbers are not the file's. `encoding: \"utf-8\"` gives the JSON.";
    notes.push(Note::new("notebook", said));
    Some(out)
}

fn add_output(out: &mut String, output: &Value) {
    static COLOUR: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\x1b\[[0-9;]*[A-Za-z]").expect("valid"));
    let data = &output["data"];
    let error = output["ename"].as_str().map(|name| format!("{name}: {}", output["evalue"].as_str().unwrap_or("")));
    let texts = [&output["text"], &data["text/plain"], &data["text/markdown"]].map(|text| joined(text, ""));
    let mut texts = texts.into_iter().chain([joined(&output["traceback"], "\n")]).chain(error);
    let text = texts.find(|text| !text.is_empty());
    add(out, &COLOUR.replace_all(text.as_deref().unwrap_or(""), ""));
    let kinds = data.as_object().into_iter().flat_map(|data| data.keys());
    for kind in kinds.filter(|kind| kind.starts_with("image/") || text.is_none()) {
        add(out, &format!("[{kind} not shown]"));
    }
}

/// The format allows a string or a list of strings.
fn joined(text: &Value, separator: &str) -> String {
    match text {
        Value::Array(parts) => parts.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(separator),
        _ => text.as_str().unwrap_or("").to_owned(),
    }
}

fn add(out: &mut String, text: &str) {
    out.push_str(text);
    if !text.is_empty() && !text.ends_with('\n') {
        out.push('\n');
    }
}
