// The callers and the callees of one method, each as a tree with the method at its top.

import { Graph } from "./graph.js";

/**
 * @typedef {object} Branch
 * @property {number} name
 * @property {number} handedOff
 * @property {number} estimate
 * @property {number[]} own By metric.
 * @property {Map<number, Branch>} branches
 */

/** Each place that calls the method repeats its own callers, so a deep recursion would be square. */
const MOST_CALLER_LEVELS = 1024;

/**
 * @param {number} name
 * @returns {Branch}
 */
function newBranch(name, handedOff = 0) {
  return { name, handedOff, estimate: 0, own: [0, 0], branches: new Map() };
}

/**
 * @param {Branch} from
 * @param {number} name
 * @param {number} handedOff
 */
function branchTo(from, name, handedOff) {
  const key = name * 2 + handedOff;
  const branch = from.branches.get(key) ?? newBranch(name, handedOff);
  from.branches.set(key, branch);
  return branch;
}

/**
 * @param {Graph} graph
 * @param {Branch} top
 */
function graphOf(graph, top) {
  /** @type {[Branch, number][]} */
  const all = [];
  /** @type {typeof all} */
  const pending = [[top, 0]];
  for (let next = pending.pop(); next; next = pending.pop()) {
    all.push(next);
    for (const branch of next[0].branches.values()) pending.push([branch, next[1] + 1]);
  }
  const none = all.map(() => 0);
  return new Graph({
    ...graph.packed,
    name: all.map(([it]) => it.name),
    depth: all.map(([, depth]) => depth),
    handed_off: all.map(([it]) => it.handedOff),
    estimate: all.map(([it]) => it.estimate),
    calls: none,
    exceptions: none,
    uncertainty: none,
    own: [0, 1].map((metric) => all.map(([it]) => it.own[metric])),
  });
}

/**
 * A time lies at the far end of its chain of callers, so each caller's total is what came through it.
 * @param {Graph} graph
 * @param {number[]} nodes The method's outermost calls.
 * @param {import("./graph.js").Sums[]} sums Of the CPU time and the wall time.
 */
export function relativesOf(graph, nodes, sums) {
  const nameOf = (/** @type {number} */ node) => graph.packed.name[node - 1];
  const [callers, callees] = [0, 1].map(() => newBranch(nameOf(nodes[0])));
  for (const node of nodes) {
    const chain = [];
    for (
      let caller = node;
      graph.depth[caller] > 1 && chain.length < MOST_CALLER_LEVELS;
      caller = graph.parent[caller]
    ) {
      chain.push(caller);
    }
    // What lies outside the request's first call is the server's pool of threads.
    const first = chain.findLastIndex((caller) => graph.calls[caller] > 0);
    const above = [...chain.slice(1, first < 0 ? undefined : first + 1), graph.transaction[node]];
    const end = above.reduce((branch, caller) => branchTo(branch, nameOf(caller), 0), callers);
    end.own = end.own.map((own, metric) => own + sums[metric].total[node]);
    end.estimate ||= graph.estimate[node];

    const path = [callees];
    for (let callee = node; callee < graph.end[node]; callee++) {
      const level = graph.depth[callee] - graph.depth[node];
      if (level > 0) path[level] = branchTo(path[level - 1], nameOf(callee), graph.handedOff[callee]);
      for (const metric of [0, 1]) path[level].own[metric] += sums[metric].own[callee];
      path[level].estimate ||= graph.estimate[callee];
    }
  }
  return [graphOf(graph, callers), graphOf(graph, callees)];
}
