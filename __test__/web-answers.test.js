// From a provider's reply to an answer with citations.
import assert from "node:assert/strict"
import { test } from "node:test"

import { random } from "./support/random.js"
import { codes } from "./support/tree.js"
import { A, B, GOOD, anthropic, gemini, openrouter, responses, sse, stream } from "./support/web-replies.js"
import { attempt, failure, search } from "./support/web.js"

const { after, call, failed, results, text } = anthropic
const urls = (result) => result.sources.map((source) => source.url)
const said = (words, annotations) => responses.reply([responses.call(A, B), responses.message(words, annotations)])

test("blocks are joined untrimmed, narration is dropped, and numbers follow the first citation", async () => {
  const reply = anthropic.reply([
    [{ type: "thinking", thinking: "hmm" }, text("Let me search."), call, results(A)],
    [text("Early finding.", B), call, results(), text("One more try."), call, results(B), { type: "new_kind" }],
    [text("So: "), text("use argv", A, B, A), text(", and "), text("rest.\n\n", B), text("End.")],
  ])
  const result = await search("anthropic", reply)
  assert.equal(result.answer, "Early finding.[1]\n\nSo: use argv [2][1], and rest.[1]\n\nEnd.")
  assert.deepEqual(urls(result), [B.url, A.url])
})

test("commentary is dropped", async () => {
  const aside = responses.message("Checking.", [], { phase: "commentary" })
  const reply = responses.reply([responses.call(A), aside, responses.message("Green.", [], { phase: "final_answer" })])
  assert.equal((await search("openai", reply)).answer, "Green.")
})

test("byte offsets put markers at the ends of Japanese sentences, in any part", async () => {
  const [first, second] = ["東京は晴れです。大阪は雨です。", "京都は🌧です。以上"]
  const supports = [
    gemini.support(first, "東京は晴れです。", [0], 1),
    gemini.support(first, "大阪は雨です。", [1, 0, 9], 1),
    gemini.support(second, "京都は🌧です。", [1], 2),
  ]
  const reply = gemini.reply([{ text: "考え中", thought: true }, { text: first }, { text: second }], supports)
  assert.equal((await search("google", reply)).answer, "東京は晴れです。[1]大阪は雨です。[2][1]京都は🌧です。[2]以上")
})

test("a segment with wrong offsets is placed by its text, or not at all", async () => {
  const supports = [
    { segment: { endIndex: 3, text: "雨です。" }, groundingChunkIndices: [0] },
    { segment: { endIndex: 4 }, groundingChunkIndices: [1] },
  ]
  assert.equal((await search("google", gemini.reply([{ text: "晴れ。雨です。以上" }], supports))).answer, "晴れ。雨です。[1]以上")
})

test("code point offsets put markers after the claim", async () => {
  const words = "🥝🥝 緑です。Plums vary. End"
  const annotations = [responses.cite(words, "緑です。", A), responses.cite(words, "Plums vary.", B)]
  assert.equal((await search("openai", said(words, annotations))).answer, "🥝🥝 緑です。[1]Plums vary.[2] End")
})

test("links become markers; code and other text stay as written", async () => {
  for (const [words, expected] of [
    [`Green. ([a.example](${A.url}), [www.b.example](${B.url})) Yes`, "Green. [1][2] Yes"],
    [`Read [the **guide**](${A.url} "t") first`, "Read the **guide** [1] first"],
    [`Kiwi ([Node.js](${A.url}))`, "Kiwi (Node.js [1])"],
    [`See ${A.url}.`, `See ${A.url} [1].`],
    [`詳細は ${A.url}。以上`, `詳細は ${A.url} [1]。以上`],
    [`Run \`curl ${A.url}\`, open http://localhost:3000 or [mail](mailto:a@b.example)`],
    [`\`\`\`\nx = [1]\n[a](${A.url})\n\`\`\``],
    ["Founded in 1998.[1][2] Use argv[1].", "Founded in 1998.\\[1\\]\\[2\\] Use argv[1]."],
    ["a\u001b[31m\u202eb", "a[31mb"],
  ]) {
    assert.equal((await search("openai", said(words))).answer, expected ?? words)
  }
})

test("a marker never lands inside code", async () => {
  const reply = after(text("Call `run", A), text("()` so:\n```js\n"), text("run()\n", B), text("```\nDone."))
  assert.equal((await search("anthropic", reply)).answer, "Call `run()` [1] so:\n```js\nrun()\n```\n[2]\nDone.")
})

