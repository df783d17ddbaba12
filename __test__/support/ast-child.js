// Runs one of these in a process of its own, and prints the result as JSON.
import fs from "node:fs"
import path from "node:path"
import { astEdit, astSearch } from "../../index.js"
import { become, failure, serve, stop } from "./jobs.js"

/** A call's outcome, without the bulk. */
async function call(options) {
  try {
    const { total, timedOut, applied, replacements, skipped, notes } = await ("rewrite" in options ? astEdit : astSearch)(options)
    return { total, timedOut, applied, replacements, skipped: skipped?.length, notes: notes.map(({ code }) => code) }
  } catch (error) {
    return failure(error)
  }
}

await serve({
  call,
  together: (...all) => Promise.all(all.map(call)),
  stop: (...args) => stop(call, ...args),

  asUser(id, options) {
    become(id)
    return call(options)
  },

  /** Copies a folder to `options.cwd`, which only this process sees, and adds what is there after the call. */
  async inCopy(from, options) {
    fs.cpSync(from, options.cwd, { recursive: true })
    const outcome = await call(options)
    const read = (name) => [name, fs.readFileSync(path.join(options.cwd, name), "utf8")]
    return { ...outcome, files: Object.fromEntries(fs.readdirSync(options.cwd).map(read)) }
  },
})
