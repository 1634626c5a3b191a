// Sorts and filters the list of sessions. Its state is the query of the page's address.
"use strict";

/**
 * @typedef {[tool: string, calls: number, errors: number, event: number]} ToolCount
 * @typedef {{tokens: number | null, cost: number | null, unpriced: number}} Spend A cost is in billionths of a dollar.
 * @typedef {{day: string, model: string, person: string, spend: Spend | null, tools: ToolCount[]}} Part
 * @typedef {{title: string, id: string, agent: string, repo: string, person: string, start: number | null,
 *   length: number | null, isSession: boolean, whole: Spend, parts: Part[]}} Facts
 * @typedef {{row: HTMLTableRowElement, file: string, facts: Facts}} ListedSession
 */

const ROWS_AT_ONCE = 200;
/** Stands for a value that is not known, in the tables and in the address alike. */
const UNKNOWN = "–";
/** @type {["day", "model", "person"]} */
const FILTERS_OF_PARTS = ["day", "model", "person"];
/** Each filter with its label, its first choice, and a session's values. @type {[string, string, string, (facts: Facts) => string[]][]} */
const FILTERS = [
  ["day", "Day", "Any day", (facts) => facts.parts.map((part) => part.day)],
  ["agent", "Agent", "Any agent", (facts) => [facts.agent]],
  ["model", "Model", "Any model", (facts) => facts.parts.map((part) => part.model)],
  ["repo", "Repository", "Any repository", (facts) => [facts.repo]],
  ["person", "Person", "Any person", (facts) => [facts.person, ...facts.parts.map((part) => part.person)]],
  ["tool", "Tool used", "Any tool", (facts) => toolsOf(facts.parts).map(([tool]) => tool)],
  ["failed", "Tool that failed", "Failed or not", (facts) => toolsOf(facts.parts).flatMap(([tool, , errors]) => (errors ? [tool] : []))],
];

/** @param {Part[]} parts */
function toolsOf(parts) {
  return parts.flatMap((part) => part.tools);
}

/** A sum is unknown until its first known part. @param {(number | null)[]} values */
function sumOfKnown(values) {
  return values.reduce((sum, value) => (value === null ? sum : (sum ?? 0) + value), null);
}

/** @param {Part[]} parts @returns {Spend} */
function spendOf(parts) {
  const spends = parts.flatMap((part) => part.spend ?? []);
  const sum = (/** @type {keyof Spend} */ key) => sumOfKnown(spends.map((spend) => spend[key]));
  return { tokens: sum("tokens"), cost: sum("cost"), unpriced: sum("unpriced") ?? 0 };
}

/** Rounds as the other pages do, so that a total reads the same as the figure that led to it. @param {Spend} spend */
function dollars({ cost, unpriced }) {
  if (cost === null) return unpriced ? "unpriced" : UNKNOWN;
  const usd = cost / 1e9;
  if (usd > 0 && usd < 0.00005 && !unpriced) return "<$0.0001";
  const amount = usd > 0 && usd < 0.00995 ? usd.toFixed(4) : (Math.round(usd * 100) / 100).toLocaleString("en", { minimumFractionDigits: 2 });
  return `${unpriced ? "≥" : ""}$${amount}`;
}

/** @param {number | null} count */
function tokenCount(count) {
  if (count === null) return UNKNOWN;
  const power = [4, 3, 2, 1].find((power) => count >= 1000 ** power * 0.99995);
  if (!power) return String(count);
  // An exact half goes to the even digit, as on the other pages.
  const scaled = count / 1000 ** power;
  return (scaled % 1 === 0.25 ? scaled - 0.05 : scaled).toFixed(1) + " kMBT"[power];
}

/** @param {number} count @param {string} noun */
function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** Unknown values come last either way. @param {unknown} a @param {unknown} b @param {number} direction */
function compareValues(a, b, direction) {
  const [aIsUnknown, bIsUnknown] = [a, b].map((value) => value === null || value === UNKNOWN);
  if (aIsUnknown || bIsUnknown) return Number(aIsUnknown) - Number(bIsUnknown);
  return direction * (typeof a === "string" ? a.localeCompare(String(b)) : Number(b) - Number(a));
}

