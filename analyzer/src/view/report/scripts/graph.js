// The tree of calls, as columns. A node is an index; node 0 stands above the transactions.
// Nodes come depth first, so a pass backwards sums figures up, and nothing recurses.

/**
 * @typedef {object} Metric
 * @property {string} label
 * @property {import("./units.js").Unit} unit
 * @property {boolean} per_thread Calls on other threads are no part of a caller's total.
 */

/**
 * What `graph.rs` writes. It lacks node 0.
 * @typedef {object} Packed
 * @property {Metric[]} metrics
 * @property {string[]} names
 * @property {string[]} libraries By name. Empty where it is not known.
 * @property {number[]} name
 * @property {number[]} depth
 * @property {number[]} calls
 * @property {number[]} exceptions
 * @property {number[]} uncertainty
 * @property {number[]} handed_off
 * @property {number[]} estimate
 * @property {number[][] | null} tint By metric: which change of a differential graph is real.
 * @property {(number | null)[][]} own By metric. Null where it was not measured.
 * @property {number[][] | null} before
 */

/**
 * One metric, by node.
 * @typedef {object} Sums
 * @property {Float64Array} own
 * @property {Float64Array} total
 * @property {Float64Array} width The total with the calls on other threads.
 */

/** What `Method::library` calls these. */
export const APPLICATION = "(application)";
export const JDK = "(JDK)";

/** @param {(number | null)[]} values */
function withTop(values) {
  const column = new Float64Array(values.length + 1);
  for (let at = 0; at < values.length; at++) column[at + 1] = values[at] ?? 0;
  return column;
}

export class Graph {
  /** @param {Packed} packed */
  constructor(packed) {
    this.packed = packed;
    this.size = packed.depth.length + 1;
    this.calls = withTop(packed.calls);
    this.exceptions = withTop(packed.exceptions);
    this.handedOff = withTop(packed.handed_off);
    this.estimate = withTop(packed.estimate);
    this.depth = new Int32Array(this.size);
    this.parent = new Int32Array(this.size);
    this.transaction = new Int32Array(this.size);
    const path = [0];
    for (let node = 1; node < this.size; node++) {
      const depth = packed.depth[node - 1] + 1;
      path[depth] = node;
      this.depth[node] = depth;
      this.parent[node] = path[depth - 1];
      this.transaction[node] = path[1];
      if (depth === 1) this.calls[0] += this.calls[node];
    }
    /** The first node that is not at or below each. */
    this.end = new Int32Array(this.size);
    for (let node = this.size - 1; node >= 0; node--) {
      this.end[node] ||= node + 1;
      this.end[this.parent[node]] ||= this.end[node];
      this.estimate[this.parent[node]] ||= this.estimate[node];
    }
    /** Those that are known, each once. */
    this.libraries = [...new Set(packed.libraries)].filter(Boolean);
    this.countsCalls = this.calls.some((calls, node) => calls > 0 && this.depth[node] > 1);
    this.uncertainty = this.sums(packed.uncertainty, false);
  }

  /** @param {number} node */
  name(node) {
    return node === 0 ? "all transactions" : this.packed.names[this.packed.name[node - 1]];
  }

  /** @param {number} node */
  library(node) {
    return node === 0 ? "" : this.packed.libraries[this.packed.name[node - 1]];
  }

  transactions() {
    return this.children(0).map((node) => this.name(node));
  }

  /**
   * 0 if there is none.
   * @param {string} name
   */
  transactionNamed(name) {
    return this.children(0).find((node) => this.name(node) === name) ?? 0;
  }

  /** @param {number} node */
  children(node) {
    const children = [];
    for (let child = node + 1; child < this.end[node]; child = this.end[child]) children.push(child);
    return children;
  }

  /**
   * @param {(number | null)[]} values
   * @param {boolean} perThread
   * @returns {Sums}
   */
  sums(values, perThread) {
    const own = withTop(values);
    const [total, width] = [own.slice(), own.map((value) => Math.max(value, 0))];
    for (let node = this.size - 1; node > 0; node--) {
      width[this.parent[node]] += width[node];
      if (!(perThread && this.handedOff[node])) total[this.parent[node]] += total[node];
    }
    return { own, total, width };
  }

  /**
   * By node: whether the text, in any case, is in its name or is its library's, and whether it is so
   * for one at or below it.
   * @param {string} text
   */
  search(text) {
    const wanted = text.toLowerCase();
    const hits = this.packed.names.map(
      (name, at) => name.toLowerCase().includes(wanted) || this.packed.libraries[at].toLowerCase() === wanted,
    );
    const matches = new Uint8Array(this.size);
    const leads = new Uint8Array(this.size);
    for (let node = this.size - 1; node > 0; node--) {
      if (hits[this.packed.name[node - 1]]) matches[node] = leads[node] = 1;
      leads[this.parent[node]] |= leads[node];
    }
    return { matches, leads };
  }
}
