// Seeded source-like trees and patterns, for comparing one way of searching with another.
import { random } from "./random.js"

const WORDS = (
  "load loadUser LoadUser user_id MAX_SIZE max size kiwi Kiwi KIWI plum fn return if else struct interface " +
  "Straße STRASSE naïve ÉCOLE école σοφός ΣΟΦΌΣ 订单 金额 \u212Aelvin kelvin ſtop stop x y 0 42 1024 TODO 2024-05-17 ٢٠٢٤-05-1７ sha256 x²3 max-size"
).split(" ")
const JOINTS = [" ", " ", " ", "(", ")", ".", ", ", "_", " = ", "\t", "::", "[0]", "", ";"]

export const word = (rng) => rng.pick(WORDS)

export function line(rng) {
  return Array.from({ length: rng.int(7) }, () => word(rng) + rng.pick(JOINTS)).join("")
}

export const text = (rng, lines) => Array.from({ length: lines }, () => line(rng)).join("\n") + (rng.chance(0.8) ? "\n" : "")

/** About `count` files in nested folders, with names that test path order. A few span many read buffers. */
export function corpus(seed, count) {
  const rng = random(seed)
  const folders = ["", "a/", "a-b/", "a.b/", "a/b/", "a/b/c/", "src/", "src/deep/", ".config/", "Z/", "é/"]
  const extensions = ["js", "ts", "rs", "go", "txt", "md"]
  const name = (index) => `${rng.pick(folders)}${rng.pick(["f", "F", ".f", "a"])}${index}.${rng.pick(extensions)}`
  const lines = (index) => (index % 40 === 7 ? 14_000 : rng.int(12))
  return Object.fromEntries(Array.from({ length: count }, (_, index) => [name(index), text(rng, lines(index))]))
}

const escape = (literal) => literal.replace(/[\\.()[\]]/g, "\\$&")

/** A regex that both engines accept, built around the corpus's words. With `fancy`, it needs PCRE2. */
export function regex(rng, fancy = false) {
  const piece = () => {
    const letters = [...word(rng)]
    const from = rng.chance(0.7) ? 0 : rng.int(letters.length)
    return escape(letters.slice(from, rng.chance(0.7) ? undefined : from + 1 + rng.int(5)).join(""))
  }
  const part = () =>
    rng.pick([
      piece,
      piece,
      () => piece() + escape(rng.pick(JOINTS)) + piece(),
      () => `(?:${piece()}|${piece()})`,
      () => `(?:${piece()})?`,
      () => `(?:${piece()}){0,2}`,
      () => `(?:${piece()})+`,
      () => `${piece()}?`,
      () => `(?i:${piece()})`,
      () => rng.pick(["\\w+", "\\s*", ".*", ".", "\\b", "[kK]", "[a-z]", "[^a]", "\\d", "[ (.]"]),
      () => rng.pick(["\\d{4}", "\\d{2}-\\d+", "-[0-9]{2}-", "[1-5]{2,}4", "a\\d{3}", "(?:iw|0){1,2}i", "l+o{1}ad"]),
    ])()
  const around = () => rng.pick([`(?=${piece()})`, `(?!${piece()})`, `(?<!${piece()})`, `(${piece()}).*\\1`])
  const parts = [...Array.from({ length: 1 + rng.int(3) }, part), ...(fancy ? [around(), part()] : [])]
  return parts.join("") + (rng.chance(0.2) ? `|${piece()}${part()}` : "")
}
