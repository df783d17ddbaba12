//! The read tool.

use std::num::NonZeroUsize;

use serde_json::{Value, json};

use super::{
    Attachment, Call, Flow, Kind, Output, Param, Tool,
    instructions::Instructions,
    params::{ENCODING, TIMEOUT},
};
use crate::{
    cancel::Cancel,
    error::{Code, Error, Result},
    paths,
    pool::Lane,
    read::{self, Content, Next, ReadOptions, ReadResult, Span},
    render::{Budget, Host, read::Frame},
};

pub const TOOL: Tool = Tool {
    name: "read",
    v1_id: "read",
    permission: "read",
    description: || {
        "Read a text file, notebook, image or PDF, or list a folder. Use it instead of cat, head or tail; any file \
         size is fine. Each line comes as `N: text`, and the `N: ` is not part of the file. A result that is cut ends \
         with how to continue. Prefer one large read to many small ones, read several files in parallel, and use grep \
         to find a place in a big file."
            .into()
    },
    params: &[PARAMS],
    rewordings: &[],
    timeout: read::TIMEOUT,
    run: |call| Box::pin(async move { call.work(Lane::Quick, run).await }),
};

const PARAMS: &[Param] = &[
    Param::new("path", Kind::Text)
        .in_v1("filePath")
        .required()
        .advertised("Absolute, or relative to the working directory")
        .aliases("file filename target_file absolute_path relative_path paths directory dir"),
    Param::new("offset", Kind::Integer)
        .advertised("First line or entry, from 1. Negative counts from the end")
        .aliases("start_line line_start from_line start line"),
    Param::new("limit", Kind::Count)
        .advertised("Most lines or entries. Default 2000")
        .aliases("max_lines num_lines line_count lines count length"),
    Param::new("column", Kind::Count).advertised("Where to resume within a very long line"),
    ENCODING.advertised("For a file that is not UTF-8, such as gbk or latin1"),
    Param::new("end_line", Kind::Integer).aliases("line_end to_line end"),
    Param::new("view_range", Kind::Words).aliases("line_range range"),
    TIMEOUT,
];

const DEFAULT_LIMIT: usize = 2000;

fn options(call: &Call) -> Result<ReadOptions> {
    let args = &call.args;
    let (first, last) = range(&args.list("view_range"))?.unzip();
    let offset = args.get("offset").or(first).unwrap_or(0);
    let mut limit = args.positive("limit").map(usize::from);
    // -1 is a common way to say "to the end".
    if let Some(end) = args.get::<i64>("end_line").or(last).filter(|end| !matches!(end, 0 | -1)) {
        let lines = usize::try_from(end - if offset == 0 { 1 } else { offset } + 1).ok();
        let lines = lines.filter(|lines| *lines > 0 && (end < 0) == (offset < 0)).ok_or_else(|| {
            Error::invalid_arg(format!("Invalid `end_line`: {end} does not follow line {offset}. Use `limit`."))
        })?;
        limit = Some(limit.map_or(lines, |limit| limit.min(lines)));
    }
    Ok(ReadOptions {
        path: args.text("path").unwrap_or_default().into(),
        cwd: Some(call.project.directory.clone()),
        offset,
        column: args.count("column").unwrap_or(0),
        limit: limit.unwrap_or(DEFAULT_LIMIT),
        max_bytes: None,
        encoding: args.get("encoding"),
        lenient: true,
        numbered: true,
    })
}

/// The first and last line, from `[10, 20]` or `"10-20"`.
fn range(words: &[String]) -> Result<Option<(i64, i64)>> {
    let ends = match words {
        [] => return Ok(None),
        [first, last] => Some((first.as_str(), last.as_str())),
        [both] => both.split_once(['-', ':']),
        _ => None,
    };
    let number = |word: &str| word.trim_matches(['[', ']']).parse::<i32>().ok().map(i64::from);
    let ends = ends.and_then(|(first, last)| number(first).zip(number(last)));
    ends.map(Some).ok_or_else(|| Error::invalid_arg("Invalid `view_range`: expected a first and a last line."))
}

