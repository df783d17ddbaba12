// The plugin inside both real hosts, driven by a scripted model.
import assert from "node:assert/strict"
import fs from "node:fs"
import path from "node:path"
import { after, before, describe, test } from "node:test"
import { setTimeout as sleep } from "node:timers/promises"
import { HOSTS, startHost } from "./support/host.js"
import { PDF, PNG, lines, project } from "./support/project.js"

const FILES = {
  "src/a.ts": "const kiwi = 1\nconst plum = 2\n",
  "src/deep/b.ts": "export {}\n",
  "empty.txt": "",
  "long.txt": lines(30),
  ".env": "DB_PASS=dummy\n",
  ".env.example": "DB_PASS=\n",
  "vault/key.txt": "DB_PASS=vaulted\n",
  "dot.png": PNG,
  "paper.pdf": PDF,
  "pkg/AGENTS.md": "Package rule.\n",
  "pkg/lib/AGENTS.md": "Library rule.\n",
  "pkg/lib/x.ts": "x\n",
  "pkg/lib/y.ts": "y\n",
  "pkg/z.ts": "z\n",
  docs: { link: "../outside" },
}
const occurrences = (text, part) => text.split(part).length - 1
const raised = (result) => result.asks.map(({ permission, patterns }) => [permission, ...patterns])

