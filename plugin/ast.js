// What the structural tools need of a host.

/**
 * @param {import("./tools.js").Host} _host
 * @returns {import("./tools.js").Extension | Promise<import("./tools.js").Extension>}
 */
export function extend(_host) {
  return {}
}
