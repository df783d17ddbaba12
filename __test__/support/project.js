// Projects and sample files for tests of the tools.
import { execFileSync } from "node:child_process"
import path from "node:path"
import { tree } from "./tree.js"

/** One red pixel. */
export const PNG = Buffer.from("iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4z8AAAAMBAQDJ/pLvAAAAAElFTkSuQmCC", "base64")
export const PDF = "%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 9 9]>>endobj\ntrailer<</Root 1 0 R>>\n%%EOF\n"

/** `count` lines, each made from its number. */
export const lines = (count, line = (number) => `line ${number}`) =>
  Array.from({ length: count }, (_, index) => `${line(index + 1)}\n`).join("")

/** A git repository `directory` holding `files`, and the folder `outside` next to it holding `beside`. */
export function project(files, beside = {}) {
  const under = (folder, all) => Object.entries({ "": "", ...all }).map(([name, content]) => [`${folder}/${name}`, content])
  const root = tree(Object.fromEntries([...under("project", files), ...under("outside", beside)]))
  const [directory, outside] = ["project", "outside"].map((name) => path.join(root, name))
  execFileSync("git", ["init", "--quiet", "--template="], { cwd: directory })
  return { directory, outside, at: (name) => path.join(directory, name) }
}

/** The lines and bytes of an output, counted as the hosts count them. */
export const size = (text) => ({ lines: text.split("\n").length, bytes: Buffer.byteLength(text) })
