// Loopback stand-ins for search providers. Importing this file also cuts the process off from the real ones.
import assert from "node:assert/strict"
import { execFileSync } from "node:child_process"
import { once } from "node:events"
import fs from "node:fs"
import http from "node:http"
import https from "node:https"
import net from "node:net"
import path from "node:path"

import { webSearch } from "../../index.js"
import { tree } from "./tree.js"

export const KEY = "sk-test-0123456789abcdef"

async function listen(server) {
  await once(server.listen(0, "127.0.0.1"), "listening")
  server.on("connection", (socket) => socket.on("error", () => {})).unref()
  return server.address().port
}

/** Answers with a JSON value, or lets a function `(res, request)` write the reply. */
export function respond(res, reply, request) {
  if (typeof reply === "function") return reply(res, request)
  res.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(reply))
}

/** A reply with another status. */
export const status = (code, body = {}, headers = {}) => (res) =>
  res.writeHead(code, headers).end(typeof body === "string" ? body : JSON.stringify(body))

/** Serves `replies` in turn and repeats the last; over TLS if given a key and certificate. */
export async function provider(replies, tls) {
  const requests = []
  const handle = async (req, res) => {
    const body = JSON.parse(Buffer.concat(await req.toArray()))
    const closed = new Promise((resolve) => req.socket.on("close", resolve))
    const request = { path: req.url, headers: req.headers, body, at: performance.now(), closed }
    const reply = replies[Math.min(requests.length, replies.length - 1)]
    requests.push(request)
    respond(res, reply, request)
  }
  const port = await listen(tls ? https.createServer(tls, handle) : http.createServer(handle))
  return { port, url: `${tls ? "https" : "http"}://127.0.0.1:${port}`, requests }
}

/** A proxy that tunnels every host to the loopback port `to`, or refuses them all. */
export async function proxy(to) {
  const asked = []
  const server = http.createServer((req, res) => (asked.push(req), res.writeHead(403).end()))
  server.on("connect", (req, socket) => {
    asked.push(req)
    if (!to) return socket.end("HTTP/1.1 403 Forbidden\r\n\r\n")
    const onward = net.connect(to, "127.0.0.1", () => {
      socket.write("HTTP/1.1 200 OK\r\n\r\n")
      socket.pipe(onward).pipe(socket)
    })
    onward.on("error", () => socket.destroy())
  })
  return { url: `http://127.0.0.1:${await listen(server)}`, asked }
}

for (const name of Object.keys(process.env)) {
  if (/_(API_KEY|BASE_URL|TOKEN|PROXY)$/i.test(name)) delete process.env[name]
}
const deadEnd = await proxy()
Object.assign(process.env, { HTTP_PROXY: deadEnd.url, HTTPS_PROXY: deadEnd.url, NO_PROXY: "127.0.0.1" })

/** A new authority, and a certificate from it for 127.0.0.1 and `hosts`. */
export function certificates(hosts = []) {
  const names = ["IP:127.0.0.1", ...hosts.map((host) => `DNS:${host}`)].join(",")
  const cwd = tree({
    "tls.cnf": `[req]\ndistinguished_name=dn\n[dn]\n[ca]\nbasicConstraints=critical,CA:TRUE\nkeyUsage=keyCertSign
[leaf]\nsubjectAltName=${names}\nextendedKeyUsage=serverAuth\n`,
  })
  const openssl = (line) => execFileSync("openssl", line.split(" "), { cwd, stdio: "pipe" })
  const request = "req -config tls.cnf -newkey rsa:2048 -nodes -sha256"
  openssl(`${request} -x509 -extensions ca -days 2 -subj /CN=authority -keyout ca.key -out ca.pem`)
  openssl(`${request} -subj /CN=provider -keyout key.pem -out request.pem`)
  const signed = "-CA ca.pem -CAkey ca.key -set_serial 2 -sha256 -days 2 -extfile tls.cnf -extensions leaf"
  openssl(`x509 -req -in request.pem ${signed} -out cert.pem`)
  const read = (name) => fs.readFileSync(path.join(cwd, name))
  return { authority: path.join(cwd, "ca.pem"), key: read("key.pem"), cert: read("cert.pem") }
}

/** Searches a new mock. Gives the `result` or the `error`, and the requests that the mock saw. */
export async function attempt(name, replies, options = {}) {
  const mock = await provider([replies].flat())
  const base = { query: "kiwi", provider: name, model: "m", apiKey: KEY, baseUrl: mock.url }
  const own = typeof options === "function" ? options(mock.url) : options
  const outcome = await webSearch({ ...base, ...own }).then((result) => ({ result }), (error) => ({ error }))
  return { ...outcome, requests: mock.requests, request: mock.requests[0] }
}

/** An attempt that must succeed: the result's fields, with `requests` and the first `request`. */
export async function search(...args) {
  const { result, error, ...seen } = await attempt(...args)
  assert.ifError(error)
  return { ...result, ...seen }
}

/** An attempt that must fail: `code` and `message`, with `requests`. */
export async function failure(...args) {
  const { result, error, ...seen } = await attempt(...args)
  assert.equal(result, undefined)
  return { code: error.code, message: error.message, ...seen }
}
