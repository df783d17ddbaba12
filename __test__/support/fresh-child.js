// Jobs that change a tree and fail on a stale answer.
import assert from "node:assert/strict"
import { execFileSync } from "node:child_process"
import fs from "node:fs"
import path from "node:path"
import { setTimeout as sleep } from "node:timers/promises"
import { glob, grep } from "../../index.js"
import { launch } from "./child.js"
import { serve } from "./jobs.js"
import { START, assertFresh, mutate } from "./mutate.js"
import { random } from "./random.js"
import { filesWith, indexed } from "./search.js"
import { write } from "./tree.js"

const CACHES = ["auto", "stat"]

/** Fills the kernel's queue of events, so that it drops those of the changes that follow. */
function overflow(cwd) {
  const queue = "/proc/sys/fs/inotify/max_queued_events"
  const events = fs.existsSync(queue) ? Number(fs.readFileSync(queue, "utf8")) : 0
  // It merges an event with an equal one before it.
  const files = [0, 1].map((index) => fs.openSync(path.join(cwd, `0/${index}.pad`), "r+"))
  for (let event = 0; event <= events; event++) fs.writeSync(files[event % 2], "p", 0)
  files.forEach((file) => fs.closeSync(file))
}

function remake(cwd) {
  fs.rmSync(cwd, { recursive: true, force: true })
  write(cwd, START)
}

await serve({
  /** Each step is up to four changes and a search. `agingMs` is how long the file system's stamps take to be trusted. */
  async steps(cwd, seed, steps, agingMs = 0) {
    const rng = random(seed)
    const counts = { steps, changes: 0, overflows: 0, remakes: 0 }
    remake(cwd)
    for (let step = 0; step < steps; step++) {
      if (step % 100 === 0) await sleep(step % 500 ? 0 : agingMs).then(() => indexed(cwd))
      const done = []
      if (step % 250 === 105) done.push("overflow", overflow(cwd), ++counts.overflows)
      if (step % 500 === 210) done.push("remake", remake(cwd), ++counts.remakes)
      for (let left = rng.pick([1, 1, 2, 4]); left > 0; left--, counts.changes++) done.push(mutate(cwd, rng))
      await assertFresh(cwd, rng, `seed ${seed}, step ${step} (${done})`)
    }
    return { ...counts, wholeSeconds: fs.statSync(cwd).ctimeMs % 1000 === 0 }
  },

  /** Switches between two branches that differ in all of `files` files, and in which folders there are. */
  async checkouts(cwd, files, rounds) {
    const git = (...args) => execFileSync("git", ["-c", "user.name=a", "-c", "user.email=a@example.com", "-c", "gc.auto=0", ...args], { cwd, stdio: "pipe" })
    const branches = ["kiwi_fruit", "plum_fruit"]
    const names = (branch) => Array.from({ length: files }, (_, index) => `${index % 3 ? "both" : branch}/${index % 40}/${index}.txt`)
    git("init")
    for (const branch of branches) {
      git("checkout", "-b", branch)
      fs.rmSync(path.join(cwd, branches[0]), { recursive: true, force: true })
      write(cwd, Object.fromEntries(names(branch).map((name) => [name, `${branch}\n`])))
      git("add", "-A")
      git("commit", "-qm", branch)
    }
    for (let round = 0; round < rounds; round++) {
      await indexed(cwd)
      const [now, before] = [branches[round % 2], branches[1 - (round % 2)]]
      git("checkout", "-q", now)
      for (const cache of CACHES) {
        assert.deepEqual(await filesWith(cwd, before, { cache }), [])
        assert.deepEqual(await filesWith(cwd, now, { cache, limit: files }), names(now).sort())
        assert.equal((await glob({ cwd, pattern: "*.txt", cache })).total, files)
      }
    }
    return { checkouts: rounds, files }
  },

  /** Changes the tree for `ms`. */
  async writer(cwd, seed, ms) {
    const [rng, end] = [random(seed), performance.now() + ms]
    let changes = 0
    for (; performance.now() < end; changes++) {
      mutate(cwd, rng)
      if (rng.chance(0.2)) await sleep(rng.pick([0, 0, 2, 20]))
    }
    return changes
  },

  /** Searches race a writer in another process and each other. Once it has stopped, no answer may be stale. */
  async race(cwd, seed, rounds) {
    const rng = random(seed)
    const counts = { rounds, changes: 0, searches: 0 }
    remake(cwd)
    for (let round = 0; round < rounds; round++) {
      let isWriting = true
      const writer = launch(process.execPath, "fresh-child.js", ["writer", cwd, rng.int(1e9), 150]).result().finally(() => (isWriting = false))
      async function keepSearching(cache, index) {
        const own = `0/own/${index}/n.own`
        for (let turn = 0; isWriting; turn++, counts.searches += 2) {
          // Whoever takes in the event of this write, this searcher must see it. No ignore rule covers its name.
          const word = `word_${"klmnopqrst"[turn % 10].repeat(4)}_${"abcdef"[index]}`
          write(cwd, { [own]: word })
          assert.deepEqual(await filesWith(cwd, word, { cache }), [own], `seed ${seed}, round ${round}, cache ${cache}`)
          await (rng.chance(0.7) ? grep({ cwd, cache, pattern: "alpha_one" }) : glob({ cwd, cache, pattern: "*.txt" }))
        }
      }
      const [changes] = await Promise.all([writer, ...["auto", "auto", "auto", "stat"].map(keepSearching)])
      counts.changes += changes
      await Promise.all(Array.from({ length: 12 }, () => assertFresh(cwd, random(rng.int(1e9)), `seed ${seed}, round ${round}`)))
    }
    return counts
  },
})
