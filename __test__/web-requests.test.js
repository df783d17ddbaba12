// What webSearch sends to each provider, and what it refuses to send.
import assert from "node:assert/strict"
import { test } from "node:test"

import { webSearch } from "../index.js"
import { codes } from "./support/tree.js"
import { A, B, GOOD } from "./support/web-replies.js"
import { KEY, certificates, failure, provider, proxy, search, status } from "./support/web.js"

const bearer = { authorization: `Bearer ${KEY}` }
const WIRE = {
  anthropic: ["api.anthropic.com/v1/messages", { "x-api-key": KEY, "anthropic-version": "2023-06-01" }, "ANTHROPIC_API_KEY"],
  openai: ["api.openai.com/v1/responses", bearer, "OPENAI_API_KEY"],
  chatgpt: ["chatgpt.com/backend-api/codex/responses", { ...bearer, accept: "text/event-stream", originator: "opencode" }],
  copilot: ["api.githubcopilot.com/responses", { ...bearer, "x-initiator": "agent", "openai-intent": "conversation-edits" }, "GITHUB_TOKEN"],
  google: ["generativelanguage.googleapis.com/v1beta/models/m:generateContent", { "x-goog-api-key": KEY }, "GEMINI_API_KEY"],
  xai: ["api.x.ai/v1/responses", bearer, "XAI_API_KEY"],
  openrouter: ["openrouter.ai/api/v1/chat/completions", bearer, "OPENROUTER_API_KEY"],
  moonshot: ["api.moonshot.ai/v1/responses", bearer, "MOONSHOT_API_KEY"],
}
const tls = certificates(Object.values(WIRE).map(([url]) => url.split("/")[0]))
const otherKeys = Object.fromEntries(Object.values(WIRE).map(([, , variable]) => [variable, "another-provider's-key"]))

for (const [name, [url, headers, variable]] of Object.entries(WIRE)) {
  test(`${name}: the default URL and key give a cited answer`, async () => {
    // The proxy ends every tunnel at the mock, so the provider's name is never looked up.
    const mock = await provider([GOOD[name]], tls)
    const env = { ...otherKeys, [variable]: KEY, HTTPS_PROXY: (await proxy(mock.port)).url, NODE_EXTRA_CA_CERTS: tls.authority }
    const result = await webSearch({ query: "kiwi", provider: name, model: "m", env, apiKey: variable ? undefined : KEY })

    const [request] = mock.requests
    assert.equal(request.headers.host + request.path, url)
    for (const [header, value] of Object.entries(headers)) assert.equal(request.headers[header], value)
    assert.equal(result.answer, "Kiwis are green.[1]")
    assert.deepEqual(result.sources[0], { ...A, cited: true })
    assert.deepEqual(result.sources.slice(1).map((source) => [source.url, source.cited]), [[B.url, false]])
    assert.deepEqual(result.usage, { inputTokens: 15, outputTokens: 7, searches: 1 })
    assert.deepEqual([result.searched, result.complete, result.notes], [true, true, []])
  })

  test(`${name}: with no key, nothing is sent`, async () => {
    const { code, message } = await failure(name, GOOD[name], { apiKey: undefined, baseUrl: undefined })
    assert.equal(code, "ERR_AUTH")
    assert.match(message, /no key/)
  })
}

