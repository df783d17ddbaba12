//! A web answer and its sources as text.

use std::sync::LazyLock;

use regex::Regex;

use super::{Budget, Text, name, remark};
use crate::{
    page::counted,
    web::{Source, WebSearchResult},
};

/// How many of the pages that were found but not cited are listed.
const UNCITED: usize = 8;

/// The output, and whether the answer had to be cut. Every citation that is shown has its source shown.
pub fn answer(result: &WebSearchResult, notes: Vec<String>, budget: Budget) -> (String, bool) {
    // The hosts address the model in this tag, so a page must not be able to.
    static REMINDER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?i)<(\s*/?\s*system[-_ ]?reminder)").expect("a valid pattern"));
    let answer = REMINDER.replace_all(&result.answer, "&lt;$1");
    let (cited, uncited) = result.sources.split_at(result.sources.partition_point(|source| source.cited));
    let render = |answer: &str, cited: &[Source], listed: usize, footer: Option<String>| {
        let mut parts = vec![answer.to_owned()];
        if !cited.is_empty() {
            let lines = cited.iter().zip(1..).map(|(source, number)| format!("\n[{number}] {}", line(source)));
            parts.push(format!("Sources:{}", lines.collect::<String>()));
        }
        if listed > 0 {
            let lines: String = uncited[..listed].iter().map(|source| format!("\n- {}", line(source))).collect();
            let part = if listed < uncited.len() { format!(" ({listed} of {})", uncited.len()) } else { String::new() };
            parts.push(format!("Found but not cited{part}:{lines}"));
        }
        parts.retain(|part| !part.is_empty());
        Text { body: parts.join("\n\n"), notes: notes.clone(), footer }
    };
    let fits = |text: Text| {
        let whole = Budget { lines: usize::MAX, bytes: usize::MAX }.fit(text);
        budget.holds(&whole).then_some(whole)
    };

    let whole = (0..=uncited.len().min(UNCITED)).rev().find_map(|listed| {
        let unlisted = listed == 0 && !uncited.is_empty();
        let footer = unlisted.then(|| remark(&format!("No room for {}.", counted(uncited.len(), "uncited page"))));
        fits(render(&answer, cited, listed, footer))
    });
    if let Some(output) = whole {
        return (output, false);
    }
    let up_to = |end: usize| {
        let start = &answer[..end];
        // Sources are numbered in the order of their first citation.
        let count = (1..=cited.len()).take_while(|number| start.contains(&format!("[{number}]"))).count();
        let footer = remark("The answer was cut to fit. Ask a narrower question for the rest.");
        render(&format!("{start}…"), &cited[..count], 0, Some(footer))
    };
    // Cuts fall between words, or between characters where a script has no spaces.
    let breaks = answer.char_indices().filter(|(_, c)| c.is_whitespace() || !c.is_ascii()).map(|(at, _)| at);
    let ends: Vec<_> = breaks.take_while(|&at| at <= budget.bytes).collect();
    let fitting = ends.partition_point(|&end| fits(up_to(end)).is_some());
    (budget.fit(up_to(fitting.checked_sub(1).map_or(0, |last| ends[last]))), true)
}

/// The URL comes first, so that a title cannot pass for one.
fn line(source: &Source) -> String {
    match &source.title {
        Some(title) if title.contains('<') => format!("{} - {}", source.url, name(title)),
        Some(title) => format!("{} - {title}", source.url),
        None => source.url.clone(),
    }
}
