import assert from "node:assert/strict"
import fs from "node:fs"
import path from "node:path"
import { describe, test } from "node:test"
import { astEdit, astSearch } from "../index.js"
import { rewrite, search } from "./support/ast.js"
import { codes, relative, tree, write } from "./support/tree.js"

const names = ({ matches }) => matches.map((match) => path.basename(match.path))

test("a match has its place in code points, its text and its captures", async () => {
  const cwd = tree({ "a.ts": "// é\nconst é = '😀' + send(a,\n  b, c)\n" })
  const result = await astSearch({ cwd, pattern: "send($A, $$$REST)" })
  const place = { path: path.join(cwd, "a.ts"), line: 2, column: 17, endLine: 3, endColumn: 8 }
  assert.deepEqual(result.matches, [{ ...place, text: "send(a,\n  b, c)", captures: { A: "a", REST: "b, c" } }])
  assert.deepEqual([result.total, result.totalIsExact, result.timedOut, result.notes], [1, true, false, []])
})

test("context gives whole lines", async () => {
  const { matches } = await search({ "a.js": "a\r\nb\r\nx = f(\r\n1) // c\r\nd" }, "f($A)", { context: 3 })
  assert.deepEqual([matches[0].before, matches[0].lines, matches[0].after], [["a", "b"], ["x = f(", "1) // c"], ["d"]])
})

test("pages join up, and counting stops 1,000 past the page", async () => {
  const files = Object.fromEntries(Array.from({ length: 13 }, (_, n) => [`d${n % 2}/${n}.js`, "f(f(1));\n".repeat(50)]))
  const options = { cwd: tree(files), pattern: "f($A)" }
  const whole = await astSearch({ ...options, limit: 2000 })
  const joined = []
  for (let offset = 0; offset !== undefined; ) {
    const page = await astSearch({ ...options, limit: 333, offset })
    joined.push(...page.matches)
    offset = page.nextOffset
  }
  assert.deepEqual([joined, whole.total, whole.totalIsExact], [whole.matches, 1300, true])
  const first = await astSearch(options)
  assert.deepEqual([first.matches.length, first.total, first.totalIsExact, first.rest.length > 0], [100, 1100, false, true])
})

test("a search sees each write, in every cache mode and with no room to remember", async () => {
  for (const options of [{ cache: "off" }, { cache: "stat" }, { cacheBytes: 0 }, { cacheBytes: 2 ** 30 }]) {
    const cwd = tree()
    for (const value of ["1", "2", "1"]) {
      write(cwd, { "a.js": `f(${value})` })
      assert.deepEqual((await astSearch({ cwd, pattern: "f($A)", ...options })).matches[0].captures, { A: value })
    }
  }
})

test("a deadline at any moment gives the whole result or says that it passed", async () => {
  const cwd = tree({ "a.js": "f(1)", "b.py": "f(2)", "c.go": "package p\nvar a = f(3)\n" })
  for (let timeoutMs = 0.02; timeoutMs < 5; timeoutMs *= 1.05) {
    const result = await astSearch({ cwd, pattern: "f($A)", lenient: true, timeoutMs }).catch((error) => error)
    assert.ok(result.timedOut || result.total === 3 || result.code === "ERR_TIMEOUT", result.message ?? `${result.total} matches`)
  }
})

test("ignored and protected files are neither searched nor edited", async () => {
  const cwd = tree({ ".gitignore": "out\n", "out/a.js": "f(1)", ".ci/b.js": "f(2)", "secret.js": "f(3)" })
  const options = { cwd, pattern: "f($A)", access: { root: cwd, rules: [{ pattern: "secret*", allow: false }] } }
  const [found, edit] = [await astSearch(options), await astEdit({ ...options, rewrite: "g($A)" })]
  assert.deepEqual([names(found), codes(found)], [["b.js"], ["protected"]])
  assert.deepEqual([relative(cwd, edit.files.map((file) => file.path)), codes(edit)], [[".ci/b.js"], ["protected"]])
})

