// Sums the cells of the heat map, and makes the tree of calls of any set of them.
//
// Each cell's requests and times are measured. What the time went to is known from the requests that
// kept their calls, and from stack samples. These stand only for requests of their own transaction
// that took about as long, and are scaled to the measured times of those among the chosen cells.
// Time that nothing like it explains is shown as such.

import { Graph } from "./graph.js";

/** @import { Packed } from "./graph.js" */

/** @typedef {"requests" | "with_calls" | "wall" | "running" | "paused" | "cpu" | "off_cpu"} CellFigure */

/**
 * What `heat_map.rs` writes.
 * @typedef {object} PackedMap
 * @property {number} start
 * @property {number} step
 * @property {number} rows_in_decade
 * @property {[number, number]} columns
 * @property {[number, number]} rows
 * @property {boolean} is_thinned
 * @property {string[]} traces
 * @property {Packed} graph It has no figures.
 * @property {Record<CellFigure | "transaction" | "row" | "column" | "items", number[]>} cells
 * @property {Record<"id" | "trace" | "wall", number[]> & Record<"at" | "mostly" | "outcome", string[]>} slowest
 * @property {Record<"source" | "node" | "above" | "cpu" | "queued" | "waited" | "count", number[]>} evidence
 */

/** @typedef {{ columns: number[], rows: number[] }} Area Each from its first to past its last. */

/**
 * By node of the map's graph.
 * @typedef {object} Costs
 * @property {Float64Array} cpu
 * @property {Float64Array} wall
 * @property {Float64Array} calls
 * @property {Uint8Array} isEstimate
 * @property {Float64Array} queued The part of `wall` in which samples found it ready to run.
 * @property {Float64Array} samples
 */

/** The numbers of `Source` in `costs.rs`. */
const [KEPT_CALL, NOTED_CALL, UNEXPLAINED, STACK] = [0, 1, 2, 3];
/** Where a call's figures lie in a row: each source has its CPU time, its time off the CPU and its count. */
const [ON_CPU, OFF_CPU, COUNT, FIGURES] = [0, 1, 2, 3];
/** Requests are alike if one takes at most this many times as long as another. */
const ALIKE = 4;
export const NOT_SAMPLED = "(not sampled)";

/**
 * @template T
 * @param {Iterable<T>} all
 * @param {(item: T) => number} of
 */
export function sumOf(all, of) {
  let sum = 0;
  for (const item of all) sum += of(item);
  return sum;
}

export class HeatMap {
  /** @param {PackedMap} packed */
  constructor(packed) {
    this.packed = packed;
    this.graph = new Graph(packed.graph);
    this.all = packed.cells.row.map((_, cell) => cell);
    /** By cell, where its evidence begins. */
    this.offsets = [0];
    for (const items of packed.cells.items) this.offsets.push(this.offsets[this.offsets.length - 1] + items);
    /** By node, whether it is on a thread that was handed work. */
    this.side = new Uint8Array(this.graph.size);
    for (let node = 1; node < this.graph.size; node++) {
      this.side[node] = this.graph.handedOff[node] || this.side[this.graph.parent[node]];
    }
  }

  /** @param {number} column */
  timeAt(column) {
    return this.packed.start + column * this.packed.step;
  }

  /** @param {number} row */
  wallAt(row) {
    return 10 ** (row / this.packed.rows_in_decade);
  }

  /**
   * @param {Area | null} area
   * @param {string} transaction Empty for all.
   */
  cells(area, transaction = "") {
    const { cells } = this.packed;
    const wanted = transaction && (this.graph.transactionNamed(transaction) || -1);
    return this.all.filter(
      (it) => (!wanted || cells.transaction[it] === wanted) && isWithin(area, cells.column[it], cells.row[it]),
    );
  }

  /**
   * @param {number[]} cells
   * @param {CellFigure} figure
   */
  sum(cells, figure) {
    return sumOf(cells, (cell) => this.packed.cells[figure][cell]);
  }

  /**
   * The highest row that has, with those above it, that share of the cells' requests.
   * @param {number[]} cells
   * @param {number} share
   */
  rowOfSlowest(cells, share) {
    const { row, requests } = this.packed.cells;
    let left = this.sum(cells, "requests") * share;
    for (const cell of cells.toSorted((a, b) => row[b] - row[a])) {
      left -= requests[cell];
      if (left <= 0) return row[cell];
    }
    return 0;
  }

