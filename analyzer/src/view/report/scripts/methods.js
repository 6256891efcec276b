// The table of methods over all requests, and the callers and callees of the one that is chosen.

import { address, offerSearch, offerTransactions } from "./address.js";
import { element, find, linkTo, tableOf } from "./dom.js";
import { relativesOf } from "./relatives.js";
import { sumOf } from "./selection.js";
import { TreeTable } from "./tree.js";
import { figure, percent, splitPackage } from "./units.js";
import { View } from "./view.js";

/** @import { Column } from "./dom.js" */
/** @import { Graph } from "./graph.js" */
/** @import { Recording } from "./recording.js" */

/** @typedef {"self CPU" | "CPU" | "self wall" | "wall" | "calls"} Measure */

/**
 * The totals of a recursive method are those of its outermost calls.
 * @typedef {object} MethodSums
 * @property {string} name
 * @property {string} library
 * @property {Record<Measure, number>} sums
 * @property {number[]} outermost
 * @property {boolean} isEstimate
 * @property {boolean} isSampled Some of its time is from stack samples.
 */

/** @type {Measure[]} */
const MEASURES = ["self CPU", "CPU", "self wall", "wall", "calls"];
const FIRST_METHODS = 40;
const FIRST_RELATIVES = 14;
const NAMED_TRANSACTIONS = 4;

/**
 * @param {Graph} graph
 * @param {number} top
 */
function sumMethods(graph, top) {
  const [cpu, wall] = [0, 1].map((metric) => new View(graph, metric, false).after);
  /** @type {Map<number, MethodSums>} */
  const methods = new Map();
  for (let node = top + 1; node < graph.end[top]; node++) {
    if (graph.depth[node] === 1) continue;
    const method = methods.get(graph.packed.name[node - 1]) ?? {
      name: graph.name(node),
      library: graph.library(node),
      sums: { "self CPU": 0, CPU: 0, "self wall": 0, wall: 0, calls: 0 },
      outermost: [],
      isEstimate: false,
      isSampled: false,
    };
    methods.set(graph.packed.name[node - 1], method);
    const { sums, outermost } = method;
    sums["self CPU"] += cpu.own[node];
    sums["self wall"] += wall.own[node];
    sums.calls += graph.calls[node];
    method.isEstimate ||= graph.packed.estimate[node - 1] > 0 && graph.calls[node] > 0;
    method.isSampled ||= graph.estimate[node] > 0;
    if (node < graph.end[outermost.at(-1) ?? -1]) continue;
    sums.CPU += cpu.total[node];
    sums.wall += wall.total[node];
    outermost.push(node);
  }
  return { graph, top, methods: [...methods.values()], sums: [cpu, wall] };
}

/**
 * @param {MethodSums} method
 * @param {Measure} measure
 */
function measured({ sums, isEstimate, isSampled }, measure) {
  if (measure === "calls") return sums.calls > 0 ? (isEstimate ? "≈" : "") + figure(sums.calls, "count") : "-";
  return (isSampled && sums[measure] >= 0.5 ? "≈" : "") + figure(sums[measure], "time");
}

/**
 * The transactions that have most of a method's time, each with its share.
 * @param {Graph} graph
 * @param {MethodSums} method
 * @param {import("./graph.js").Sums} sums
 */
function transactionsOf(graph, { outermost }, { total }) {
  const timeOf = (/** @type {number[]} */ nodes) => sumOf(nodes, (node) => total[node]);
  const groups = [...Map.groupBy(outermost, (node) => graph.transaction[node])].filter(
    ([, nodes]) => timeOf(nodes) > 0,
  );
  groups.sort((a, b) => timeOf(b[1]) - timeOf(a[1]));
  return groups
    .slice(0, NAMED_TRANSACTIONS)
    .flatMap(([top, nodes], at) => [
      `${at ? ", " : ""}${percent(timeOf(nodes) / timeOf(outermost))} in `,
      linkTo(
        address.link("methods", { transaction: graph.name(top), zoom: null }),
        element("code", "", graph.name(top)),
      ),
    ]);
}

/**
 * A method without its package, which leads to its callers and callees.
 * @param {string} name
 */
export function methodLink(name) {
  const code = Object.assign(element("code", "", splitPackage(name)[1]), { title: name });
  return linkTo(address.link("methods", { method: name }), code);
}

export class Methods {
  /** @type {ReturnType<typeof sumMethods> | null} */
  #summed = null;
  #limit = FIRST_METHODS;
  /** What the callers and callees were made from. */
  #chosen = { method: /** @type {MethodSums | undefined} */ (undefined), metric: 0 };

