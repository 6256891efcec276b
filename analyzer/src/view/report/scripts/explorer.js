// Ties the controls of a tree of calls to its flame graph, its table and the address.

import { address, offerSearch, offerTransactions } from "./address.js";
import { element, find, linkTo } from "./dom.js";
import { Flames } from "./flames.js";
import { callColumns, TreeTable } from "./tree.js";
import { View } from "./view.js";

/** @import { Recording } from "./recording.js" */

/**
 * @param {Element} root
 * @param {Recording} recording
 * @param {string} prefix Of its keys in the address.
 */
export function explore(root, recording, prefix) {
  const metric = find(root, "[name=metric]", HTMLSelectElement);
  const side = root.querySelector("select[name=side]");
  const fold = root.querySelector("[name=fold]");
  const reset = find(root, "[name=reset]", HTMLButtonElement);
  const detail = find(root, ".detail", HTMLElement);
  const canvas = find(root, "canvas", HTMLCanvasElement);
  const hasMethods = !prefix && document.querySelector(".methods") !== null;

  let view = new View(recording.whole, 0, false);
  /** What `view` was made from. */
  let shown = "";
  const zoom = (/** @type {number} */ node) => {
    const { graph } = view;
    const transaction = node === 0 ? null : graph.name(graph.transaction[node]);
    address.change({ transaction, [`${prefix}zoom`]: graph.depth[node] > 1 ? String(node) : null });
  };
  const flames = new Flames(canvas, view, zoom, (node) => {
    const [name, library] = [view.name(node), view.isFolded(node) ? "" : view.graph.library(node)];
    const isMethod = hasMethods && view.graph.depth[node] > 1 && !view.isFolded(node);
    const title = element("code", "", name);
    const subject = isMethod ? linkTo(address.link("methods", { method: name }), title) : title;
    detail.replaceChildren(
      element("span", "", subject, element("small", "", library)),
      element("span", "", view.describe(node)),
    );
  });
  const tree = new TreeTable(find(root, ".listing", HTMLElement), view, callColumns, zoom);

  function show() {
    if (!root.checkVisibility()) return;
    const graph = recording.part() ?? recording.whole;
    const labels = graph.packed.metrics.map(({ label }) => label);
    for (const option of metric.options) option.disabled = !labels.includes(option.value);
    metric.selectedIndex = Math.max(labels.indexOf(address.get(`${prefix}metric`)), 0);
    const [byBefore, folds] = [address.get("widths") === "before", address.get("frames") !== "all"];
    if (side instanceof HTMLSelectElement) side.selectedIndex = Number(byBefore);
    if (fold instanceof HTMLInputElement) fold.checked = folds;
    const top = graph.transactionNamed(address.get("transaction"));
    const node = Number(address.get(`${prefix}zoom`));
    const focus = top > 0 && graph.transaction[node] === top ? node : top;
    const text = address.get(`${prefix}search`).trim();

    const wanted = JSON.stringify([metric.selectedIndex, byBefore, folds, focus, text]);
    if (wanted === shown && graph === view.graph) return flames.draw();
    shown = wanted;
    view = new View(graph, metric.selectedIndex, byBefore).arrange(focus, text, folds);
    reset.disabled = focus === 0;
    find(root, ".matches", HTMLElement).textContent = view.describeMatches();
    flames.show(view);
    tree.show(view);
  }

  const { whole } = recording;
  offerTransactions(find(root, "[name=transaction]", HTMLSelectElement), whole.transactions());
  offerSearch(find(root, "[name=search]", HTMLInputElement), `${prefix}search`);
  metric.addEventListener("change", () => address.change({ [`${prefix}metric`]: metric.value }));
  side?.addEventListener("change", () => address.change({ widths: address.get("widths") ? null : "before" }));
  fold?.addEventListener("change", () => address.change({ frames: address.get("frames") ? null : "all" }));
  reset.addEventListener("click", () => zoom(0));
  document.addEventListener("theme", () => flames.draw());
  root.removeAttribute("aria-busy");
  address.watch(show);
}
