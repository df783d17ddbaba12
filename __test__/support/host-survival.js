// The host under stops, crowds, long use and sudden ends. Each test runs in a child process.
import assert from "node:assert/strict"
import fs from "node:fs"
import os from "node:os"
import path from "node:path"
import { test } from "node:test"
import { launch, linux, posix } from "./child.js"
import { random } from "./random.js"
import { tree } from "./tree.js"

export const runner = (runtime, options) => (...job) => launch(runtime, "host-child.js", job, options).result()
export const filesOf = (count, entry) => Object.fromEntries(Array.from({ length: count }, (_, index) => entry(index)))
const project = () => tree(filesOf(300, (n) => [`d${n % 10}/${Math.floor(n / 10)}.js`, `send(name_${n})\n${"keep(0)\n".repeat(20)}`]))

/** A file of 64 GB that takes 4 MB of disk, and many seconds to read. */
function endlessFile() {
  const cwd = tree({ "a.log": "text\n".repeat(4000) })
  const file = fs.openSync(path.join(cwd, "a.log"), "r+")
  for (let line = 1; line <= 1024; line++) fs.writeSync(file, "\n", line * 2 ** 26)
  fs.closeSync(file)
  return { cwd, cache: "off" }
}

/** Few files, but links that make a walk of seconds. */
const endlessWalk = () => ({
  cwd: tree({
    ...filesOf(40, (n) => [`${n >> 1}/${n % 2}`, { link: `../${(n >> 1) + 1}` }]),
    ...filesOf(200, (n) => [`20/${n}.js`, "a"]),
  }),
  paths: ["0"],
  followSymlinks: true,
})

/** Letters on which a regex of many states finds no short cut. */
function noise(length, letters = "ab") {
  const rng = random(1)
  return Array.from({ length }, () => rng.pick(letters)).join("")
}

const grepIn = (text, pattern) => ({ cwd: tree({ "a.txt": text }), cache: "off", tool: "grep", pattern })

/** The best of three tries, since a busy machine can delay any one of them. A crash gets no second try. */
function eventually(attempt) {
  const again = (error) => (error instanceof assert.AssertionError ? attempt() : Promise.reject(error))
  return attempt().catch(again).catch(again)
}

