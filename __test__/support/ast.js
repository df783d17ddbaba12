// Shorthand for structural search and rewrite on small trees, and the real ast-grep to compare with.
import assert from "node:assert/strict"
import { spawnSync } from "node:child_process"
import fs from "node:fs"
import path from "node:path"
import { astEdit, astSearch } from "../../index.js"
import { astGrep } from "./programs.js"
import { tree } from "./tree.js"

export const ALL = { limit: 10_000_000, timeoutMs: 600_000 }

export const contents = (cwd, name) => fs.readFileSync(path.join(cwd, name), "utf8")

/** The text of every file under `cwd`, by name. */
export function snapshot(cwd) {
  const names = fs.readdirSync(cwd, { recursive: true }).filter((name) => fs.statSync(path.join(cwd, name)).isFile())
  return Object.fromEntries(names.map((name) => [name.replaceAll(path.sep, "/"), contents(cwd, name)]))
}

/** Searches a new tree of `files` as the plugin does. Adds `texts`, and `said`, which is all notes. */
export async function search(files, pattern, options = {}) {
  const result = await astSearch({ cwd: tree(files), pattern, lenient: true, ...options })
  const said = result.notes.map((note) => note.message).join("\n")
  return { ...result, texts: result.matches.map((match) => match.text), said }
}

/** Previews and applies an edit of one file, and checks the diff against what was written, which is `text`. */
export async function rewrite(name, source, pattern, replacement, options = {}) {
  const cwd = tree({ [name]: source })
  const edit = { cwd, pattern, rewrite: replacement, ...options }
  const preview = await astEdit(edit)
  assert.equal(contents(cwd, name), source, "a preview writes nothing")
  const result = await astEdit({ ...edit, apply: true, expect: preview.digest })
  assert.deepEqual({ ...result, applied: false }, preview)
  const text = contents(cwd, name)
  assert.equal(patched(source, result.files[0]?.diff ?? ""), text, "the diff is what was written")
  return { ...result, text }
}

/** `source` with a unified diff applied, whose line numbers and context must be exact. */
export function patched(source, diff) {
  const old = source.split(/(?<=\n)/)
  const out = []
  let at = 0
  for (const hunk of diff.split(/^(?=@@ -\d)/m).slice(1)) {
    const [head, ...lines] = hunk.replaceAll("\n\\ No newline at end of file\n", "\0\n").split(/(?<=\n)/)
    const [from, oldCount, to, newCount] = head.match(/\d+/g).map(Number)
    while (at < from - 1) out.push(old[at++])
    const [oldStart, newStart] = [at, out.length]
    assert.equal(to, newStart + Math.min(newCount, 1))
    for (const line of lines) {
      const text = line.slice(1).replace("\0\n", "")
      if (line[0] !== "+") assert.equal(text, old[at++])
      if (line[0] !== "-") out.push(text)
    }
    assert.deepEqual([at - oldStart, out.length - newStart], [oldCount, newCount])
  }
  return out.concat(old.slice(at)).join("")
}

/** Matches as sorted lines of place and captures. */
export const places = (cwd, { matches }) =>
  matches
    .map((m) => describe(path.relative(cwd, m.path), [m.line, m.column, m.endLine, m.endColumn], m.captures))
    .sort()

const describe = (file, place, captures) => `${file} ${place.join(":")} ${JSON.stringify(Object.entries(captures).sort())}`

/** What `places` would give for the matches of `ast-grep scan`, which unlike `run` has no unsound prefilter. */
export function placesByCli(cwd, language, rule, rest = {}) {
  const rules = JSON.stringify({ id: "test", language, rule, ...rest })
  const args = ["scan", "--inline-rules", rules, "--json=stream", "--no-ignore", "hidden", "."]
  return parse(cwd, args)
}

/** The same for `ast-grep run`. */
export function placesByRun(cwd, lang, pattern, strictness, selector) {
  const query = [`--pattern=${pattern}`, "--strictness", strictness, ...(selector ? ["--selector", selector] : [])]
  return parse(cwd, ["run", "-l", lang, ...query, "--json=stream", "--no-ignore", "hidden", "."])
}

export const STRICTNESS = ["cst", "smart", "ast", "relaxed", "signature", "template"]

/** Checks that each pattern, or [context, selector], has the CLI's matches at each strictness. Returns their number. */
export async function compareWithCli(cwd, lang, patterns) {
  let count = 0
  for (const [pattern, selector] of patterns.map((given) => [given].flat())) {
    let own = 0
    for (const strictness of STRICTNESS) {
      const ours = places(cwd, await astSearch({ cwd, lang, pattern, selector, strictness, ...ALL }))
      // `scan` refuses a pattern that can match any kind of node, as all can under template.
      const theirs =
        strictness === "template"
          ? placesByRun(cwd, lang, pattern, strictness, selector)
          : placesByCli(cwd, lang, { pattern: { context: pattern, selector, strictness } })
      const only = (some, others) => some.filter((place) => !others.has(place)).slice(0, 3)
      const [extra, missing] = [only(ours, new Set(theirs)), only(theirs, new Set(ours))]
      assert.deepEqual({ extra, missing, count: ours.length }, { extra: [], missing: [], count: theirs.length }, `${pattern} under ${strictness}`)
      own += ours.length
    }
    assert.ok(own > 0, `${pattern} matches nothing`)
    count += own
  }
  return count
}

function parse(cwd, args) {
  const { stdout, stderr, status } = spawnSync(astGrep(), args, { cwd, encoding: "utf8", maxBuffer: 2 ** 29 })
  assert.ok(status <= 1, stderr)
  const place = (line) => {
    const { file, text, range, metaVariables: { single = {}, multi = {} } = {} } = JSON.parse(line)
    const bytes = Buffer.from(text)
    const span = (nodes) => {
      const [start, end] = [nodes[0]?.range.byteOffset.start, nodes.at(-1)?.range.byteOffset.end]
      return nodes.length ? bytes.toString("utf8", start - range.byteOffset.start, end - range.byteOffset.start) : ""
    }
    const captures = {}
    for (const [name, node] of Object.entries(single)) captures[name] = node.text
    for (const [name, nodes] of Object.entries(multi)) if (name !== "secondary") captures[name] = span(nodes)
    const numbers = [range.start.line, range.start.column, range.end.line, range.end.column]
    return describe(path.normalize(file), numbers.map((number) => number + 1), captures)
  }
  return stdout.split("\n").filter(Boolean).map(place).sort()
}
