import assert from "node:assert/strict"
import fs from "node:fs"
import path from "node:path"
import { test } from "node:test"

import { grep } from "../index.js"
import { filesWith, grepped, indexed, lines, note } from "./support/search.js"
import { codes, relative, tree } from "./support/tree.js"

test("a plain search has no notes, and columns count code points", async () => {
  const cwd = tree({ a: "x\n😀é kiwi kiwi\n" })
  const { matches, ...page } = await grep({ cwd, pattern: "kiwi" })
  assert.deepEqual(matches, [{ path: path.join(cwd, "a"), line: 2, column: 4, text: "😀é kiwi kiwi" }])
  assert.deepEqual(page, { files: [], total: 1, totalIsExact: true, timedOut: false, notes: [], rest: [] })
})

test("totals are exact up to 1,000 past the page, and the same in every cache state", async () => {
  const small = Array.from({ length: 20 }, (_, n) => [`z/${n}`, "kiwi\n"])
  const cwd = tree({ big: "kiwi\n".repeat(1081), ...Object.fromEntries(small) })
  const bounded = await grep({ cwd, pattern: "kiwi" })
  assert.deepEqual([bounded.matches.length, bounded.total, bounded.totalIsExact, bounded.nextOffset], [100, 1100, false, 100])
  const exact = await grep({ cwd, pattern: "kiwi", limit: 101 })
  assert.deepEqual([exact.total, exact.totalIsExact], [1101, true])
  assert.deepEqual(exact.rest.map((place) => [relative(cwd, [place.path])[0], place.count]), [["big", 980], ["z", 20]])
  const counted = await grep({ cwd, pattern: "kiwi", outputMode: "count", limit: 1 })
  assert.deepEqual([counted.files[0].count, counted.total, counted.totalMatches], [1081, 21, 1101])
  await indexed(cwd)
  assert.deepEqual(await grep({ cwd, pattern: "kiwi" }), bounded)

  const paged = []
  for (let offset = 0; offset !== undefined; ) {
    const page = await grep({ cwd, pattern: "kiwi", offset, limit: 217 })
    paged.push(...lines(cwd, page))
    offset = page.nextOffset
  }
  assert.deepEqual(paged, await grepped(cwd, "kiwi", { limit: 5000 }))
})

test("files come by path or by time, either way round", async () => {
  const cwd = tree({ a: "kiwi", b: "kiwi", c: "kiwi" })
  Object.entries({ a: 2, b: 3, c: 1 }).forEach(([name, time]) => fs.utimesSync(path.join(cwd, name), time, time))
  assert.deepEqual(await filesWith(cwd, "kiwi", { sortBy: "mtime" }), ["b", "a", "c"])
  assert.deepEqual(await filesWith(cwd, "kiwi", { sortBy: "mtime", sortOrder: "asc" }), ["c", "a", "b"])
  assert.deepEqual(await filesWith(cwd, "kiwi", { sortOrder: "desc" }), ["c", "b", "a"])
})

test("a long line is a well-formed window around the hit", async () => {
  const cwd = tree({ m: `${"😀".repeat(70_000)}kiwi${"😀".repeat(70_000)}` })
  const [match] = (await grep({ cwd, pattern: "kiwi" })).matches
  assert.deepEqual([match.column, match.truncated], [70_001, true])
  assert.match(match.text, /^…😀{100}kiwi😀{196}…$/u)
})

test("a file gives the same matches however it was saved", async () => {
  const clean = "start é\n  end;\nlast\n"
  const utf16 = Buffer.from(`\uFEFF${clean.replaceAll("\n", "\r\n")}`, "utf16le")
  const saved = [`\uFEFF${clean}`, clean.replaceAll("\n", "\r\n"), clean.replaceAll("\n", "\r"), clean.trimEnd(), utf16, Buffer.from(utf16).swap16()]
  const searches = [{ pattern: "^start é$" }, { pattern: ";$", before: 1, after: 1 }, { pattern: "é\\n\\s+end", multiline: true }, { pattern: "(?<=;)$" }, { pattern: "\\s$" }]
  const results = (content) => {
    const cwd = tree({ f: content })
    const run = async (options) => (await grep({ cwd, ...options })).matches.map((match) => ({ ...match, path: "" }))
    return Promise.all(searches.map(run))
  }
  const expected = await results(clean)
  assert.deepEqual(expected.map((matches) => matches.length), [1, 1, 1, 1, 0])
  for (const content of saved) assert.deepEqual(await results(content), expected)
})

test("CRLF holds across read buffers, and can be searched for", async () => {
  const cwd = tree({ dos: "a;\r\n".repeat(1) + "ab;\r\n".repeat(200_000), unix: "a;\n" })
  await indexed(cwd)
  assert.equal((await grep({ cwd, pattern: ";$", outputMode: "count" })).totalMatches, 200_002)
  assert.deepEqual(await filesWith(cwd, ";\\r$"), ["dos"])
  assert.deepEqual(await filesWith(cwd, "a;\\r?\\n", { multiline: true }), ["dos", "unix"])
})

