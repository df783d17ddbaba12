// The library. index.d.ts documents every option.
import { call } from "./native.js"

/**
 * @param {string} name
 * @param {import("./index.js").CallOptions} options
 */
const run = (name, options) => call(name, { ...options, signal: undefined }, options?.signal ?? undefined)

/** @type {typeof import("./index.js").glob} */
export const glob = (options) => run("glob", options)

/** @type {typeof import("./index.js").grep} */
export const grep = (options) => run("grep", options)

/** @type {typeof import("./index.js").read} */
export async function read(options) {
  const result = await run("read", options)
  return result.kind === "media" ? { ...result, data: Buffer.from(result.data, "base64") } : result
}

/** @type {typeof import("./index.js").astSearch} */
export const astSearch = (options) => run("astSearch", options)

/** @type {typeof import("./index.js").astEdit} */
export const astEdit = (options) => run("astEdit", options)

/** @type {typeof import("./index.js").webSearch} */
export function webSearch(options) {
  // Under Bun and in workers, the addon's own environment misses changes to this one.
  const withEnv = { ...options, env: options?.env ?? process.env }
  return run("webSearch", withEnv)
}