/** Declares the tests of stopping, at each of `moments` in milliseconds. With `isAlone`, no other program competes for the cores. */
export function callsStop(runtime, moments, { isAlone = false } = {}) {
  const run = runner(runtime)
  for (const [stage, make] of Object.entries({
    "glob in a walk": () => ({ ...endlessWalk(), tool: "glob", pattern: "*.zzz" }),
    "grep in a walk": () => ({ ...endlessWalk(), tool: "grep", pattern: "kiwi", globs: ["*.zzz"] }),
    "astSearch in a walk": () => ({ ...endlessWalk(), tool: "astSearch", pattern: "kiwi($A)", lang: "go" }),
    "astEdit in a walk": () => ({ ...endlessWalk(), tool: "astEdit", pattern: "kiwi($A)", rewrite: "$A", lang: "go" }),
    "grep in a huge file": () => ({ ...endlessFile(), tool: "grep", pattern: "kiwi" }),
    "read in a huge file": () => ({ cwd: endlessFile().cwd, tool: "read", path: "a.log", offset: 1e9 }),
    "the plugin's grep in a huge file": () => ({ cwd: endlessFile().cwd, host: "v1", tool: "grep", pattern: "kiwi" }),
    "the plugin's read in a huge file": () => ({ cwd: endlessFile().cwd, host: "v2", tool: "read", path: "a.log", offset: 1e9 }),
    "a slow regex in many lines": () => grepIn(noise(400_000).replace(/.{999}/g, "$&\n").repeat(100), "a[ab]{24}[cd]"),
    "PCRE2 in many lines": () => grepIn(`${"abcdefghij".repeat(30)} 1\n`.repeat(20_000), "(\\w+)\\1\\d"),
  })) {
    test(`an abort or a deadline settles ${stage} within 100 ms, and the work ends`, posix, async () => {
      const options = make()
      for (const [how, ms] of moments.flatMap((ms) => [["abort", ms], ["deadline", ms]])) {
        await eventually(async () => {
          const { code, message, timedOut, late, busy } = await run("stop", options, how, ms, 300)
          assert.ok(how === "abort" ? code === "AbortError" : timedOut || /timed out/i.test(message), `${how} at ${ms} ms gave ${code}: ${message}`)
          assert.ok(late < 100 && busy < 100, `${how} at ${ms} ms: ${late} ms late, then ${busy} ms of work`)
        })
      }
      fs.rmSync(options.cwd, { recursive: true })
    })
  }

  test("an abort or a deadline settles a call that is building the index within 100 ms", async () => {
    const text = noise(1 << 20, "abcdefghijklmnopqrstuvwxyz  \n").repeat(16)
    const cwd = tree(filesOf(3, (n) => [`${n}.txt`, text]))
    for (const how of ["abort", "deadline"]) {
      await eventually(async () => {
        const { code, timedOut, late } = await run("stopIndexing", { cwd, tool: "grep", pattern: "KIWI_7" }, how, 20)
        assert.ok((how === "abort" ? code === "AbortError" : timedOut) && late < 100, `${how} gave ${code}, ${late} ms late`)
      })
    }
    fs.rmSync(cwd, { recursive: true })
  })

  test("PCRE2 skips a line past its limit with a note, and a match that cannot be stopped holds up no other call", async () => {
    const cwd = tree({ "long.txt": `${"abcdefghij".repeat(20_000)} 1`, "slow.txt": `${"a".repeat(9990)} 1\n`.repeat(50), "a.js": "send(1)" })
    const [skipped] = await run("inTurn", [{ cwd, tool: "grep", pattern: "(\\w+)\\1\\d", paths: ["long.txt"] }])
    assert.deepEqual([skipped.total, skipped.notes], [0, ["pcre2-limit"]])
    const slow = { cwd, tool: "grep", pattern: "(\\w+)\\1\\d", paths: ["slow.txt"] }
    const short = [{ cwd, tool: "read", path: "a.js" }, { cwd, tool: "grep", pattern: "send" }, { cwd, tool: "glob", pattern: "*.js" }]
    await eventually(async () => assert.ok((await run("stop", slow, "deadline", 50, 0)).late < 100))
    await eventually(async () => assertUnhindered(await run("beside", Array(40).fill(slow), short), 40))
  })

  test("searches that are stopped inside one long match settle in time, and hold up no later search", async () => {
    const stuck = { ...grepIn(noise(200_000).repeat(100), "a[ab]{200}[cd]"), timeoutMs: 250 }
    const later = { ...grepIn("kiwi", "kiwi"), timeoutMs: 1000 }
    await eventually(async () => {
      const outcomes = await run("inTurn", [...Array(Math.min(os.availableParallelism() + 2, 8)).fill(stuck), later])
      assert.equal(outcomes.pop().total, 1)
      assert.ok(outcomes.every(({ code, timedOut }) => code === "ERR_TIMEOUT" || timedOut))
      const late = outcomes.map(({ ms }) => ms - stuck.timeoutMs)
      assert.ok((isAlone ? Math.max : Math.min)(...late) < 100, `${late} ms late`)
    })
  })
}

function assertUnhindered({ short, running }, started) {
  assert.equal(running, started)
  for (const { total, ms } of short) assert.ok(total === 1 && ms < 100, `${total} in ${ms} ms`)
}