class SessionList {
  /** @param {HTMLElement} card */
  constructor(card) {
    this.card = card;
    this.body = /** @type {HTMLTableSectionElement} */ (this.element("tbody"));
    this.query = new URLSearchParams(location.search);
    /** The control that was changed last. */
    this.lastControl = "";
    /** @type {ListedSession[]} */
    this.sessions = [...this.body.rows].map((row) => ({
      row,
      file: row.querySelector("a")?.getAttribute("href") ?? "",
      facts: JSON.parse(row.dataset.facts ?? ""),
    }));
    this.drawControls();
    this.listen();
  }

  /** @param {string} selector */
  element(selector) {
    return /** @type {HTMLElement} */ (this.card.querySelector(selector));
  }

  listen() {
    for (const button of this.card.querySelectorAll("th button")) {
      button.addEventListener("click", () => this.sortBy(button.getAttribute("data-sort") ?? ""));
    }
    this.element(".more").addEventListener("click", () => {
      const shown = this.limit;
      this.change("rows", { rows: String(shown * 4) });
      this.body.rows[shown].querySelector("a")?.focus();
    });
    this.element(".reset").addEventListener("click", () => {
      this.change("reset", Object.fromEntries(this.filtersInUse.map((name) => [name, ""])));
      this.drawControls();
      this.element("input").focus();
    });
    addEventListener("popstate", () => {
      this.query = new URLSearchParams(location.search);
      this.lastControl = "";
      this.drawControls();
      this.show();
    });
  }

  get sortKey() {
    return this.query.get("sort") ?? (this.countedTool ? "count" : "cost");
  }

  get limit() {
    return Math.max(Number(this.query.get("rows")) || 0, ROWS_AT_ONCE);
  }

  get filtersInUse() {
    return ["q", ...FILTERS.map(([name]) => name)].filter((name) => this.query.get(name));
  }

  /** The tool that the list is about, and what of it is counted. Without one, the errors of all tools are counted. */
  get countedTool() {
    const [failed, used] = [this.query.get("failed"), this.query.get("tool")];
    return failed ? { name: failed, noun: "error" } : used ? { name: used, noun: "call" } : null;
  }

  drawControls() {
    const box = Object.assign(document.createElement("input"), { type: "search", value: this.query.get("q") ?? "" });
    box.placeholder = box.ariaLabel = "Title or id";
    box.addEventListener("input", () => this.change("q", { q: box.value }));
    this.element(".filters").replaceChildren(box, ...FILTERS.flatMap((filter) => this.menu(...filter)));
  }

  /**
   * No menu where there is nothing to choose.
   * @param {string} name @param {string} label @param {string} any @param {(facts: Facts) => string[]} valuesOf
   */
  menu(name, label, any, valuesOf) {
    const chosen = this.query.get(name) ?? "";
    const values = [...new Set([chosen, ...this.sessions.flatMap(({ facts }) => valuesOf(facts))])].filter(Boolean).sort();
    if (!chosen && values.length < (name === "failed" ? 1 : 2)) return [];
    const text = (/** @type {string} */ value) => (name === "failed" ? `${value} failed` : value === UNKNOWN ? `${label} unknown` : value);
    const menu = Object.assign(document.createElement("select"), { name, ariaLabel: label });
    menu.append(new Option(any, ""), ...values.map((value) => new Option(text(value), value)));
    menu.value = chosen;
    menu.addEventListener("change", () => this.change(name, { [name]: menu.value }));
    return [menu];
  }

  /** @param {string} key */
  sortBy(key) {
    this.change("sort", { sort: key, reverse: key === this.sortKey && !this.query.has("reverse") ? "1" : "" });
  }

  /**
   * An empty value takes its name out of the address. Changes in a row to one control, such as typed letters, are one
   * step for Back.
   * @param {string} control @param {Record<string, string>} values
   */
  change(control, values) {
    for (const [name, value] of Object.entries({ rows: "", ...values })) {
      if (value) this.query.set(name, value);
      else this.query.delete(name);
    }
    history[control === this.lastControl ? "replaceState" : "pushState"](null, "", `?${this.query}`);
    this.lastControl = control;
    this.show();
  }

  /** @param {string} name @param {string} value */
  allows(name, value) {
    return (this.query.get(name) || value) === value;
  }

