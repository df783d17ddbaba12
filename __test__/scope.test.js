// Which files a search looks at.
import assert from "node:assert/strict"
import { execFileSync } from "node:child_process"
import fs from "node:fs"
import path from "node:path"
import { test } from "node:test"

import { glob, grep, read } from "../index.js"
import { filesWith, globbed, indexed, note } from "./support/search.js"
import { codes, tree, write } from "./support/tree.js"

const unix = { skip: process.platform === "win32" }
const linux = { skip: process.platform !== "linux" }
const kiwis = (...names) => Object.fromEntries(names.map((name) => [name, "kiwi\n"]))

test("hidden files are in, and .git is out unless named", async () => {
  const cwd = tree(kiwis(".ci/jobs/build.yml", ".tool.yml", "app.yml", ".git/HEAD", "sub/.git"))
  const all = [".ci/jobs/build.yml", ".tool.yml", "app.yml"]
  assert.deepEqual(await globbed(cwd, "**/*"), all)
  assert.deepEqual(await filesWith(cwd, "kiwi", { noIgnore: true }), all)
  assert.deepEqual(await filesWith(cwd, "kiwi", { hidden: false }), ["app.yml"])
  assert.deepEqual(await globbed(cwd, ".ci/jobs/*.yml", { hidden: false }), [".ci/jobs/build.yml"])
  assert.deepEqual(await filesWith(cwd, "kiwi", { paths: [".git"] }), [".git/HEAD"])
})

test("globs only narrow, and naming something ignored searches it", async () => {
  const cwd = tree({ ".gitignore": "out/\n*.local\ndist/", "src/a.js": "x", ...kiwis("out/gen.js", "out/dist/b.js", "db.local") })
  assert.deepEqual(await globbed(cwd, "**/*"), [".gitignore", "src/a.js"])
  assert.deepEqual(await filesWith(cwd, "kiwi", { globs: ["*"] }), [])
  assert.deepEqual(await globbed(cwd, "out/gen.js"), ["out/gen.js"])
  assert.deepEqual(await globbed(cwd, "db.local"), ["db.local"])
  assert.deepEqual(await globbed(cwd, "{out,src}/**/*.js"), ["out/dist/b.js", "out/gen.js", "src/a.js"])
  assert.deepEqual(await filesWith(cwd, "kiwi", { paths: ["out", "db.local", "."] }), ["db.local", "out/dist/b.js", "out/gen.js"])
})

test("a named folder is searched when all that it holds is ignored", async () => {
  const cwd = tree({ ".gitignore": "build/*\n", ".venv/.gitignore": "*\n", ...kiwis("build/a", ".venv/lib/b") })
  assert.deepEqual(await filesWith(cwd, "kiwi"), [])
  assert.deepEqual(await filesWith(cwd, "kiwi", { paths: ["build", ".venv"] }), [".venv/lib/b", "build/a"])
  assert.deepEqual(await filesWith(cwd, "kiwi", { paths: [".venv/lib"] }), [".venv/lib/b"])
})

test("ignore files hold as editors save them, and stop at a nested repository", async () => {
  const cwd = tree({ ".gitignore": "\uFEFF*.log\r\n[bad\r\ntmp\r\n", "own/.git/": "", ...kiwis("a.log", "tmp", "own/a.log") })
  assert.deepEqual(await filesWith(cwd, "kiwi"), ["own/a.log"])
})

test("a git worktree takes the excludes of its repository", async () => {
  const root = tree({
    "main/.git/info/exclude": "*.x",
    "main/.git/worktrees/w/commondir": "../..\n",
    "w/.git": "gitdir: ../main/.git/worktrees/w\n",
    ...kiwis("w/a.x", "w/b.y"),
  })
  assert.deepEqual(await filesWith(path.join(root, "w"), "kiwi"), ["b.y"])
})

test("a project inside an ignored folder keeps its own rules only", async () => {
  const home = tree({ ".git/": "", ".gitignore": "*", "project/.gitignore": "b", ...kiwis("project/a", "project/b") })
  assert.deepEqual(await filesWith(path.join(home, "project"), "kiwi"), ["a"])
})

test("a named file is searched alone, and a missing path suggests near ones", async () => {
  const cwd = tree(kiwis("a.txt", "b.txt", "src/utils/a.ts"))
  assert.deepEqual(await filesWith(cwd, "kiwi", { paths: ["a.txt"], globs: ["*.js"] }), ["a.txt"])
  await assert.rejects(grep({ cwd, pattern: "kiwi", paths: ["src/utisl"] }), { code: "ERR_NOT_FOUND", message: /src.utils$/ })
})

