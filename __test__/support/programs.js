// The real programs that tests and benchmarks run. They come in platform packages and need no install script.
import { createRequire } from "node:module"
import path from "node:path"

export { rgPath as rg } from "@vscode/ripgrep"

const require = createRequire(import.meta.url)
const { platform, arch } = process
const exe = platform === "win32" ? ".exe" : ""
const os = platform === "win32" ? "windows" : platform
const musl = () => platform === "linux" && !process.report.getReport().header.glibcVersionRuntime
const libc = () => (musl() ? "-musl" : "")
const inside = (name, file) => path.join(path.dirname(require.resolve(`${name}/package.json`)), file + exe)

export const bun = () => inside(`@oven/bun-${os}-${arch === "arm64" ? "aarch64" : arch}${libc()}`, "bin/bun")
export const opencodeV1 = () => inside(`opencode-${os}-${arch}${libc()}`, "bin/opencode")
export const opencodeV2 = () => inside(`@opencode/cli-${os}-${arch}${libc()}`, "bin/opencode")

export function astGrep() {
  const abi = { linux: libc() || "-gnu", win32: "-msvc" }[platform] ?? ""
  return inside(`@ast-grep/cli-${platform}-${arch}${abi}`, "ast-grep")
}
