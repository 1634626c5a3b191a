// Draws each timeline of the page on a canvas. Session text reaches the page only through fillText and textContent.
"use strict";

/**
 * Times are milliseconds from the session's start.
 * @typedef {{start: number, end: number, kind: string, label: string, row?: number, outcome?: string,
 *   event?: number | null, cost?: string | null}} Span
 * @typedef {{label: string, depth?: number, isHost?: boolean, rows: number, spans: Span[], states: Span[]}} Lane
 * @typedef {{label: string, points: [number, number, string][]}} Counter
 * @typedef {{from: number, to: number, isTimed: boolean, folds: [number, number][], turns: Span[], lanes: Lane[],
 *   links: {from: number, to: number, at: number}[], counters: Counter[], eventArguments: string}} Data
 * @typedef {{lane: Lane, span: Span}} Picked
 */

const ROW = 18;
const HOST_ROW = 12;
const LANE_PADDING = 4;
const AXIS = 22;
const COUNTER = 30;
const STEPS = [1, 2, 5, 10, 20, 50, 100, 200, 500].concat(
  [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 43200, 86400, 604800].map((s) => s * 1000),
);
/** @type {Record<string, string>} */
const HUE_OF_KIND = { call: "model", tool: "tools", step: "tools", spawn: "subagents", question: "user" };
const HUES = "card ink faint rule shade bad model tools retrying subagents user unknown host job sans".split(" ");

/** @param {number} ms */
function duration(ms) {
  if (ms < 1000) return ms < 1 ? "0s" : `${Math.round(ms)}ms`;
  if (ms < 60000) return `${+(ms / 1000).toFixed(2)}s`;
  const parts = [[ms / 864e5, "d"], [(ms / 36e5) % 24, "h"], [(ms / 6e4) % 60, "m"]];
  const whole = parts.filter(([count]) => +count >= 1).map(([count, unit]) => `${Math.floor(+count)}${unit}`);
  return whole.concat(ms % 60000 >= 1 ? `${+((ms % 60000) / 1000).toFixed(2)}s` : []).join(" ");
}

/** Maps time to a position on an axis on which each idle stretch has the same short length, and back. */
class FoldedAxis {
  /** @param {Data} data */
  constructor({ from, to, folds }) {
    const active = Math.max(1, folds.reduce((sum, [start, end]) => sum - (end - start), to - from));
    const foldLength = active * Math.min(0.05, 0.3 / folds.length);
    this.times = [from, ...folds.flat(), to];
    this.places = [0];
    for (let at = 1; at < this.times.length; at++) {
      this.places.push(this.places[at - 1] + (at % 2 ? this.times[at] - this.times[at - 1] : foldLength));
    }
    this.length = Math.max(1, this.places[this.places.length - 1]);
  }

  /** @param {number} value @param {number[]} from @param {number[]} to */
  static interpolate(value, from, to) {
    let [low, high] = [0, from.length - 1];
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if (from[middle] <= value) low = middle;
      else high = middle;
    }
    const slope = from[high] > from[low] ? (to[high] - to[low]) / (from[high] - from[low]) : 1;
    return to[low] + (value - from[low]) * slope;
  }

  /** @param {number} time */
  place(time) {
    return FoldedAxis.interpolate(time, this.times, this.places);
  }

  /** @param {number} place */
  time(place) {
    return FoldedAxis.interpolate(place, this.places, this.times);
  }
}

/** The visible part of a timeline, and its drawing. */
class Chart {
  /** @param {HTMLCanvasElement} canvas @param {Data} data */
  constructor(canvas, data) {
    this.canvas = canvas;
    this.pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    this.data = data;
    this.axis = new FoldedAxis(data);
    this.counters = data.counters.filter((counter) => counter.points.length);
    this.header = AXIS + this.counters.length * COUNTER + ROW;
    this.tops = [this.header];
    for (const lane of data.lanes) {
      this.tops.push(this.tops[this.tops.length - 1] + lane.rows * (lane.isHost ? HOST_ROW : ROW) + 2 * LANE_PADDING);
    }
    this.fullHeight = this.tops[this.tops.length - 1];
    this.left = this.width = this.height = this.gutter = this.scroll = this.drawnSpans = 0;
    this.span = this.axis.length;
    /** @type {Picked | undefined} */
    this.selected = undefined;
    /** @type {Record<string, string>} */
    this.hues = {};
  }

