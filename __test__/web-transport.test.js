// webSearch against servers that fail, stall or sit behind TLS and proxies.
import assert from "node:assert/strict"
import { execFile } from "node:child_process"
import { once } from "node:events"
import http2 from "node:http2"
import net from "node:net"
import { test } from "node:test"
import { promisify } from "node:util"

import { webSearch } from "../index.js"
import { bun } from "./support/programs.js"
import { codes } from "./support/tree.js"
import { A, GOOD, anthropic, responses, sse } from "./support/web-replies.js"
import { KEY, certificates, failure, provider, proxy, respond, search, status } from "./support/web.js"

const NOW = { "retry-after-ms": "1" }
const ANSWER = "Kiwis are green.[1]"
const tls = certificates(["gateway.invalid"])
const options = { query: "kiwi", provider: "openai", model: "m", apiKey: KEY }

test("each status has its own error, and only passing faults are retried", async () => {
  for (const [code, error, expected, pattern, requests] of [
    [400, { code: "unsupported_value" }, "ERR_PROVIDER", /can search the web/, 1],
    [400, { details: [{ reason: "API_KEY_INVALID" }] }, "ERR_AUTH", /credentials/, 1],
    [401, {}, "ERR_AUTH", /credentials \(HTTP 401\)/, 1],
    [402, {}, "ERR_PROVIDER", /payment/, 1],
    [403, {}, "ERR_AUTH", /HTTP 403/, 1],
    [408, {}, "ERR_PROVIDER", /HTTP 408/, 3],
    [409, {}, "ERR_PROVIDER", /HTTP 409/, 3],
    [429, {}, "ERR_RATE_LIMIT", /limiting/, 3],
    [429, { code: "insufficient_quota" }, "ERR_PROVIDER", /payment/, 1],
    [429, { type: "usage_limit_reached" }, "ERR_RATE_LIMIT", /usage_limit_reached/, 1],
    [529, {}, "ERR_PROVIDER", /HTTP 529/, 3],
  ]) {
    const got = await failure("openai", status(code, { error: { ...error, message: "Because." } }, NOW))
    assert.match(got.message, pattern)
    assert.match(got.message, /It said: Because\.$/)
    assert.deepEqual([got.code, got.requests.length], [expected, requests])
  }
})

test("x-should-retry overrides the status", async () => {
  assert.equal((await failure("openai", status(500, {}, { "x-should-retry": "false" }))).requests.length, 1)
  assert.equal((await search("openai", [status(400, {}, { ...NOW, "x-should-retry": "true" }), GOOD.openai])).answer, ANSWER)
})

test("a retry waits as long as the server asks, or backs off", async () => {
  const dated = (res) => status(503, {}, { "retry-after": new Date(Date.now() + 2000).toUTCString() })(res)
  const waits = [
    [status(429, {}, { "retry-after": "1" }), 1000],
    [status(429, {}, { "retry-after-ms": "700", "retry-after": "500" }), 700],
    [status(429, { error: { details: [{ retryDelay: "0.8s" }] } }), 800],
    [dated, 900],
    [status(500), 375],
    [(res) => res.destroy(), 375],
  ]
  await Promise.all(waits.map(async ([reply, least]) => {
    const { requests: [first, second] } = await search("openai", [reply, GOOD.openai])
    assert.ok(second.at - first.at >= least - 5, `waited ${second.at - first.at} ms of ${least}`)
    assert.deepEqual(second.body, first.body)
  }))
})

test("a wait past the deadline is reported at once", async () => {
  const { code, message, requests } = await failure("openai", status(429, {}, { "retry-after": "3600" }))
  assert.deepEqual([code, requests.length], ["ERR_RATE_LIMIT", 1])
  assert.match(message, /Try again in 3600 s/)
  const resets_at = Math.round(Date.now() / 1000) + 7250
  assert.match((await failure("chatgpt", status(429, { error: { type: "usage_limit_reached", resets_at } }))).message, /in 72\d\d s/)
})

test("replies that are not JSON give short errors", async () => {
  const page = `<html><title>Just a moment &amp; more</title>${"<p>x</p>".repeat(50_000)}`
  for (const [reply, expected] of [
    [status(403, page), /HTTP 403.*It said: Just a moment & more$/],
    [status(400, `bad\ngateway ${"x ".repeat(50_000)}`), /It said: bad gateway x x.*…$/],
    [status(400, { detail: "Unsupported parameter" }), /Unsupported parameter/],
    [status(200, page), /not JSON.*Just a moment/],
    [status(200, ""), /empty/],
    [status(200, "[".repeat(100_000)), /not JSON/],
    [status(200, "null"), /format/],
  ]) {
    const { message } = await failure("openai", reply)
    assert.match(message, expected)
    assert.ok(message.length <= 701)
  }
})

