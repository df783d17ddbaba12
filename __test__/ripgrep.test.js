// grep and glob against the real ripgrep. docs/library.md lists where they are meant to differ.
import assert from "node:assert/strict"
import { spawnSync } from "node:child_process"
import { test } from "node:test"

import { grep } from "../index.js"
import { corpus, regex } from "./support/corpus.js"
import { rg } from "./support/programs.js"
import { random } from "./support/random.js"
import { globbed, indexed } from "./support/search.js"
import { relative, tree } from "./support/tree.js"

const cwd = tree({
  ...corpus(1, 120),
  ".gitignore": "*.md\n!a/b/*.md\n/Z\n",
  "src/.gitignore": "deep/*.go\n",
  "src/.ignore": "!*.md\n",
  "a/.rgignore": "F*\n",
  ".git/info/exclude": "*1.txt\n",
  ".git/HEAD": "kiwi\n",
})
const byBytes = (a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b))

function ripgrep(...args) {
  const all = ["--no-config", "--hidden", "--path-separator=/", ...args, "--glob=!.git"]
  const { stdout, status, stderr } = spawnSync(rg, all, { cwd, encoding: "utf8", maxBuffer: 1 << 28, stdio: ["ignore"] })
  assert.notEqual(status, 2, stderr)
  return stdout.split("\n").slice(0, -1)
}

async function assertSameLines(pattern, options = {}, flags = []) {
  const { matches, totalIsExact } = await grep({ cwd, pattern, limit: 1e6, ...options })
  const names = new Map([...new Set(matches.map((m) => m.path))].map((path) => [path, relative(cwd, [path])[0]]))
  const ours = matches.flatMap((m) => m.text.split("\n").map((text, at) => `${names.get(m.path)}:${m.line + at}:${text}`))
  const file = (line) => line.slice(0, line.indexOf(":"))
  const theirs = group(ripgrep("-n", ...flags, "-e", pattern), file)
  const expected = [...theirs.keys()].sort(byBytes).flatMap((name) => theirs.get(name))
  assert.ok(totalIsExact)
  assert.equal(ours.join("\n"), expected.join("\n"), `${pattern} ${flags}`)
  return ours.length
}

function group(items, key) {
  const groups = new Map()
  for (const item of items) {
    if (!groups.has(key(item))) groups.set(key(item), [])
    groups.get(key(item)).push(item)
  }
  return groups
}

const OPTIONS = [
  ["kiwi", {}, []],
  ["kiwi", { case: "insensitive" }, ["-i"]],
  ["σοφός|école", { case: "smart" }, ["-S"]],
  ["Kiwi", { case: "smart" }, ["-S"]],
  ["load", { word: true }, ["-w"]],
  ["kiwi[0]", { literal: true }, ["-F"]],
  ["[a-z]", { invert: true }, ["-v"]],
  ["plum;$", {}, []],
  ["^\\s*$", { maxCountPerFile: 2 }, ["-m2"]],
  ["plum\\W*\\n\\s*kiwi", { multiline: true }, ["-U"]],
  ["TODO;.{1,3}[a-z]", { multiline: true, dotAll: true }, ["-U", "--multiline-dotall"]],
  ["load(?!User)", {}, ["-P"]],
  ["\\b(\\w{4,}) \\1\\b", {}, ["-P"]],
  ["kiwi", { pcre2: true, word: true }, ["-P", "-w"]],
  ["plum", { types: ["rust", "go"] }, ["-trust", "-tgo"]],
  ["plum", { excludeTypes: ["js"] }, ["-Tjs"]],
  ["plum", { globs: ["*.{js,ts}", "!a/b/**"] }, ["-g*.{js,ts}", "-g!a/b/**", "-g!a/**/F*"]],
  ["plum", { maxFileSize: 200 }, ["--max-filesize=200"]],
  ["plum", { noIgnore: true }, ["--no-ignore"]],
  ["plum", { hidden: false, paths: ["a"] }, ["--no-hidden", "a"]],
]

test("each option finds the lines that ripgrep does, scanning and indexed", async () => {
  for (const round of ["scanning", "indexed"]) {
    for (const [pattern, options, flags] of OPTIONS) {
      const found = await assertSameLines(pattern, { cache: round === "scanning" ? "off" : "auto", ...options }, flags)
      assert.ok(found > 0, `${pattern} ${flags} tests nothing`)
    }
    await indexed(cwd, ["auto"])
  }
})

test("random regexes find the lines that ripgrep does", async () => {
  const rng = random(2)
  for (let round = 0; round < 40; round++) {
    const insensitive = rng.chance(0.3)
    const options = { maxCountPerFile: 50, case: insensitive ? "insensitive" : "sensitive" }
    await assertSameLines(regex(rng), options, ["-m50", insensitive ? "-i" : "-s"])
  }
})

test("counts, columns and context equal ripgrep's", async () => {
  const { files } = await grep({ cwd, pattern: "kiwi", outputMode: "count", limit: 1000 })
  assert.deepEqual(files.map((f) => `${relative(cwd, [f.path])}:${f.count}`).sort(), ripgrep("-c", "kiwi").sort())

  const { matches } = await grep({ cwd, pattern: "^[ -~]*?\\Kplum\\W", before: 3, after: 2, limit: 1e5 })
  const columns = matches.map((m) => `${relative(cwd, [m.path])}:${m.line}:${m.column}:${m.text}`)
  assert.deepEqual(columns.sort(), ripgrep("-P", "--column", "^[ -~]*?\\Kplum\\W").sort())
  const shown = matches.flatMap((m) =>
    [...m.before, m.text, ...m.after].map((text, at) => `${relative(cwd, [m.path])}:${m.line - m.before.length + at}:${text}`),
  )
  const theirs = ripgrep("-Pn", "-B3", "-A2", "--no-context-separator", "--field-context-separator=:", "^[ -~]*?\\Kplum\\W")
  assert.ok(matches.length > 20)
  assert.deepEqual([...new Set(shown)].sort(), theirs.sort())
})

test("glob lists what ripgrep does, less the ignored files that its globs bring back", async () => {
  const all = ripgrep("--files")
  assert.deepEqual(await globbed(cwd, "*"), all.sort(byBytes))
  const globs = ["*.rs", "**/*.{js,ts}", "a/*", "a/**", "*/b/*.go", "**/deep/*", "f?.*", "[fF]1*", "[!f]*.ts", "é/*", "!*.js"]
  for (const pattern of globs) {
    const expected = ripgrep("--files", `-g${pattern}`).filter((file) => all.includes(file))
    assert.deepEqual(await globbed(cwd, pattern), expected.sort(byBytes), pattern)
  }
})
