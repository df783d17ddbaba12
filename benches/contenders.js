// Each contender behind one interface. `grep` and `glob` fetch the first page, and `found` reads its result.
import { spawn } from "node:child_process"
import path from "node:path"

import { rg } from "../__test__/support/programs.js"
import { PEERS, peers } from "./setup.js"

/**
 * @import { Query } from "./queries.js"
 * @typedef {(query: Query) => any} Search
 * @typedef {{ grep: Search, glob: Search, found: (result: any) => string[] }} Contender
 *   `found` gives "relative/path:line" for grep, and "relative/path" for glob.
 */

export const PAGE = 100

/** @param {string} cwd @param {"auto" | "stat" | "off"} [cache] @returns {Promise<Contender>} */
export async function library(cwd, cache) {
  const { glob, grep } = await import("../index.js")
  return {
    grep: ({ pattern, ignoreCase, include }) =>
      grep({ cwd, cache, pattern, case: ignoreCase ? "insensitive" : undefined, globs: include ? [include] : undefined }),
    glob: ({ pattern }) => glob({ cwd, cache, pattern, limit: PAGE }),
    found: ({ paths, matches }) =>
      (paths ?? matches.map((/** @type {any} */ m) => `${m.path}:${m.line}`)).map((/** @type {string} */ p) => path.relative(cwd, p)),
  }
}

/**
 * The tools as v1 calls them, with its default permission rules and a stand-in that answers at once.
 * @param {string} directory @param {"auto" | "stat" | "off"} [cache] @returns {Promise<Contender>}
 */
export async function plugin(directory, cache) {
  const { fakeHost } = await import("../__test__/support/plugin.js")
  const host = await fakeHost("v1", { directory, options: { cache } })
  const { signal } = new AbortController()
  return {
    grep: ({ pattern, ignoreCase, include }) => host.call("grep", { pattern, include, case_sensitive: !ignoreCase }, { signal }),
    glob: ({ pattern }) => host.call("glob", { pattern, limit: PAGE }, { signal }),
    found({ output }) {
      let file = ""
      return output.split("\n").flatMap((/** @type {string} */ line) => {
        if (!line.startsWith(directory)) return /^ {2}Line (\d+):/.exec(line)?.slice(1).map((number) => `${file}:${number}`) ?? []
        file = path.relative(directory, line.replace(/:$/, ""))
        return line.endsWith(":") ? [] : [file]
      })
    },
  }
}

/**
 * Spawned, and like the hosts' built-in tools, killed once it has printed `limit` lines.
 * @param {string} cwd @returns {Contender}
 */
export function ripgrep(cwd, limit = PAGE) {
  /** @param {string[]} args */
  const run = (...args) =>
    new Promise((resolve) => {
      const child = spawn(rg, ["--no-config", "--hidden", ...args, "--glob=!.git"], { cwd, stdio: ["ignore", "pipe", "ignore"] })
      let [text, lines] = ["", 0]
      child.stdout.setEncoding("utf8").on("data", (chunk) => {
        text += chunk
        lines += chunk.split("\n").length - 1
        if (lines >= limit) child.kill()
      })
      child.on("close", () => resolve(text.split("\n").slice(0, Math.min(lines, limit))))
    })
  return {
    grep: ({ pattern, ignoreCase, include }) =>
      run("-n", ...(ignoreCase ? ["-i"] : []), ...(include ? [`--glob=${include}`] : []), "-e", pattern),
    glob: ({ pattern }) => run("--files", `--glob=${pattern}`),
    found: (lines) => lines.map((/** @type {string} */ line) => line.split(":", 2).join(":")),
  }
}

/** With its index ready, and in plain mode for a plain word, which is its fastest. @param {string} basePath @returns {Promise<Contender>} */
export async function fff(basePath) {
  const finder = peers()("@ff-labs/fff-node").FileFinder.create({ basePath, aiMode: true }).value
  await finder.waitForIndexReady(600_000)
  return {
    grep({ pattern, ignoreCase = false, include }) {
      const mode = /^[\w ]+$/.test(pattern) ? "plain" : "regex"
      return finder.grep(include ? `${include} ${pattern}` : pattern, { mode, smartCase: ignoreCase, pageSize: PAGE })
    },
    glob: ({ pattern }) => finder.glob(pattern, { pageSize: PAGE }),
    found: ({ value }) => value.items.map((/** @type {any} */ m) => (m.lineNumber ? `${m.relativePath}:${m.lineNumber}` : m.relativePath)),
  }
}

/** @param {string} folder @returns {Contender} */
export function pi(folder) {
  const variant = process.arch === "x64" ? "-modern" : ""
  const native = peers()(`${Object.keys(PEERS)[1]}/pi_natives.${process.platform}-${process.arch}${variant}.node`)
  const common = { path: folder, hidden: true, gitignore: true }
  return {
    grep: ({ pattern, ignoreCase, include }) => native.grep({ ...common, pattern, ignoreCase, glob: include, maxCount: PAGE }),
    glob: ({ pattern }) => native.glob({ ...common, pattern, fileType: 1, maxResults: PAGE, cache: true }),
    found: ({ matches }) => matches.map((/** @type {any} */ m) => (m.lineNumber ? `${m.path}:${m.lineNumber}` : m.path)),
  }
}
