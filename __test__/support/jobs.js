// What the scripts that child.js starts have in common.
import { setTimeout as sleep } from "node:timers/promises"

/** Runs the job named on the command line, and prints its result as JSON. */
export async function serve(jobs) {
  const [job, ...args] = JSON.parse(process.argv[2])
  process.stdout.write(JSON.stringify(await jobs[job](...args)))
}

/** A rejection as plain data. */
export const failure = ({ code, name, message }) => ({ code: typeof code === "string" ? code : name, message })

/** The processor time that the process uses in the next `ms`, in milliseconds. */
export async function busyFor(ms) {
  const before = process.cpuUsage()
  await sleep(ms)
  return process.cpuUsage(before).user / 1000
}

/** Stops a call after `ms`. Gives how long it took to settle from then, and the processor time used in the next `watchMs`. */
export async function stop(call, options, how, ms, watchMs = 600) {
  const controller = new AbortController()
  const running = call({ ...options, ...(how === "abort" ? { signal: controller.signal } : { timeoutMs: ms }) })
  const settled = running.then(() => performance.now())
  await sleep(ms)
  const stopped = performance.now()
  if (how === "abort") controller.abort()
  const late = (await settled) - stopped
  return { ...(await running), late, busy: await busyFor(watchMs) }
}

/** Gives up root's right to read everything. */
export function become(id) {
  process.setgid(id)
  process.setuid(id)
}
