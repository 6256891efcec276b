// Shows one section at a time, by the address's fragment, and switches the theme.

import { find } from "./dom.js";

function showSection() {
  const target = document.getElementById(location.hash.slice(1));
  const chosen = target?.closest("section") ?? find(document, "section", HTMLElement);
  for (const section of document.querySelectorAll("section")) section.classList.toggle("away", section !== chosen);
  for (const link of document.querySelectorAll("nav a")) {
    link.setAttribute("aria-current", String(link.getAttribute("href") === `#${chosen.id}`));
  }
  if (target instanceof HTMLDetailsElement) target.open = true;
  if (target && target !== chosen) target.scrollIntoView();
  else scrollTo(0, 0);
}

export function navigate() {
  addEventListener("hashchange", showSection);
  showSection();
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
