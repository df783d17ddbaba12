// What is searched for: the same kinds of query in each tree, in that tree's own words.

/**
 * @typedef {{ kind: string, pattern: string, ignoreCase?: boolean, include?: string }} Query
 * @typedef {{ rare: string[], medium: string[], common: string[], short: string[], phrase: string, definition: string,
 *   call: string, extension: string, folder: string, file: string }} Words
 */

/** @type {Record<string, Words>} */
const WORDS = {
  effect: {
    rare: ["additionalPropertySchemas", "isReadonlyArrayNonEmpty", "UnknownError"],
    medium: ["Deferred", "forEach", "onInterrupt"],
    common: ["return", "const", "export"],
    short: ["zip", "Ref"],
    phrase: "should never",
    definition: "export const \\w+Unsafe\\b",
    call: "\\.flatMap\\(",
    extension: "ts",
    folder: "src/internal",
    file: "index.ts",
  },
  three: {
    rare: ["computeBoundingSphere", "getMaxAnisotropy", "PMREMGenerator"],
    medium: ["Quaternion", "dispose", "needsUpdate"],
    common: ["return", "const", "this"],
    short: ["lerp", "fog"],
    phrase: "has been deprecated",
    definition: "class \\w+Material\\b",
    call: "\\.normalize\\(",
    extension: "js",
    folder: "src/renderers",
    file: "utils.js",
  },
  go: {
    rare: ["ErrDeadlineExceeded", "setGCPercent", "parseMultipartForm"],
    medium: ["WaitGroup", "Unmarshal", "goroutine"],
    common: ["return", "func", "err"],
    short: ["EOF", "mmap"],
    phrase: "out of memory",
    definition: "func \\w+Handler\\(",
    call: "\\.Lock\\(\\)",
    extension: "go",
    folder: "src/net",
    file: "go.mod",
  },
  linux: {
    rare: ["tcp_v4_syn_recv_sock", "ext4_mb_regular_allocator", "PM_RESUME"],
    medium: ["kmem_cache_destroy", "rcu_barrier", "watchdog"],
    common: ["return", "struct", "static"],
    short: ["bpf", "zstd"],
    phrase: "out of memory",
    definition: "static int \\w+_suspend_late\\(",
    call: "mutex_trylock\\(&",
    extension: "c",
    folder: "drivers/net",
    file: "Kconfig",
  },
}

/** @param {string} tree */
export const rareWord = (tree) => WORDS[tree].rare[0]

/** @param {string} tree @returns {Query[]} */
export function greps(tree) {
  const { rare, medium, common, short, phrase, definition, call, extension, folder } = WORDS[tree]
  /** @param {string} kind @param {string[]} patterns @param {Partial<Query>} [more] */
  const of = (kind, patterns, more) => patterns.map((pattern) => ({ kind, pattern, ...more }))
  return [
    ...of("rare", rare),
    ...of("medium", medium),
    ...of("common", common),
    ...of("no hit", ["frobnicateWidget", "legacy_user_session_token"]),
    ...of("short", short),
    ...of("phrase", [phrase]),
    ...of("alternation", [rare.join("|"), "TODO|FIXME|XXX"]),
    ...of("ignore case", [rare[0].toLowerCase(), medium[0].toLowerCase()], { ignoreCase: true }),
    ...of("regex", [definition, call, `\\b${medium[1]}\\b`, `${rare[1].slice(0, 7)}.*${rare[1].slice(-4)}`]),
    ...of("regex, no literal", ["[A-Z]{4,}_[A-Z]{4,}", "\\d{4}-\\d{2}-\\d{2}"]),
    ...of("include", [rare[0], common[0]], { include: `*.${extension}` }),
    ...of("include", [medium[1]], { include: `${folder}/**/*.${extension}` }),
  ]
}

/** @param {string} tree @returns {Query[]} */
export function globs(tree) {
  const { extension, folder, file } = WORDS[tree]
  const patterns = [`**/*.${extension}`, `${folder}/**/*.${extension}`, `**/${file}`, "**/*[Cc]ache*", "**/*.{md,json,yaml}", "**/*.nothing"]
  return patterns.map((pattern) => ({ kind: "glob", pattern }))
}

/** Pattern, rewrite and language; selective ones first. @type {Record<string, [string, string, string][]>} */
export const SHAPES = {
  effect: [
    ["Semaphore.makeUnsafe($$$A)", "semaphore($$$A)", "typescript"],
    ["Object.assign($$$A)", "assign($$$A)", "typescript"],
    ["throw new $E($$$A)", "throw fail($E, $$$A)", "typescript"],
    ["$A === $B", "equals($A, $B)", "typescript"],
    ["$A.$B($C)", "call($A.$B, $C)", "typescript"],
  ],
  three: [
    ["$A.computeBoundingSphere()", "sphere($A)", "javascript"],
    ["new Vector3($$$A)", "vec3($$$A)", "javascript"],
    ["$A === $B", "equals($A, $B)", "javascript"],
  ],
  go: [
    ["$A.SetReadDeadline($B)", "$A.ReadBy($B)", "go"],
    ["strings.HasPrefix($A, $B)", "hasPrefix($A, $B)", "go"],
    ["defer $A.Close()", "defer closeQuietly($A)", "go"],
    ["$A != nil", "isSet($A)", "go"],
    ["$A == $A", "true", "go"],
  ],
}
