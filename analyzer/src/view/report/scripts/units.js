// Figures and names as the command prints them.

/** @typedef {"time" | "count" | "bytes"} Unit */

/** @type {Record<"time" | "bytes", [string, number][]>} */
const SIZES = {
  time: [
    ["ns", 1],
    ["us", 1e3],
    ["ms", 1e6],
    ["s", 1e9],
  ],
  bytes: [
    ["B", 1],
    ["KiB", 2 ** 10],
    ["MiB", 2 ** 20],
    ["GiB", 2 ** 30],
    ["TiB", 2 ** 40],
  ],
};
const SIZE_OF = new Map([...SIZES.time, ...SIZES.bytes]);
const GROUPED = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });

/**
 * @param {number} value
 * @param {Unit} unit
 */
export function figure(value, unit) {
  if (unit === "count") return Number.isInteger(value) || value >= 1000 ? GROUPED.format(value) : value.toFixed(2);
  if (value < 0.5) return "0";
  const [name, size] = SIZES[unit].findLast(([, least]) => value >= least * 0.9995) ?? SIZES[unit][0];
  const scaled = value / size;
  return `${scaled.toFixed(size === 1 || scaled >= 99.95 ? 0 : scaled >= 9.995 ? 1 : 2)} ${name}`;
}

/** @param {number} share */
export function percent(share) {
  return `${(share * 100).toFixed(1)}%`;
}

/**
 * @param {number} before
 * @param {number} after
 */
export function change(before, after) {
  if (before === 0) return after === 0 ? "-" : "new";
  return `${after >= before ? "+" : ""}${percent(after / before - 1)}`;
}

/**
 * The value of a printed figure. One that is missing is less than all others.
 * @param {string} text
 */
export function parseFigure(text) {
  const found = /(-?\d[\d,]*\.?\d*) ?([a-zA-Z]*)/.exec(text);
  return found ? Number(found[1].replaceAll(",", "")) * (SIZE_OF.get(found[2]) ?? 1) : -Number.MAX_VALUE;
}

/**
 * `com.shop.` and `Cart::add` for `com.shop.Cart::add`. What is no method has no package.
 * @param {string} name
 * @returns {[string, string]}
 */
export function splitPackage(name) {
  // A lambda's class has a dot after its `$$`.
  const end = name.includes("::") ? name.search(/\$\$|::/) : -1;
  const start = end < 0 || name.includes("/") ? 0 : name.lastIndexOf(".", end) + 1;
  return [name.slice(0, start), name.slice(start)];
}
