// Short forms of results, and waiting for the index.
import { setTimeout as sleep } from "node:timers/promises"

import { glob, grep } from "../../index.js"
import { relative } from "./tree.js"

/** Matches as "path:line:text". */
export const lines = (root, result) => result.matches.map((m) => `${relative(root, [m.path])}:${m.line}:${m.text}`)

export const grepped = async (cwd, pattern, options) => lines(cwd, await grep({ cwd, pattern, ...options }))

export async function filesWith(cwd, pattern, options) {
  const { files } = await grep({ cwd, pattern, outputMode: "files", ...options })
  return relative(cwd, files.map((file) => file.path))
}

export async function globbed(cwd, pattern, options) {
  return relative(cwd, (await glob({ cwd, pattern, sortBy: "path", ...options })).paths)
}

/** A result's note with this code, with forward slashes. */
export const note = (result, code) => result.notes.find((found) => found.code === code)?.message.replaceAll("\\", "/")

/** Leaves every file indexed: stamps have aged, and a file that is scanned four times gets its filter in the call. */
export async function indexed(cwd, caches = ["auto", "stat"]) {
  await sleep(130)
  for (const cache of caches) for (let call = 0; call < 5; call++) await grep({ cwd, cache, pattern: "no such text" })
}
