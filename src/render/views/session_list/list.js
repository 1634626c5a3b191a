// Sorts and filters the list of sessions. Its state is the query of the page's address.
"use strict";

/**
 * @typedef {{day: string | null, model: string | null, person: string | null, tokens: number, cost: number | null,
 *   unpriced: number}} Part
 * @typedef {{title: string, id: string, agent: string, repo: string | null, person: string | null,
 *   start: number | null, length: number | null, failures: number, tool: Record<string, number>,
 *   failed: Record<string, number>, parts: Part[]}} Facts
 * @typedef {{row: HTMLTableRowElement, file: string, facts: Facts}} ListedSession
 */

const ROWS_AT_ONCE = 200;
/** @type {["day", "model", "person"]} */
const FILTERS_OF_PARTS = ["day", "model", "person"];
/** Each filter with its label, and the values that a session has. @type {[string, string, (facts: Facts) => (string | null)[]][]} */
const FILTERS = [
  ["day", "Any day", (facts) => facts.parts.map((part) => part.day)],
  ["agent", "Any agent", (facts) => [facts.agent]],
  ["model", "Any model", (facts) => facts.parts.map((part) => part.model)],
  ["repo", "Any repository", (facts) => [facts.repo]],
  ["person", "Any person", (facts) => [facts.person, ...facts.parts.map((part) => part.person)]],
  ["tool", "Any tool", (facts) => Object.keys(facts.tool)],
  ["failed", "Failed or not", (facts) => Object.keys(facts.failed)],
];

/** @param {Part[]} parts */
function sumOf(parts) {
  const priced = parts.filter((part) => part.cost !== null);
  return {
    tokens: parts.length ? parts.reduce((sum, part) => sum + part.tokens, 0) : null,
    cost: priced.length ? priced.reduce((sum, part) => sum + (part.cost ?? 0), 0) : null,
    isLowerBound: parts.some((part) => part.unpriced > 0),
  };
}

/** @param {{cost: number | null, isLowerBound: boolean}} sum */
function dollars({ cost, isLowerBound }) {
  if (cost === null) return isLowerBound ? "unpriced" : "–";
  const digits = cost > 0 && cost < 0.00995 ? 4 : 2;
  const amount = cost.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits });
  return `${isLowerBound ? "≥" : ""}$${amount}`;
}

/** Unknown values come last either way. @param {unknown} a @param {unknown} b @param {number} direction */
function compareValues(a, b, direction) {
  if (a === null || b === null) return Number(a === null) - Number(b === null);
  return direction * (typeof a === "string" ? a.localeCompare(String(b)) : Number(b) - Number(a));
}

class SessionList {
  /** @param {HTMLElement} card */
  constructor(card) {
    this.card = card;
    this.body = /** @type {HTMLTableSectionElement} */ (card.querySelector("tbody"));
    this.more = /** @type {HTMLElement} */ (card.querySelector(".more"));
    this.count = document.createElement("output");
    this.query = new URLSearchParams(location.search);
    this.limit = ROWS_AT_ONCE;
    /** @type {ListedSession[]} */
    this.sessions = [...this.body.rows].map((row) => ({
      row,
      file: row.querySelector("a")?.getAttribute("href") ?? "",
      facts: JSON.parse(row.dataset.facts ?? ""),
    }));
    card.querySelector(".controls")?.append(this.searchBox(), ...FILTERS.flatMap((filter) => this.menu(...filter)), this.count);
    for (const button of card.querySelectorAll("th button")) {
      button.addEventListener("click", () => this.sortBy(button.getAttribute("data-sort") ?? ""));
    }
    this.more.addEventListener("click", () => {
      this.limit *= 4;
      this.show();
    });
  }

  get sortKey() {
    return this.query.get("sort") ?? "cost";
  }

  searchBox() {
    const box = Object.assign(document.createElement("input"), { type: "search", value: this.query.get("q") ?? "" });
    box.placeholder = box.ariaLabel = "Title or id";
    box.addEventListener("input", () => this.change({ q: box.value }));
    return box;
  }

