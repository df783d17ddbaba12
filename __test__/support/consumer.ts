// Compiled, never run: uses the library as a strict project would, and misuses it where the types must object.
import { astEdit, astSearch, glob, grep, read, webSearch } from "opencode-native-tools"
import type { ErrorCode, GrepOptions, Note, ToolError } from "opencode-native-tools"

const options: GrepOptions = { pattern: "x", case: "smart", types: ["rust"], signal: AbortSignal.timeout(1000) }
const found = await grep(options)
export const lines: number[] = found.matches.map((match) => match.line)
export const next: number | undefined = found.nextOffset
export const more = await grep({ ...options, offset: found.nextOffset, globs: ["*.rs"] as const })
export const places: string[] = found.rest.map((place) => place.path)
export const notes: Note[] = found.notes
export const paths: string[] = (await glob({ pattern: "*.ts", sortBy: "path", limit: 10 })).paths

const page = await read({ path: "a.txt", offset: -5 })
export const content: Uint8Array | string[] = page.kind === "media" ? page.data : page.kind === "directory" ? page.entries : page.lines

export const captured: string | undefined = (await astSearch({ pattern: "f($A)", lang: "ts" })).matches[0]?.captures["A"]
const preview = await astEdit({ pattern: "f($A)", rewrite: "g($A)" })
export const applied: boolean = (await astEdit({ pattern: "f($A)", rewrite: "g($A)", apply: true, expect: preview.digest })).applied

export const urls: string[] = (await webSearch({ query: "x", provider: "openai", model: "m" })).sources.map(({ url }) => url)
export const code = (error: ToolError): ErrorCode => error.code

// @ts-expect-error A pattern is required.
await grep({})
// @ts-expect-error No such mode.
await grep({ pattern: "x", outputMode: "lines" })
// @ts-expect-error No such option.
await glob({ pattern: "*", ignoreCas: true })
// @ts-expect-error Only some kinds of result have lines.
export const unchecked = page.lines
// @ts-expect-error No such provider.
await webSearch({ query: "x", provider: "nobody", model: "m" })
