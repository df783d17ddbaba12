// The adapter for OpenCode v1.
import { homedir } from "node:os"
import { Recent, claim, connect, covers, definitions } from "./tools.js"

/** @import { Rule, Tool } from "./tools.js" */

/** v1 overwrites `metadata.truncated` of a plugin's tool, so a true one also travels under this key. */
const TRUNCATED = Symbol("truncated")

/**
 * @param {any} input
 * @param {import("./index.js").Options} options
 */
export async function server(input, options) {
  const { run, hooks } = await connect({ kind: "v1", input })
  const rules = trackRules(input.client)
  /** @type {any} */
  let config = {}
  /** @type {Tool[] | undefined} */
  let loaded

  // The host first asks for the tools when a model is about to be called, so the addon stays unloaded until then.
  function tools() {
    try {
      return (loaded ??= definitions("v1", options))
    } catch (error) {
      report(input.client, `${/** @type {Error} */ (error).message} OpenCode's own tools stay in use.`).catch(() => {})
      return (loaded = [])
    }
  }

  /** @param {Tool} tool */
  const register = (tool) => ({
    description: tool.description,
    args: tool.schema.properties,
    /**
     * @param {unknown} args
     * @param {any} context
     */
    async execute(args, context) {
      const { directory = input.directory, worktree = input.worktree } = context
      const { output, title, metadata, attachments } = await run({
        tool,
        args,
        context,
        request: { host: "v1", directory, worktree, options, hostLimits: config.tool_output ?? {} },
        signal: context.abort,
        ask: (ask) => context.ask(ask),
        rules: () => rules.of(context),
        unseenInstructions: (paths) => ({
          paths: claim(context, paths, loadedInstructions(context.messages ?? [])),
          configured: config.instructions?.map((/** @type {string} */ glob) => glob.replace(/^~(?=\/)/, homedir)),
        }),
      })
      if (metadata.truncated) Object.assign(metadata, { [TRUNCATED]: true })
      if (!attachments.length) return { output, title, metadata }
      return { output, title, metadata, attachments: attachments.map(({ mime, url }) => ({ type: "file", mime, url })) }
    },
  })

  /** @type {Record<string, (...args: any[]) => unknown>} */
  const own = {
    config(given) {
      config = given
      offerToAgents(config)
    },
    event: ({ event }) => rules.notice(event),
    // A plain map of arguments makes all of them required. The hook also fires for a tool that was replaced.
    "tool.definition"({ toolID }, output) {
      const tool = tools().find(({ id, description }) => id === toolID && description === output.description)
      if (tool) output.jsonSchema = structuredClone(tool.schema)
    },
    "tool.execute.after"(_call, output) {
      if (!output?.metadata || !(TRUNCATED in output.metadata)) return
      output.metadata.truncated = true
      delete output.metadata[TRUNCATED]
    },
  }
  const all = [own, ...hooks]
  const merged = all.flatMap(Object.keys).map((name) => {
    const handlers = all.flatMap((set) => set[name] ?? [])
    const hook = async (/** @type {unknown[]} */ ...args) => {
      for (const handler of handlers) await handler(...args)
    }
    return [name, hook]
  })
  return {
    ...Object.fromEntries(merged),
    get tool() {
      return Object.fromEntries(tools().map((tool) => [tool.id, register(tool)]))
    },
  }
}

/**
 * The host would only log an error thrown by a plugin.
 * @param {any} client
 * @param {string} message
 */
async function report(client, message) {
  // `opencode run` draws no toasts, and has no screen that a line on stderr could spoil.
  if (process.argv.includes("run")) process.stderr.write(`${message}\n`)
  else await client.tui.showToast({ body: { message, variant: "error", duration: 20_000 } })
  await client.app.log({ body: { service: "opencode-native-tools", level: "error", message } })
}

/**
 * Asking the host for rules takes longer than a search. Its agents are fixed for the life of a plugin, and it
 * announces every change to a session.
 * @param {any} client
 */
function trackRules(client) {
  /** @type {{ name: string, permission: Rule[] }[] | undefined} */
  let agents
  /** @type {Recent<Rule[]>} */
  const sessions = new Recent()

  /** @param {Promise<any>} request */
  async function data(request) {
    const reply = await request
    if (!reply?.data) throw new Error(reply?.error ? JSON.stringify(reply.error) : "no reply")
    return reply.data
  }

  return {
    /** @param {any} event */
    notice({ type, properties }) {
      if (type !== "session.created" && type !== "session.updated") return
      sessions.set(properties.info.id, properties.info.permission ?? [])
    },
    /** @param {{ agent: string, sessionID: string }} context */
    async of({ agent, sessionID }) {
      const named = () => agents?.find(({ name }) => name === agent)?.permission
      if (!named()) agents = await data(client.app.agents())
      if (!sessions.has(sessionID)) {
        const { permission = [] } = await data(client.session.get({ path: { id: sessionID } }))
        // An event that came meanwhile is at least as new.
        if (!sessions.has(sessionID)) sessions.set(sessionID, permission)
      }
      const rules = named()
      if (!Array.isArray(rules)) throw new Error(`it lists none for the agent ${agent}`)
      const own = sessions.get(sessionID) ?? []
      return own.length ? rules.concat(own) : rules
    },
  }
}

/**
 * The instruction files that earlier reads attached and that the model can still see.
 * @param {any[]} messages
 * @returns {string[]}
 */
const loadedInstructions = (messages) =>
  messages
    .flatMap(({ parts }) => parts)
    .filter(({ tool, state }) => tool === "read" && state?.status === "completed" && !state.time?.compacted)
    .flatMap(({ state }) => state.metadata?.loaded ?? [])

/**
 * v1 offers tools by ID, so `explore` would lack the new read-only ones and `plan` would get one that edits.
 * A rule of the user's that covers the ID is left to decide.
 * @param {any} config
 */
function offerToAgents(config) {
  const defaults = [
    ["explore", "ast_grep_search", "allow"],
    ["explore", "web-search", "allow"],
    ["plan", "ast_grep_edit", "deny"],
  ]
  /** @param {any} rules */
  const names = (rules) => (typeof rules === "string" ? ["*"] : Object.keys(rules ?? {}))
  for (const [name, id, action] of defaults) {
    const agent = config.agent?.[name] ?? {}
    const written = [config.permission, config.tools, agent.permission, agent.tools].flatMap(names)
    if (written.some((wildcard) => covers(wildcard, id))) continue
    if (action === "deny" && names(agent.permission).includes("edit")) continue
    config.agent = { ...config.agent, [name]: { ...agent, permission: { [id]: action, ...agent.permission } } }
  }
}
