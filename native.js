// Loads the addon and calls into it. Shared by the library, the plugin and the command.
import { createRequire } from "node:module"

const require = createRequire(import.meta.url)

/** @type {typeof import("./binding.cjs") | undefined} */
let addon

/**
 * @param {string} code
 * @param {string} message
 * @param {ErrorOptions} [options]
 */
const failure = (code, message, options) => Object.assign(new Error(message, options), { code })

/** Loads the addon once. Throws one message with the remedy when it is missing or from another version. */
export function load() {
  if (addon) return addon
  const { name, version } = require("./package.json")
  const remedy =
    `Reinstall ${name} ${version} with its optional dependencies, or from a tarball built for this platform; ` +
    "in a checkout, run `npm run build`."
  const binary = `${name}: the native binary for ${process.platform}-${process.arch}`
  let loaded
  try {
    loaded = /** @type {typeof import("./binding.cjs")} */ (require("./binding.cjs"))
  } catch (cause) {
    // The loader chains an error for each place it tried. Only one about a binary that it found is worth showing.
    let refusal = /** @type {any} */ (cause).cause
    while (refusal?.message.startsWith("Cannot find ")) refusal = refusal.cause
    const reason = refusal ? ` The system says: ${refusal.message}` : ""
    throw failure("ERR_INTERNAL", `${binary} is missing or cannot be loaded. ${remedy}${reason}`, { cause })
  }
  if (loaded.VERSION !== version) throw failure("ERR_INTERNAL", `${binary} is version ${loaded.VERSION}. ${remedy}`)
  return (addon = loaded)
}

/**
 * JSON would turn these into `null`, which means "not given".
 * @param {string} _key
 * @param {unknown} value
 */
function keepNonFinite(_key, value) {
  if (typeof value !== "number" || Number.isFinite(value)) return value
  return value === Infinity ? Number.MAX_SAFE_INTEGER : String(value)
}

/** @type {WeakMap<AbortSignal, Set<{ stop(): void }>>} */
const stoppers = new WeakMap()

/** @this {AbortSignal} */
function stopAll() {
  stoppers.get(this)?.forEach((stopper) => stopper.stop())
}

/**
 * Calls that share a signal share one listener, since Node prints a warning past ten. Returns how to undo it.
 * @param {AbortSignal} signal
 * @param {{ stop(): void }} stopper
 */
function stopOnAbort(signal, stopper) {
  const waiting = stoppers.get(signal) ?? new Set()
  stoppers.set(signal, waiting.add(stopper))
  if (waiting.size === 1) signal.addEventListener("abort", stopAll)
  return () => {
    waiting.delete(stopper)
    if (waiting.size === 0) signal.removeEventListener("abort", stopAll)
  }
}

/**
 * Calls one function of the addon. Rejects with an Error that has a `code`, or with `signal.reason`.
 * @param {string} name
 * @param {object} input
 * @param {AbortSignal} [signal]
 * @returns {Promise<any>}
 */
export async function call(name, input, signal) {
  if (signal && typeof signal.throwIfAborted !== "function") {
    throw failure("ERR_INVALID_ARG", "Invalid `signal`: expected an AbortSignal.")
  }
  signal?.throwIfAborted()
  // A replacer is slow, and can matter only where JSON has a null.
  const json = JSON.stringify(input)
  const stopper = signal && new (load().Stopper)()
  let reply = load().call(name, json.includes("null") ? JSON.stringify(input, keepNonFinite) : json, stopper)
  if (typeof reply !== "string") {
    const release = signal && stopper && stopOnAbort(signal, stopper)
    try {
      reply = await reply
    } finally {
      release?.()
    }
  }
  const { value, error } = JSON.parse(reply)
  if (!error) return value
  throw error.code === "ABORTED" ? signal?.reason : failure(error.code, error.message)
}
