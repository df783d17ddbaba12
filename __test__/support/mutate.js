// Random changes to a tree, and the check that remembered state never shows through.
import assert from "node:assert/strict"
import fs from "node:fs"
import path from "node:path"

import { glob, grep } from "../../index.js"

const NAMES = ["a", "b", "out", "c.txt", "d.txt", "e.log", "f.js"]
const TOKENS = ["alpha_one", "bravo_two", "delta_six", "gamma_ten"]
const RULES = ["out/", "*.log", "!e.log", "/a", "b/c.txt", "*.txt", ""]
const IGNORE_FILES = [".gitignore", ".ignore", ".git/info/exclude"]

/** Files to start a tree with. A walk only passes over folders once it has seen some hundred entries, so `0/` has them. */
export const START = {
  ...Object.fromEntries(Array.from({ length: 220 }, (_, index) => [`0/${index}.pad`, "pad\n"])),
  "a/c.txt": "alpha_one\n",
  "b/f.js": "bravo_two\n",
}

function entries(folder) {
  return fs.readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const file = path.join(folder, entry.name)
    if (entry.name === ".git" || entry.name === "0") return []
    return [{ file, entry }, ...(entry.isDirectory() ? entries(file) : [])]
  })
}

/** Makes one change and says which. Changes that the file system refuses are part of the game. */
export function mutate(root, rng) {
  const all = entries(root)
  const some = (test) => rng.pick(all.filter(({ entry }) => test(entry)))?.file ?? path.join(root, "none")
  const file = some((entry) => entry.isFile() && !entry.name.startsWith("."))
  const folder = some((entry) => entry.isDirectory())
  const fresh = () => path.join(rng.chance(0.4) ? root : some((entry) => entry.isDirectory()), rng.pick(NAMES))
  const content = () => `${rng.pick(TOKENS)}\n`
  const changes = {
    create: () => fs.writeFileSync(fresh(), content(), { flag: "wx" }),
    createAgain: () => changes.create(),
    append: () => fs.appendFileSync(file, content()),
    overwrite: () => fs.writeFileSync(file, content()),
    sameSizeAndTime() {
      const { atime, mtime } = fs.statSync(file)
      fs.writeFileSync(file, content(), { flag: "r+" })
      fs.utimesSync(file, atime, mtime)
    },
    wholeSeconds: () => fs.utimesSync(file, 1e9, 1e9 + rng.int(3)),
    replace() {
      fs.writeFileSync(`${file}.tmp`, content())
      fs.renameSync(`${file}.tmp`, file)
    },
    binary: () => fs.writeFileSync(file, `${content()}${"\0".repeat(20)}`),
    truncate: () => fs.truncateSync(file),
    rename: () => fs.renameSync(file, fresh()),
    remove: () => fs.rmSync(some((entry) => !entry.isDirectory())),
    makeFolder: () => fs.mkdirSync(fresh()),
    moveFolder: () => fs.renameSync(folder, fresh()),
    remakeFolder() {
      fs.rmSync(folder, { recursive: true })
      if (rng.chance(0.5)) return
      fs.mkdirSync(folder)
      fs.writeFileSync(path.join(folder, "c.txt"), content())
    },
    ignore() {
      const rules = path.join(rng.chance(0.6) ? root : folder, rng.pick(IGNORE_FILES))
      fs.mkdirSync(path.dirname(rules), { recursive: true })
      fs.writeFileSync(rules, `${rng.pick(RULES)}\n${rng.pick(RULES)}\n`)
    },
    symlink: () => fs.symlinkSync(rng.chance(0.5) ? file : folder, fresh()),
    writeThroughHardLink() {
      // In an ignored folder, a new link would be as invisible as one outside the root.
      const link = path.join(root, rng.pick(NAMES))
      fs.linkSync(file, link)
      fs.appendFileSync(link, content())
      if (rng.chance(0.3)) fs.rmSync(link)
    },
  }
  const name = all.length > 60 ? "remakeFolder" : rng.pick(Object.keys(changes))
  try {
    changes[name]()
  } catch (error) {
    if (!error.code) throw error
  }
  return name
}

/** One random grep or glob, in each of `caches`, against a fresh scan. */
export async function assertFresh(cwd, rng, label, caches = ["auto", "stat"]) {
  const inside = rng.pick(NAMES)
  const scope = {
    cwd,
    lenient: rng.chance(0.5),
    followSymlinks: rng.chance(0.1),
    access: rng.chance(0.3) ? { root: cwd, rules: [{ pattern: rng.pick(["*.js", "b/*"]), allow: false }] } : undefined,
    paths: rng.chance(0.15) && fs.existsSync(path.join(cwd, inside)) ? [inside] : [],
  }
  const [search, pattern] = rng.chance(0.75) ? [grep, rng.pick(TOKENS)] : [glob, rng.pick(["*", "*.txt", "a/**", "f.js", "E.*"])]
  const expected = await search({ ...scope, pattern, cache: "off" })
  for (const cache of caches) {
    assert.deepEqual(await search({ ...scope, pattern, cache }), expected, `${label}, cache ${cache}, ${pattern}`)
  }
}
