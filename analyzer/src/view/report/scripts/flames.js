// The flame graph, with callees under their callers. Only what is wide enough to see is drawn.

import { Colours } from "./colours.js";
import { onKeys } from "./dom.js";
import { splitPackage } from "./units.js";

/** @import { View } from "./view.js" */
/** @typedef {{ node: number, left: number, width: number }} Box */

const ROW_HEIGHT = 20;
const NARROWEST_BOX = 1;
const NARROWEST_LABEL = 28;
/** Deeper calls come into sight by zooming. */
const MOST_LEVELS = 80;
const MOST_CALLERS = 6;

export class Flames {
  /** @type {Box[][]} */
  #rows = [];
  #selected = 0;

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {View} view
   * @param {(node: number) => void} zoom
   * @param {(node: number) => void} point Tells the reader of a node.
   */
  constructor(canvas, view, zoom, point) {
    this.canvas = canvas;
    this.view = view;
    this.point = point;
    canvas.addEventListener("mousemove", (event) => {
      const node = this.#nodeAt(event);
      canvas.style.cursor = node === undefined ? "" : "pointer";
      canvas.title = node === undefined ? "" : `${this.view.name(node)}\n${this.view.describe(node)}`;
      point(node ?? this.#selected);
    });
    canvas.addEventListener("mouseleave", () => point(this.#selected));
    // After a zoom the frame is among the first rows, which may be far above the window.
    const zoomTo = (/** @type {number} */ node) => {
      zoom(node);
      this.#reveal();
    };
    canvas.addEventListener("click", (event) => {
      const node = this.#nodeAt(event);
      if (node !== undefined) zoomTo(node);
    });
    for (const kind of ["focus", "blur"]) canvas.addEventListener(kind, () => this.#paint());
    const parent = (/** @type {number} */ node) => this.view.parent(node);
    onKeys(canvas, {
      ArrowLeft: () => this.#select(this.#beside(-1)),
      ArrowRight: () => this.#select(this.#beside(1)),
      ArrowUp: () => this.#select(parent(this.#selected)),
      ArrowDown: () =>
        this.#select(this.#rows[this.#row() + 1]?.find((box) => parent(box.node) === this.#selected)?.node),
      Enter: () => zoomTo(this.#selected),
      Escape: () => zoomTo(this.view.outer()),
      Home: () => zoomTo(0),
    });
    new ResizeObserver(() => requestAnimationFrame(() => this.draw())).observe(canvas);
  }

  /** @param {View} view */
  show(view) {
    this.view = view;
    this.#selected = view.focus;
    this.draw();
    this.point(this.#selected);
  }

  draw() {
    const { view } = this;
    const { focus } = view;
    const width = this.canvas.clientWidth;
    if (width === 0) return;
    this.#rows = [];
    for (let node = focus; node > 0 && this.#rows.length < MOST_CALLERS; node = view.parent(node)) {
      this.#rows.unshift([{ node: view.parent(node), left: 0, width }]);
    }
    for (let row = [{ node: focus, left: 0, width }]; row.length > 0 && this.#rows.length < MOST_LEVELS; ) {
      this.#rows.push(row);
      row = row.flatMap((box) => this.#callees(box, width));
    }
    this.#paint();
  }

  /**
   * @param {Box} caller
   * @param {number} whole
   */
  #callees(caller, whole) {
    const boxes = [];
    let { left } = caller;
    for (const node of this.view.children(caller.node)) {
      const width = this.view.share(node) * whole;
      if (width < NARROWEST_BOX) break;
      boxes.push({ node, left, width });
      left += width;
    }
    return boxes;
  }

  #paint() {
    const { canvas, view } = this;
    const height = this.#rows.length * ROW_HEIGHT;
    canvas.style.height = `${height}px`;
    canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    const pen = canvas.getContext("2d");
    if (!pen) return;
    const colours = new Colours(canvas);
    pen.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(pen, { font: colours.font, textBaseline: "middle", strokeStyle: colours.ink, lineWidth: 2 });
    this.#rows.forEach((row, level) => {
      const top = level * ROW_HEIGHT;
      for (const { node, left, width } of row) {
        pen.fillStyle = colours.of(view, node);
        pen.fillRect(left, top, width > 2 ? width - 1 : width, ROW_HEIGHT - 1);
        if (node === this.#selected && canvas.matches(":focus-visible")) {
          pen.strokeRect(left + 1, top + 1, width - 3, ROW_HEIGHT - 3);
        }
        if (width < NARROWEST_LABEL) continue;
        pen.fillStyle = colours.ink;
        pen.fillText(fitLabel(pen, view.name(node), width - 9), left + 4, top + ROW_HEIGHT / 2);
      }
    });
  }

  /** @param {MouseEvent} event */
  #nodeAt({ offsetX, offsetY }) {
    const row = this.#rows[Math.floor(offsetY / ROW_HEIGHT)];
    return row?.find(({ left, width }) => left <= offsetX && offsetX < left + width)?.node;
  }

  /** @param {number} node */
  #row(node = this.#selected) {
    return this.#rows.findIndex((row) => row.some((box) => box.node === node));
  }

  /** @param {number} step */
  #beside(step) {
    const row = this.#rows[this.#row()] ?? [];
    return row[row.findIndex((box) => box.node === this.#selected) + step]?.node;
  }

  /** @param {number | undefined} node */
  #select(node) {
    if (node === undefined || this.#row(node) < 0) return;
    this.#selected = node;
    this.#paint();
    this.point(node);
    this.#reveal();
  }

  /** Scrolls until the selected frame is in sight, with some room around it. */
  #reveal() {
    const top = this.canvas.getBoundingClientRect().top + this.#row() * ROW_HEIGHT;
    const room = Math.min(innerHeight / 3, 12 * ROW_HEIGHT);
    if (top < 0) scrollBy(0, top - room);
    else if (top > innerHeight - room) scrollBy(0, top - innerHeight + room);
  }
}

/**
 * To fit, a method loses its package, then its class, then its end.
 * @param {CanvasRenderingContext2D} pen
 * @param {string} name
 * @param {number} room
 */
function fitLabel(pen, name, room) {
  const fits = (/** @type {string} */ text) => pen.measureText(text).width <= room;
  const [prefix, short] = splitPackage(name);
  if (fits(short)) return short;
  const own = prefix ? short.slice(short.indexOf("::") + 2) : short;
  if (fits(own)) return own;
  let length = Math.floor((own.length * room) / pen.measureText(own).width);
  while (length > 0 && !fits(`${own.slice(0, length)}…`)) length--;
  return `${own.slice(0, length)}…`;
}