/** Declares the tests of load. `calls` is a multiple of 50. `isAlone` is as for `callsStop`. */
export function loadIsBorne(runtime, { rounds, calls, ends, idleMs, isAlone = false }) {
  const run = runner(runtime, { seconds: 1800, megabytes: 1000 })
  const EXPECTED = new Set(["ok", "ERR_INVALID_PATTERN", "ERR_NOT_FOUND", "ERR_NOT_TEXT", "ERR_TIMEOUT", "TimeoutError"])
  const unexpected = (counts) => Object.keys(counts).filter((code) => !EXPECTED.has(code))

  test("200 calls at once, while another process changes the files, all settle and leave the event loop free", async (t) => {
    const cwd = project()
    const vandal = launch(runtime, "host-child.js", ["vandal", cwd], { seconds: 1800 })
    const wrong = []
    try {
      await eventually(async () => {
        const { counts, delays, worked } = await run("crowd", cwd, rounds)
        wrong.push(...unexpected(counts))
        t.diagnostic?.(JSON.stringify({ counts, delays, worked }))
        assert.ok((isAlone ? delays[rounds >> 1] : worked[0]) < 20, `delays of ${delays} ms, ${worked} ms of it work`)
      })
    } finally {
      await vandal.kill()
    }
    assert.deepEqual(wrong, [])
  })

  test("a small read does not wait behind long searches", posix, async () => {
    const long = Array(50).fill({ ...endlessFile(), tool: "grep", pattern: "kiwi" })
    const read = { cwd: tree({ a: "kiwi" }), tool: "read", path: "a" }
    await eventually(async () => assertUnhindered(await run("beside", long, [read]), 50))
  })

  test(`${calls} calls leak no memory, descriptors, threads or watches`, linux, async (t) => {
    const { counts, marks } = await run("repeat", project(), calls)
    t.diagnostic?.(JSON.stringify({ counts, marks }))
    assert.deepEqual(unexpected(counts), [])
    const [early, last] = [marks[1], marks.at(-1)]
    assert.deepEqual([last.descriptors, last.watches], [early.descriptors, 12])
    assert.ok(last.threads <= 66 && last.memory < early.memory + 30, JSON.stringify(marks))
  })

  test("loading takes nothing, and an idle process wakes no thread and gives its index back", linux, async (t) => {
    const text = noise(1 << 15, "abcdefghijklmnopqrstuvwxyz  \n")
    const cwd = tree(filesOf(1000, (n) => [`${n % 50}/${n}.txt`, text]))
    const { loaded, warm, wakes, later } = await runner(runtime, { settings: { IDLE_MS: idleMs } })("idle", cwd, idleMs + 200)
    t.diagnostic?.(JSON.stringify({ loaded, warm, later }))
    assert.deepEqual([loaded.threads, loaded.watches, warm.watches, later.watches, wakes], [0, 0, 51, 0, 0])
    // The pool's threads keep their own freed memory until they end, after 10 s.
    const share = idleMs > 10_000 ? 1 / 10 : 1
    assert.ok(later.memory - loaded.memory <= (warm.memory - loaded.memory) * share + 2, `${loaded.memory}, ${warm.memory}, ${later.memory} MiB`)
    fs.rmSync(cwd, { recursive: true })
  })

  const busyCalls = (cwd) => [
    { ...endlessFile(), tool: "grep", pattern: "kiwi" },
    { cwd, tool: "grep", pattern: "send" },
    { cwd, tool: "astSearch", pattern: "send($A)" },
    { cwd, tool: "read", path: "d0/0.js" },
  ]

  test("ending a worker in mid-search ends its calls and harms nothing", posix, async () => {
    const cwd = project()
    const { busy, last } = await run("endWorkers", busyCalls(cwd), ends, { cwd, tool: "grep", pattern: "send", timeoutMs: 5000 })
    assert.deepEqual([last.total, busy < 100], [300, true], `${busy} ms of work`)
  })

  test("the process exits cleanly and at once in mid-search", posix, async () => {
    const calls = busyCalls(project())
    for (let round = 0; round < ends; round++) {
      const exited = await run("exitDuring", calls, (round % 5) * 15)
      assert.ok(Date.now() - exited < 2000)
    }
  })
}
