// How to configure OpenCode v1 and talk to its server.
import path from "node:path"
import { pathToFileURL } from "node:url"
import { opencodeV1 } from "./programs.js"
import { write } from "./tree.js"

const OFF = ["AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "EXTERNAL_SKILLS", "AUTOCOMPACT"]

export const v1 = {
  binary: opencodeV1,
  serve: ["serve", "--hostname", "127.0.0.1", "--port", "0", "--print-logs", "--log-level", "WARN"],
  run: ["run"],
  stop: (child) => child.kill("SIGTERM"),

  env(home, password) {
    // A config folder that looks installed spares the host's start-up install.
    const dependencies = { "@opencode-ai/plugin": "*" }
    write(path.join(home, "config", "opencode"), {
      "node_modules/": "",
      "package.json": JSON.stringify({ dependencies }),
      "package-lock.json": JSON.stringify({ packages: { "": { dependencies } } }),
    })
    return { ...Object.fromEntries(OFF.map((name) => [`OPENCODE_DISABLE_${name}`, "1"])), OPENCODE_SERVER_PASSWORD: password }
  },

  config(url, plugins, own) {
    const models = { chat: { tool_call: true, modalities: { input: ["text", "image", "pdf"], output: ["text"] } } }
    const mock = { npm: "@ai-sdk/openai-compatible", options: { baseURL: `${url}/v1`, apiKey: "mock" }, models }
    const provider = { mock, ...own.provider }
    const quiet = { autoupdate: false, share: "disabled", snapshot: false, lsp: false, formatter: false }
    const plugin = plugins.map(([folder, options]) => [pathToFileURL(folder).href, options ?? {}])
    return { model: "mock/chat", ...quiet, enabled_providers: Object.keys(provider), ...own, provider, plugin }
  },

  async session(api, { id, agent, model, rules }) {
    const permission = rules?.map(([permission, pattern, action]) => ({ permission, pattern, action }))
    if (id && permission) await api("PATCH", `/session/${id}`, { permission })
    id ??= (await api("POST", "/session", { title: "test", permission })).id
    const [providerID, modelID] = model?.split("/") ?? []
    return {
      id,
      prompt: (text) =>
        api("POST", `/session/${id}/message`, { agent, model: model && { providerID, modelID }, parts: [{ type: "text", text }] }),
      interrupt: () => api("POST", `/session/${id}/abort`),
      asks: async () =>
        (await api("GET", "/permission")).filter((ask) => ask.sessionID === id).map((ask) => ({ ...ask, callID: ask.tool?.callID })),
      reply: (ask, answer) =>
        api("POST", `/permission/${ask}/reply`, answer.reject ? { reply: "reject", message: answer.reject } : { reply: answer }),
      async calls() {
        const parts = (await api("GET", `/session/${id}/message`)).flatMap((message) => message.parts)
        const record = (state) => {
          const { status, error, metadata, time } = state
          return { status, error, metadata, state, ms: time && time.end - time.start }
        }
        return new Map(parts.filter(({ type }) => type === "tool").map(({ callID, state }) => [callID, record(state)]))
      },
    }
  },
}