  get plotWidth() {
    return this.width - this.gutter - 12;
  }

  /** @param {number} time */
  x(time) {
    return this.gutter + 4 + ((this.axis.place(time) - this.left) / this.span) * this.plotWidth;
  }

  /** @param {number} x */
  placeAt(x) {
    return this.left + ((x - this.gutter - 4) / this.plotWidth) * this.span;
  }

  /** @param {number} left @param {number} span */
  show(left, span) {
    this.span = Math.min(this.axis.length, Math.max(span, 5));
    this.left = Math.max(0, Math.min(left, this.axis.length - this.span));
  }

  /** @param {number} factor @param {number} around */
  zoom(factor, around) {
    const span = Math.min(this.axis.length, Math.max(this.span * factor, 5));
    this.show(around - ((around - this.left) * span) / this.span, span);
  }

  /** The top and the height of a row of a lane. @param {number} lane @param {number} row */
  rowBox(lane, row) {
    const height = this.data.lanes[lane].isHost ? HOST_ROW : ROW;
    return [this.tops[lane] + LANE_PADDING + row * height - this.scroll, height - 2];
  }

  /** @param {number} x @param {number} y @returns {Picked | undefined} */
  pick(x, y) {
    const at = this.tops.findIndex((top) => top > y + this.scroll) - 1;
    if (at < 0 || y < this.header || x < this.gutter) return undefined;
    const lane = this.data.lanes[at];
    const row = Math.floor((y - this.rowBox(at, 0)[0]) / (lane.isHost ? HOST_ROW : ROW));
    const within = (/** @type {number} */ slack) => (/** @type {Span} */ span) =>
      (span.row ?? 0) === row && this.x(span.start) - slack <= x && x <= this.x(span.end) + slack;
    const span = lane.spans.find(within(0)) ?? lane.spans.find(within(4)) ?? lane.states.find(within(0));
    return span && { lane, span };
  }

  /** @param {string} hue @param {number} x @param {number} y @param {number} width @param {number} height */
  box(hue, x, y, width, height) {
    this.pen.fillStyle = this.hues[hue];
    this.pen.fillRect(x, y, width, height);
  }

  /** @param {string} text @param {string} color @param {number} x @param {number} y @param {number} room */
  text(text, color, x, y, room) {
    const width = this.pen.measureText(text).width;
    const kept = Math.floor((text.length * room) / width) - 2;
    if (width > room && kept < 3) return;
    this.pen.fillStyle = color;
    this.pen.fillText(width > room ? `${text.slice(0, kept)}…` : text, x, y, room);
  }

  draw() {
    const { pen, canvas, data } = this;
    const style = getComputedStyle(canvas);
    for (const hue of HUES) this.hues[hue] = style.getPropertyValue(`--${hue}`);
    [this.width, this.height] = [canvas.clientWidth, Math.min(this.fullHeight, Math.floor(innerHeight * 0.78))];
    this.gutter = Math.min(230, this.width / 4);
    canvas.style.height = `${this.height}px`;
    [canvas.width, canvas.height] = [this.width * devicePixelRatio, this.height * devicePixelRatio];
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = `11.5px ${this.hues.sans}`;
    pen.textBaseline = "middle";
    const isVisible = (/** @type {number} */ at) =>
      this.tops[at + 1] - this.scroll > this.header && this.tops[at] - this.scroll < this.height;
    const visible = [...data.lanes.keys()].filter(isVisible);
    const ticks = this.ticks();
    this.drawnSpans = 0;
    for (const tick of ticks) this.box("shade", this.x(tick), 0, 1, this.height);
    for (const at of visible) this.drawLane(at);
    this.drawLinks();
    this.box("card", 0, 0, this.width, this.header);
    this.drawHeader(ticks);
    this.drawFolds();
    this.drawGutter(visible);
  }

  /** Round times in the parts of the view that are not folded. */
  ticks() {
    const step = STEPS.find((step) => (step / this.span) * this.plotWidth > 90) ?? this.span / 4;
    const [first, last] = [this.axis.time(this.left), this.axis.time(this.left + this.span)];
    const ticks = [];
    for (let at = 0; at < this.axis.times.length; at += 2) {
      const [start, end] = [Math.max(first, this.axis.times[at]), Math.min(last, this.axis.times[at + 1])];
      for (let tick = Math.ceil(start / step) * step; tick <= end; tick += step) ticks.push(tick);
    }
    return ticks;
  }

