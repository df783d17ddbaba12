// A call sees every write that finished before it began.
import assert from "node:assert/strict"
import fs from "node:fs"
import path from "node:path"
import { test } from "node:test"

import { START, assertFresh, mutate } from "./support/mutate.js"
import { random } from "./support/random.js"
import { filesWith, globbed, grepped, indexed } from "./support/search.js"
import { tree, write } from "./support/tree.js"

const CACHES = ["auto", "stat"]

async function assertFound(cwd, pattern, expected) {
  for (const cache of CACHES) assert.deepEqual(await filesWith(cwd, pattern, { cache }), expected, cache)
}

for (const seed of [1, 2, 3]) {
  test(`every cache mode equals a fresh scan after each random change (seed ${seed})`, async () => {
    const [cwd, rng] = [tree(START), random(seed)]
    for (let step = 0; step < 300; step++) {
      if (step % 40 === 0) await indexed(cwd)
      await assertFresh(cwd, rng, `step ${step} (${mutate(cwd, rng)})`)
    }
  })
}

test("a write of the same size and time is seen", async () => {
  const cwd = tree({ a: "kiwi_fruit" })
  fs.utimesSync(path.join(cwd, "a"), 1e9, 1e9)
  await indexed(cwd)
  write(cwd, { a: "plum_fruit" })
  fs.utimesSync(path.join(cwd, "a"), 1e9, 1e9)
  await assertFound(cwd, "plum_fruit", ["a"])
})

test("a write through a hard link is seen under every name", async () => {
  const [cwd, outside] = [tree({ "a/old": "kiwi", "b/linked": "kiwi" }), tree()]
  fs.linkSync(path.join(cwd, "b/linked"), path.join(outside, "link"))
  await indexed(cwd)
  write(outside, { link: "plum_fruit" })
  await assertFound(cwd, "plum_fruit", ["b/linked"])
  write(cwd, { "new/": "" })
  fs.linkSync(path.join(cwd, "a/old"), path.join(cwd, "new/link"))
  write(cwd, { "new/link": "mango_fruit" })
  await assertFound(cwd, "mango_fruit", ["a/old", "new/link"])
})

test("a line that a write with no event removed is not shown", async () => {
  const [cwd, outside] = [tree({ a: "kiwi_fruit" }), tree()]
  await indexed(cwd)
  await assertFound(cwd, "kiwi_fruit", ["a"])
  fs.linkSync(path.join(cwd, "a"), path.join(outside, "link"))
  write(outside, { link: "plum_fruit" })
  for (const cache of CACHES) assert.deepEqual(await grepped(cwd, "kiwi_fruit", { cache }), [])
  await assertFound(cwd, "kiwi_fruit", [])
})

test("a change of rules reaches folders that searches have been passing over", async () => {
  const cwd = tree({ ...START, ".gitignore": "*.gen", "x/y/z/deep.gen": "kiwi_fruit" })
  await indexed(cwd)
  await assertFound(cwd, "kiwi_fruit", [])
  write(cwd, { ".gitignore": "" })
  // This lists x anew and leaves the folders below it as they were.
  await globbed(cwd, "x/*")
  await assertFound(cwd, "kiwi_fruit", ["x/y/z/deep.gen"])
})

test("a file that stays open is seen after each write", async () => {
  const cwd = tree()
  const log = fs.openSync(path.join(cwd, "log"), "a")
  for (const word of ["kiwi_fruit", "plum_fruit"]) {
    await indexed(cwd)
    fs.writeSync(log, `${word}\n`)
    await assertFound(cwd, word, ["log"])
  }
  fs.closeSync(log)
})

test("a root that is deleted, moved or swapped is seen anew", async () => {
  const parent = tree({ "up/root/sub/a": "kiwi_fruit" })
  const cwd = path.join(parent, "up/root")
  await indexed(cwd)
  fs.rmSync(cwd, { recursive: true })
  write(cwd, { "sub/a": "plum_fruit" })
  await assertFound(cwd, "plum_fruit", ["sub/a"])
  await indexed(cwd)
  fs.renameSync(path.join(parent, "up"), path.join(parent, "gone"))
  write(cwd, { "sub/a": "mango_fruit" })
  await assertFound(cwd, "mango_fruit", ["sub/a"])
})

test("ignore files above the root and behind a link are checked on every call", async () => {
  const parent = tree({ ".git/": "", rules: "", "root/a.x": "kiwi", "root/sub/b.y": "kiwi", "root/sub/.ignore": { link: "../../rules" } })
  const cwd = path.join(parent, "root")
  await indexed(cwd)
  write(parent, { ".gitignore": "*.x" })
  await assertFound(cwd, "kiwi", ["sub/b.y"])
  write(parent, { ".gitignore": "", rules: "*.y" })
  await assertFound(cwd, "kiwi", ["a.x"])
  write(parent, { ".git/info/exclude": "a.x" })
  await assertFound(cwd, "kiwi", [])
})

test("more events than the kernel queues lose nothing", async () => {
  const cwd = tree({ "busy/a": "", "busy/b": "", "quiet/c": "kiwi", "swapped/d": "kiwi" })
  await indexed(cwd)
  const busy = ["a", "b"].map((name) => fs.openSync(path.join(cwd, "busy", name), "a"))
  for (let event = 0; event < 20_000; event++) fs.writeSync(busy[event % 2], "x")
  busy.forEach((file) => fs.closeSync(file))
  fs.renameSync(path.join(cwd, "swapped"), path.join(cwd, "moved"))
  write(cwd, { "quiet/c": "plum_fruit", "quiet/new": "plum_fruit", "swapped/d": "plum_fruit" })
  await assertFound(cwd, "plum_fruit", ["quiet/c", "quiet/new", "swapped/d"])
  write(cwd, { "swapped/d": "mango_fruit" })
  await assertFound(cwd, "mango_fruit", ["swapped/d"])
})

test("newest-first order follows a change of time alone", async () => {
  const cwd = tree({ a: "", b: "" })
  for (const [name, time] of [["a", 2e9], ["b", 2e9 + 1], ["a", 2e9 + 2]]) {
    fs.utimesSync(path.join(cwd, name), time, time)
    for (const cache of CACHES) assert.equal((await globbed(cwd, "*", { sortBy: "mtime", cache }))[0], name)
  }
})

test("past the memory cap, searches scan and stay right", async () => {
  const cwd = tree({ "a/b/c": "kiwi_fruit" })
  await filesWith(cwd, "x", { cacheBytes: 1 })
  await indexed(cwd)
  write(cwd, { "a/b/d": "kiwi_fruit" })
  await assertFound(cwd, "kiwi_fruit", ["a/b/c", "a/b/d"])
  assert.equal((await filesWith(cwd, "kiwi_fruit", { cacheBytes: 1 << 30 })).length, 2)
})
