// The tree as a table, whose rows are made only as they come into sight.

import { element, find, onKeys } from "./dom.js";
import { figure, percent, splitPackage } from "./units.js";

/** @import { View } from "./view.js" */
/** @typedef {[heading: string, cell: (node: number) => string]} TreeColumn */

const ROWS_AT_ONCE = 300;
/** Indentation starts over at this level, so that a name stays in sight. */
const INDENTED_LEVELS = 24;
/** At first, the calls with this share of the whole are open. */
const OPEN_SHARE = 0.1;

/**
 * A narrow window has room for the first alone, or for a change.
 * @param {View} view
 * @returns {TreeColumn[]}
 */
export function callColumns(view) {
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

export class TreeTable {
  /** @type {Map<number, boolean>} The nodes that the reader opened or closed. */
  #toggled = new Map();
  /** @type {number[]} */
  #nodes = [];
  #limit = ROWS_AT_ONCE;
  #current = 0;

  /**
   * @param {Element} root It holds the table, and the button for more rows.
   * @param {View} view
   * @param {(view: View) => TreeColumn[]} columnsOf
   * @param {(node: number) => void} zoom
   */
  constructor(root, view, columnsOf, zoom, { rows = ROWS_AT_ONCE, action = "zoom" } = {}) {
    const more = find(root, "button", HTMLButtonElement);
    this.table = find(root, "table", HTMLTableElement);
    this.body = this.table.tBodies[0];
    this.more = more;
    this.view = view;
    this.columnsOf = columnsOf;
    this.rowsAtOnce = rows;
    this.action = action;
    const zoomTo = (/** @type {number} */ node) => {
      zoom(node);
      this.#move(node);
    };
    more.addEventListener("click", () => {
      this.#limit *= 2;
      this.#render();
    });
    this.body.addEventListener("click", ({ target }) => {
      const row = target instanceof Element && target.closest("tr");
      if (!row || getSelection()?.isCollapsed === false) return;
      this.#current = this.#nodes[row.sectionRowIndex];
      if (target.matches(".zoom")) zoomTo(this.#current);
      else this.#toggle();
    });
    onKeys(this.body, {
      ArrowDown: () => this.#step(1),
      ArrowUp: () => this.#step(-1),
      ArrowRight: () => (this.#isOpen(this.#current) ? this.#step(1) : this.#toggle()),
      ArrowLeft: () => (this.#isOpen(this.#current) ? this.#toggle() : this.#move(this.view.parent(this.#current))),
      Home: () => this.#move(this.#nodes[0]),
      End: () => this.#move(this.#nodes.at(-1)),
      " ": () => this.#toggle(),
      Enter: () => zoomTo(this.#current),
      Escape: () => zoomTo(this.view.outer()),
    });
  }

  /**
   * @param {View} view
   * @param {number} opened The run that was unfolded, if nothing else has changed.
   */
  show(view, opened = 0) {
    this.view = view;
    if (!opened) this.#toggled.clear();
    else for (const node of view.run(opened)) this.#toggled.set(node, true);
    this.#limit = opened ? this.#limit + view.run(opened).length : this.rowsAtOnce;
    this.#current = opened || view.focus;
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

  #render() {
    const pending = [[this.view.focus, 0]];
    const rows = [];
    const columns = this.columnsOf(this.view);
    this.#nodes = [];
    while (rows.length < this.#limit && pending.length > 0) {
      const [node, level] = pending.pop() ?? [];
      this.#nodes.push(node);
      rows.push(this.#row(node, level, columns));
      if (this.#isOpen(node)) for (const child of this.#callees(node).toReversed()) pending.push([child, level + 1]);
    }
    this.more.hidden = pending.length === 0;
    const headings = columns.map(([heading], at) => element("th", this.#classOf(at), heading));
    const first = [element("th", "", "method"), element("th", "figure", "share")];
    this.table.tHead?.replaceChildren(element("tr", "", ...first, ...headings));
    this.body.replaceChildren(...rows);
  }

  /** @param {number} column */
  #classOf(column) {
    return column === (this.view.before ? 2 : 0) ? "figure" : "figure extra";
  }

  /**
   * @param {number} node
   * @param {number} level
   * @param {TreeColumn[]} columns
   */
  #row(node, level, columns) {
    const { view } = this;
    const { graph, focus, found } = view;
    const kind = view.isFolded(node) ? "folded" : "";
    const name = element(
      "td",
      "method",
      element(found?.matches[node] ? "mark" : "span", kind, splitPackage(view.name(node))[1]),
    );
    name.title = view.name(node);
    name.style.setProperty("--level", String(level % INDENTED_LEVELS));
    if (graph.handedOff[node]) name.append(element("small", "", "other thread"));
    if (graph.exceptions[node]) name.append(element("small", "", `${figure(graph.exceptions[node], "count")} threw`));
    if (node !== focus) name.appendChild(element("span", "zoom")).dataset.action = this.action;
    const share = element("td", "figure share", percent(this.view.share(node)));
    share.style.setProperty("--share", percent(this.view.share(node)));
    const row = element(
      "tr",
      "",
      name,
      share,
      ...columns.map(([, cell], at) => element("td", this.#classOf(at), cell(node))),
    );
    row.tabIndex = node === this.#current ? 0 : -1;
    row.setAttribute("aria-level", String(level + 1));
    if (graph.end[node] > node + 1) row.setAttribute("aria-expanded", String(this.#isOpen(node)));
    return row;
  }
}
