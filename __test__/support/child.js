// Runs a job in a process of its own, with caps on time and memory. jobs.js is the other end.
import { spawn } from "node:child_process"
import { once } from "node:events"
import fs from "node:fs"
import { setImmediate as turn } from "node:timers/promises"
import { fileURLToPath } from "node:url"
import { bun } from "./programs.js"

export const RUNTIMES = { Node: process.execPath, Bun: bun() }
export const posix = { skip: process.platform === "win32" }
export const linux = { skip: process.platform !== "linux" }

/** A number from Linux's status of a process, such as `VmRSS` in KiB. NaN where there is none. */
export function statusOf(pid, field) {
  try {
    return Number(new RegExp(`^${field}:\\s*(\\d+)`, "m").exec(fs.readFileSync(`/proc/${pid}/status`, "utf8"))?.[1])
  } catch {
    return NaN
  }
}

/**
 * Starts `job`, a name and its arguments, from `script` in this folder. It must end by itself and print no error.
 *
 *   shell      a command line that ends by running its arguments
 *   settings   environment variables, without their prefix OPENCODE_NATIVE_TOOLS_
 */
export function launch(runtime, script, job, { shell = [], settings = {}, seconds = 100, megabytes = 4000 } = {}) {
  const [command, ...args] = [...shell, runtime, fileURLToPath(new URL(script, import.meta.url)), JSON.stringify(job)]
  const env = { ...process.env }
  for (const [name, value] of Object.entries(settings)) env[`OPENCODE_NATIVE_TOOLS_${name}`] = value
  const child = spawn(command, args, { env, stdio: ["ignore", "pipe", "pipe"], timeout: seconds * 1000, killSignal: "SIGKILL" })
  const printed = { stdout: "", stderr: "" }
  for (const name of Object.keys(printed)) child[name].setEncoding("utf8").on("data", (text) => (printed[name] += text))
  // A limit on address space would count the pool's stacks, so resident memory is polled.
  const guard = setInterval(() => {
    if (statusOf(child.pid, "VmRSS") > megabytes * 1024 && child.kill("SIGKILL")) printed.stderr += `Over ${megabytes} MB.`
  }, 50)
  const closed = once(child, "close").finally(() => clearInterval(guard))
  return {
    async result() {
      const [code, signal] = await closed
      if (code !== 0 || printed.stderr) throw new Error(`${job[0]} ended with ${signal ?? code}: ${printed.stderr.slice(0, 4000)}`)
      return JSON.parse(printed.stdout)
    },
    async until(holds) {
      while (child.exitCode === null && child.signalCode === null && !holds()) await turn()
    },
    kill: () => (child.kill("SIGKILL"), closed),
  }
}
