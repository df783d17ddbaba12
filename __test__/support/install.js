// Packs and installs the package as a user would, in folders outside the checkout.
import assert from "node:assert/strict"
import { execFile } from "node:child_process"
import { once } from "node:events"
import fs from "node:fs"
import http from "node:http"
import path from "node:path"
import { promisify } from "node:util"
import { npmCommand } from "../../scripts/run.js"
import { PACKAGE, runHost } from "./host.js"
import { bun } from "./programs.js"
import { tree } from "./tree.js"

export const manifest = JSON.parse(fs.readFileSync(path.join(PACKAGE, "package.json"), "utf8"))
export const NAME = manifest.name
export const RUNTIMES = { Node: process.execPath, Bun: bun() }

/** The file name of this machine's binary, and its folder under npm/. */
export const BINARY = fs.readdirSync(PACKAGE).find((file) => file.startsWith(`${NAME}.${process.platform}-${process.arch}`))
export const PLATFORM = BINARY.split(".")[1]

/** The environment of a shell, without what `npm test` adds about the checkout. */
export const shellEnv = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(npm_(package|lifecycle|config_(local_prefix|allow_scripts))|NODE_TEST)/i.test(name)),
)

/** Resolves to { stdout, stderr }, and rejects if the program fails. */
export const exec = (program, args, options) => promisify(execFile)(program, args, { env: shellEnv, maxBuffer: 2 ** 26, ...options })

export function npm(cwd, args, env) {
  const [program, ...rest] = npmCommand(...args)
  return exec(program, rest, { cwd, env: { ...shellEnv, ...env } })
}

/** Packs `folder` as it stands. Resolves to the tarball's path and the names in it. */
export async function pack(folder) {
  const out = tree()
  const { stdout } = await npm(folder, ["pack", "--ignore-scripts", "--json", "--pack-destination", out])
  const [{ filename, files }] = Object.values([JSON.parse(stdout)].flat())
  return { tarball: path.join(out, filename), files: files.map((file) => file.path) }
}

/** Serves the tarballs in `folder` as a registry. Resolves to its URL and the list of packages it has handed out. */
export async function registry(folder) {
  const fetched = []
  const server = http.createServer(async (request, response) => {
    const [, name, download] = request.url.split("/")
    const file = `${name}-${manifest.version}.tgz`
    if (!fs.readdirSync(folder).includes(file)) return response.writeHead(404).end("{}")
    if (download) {
      fetched.push(name)
      return response.end(fs.readFileSync(path.join(folder, file)))
    }
    const { stdout } = await exec("tar", ["-xOzf", file, "package/package.json"], { cwd: folder })
    const versions = { [manifest.version]: { ...JSON.parse(stdout), dist: { tarball: `${url}${name}/-/${file}` } } }
    response.setHeader("content-type", "application/json")
    response.end(JSON.stringify({ name, "dist-tags": { latest: manifest.version }, versions }))
  })
  await once(server.listen(0, "127.0.0.1").unref(), "listening")
  const url = `http://127.0.0.1:${server.address().port}/`
  return { url, fetched }
}

/** A new project, with one file to search. */
export const consumer = (files) =>
  tree({ "package.json": '{ "private": true, "type": "module" }', "src/fruit.js": 'eat("kiwi")\n', ...files })

export const installed = (app, name = NAME) => path.join(app, "node_modules", name)

/** Runs a module in `app` with no program on the path, so no Rust and no rg. Resolves to its output. */
export async function evaluate(runtime, app, code) {
  const script = path.join(app, "main.mjs")
  fs.writeFileSync(script, code)
  const env = { PATH: "", SystemRoot: process.env.SystemRoot, BUN_RUNTIME_TRANSPILER_CACHE_PATH: "0" }
  const { stdout, stderr } = await exec(runtime, [...(runtime === RUNTIMES.Bun ? ["--no-install"] : []), script], { cwd: app, env, timeout: 60_000 })
  assert.equal(stderr, "")
  return stdout.trim()
}

export async function assertLibraryWorks(app) {
  const code = `
    import { glob, grep, read } from "${NAME}"
    const { paths } = await glob({ pattern: "src/*.js" })
    const { matches } = await grep({ pattern: '(?<=")kiwi', paths })
    const { lines } = await read({ path: matches[0].path })
    console.log(JSON.stringify([paths.length, matches[0].column, lines]))`
  for (const runtime of Object.values(RUNTIMES)) {
    assert.deepEqual(JSON.parse(await evaluate(runtime, app, code)), [1, 6, ['eat("kiwi")']])
  }
}

/** Runs a host on a project from `consumer`, with no plugin but those that the project or `settings` bring. */
export async function assertPluginWorks(version, directory, settings) {
  // The built-in grep has no count mode.
  const calls = [{ tool: "grep", args: { pattern: "kiwi", path: "src", output_mode: "count" } }]
  const run = await runHost(version, { directory, plugin: null, calls, env: { PATH: "" }, ...settings })
  assert.ok(run.tools.grep?.parameters.properties.output_mode, `The built-in grep answered.\n${run.stderr}`)
  assert.match(run.results[0].text, /fruit\.js: ?1$/m)
  assert.deepEqual([run.code, run.signal, run.stderr], [0, null, ""])
  return run
}
