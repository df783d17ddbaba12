// Small real images, made here so that the project holds no binary fixtures.
import { crc32, deflateSync } from "node:zlib"

function chunk(type, data) {
  const body = Buffer.concat([Buffer.from(type), data])
  const whole = Buffer.concat([Buffer.alloc(4), body, Buffer.alloc(4)])
  whole.writeUInt32BE(data.length)
  whole.writeUInt32BE(crc32(body), whole.length - 4)
  return whole
}

/** A black image. With `rows` below `height`, the header promises more than the file holds. */
export function png(width, height, rows = height) {
  const header = Buffer.from([0, 0, 0, 0, 0, 0, 0, 0, 8, 0, 0, 0, 0])
  header.writeUInt32BE(width)
  header.writeUInt32BE(height, 4)
  const parts = [chunk("IHDR", header), chunk("IDAT", deflateSync(Buffer.alloc((width + 1) * rows))), chunk("IEND", Buffer.alloc(0))]
  return Buffer.concat([Buffer.from("89504e470d0a1a0a", "hex"), ...parts])
}

/** One pixel in each of `frames`. */
export function gif(frames) {
  const frame = "2c0000000001000100000202440100"
  return Buffer.from(`47494638396101000100800000000000ffffff${frame.repeat(frames)}3b`, "hex")
}
