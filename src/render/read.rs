//! A page of a file or folder, in the frame of each host's own read tool.

use std::fmt::Write;

use super::{Host, name};
use crate::read::{Next, Span};

pub struct Frame<'a> {
    pub host: Host,
    pub path: &'a str,
    /// Lines to print before the footer.
    pub notes: &'a [String],
}

impl Frame<'_> {
    /// `column` is where the first line starts.
    pub fn file(&self, lines: &[String], span: Span, column: usize) -> String {
        let (first, last) = (span.offset, (span.offset + lines.len()).saturating_sub(1));
        let mut body = String::with_capacity(lines.iter().map(|line| line.len() + 8).sum());
        for (number, line) in (first..).zip(lines) {
            body.extend(["\n", itoa::Buffer::new().format(number), ": ", line]);
        }
        let of_total = span.total.map(|total| format!(" of {total}")).unwrap_or_default();
        let from = if column > 1 { format!(", from column {column}") } else { String::new() };
        let path = name(self.path);
        if self.host == Host::V1 {
            let footer = match span.next {
                Some(Next { offset, column: Some(column) }) => {
                    format!("(Line {offset}{of_total} is cut here. Use offset={offset} column={column} to continue.)")
                }
                Some(Next { offset, .. }) => {
                    format!("(Showing lines {first}-{last}{of_total}{from}. Use offset={offset} to continue.)")
                }
                None => format!("(End of file - total {} lines)", span.total.unwrap_or(last)),
            };
            let notes = self.notes();
            return format!("<path>{path}</path>\n<type>file</type>\n<content>{body}\n{notes}\n{footer}\n</content>");
        }
        let range = if lines.is_empty() { "0 lines".into() } else { format!("lines {first}-{last}{from}") };
        format!("Read file {path}, {range}{body}{}", self.v2_tail(span, "lines"))
    }

    pub fn directory(&self, entries: &[String], span: Span) -> String {
        let (first, last) = (span.offset, (span.offset + entries.len()).saturating_sub(1));
        let mut body = String::new();
        for entry in entries {
            body.push('\n');
            body.push_str(&name(entry));
        }
        let (path, total) = (name(self.path), span.total.unwrap_or(last));
        if self.host == Host::V1 {
            let footer = match span.next {
                Some(Next { offset, .. }) => {
                    format!("(Showing entries {first}-{last} of {total}. Use offset={offset} to continue.)")
                }
                None => format!("({total} entries)"),
            };
            let notes = self.notes();
            return format!(
                "<path>{path}</path>\n<type>directory</type>\n<entries>{body}\n{notes}\n{footer}\n</entries>"
            );
        }
        let range = if entries.is_empty() { "0 entries".into() } else { format!("entries {first}-{last}") };
        format!("Read directory {path}, {range}{body}{}", self.v2_tail(span, "entries"))
    }

    pub fn media(&self, mime: &str) -> String {
        format!("{} read successfully{}", if mime == "application/pdf" { "PDF" } else { "Image" }, self.notes())
    }

    fn notes(&self) -> String {
        self.notes.iter().flat_map(|note| ["\n", note]).collect()
    }

    fn v2_tail(&self, span: Span, nouns: &str) -> String {
        let mut tail = self.notes();
        if let Some(Next { offset, column }) = span.next {
            let _ = span.total.map(|total| write!(tail, "\n({total} {nouns} in all)"));
            let column = column.map(|column| format!(", column: {column}")).unwrap_or_default();
            let _ = write!(tail, "\n[Output truncated. Continue reading with offset: {offset}{column}]");
        }
        tail
    }
}
