// The structural tools under kills, full disks, rival writers and hostile input, each in a child process.
import assert from "node:assert/strict"
import { spawnSync } from "node:child_process"
import fs from "node:fs"
import path from "node:path"
import { test } from "node:test"
import { setTimeout as sleep } from "node:timers/promises"
import { contents, snapshot } from "./ast.js"
import { launch, posix } from "./child.js"
import { random } from "./random.js"
import { tree, write } from "./tree.js"

const RENAME = { pattern: "send($A)", rewrite: "post($A)", apply: true }
const canMount = spawnSync("unshare", ["-rm", "true"]).status === 0

const nameOf = (index) => `d${Math.floor(index / 100)}/${String(index).padStart(3, "0")}.js`
const many = (count, call) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [nameOf(index), `${call}(${index})\n${"keep(0)\n".repeat(20)}`]))
const isStaged = (name) => path.basename(name).startsWith(".ast-grep-edit-")

/** Declares the tests of applying. `rounds` is how often each race is run. */
export function editsSurvive(runtime, rounds) {
  const start = (job, shell) => launch(runtime, "ast-child.js", job, { shell })
  const [old, edited] = [many(500, "send"), many(500, "post")]
  const isStaging = (cwd) => () => fs.readdirSync(path.join(cwd, "d0")).some(isStaged)
  const isRenaming = (cwd) => () => contents(cwd, nameOf(0)) !== old[nameOf(0)]

  test("killed at a random point of a 500-file apply, it leaves each file wholly old or wholly new", posix, async (t) => {
    const [cwd, rng] = [tree(), random(1)]
    let mixed = 0
    for (let round = 0; round < rounds; round++) {
      write(cwd, old)
      const child = start(["call", { cwd, ...RENAME }])
      const aim = nameOf(rng.int(400))
      await child.until(round % 2 ? isStaging(cwd) : () => contents(cwd, aim) !== old[aim])
      if (round % 2) await sleep(rng.int(100))
      await child.kill()
      const files = Object.entries(snapshot(cwd)).filter(([name]) => !isStaged(name))
      assert.equal(files.length, 500)
      for (const [name, text] of files) assert.ok(text === old[name] || text === edited[name], name)
      mixed += Number(new Set(files.map(([name, text]) => text === old[name])).size === 2)
      await start(["call", { cwd, ...RENAME }]).result()
      assert.deepEqual(snapshot(cwd), edited, "the same call finishes the job and removes what was staged")
    }
    t.diagnostic?.(`${mixed} of ${rounds} kills fell among the renames`)
  })

  test("a full disk loses nothing and leaves nothing", { skip: !canMount }, async () => {
    const files = Object.fromEntries(Array.from({ length: 40 }, (_, index) => [`${index}.js`, `send(1)\n//${"x".repeat(16_000)}`]))
    const cwd = tree()
    const mount = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=1m tmpfs "$0" && exec "$@"', cwd]
    const result = await start(["inCopy", tree(files), { cwd, ...RENAME }], mount).result()
    assert.match(`${result.code} ${result.message}`, /^ERR_IO .*No space left.*Nothing was changed/)
    assert.deepEqual(result.files, files)
  })

  test("when a rename fails, the files before it are put back", { skip: !canMount }, async () => {
    const cwd = tree(old)
    // Nothing can be renamed over a mount point.
    const mount = ["unshare", "-rm", "sh", "-c", 'mount --bind "$0" "$0" && exec "$@"', path.join(cwd, nameOf(150))]
    const { code, message } = await start(["call", { cwd, ...RENAME }], mount).result()
    assert.match(`${code} ${message}`, /^ERR_IO .*150\.js.*Nothing was changed/)
    assert.deepEqual(snapshot(cwd), old)
  })

  test("a user who may not replace one file changes none", { skip: process.getuid?.() !== 0 }, async () => {
    const files = { "a.js": "send(1)", "b/c.js": "send(2)" }
    for (const [why, spoil] of [
      ["read-only", (file) => fs.chmodSync(file, 0o444)],
      ["its folder is read-only", (file) => fs.chmodSync(path.dirname(file), 0o555)],
      ["its owner cannot be kept", (file) => (fs.chownSync(file, 0, 0), fs.chmodSync(file, 0o666))],
      ["its owner cannot be kept", (file) => fs.chownSync(file, 4321, 8765)],
    ]) {
      const cwd = tree(files)
      for (const name of ["", "b", ...Object.keys(files)]) fs.chownSync(path.join(cwd, name), 4321, 4321)
      spoil(path.join(cwd, "b/c.js"))
      const { code, message } = await start(["asUser", 4321, { cwd, ...RENAME }]).result()
      assert.deepEqual([code, message.includes(why), snapshot(cwd)], ["ERR_IO", true, files], message)
    }
  })

  test("more folders than file descriptors", posix, async () => {
    const spread = (text) => Object.fromEntries(Array.from({ length: 300 }, (_, index) => [`${index}/a.js`, text]))
    const cwd = tree(spread("send(1)"))
    const result = await start(["call", { cwd, ...RENAME }], ["sh", "-c", 'ulimit -n 256 && exec "$@"', "sh"]).result()
    assert.deepEqual(snapshot(cwd), spread("post(1)"), result.message)
  })

  test("of two applies at once, in one process or two, each is whole or refused", async () => {
    const cwd = tree()
    const edits = [{ cwd, ...RENAME }, { cwd, pattern: "keep($A)", rewrite: "hold($A)", apply: true }]
    for (let round = 0; round < rounds; round++) {
      write(cwd, old)
      const results = await (round % 2 ? start(["together", ...edits]).result() : Promise.all(edits.map((edit) => start(["call", edit]).result())))
      assert.match(results.map(({ applied, code }) => code ?? applied).sort().join(), /^(ERR_STALE|true),true$/)
      const wanted = Object.entries(results[0].applied ? edited : old)
      assert.deepEqual(snapshot(cwd), Object.fromEntries(wanted.map(([name, text]) => [name, results[1].applied ? text.replaceAll("keep", "hold") : text])))
    }
  })

  test("another program's write before the last check is never lost", posix, async (t) => {
    const [cwd, rng] = [tree(), random(2)]
    let inTime = 0
    for (let round = 0; round < rounds; round++) {
      write(cwd, old)
      const at = 400 + rng.int(100)
      // Of the same length, so that size alone cannot tell.
      const theirs = old[nameOf(at)].replace("keep", "mine")
      const child = start(["call", { cwd, ...RENAME }])
      await child.until(round % 2 ? isRenaming(cwd) : isStaging(cwd))
      fs.writeFileSync(path.join(cwd, nameOf(at)), theirs)
      // Files are checked and renamed in order.
      const isInTime = contents(cwd, nameOf(at - 1)) === old[nameOf(at - 1)]
      const { code } = await child.result()
      if (!isInTime) continue
      assert.deepEqual([code, snapshot(cwd)], ["ERR_STALE", { ...old, [nameOf(at)]: theirs }])
      inTime++
    }
    assert.ok(inTime > 0, "no write came before the last check")
    t.diagnostic?.(`${inTime} of ${rounds} writes came before the last check`)
  })
}

