//! Unified diffs. The edits say where to look, so the cost follows their size and not the file's.

use std::{fmt::Write, ops::Range};

use similar::{Algorithm, DiffTag, capture_diff_slices};

use crate::{
    ast::source::{Source, line_end, line_start},
    text::count_lines,
};

const CONTEXT: usize = 3;
/// Finding the shortest diff of a longer stretch would take quadratic time.
const MAX_COMPARED_LINES: usize = 2000;

/// Whole lines of the old text, and those that replace them.
type Block = (Range<usize>, Range<usize>);

/// `edits` are ascending ranges of the old text, each with its start in the new. Only their lines differ.
pub fn unified(name: &str, source: &Source, new: &str, edits: &[(Range<usize>, usize)]) -> String {
    let old = &*source.text;
    let name = name.trim_start_matches('/').replace(std::path::MAIN_SEPARATOR, "/");
    let label = |side: &str| {
        if name.contains(char::is_control) {
            format!("{:?}", format!("{side}/{name}"))
        } else {
            format!("{side}/{name}")
        }
    };
    let mut diff = format!("--- {}\n+++ {}\n", label("a"), label("b"));
    let blocks = blocks(old, new, edits);
    let (mut at, mut old_line, mut growth) = (0, 0, 0isize);
    for hunk in blocks.chunk_by(|a, b| old[a.0.end..b.0.start].lines().nth(2 * CONTEXT).is_none()) {
        let start = (0..CONTEXT).fold(hunk[0].0.start, |start, _| line_start(old, start.saturating_sub(1)));
        let end = (0..CONTEXT).fold(hunk[hunk.len() - 1].0.end, |end, _| next_line(old, end));
        old_line += count_lines(&old.as_bytes()[at..start]);
        at = start;
        let (mut body, mut counts) = (String::new(), [0isize; 2]);
        let mut show = |sign: char, text: &str, range: Range<usize>| {
            for (index, line) in text[range.clone()].split_inclusive('\n').enumerate() {
                counts[0] += isize::from(sign != '+');
                counts[1] += isize::from(sign != '-');
                let bom = if source.has_bom() && range.start == 0 && index == 0 { "\u{feff}" } else { "" };
                let end = match (line.ends_with('\n'), source.line_end) {
                    (false, _) => "\n\\ No newline at end of file\n",
                    (true, "\r\n") => "\r\n",
                    (true, _) => "\n",
                };
                body.push(sign);
                body.extend([bom, &source.shown(line.strip_suffix('\n').unwrap_or(line)), end]);
            }
        };
        let mut from = start;
        for (removed, added) in hunk {
            show(' ', old, from..removed.start);
            show('-', old, removed.clone());
            show('+', new, added.clone());
            from = removed.end;
        }
        show(' ', old, from..end);
        let [old_first, new_first] =
            [0, 1].map(|side| old_line as isize + growth * side as isize + counts[side].min(1));
        let _ = write!(diff, "@@ -{old_first},{} +{new_first},{} @@\n{body}", counts[0], counts[1]);
        growth += counts[1] - counts[0];
    }
    diff
}

fn next_line(text: &str, offset: usize) -> usize {
    (line_end(text, offset) + 1).min(text.len())
}

fn blocks(old: &str, new: &str, edits: &[(Range<usize>, usize)]) -> Vec<Block> {
    // The lines that edits touch, and where each run of them starts in the new text.
    let mut touched: Vec<(Range<usize>, usize)> = Vec::new();
    for (edit, new_start) in edits {
        match touched.last_mut() {
            Some((lines, _)) if edit.end < lines.end => {}
            Some((lines, _)) if edit.start <= lines.end => lines.end = next_line(old, edit.end),
            _ => {
                let start = line_start(old, edit.start);
                touched.push((start..next_line(old, edit.end), new_start - (edit.start - start)));
            }
        }
    }
    let mut blocks: Vec<Block> = Vec::new();
    for (index, (lines, start)) in touched.iter().enumerate() {
        let (old_next, new_next) =
            touched.get(index + 1).map_or((old.len(), new.len()), |(next, at)| (next.start, *at));
        let (removed, added) = (&old[lines.clone()], &new[*start..new_next - (old_next - lines.end)]);
        let [removed, added] = [removed, added].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
        let length = |lines: &[&str]| lines.iter().map(|line| line.len()).sum::<usize>();
        let (mut old_at, mut new_at) = (lines.start, *start);
        for (is_equal, old_lines, new_lines) in compare(&removed, &added) {
            let block = (old_at..old_at + length(&removed[old_lines]), new_at..new_at + length(&added[new_lines]));
            (old_at, new_at) = (block.0.end, block.1.end);
            match blocks.last_mut() {
                _ if is_equal => {}
                Some(last) if last.0.end == block.0.start => (last.0.end, last.1.end) = (old_at, new_at),
                _ => blocks.push(block),
            }
        }
    }
    blocks
}

/// Runs of lines, and whether they are equal.
fn compare(old: &[&str], new: &[&str]) -> Vec<(bool, Range<usize>, Range<usize>)> {
    if old.len() == new.len() && (old.len() == 1 || old.len() > MAX_COMPARED_LINES) {
        return (0..old.len()).map(|at| (old[at] == new[at], at..at + 1, at..at + 1)).collect();
    }
    if old.len().max(new.len()) > MAX_COMPARED_LINES {
        return vec![(false, 0..old.len(), 0..new.len())];
    }
    let runs = capture_diff_slices(Algorithm::Myers, old, new).into_iter().map(|run| run.as_tag_tuple());
    runs.map(|(tag, old, new)| (tag == DiffTag::Equal, old, new)).collect()
}