describe("every bundled language is searched and rewritten", () => {
  const call = (extension, source) => [extension, source, "foo($A)", "bar($A)"]
  for (const [extension, source, pattern, replacement] of [
    ["sh", "foo 1\n", "foo $A", "bar $A"],
    call("c", "void f() { foo(1); }\n"),
    call("cpp", "void f() { foo(1); }\n"),
    call("cs", "class A { void f() { foo(1); } }\n"),
    ["css", "a { foo: red; }\n", "foo: $A", "bar: $A"],
    call("dart", "void f() { foo(1); }\n"),
    call("ex", "def f do\n  foo(1)\nend\n"),
    call("go", "package p\nfunc f() { foo(1) }\n"),
    ["hs", "f = foo 1\n", "foo $A", "bar $A"],
    call("tf", "a = foo(1)\n"),
    ["html", "<p><foo>hi</foo></p>\n", "<foo>$$$A</foo>", "<bar>$$$A</bar>"],
    call("java", "class A { void f() { foo(1); } }\n"),
    call("js", "foo(1)\n"),
    ["json", '{ "foo": 1 }\n', '"foo": $A', '"bar": $A'],
    call("kt", "fun f() { foo(1) }\n"),
    call("lua", "foo(1)\n"),
    ["md", "# foo\n\ntext\n", "# foo", "# bar"],
    ["nix", "{ a = foo 1; }\n", "foo $A", "bar $A"],
    call("php", "<?php foo(1);\n"),
    call("py", "foo(1)\n"),
    call("rb", "foo(1)\n"),
    call("rs", "fn f() { foo(1); }\n"),
    call("scala", "object A { foo(1) }\n"),
    call("sol", "contract A { function f() public { foo(1); } }\n"),
    call("swift", "foo(1)\n"),
    call("tsx", "<a>{foo(1)}</a>\n"),
    call("ts", "foo(<A>1)\n"),
    ["yaml", "a: 1\nfoo: 2\n", "foo: $A", "bar: $A"],
    call("zig", "fn f() void { foo(1); }\n"),
  ]) {
    test(extension, async () => {
      const { total, said } = await search({ [`a.${extension}`]: source }, pattern, { lang: extension.toUpperCase() })
      assert.deepEqual([total, said], [1, ""])
      const { text } = await rewrite(`a.${extension}`, source, pattern, replacement, { lenient: true })
      assert.equal(text, source.replaceAll("foo", "bar"))
    })
  }
})

describe("a fragment is read in the context where it makes sense", () => {
  for (const [extension, source, pattern, ...texts] of [
    ["go", 'func f(){ log.Print("x") }', "log.Print($A)", 'log.Print("x")'],
    ["go", "package p\nvar a = T{Name: 1}\n", "Name: $V", "Name: 1"],
    ["go", "package p\nvar a map[string]int\n", "map[$K]int", "map[string]int"],
    ["c", "void f(){ release(p); int r = release(q); }", "release($A)", "release(p)", "release(q)"],
    ["c", "int f(void) { int a = 1; return a; }", "int $A = $B", "int a = 1;"],
    ["cpp", "void f(){ g(std::move(p)); }", "std::move($A)", "std::move(p)"],
    ["ts", "class K { save(x) { return x } }", "save($$$P) { $$$B }", "save(x) { return x }"],
    ["ts", "f({ retries: 3 })", "retries: $V", "retries: 3"],
    ["ts", "try { a() } catch (e) {}", "catch ($E) {}", "catch (e) {}"],
    ["ts", "let a: Promise<B>", "Promise<$T>", "Promise<B>"],
    ["ts", "@Get('/') class A {}", "@Get($P)", "@Get('/')"],
    ["js", "switch (a) { case 1: b() }", "case $A: $$$", "case 1: b()"],
    ["json", '{"port": 1}', '"port": $V', '"port": 1'],
    ["json", '{"a": {"port": [1]}}', '{"port": $V}', '{"port": [1]}'],
    ["tsx", '<a className="k"/>; <b className={c}/>', "className=$V", 'className="k"', "className={c}"],
    ["tsx", '<a className="k"/>', "<a className=$V />", '<a className="k"/>'],
    ["rs", "fn f() { w.unwrap(); }", ".unwrap()", "w.unwrap()"],
    ["rs", "fn f() { match a { None => 1, _ => 2 }; }", "None => $A", "None => 1,"],
    ["py", "f(a, timeout=3)", "timeout=$V", "timeout=3"],
    ["py", "try: a()\nexcept E: pass\n", "except $E: pass", "except E: pass"],
    ["py", "@route('/')\ndef f(): pass\n", "@route($P)", "@route('/')"],
    ["cs", "class A { public void F() { G(); } }", "public void $M() { $$$B }", "public void F() { G(); }"],
    ["java", "class A { List<B> a; }", "List<$T>", "List<B>"],
  ]) {
    test(`${extension}: ${pattern}`, async () => {
      const files = { [`a.${extension}`]: source }
      assert.deepEqual((await search(files, pattern)).texts, texts)
    })
  }

  test("in a rule too", async () => {
    const files = { "a.go": "func f(){ log.Print(1); for { log.Print(2) } }", "b.json": '[{"a": 1}]' }
    const rule = "pattern: log.Print($A)\ninside: {kind: for_statement, stopBy: end}"
    assert.deepEqual((await search(files, undefined, { rule })).texts, ["log.Print(2)"])
    assert.deepEqual((await search(files, '"a": $V', { rule: "inside: {kind: object}" })).texts, ['"a": 1'])
  })

  test("another reading is used only when the first has no match, and is named either way", async () => {
    const only = await search({ "a.py": "f(size=2)" }, "size=$V")
    assert.equal(only.said, "Read the pattern as a node of the kind keyword_argument.")
    const files = { "a.py": "size=1\nf(size=2)" }
    const both = await search(files, "size=$V")
    assert.deepEqual(both.texts, ["size=1"])
    assert.match(both.said, /`selector: "keyword_argument"` the pattern matches 1 more place: a\.py:2/)
    assert.deepEqual((await search(files, "size=$V", { selector: "keyword_argument" })).texts, ["size=2"])
  })

  test("not without lenient, where a selector does it", async () => {
    const files = { "a.go": "func f(){ log.Print(1) }" }
    assert.equal((await search(files, "log.Print($A)", { lenient: false })).total, 0)
    assert.equal((await search(files, "func g() { log.Print($A) }", { lenient: false, selector: "call_expression" })).total, 1)
  })
})

