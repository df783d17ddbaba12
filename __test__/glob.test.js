import assert from "node:assert/strict"
import fs from "node:fs"
import path from "node:path"
import { test } from "node:test"

import { glob } from "../index.js"
import { globbed } from "./support/search.js"
import { relative, tree } from "./support/tree.js"

const empty = (...names) => Object.fromEntries(names.map((name) => [name, ""]))

test("a glob with no slash matches at any depth, and one with a slash is anchored", async () => {
  const cwd = tree(empty("src/a.ts", "src/deep/b.ts", "lib/src/c.ts", "café.md"))
  const expected = {
    "*.ts": ["lib/src/c.ts", "src/a.ts", "src/deep/b.ts"],
    "src/*.ts": ["src/a.ts"],
    "./src/*.ts": ["src/a.ts"],
    "/src/*.ts": ["src/a.ts"],
    [path.join(cwd, "src/*.ts")]: ["src/a.ts"],
    "**/src/*.ts": ["lib/src/c.ts", "src/a.ts"],
    "src/**/**/*.ts": ["src/a.ts", "src/deep/b.ts"],
    "deep/": ["src/deep/b.ts"],
    "caf?.md": ["café.md"],
    "{src,lib/{src,x}}/[a-c].ts": ["lib/src/c.ts", "src/a.ts"],
  }
  for (const [pattern, paths] of Object.entries(expected)) assert.deepEqual(await globbed(cwd, pattern), paths, pattern)
  assert.deepEqual(await globbed(cwd, "deep/*.ts", { paths: ["src"] }), ["src/deep/b.ts"])
  assert.deepEqual(await globbed(cwd, "../lib/**", { paths: ["src"] }), ["lib/src/c.ts"])
  assert.deepEqual(await globbed(cwd, "*.ts", { globs: ["src/**", "!deep"] }), ["src/a.ts"])
})

test("a class may name its members as a shell's does", async () => {
  const cwd = tree(empty("1.sql", "A.sql", "_.sql", "b.sql", "d].sql"))
  const expected = { "[[:digit:]]*": ["1.sql"], "[_[:upper:]].sql": ["A.sql", "_.sql"], "[![:alpha:][:digit:]]*": ["_.sql"] }
  for (const lenient of [false, true]) {
    for (const [pattern, paths] of Object.entries(expected)) assert.deepEqual(await globbed(cwd, pattern, { lenient }), paths, pattern)
    await assert.rejects(glob({ cwd, lenient, pattern: "[[:number:]]*" }), /no class \[:number:\]/)
  }
})

test("the newest come first, and path order breaks ties", async () => {
  const cwd = tree(empty("a/x", "a-b", "b", "c"))
  Object.entries({ "a/x": 5, "a-b": 5, b: 9, c: 1 }).forEach(([name, time]) => fs.utimesSync(path.join(cwd, name), time, time))
  assert.deepEqual(await globbed(cwd, "*", { sortBy: undefined }), ["b", "a-b", "a/x", "c"])
  assert.deepEqual(await globbed(cwd, "*", { sortBy: "mtime", sortOrder: "asc" }), ["c", "a-b", "a/x", "b"])
  assert.deepEqual(await globbed(cwd, "*", { sortOrder: "desc" }), ["c", "b", "a/x", "a-b"])
})

test("pages join up, with the exact total and where the rest lie", async () => {
  const cwd = tree(empty(...Array.from({ length: 600 }, (_, n) => `src/d${n % 6}/f${n}`)))
  const first = await glob({ cwd, pattern: "*" })
  assert.deepEqual([first.paths.length, first.total, first.totalIsExact, first.nextOffset], [500, 600, true, 500])
  const second = await glob({ cwd, pattern: "*", offset: 500 })
  const whole = await glob({ cwd, pattern: "*", limit: 600 })
  assert.deepEqual([...first.paths, ...second.paths], whole.paths)
  assert.deepEqual([second.nextOffset, whole.nextOffset, whole.notes, whole.rest], [undefined, undefined, [], []])
  const { rest } = await glob({ cwd, pattern: "*", sortBy: "path", limit: 450 })
  assert.deepEqual(rest.map((place) => [relative(cwd, [place.path])[0], place.count]), [["src/d5", 100], ["src/d4", 50]])
})

test("a bad glob or option is refused by name", async () => {
  const cwd = tree()
  for (const pattern of ["", "[ab", "{a,b", "[z-a]", "*/../a", "{a,b}".repeat(30), "{".repeat(9000) + "}".repeat(9000)]) {
    await assert.rejects(glob({ cwd, pattern }), { code: "ERR_INVALID_PATTERN" }, pattern)
  }
  for (const bad of [{ limit: -1 }, { limit: NaN }, { offset: 1.5 }, { sortBy: "size" }, { timeoutMs: 0 }, { hiden: true }]) {
    await assert.rejects(glob({ cwd, pattern: "*", ...bad }), { code: "ERR_INVALID_ARG", message: new RegExp(Object.keys(bad)[0]) })
  }
})