test("no key appears in an error or a result", async () => {
  const secret = "gateway-secret-value"
  const echo = (code, before = "") => (res, { headers, path }) =>
    status(code, { error: { message: `${before} ${KEY} ${headers["x-gate"]} ${path} sk-te****cdef` } })(res)
  const given = (url) => ({ baseUrl: `${url}?token=url-${secret}`, headers: { "x-gate": `Bearer ${secret}` } })
  const cuts = Array.from({ length: 12 }, (_, step) => echo(401, "x".repeat(520 + step * 8)))
  for (const reply of [echo(401), echo(200), status(400, `raw ${KEY}`), status(200, `raw ${KEY}`), ...cuts]) {
    assert.doesNotMatch((await failure("openai", reply, given)).message, /sk-te|cdef|secret/)
  }
  const leaky = anthropic.after(anthropic.text(`Your key is ${KEY}.`, { url: `https://c.example/${KEY}`, title: KEY }))
  const { answer, sources } = await search("anthropic", leaky)
  assert.equal(answer, "Your key is [hidden].[1]")
  assert.doesNotMatch(JSON.stringify(sources), /sk-te/)
})

test("an unreachable server is named without the secrets in its URL", async () => {
  const hangUp = (res) => res.destroy()
  const { code, message, requests } = await failure("openai", hangUp, (url) => ({ baseUrl: `${url.replace("//", "//me:pw@")}/t0k?k=v` }))
  assert.deepEqual([code, requests.length], ["ERR_PROVIDER", 3])
  assert.match(message, /^Cannot reach OpenAI at 127\.0\.0\.1:\d+: /)
  assert.doesNotMatch(message, /pw|t0k|k=v/)
})

test("a redirect is not followed", async () => {
  const elsewhere = await provider([GOOD.anthropic])
  const { code, message } = await failure("anthropic", status(307, "", { location: elsewhere.url }))
  assert.match(message, /redirect/)
  assert.deepEqual([code, elsewhere.requests.length], ["ERR_PROVIDER", 0])
})

test("a cut reply is an error, not a short answer", async () => {
  const events = sse(responses.events(GOOD.openai).slice(0, -1))
  const json = JSON.stringify(GOOD.openai).slice(0, -20)
  for (const reply of [events, json].flatMap((body) => [(res) => res.end(body), (res) => res.write(body, () => res.destroy())])) {
    const { code, message, requests } = await failure("chatgpt", reply)
    assert.match(message, /cut off/)
    assert.deepEqual([code, requests.length], ["ERR_PROVIDER", 1])
  }
})

test("an endless reply is dropped at the cap", async () => {
  const flood = (code) => (res) => {
    const more = () => res.write(" ".repeat(1 << 18), (error) => error || more())
    res.writeHead(code)
    more()
  }
  const { code, message, request } = await failure("openai", flood(200))
  assert.deepEqual([code, message.includes("8 MiB")], ["ERR_TOO_LARGE", true])
  await request.closed
  assert.equal((await failure("openai", flood(401))).code, "ERR_AUTH")
  assert.equal((await failure("anthropic", anthropic.after(anthropic.text("x".repeat(2 << 20), A)))).code, "ERR_TOO_LARGE")
})

test("a slow reply is awaited", async () => {
  assert.equal((await search("openai", (res) => setTimeout(() => respond(res, GOOD.openai), 400))).answer, ANSWER)
})

/** Passes if one of three runs of `measure` takes under 100 ms, since a busy machine can delay any one. */
async function promptly(measure) {
  const times = []
  while (times.length < 3 && !(times.at(-1) < 100)) times.push(await measure())
  assert.ok(times.at(-1) < 100, `took ${times.join(", ")} ms`)
}

const STALLS = {
  "says nothing": () => {},
  "stalls inside the body": (res) => res.write("{"),
  "drips keep-alives": (res) => {
    const timer = setInterval(() => res.write(": ping\n\n"), 10)
    res.on("close", () => clearInterval(timer))
  },
}

for (const [what, stall] of Object.entries(STALLS)) {
  test(`the deadline ends a call to a server that ${what}`, () =>
    promptly(async () => {
      const mock = await provider([stall])
      const started = performance.now()
      await assert.rejects(webSearch({ ...options, baseUrl: mock.url, timeoutMs: 200 }), { code: "ERR_TIMEOUT", message: /OpenAI at 127.* 200 ms/ })
      await mock.requests[0]?.closed
      return performance.now() - started - 200
    }))
}

for (const [what, stall] of Object.entries({ ...STALLS, "asks for a long wait": status(429, {}, { "retry-after": "60" }) })) {
  test(`abort closes the connection to a server that ${what}`, () =>
    promptly(async () => {
      const controller = new AbortController()
      const reason = new Error("stop")
      let aborted
      const abort = () => ((aborted = performance.now()), controller.abort(reason))
      const mock = await provider([(res) => (stall(res), setTimeout(abort, 30))])
      await assert.rejects(webSearch({ ...options, baseUrl: mock.url, signal: controller.signal }), (error) => error === reason)
      await mock.requests[0].closed
      return performance.now() - aborted
    }))
}

