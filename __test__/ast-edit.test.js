import assert from "node:assert/strict"
import { describe, test } from "node:test"
import { astEdit } from "../index.js"
import { rewrite } from "./support/ast.js"
import { codes, tree } from "./support/tree.js"

/** Each row is [extension, source, pattern, rewrite, the result or a regex for the reason why it is skipped]. */
function rows(title, table, options) {
  describe(title, () => {
    for (const [extension, source, pattern, replacement, wanted] of table) {
      test(`${extension}: ${JSON.stringify(source)} by ${JSON.stringify([pattern, replacement])}`, async () => {
        for (const lenient of options?.lenient ? [true] : [false, true]) {
          const { text, skipped } = await rewrite(`a.${extension}`, source, pattern, replacement, { lenient, ...options })
          const reasons = skipped.map(({ reason }) => reason)
          if (typeof wanted === "string") assert.deepEqual([text, reasons], [wanted, []])
          else assert.match(`${text === source ? reasons : text}`, wanted)
        }
        if (extension !== "js" || /^(import|\uFEFF)|export|\n/.test(source + replacement) || options) return
        // In a body, only the code nearest to the match is parsed again.
        const inBody = (code) => `outer = () => { before(); ${code}\n}\n`
        const { text, skipped } = await rewrite("a.js", inBody(source), pattern, replacement)
        if (typeof wanted === "string") assert.deepEqual([text, skipped], [inBody(wanted), []])
        else assert.match(`${text === inBody(source) ? skipped.map(({ reason }) => reason) : text}`, wanted)
      })
    }
  })
}

const IF = "if ($C) { $$$B }"
const FUNCTION = "function $F($$$P) { $$$B }"
const ARROW = "const $F = ($$$P) => { $$$B }"

