// Prints rows, and sums them up against the targets, as Markdown tables.
import { geometricMean } from "./measure.js"

/** @typedef {import("./measure.js").Row & { tree: string, runtime: string }} Placed */

/** The least speed-up of each group, and the trees that it is set for if not all. @type {Record<string, [number, ...string[]]>} */
const TARGETS = {
  warm: [4],
  "rare word": [100, "linux"],
  "rare word by stat": [8, "linux"],
  "after ten writes": [50, "linux"],
  "cache off": [1 / 1.1],
  "first call": [1 / 1.1],
  "ast warm": [10],
  "ast first call": [3],
  "log read in host": [20],
  "in host": [2],
  "start-up": [1 / 1.5],
}

/** These are also summed up over all the trees that were run. */
const OVER_ALL_TREES = ["warm", "ast warm", "ast first call"]

/** How many times faster than the fastest peer. A tool that does nothing is a floor, not a peer. @param {Placed} row @param {string} who */
export function speedUp({ ours, peers }, who) {
  return Math.min(...Object.entries(peers).flatMap(([name, time]) => (name === "nothing" ? [] : time))) / ours[who]
}

/** @param {number} value */
export const short = (value) => (Number.isFinite(value) ? String(Number(value.toPrecision(value < 100 ? 2 : 3))) : "")

/** @param {string[][]} lines The first is the heading. */
function printTable(lines) {
  const cells = lines.map((line) => line.map((cell) => cell.replaceAll("|", "\\|")))
  const widths = cells[0].map((_, column) => Math.max(...cells.map((line) => line[column].length)))
  cells.splice(1, 0, widths.map((width) => "-".repeat(width)))
  for (const line of cells) console.log(`| ${line.map((cell, column) => cell.padEnd(widths[column])).join(" | ")} |`)
}

/** @param {string} title @param {Placed[]} rows */
export function printRows(title, rows) {
  const names = [...new Set(rows.flatMap(({ ours, peers }) => Object.keys({ ...ours, ...peers })))]
  console.log(`\n## ${title} (median ms, unless the row says otherwise)\n`)
  printTable([
    ["group", "row", ...names, "plugin's speed-up", "remark"],
    ...rows.map((row) => [
      row.group,
      row.label,
      ...names.map((name) => short(row.ours[name] ?? row.peers[name])),
      short(speedUp(row, "plugin")),
      row.remark ?? "",
    ]),
  ])
}

/** @param {Placed[]} rows */
export function printSummary(rows) {
  /** @type {Map<string, Placed[]>} */
  const groups = new Map()
  const pooled = rows.filter(({ group }) => OVER_ALL_TREES.includes(group)).map((row) => ({ ...row, tree: "all" }))
  for (const row of [...rows, ...pooled].filter(({ group }) => group !== "memory")) {
    const key = [row.group, row.tree, row.runtime].join()
    groups.set(key, [...(groups.get(key) ?? []), row])
  }
  const lines = [...groups.values()].map((rows) => {
    const { group, tree, runtime } = rows[0]
    const [library, plugin] = ["library", "plugin"].map((who) => geometricMean(rows.map((row) => speedUp(row, who))))
    const [least, ...trees] = TARGETS[group] ?? []
    const applies = least && (trees.length === 0 || trees.includes(tree))
    const behind = rows.filter((row) => speedUp(row, "plugin") < Math.min(1, least ?? 1))
    const target = applies ? `${short(least)}, ${plugin >= least ? "met" : "MISSED"}` : ""
    return [group, tree, runtime, short(library), short(plugin), target, `${behind.length} of ${rows.length}`]
  })
  console.log("\n## Speed-up over the fastest peer of each row (geometric mean)\n")
  printTable([["group", "tree", "runtime", "library", "plugin", "target", "rows behind"], ...lines])
}
