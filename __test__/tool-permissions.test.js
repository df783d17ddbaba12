// The user's rules hold in every tool. hosts.test.js checks the asks against the real hosts.
import assert from "node:assert/strict"
import fs from "node:fs"
import path from "node:path"
import { describe, test } from "node:test"
import { fakeHost } from "./support/plugin.js"
import { project } from "./support/project.js"

const FILES = {
  ".env": "PASS=dummy\n",
  ".env.example": "PASS=\n",
  "src/a.txt": "PASS in source\n",
  "vault/key.txt": "PASS=vaulted\n",
  "notes.txt": { link: ".env" },
  "shortcut": { link: "vault" },
  "vault-alias.txt": { link: "src/a.txt" },
  docs: { link: "../outside" },
}
const BESIDE = { "n.txt": "PASS outside\n", ".env": "PASS=far\n", "deep/m.txt": "deep\n", onward: { link: "/usr" } }
const brief = (asks) => asks.map(({ permission, patterns }) => [permission, ...patterns])
const found = ({ output }) => [...output.matchAll(/^ {2}Line \d+: (.*)$/gm)].map(([, line]) => line)

for (const version of ["v1", "v2"]) {
  describe(version, () => {
    const { directory, outside, at } = project(FILES, BESIDE)
    const open = (settings) => fakeHost(version, { directory, ...settings })
    const grep = async (args, settings) => (await open(settings)).call("grep", { pattern: "PASS", ...args })
    const denyVault = { rules: [["read", "vault*", "deny"]] }

    test("a walk skips protected files, whatever the filter or mode", async () => {
      for (const args of [{}, { include: "*" }, { no_ignore: true }, { follow_symlinks: true }, { path: "." }]) {
        const result = await grep(args, denyVault)
        assert.deepEqual(found(result), ["PASS=", "PASS in source"], JSON.stringify(args))
        assert.match(result.output, /protected files/)
        assert.deepEqual(brief(result.asks), [["grep", "PASS"]])
      }
      for (const args of [{ include: ".env" }, { include: "vault/**" }, { path: "vault" }, { path: "shortcut" }, { path: "vault/*.txt" }]) {
        assert.deepEqual(found(await grep(args, denyVault)), [], JSON.stringify(args))
      }
      assert.match((await grep({ output_mode: "count" }, denyVault)).output, /^Found 2 matches in 2 files/)
    })

    test("glob lists a file that may be asked for, and not one that is denied", async () => {
      const { output, asks } = await (await open(denyVault)).call("glob", { pattern: "{.env,key.txt}" })
      assert.ok(output.startsWith(`${at(".env")}\n\n(1 protected file skipped`), output)
      assert.equal(asks.length, 1)
    })

    test("no hint depends on protected content", async () => {
      const said = async (pattern) => (await grep({ pattern }, denyVault)).output
      assert.equal(await said("DUMMY"), await said("ABSENT"))
      assert.equal(await said("vaulted"), await said("absent"))
    })

    test("naming a protected file raises the read ask, and opens only that file", async () => {
      const result = await grep({ path: [".env", "."] }, denyVault)
      assert.deepEqual(brief(result.prompts), [["read", ".env"]])
      assert.deepEqual(found(result), ["PASS=dummy", "PASS=", "PASS in source"])
      await assert.rejects(grep({ path: at("src/../vault/key.txt") }, denyVault), /denied: read/)
      assert.deepEqual(brief((await grep({ path: "src/a.txt" })).prompts), [])
    })

    test("read rules apply to a link and to its target", async () => {
      const host = await open(denyVault)
      for (const [tool, args] of [["read", {}], ["grep", { pattern: "PASS" }]]) {
        assert.deepEqual(brief((await host.call(tool, { ...args, path: "notes.txt" })).prompts), [["read", "notes.txt", ".env"]])
        await assert.rejects(host.call(tool, { ...args, path: "shortcut/key.txt" }), /denied: read/)
        await assert.rejects(host.call(tool, { ...args, path: "vault-alias.txt" }), /denied: read/)
      }
    })

    test("the ask names the look-alike file that is opened", async () => {
      const host = await fakeHost(version, { ...project({ "my\u00a0keys.txt": "x" }), rules: [["read", "my\u00a0keys.txt", "deny"]] })
      await assert.rejects(host.call("read", { path: "my keys.txt" }), /denied: read/)
    })

    test("a catch-all ask is one ask for the search path, and other rules still exclude", async () => {
      const rules = [["read", "*", "ask"], ["read", "vault/*", "deny"]]
      const result = await grep({}, { rules })
      assert.deepEqual(brief(result.prompts), [["read", "."]])
      assert.deepEqual(found(result), ["PASS=", "PASS in source"])
      assert.deepEqual(brief((await grep({ path: "src", include: "./a.txt" }, { rules })).prompts), [["read", "src"]])
    })

    test("a catch-all deny leaves only what a later rule allows, and a catch-all allow lifts the default", async () => {
      assert.deepEqual(found(await grep({}, { rules: [["re*", "*", "deny"], ["read", "src/*", "allow"]] })), ["PASS in source"])
      assert.ok(found(await grep({}, { rules: [["read", "*", "allow"]] })).includes("PASS=dummy"))
    })

    test("a search is refused when the rules cannot be learned", async () => {
      const broken = { client: { app: { agents: async () => ({ error: { name: "down" } }) } }, ctx: { agent: { get: () => Promise.reject(new Error("down")) } } }
      await assert.rejects(grep({}, broken), /Refused: cannot learn.*down/)
      const noSession = { client: { session: { get: async () => ({}) } }, ctx: { session: { get: async () => undefined } } }
      await assert.rejects(grep({}, noSession), /Refused: cannot learn/)
    })

    test("a rejection propagates unchanged", async () => {
      const rejection = { _tag: "Permission.DeclinedError" }
      await assert.rejects(grep({ path: ".env" }, { onAsk: () => Promise.reject(rejection) }), (error) => error === rejection)
    })

    test("every way out of the project asks for the real folder", async () => {
      const host = await open()
      const calls = [
        ["read", { path: "docs/n.txt" }],
        ["read", { path: "docs" }],
        ["read", { path: "../outside/n.txt" }],
        ["glob", { pattern: `${outside}/*.txt` }],
        ["glob", { pattern: "docs/*.txt" }],
        ["glob", { pattern: "*.none,docs" }],
        ["glob", { pattern: "*.{a,b},../outside/*.txt" }],
        ["glob", { pattern: "*[{].none,../outside/*.txt" }],
        ["glob", { pattern: "../../outside/*.txt", path: "src" }],
        ["grep", { pattern: "PASS", include: "../outside/*.txt" }],
        ["grep", { pattern: "PASS", path: "docs/*.txt" }],
        ["grep", { pattern: "PASS", path: ["src", "docs"] }],
      ]
      for (const [tool, args] of calls) {
        const { prompts, output } = await host.call(tool, args)
        assert.deepEqual(brief(prompts), [["external_directory", `${outside}/*`]], JSON.stringify(args))
        assert.match(output, /n\.txt/)
      }
      assert.deepEqual(found(await grep({ path: outside })), ["PASS outside"])
    })

    test("a search's own ask and the one for an outside folder come in the built-in's order", async () => {
      const host = await open()
      for (const [tool, args] of [["glob", { pattern: "docs/*.txt" }], ["grep", { pattern: "PASS", path: "docs" }]]) {
        const order = (await host.call(tool, args)).asks.map(({ permission }) => permission)
        assert.deepEqual(order, version === "v1" ? [tool, "external_directory"] : ["external_directory", tool])
      }
    })

    test("approving a folder does not open a subfolder that has a stricter rule", async () => {
      const deep = (action) => ({ rules: [["external_directory", `${outside}/deep/*`, action]] })
      const args = { pattern: "deep|outside", path: outside }
      assert.deepEqual(found(await grep(args)), ["deep", "PASS outside"])
      for (const action of ["ask", "deny"]) assert.deepEqual(found(await grep(args, deep(action))), ["PASS outside"])
      assert.deepEqual(found(await grep({ ...args, path: "docs" }, deep("deny"))), ["PASS outside"])
      assert.deepEqual(found(await grep({ ...args, path: "docs/deep" }, deep("ask"))), ["deep"])
      assert.doesNotMatch((await (await open(deep("deny"))).call("glob", { pattern: "*", path: outside })).output, /m\.txt/)
    })

    test("a missing path behind a link is asked for before any name is suggested", async () => {
      const host = await open({ rules: [["external_directory", "*", "deny"]] })
      await assert.rejects(host.call("read", { path: "docs/n.tx" }), /denied: external_directory/)
      await assert.rejects(host.call("glob", { pattern: "*", path: "docs/dee" }), /denied: external_directory/)
    })

    test("a walk never follows a link out of the approved folders", async () => {
      const host = await open()
      const inside = await host.call("glob", { pattern: "*.txt", follow_symlinks: true })
      assert.deepEqual(inside.prompts, [])
      assert.doesNotMatch(inside.output, /n\.txt/)
      const beyond = await host.call("glob", { pattern: "*", path: outside, follow_symlinks: true })
      assert.doesNotMatch(beyond.output, /onward\/\w/)
      assert.match(beyond.output, /onward/)
    })

    test("a link that is changed during a prompt is asked for again", async () => {
      const own = project({ link: { link: "../outside/a/f" } }, { "a/f": "first", "b/f": "second" })
      const onAsk = () => {
        fs.rmSync(own.at("link"))
        fs.symlinkSync("../outside/b/f", own.at("link"))
      }
      const { prompts } = await (await open({ ...own, onAsk })).call("read", { path: "link" })
      assert.deepEqual(brief(prompts), ["a", "b"].map((folder) => ["external_directory", `${own.outside}/${folder}/*`]))
    })

    test("a project opened through a link is inside itself, and its rules hold", async () => {
      const alias = path.join(path.dirname(directory), `alias-${version}`)
      fs.symlinkSync(directory, alias)
      const host = await open({ directory: alias, ...denyVault })
      assert.deepEqual(brief((await host.call("read", { path: "src/a.txt" })).asks), [["read", "src/a.txt"]])
      await assert.rejects(host.call("read", { path: "shortcut/key.txt" }), /denied: read/)
      for (const args of [{}, { follow_symlinks: true }, { path: directory }, { path: ["shortcut", "src"] }]) {
        const result = await host.call("grep", { pattern: "PASS.", ...args })
        assert.deepEqual(found(result).filter((line) => line !== "PASS="), ["PASS in source"], JSON.stringify(args))
      }
    })

    test("from a subfolder, rules are relative to the host's own base", async () => {
      const rule = version === "v1" ? "vault/*" : "../vault/*"
      const host = await open({ directory: at("src"), worktree: directory, rules: [["read", rule, "deny"]] })
      const result = await host.call("grep", { pattern: "PASS", path: ".." })
      assert.deepEqual([found(result), result.prompts], [["PASS=", "PASS in source"], []])
      await assert.rejects(host.call("read", { path: "../vault/key.txt" }), /denied: read/)
    })

    test("a rule for an outside file holds in the host's spelling", async () => {
      const rule = version === "v1" ? "../outside/n.*" : `${outside}/n.*`
      const settings = { rules: [["read", rule, "deny"]] }
      for (const path of [outside, "docs"]) assert.deepEqual(found(await grep({ path }, settings)), [])
      await assert.rejects(grep({ path: "docs/n.txt" }, settings), /denied: read/)
    })

    test("a rule that names a new tool holds", async () => {
      const search = async (action) => (await open({ rules: [["ast_grep_*", "*", action]] })).call("ast_grep_search", { pattern: "f($A)" })
      assert.deepEqual(brief((await search("ask")).prompts), [["ast_grep_search", "*"]])
      await assert.rejects(search("deny"), /denied: ast_grep_search/)
    })
  })
}