for (const version of HOSTS) {
  describe(`OpenCode ${version}`, () => {
    const { directory, outside, at } = project(FILES, { "n.txt": "kiwi outside\n" })
    const read = (file, more) => ({ tool: "read", args: { [version === "v1" ? "filePath" : "path"]: file, ...more } })
    const grep = (pattern, more) => ({ tool: "grep", args: { pattern, ...more } })
    const glob = (pattern, more) => ({ tool: "glob", args: { pattern, ...more } })
    const askOutside = ["external_directory", "*", "ask"]
    const denied = version === "v1" ? /prevents you from using this specific tool call/ : /Permission denied/
    let host
    before(async () => (host = await startHost(version, { directory, options: { cache: "off" } })))
    after(async () => assert.deepEqual((await host.stop()).stray, []))

    test("our glob, grep and read answer, with arguments that the built-ins lack", async () => {
      const { results, tools } = await host.session([
        glob("*.ts", { path: "src", sort_by: "path", max_results: "1" }),
        grep("kiwi(?= =)", { "-A": 1, colour: "red" }),
        { tool: "read", args: { file_path: "long.txt", offset: "-1" } },
      ])
      assert.deepEqual(tools.grep.parameters.required, ["pattern"])
      assert.ok(tools.grep.parameters.properties.output_mode)
      assert.ok(results[0].text.startsWith(`${at("src/a.ts")}\n\n`))
      assert.ok(results[0].text.endsWith("(Showing files 1-1 of 2. Use offset=1 to continue.)"))
      assert.deepEqual(results[0].metadata, { count: 1, truncated: true })
      assert.match(results[1].text, /^Found 1 matches\n.*a\.ts:\n {2}Line 1: const kiwi = 1\n {2}Line 2- const plum = 2\n/)
      assert.match(results[1].text, /Ignored unknown argument `colour`/)
      assert.match(results[2].text, /\n30: line 30(\n|$)/)
      assert.deepEqual(results.flatMap(raised), [])
    })

    test("asks, text, titles and metadata equal the built-in tools'", async () => {
      const calls = [
        read("src/a.ts"),
        read(at("long.txt"), { offset: 29 }),
        read("empty.txt"),
        read("src/deep"),
        read("dot.png"),
        read(path.join(outside, "n.txt")),
        glob("a.*", { path: "src" }),
        glob("*.txt", { path: outside }),
        grep("plum", { path: "src", include: "*.ts" }),
        // v1 cannot list an ask of its own grep that lacks `include`.
        grep("kiwi", { path: outside, include: "*" }),
      ]
      const rules = [askOutside, ["grep", "*", "ask"], ["glob", "*", "ask"], ["read", "?*", "ask"]]
      const builtin = await startHost(version, { directory, plugin: null })
      const theirs = await builtin.session(calls, { rules }).finally(builtin.stop)
      const ours = await host.session(calls.slice(0, 8), { rules })
      ours.results.push(...(await host.session(calls.slice(8), { rules: rules.slice(0, 3) })).results)
      // The built-in grep keeps each line's end, and the built-in read has a blank line for an empty file.
      const drawn = ({ text, asks, metadata, state }) => ({ text: text.replace(/\n+/g, "\n").trimEnd(), asks, metadata, title: state.title })
      assert.deepEqual(ours.results.map(drawn), theirs.results.map(drawn))
      assert.ok(ours.results.every(({ asks, status }) => asks.length > 0 && status === "completed"))
    })

    test("a deny rule stops every tool, and a session's new rule holds at once", async () => {
      const first = await host.session([grep("DB_PASS")])
      assert.match(first.results[0].text, /vaulted/)
      const rules = [["read", "vault/*", "deny"], ["grep", "plum", "deny"], ["glob", "*.ts", "deny"]]
      const calls = [grep("DB_PASS"), read("vault/key.txt"), grep("DB_PASS", { path: "vault/key.txt" }), grep("plum"), glob("*.ts")]
      const { results } = await host.session(calls, { id: first.id, rules })
      assert.match(results[0].text, /^Found 1 matches\n.*\.env\.example:\n[^]*protected/)
      for (const { text, status } of results.slice(1)) assert.deepEqual([status, denied.test(text)], ["error", true], text)
      assert.doesNotMatch(results.map(({ text }) => text).join(), /vaulted|dummy/)
    })

    test("a walk skips .env, and naming it raises the read ask", async () => {
      const { results } = await host.session([grep("dummy", { include: "*" }), grep("DB_PASS", { path: ".env" })])
      assert.match(results[0].text, /^No (files|matches) found\n[^]*1 protected file/)
      assert.deepEqual(results.map(raised), [[], [["read", ".env"]]])
      assert.match(results[1].text, /Line 1: DB_PASS=dummy/)
    })

    test("a rejection with a message reaches the model, and a plain one ends the turn", async () => {
      const answers = [{ reject: "Use the example file." }, "reject"]
      const { results } = await host.session([read(".env"), grep("DB", { path: ".env" }), glob("*")], { onAsk: () => answers.shift() })
      assert.match(results[0].text, /Use the example file\./)
      assert.deepEqual(results.map(({ status }) => status), ["error", "error", undefined])
    })

    test("a link or glob that leads outside asks for the real folder, and a walk does not follow it", async () => {
      const calls = [read("docs/n.txt"), grep("kiwi", { path: "docs" }), glob("../outside/*.txt"), grep("outside", { follow_symlinks: true })]
      const { results } = await host.session(calls, { rules: [askOutside] })
      const ask = [["external_directory", `${outside}/*`]]
      assert.deepEqual(results.map(raised), [ask, ask, ask, []])
      for (const { text } of results.slice(0, 3)) assert.match(text, /n\.txt/)
      assert.match(results[3].text, /^No (files|matches) found\n[^]*docs/)

      const refused = await host.session(calls.slice(0, 3), { rules: [["external_directory", "*", "deny"]] })
      for (const { text } of refused.results) assert.match(text, denied)
    })

    test("an image and a PDF reach the model", async () => {
      const { requests } = await host.session([read("dot.png"), read("paper.pdf")])
      const sent = JSON.stringify(requests.at(-1))
      assert.ok(sent.includes(`data:image/png;base64,${PNG.toString("base64")}`))
      assert.ok(sent.includes(`data:application/pdf;base64,${btoa(PDF)}`))
    })

    test("nested instructions are attached once each, also by parallel reads", async () => {
      const turns = [read("pkg/lib/missing.ts"), [read("pkg/lib/x.ts"), read("pkg/lib/y.ts")], read("pkg/z.ts"), read("pkg/lib/x.ts")]
      const { requests, results } = await host.session(turns)
      const sent = JSON.stringify(requests.at(-1))
      for (const file of ["pkg/AGENTS.md", "pkg/lib/AGENTS.md"]) {
        assert.equal(occurrences(sent, JSON.stringify(`Instructions from: ${at(file)}\n${FILES[file]}`).slice(1, -1)), 1)
      }
      assert.deepEqual(results.flatMap(({ metadata }) => metadata?.loaded ?? []), [at("pkg/lib/AGENTS.md"), at("pkg/AGENTS.md")])
    })

    test("two projects in one process keep their own files and rules", async () => {
      const rules = version === "v1" ? { permission: { read: { "src/*": "deny" } } } : { permissions: [{ action: "read", resource: "src/*", effect: "deny" }] }
      const other = project({ "b.txt": "const kiwi = 9\n", "src/a.ts": "const kiwi = 8\n", "opencode.json": JSON.stringify(rules) })
      const calls = [grep("kiwi = \\d"), read("b.txt")]
      const [here, there] = await Promise.all([host.session(calls), host.session(calls, { directory: other.directory })])
      assert.deepEqual([here, there].map(({ results }) => results[0].text.match(/kiwi = \d/g)), [["kiwi = 1"], ["kiwi = 9"]])
      assert.deepEqual([here, there].map(({ results }) => results[1].status), ["error", "completed"])
    })

    if (version === "v2") {
      test("a policy holds for a file that a search names", async () => {
        const policies = [{ action: "tool.use", resource: "read:a.txt", effect: "deny" }]
        const own = project({ "a.txt": "kiwi\n", "opencode.json": JSON.stringify({ policies }) })
        const { results } = await host.session([read("a.txt"), grep("kiwi", { path: "a.txt" })], { directory: own.directory })
        for (const { text } of results) assert.match(text, /Blocked by configuration policy/)
      })
    }

    test("explore keeps the read-only tools, and plan cannot edit", async () => {
      const config = version === "v1" ? { agent: { explore: { mode: "all" } } } : { agents: { explore: { mode: "all" } } }
      const own = project({ "a.js": "send(1)\n", ".env": "send(2)\n", "opencode.json": JSON.stringify(config) })
      const explore = await host.session([grep("send"), { tool: "ast_grep_search", args: { pattern: "send($A)" } }], { agent: "explore", directory: own.directory })
      const ours = ["ast_grep_edit", "ast_grep_search", "glob", "grep", "read", version === "v1" ? "web-search" : "websearch"]
      assert.deepEqual(ours.filter((id) => !explore.tools[id]), ["ast_grep_edit"])
      // v1 gives explore a catch-all read rule, so its own read tool opens .env with no prompt too.
      const readable = version === "v1" ? ["send(2)", "send(1)"] : ["send(1)"]
      assert.deepEqual(explore.results.map(({ text }) => text.match(/send\(\d\)/g)), [readable, ["send(1)"]])

      const edit = { tool: "ast_grep_edit", args: { pattern: "send($A)", rewrite: "post($A)", apply: true } }
      const plan = await host.session([edit], { agent: "plan", directory: own.directory })
      assert.match(plan.results[0].text, version === "v1" ? /unavailable tool 'ast_grep_edit'/ : denied)
      assert.equal(fs.readFileSync(own.at("a.js"), "utf8"), "send(1)\n")
    })

    test("cancelling a running search stops its threads", { skip: process.platform !== "linux" }, async () => {
      // 80 GB to scan, in 8 MB of disk: the search would run to its deadline.
      const slow = project({ "0.txt": lines(200_000, (number) => `some words and a number ${number} and more`) })
      for (let copy = 1; copy < 10_000; copy++) fs.linkSync(slow.at("0.txt"), slow.at(`${copy}.txt`))
      const busy = () =>
        fs.readdirSync(`/proc/${host.pid}/task`).some((thread) => {
          try {
            return fs.readFileSync(`/proc/${host.pid}/task/${thread}/stat`, "utf8").includes("(native-tools) R")
          } catch {
            return false // The thread has ended.
          }
        })
      async function until(state) {
        for (let streak = 0, tries = 0; streak < 10; await sleep(20)) {
          streak = busy() === state ? streak + 1 : 0
          assert.ok(++tries < 1500, state ? "the search never started" : "the search kept running")
        }
      }
      const during = async ({ interrupt }) => {
        await until(true)
        await interrupt()
        await until(false)
      }
      const { results } = await host.session([grep("[a-z]{9}\\s\\d{9}", { timeout_ms: 600_000 })], { directory: slow.directory, during })
      assert.equal(results[0].status, "error")
      assert.match((await host.session([grep("plum")])).results[0].text, /^Found 1 matches/)
    })
  })
}
