// The short forms of stress/host.stress.js and stress/freshness.stress.js.
import { awkwardInputIsBorne } from "./support/awkward.js"
import { answersStayFresh } from "./support/fresh-survival.js"
import { callsStop, loadIsBorne } from "./support/host-survival.js"

awkwardInputIsBorne(process.execPath, { depth: 400 })
callsStop(process.execPath, [30])
loadIsBorne(process.execPath, { rounds: 5, calls: 500, ends: 3, idleMs: 2000 })
answersStayFresh(process.execPath, { seed: 1, steps: 800, files: 2000, checkouts: 2, races: 4 })
