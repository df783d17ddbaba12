import assert from "node:assert/strict"
import path from "node:path"
import { test } from "node:test"

import { read } from "../index.js"
import { text } from "./support/corpus.js"
import { gif, png } from "./support/images.js"
import { random } from "./support/random.js"
import { note } from "./support/search.js"
import { codes, tree } from "./support/tree.js"

const open = (content, options, name = "f") => read({ cwd: tree({ [name]: content }), path: name, ...options })

test("offsets and limits page a file", async () => {
  const page = async (options) => {
    const { lines, offset, total, next } = await open("1\n2\n3\n4\n5\n", options)
    return [lines.join(""), offset, total, next?.offset]
  }
  assert.deepEqual(await page({ limit: 0, offset: 0 }), ["12345", 1, 5, undefined])
  assert.deepEqual(await page({ offset: 2, limit: 2 }), ["23", 2, 5, 4])
  assert.deepEqual(await page({ offset: 4, limit: 2 }), ["45", 4, 5, undefined])
  assert.deepEqual(await page({ offset: -2 }), ["45", 4, 5, undefined])
  assert.deepEqual(await page({ offset: -99 }), ["12345", 1, 5, undefined])
  assert.deepEqual(await page({ maxBytes: 5 }), ["12", 1, 5, 3])
  await assert.rejects(page({ offset: 6 }), { code: "ERR_INVALID_ARG", message: /file has 5 lines/ })
  await assert.rejects(page({ column: 9 }), { code: "ERR_INVALID_ARG", message: /line 1 has 1 character/ })
  const { lines, total } = await open("")
  assert.deepEqual([lines, total], [[], 0])
})

test("following `next` gives every character once, whatever the budget", async () => {
  const rng = random(4)
  for (let round = 0; round < 30; round++) {
    const large = round % 10 === 0
    const content = `${text(rng, large ? 9000 : 20)}${"😀é{}".repeat(rng.int(large ? 60_000 : 40))}\n${text(rng, 3)}`
    const cwd = tree({ f: rng.chance(0.5) ? content : content.replaceAll("\n", "\r\n") })
    const budget = large ? {} : { maxBytes: 1 + rng.int(90), limit: 1 + rng.int(9) }
    let joined = ""
    for (let next = {}; next; ) {
      const page = await read({ cwd, path: "f", ...budget, ...next })
      next = page.next
      joined += page.lines.join("\n") + (next?.column ? "" : "\n")
      assert.deepEqual(codes(page), next?.column ? ["long-line"] : [])
      assert.ok(Buffer.byteLength(page.lines.join("\n")) <= Math.max(4, budget.maxBytes ?? 51_200))
    }
    assert.equal(joined, content.endsWith("\n") ? content : `${content}\n`, `round ${round}`)
  }
})

test("a large file is read only as far as the page", async () => {
  const cwd = tree({ log: Array.from({ length: 1_000_000 }, (_, n) => `line ${n + 1}\n`).join("") })
  const head = await read({ cwd, path: "log", limit: 1 })
  assert.deepEqual([head.lines, head.total, head.next], [["line 1"], undefined, { offset: 2 }])
  const tail = await read({ cwd, path: "log", offset: 999_999 })
  assert.deepEqual([tail.lines, tail.total], [["line 999999", "line 1000000"], 1_000_000])
})

test("a far page of a large file has the right lines, however the file was saved", async () => {
  const rng = random(9)
  const all = Array.from({ length: 60_000 }, (_, n) => `${n + 1} ${"é".repeat(n % 20_000 === 7 ? 300_000 : rng.int(20))}`)
  const saved = [all.join("\n"), `\uFEFF${all.join("\r\n")}\r\n`, all.join("\r"), Buffer.from(`\uFEFF${all.join("\n")}\n`, "utf16le")]
  for (const content of saved) {
    const cwd = tree({ f: content })
    for (const offset of [2, 9, 20_009, 59_999, 60_000, -1, -30_000, ...Array.from({ length: 20 }, () => 1 + rng.int(60_000))]) {
      const page = await read({ cwd, path: "f", offset, limit: 2, maxBytes: 1e6 })
      const from = offset < 0 ? all.length + offset : offset - 1
      assert.deepEqual([page.offset, page.lines, page.total ?? 60_000], [from + 1, all.slice(from, from + 2), 60_000], `offset ${offset}`)
    }
    await assert.rejects(read({ cwd, path: "f", offset: 60_001 }), /has 60000 lines/)
  }
})

test("lines that end exactly where a large file's blocks do keep their numbers", async () => {
  const line = (number) => String(number).padStart(63)
  const cwd = tree({ f: Array.from({ length: 5 * 4096 }, (_, n) => `${line(n + 1)}\n`).join("") })
  for (const offset of [4095, 4096, 4097, 4098, 5 * 4096]) assert.deepEqual((await read({ cwd, path: "f", offset, limit: 1 })).lines, [line(offset)])
})

test("text is readable however it was saved, and its encoding is named", async () => {
  for (const content of ["\uFEFFé\nb", "é\r\nb\r\n", "é\rb\r"]) {
    const { lines, notes } = await open(content)
    assert.deepEqual([lines, notes], [["é", "b"], []])
  }
  const wide = await open(Buffer.from("\uFEFFé\r\nb", "utf16le"))
  assert.deepEqual([wide.lines, /UTF-16LE/.test(note(wide, "encoding"))], [["é", "b"], true])
  const latin = Buffer.from("café", "latin1")
  assert.match(note(await open(latin), "not-utf8"), /would damage.*`encoding`/)
  assert.deepEqual((await open(latin, { encoding: "latin1" })).lines, ["café"])
  for (const lead of ["", "a", "ab"]) {
    const { lines, notes } = await open(lead + "あ".repeat(5000))
    assert.deepEqual([lines, notes], [[lead + "あ".repeat(5000)], []])
  }
})