fn run(call: &Call, cancel: &Cancel) -> Flow<Output> {
    let _links = paths::Resolved::hold();
    let mut options = options(call)?;
    let location = read::locate(&options)?;
    let is_repaired = location.path != paths::resolve(&call.project.directory, &options.path);
    if is_repaired && options.offset == 0 && !location.is_dir {
        let line = paths::without_position(&options.path).1;
        // A look-alike name may itself end in a colon and digits.
        let is_part_of_name = paths::without_position(&location.path.to_string_lossy()).1.is_some();
        options.offset = line.filter(|_| !is_part_of_name).unwrap_or(0);
    }
    let ask = call.read_ask(call.project.resources(&location.path, &location.real));
    let nearby = Instructions::near(call, &location);
    call.enter(ask, std::slice::from_ref(&location), &nearby.needs())?;
    let instructions = nearby.load(call)?;

    // v2 prints a path as it was given, unless another file was opened.
    let as_given = call.host == Host::V2 && !is_repaired;
    let shown = if as_given { options.path.clone() } else { location.path.to_string_lossy().into_owned() };
    let reminder = instructions.reminder(call);
    let (text, mut result) = page(call, options, &shown, call.budget.without(&reminder), cancel)?;

    let mut output = Output {
        metadata: metadata(call.host, &mut result, &text),
        output: text + &reminder,
        title: call.project.title(&location.path),
        extra: instructions.message(call),
        ..Output::default()
    };
    if call.host == Host::V1 || !instructions.paths().is_empty() {
        output.metadata["loaded"] = instructions.paths().into();
    }
    if let Content::Media { mime, data } = result.content {
        output.attachments.push(Attachment { mime, url: format!("data:{mime};base64,{data}"), name: shown });
    }
    Ok(output)
}

/// Reads as much as fits in `budget` along with its frame.
fn page(
    call: &Call,
    mut options: ReadOptions,
    path: &str,
    budget: Budget,
    cancel: &Cancel,
) -> Result<(String, ReadResult)> {
    const LARGE: usize = 9_999_999;
    let span = Span { offset: LARGE, total: Some(LARGE), next: Some(Next { offset: LARGE, column: Some(LARGE) }) };
    let mut room = budget.without(&Frame { host: call.host, path, notes: &call.notes(&[]) }.file(&[], span, LARGE));
    room.lines = room.lines.saturating_sub(1);
    loop {
        options.limit = options.limit.min(room.lines).max(1);
        options.max_bytes = NonZeroUsize::new(room.bytes.max(1));
        let result = read::run(&options, cancel)?;
        let frame = Frame { host: call.host, path, notes: &call.notes(&result.notes) };
        let (text, shown) = match &result.content {
            Content::Text { lines, span } | Content::Notebook { lines, span } => {
                (frame.file(lines, *span, options.column), lines.as_slice())
            }
            Content::Directory { entries, span } => (frame.directory(entries, *span), entries.as_slice()),
            Content::Media { mime, .. } => return Ok((frame.media(mime), result)),
        };
        if budget.holds(&text) {
            return Ok((text, result));
        }
        // The engine's notes, or quoted names, took more room than the frame had left for them.
        let taken = Budget::of(&text);
        let (extra_lines, extra_bytes) =
            (taken.lines.saturating_sub(budget.lines), taken.bytes.saturating_sub(budget.bytes));
        room = Budget {
            lines: shown.len().saturating_sub(extra_lines),
            bytes: room.bytes.saturating_sub(extra_bytes.max(room.bytes / 16)),
        };
        if room.lines == 0 || room.bytes == 0 {
            let message = "The output limit is too small for a page of this file. Raise `tool_output` in the config.";
            return Err(Error::new(Code::TooLarge, message));
        }
    }
}

/// Takes the lines out of `result`. `json!` would copy a page each time that it wraps it.
fn metadata(host: Host, result: &mut ReadResult, text: &str) -> Value {
    const PREVIEW_LINES: usize = 20;
    let (lines, span) = match &mut result.content {
        Content::Text { lines, span } | Content::Notebook { lines, span } => (std::mem::take(lines), *span),
        Content::Directory { entries, span } => (std::mem::take(entries), *span),
        Content::Media { .. } if host == Host::V1 => return json!({ "preview": text, "truncated": false }),
        Content::Media { .. } => return json!({ "truncated": false }),
    };
    let truncated = span.next.is_some();
    if host == Host::V2 {
        return json!({ "truncated": truncated });
    }
    let last = (span.offset + lines.len()).saturating_sub(1);
    let (path, total) = (&result.path, span.total.unwrap_or(last));
    let mut metadata = json!({ "preview": lines[..lines.len().min(PREVIEW_LINES)].join("\n"), "truncated": truncated });
    let display = &mut metadata["display"];
    if let Content::Directory { .. } = result.content {
        *display = json!({
            "type": "directory", "path": path, "offset": span.offset, "totalEntries": total, "truncated": truncated,
        });
        display["entries"] = lines.into();
    } else {
        *display = json!({
            "type": "file", "path": path,
            "lineStart": span.offset, "lineEnd": last, "totalLines": total, "truncated": truncated,
        });
        display["text"] = lines.join("\n").into();
    }
    metadata
}