describe("languages", () => {
  const files = {
    "a.ts": "track(1)",
    "b.tsx": "<a>{track(1)}</a>",
    "c.js": "track(1)",
    "d.vue": '<template>{{ a < b }}</template>\n<!-- <script>track(0)</script> -->\n<script lang="ts" x="a>b">\ntrack(1 as A)</script>',
    "e.svelte": "<script>track(1)</script>",
    "f.html": "<p>track(0)</p><SCRIPT type=module>track(1)</SCRIPT><style>a { b: c }</style>",
    g: "#!/usr/bin/env -S node --flag\ntrack(1)",
    h: "#!/usr/bin/python3.11\ntrack(1)",
  }

  test("each file's own is the default, scripts and pages included", async () => {
    const result = await search(files, "track($A)")
    assert.deepEqual([names(result), result.said], [Object.keys(files), ""])
    assert.deepEqual([result.matches[3].line, result.matches[3].column], [4, 1])
    assert.deepEqual((await search(files, "b: $V", { lang: "css" })).texts, ["b: c"])
  })

  test("a name may be any usual alias, and typescript covers tsx", async () => {
    for (const lang of ["typescript", "TS", "TypeScript", ".ts"]) {
      const result = await search(files, "track($A)", { lang })
      assert.deepEqual(names(result), ["a.ts", "b.tsx", "d.vue", "e.svelte", "f.html"])
      assert.match(result.said, /^2 files that may match, in another language than `lang`, not searched.*: c\.js, g\.$/)
    }
    assert.deepEqual(names(await search(files, "track($A)", { lang: "Vue" })), ["d.vue"])
    assert.deepEqual(names(await search(files, "track($A)", { lang: "python3" })), ["h"])
    await assert.rejects(search(files, "a", { lang: "cobol" }), { code: "ERR_INVALID_ARG", message: /one of: bash, c,/ })
  })

  test("a file in no known language is counted if it holds the pattern's text, and can be named", async () => {
    const other = { "a.astro": "track(1)", "b.txt": "nothing", "c.js": "track(2)" }
    assert.match((await search(other, "track($A)")).said, /^1 file that may match, in no supported language.*a\.astro/)
    assert.deepEqual((await search(other, "track($A)", { lang: "js", paths: ["a.astro"] })).texts, ["track(1)"])
  })

  test("a header is C++ when asked for or when it looks like it", async () => {
    const header = { "a.h": "namespace n {\nclass A { void f() { throw B(); } };\n}\n" }
    assert.equal((await search(header, "throw $E;", { lang: "c++" })).total, 1)
    assert.equal((await search(header, "throw $E;")).total, 1)
  })
})