test("abort closes a connection that stalls in the TLS handshake", () =>
  promptly(async () => {
    const server = net.createServer().listen(0, "127.0.0.1").unref()
    await once(server, "listening")
    const controller = new AbortController()
    const call = webSearch({ ...options, baseUrl: `https://127.0.0.1:${server.address().port}`, signal: controller.signal })
    const [socket] = await once(server, "connection")
    const closed = new Promise((resolve) => socket.on("error", () => {}).on("close", resolve).resume())
    const started = performance.now()
    controller.abort()
    await Promise.all([assert.rejects(call, { name: "AbortError" }), closed])
    return performance.now() - started
  }))

test("abort closes an HTTP/2 connection", () =>
  promptly(async () => {
    const server = http2.createSecureServer(tls).listen(0, "127.0.0.1").unref()
    await once(server, "listening")
    const controller = new AbortController()
    const env = { ...process.env, NODE_EXTRA_CA_CERTS: tls.authority }
    const call = webSearch({ ...options, baseUrl: `https://127.0.0.1:${server.address().port}`, env, signal: controller.signal })
    const [stream] = await once(server, "stream")
    const closed = new Promise((resolve) => stream.on("error", () => {}).session.on("close", resolve))
    const started = performance.now()
    controller.abort()
    await Promise.all([assert.rejects(call, { name: "AbortError" }), closed])
    return performance.now() - started
  }))

test("a private authority is trusted only through NODE_EXTRA_CA_CERTS", async () => {
  const mock = await provider([GOOD.openai], tls)
  const run = (NODE_EXTRA_CA_CERTS) => webSearch({ ...options, baseUrl: mock.url, env: { ...process.env, NODE_EXTRA_CA_CERTS } })
  await assert.rejects(run(undefined), { code: "ERR_PROVIDER", message: /certificate.*NODE_EXTRA_CA_CERTS/ })
  await assert.rejects(run(`${tls.authority}.missing`), { message: /NODE_EXTRA_CA_CERTS was ignored: cannot read/ })
  assert.equal(mock.requests.length, 0)
  const result = await run(tls.authority)
  assert.deepEqual([result.answer, codes(result)], [ANSWER, []])
})

test("proxy variables are followed, with their credentials and exemptions", async () => {
  const [direct, through] = [await provider([GOOD.openai]), await provider([GOOD.openai])]
  const run = (env) => webSearch({ ...options, baseUrl: direct.url, env })
  await run({ http_proxy: through.url.replace("//", "//me:pw@") })
  await run({ ALL_PROXY: through.url, NO_PROXY: "other.example" })
  assert.deepEqual(through.requests.map((request) => request.path), Array(2).fill(`${direct.url}/responses`))
  assert.equal(through.requests[0].headers["proxy-authorization"], `Basic ${btoa("me:pw")}`)
  for (const no_proxy of ["*", "a.example, 127.0.0.0/8", `127.0.0.1:${direct.port}`]) await run({ HTTP_PROXY: through.url, no_proxy })
  await run({ HTTPS_PROXY: through.url })
  assert.deepEqual([direct.requests.length, through.requests.length], [4, 2])
  await assert.rejects(run({ HTTP_PROXY: "http://me:pw@[" }), { message: "HTTP_PROXY is not the URL of a proxy." })
})

test("a SOCKS proxy is given the host's name", async () => {
  const mock = await provider([GOOD.openai])
  let target
  const server = net.createServer(async (socket) => {
    await once(socket, "data")
    socket.write(Buffer.from([5, 0]))
    target = String(await once(socket, "data"))
    socket.write(Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]))
    socket.on("error", () => {}).pipe(net.connect(mock.port, "127.0.0.1")).pipe(socket)
  })
  await once(server.listen(0, "127.0.0.1").unref(), "listening")
  const env = { ALL_PROXY: `socks5h://127.0.0.1:${server.address().port}` }
  assert.equal((await webSearch({ ...options, baseUrl: "http://gateway.invalid", env })).answer, ANSWER)
  assert.match(target, /gateway\.invalid/)
})

for (const [runtime, program] of [["Node", () => process.execPath], ["Bun", bun]]) {
  test(`${runtime}: a key, a proxy and an authority set after start-up take effect`, async () => {
    const mock = await provider([GOOD.openai], tls)
    const late = { OPENAI_API_KEY: KEY, HTTPS_PROXY: (await proxy(mock.port)).url, NODE_EXTRA_CA_CERTS: tls.authority }
    const script = `import(${JSON.stringify(new URL("../index.js", import.meta.url))}).then(async ({ webSearch }) => {
      Object.assign(process.env, ${JSON.stringify(late)})
      const result = await webSearch({ query: "kiwi", provider: "openai", model: "m", baseUrl: "https://gateway.invalid" })
      console.log(result.answer)
    })`
    const { stdout, stderr } = await promisify(execFile)(program(), ["-e", script])
    assert.deepEqual([stdout.trim(), stderr, mock.requests[0].headers.authorization], [ANSWER, "", `Bearer ${KEY}`])
  })
}
