// ast_grep_search and ast_grep_edit as a model meets them, through the plugin with a stand-in host.
import assert from "node:assert/strict"
import fs from "node:fs"
import { describe, test } from "node:test"
import { snapshot } from "./support/ast.js"
import { fakeHost } from "./support/plugin.js"
import { lines, project, size } from "./support/project.js"

const RENAME = { pattern: "send($$$A)", rewrite: "post($$$A)" }
const FILES = { "src/a.ts": "send(1)\n", "src/b.js": "x = send(\n  2,\n)\n" }

for (const version of ["v1", "v2"]) {
  describe(version, () => {
    async function start(files, settings) {
      const made = project(files, { "c.js": "send(3)\n" })
      const { call } = await fakeHost(version, { directory: made.directory, ...settings })
      const [search, edit] = ["ast_grep_search", "ast_grep_edit"].map((id) => (args, context) => call(id, args, context))
      return { ...made, search, edit, text: (name) => fs.readFileSync(made.at(name), "utf8") }
    }
    const permissions = ({ asks }) => asks.map(({ permission }) => permission)

    test("a search prints one line a match, with a total, and none is a normal result", async () => {
      const { search } = await start(FILES)
      const found = await search({ pattern: "send($A)" })
      assert.equal(found.output.replaceAll("\\", "/"), "Found 2 matches\nsrc/a.ts:1:1: send(1)\nsrc/b.js:1:5: send( 2, ) [to line 3]")
      assert.deepEqual(permissions(found), ["grep"])
      assert.match((await search({ pattern: "send(1)", context: "1" })).output, /a\.ts:1:1:\n {2}1: send\(1\)$/)
      assert.match((await search({ pattern: "send($a)" })).output, /^No matches found\n[^]*`send\(\$A\)` has 2 matches/)
    })

    test("300 long functions take a line each, and pages reach them all", async () => {
      const body = lines(40, (number) => `  step(${number})`)
      const { search } = await start({ "a.js": lines(300, (number) => `function f${number}() {\n${body}}`) })
      const names = []
      for (let offset = 0; offset < 300; offset += 100) {
        const { output } = await search({ pattern: "function $F() { $$$ }", offset })
        assert.match(output, /^Found 300 matches\n/)
        assert.ok(size(output).lines < 110 && output.includes(`offset=${offset + 100}`) === offset < 200, output.slice(-200))
        names.push(...output.match(/\bf\d+/g))
      }
      assert.equal(names.join("\n"), lines(300, (number) => `f${number}`).trimEnd())
    })

    test("a preview writes nothing, and an apply asks once with every file and the whole diff", async () => {
      const { edit, text } = await start(FILES)
      for (const more of [{}, { apply: "false" }, { apply: true, dry_run: true }]) {
        const preview = await edit({ ...RENAME, ...more })
        assert.match(preview.output, /^Preview of 2 replacements in 2 files\. Nothing was written[^]*\n-send\(1\)\n\+post\(1\)\n/)
        assert.deepEqual([permissions(preview), text("src/a.ts")], [["grep"], "send(1)\n"])
      }
      const shown = (await edit(RENAME)).output.replace(/^.*\n/, "")
      const applied = await edit({ ...RENAME, apply: true })
      const summary = "Applied 2 replacements in 2 files.\n\nReplacements per file:\nsrc/a.ts: 1 (+1 -1)\nsrc/b.js: 1 (+1 -1)"
      assert.deepEqual([applied.output.replaceAll("\\", "/"), applied.metadata.diff], [summary, `${shown}\n`])
      assert.deepEqual(permissions(applied), ["grep", "edit"])
      assert.deepEqual([applied.asks[1].patterns, applied.asks[1].metadata.diff], [["src/a.ts", "src/b.js"], `${shown}\n`])
      assert.deepEqual([text("src/a.ts"), text("src/b.js")], ["post(1)\n", "x = post(\n  2,\n)\n"])
    })

    test("an apply shows the diff unless this session has previewed it", async () => {
      const { edit } = await start(FILES)
      const shown = (await edit(RENAME, { sessionID: "another" })).output.replace(/^.*\n/, "")
      assert.equal((await edit({ ...RENAME, apply: true })).output, `Applied 2 replacements in 2 files.\n${shown}`)
    })

    test("a change since the session's preview stops the apply until it is previewed again", async () => {
      const { edit, at, text } = await start(FILES)
      await edit(RENAME)
      fs.writeFileSync(at("src/new.js"), "send(9)\n")
      await edit(RENAME, { sessionID: "another" })
      for (let tries = 0; tries < 2; tries++) await assert.rejects(edit({ ...RENAME, apply: true }), /changed since the preview/)
      assert.equal(text("src/a.ts"), "send(1)\n")
      await edit(RENAME)
      assert.match((await edit({ ...RENAME, apply: true })).output, /^Applied 3/)
    })

    test("a change while the user reads the prompt stops the apply", async () => {
      const onAsk = () => fs.writeFileSync(host.at("src/b.js"), "send(7)\n")
      const host = await start(FILES, { rules: [["edit", "*", "ask"]], onAsk })
      await assert.rejects(host.edit({ ...RENAME, apply: true }), /changed since the preview/)
      assert.deepEqual(snapshot(host.at("src")), { "a.ts": "send(1)\n", "b.js": "send(7)\n" })
    })

    test("an edit rule that denies one file stops all, and a grep rule stops even a preview", async () => {
      const { edit, text } = await start(FILES, { rules: [["edit", "*.js", "deny"], ["grep", "x*", "deny"]] })
      await assert.rejects(edit({ ...RENAME, apply: true }), /denied: edit/)
      await assert.rejects(edit({ pattern: "x", rewrite: "y" }), /denied: grep/)
      assert.equal(text("src/a.ts"), "send(1)\n")
    })

    test("a file that may not be read affects neither matches, hints nor previews", async () => {
      const outputs = []
      for (const secret of ["send('dummy')\nonly(1)\n", "other()\n"]) {
        const { search, edit } = await start({ ...FILES, "vault/k.js": secret }, { rules: [["read", "vault/*", "deny"]] })
        const results = [await search({ pattern: "send($A)" }), await search({ pattern: "only($a)" }), await edit(RENAME)]
        outputs.push(results.map(({ output }) => output))
        await assert.rejects(edit({ ...RENAME, paths: ["vault/k.js"] }), /denied: read/)
      }
      assert.deepEqual(outputs[0], outputs[1])
      for (const output of outputs[0]) assert.match(output, /1 protected file/)
    })

    test("a folder outside the project is asked for, also behind a link", async () => {
      const { search, edit, outside } = await start({ "link.js": { link: "../outside/c.js" } })
      assert.deepEqual(permissions(await search({ pattern: "send($A)", paths: [outside] })).sort(), ["external_directory", "grep"])
      const { prompts } = await edit({ ...RENAME, paths: ["link.js"], apply: true })
      assert.deepEqual([prompts.map(({ permission }) => permission), snapshot(outside)], [["external_directory"], { "c.js": "post(3)\n" }])
    })

    test("skipped matches are listed, and a diff over the budget is summed up per file", async () => {
      const many = Array.from({ length: 30 }, (_, index) => [`${index}.js`, lines(100, () => "debug(1);")])
      const { edit } = await start({ ...Object.fromEntries(many), "z.js": "if (x) debug(1);\nsave();\n" })
      const { output } = await edit({ pattern: "debug($A)", rewrite: "" })
      assert.match(output, /^Preview of 3000 replacements in 30 files, 1 match skipped[^]*\n29\.js: 100 \(\+0 -100\)\n[^]*Skipped z\.js:1: /)
      assert.ok(size(output).lines < 200)
    })
  })
}
