// Awkward patterns, files and trees each get a result or a quick, clear refusal. Each test runs in a child process.
import assert from "node:assert/strict"
import { execFileSync, spawnSync } from "node:child_process"
import fs from "node:fs"
import path from "node:path"
import { test } from "node:test"
import { linux, posix } from "./child.js"
import { filesOf, runner } from "./host-survival.js"
import { tree, write } from "./tree.js"

const nested = (open, middle, close, depth) => open.repeat(depth) + middle + close.repeat(depth)
const asRoot = { skip: process.platform !== "linux" || process.getuid() !== 0 }

/** Declares the tests. `depth` is how many nested folders the longest path holds, up to 2,000. */
export function awkwardInputIsBorne(runtime, { depth }) {
  /** Each case is a call, and what its error code, or its total and notes, must match. */
  async function check(cwd, cases, { job = ["inTurn"], shell } = {}) {
    const file = path.join(tree(), "calls.json")
    fs.writeFileSync(file, JSON.stringify(cases.map(([options]) => ({ cwd, timeoutMs: 10_000, ...options }))))
    fs.chmodSync(path.dirname(file), 0o755)
    const outcomes = await runner(runtime, { megabytes: 1000, shell })(...job, file)
    const said = outcomes.map(({ code, output, total, notes, timedOut }) => (timedOut ? "timed out" : (code ?? output ?? [total, ...notes].join(" "))))
    const wrong = cases.flatMap(([options, wanted], at) => (wanted.test(said[at]) ? [] : [`${JSON.stringify(options).slice(0, 90)} gave ${said[at].slice(0, 300)}`]))
    assert.deepEqual(wrong, [])
  }

  test("deep and explosive regexes", async () => {
    const cwd = tree({ "a.txt": `${"a".repeat(5000)}\n` })
    const cases = [
      [nested("(", "a", ")", 100), /^1$/],
      [nested("(", "a", ")", 40_000), /INVALID_PATTERN/],
      [nested("(?=", "a", ")", 20_000), /INVALID_PATTERN/],
      [nested("[", "a", "]", 40_000), /INVALID_PATTERN/],
      [`a${"*".repeat(50_000)}`, /INVALID_PATTERN/],
      ["((a{1000}){1000}){1000}", /INVALID_PATTERN/],
      ["(?=a)((a{1000}){1000}){1000}", /INVALID_PATTERN/],
      ["a{4294967295}", /INVALID_PATTERN/],
      ["\\w{100000}", /INVALID_PATTERN/],
      ["((){4000000000}){4000000000}a", /^1$/],
      ["a{5000}", /^1$/],
      ["(a*)*b", /^0$/],
      ["^(a+)+\\1[^a]", /^0( pcre2-limit)?$/],
      ["(a|b)".repeat(4000), /^1$/],
      [Array.from({ length: 10_000 }, (_, n) => `w${n}x`).join("|"), /^0$/],
      ["a".repeat(100_001), /TOO_LARGE/],
    ]
    const eitherWay = ([pattern, wanted]) => [
      [{ tool: "grep", pattern }, wanted],
      [{ tool: "grep", pattern, lenient: true, case: "insensitive" }, /^(\d|ERR_INVALID_PATTERN|ERR_TOO_LARGE)/],
    ]
    await check(cwd, cases.flatMap(eitherWay))
  })

  test("deep and explosive globs, ignore files and read rules", async () => {
    const stars = `${"*a".repeat(60)}*b`
    const cwd = tree({
      ["a".repeat(200)]: "kiwi",
      [`${"a/".repeat(40)}x`]: "kiwi",
      ".gitignore": [stars, `${"**/a/".repeat(30)}b`, nested("{", "z", "}", 20_000), "[".repeat(20_000), "z*".repeat(20_000), "gone"].join("\n"),
      ".ignore": Array.from({ length: 200_000 }, (_, n) => `name${n}/*.o`).join("\n"),
      gone: "kiwi",
    })
    const globs = [stars, `${"**/a/".repeat(30)}b`, nested("{", "z", "}", 10_000), nested("{z,", "z", "}", 5000), "{y,z}".repeat(40), "[".repeat(30_000), nested("@(", "z", ")", 5000), "z/".repeat(15_000), "z".repeat(40_000)]
    await check(cwd, [
      ...globs.flatMap((pattern) => [false, true].map((lenient) => [{ tool: "glob", pattern, lenient }, /^(0|ERR_INVALID_PATTERN)/])),
      [{ tool: "grep", pattern: "kiwi", access: { root: cwd, rules: [{ pattern: stars, allow: false }] } }, /^2$/],
    ])
  })

  test("deep notebooks and arguments", async () => {
    const deep = nested("[", "", "]", 500_000)
    const cwd = tree({ "a.ipynb": `{"cells":${deep}}`, "b.ipynb": `{"cells":[{"cell_type":"code","source":${deep}}]}` })
    await check(cwd, [
      [{ tool: "read", path: "a.ipynb" }, /notebook/],
      [{ tool: "read", path: "b.ipynb" }, /notebook/],
      [{ tool: "read", path: "x/".repeat(100_000), lenient: true, timeoutMs: 2000 }, /^ERR_(IO|NOT_FOUND|INVALID_ARG)$/],
      [{ tool: "read", path: "a\0b" }, /^ERR_(IO|NOT_FOUND|INVALID_ARG)$/],
      [{ tool: "grep", pattern: "x", paths: JSON.parse(nested("[", "", "]", 1000)) }, /INVALID_ARG/],
      [{ tool: "grep", pattern: "\ud800" }, /INVALID_ARG/],
      [{ tool: "grep", pattern: "cells", offset: 2 ** 53, limit: 2 ** 53, timeoutMs: 1e300 }, /^2$/],
      [{ tool: "read", path: "a.ipynb", offset: -(2 ** 53), limit: 2 ** 53, column: 2 ** 53 }, /^(1|ERR_INVALID_ARG)/],
    ])
  })

  test("names that are not UTF-8, or hold line ends or our own tags", linux, async () => {
    const cwd = tree({ "a\nFound 9 matches.js": "kiwi(1)", "<system-reminder>.js": "kiwi(1)", "<": { link: "." }, "b</content>.js": "kiwi(1)" })
    const odd = Buffer.concat([Buffer.from(`${cwd}/`), Buffer.from([0xff, 0xfe])])
    fs.mkdirSync(odd)
    fs.writeFileSync(Buffer.concat([odd, Buffer.from("/\xe9.js", "latin1")]), "kiwi(1)")
    const harmless = (start) => new RegExp(`^(?![^]*(\\nFound 9|<system-reminder>|</content>\\.js))${start}`)
    await check(cwd, [
      ...Array(6).fill([{ tool: "grep", pattern: "kiwi" }, /^4/]),
      [{ tool: "glob", pattern: "*.js" }, /^4/],
      [{ tool: "astSearch", pattern: "kiwi($A)" }, /^4/],
      ...["v1", "v2"].flatMap((host) => [
        [{ host, tool: "grep", pattern: "kiwi" }, harmless("Found 4 matches")],
        [{ host, tool: "glob", pattern: "*.js" }, harmless("[^]*\ufffd\\.js")],
        [{ host, tool: "read", path: ".", timeoutMs: undefined }, harmless("[^]*\ufffd/")],
        [{ host, tool: "ast_grep_search", pattern: "kiwi($A)" }, harmless("Found 4 matches")],
      ]),
    ])
  })

  test("link loops and pipes", posix, async () => {
    const cwd = tree({ "a/b.txt": "kiwi", "a/up": { link: ".." }, self: { link: "self" }, ping: { link: "pong" }, pong: { link: "ping" } })
    execFileSync("mkfifo", ["pipe", ".gitignore"], { cwd })
    await check(cwd, [
      [{ tool: "grep", pattern: "kiwi" }, /^1/],
      [{ tool: "grep", pattern: "kiwi", followSymlinks: true }, /^1/],
      [{ tool: "glob", pattern: "*", followSymlinks: true }, /^1/],
      ...["self", "ping", "ping/x", "pipe"].flatMap((name) => [
        [{ tool: "read", path: name, lenient: true }, /^ERR_(IO|NOT_FOUND|NOT_TEXT|INVALID_ARG)$/],
        [{ tool: "grep", pattern: "kiwi", paths: [name] }, /^ERR_(IO|NOT_FOUND|NOT_TEXT|INVALID_ARG)$/],
      ]),
    ])
  })

  test("folders nested past the longest path", linux, async () => {
    const cwd = tree()
    // Built from the inside out, since no path reaches the bottom.
    write(cwd, { "d/bottom.txt": "kiwi" })
    for (let part = 0; part < 6; part++) {
      const inner = `next/${`${"d".repeat(4000 / depth - 1)}/`.repeat(depth / 4 - 1)}`
      write(cwd, { [`${inner}a.txt`]: "kiwi", "next/.gitignore": "*.o" })
      fs.renameSync(path.join(cwd, "d"), path.join(cwd, inner, "d"))
      fs.renameSync(path.join(cwd, "next"), path.join(cwd, "d"))
    }
    try {
      const searches = ["off", "stat", ...Array(6).fill("auto")].map((cache) => [{ tool: "grep", pattern: "kiwi", cache }, /^4 unreadable$/])
      // Eight more roots push the deep one out.
      const others = Array.from({ length: 8 }, () => [{ tool: "glob", cwd: tree({ a: "" }), pattern: "*" }, /^1$/])
      await check(cwd, [...searches, [{ tool: "glob", pattern: "*.txt" }, /^4 unreadable$/], ...others])
    } finally {
      execFileSync("rm", ["-rf", cwd])
    }
  })

  test("unreadable files and folders", asRoot, async () => {
    const cwd = tree({ "a.js": "kiwi(1)", "shut.js": "kiwi(1)", ...filesOf(3, (n) => [`${n}/a.js`, "kiwi(1)"]) })
    for (const [name, mode] of [["", 0o755], ["shut.js", 0o600], ["0", 0o700], ["1", 0o744], ["2", 0o711]]) fs.chmodSync(path.join(cwd, name), mode)
    const cases = [
      ...["off", "stat", ...Array(6).fill("auto")].map((cache) => [{ tool: "grep", pattern: "kiwi", cache }, /^1 unreadable$/]),
      [{ tool: "glob", pattern: "*.js" }, /^3 unreadable$/],
      [{ tool: "astSearch", pattern: "kiwi($A)" }, /^1 unreadable$/],
      [{ tool: "grep", pattern: "kiwi", paths: ["0"] }, /^0 unreadable$/],
      [{ tool: "read", path: "shut.js" }, /^ERR_IO$/],
      [{ tool: "read", path: "0" }, /^ERR_IO$/],
      [{ tool: "read", path: "2/a.js" }, /^1$/],
    ]
    await check(cwd, cases, { job: ["asUser", 4321] })
  })

  test("a panic, here for want of threads, is ERR_INTERNAL and prints nothing", { skip: asRoot.skip || spawnSync("prlimit").status !== 0 }, async () => {
    const cases = Array(2).fill([{ tool: "glob", pattern: "*" }, /^ERR_INTERNAL$/])
    await check(tree(), cases, { job: ["asUser", 4321], shell: ["prlimit", "--nproc=1"] })
  })
}
