// The trees of the whole recording, or of the part of it that the address chooses.

import { address } from "./address.js";
import { figure } from "./units.js";

/** @import { Graph } from "./graph.js" */
/** @import { Area, HeatMap } from "./selection.js" */

export class Recording {
  /** @type {{ key: string, graph: Graph } | null} */
  #part = null;

  /**
   * @param {Graph} whole
   * @param {HeatMap | null} map
   */
  constructor(whole, map) {
    this.whole = whole;
    this.map = map;
  }

  /**
   * From `time=12-15`, in seconds, and `wall=10-100`, in milliseconds. Either may be missing.
   * @returns {Area | null}
   */
  area() {
    if (!this.map) return null;
    const { start, step, rows_in_decade, columns, rows } = this.map.packed;
    const read = (/** @type {string} */ key, /** @type {(value: number) => number} */ place) => {
      const ends = /^([\d.]+)-([\d.]+)$/.exec(address.get(key))?.slice(1) ?? [];
      const [from, to] = ends.map((end) => Math.round(place(Number(end))));
      return from < to ? [from, to] : null;
    };
    const time = read("time", (seconds) => (seconds * 1e9 - start) / step);
    const wall = read("wall", (millis) => Math.log10(Math.max(millis * 1e6, 1)) * rows_in_decade);
    return time || wall ? { columns: time ?? columns, rows: wall ?? rows } : null;
  }

  /**
   * @param {Area | null} area
   * @param {"push" | "replace"} step
   */
  choose(area, step = "push") {
    const { map } = this;
    const write = (/** @type {"columns" | "rows"} */ side, /** @type {(at: number) => string} */ text) =>
      map && area && String(area[side]) !== String(map.packed[side]) ? area[side].map(text).join("-") : null;
    const plain = (/** @type {number} */ value, /** @type {number} */ maximumSignificantDigits) =>
      value.toLocaleString("en-US", { maximumSignificantDigits, useGrouping: false });
    const time = write("columns", (column) => plain((map?.timeAt(column) ?? 0) / 1e9, 10));
    const wall = write("rows", (row) => plain((map?.wallAt(row) ?? 0) / 1e6, 3));
    address.change({ time, wall, zoom: null }, step);
  }

  /** The tree of the chosen requests, if some are chosen. */
  part() {
    const area = this.area();
    if (!area || !this.map) return null;
    const key = JSON.stringify(area);
    if (this.#part?.key !== key) this.#part = { key, graph: this.map.tree(this.map.cells(area)) };
    return this.#part.graph;
  }

  /**
   * Such as `1,204 requests of buy that started from 3.00 s to 5.00 s and took 10.0 ms to 100 ms`.
   * @param {Area} area
   */
  describe(area) {
    const { map } = this;
    if (!map) return "";
    const transaction = address.get("transaction");
    const count = map.sum(map.cells(area, transaction), "requests");
    const [from, to] = area.columns.map((column) => figure(map.timeAt(column), "time"));
    const [least, most] = area.rows.map((row) => figure(map.wallAt(row), "time"));
    const facts = [];
    if (String(area.columns) !== String(map.packed.columns)) facts.push(`started from ${from} to ${to}`);
    if (area.rows[1] < map.packed.rows[1]) facts.push(`took ${least} to ${most}`);
    else if (area.rows[0] > map.packed.rows[0]) facts.push(`took ${least} or more`);
    const subject = `${figure(count, "count")} request${count === 1 ? "" : "s"}${transaction && ` of ${transaction}`}`;
    return facts.length > 0 ? `${subject} that ${facts.join(" and ")}` : subject;
  }
}
