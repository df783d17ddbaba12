// index.d.ts and docs/library.md against the addon.
import assert from "node:assert/strict"
import fs from "node:fs"
import { test } from "node:test"

import * as library from "../index.js"
import { PACKAGE } from "./support/host.js"
import { NAME, consumer, evaluate } from "./support/install.js"

const source = (file) => fs.readFileSync(new URL(`../${file}`, import.meta.url), "utf8")
const types = source("index.d.ts")

/** The fields of an interface and of those it extends. */
function fields(name) {
  const [, bases, body] = new RegExp(`^export interface ${name}(?: extends (.*))? \\{\\n([^]*?)^\\}`, "m").exec(types)
  const own = [...body.matchAll(/(?:\/\*\*([^]*?)\*\/\n)?^ {2}(\w+)(\??):/gm)]
  return [...own.map(([, doc = "", field, optional]) => ({ doc, field, optional })), ...(bases?.split(", ").flatMap(fields) ?? [])]
}

for (const [name, call] of Object.entries(library)) {
  test(`index.d.ts has exactly the options of ${name}, each with its default`, async () => {
    const declared = fields(new RegExp(`function ${name}\\(options: (\\w+)`).exec(types)[1])
    const { message } = await call({ unknown: 1 }).catch((error) => error)
    const known = [...new Set([...message.split("The options are: ")[1].match(/\w+/g), "signal", "timeoutMs"])]
    assert.deepEqual(declared.map(({ field }) => field).sort(), known.sort())
    for (const { doc, field, optional } of declared) assert.match(doc, optional ? /Default: / : /\w/, field)
  })
}

test("the examples in docs/library.md print what their comments say", async () => {
  const blocks = (language) => source("docs/library.md").match(new RegExp(`(?<=^\`\`\`${language}\\n)[^]*?(?=^\`\`\`)`, "gm"))
  for (const code of blocks("js")) {
    const app = consumer({ [`node_modules/${NAME}`]: { link: PACKAGE }, "src/app.js": blocks("text")[0] })
    fs.rmSync(`${app}/src/fruit.js`)
    assert.equal(await evaluate(process.execPath, app, code), code.match(/(?<=^console\.log.* \/\/ ).*/gm).join("\n"))
  }
})
