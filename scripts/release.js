// Packs what a release publishes: a package for each platform, and the main one, which depends on them all.
//
//   node scripts/release.js <folder with every platform's binary> <folder for the tarballs>
import fs from "node:fs"
import os from "node:os"
import path from "node:path"
import { ROOT, npmCommand, run } from "./run.js"

const [binaries, out] = process.argv.slice(2).map((folder) => path.resolve(folder))
const stage = fs.mkdtempSync(path.join(os.tmpdir(), "release-"))
process.on("exit", () => fs.rmSync(stage, { recursive: true }))

/** @param {string} folder */
const manifestOf = (folder) => JSON.parse(fs.readFileSync(path.join(ROOT, folder, "package.json"), "utf8"))

const { scripts: _scripts, devDependencies: _dev, overrides: _overrides, allowScripts: _allowed, ...main } = manifestOf(".")
// Provenance is refused unless the manifest names the repository that built it.
const { GITHUB_SERVER_URL: server, GITHUB_REPOSITORY: name } = process.env
const repository = name && { type: "git", url: `git+${server}/${name}.git` }

/**
 * Lays out one package and returns its folder.
 * @param {{ name: string }} manifest
 * @param {string[]} files
 */
function lay(manifest, files) {
  const folder = path.join(stage, manifest.name)
  for (const file of [path.join(ROOT, "LICENSE"), ...files]) {
    fs.cpSync(file, path.join(folder, path.basename(file)), { recursive: true })
  }
  const published = { ...manifest, version: main.version, repository }
  fs.writeFileSync(path.join(folder, "package.json"), JSON.stringify(published, null, 2))
  return folder
}

const platforms = fs.readdirSync(path.join(ROOT, "npm")).map((platform) => {
  const manifest = manifestOf(`npm/${platform}`)
  return lay(manifest, [path.join(binaries, manifest.main), path.join(ROOT, "npm", platform, "README.md")])
})

/** @type {string[]} */
const files = main.files.filter((/** @type {string} */ file) => file !== "*.node")
const readme = fs.readdirSync(ROOT).filter((file) => file.startsWith("README"))
const optionalDependencies = Object.fromEntries(platforms.map((folder) => [path.basename(folder), main.version]))
const root = lay({ ...main, files, optionalDependencies }, [...files, ...readme].map((file) => path.join(ROOT, file)))

fs.mkdirSync(out, { recursive: true })
process.exitCode = run(npmCommand("pack", "--loglevel=error", "--pack-destination", out, ...platforms, root)) ? 0 : 1
