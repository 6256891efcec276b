// Draws the heat map, and lets the reader choose a part of it by dragging or by the keyboard.

import { address, offerTransactions } from "./address.js";
import { contrasts } from "./contrast.js";
import { element, find } from "./dom.js";
import { figure } from "./units.js";

/** @import { Recording } from "./recording.js" */
/** @import { Area, HeatMap } from "./selection.js" */
/** @typedef {{ column: number, row: number }} Spot */

/** @type {Record<string, [number, number]>} In columns and rows. */
const MOVES = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, 1],
  ArrowDown: [0, -1],
  Home: [-Infinity, 0],
  End: [Infinity, 0],
  PageUp: [0, Infinity],
  PageDown: [0, -Infinity],
};
/** One request is as easy to see as this share of the fullest cell's colour. */
const FAINTEST = 0.3;

/**
 * @param {Spot} a
 * @param {Spot} b
 * @returns {Area}
 */
function areaBetween(a, b) {
  const span = (/** @type {keyof Spot} */ side) => [Math.min(a[side], b[side]), Math.max(a[side], b[side]) + 1];
  return { columns: span("column"), rows: span("row") };
}

export class Heat {
  /** @type {Spot | null} Where the selection that is being made began. */
  #from = null;
  #isDragging = false;
  /** What the comparison was made from. */
  #compared = "";

  /**
   * @param {Element} root
   * @param {Recording} recording
   * @param {HeatMap} map
   */
  constructor(root, recording, map) {
    this.root = root;
    this.recording = recording;
    this.map = map;
    this.canvas = find(root, "canvas", HTMLCanvasElement);
    this.frames = [...root.querySelectorAll(".area")].map((area) => area.appendChild(element("span", "chosen")));
    this.cursor = this.canvas.parentElement?.appendChild(element("span", "cursor"));
    const { cells, slowest } = map.packed;
    const worst = map.all.reduce((a, b) => (slowest.wall[b] > slowest.wall[a] ? b : a));
    /** Where the keyboard is. */
    this.spot = { column: cells.column[worst], row: cells.row[worst] };

    this.frames.forEach((frame, index) => {
      if (frame.parentElement) this.#listenToPointer(frame.parentElement, index > 0);
    });
    this.canvas.addEventListener("keydown", (event) => this.#press(event));
    this.canvas.addEventListener("focus", () => this.#point(this.spot));
    for (const button of root.querySelectorAll("button")) {
      button.addEventListener("click", () => {
        const { columns, rows } = map.packed;
        const row = map.rowOfSlowest(map.cells(null, address.get("transaction")), Number(button.value));
        recording.choose(button.name === "clear" ? null : { columns, rows: [Math.max(row, rows[0]), rows[1]] });
      });
    }
    const names = recording.whole.transactions().filter((name) => map.graph.transactionNamed(name) > 0);
    offerTransactions(find(root, "[name=transaction]", HTMLSelectElement), names);
    document.addEventListener("theme", () => this.#paint());
    root.removeAttribute("aria-busy");
    address.watch(() => this.#show());
  }

  #show() {
    if (!this.root.checkVisibility()) return;
    const area = this.recording.area();
    this.#paint();
    this.#frame(area);
    find(this.root, "[name=clear]", HTMLButtonElement).disabled = !area;
    const wanted = JSON.stringify([area, address.get("transaction")]);
    if (wanted === this.#compared) return;
    this.#compared = wanted;
    find(this.root, ".contrast", HTMLElement).replaceChildren(...contrasts(this.map, area));
  }

  /** One pixel for each cell, which the style sheet stretches. */
  #paint() {
    const { canvas, map } = this;
    const { columns, rows, cells } = map.packed;
    const [width, height] = [columns[1] - columns[0], rows[1] - rows[0]];
    const counts = new Float64Array(width * height);
    for (const cell of map.cells(null, address.get("transaction"))) {
      counts[(rows[1] - 1 - cells.row[cell]) * width + cells.column[cell] - columns[0]] += cells.requests[cell];
    }
    const most = counts.reduce((a, b) => Math.max(a, b), 2);
    Object.assign(canvas, { width, height });
    const pen = canvas.getContext("2d");
    if (!pen) return;
    pen.fillStyle = getComputedStyle(canvas).getPropertyValue("--heat");
    counts.forEach((count, at) => {
      if (count === 0) return;
      pen.globalAlpha = FAINTEST + ((1 - FAINTEST) * Math.log(count)) / Math.log(most);
      pen.fillRect(at % width, Math.floor(at / width), 1, 1);
    });
  }

  /**
   * @param {HTMLElement | undefined} mark
   * @param {Area} area
   */
  #place(mark, area) {
    const [[left, right], [bottom, top]] = /** @type {const} */ (["columns", "rows"]).map((side) => {
      const [low, high] = this.map.packed[side];
      return area[side].map((at) => Math.min(Math.max((at - low) / (high - low), 0), 1) * 100);
    });
    mark?.style.setProperty("inset", `${100 - top}% ${100 - right}% ${bottom}% ${left}%`);
  }

  /** @param {Area | null} area */
  #frame(area) {
    this.frames.forEach((frame, index) => {
      frame.hidden = !area || (index > 0 && String(area.columns) === String(this.map.packed.columns));
      if (area) this.#place(frame, index > 0 ? { ...area, rows: this.map.packed.rows } : area);
    });
  }

  /**
   * @param {Spot} spot
   * @param {Area} area
   */
  #point(spot, area = areaBetween(spot, spot)) {
    this.#place(this.cursor, areaBetween(spot, spot));
    const { map, recording } = this;
    const mean = (/** @type {number[]} */ cells) => map.sum(cells, "wall") / map.sum(cells, "requests");
    const wall = mean(map.cells(area, address.get("transaction")));
    const text = `${recording.describe(area)}${wall > 0 ? `: ${figure(wall, "time")} on average` : ""}`;
    find(this.root, ".pointed", HTMLElement).textContent = text;
  }

