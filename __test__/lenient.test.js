// With `lenient`, slips are repaired and empty results explain themselves.
import assert from "node:assert/strict"
import path from "node:path"
import { test } from "node:test"

import { glob, grep } from "../index.js"
import { indexed, note } from "./support/search.js"
import { codes, relative, tree } from "./support/tree.js"

const lenient = true
const empty = (...names) => Object.fromEntries(names.map((name) => [name, ""]))
const CODE = ["loadUser(id)", "loadUsers()", "rows[0]", "interface{}", "$total = 1", "a || b", "--force", "foo(", "  1)", "hey hey", 'puts("x\\n")', "v.map(|x| x)", "C:\\Users\\me"]

test("patterns in other dialects, and pasted code, find what was meant", async () => {
  // Enough other files that a scan narrows them down before it tries other readings.
  const filler = Array.from({ length: 450 }, (_, n) => [`0/${n}`, "nothing\n"])
  const cwd = tree({ ...Object.fromEntries(filler), "a.js": CODE.join("\n") })
  const asGiven = { "loadUser(?!s)": [1], "(\\w{3}) \\1": [10], "--force": [7], "loadUser(s|)\\(": [1, 2], "rows|absent(id)": [3], "(?-m)^rows": [3] }
  const repaired = {
    "loadUser\\|rows": [1, 2, 3],
    "\\(hey \\)\\+": [10],
    "foo\\(\\n\\s+1": [8],
    "foo(\n  1)": [8],
    "loadUser\\\\(": [1],
    "loadUser(": [1],
    "interface{}": [4],
    "loadUser(|rows": [1, 3],
    "load.*s(": [2],
    "loadUser(id)": [1],
    "loadUser(id)|rows[0]": [1, 3],
    "rows[0]": [3],
    $total: [5],
    "$total\\s+= 1": [5],
    "a || b": [6],
    "|x|": [12],
    "rows|": [3],
    'puts("x\\n")': [11],
    "C:\\Users": [13],
    "/^ROWS/i": [3],
  }
  for (const cache of ["off", "auto"]) {
    for (const [pattern, lines] of Object.entries({ ...asGiven, ...repaired })) {
      const result = await grep({ cwd, cache, lenient, pattern })
      const expected = [lines, pattern in repaired ? ["pattern-repaired"] : []]
      assert.deepEqual([result.matches.map((m) => m.line), codes(result)], expected, pattern)
    }
    for (const pattern of ["LOADUSER", "LOADUSER(|ROWS"]) {
      assert.equal(note(await grep({ cwd, cache, lenient, pattern }), "case"), '2 hits ignoring case. Use `case: "insensitive"`.')
    }
    await indexed(cwd, ["auto"])
  }
})

test("globs as models type them find what was meant, and say so", async () => {
  const cwd = tree(empty("src/a.ts", "src/deep/b.ts", "src/c.tsx", "README.md", "x,y.md", "{{name}}/d.py"))
  const three = ["src/a.ts", "src/c.tsx", "src/deep/b.ts"]
  const expected = {
    "*.ts,*.tsx": three,
    "*.ts, *.tsx": three,
    "*.ts *.tsx": three,
    "*.ts|*.tsx": three,
    "*.{ts, tsx}": three,
    "*.@(ts|tsx)": three,
    "**/*.(ts|tsx)": three,
    "src/**.{ts,tsx}": three,
    "src/**.ts": ["src/a.ts", "src/deep/b.ts"],
    src: three,
    " *.tsx ": ["src/c.tsx"],
    "*.ts,!b.ts": ["src/a.ts"],
    "x,y.md": ["x,y.md"],
    ...(process.platform === "win32" ? {} : { "src\\*.ts": ["src/a.ts"] }),
  }
  for (const [pattern, paths] of Object.entries(expected)) {
    const result = await glob({ cwd, lenient, pattern, sortBy: "path" })
    assert.deepEqual([relative(cwd, result.paths), codes(result)], [paths, ["glob-repaired"]], pattern)
  }
  for (const pattern of ["src/", "*.[t]s", "{{name}}/*.py", "./src/*.ts", path.join(cwd, "src/*.ts")]) {
    const { total, notes } = await glob({ cwd, lenient, pattern })
    assert.deepEqual([total > 0, notes], [true, []], pattern)
  }
  const doubled = await glob({ cwd, lenient, paths: ["src"], pattern: "src/deep/*.ts" })
  assert.deepEqual([doubled.total, codes(doubled)], [1, ["glob-repaired"]])
  await assert.rejects(glob({ cwd, lenient, pattern: "!(*.ts)x!(a)" }), { code: "ERR_INVALID_PATTERN" })
})

