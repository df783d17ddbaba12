// The entry for both hosts: v1 calls `server`, and v2 calls `setup`.

/** @typedef {Record<string, unknown> | undefined} Options */

export default {
  id: "opencode-native-tools",

  /**
   * @param {any} input
   * @param {Options} [options]
   */
  server: async (input, options) => (await import("./v1.js")).server(input, options),

  /** @param {any} ctx */
  async setup(ctx) {
    // v1 calls this too, with a context that has no tools.
    if (!ctx?.tool?.transform || !ctx.permission?.assert) return undefined
    return (await import("./v2.js")).setup(ctx)
  },
}