  /** No menu where there is nothing to choose. @param {string} name @param {string} label @param {(facts: Facts) => (string | null)[]} valuesOf */
  menu(name, label, valuesOf) {
    const chosen = this.query.get(name);
    const all = new Set([chosen, ...this.sessions.flatMap(({ facts }) => valuesOf(facts))]);
    const values = [...all].filter((value) => value !== null).sort();
    if (!chosen && values.length < (name === "failed" ? 1 : 2)) return [];
    const menu = Object.assign(document.createElement("select"), { name, ariaLabel: label });
    menu.append(new Option(label, ""), ...values.map((value) => new Option(name === "failed" ? `${value} failed` : value, value)));
    menu.value = chosen ?? "";
    menu.addEventListener("change", () => this.change({ [name]: menu.value }));
    return [menu];
  }

  /** @param {string} key */
  sortBy(key) {
    this.change({ sort: key, reverse: key === this.sortKey && !this.query.has("reverse") ? "1" : "" });
  }

  /** An empty value takes its name out of the address. @param {Record<string, string>} values */
  change(values) {
    for (const [name, value] of Object.entries(values)) {
      if (value) this.query.set(name, value);
      else this.query.delete(name);
    }
    history.replaceState(null, "", `?${this.query}`);
    this.limit = ROWS_AT_ONCE;
    this.show();
  }

  /** @param {Facts} facts */
  admits(facts) {
    const text = `${facts.title} ${facts.id}`.toLowerCase();
    const words = (this.query.get("q") ?? "").toLowerCase().split(" ");
    const passes = FILTERS.every(([name, , valuesOf]) => !this.query.has(name) || valuesOf(facts).includes(this.query.get(name)));
    return passes && words.every((word) => text.includes(word));
  }

  /** @param {Facts} facts */
  partsOf(facts) {
    return facts.parts.filter((part) => FILTERS_OF_PARTS.every((name) => !this.query.has(name) || part[name] === this.query.get(name)));
  }

  show() {
    const admitted = this.sessions.filter(({ facts }) => this.admits(facts));
    const chosen = admitted.map((session) => ({ ...session, ...session.facts, ...sumOf(this.partsOf(session.facts)) }));
    const direction = this.query.has("reverse") ? -1 : 1;
    const key = /** @type {"cost"} */ (this.sortKey);
    chosen.sort((a, b) => compareValues(a[key], b[key], direction));

    const shown = chosen.slice(0, this.limit);
    const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
    for (const session of shown) {
      const [tokens, cost] = [...session.row.cells].slice(-2);
      tokens.textContent = session.tokens === null ? "–" : compact.format(session.tokens).replace("K", "k");
      cost.textContent = dollars(session);
      const event = session.failed[this.query.get("failed") ?? ""] ?? session.tool[this.query.get("tool") ?? ""];
      session.row.querySelector("a")?.setAttribute("href", event ? `${session.file}#e${event}` : session.file);
    }
    this.body.replaceChildren(...shown.map(({ row }) => row));
    this.more.hidden = shown.length === chosen.length;
    const total = dollars(sumOf(admitted.flatMap(({ facts }) => this.partsOf(facts))));
    this.count.textContent = `${chosen.length} of ${this.sessions.length} sessions · ${total}`;
    this.markOrder(direction);
  }

  /** Numbers start with the largest, and text with the first. @param {number} direction */
  markOrder(direction) {
    for (const heading of this.card.querySelectorAll("th")) {
      const key = heading.querySelector("button")?.dataset.sort;
      const startsHigh = heading.matches(".number") || key === "start";
      const order = startsHigh === direction > 0 ? "descending" : "ascending";
      heading.setAttribute("aria-sort", key === this.sortKey ? order : "none");
    }
  }
}

new SessionList(/** @type {HTMLElement} */ (document.querySelector(".list"))).show();
