// Runs the steps of a script in the package's folder.
import { spawnSync } from "node:child_process"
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
