// Sorts a table by the column whose heading is pressed.

import { element } from "./dom.js";
import { parseFigure } from "./units.js";

/** @param {HTMLTableElement} table */
export function makeSortable(table) {
  const headings = [...table.querySelectorAll("th")];
  const [body] = table.tBodies;
  if (body.rows.length < 2) return;
  for (const heading of headings.filter((it) => it.textContent)) {
    const button = element("button", "", ...heading.childNodes);
    heading.append(button);
    button.addEventListener("click", () => {
      const isFigure = heading.matches(".figure");
      const was = heading.getAttribute("aria-sort");
      const descends = was ? was === "ascending" : isFigure;
      for (const other of headings) other.removeAttribute("aria-sort");
      heading.setAttribute("aria-sort", descends ? "descending" : "ascending");
      const rows = [...body.rows].map((row) => ({ row, text: row.cells[heading.cellIndex]?.textContent ?? "" }));
      rows.sort((a, b) => {
        const order = isFigure ? parseFigure(a.text) - parseFigure(b.text) : a.text.localeCompare(b.text);
        return descends ? -order : order;
      });
      body.append(...rows.map(({ row }) => row));
    });
  }
}
