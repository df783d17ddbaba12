// How to configure OpenCode v2 and talk to its server.
import { opencodeV2 } from "./programs.js"

const OFF = ["AUTOUPDATE", "MODELS_FETCH", "FREE_MODELS", "CLAUDE_CODE", "FFF", "FILEWATCHER"]
// Left on, these built-in plugins probe local model servers or reach hosted search services.
const OFFLINE = ["provider.ollama", "provider.lmstudio", "provider.vllm", "websearch.*"].map((name) => `-opencode.${name}`)

export const v2 = {
  binary: opencodeV2,
  serve: ["serve", "--stdio", "--hostname", "127.0.0.1", "--port", "0", "--print-logs"],
  run: ["run", "--standalone"],
  stop: (child) => child.stdin.end(),

  env: (_home, password) => ({
    ...Object.fromEntries(OFF.map((name) => [`OPENCODE_DISABLE_${name}`, "1"])),
    OPENCODE_PASSWORD: password,
  }),

  config(url, entries, own) {
    const capabilities = { tools: true, input: ["text", "image", "pdf"], output: ["text"] }
    const models = { chat: { capabilities, limit: { context: 10_000_000, output: 4096 } } }
    const mock = { package: "aisdk:@ai-sdk/openai-compatible", settings: { baseURL: `${url}/v1`, apiKey: "mock" }, models }
    const quiet = { update: "disable", share: "disabled", snapshots: false, lsp: false, formatter: false }
    const plugins = [...OFFLINE, ...entries.map(([folder, options]) => ({ package: folder, options }))]
    return { model: "mock/chat", ...quiet, ...own, plugins, providers: { mock, ...own.providers } }
  },

  async session(api, { id, agent, model, rules, directory }) {
    const permissions = rules?.map(([action, resource, effect]) => ({ action, resource, effect }))
    const [providerID, modelID] = model?.split("/") ?? []
    const fresh = { title: "test", agent, permissions, model: model && { providerID, id: modelID }, location: { directory } }
    if (id && permissions) await api("PATCH", `/api/session/${id}`, { permissions })
    id ??= (await api("POST", "/api/session", fresh)).data.id
    const session = `/api/session/${id}`
    return {
      id,
      async prompt(text) {
        await api("POST", `${session}/prompt`, { text })
        await api("POST", `/api/experimental/session/${id}/wait`)
      },
      interrupt: () => api("POST", `${session}/interrupt`),
      asks: async () =>
        (await api("GET", `${session}/permission`)).data.map(({ id, action, resources, save, metadata, source }) => ({
          id,
          permission: action,
          patterns: resources,
          always: save,
          metadata,
          callID: source?.id,
        })),
      reply: (ask, answer) =>
        api("POST", `${session}/permission/${ask}/reply`, answer.reject ? { decision: "reject", message: answer.reject } : { decision: answer }),
      async calls() {
        const parts = (await api("GET", `${session}/context`)).data.flatMap((message) => message.content ?? [])
        const record = ({ state, time }) => {
          const { status, error, metadata } = state
          return { status, error: error?.message, metadata, state, ms: time.completed - (time.ran ?? time.created) }
        }
        return new Map(parts.filter(({ type }) => type === "tool").map((part) => [part.id, record(part)]))
      },
    }
  },
}
