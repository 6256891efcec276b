// Finds the runs of frames that libraries put between one piece of work and the next.
//
// A framework's frames nearly all hand their whole time to the next, so a run of such frames is
// shown as one. What stays is each method of the application and each call that it makes, each
// method with probes, each frame where the time divides or is spent, and the last one before the JDK.

import { APPLICATION, JDK } from "./graph.js";

/** @import { Graph, Sums } from "./graph.js" */

/** A frame passes its time on if one callee has this much of it, and it keeps less than `KEPT`. */
const PASSED_ON = 0.8;
const KEPT = 0.05;
const SHORTEST_RUN = 3;
const NAMED_LIBRARIES = 3;

export class Runs {
  /**
   * @param {Graph} graph
   * @param {Sums} sums
   * @param {Uint8Array | undefined} matches Those of a search, which stay in sight.
   */
  constructor(graph, { own, width }, matches) {
    const { size, parent } = graph;
    const widest = new Int32Array(size);
    const endsInJdk = new Uint8Array(size);
    const passes = new Uint8Array(size);
    this.graph = graph;
    /** By node, the frame after it in its run, or 0. */
    this.next = new Int32Array(size);
    for (let node = size - 1; node > 0; node--) {
      const library = graph.library(node);
      const callee = width[widest[node]] >= width[node] * PASSED_ON ? widest[node] : 0;
      endsInJdk[node] = Number(library === JDK && (!callee || endsInJdk[callee] > 0));
      const isOwn = library === APPLICATION || graph.library(parent[node]) === APPLICATION;
      const isShown = !library || isOwn || graph.calls[node] > 0 || graph.handedOff[node] || matches?.[node];
      const isLast = library !== JDK && endsInJdk[callee];
      passes[node] = Number(callee > 0 && own[node] < width[node] * KEPT && !isShown && !isLast);
      if (passes[node] && passes[callee]) this.next[node] = callee;
      if (!widest[parent[node]] || width[node] >= width[widest[parent[node]]]) widest[parent[node]] = node;
    }
    for (let node = 1; node < size; node++) {
      const frames = this.next[node] && this.next[parent[node]] !== node ? this.frames(node) : [];
      if (frames.length < SHORTEST_RUN) for (const frame of frames) this.next[frame] = 0;
    }
  }

  /**
   * The first frame of the run that a node is in, or else the node.
   * @param {number} node
   */
  first(node) {
    const { parent } = this.graph;
    let first = node;
    while (first > 0 && this.next[parent[first]] === first) first = parent[first];
    return first;
  }

  /** @param {number} first */
  frames(first) {
    const frames = [first];
    for (let node = this.next[first]; node > 0; node = this.next[node]) frames.push(node);
    return frames;
  }

  /**
   * Such as `57 frames of tomcat, spring-web`, with the libraries that have most of them first.
   * @param {number[]} frames
   */
  name(frames) {
    /** @type {Map<string, number>} */
    const counts = new Map();
    for (const library of frames.map((node) => this.graph.library(node))) {
      counts.set(library, (counts.get(library) ?? 0) + 1);
    }
    const names = [...counts].sort((a, b) => b[1] - a[1]).map(([name]) => (name === JDK ? "the JDK" : name));
    const more = names.length - NAMED_LIBRARIES;
    return `${frames.length} frames of ${names.slice(0, NAMED_LIBRARIES).join(", ")}${more > 0 ? ` and ${more} more` : ""}`;
  }
}
