// Runs test suites against the addon as it is built. Every suite runs, even after one has failed.
//
//   node scripts/test.js [rust] [node] [bun] [library] [stress]
import { readdirSync } from "node:fs"
import path from "node:path"
import { ROOT, asBuilt, run } from "./run.js"

/** The tests that need only index.js, and so run under every runtime. */
const LIBRARY = /^(glob|grep|read|scope|ripgrep|lenient|freshness|filter|ast|web-answers|web-requests).*\.test\.js$/

/**
 * @param {string} folder
 * @param {RegExp} name
 */
const files = (folder, name) =>
  readdirSync(path.join(ROOT, folder))
    .filter((file) => name.test(file))
    .map((file) => `./${folder}/${file}`)

/** @param {string[]} args */
const node = (...args) => run([process.execPath, "--test", "--test-reporter=spec", ...args])

/** @type {Record<string, () => boolean | Promise<boolean>>} */
const SUITES = {
  rust() {
    // A profile of its own for this crate is quicker, and keeps cargo from taking the addon for out of date afterwards.
    const profile = "profile.release.package.opencode-native-tools.opt-level=0"
    return run(["cargo", "test", ...asBuilt(), "--config", profile])
  },
  node: () => node(...files("__test__", /\.test\.js$/)),
  async bun() {
    const programs = new URL("../__test__/support/programs.js", import.meta.url)
    const { bun } = await import(programs.href)
    return run([bun(), "test", "--timeout=120000", ...files("__test__", LIBRARY)])
  },
  library: () => node(...files("__test__", LIBRARY)),
  stress: () => node("--test-concurrency=1", ...files("__test__/stress", /\.stress\.js$/)),
}

const names = process.argv.length > 2 ? process.argv.slice(2) : ["rust", "node", "bun"]
if (!names.every((name) => Object.hasOwn(SUITES, name))) {
  console.error(`The suites are: ${Object.keys(SUITES).join(", ")}.`)
  process.exit(2)
}
const failed = []
for (const name of names) if (!(await SUITES[name]())) failed.push(name)
console.log(failed.length ? `Suites that failed: ${failed.join(", ")}` : `Suites that passed: ${names.join(", ")}`)
process.exitCode = failed.length ? 1 : 0
