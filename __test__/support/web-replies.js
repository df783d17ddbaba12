// Replies in each provider's wire format, written for these tests.
export const A = { url: "https://a.example/kiwi", title: "Kiwi facts" }
export const B = { url: "https://b.example/plum", title: "Plum facts" }

export const anthropic = {
  reply: (content, stop_reason = "end_turn") => ({
    type: "message",
    content: content.flat(),
    stop_reason,
    usage: { input_tokens: 10, cache_read_input_tokens: 5, output_tokens: 7, server_tool_use: { web_search_requests: 1 } },
  }),
  call: { type: "server_tool_use", id: "s1", name: "web_search", input: { query: "kiwi" } },
  results: (...pages) => ({
    type: "web_search_tool_result",
    tool_use_id: "s1",
    content: pages.map((page) => ({ type: "web_search_result", encrypted_content: "opaque", ...page })),
  }),
  failed: (error_code) => ({ type: "web_search_tool_result", content: { type: "web_search_tool_result_error", error_code } }),
  text: (text, ...pages) => ({
    type: "text",
    text,
    citations: pages.length ? pages.map((page) => ({ type: "web_search_result_location", ...page })) : null,
  }),
  /** A search that finds A and B, then `blocks`. */
  after: (...blocks) => anthropic.reply([anthropic.call, anthropic.results(A, B), ...blocks]),
}

export const responses = {
  reply: (output, more) => ({ status: "completed", error: null, output, usage: { input_tokens: 15, output_tokens: 7 }, ...more }),
  call: (...pages) => ({
    type: "web_search_call",
    status: "completed",
    action: { type: "search", sources: [{ type: "api", name: "feed" }, ...pages.map(({ url }) => ({ type: "url", url }))] },
  }),
  message: (text, annotations = [], more = {}) => ({ type: "message", content: [{ type: "output_text", text, annotations }], ...more }),
  /** An annotation on the first `part` of `text`, counted in code points. */
  cite(text, part, page) {
    const start_index = Array.from(text.slice(0, text.indexOf(part))).length
    return { type: "url_citation", ...page, start_index, end_index: start_index + Array.from(part).length }
  },
  /** The events of `reply` as the ChatGPT backend sends them, with an empty final output. */
  events: (reply) => [
    { type: "response.created", response: { status: "in_progress", output: [] } },
    ...reply.output.map((item) => ({ type: "response.output_item.done", item })),
    { type: `response.${reply.status}`, response: { ...reply, output: [] } },
  ],
}

export const sse = (events, end = "\n") =>
  events.map((event) => `event: ${event.type}${end}data: ${JSON.stringify(event)}${end}${end}`).join("")

export const stream = (events) => (res) => res.writeHead(200, { "content-type": "text/event-stream" }).end(sse(events))

export const gemini = {
  reply: (parts, groundingSupports, more) => ({
    candidates: [{
      content: { role: "model", parts },
      finishReason: "STOP",
      groundingMetadata: {
        webSearchQueries: ["kiwi"],
        groundingChunks: [A, B].map(({ url, title }) => ({ web: { uri: url, title } })),
        groundingSupports,
      },
      ...more,
    }],
    usageMetadata: { promptTokenCount: 10, toolUsePromptTokenCount: 5, candidatesTokenCount: 4, thoughtsTokenCount: 3 },
  }),
  /** A support for the first `part` of `text`, counted in bytes. Zeros are left out, as Google does. */
  support(text, part, groundingChunkIndices, partIndex) {
    const start = Buffer.byteLength(text.slice(0, text.indexOf(part)))
    return { segment: { partIndex, startIndex: start || undefined, endIndex: start + Buffer.byteLength(part) }, groundingChunkIndices }
  },
}

export const openrouter = (content, citations, finish_reason = "stop") => ({
  choices: [{
    finish_reason,
    message: { content, annotations: citations.map((url_citation) => ({ type: "url_citation", url_citation })) },
  }],
  usage: { prompt_tokens: 15, completion_tokens: 7, server_tool_use_details: { web_search_requests: 1 } },
})

const claim = "Kiwis are green."
const link = `([a.example](${A.url}?utm_source=openai))`
const linked = claim + link
const cited = responses.cite(linked, link, { ...A, url: `${A.url}?utm_source=openai` })
const plain = responses.reply([responses.call(B, A), responses.message(linked, [cited])])

/** For each provider, a reply that finds A and B and answers "Kiwis are green.[1]" from A. */
export const GOOD = {
  anthropic: anthropic.after(anthropic.text(claim, A)),
  openai: plain,
  chatgpt: stream(responses.events(plain)),
  copilot: plain,
  google: gemini.reply([{ text: claim }], [gemini.support(claim, claim, [0])]),
  xai: responses.reply([responses.call(B), responses.message(`${claim}[[7]](${A.url})`, [{ type: "url_citation", ...A }])]),
  openrouter: openrouter(claim, [{ ...B, start_index: 0, end_index: 0 }, responses.cite(claim, claim, A)]),
  moonshot: plain,
}
