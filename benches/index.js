// The benchmark. docs/performance.md gives the method.
//
//   node benches/index.js [part…] [tree…] [node] [bun] [--chart=FILE] [--json=FILE]
//
// With none of a kind named, all of that kind run.
import fs from "node:fs"
import os from "node:os"
import { parseArgs } from "node:util"

import { chart } from "./chart.js"
import { inFreshProcess } from "./measure.js"
import { printRows, printSummary } from "./report.js"
import { PEERS } from "./setup.js"

/** @import { Row } from "./measure.js" */

const RUNTIMES = ["node", "bun"]

/** @type {Record<string, { trees: string[], runtimes?: string[], run: (tree: string, runtime: string) => Row[] | Promise<Row[]> }>} */
const PARTS = {
  warm: { trees: ["three", "effect", "go", "linux"], run: (tree, runtime) => inFreshProcess(runtime, "search", "warm", [tree]) },
  fresh: { trees: ["three", "go", "linux"], run: (tree, runtime) => inFreshProcess(runtime, "search", "freshness", [tree]) },
  first: { trees: ["three", "go", "linux"], run: async (tree, runtime) => (await import("./search.js")).first(runtime, tree) },
  ast: { trees: ["three", "effect", "go"], run: (tree, runtime) => inFreshProcess(runtime, "ast", "warm", [tree]) },
  "ast-first": { trees: ["three", "effect", "go"], run: async (tree, runtime) => (await import("./ast.js")).first(runtime, tree) },
  host: { trees: ["go"], runtimes: ["v1", "v2"], run: (tree, version) => inFreshProcess("node", "host", "inHost", [version, tree]) },
  startup: { trees: ["-"], runtimes: ["node"], run: () => [inFreshProcess("node", "startup", "startup", [])] },
  memory: { trees: ["linux"], runtimes: ["node"], run: async (tree) => (await import("./memory.js")).memory(tree) },
}

const { values, positionals } = parseArgs({ allowPositionals: true, options: { chart: { type: "string" }, json: { type: "string" } } })
const kinds = [Object.keys(PARTS), PARTS.warm.trees, RUNTIMES]
if (!positionals.every((word) => kinds.flat().includes(word))) {
  console.error(`Name any of: ${kinds.map((kind) => kind.join(", ")).join("; ")}.`)
  process.exit(2)
}
const [parts, trees, runtimes] = kinds.map((kind) => (kind.some((word) => positionals.includes(word)) ? kind.filter((word) => positionals.includes(word)) : kind))

console.log(`${os.availableParallelism()} cores of ${os.cpus()[0].model}, ${os.type()} ${os.release()}, Node ${process.versions.node}`)
console.log(Object.entries(PEERS).map((peer) => peer.join(" ")).join(", "))
const all = []
for (const name of parts) {
  const part = PARTS[name]
  for (const tree of part.trees.filter((tree) => tree === "-" || trees.includes(tree))) {
    for (const runtime of part.runtimes ?? runtimes) {
      const rows = (await part.run(tree, runtime)).map((row) => ({ ...row, tree, runtime }))
      printRows(`${name}, ${tree}, ${runtime}`, rows)
      all.push(...rows)
    }
  }
}
printSummary(all)
if (values.json) fs.writeFileSync(values.json, JSON.stringify(all))
if (values.chart) fs.writeFileSync(values.chart, chart(all))
