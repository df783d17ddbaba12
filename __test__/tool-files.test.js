// Through the plugin, a file gives the same text however it was saved.
import assert from "node:assert/strict"
import { test } from "node:test"
import { png } from "./support/images.js"
import { fakeHost } from "./support/plugin.js"
import { lines, project } from "./support/project.js"

const SOURCE = '// café 😀\nsend(1, "naïve");\nsend(2);\n'
const utf16 = (text) => Buffer.from(`\uFEFF${text}`, "utf16le")

async function outputs(content, calls, name = "a.js") {
  const { directory } = project({ [name]: content })
  const host = await fakeHost("v2", { directory })
  return Promise.all(calls.map(async ([tool, args]) => (await host.call(tool, args)).output.replaceAll(directory, "")))
}

test("grep, read and structural search give what they give for the clean file", async () => {
  const calls = [
    ["grep", { pattern: "^// café|;$" }],
    ["grep", { pattern: "naïve", context: 1 }],
    ["read", { path: "a.js" }],
    ["ast_grep_search", { pattern: "send($$$)" }],
  ]
  const clean = await outputs(SOURCE, calls)
  assert.match(clean[0], /^Found 3 matches/)
  const crlf = SOURCE.replaceAll("\n", "\r\n")
  for (const saved of [`\uFEFF${SOURCE}`, crlf, SOURCE.trimEnd(), utf16(crlf), utf16(SOURCE).swap16()]) {
    const given = await outputs(saved, calls)
    assert.deepEqual(given.map((output) => output.replace(/\n\(Decoded from UTF-16[LB]E\..*/, "")), clean)
  }
})

test("a stray NUL hides nothing, in any output mode", async () => {
  const modes = ["content", "count", "files_with_matches"].map((output_mode) => ["grep", { pattern: "pear", output_mode }])
  const headings = (await outputs(`pear\n${lines(20_000)}\0\npear\n`, modes)).map((output) => output.split("\n")[0])
  assert.deepEqual(headings, ["Found 2 matches", "Found 2 matches in 1 file", "Found 1 file"])
})

test("a cut never splits a character", async () => {
  for (const lead of ["", "a", "ab", "abc"]) {
    const cut = await outputs(`${lead}${"😀".repeat(20_000)}kiwi${"😀".repeat(20_000)}`, [["grep", { pattern: "kiwi" }], ["read", { path: "a.js" }]])
    for (const output of cut) assert.deepEqual([output.isWellFormed(), output.includes("\uFFFD"), output.includes("😀")], [true, false, true])
  }
})

test("the lines after a match that was cut short get no wrong numbers", async () => {
  const [output] = await outputs(`start\n${lines(5000)}end\nafter\n`, [["grep", { pattern: "(?s)start.*end", multiline: true, context: 1 }]])
  assert.match(output, /Line 1: start \[cut/)
  assert.doesNotMatch(output, /- after/)
})

test("the first page of a file too large to count says how to reach its end", async () => {
  const [first, second] = await outputs(lines(1_000_000), [["read", { path: "a.js", limit: 1 }], ["read", { path: "a.js", offset: 2, limit: 1 }]])
  assert.match(first, /\(Over 11 MiB more follow\. `offset: -100` reads the last lines\.\)/)
  assert.doesNotMatch(second, /MiB/)
})

test("in count mode, where the rest lie is said to be a count of files", async () => {
  const { directory } = project({ "a.txt": "kiwi\n", "b/c.txt": "kiwi\nkiwi\n" })
  const { output } = await (await fakeHost("v1", { directory })).call("grep", { pattern: "kiwi", output_mode: "count", limit: 1 })
  assert.match(output, /\(Most of the other files.*c\.txt \(1\)\)/)
})

test("only an image that a provider takes becomes an attachment, and a notebook reads as cells", async () => {
  const cells = [{ cell_type: "code", source: "plot()", outputs: [{ data: { "image/png": "AAAA" } }] }]
  const { directory } = project({ "wide.png": png(9000, 10), "cut.png": png(9, 9, 2), "empty.png": "", "page.pdf": "<html>", "n.ipynb": JSON.stringify({ cells }) })
  for (const version of ["v1", "v2"]) {
    const host = await fakeHost(version, { directory })
    const read = (path) => host.call("read", { path })
    const wide = await read("wide.png")
    assert.match(wide.output, /A copy at 2000x2; the file is 9000x10/)
    assert.equal(Buffer.from(wide.attachments[0].url.split(",")[1], "base64").readUInt32BE(16), 2000)
    await assert.rejects(read("cut.png"), /Cannot attach/)
    for (const name of ["empty.png", "page.pdf", "n.ipynb"]) assert.deepEqual((await read(name)).attachments, [])
    assert.match((await read("n.ipynb")).output, /2: plot\(\)\n3: # %% output\n4: \[image\/png not shown\]/)
  }
})
