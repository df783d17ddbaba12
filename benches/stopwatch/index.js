// A plugin for both hosts that times every tool call, since their own records are in whole milliseconds.
// It also adds the tool `nothing`, which shows what a host spends on any call.
import { appendFileSync } from "node:fs"

const description = "Does nothing."

/** Calls must come one at a time. @param {{ log: string }} options The file that gets a line of milliseconds per call. */
function stopwatch({ log }) {
  let started = 0
  return {
    start: async () => void (started = performance.now()),
    stop: async () => appendFileSync(log, `${performance.now() - started}\n`),
  }
}

export default {
  id: "stopwatch",

  /** @param {unknown} _input @param {{ log: string }} options */
  async server(_input, options) {
    const { start, stop } = stopwatch(options)
    const nothing = { description, args: {}, execute: async () => "done" }
    return { tool: { nothing }, "tool.execute.before": start, "tool.execute.after": stop }
  },

  /** @param {any} ctx */
  async setup(ctx) {
    if (!ctx.tool?.transform) return
    const { start, stop } = stopwatch(ctx.options)
    const input = { type: "object", properties: {} }
    const nothing = { name: "nothing", description, input, options: { codemode: false }, execute: async () => ({ content: "done" }) }
    await ctx.tool.transform((/** @type {any} */ editor) => editor.add(nothing))
    await ctx.tool.hook("execute.before", start)
    await ctx.tool.hook("execute.after", stop)
  },
}
