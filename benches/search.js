// glob and grep against their peers: warm, by stat, after writes, uncached, and on the first call.
import fs from "node:fs"
import path from "node:path"
import { setTimeout as sleep } from "node:timers/promises"

import * as contenders from "./contenders.js"
import { inFreshProcess, race, row, time } from "./measure.js"
import { globs, greps, rareWord } from "./queries.js"
import { tree } from "./setup.js"

/** @import { Contender } from "./contenders.js" @import { Query } from "./queries.js" */

const { PAGE, fff, library, pi, plugin, ripgrep } = contenders

/** @param {string} name @returns {Query} */
const rare = (name) => ({ kind: "rare", pattern: rareWord(name) })

/** @param {Record<string, Contender>} all @param {"grep" | "glob"} tool @param {Query} query */
const calls = (all, tool, query) => Object.fromEntries(Object.entries(all).map(([name, one]) => [name, () => one[tool](query)]))

/** One search, then time for the index to fill, as between an agent's turns. @param {string} name @param {"stat"} [cache] */
async function warmed(name, cache) {
  const ours = { library: await library(tree(name), cache), plugin: await plugin(tree(name), cache) }
  await ours.plugin.grep(rare(name))
  await untilIdle()
  return ours
}

export async function untilIdle() {
  for (let busy = true; busy; ) {
    const before = process.cpuUsage()
    await sleep(300)
    busy = process.cpuUsage(before).user > 10_000
  }
}

/**
 * Ours must find what ripgrep does. A peer that does not is still raced, and named in the row.
 * @param {string} cwd @param {Record<string, Contender>} all @param {"grep" | "glob"} tool @param {Query} query
 */
async function compare(cwd, all, tool, query) {
  const reference = ripgrep(cwd, 20_000)
  const expected = new Set(reference.found(await reference[tool](query)))
  const differing = []
  for (const [name, one] of Object.entries(all)) {
    const found = one.found(await one[tool](query))
    const isSound = expected.size === 20_000 || found.every((hit) => expected.has(hit))
    if (isSound && found.length >= Math.min(PAGE, expected.size)) continue
    if (name === "library" || name === "plugin") throw new Error(`The ${name} differs from ripgrep on ${query.pattern}.`)
    differing.push(`${name} gives ${found.length} of ${expected.size}`)
  }
  return differing.join("; ")
}

/**
 * Each query is timed the first time it is sent, when none of the text it needs may be in memory, and then repeatedly.
 * @param {string} name @param {string[]} only The peers to race.
 */
export async function warm(name, only = ["rg", "fff", "pi"]) {
  const cwd = tree(name)
  /** @type {Record<string, Contender>} */
  const all = await warmed(name)
  for (const peer of only) all[peer] = await { rg: ripgrep, fff, pi }[/** @type {"rg"} */ (peer)](cwd)
  // Lets the JS engine compile each contender's glue.
  await race(calls(all, "grep", rare(name)))
  await untilIdle()
  const { library: _sharesItsMemory, ...distinct } = all
  const rows = []
  for (const query of [...greps(name), ...globs(name)]) {
    const tool = query.kind === "glob" ? "glob" : "grep"
    const label = `${query.kind}: ${query.pattern}${query.include ? ` in ${query.include}` : ""}`
    rows.push(row("warm, new query", label, await race(calls(distinct, tool, query), { rounds: 1 })))
    const remark = only.includes("rg") ? await compare(cwd, all, tool, query) : ""
    rows.push(row("warm", label, await race(calls(all, tool, query)), remark))
  }
  return rows.sort((a, b) => a.group.length - b.group.length)
}

/** @param {string} name */
export async function freshness(name) {
  const [cwd, query] = [tree(name), rare(name)]
  const rg = ripgrep(cwd)
  const against = (/** @type {Record<string, Contender>} */ ours) => calls({ ...ours, rg }, "grep", query)
  const ours = await warmed(name)
  const rows = [row("rare word", query.pattern, await race(against(ours)))]

  const listed = ripgrep(cwd, Infinity)
  const files = (await listed.glob({ kind: "glob", pattern: "*.{c,go,ts,js}" })).sort()
  let turn = 0
  /** @param {() => unknown} work */
  async function afterWrites(work) {
    for (let count = 0; count < 10; count++) {
      const file = path.join(cwd, files[(++turn * 7919) % files.length])
      fs.writeFileSync(file, fs.readFileSync(file))
    }
    return time(work)
  }
  rows.push(row("after ten writes", query.pattern, await race(against(ours), { rounds: 5, measure: afterWrites })))
  rows.push(row("rare word by stat", query.pattern, await race(against(await warmed(name, "stat")))))
  const uncached = { library: await library(cwd, "off"), plugin: await plugin(cwd, "off") }
  for (const query of [rare(name), { kind: "no hit", pattern: "frobnicateWidget" }]) {
    const times = await race(calls({ ...uncached, rg }, "grep", query), { rounds: 5, measure: (work) => time(work) })
    rows.push(row("cache off", query.pattern, times))
  }
  return rows
}

/** Loading the addon is timed with the call. @param {string} name @param {"library" | "plugin" | "ripgrep"} who */
export async function firstCall(name, who) {
  await import("../__test__/support/plugin.js")
  await import("../index.js")
  return time(async () => (await contenders[who](tree(name))).grep(rare(name)))
}

/** @param {string} runtime @param {string} name */
export async function first(runtime, name) {
  const start = (/** @type {string} */ who) => () => inFreshProcess(runtime, "search", "firstCall", [name, who])
  const all = { library: start("library"), plugin: start("plugin"), rg: start("ripgrep") }
  all.rg()
  return [row("first call", rareWord(name), await race(all, { rounds: 5, measure: (work) => work() }))]
}
