// The view, which lives in the address so that it can be sent on: `#calls?transaction=buy&zoom=12`.

/** @typedef {Record<string, string | null>} Changes Null, or an empty text, removes a key. */

class Address {
  /** The id of a section, or of something in one. */
  anchor = "";
  #view = new URLSearchParams();
  /** @type {(() => void)[]} */
  #watchers = [];

  constructor() {
    addEventListener("hashchange", () => this.#read());
    this.#read();
  }

  #read() {
    const [anchor, ...view] = location.hash.slice(1).split("?");
    this.anchor = anchor;
    this.#view = new URLSearchParams(view.join("?"));
    this.announce();
  }

  /** @param {string} key */
  get(key) {
    return this.#view.get(key) ?? "";
  }

  /**
   * The present view with some changes, at another anchor.
   * @param {string} anchor
   * @param {Changes} changes
   */
  link(anchor, changes = {}) {
    const view = new URLSearchParams(this.#view);
    for (const [key, value] of Object.entries(changes)) {
      if (value) view.set(key, value);
      else view.delete(key);
    }
    return view.size > 0 ? `#${anchor}?${view}` : `#${anchor}`;
  }

  /**
   * @param {Changes} changes
   * @param {"push" | "replace"} step Whether the browser's Back button undoes it.
   */
  change(changes, step = "push") {
    const link = this.link(this.anchor, changes);
    if (link === location.hash) return;
    history[`${step}State`](null, "", link);
    this.#read();
  }

  /**
   * Runs it now, and after each change.
   * @param {() => void} watcher
   */
  watch(watcher) {
    this.#watchers.push(watcher);
    watcher();
  }

  announce() {
    for (const watcher of this.#watchers) watcher();
  }
}

export const address = new Address();

/**
 * Keeps a list of transactions and the address in step.
 * @param {HTMLSelectElement} select
 * @param {string[]} names
 */
export function offerTransactions(select, names) {
  select.append(new Option("all transactions", ""), ...names.map((name) => new Option(name, name)));
  select.addEventListener("change", () => {
    address.change({ transaction: select.value, zoom: null, "memory-zoom": null });
  });
  address.watch(() => {
    select.selectedIndex = names.indexOf(address.get("transaction")) + 1;
  });
}

/**
 * The same for a search field, which `/` leads to.
 * @param {HTMLInputElement} input
 * @param {string} key
 */
export function offerSearch(input, key) {
  input.addEventListener("input", () => address.change({ [key]: input.value }, "replace"));
  address.watch(() => {
    if (input.value !== address.get(key)) input.value = address.get(key);
  });
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target instanceof HTMLInputElement || !input.checkVisibility()) return;
    event.preventDefault();
    input.select();
  });
}