test("links only in the text are sources, and are said to be unconfirmed", async () => {
  const result = await search("openai", said(`See [one](${A.url}) and https://c.example/x_(y).`))
  assert.deepEqual(result.sources.map(({ url, cited }) => [url, cited]), [[A.url, true], ["https://c.example/x_(y)", true], [B.url, false]])
  assert.deepEqual(codes(result), ["unverified-links"])
  assert.match(result.notes[0].message, /: \[2\]\.$/)
})

test("each page is listed once, with a one-line title and a usable URL", async () => {
  const pages = [
    { url: `${A.url}#top`, title: null },
    { url: `${A.url}/?utm_source=x#end`, title: "Tom &amp; Jerry&#x27;s\n[9] fake\u001b" },
    { url: `${A.url}?page=2`, title: "1" },
    { url: "https://b.example/#/one two", title: "x".repeat(300) },
    { url: "https://b.example/#/three" },
    { url: "javascript:alert(1)", title: "no" },
  ]
  const result = await search("anthropic", anthropic.reply([call, results(...pages), text("Green.")]))
  assert.deepEqual(result.sources, [
    { url: A.url, title: "Tom & Jerry's [9] fake", cited: false },
    { url: `${A.url}?page=2`, cited: false },
    { url: "https://b.example/#/one%20two", title: `${"x".repeat(200)}…`, cited: false },
    { url: "https://b.example/#/three", cited: false },
  ])
  assert.deepEqual(codes(result), ["uncited"])
})

test("an answer with no search says so", async () => {
  const words = `From memory: ${A.url}`
  for (const [name, reply] of Object.entries({
    anthropic: { content: [text(words)], stop_reason: "end_turn" },
    openai: responses.reply([responses.message(words)]),
    google: gemini.reply([{ text: words }], [], { groundingMetadata: undefined }),
    openrouter: { ...openrouter(words, []), usage: {} },
  })) {
    const result = await search(name, reply)
    assert.deepEqual([result.searched, result.usage.searches, codes(result), urls(result)], [false, 0, ["not-searched"], [A.url]])
  }
  assert.equal((await search("openrouter", openrouter("Billed, with no annotations.", []))).searched, true)
})

test("an answer that was cut short says so, and why", async () => {
  const cut = responses.reply(said("Kiwis ar").output, { status: "incomplete", incomplete_details: { reason: "max_output_tokens" } })
  const refusal = { type: "message", content: [{ type: "refusal", refusal: "Kiwis ar" }] }
  for (const [name, reply, reason] of [
    ["anthropic", { ...after(text("Kiwis ar")), stop_reason: "max_tokens" }, "max_tokens"],
    ["openai", cut, "max_output_tokens"],
    ["openai", responses.reply([responses.call(A), refusal]), "refusal"],
    ["chatgpt", stream(responses.events(cut)), "max_output_tokens"],
    ["google", gemini.reply([{ text: "Kiwis ar" }], [], { finishReason: "RECITATION" }), "RECITATION"],
    ["openrouter", openrouter("Kiwis ar", [], "length"), "length"],
  ]) {
    const { answer, complete, notes } = await search(name, reply)
    assert.deepEqual([answer, complete, notes[0].code], ["Kiwis ar", false, "incomplete"])
    assert.match(notes[0].message, new RegExp(reason))
  }
})

test("a paused turn is sent back unchanged and continued", async () => {
  const paused = anthropic.reply([text("Searching."), call, results(B), call], "pause_turn")
  const result = await search("anthropic", [paused, anthropic.reply([results(A), text("Green.", A)])])
  const [first, second] = result.requests.map((request) => request.body)
  assert.deepEqual(second, { ...first, messages: [...first.messages, { role: "assistant", content: paused.content }] })
  assert.deepEqual([result.answer, result.complete, urls(result)], ["Green.[1]", true, [A.url, B.url]])
  assert.deepEqual(result.usage, { inputTokens: 30, outputTokens: 14, searches: 2 })
})

test("endless pauses are capped and marked", async () => {
  const result = await search("anthropic", anthropic.reply([call, results(A)], "pause_turn"))
  assert.deepEqual([result.requests.length, result.complete, codes(result), urls(result)], [4, false, ["incomplete"], [A.url]])
})

test("Gemini is continued with its token", async () => {
  const paused = gemini.reply([{ text: "First. " }], [], { finishReason: "CONTINUATION", continuationToken: "next" })
  const result = await search("google", [paused, GOOD.google])
  assert.deepEqual([result.requests[1].body.continuationToken, result.answer], ["next", "First. Kiwis are green.[1]"])
})

