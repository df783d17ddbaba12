// The content filter may only skip files that cannot match.
import assert from "node:assert/strict"
import fs from "node:fs"
import { test } from "node:test"

import { grep } from "../index.js"
import { line, regex, text } from "./support/corpus.js"
import { random } from "./support/random.js"
import { filesWith, grepped, indexed } from "./support/search.js"
import { tree } from "./support/tree.js"

const rng = random(3)
const utf16 = (content) => Buffer.from(`\uFEFF${content}`, "utf16le")
const SAVED_AS = [
  (content) => content,
  (content) => content,
  (content) => `\uFEFF${content}`,
  (content) => content.replaceAll("\n", "\r\n"),
  utf16,
  (content) => utf16(content).swap16(),
  (content) => Buffer.from(content, "latin1"),
]
// Short files, so that most patterns rule most of them out, and long ones whose hits lie in a few blocks.
const sparse = () => Array.from({ length: 9000 }, () => (rng.chance(0.002) ? line(rng) : "- - - - - - - - - - - -")).join("\n")
const files = Array.from({ length: 250 }, (_, index) => [
  `d${index % 7}/f${index}`,
  rng.pick(SAVED_AS)(index % 40 === 0 ? sparse() : text(rng, 1 + rng.int(2))),
])
const cwd = tree(Object.fromEntries(files))

test("an indexed search equals a scan for random patterns and options", async () => {
  await indexed(cwd)
  let withHits = 0
  for (let round = 0; round < 400; round++) {
    const multiline = rng.chance(0.15)
    const options = {
      cwd,
      pattern: regex(rng, rng.chance(0.2)) + (multiline ? `\\s+${regex(rng)}` : ""),
      multiline,
      case: rng.pick(["sensitive", "insensitive", "smart"]),
      word: rng.chance(0.1),
      invert: rng.chance(0.05),
      lenient: rng.chance(0.3),
      after: rng.chance(0.1) ? 1 : 0,
      encoding: rng.chance(0.1) ? "latin1" : undefined,
      outputMode: rng.pick(["content", "content", "count"]),
    }
    const scanned = await grep({ ...options, cache: "off" })
    withHits += Math.min(scanned.total, 1)
    assert.deepEqual(await grep({ ...options, cache: rng.pick(["auto", "stat"]) }), scanned, JSON.stringify(options))
  }
  assert.ok(withHits > 120, `only ${withHits} patterns had hits`)
})

test("letters that fold to ASCII are found from either side", async () => {
  const cwd = tree({ a: "\u212Aelvin ſtopped", b: "kelvin stopped", c: "other" })
  await indexed(cwd)
  for (const pattern of ["kelvin", "\u212Aelvin", "STOPPED", "ſtopped"]) {
    assert.deepEqual(await filesWith(cwd, pattern, { case: "insensitive" }), ["a", "b"], pattern)
  }
})

test("lines keep their numbers and text after letters that fold to ASCII, in a file of many blocks", async () => {
  const cwd = tree({ a: `${"\u212Aelvin ſtopped at ٢٠٢٤\n".repeat(5000)}kiwi_fruit\n` })
  await indexed(cwd)
  assert.deepEqual(await grepped(cwd, "kiwi_fruit"), ["a:5001:kiwi_fruit"])
})

test("the index really spares the files that it rules out", { skip: process.platform !== "linux" }, async () => {
  await indexed(cwd)
  const bytesRead = () => Number(/rchar: (\d+)/.exec(fs.readFileSync("/proc/self/io", "utf8"))[1])
  for (const cache of ["auto", "stat"]) {
    const before = bytesRead()
    await grep({ cwd, cache, pattern: "quite_absent_identifier" })
    assert.ok(bytesRead() - before < 50_000, cache)
  }
})
