#!/usr/bin/env node
// Runs one tool from a shell and prints what a model would see.
import { existsSync } from "node:fs"
import path from "node:path"
import { connect, definitions } from "../plugin/tools.js"

/** @import { Tool } from "../plugin/tools.js" */

/** The hosts' default read rules. The person at the shell approves every ask. */
const RULES = Object.entries({ "*": "allow", "*.env": "ask", "*.env.*": "ask", "*.env.example": "allow" }).map(
  ([pattern, action]) => ({ permission: "read", pattern, action }),
)

/** @param {string} name */
const letters = (name) => (/^-\w$/.test(name) ? name : name.replace(/[-_]/g, "").toLowerCase())

/**
 * The arguments that need no name, in order. The last takes all the words that are left.
 * @param {Tool} tool
 * @returns {string[]}
 */
function positional({ schema }) {
  const names = Object.keys(schema.properties)
  const places = names.filter((name) => name === "path" || name === "paths")
  return [...new Set([names[0], ...schema.required, ...places])]
}

/**
 * @param {Tool} tool
 * @param {string[]} words
 */
function parse(tool, words) {
  /** @type {Map<string, unknown>} */
  const args = new Map()
  /** @type {(name: string, value: unknown) => unknown} */
  const add = (name, value) => args.set(name, args.has(name) ? [args.get(name), value].flat() : value)
  const flags = new Set(tool.flags.map(letters))
  const bare = []
  const rest = [...words]
  for (let word; (word = rest.shift()) !== undefined; ) {
    const [, long, short, value] = /^(?:--([\w-]+)|(-[A-Za-z]))(?:=(.*))?$/s.exec(word) ?? []
    const name = long ?? short
    if (word === "--") bare.push(...rest.splice(0))
    else if (!name) bare.push(word)
    else if (value !== undefined) add(name, value)
    else if (flags.has(letters(name))) add(name, /^(true|false)$/.test(rest[0]) ? rest.shift() : true)
    else if (rest.length) add(name, rest.shift())
    else throw new Error(`${word} needs a value. To search for it, put -- before it.`)
  }
  const given = new Set([...args.keys()].map(letters))
  // An ast-grep rule stands in for the pattern.
  const names = positional(tool).filter((name) => !given.has(letters(name)) && !(name === "pattern" && given.has("rule")))
  if (bare.length && !names.length) throw new Error(`Unexpected argument: ${bare[0]}`)
  bare.forEach((word, index) => add(names[Math.min(index, names.length - 1)], word))
  return Object.fromEntries(args)
}

/** @param {Tool} tool */
const synopsis = (tool) =>
  [tool.name, ...positional(tool).map((name, at) => (!at || tool.schema.required.includes(name) ? `<${name}>` : `[${name}...]`))].join(" ")

/** @param {Tool[]} tools */
const usage = (tools) => `Usage: opencode-native-tools [--host v1|v2] <tool> [arguments] [--name value]...

Runs a tool in the current folder and prints what a model would see.

${tools.map((tool) => `  ${synopsis(tool)}`).join("\n")}

\`<tool> --help\` lists a tool's main arguments. Put -- before an argument that starts with a dash.`

/** @param {Tool} tool */
function help(tool) {
  const rows = Object.entries(tool.schema.properties).map(([name, { type, enum: values, description = "" }]) => {
    const value = type === "boolean" ? "" : ` <${values?.join("|") ?? (type === "array" ? "string" : type)}>`
    return `  ${`--${name}${value}`.padEnd(28)} ${description}`.trimEnd()
  })
  return `Usage: opencode-native-tools ${synopsis(tool)} [--name value]...\n\n${tool.description}\n\n${rows.join("\n")}`
}

/**
 * @param {string} folder
 * @returns {string}
 */
function worktreeOf(folder) {
  const parent = path.dirname(folder)
  return parent === folder || existsSync(path.join(folder, ".git")) ? folder : worktreeOf(parent)
}

/** @param {string[]} argv */
async function main(argv) {
  const host = argv[0] === "--host" ? argv.splice(0, 2)[1] : "v1"
  if (host !== "v1" && host !== "v2") throw new Error("--host takes v1 or v2.")
  const [name = "--help", ...words] = argv
  const asksForHelp = (/** @type {string} */ word) => word === "--help" || word === "-h"
  if (asksForHelp(name)) return usage(definitions(host, undefined))
  const [tool] = definitions(host, { tools: [name] })
  if (words.slice(0, words.includes("--") ? words.indexOf("--") : undefined).some(asksForHelp)) return help(tool)

  const directory = process.cwd()
  const { run } = await connect({ kind: "cli" })
  const { output, attachments } = await run({
    tool,
    args: parse(tool, words),
    context: { sessionID: "cli", messageID: "cli", agent: "build" },
    // One call cannot gain from an index.
    request: { host, directory, worktree: worktreeOf(directory), options: { cache: "off" } },
    ask: async () => {},
    rules: () => RULES,
    unseenInstructions: (paths) => ({ paths }),
  })
  return [output, ...attachments.map(({ mime }) => `[attached: ${mime}]`)].join("\n")
}

// A reader such as `head` may close the pipe early.
process.stdout.on("error", (error) => {
  if (/** @type {NodeJS.ErrnoException} */ (error).code !== "EPIPE") throw error
})
try {
  process.stdout.write(`${await main(process.argv.slice(2))}\n`)
} catch (error) {
  process.stderr.write(`${/** @type {Error} */ (error).message}\n`)
  process.exitCode = 1
}
