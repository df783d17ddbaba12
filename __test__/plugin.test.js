// Loading the plugin, its options, and what it tells the model on every turn.
import assert from "node:assert/strict"
import { execFileSync } from "node:child_process"
import { test } from "node:test"
import plugin from "../plugin/index.js"
import { fakeHost } from "./support/plugin.js"
import { project } from "./support/project.js"

const { directory } = project({ "a.txt": "kiwi\n" })
const ids = async (version, options) => Object.keys((await fakeHost(version, { directory, options })).tools)

test("all six definitions together stay under 9,000 characters", async () => {
  for (const [version, web] of [["v1", "web-search"], ["v2", "websearch"]]) {
    const { tools } = await fakeHost(version, { directory })
    assert.deepEqual(Object.keys(tools), ["glob", "grep", "read", "ast_grep_search", "ast_grep_edit", web])
    const sent = Object.entries(tools).map(([name, tool]) => ({ type: "function", function: { name, ...tool } }))
    assert.ok(JSON.stringify(sent).length < 9000, `${JSON.stringify(sent).length} characters`)
    assert.deepEqual(tools.read.parameters.required, [version === "v1" ? "filePath" : "path"])
    assert.doesNotMatch(JSON.stringify(sent), /undefined|"null"/)
  }
})

test("the tools option takes a list or switches", async () => {
  for (const version of ["v1", "v2"]) {
    assert.deepEqual(await ids(version, { tools: ["read", "grep"] }), ["grep", "read"])
    assert.deepEqual(await ids(version, { tools: [] }), [])
    const switches = { read: false, glob: true, ast_grep_edit: false, "web-search": false }
    assert.deepEqual(await ids(version, { tools: switches }), ["glob", "grep", "ast_grep_search"])
  }
})

test("a wrong option registers nothing, and says what is right", async () => {
  const cases = [
    [{ tools: ["gerp"] }, /no tool "gerp"\. The tools are: glob, grep/],
    [{ tools: "grep" }, /Invalid option `tools`/],
    [{ cache: "fast" }, /expected "auto", "stat" or "off"/],
    [{ cache_size: "lots" }, /Invalid option `cache_size`/],
    [{ budget: 5 }, /Unknown option `budget`\. The options are: tools, tool_output, cache, cache_size/],
  ]
  for (const [options, message] of cases) {
    await assert.rejects(ids("v2", options), message)
    const toasts = []
    const client = { tui: { showToast: async ({ body }) => toasts.push(body.message) } }
    assert.deepEqual((await fakeHost("v1", { directory, options, client })).tools, {})
    assert.equal(toasts.length, 1)
    assert.match(toasts[0], message)
  }
})

test("setup does nothing with the reduced context that v1 gives it", async () => {
  assert.equal(await plugin.setup({ options: { tools: "wrong" } }), undefined)
})

test("v1 leaves the definition of a tool that another plugin put in our place", async () => {
  const output = { description: "Another grep." }
  await (await fakeHost("v1", { directory })).hooks["tool.definition"]({ toolID: "grep" }, output)
  assert.deepEqual(output, { description: "Another grep." })
})

/** Runs the body of a module in a new process and returns what it prints. */
function inNewProcess(body) {
  const url = (file) => JSON.stringify(new URL(file, import.meta.url).href)
  const head = `import fs from "node:fs"; import plugin from ${url("../plugin/index.js")}; import { fakeHost } from ${url("./support/plugin.js")}`
  return execFileSync(process.execPath, ["--input-type=module", "-e", `${head}\n${body}`], { cwd: directory, encoding: "utf8" }).trim()
}

test("v1 loads the addon only when the host asks for the tools", () => {
  const printed = inNewProcess(`
    const loaded = () => process.report.getReport().sharedObjects.some((file) => file.endsWith(".node"))
    const hooks = await plugin.server({ client: {}, directory: process.cwd() })
    await hooks.config({})
    console.log(loaded(), "grep" in hooks.tool, loaded())`)
  assert.equal(printed, "false true true")
})

test("the cache options reach the engines", { skip: process.platform !== "linux" }, () => {
  const watches = (options) =>
    inNewProcess(`
      const host = await fakeHost("v2", { directory: process.cwd(), options: ${JSON.stringify(options)} })
      for (let round = 0; round < 5; round++) await host.call("grep", { pattern: "kiwi" })
      const info = (fd) => (fs.existsSync("/proc/self/fdinfo/" + fd) ? fs.readFileSync("/proc/self/fdinfo/" + fd, "utf8") : "")
      console.log(fs.readdirSync("/proc/self/fd").some((fd) => info(fd).includes("inotify wd")))`)
  assert.deepEqual([{ cache: "stat" }, { cache: "off" }, { cache_size: 0 }].map(watches), ["false", "false", "false"])
  assert.equal(watches({}), "true")
})

test("an abort rejects with the signal's reason", async () => {
  for (const version of ["v1", "v2"]) {
    const stop = new AbortController()
    const host = await fakeHost(version, { directory, rules: [["grep", "*", "ask"]], onAsk: () => stop.abort(new Error("stopped")) })
    await assert.rejects(host.call("grep", { pattern: "kiwi" }, { signal: stop.signal }), /stopped/)
  }
})
