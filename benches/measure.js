// Timing, and the rows that every part of the benchmark reports.
import { execFileSync } from "node:child_process"
import { fileURLToPath } from "node:url"

import { bun } from "../__test__/support/programs.js"
import { random } from "../__test__/support/random.js"

const rng = random(1)

/**
 * @typedef {object} Row
 * @property {string} group Rows of a group are summed up together, against one target.
 * @property {string} label
 * @property {Record<string, number>} ours Median milliseconds by interface.
 * @property {Record<string, number>} peers The same by peer.
 * @property {string} [remark]
 */

/** @param {number[]} values */
export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1]

/** @param {number[]} values */
export const geometricMean = (values) => Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length)

/** @param {() => unknown} work */
export async function time(work) {
  const start = performance.now()
  await work()
  return performance.now() - start
}

/**
 * The median time of each contender. They take turns in a new order each round, so that none always runs on the caches
 * that another left. One that takes over 100 ms sits out all but three rounds.
 * @param {Record<string, () => unknown>} contenders
 * @param {{ rounds?: number, measure?: (work: any) => Promise<number> | number }} [options]
 */
export async function race(contenders, { rounds = 15, measure = time } = {}) {
  const entries = Object.entries(contenders).map(([name, work]) => ({ name, work, times: /** @type {number[]} */ ([]) }))
  for (let round = 0; round < rounds; round++) {
    for (const waiting = [...entries]; waiting.length > 0; ) {
      const [{ work, times }] = waiting.splice(rng.int(waiting.length), 1)
      if (measure !== time || times.length < 3 || median(times) < 100) times.push(await measure(work))
    }
  }
  return Object.fromEntries(entries.map(({ name, times }) => [name, median(times)]))
}

/**
 * @param {string} group
 * @param {string} label
 * @param {Record<string, number>} times
 * @param {string} [remark]
 * @returns {Row}
 */
export function row(group, label, times, remark) {
  const isOurs = (/** @type {string} */ name) => name === "library" || name === "plugin"
  const pick = (/** @type {boolean} */ ours) => Object.fromEntries(Object.entries(times).filter(([name]) => isOurs(name) === ours))
  return { group, label, ours: pick(true), peers: pick(false), remark }
}

/**
 * Calls an exported function of a module of this folder in a fresh process.
 * @param {string} runtime "node" or "bun"
 * @param {string} module
 * @param {string} name
 * @param {unknown[]} args
 * @param {Record<string, string>} [env]
 */
export function inFreshProcess(runtime, module, name, args, env) {
  const child = fileURLToPath(new URL("child.js", import.meta.url))
  const command = runtime === "bun" ? [bun(), child] : [process.env.BENCH_NODE ?? process.execPath, "--expose-gc", child]
  const output = execFileSync(command[0], [...command.slice(1), module, name, JSON.stringify(args)], {
    stdio: ["ignore", "pipe", "inherit"],
    env: { ...process.env, ...env },
    encoding: "utf8",
  })
  return JSON.parse(output)
}