  /**
   * @param {number[]} cells
   * @returns {Costs}
   */
  costs(cells) {
    const { size } = this.graph;
    const [cpu, wall, calls, queued, samples] = Array.from({ length: 5 }, () => new Float64Array(size));
    const costs = { cpu, wall, calls, queued, samples, isEstimate: new Uint8Array(size) };
    const { transaction, row } = this.packed.cells;
    const rows = Math.round(Math.log10(ALIKE) * this.packed.rows_in_decade);
    const classes = Map.groupBy(cells, (cell) => `${transaction[cell]} ${Math.floor(row[cell] / rows)}`);
    for (const alike of classes.values()) this.#addAlike(costs, alike);
    return costs;
  }

  /**
   * Their tree, without the calls that they did not make.
   * @param {number[]} cells
   */
  tree(cells) {
    const { cpu, wall, calls, isEstimate } = this.costs(cells);
    const { packed, size, parent, depth } = this.graph;
    const isUsed = new Uint8Array(size);
    for (let node = size - 1; node > 0; node--) {
      if (depth[node] === 1 || cpu[node] > 0 || wall[node] > 0 || calls[node] > 0) isUsed[node] = 1;
      isUsed[parent[node]] |= isUsed[node];
    }
    const nodes = [...isUsed.keys()].filter((node) => node > 0 && isUsed[node]);
    const counts = nodes.map((node) => Math.ceil(calls[node] - 1e-6));
    const none = nodes.map(() => 0);
    return new Graph({
      ...packed,
      name: nodes.map((node) => packed.name[node - 1]),
      depth: nodes.map((node) => depth[node] - 1),
      handed_off: nodes.map((node) => packed.handed_off[node - 1]),
      calls: counts,
      exceptions: none,
      uncertainty: none,
      estimate: nodes.map((node) => isEstimate[node]),
      own: [
        nodes.map((node) => cpu[node]),
        nodes.map((node) => wall[node]),
        counts.map((count, at) => (depth[nodes[at]] > 1 ? count : 0)),
      ],
    });
  }