  /** @param {number} at */
  drawLane(at) {
    const lane = this.data.lanes[at];
    this.box("rule", 0, this.tops[at + 1] - this.scroll, this.width, 1);
    // A span that would add nothing to the pixels before it is skipped, which keeps thousands of them fast.
    const [covered, coveredByStates] = [new Array(lane.rows).fill(-Infinity), [-Infinity]];
    for (const span of lane.states) {
      const isEcho = span.kind === "tools" || span.kind === "model";
      this.pen.globalAlpha = isEcho ? 0.35 : span.kind === "subagents" ? 0.55 : 1;
      if (this.data.isTimed) this.drawSpan(at, span, span.kind === "tools" ? "waiting on tools" : span.label, coveredByStates);
    }
    this.pen.globalAlpha = 1;
    for (const span of lane.spans) this.drawnSpans += +this.drawSpan(at, span, span.label, covered);
  }

  /** Returns whether the span is in view. @param {number} at @param {Span} span @param {string} label @param {number[]} covered */
  drawSpan(at, span, label, covered) {
    const [start, end, row] = [this.x(span.start), this.x(span.end), span.row ?? 0];
    if (end < this.gutter || start > this.width) return false;
    const [top, height] = this.rowBox(at, row);
    const left = Math.max(start, this.gutter);
    const width = Math.max(span.row === undefined ? 1 : 2, Math.min(end, this.width) - left - 0.5);
    const hue = HUE_OF_KIND[span.kind] ?? span.kind;
    if (span.outcome !== "lost" && !(left + width - covered[row] < 1)) {
      this.box(hue, left, top, width, height);
      covered[row] = left + width;
      const alpha = this.pen.globalAlpha;
      this.pen.globalAlpha = 1;
      const color = span.row === undefined || hue === "user" ? this.hues.ink : hue === "model" ? "#fff" : "#111";
      if (width > 30 && height > HOST_ROW) this.text(label, color, left + 4, top + height / 2 + 1, width - 8);
      this.pen.globalAlpha = alpha;
    }
    if (span.outcome) {
      const x = Math.min(end, this.width) - 5;
      if (span.outcome !== "lost") this.box("card", x, top + height / 2 - 5, 11, 11);
      this.text(span.outcome === "lost" ? "◇" : "✕", this.hues[span.outcome === "lost" ? "ink" : "bad"], x + 1, top + height / 2 + 1, 14);
    }
    if (this.selected?.span === span) {
      this.pen.strokeStyle = this.hues.ink;
      this.pen.lineWidth = 2;
      this.pen.strokeRect(left - 1, top - 1, width + 2, height + 2);
    }
    return true;
  }

  drawLinks() {
    const { pen } = this;
    pen.strokeStyle = pen.fillStyle = this.hues.faint;
    pen.lineWidth = 1;
    for (const { from, to, at } of this.data.links) {
      const [x, sign] = [Math.round(this.x(at)) + 0.5, Math.sign(to - from)];
      if (x < this.gutter || x > this.width) continue;
      const [tail, tip] = [this.rowBox(from, 0)[0] + 8, this.rowBox(to, 0)[0] + 8 - sign * 8];
      pen.setLineDash(sign > 0 ? [] : [3, 3]);
      pen.globalAlpha = 0.6;
      pen.stroke(new Path2D(`M${x} ${tail}V${tip}`));
      pen.globalAlpha = 1;
      pen.fill(new Path2D(`M${x} ${tip}l-4 ${-6 * sign}h8z`));
    }
    pen.setLineDash([]);
  }

