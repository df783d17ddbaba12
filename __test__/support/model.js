// A scripted model behind an OpenAI-compatible endpoint on the loopback interface.
import { once } from "node:events"
import http from "node:http"

const textOf = (content) => (typeof content === "string" ? content : (content ?? []).map((part) => part.text).join(""))

/**
 * `script(turns)` returns the prompt that plays `turns`, each a `{ tool, args }` or an array of parallel ones, and the
 * record of that conversation. Other requests go to `onRequest(req, res, body)`, which returns true if it answered;
 * the rest, proxied ones included, are refused and listed in `stray`.
 */
export async function startModel(onRequest) {
  const scripts = []
  const stray = []
  const server = http.createServer(async (req, res) => {
    const raw = Buffer.concat(await req.toArray()).toString()
    if (await onRequest?.(req, res, raw)) return
    if (req.url !== "/v1/chat/completions") {
      stray.push(`${req.method} ${req.url}`)
      return res.writeHead(404).end()
    }
    const body = JSON.parse(raw)
    const prompts = body.messages.filter(({ role }) => role === "user").map(({ content }) => textOf(content))
    // Requests for titles and summaries carry no tools, and must not use up a turn.
    const script = body.tools?.length && scripts[[...prompts.join().matchAll(/play-script-(\d+)/g)].at(-1)?.[1]]
    if (script) script.requests.push(body)
    const calls = (script && script.turns[script.requests.length - 1]) || []
    const tool_calls = calls.map(({ id, tool, args = {} }, index) => ({
      index,
      id,
      type: "function",
      function: { name: tool, arguments: JSON.stringify(args) },
    }))
    const event = (delta, finish_reason = null) => {
      const choices = [{ index: 0, delta, finish_reason }]
      return `data: ${JSON.stringify({ id: "mock", object: "chat.completion.chunk", created: 0, model: body.model, choices })}\n\n`
    }
    res.writeHead(200, { "content-type": "text/event-stream" })
    res.write(event({ role: "assistant", ...(calls.length ? { tool_calls } : { content: "done" }) }))
    res.end(`${event({}, calls.length ? "tool_calls" : "stop")}data: [DONE]\n\n`)
  })
  server.on("connect", (req, socket) => {
    stray.push(`CONNECT ${req.url}`)
    socket.on("error", () => {}).end("HTTP/1.1 403 Forbidden\r\n\r\n")
  })
  await once(server.listen(0, "127.0.0.1"), "listening")
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    stray,
    script(given) {
      let count = 0
      const turns = given.map((turn) => [turn].flat().map((call) => ({ ...call, id: `call_${scripts.length}_${count++}` })))
      const requests = []
      const seen = (id) => requests.flatMap(({ messages }) => messages).find((message) => message.tool_call_id === id)
      return {
        prompt: `play-script-${scripts.push({ turns, requests }) - 1}`,
        requests,
        calls: () => turns.flat().map((call) => ({ ...call, text: seen(call.id) && textOf(seen(call.id).content) })),
        tools: () => Object.fromEntries((requests[0]?.tools ?? []).map((tool) => [tool.function.name, tool.function])),
      }
    },
    close() {
      server.close()
      server.closeAllConnections()
    },
  }
}
