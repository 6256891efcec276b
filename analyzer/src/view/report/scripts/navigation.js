// Shows one section at a time, by the address, switches the theme, and lays all out for printing.

import { address } from "./address.js";
import { find } from "./dom.js";

let isPrinting = false;

export function navigate() {
  /** @type {string | null} */
  let last = null;
  address.watch(() => {
    const target = document.getElementById(address.anchor);
    const chosen = target?.closest("section") ?? find(document, "section", HTMLElement);
    for (const section of document.querySelectorAll("section")) {
      section.classList.toggle("away", section !== chosen && !isPrinting);
    }
    for (const link of document.querySelectorAll("nav a")) {
      const [id] = link.getAttribute("href")?.slice(1).split("?") ?? [];
      link.setAttribute("href", address.link(id));
      link.setAttribute("aria-current", String(id === chosen.id));
    }
    if (address.anchor === last) return;
    if (target instanceof HTMLDetailsElement) target.open = true;
    // The link that led here is out of sight, so the keyboard goes on from what it led to.
    const heading = (target ?? chosen).querySelector("summary, h2") ?? target;
    if (last !== null && heading instanceof HTMLElement) heading.focus({ preventScroll: true });
    if (target && target !== chosen) target.scrollIntoView();
    else scrollTo(0, 0);
    last = address.anchor;
  });
}

/** Paper gets every section, with all that is closed opened and all that is drawn, in the light theme. */
export function offerPrinting() {
  addEventListener("beforeprint", () => {
    const closed = [...document.querySelectorAll("details")].filter((it) => !it.open);
    const { dataset } = document.documentElement;
    const { theme } = dataset;
    const lay = (/** @type {boolean} */ isPaper) => {
      isPrinting = isPaper;
      dataset.theme = isPaper ? "light" : theme;
      for (const it of closed) it.open = isPaper;
      address.announce();
    };
    lay(true);
    addEventListener("afterprint", () => lay(false), { once: true });
  });
}

/** The theme is the system's until the button is pressed. Canvases hear of a change by a `theme` event. */
export function offerThemes() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const { dataset } = document.documentElement;
  const choose = (/** @type {boolean} */ isDark) => {
    dataset.theme = isDark ? "dark" : "light";
    button.textContent = isDark ? "Light" : "Dark";
    document.dispatchEvent(new Event("theme"));
  };
  const button = find(document, "#theme", HTMLButtonElement);
  button.hidden = false;
  button.addEventListener("click", () => choose(dataset.theme !== "dark"));
  system.addEventListener("change", () => choose(system.matches));
  choose(system.matches);
}
