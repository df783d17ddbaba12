// Seeded programs in several languages, laid out in the untidy ways that people write them.
import { random } from "./random.js"

const NAMES = ["a", "item", "count", "loadUser", "load", "reload", "user_id", "x1"]
const CALLED = ["send", "send", "resend", "sender", "wrap", "debug"]

const braces = (head, body) => `${head} {\n${body}}`
const C_LIKE = {
  end: ";",
  comment: "//",
  inline: "/* why */ ",
  strings: ['"send(1)"', '"a, b"', '"é😀"'],
  block: braces,
  condition: (test) => `if (${test})`,
  otherwise: (body) => ` ${braces("else", body)}`,
  trailingComma: true,
  head: "",
}
const SCRIPT = {
  ...C_LIKE,
  strings: [...C_LIKE.strings, "'single'", "`two\n  lines`", "() => 1", "async () => send()"],
  declare: (name) => `var ${name} =`,
}

/** By extension. */
export const LANGUAGES = {
  js: { ...SCRIPT, define: (name, rng) => `${rng.pick(["", "async ", "export "])}function ${name}(a, b)` },
  ts: { ...SCRIPT, define: (name, rng) => `${rng.pick(["", "async "])}function ${name}(a: A)${rng.pick(["", ": B"])}` },
  c: { ...C_LIKE, trailingComma: false, declare: (name) => `int ${name} =`, define: (name, rng) => `${rng.pick(["", "static "])}int ${name}(int a)` },
  rs: { ...C_LIKE, condition: (test) => `if ${test}`, declare: (name) => `let ${name} =`, define: (name, rng) => `${rng.pick(["", "pub "])}fn ${name}(a: A)` },
  go: {
    ...C_LIKE,
    end: "",
    head: "package p\n",
    trailingComma: "always",
    strings: [...C_LIKE.strings, "`two\n  lines`"],
    condition: (test) => `if ${test}`,
    declare: (name) => `${name} :=`,
    define: (name) => `func ${name}(a A)`,
  },
  php: {
    ...C_LIKE,
    head: "<?php\n",
    declare: (name, rng) => rng.pick([`$${name} =`, "echo", "ECHO", "Return"]),
    define: (name, rng) => `${rng.pick(["function", "FUNCTION"])} ${name}($a)`,
  },
  py: {
    ...C_LIKE,
    end: "",
    comment: "#",
    inline: "",
    strings: [...C_LIKE.strings, "'single'", '"""two\n  lines"""'],
    block: (head, body) => `${head}:\n${body.trimEnd()}`,
    condition: (test) => `if ${test}`,
    otherwise: (body, indent) => `\n${indent}else:\n${body.trimEnd()}`,
    declare: (name) => `${name} =`,
    define: (name, rng) => `${rng.pick(["", "async "])}def ${name}(a)`,
  },
}

function program(rng, language) {
  const unit = rng.pick(["  ", "    ", "\t"])
  const some = (most, make) => Array.from({ length: rng.int(most + 1) }, make)
  function call(depth, indent) {
    const items = some(3, () => (rng.chance(0.1) ? language.inline : "") + value(depth + 1, indent + unit))
    const name = (rng.chance(0.2) ? `${rng.pick(NAMES)}.` : "") + rng.pick(CALLED) + (rng.chance(0.05) ? " " : "")
    if (!items.length || rng.chance(0.8)) return `${name}(${items.join(rng.pick([", ", ", ", ",", " , "]))})`
    const hasComma = language.trailingComma === "always" || (language.trailingComma && rng.chance(0.5))
    const remark = () => (rng.chance(0.3) ? ` ${language.comment} note` : "")
    const rows = items.map((item, at) => `${indent}${unit}${item}${hasComma || at < items.length - 1 ? "," : ""}${remark()}\n`)
    return `${name}(\n${rows.join("")}${indent})`
  }
  function value(depth, indent) {
    const leaves = [() => rng.pick(NAMES), () => String(rng.int(3)), () => rng.pick(language.strings)]
    const binary = () => `${rng.pick(NAMES)} ${rng.pick(["+", "==", "!=", "*"])} ${rng.pick([leaves[0], () => call(depth, indent)])()}`
    return rng.pick(depth > 2 ? leaves : [...leaves, binary, () => call(depth, indent)])()
  }
  function statement(depth, indent) {
    const branch = () =>
      language.block(language.condition(`${rng.pick(NAMES)} == ${rng.pick(NAMES)}`), body(depth + 1, indent)) +
      (rng.chance(0.3) ? language.otherwise(body(depth + 1, indent), indent) : "")
    if (depth < 2 && rng.chance(0.2)) return branch()
    const start = rng.pick(["", "", "return ", `${language.declare(rng.pick(NAMES), rng)} `])
    return start + (start ? value(0, indent) : call(0, indent)) + language.end + (rng.chance(0.1) ? ` ${language.comment} send(2)` : "")
  }
  const body = (depth, indent) => [0, ...some(2, () => 0)].map(() => `${indent}${unit}${statement(depth, indent + unit)}\n`).join("") + indent
  const functions = [0, ...some(2, () => 0)].map(() => language.block(language.define(rng.pick(NAMES), rng), body(0, "")))
  return language.head + functions.join("\n\n") + (rng.chance(0.9) ? "\n" : "")
}

/** `count` files for each of the extensions. With `saved`, some have a BOM or CRLF. */
export function programs(seed, count, { extensions = Object.keys(LANGUAGES), saved = false } = {}) {
  const rng = random(seed)
  const save = (text) => (rng.chance(0.1) ? "\uFEFF" : "") + (rng.chance(0.2) ? text.replaceAll("\n", "\r\n") : text)
  const file = (extension, index) => {
    const text = program(rng, LANGUAGES[extension])
    return [`${extension}/${index}.${extension}`, saved ? save(text) : text]
  }
  return Object.fromEntries(extensions.flatMap((extension) => Array.from({ length: count }, (_, index) => file(extension, index))))
}
