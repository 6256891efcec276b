// The tree as a table, whose rows are made only as they come into sight.

import { element, onKeys } from "./dom.js";
import { figure, percent, splitPackage } from "./units.js";

/** @import { View } from "./view.js" */
/** @typedef {[heading: string, cell: (node: number) => string]} TreeColumn */

const ROWS_AT_ONCE = 300;
/** Indentation starts over at this level, so that a name stays in sight. */
const INDENTED_LEVELS = 32;
/** At first, the calls with this share of the whole are open. */
const OPEN_SHARE = 0.1;

export class TreeTable {
  /** @type {Map<number, boolean>} The nodes that the reader opened or closed. */
  #toggled = new Map();
  /** @type {number[]} */
  #nodes = [];
  #limit = ROWS_AT_ONCE;
  #current = 0;

  /**
   * @param {HTMLTableElement} table
   * @param {HTMLButtonElement} more
   * @param {View} view
   * @param {(node: number) => void} zoom
   */
  constructor(table, more, view, zoom) {
    this.table = table;
    this.body = table.tBodies[0];
    this.more = more;
    this.view = view;
    more.addEventListener("click", () => {
      this.#limit *= 2;
      this.#render();
    });
    this.body.addEventListener("click", ({ target }) => {
      const row = target instanceof Element && target.closest("tr");
      if (!row || getSelection()?.isCollapsed === false) return;
      this.#current = this.#nodes[row.sectionRowIndex];
      if (target.matches(".zoom")) zoom(this.#current);
      else this.#toggle();
    });
    const zoomTo = (/** @type {number} */ node) => {
      zoom(node);
      this.#move(node);
    };
    onKeys(this.body, {
      ArrowDown: () => this.#step(1),
      ArrowUp: () => this.#step(-1),
      ArrowRight: () => (this.#isOpen(this.#current) ? this.#step(1) : this.#toggle()),
      ArrowLeft: () =>
        this.#isOpen(this.#current) ? this.#toggle() : this.#move(this.view.graph.parent[this.#current]),
      Home: () => this.#move(this.#nodes[0]),
      End: () => this.#move(this.#nodes.at(-1)),
      " ": () => this.#toggle(),
      Enter: () => zoomTo(this.#current),
      Escape: () => zoomTo(this.view.graph.parent[this.view.focus]),
    });
  }

  /** @param {View} view */
  show(view) {
    this.view = view;
    this.#toggled.clear();
    this.#limit = ROWS_AT_ONCE;
    this.#current = view.focus;
    this.#render();
  }

  /**
   * A search hides the calls that neither lead to a match nor lie under one.
   * @param {number} node
   */
  #callees(node) {
    const { found } = this.view;
    const all = this.view.children(node);
    const leading = found && !this.#toggled.has(node) ? all.filter((child) => found.leads[child]) : [];
    return leading.length > 0 ? leading : all;
  }

  /** @param {number} node */
  #isOpen(node) {
    const { view } = this;
    const children = view.children(node);
    const { found } = view;
    const atFirst = () =>
      found ? children.some((child) => found.leads[child]) : node === view.focus || view.share(node) >= OPEN_SHARE;
    return children.length > 0 && (this.#toggled.get(node) ?? atFirst());
  }

  #toggle() {
    this.#toggled.set(this.#current, !this.#isOpen(this.#current));
    this.#render();
    this.#move(this.#current);
  }

  /** @param {number} rows */
  #step(rows) {
    this.#move(this.#nodes[this.#nodes.indexOf(this.#current) + rows]);
  }

  /** @param {number | undefined} node */
  #move(node) {
    const row = node === undefined ? undefined : this.body.rows[this.#nodes.indexOf(node)];
    if (node === undefined || !row) return;
    this.body.querySelector("[tabindex='0']")?.setAttribute("tabindex", "-1");
    this.#current = node;
    row.tabIndex = 0;
    row.focus();
  }

  /** @returns {TreeColumn[]} */
  #columns() {
    const { view } = this;
    const { before, after, graph, metric } = view;
    if (before) {
      return [
        ["before", (node) => figure(before.total[node], metric.unit)],
        ["after", (node) => figure(after.total[node], metric.unit)],
        ["change", (node) => view.change(node)],
      ];
    }
    /** @type {TreeColumn[]} */
    const columns = [
      [metric.label, (node) => view.amount(node, "total")],
      ["self", (node) => view.amount(node, "own")],
      ["a request", (node) => view.perRequest(node)],
    ];
    if (graph.countsCalls) columns.push(["count", (node) => view.count(node)]);
    return columns;
  }

  #render() {
    const pending = [this.view.focus];
    this.#nodes = [];
    while (this.#nodes.length < this.#limit) {
      const node = pending.pop();
      if (node === undefined) break;
      this.#nodes.push(node);
      if (this.#isOpen(node)) for (const child of this.#callees(node).toReversed()) pending.push(child);
    }
    this.more.hidden = pending.length === 0;
    const columns = this.#columns();
    const headings = ["share", ...columns.map(([heading]) => heading)].map((text) => element("th", "figure", text));
    this.table.tHead?.replaceChildren(element("tr", "", element("th", "", "method"), ...headings));
    this.body.replaceChildren(...this.#nodes.map((node) => this.#row(node, columns)));
  }

  /**
   * @param {number} node
   * @param {TreeColumn[]} columns
   */
  #row(node, columns) {
    const { graph, focus, found } = this.view;
    const level = graph.depth[node] - graph.depth[focus];
    const name = element(
      "td",
      "method",
      element(found?.matches[node] ? "mark" : "span", "", splitPackage(graph.name(node))[1]),
    );
    name.title = graph.name(node);
    name.style.setProperty("--level", String(level % INDENTED_LEVELS));
    if (graph.handedOff[node]) name.append(element("small", "", "other thread"));
    if (graph.exceptions[node]) name.append(element("small", "", `${figure(graph.exceptions[node], "count")} threw`));
    if (node !== focus) name.append(Object.assign(element("span", "zoom"), { title: "Zoom to it" }));
    const share = element("td", "figure share", percent(this.view.share(node)));
    share.style.setProperty("--share", percent(this.view.share(node)));
    const row = element("tr", "", name, share, ...columns.map(([, cell]) => element("td", "figure", cell(node))));
    row.tabIndex = node === this.#current ? 0 : -1;
    row.setAttribute("aria-level", String(level + 1));
    if (graph.end[node] > node + 1) row.setAttribute("aria-expanded", String(this.#isOpen(node)));
    return row;
  }
}
