//! Any rewrite of real code is previewed or refused as the caller's mistake. The first byte picks the pattern.
#![no_main]

use std::sync::LazyLock;

use opencode_native_tools::{
    ast::{self, AstEditOptions},
    cancel::Cancel,
    error::Code,
    workspace::Cache,
};
use tempfile::TempDir;

const JS: &str = "if (a) {\r\n\tf(1, /* é */ `x\r\n y`, f(b + 2),)\r\n} else f()\r\nlet c = d + e, g\r\n";
const PYTHON: &str = "def g(a):\n    if a:\n        f(a + 1, '''x\n y''')  # é\n    return f()\n";
const PATTERNS: [(&str, &str); 7] = [
    ("a.js", "f($$$A)"),
    ("a.js", "f($A, $$$B)"),
    ("a.js", "$A + $B"),
    ("a.js", "if ($A) { $$$B }"),
    ("a.js", "let $A = $B"),
    ("a.py", "f($$$A)"),
    ("a.py", "if $A:\n    $$$B"),
];

static FOLDER: LazyLock<TempDir> = LazyLock::new(|| {
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("a.js"), JS).unwrap();
    std::fs::write(folder.path().join("a.py"), PYTHON).unwrap();
    folder
});

libfuzzer_sys::fuzz_target!(|input: (u8, &str)| {
    let (file, pattern) = PATTERNS[usize::from(input.0) % PATTERNS.len()];
    let mut options = AstEditOptions { rewrite: Some(input.1.into()), ..AstEditOptions::default() };
    options.find.pattern = Some(pattern.into());
    options.find.scope.cwd = Some(FOLDER.path().into());
    options.find.scope.paths = vec![file.into()];
    options.find.scope.cache = Cache::Off;
    match ast::edit(&options, &Cancel::default()) {
        Ok(preview) => assert!(preview.files.iter().all(|file| file.replacements > 0 && !file.diff.is_empty())),
        Err(error) => assert!(matches!(error.code, Code::InvalidPattern | Code::InvalidArg), "{error}"),
    }
});
