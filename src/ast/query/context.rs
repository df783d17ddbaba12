//! Where a fragment of code can stand. A fragment alone often parses as something else, or not at all.

use crate::ast::language::Lang::{self, *};

/// Marks the fragment's place.
pub const HOLE: char = '§';
/// The same, where a metavariable that stands for a value has to be put in quotes.
pub const QUOTING_HOLE: char = '¤';

/// The contexts to try, likeliest first. `§` alone is the fragment as it is, which goes after the expression in
/// languages that allow none at the top of a file.
pub fn contexts(lang: Lang) -> &'static [&'static str] {
    match lang {
        JavaScript | TypeScript | Tsx => &[
            "§",
            "x = {\n§\n}",
            "class X {\n§\n}",
            "x = <x ¤ />",
            "¤",
            "x = (§)",
            "interface X {\n§\n}",
            "let x: §",
            "switch (x) {\n§\n}",
            "try {} §",
            "if (x) {} §",
            "§\nclass X {}",
            "x = §</x>",
            "function f(§) {}",
            "import { § } from 'x'",
        ],
        Go => &[
            "func f() {\n_ = §\n}\n",
            "§\n",
            "func f() {\n§\n}\n",
            "var _ = T{\n§,\n}\n",
            "type T struct {\n§\n}\n",
            "type T interface {\n§\n}\n",
            "var _ §\n",
            "func f() {\nswitch x {\n§\n}\n}\n",
            "func f() {\nselect {\n§\n}\n}\n",
            "func f(§) {}\n",
            "import (\n§\n)\n",
        ],
        C | Cpp => &[
            "void f() { x = (§); }",
            "§",
            "§\n",
            "void f() {\n§\n}",
            "struct S {\n§\n};",
            "§ x;",
            "void f(§);",
            "int x = { § };",
            "void f() { try {} § }",
            "void f() { if (x) {} § }",
        ],
        Java | CSharp => &[
            "class X { int x = §; }",
            "class X {\n§\n}",
            "§",
            "class X { void f() {\n§\n} }",
            "§\nclass X {}",
            "class X { § x; }",
            "class X { void f(§) {} }",
            "class X { void f() { try {} § } }",
            "class X { void f() { switch (x) {\n§\n} } }",
        ],
        Rust => &[
            "§",
            "fn f() { match x {\n§\n} }",
            "type T = §;",
            "struct S {\n§\n}",
            "const X: T = S {\n§\n};",
            "fn f(§) {}",
            "fn f() { if § {} }",
            "fn f() { let § = x; }",
            "fn f() { if x {} § }",
        ],
        Python => {
            &["§", "f(§)", "{§}", "§\ndef f(): pass", "try: pass\n§", "if x: pass\n§", "def f(§): pass", "match x:\n §"]
        }
        Php => &["§", "class X {\n§\n}", "[§];", "try {} §", "function f(§) {}"],
        Ruby => &["§", "{ § }", "begin\n§\nend", "case x\n§\nend"],
        Kotlin | Scala | Swift => &["§", "class X {\n§\n}", "f(§)", "§\nclass X {}"],
        Dart => &["var x = §;", "§", "void f() {\n§\n}", "class X {\n§\n}", "var x = f(§);"],
        Solidity => &["uint constant x = §;", "§", "contract X {\n§\n}", "contract X { function f() public {\n§\n} }"],
        Zig => &["const x = §;", "§", "fn f() void {\n§\n}"],
        Haskell => &["x = §", "§", "x :: §"],
        Css => &["x { § }", "§", "x { y: § }", "§ {}"],
        Hcl => &["§", "x = §"],
        Html => &["§", "<x §></x>"],
        Json => &["¤", "{¤}"],
        Nix => &["§", "{ § }"],
        Lua => &["§", "x = §", "x = { § }"],
        Elixir => &["§", "f(§)"],
        Bash | Yaml => &["§"],
        Markdown => &["§\n"],
    }
}

/// Whether nodes of this kind hold code that the grammar leaves unparsed.
pub fn is_opaque(kind: &str) -> bool {
    matches!(kind, "token_tree" | "preproc_arg" | "ERROR")
}
