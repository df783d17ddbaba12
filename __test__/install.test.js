// The tarball from `npm pack`, installed offline with scripts off: as a library, a command and a plugin.
import assert from "node:assert/strict"
import fs from "node:fs"
import path from "node:path"
import { before, describe, test } from "node:test"
import { setTimeout as sleep } from "node:timers/promises"
import { pathToFileURL } from "node:url"
import { HOSTS, PACKAGE, hostCommand, startHost } from "./support/host.js"
import { BINARY, NAME, PLATFORM, RUNTIMES, manifest } from "./support/install.js"
import { assertLibraryWorks, assertPluginWorks, consumer, evaluate, exec, installed, npm, pack, registry } from "./support/install.js"
import { tree, write } from "./support/tree.js"

const { tarball, files } = await pack(PACKAGE)
const app = consumer()
await npm(app, ["install", "--offline", "--ignore-scripts", "--cache", tree(), tarball])
const home = installed(app)

/** A project with the installed package, less the files `without`. */
function copy(...without) {
  const other = consumer()
  fs.cpSync(home, installed(other), { recursive: true, filter: (file) => !without.includes(path.basename(file)) })
  return other
}

describe("the tarball", () => {
  test("holds the binary and no sources, tests or dependencies", () => {
    assert.ok(files.includes(BINARY) && files.includes("LICENSE"))
    assert.deepEqual(files.filter((file) => /^(src|target|npm|scripts|__test__)\//.test(file)), [])
    assert.deepEqual(fs.readdirSync(path.dirname(home)).filter((name) => !name.startsWith(".")), [NAME])
  })

  test("works as a library under Node and Bun", () => assertLibraryWorks(app))

  test("installs with Bun", async () => {
    const other = consumer()
    await exec(RUNTIMES.Bun, ["add", "--cache-dir", tree(), tarball], { cwd: other })
    await assertLibraryWorks(other)
  })

  test("gives the command", async () => {
    const { stdout } = await npm(app, ["exec", "--offline", "--", NAME, "grep", "kiwi", "src"])
    assert.match(stdout, /Line 1: eat\("kiwi"\)/)
  })

  test("has types that a strict TypeScript project compiles against", async () => {
    fs.copyFileSync(new URL("support/consumer.ts", import.meta.url), path.join(app, "consumer.ts"))
    const strict = { strict: true, noUncheckedIndexedAccess: true, exactOptionalPropertyTypes: true, skipLibCheck: false, noEmit: true }
    const node = { module: "nodenext", lib: ["es2022"], types: ["node"], typeRoots: [path.join(PACKAGE, "node_modules/@types")] }
    const bundler = { module: "preserve", moduleResolution: "bundler", lib: ["es2022", "dom"], types: [] }
    for (const options of [node, bundler]) {
      write(app, { "tsconfig.json": JSON.stringify({ compilerOptions: { ...strict, ...options }, files: ["consumer.ts"] }) })
      const tsc = exec(process.execPath, [path.join(PACKAGE, "node_modules/typescript/bin/tsc")], { cwd: app })
      await tsc.catch((error) => assert.fail(error.stdout))
    }
  })
})

for (const [name, runtime] of Object.entries(RUNTIMES)) {
  describe(`the binary under ${name}`, () => {
    const failure = async (project) => {
      const code = `
        import { glob } from "${NAME}"
        await glob({ pattern: "*" }).catch(({ code, message }) => console.log(code, message))`
      const output = await evaluate(runtime, project, code)
      assert.match(output, new RegExp(`^ERR_INTERNAL ${NAME}: the native binary for ${process.platform}-${process.arch} `))
      assert.match(output, /Reinstall .* with its optional dependencies.* run `npm run build`/)
      return output
    }

    test("gives one line with the remedy when it is missing", async () => {
      assert.match(await failure(copy(BINARY)), /^.* is missing or cannot be loaded\..*`\.$/)
    })

    test("adds the system's reason when it is not for this machine", async () => {
      const project = copy(BINARY)
      write(installed(project), { [BINARY]: "not a library ".repeat(100) })
      assert.match(await failure(project), /cannot be loaded\..* The system says: \S+/)
    })

    test("is refused when it is from another version", async () => {
      const project = copy()
      write(installed(project), { "package.json": JSON.stringify({ ...manifest, version: "99.0.0" }) })
      assert.ok((await failure(project)).includes(`is version ${manifest.version}. Reinstall ${NAME} 99.0.0 `))
    })

    test("can be loaded again, from a second copy and in a worker, and the process still exits", async () => {
      const second = pathToFileURL(path.join(installed(copy()), "index.js"))
      const code = `
        import { once } from "node:events"
        import { Worker, isMainThread, parentPort } from "node:worker_threads"
        import * as first from "${NAME}"
        const options = { pattern: "kiwi", paths: ["src"] }
        const count = async ({ grep }) => (await grep(options)).total
        if (isMainThread) {
          const before = await count(first)
          const again = { exports: {} }
          process.dlopen(again, ${JSON.stringify(path.join(home, BINARY))})
          const totals = await Promise.all([
            count(first),
            Promise.resolve(again.exports.call("grep", JSON.stringify(options))).then((reply) => JSON.parse(reply).value.total),
            import(${JSON.stringify(second)}).then(count),
            once(new Worker(new URL(import.meta.url)), "message").then(([total]) => total),
          ])
          console.log([before, ...totals, await count(first)].join())
        } else parentPort.postMessage(await count(first))`
      assert.equal(await evaluate(runtime, app, code), "1,1,1,1,1,1")
    })
  })
}

const config = (version, spec) => ({ "opencode.json": JSON.stringify({ [version === "v1" ? "plugin" : "plugins"]: [spec] }) })
const entry = path.join(home, "plugin/index.js")
const oneLine = { ".opencode/plugins/native-tools.js": `export { default } from ${JSON.stringify(pathToFileURL(entry))}\n` }

for (const version of HOSTS) {
  describe(`OpenCode ${version}`, () => {
    test("installs the tarball named in its config", async () => {
      const { stray } = await assertPluginWorks(version, consumer(config(version, `${NAME}@file:${tarball}`)))
      // v1's installer asks for an audit, and carries on without an answer. No package is fetched.
      assert.deepEqual(stray.filter((request) => !request.includes("/security/")), [])
    })

    test("loads a one-line file in its plugin folder", () => assertPluginWorks(version, consumer(oneLine)))

    test("loads a link in the user's own plugin folder", () => {
      const XDG_CONFIG_HOME = tree({ "opencode/plugins/native-tools.js": { link: entry } })
      return assertPluginWorks(version, consumer(), { env: { PATH: "", XDG_CONFIG_HOME } })
    })

    test("works when the plugin is loaded twice", () =>
      assertPluginWorks(version, consumer({ ...oneLine, ...config(version, pathToFileURL(installed(copy())).href) })))
  })
}

test("OpenCode v2 loads a copy in its plugin folder, and lists it", async () => {
  const directory = consumer()
  fs.cpSync(home, path.join(directory, ".opencode/plugins", NAME), { recursive: true })
  await assertPluginWorks("v2", directory)
  const settings = { directory, plugin: null, env: { OPENCODE_PASSWORD: "shared" } }
  const server = await startHost("v2", settings)
  const list = () => hostCommand("v2", settings, ["plugin", "list", "--server", /http:[/\d.:]+/.exec(server.printed.stdout)[0]])
  // The server lists what it has loaded so far, and starts on a project's plugins when first asked about it.
  let listed = await list()
  for (let tries = 0; tries < 30 && listed.stdout.startsWith("No plugins"); tries++) listed = await sleep(200).then(list)
  await server.stop()
  assert.match(listed.stdout, new RegExp(`^${NAME}\\s+local\\s`, "m"), listed.stderr)
})

describe("the packages of a release", () => {
  const platforms = fs.readdirSync(path.join(PACKAGE, "npm"))
  const standIns = Object.fromEntries(platforms.map((platform) => [`${NAME}.${platform}.node`, "not for this machine"]))
  const release = (binaries, out) => exec(process.execPath, [path.join(PACKAGE, "scripts/release.js"), binaries, out])
  let served

  before(async () => {
    const [binaries, out] = [tree(standIns), tree()]
    fs.copyFileSync(path.join(home, BINARY), path.join(binaries, BINARY))
    await release(binaries, out)
    served = await registry(out)
  })

  test("are one for each target, and none is packed without its binary", async () => {
    assert.equal(platforms.length, manifest.napi.targets.length)
    await assert.rejects(release(tree(), tree()), { stderr: new RegExp(`${NAME}\\.darwin-arm64\\.node`) })
  })

  test("give npm the binary of this platform alone", async () => {
    const project = consumer()
    await npm(project, ["install", "--ignore-scripts", "--no-audit", "--cache", tree(), "--registry", served.url, NAME])
    assert.deepEqual(served.fetched.toSorted(), [NAME, `${NAME}-${PLATFORM}`])
    assert.ok(!fs.existsSync(path.join(installed(project), BINARY)))
    await assertLibraryWorks(project)
  })

  for (const version of HOSTS) {
    test(`are installed by name in OpenCode ${version}`, () =>
      assertPluginWorks(version, consumer(config(version, NAME)), { env: { PATH: "", npm_config_registry: served.url } }))
  }
})
