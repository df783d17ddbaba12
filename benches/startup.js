// What the plugin adds to the start of a process.
import { execFileSync } from "node:child_process"
import path from "node:path"
import { fileURLToPath } from "node:url"

import { tree } from "../__test__/support/tree.js"
import { race, row, time } from "./measure.js"

/** Whole processes, from spawn to exit. Bare `node` runs an empty module. */
export async function startup() {
  const directory = tree({ "empty.mjs": "", "a.txt": "kiwi\n" })
  // Variables such as NODE_EXTRA_CA_CERTS slow the start of any process, which would flatter the ratio.
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("NODE_")))
  const options = /** @type {const} */ ({ env, stdio: "pipe" })
  /** @param {string[]} args */
  const node = (...args) => () => execFileSync(process.env.BENCH_NODE ?? process.execPath, args, options)
  const contenders = {
    plugin: node(fileURLToPath(new URL("first-read.js", import.meta.url)), directory, "a.txt"),
    node: node(path.join(directory, "empty.mjs")),
  }
  const times = await race(contenders, { rounds: 21, measure: (work) => time(work) })
  return row("start-up", "import the plugin and make the first read", times)
}
