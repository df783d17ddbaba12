// Time and memory grow no faster than the job, and the caps hold. Needs 6 GB of disk, and frees it after each test.
import assert from "node:assert/strict"
import { execFileSync } from "node:child_process"
import fs from "node:fs"
import path from "node:path"
import { test } from "node:test"
import { RUNTIMES, linux } from "../support/child.js"
import { runner } from "../support/host-survival.js"
import { tree } from "../support/tree.js"

/** A test that builds its input once, in a folder that is removed as soon as it ends, and checks it under each runtime. */
function atScale(name, build, check) {
  test(name, linux, async (t) => {
    const cwd = tree()
    try {
      build(cwd)
      for (const [label, runtime] of Object.entries(RUNTIMES)) {
        const run = async (...job) => {
          const result = await runner(runtime, { seconds: 900, megabytes: 2000 })(...job)
          t.diagnostic(`${label} ${JSON.stringify(result, (key, value) => (key === "first" && !value?.ms ? undefined : key === "ms" ? Math.round(value) : value))}`)
          return result
        }
        await check(cwd, run)
      }
    } finally {
      execFileSync("rm", ["-rf", cwd])
    }
  })
}

/** Files are empty but for one in a hundred, which keeps the disk and the time to make them small. */
function fill(root, folders, each) {
  for (let folder = 0; folder < folders; folder++) {
    const at = path.join(root, `p${Math.floor(folder / 100)}`, `folder${folder}`)
    fs.mkdirSync(at, { recursive: true })
    for (let file = 0; file < each; file++) fs.writeFileSync(`${at}/file_${file}.c`, (folder * each + file) % 100 ? "" : "int kiwi_fruit;\n")
  }
}

/** Runs `calls` on a job and on ten times that job. Sorting and the processor's caches cost the larger one a little more. */
async function assertLinear(run, calls, small, large) {
  await run("inTurn", calls(large).slice(0, 1))
  const [few, many] = [await run("measured", calls(small)), await run("measured", calls(large))]
  const growth = ({ before, after }) => after.peak - before.peak
  for (const [at, { ms }] of many.outcomes.entries()) assert.ok(ms < 25 * few.outcomes[at].ms + 200, `call ${at}`)
  assert.ok(growth(many) < 12 * growth(few) + 30)
  return many
}

const totals = ({ outcomes }) => outcomes.map(({ total, code }) => code ?? total)
const searches = (cwd) => [
  { cwd, tool: "grep", pattern: "kiwi_fruit", outputMode: "count", cache: "off" },
  { cwd, tool: "glob", pattern: "*.c", cache: "off" },
  { cwd, tool: "glob", pattern: "*.c", sortBy: "path" },
]
const SHARE_OF_WATCHES = linux.skip ? 0 : Number(fs.readFileSync("/proc/sys/fs/inotify/max_user_watches", "utf8")) / 8

async function assertStops(run, options) {
  for (const how of ["abort", "deadline"]) {
    const { code, timedOut, late, busy } = await run("stop", options, how, 50)
    assert.ok((code || timedOut) && late < 100 && busy < 100)
  }
}

atScale(
  "800,000 files in 50,000 folders, as in a home folder",
  (cwd) => (fill(path.join(cwd, "tenth"), 5000, 16), fill(path.join(cwd, "rest"), 45_000, 16)),
  async (cwd, run) => {
    assert.deepEqual(totals(await assertLinear(run, searches, path.join(cwd, "tenth"), cwd)), [8000, 800_000, 800_000])
    await assertStops(run, searches(cwd)[1])
    const { loaded, again, warm, wakes } = await run("idle", cwd, 0)
    assert.deepEqual([loaded.watches, again.total, wakes], [0, 0, 0])
    assert.ok(warm.watches <= SHARE_OF_WATCHES && warm.memory - loaded.memory < 1024 / 4 * 1.25)
    const capped = await run("idle", cwd, 0, { cacheBytes: 128 << 20 })
    assert.ok(capped.warm.memory - capped.loaded.memory < 128)
  },
)

atScale(
  "a folder of 500,000 entries",
  (cwd) => (fill(path.join(cwd, "small"), 1, 50_000), fill(path.join(cwd, "large"), 1, 500_000)),
  async (cwd, run) => {
    const calls = (root) => [...searches(root), { cwd: root, tool: "read", path: "p0/folder0", offset: -10 }]
    const large = path.join(cwd, "large")
    assert.deepEqual(totals(await assertLinear(run, calls, path.join(cwd, "small"), large)), [5000, 500_000, 500_000, 500_000])
    for (const options of calls(large).slice(0, 2)) await assertStops(run, options)
    await assertStops(run, calls(large)[3])
  },
)

function repeat(file, block, times) {
  for (let written = 0; written < times; written++) fs.appendFileSync(file, block)
  fs.appendFileSync(file, "kiwi_fruit\n")
}

const inFile = (cwd) => (name) => [
  { cwd, tool: "grep", pattern: "kiwi_\\w+", paths: [name] },
  { cwd, tool: "read", path: name, offset: -1 },
  { cwd, tool: "astSearch", pattern: "kiwi_fruit", lang: "js", paths: [name] },
]

atScale(
  "a file of 5 GB",
  (cwd) => [["small", 50], ["large", 500]].forEach(([name, times]) => repeat(path.join(cwd, name), Buffer.from(`${"x".repeat(99)}\n`.repeat(100_000)), times)),
  async (cwd, run) => {
    const { before, after, outcomes } = await assertLinear(run, inFile(cwd), "small", "large")
    assert.deepEqual([outcomes[0].first.line, outcomes[1].first, outcomes[2].notes], [50_000_001, "kiwi_fruit", ["too-large"]])
    assert.ok(after.peak - before.peak < 50)
  },
)

atScale(
  "a line of 200 MB, and one past the limit",
  (cwd) => [["small", 2], ["large", 20], ["over", 30]].forEach(([name, times]) => repeat(path.join(cwd, name), Buffer.alloc(1e7, "x "), times)),
  async (cwd, run) => {
    const { before, after, outcomes } = await assertLinear(run, inFile(cwd), "small", "large")
    assert.deepEqual([outcomes[0].first.column, outcomes[1].notes], [200_000_001, ["long-line"]])
    assert.ok(after.peak - before.peak < 260)
    assert.deepEqual((await run("inTurn", inFile(cwd)("over")))[0].notes, ["too-large"])
  },
)
