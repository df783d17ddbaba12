// Drives a real OpenCode, v1 or v2, offline against the scripted model. One server can play many sessions.
//
//   const host = await startHost("v1", { directory })
//   const { results } = await host.session([{ tool: "grep", args: { pattern: "x" } }])
//   await host.stop()
import { spawn } from "node:child_process"
import { randomUUID } from "node:crypto"
import { once } from "node:events"
import path from "node:path"
import { createInterface } from "node:readline"
import { Readable } from "node:stream"
import { setTimeout as sleep } from "node:timers/promises"
import { fileURLToPath } from "node:url"
import { v1 } from "./host-v1.js"
import { v2 } from "./host-v2.js"
import { startModel } from "./model.js"
import { rg } from "./programs.js"
import { tree } from "./tree.js"

export const HOSTS = ["v1", "v2"]
export const PACKAGE = path.resolve(fileURLToPath(new URL("../..", import.meta.url)))
const LIFETIME_MS = 10 * 60_000

/** Starts the binary with a home of its own. Only PATH is inherited, so no real key can reach it. */
async function launch(version, settings, argv) {
  const { directory, plugin = PACKAGE, options, plugins = [], config = {}, env = {}, onRequest } = settings
  const dialect = { v1, v2 }[version]
  const model = await startModel(onRequest)
  const home = tree({ "tmp/": "" })
  const password = randomUUID()
  const entries = [...(plugin ? [[plugin, options]] : []), ...plugins.map((entry) => [entry].flat())]
  const own = typeof config === "function" ? config(model.url) : config
  const folders = ["config", "data", "cache", "state"].map((name) => [`XDG_${name.toUpperCase()}_HOME`, path.join(home, name)])
  const script = settings.calls && model.script(settings.calls)
  const child = spawn(dialect.binary(), argv(dialect, script?.prompt), {
    cwd: directory,
    // `run` reads an open stdin to its end before it starts.
    stdio: [script ? "ignore" : "pipe", "pipe", "pipe"],
    env: {
      PATH: [path.dirname(rg), process.env.PATH].join(path.delimiter),
      HOME: home,
      PWD: directory,
      TMPDIR: path.join(home, "tmp"),
      ...Object.fromEntries(folders),
      ...dialect.env(home, password),
      OPENCODE_CONFIG_CONTENT: JSON.stringify(dialect.config(model.url, entries, own)),
      // Whatever still tries to leave ends at the mock, and shows up in `stray`.
      HTTP_PROXY: model.url,
      HTTPS_PROXY: model.url,
      NO_PROXY: "127.0.0.1",
      npm_config_registry: `${model.url}/registry/`,
      ...(typeof env === "function" ? env(model.url) : env),
    },
  })
  const printed = { stdout: "", stderr: "" }
  for (const name of Object.keys(printed)) child[name].setEncoding("utf8").on("data", (text) => (printed[name] += text))
  const kill = () => child.kill("SIGKILL")
  const watchdog = setTimeout(kill, LIFETIME_MS)
  process.on("exit", kill)
  const exited = once(child, "close")
    .then(([code, signal]) => ({ code, signal, ...printed, stray: model.stray }))
    .finally(() => {
      clearTimeout(watchdog)
      process.off("exit", kill)
      model.close()
    })
  return { dialect, model, home, password, script, child, printed, exited }
}

/**
 * Starts a server.
 *   directory   the project
 *   options     the plugin's options
 *   plugin      the package's folder, or null to run the built-in tools; `plugins` adds other folders
 *   config      more config in the host's own form, or a function of the mock's URL that returns it; `env` likewise
 *   onRequest   more routes of the mock: see startModel
 */
export async function startHost(version, settings) {
  const { dialect, model, home, password, child, printed, exited } = await launch(version, settings, (host) => host.serve)
  let base
  while (!(base = /http:\/\/127\.0\.0\.1:\d+/.exec(printed.stdout)?.[0])) {
    if (await Promise.race([exited, sleep(20)])) throw new Error(`The host ended at start:\n${printed.stderr}`)
  }
  const request = (directory, method, route, body) => {
    const headers = {
      authorization: `Basic ${btoa(`opencode:${password}`)}`,
      "content-type": "application/json",
      "x-opencode-directory": encodeURIComponent(directory),
    }
    return fetch(new URL(route, base), { method, headers, ...(body && { body: JSON.stringify(body) }) })
  }
  const client = (directory) => async (method, route, body) => {
    const reply = await request(directory, method, route, body)
    const text = await reply.text()
    if (!reply.ok) throw new Error(`${method} ${route}: ${reply.status} ${text}\n${printed.stderr.slice(-2000)}`)
    return text ? JSON.parse(text) : undefined
  }

  /**
   * Plays `turns`, each a `{ tool, args }` or an array of parallel ones, in a new session or in the session `id`.
   *   agent, directory, model   where it runs; `model` is "provider/model"
   *   rules                     the session's own, as [permission, pattern, action]
   *   onAsk                     answers a prompt with "once" (the default), "always", "reject" or { reject: message }
   *   during                    runs alongside, given { interrupt }
   * A result has `text` (what the model saw), `status`, `error`, `metadata`, `state` (as the host stored it), `ms` and
   * `asks`, the prompts it raised as { permission, patterns, always, metadata }.
   */
  async function session(turns, { directory = settings.directory, onAsk = () => "once", during, ...rest } = {}) {
    const script = model.script(turns)
    const remote = await dialect.session(client(directory), { directory, ...rest })
    const asks = []
    const idle = new AbortController()
    async function answer() {
      for (; !idle.signal.aborted; await sleep(25)) {
        const [ask] = await remote.asks()
        if (!ask) continue
        asks.push(ask)
        await remote.reply(ask.id, await onAsk(ask))
      }
    }
    const played = remote.prompt(script.prompt).finally(() => idle.abort())
    await Promise.all([played, answer(), during?.({ interrupt: remote.interrupt })])
    const stored = await remote.calls()
    const results = script.calls().map((call) => ({
      ...call,
      ...stored.get(call.id),
      asks: asks
        .filter(({ callID }) => callID === call.id)
        .map(({ permission, patterns, always, metadata }) => ({ permission, patterns, always, metadata })),
    }))
    return { id: remote.id, results, tools: script.tools(), requests: script.requests }
  }

  return {
    session,
    api: client(settings.directory),
    /** v1's events from now on, in a list that keeps growing. */
    async events() {
      const events = []
      const input = Readable.fromWeb((await request(settings.directory, "GET", "/event")).body)
      const stream = createInterface({ input }).on("error", () => {})
      stream.on("line", (line) => line.startsWith("data:") && events.push(JSON.parse(line.slice(5))))
      return events
    },
    url: model.url,
    home,
    pid: child.pid,
    printed,
    /** Resolves to { code, signal, stdout, stderr, stray }. */
    stop() {
      dialect.stop(child)
      return exited
    },
  }
}

/** One `opencode run` that plays `settings.calls` and approves every prompt. A result has only `text`. */
export async function runHost(version, settings) {
  const argv = (host, prompt) => [...host.run, "--format", "json", "--title", "test", "--auto", prompt]
  const { script, exited } = await launch(version, settings, argv)
  return { ...(await exited), results: script.calls(), tools: script.tools(), requests: script.requests }
}

/** One command of the host, such as `plugin list`. Resolves to { code, signal, stdout, stderr, stray }. */
export async function hostCommand(version, settings, args) {
  const { child, exited } = await launch(version, settings, () => args)
  child.stdin.end()
  return exited
}
