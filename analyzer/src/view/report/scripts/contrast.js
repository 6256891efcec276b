// What slow requests do that fast ones of the same transaction do not.

import { address } from "./address.js";
import { element, tableOf } from "./dom.js";
import { APPLICATION, JDK } from "./graph.js";
import { methodLink } from "./methods.js";
import { isWithin, NOT_SAMPLED, sumOf } from "./selection.js";
import { figure } from "./units.js";

/** @import { Column } from "./dom.js" */
/** @import { Area, CellFigure, Costs, HeatMap } from "./selection.js" */

/**
 * The time of one method, with that of the JDK beneath it. Each pair is of a slow and a fast request.
 * @typedef {object} Place
 * @property {string} method
 * @property {string} site
 * @property {number[]} wall
 * @property {number[]} cpu
 * @property {number[]} calls
 * @property {number} samples Of the slow requests.
 * @property {boolean} isEstimate
 */

/** Where nothing is chosen, the slow requests are this share of each transaction's. */
const SLOW_SHARE = 0.05;
const MOST_CONTRASTS = 3;
const MOST_PLACES = 5;
/** A place with less of the difference than this gets no row. */
const LEAST_EXCESS = 0.03;
/** Nor does one that only a single sample tells of. Its time counts as not sampled. */
const LEAST_SAMPLES = 2;
/** Where a thread loses its CPU is chance, so that time is no method's. */
const RUN_QUEUE = "(waiting for a CPU)";

/**
 * For each transaction, its slow and its fast cells: those up to the median's row, but for the chosen.
 * Those come first whose slow requests lose the most time in all.
 * @param {HeatMap} map
 * @param {Area | null} area
 */
function pairsOf(map, area) {
  const { transaction, row, column } = map.packed.cells;
  const groups = Map.groupBy(map.cells(null, address.get("transaction")), (cell) => transaction[cell]);
  const pairs = [...groups].map(([top, cells]) => {
    const median = map.rowOfSlowest(cells, 0.5 + 1e-9);
    const least = Math.max(map.rowOfSlowest(cells, SLOW_SHARE), median + 1);
    const isSlow = (/** @type {number} */ it) => (area ? isWithin(area, column[it], row[it]) : row[it] >= least);
    const others = cells.filter((it) => !isSlow(it));
    const usual = area ? map.rowOfSlowest(others, 0.5 + 1e-9) : median;
    const sides = [cells.filter(isSlow), others.filter((it) => row[it] <= usual)];
    const counts = sides.map((side) => map.sum(side, "requests"));
    const means = (/** @type {CellFigure} */ of) => sides.map((side, at) => map.sum(side, of) / counts[at]);
    const [slow, fast] = means("wall");
    return { top, sides, counts, means, lost: (slow - fast) * counts[0] };
  });
  return pairs.filter((it) => it.lost > 0).sort((a, b) => b.lost - a.lost);
}

/**
 * @param {HeatMap} map
 * @param {number} top
 * @param {Costs[]} costs
 * @param {number[]} counts
 */
function placesOf({ graph }, top, costs, counts) {
  /** @type {Map<string, Place>} */
  const places = new Map();
  const placeOf = (/** @type {string} */ method, site = "") => {
    const key = `${method} ${site}`;
    const none = () => [0, 0];
    const place = places.get(key) ?? {
      method,
      site,
      wall: none(),
      cpu: none(),
      calls: none(),
      samples: 0,
      isEstimate: false,
    };
    places.set(key, place);
    return place;
  };
  // By depth, the innermost node outside the JDK, and the application's innermost method above each.
  const [charged, sites] = [[0], ["", ""]];
  for (let node = top + 1; node < graph.end[top]; node++) {
    const [depth, library] = [graph.depth[node] - 1, graph.library(node)];
    const isCounted = costs.some((it) => it.calls[node] > 0);
    charged[depth] = (library === JDK && !isCounted && charged[depth - 1]) || node;
    sites[depth + 1] = library === APPLICATION || (!library && isCounted) ? graph.name(node) : sites[depth];
    if (!isCounted && costs.every((it) => it.wall[node] === 0)) continue;
    const method = graph.name(charged[depth]);
    const hasSite = method !== NOT_SAMPLED && graph.library(charged[depth]) !== APPLICATION;
    const place = placeOf(method, hasSite ? sites[graph.depth[charged[depth]] - 1] : "");
    place.samples += costs[0].samples[node];
    costs.forEach((it, at) => {
      place.wall[at] += (it.wall[node] - it.queued[node]) / counts[at];
      place.cpu[at] += it.cpu[node] / counts[at];
      place.calls[at] += it.calls[node] / counts[at];
      place.isEstimate ||= it.isEstimate[node] > 0;
    });
  }
  const queued = costs.map((it, at) => sumOf(it.queued, Number) / counts[at]);
  Object.assign(placeOf(RUN_QUEUE), { wall: queued, isEstimate: true });
  const rest = placeOf(NOT_SAMPLED);
  for (const [key, it] of places) {
    if (it === rest || it.calls[0] > 0 || it.samples === 0 || it.samples >= LEAST_SAMPLES) continue;
    for (const part of /** @type {const} */ (["wall", "cpu"])) {
      rest[part] = rest[part].map((time, at) => time + it[part][at]);
    }
    rest.isEstimate = true;
    places.delete(key);
  }
  return [...places.values()];
}

