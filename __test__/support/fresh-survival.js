// No answer is stale, whatever befalls the tree or the watcher. Each test runs in a child process.
import assert from "node:assert/strict"
import { spawnSync } from "node:child_process"
import fs from "node:fs"
import path from "node:path"
import { test } from "node:test"
import { launch, linux } from "./child.js"
import { tree } from "./tree.js"

/** A command line that mounts, for its own process only, an ext4 whose small inodes hold whole seconds. Needs root. */
function coarseMount(folder) {
  const image = path.join(tree(), "image")
  fs.writeFileSync(image, "")
  fs.truncateSync(image, 32 << 20)
  const shell = ["unshare", "-m", "sh", "-c", 'mount -o loop "$0" "$1" && shift && exec "$@"', image, folder]
  const works = (command, ...args) => spawnSync(command, args).status === 0
  return works("mkfs.ext4", "-q", "-I", "128", image) && works(...shell, "true") ? shell : undefined
}

/** Declares the tests. `steps` is shared among those of random changes. */
export function answersStayFresh(runtime, { seed, steps, files, checkouts, races }) {
  async function run(t, job, options) {
    const counts = await launch(runtime, "fresh-child.js", job, { seconds: 1800, megabytes: 1000, ...options }).result()
    t.diagnostic?.(JSON.stringify(counts))
    return counts
  }
  const root = () => path.join(tree(), "root")

  for (const [index, [when, share, settings, where]] of [
    ["with overflows and the root made again", 0.5, {}],
    ["when watches run out", 0.25, { MAX_WATCHES: 4 }, linux],
    ["while sweeps run and idle roots are dropped", 0.15, { IDLE_MS: 100 }],
  ].entries()) {
    test(`random changes show at once ${when}`, { ...where }, async (t) => {
      const { overflows } = await run(t, ["steps", root(), seed + index, steps * share], { settings })
      assert.ok(overflows > 0)
    })
  }

  const folder = tree()
  const shell = coarseMount(folder)
  test("random changes show at once where times are whole seconds", { skip: !shell }, async (t) => {
    const { wholeSeconds } = await run(t, ["steps", path.join(folder, "root"), seed + 3, steps * 0.1, 3100], { shell })
    assert.ok(wholeSeconds)
  })

  test("a git checkout of thousands of files shows at once", async (t) => {
    assert.equal((await run(t, ["checkouts", tree(), files, checkouts])).checkouts, checkouts)
  })

  test("searches that race a writer see their own writes, and leave nothing stale", async (t) => {
    const { changes, searches } = await run(t, ["race", root(), seed + 4, races])
    assert.ok(changes > 0 && searches > 0)
  })
}
