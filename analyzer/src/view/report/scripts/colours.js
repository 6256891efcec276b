// The colours of the flame graph, in the page's theme.

import { APPLICATION, JDK } from "./graph.js";
import { splitPackage } from "./units.js";

/** @import { View } from "./view.js" */

/** The first two are those of the JDK and of the application, where libraries are known. */
const HUES = [212, 28, 150, 268, 52, 182, 96, 238];
/** A change by this share of the larger side gets the strongest colour. */
const LARGE_CHANGE = 0.5;

/** @param {string} text */
function hash(text) {
  let sum = 0;
  for (let at = 0; at < text.length; at++) sum = (Math.imul(sum, 31) + text.charCodeAt(at)) >>> 0;
  return sum;
}

export class Colours {
  /** @param {Element} within */
  constructor(within) {
    const style = getComputedStyle(within);
    const read = (/** @type {string} */ name) => style.getPropertyValue(name);
    this.font = `12px ${style.fontFamily}`;
    this.ink = read("--ink");
    this.plain = read("--flame-plain");
    this.match = read("--flame-match");
    this.saturation = Number(read("--flame-saturation"));
    this.lightness = Number(read("--flame-lightness"));
  }

  /**
   * @param {View} view
   * @param {number} node
   */
  of(view, node) {
    const { graph, found, before } = view;
    if (found) return found.matches[node] ? this.match : this.plain;
    if (node === 0 || node < view.focus || view.isFolded(node)) return this.plain;
    if (before) {
      const [was, is] = view.realChange(node) ?? [0, 0];
      if (was === is) return this.plain;
      const strength = Math.min(Math.abs(is - was) / Math.max(is, was) / LARGE_CHANGE, 1);
      return `hsl(${is > was ? 4 : 214} ${45 + 40 * strength}% ${this.lightness}%)`;
    }
    const name = graph.name(node);
    const library = graph.library(node);
    if (graph.depth[node] === 1 && graph.libraries.length > 0) return this.plain;
    const known = [JDK, APPLICATION].indexOf(library);
    const other = library
      ? 2 + (graph.libraries.indexOf(library) % (HUES.length - 2))
      : hash(splitPackage(name)[0]) % HUES.length;
    const hue = HUES[known < 0 ? other : known];
    return `hsl(${hue} ${this.saturation}% ${this.lightness + (hash(name) % 7) - 3}%)`;
  }
}
