// Nested instruction files, which each host's read tool attaches.
import assert from "node:assert/strict"
import { test } from "node:test"
import { fakeHost } from "./support/plugin.js"
import { lines, project, size } from "./support/project.js"

const { directory, at } = project(
  {
    "AGENTS.md": "root",
    "a/AGENTS.md": "outer",
    "a/CLAUDE.md": "shadowed",
    "a/b/CLAUDE.md": "inner",
    "a/b/c/AGENTS.md": "",
    "a/b/c/x.txt": lines(3000),
    "huge/AGENTS.md": lines(9000),
    "huge/x.txt": "x",
    "leak/AGENTS.md": { link: "../.env" },
    "leak/far/AGENTS.md": { link: "../../../outside/rules.md" },
    "leak/far/x.txt": "x",
    ".env": "PASS=dummy",
  },
  { "rules.md": "from outside" },
)
const loaded = async (host, path, context) => (await host.call("read", { path }, context)).metadata.loaded ?? []
const [inner, outer] = [at("a/b/CLAUDE.md"), at("a/AGENTS.md")]

test("v1 appends the first instruction file of each folder, nearest first, within the budget", async () => {
  const { output } = await (await fakeHost("v1", { directory })).call("read", { filePath: "a/b/c/x.txt" })
  const reminder = `<system-reminder>\nInstructions from: ${inner}\ninner\n\nInstructions from: ${outer}\nouter\n</system-reminder>`
  assert.ok(output.endsWith(`to continue.)\n</content>\n\n${reminder}`), output.slice(-400))
  assert.ok(size(output).lines <= 2000)
})

test("v1 leaves out what the model has already been given", async () => {
  const host = await fakeHost("v1", { directory })
  const earlier = (time) => [{ parts: [{ type: "tool", tool: "read", state: { status: "completed", time, metadata: { loaded: [outer] } } }] }]
  assert.deepEqual(await loaded(host, "a/b/c/x.txt", { messages: earlier({}) }), [inner])
  assert.deepEqual(await loaded(host, "a/b/c/x.txt", { messages: earlier({ compacted: 1 }) }), [inner, outer])
  assert.deepEqual(await loaded(host, "a/b/CLAUDE.md"), [outer])
  assert.deepEqual(await loaded(host, "a/b"), [])
  for (const glob of ["*/AGENTS.md", outer]) {
    assert.deepEqual(await loaded(await fakeHost("v1", { directory, config: { instructions: [glob] } }), "a/b/c/x.txt"), [inner])
  }
})

test("v1 honours the switch that turns CLAUDE.md off", async (t) => {
  process.env.OPENCODE_DISABLE_CLAUDE_CODE = "1"
  t.after(() => delete process.env.OPENCODE_DISABLE_CLAUDE_CODE)
  assert.deepEqual(await loaded(await fakeHost("v1", { directory }), "a/b/c/x.txt"), [outer])
})

test("v1 points to a file that is too long to attach", async () => {
  const { output } = await (await fakeHost("v1", { directory })).call("read", { filePath: "huge/x.txt" })
  assert.match(output, /1: x\n[^]*huge.AGENTS\.md\n\(Too long to attach\. Read this file/)
})

test("v2 sends AGENTS.md as a message of its own, once, also for a folder", async () => {
  const host = await fakeHost("v2", { directory })
  assert.deepEqual([await loaded(host, "a"), await loaded(host, "a/b/c/x.txt")], [[outer], []])
  const metadata = { instruction: { paths: [outer] } }
  const message = { text: `Instructions from: ${outer}\nouter`, description: "Loaded a/AGENTS.md", metadata }
  assert.deepEqual(host.messages, [{ type: "synthetic", sessionID: "session", resume: false, ...message }])
})

test("an instruction file is no way round the read rules or out of the project", async () => {
  for (const version of ["v1", "v2"]) {
    assert.deepEqual(await loaded(await fakeHost(version, { directory }), "leak/far/x.txt"), [])
    assert.deepEqual(await loaded(await fakeHost(version, { directory, rules: [["read", "*.md", "deny"]] }), "a/b/c/x.txt"), [])
  }
})
