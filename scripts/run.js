// Runs the steps of a script in the package's folder.
import { execFileSync, spawnSync } from "node:child_process"
import path from "node:path"
import { fileURLToPath } from "node:url"

export const ROOT = fileURLToPath(new URL("..", import.meta.url))

/**
 * Runs a program to its end and returns whether it succeeded.
 * @param {string[]} command
 * @param {import("node:child_process").SpawnSyncOptions} [options]
 */
export function run([program, ...args], options) {
  const { status, error } = spawnSync(program, args, { cwd: ROOT, stdio: "inherit", ...options })
  if (error) console.error(`Cannot run ${program}: ${error.message}`)
  return status === 0
}

/** Cargo's arguments for the target and profile of `npm run build`, with which the dependencies are already compiled. */
export const asBuilt = () => ["--release", "--target", execFileSync("rustc", ["--print", "host-tuple"], { encoding: "utf8" }).trim()]

/**
 * The command that runs npm. On Windows `npm` is a batch file, which only a shell can start, so Node runs its script.
 * @param {string[]} args
 */
export function npmCommand(...args) {
  const own = process.env.npm_execpath
  if (own?.endsWith("npm-cli.js")) return [process.execPath, own, ...args]
  if (process.platform !== "win32") return ["npm", ...args]
  return [process.execPath, path.join(process.execPath, "../node_modules/npm/bin/npm-cli.js"), ...args]
}
