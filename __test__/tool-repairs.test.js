// Through the plugin, a slip in a pattern or path still finds what was meant, and an empty result says why.
import assert from "node:assert/strict"
import path from "node:path"
import { describe, test } from "node:test"
import { pathToFileURL } from "node:url"
import { fakeHost } from "./support/plugin.js"
import { project } from "./support/project.js"

const CODE = [
  "const x = arr[i + 1];",
  "if (a && (b || c)) {",
  "def f(*args, **kwargs):",
  "#[derive(Debug, Clone)]",
  "useEffect(() => {",
  "  run(first,",
  "    second)",
  "}, [])",
  "echo $this->name ${HOME}",
  "getUserById(id) ?? fallback",
  "re\u0301sume\u0301 na\u00efve",
  "count++",
  "total = count",
]
const unix = { skip: process.platform === "win32" }

for (const version of ["v1", "v2"]) {
  /** Calls a tool in a new project. Gives the entries of its output, with relative paths, and the notes. */
  async function within(files, beside) {
    const { directory } = project(files, beside)
    const host = await fakeHost(version, { directory })
    async function call(tool, args) {
      const { output, prompts } = await host.call(tool, args)
      const all = output.replaceAll(directory + path.sep, "").split("\n")
      return {
        paths: all.filter((line) => /^[^ (]/.test(line) && !/^(Found|No) /.test(line)).map((line) => line.replace(/:$/, "").replaceAll(path.sep, "/")),
        lines: all.flatMap((line) => /^(?: {2}Line )?(\d+):/.exec(line)?.slice(1).map(Number) ?? []),
        notes: all.filter((line) => line.startsWith("(") && !line.startsWith("(End of file")),
        prompts,
      }
    }
    return Object.assign(call, { directory })
  }

  describe(version, () => {
    test("pasted code and other dialects find their lines, with one note", async () => {
      const call = await within({ "a.js": CODE.join("\r\n") })
      const expected = {
        "arr[i + 1]": [1],
        "a && (b || c)": [2],
        "**kwargs": [3],
        "#[derive(Debug": [4],
        "}, [])": [8],
        "$this->name": [9],
        "${HOME}": [9],
        "derive\\|kwargs": [3, 4],
        "getUserById(|absent": [10],
        "*User*": [10],
        "get*Id": [10],
        "arr[\\w{1} + \\d{1,2}]": [1],
        "\\h+fallback": [10],
        "[[:<:]]fallback": [10],
        "r\u00e9sum\u00e9": [11],
        "nai\u0308ve": [11],
        "first,\\n\\s+second": [6, 7],
        "run\\([^)]*\\)": [6, 7],
        "useEffect[\\s\\S]*?run": [5, 6],
        "first,\\s*second": [6, 7],
        "useEffect(() => {\n\trun(first,": [5, 6],
      }
      for (const [pattern, lines] of Object.entries(expected)) {
        const result = await call("grep", { pattern })
        assert.deepEqual([result.lines, result.notes.length], [lines, 1], pattern)
      }
    })

    test("a pattern that matches as given is taken at its word", async () => {
      const call = await within({ "a.js": CODE.join("\n") })
      for (const [pattern, lines] of Object.entries({ "count(?!\\+)": [13], "getUser\\w+\\([^)]*\\)": [10], "count\\+\\+": [12] })) {
        const result = await call("grep", { pattern })
        assert.deepEqual([result.lines, result.notes], [lines, []], pattern)
      }
      assert.deepEqual((await call("grep", { pattern: "get*Id", literal: true })).lines, [])
      const increment = await call("grep", { pattern: "count++" })
      assert.deepEqual(increment.lines, [12, 13])
      assert.match(increment.notes[0], /Write \\\+\\\+ to find the text/)
      assert.match((await call("grep", { pattern: "absent(" })).notes[0], /not a valid regex \(unclosed group\)/)
    })

    test("a glob in another spelling finds its files, in glob and in include", async () => {
      const call = await within({ "src/a.ts": "kiwi", "src/deep/b.tsx": "kiwi", "app/[id]/page.js": "kiwi", "c.md": "kiwi" })
      const both = ["src/a.ts", "src/deep/b.tsx"]
      const expected = {
        "*.ts,*.tsx": both,
        "*.{ts, tsx}": both,
        "**/*.ts?(x)": both,
        "\\.tsx?$": both,
        ".*\\.(ts|tsx)": both,
        "src/.*\\.tsx$": ["src/deep/b.tsx"],
        "app/[id]/*.js": ["app/[id]/page.js"],
        src: both,
      }
      for (const [glob, paths] of Object.entries(process.platform === "win32" ? { src: both } : expected)) {
        for (const result of [await call("glob", { pattern: glob, sort_by: "path" }), await call("grep", { pattern: "kiwi", include: glob })]) {
          assert.deepEqual([result.paths, result.notes.length], [paths, 1], glob)
        }
      }
      for (const pattern of ["./src/*.ts", path.join(call.directory, "src/*.ts")]) {
        assert.deepEqual(await call("glob", { pattern }), { paths: ["src/a.ts"], lines: [], notes: [], prompts: [] })
      }
    })

    test("a glob that matches nothing says what would", async () => {
      const call = await within({ "packages/api/tests/a.py": "", "packages/web/src/Button.tsx": "", "README.md": "" })
      const hint = async (pattern) => (await call("glob", { pattern })).notes.join().replaceAll(path.sep, "/")
      assert.equal(await hint("packages/*"), '(Only folders match: packages/api/, packages/web/. "packages/*/**" gives their 2 files.)')
      assert.equal(await hint("tests"), '(Only folders match: packages/api/tests/. "**/tests/**" gives their 1 file.)')
      assert.equal(await hint("Button"), '(A glob must match a whole name. "*Button*" gives: packages/web/src/Button.tsx.)')
      assert.match(await hint("readme*"), /ignoring case.*README\.md/)
      assert.match((await call("grep", { pattern: "x", include: ".py" })).notes[0], /No file matches "\.py"\..*"\*\.py" gives/)
      assert.equal(await hint("*.go"), "")
    })

    test("a hint names nothing that is denied, ignored or outside", unix, async () => {
      const { directory } = project({ ".gitignore": "out/", "out/plum/a.js": "", "vault/plum/b.js": "", "vault/plums": "" }, { "plums": "" })
      const host = await fakeHost(version, { directory, rules: [["read", "vault/*", "deny"]] })
      for (const pattern of ["plum", "*/plum", "../outside/plum"]) {
        assert.doesNotMatch((await host.call("glob", { pattern })).output, /plums|\.js|plum\//, pattern)
      }
    })

    test("a path with a wrong start, escapes or a position opens the file, and asks for nothing else", unix, async () => {
      const call = await within({ "app/[id]/my page.txt": "kiwi\nkiwi\nkiwi\n" })
      const file = "app/[id]/my page.txt"
      const whole = [`/${file}`, `project/${file}`, `/no/such/project/${file}`, `@${file}`, "app/\\[id\\]/my\\ page.txt", pathToFileURL(path.join(call.directory, file)).href]
      for (const given of whole) {
        for (const result of [await call("read", { path: given }), await call("grep", { pattern: "kiwi", path: given })]) {
          assert.deepEqual([result.lines, result.notes.length, result.prompts], [[1, 2, 3], 1, []], given)
        }
      }
      for (const position of [":2", ":2:5", ":2-3", "#L2"]) assert.deepEqual((await call("read", { path: file + position })).lines, [2, 3])
      assert.deepEqual((await call("read", { path: `${file}:2`, offset: 3 })).lines, [3])
      for (const view_range of [[1, 2], "1-2", "[1, 2]"]) assert.deepEqual((await call("read", { path: file, view_range })).lines, [1, 2])
      await assert.rejects(call("read", { path: file, view_range: [1] }), /a first and a last line/)
    })

    test("a missing file in a folder that exists is not taken for the project's", unix, async () => {
      const call = await within({ "a.txt": "kiwi", "usr/no-such-file": "kiwi" }, { "project/": "" })
      for (const given of ["../outside/project/a.txt", "/usr/no-such-file"]) await assert.rejects(call("read", { path: given }), /not found/)
    })

    test("hidden files are searched, and ignored ones only by name", async () => {
      const call = await within({ ".gitignore": "out/\n*.local", ".ci/b.yml": "kiwi", ".git/kiwi": "kiwi", "out/gen.js": "plum", "db.local": "plum" })
      assert.deepEqual((await call("grep", { pattern: "kiwi|plum", include: "*" })).paths, [".ci/b.yml"])
      assert.deepEqual((await call("glob", { pattern: "**/*", sort_by: "path" })).paths, [".ci/b.yml", ".gitignore"])
      assert.deepEqual((await call("glob", { pattern: "out/**/*.js" })).paths, ["out/gen.js"])
      assert.deepEqual((await call("grep", { pattern: "plum", path: "out" })).paths, ["out/gen.js"])
    })

    test("each cause of an empty result names the argument that helps, and it does", unix, async () => {
      const causes = [
        [{ "a.txt": "KIWI" }, "case_sensitive", false],
        [{ ".gitignore": "out/", "out/a.txt": "kiwi" }, "no_ignore", true],
        [{ ".env": "kiwi" }, "path", ".env"],
        [{ "a.txt": Buffer.from("some kiwi", "utf16le") }, "encoding", "utf-16le"],
        [{ "a.txt": Buffer.from("kiw\u00ed", "latin1") }, "encoding", "latin1"],
        [{ "a.txt": "", ext: { link: "../outside" } }, "follow_symlinks", true],
      ]
      for (const [files, name, value] of causes) {
        const call = await within(files, { "b.txt": "kiwi" })
        const pattern = "kiwi|kiw\u00ed"
        const { lines, notes } = await call("grep", { pattern })
        assert.deepEqual([lines, notes.length, notes[0].includes(`\`${name}`)], [[], 1, true], notes.join())
        // A link out of the project is followed only once it is named, and the next note says so.
        const next = await call("grep", { pattern, [name]: value })
        if (files.ext) assert.match(next.notes.join(), /ext.*Name it in `path`/)
        else assert.deepEqual(next.lines, [1], name)
      }
    })
  })
}
