// The host survives stops, crowds, long use and awkward input, under Node and Bun.
import { describe } from "node:test"
import { awkwardInputIsBorne } from "../support/awkward.js"
import { RUNTIMES } from "../support/child.js"
import { callsStop, loadIsBorne } from "../support/host-survival.js"

for (const [name, runtime] of Object.entries(RUNTIMES)) {
  describe(name, () => {
    awkwardInputIsBorne(runtime, { depth: 2000 })
    callsStop(runtime, [5, 60, 250], { isAlone: true })
    loadIsBorne(runtime, { rounds: 25, calls: 100_000, ends: 50, idleMs: 12_000, isAlone: true })
  })
}
