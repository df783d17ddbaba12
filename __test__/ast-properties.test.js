// Seeded properties. AST_SEEDS=100 tries more.
import assert from "node:assert/strict"
import { test } from "node:test"
import { setTimeout as sleep } from "node:timers/promises"
import { astEdit, astSearch } from "../index.js"
import { LANGUAGES, programs } from "./support/ast-corpus.js"
import { ALL, STRICTNESS, places, snapshot } from "./support/ast.js"
import { random } from "./support/random.js"
import { tree } from "./support/tree.js"

const SEEDS = Array.from({ length: Number(process.env.AST_SEEDS ?? 2) }, (_, seed) => seed)

/** A piece of real code, with some names as metavariables and some of what strictness may overlook changed. */
function patternFrom(code, rng) {
  const changes = [
    (text) => text.replace(/(?<![$\w])(a|item|count|\d)\b/g, (name) => rng.pick([name, "$A", "$B", "$_"])),
    (text) => text.replace(/\([^()]*\)/, "($$$$$$)"),
    (text) => text.replace(/^(?=function|def|\(\))/, "async "),
    (text) => text.replace(/^(echo|return|function)/i, (word) => rng.pick([word.toUpperCase(), word.toLowerCase()])),
    (text) => text.replace("send", "absent"),
    (text) => text.replace("(", "(/* other */ "),
    (text) => text.replace(/\)$/, ",)"),
  ]
  return changes.reduce((text, change, index) => (rng.chance(index < 4 ? 0.5 : 0.1) ? change(text) : text), code)
}

for (const seed of SEEDS) {
  test(`skipping files never loses a match, seed ${seed}`, async () => {
    const [cwd, rng] = [tree(programs(seed, 12, { saved: true })), random(seed)]
    let matched = 0
    for (const lang of Object.keys(LANGUAGES)) {
      const scope = { cwd, paths: [lang], ...ALL }
      const { matches } = await astSearch({ ...scope, pattern: "$A" })
      const pieces = matches.map(({ text }) => text).filter((text) => text.length > 6 && text.length < 120)
      // Lets the index fill.
      await sleep(50)
      for (let round = 0; round < 40; round++) {
        const query = { pattern: patternFrom(rng.pick(pieces), rng), strictness: rng.pick(STRICTNESS) }
        // The second alternative requires no text and no kind, so every node of every file is tried. It never holds.
        const rule = JSON.stringify({ any: [{ pattern: query.pattern }, { not: { regex: "" } }] })
        const find = (options) =>
          astSearch({ ...scope, ...options }).then(
            (result) => places(cwd, result),
            (error) => (assert.equal(error.code, "ERR_INVALID_PATTERN"), []),
          )
        const all = await find({ rule, strictness: query.strictness, lang, cache: "off" })
        for (const options of [{ lang }, {}]) assert.deepEqual(await find({ ...query, ...options }), all, JSON.stringify(query))
        matched += Math.sign(all.length)
      }
    }
    assert.ok(matched > 120, `only ${matched} patterns matched`)
  })

  test(`renaming a call and renaming it back restores every byte, seed ${seed}`, async () => {
    const files = programs(seed, 20, { saved: true })
    const cwd = tree(files)
    for (const items of ["$$$A", "$A", "$A, $B"]) {
      const rename = (from, to) => astEdit({ cwd, pattern: `${from}(${items})`, rewrite: `${to}(${items})`, lenient: true, apply: true })
      const there = await rename("send", "dispatch")
      assert.ok(there.replacements > 20)
      assert.deepEqual(there.skipped, [])
      const renamed = Object.entries(snapshot(cwd))
      assert.equal(renamed.flatMap(([, text]) => text.match(/dispatch/g) ?? []).length, there.replacements)
      for (const [name, text] of renamed) assert.equal(text.replaceAll("dispatch", "send"), files[name])
      assert.equal((await rename("dispatch", "send")).replacements, there.replacements)
      assert.deepEqual(snapshot(cwd), files)
    }
  })
}
