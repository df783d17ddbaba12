// The README's examples, and the links of every page.
import assert from "node:assert/strict"
import { execFileSync } from "node:child_process"
import fs from "node:fs"
import path from "node:path"
import { test } from "node:test"

import { PACKAGE } from "./support/host.js"
import { project } from "./support/project.js"

const readme = fs.readFileSync(path.join(PACKAGE, "README.md"), "utf8")
const block = (language) => new RegExp(`^\`\`\`${language}\\n([^]*?)^\`\`\``, "m").exec(readme)[1]

function run(command, cwd) {
  const words = command.match(/'[^']*'|"[^"]*"|\S+/g).map((word) => word.replace(/^['"]|['"]$/g, ""))
  return execFileSync(process.execPath, [path.join(PACKAGE, "bin/cli.js"), ...words], { cwd, encoding: "utf8" })
}

test("the sample is what the tools print", () => {
  const { directory } = project({ "src/cart.js": block("js"), ".env": "KEY=sum(items)\n" })
  const calls = block("console").split(/^\$ opencode-native-tools /m).slice(1)
  assert.equal(calls.length, 3)
  for (const call of calls) {
    const [command, ...output] = call.trimEnd().split("\n")
    const printed = run(command, directory).replaceAll(directory, "/app").replaceAll(path.sep, "/")
    assert.equal(printed.trimEnd(), output.join("\n"))
  }
})

test("the first command finds something", () => {
  assert.match(run(/^npm start -- (.*?) +#/m.exec(block("sh"))[1], PACKAGE), /^Found \d+ matches/)
})

test("the config names the tarball that this version packs", () => {
  const { name, version } = JSON.parse(fs.readFileSync(path.join(PACKAGE, "package.json"), "utf8"))
  const entries = block("jsonc").trim().split("\n").map((line) => JSON.parse(line.replace(/ +\/\/.*/, "")))
  const entry = [`${name}@file:/path/to/${name}-${version}.tgz`]
  assert.deepEqual(entries, [{ plugin: entry }, { plugins: entry }])
})

test("every link leads to a file, and to a heading in it", () => {
  const pages = ["README.md", "CONTRIBUTING.md", ...fs.readdirSync(path.join(PACKAGE, "docs")).map((name) => `docs/${name}`)]
  for (const page of pages.filter((name) => name.endsWith(".md")).map((name) => path.join(PACKAGE, name))) {
    const prose = fs.readFileSync(page, "utf8").replace(/```[^]*?```|`.*?`/g, "")
    for (const [, file, anchor] of prose.matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)) {
      const text = fs.readFileSync(file ? path.resolve(page, "..", file) : page, "utf8")
      const anchors = text.match(/(?<=^#+ ).*/gm)?.map((title) => title.toLowerCase().replace(/[^\w -]/g, "").replaceAll(" ", "-"))
      assert.ok(!anchor || anchors.includes(anchor), `${page} links to ${file}#${anchor}`)
    }
  }
})