rows("code that the pattern does not mention is kept, or the match is skipped", [
  ["js", "if (a) { b() } else { c() }", IF, "if (check($C)) { $$$B }", "if (check(a)) { b() } else { c() }"],
  ["js", "if (a) { b() } else if (c) { d() }", IF, "if (ok($C)) { $$$B }", "if (ok(a)) { b() } else if (ok(c)) { d() }"],
  ["rs", "fn f() { if a { b() } else { c() } }", "if $C { $$$B }", "if ok($C) { $$$B }", "fn f() { if ok(a) { b() } else { c() } }"],
  ["py", "if a:\n    b()\nelse:\n    c()\n", "if $C: $$$B", "if ok($C): $$$B", "if ok(a):\n    b()\nelse:\n    c()\n"],
  ["js", "if (a) { b() } else { c() }", IF, "$$$B", /lose or misplace "else \{ c\(\) \}"/],
  ["js", "if (a) { b() } else { c() }", IF, "", /lose or misplace "else/],
  ["js", "if (a) { b() } else { c() }", IF, "while ($C) { $$$B }", /lose or misplace "else/],
  ["js", "if (a) b(); else c();", "if ($C) $S", "if ($C) if (d) $S", /lose or misplace "else/],
  ["js", "try { a() } catch (e) { b() } finally { c() }", "try { $$$A } catch ($E) { $$$B }", "$$$A", /"finally/],
  ["js", "var a = 1, b = 2;", "var $A = $B", "let $A = $B", "let a = 1, b = 2;"],
  ["js", "var a = 1, b = 2;", "var $A = $B", "set($A, $B)", /lose or misplace ", b = 2"/],
  ["js", "var a = 1;\n[1].map(f);", "var $A = $B", "let $A = $B", "let a = 1;\n[1].map(f);"],
  ["js", "var a = 1;\n", "var $A = $B", "let $A = $B;", "let a = 1;\n"],
  ["js", "async function f(x) { await x }", FUNCTION, ARROW, /lose or misplace "async"/],
  ["js", "async function f(x) { await x }", FUNCTION, "export function $F($$$P) { $$$B }", "export async function f(x) { await x }"],
  ["js", "function f(x) {\n  return x\n}\n(g)()\n", FUNCTION, ARROW, "const f = (x) => {\n  return x\n};\n(g)()\n"],
  ["js", "send(a, /* keep */ b)", "send($A, $B)", "post($A, $B)", "post(a, /* keep */ b)"],
  ["js", "x = wrap(/* keep */ a);", "wrap($A)", "$A", "x = /* keep */ a;"],
  ["js", "f(a, b /* keep */);", "f($A, $B)", "f($A)", "f(a /* keep */);"],
  ["py", "a < b < c\n", "$A < $B", "less($A, $B)", /lose or misplace "< c"/],
  ["sh", "cp a b c\n", "cp $A $B", "mv $A $B", "mv a b c\n"],
])

rows("a name that only the strictness let through is not overwritten", [["js", "bar(1)", "foo($A)", "baz($A)", /names or text/]], {
  strictness: "signature",
})

rows("ordinary refactors keep the layout", [
  ["ts", "send (\n  a, // one\n  b,\n);\n", "send($$$A)", "api.post($$$A)", "api.post (\n  a, // one\n  b,\n);\n"],
  ["js", "send(\n  a,\n  b,\n);\n", "send($$$A)", "send($$$A, ctx)", "send(\n  a,\n  b, ctx,\n);\n"],
  ["js", "send(\n  a,\n);\n", "send($$$A)", "send(ctx, $$$A)", "send(\n  ctx, a,\n);\n"],
  ["js", "send()", "send($$$A)", "send($$$A, ctx)", "send(ctx)"],
  ["js", "send()", "send($$$A)", "send(ctx, $$$A)", "send(ctx)"],
  ["js", "send(/* none */)", "send($$$A)", "send(x, $$$A, y)", "send(x, y/* none */)"],
  ["js", "send(a // why\n)", "send($$$A)", "post($$$A)", "post(a // why\n)"],
  ["js", "send(a // why\n)", "send($$$A)", "post([$$$A], b)", "post([a], b // why\n)"],
  ["js", "f(a, b);", "f($A, $B)", "f($B, $A)", "f(b, a);"],
  ["js", "f(/* on */ true, b /* B */);", "f($A, $B)", "f($B, $A)", "f(b /* B */, /* on */ true);"],
  ["js", "f(\n  a, // A\n  b, // B\n);", "f($A, $B)", "f($B, $A)", "f(\n  b, // B\n  a, // A\n);"],
  ["js", "f(\n  // A\n  a,\n  b\n);", "f($A, $B)", "f($B, $A)", "f(\n  b,\n  // A\n  a\n);"],
  ["js", "x\n  .a()\n  .b(1)\n", "$X.b($A)", "$X.c($A).d()", "x\n  .a()\n  .c(1).d()\n"],
  ["js", "f(a,b)", "f($A,$B)", "f($A, $B)", "f(a, b)"],
  ["js", "f(a,\n  b)", "f($A, $B)", 'g($A + "x, y")', 'g(a + "x, y")'],
  ["js", "function f() { return(x) }", "return $A", "return await $A", "function f() { return await (x) }"],
  ["js", "x = wrap(\n  {\n    a: 1,\n  },\n);\n", "wrap($A)", "$A", "x = {\n  a: 1,\n};\n"],
  ["js", "if (on) {\n  a();\n  // why\n  b();\n}\n", IF, "$$$B", "a();\n// why\nb();\n"],
  ["py", "if on:\n    a()\n    b()\nc()\n", "if on: $$$B", "$$$B", "a()\nb()\nc()\n"],
  ["js", "go(1);\n", "go($A)", "run($A) // check", "run(1); // check\n"],
  ["js", "go(1);\n", "go($A)", "// go($A)", "// go(1);\n"],
  ["js", "go(1);\n", "go($A)", "if (on) { go($A) }", "if (on) { go(1) }\n"],
  ["js", "get(user)", "get($A)", 'get_$A("$A", `${$A}`)', 'get_user("user", `${user}`)'],
  ["js", 'import a from "old"\n', 'import $A from "old"', 'import $A from "new lib"', 'import a from "new lib"\n'],
  ["tsx", "<Old a={1}>\n  hi\n</Old>;\n", "<Old $$$P>$$$C</Old>", "<New $$$P>$$$C</New>", "<New a={1}>\n  hi\n</New>;\n"],
  ["sh", "cd /\n", "cd $A", "cd \\$HOME", "cd $HOME\n"],
])

rows("a statement is deleted with its line", [
  ["js", "a();\n  debug(1);\nb();\n", "debug($$$)", "", "a();\nb();\n"],
  ["js", "a(); debug(1); b();\n", "debug($A);", "", "a(); b();\n"],
  ["js", "function f() {\n  debug(1); // why\n}\n", "debug($A)", "", "function f() {\n  // why\n}\n"],
  ["js", "debug(1)\n", "debug($A)", "", ""],
  ["py", "def f():\n    debug(1)\n    return 2\n", "debug($A)", "", "def f():\n    return 2\n"],
  ["go", "package p\nfunc f() {\n\tdebug(1)\n\tdebug(2)\n}\n", "debug($A)", "", "package p\nfunc f() {\n}\n"],
  ["rs", "fn f() {\n    dbg!(1);\n    g()\n}\n", "dbg!($A)", "", "fn f() {\n    g()\n}\n"],
  ["rb", "def f\n  debug(1)\nend\n", "debug($A)", "", "def f\nend\n"],
  ["js", "if (x) debug(1);\nsave();", "debug($A);", "", /around it/],
  ["js", "if (x) debug(1)\nsave()", "debug($A)", "", /around it/],
  ["js", "a = b\ndebug(1);\n[1].map(f)", "debug($A)", "", /around it/],
  ["js", "f(debug(1), b)", "debug($A)", "", /value is used/],
  ["js", "function f() { return debug(1) }", "debug($A)", "", /value is used/],
  ["py", "def f():\n    debug(1)", "debug($A)", "", /empty body/],
  ["py", "def f():\n    # why\n    debug(1)\ng()\n", "debug($A)", "", /empty body/],
  ["py", "def f():\n    debug(1)\n", "debug($A)", "# debug($A)", /empty body/],
  ["sh", "if x; then\n  debug 1\nfi\n", "debug $A", "", /empty body/],
])

rows("the meaning does not change by accident", [
  ["js", "y = twice(a + b)", "twice($A)", "$A * 2", "y = (a + b) * 2"],
  ["js", "y = twice(a)", "twice($A)", "$A * 2", "y = a * 2"],
  ["js", "y = twice(a).b / twice(c)", "twice($A)", "$A * 2", "y = (a * 2).b / (c * 2)"],
  ["js", "y = !wrap(a || b)", "wrap($A)", "$A", "y = !(a || b)"],
  ["js", "y = neg(-a)", "neg($A)", "-$A", "y = -(-a)"],
  ["js", "y = text(1)", "text($A)", "$A.toString()", "y = (1).toString()"],
  ["js", "y = () => wrap({ a: 1 })", "wrap($A)", "$A", "y = () => ({ a: 1 })"],
  ["js", "y = () => box(1)", "box($A)", "{ a: $A }", "y = () => ({ a: 1 })"],
  ["js", "y = or(a || b, c)", "or($A, $B)", "$A ?? $B", "y = (a || b) ?? c"],
  ["js", "y = pow(-a, 2)", "pow($A, $B)", "$A ** $B", "y = (-a) ** 2"],
  ["js", "wrap(function () {})();", "wrap($A)", "$A", "(function () {})();"],
  ["rs", "fn f() { g(eq(a < b, c)) }", "eq($A, $B)", "$A == $B", "fn f() { g((a < b) == c) }"],
  ["js", "y = inv(inv(a))", "inv($A)", "1 / $A", "y = 1 / (1 / a)"],
  ["py", "y = differ(a < b, c)\n", "differ($A, $B)", "$A != $B", "y = (a < b) != c\n"],
  ["py", "y = small(a) == c\n", "small($A)", "$A < 1", "y = (a < 1) == c\n"],
  ["py", "def f():\n    return a, b\n", "return $A", "return wrap($A)", "def f():\n    return wrap((a, b))\n"],
  ["py", "y = wrap(a +\n  b)\n", "wrap($A)", "$A", "y = (a +\n  b)\n"],
  ["py", "y = [wrap(a +\n  b)]\n", "wrap($A)", "$A", "y = [a +\n  b]\n"],
  ["py", "y = wrap(a + \\\n  b)\n", "wrap($A)", "$A", "y = a + \\\n  b\n"],
  ["py", "check(a and  # why\n  b)\n", "check($A)", "assert $A", "assert (a and  # why\n  b)\n"],
  ["py", 'y = wrap("""a\\t\n\\tb""")\n', "wrap($A)", "$A", 'y = """a\\t\n\\tb"""\n'],
  ["rs", "fn f() { y = size(a) < b; }", "size($A)", "$A as usize", "fn f() { y = (a as usize) < b; }"],
  ["py", "f(a, k=1)\n", "f($$$A)", "f($$$A, ctx)", /syntax error/],
  ["py", "f(a, k=1)\n", "f($A, $B)", "f($B, $A)", /syntax error/],
  ["py", "f(a, k=1, *b, **c)\n", "f($$$A)", "f(ctx, $$$A, j=2)", "f(ctx, a, k=1, *b, **c, j=2)\n"],
  ["py", "f(*a, b)\n", "f($A, $B)", "$A + $B", /syntax error/],
  ["py", "def f(a=1): pass\n", "def f($$$P): $$$B", "def f($$$P, ctx): $$$B", /syntax error/],
  ["py", "def f(**a): pass\n", "def f($$$P): $$$B", "def f($$$P, ctx=1): $$$B", /syntax error/],
  ["py", "def f(a=1, /, *b): pass\n", "def f($$$P): $$$B", "def f($$$P, ctx): $$$B", "def f(a=1, /, *b, ctx): pass\n"],
  ["js", "function f(...a) {}", "function f($$$P) {}", "function f($$$P, ctx) {}", /syntax error/],
  ["go", "package a\nfunc g() { x = f(a, b, c...) }\n", "x = f($$$A)", "x = f($$$A, ctx)", /syntax error/],
  ["py", "y = wrap(a,)\n", "wrap($A)", "($A)", "y = (a)\n"],
  ["py", "f(a\n  + b)\n", "f($A + $B)", "$A + $B", "a + b\n"],
  ["js", "if (x) go(1);\n", "go($A)", "pre(); go($A)", /around it/],
  ["js", "if (a) { b(); c() }", IF, "if ($C) $$$B", /around it|whole/],
  ["js", "go(1); stop();\n", "go($A);", "// gone", "// gone\nstop();\n"],
  ["js", 'say("x")', "say($A)", 'say("<$A>")', /./],
  ["js", "send(a)", "send($A)", "post($A) +", /syntax error/],
])

rows("nested matches are all rewritten", [
  ["js", "wrap(wrap(wrap(1)))", "wrap($A)", "box($A)", "box(box(box(1)))"],
  ["js", "a.b(1).b(c.b(2))", "$X.b($A)", "b($X, $A)", "b(b(a, 1), b(c, 2))"],
  ["js", "f(f(1))", "f($A)", "g($A, $A)", "g(g(1, 1), g(1, 1))"],
  ["js", "log(() => {\n  log(1);\n});\n", "log($A)", "", ""],
  ["py", "if a:\n    if b:\n        c()\n", "if $C: $$$B", "while $C: $$$B", "while a:\n    while b:\n        c()\n"],
])

const TRY = "try {\n  go($A)\n} catch {}"

rows("new lines take the file's line ends and indentation", [
  ["js", "a();\r\ngo(1);\r\n", "go($A)", "pre();\ngo($A)", "a();\r\npre();\r\ngo(1);\r\n"],
  ["js", "a();\r\nb();\r\ngo(1);\n", "go($A)", "pre();\ngo($A)", "a();\r\nb();\r\npre();\r\ngo(1);\n"],
  ["js", "a();\ngo(1);\n", "go($A)", "pre();\r\ngo($A)", "a();\npre();\ngo(1);\n"],
  ["py", "def f():\n\tgo(1)", "go($A)", "pre()\ngo($A)", "def f():\n\tpre()\n\tgo(1)"],
  ["py", "def f():\n\tgo(1)\n", "go($A)", "if on:\n    go($A)", "def f():\n\tif on:\n\t\tgo(1)\n"],
  ["js", "{\n\tgo([\n\t\t1,\n\t])\n}", "go($A)", TRY, "{\n\ttry {\n\t\tgo([\n\t\t\t1,\n\t\t])\n\t} catch {}\n}"],
  ["js", "go(`a\n b`)", "go($A)", TRY, "try {\n  go(`a\n b`)\n} catch {}"],
  ["py", 'go("""a\nb\n""")\n', "go($A)", "if on:\n    go($A)", 'if on:\n    go("""a\nb\n""")\n'],
  ["js", "{\n  go(1)\n}", "go($A)", "go($A, `x\ny`)", "{\n  go(1, `x\ny`)\n}"],
  ["py", "def f():\n    a()\n\n    b()\n", "def $F(): $$$B", "def $F():\n  with x:\n    $$$B", "def f():\n    with x:\n        a()\n\n        b()\n"],
  ["js", "\uFEFFgo('😀'); go(2)", "go($A)", "run($A)", "\uFEFFrun('😀'); run(2)"],
])

rows(
  "a fragment is rewritten in its context",
  [
    ["rs", "fn f() { a.b().unwrap(); }", ".unwrap()", '.expect("why")', 'fn f() { a.b().expect("why"); }'],
    ["go", 'package p\nfunc f() { log.Print("x") }\n', "log.Print($A)", "slog.Info($A)", 'package p\nfunc f() { slog.Info("x") }\n'],
    ["json", '{"port": 1, "a": 2}', '"port": $V', '"ports": [$V]', '{"ports": [1], "a": 2}'],
    ["json", '{\n  "a": 2,\n  "port": 1\n}\n', '"port": $V', "", '{\n  "a": 2\n}\n'],
    ["tsx", '<a className="k" id="x"/>', "className=$V", "class=$V", '<a class="k" id="x"/>'],
    ["vue", '<p>{{ a < b }}</p>\n<script lang="ts">\ngo(1 as A)\n</script>\n', "go($A)", "run($A)", '<p>{{ a < b }}</p>\n<script lang="ts">\nrun(1 as A)\n</script>\n'],
    ["html", "<script>go(1)</script>", "go($A)", 'go("</script>")', /end the script/],
  ],
  { lenient: true },
)

describe("metavariables of the rewrite", () => {
  test("an unbound one is refused by name before any file is looked at", async () => {
    for (const [pattern, replacement, name] of [
      ["send($A, $B)", "post($A, $C)", "$C"],
      ["send($A)", "post($A_ID)", "$A_ID"],
      ["send($A)", "post($$$)", "$$$"],
      ["send($_, $_)", "post($_)", "$_"],
    ]) {
      const edit = astEdit({ cwd: tree(), paths: ["absent"], pattern, rewrite: replacement })
      await assert.rejects(edit, (error) => error.code === "ERR_INVALID_PATTERN" && error.message.includes(`uses ${name},`))
    }
  })

  test("one that the language does not take as a node is refused too", async () => {
    const edit = rewrite("a.js", 'send("to $A")', 'send("to $A")', "post($A)")
    await assert.rejects(edit, { code: "ERR_INVALID_PATTERN", message: /\$A, which is not bound in javascript/ })
  })

  test("a slip in the number of dollars has its evident meaning", async () => {
    assert.equal((await rewrite("a.js", "send(a, b)", "send($$$ARGS)", "post($ARGS)")).text, "post(a, b)")
    assert.equal((await rewrite("a.js", "send(a, b)", "send($$$)", "post($$$)")).text, "post(a, b)")
  })
})

test("a rewrite with an open bracket is refused", async () => {
  await assert.rejects(rewrite("a.js", "send(a)", "send($A)", "post($A"), { code: "ERR_INVALID_PATTERN" })
})

test("a rewrite equal to the source changes nothing, and says so", async () => {
  const result = await rewrite("a.js", "send( a )", "send($A)", "send($A)")
  assert.deepEqual([result.replacements, result.files, codes(result)], [0, [], ["unchanged"]])
})

test("deletions that are sound alone but not together leave the last", async () => {
  const { text, skipped } = await rewrite("a.py", "def f():\n    debug(1)\n    debug(2)\n", "debug($A)", "")
  assert.equal(text, "def f():\n    debug(2)\n")
  assert.deepEqual(skipped.map(({ line, reason }) => [line, reason]), [[3, "it would leave an empty body"]])
})

test("one skipped match leaves the others to go through, far apart in a file that has a syntax error", async () => {
  const filler = "keep();\n".repeat(20)
  const source = `debug(1);\n${filler}if (x) debug(2);\n${filler}debug(3);\n${filler}let = = 1;\n`
  const { text, replacements, skipped } = await rewrite("a.js", source, "debug($A)", "")
  assert.equal(text, source.replace("debug(1);\n", "").replace("debug(3);\n", ""))
  assert.deepEqual([replacements, skipped.map(({ line }) => line)], [2, [22]])
})

test("matches in sound code are repaired or skipped one by one, whatever errors lie around it", async () => {
  const body = (first, second) => `function f() {\n  g(${first});\n  return !${second};\n}\nlet = = 1;\n`
  const [source, wanted] = [body("twice(a + b)", "twice(c)"), body("(a + b) * 2", "(c * 2)")]
  const { text, skipped } = await rewrite("a.js", source.repeat(3), "twice($A)", "$A * 2")
  assert.deepEqual([text, skipped], [wanted.repeat(3), []])
  const unsafe = await rewrite("a.js", "function f() { if (x) debug(1); save(); }\nfunction g() { debug(2); }\nlet = = 1;", "debug($A)", "")
  assert.deepEqual([unsafe.replacements, unsafe.skipped.map(({ line }) => line)], [1, [1]])
})

test("a match that overlaps what another spells is reported", async () => {
  const { text, skipped } = await rewrite("a.js", "f(f(f(1)))", "f(f($A))", "g($A)")
  assert.equal(text, "g(f(1))")
  assert.match(skipped[0].reason, /overlaps/)
})

describe("with a rule", () => {
  const by = (source, rule, replacement) => rewrite("a.js", source, undefined, replacement, { rule })

  test("its pattern says what is replaced, and its other parts capture too", async () => {
    const rule = "pattern: log($A)\ninside: {stopBy: end, kind: function_declaration, has: {field: name, pattern: $F}}"
    const { text } = await by("log(0); function f() { log(/* c */ 1) }", rule, 'log("$F", $A)')
    assert.equal(text, 'log(0); function f() { log(/* c */ "f", 1) }')
  })

  test("an else is kept whichever alternative matched", async () => {
    const rule = 'any: [{pattern: "while ($C) { $$$B }"}, {pattern: "if ($C) { $$$B }"}]'
    const { text } = await by("if (a) { b() } else { c() }", rule, "if (!$C) { $$$B }")
    assert.equal(text, "if (!a) { b() } else { c() }")
  })

  test("a transform's result can be used", async () => {
    const rule = "rule: {pattern: get($A)}\ntransform: {B: {convert: {source: $A, toCase: upperCase}}}"
    assert.equal((await by("get(user)", rule, "get($B)")).text, "get(USER)")
  })

  test("a node picked by kind is deleted or replaced only when nothing in it is lost unasked", async () => {
    assert.equal((await by("a();\ndebugger;\n// TODO x\n", "any: [kind: debugger_statement, kind: comment]", "")).text, "a();\n")
    assert.equal((await by("f('a', 1)", "kind: string", "A")).text, "f(A, 1)")
    const { skipped } = await by("if (a) { b() }", "{kind: if_statement, has: {field: condition, pattern: $C}}", "f$C")
    assert.match(skipped[0].reason, /would lose "b"/)
  })

  test("a metavariable that only another alternative binds skips the match", async () => {
    const { text, skipped } = await by("f(1); g()", "any: [pattern: f($A), pattern: g()]", "h($A)")
    assert.deepEqual([text, skipped[0].reason], ["h(1); g()", "$A is not bound here"])
  })
})

const UNREADABLE = "interface I<in out T> {}\n"

rows("a syntax error elsewhere holds no rewrite up", [
  ["ts", `${UNREADABLE}export const a = x.f(y)\nconst b = 1\n`, "$A.f($B)", "f($A, $B)", `${UNREADABLE}export const a = f(x, y)\nconst b = 1\n`],
  ["ts", `${UNREADABLE}const a = x === y\nconst b = 1\n`, "$A === $B", "$B !== $A", `${UNREADABLE}const a = y !== x\nconst b = 1\n`],
  ["ts", "run(() => {\n  let x = = 1\n  run(2)\n})\n", "run($A)", "go($A)", "go(() => {\n  let x = = 1\n  go(2)\n})\n"],
  ["tsx", "x = ok && <a>Tom & Jerry</a>", "$A && $B", "$A ? $B : null", "x = ok ? <a>Tom & Jerry</a> : null"],
  ["c", "void f() { x = g(1 2, b); }", "x = g($$$A);", "x = h($$$A);", "void f() { x = h(1 2, b); }"],
])

rows("a match whose extent is the parser's guess is skipped", [
  ["ts", "function f() {\n  let as = list.length === 0\n    ? a\n    : b\n}\n", "$A === $B", "equals($A, $B)", /could not read/],
  ["ts", "y = await api.get<T>(url)", "await $A", "await retry($A)", /could not read/],
  ["ts", "y = a + !isIt<T>(x)", "!$A", "not($A)", /could not read/],
  ["ts", "y = a + size<T>(x)", "$A + $B", "sum($A, $B)", /could not read/],
  ["ts", "y = a && b! === c", "$A === $B", "equals($A, $B)", /could not read/],
  ["ts", "y = await all<T>(x).then(f)", "$A.then($B)", "chain($A, $B)", /could not read/],
  ["js", "new -a === z", "$A === $B", "equals($A, $B)", /could not read/],
])

rows("a piece that parses alone must also fit its place", [
  ["js", "x = a\ng(b)\n", "g($A)", "[$A].pop()", /parse differently/],
  ["js", "x = y\na === b\n", "$A === $B", "($A).is($B)", /parse differently/],
  ["js", "x = typeof(a).g(b)", "$A.g($B)", "h($A, $B)", "x = typeof(h((a), b))"],
  ["ts", "var q // c;\n(y)()\n", "var $A", "var $A = z", /parse differently/],
  ["tsx", "g(() => { return <a>Q&A</a> }, ...r)", "g($A, $B)", "h($A, {k: $B})", /syntax error/],
  ["ts", "y = twice(a + size<T>(x))", "twice($A)", "$A * 2", "y = (a + size<T>(x)) * 2"],
  ["ts", "y = first(await all<T>(x))", "first($A)", "$A.at(0)", "y = (await all<T>(x)).at(0)"],
  ["ts", "y = await api.get<T>(url)", "api.get", "http.get", "y = await http.get<T>(url)"],
  ["js", "x = run(() => { a() }) + 1", "run($A)", "$A()", "x = (() => { a() })() + 1"],
  ["ts", "x = sure(a + b)", "sure($A)", "$A!", "x = (a + b)!"],
  ["js", "x = a || id(() => {})", "id($A)", "$A", "x = a || (() => {})"],
  ["js", "class A extends id(b || c) {}", "id($A)", "$A", "class A extends (b || c) {}"],
  ["js", "x = g(a) ** 2", "g($A)", "await h($A)", "x = (await h(a)) ** 2"],
  ["js", "if (a) var x = 1;", "var $A = $B", "let $A = $B", /syntax error/],
  ["js", "for (var i = 0; i < n; i++) f(i);", "var $A = $B", "let $A = $B", "for (let i = 0; i < n; i++) f(i);"],
  ["ts", "y = await size<T>(x) === 1", "$A === $B", "equals($A, $B)", "y = equals(await size<T>(x), 1)"],
  ["ts", "class A { @g(a) m() {} }", "g($A)", "h[0]($A)", /syntax error/],
  ["js", "g(() => { it('s') })", "g($A)", "h('$A')", /syntax error/],
  ["ts", "g(() => { run(1) })", "g($A)", "h(x as $A)", /syntax error/],
  ["js", "g(() => { g(() => { g(1) }) })", "g($A)", "h($A)", "h(() => { h(() => { h(1) }) })"],
  ["js", "g(() => { x = a * g(b + c) })", "g($A)", "$A", "() => { x = a * (b + c) }"],
])

for (const [second, last, replacement, first] of [
  ["if ((c)) { d() }", "", "$C && $S", "a && b()"],
  ["if (c) { [x] = y; }", "(k)()", "$S", "b()"],
]) {
  test(`two statements that are each sound alone are not run together: ${second}`, async () => {
    const body = (start) => `function f() {\n  ${start}\n  ${second}\n  ${last}\n}\n`
    const { text, skipped } = await rewrite("a.js", body("if (a) { b() }"), "if ($C) { $S }", replacement)
    assert.deepEqual([text, skipped.map(({ line }) => line)], [body(first), [3]])
  })
}

test("a match that is only a space does not hold up the others", async () => {
  const { text } = await rewrite("a.tsx", "<p>a<b/> </p>;", "$T", '{t("$T")}', { rule: "kind: jsx_text", timeoutMs: 5000 })
  assert.equal(text, '<p>{t("a")}<b/> </p>;')
})

test("thousands of matches that each drop another are rewritten", async () => {
  const list = (item) => `const t = [\n${`  ${item},\n`.repeat(4000)}]\n`
  const { text, skipped } = await rewrite("a.js", list("a ? x : b ? y : z"), "$A ? $B : $C", "$B")
  assert.deepEqual([text, skipped], [list("x"), []])
})