  /**
   * @param {Element} root
   * @param {Recording} recording
   */
  constructor(root, recording) {
    this.root = root;
    this.recording = recording;
    this.more = find(root, "[name=more]", HTMLButtonElement);
    this.panel = find(root, ".chosen", HTMLElement);
    this.trees = [".callers", ".callees"].map((selector) => {
      /** @type {TreeTable} */
      const tree = new TreeTable(
        find(root, selector, HTMLElement),
        new View(recording.whole, 0, false),
        (view) => [[view.metric.label, (node) => view.amount(node, "total")]],
        (node) => {
          const { graph, metric } = tree.view;
          const name = graph.name(node);
          if (tree.view.isFolded(node)) {
            const opened = new View(graph, graph.packed.metrics.indexOf(metric), false).arrange(1, "", true, node);
            return tree.show(opened, node);
          }
          if (this.#summed?.methods.some((it) => it.name === name)) address.change({ method: name });
        },
        { rows: FIRST_RELATIVES, action: "open" },
      );
      return tree;
    });
    this.more.addEventListener("click", () => {
      this.#limit *= 4;
      this.#show();
    });
    offerTransactions(find(root, "[name=transaction]", HTMLSelectElement), recording.whole.transactions());
    offerSearch(find(root, "[name=filter]", HTMLInputElement), "filter");
    root.removeAttribute("aria-busy");
    address.watch(() => this.#show());
  }

  #show() {
    if (!this.root.checkVisibility()) return;
    const graph = this.recording.part() ?? this.recording.whole;
    const top = graph.transactionNamed(address.get("transaction"));
    if (this.#summed?.graph !== graph || this.#summed.top !== top) this.#summed = sumMethods(graph, top);
    const order = MEASURES.find((it) => it === address.get("sort")) ?? MEASURES[0];
    this.#rank(this.#summed, order);
    this.#describe(this.#summed, Number(order.endsWith("wall")));
  }

  /**
   * @param {ReturnType<typeof sumMethods>} summed
   * @param {Measure} order
   */
  #rank({ methods, sums, top }, order) {
    const text = address.get("filter").trim().toLowerCase();
    const found = methods.filter(
      (it) => it.name.toLowerCase().includes(text) || it.library.toLowerCase().includes(text),
    );
    found.sort((a, b) => b.sums[order] - a.sums[order] || a.name.localeCompare(b.name));
    const hasCounts = methods.some((it) => it.sums.calls > 0);
    const whole = order === "calls" ? 0 : sums[Number(order.endsWith("wall"))].width[top];
    /** @type {Column<MethodSums>[]} */
    const columns = [["method", "name", (it) => methodLink(it.name)]];
    if (methods.some((it) => it.library)) columns.push(["library", "label extra aside", (it) => it.library]);
    columns.push(["share", "figure share", (it) => (whole > 0 ? percent(it.sums[order] / whole) : "-")]);
    for (const measure of MEASURES.filter((it) => it !== "calls" || hasCounts)) {
      columns.push([measure, "figure", (it) => measured(it, measure)]);
    }
    const table = tableOf(found.slice(0, this.#limit), columns);
    for (const cell of table.querySelectorAll("td")) {
      if (cell.matches(".share")) cell.style.setProperty("--share", cell.textContent);
    }
    const ranking = find(this.root, ".ranking", HTMLElement);
    const pressed = ranking.querySelector("button:focus")?.textContent;
    ranking.replaceChildren(table);
    for (const heading of table.querySelectorAll("th")) {
      const measure = MEASURES.find((it) => it === heading.textContent);
      if (!measure) continue;
      const button = element("button", "", measure);
      button.addEventListener("click", () => address.change({ sort: measure }));
      heading.replaceChildren(button);
      if (measure === order) heading.setAttribute("aria-sort", "descending");
      if (measure === pressed) button.focus();
    }
    this.more.hidden = found.length <= this.#limit;
    const count = `${figure(found.length, "count")} method${found.length === 1 ? "" : "s"}`;
    find(this.root, ".count", HTMLElement).textContent = `${count}, by ${order}. Times are totals.`;
  }

  /**
   * @param {ReturnType<typeof sumMethods>} summed
   * @param {number} metric
   */
  #describe({ graph, methods, sums }, metric) {
    const name = address.get("method");
    const method = methods.find((it) => it.name === name);
    this.panel.hidden = !name;
    find(this.panel, ".relatives", HTMLElement).hidden = !method;
    const facts = method
      ? MEASURES.map((it) => `${it} ${measured(method, it)}`).filter((it) => !it.endsWith(" -"))
      : [];
    const other = ["wall", "CPU"][metric];
    const links = [
      linkTo(
        address.link("calls", { search: name, zoom: null, metric: graph.packed.metrics[metric].label }),
        "Show in the flame graph",
      ),
      linkTo(address.link("methods", { sort: `self ${other}` }), `By ${other} time`),
      linkTo(address.link("methods", { method: null }), "Close"),
    ];
    find(this.panel, ".about", HTMLElement).replaceChildren(
      element("h4", "", element("code", "", name), element("small", "", method?.library ?? "")),
      element("p", "", method ? facts.join(" · ") : "No call of it was seen in these requests."),
      element("p", "", ...(method ? transactionsOf(graph, method, sums[metric]) : [])),
      element("p", "actions", ...links.slice(method ? 0 : 2)),
    );
    if (method === this.#chosen.method && metric === this.#chosen.metric) return;
    this.#chosen = { method, metric };
    if (!method) return;
    relativesOf(graph, method.outermost, sums).forEach((relatives, index) => {
      this.trees[index].show(new View(relatives, metric, false).arrange(1, "", address.get("frames") !== "all"));
    });
    this.panel.focus({ preventScroll: true });
    if (this.panel.getBoundingClientRect().top < 0) scrollTo(0, 0);
  }
}
