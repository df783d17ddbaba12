// Jobs that stop, crowd and abandon calls, and measure what the process is left with.
import { once } from "node:events"
import fs from "node:fs"
import path from "node:path"
import { setTimeout as sleep } from "node:timers/promises"
import { Worker } from "node:worker_threads"
import * as library from "../../index.js"
import { load } from "../../native.js"
import { statusOf } from "./child.js"
import { become, busyFor, failure, serve, stop } from "./jobs.js"
import { fakeHost } from "./plugin.js"
import { random } from "./random.js"
import { indexed } from "./search.js"

/** One call's outcome, without the bulk. With `host` it goes through the plugin, and the options are a model's. */
async function call({ tool, host, ...options }) {
  const started = performance.now()
  try {
    if (host) {
      const { cwd, signal, timeoutMs, ...args } = options
      const { output } = await (await fakeHost(host, { directory: cwd })).call(tool, { ...args, timeout_ms: timeoutMs }, { signal })
      return { output, timedOut: /timed out/i.test(output), ms: performance.now() - started }
    }
    const { total, totalMatches, timedOut, notes, lines, entries, matches } = await library[tool](options)
    const first = (lines ?? entries ?? matches)?.[0]
    return { total: totalMatches ?? total, timedOut, notes: notes.map(({ code }) => code), first, ms: performance.now() - started }
  } catch (error) {
    return { ...failure(error), ms: performance.now() - started }
  }
}

/** `calls` may be the path of a JSON file, for those that a command line cannot hold. */
async function inTurn(calls) {
  const outcomes = []
  for (const options of Array.isArray(calls) ? calls : JSON.parse(fs.readFileSync(calls, "utf8"))) outcomes.push(await call(options))
  return outcomes
}

/** What the process holds, on Linux. Memory is in MiB. */
function held() {
  globalThis.Bun?.gc(true)
  const descriptors = fs.readdirSync("/proc/self/fdinfo")
  const info = (descriptor) => (fs.existsSync(`/proc/self/fdinfo/${descriptor}`) ? fs.readFileSync(`/proc/self/fdinfo/${descriptor}`, "utf8") : "")
  const watches = descriptors.reduce((sum, descriptor) => sum + info(descriptor).split("inotify wd:").length - 1, 0)
  const [memory, peak] = ["RssAnon", "VmHWM"].map((field) => Math.round(statusOf("self", field) / 1024))
  return { memory, peak, descriptors: descriptors.length, threads: ourThreads().length, watches }
}

function ourThreads() {
  const name = (id) => {
    try {
      return fs.readFileSync(`/proc/self/task/${id}/comm`, "utf8")
    } catch {
      return "ended"
    }
  }
  return fs.readdirSync("/proc/self/task").filter((id) => name(id).startsWith("native-tools"))
}

/** How often the addon's threads are given the processor in the next `ms`. */
async function wakes(ms) {
  const switches = (id) => ["voluntary", "nonvoluntary"].reduce((sum, kind) => sum + statusOf(`self/task/${id}`, `${kind}_ctxt_switches`), 0)
  const before = ourThreads().map((id) => [id, switches(id)])
  await sleep(ms)
  return before.reduce((sum, [id, count]) => sum + (switches(id) - count || 0), 0)
}

/** Waits until the work that follows a call has ended. */
async function quiet() {
  while ((await wakes(300)) > 0 || (await busyFor(100)) > 50);
}

/** A call of any kind, on the tree of `project` in host-survival.js. Some are stopped, and some are wrong. */
function anyCall(cwd, rng) {
  const file = `d${rng.int(10)}/${rng.int(30)}.js`
  const cache = rng.pick(["auto", "auto", "stat", "off"])
  const options = rng.pick([
    { tool: "grep", cache, pattern: `name_${rng.int(300)}\\b` },
    { tool: "grep", cache, pattern: "send\\(\\w+", outputMode: "count" },
    { tool: "grep", cache, pattern: "name_7(?!\\d)", after: 2 },
    { tool: "grep", cache, pattern: "send(", lenient: true, limit: 5 },
    { tool: "glob", cache, pattern: `${rng.int(30)}.*` },
    { tool: "read", path: file },
    { tool: "read", path: path.dirname(file) },
    { tool: "astSearch", cache, pattern: `send(name_${rng.int(300)})` },
    { tool: "astEdit", cache, pattern: "send($A)", rewrite: "post($A)", paths: [file] },
    { tool: "grep", pattern: "(" },
  ])
  const stopping = rng.chance(0.2) && (rng.chance(0.5) ? { timeoutMs: 1 + rng.int(5) } : { signal: AbortSignal.timeout(rng.int(5)) })
  return { cwd, ...options, ...stopping }
}

/** `own` is the processor time of this thread, which other programs do not add to. Only Linux tells it. */
function clocks() {
  const stats = "/proc/thread-self/schedstat"
  return { wall: performance.now(), own: fs.existsSync(stats) ? fs.readFileSync(stats, "utf8").split(" ")[0] / 1e6 : 0 }
}

