// Arguments as models type them.
import assert from "node:assert/strict"
import fs from "node:fs"
import { test } from "node:test"
import { fakeHost } from "./support/plugin.js"
import { lines, project } from "./support/project.js"

const { directory, at } = project({
  ".gitignore": "out/\n",
  ".hidden.md": "kiwi hidden\n",
  "five.txt": lines(5),
  "out/gen.js": "kiwi built\n",
  "src/a.ts": "one\nKiwi kiwis\nkiwi.\nfour\n",
  "src/b.py": "kiwi\nkiwi\n",
  "src/big.go": `kiwi\n${"x\n".repeat(2000)}`,
  "src/utils/u.rs": "null 404 noIgnore\n",
  "legacy.ini": Buffer.from("caf\xe9\n", "latin1"),
  "linked": { link: "out" },
})
for (const [age, name] of ["src/b.py", "src/big.go", "src/a.ts"].entries()) fs.utimesSync(at(name), 1e9 - age, 1e9 - age)
const hosts = { v1: await fakeHost("v1", { directory }), v2: await fakeHost("v2", { directory }) }
const text = async (tool, args, version = "v1") => (await hosts[version].call(tool, args)).output.replaceAll(`${directory}/`, "")
const body = (output) => output.split("\n\n(")[0]

/** The hits as "file:line", with context lines as "file-line". */
function hits(output) {
  let file
  return output.split("\n").flatMap((line) => {
    file = /^([^ (].*):$/.exec(line)?.[1] ?? file
    const [, number, mark] = /^ {2}Line (\d+)([:-])/.exec(line) ?? []
    return number ? [file.replace("src/", "") + mark + number] : []
  })
}

test("each grep argument has its effect, in both hosts", async () => {
  const [a, all] = [{ path: "src/a.ts" }, ["a.ts:2", "a.ts:3", "b.py:1", "b.py:2", "big.go:1"]]
  const cases = [
    [{}, all],
    [{ include: "*.py" }, ["b.py:1", "b.py:2"]],
    [{ globs: ["*.go", "*.ts"] }, ["a.ts:2", "a.ts:3", "big.go:1"]],
    [{ exclude_globs: ["*.ts", "!*.py"] }, ["big.go:1"]],
    [{ ...a, pattern: "KIWIS", case_sensitive: false }, ["a.ts:2"]],
    [{ ...a, pattern: "KIWIS", caseSensitive: true }, []],
    [{ ...a, pattern: "^kiwi", smart_case: true }, ["a.ts:2", "a.ts:3"]],
    [{ ...a, pattern: "^Kiwi", smart_case: true }, ["a.ts:2"]],
    [{ ...a, word_regexp: true }, ["a.ts:3"]],
    [{ ...a, pattern: "kiwi.", fixed_strings: true }, ["a.ts:3"]],
    [{ ...a, pattern: "kiwi.", literal: true }, ["a.ts:3"]],
    [{ ...a, invert_match: true }, ["a.ts:1", "a.ts:4"]],
    [{ ...a, pattern: "one\\s+Kiwi", multiline: true }, ["a.ts:1", "a.ts:2"]],
    [{ ...a, pattern: "one.Kiwi", multiline: true }, []],
    [{ ...a, pattern: "one.Kiwi", multiline_dotall: true }, ["a.ts:1", "a.ts:2"]],
    [{ ...a, pattern: "kiwis?+s", pcre2: true }, []],
    [{ ...a, pattern: "kiwis?+s" }, ["a.ts:2"]],
    [{ ...a, pattern: "Kiwi", context: 1 }, ["a.ts-1", "a.ts:2", "a.ts-3"]],
    [{ ...a, pattern: "Kiwi", before_context: 1 }, ["a.ts-1", "a.ts:2"]],
    [{ ...a, pattern: "Kiwi", context: 1, after_context: 2 }, ["a.ts-1", "a.ts:2", "a.ts-3", "a.ts-4"]],
    [{ max_results: 2, offset: 1 }, ["a.ts:3", "b.py:1"]],
    [{ limit: 1 }, ["a.ts:2"]],
    [{ max_count_per_file: 1 }, ["a.ts:2", "b.py:1", "big.go:1"]],
    [{ max_filesize: "1K" }, all.slice(0, 4)],
    [{ max_filesize: "1M" }, all],
    [{ file_type: "go" }, ["big.go:1"]],
    [{ file_types: "go, py" }, all.slice(2)],
    [{ exclude_file_types: ["py", "ts"] }, ["big.go:1"]],
    [{ path: "legacy.ini", pattern: "café", encoding: "latin1" }, ["legacy.ini:1"]],
    [{ sort_by: "mtime", max_count_per_file: 1 }, ["b.py:1", "big.go:1", "a.ts:2"]],
    [{ sort_by: "path", sort_order: "desc", max_count_per_file: 1 }, ["big.go:1", "b.py:1", "a.ts:2"]],
    [{ sort_by: "none" }, all],
    [{ path: ".", pattern: "hidden" }, [".hidden.md:1"]],
    [{ path: ".", pattern: "hidden", hidden: false }, []],
    [{ path: ".", pattern: "built", no_ignore: true }, ["out/gen.js:1"]],
    [{ path: ".", pattern: "built", follow_symlinks: true }, ["linked/gen.js:1"]],
    [{ path: ["src/b.py", "out"] }, ["out/gen.js:1", "b.py:1", "b.py:2"]],
  ]
  for (const version of ["v1", "v2"]) {
    for (const [args, expected] of cases) {
      const output = await text("grep", { pattern: "kiwi", path: "src", ...args }, version)
      assert.deepEqual(hits(output), expected, `${JSON.stringify(args)}\n${output}`)
      assert.doesNotMatch(output, /Ignored (unknown|`)/)
    }
  }
})

test("each glob argument has its effect", async () => {
  const cases = [
    [{}, "src/b.py src/big.go src/a.ts"],
    [{ sort_order: "asc" }, "src/a.ts src/big.go src/b.py"],
    [{ sort_by: "path" }, "src/a.ts src/b.py src/big.go"],
    [{ sort_by: "none" }, "src/a.ts src/b.py src/big.go"],
    [{ limit: 1 }, "src/b.py"],
    [{ max_results: 1, offset: 1 }, "src/big.go"],
    [{ exclude_globs: "b*" }, "src/a.ts"],
    [{ pattern: "*.md" }, ".hidden.md"],
    [{ pattern: "*.md", hidden: false }, "No files found"],
    [{ pattern: "*.js", no_ignore: true }, "out/gen.js"],
    [{ pattern: "*.js", follow_symlinks: true }, "linked/gen.js"],
  ]
  for (const [args, expected] of cases) {
    assert.equal(body(await text("glob", { pattern: "*.{ts,py,go}", ...args })).replaceAll("\n", " "), expected, JSON.stringify(args))
  }
})

test("timeout_ms sets the deadline, and a search that ran out of time is never a bare none", async () => {
  const slow = project({ "0.txt": lines(200_000) })
  for (let copy = 1; copy < 500; copy++) fs.linkSync(slow.at("0.txt"), slow.at(`${copy}.txt`))
  const host = await fakeHost("v1", { directory: slow.directory, options: { cache: "off" } })
  const said = await host.call("grep", { pattern: "[a-z]{9}\\d", timeout_ms: "1" }).then(({ output }) => output, ({ message }) => message)
  assert.match(said, /timed out after 1 ms/i)
  assert.doesNotMatch(said, /No files found|timeoutMs/)
})

test("read takes an encoding, a column and ~/", async (t) => {
  assert.match(await text("read", { filePath: "legacy.ini", encoding: "latin1" }), /\n1: café\n/)
  assert.match(await text("read", { filePath: "five.txt", column: 3, limit: 2 }), /\n1: ne 1\n2: line 2\n/)
  const home = process.env.HOME
  t.after(() => (process.env.HOME = home))
  process.env.HOME = directory
  const { output, asks } = await hosts.v1.call("read", { filePath: "~/five.txt" })
  assert.match(output, /5: line 5/)
  assert.deepEqual(asks[0].patterns, ["five.txt"])
})

test("numbers and booleans may be quoted, and a list may be a string", async () => {
  assert.match(await text("read", { filePath: "five.txt", offset: "3", limit: "2.0" }), /<content>\n3: line 3\n4: line 4\n\n/)
  const grep = async (args) => hits(await text("grep", { pattern: "KIWIS", ...args }))
  assert.deepEqual(await grep({ case_sensitive: "false" }), ["a.ts:2"])
  assert.deepEqual(await grep({ ignore_case: "False" }), [])
  assert.deepEqual(await grep({ ignore_case: "true", globs: '["*.py", "*.ts"]' }), ["a.ts:2"])
  assert.deepEqual(await grep({ pattern: 404 }), ["utils/u.rs:1"])
  assert.equal(await text("grep", '{"pattern": "four"}'), await text("grep", { pattern: "four" }))
})

test("an empty optional is as if omitted, unless a file has that name", async () => {
  const plain = await text("grep", { pattern: "kiwi" })
  for (const blank of ["", null, "null", "undefined", [], [""], {}]) {
    const args = { path: blank, include: blank, file_types: blank, ...(blank?.[0] !== "" && { limit: blank, output_mode: blank, hidden: blank, other: blank }) }
    assert.equal(await text("grep", { pattern: "kiwi", ...args }), plain, JSON.stringify(blank))
  }
  assert.equal(await text("grep", { pattern: "kiwi", limit: 0, timeout_ms: 0, max_filesize: 0, max_count_per_file: 0, context: 0 }), plain)
  assert.deepEqual(hits(await text("grep", { pattern: "null" })), ["utils/u.rs:1"])

  const odd = await fakeHost("v1", project({ "undefined/a.txt": "kiwi\n", "b.txt": "kiwi\n" }))
  assert.match((await odd.call("grep", { pattern: "kiwi", path: "undefined" })).output, /^Found 1 matches\n.*undefined/)
})

test("the other host's and other agents' names are understood", async () => {
  for (const version of ["v1", "v2"]) {
    for (const name of ["filePath", "path", "file_path", "target_file", "absolute_path"]) {
      assert.match(await text("read", { [name]: "five.txt", start_line: 2, end_line: 3 }, version), /\n2: line 2\n3: line 3\n(?!4)/)
    }
  }
  const theirs = { query: "KIWI", glob: "*.ts", "-i": true, "-n": true, "-B": 1, head_limit: 1, outputMode: "CONTENT" }
  const ours = { pattern: "KIWI", include: "*.ts", case_sensitive: false, before_context: 1, limit: 1 }
  assert.equal(await text("grep", theirs), await text("grep", ours))
  assert.deepEqual(hits(await text("grep", theirs)), ["a.ts-1", "a.ts:2"])
  assert.equal(await text("glob", { glob_pattern: "*.rs", target_directory: "src" }), "src/utils/u.rs")
})

test("an argument that is not used is named, in a result and in an error", async () => {
  assert.match(await text("glob", { pattern: "*.rs", depth: 1 }), /^src\/utils\/u\.rs\n\n\(Ignored unknown argument `depth`\. The main ones are: pattern, path/)
  assert.match(await text("read", { filePath: "five.txt", pages: "1" }), /\(Ignored unknown argument `pages`.*\)\n\(End of file/)
  assert.match(await text("read", { path: "src/a.ts", filePath: "five.txt" }), /1: line 1[^]*Ignored `path`: `filePath` is already "five.txt"/)
  await assert.rejects(text("read", { location: "five.txt" }), /`filePath` is required\. Ignored unknown argument `location`/)
  await assert.rejects(text("read", { location: "five.txt" }, "v2"), /`path` is required/)
  await assert.rejects(text("read", { filePath: "nope.txt", pages: 1 }), /nope\.txt[^]*`pages`/)
})

test("a value that makes no sense is refused with what to give", async () => {
  const cases = [
    [{ limit: "many" }, /Invalid `limit`: "many", expected a whole number from 0/],
    [{ max_results: -1 }, /Invalid `max_results`/],
    [{ context: 1.5 }, /Invalid `context`/],
    [{ hidden: "perhaps" }, /expected true or false/],
    [{ output_mode: "json" }, /expected one of content, files_with_matches, count/],
    [{ max_filesize: "1 parsec" }, /such as "500K"/],
    [{ include: [{ a: 1 }] }, /a string or a list of strings/],
    [{ pattern: ["a", "b"] }, /expected one string/],
    [{ pattern: "" }, /pattern/],
  ]
  for (const [args, message] of cases) await assert.rejects(text("grep", { pattern: "kiwi", ...args }), message)
  await assert.rejects(text("grep", ["kiwi"]), /must be an object/)
  await assert.rejects(text("read", { filePath: "five.txt", offset: 4, end_line: 2 }), /Invalid `end_line`/)
})

test("a wrong or narrow path is handled as meant", async () => {
  await assert.rejects(text("grep", { pattern: "kiwi", path: "src/utisl" }), /src\/utils/)
  assert.equal(await text("grep", { pattern: "kiwi", path: "src/big.go" }), "Found 1 matches\nsrc/big.go:\n  Line 1: kiwi")
  assert.deepEqual(hits(await text("grep", { pattern: "kiwi", path: "src/*.py" })), ["b.py:1", "b.py:2"])
})

test("advice names the tool's arguments, and leaves the caller's text alone", async () => {
  const advice = await text("grep", { pattern: "KIWI" })
  assert.match(advice, /`case_sensitive: false`/)
  assert.match(advice, /`no_ignore: true`/)
  assert.match(await text("glob", { pattern: "gen.js" }), /`follow_symlinks: true`/)
  assert.match(await text("grep", { pattern: "kiwi", max_filesize: "1K" }), /`max_filesize`/)
  await assert.rejects(text("grep", { pattern: "x", file_type: "noIgnore" }), /noIgnore/)
})
