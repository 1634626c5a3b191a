// One timeline's state: what is in view and what is selected. The page's address holds both.
"use strict";
/* exported Chart */

/** The states that only repeat a call or a tool are no stops for the keyboard. */
const WAITING_STATES = ["user", "subagents", "retrying"];

/** Everything that can be selected, in order of time, each with the key that names it in an address. @param {Data} data */
function pickablesOf(data) {
  const all = [
    ...data.turns.map((span) => ({ span, lane: 0 })),
    ...data.lanes.flatMap(({ spans, states }, lane) => spans.concat(states).map((span) => ({ span, lane }))),
    ...data.links.map(({ span, to }) => ({ span, lane: to })),
  ];
  /** @type {Map<string, number>} */
  const uses = new Map();
  return all.sort((a, b) => a.span.start - b.span.start).map(({ span, lane }) => {
    const key = `${span.kind}-${span.place ?? `${lane}-${span.start}`}`;
    const use = (uses.get(key) ?? 0) + 1;
    uses.set(key, use);
    return { span, lane, key: use > 1 ? `${key}.${use}` : key };
  });
}

class Chart {
  /** @param {HTMLElement} root */
  constructor(root) {
    const find = (/** @type {string} */ selector) => /** @type {HTMLElement} */ (root.querySelector(selector));
    this.root = root;
    this.stage = find(".stage");
    this.canvas = /** @type {HTMLCanvasElement} */ (find("canvas"));
    this.panel = find(".details");
    this.status = find("output");
    this.help = [...this.panel.children];
    this.data = /** @type {Data} */ (JSON.parse(find("script").textContent ?? ""));
    this.view = new Viewport(this.data);
    this.picks = new Map(pickablesOf(this.data).map((pick) => [pick.span, pick]));
    this.spans = this.data.lanes.flatMap((lane) => lane.spans);
    /** @type {Pickable | undefined} */
    this.selected = undefined;
    this.frame = this.addressTimer = 0;
  }

  /** The stage has the height of all lanes, and the canvas stays in view while the page scrolls over it. */
  draw() {
    const { view, stage, canvas } = this;
    view.layOut(stage.clientWidth, innerHeight);
    stage.style.height = `${view.fullHeight}px`;
    canvas.style.height = `${view.height}px`;
    view.scroll = canvas.getBoundingClientRect().top - stage.getBoundingClientRect().top;
    new Painter(canvas, view, this.selected?.span).draw();
    const [from, to] = view.times;
    const shown = this.spans.filter((span) => span.end >= from && span.start <= to).length;
    this.status.textContent = `${duration(from)} to ${duration(to)} · ${shown} of ${this.spans.length} spans`;
  }

  drawSoon() {
    cancelAnimationFrame(this.frame);
    this.frame = requestAnimationFrame(() => this.draw());
  }

  /** Browsers limit how often an address may change, so a gesture writes it once it has ended. */
  moved() {
    this.drawSoon();
    clearTimeout(this.addressTimer);
    this.addressTimer = setTimeout(() => this.writeAddress(), 150);
  }

  changed() {
    this.draw();
    this.writeAddress();
  }

  /** @param {Pickable | undefined} pick */
  select(pick) {
    this.selected = pick;
    this.panel.replaceChildren(...(pick ? detailsOf(pick, this.data) : this.help));
    this.panel.classList.toggle("chosen", Boolean(pick));
    this.panel.scrollTop = 0;
  }

  /** Scrolls the page until the selected lane is neither under the chart's header nor under a panel at the bottom. */
  scrollToSelection() {
    const { view } = this;
    const top = this.stage.getBoundingClientRect().top + view.tops[this.selected?.lane ?? 0];
    const floor = getComputedStyle(this.panel).position === "fixed" ? this.panel.getBoundingClientRect().top : innerHeight;
    if (top < view.header || top + 60 > floor) scrollBy(0, top - Math.max(view.header + 50, floor / 2 - 60));
  }

  /** @param {number} by */
  step(by) {
    const isStop = (/** @type {Pickable} */ pick) =>
      pick === this.selected || (pick.span.kind === "state" ? WAITING_STATES.includes(pick.span.hue) : pick.span.kind !== "turn");
    const stops = [...this.picks.values()].filter(isStop);
    const [from] = this.view.times;
    const pick = this.selected ? stops[stops.indexOf(this.selected) + by] : stops.find(({ span }) => span.end >= from);
    if (!pick) return;
    this.select(pick);
    this.view.bringIntoView(pick.span);
    this.scrollToSelection();
  }

  /** @param {number} factor */
  zoom(factor) {
    const { view } = this;
    view.zoom(factor, this.selected ? view.bringIntoView(this.selected.span) : view.left + view.length / 2);
  }

  writeAddress() {
    const { prefix } = this.data;
    const address = new URLSearchParams();
    if (this.selected) address.set(`${prefix}span`, this.selected.key);
    if (this.selected || !this.view.isWhole) address.set(`${prefix}view`, this.view.times.join("-"));
    history.replaceState(null, "", `#${address}`);
  }

  /** A span without a view is zoomed to. An address that is not about this chart leaves it as it is. */
  readAddress() {
    const address = new URLSearchParams(location.hash.slice(1));
    const key = address.get(`${this.data.prefix}span`);
    const times = address.get(`${this.data.prefix}view`)?.match(/^(\d+)-(\d+)$/);
    clearTimeout(this.addressTimer);
    if (!key && !times) return;
    this.select([...this.picks.values()].find((pick) => pick.key === key));
    if (times) this.view.showTimes(Number(times[1]), Number(times[2]));
    else if (this.selected) this.view.zoomTo(this.selected.span);
    this.root.scrollIntoView({ block: "nearest" });
    this.scrollToSelection();
    this.draw();
  }
}
