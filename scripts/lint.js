// Runs every linter, even after one has failed. tsc needs the declarations that a build generates.
import { existsSync } from "node:fs"
import path from "node:path"
import { ROOT, run } from "./run.js"

const crates = ["Cargo.toml", "fuzz/Cargo.toml"].filter((manifest) => existsSync(path.join(ROOT, manifest)))
// One target folder, so that the crates share their checked dependencies.
const env = { CARGO_TARGET_DIR: path.join(ROOT, "target"), ...process.env }

const passed = [
  run([process.execPath, "node_modules/oxlint/bin/oxlint", "--deny-warnings"]),
  run([process.execPath, "node_modules/typescript/bin/tsc"]),
  ...crates.flatMap((manifest) => [
    run(["cargo", "fmt", "--manifest-path", manifest, "--check"]),
    run(["cargo", "clippy", "--manifest-path", manifest, "--all-targets", "--", "--deny", "warnings"], { env }),
  ]),
]
process.exitCode = passed.every(Boolean) ? 0 : 1