test("a binary file is refused, and UTF-16 with no BOM opens with `encoding`", async () => {
  const bare = Buffer.from("some text", "utf16le")
  await assert.rejects(open(bare), { code: "ERR_NOT_TEXT", message: /binary.*\n.*`encoding`/ })
  assert.deepEqual((await open(bare, { encoding: "utf-16le" })).lines, ["some text"])
})

test("a folder is listed whole, by UTF-16 code units, in pages", async () => {
  const names = [".git/", "B", "a", "c/", "😀", "\uFF5E"]
  const cwd = tree(Object.fromEntries(names.map((name) => [name, ""])))
  assert.deepEqual((await read({ path: cwd })).entries, names)
  const { kind, entries, total, next } = await read({ path: cwd, offset: 4, limit: 2 })
  assert.deepEqual([kind, entries, total, next], ["directory", ["c/", "😀"], 6, { offset: 6 }])
})

test("a missing path suggests near ones", async () => {
  const cwd = tree({ "src/utils/Button.tsx": "", "src/other": "" })
  for (const name of ["src/utils/button.tsx", "src/utils/Button.js", "src/util/Button.tsx", "src/utils/Button.tsx:12"]) {
    await assert.rejects(read({ cwd, path: name }), { code: "ERR_NOT_FOUND", message: /Did you mean.*\n.*Button\.tsx$/ }, name)
  }
})

test("with `lenient`, a look-alike name opens, and the exact one wins", { skip: process.platform === "darwin" }, async () => {
  const cwd = tree({ "shot 9.15\u202FAM.txt": "shot", "re\u0301sume\u0301.md": "decomposed", "e\u0301": "other", "\u00e9": "exact" })
  const shot = await read({ cwd, path: "shot 9.15 AM.txt", lenient: true })
  assert.deepEqual([path.basename(shot.path), codes(shot)], ["shot 9.15\u202FAM.txt", ["path-repaired"]])
  assert.deepEqual((await read({ cwd, path: "r\u00e9sum\u00e9.md", lenient: true })).lines, ["decomposed"])
  assert.deepEqual((await read({ cwd, path: "\u00e9", lenient: true })).lines, ["exact"])
  await assert.rejects(read({ cwd, path: "shot 9.15 AM.txt" }), { code: "ERR_NOT_FOUND" })
})

test("media is typed by content, and never one that a provider would reject", async () => {
  const image = await open(png(3, 2), {}, "a.jpg")
  assert.deepEqual([image.kind, image.mime, Buffer.from(image.data), image.notes], ["media", "image/png", png(3, 2), []])
  const wide = await open(png(9000, 10))
  assert.deepEqual([Buffer.from(wide.data).readUInt32BE(16), codes(wide)], [2000, ["resized"]])
  assert.deepEqual([(await open(gif(1))).mime, (await open(gif(2))).mime], ["image/gif", "image/png"])
  assert.equal((await open("%PDF-1.4\n%%EOF\n")).mime, "application/pdf")

  for (const damaged of [png(9, 9, 2), png(9, 9).subarray(0, 30), "%PDF-1.4\ncut", "%PDF-1.4\n<< /Encrypt 4 0 R >>\n%%EOF"]) {
    await assert.rejects(open(damaged), { code: "ERR_NOT_TEXT", message: /Cannot attach/ })
  }
  await assert.rejects(open(png(60_000, 60_000, 1)), { code: "ERR_TOO_LARGE" })
  assert.deepEqual((await open("", {}, "a.png")).lines, [])
  assert.deepEqual(codes(await open("<html>", {}, "a.pdf")), ["not-media"])
  assert.equal((await open("GIF89a is a format")).kind, "text")
})

test("a notebook reads as cells with text output", async () => {
  const outputs = [
    { output_type: "stream", text: ["one\n", "two\n"] },
    { output_type: "display_data", data: { "image/png": "AAAA", "text/plain": "<Figure>" } },
    { output_type: "error", ename: "E", evalue: "bad", traceback: ["\u001b[31mE\u001b[0m: bad"] },
  ]
  const json = JSON.stringify({ cells: [{ cell_type: "markdown", source: "# Title" }, { cell_type: "code", source: ["a\n", "b"], outputs }] })
  const { kind, lines } = await open(`\uFEFF${json}`, {}, "n.ipynb")
  const shown = "# %% cell 1 (markdown)|# Title|# %% cell 2 (code)|a|b|# %% output|one|two|# %% output|<Figure>|[image/png not shown]|# %% output|E: bad"
  assert.deepEqual([kind, lines.join("|")], ["notebook", shown])
  assert.deepEqual((await open(json, { encoding: "utf-8" }, "n.ipynb")).lines, [json])
  const deep = await open("[".repeat(9000), {}, "n.ipynb")
  assert.deepEqual([deep.kind, codes(deep)], ["text", ["notebook"]])
})

test("a result too large for a string is refused, not thrown by the runtime", async () => {
  // JSON takes six bytes for each of these.
  const cwd = tree({ f: `${"a".repeat(9000)}\n${`${"\x01".repeat(1000)}\n`.repeat(46_000)}` })
  await assert.rejects(read({ cwd, path: "f", limit: 1e6, maxBytes: 1e9 }), { code: "ERR_TOO_LARGE", message: /at most 256 .* `limit`/ })
})