const nested = (open, close, depth) => `${open.repeat(depth)}1${close.repeat(depth)}`

/** Declares the tests of stopping, at each of `moments` in milliseconds, and of deep nesting. */
export function inputSurvives(runtime, moments) {
  const run = (...job) => launch(runtime, "ast-child.js", job).result()

  for (const [stage, source, options] of [
    ["one huge parse", () => "x = f(a, [1, 2]) + g(b);\n".repeat(640_000), { pattern: "f($A, $B)", limit: 1e7 }],
    ["one huge parse for an apply", () => "x = send(a) + g(b);\n".repeat(800_000), RENAME],
    ["a match that backtracks", () => `f(${"1, ".repeat(40_000)}2)`, { rule: "{kind: number, precedes: {stopBy: end, follows: {stopBy: end, kind: string}}}" }],
    ["a deep rewrite", () => nested("send(", ")", 9000), { ...RENAME, rewrite: "1 / $A" }],
  ]) {
    test(`an abort or a deadline settles ${stage} within 100 ms, and the work ends`, async () => {
      const files = { "a.js": source() }
      const cwd = tree(files)
      for (const [how, ms] of moments.flatMap((ms) => [["abort", ms], ["deadline", ms]])) {
        const { code, timedOut, late, busy } = await run("stop", { cwd, ...options }, how, ms)
        assert.ok(how === "abort" ? code === "AbortError" : timedOut || code === "ERR_TIMEOUT", `${how} at ${ms} ms gave ${code}`)
        assert.ok(late < 100 && busy < 100, `${how} at ${ms} ms: ${late} ms late, then ${busy} ms of work`)
      }
      assert.ok(contents(cwd, "a.js") === files["a.js"])
    })
  }

  test("deeply nested source is searched and rewritten, or named as too deep", async () => {
    const twice = (depth) => `${nested("[", "]", depth)} == ${nested("[", "]", depth)}`
    const cwd = tree({ "a.js": twice(19_000), "b.js": twice(200_000), "c.js": "(".repeat(100_000) + "a == a", "d.py": `x = ${twice(5000)}` })
    const [found, edit] = await run("together", { cwd, pattern: "$A == $A", lenient: true }, { cwd, pattern: "$A == $A", rewrite: "same($A)" })
    assert.deepEqual([found.total, found.notes.includes("too-deep"), edit.replacements, edit.notes], [3, true, 3, ["too-deep"]])
    const deep = tree({ "a.js": nested("send(", ")", 3000) })
    assert.equal((await run("call", { cwd: deep, ...RENAME })).replacements, 3000)
    assert.ok(contents(deep, "a.js") === nested("post(", ")", 3000))
  })

  test("a rewrite that doubles at each level stays bounded", async () => {
    const cwd = tree({ "a.js": nested("send(", ")", 60) })
    const { code, skipped } = await run("call", { cwd, pattern: "send($A)", rewrite: "pair($A, $A)", timeoutMs: 1500 })
    assert.ok(code === "ERR_TIMEOUT" || skipped > 0, code)
  })

  test("deeply nested patterns and rules give a result or a refusal", async () => {
    const cwd = tree({ "a.js": `x = ${nested("[", "]", 8000)}` })
    const doubling = Array.from({ length: 30 }, (_, n) => `u${n + 1}: &a${n + 1} {all: [*a${n}, *a${n}]}`)
    const chain = Array.from({ length: 40 }, (_, n) => `u${n + 1}: {any: [matches: u${n}, matches: u${n}]}`)
    for (const [options, wanted] of [
      [{ pattern: `x = ${nested("[", "]", 8000)}` }, /^1$/],
      [{ pattern: `x = ${nested("[", "]", 8000).replace("1", "x")}`, lenient: true }, /^0$/],
      [{ pattern: "(".repeat(16_000), lenient: true }, /INVALID_PATTERN/],
      [{ pattern: "x = $A", rewrite: nested("[", "]", 8000).replace("1", "$A") }, /^1$/],
      [{ rule: nested("{not: ", "}", 2000) }, /INVALID_PATTERN/],
      [{ rule: "[".repeat(16_000) }, /INVALID_PATTERN/],
      [{ rule: `rule: {matches: u30}\nutils: {u0: &a0 {kind: number}, ${doubling.join(", ")}}` }, /INVALID_PATTERN/],
      [{ rule: `rule: {matches: u40}\nutils: {u0: {regex: absent}, ${chain.join(", ")}}` }, /INVALID_PATTERN/],
      [{ rule: "rule: {matches: a}\nutils: {a: {matches: b}, b: {matches: a}}" }, /INVALID_PATTERN/],
      [{ rule: "rule: {matches: a}\nutils: {a: {has: {matches: b}}, b: {inside: {matches: a}}}" }, /INVALID_PATTERN/],
      [{ rule: `regex: '${nested("(", ")", 5000)}'` }, /INVALID_PATTERN/],
      [{ rule: "regex: '((a{1000}){1000}){1000}'" }, /INVALID_PATTERN/],
    ]) {
      const { total, replacements, code, timedOut } = await run("call", { cwd, ...options })
      assert.match(`${timedOut || (code ?? total ?? replacements)}`, wanted, JSON.stringify(options).slice(0, 60))
    }
  })
}
