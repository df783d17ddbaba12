// Runs one of these in a process of its own, and prints the result as JSON.
import fs from "node:fs"
import path from "node:path"
import { setTimeout as sleep } from "node:timers/promises"
import { astEdit, astSearch } from "../../index.js"

/** A call's outcome, without the bulk. */
async function call(options) {
  try {
    const { total, timedOut, applied, replacements, skipped, notes } = await ("rewrite" in options ? astEdit : astSearch)(options)
    return { total, timedOut, applied, replacements, skipped: skipped?.length, notes: notes.map(({ code }) => code) }
  } catch ({ code, name, message }) {
    return { code: typeof code === "string" ? code : name, message }
  }
}

const JOBS = {
  call,
  together: (...all) => Promise.all(all.map(call)),

  /** Stops a call after `ms`. Gives how long it took to settle from then, and the processor time used after that. */
  async stop(options, how, ms) {
    const controller = new AbortController()
    const running = call({ ...options, ...(how === "abort" ? { signal: controller.signal } : { timeoutMs: ms }) })
    const settled = running.then(() => performance.now())
    await sleep(ms)
    const stopped = performance.now()
    if (how === "abort") controller.abort()
    const late = (await settled) - stopped
    const before = process.cpuUsage()
    await sleep(600)
    return { ...(await running), late, busy: process.cpuUsage(before).user / 1000 }
  },

  asUser(id, options) {
    process.setgid(id)
    process.setuid(id)
    return call(options)
  },

  /** Copies a folder to `options.cwd`, which only this process sees, and adds what is there after the call. */
  async inCopy(from, options) {
    fs.cpSync(from, options.cwd, { recursive: true })
    const outcome = await call(options)
    const read = (name) => [name, fs.readFileSync(path.join(options.cwd, name), "utf8")]
    return { ...outcome, files: Object.fromEntries(fs.readdirSync(options.cwd).map(read)) }
  },
}

const [job, ...args] = JSON.parse(process.argv[2])
process.stdout.write(JSON.stringify(await JOBS[job](...args)))
