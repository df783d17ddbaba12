// Calls the plugin's tools in this process, through its real entry, with a stand-in for the host.
//
//   const host = await fakeHost("v1", { directory })
//   const { output, metadata, asks } = await host.call("grep", { pattern: "x" })
import plugin from "../../plugin/index.js"
import { covers } from "../../plugin/tools.js"

const DEFAULT_RULES = [
  ["*", "*", "allow"],
  ["external_directory", "*", "ask"],
  ["read", "*.env", "ask"],
  ["read", "*.env.*", "ask"],
  ["read", "*.env.example", "allow"],
]
let calls = 0

/**
 *   directory, worktree   the project; `worktree` defaults to `directory`
 *   options, config       the plugin's options, and v1's config
 *   rules                 [permission, pattern, action], after the hosts' defaults
 *   onAsk                 called for each prompt; throw to reject. By default every prompt is approved
 *   client, ctx           merged into v1's client, or into v2's context
 *   builtins              v2 tools that exist before the plugin, by name
 * `call(id, args, context)` resolves to { output, title, metadata, attachments, asks, prompts }: `asks` is all that the
 * tool raised, and `prompts` those that a user would have seen. `context` is merged into the host's tool context.
 */
export async function fakeHost(version, settings) {
  const { directory, worktree = directory, rules: own = [], onAsk } = settings
  const rules = [...DEFAULT_RULES, ...own].map(([permission, pattern, action]) => ({ permission, pattern, action }))
  const { execute, ...rest } = await { v1, v2 }[version]({ ...settings, worktree }, rules)
  async function call(id, args, context = {}) {
    const [asks, prompts] = [[], []]
    async function ask(request) {
      asks.push(request)
      const decide = (pattern) => rules.findLast((rule) => covers(rule.permission, request.permission) && covers(rule.pattern, pattern))
      const actions = request.patterns.map((pattern) => decide(pattern).action)
      if (actions.includes("deny")) throw new Error(`Permission denied: ${request.permission}`)
      if (!actions.includes("ask")) return
      prompts.push(request)
      await onAsk?.(request)
    }
    const ids = { sessionID: "session", messageID: `message-${++calls}`, agent: "build", id: `call-${calls}` }
    const result = await execute(id, args, Object.assign(ids, context), ask)
    result.asks = asks
    result.prompts = prompts
    return result
  }
  return { call, ...rest }
}

async function v1({ directory, worktree, options, config = {}, client }, rules) {
  const host = {
    app: { agents: async () => ({ data: [{ name: "build", permission: rules }] }), log: async () => ({}) },
    session: { get: async () => ({ data: {} }) },
    ...client,
  }
  const hooks = await plugin.server({ client: host, directory, worktree }, options)
  await hooks.config(config)
  const registered = hooks.tool
  const tools = {}
  for (const [toolID, { description }] of Object.entries(registered)) {
    const output = { description }
    await hooks["tool.definition"]({ toolID }, output)
    tools[toolID] = { description, parameters: output.jsonSchema }
  }
  // The benchmark times calls through this, so it copies no more than it must.
  async function execute(tool, args, given, ask) {
    const context = Object.assign({ directory, worktree, messages: [], abort: given.signal, ask }, given)
    const result = await registered[tool].execute(args, context)
    result.metadata.truncated = false
    await hooks["tool.execute.after"]({ tool }, result)
    result.attachments ??= []
    return result
  }
  return { execute, tools, hooks }
}

async function v2({ directory, worktree, options, ctx, builtins = {} }, rules) {
  const registered = { ...builtins }
  const asking = new Map()
  const messages = []
  const permissions = rules.map(({ permission, pattern, action }) => ({ action: permission, resource: pattern, effect: action }))
  await plugin.setup({
    options,
    location: { directory, project: { directory: worktree } },
    tool: { transform: async (edit) => edit({ get: (id) => registered[id], add: (tool) => (registered[tool.name] = tool) }) },
    permission: {
      assert: ({ action, resources, save, metadata, source }) =>
        asking.get(source.id)({ permission: action, patterns: resources, always: save, metadata }),
    },
    agent: { get: async () => ({ data: { permissions } }) },
    ...ctx,
    session: {
      get: async () => ({}),
      context: async () => messages,
      synthetic: async (message) => messages.push({ type: "synthetic", ...message }),
      ...ctx?.session,
    },
  })
  async function execute(tool, args, context, ask) {
    asking.set(context.id, ask)
    const { content, metadata } = await registered[tool].execute(args, context).finally(() => asking.delete(context.id))
    const [{ text }, ...files] = typeof content === "string" ? [{ text: content }] : content
    return { output: text, metadata, attachments: files.map(({ mime, uri }) => ({ type: "file", mime, url: uri })) }
  }
  const describe = ([id, { description, input }]) => [id, { description, parameters: input?.["~standard"].jsonSchema.input() }]
  return { execute, tools: Object.fromEntries(Object.entries(registered).map(describe)), messages }
}
