//! Keeps credentials out of what the caller sees. Providers and gateways echo them in their errors.

use std::cmp::Reverse;

use super::{WebSearchResult, endpoint::Endpoint, line::one_line};
use crate::error::Error;

const MASK: &str = "[hidden]";
/// An error message is cut to this many characters, after masking, so that no half of a key survives.
const MESSAGE_CHARS: usize = 700;
/// Shorter values are settings or placeholders, and masking them would garble ordinary words.
const SHORTEST: usize = 8;
const SHORTEST_KEY: usize = 4;

pub struct Secrets {
    /// All that might be one, longest first.
    possible: Vec<String>,
    /// Those that are masked even in an answer.
    certain: Vec<String>,
}

impl Secrets {
    pub fn of(endpoint: &Endpoint) -> Self {
        let Endpoint { url, headers, key } = endpoint;
        let mut certain = vec![key.clone()];
        let mut possible: Vec<String> = url.query_pairs().map(|(_, value)| value.into_owned()).collect();
        possible.extend(url.password().map(str::to_owned));
        for (name, value) in headers.iter().filter(|(_, value)| value.is_sensitive()) {
            // The last word, so that a token is found without its "Bearer".
            let word = String::from_utf8_lossy(value.as_bytes()).rsplit(' ').next().unwrap_or_default().to_owned();
            let is_credential = ["auth", "key", "token", "secret"].iter().any(|part| name.as_str().contains(part));
            if is_credential { certain.push(word) } else { possible.push(word) }
        }
        possible.retain(|value| value.len() >= SHORTEST);
        possible.extend(certain.iter().filter(|value| value.len() >= SHORTEST_KEY).cloned());
        certain.retain(|value| value.len() >= SHORTEST);
        // A body that is not parsed may hold a key in its JSON spelling.
        possible.push(key.replace('/', "\\/"));
        possible.retain(|value| value.len() >= SHORTEST_KEY);
        possible.sort_by_key(|value| Reverse(value.len()));
        Self { possible, certain }
    }

    pub fn hide_in_error(&self, error: Error) -> Error {
        Error::new(error.code, self.message(error.message))
    }

    pub fn hide_in_result(&self, mut result: WebSearchResult) -> WebSearchResult {
        let sources = result.sources.iter_mut().flat_map(|source| source.title.iter_mut().chain([&mut source.url]));
        sources.chain([&mut result.answer]).for_each(|text| mask(text, &self.certain));
        for note in &mut result.notes {
            note.message = self.message(std::mem::take(&mut note.message));
        }
        result
    }

    fn message(&self, mut text: String) -> String {
        mask(&mut text, &self.possible);
        // OpenAI quotes both ends of a rejected key around a row of stars.
        let words = text.split_whitespace().take(MESSAGE_CHARS);
        let words: Vec<_> = words.map(|word| if word.contains("****") { MASK } else { word }).collect();
        one_line(&words.join(" "), MESSAGE_CHARS)
    }
}

fn mask(text: &mut String, secrets: &[String]) {
    for secret in secrets {
        if text.contains(secret) {
            *text = text.replace(secret, MASK);
        }
    }
}
