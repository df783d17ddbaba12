// Our tools against the built-ins, timed inside the real hosts from the hook before a call to the hook after it.
import fs from "node:fs"
import path from "node:path"
import { setTimeout as sleep } from "node:timers/promises"
import { fileURLToPath } from "node:url"

import { PACKAGE, startHost } from "../__test__/support/host.js"
import { lines, project } from "../__test__/support/project.js"
import { tree as temporary } from "../__test__/support/tree.js"
import { PAGE } from "./contenders.js"
import { median, row } from "./measure.js"
import { globs, greps, rareWord } from "./queries.js"
import { tree } from "./setup.js"

/** @typedef {{ tool: string, args: object, label: string, group?: string }} Step */

const STOPWATCH = fileURLToPath(new URL("stopwatch", import.meta.url))
const LOG_LINES = 160_000
/** The hosts slow down as a session grows. */
const STEPS_IN_SESSION = 8
/** @type {Step} */
const NOTHING = { tool: "nothing", args: {}, label: "nothing" }

/** A project to read in. @param {string} version */
function reading(version) {
  const { directory } = project({
    "app.log": lines(LOG_LINES, (n) => `2024-05-01T12:00:00.000Z INFO request ${String(n).padStart(7, "0")} served /api/v1/items in 12 ms, ok`),
    "src/small.js": lines(40, (n) => `export const value${n} = compute(${n})`),
    ...Object.fromEntries(Array.from({ length: 5000 }, (_, n) => [`many/entry-${n}.txt`, ""])),
  })
  /** @param {string} label @param {string} file @param {object} [more] @returns {Step} */
  const read = (label, file, more) => ({ tool: "read", label, args: { [version === "v1" ? "filePath" : "path"]: file, ...more } })
  const steps = [
    { ...read("read: the last 200 lines of a 13 MB log", "app.log", { offset: LOG_LINES - 199, limit: 200 }), group: "log read in host" },
    read("read: a file of 40 lines", "src/small.js"),
    read("read: a folder of 5,000 entries", "many"),
  ]
  return { directory, steps }
}

/** v1's grep has no switch for case, and its glob always stops at one page. @param {string} name */
function searching(name) {
  /** @type {Step[]} */
  const steps = [
    ...greps(name).map(({ kind, pattern, ignoreCase, include }) => ({
      tool: "grep",
      args: { pattern: ignoreCase ? `(?i)${pattern}` : pattern, include },
      label: `${kind}: ${pattern}${include ? ` in ${include}` : ""}`,
    })),
    ...globs(name).map(({ pattern }) => ({ tool: "glob", args: { pattern, limit: PAGE }, label: `glob: ${pattern}` })),
  ]
  return { directory: tree(name), steps }
}

/** @param {string} version @param {string} directory @param {string | null} plugin */
async function timedHost(version, directory, plugin) {
  const log = path.join(temporary(), "times")
  const host = await startHost(version, { directory, plugin, plugins: [[STOPWATCH, { log }]] })
  return {
    stop: host.stop,
    /** The milliseconds of each step, played in a new session. @param {string} directory @param {Step[]} steps */
    async play(directory, steps) {
      fs.writeFileSync(log, "")
      // The first call of a session also pays for setting it up.
      const { results } = await host.session([NOTHING, ...steps], { directory })
      const failed = results.find((/** @type {any} */ result) => result.status !== "completed")
      if (failed) throw new Error(`${version} failed on ${failed.label}: ${failed.text}`)
      return fs.readFileSync(log, "utf8").trim().split("\n").slice(1).map(Number)
    },
  }
}

/**
 * Two hosts take turns, one with the plugin and one without. Each row also has the time of a tool that does nothing.
 * @param {"v1" | "v2"} version @param {string} name The tree to search.
 */
export async function inHost(version, name, rounds = 5) {
  const [reads, searches] = [reading(version), searching(name)]
  const hosts = { plugin: await timedHost(version, searches.directory, PACKAGE), "built-in": await timedHost(version, searches.directory, null) }
  try {
    for (const host of Object.values(hosts)) {
      await host.play(searches.directory, [{ tool: "grep", args: { pattern: rareWord(name) }, label: "warm-up" }])
      await host.play(reads.directory, reads.steps)
    }
    // The index fills meanwhile, as between an agent's turns.
    await sleep(name === "linux" ? 8000 : 1000)

    const rows = []
    for (const { directory, steps } of [reads, searches]) {
      for (let from = 0; from < steps.length; from += STEPS_IN_SESSION) {
        const some = steps.slice(from, from + STEPS_IN_SESSION)
        const [ours, theirs] = [/** @type {number[][]} */ ([]), /** @type {number[][]} */ ([])]
        for (let round = 0; round < rounds; round++) {
          ours.push(await hosts.plugin.play(directory, [...some, NOTHING]))
          theirs.push(await hosts["built-in"].play(directory, some))
        }
        const of = (/** @type {number[][]} */ plays, /** @type {number} */ at) => median(plays.map((times) => times[at]))
        for (const [at, { group = "in host", label }] of some.entries()) {
          rows.push(row(group, label, { plugin: of(ours, at), "built-in": of(theirs, at), nothing: of(ours, some.length) }))
        }
      }
    }
    return rows
  } finally {
    await Promise.all(Object.values(hosts).map((host) => host.stop()))
  }
}
