// 100,000 random steps, each checked in every cache mode: half under Node and half under Bun.
import { describe } from "node:test"
import { RUNTIMES } from "../support/child.js"
import { answersStayFresh } from "../support/fresh-survival.js"

for (const [index, [name, runtime]] of Object.entries(RUNTIMES).entries()) {
  describe(name, () => answersStayFresh(runtime, { seed: 100 * (index + 1), steps: 50_000, files: 6000, checkouts: 10, races: 150 }))
}
