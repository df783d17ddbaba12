// Runs a tool call for any host. The addon does the work, and stops whenever it needs something of the host.
import { call as callAddon, load } from "../native.js"
import * as ast from "./ast.js"
import * as web from "./web.js"

/**
 * @typedef {{ kind: "v1", input: any } | { kind: "v2", ctx: any } | { kind: "cli" }} Host
 *   `input` is what v1 passes to `server`, and `ctx` what v2 passes to `setup`.
 * @typedef {{ name: string, id: string, permission: string, description: string, schema: any, flags: string[] }} Tool
 * @typedef {{ permission: string, pattern: string, action: string }} Rule
 * @typedef {{ permission: string, patterns: string[], always: string[], metadata: any, token?: string }} Ask
 *
 * @typedef {object} Result
 * @property {string} output
 * @property {string} title
 * @property {Record<string, unknown>} metadata
 * @property {{ mime: string, url: string, name: string }[]} attachments
 * @property {any} [extra] For the plugin alone.
 *
 * @typedef {object} Call
 * @property {Tool} tool
 * @property {unknown} args As the model gave them.
 * @property {any} context The host's tool context. It has `sessionID`, `messageID` and `agent` in both.
 * @property {{ host: string, directory: string, worktree: string, options: unknown, hostLimits?: unknown }} request
 *   What the addon needs of the host.
 * @property {AbortSignal} [signal]
 * @property {(ask: Ask) => Promise<unknown>} ask Rejects unless the host lets it through.
 * @property {() => Promise<Rule[]> | Rule[]} rules All rules of the agent and the session, in order. Never changed in place.
 * @property {(paths: string[]) => unknown} unseenInstructions
 * @property {(args: object) => Promise<Result>} [builtin] In v2, runs the tool that this one replaced.
 *
 * @typedef {object} Extension What some tools need of a host beyond the above.
 * @property {Record<string, (call: Call, argument: any) => unknown>} [facts] Answers `Call::fact` in the addon.
 * @property {Record<string, (call: Call, run: () => Promise<Result>) => Promise<Result>>} [around] By tool name.
 * @property {Record<string, (...args: any[]) => unknown>} [hooks] v1 hooks, such as `chat.params`.
 */

/**
 * The tools that `options` select. Loads the addon, and throws if that fails or the options are wrong.
 * @param {"v1" | "v2"} host
 * @param {import("./index.js").Options} options
 * @returns {Tool[]}
 */
export function definitions(host, options) {
  const { value, error } = JSON.parse(load().toolDefinitions(JSON.stringify([host, options ?? null])))
  if (error) throw new Error(`opencode-native-tools: ${error.message}`)
  return value
}

/**
 * Whether the name of a permission in a rule, which may hold wildcards, covers `name`.
 * @param {string} wildcard
 * @param {string} name
 */
export function covers(wildcard, name) {
  if (wildcard === "*" || wildcard === name) return true
  if (!wildcard.includes("*") && !wildcard.includes("?")) return false
  const source = wildcard.replace(/[.+^${}()|[\]\\]/g, "\\$&").replaceAll("*", ".*").replaceAll("?", ".")
  return new RegExp(`^${source}$`, "s").test(name)
}

/** @param {Call} call */
async function rules(call) {
  try {
    return await call.rules()
  } catch (cause) {
    const reason = cause instanceof Error ? cause.message : JSON.stringify(cause)
    throw new Error(`Refused: cannot learn this agent's permission rules from OpenCode (${reason}).`, { cause })
  }
}

/**
 * No host checks a rule that names a plugin's tool, such as `"ast_grep_search": "ask"`, when the tool is called.
 * @param {Call} call
 */
async function obeyOwnRule(call) {
  const { id } = call.tool
  const rule = (await rules(call)).findLast(({ permission }) => covers(permission, id))
  if (!rule || rule.permission === "*" || rule.action === "allow") return
  await call.ask({ permission: id, patterns: ["*"], always: ["*"], metadata: {} })
}

/**
 * The look-up for the rules of one permission. It picks them once from a list that an adapter gives again.
 * @param {string} name
 */
function rulesFor(name) {
  /** @type {WeakMap<Rule[], Omit<Rule, "permission">[]>} */
  const picked = new WeakMap()
  return async (/** @type {Call} */ call) => {
    const all = await rules(call)
    if (!picked.has(all)) {
      picked.set(all, all.filter(({ permission }) => covers(permission, name)).map(({ pattern, action }) => ({ pattern, action })))
    }
    return picked.get(all)
  }
}

/** @type {NonNullable<Extension["facts"]>} */
const FACTS = {
  readRules: rulesFor("read"),
  folderRules: rulesFor("external_directory"),
  unseenInstructions: (call, paths) => call.unseenInstructions(paths),
}

/**
 * @param {Call} call
 * @param {typeof FACTS} lookUps
 * @returns {Promise<Result>}
 */
async function steps(call, lookUps) {
  /** @type {Partial<Ask>[]} */
  const granted = []
  /** @type {Record<string, unknown>} */
  const facts = {}
  if (call.tool.id !== call.tool.permission) await obeyOwnRule(call)
  // Spelled out, since spreading objects would take a tenth of a warm search.
  const { host, directory, worktree, options, hostLimits } = call.request
  const request = { host, directory, worktree, options, hostLimits, tool: call.tool.name, args: call.args, granted, facts }
  for (;;) {
    const { done, wait } = await callAddon("tool", request, call.signal)
    if (done) return done
    // A rejection must reach the host as it is: its type decides whether the turn ends.
    for (const { permission, patterns, always, metadata, token } of /** @type {Ask[]} */ (wait.asks)) {
      await call.ask({ permission, patterns, always, metadata })
      granted.push({ permission, patterns, token })
    }
    for (const name in wait.needs) facts[name] = (await lookUps[name](call, wait.needs[name])) ?? null
  }
}

/**
 * @param {Host} host
 * @returns {Promise<{ run: (call: Call) => Promise<Result>, hooks: NonNullable<Extension["hooks"]>[] }>}
 */
export async function connect(host) {
  const extensions = await Promise.all([ast.extend(host), web.extend(host)])
  const lookUps = Object.assign({}, FACTS, ...extensions.map(({ facts }) => facts))
  const around = Object.assign({}, ...extensions.map((extension) => extension.around))
  return {
    run: (call) => around[call.tool.name]?.(call, () => steps(call, lookUps)) ?? steps(call, lookUps),
    hooks: extensions.map(({ hooks }) => hooks ?? {}),
  }
}

/**
 * A map that forgets its oldest entries, for what is kept per session or message.
 * @template T
 * @extends {Map<string, T>}
 */
export class Recent extends Map {
  /**
   * @override
   * @param {string} key
   * @param {T} value
   */
  set(key, value) {
    this.delete(key)
    if (this.size >= 256) this.delete(/** @type {string} */ (this.keys().next().value))
    return super.set(key, value)
  }
}

/** @type {Recent<Set<string>>} */
const claims = new Recent()

/**
 * Those of `paths` that are not `loaded` and that no parallel read of the same message has taken.
 * @param {{ sessionID: string, messageID: string }} context
 * @param {string[]} paths
 * @param {string[]} loaded
 */
export function claim({ sessionID, messageID }, paths, loaded) {
  const key = `${sessionID} ${messageID}`
  const taken = claims.get(key) ?? new Set()
  claims.set(key, new Set([...taken, ...paths]))
  return paths.filter((path) => !taken.has(path) && !loaded.includes(path))
}