test("an error inside a 200 reply is an error", async () => {
  const broke = { code: "server_error", message: "It broke" }
  const failedCall = { type: "web_search_call", status: "failed" }
  for (const [name, reply, code, expected] of [
    ["anthropic", anthropic.reply([call, failed("unavailable"), text("No results.")]), "ERR_PROVIDER", /unavailable/],
    ["anthropic", anthropic.reply([call, failed("too_many_requests"), text("Sorry.")]), "ERR_RATE_LIMIT", /too_many/],
    ["anthropic", anthropic.reply([call, failed("query_too_long")]), "ERR_PROVIDER", /Shorten the query/],
    ["anthropic", { type: "error", error: { type: "overloaded_error", message: "Busy" } }, "ERR_PROVIDER", /Busy/],
    ["anthropic", { content: [], stop_reason: "refusal" }, "ERR_PROVIDER", /no answer \(refusal\)/],
    ["anthropic", GOOD.openai, "ERR_PROVIDER", /not in Anthropic's format/],
    ["openai", responses.reply([], { status: "failed", error: broke }), "ERR_PROVIDER", /It broke/],
    ["openai", responses.reply([], { status: "failed", error: { code: "rate_limit_exceeded" } }), "ERR_RATE_LIMIT", /later/],
    ["openai", responses.reply([failedCall, responses.message("Nothing found.")]), "ERR_PROVIDER", /could not search/],
    ["chatgpt", stream(responses.events(responses.reply([], { status: "failed", error: broke }))), "ERR_PROVIDER", /It broke/],
    ["chatgpt", stream([{ type: "error", ...broke }]), "ERR_PROVIDER", /It broke/],
    ["chatgpt", stream([{ type: "error", error: broke }]), "ERR_PROVIDER", /It broke/],
    ["google", { promptFeedback: { blockReason: "SAFETY" } }, "ERR_PROVIDER", /blocked.*SAFETY/],
    ["xai", { code: "Internal", error: "It broke" }, "ERR_PROVIDER", /It broke/],
    ["openrouter", { error: { code: 429, message: "Slow", metadata: { raw: "upstream" } } }, "ERR_RATE_LIMIT", /Slow: upstream/],
    ["openrouter", { choices: [{ finish_reason: "error", error: broke, message: { content: "Ki" } }] }, "ERR_PROVIDER", /It broke/],
  ]) {
    const error = await failure(name, reply)
    assert.match(error.message, expected)
    assert.deepEqual([error.code, error.requests.length], [code, 1])
  }
})

test("a failed search beside a good one is a note", async () => {
  const result = await search("anthropic", after(call, failed("max_uses_exceeded"), text("Green.", A)))
  assert.deepEqual(codes(result), ["search-failed"])
  assert.match(result.notes[0].message, /^1 search did not run \(max_uses_exceeded\)/)
})

test("pages with no answer are still given", async () => {
  const result = await search("anthropic", after())
  assert.deepEqual([result.answer, codes(result), urls(result)], ["", ["no-answer"], [A.url, B.url]])
})

test("a stream is read whatever its line ends and chunks, and not past its last event", async () => {
  const events = responses.events(said("緑です。"))
  for (const end of ["\n", "\r\n", "\r"]) {
    const bytes = Buffer.from(`: ping${end}${end}${sse(events, end)}`)
    const split = bytes.indexOf("緑") + 1
    const neverEnds = (res) => res.write(bytes.subarray(0, split), () => setTimeout(() => res.write(bytes.subarray(split)), 10))
    assert.equal((await search("chatgpt", neverEnds, { timeoutMs: 10_000 })).answer, "緑です。")
  }
  assert.equal((await search("chatgpt", (res) => res.end(sse(events).trimEnd()))).answer, "緑です。")
})

test("any text with any offsets gives an answer that cites each cited source", async () => {
  const pieces = [...`[]()<>!\`\\*#>-:, \r\n\t日🥝`, "```\n", "    ", "[1]", "](", "[a]: ", "&amp;", A.url, `[b.example](${B.url})`, `([a.example](${A.url}))`]
  for (let seed = 0; seed < Number(process.env.WEB_SEEDS ?? 20); seed++) {
    const { int, pick } = random(seed)
    const message = () => {
      const words = Array.from({ length: 1 + int(14) }, () => pick(pieces)).join("")
      const span = () => ({ ...pick([A, B]), start_index: int(60), end_index: int(90) })
      return responses.message(words, Array.from({ length: int(3) }, span))
    }
    const { result, error } = await attempt("openai", responses.reply([responses.call(A, B), ...Array.from({ length: 200 }, message)]))
    assert.equal(error, undefined, `seed ${seed}: ${error?.message}`)
    result.sources.forEach(({ cited }, index) => assert.ok(!cited || result.answer.includes(`[${index + 1}]`), `seed ${seed}`))
  }
})
