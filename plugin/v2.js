// The adapter for OpenCode v2.
import { claim, connect, definitions } from "./tools.js"

/** @import { Call, Result, Rule, Tool } from "./tools.js" */

/**
 * If this throws, the host keeps its own tools and shows the error.
 * @param {any} ctx
 */
export async function setup(ctx) {
  const tools = definitions("v2", ctx.options)
  const { run } = await connect({ kind: "v2", ctx })
  const { directory, project } = ctx.location
  const request = { host: "v2", directory, worktree: project?.directory ?? directory, options: ctx.options }

  /**
   * @param {Tool} tool
   * @param {any} replaced
   */
  const register = (tool, replaced) => ({
    name: tool.id,
    description: tool.description,
    input: unchecked(tool.schema),
    options: { codemode: false, permission: tool.permission },
    /**
     * @param {unknown} args
     * @param {any} context
     */
    async execute(args, context) {
      const { sessionID, agent, messageID, id } = context
      const source = { type: "tool", messageID, id }
      /** @type {Promise<Rule[]> | undefined} */
      let learned
      const { output, metadata, attachments, extra } = await run({
        tool,
        args,
        context,
        request,
        signal: context.signal,
        ask: ({ permission: action, patterns: resources, always: save, metadata }) =>
          ctx.permission.assert({ sessionID, agent, action, resources, save, source, ...(metadata && { metadata }) }),
        rules: () => (learned ??= rules(ctx, context)),
        unseenInstructions: async (paths) => ({ paths: claim(context, paths, await loadedInstructions(ctx, context)) }),
        builtin: replaced && (async (input) => fromBuiltin(await replaced.execute(input, context))),
      })
      if (extra?.message) await ctx.session.synthetic({ sessionID, ...extra.message, resume: false })
      const files = attachments.map(({ mime, url, name }) => ({ type: "file", uri: url, mime, name }))
      return { content: files.length ? [{ type: "text", text: output }, ...files] : output, metadata: metadata ?? {} }
    },
  })

  await ctx.tool.transform((/** @type {any} */ editor) => {
    for (const tool of tools) editor.add(register(tool, editor.get?.(tool.id)))
  })
}

/**
 * A Standard Schema that lets everything through. The host would reject a misspelt name that the addon understands.
 * @param {object} schema
 */
const unchecked = (schema) => ({
  ...schema,
  "~standard": {
    version: 1,
    vendor: "opencode-native-tools",
    validate: (/** @type {unknown} */ value) => ({ value }),
    jsonSchema: { input: () => schema, output: () => schema },
  },
})

/**
 * @param {any} result
 * @returns {Result}
 */
function fromBuiltin({ content, metadata = {} }) {
  const output = typeof content === "string" ? content : content.map((/** @type {any} */ part) => part.text).join("\n")
  return { output, title: "", metadata, attachments: [] }
}

/**
 * @param {any} ctx
 * @param {Call["context"]} context
 * @returns {Promise<Rule[]>}
 */
async function rules(ctx, { agent, sessionID }) {
  const [{ data }, session] = await Promise.all([ctx.agent.get({ agentID: agent }), ctx.session.get({ sessionID })])
  const all = [...data.permissions, ...(session.permissions ?? [])]
  return all.map(({ action, resource, effect }) => ({ permission: action, pattern: resource, action: effect }))
}

/**
 * @param {any} ctx
 * @param {Call["context"]} context
 * @returns {Promise<string[]>}
 */
async function loadedInstructions(ctx, { sessionID }) {
  /** @type {any[]} */
  const messages = await ctx.session.context({ sessionID })
  return messages.flatMap(({ type, metadata }) => (type === "synthetic" && metadata?.instruction?.paths) || [])
}
