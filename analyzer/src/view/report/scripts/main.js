// Brings the page to life. Without this it is one long document that lacks only the tree of calls.

import { explore } from "./explorer.js";
import { navigate, offerThemes } from "./navigation.js";
import { makeSortable } from "./sorting.js";

offerThemes();
navigate();
for (const table of document.querySelectorAll("table")) {
  if (!table.matches(".tree")) makeSortable(table);
}
await Promise.all([...document.querySelectorAll(".explorer")].map(explore));
