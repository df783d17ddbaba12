// The memory that a warm tree adds to a process, and what is left of it once the process has been idle.
import { setTimeout as sleep } from "node:timers/promises"

import * as contenders from "./contenders.js"
import { inFreshProcess, row } from "./measure.js"
import { globs, greps } from "./queries.js"
import { untilIdle } from "./search.js"
import { tree } from "./setup.js"

const IDLE_MS = 12_000

/** Resident megabytes, the binary's pages included. */
function resident() {
  globalThis.gc?.()
  return process.memoryUsage.rss() / 2 ** 20
}

/** @param {string} name @param {"plugin" | "fff"} who */
export async function added(name, who) {
  await import("../__test__/support/plugin.js")
  const before = resident()
  const one = await contenders[who](tree(name))
  await one.grep(greps(name)[0])
  await untilIdle()
  const indexed = resident() - before
  for (const query of greps(name)) await one.grep(query)
  for (const query of globs(name)) await one.glob(query)
  await untilIdle()
  const used = resident() - before
  const start = process.cpuUsage()
  await sleep(IDLE_MS / 2)
  const { user, system } = process.cpuUsage(start)
  await sleep(who === "plugin" ? IDLE_MS : 0)
  return { indexed, used, cpu: (user + system) / 1000, idle: resident() - before }
}

/** @param {string} name */
export function memory(name) {
  const env = { OPENCODE_NATIVE_TOOLS_IDLE_MS: String(IDLE_MS) }
  const [ours, fff] = ["plugin", "fff"].map((who) => inFreshProcess("node", "memory", "added", [name, who], env))
  const both = (/** @type {string} */ label, /** @type {string} */ key) => row("memory", label, { plugin: ours[key], fff: fff[key] })
  return [
    both("MB added once the index is full", "indexed"),
    both("MB added after every query", "used"),
    both("MB left after the idle limit", "idle"),
    both(`ms of CPU in ${IDLE_MS / 2000} idle seconds`, "cpu"),
  ]
}
