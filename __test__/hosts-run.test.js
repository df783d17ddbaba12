// Whole runs of both real hosts: options, a missing addon and the exit.
import assert from "node:assert/strict"
import fs from "node:fs"
import path from "node:path"
import { describe, test } from "node:test"
import { HOSTS, PACKAGE, runHost, startHost } from "./support/host.js"
import { lines, project, size } from "./support/project.js"
import { tree } from "./support/tree.js"

const REMEDY = /native binary for \S+ is missing or cannot be loaded\. Reinstall opencode-native-tools/g

function packageWithoutAddon() {
  const copy = tree()
  for (const name of ["package.json", "index.js", "native.js", "binding.cjs", "plugin"]) {
    fs.cpSync(path.join(PACKAGE, name), path.join(copy, name), { recursive: true })
  }
  return copy
}

for (const version of HOSTS) {
  describe(`OpenCode ${version}`, () => {
    const many = Array.from({ length: 200 }, (_, index) => [`src/file-${index}.ts`, "kiwi\n"])
    const { directory } = project({ "big.txt": lines(500), "wide.txt": "x".repeat(9000), ...Object.fromEntries(many) })
    const file = version === "v1" ? "filePath" : "path"

    test("a full page keeps its footer under a small budget, and the run exits cleanly", async () => {
      const tool_output = { max_lines: 30, max_bytes: 1500 }
      const calls = [
        { tool: "read", args: { [file]: "big.txt" } },
        { tool: "read", args: { [file]: "wide.txt" } },
        { tool: "read", args: { [file]: "src" } },
        { tool: "grep", args: { pattern: "kiwi" } },
        { tool: "glob", args: { pattern: "*.ts" } },
      ]
      const options = { tools: ["glob", "grep", "read"], ...(version === "v2" && { tool_output }) }
      const run = await runHost(version, { directory, calls, config: { tool_output }, options })
      for (const { text } of run.results) {
        assert.ok(size(text).lines <= 30 && size(text).bytes <= 1500, text)
        assert.ok(size(text).lines >= 25 || size(text).bytes >= 1200, text)
        assert.match(text, /(to continue\.\)(\n<\/\w+>)?|Continue reading with offset: [^\n]+\])$/)
      }
      assert.equal(run.tools.ast_grep_search, undefined)
      assert.deepEqual([run.code, run.signal, run.stderr, run.stray], [0, null, "", []])
    })

    test("without the addon the built-ins stay", async () => {
      const plugin = packageWithoutAddon()
      const calls = [{ tool: "grep", args: { pattern: "line 500" } }]
      const run = await runHost(version, { directory, plugin, calls })
      assert.match(run.results[0].text, /Line 500: line 500/)
      assert.equal(run.tools.grep.parameters.properties.output_mode, undefined)
      assert.equal(run.code, 0)
      // v2 runs plugins in a server process, which has no way to the terminal of `run`.
      if (version === "v1") assert.equal((run.stdout + run.stderr).match(REMEDY)?.length, 1, run.stderr)
    })

    test("a user interface is told the remedy for a missing addon once", async (t) => {
      const host = await startHost(version, { directory, plugin: packageWithoutAddon() })
      t.after(host.stop)
      const events = version === "v1" && (await host.events())
      await host.session([{ tool: "glob", args: { pattern: "big.txt" } }])
      await host.session([])
      const shown = events ? events.filter(({ type }) => type === "tui.toast.show") : await host.api("GET", "/api/plugin")
      assert.equal(JSON.stringify(shown).match(REMEDY)?.length, 1)
    })
  })
}
