//! Any bytes from any provider are a result with its sources in order, or an error that blames the provider.
#![no_main]

use std::collections::HashSet;

use opencode_native_tools::{
    error::Code,
    web::{Provider::*, parse_reply},
};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for provider in [Anthropic, OpenAi, ChatGpt, Copilot, Google, Xai, OpenRouter, Moonshot] {
        match parse_reply(provider, bytes) {
            Ok(result) => {
                assert!(result.sources.is_sorted_by_key(|source| !source.cited));
                let urls: HashSet<_> = result.sources.iter().map(|source| &source.url).collect();
                assert_eq!(urls.len(), result.sources.len());
                assert!(urls.iter().all(|url| url.starts_with("http") && !url.contains(char::is_control)));
            }
            Err(error) => assert!(!matches!(error.code, Code::Internal | Code::Aborted), "{error}"),
        }
    }
});