test("links are noted, or followed without looping", unix, async () => {
  const links = { alias: "real", dead: "nope", "real/loop": "..", ext: "../nearby" }
  const root = tree(kiwis("project/real/a.txt", "nearby/b.txt"))
  const cwd = path.join(root, "project")
  write(cwd, Object.fromEntries(Object.entries(links).map(([name, link]) => [name, { link }])))
  const result = await grep({ cwd, pattern: "kiwi" })
  assert.equal(result.total, 1)
  assert.equal(note(result, "links"), "1 link not followed: ext. Use `followSymlinks: true`.")
  assert.deepEqual(await filesWith(cwd, "kiwi", { followSymlinks: true }), ["alias/a.txt", "ext/b.txt", "real/a.txt"])
  assert.deepEqual(await filesWith(cwd, "kiwi", { paths: ["ext"] }), ["ext/b.txt"])

  const access = { root: cwd, rules: [], within: [cwd] }
  for (const way of [{ followSymlinks: true, globs: ["b.txt"] }, { paths: ["ext"] }, { globs: ["ext/b.txt"] }, { globs: ["../nearby/*"] }]) {
    const fenced = await grep({ cwd, pattern: "kiwi", access, ...way })
    assert.deepEqual([fenced.total, codes(fenced).includes("outside")], [0, true], JSON.stringify(way))
  }
})

test("protected files affect nothing but one note", unix, async () => {
  const cwd = tree({ ".gitignore": ".env", ".env": "", ".env.example": "DB_PASS=", "keys/a": "", alias: { link: "keys" }, "b.txt": { link: "keys/a" } })
  const rules = [["*", true], ["*.env", false], ["*.env.*", false], ["*.env.example", true], ["keys/*", false]]
  const access = { root: cwd, rules: rules.map(([pattern, allow]) => ({ pattern, allow })) }
  const ways = [{}, { globs: ["*"] }, { paths: [".env"] }, { globs: [".env"] }, { noIgnore: true }, { followSymlinks: true }, { paths: ["alias", "b.txt"] }]
  const results = async () => {
    await indexed(cwd)
    return Promise.all(ways.flatMap((way) => ["DB_PASS", "secret"].map((pattern) => grep({ cwd, pattern, access, lenient: true, ...way }))))
  }
  const before = await results()
  write(cwd, { ".env": "DB_PASS=SECRET", "keys/a": Buffer.from("DB_PASS=secret\xff", "latin1") })
  assert.deepEqual(await results(), before)
  assert.equal(before[0].total, 1)
  assert.equal(note(before[0], "protected"), "2 protected files skipped by the read rules.")
  assert.ok(before.every((result) => note(result, "protected")))
  assert.deepEqual(await filesWith(cwd, "secret", { access: { root: cwd, rules: [] } }), ["keys/a"])
  assert.deepEqual(await filesWith(cwd, "secret", { access: { root: cwd, rules: [{ pattern: `${cwd}/k?ys/*`, allow: false }] } }), [])
})

test("a pipe is passed over in a walk and refused by name", unix, async () => {
  const cwd = tree(kiwis("a.txt"))
  execFileSync("mkfifo", ["pipe", ".gitignore"], { cwd })
  assert.deepEqual(await filesWith(cwd, "kiwi"), ["a.txt"])
  const refusal = { code: "ERR_NOT_TEXT", message: /not a regular file/i }
  await assert.rejects(grep({ cwd, pattern: "kiwi", paths: ["pipe"] }), refusal)
  await assert.rejects(read({ cwd, path: "pipe" }), refusal)
  await assert.rejects(read({ path: "/dev/zero" }), refusal)
})

test("names that are not UTF-8 or hold a line end are searched and can be read", linux, async () => {
  const cwd = tree(kiwis("new\nline"))
  fs.writeFileSync(Buffer.from(`${cwd}/caf\xe9`, "latin1"), "kiwi")
  const { matches } = await grep({ cwd, pattern: "kiwi" })
  assert.deepEqual(matches.map((m) => path.basename(m.path)), ["caf\uFFFD", "new\nline"])
  assert.deepEqual((await read({ path: matches[0].path, lenient: true })).lines, ["kiwi"])
  assert.equal((await glob({ cwd, pattern: "caf*" })).total, 1)
})
