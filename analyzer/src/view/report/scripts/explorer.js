// Ties the controls of a tree of calls to its flame graph and its table.

import { element, find } from "./dom.js";
import { Flames } from "./flames.js";
import { unpack } from "./graph.js";
import { TreeTable } from "./tree.js";
import { View } from "./view.js";

/** @param {Element} root */
export async function explore(root) {
  const graph = await unpack(find(root, "script", HTMLScriptElement).text);
  const metric = find(root, "[name=metric]", HTMLSelectElement);
  const side = root.querySelector("select[name=side]");
  const transaction = find(root, "[name=transaction]", HTMLSelectElement);
  const search = find(root, "[name=search]", HTMLInputElement);
  const reset = find(root, "[name=reset]", HTMLButtonElement);
  const detail = find(root, ".detail", HTMLElement);

  const measure = () =>
    new View(graph, metric.selectedIndex, side instanceof HTMLSelectElement && side.value === "before");
  let view = measure();
  const flames = new Flames(find(root, "canvas", HTMLCanvasElement), view, show, (node) => {
    detail.replaceChildren(element("code", "", graph.name(node)), element("span", "", view.describe(node)));
  });
  const tree = new TreeTable(
    find(root, "table", HTMLTableElement),
    find(root, "[name=more]", HTMLButtonElement),
    view,
    show,
  );

  function show(focus = view.focus) {
    const text = search.value.trim();
    view.focus = focus;
    view.found = text ? graph.search(text) : null;
    transaction.value = String(graph.transaction[focus]);
    reset.disabled = focus === 0;
    find(root, ".matches", HTMLElement).textContent = view.describeMatches();
    flames.show(view);
    tree.show(view);
  }

  transaction.append(...[0, ...graph.children(0)].map((node) => new Option(graph.name(node), String(node))));
  transaction.addEventListener("change", () => show(Number(transaction.value)));
  for (const control of [metric, side]) {
    control?.addEventListener("change", () => {
      const { focus } = view;
      view = measure();
      show(focus);
    });
  }
  search.addEventListener("input", () => show());
  reset.addEventListener("click", () => show(0));
  document.addEventListener("theme", () => flames.draw());
  document.addEventListener("click", ({ target }) => {
    const name = target instanceof Element && target.closest("[data-transaction]")?.getAttribute("data-transaction");
    if (typeof name === "string") show(graph.children(0).find((node) => graph.name(node) === name) ?? 0);
  });
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target instanceof HTMLInputElement || search.offsetParent === null) return;
    event.preventDefault();
    search.select();
  });
  root.removeAttribute("aria-busy");
  show();
}
