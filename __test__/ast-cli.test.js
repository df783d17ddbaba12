// Matches and captures against the real ast-grep. stress/ast-trees.stress.js does the same on large real trees.
import assert from "node:assert/strict"
import path from "node:path"
import { describe, test } from "node:test"
import { fileURLToPath } from "node:url"
import { astSearch } from "../index.js"
import { programs } from "./support/ast-corpus.js"
import { ALL, compareWithCli, places, placesByCli } from "./support/ast.js"
import { tree } from "./support/tree.js"

const root = tree(programs(1, 25))
const own = (folder) => fileURLToPath(new URL(`../${folder}`, import.meta.url))

describe("at every strictness, matches equal the CLI's", () => {
  for (const [lang, ...patterns] of [
    ["ts", "send($A, $$$B)", "$A == $A", "async () => $A", "function $F($$$P) { $$$B }", "var $A = $B", "if ($C) { $$$ }"],
    ["go", ["func f() { $X.send($A) }", "call_expression"], "wrap($A, $B)", "if $A == $B { $$$C }", "$A := $B", "return $A"],
    ["py", "send($$$A)", "def $F($$$P): $$$B", "$A = 1", "$X.$M($A, $_)", "if $C: $$$B"],
    ["rs", "send($A)", "let $A = $B;", "fn $F($$$P) { $$$B }", "$A != $B", 'debug("a, b")'],
    ["c", ["void f() { send($$$A); }", "call_expression"], "int $A = $B;", "if ($A == $B) { $$$C }", "return $A;"],
  ]) {
    test(`generated ${lang}`, () => compareWithCli(path.join(root, lang), lang, patterns))
  }

  test("this package's Rust", () => compareWithCli(own("src/ast/query"), "rs", ["$A.map($B)", "Some($A)", "if $C { $$$B }"]))
  test("this package's JavaScript", () => compareWithCli(own("plugin"), "js", ["await $A", "const $A = $B", "$A.$B($$$C)"]))
})

test("rules match what the CLI's do", async () => {
  const cwd = path.join(root, "ts")
  for (const { rule, ...rest } of [
    { rule: { pattern: "send($$$A)", inside: { kind: "if_statement", stopBy: "end" } } },
    { rule: { pattern: "$F($$$)", not: { has: { kind: "string", stopBy: "end" } } }, constraints: { F: { regex: "^(re)?send$" } } },
    { rule: { kind: "return_statement", follows: { pattern: "var $A = $B", stopBy: "end" } } },
    { rule: { kind: "identifier", nthChild: 2, inside: { kind: "arguments" } } },
    { rule: { kind: "function_declaration", has: { field: "name", matches: "loads" } }, utils: { loads: { regex: "oad" } } },
    { rule: { any: [{ pattern: "wrap()" }, { kind: "comment", precedes: { kind: "number" } }] } },
  ]) {
    const ours = places(cwd, await astSearch({ cwd, rule: JSON.stringify({ rule, ...rest }), ...ALL }))
    assert.ok(ours.length > 0, JSON.stringify(rule))
    assert.deepEqual(ours, placesByCli(cwd, "ts", rule, rest))
  }
})
