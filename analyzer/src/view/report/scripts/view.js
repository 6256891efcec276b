// What the reader has chosen to see of a graph, which the flame graph and the tree share.

import { Runs } from "./folding.js";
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
  /** @type {Runs | null} */
  #runs = null;
  /** The first frame of the one run that is not folded. */
  #open = 0;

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
   * @param {number} focus
   * @param {string} text To search for.
   * @param {boolean} folds
   * @param {number} open A node whose run is not folded.
   */
  arrange(focus, text, folds, open = focus) {
    const { graph } = this;
    this.focus = focus;
    this.found = text ? graph.search(text) : null;
    this.#runs = folds && graph.libraries.length > 0 ? new Runs(graph, this.shown, this.found?.matches) : null;
    this.#open = this.#runs?.first(open) ?? 0;
    return this;
  }

  /**
   * The frames that a node stands for: those of its run, if it begins one that is folded.
   * @param {number} node
   */
  #frames(node) {
    return this.#runs?.next[node] && this.#runs.first(node) !== this.#open ? this.#runs.frames(node) : [node];
  }

  /**
   * The frames of a run, folded or not.
   * @param {number} first
   */
  run(first) {
    return this.#runs?.frames(first) ?? [first];
  }

  /** @param {number} node */
  isFolded(node) {
    return this.#frames(node).length > 1;
  }

  /** @param {number} node */
  name(node) {
    return this.#runs && this.isFolded(node) ? this.#runs.name(this.#frames(node)) : this.graph.name(node);
  }

  /** @param {number} node */
  parent(node) {
    const parent = this.graph.parent[node];
    const first = this.#runs?.first(parent) ?? parent;
    return first === this.#open ? parent : first;
  }

  /** Where zooming out leads: to the nearest caller that is in no run. */
  outer() {
    const { parent } = this.graph;
    const runs = this.#runs;
    let node = parent[this.focus];
    while (runs && (runs.next[node] || runs.first(node) !== node)) node = parent[node];
    return node;
  }

  /**
   * The widest first.
   * @param {number} node
   */
  children(node) {
    const known = this.#children.get(node);
    if (known) return known;
    const { width } = this.shown;
    const frames = this.#frames(node);
    const children = frames.flatMap((frame, at) => this.graph.children(frame).filter((it) => it !== frames[at + 1]));
    this.#children.set(node, children);
    return children.sort((a, b) => width[b] - width[a]);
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
    const frames = part === "own" ? this.#frames(node) : [node];
    const value = frames.reduce((sum, frame) => sum + Math.max(this.after[part][frame], 0), 0);
    const isVague = this.metric.unit === "time" && value < this.graph.uncertainty[part][node];
    const isEstimate = this.graph.estimate[node] && value > 0;
    return (isVague ? "~" : isEstimate ? "≈" : "") + figure(value / divisor, this.metric.unit);
  }

  /**
   * Requests are always counted exactly, and a method that was only sampled not at all.
   * @param {number} node
   */
  count(node) {
    const { estimate, depth, calls, packed } = this.graph;
    if (estimate[node] && calls[node] === 0) return "-";
    return (packed.estimate[node - 1] && depth[node] > 1 ? "≈" : "") + figure(calls[node], "count");
  }

  /**
   * The top has no such figure if it holds work outside requests.
   * @param {number} node
   */
  perRequest(node) {
    const { graph, after } = this;
    const requests = graph.calls[graph.transaction[node]];
    const isMixed = node === 0 && graph.children(0).some((it) => graph.calls[it] === 0 && after.width[it] > 0);
    return requests > 0 && !isMixed ? this.amount(node, "total", requests) : "-";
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
    const each = this.perRequest(node);
    return [
      `${metric.label} ${this.amount(node, "total")} (${percent(this.shown.width[node] / this.shown.width[0] || 0)} of all)`,
      `self ${this.amount(node, "own")}`,
      ...(each === "-" ? [] : [`${each} a request`]),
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
