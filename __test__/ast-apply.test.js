// What an apply does to files, and when it refuses.
import assert from "node:assert/strict"
import fs from "node:fs"
import path from "node:path"
import { test } from "node:test"
import { astEdit } from "../index.js"
import { snapshot } from "./support/ast.js"
import { codes, tree, write } from "./support/tree.js"

const FILES = { "a.js": "send(1)\n", "b.js": "send(2)\n", "c.js": "send(3)\n" }
const EDITED = { "a.js": "post(1)\n", "b.js": "post(2)\n", "c.js": "post(3)\n" }
const rename = (cwd, options) => astEdit({ cwd, pattern: "send($A)", rewrite: "post($A)", apply: true, ...options })
const posix = { skip: process.platform === "win32" }

test("it keeps mode and owner, and touches no other file", posix, async () => {
  const cwd = tree({ ...FILES, "d.js": "other()" })
  const stat = (name) => fs.statSync(path.join(cwd, name))
  fs.chmodSync(path.join(cwd, "a.js"), 0o751)
  if (process.getuid() === 0) fs.chownSync(path.join(cwd, "b.js"), 1234, 5678)
  const kept = () => [stat("a.js").mode, stat("b.js").uid, stat("b.js").gid, stat("d.js").ino, stat("d.js").ctimeMs]
  const before = kept()
  await rename(cwd)
  assert.deepEqual([kept(), snapshot(cwd)], [before, { ...EDITED, "d.js": "other()" }])
})

test("it writes through a link, once", posix, async () => {
  const cwd = tree({ "a.js": "send(1)\n", "link.js": { link: "a.js" } })
  const { replacements } = await rename(cwd, { paths: ["link.js", "a.js"] })
  assert.deepEqual([replacements, fs.readlinkSync(path.join(cwd, "link.js"))], [1, "a.js"])
  await rename(cwd, { paths: ["link.js"], pattern: "post(1)", rewrite: "post(2)" })
  assert.deepEqual([fs.readlinkSync(path.join(cwd, "link.js")), snapshot(cwd)["a.js"]], ["a.js", "post(2)\n"])
})

for (const [why, spoil, options] of [
  ["read-only", (file) => fs.chmodSync(file, 0o444), {}],
  ["hard-linked", (file) => fs.linkSync(file, path.join(tree(), "twin")), posix],
]) {
  test(`one ${why} file is named in the preview and stops the whole apply`, options, async () => {
    const cwd = tree(FILES)
    spoil(path.join(cwd, "b.js"))
    assert.deepEqual(codes(await rename(cwd, { apply: false })), ["unwritable"])
    await assert.rejects(rename(cwd), { code: "ERR_IO", message: new RegExp(`b\\.js \\(${why}\\).*Nothing was changed`) })
    assert.deepEqual(snapshot(cwd), FILES)
    await rename(cwd, { globs: ["!b.js"] })
    assert.deepEqual(snapshot(cwd), { ...EDITED, "b.js": FILES["b.js"] })
  })
}

test("a preview's digest holds only while the same edit would be written", async () => {
  for (const change of [{ "b.js": "send(2) // new\n" }, { "b.js": "gone()\n" }, { "d.js": "send(4)\n" }]) {
    const cwd = tree(FILES)
    const { digest } = await rename(cwd, { apply: false })
    await assert.rejects(rename(cwd, { expect: digest, rewrite: "put($A)" }), { code: "ERR_STALE" })
    write(cwd, change)
    await assert.rejects(rename(cwd, { expect: digest }), { code: "ERR_STALE" })
    assert.deepEqual(snapshot(cwd), { ...FILES, ...change })
  }
  const cwd = tree(FILES)
  const { digest } = await rename(cwd, { apply: false })
  write(cwd, { "unrelated.js": "other()" })
  assert.equal((await rename(cwd, { expect: digest })).applied, true)
})

test("an apply that is aborted or times out at any moment is whole or absent, and says which", async () => {
  const many = (text) => Object.fromEntries(Array.from({ length: 60 }, (_, index) => [`${index}.js`, text.repeat(20)]))
  const [old, edited] = [many("send(1)\n"), many("post(1)\n")]
  for (const stop of [(ms) => ({ timeoutMs: ms }), (ms) => ({ signal: AbortSignal.timeout(ms) })]) {
    for (let ms = 1, isDone = false; !isDone; ms *= 2) {
      const cwd = tree(old)
      isDone = await rename(cwd, stop(ms)).then(
        ({ applied }) => applied,
        (error) => (assert.ok(error.code === "ERR_TIMEOUT" || error.name === "TimeoutError", error), false),
      )
      // An apply waits for the one before it, whose thread may still be removing its staged files.
      await rename(tree(FILES))
      assert.deepEqual(snapshot(cwd), isDone ? edited : old)
    }
  }
})