test("a legacy encoding is named in a note, and searched with `encoding`", async () => {
  const cwd = tree({ gbk: Buffer.concat([Buffer.from("// "), Buffer.from("b6a9b5a5", "hex"), Buffer.from(" total\n")]) })
  await indexed(cwd)
  for (const [pattern, total] of [["total", 1], ["订单", 0]]) {
    const result = await grep({ cwd, pattern })
    assert.equal(result.total, total)
    assert.match(note(result, "not-utf8"), /not UTF-8.*: gbk\. Set `encoding`/)
  }
  assert.deepEqual(await grepped(cwd, "订单", { encoding: "gbk" }), ["gbk:1:// 订单 total"])
  await assert.rejects(grep({ cwd, pattern: "x", encoding: "klingon" }), { code: "ERR_INVALID_ARG" })
})

test("a stray NUL does not hide text, and a binary file is named when nothing is found", async () => {
  const cwd = tree({
    "k.js": 'const k = "a\0b"\nfunction mango() {}',
    log: `pear\n${"filler\n".repeat(30_000)}\0\npear\n`,
    "a.bin": Buffer.from("\0\x01\x02\0plum", "latin1"),
  })
  for (const cache of ["off", "auto"]) {
    assert.deepEqual(await grepped(cwd, "mango", { cache }), ["k.js:2:function mango() {}"])
    assert.equal((await grep({ cwd, cache, pattern: "pear", outputMode: "count" })).totalMatches, 2)
    assert.equal(note(await grep({ cwd, cache, pattern: "plum" }), "binary"), "1 binary file not searched: a.bin.")
    await indexed(cwd)
  }
})

test("the last line of a large log is found with its number, scanning and indexed", async () => {
  const cwd = tree({ log: `${"some filler text\n".repeat(750_000)}kiwi_fruit` })
  assert.deepEqual(await grepped(cwd, "kiwi_fruit"), ["log:750001:kiwi_fruit"])
  await indexed(cwd, ["auto"])
  assert.deepEqual(await grepped(cwd, "kiwi_fruit"), ["log:750001:kiwi_fruit"])
})

test("context is whole wherever the read buffers end", async () => {
  const numbers = Array.from({ length: 3000 }, (_, n) => `${n}`.padEnd(200, "."))
  const { matches } = await grep({ cwd: tree({ f: numbers.join("\n") }), pattern: "^\\d", before: 3, after: 2, limit: 3000 })
  const expected = numbers.map((_, n) => [numbers.slice(Math.max(0, n - 3), n), numbers.slice(n + 1, n + 3)])
  assert.deepEqual(matches.map((m) => [m.before, m.after]), expected)
})

test("multiline matches on neighbouring lines stay apart", async () => {
  const cwd = tree({ f: "f(\n1)\nf(\n2) f(\n3)" })
  assert.deepEqual(await grepped(cwd, "f\\(\\s*\\d", { multiline: true }), ["f:1:f(\n1)", "f:3:f(\n2) f(\n3)"])
})

test("PCRE2 skips an overlong line with a note and searches the rest", async () => {
  const result = await grep({ cwd: tree({ f: `${"a".repeat(200_000)}\nabab1\n` }), pattern: "(\\w+)\\1\\d" })
  assert.deepEqual([result.matches.map((m) => m.line), codes(result)], [[2], ["pcre2-limit"]])
})

test("files over the size cap are named", async () => {
  const result = await grep({ cwd: tree({ big: "kiwi".repeat(9), small: "kiwi" }), pattern: "kiwi", maxFileSize: 4 })
  assert.deepEqual([result.total, note(result, "too-large")], [1, "1 file over `maxFileSize` not searched: big."])
})

test("without `lenient`, a bad pattern is refused and a valid one is taken at its word", async () => {
  const cwd = tree({ a: "load(id)\n" })
  for (const pattern of ["", "load(", "a)(b", "a\\nb", "(?=a", "(\\w{900}){900}", "(".repeat(5000)]) {
    await assert.rejects(grep({ cwd, pattern }), { code: "ERR_INVALID_PATTERN" }, pattern)
  }
  await assert.rejects(grep({ cwd, pattern: "a", types: ["pyhton"] }), { code: "ERR_INVALID_ARG", message: /python/ })
  const { total, notes } = await grep({ cwd, pattern: "load(id)" })
  assert.deepEqual([total, notes], [0, []])
})

test("a pattern that rules out a carriage return, or spells it by number, sees the file's own", async () => {
  const cwd = tree({ dos: "a;\r\n", unix: "a;\n" })
  const expected = {
    dos: [";\\x{D}$", ";\\u000d", ";(?=\\r)"],
    unix: ["[^\\r]$", ";(?!\\r)", ";(?<!\\r)$"],
    "dos,unix": ["^[^\\r\\n]*;$", ";(?=\\r?$)", "(a)\\1?[^\\r\\n]$"],
  }
  for (const [files, patterns] of Object.entries(expected)) {
    for (const pattern of patterns) assert.equal((await filesWith(cwd, pattern)).join(), files, pattern)
  }
})
