/** A seeded generator (xorshift32), so that a failing property test can be run again. */
export function random(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b1) || 1
  const next = () => {
    state ^= state << 13
    state ^= state >>> 17
    state ^= state << 5
    return (state >>> 0) / 2 ** 32
  }
  const int = (below) => Math.floor(next() * below)
  return { int, chance: (odds) => next() < odds, pick: (items) => items[int(items.length)] }
}