  /** @param {number[]} ticks */
  drawHeader(ticks) {
    let free = -Infinity;
    for (const tick of ticks.filter((tick) => this.x(tick) >= free && (free = this.x(tick) + 70))) {
      this.box("rule", this.x(tick), 4, 1, AXIS - 6);
      const [label, [nextFold]] = [duration(tick), this.data.folds.find(([start]) => start >= tick) ?? [Infinity]];
      const room = Math.min(this.width, this.x(nextFold)) - this.x(tick) - 4;
      if (this.pen.measureText(label).width < room) this.text(label, this.hues.faint, this.x(tick) + 4, AXIS / 2, room);
    }
    for (const [at, { points }] of this.counters.entries()) {
      const [floor, highest] = [AXIS + (at + 1) * COUNTER - 3, points.reduce((most, [, value]) => Math.max(most, value), 1e-9)];
      // Of the points in one column of pixels, or outside the view, only the last is drawn.
      const column = (/** @type {number} */ time) => Math.round(Math.min(this.width, Math.max(this.gutter, this.x(time))));
      const lastInColumn = new Map(points.map(([time, value]) => [column(time), value]));
      const steps = [...lastInColumn].map(([x, value]) => `H${x}V${floor - (value / highest) * (COUNTER - 6)}`);
      this.pen.fillStyle = this.hues.unknown;
      this.pen.globalAlpha = 0.5;
      this.pen.fill(new Path2D(`M${column(points[0][0])} ${floor}${steps.join("")}H${column(this.data.to)}V${floor}z`));
      this.pen.globalAlpha = 1;
    }
    for (const turn of this.data.turns) {
      const [left, right] = [Math.max(this.gutter, this.x(turn.start)), Math.min(this.width, this.x(turn.end))];
      if (right < left) continue;
      this.box("rule", left, this.header - ROW, Math.max(2, right - left - 1), ROW - 3);
      this.text(turn.label, this.hues.ink, left + 4, this.header - ROW / 2 - 1, right - left - 6);
    }
  }

  drawFolds() {
    for (const [start, end] of this.data.folds) {
      const [left, width] = [this.x(start) + 2, this.x(end) - this.x(start) - 3];
      if (left + width < this.gutter || left > this.width) continue;
      this.pen.globalAlpha = 0.7;
      this.box("shade", left, AXIS, width, this.height);
      this.pen.globalAlpha = 1;
      this.box("shade", left, 0, width, AXIS + ROW);
      this.text("idle", this.hues.faint, left + 3, AXIS / 2, width - 4);
      this.text(duration(Math.round((end - start) / 6e4) * 6e4), this.hues.ink, left + 3, AXIS + 5, width - 4);
    }
  }

  /** @param {number[]} visible */
  drawGutter(visible) {
    this.box("card", 0, 0, this.gutter, this.height);
    for (const at of visible) {
      const { label, depth = 0, isHost } = this.data.lanes[at];
      const [indent, [top, height]] = [Math.max(0, Math.min(depth, 8) - 1) * 14, this.rowBox(at, 0)];
      this.box("rule", 0, this.tops[at + 1] - this.scroll, this.gutter, 1);
      this.text((depth ? "└ " : "") + label, this.hues[isHost ? "faint" : "ink"], indent, top + height / 2 + 1, this.gutter - indent - 6);
    }
    this.box("card", 0, 0, this.gutter, this.header);
    for (const [at, { label, points }] of this.counters.entries()) {
      const [, , highest] = points.reduce((most, point) => (point[1] >= most[1] ? point : most));
      this.text(`${label}, up to ${highest}`, this.hues.faint, 0, AXIS + (at + 0.5) * COUNTER, this.gutter);
    }
    this.box("rule", 0, this.header - 1, this.width, 1);
  }
}

/** @param {Picked} pick @param {Data} data */
function describe({ lane, span }, data) {
  const length = span.outcome === "lost" || !data.isTimed ? "" : duration(span.end - span.start);
  const facts = [lane.label, `at ${duration(span.start)}`, length, span.cost, span.outcome];
  return `${span.label}\n${facts.filter(Boolean).join(" · ")}`;
}

