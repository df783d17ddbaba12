// ast_grep_search and ast_grep_edit inside both real hosts.
import assert from "node:assert/strict"
import { after, before, describe, test } from "node:test"
import { snapshot } from "./support/ast.js"
import { HOSTS, startHost } from "./support/host.js"
import { project } from "./support/project.js"
import { write } from "./support/tree.js"

const OLD = { "a.ts": "send(1)\n", "b.py": "send(2)\n" }
const search = { tool: "ast_grep_search", args: { pattern: "send($A)" } }
const preview = { tool: "ast_grep_edit", args: { pattern: "send($A)", rewrite: "post($A)" } }
const apply = { ...preview, args: { ...preview.args, apply: true } }

for (const version of HOSTS) {
  describe(`OpenCode ${version}`, () => {
    const { directory, at } = project({})
    let host
    before(async () => (host = await startHost(version, { directory })))
    after(async () => assert.deepEqual((await host.stop()).stray, []))
    async function play(turns, settings) {
      write(at("src"), OLD)
      return { ...(await host.session(turns, settings)), files: snapshot(at("src")) }
    }
    const rules = [["edit", "*", "ask"]]

    test("a search and a preview answer, ask nothing and write nothing", async () => {
      const { results, files } = await play([search, preview], { rules })
      assert.match(results[0].text, /^Found 2 matches\nsrc.a\.ts:1:1: send\(1\)\n/)
      assert.match(results[1].text, /^Preview of 2 replacements in 2 files[^]*\+post\(2\)/)
      assert.deepEqual([results.flatMap(({ asks }) => asks), files], [[], OLD])
    })

    test("an apply raises one prompt with every file and the whole diff, and then writes", async () => {
      const { results, files } = await play([preview, apply], { rules })
      assert.deepEqual(results[1].asks.map(({ permission, patterns }) => [permission, patterns]), [["edit", ["src/a.ts", "src/b.py"]]])
      assert.match(results[1].asks[0].metadata.diff, /\+post\(1\)[^]*\+post\(2\)/)
      assert.match(results[1].text, /^Applied 2 replacements in 2 files/)
      assert.deepEqual(files, { "a.ts": "post(1)\n", "b.py": "post(2)\n" })
    })

    test("an apply that the user rejects or a rule denies writes nothing", async () => {
      for (const settings of [{ rules, onAsk: () => "reject" }, { rules: [["edit", "*.py", "deny"]] }]) {
        const { results, files } = await play([apply], settings)
        assert.deepEqual([results[0].status, files], ["error", OLD])
      }
    })

    test("the plan agent can search, and cannot apply", async () => {
      const { results, files } = await play([search, apply], { agent: "plan" })
      assert.match(results[0].text, /^Found 2 matches/)
      assert.match(results[1].text, version === "v1" ? /unavailable tool 'ast_grep_edit'/ : /Permission denied/)
      assert.deepEqual(files, OLD)
    })
  })
}