test("brackets in a glob also match themselves", async () => {
  const cwd = tree(empty("app/[id]/page.tsx", "app/i/page.tsx", "app/[[...opt-in]]/page.tsx", "app/(shop)/[...slug].jsx"))
  const expected = {
    "app/[id]/*.tsx": ["app/[id]/page.tsx", "app/i/page.tsx"],
    "**/[id]/*.[jt]sx": ["app/[id]/page.tsx", "app/i/page.tsx"],
    "app/[[...opt-in]]/page.tsx": ["app/[[...opt-in]]/page.tsx"],
    "app/(shop)/[...slug].jsx": ["app/(shop)/[...slug].jsx"],
  }
  for (const [pattern, paths] of Object.entries(expected)) {
    const result = await glob({ cwd, lenient, pattern, sortBy: "path" })
    assert.deepEqual([relative(cwd, result.paths), codes(result)], [paths, ["glob-repaired"]], pattern)
  }
})

test("a path may hold a glob, a list or a look-alike name", async () => {
  const cwd = tree({ "src/a.ts": "kiwi", "src/b.js": "kiwi", "lib/c.ts": "kiwi", ["re\u0301sume\u0301/d"]: "kiwi" })
  const expected = { "src/*.ts": ["src/a.ts"], "*/c.ts": ["lib/c.ts"], "lib, src": ["lib/c.ts", "src/a.ts", "src/b.js"], '"lib"': ["lib/c.ts"] }
  for (const [given, paths] of Object.entries(expected)) {
    const result = await grep({ cwd, lenient, pattern: "kiwi", paths: [given] })
    assert.deepEqual([relative(cwd, result.matches.map((m) => m.path)), codes(result)], [paths, ["path-repaired"]], given)
  }
  assert.equal((await grep({ cwd, lenient, pattern: "kiwi", paths: ["r\u00e9sum\u00e9"] })).total, 1)
  assert.equal((await glob({ cwd, lenient, pattern: "r\u00e9s*/d" })).total, 1)
  assert.equal((await grep({ cwd, lenient, pattern: "kiwi", types: [".TS", "JavaScript"] })).total, 3)
})

test("an empty result names what was not searched, and how to search it", async () => {
  const cwd = tree({ ".gitignore": "out/\n*.local\nsvc/", "out/gen.js": "kiwi", "db.local": "kiwi", "svc/.git/": "", "src/a.js": "x" })
  const ignored = "Ignored, so not searched: out/, svc/, db.local. Name one in `paths`, or use `noIgnore: true`."
  for (const cache of ["off", "auto", "stat"]) {
    assert.deepEqual((await grep({ cwd, cache, lenient, pattern: "kiwi" })).notes, [{ code: "ignored", message: ignored }])
  }
  assert.deepEqual((await grep({ cwd, lenient, pattern: "x" })).notes, [])
  assert.match(note(await grep({ cwd, lenient, pattern: "local", hidden: false }), "hidden"), /\.gitignore\. Use `hidden: true`/)
})

test("a filter that selects no file says so, and offers what is near", async () => {
  const cwd = tree(empty("README.md", "src/utils/Button.tsx", "shot 9.15\u202FAM.png"))
  const hint = async (options) => note(await (options.globs || options.types ? grep : glob)({ cwd, lenient, ...options }), "no-files")
  assert.match(await hint({ pattern: "readme*" }), /ignoring case.*README\.md/)
  assert.match(await hint({ pattern: "src/Button.tsx" }), /src\/utils\/Button\.tsx/)
  assert.match(await hint({ pattern: "*15 AM.png" }), /shot 9\.15\u202FAM\.png/)
  assert.equal(await hint({ pattern: "src/utisl/*.tsx" }), "There is no folder src/utisl; did you mean src/utils?")
  assert.equal(await hint({ pattern: "x", globs: ["*.py"] }), 'No file matches "*.py".')
  assert.equal(await hint({ pattern: "x", types: ["py"] }), "No file here is of the type asked for.")
  assert.equal(await hint({ pattern: "*.py" }), undefined)
})

test("a shell's range of numbers is spelled out", async () => {
  const cwd = tree(empty("f09", "f10", "f11", "f9"))
  for (const [pattern, paths] of Object.entries({ "f{9..10}": ["f10", "f9"], "f{10..09}": ["f09", "f10"] })) {
    const result = await glob({ cwd, lenient, pattern, sortBy: "path" })
    assert.deepEqual([relative(cwd, result.paths), codes(result)], [paths, ["glob-repaired"]], pattern)
  }
  await assert.rejects(glob({ cwd, lenient, pattern: "f{1..5000000000}" }), /use \* instead/)
})
