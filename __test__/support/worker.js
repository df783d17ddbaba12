// A worker that loads the addon for itself, and keeps making each call that it was given.
import { parentPort, workerData } from "node:worker_threads"
import * as library from "../../index.js"

for (const { tool, ...options } of workerData) {
  const again = () => library[tool](options).then(again)
  again()
}
parentPort.postMessage("started")