  /**
   * @param {number} column
   * @param {number} row
   * @returns {Spot}
   */
  #nearest(column, row) {
    const { columns, rows } = this.map.packed;
    const within = (/** @type {number} */ at, /** @type {number[]} */ [low, high]) =>
      Math.min(Math.max(at, low), high - 1);
    return { column: within(Math.floor(column), columns), row: within(Math.floor(row), rows) };
  }

  /**
   * @param {HTMLElement} surface
   * @param {boolean} isStrip It chooses only a time.
   */
  #listenToPointer(surface, isStrip) {
    const { columns, rows } = this.map.packed;
    const spotOf = (/** @type {PointerEvent} */ { clientX, clientY }) => {
      const { left, bottom, width, height } = surface.getBoundingClientRect();
      const column = columns[0] + ((clientX - left) / width) * (columns[1] - columns[0]);
      return this.#nearest(column, rows[0] + ((bottom - clientY) / height) * (rows[1] - rows[0]));
    };
    const areaTo = (/** @type {Spot} */ spot) => {
      const area = areaBetween((this.#isDragging && this.#from) || spot, spot);
      return isStrip ? { ...area, rows } : area;
    };
    surface.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      surface.setPointerCapture(event.pointerId);
      this.#from = spotOf(event);
      this.#isDragging = true;
    });
    surface.addEventListener("pointermove", (event) => {
      const spot = spotOf(event);
      this.#point(spot, areaTo(spot));
      if (this.#isDragging) this.#frame(areaTo(spot));
    });
    surface.addEventListener("pointerup", (event) => {
      if (!this.#isDragging) return;
      this.spot = spotOf(event);
      const area = areaTo(this.spot);
      const isEmpty = this.map.cells(area, address.get("transaction")).length === 0;
      this.recording.choose(isEmpty ? null : area);
    });
    surface.addEventListener("lostpointercapture", () => {
      this.#from = null;
      this.#isDragging = false;
      this.#frame(this.recording.area());
    });
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const { key, shiftKey } = event;
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (Object.hasOwn(MOVES, key)) {
      const step = this.#from ? "replace" : "push";
      this.#from = shiftKey ? (this.#from ?? this.spot) : null;
      this.spot = this.#nearest(this.spot.column + MOVES[key][0], this.spot.row + MOVES[key][1]);
      this.#point(this.spot);
      if (this.#from) this.recording.choose(areaBetween(this.#from, this.spot), step);
    } else if (key === "Enter" || key === " " || key === "Escape") {
      this.#from = null;
      this.recording.choose(key === "Escape" ? null : areaBetween(this.spot, this.spot));
    } else {
      return;
    }
    event.preventDefault();
  }
}
