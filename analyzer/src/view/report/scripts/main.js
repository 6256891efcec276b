// Brings the page to life. Without this it is one long document that lacks the trees of calls and
// the heat map.

import { address } from "./address.js";
import { find, unpack } from "./dom.js";
import { explore } from "./explorer.js";
import { Graph } from "./graph.js";
import { Heat } from "./heat.js";
import { Methods } from "./methods.js";
import { navigate, offerPrinting, offerThemes } from "./navigation.js";
import { Recording } from "./recording.js";
import { narrowRequests } from "./requests.js";
import { HeatMap } from "./selection.js";
import { makeSortable } from "./sorting.js";

async function showRequests() {
  const roots = ["#calls .explorer", ".heat", ".methods"].map((selector) => document.querySelector(selector));
  const [explorer, heat, methods] = roots;
  const [calls, cells, stacks] = await Promise.all(roots.map((root) => root && unpack(root)));
  if (!explorer) return;
  const map = cells ? new HeatMap(cells) : null;
  const recording = new Recording(new Graph(calls), map);
  if (heat && map) {
    // The one flame graph stands under the heat map while only that section is shown.
    const [home, guest] = [find(document, "#calls .home", Element), find(heat, ".guest", Element)];
    address.watch(() => {
      const host = document.querySelector("#time:not(.away) ~ #calls.away") ? guest : home;
      if (explorer.parentElement !== host) host.append(explorer);
    });
    new Heat(heat, recording, map);
    address.watch(() => narrowRequests(recording, map));
  }
  explore(explorer, recording, "");
  if (methods) new Methods(methods, stacks ? new Recording(new Graph(stacks), map) : recording);
}

async function showAllocations() {
  const explorer = document.querySelector("#memory .explorer");
  if (explorer) explore(explorer, new Recording(new Graph(await unpack(explorer)), null), "memory-");
}

offerThemes();
navigate();
offerPrinting();
for (const table of document.querySelectorAll("table")) {
  if (!table.matches(".tree")) makeSortable(table);
}
await Promise.all([showRequests(), showAllocations()]);