describe("a result that could pass for complete names its near misses", () => {
  for (const [extension, source, pattern, total, said] of [
    ["ts", "function a() {}\nfunction b(): B {}\nfunction c<T>() {}", "function $F($$$P) { $$$B }", 1, /2 more.*type_annotation, type_parameters: a.ts:2, a.ts:3/],
    ["js", "function a() {}\nfunction* b() {}", "function $F($$$P) { $$$B }", 1, /1 more.*a.js:2.*generator_function_declaration/],
    ["py", "def a(): pass\ndef b() -> int: pass", "def $F($$$P): $$$B", 1, /1 more.*a.py:2.*kind: function_definition/],
    ["rs", "fn a() {}\npub fn b() {}\nfn c() -> u8 { 1 }", "fn $F($$$P) { $$$B }", 1, /2 more.*visibility_modifier/],
    ["java", "class A {\npublic void a() {}\n@Test public void b() {}\n}", "public void $M() { $$$B }", 1, /1 more.*annotation: a.java:3/],
    ["rs", 'fn f() { a.unwrap();\nassert!(b.unwrap(), ".unwrap()"); }', "$X.unwrap()", 1, /^1 more place may match in a macro.*a.rs:2/],
    ["c", "#define DROP(p) release(p)\nvoid f() { release(q); }", "release($A)", 1, /^1 more place may match in a macro.*a.c:1/],
    ["js", "import a from \"lib\"\nimport b from 'lib'", 'import $A from "lib"', 1, /1 more.*quotes: a.js:2/],
    ["ts", "a.run()\nb?.run()", "$X.run()", 1, /1 more.*optional chaining: a.ts:2/],
    ["go", "package p\nfunc f() { if e := g(); e != nil { h() } }", "if $E != nil { $$$ }", 0, /1 more.*short_var_declaration/],
    ["vue", '<a @click="save(1)"/>\n<script>save(2)</script>', "save($A)", 1, /^1 more place may match.*a.vue:1/],
    ["js", "f(1); f(1, 2); g.f(3); a == b", "f($A)", 1, /^$/],
    ["js", "a == a; a == b", "$A == $A", 1, /^$/],
  ]) {
    test(`${extension}: ${pattern}`, async () => {
      const result = await search({ [`a.${extension}`]: source }, pattern)
      assert.match(result.said, said)
      assert.equal(result.total, total)
    })
  }
})

describe("an empty result explains itself", () => {
  const files = { "a.js": "track(1)\nuseThing()\nfunction f(a) { pair(a, 2) }\n", "b.py": "def g(a):\n    pass\n", "c.ts": "function h() {}" }
  for (const [pattern, said, options] of [
    ["track($a)", "`track($A)` has 1 match"],
    ["track(...)", "`track($$$)` has 1 match"],
    ["track(.*)", "`track($$$)` has 1 match"],
    ["track\\(.*\\)", "`track($$$)` has 1 match"],
    ["track($...A)", "`track($$$A)` has 1 match"],
    ["track(", "`track($$$)` has 1 match"],
    ["pair($A)", "`pair($$$A)` has 1 match"],
    ["use$NAME()", "`$NAME()` with the rule `constraints: {NAME: {regex: '^use'}}` has 1 match"],
    ["track|useThing", 'the rule `any: [{"pattern":"track"},{"pattern":"useThing"}]` has 2 matches'],
    ["function $F($$$)", "`function $F($$$) { $$$ }` has 1 match", { lang: "ts" }],
    ["def $F($$$P):", "`def $F($$$P): $$$` has 1 match"],
    ["pair($$$)", "With stopBy: end", { rule: "inside: {kind: function_declaration}" }],
    ["pair($A, 3)", "The nearest code is at a.js:3: `pair(a, 2)`."],
    ["new track($A)", "a.js:1: `track(1)`. It is a call_expression; the pattern is a new_expression."],
    ["trakc($A)", "No searched code has the name trakc."],
  ]) {
    test(pattern, async () => {
      const result = await search(files, pattern, options)
      assert.equal(result.total, 0)
      assert.ok(result.said.includes(said), result.said)
    })
  }

  test("as does one that matched only through a syntax error", async () => {
    const { said } = await search(files, "function $F($$$)", { paths: ["a.js"] })
    assert.match(said, /has a syntax error[^]*`function \$F\(\$\$\$\) \{ \$\$\$ \}` has 1 match/)
  })

  test("but not without lenient", async () => {
    assert.deepEqual((await search(files, "track($a)", { lenient: false })).notes, [])
  })
})