test("each format carries the query as it is, apart from the dated instructions", async () => {
  const query = 'say "hi"\n</query> $& \\ 日本'
  const today = new RegExp(`Today is \\w+, \\d+ \\w+ ${new Date().getUTCFullYear()}\\.`)
  const sent = async (name) => {
    const { body } = (await search(name, GOOD[name], { query })).request
    return JSON.parse(JSON.stringify(body), (_, value) => (typeof value === "string" && today.test(value) ? "RULES" : value))
  }
  const shared = {
    model: "m",
    instructions: "RULES",
    input: [{ role: "user", content: [{ type: "input_text", text: query }] }],
    tools: [{ type: "web_search" }],
    include: ["web_search_call.action.sources"],
  }
  assert.deepEqual(await sent("openai"), {
    ...shared,
    tools: [{ type: "web_search", user_location: { type: "approximate" } }],
    store: false,
    tool_choice: "required",
  })
  assert.deepEqual(await sent("chatgpt"), { ...shared, store: false, stream: true })
  assert.deepEqual(await sent("copilot"), { ...shared, store: false })
  assert.deepEqual(await sent("xai"), { ...shared, store: false })
  assert.deepEqual(await sent("moonshot"), { ...shared, reasoning: { effort: "low" } })
  assert.deepEqual(await sent("anthropic"), {
    model: "m",
    max_tokens: 8192,
    system: "RULES",
    messages: [{ role: "user", content: query }],
    tools: [{ type: "web_search_20250305", name: "web_search", max_uses: 5 }],
  })
  assert.deepEqual(await sent("google"), {
    systemInstruction: { parts: [{ text: "RULES" }] },
    contents: [{ role: "user", parts: [{ text: query }] }],
    tools: [{ googleSearch: {} }],
  })
  assert.deepEqual(await sent("openrouter"), {
    model: "m",
    messages: [{ role: "system", content: "RULES" }, { role: "user", content: query }],
    tools: [{ type: "openrouter:web_search" }],
  })
})

test("a base URL works with or without its version, and keeps its query", async () => {
  for (const [name, base, expected, model = "m"] of [
    ["anthropic", "/", "/v1/messages"],
    ["anthropic", "/gate/v1/", "/gate/v1/messages"],
    ["anthropic", "/vendor", "/vendor/v1/messages"],
    ["openai", "/openai/v1?api-version=1", "/openai/v1/responses?api-version=1"],
    ["google", "/v1", "/v1/models/g:generateContent", "models/g"],
    ["google", "", "/v1beta/models/..%2Fx%3Fy:generateContent", "../x?y"],
  ]) {
    const { request } = await search(name, GOOD[name], (url) => ({ baseUrl: url + base, model }))
    assert.equal(request.path, expected)
  }
})

test("a key from the environment goes to the base URL set beside it", async () => {
  const options = (url) => ({ apiKey: undefined, baseUrl: undefined, env: { ...process.env, OPENAI_API_KEY: KEY, OPENAI_BASE_URL: url } })
  assert.equal((await search("openai", GOOD.openai, options)).request.headers.authorization, `Bearer ${KEY}`)
})

test("given headers are sent and win; an empty key keeps the environment's out", async () => {
  const headers = { "X-Team": "a b", "Anthropic-Version": "2026-10-21" }
  const env = { ...process.env, ANTHROPIC_API_KEY: KEY }
  const { request } = await search("anthropic", GOOD.anthropic, { apiKey: "", headers, env })
  assert.equal(request.headers["x-team"], "a b")
  assert.equal(request.headers["anthropic-version"], "2026-10-21")
  assert.equal(request.headers["x-api-key"], undefined)
})

test("filters are tidied and spelled as each provider wants", async () => {
  const given = ["https://A.example/", "*.a.example", "bücher.example"]
  const list = ["a.example", "xn--bcher-kva.example"]
  const tool = async (name, options) => (await search(name, GOOD[name], options)).request.body.tools[0]
  const [allow, block] = [{ allowedDomains: given }, { blockedDomains: given }]
  assert.deepEqual((await tool("anthropic", allow)).allowed_domains, list)
  assert.deepEqual((await tool("anthropic", { blockedDomains: ["c.example/Blog/*"] })).blocked_domains, ["c.example/Blog/*"])
  assert.deepEqual((await tool("openai", { ...allow, blockedDomains: ["c.example"] })).filters, {
    allowed_domains: list,
    blocked_domains: ["c.example"],
  })
  assert.deepEqual((await tool("chatgpt", allow)).filters, { allowed_domains: list })
  assert.deepEqual((await tool("moonshot", allow)).filters, { allowed_domains: list })
  assert.deepEqual(await tool("xai", block), { type: "web_search", excluded_domains: list })
  assert.deepEqual((await tool("openrouter", { ...allow, model: "openai/m" })).parameters, { allowed_domains: list })
  assert.deepEqual((await tool("openrouter", { ...block, model: "google/m" })).parameters, { excluded_domains: list, engine: "exa" })
})

