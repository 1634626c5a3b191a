// One timeline's state: what is in view and what is selected. The page's address holds both.
"use strict";
/* exported Chart */

/** The states that only repeat a call or a tool are no stops for the keyboard. */
const WAITING_STATES = ["user", "subagents", "retrying"];

/** What the page's heading and the start of the panel need of the window's height, in pixels. */
const HEIGHT_AROUND = 430;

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
    const name = span.kind === "host" ? `e${span.event}` : span.place;
    const key = `${span.kind}-${name ?? `${lane}-${span.start}`}`;
    const use = (uses.get(key) ?? 0) + 1;
    uses.set(key, use);
    return { span, lane, key: use > 1 ? `${key}.${use}` : key };
  });
}

/** The turns stand above the first lane. @param {Pickable} pick */
function levelOf({ span, lane }) {
  return span.kind === "turn" ? -1 : lane;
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
    this.placePanel();
    const [from, to] = view.times;
    const shown = this.spans.filter((span) => span.end >= from && span.start <= to).length;
    this.status.textContent = `${duration(from, (to - from) / 2)} to ${duration(to, (to - from) / 2)} · ${shown} of ${this.spans.length} spans`;
  }

  /** Under a tall chart the panel would be out of sight, so it floats over the side that is away from the selection. */
  placePanel() {
    const { view, panel, selected } = this;
    panel.classList.toggle("floating", Boolean(selected) && view.fullHeight + HEIGHT_AROUND > innerHeight);
    if (!selected) return;
    const share = (/** @type {number} */ time) => Math.min(1, Math.max(0, view.x(time) / view.width));
    const middle = (share(selected.span.start) + share(selected.span.end)) / 2;
    // In the middle of the chart neither side covers the selection, and the panel stays where it is.
    if (Math.abs(middle - 0.5) > 0.12) panel.classList.toggle("left", middle > 0.5);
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
    this.panel.replaceChildren(...(pick ? detailsOf(pick, this.view) : this.help));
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

  /** What the keyboard can reach, in order of time. */
  get stops() {
    const isStop = (/** @type {Pickable} */ pick) => pick === this.selected || pick.span.kind !== "state" || WAITING_STATES.includes(pick.span.hue);
    return [...this.picks.values()].filter(isStop);
  }

  /** The stops beside the selection, or else those of the first lane. */
  get stopsInLane() {
    const level = this.selected ? levelOf(this.selected) : 0;
    return this.stops.filter((pick) => levelOf(pick) === level);
  }

  /** @param {Pickable | undefined} pick */
  goTo(pick) {
    if (!pick) return;
    this.select(pick);
    this.view.bringIntoView(pick.span);
    this.scrollToSelection();
  }

  /** Without a selection, goes to the first stop in view. @param {number} by */
  step(by, stops = this.stops.filter((pick) => pick === this.selected || levelOf(pick) >= 0)) {
    const [from] = this.view.times;
    this.goTo(this.selected ? stops[stops.indexOf(this.selected) + by] : stops.find(({ span }) => span.end >= from));
  }

  /** Goes to what is nearest in time in the next lane that has a stop. @param {number} by */
  stepAcross(by) {
    const { selected } = this;
    if (!selected) return this.step(by);
    const lanesAway = (/** @type {Pickable} */ pick) => (levelOf(pick) - levelOf(selected)) * by;
    const beyond = this.stops.filter((pick) => lanesAway(pick) > 0);
    const next = least(beyond, lanesAway);
    const { start } = selected.span;
    const inLane = beyond.filter((pick) => next && levelOf(pick) === levelOf(next));
    this.goTo(least(inLane, ({ span }) => Math.max(0, span.start - start, start - span.end)));
  }

  /** @param {number} factor */
  zoom(factor) {
    const { view } = this;
    view.zoom(factor, this.selected ? view.bringIntoView(this.selected.span) : view.left + view.length / 2);
  }

  /** The selection and the view, as they stand after the `#`. */
  get address() {
    const { prefix } = this.data;
    const address = new URLSearchParams();
    if (this.selected) address.set(`${prefix}span`, this.selected.key);
    if (this.selected || !this.view.isWhole) address.set(`${prefix}view`, this.view.times.join("-"));
    return `${address}`;
  }

  writeAddress() {
    this.remember(`#${this.address}`);
  }

  /** Keeps the chart's state with the browser's history, since an address may be about another part of the page. */
  remember(url = location.href) {
    history.replaceState({ ...history.state, [this.historyKey]: this.address }, "", url);
  }

  get historyKey() {
    return `${this.data.prefix}timeline`;
  }

  /** Returns to the state that was remembered at this point of the history, if one was. */
  recall() {
    const address = history.state?.[this.historyKey];
    if (address === undefined) return false;
    clearTimeout(this.addressTimer);
    this.showAddress(new URLSearchParams(address));
    this.draw();
    return true;
  }

  /** An address that is not about this chart leaves it as it is. */
  followAddress() {
    const address = new URLSearchParams(location.hash.slice(1));
    clearTimeout(this.addressTimer);
    if (["span", "view"].some((name) => address.has(this.data.prefix + name))) {
      this.showAddress(address);
      this.root.scrollIntoView({ block: "nearest" });
      this.scrollToSelection();
      this.draw();
    }
    this.remember();
  }

  /** A span without a view is zoomed to. @param {URLSearchParams} address */
  showAddress(address) {
    const key = address.get(`${this.data.prefix}span`);
    const times = address.get(`${this.data.prefix}view`)?.match(/^(\d+)-(\d+)$/);
    this.select([...this.picks.values()].find((pick) => pick.key === key));
    if (times) this.view.showTimes(Number(times[1]), Number(times[2]));
    else if (this.selected) this.view.zoomTo(this.selected.span);
    else this.view.show(0, Infinity);
  }
}