  /** A session with the figures of its parts that pass the filters, or nothing if it does not pass. @param {ListedSession} session */
  chosen({ row, file, facts }) {
    const parts = facts.parts.filter((part) => FILTERS_OF_PARTS.every((name) => this.allows(name, part[name])));
    const tools = toolsOf(parts);
    const text = `${facts.title} ${facts.id}`.toLowerCase();
    const words = (this.query.get("q") ?? "").toLowerCase().split(" ");
    // A session without calls has no day or model, but is still someone's.
    const hasPart = parts.length > 0 || (!this.query.get("day") && !this.query.get("model") && this.allows("person", facts.person));
    const passes = hasPart && this.allows("agent", facts.agent) && this.allows("repo", facts.repo)
      && (!this.query.get("tool") || tools.some(([tool]) => this.allows("tool", tool)))
      && (!this.query.get("failed") || tools.some(([tool, , errors]) => errors && this.allows("failed", tool)))
      && words.every((word) => text.includes(word));
    if (!passes) return [];

    const about = this.countedTool;
    const counts = tools.filter(([tool]) => !about || tool === about.name)
      .map(([, calls, errors, event]) => ({ count: about?.noun === "call" ? calls : errors, event }))
      .filter(({ count }) => count > 0);
    const count = sumOfKnown(counts.map(({ count }) => count)) ?? 0;
    return [{ ...facts, ...spendOf(parts), row, parts, count, address: about ? `${file}#e${counts[0].event}` : file }];
  }

  show() {
    const chosen = this.sessions.flatMap((session) => this.chosen(session));
    const direction = this.query.has("reverse") ? -1 : 1;
    const key = /** @type {"cost"} */ (this.sortKey);
    chosen.sort((a, b) => compareValues(a[key], b[key], direction));

    const shown = chosen.slice(0, this.limit);
    for (const session of shown) {
      const [count, tokens, cost] = [...session.row.cells].slice(-3);
      count.textContent = session.count ? session.count.toLocaleString("en") : "";
      tokens.textContent = tokenCount(session.tokens);
      cost.textContent = dollars(session);
      if (dollars(session) !== dollars(session.whole)) {
        cost.append(Object.assign(document.createElement("small"), { textContent: ` of ${dollars(session.whole)}` }));
      }
      session.row.querySelector("a")?.setAttribute("href", session.address);
    }
    this.body.replaceChildren(...shown.map(({ row }) => row));

    const about = this.countedTool;
    this.card.classList.toggle("of-one-tool", about !== null);
    this.element("[data-sort=count]").textContent = about ? `${about.name} ${about.noun}s` : "Tool errors";
    this.element(".total").textContent = this.total(chosen);
    this.element(".more").hidden = shown.length === chosen.length;
    this.element(".reset").hidden = this.filtersInUse.length === 0;
    this.element(".scroll").hidden = chosen.length === 0;
    this.element(".nothing").hidden = chosen.length > 0;
    this.markOrder(direction);
  }

  /** Counts as sessions those with usage, as the report does. @param {{isSession: boolean, parts: Part[], count: number}[]} chosen */
  total(chosen) {
    const hasUsage = (/** @type {{isSession: boolean, parts: Part[]}} */ { isSession, parts }) => isSession && parts.some((part) => part.spend);
    const about = this.countedTool;
    if (about) {
      const count = sumOfKnown(chosen.map(({ count }) => count)) ?? 0;
      return `${counted(count, about.noun)} of ${about.name} in ${counted(chosen.length, "session")}`;
    }
    const withUsage = chosen.filter(hasUsage).length;
    const without = chosen.filter(({ isSession }) => isSession).length - withUsage;
    const all = counted(this.sessions.filter(({ facts }) => hasUsage(facts)).length, "session");
    const spend = spendOf(chosen.flatMap(({ parts }) => parts));
    const facts = [
      this.filtersInUse.length ? `${withUsage.toLocaleString("en")} of ${all}` : all,
      spend.tokens !== null && `${tokenCount(spend.tokens)} tokens`,
      dollars(spend) !== UNKNOWN && dollars(spend),
      without > 0 && `${without.toLocaleString("en")} more without usage`,
    ];
    return facts.filter(Boolean).join(" · ");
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
