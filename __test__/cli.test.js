// The command.
import assert from "node:assert/strict"
import { spawnSync } from "node:child_process"
import { test } from "node:test"
import { fileURLToPath } from "node:url"
import { fakeHost } from "./support/plugin.js"
import { PNG, project } from "./support/project.js"

const CLI = fileURLToPath(new URL("../bin/cli.js", import.meta.url))
const { directory } = project({ "src/main.rs": "// --force\nfn main() {}\n", "lib/a.js": "// fn main\nsend(1)\n", ".env": "fn main", "dot.png": PNG })
const cli = (...words) => spawnSync(process.execPath, [CLI, ...words], { cwd: directory, encoding: "utf8" })

test("the command prints what a model would see", async () => {
  const cases = [
    [["grep", "fn main", "src"], { pattern: "fn main", path: "src" }],
    [["grep", "fn main"], { pattern: "fn main" }],
    [["grep", "fn main", "src", "lib", "--output-mode", "count"], { pattern: "fn main", path: ["src", "lib"], output_mode: "count" }],
    [["grep", "-i", "MAIN", "-B", "1", "--include=*.rs"], { pattern: "main", before_context: 1, include: "*.rs" }],
    [["grep", "--case_sensitive", "false", "--pattern", "MAIN", "lib"], { pattern: "main", path: "lib" }],
    [["grep", "--fixed-strings", "--", "--force"], { pattern: "--force" }],
    [["grep", "main", "--globs", "*.rs", "--globs", "*.js"], { pattern: "main", globs: ["*.rs", "*.js"] }],
    [["glob", "*.rs"], { pattern: "*.rs" }],
    [["read", "src/main.rs", "--offset", "-1"], { filePath: "src/main.rs", offset: -1 }],
    [["ast_grep_search", "send($A)", "lib"], { pattern: "send($A)", paths: ["lib"] }],
    [["ast_grep_edit", "send($A)", "post($A)", "lib"], { pattern: "send($A)", rewrite: "post($A)", paths: ["lib"] }],
  ]
  const host = await fakeHost("v1", { directory })
  for (const [words, args] of cases) {
    const { stdout, stderr, status } = cli(...words)
    assert.deepEqual([stdout, stderr, status], [`${(await host.call(words[0], args)).output}\n`, "", 0])
    assert.match(stdout, /main\.rs|a\.js/)
  }
  assert.match(cli("--host", "v2", "read", "src/main.rs").stdout, /^Read file src\/main\.rs, lines 1-2\n/)
  assert.equal(cli("read", "dot.png").stdout, "Image read successfully\n[attached: image/png]\n")
})

test("--help lists the tools, and a tool's arguments", () => {
  assert.match(cli("--help").stdout, /\n {2}grep <pattern> \[path\.\.\.\]\n/)
  assert.match(cli("grep", "--help").stdout, /--output_mode <content\|files_with_matches\|count>/)
})

test("a mistake is one message on stderr and exit code 1", () => {
  const cases = [
    [["gerp", "x"], /no tool "gerp"/],
    [["grep"], /`pattern` is required/],
    [["grep", "x", "--limit"], /--limit needs a value/],
    [["read", "nope.txt"], /nope\.txt/],
    [["--host", "v3", "read"], /v1 or v2/],
  ]
  for (const [words, message] of cases) {
    const { stdout, stderr, status } = cli(...words)
    assert.deepEqual([stdout, status], ["", 1])
    assert.match(stderr, message)
    assert.doesNotMatch(stderr, /\n\s+at /)
  }
})