  /**
   * @param {Costs} costs
   * @param {number[]} cells Of one transaction, whose requests are alike.
   */
  #addAlike(costs, cells) {
    const { evidence, is_thinned } = this.packed;
    const top = this.packed.cells.transaction[cells[0]];
    /** @type {Map<number, Float64Array>} */
    const calls = new Map();
    const stacks = [];
    for (const cell of cells) {
      for (let item = this.offsets[cell]; item < this.offsets[cell + 1]; item++) {
        const [source, node] = [evidence.source[item], evidence.node[item]];
        if (source === STACK) {
          stacks.push(item);
          costs.samples[node] += evidence.count[item];
          continue;
        }
        const row = calls.get(node) ?? new Float64Array(STACK * FIGURES);
        row[source * FIGURES + ON_CPU] += evidence.cpu[item];
        row[source * FIGURES + OFF_CPU] += evidence.waited[item];
        row[source * FIGURES + COUNT] += evidence.count[item];
        calls.set(node, row);
      }
    }
    const [requests, kept] = [this.sum(cells, "requests"), this.sum(cells, "with_calls")];
    costs.calls[top] += requests;
    for (const figure of [ON_CPU, OFF_CPU]) {
      for (const side of [0, 1]) {
        const rows = [...calls].filter(([node]) => this.side[node] === side).map(([, row]) => row);
        explain(rows, figure, kept / (requests - kept));
      }
      const measured = Math.max(this.sum(cells, figure === ON_CPU ? "cpu" : "off_cpu"), 0);
      if (fit([...calls.values()], figure, measured)) continue;
      this.#charge(costs, this.#restOf(top), figure === ON_CPU ? measured : 0, figure === ON_CPU ? 0 : measured);
    }
    // A stack may end beneath a call that none of these requests kept.
    const owners = Map.groupBy(stacks, (item) => {
      let owner = evidence.node[item] - evidence.above[item];
      while (owner > 0 && !calls.has(owner)) owner = this.graph.parent[owner];
      return owner;
    });
    for (const [node, row] of calls) {
      const [inKept, noted, first] = [KEPT_CALL, NOTED_CALL, UNEXPLAINED].map((it) => row[it * FIGURES + COUNT]);
      const isFirst = first > 0 || this.graph.parent[node] === top;
      costs.calls[node] += Math.max(inKept + noted + first, isFirst || !kept ? 0 : (inKept * requests) / kept);
      costs.isEstimate[node] ||= Number(is_thinned || (kept > 0 && kept < requests));
      this.#share(costs, node, row, owners.get(node) ?? []);
    }
  }

  /**
   * Shares a call's own time among the stacks that end beneath it, as `sampled_tree.rs` does.
   * @param {Costs} costs
   * @param {number} node
   * @param {Float64Array} row
   * @param {number[]} stacks
   */
  #share(costs, node, row, stacks) {
    const { evidence } = this.packed;
    const unexplained = [ON_CPU, OFF_CPU].map((figure) => row[UNEXPLAINED * FIGURES + figure]);
    const [cpu, off] = [ON_CPU, OFF_CPU].map((figure) => row[figure] + unexplained[figure]);
    const [ran, queued, waited] = [evidence.cpu, evidence.queued, evidence.waited].map((weights) =>
      sumOf(stacks, (item) => weights[item]),
    );
    const shown = queued + waited;
    const scale = shown > 0 ? off / shown : 0;
    const queueing = Math.min(scale, 1);
    const [running, whole] = ran > 0 ? [evidence.cpu, ran] : [evidence.queued, queued];
    for (const item of stacks) {
      const own = evidence.queued[item] * queueing + evidence.waited[item] * scale;
      this.#charge(costs, evidence.node[item], (cpu * running[item]) / whole || 0, own);
      costs.queued[evidence.node[item]] += evidence.queued[item] * queueing;
    }
    const left = [whole > 0 ? 0 : cpu, shown > 0 ? queued * (scale - queueing) : off];
    const unknown = [(left[0] * unexplained[0]) / cpu || 0, (left[1] * unexplained[1]) / off || 0];
    if (unknown[0] + unknown[1] > 0) this.#charge(costs, this.#restOf(node), unknown[0], unknown[1]);
    costs.cpu[node] += left[0] - unknown[0];
    costs.wall[node] += left[0] - unknown[0] + left[1] - unknown[1];
  }

  /**
   * @param {Costs} costs
   * @param {number} node
   * @param {number} cpu
   * @param {number} off
   */
  #charge(costs, node, cpu, off) {
    costs.cpu[node] += cpu;
    costs.wall[node] += cpu + off;
    costs.isEstimate[node] ||= Number(cpu + off > 0);
  }

  /** @param {number} node */
  #restOf(node) {
    return this.graph.children(node).find((child) => this.graph.name(child) === NOT_SAMPLED) ?? node;
  }
}

/**
 * @param {Area | null} area
 * @param {number} column
 * @param {number} row
 */
export function isWithin(area, column, row) {
  return !area || (area.columns[0] <= column && column < area.columns[1] && area.rows[0] <= row && row < area.rows[1]);
}

/**
 * Gives the unexplained time to the calls that have less than the kept requests suggest, unless
 * those spent far less: a sample of short waits says nothing of a long one.
 * @param {Float64Array[]} rows
 * @param {number} figure
 * @param {number} keptForEach The kept requests over the others.
 */
function explain(rows, figure, keptForEach) {
  const at = [KEPT_CALL, NOTED_CALL, UNEXPLAINED].map((source) => source * FIGURES + figure);
  for (const row of rows) for (const place of at) row[place] = Math.max(row[place], 0);
  const [kept, noted, unexplained] = at.map((place) => sumOf(rows, (row) => row[place]));
  const isAlike = kept > 0 && unexplained > 0 && kept * ALIKE >= unexplained * keptForEach;
  const lack = (/** @type {Float64Array} */ row) =>
    Math.max((row[at[0]] * (noted + unexplained)) / kept - row[at[1]], 0);
  const lacking = sumOf(rows, lack);
  for (const row of rows) {
    row[at[0]] += row[at[1]] + (isAlike ? (unexplained * lack(row)) / lacking || 0 : 0);
    if (isAlike) row[at[2]] = 0;
  }
}

/**
 * Brings the calls' sum to what was measured. False if they have no such time at all.
 * @param {Float64Array[]} rows
 * @param {number} figure
 * @param {number} measured
 */
function fit(rows, figure, measured) {
  const at = [KEPT_CALL, UNEXPLAINED].map((source) => source * FIGURES + figure);
  const sum = sumOf(rows, (row) => row[at[0]] + row[at[1]]);
  if (sum > 0) for (const row of rows) for (const place of at) row[place] *= measured / sum;
  return sum > 0;
}
