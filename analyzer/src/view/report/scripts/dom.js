// Finds and makes elements. Text only ever enters the page as text.

/**
 * @template {Element} T
 * @param {ParentNode} within
 * @param {string} selector
 * @param {new () => T} kind
 * @returns {T}
 */
export function find(within, selector, kind) {
  const found = within.querySelector(selector);
  if (!(found instanceof kind)) throw new Error(`the page has no ${selector}`);
  return found;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/**
 * Runs the action for a key, unless the key is part of one of the browser's shortcuts.
 * @param {HTMLElement} target
 * @param {Record<string, () => void>} actions
 */
export function onKeys(target, actions) {
  target.addEventListener("keydown", (event) => {
    const action = actions[event.key];
    if (!action || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    action();
  });
}

/**
 * @param {string} href
 * @param {...(Node | string)} children
 */
export function linkTo(href, ...children) {
  return Object.assign(element("a", "", ...children), { href });
}

/**
 * @template Row
 * @typedef {[heading: string, className: string, cell: (row: Row) => Node | string]} Column
 */

/**
 * @template Row
 * @param {Row[]} rows
 * @param {Column<Row>[]} columns
 */
export function tableOf(rows, columns) {
  const headings = columns.map(([heading, className]) => element("th", className, heading));
  const cells = (/** @type {Row} */ row) => columns.map(([, className, cell]) => element("td", className, cell(row)));
  const body = element("tbody", "", ...rows.map((row) => element("tr", "", ...cells(row))));
  return element("div", "scrolls", element("table", "", element("thead", "", element("tr", "", ...headings)), body));
}

/**
 * The data that `packed` in `graph.rs` put among an element's children, if there is any.
 * @param {Element} within
 */
export async function unpack(within) {
  const text = atob(within.querySelector(":scope > script")?.textContent ?? "");
  if (!text) return null;
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}
