// Runs every linter, even after one has failed. tsc needs the declarations that a build generates.
import { asBuilt, run } from "./run.js"

const passed = [
  run([process.execPath, "node_modules/oxlint/bin/oxlint", "--deny-warnings"]),
  run([process.execPath, "node_modules/typescript/bin/tsc"]),
  run(["cargo", "fmt", "--all", "--check"]),
  // With the fuzz crate, cargo would compile all the C again. `.ci/check-targets`, which compiles none, lints that one.
  run(["cargo", "clippy", ...asBuilt(), "--all-targets", "--", "--deny", "warnings"]),
]
process.exitCode = passed.every(Boolean) ? 0 : 1