/** @param {number[]} pair */
function excessOf([slow, fast]) {
  return slow - fast;
}

/**
 * @param {HeatMap} map
 * @param {ReturnType<typeof pairsOf>[number]} pair
 */
function contrastOf(map, { top, sides, counts, means }) {
  const time = (/** @type {number} */ value) => figure(value, "time");
  const excess = excessOf(means("wall"));
  const [running, paused] = [excessOf(means("running")), excessOf(means("paused"))];
  /** @type {[number, string][]} */
  const parts = [
    [running, "on the CPU"],
    [paused, "in GC pauses"],
    [excess - running - paused, "waiting"],
  ];
  const told = parts.filter(([more]) => more >= excess * LEAST_EXCESS).sort((a, b) => b[0] - a[0]);
  const [slow, fast] = counts.map((count, at) => {
    const subject = `${figure(count, "count")} ${["slow", "fast"][at]} ${at ? "one" : "request"}${count === 1 ? "" : "s"}`;
    return `${subject} took ${time(means("wall")[at])}`;
  });
  const summary = `On average, ${slow}, and ${fast}. The slow spend ${told.map(([more, how]) => `${time(more)} more ${how}`).join(", and ")}.`;

  const costs = sides.map((side) => map.costs(side));
  const places = placesOf(map, top, costs, counts)
    .filter((it) => excessOf(it.wall) >= excess * LEAST_EXCESS)
    .sort((a, b) => excessOf(b.wall) - excessOf(a.wall))
    .slice(0, MOST_PLACES);
  const about = (/** @type {Place} */ it, /** @type {string} */ text) =>
    it.isEstimate && text !== "0" ? `≈${text}` : text;
  const where = (/** @type {Place} */ { method, site }) =>
    element(
      "span",
      "",
      [NOT_SAMPLED, RUN_QUEUE].includes(method) ? method : methodLink(method),
      ...(site ? [" under ", methodLink(site)] : []),
    );
  /** @type {Column<Place>[]} */
  const columns = [
    ["where", "name", where],
    ["slow", "figure", (it) => about(it, time(it.wall[0]))],
    ["fast", "figure", (it) => about(it, time(it.wall[1]))],
    ["mostly", "label extra", (it) => (excessOf(it.cpu) * 2 >= excessOf(it.wall) ? "on the CPU" : "off the CPU")],
  ];
  if (places.some((it) => it.calls[0] > 0)) {
    const calls = (/** @type {Place} */ it) => it.calls.map((count) => about(it, figure(count, "count"))).join(" / ");
    columns.push(["calls, slow / fast", "figure", (it) => (it.calls[0] > 0 ? calls(it) : "-")]);
  }
  const card = element(
    "div",
    "card",
    element("h4", "", element("code", "", map.graph.name(top))),
    element("p", "", summary),
  );
  if (places.length > 0) card.append(tableOf(places, columns));
  const samples = costs.map((it) => sumOf(it.samples, Number));
  if (samples.some(Boolean)) {
    const unseen = places.some((it) => it.method === NOT_SAMPLED) ? " What fell between them is “not sampled”." : "";
    const [inSlow, inFast] = samples.map((count) => figure(count, "count"));
    card.append(
      element("p", "note", `Stack samples: ${inSlow} in the slow requests, and ${inFast} in the fast.${unseen}`),
    );
  }
  return card;
}

/**
 * @param {HeatMap} map
 * @param {Area | null} area
 */
export function contrasts(map, area) {
  const pairs = pairsOf(map, area).slice(0, MOST_CONTRASTS);
  const slow = area ? "The chosen requests" : `The slowest ${SLOW_SHARE * 100}% or so`;
  const note = pairs.length
    ? `${slow} of a transaction, against the faster half of its others. Times are for one request.`
    : `${slow} are no slower than others of their transactions, or there are no others.`;
  const cards = element("div", "wide", element("div", "cards", ...pairs.map((pair) => contrastOf(map, pair))));
  return [element("h3", "", "What slow requests do that fast ones do not"), element("p", "note", note), cards];
}
