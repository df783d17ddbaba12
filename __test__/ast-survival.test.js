// The short form of stress/edits.stress.js, under the runtime that runs the tests.
import { editsSurvive, inputSurvives } from "./support/ast-survival.js"

editsSurvive(process.execPath, 2)
inputSurvives(process.execPath, [200])
