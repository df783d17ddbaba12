// Web search in the real hosts, from a config to the text that the model gets.
import assert from "node:assert/strict"
import { test } from "node:test"

import { HOSTS, startHost } from "./support/host.js"
import { tree } from "./support/tree.js"
import { A, GOOD, sse } from "./support/web-replies.js"
import { KEY, certificates, provider, proxy, respond } from "./support/web.js"

const CITED = `Kiwis are green.[1]\n\nSources:\n[1] ${A.url} - ${A.title}\n`

/** A search service for v2's own tool. */
const HOSTED = tree({
  "package.json": JSON.stringify({ name: "hosted", type: "module", exports: "./index.js" }),
  "index.js": `export default { id: "hosted", setup: (ctx) => void ctx.websearch?.transform((editor) => {
    editor.add({ id: "hosted", name: "Hosted", execute: async ({ query }) => [{ url: "https://h.example/", title: "Hosted " + query, time: {} }] })
    editor.default.set("hosted")
  }) }`,
})

/** One turn of a chat in Anthropic's format: a call of `tool`, or once that has a result, the end. */
function anthropicChat(body, tool) {
  const calls = body.tools?.length && !JSON.stringify(body.messages).includes("tool_result")
  const id = `call_${/play-script-(\d+)/.exec(JSON.stringify(body.messages))?.[1]}_0`
  const content_block = calls ? { type: "tool_use", id, name: tool, input: {} } : { type: "text", text: "" }
  const delta = calls ? { type: "input_json_delta", partial_json: '{"query":"kiwi"}' } : { type: "text_delta", text: "done" }
  return sse([
    { type: "message_start", message: { id: "m", role: "assistant", model: body.model, content: [], usage: { input_tokens: 1 } } },
    { type: "content_block_start", index: 0, content_block },
    { type: "content_block_delta", index: 0, delta },
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: { stop_reason: calls ? "tool_use" : "end_turn" }, usage: { output_tokens: 1 } },
    { type: "message_stop" },
  ])
}

/** Starts a host whose `providers(url)` are `{ id: [package, options, models, env] }`, written in that host's form. */
async function start(t, version, providers, settings) {
  const tool = version === "v1" ? "web-search" : "websearch"
  const [searches, chats] = [[], []]
  const entry = ([npm, options, models, env]) => {
    const model = ({ wire, ...tag }) => (version === "v1" ? { id: wire, options: tag } : { modelID: wire, settings: tag })
    const own = { env, models: Object.fromEntries(Object.entries(models).map(([id, given]) => [id, model(given)])) }
    const { headers, ...rest } = options
    return version === "v1" ? { npm, options, ...own } : { package: npm && `aisdk:${npm}`, settings: rest, headers, ...own }
  }
  const host = await startHost(version, {
    directory: tree(),
    config: (url) => ({
      [version === "v1" ? "provider" : "providers"]: Object.fromEntries(Object.entries(providers(url)).map(([id, given]) => [id, entry(given)])),
    }),
    onRequest(req, res, raw) {
      const [path] = req.url.split("?")
      const format = { messages: "anthropic", responses: "openai" }[path.split("/").at(-1)]
      if (!format) return false
      const request = { path, headers: req.headers, body: JSON.parse(raw), closed: new Promise((resolve) => res.on("close", resolve)) }
      ;(request.body.stream ? chats : searches).push(request)
      if (request.body.stream) res.writeHead(200, { "content-type": "text/event-stream" }).end(anthropicChat(request.body, tool))
      else if (raw.includes("stall")) settings.onStall(request)
      else respond(res, GOOD[format])
      return true
    },
    ...settings,
  })
  t.after(async () => assert.deepEqual((await host.stop()).stray, []))
  const search = async (options, query = "kiwi") => {
    const played = await host.session([{ tool, args: { query } }], options)
    return { ...played, ...played.results[0] }
  }
  return { search, searches, chats }
}

const claude = (url) => ["@ai-sdk/anthropic", { baseURL: `${url}/claude/v1`, apiKey: "claude-key", headers: { "x-team": "blue" } }, { alias: { wire: "claude-real" } }]
const gpt = (url, websearch) => ["@ai-sdk/openai", { baseURL: `${url}/gpt/v1` }, { helper: { wire: "gpt-real", websearch } }, ["GPT_KEY"]]
const env = { GPT_KEY: KEY }

