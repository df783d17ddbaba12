// No edit is ever half done, and no input brings down the host, under Node and Bun.
import { describe } from "node:test"
import { editsSurvive, inputSurvives } from "../support/ast-survival.js"
import { RUNTIMES } from "../support/child.js"

for (const [name, runtime] of Object.entries(RUNTIMES)) {
  describe(name, () => {
    editsSurvive(runtime, 40)
    inputSurvives(runtime, [20, 300, 1200])
  })
}
