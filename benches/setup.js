// Fetches the peers and the trees on first use, outside the normal install.
import { execFileSync } from "node:child_process"
import fs from "node:fs"
import { createRequire } from "node:module"
import os from "node:os"
import path from "node:path"

/** Outside the checkout, whose ignore rules would otherwise apply to the trees. */
export const HOME = process.env.BENCH_HOME ?? path.join(os.tmpdir(), "opencode-native-tools-bench")
export const PEERS = { "@ff-labs/fff-node": "0.11.0", [`@oh-my-pi/pi-natives-${process.platform}-${process.arch}`]: "18.2.3" }

/** @param {string} cwd @param {string} script */
const sh = (cwd, script) => execFileSync("sh", ["-ec", script], { cwd, stdio: ["ignore", 2, 2] })

/** @param {string} name */
const fromDebian = (name) => `apt-get download ${name} || { apt-get update; apt-get download ${name}; }; dpkg-deb -x *.deb .`
/** @param {string} spec */
const fromNpm = (spec) => `npm pack --silent ${spec}; mkdir tree; tar xzf *.tgz -C tree --strip-components=1 package/src`

/** @type {Record<string, string>} Each leaves its result in `tree`. */
const RECIPES = {
  effect: fromNpm("effect@4.2.3"),
  three: fromNpm("three@0.188.0"),
  go: `${fromDebian("golang-1.19-src")}; mv usr/share/go-1.19 tree`,
  // Debian ends the .gitignore with a block that ignores everything.
  linux: `${fromDebian("linux-source-6.1")}; tar xf usr/src/linux-source-6.1.tar.xz; mv linux-source-6.1 tree
    sed -i '/^# Debian packaging/,$d' tree/.gitignore`,
}

/** The folder of a tree, by name. @param {string} name */
export function tree(name) {
  const folder = path.join(HOME, name)
  if (fs.existsSync(folder)) return folder
  if (!RECIPES[name]) throw new Error(`There is no tree ${name}. The trees are: ${Object.keys(RECIPES).join(", ")}.`)
  fs.mkdirSync(HOME, { recursive: true })
  const work = fs.mkdtempSync(path.join(HOME, "fetch-"))
  sh(work, `${RECIPES[name]}; git init -q tree`)
  fs.renameSync(path.join(work, "tree"), folder)
  fs.rmSync(work, { recursive: true })
  return folder
}

/** `require` for the peers. */
export function peers() {
  const folder = path.join(HOME, "peers")
  if (!fs.existsSync(path.join(folder, "node_modules"))) {
    fs.mkdirSync(folder, { recursive: true })
    fs.writeFileSync(path.join(folder, "package.json"), JSON.stringify({ private: true, dependencies: PEERS }))
    sh(folder, "npm install --ignore-scripts --no-audit --no-fund")
  }
  return createRequire(path.join(folder, "package.json"))
}
