// Structural search and rewrite on real code: the benchmark's trees, which are fetched on first use.
import assert from "node:assert/strict"
import fs from "node:fs"
import path from "node:path"
import { describe, test } from "node:test"
import { fileURLToPath } from "node:url"
import { tree as fetched } from "../../benches/setup.js"
import { astEdit } from "../../index.js"
import { compareWithCli, placesByCli } from "../support/ast.js"
import { tree } from "../support/tree.js"

/** A copy of the files under `folder` that have this extension. */
function copy(folder, extension) {
  const cwd = tree()
  const filter = (file) => (fs.lstatSync(file).isDirectory() ? path.basename(file) !== ".git" : file.endsWith(extension))
  fs.cpSync(folder, cwd, { recursive: true, filter })
  return cwd
}

const inside = (name, folder) => () => path.join(fetched(name), folder)

describe("at every strictness, matches equal the CLI's", () => {
  for (const [lang, folder, ...patterns] of [
    ["go", inside("go", "src/net/http"), "strings.HasPrefix($A, $B)", "if $E != nil { $$$B }", "defer $A.Close()", "$A == $A"],
    ["ts", inside("effect", "src/internal"), "$A.$B($C)", "throw new $E($$$A)", "async () => $A", "const $A = ($$$P) => $B"],
    ["py", inside("linux", "scripts"), "print($$$A)", "def $F($$$P): $$$B", "for $A in $B: $$$C", "$A.append($B)"],
    ["c", inside("linux", "kernel/sched"), ["void f() { WARN_ON_ONCE($A); }", "call_expression"], "if (!$A) return $B;", "$A->$B = $C;"],
    ["rs", () => fileURLToPath(new URL("../../src", import.meta.url)), "$A.map($B)", "let $A = $B;", "fn $F($$$P) -> $R { $$$B }"],
    ["rs", inside("linux", "rust"), "unsafe { $$$B }", "Some($A)", "impl $T for $U { $$$B }"],
  ]) {
    test(`${lang}: ${patterns.at(-1)} and others`, async (t) => {
      t.diagnostic(`${await compareWithCli(copy(folder(), `.${lang}`), lang, patterns)} matches`)
    })
  }
})

describe("a real refactor adds no syntax error and skips under 2% of its matches", () => {
  for (const [name, lang, pattern, rewrite] of [
    ["effect", "ts", "Effect.flatMap($$$A)", "Effect.andThen($$$A)"],
    ["effect", "ts", "throw new Error($A)", "throw new Defect($A, { cause: undefined })"],
    ["effect", "ts", "$A === undefined", "isUndefined($A)"],
    ["go", "go", "strings.HasPrefix($A, $B)", "prefixes($B, $A)"],
    ["go", "go", "fmt.Errorf($$$A)", "errs.Wrap(ctx, fmt.Errorf($$$A))"],
    ["go", "go", "t.Logf($$$A)", ""],
  ]) {
    test(`${name}: ${pattern} to ${rewrite || "nothing"}`, async (t) => {
      const cwd = copy(path.join(fetched(name), "src"), `.${lang}`)
      const edit = { cwd, lang, pattern, rewrite, lenient: true, timeoutMs: 600_000 }
      const { files, digest } = await astEdit(edit)
      /** How many the CLI finds in each edited file. */
      function errors() {
        const edited = tree(Object.fromEntries(files.map((file, index) => [`${index}.${lang}`, fs.readFileSync(file.path)])))
        const counts = files.map(() => 0)
        for (const place of placesByCli(edited, lang, { kind: "ERROR" })) counts[Number.parseInt(place)]++
        return counts
      }
      const before = errors()
      const { replacements, skipped } = await astEdit({ ...edit, apply: true, expect: digest })
      t.diagnostic(`${replacements} replacements in ${files.length} files, ${skipped.length} skipped`)
      assert.deepEqual(errors().flatMap((count, index) => (count > before[index] ? [files[index].path] : [])), [])
      assert.ok(replacements > 50 && skipped.length < 0.02 * (replacements + skipped.length), JSON.stringify(skipped.slice(0, 10)))
    })
  }
})
