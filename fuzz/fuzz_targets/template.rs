//! Any text is a template: its items come in order, and only whitespace is left out.
#![no_main]

use opencode_native_tools::ast::template::{Token, parse};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut end = 0;
    for item in parse(text) {
        assert!(text[end..item.range.start].trim_ascii().is_empty());
        end = item.range.end;
        let spelled = &text[item.range];
        match item.token {
            Token::Text(word) => assert!(!word.is_empty() && (spelled == word || spelled == format!("\\{word}"))),
            Token::Var { name, many } => {
                assert_eq!(spelled.trim_start_matches('$'), name);
                assert_eq!(spelled.starts_with("$$$"), many);
            }
        }
    }
    assert!(text[end..].trim_ascii().is_empty());
});