test("bad options, and filters that would be ignored, are refused before any request", async () => {
  const one = ["a.example"]
  const both = { allowedDomains: one, blockedDomains: ["b.example"] }
  for (const [name, options, expected] of [
    ["google", { allowedDomains: one }, /Gemini cannot filter .*`allowedDomains`/],
    ["copilot", { allowedDomains: one }, /cannot filter/],
    ["chatgpt", { blockedDomains: one }, /cannot filter .*`blockedDomains`/],
    ["moonshot", { blockedDomains: one }, /cannot filter/],
    ["anthropic", both, /together/],
    ["xai", both, /together/],
    ["openrouter", both, /together/],
    ["xai", { allowedDomains: [..."abcdef"].map((letter) => `${letter}.example`) }, /at most 5/],
    ["openai", { allowedDomains: ["a.example/docs"] }, /use a.example in place of/],
    ["openai", { allowedDomains: ["a.example, b.example"] }, /expected one domain/],
    ["openai", { blockedDomains: [""] }, /expected one domain/],
    ["openai", { query: " " }, /`query` is required/],
    ["openai", { model: "" }, /`model` is required/],
    [undefined, {}, /`provider` is required/],
    ["mistral", {}, /`provider`.*anthropic/],
    ["openai", { maxUses: 0 }, /`maxUses`/],
    ["openai", { baseUrl: `ftp://${KEY}@127.0.0.1` }, /`baseUrl`/],
    ["openai", { apiKey: `${KEY}\nx: y` }, /line break/],
    ["openai", { headers: { "x-key": `${KEY}\r\nx: y` } }, /x-key must be one line/],
    ["openai", { headers: { [`Authorization: ${KEY}`]: "" } }, /`headers`/],
    ["openai", { headers: `Authorization: ${KEY}` }, /`headers`/],
  ]) {
    const { code, message, requests } = await failure(name, GOOD.openai, options)
    assert.match(message, expected)
    assert.deepEqual([code, requests.length, message.includes(KEY)], ["ERR_INVALID_ARG", 0, false])
  }
})

test("a citation from outside the filter is pointed out", async () => {
  const notes = async (options) => codes(await search("openai", GOOD.openai, options))
  assert.deepEqual(await notes({ allowedDomains: ["example"] }), [])
  assert.deepEqual(await notes({ allowedDomains: ["xample"] }), ["outside-filter"])
  assert.deepEqual(await notes({ blockedDomains: ["a.example"] }), ["outside-filter"])
})

test("maxUses is sent where it exists, and noted where it does not", async () => {
  const run = (name) => search(name, GOOD[name], { maxUses: 2 })
  assert.equal((await run("anthropic")).request.body.tools[0].max_uses, 2)
  assert.equal((await run("openai")).request.body.max_tool_calls, 2)
  assert.equal((await run("openrouter")).request.body.tools[0].parameters.max_uses, 2)
  assert.deepEqual([codes(await run("openai")), codes(await run("google"))], [[], ["max-uses"]])
})

test("a server that does not know `include` is asked again without it", async () => {
  const refusal = status(400, { error: { message: "Unknown value web_search_call.action.sources" } })
  const { requests, answer } = await search("openai", [refusal, GOOD.openai])
  assert.deepEqual([requests.map(({ body }) => "include" in body), answer], [[true, false], "Kiwis are green.[1]"])
})
