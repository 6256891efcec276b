// What the reader has chosen to see of a graph, which the flame graph and the tree share.

import { change, figure, percent } from "./units.js";

/** @import { Graph } from "./graph.js" */

/** The numbers of `Tint` in `graph.rs`. */
const [BY_OWN, BY_TOTAL] = [1, 2];

export class View {
  /** The node that is zoomed to. */
  focus = 0;
  /** @type {ReturnType<Graph["search"]> | null} */
  found = null;
  /** @type {Map<number, number[]>} */
  #children = new Map();

  /**
   * @param {Graph} graph
   * @param {number} metric
   * @param {boolean} byBefore The widths of a differential graph are those of its earlier side.
   */
  constructor(graph, metric, byBefore) {
    const { metrics, own, before, tint } = graph.packed;
    this.graph = graph;
    this.metric = metrics[metric];
    this.recorded = own[metric];
    this.tint = tint?.[metric] ?? [];
    this.after = graph.sums(own[metric], this.metric.per_thread);
    this.before = before && graph.sums(before[metric], this.metric.per_thread);
    this.shown = (byBefore && this.before) || this.after;
  }

  /**
   * The widest first.
   * @param {number} node
   */
  children(node) {
    const { width } = this.shown;
    const children = this.#children.get(node) ?? this.graph.children(node).sort((a, b) => width[b] - width[a]);
    this.#children.set(node, children);
    return children;
  }

  /**
   * Of the node that is zoomed to.
   * @param {number} node
   */
  share(node) {
    return this.shown.width[node] / this.shown.width[this.focus] || 0;
  }

  /**
   * A time that is smaller than its uncertainty comes after a `~`, and an estimate after a `≈`.
   * @param {number} node
   * @param {"own" | "total"} part
   */
  amount(node, part, divisor = 1) {
    if (this.recorded[node - 1] === null) return "-";
    const value = Math.max(this.after[part][node], 0);
    const isVague = this.metric.unit === "time" && value < this.graph.uncertainty[part][node];
    const isEstimate = this.graph.estimate[node] && value > 0;
    return (isVague ? "~" : isEstimate ? "≈" : "") + figure(value / divisor, this.metric.unit);
  }

  /**
   * Requests are always counted exactly, and a method that was only sampled not at all.
   * @param {number} node
   */
  count(node) {
    const { estimate, depth, calls } = this.graph;
    if (estimate[node] && calls[node] === 0) return "-";
    return (estimate[node] && depth[node] > 1 ? "≈" : "") + figure(calls[node], "count");
  }

  /** @param {number} node */
  perRequest(node) {
    const requests = this.graph.calls[this.graph.transaction[node]];
    return requests > 0 ? this.amount(node, "total", requests) : "-";
  }

  /**
   * Before and after, if the tables call a change in this metric real: the node's own figure where
   * its method changed, and its total where something under it did.
   * @param {number} node
   * @returns {[number, number] | null}
   */
  realChange(node) {
    const { before, after } = this;
    const tint = this.tint[node - 1];
    if (before && tint === BY_OWN) return [before.own[node], after.own[node]];
    if (before && tint === BY_TOTAL) return [before.total[node], after.total[node]];
    return null;
  }

  /**
   * That of the total, after a `~` if it is within the noise, and with a real change of its own.
   * @param {number} node
   */
  change(node) {
    const total = change(this.before?.total[node] ?? 0, this.after.total[node]);
    const real = this.realChange(node);
    if (!real) return node === 0 ? total : `~${total}`;
    return change(...real) === total ? total : `${total} (self ${change(...real)})`;
  }

  /** @param {number} node */
  describe(node) {
    const { graph, before, after, metric } = this;
    if (before) {
      const [was, is] = [before.total[node], after.total[node]];
      const changed = this.change(node).replace(/^~(.*)/, "$1, within the noise");
      return `${metric.label} from ${figure(was, metric.unit)} to ${figure(is, metric.unit)}: ${changed}`;
    }
    const count = `${this.count(node)} ${graph.depth[node] > 1 ? "call" : "request"}`;
    return [
      `${metric.label} ${this.amount(node, "total")} (${percent(this.shown.width[node] / this.shown.width[0] || 0)} of all)`,
      `self ${this.amount(node, "own")}`,
      `${this.perRequest(node)} a request`,
      ...(graph.calls[node] > 0 ? [graph.calls[node] === 1 ? count : `${count}s`] : []),
    ].join(" · ");
  }

  /** How many calls under the focus match the search, and their share, with none counted twice. */
  describeMatches() {
    if (!this.found) return "";
    let [count, share, counted] = [0, 0, 0];
    for (let node = this.focus; node < this.graph.end[this.focus]; node++) {
      if (!this.found.matches[node]) continue;
      count++;
      if (node < counted) continue;
      share += this.share(node);
      counted = this.graph.end[node];
    }
    if (count === 0) return `Nothing matches${this.found.leads[0] ? " here: zoom out" : ""}.`;
    const subject = count === 1 ? "1 node matches" : `${figure(count, "count")} nodes match`;
    return `${subject}, with ${percent(share)} of the ${this.metric.label} shown.`;
  }
}
