// Installs what is missing and builds the addon. Prints to stderr only, so that the next command's output stays clean.
// With --dev it also installs the programs that tests and benchmarks run, which are over a gigabyte.
import { existsSync, readdirSync, statSync } from "node:fs"
import path from "node:path"
import { ROOT, npmCommand, run } from "./run.js"

/** @param {string[]} args */
function npm(...args) {
  if (!run(npmCommand(...args), { stdio: ["ignore", 2, 2] })) process.exit(1)
}

/** Whether a binary is newer than all its sources. Asking the build itself takes seconds. */
function isBuilt() {
  /** @param {string} file */
  const changed = (file) => statSync(path.join(ROOT, file), { throwIfNoEntry: false })?.mtimeMs ?? 0
  const code = readdirSync(path.join(ROOT, "src"), { recursive: true }).map((file) => `src/${file}`)
  const newest = Math.max(...["Cargo.toml", "Cargo.lock", "build.rs", "src", ...code].map(changed))
  const binaries = readdirSync(ROOT).filter((file) => file.includes(`.${process.platform}-${process.arch}`))
  return changed("binding.cjs") > 0 && binaries.some((file) => changed(file) > newest)
}

const dev = process.argv.includes("--dev")
if (!dev && isBuilt()) process.exit(0)

if (!run(["cargo", "--version"], { stdio: "ignore" })) {
  console.error("Building needs Rust and a C compiler. Get Rust from https://rustup.rs.")
  process.exit(1)
}

const install = ["install", "--no-save", "--ignore-scripts", "--include=dev", "--no-audit", "--no-fund", "--loglevel=error"]
if (dev) npm(...install, "--include=optional")
else if (!existsSync(path.join(ROOT, "node_modules/@napi-rs/cli"))) npm(...install, "--omit=optional")
npm("run", "--silent", "build")
