// astSearch and astEdit previews against the ast-grep CLI, with every match: warm, and on the first call.
import { spawn } from "node:child_process"
import { once } from "node:events"
import path from "node:path"

import { astGrep } from "../__test__/support/programs.js"
import { inFreshProcess, race, row, time } from "./measure.js"
import { SHAPES } from "./queries.js"
import { untilIdle } from "./search.js"
import { tree } from "./setup.js"

/**
 * @typedef {{ pattern: string, lang: string, rewrite?: string, selector?: string }} Shape An edit if it has `rewrite`.
 * @typedef {(shape: Shape) => Promise<any>} Contender
 */

const [EVERY, PATIENCE] = [10_000_000, 600_000]

/** @param {string} name @returns {Shape[]} */
const shapes = (name) => (SHAPES[name] ?? []).flatMap(([pattern, rewrite, lang]) => [{ pattern, lang }, { pattern, lang, rewrite }])

/** @param {Shape} shape */
const label = ({ pattern, rewrite }) => `${rewrite ? "edit" : "search"}: ${pattern}`

/** Alone, Go reads `a.b(c)` as a conversion. Only the plugin sees through that by itself. @param {Shape} shape */
const spelledOut = (shape) =>
  shape.lang === "go" && /^[$\w.]+\(\$\w+\)$/.test(shape.pattern)
    ? { ...shape, pattern: `func f() { ${shape.pattern} }`, selector: "call_expression" }
    : shape

/** @type {Record<"library" | "plugin" | "ast-grep", (cwd: string, ...flags: string[]) => Promise<Contender>>} */
const CONTENDERS = {
  async library(cwd) {
    const { astEdit, astSearch } = await import("../index.js")
    return (shape) => {
      const options = { cwd, timeoutMs: PATIENCE, ...spelledOut(shape) }
      return shape.rewrite ? astEdit({ ...options, rewrite: shape.rewrite }) : astSearch({ ...options, limit: EVERY })
    }
  },

  async plugin(directory) {
    const { fakeHost } = await import("../__test__/support/plugin.js")
    const host = await fakeHost("v1", { directory })
    return (shape) =>
      shape.rewrite
        ? host.call("ast_grep_edit", { ...shape, timeout_ms: PATIENCE })
        : host.call("ast_grep_search", { ...shape, timeout_ms: PATIENCE, limit: EVERY })
  },

  /** It prints its plain listing or diff, which is quicker than its JSON. */
  "ast-grep":
    async (cwd, ...flags) =>
    async (shape) => {
      const { pattern, lang, rewrite, selector } = spelledOut(shape)
      const named = Object.entries({ pattern, lang, rewrite, selector }).flatMap(([name, value]) => (value ? [`--${name}=${value}`] : []))
      const child = spawn(astGrep(), ["run", ...named, "--no-ignore=hidden", ...flags, "."], { cwd, stdio: ["ignore", "pipe", "ignore"] })
      const chunks = /** @type {Buffer[]} */ ([])
      await once(child.stdout.on("data", (chunk) => chunks.push(chunk)), "close")
      return Buffer.concat(chunks)
    },
}

/**
 * Throws unless all three find the same. Gives what to say in the row.
 * @param {string} cwd @param {Record<string, Contender>} all @param {Shape} shape
 */
async function compare(cwd, { library, plugin }, shape) {
  const [ours, told] = [await library(shape), await plugin(shape)]
  if (shape.rewrite) {
    if (told.metadata.replacements !== ours.replacements) throw new Error(`The plugin differs from the library on ${label(shape)}.`)
    return `${ours.replacements} replacements, ${ours.skipped.length} skipped`
  }
  const printed = await (await CONTENDERS["ast-grep"](cwd, "--json=stream"))(shape)
  const theirs = `${printed}`.split("\n").filter(Boolean).map((line) => {
    const { file, range: { start, end } } = JSON.parse(line)
    return [path.join(cwd, file), start.line + 1, end.line + 1, end.column + 1].join()
  })
  const found = ours.matches.map((/** @type {any} */ m) => [m.path, m.line, m.endLine, m.endColumn].join())
  const total = Number(/^Found (\d+)/.exec(told.output)?.[1] ?? 0)
  if (total !== found.length || found.sort().join() !== theirs.sort().join()) {
    throw new Error(`On ${label(shape)} the library finds ${found.length}, the plugin ${total} and ast-grep ${theirs.length}, or others.`)
  }
  return `${total} matches`
}

/** Warm, the index is full and the files have been parsed before. @param {string} name */
export async function warm(name) {
  const rows = []
  for (const shape of shapes(name)) {
    const cwd = tree(name)
    const all = Object.fromEntries(await Promise.all(Object.entries(CONTENDERS).map(async ([who, start]) => [who, await start(cwd)])))
    const remark = await compare(cwd, all, shape)
    await untilIdle()
    // Each preview writes another name, or checking its result would find that parsed already too.
    let turn = 0
    const next = () => ({ ...shape, rewrite: shape.rewrite?.replace(/\b[A-Za-z]\w+(?=\(|$)/, (word) => word + ++turn) })
    const calls = Object.fromEntries(Object.entries(all).map(([who, call]) => [who, () => call(next())]))
    rows.push(row("ast warm", label(shape), await race(calls, { rounds: 7 }), remark))
  }
  return rows
}

/** Loading the addon is timed with the call. @param {string} name @param {keyof typeof CONTENDERS} who @param {Shape} shape */
export async function firstCall(name, who, shape) {
  await import("../__test__/support/plugin.js")
  await import("../index.js")
  return time(async () => (await CONTENDERS[who](tree(name)))(shape))
}

/** @param {string} runtime @param {string} name */
export async function first(runtime, name) {
  const rows = []
  for (const shape of shapes(name)) {
    const start = (/** @type {string} */ who) => [who, () => inFreshProcess(runtime, "ast", "firstCall", [name, who, shape])]
    const times = await race(Object.fromEntries(Object.keys(CONTENDERS).map(start)), { rounds: 3, measure: (work) => work() })
    rows.push(row("ast first call", label(shape), times))
  }
  return rows
}
