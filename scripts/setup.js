// Installs what is missing and builds the addon. Prints to stderr only, so that the next command's output stays clean.
// With --dev it also installs the programs that tests and benchmarks run, which are over a gigabyte.
import { existsSync } from "node:fs"
import path from "node:path"
import { ROOT, run } from "./run.js"

/** @param {string[]} args */
function npm(...args) {
  const cli = process.env.npm_execpath
  /** @type {import("node:child_process").SpawnSyncOptions} */
  const options = { stdio: ["ignore", 2, 2] }
  // On Windows `npm` is a batch file, which only a shell can start.
  const done = cli?.endsWith("npm-cli.js")
    ? run([process.execPath, cli, ...args], options)
    : run([["npm", ...args].join(" ")], { ...options, shell: true })
  if (!done) process.exit(1)
}

if (!run(["cargo", "--version"], { stdio: "ignore" })) {
  console.error("Building needs Rust and a C compiler. Get Rust from https://rustup.rs.")
  process.exit(1)
}

const install = ["install", "--no-save", "--ignore-scripts", "--include=dev", "--no-audit", "--no-fund", "--loglevel=error"]
if (process.argv.includes("--dev")) npm(...install, "--include=optional")
else if (!existsSync(path.join(ROOT, "node_modules/@napi-rs/cli"))) npm(...install, "--omit=optional")
npm("run", "--silent", "build")
