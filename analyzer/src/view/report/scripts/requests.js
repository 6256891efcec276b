// Narrows the slow requests to those that are chosen on the heat map, and says so in each section.

import { address } from "./address.js";
import { element, linkTo, tableOf } from "./dom.js";
import { isWithin } from "./selection.js";
import { figure } from "./units.js";

/** @import { Column } from "./dom.js" */
/** @import { Recording } from "./recording.js" */
/** @import { Area, HeatMap } from "./selection.js" */

/** By section. */
const MOST_SLOWEST = { time: 5, slow: 20 };

/**
 * @param {HeatMap} map
 * @param {Area | null} area
 * @param {number} count
 */
function slowestOf(map, area, count) {
  const { slowest, cells, traces } = map.packed;
  const rows = map.cells(area, address.get("transaction")).sort((a, b) => slowest.wall[b] - slowest.wall[a]);
  if (rows.length === 0) return [];
  const cause = (/** @type {number} */ cell) => {
    const [trace, id] = [slowest.trace[cell], slowest.id[cell]];
    const explained = document.querySelector(`[data-request="${trace}:${id}"]`);
    if (explained) return linkTo(address.link(explained.id), `request ${id}`);
    return slowest.mostly[cell]
      ? element("code", "", `tracecast why ${traces[trace]} ${id}`)
      : `request ${id} kept no calls`;
  };
  /** @type {Column<number>[]} */
  const columns = [
    ["wall", "figure", (cell) => figure(slowest.wall[cell], "time")],
    ["transaction", "name", (cell) => element("code", "", map.graph.name(cells.transaction[cell]))],
    ["at", "figure extra", (cell) => slowest.at[cell]],
    ["mostly", "label extra", (cell) => slowest.mostly[cell] || "-"],
    ["status", "label extra", (cell) => slowest.outcome[cell] || "-"],
    ["its cause", "name", cause],
  ];
  return [
    element("h3", "", area ? "The slowest of the chosen requests" : "The slowest requests"),
    tableOf(rows.slice(0, count), columns),
    element("p", "note", "Of a transaction's requests in one cell of the heat map, only the slowest is listed."),
  ];
}

/**
 * @param {Recording} recording
 * @param {HeatMap} map
 */
export function narrowRequests(recording, map) {
  const [area, transaction] = [recording.area(), address.get("transaction")];
  for (const banner of document.querySelectorAll("p")) {
    if (!banner.matches(".narrowed")) continue;
    const id = banner.closest("section")?.id ?? "";
    const chosen = area ?? (id === "slow" && transaction ? map.packed : null);
    banner.hidden = !chosen;
    if (!chosen) continue;
    const sections = Object.entries({ time: "Heat map", calls: "Calls", methods: "Methods", slow: "Slow requests" });
    const links = sections
      .filter(([other]) => other !== id)
      .map(([other, title]) => linkTo(address.link(other), title));
    const all = linkTo(address.link(id, { time: null, wall: null, zoom: null, transaction: null }), "Show all");
    banner.replaceChildren(
      element("b", "", `${recording.describe(chosen)}.`),
      element("span", "actions", ...links, all),
    );
  }
  const isNarrowed = area !== null || transaction !== "";
  for (const it of document.querySelectorAll("details")) {
    if (!it.dataset.request) continue;
    const isChosen = isWithin(area, Number(it.dataset.column), Number(it.dataset.row));
    it.hidden =
      it.id !== address.anchor && (!isChosen || (transaction !== "" && it.dataset.transaction !== transaction));
  }
  document.querySelector("#slow .whole")?.toggleAttribute("hidden", isNarrowed);
  for (const [id, count] of Object.entries(MOST_SLOWEST)) {
    const list = document.querySelector(`#${id} .slowest`);
    if (list?.checkVisibility())
      list.replaceChildren(...(isNarrowed || id === "time" ? slowestOf(map, area, count) : []));
  }
}