test("v1 asks the host for rules once, and follows a session's changes", async () => {
  let lookUps = 0
  const rules = [{ permission: "*", pattern: "*", action: "allow" }]
  const reply = (data) => async () => (lookUps++, { data })
  const client = { app: { agents: reply([{ name: "build", permission: rules }]) }, session: { get: reply({}) } }
  const host = await fakeHost("v1", { ...project({ "a.txt": "PASS\n" }), client })
  for (let round = 0; round < 3; round++) assert.deepEqual(found(await host.call("grep", { pattern: "PASS" })), ["PASS"])
  const info = { id: "session", permission: [{ permission: "read", pattern: "a.txt", action: "deny" }] }
  await host.hooks.event({ event: { type: "session.updated", properties: { info } } })
  assert.deepEqual(found(await host.call("grep", { pattern: "PASS" })), [])
  assert.equal(lookUps, 2)
  await assert.rejects(host.call("grep", { pattern: "PASS" }, { agent: "unheard-of" }), /Refused/)
})

test("v1's agent defaults never override a rule that the user wrote", async () => {
  const { directory } = project({})
  async function agents(config) {
    await fakeHost("v1", { directory, config })
    return [config.agent?.explore?.permission, config.agent?.plan?.permission]
  }
  const [explore, plan] = [{ ast_grep_search: "allow", "web-search": "allow" }, { ast_grep_edit: "deny" }]
  assert.deepEqual(await agents({}), [explore, plan])
  assert.deepEqual(await agents({ permission: { "ast_*": "ask" } }), [{ "web-search": "allow" }, undefined])
  assert.deepEqual(await agents({ permission: { "*": "deny" } }), [undefined, undefined])
  assert.deepEqual(await agents({ tools: { "web-search": false } }), [{ ast_grep_search: "allow" }, plan])
  const written = { explore: { permission: { ast_grep_search: "deny" } }, plan: { permission: { edit: "allow" } } }
  assert.deepEqual(await agents({ agent: written }), [{ ...explore, ast_grep_search: "deny" }, { edit: "allow" }])
})