describe("bad input is refused with what to try", () => {
  for (const [options, code, message] of [
    [{}, "ERR_INVALID_ARG", /Give a `pattern`/],
    [{ pattern: "f(1 +)" }, "ERR_INVALID_PATTERN", /for javascript: it has a syntax error/],
    [{ pattern: "f(1); f(2)", lang: "js" }, "ERR_INVALID_PATTERN", /not one node/],
    [{ pattern: "$$$", lang: "js" }, "ERR_INVALID_PATTERN", /not one node/],
    [{ pattern: "f(1)", selector: "nope" }, "ERR_INVALID_PATTERN", /no node of the kind nope/],
    [{ pattern: "f(1)", strictness: "lax" }, "ERR_INVALID_ARG", /strictness/],
    [{ pattern: "f".repeat(20_000) }, "ERR_TOO_LARGE", /Shorten/],
    [{ rule: "kind: nope" }, "ERR_INVALID_PATTERN", /nope/],
    [{ rule: "knid: number" }, "ERR_INVALID_PATTERN", /knid/],
    [{ rule: "{kind: number, inside: {kind: arguments, stopby: end}}" }, "ERR_INVALID_PATTERN", /stopby/],
    [{ rule: "kind: [" }, "ERR_INVALID_PATTERN", /one YAML mapping/],
    [{ rule: "f($A)" }, "ERR_INVALID_PATTERN", /not a mapping/],
  ]) {
    test(JSON.stringify(options).slice(0, 80), async () => {
      for (const lenient of [false, true]) {
        await assert.rejects(astSearch({ cwd: tree({ "a.js": "f(1)" }), lenient, ...options }), { code, message })
      }
    })
  }
})

test("a rule may be a whole rule file, whose language then holds", async () => {
  const rule = "id: x\nlanguage: python\nmessage: m\nrule: {pattern: f($A)}\nconstraints: {A: {regex: ^2}}"
  const result = await search({ "a.py": "f(1); f(2)", "b.js": "f(2)" }, undefined, { rule })
  assert.deepEqual([names(result), result.matches[0].captures], [["a.py"], { A: "2" }])
})

describe("files as people save them give the same result", () => {
  const clean = "// caf\u00e9\nsend(a, // why\n  `x\ny`)\n"
  const edited = "// caf\u00e9\npre();\npost(a, // why\n  `x\ny`)\n"
  const utf16 = (text) => Buffer.from(`\uFEFF${text}`, "utf16le")
  for (const [name, save, options] of [
    ["BOM", (text) => Buffer.from(`\uFEFF${text}`)],
    ["CRLF", (text) => Buffer.from(text.replaceAll("\n", "\r\n"))],
    ["CR", (text) => Buffer.from(text.replaceAll("\n", "\r"))],
    ["UTF-16 LE with CRLF", (text) => utf16(text.replaceAll("\n", "\r\n"))],
    ["UTF-16 BE", (text) => utf16(text).swap16()],
    ["a Latin-1 byte", (text) => Buffer.from(text, "latin1")],
    ["Latin-1, named", (text) => Buffer.from(text, "latin1"), { encoding: "latin1" }],
  ]) {
    test(name, async () => {
      const cwd = tree({ "a.js": save(clean), "b.js": clean })
      const find = { cwd, pattern: "send($$$A)", lenient: true, ...options }
      const { matches, notes } = await astSearch(find)
      assert.deepEqual([{ ...matches[0], path: 0 }, notes], [{ ...matches[1], path: 0 }, []])
      await astEdit({ ...find, rewrite: "pre();\npost($$$A)", apply: true })
      assert.deepEqual(fs.readFileSync(path.join(cwd, "a.js")), save(edited))
    })
  }

  test("bytes that are not UTF-8 are noted where they matter, move intact, and are never mixed with UTF-8", async () => {
    const cwd = tree({ "a.js": Buffer.from("f('\u00e9', 1)", "latin1") })
    assert.deepEqual(codes(await astSearch({ cwd, pattern: "f('\u00e9', $A)" })), ["encoding"])
    assert.equal((await astSearch({ cwd, pattern: "f('\u00e9', $A)", encoding: "latin1" })).total, 1)
    assert.equal((await astSearch({ cwd, pattern: "f($$$)" })).matches[0].text, "f('\uFFFD', 1)")
    const edit = (replacement, options) => astEdit({ cwd, pattern: "f($A, $B)", rewrite: replacement, apply: true, ...options })
    assert.match((await edit("f($A, '\u00fc')")).skipped[0].reason, /not UTF-8/)
    assert.match((await edit("f($A, '\u4e2d')", { encoding: "latin1" })).skipped[0].reason, /lacks a character/)
    await edit("f($B, $A)")
    assert.equal(fs.readFileSync(path.join(cwd, "a.js"), "latin1"), "f(1, '\u00e9')")
  })
})
