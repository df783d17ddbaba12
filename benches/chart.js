// Draws the README's chart: the time of a warm search through the plugin and through each peer, by tree.
import { geometricMean } from "./measure.js"
import { short } from "./report.js"

const NAMES = { plugin: "this plugin", fff: "fff-node", pi: "pi-natives", rg: "ripgrep" }
const [LEFT, BAR, LINE] = [170, 440, 20]

/** @param {import("./report.js").Placed[]} all */
export function chart(all) {
  const rows = all.filter(({ group, runtime }) => group === "warm" && runtime === "node")
  const parts = [`<text x="12" y="24" font-weight="bold">Warm grep and glob: geometric mean of every query, in ms (shorter is better)</text>`]
  let y = 40
  for (const tree of new Set(rows.map((row) => row.tree))) {
    const own = rows.filter((row) => row.tree === tree)
    const times = Object.keys(NAMES).map((who) => geometricMean(own.map((row) => row.ours[who] ?? row.peers[who])))
    parts.push(`<text x="12" y="${y + 13}" font-weight="bold">${tree}</text>`)
    for (const [at, name] of Object.values(NAMES).entries()) {
      const width = Math.round((BAR * times[at]) / Math.max(...times))
      parts.push(
        `<text x="${LEFT - 8}" y="${y + 13}" text-anchor="end">${name}</text>`,
        `<rect x="${LEFT}" y="${y + 2}" width="${width}" height="14" fill="${at ? "#9aa4b2" : "#1a7f37"}"/>`,
        `<text x="${LEFT + width + 6}" y="${y + 13}">${short(times[at])}</text>`,
      )
      y += LINE
    }
    y += LINE / 2
  }
  const size = `width="${LEFT + BAR + 60}" height="${y}"`
  return `<svg xmlns="http://www.w3.org/2000/svg" ${size} font-family="sans-serif" font-size="13">\n<rect ${size} fill="#fff"/>\n${parts.join("\n")}\n</svg>\n`
}
