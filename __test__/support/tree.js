// Temporary trees for tests. They are removed when the process ends.
import fs from "node:fs"
import os from "node:os"
import path from "node:path"

const made = []
process.on("exit", () => made.forEach((dir) => fs.rmSync(dir, { recursive: true, force: true })))

/** Writes `{ "a/b.txt": text or bytes, "link": { link: target }, "folder/": "" }` under `root`. */
export function write(root, files) {
  for (const [name, content] of Object.entries(files)) {
    const file = path.join(root, name)
    fs.mkdirSync(name.endsWith("/") ? file : path.dirname(file), { recursive: true })
    if (typeof content.link === "string") fs.symlinkSync(content.link, file)
    else if (!name.endsWith("/")) fs.writeFileSync(file, content)
  }
}

/** A new folder holding `files`; returns its real path. */
export function tree(files = {}) {
  const root = fs.realpathSync.native(fs.mkdtempSync(path.join(os.tmpdir(), "native-tools-")))
  made.push(root)
  write(root, files)
  return root
}

/** Absolute paths as relative ones with forward slashes. */
export const relative = (root, paths) => paths.map((file) => path.relative(root, file).replaceAll(path.sep, "/"))

/** The codes of a result's notes. */
export const codes = (result) => result.notes.map((note) => note.code)