for (const version of HOSTS) {
  test(`${version}: a model tagged "always" searches, whatever the session uses`, async (t) => {
    let stalled
    const stalling = new Promise((resolve) => (stalled = resolve))
    const compatible = (url) => ["@ai-sdk/openai-compatible", { baseURL: `${url}/v1`, apiKey: "k" }, { m: { websearch: "auto" } }]
    const providers = (url) => ({ renamed: claude(url), gate: gpt(url, "always"), plain: compatible(url) })
    const { search, searches, chats } = await start(t, version, providers, { env, onStall: stalled })

    await search({ model: "renamed/alias" })
    assert.ok(JSON.stringify(chats.at(-1).body.messages).includes(JSON.stringify(CITED).slice(1, -1)))
    const [{ path, headers, body }] = searches
    assert.deepEqual([searches.length, path, headers.authorization, body.model], [1, "/gpt/v1/responses", `Bearer ${KEY}`, "gpt-real"])

    await t.test("the tag stays out of chat requests, and in force", async () => {
      const { text, requests } = await search({ model: "plain/m" })
      assert.ok(text.startsWith(CITED), text)
      assert.deepEqual(requests.map((request) => "websearch" in request), [false, false])
    })

    await t.test("the websearch permission decides", async () => {
      searches.length = 0
      const { asks } = await search({ rules: [["websearch", "*", "ask"]], onAsk: () => "reject" })
      assert.deepEqual([asks.map(({ permission, patterns }) => [permission, patterns]), searches], [[["websearch", ["kiwi"]]], []])
    })

    await t.test("an interrupt closes the connection", async () => {
      const during = ({ interrupt }) => stalling.then(({ closed }) => Promise.all([closed, interrupt()]))
      assert.equal((await search({ during }, "stall")).status, "error")
    })
  })

  test(`${version}: the session's model searches if it can, else the one tagged "auto"`, async (t) => {
    const providers = (url) => ({ anthropic: claude(url), gate: gpt(url, "auto") })
    const { search, searches, chats } = await start(t, version, providers, { env: { ...env, ANTHROPIC_API_KEY: "env-key" } })

    await search({ model: "anthropic/alias" })
    assert.ok(JSON.stringify(chats.at(-1).body.messages).includes(JSON.stringify(CITED).slice(1, -1)))
    // Of two keys, the search takes the one that the chat takes.
    const route = ({ path, headers, body }) => [path, headers["x-api-key"], headers["x-team"], body.model]
    assert.deepEqual(searches.map(route), [route(chats[0])])

    const { text } = await search()
    assert.ok(text.startsWith(CITED), text)
    assert.equal(searches[1].body.model, "gpt-real")
  })
}

test("v1: with no model that can search, the error shows the config to add", async (t) => {
  const { search, searches } = await start(t, "v1", (url) => ({ gate: gpt(url) }), { env })
  const { status, text } = await search()
  assert.match(text, /not set up.*\n\{"provider":.*"options":\{"websearch":"auto"\}/)
  assert.deepEqual([status, searches], ["error", []])
})

test("v2: with no model that can search, the host's own search answers, after one prompt", async (t) => {
  const { search, searches } = await start(t, "v2", (url) => ({ gate: gpt(url) }), { env, plugins: [HOSTED] })
  const { text, asks } = await search({ rules: [["websearch", "*", "ask"]] })
  assert.match(text, /\[Hosted kiwi\]\(https:\/\/h\.example\/\)/)
  assert.deepEqual([asks.length, searches], [1, []])
})

test("v1: a ChatGPT login searches through the host's proxy and private authority", async (t) => {
  const tls = certificates(["chatgpt.com"])
  const mock = await provider([GOOD.chatgpt], tls)
  const login = { type: "oauth", access: "access-token", refresh: "r", expires: Date.now() + 3_600_000, accountId: "acct" }
  const own = { HTTPS_PROXY: (await proxy(mock.port)).url, NODE_EXTRA_CA_CERTS: tls.authority, OPENCODE_AUTH_CONTENT: JSON.stringify({ openai: login }) }
  const { search } = await start(t, "v1", () => ({ openai: [undefined, {}, { "gpt-6-sol": { websearch: "auto" } }] }), { env: own })
  const { text } = await search()
  assert.ok(text.startsWith(CITED), text)
  assert.deepEqual(mock.requests.map(({ path, headers }) => [path, headers.authorization]), [["/backend-api/codex/responses", "Bearer access-token"]])
})
