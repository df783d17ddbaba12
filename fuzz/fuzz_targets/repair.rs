//! Every pattern has a reading, and each one that differs from what was typed compiles and is announced.
#![no_main]

use opencode_native_tools::grep::{GrepOptions, readings};

libfuzzer_sys::fuzz_target!(|typed: &str| {
    let mut options = GrepOptions { pattern: typed.into(), ..GrepOptions::default() };
    options.scope.lenient = true;
    let readings = readings(&options);
    assert!(!readings.is_empty());
    for reading in readings {
        let regex = &reading.spec.regex;
        if regex != typed {
            assert!(reading.said.is_some(), "{regex:?} has no note");
            regex_syntax::ParserBuilder::new().utf8(false).build().parse(regex).unwrap();
        }
        // For a PCRE2 pattern this parses it once more, to relax it.
        reading.spec.needs(false);
    }
});
