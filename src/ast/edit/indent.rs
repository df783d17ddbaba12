//! Reads and changes indentation.

use crate::ast::{
    source::line_start,
    tree::{Node, Syntax},
};

fn leading(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

/// The indentation of the line that holds `offset`.
pub fn of_line(text: &str, offset: usize) -> &str {
    leading(&text[line_start(text, offset)..])
}

/// One level of these `indents`, if all are whole levels of a usual size.
pub fn even_unit<'t>(indents: impl Iterator<Item = &'t str> + Clone) -> Option<&'t str> {
    let unit = indents.clone().filter(|indent| !indent.is_empty()).min_by_key(|indent| indent.len())?;
    let is_even = indents.into_iter().all(|indent| indent == unit.repeat(indent.len() / unit.len()));
    (is_even && ["\t", "  ", "    "].contains(&unit)).then_some(unit)
}

/// The commonest step from one line's indentation to a deeper one.
pub fn file_unit(text: &str) -> Option<&'static str> {
    let mut votes = [("        ", 0), ("   ", 0), ("  ", 0), ("    ", 0), ("\t", 0)];
    let mut above = "";
    for indent in text.lines().filter(|line| !line.trim().is_empty()).take(5000).map(leading) {
        let step = indent.strip_prefix(std::mem::replace(&mut above, indent));
        votes.iter_mut().filter(|(unit, _)| step == Some(unit)).for_each(|(_, count)| *count += 1);
    }
    votes.into_iter().filter(|(_, count)| *count > 0).max_by_key(|(_, count)| *count).map(|(unit, _)| unit)
}

/// Text between tags, where indentation means nothing.
pub fn is_prose(node: Node) -> bool {
    matches!(node.kind_name(), "jsx_text" | "text")
}

/// Whether indenting the line that starts at `offset` would change a string.
fn is_literal(syntax: &Syntax, offset: usize) -> bool {
    let around = syntax.root().covering(&(offset - 1..offset + 1));
    let is_token = around.is_leaf() && around.is_code() && !is_prose(around);
    is_token || around.is_string() || syntax.root().covering(&(offset..offset + 1)).kind_name().contains("heredoc")
}

/// Moves lines from one depth to another.
#[derive(Default)]
pub struct Shift {
    from: String,
    to: String,
}

impl Shift {
    pub fn new(from: &str, to: &str) -> Self {
        if from == to { Self::default() } else { Self { from: from.into(), to: to.into() } }
    }

    pub fn is_none(&self) -> bool {
        self.from == self.to
    }

    /// The text at `start`, with each line after its first moved.
    pub fn apply(&self, syntax: &Syntax, start: usize, text: &str) -> String {
        let mut moved = String::new();
        let mut offset = start;
        let mut lines = text.split_inclusive('\n').chain(text.ends_with('\n').then_some(""));
        for line in lines.by_ref() {
            let is_blank = line.ends_with('\n') && line.trim().is_empty();
            if offset == start || is_blank || is_literal(syntax, offset) {
                moved.push_str(line);
            } else if let Some(rest) = line.strip_prefix(&self.from) {
                moved.extend([&self.to, rest]);
            } else {
                // A line above the depth it is moved from, such as a closing bracket, goes the same distance.
                let indent = leading(line);
                let kept = (indent.len() + self.to.len()).saturating_sub(self.from.len());
                moved.extend([self.to.get(..kept).unwrap_or(indent), &line[indent.len()..]]);
            }
            offset += line.len();
        }
        moved
    }
}