const tally = (counts, { code = "ok" }) => Object.assign(counts, { [code]: (counts[code] ?? 0) + 1 })

/** Starts a worker that makes `calls` and does not wait for them. */
async function working(calls) {
  const worker = new Worker(new URL("worker.js", import.meta.url), { workerData: calls })
  await once(worker, "message")
  return worker
}

await serve({
  inTurn,
  stop: (...args) => stop(call, ...args),
  measured: async (calls) => ({ before: held(), outcomes: await inTurn(calls), after: held() }),
  asUser: async (id, calls) => (load(), become(id), inTurn(calls)),

  /** Stops the call that builds the index: the fourth to scan the same files with no pause. */
  async stopIndexing(options, how, ms) {
    await Promise.all([1, 2, 3].map(() => call(options)))
    return stop(call, options, how, ms, 0)
  },

  /** Makes the `short` calls while the `long` ones run. */
  async beside(long, short) {
    await inTurn(short)
    let running = long.length
    const controller = new AbortController()
    const all = long.map((options) => call({ ...options, signal: controller.signal }).finally(() => running--))
    await sleep(100)
    const outcomes = { short: await inTurn(short), running }
    controller.abort()
    await Promise.all(all)
    return outcomes
  },

  /** Rounds of 200 calls at once. Gives the longest gap between timers in each: on the clock, and as work. */
  async crowd(cwd, rounds) {
    const [rng, counts, delays, worked] = [random(1), {}, [], []]
    await call({ tool: "glob", cwd, pattern: "*" })
    for (let round = 0; round < rounds; round++) {
      const ticks = [clocks()]
      const timer = setInterval(() => ticks.push(clocks()), 1)
      for (const outcome of await Promise.all(Array.from({ length: 200 }, () => call(anyCall(cwd, rng))))) tally(counts, outcome)
      await sleep(2)
      clearInterval(timer)
      const longest = (clock) => Math.round(Math.max(...ticks.slice(1).map((tick, at) => tick[clock] - ticks[at][clock])))
      delays.push(longest("wall"))
      worked.push(longest("own"))
    }
    return { counts, delays: delays.sort((a, b) => a - b), worked: worked.sort((a, b) => a - b) }
  },

  /** Rewrites, truncates, renames and deletes files until it is killed. */
  vandal(cwd) {
    const rng = random(2)
    const any = () => path.join(cwd, `d${rng.int(10)}/${rng.int(30)}.js`)
    const rewrite = () => fs.writeFileSync(any(), `send(name_${rng.int(300)})\n`.repeat(rng.int(200)))
    const changes = [rewrite, rewrite, rewrite, () => fs.truncateSync(any(), rng.int(500)), () => fs.renameSync(any(), any()), () => fs.rmSync(any())]
    for (const pause = new Int32Array(new SharedArrayBuffer(4)); ; Atomics.wait(pause, 0, 0, 1)) {
      try {
        rng.pick(changes)()
      } catch (error) {
        if (error.code !== "ENOENT") throw error
      }
    }
  },

  /** What is held after each fifth of `calls` calls, between which files and folders come and go. */
  async repeat(cwd, calls) {
    const [rng, counts, marks] = [random(3), {}, []]
    for (let made = 10; made <= calls; made += 10) {
      fs.rmSync(path.join(cwd, `new${made - 10}`), { recursive: true, force: true })
      fs.mkdirSync(path.join(cwd, `new${made}`))
      fs.writeFileSync(path.join(cwd, `new${made}/a.js`), `send(name_${made % 300}, ${made})`)
      for (const outcome of await Promise.all(Array.from({ length: 10 }, () => call(anyCall(cwd, rng))))) tally(counts, outcome)
      if (made % (calls / 5) > 0) continue
      await quiet()
      for (const cache of ["auto", "stat"]) await call({ tool: "glob", cwd, cache, pattern: "*" })
      marks.push(held())
    }
    return { counts, marks }
  },

  /** What is held once the plugin is loaded, once `cwd` is indexed, and `ms` later. */
  async idle(cwd, ms, options) {
    await fakeHost("v1", { directory: cwd })
    await sleep(200)
    const loaded = held()
    const first = await call({ tool: "grep", cwd, pattern: "no such text", ...options })
    await quiet()
    await indexed(cwd, ["auto"])
    await quiet()
    const again = await call({ tool: "grep", cwd, pattern: "no such text" })
    const warm = held()
    await sleep(ms)
    await quiet()
    return { loaded, first, again, warm, wakes: await wakes(500), later: held() }
  },

  /** Ends workers in the middle of `calls`. Gives the processor time used afterwards, and the outcome of `last`. */
  async endWorkers(calls, rounds, last) {
    for (let round = 0; round < rounds; round++) {
      const worker = await working(calls)
      await sleep(round % 5 * 10)
      await worker.terminate()
    }
    await sleep(100)
    return { busy: await busyFor(400), last: await call(last) }
  },

  async exitDuring(calls, ms) {
    await working(calls)
    calls.forEach(call)
    await sleep(ms)
    fs.writeSync(1, JSON.stringify(Date.now()))
    process.exit(0)
  },
})
