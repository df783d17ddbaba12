// Remembers each session's previews, so that an apply writes what the model saw or nothing.
import { Recent } from "./tools.js"

/** @import { Call, Extension, Host } from "./tools.js" */

/**
 * @param {Host} _host
 * @returns {Extension}
 */
export function extend(_host) {
  /** @type {Recent<string>} */
  const digests = new Recent()
  /**
   * @param {Call} call
   * @param {string} key Stands for the arguments, `apply` aside.
   */
  const entry = ({ context }, key) => `${context?.sessionID} ${key}`
  return {
    facts: { previewDigest: (call, key) => digests.get(entry(call, key)) },
    around: {
      async ast_grep_edit(call, run) {
        const result = await run()
        const { key, digest } = result.extra
        if (digest) digests.set(entry(call, key), digest)
        else digests.delete(entry(call, key))
        return result
      },
    },
  }
}