/** Connects a chart to the mouse, the keyboard and the elements around it. @param {Element} card */
function attach(card) {
  const find = (/** @type {string} */ selector) => /** @type {HTMLElement} */ (card.querySelector(selector));
  const [stage, canvas] = [find(".stage"), /** @type {HTMLCanvasElement} */ (find("canvas"))];
  const data = /** @type {Data} */ (JSON.parse(find("script").textContent ?? ""));
  const chart = new Chart(canvas, data);
  const tip = Object.assign(card.appendChild(document.createElement("div")), { className: "tip", hidden: true });
  const picks = data.lanes.flatMap((lane) => lane.spans.map((span) => ({ lane, span })));
  picks.sort((a, b) => a.span.start - b.span.start);

  const draw = () => {
    chart.scroll = stage.scrollTop;
    chart.draw();
    find(".stage div").style.height = `${chart.fullHeight - chart.height}px`;
    const [from, to] = [chart.left, chart.left + chart.span].map((place) => duration(Math.round(chart.axis.time(place))));
    find("output").textContent = `${from} to ${to} · ${chart.drawnSpans} of ${picks.length} spans`;
  };
  let frame = 0;
  const redraw = () => {
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(draw);
  };
  const select = (/** @type {Picked | undefined} */ pick) => {
    chart.selected = pick;
    const command = Object.assign(document.createElement("code"), {
      textContent: pick?.span.event ? `abyss event ${pick.span.event} ${data.eventArguments}` : "",
    });
    find(".details").replaceChildren(pick ? describe(pick, data) : "Click a span for its details.", command);
  };
  const step = (/** @type {number} */ by) => {
    const pick = picks[picks.findIndex(({ span }) => span === chart.selected?.span) + by];
    if (!pick) return;
    select(pick);
    const place = chart.axis.place(pick.span.start);
    if (place < chart.left || place > chart.left + chart.span) chart.show(place - chart.span / 2, chart.span);
    stage.scrollTop = chart.tops[data.lanes.indexOf(pick.lane)] - chart.height / 2;
  };
  /** @type {Record<string, () => void>} */
  const keys = {
    "+": () => chart.zoom(0.5, chart.left + chart.span / 2),
    "=": () => keys["+"](),
    "-": () => chart.zoom(2, chart.left + chart.span / 2),
    0: () => chart.show(0, Infinity),
    ArrowLeft: () => chart.show(chart.left - chart.span / 5, chart.span),
    ArrowRight: () => chart.show(chart.left + chart.span / 5, chart.span),
    n: () => step(1),
    p: () => step(-1),
  };
  const isOnly = document.querySelectorAll("canvas").length === 1;
  (isOnly ? document.body : canvas).addEventListener("keydown", (event) => {
    if (!keys[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    keys[event.key]();
    draw();
  });
  for (const button of card.querySelectorAll("button")) {
    button.addEventListener("click", () => {
      keys[button.dataset.key ?? ""]();
      draw();
    });
  }
  canvas.addEventListener("wheel", (event) => {
    if (event.offsetX < chart.gutter) return;
    event.preventDefault();
    chart.zoom(Math.exp(event.deltaY * (event.deltaMode ? 0.06 : 0.002)), chart.placeAt(event.offsetX));
    chart.show(chart.left + (event.deltaX / chart.plotWidth) * chart.span, chart.span);
    redraw();
  }, { passive: false });
  let dragged = 0;
  canvas.addEventListener("pointerdown", (event) => {
    dragged = 0;
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", (event) => {
    const pick = event.buttons ? undefined : chart.pick(event.offsetX, event.offsetY);
    const time = chart.axis.time(chart.placeAt(event.offsetX));
    const values = chart.counters.map(({ label, points }) => `${label} ${points.findLast(([at]) => at <= time)?.[2] ?? "–"}`);
    const isOnCounters = event.offsetY < chart.header && event.offsetX > chart.gutter;
    tip.textContent = pick ? describe(pick, data) : isOnCounters ? [duration(Math.round(time)), ...values].join(" · ") : "";
    tip.hidden = !tip.textContent;
    tip.style.left = `${Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 20)}px`;
    tip.style.top = `${event.clientY + 16}px`;
    if (!event.buttons) return;
    dragged += Math.abs(event.movementX) + Math.abs(event.movementY);
    chart.show(chart.left - (event.movementX / chart.plotWidth) * chart.span, chart.span);
    stage.scrollTop -= event.movementY;
    redraw();
  });
  canvas.addEventListener("pointerleave", () => (tip.hidden = true));
  canvas.addEventListener("click", (event) => {
    if (dragged < 5) select(chart.pick(event.offsetX, event.offsetY));
    draw();
  });
  stage.addEventListener("scroll", redraw);
  addEventListener("resize", redraw);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
  draw();
  // The first drawing can bring a scroll bar, which changes the width.
  redraw();
}

for (const card of document.querySelectorAll(".timeline .card:has(canvas)")) attach(card);
