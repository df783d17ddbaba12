// The process that startup.js times: it imports the plugin, and reads one file as v1 would.
import plugin from "../plugin/index.js"

const [directory, filePath] = process.argv.slice(2)
const hooks = await plugin.server({ directory, worktree: directory, client: {} })
const context = { sessionID: "session", messageID: "message", agent: "build", abort: new AbortController().signal, ask: async () => {} }
const { output } = await hooks.tool.read.execute({ filePath }, context)
if (!output.includes("\n1: ")) throw new Error(`Nothing was read: ${output}`)
