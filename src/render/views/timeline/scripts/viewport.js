// The visible part of a timeline: where each thing is drawn, and what lies at a point.
"use strict";
/* exported Viewport */

const ROW = 18;
const HOST_ROW = 12;
const LANE_PADDING = 4;
const AXIS = 22;
/** The row under the axis that says how long each idle stretch is. */
const FOLD_ROW = 15;
const COUNTER = 30;
/** Below this width, a lane's name stands above it and not beside it. */
const NARROW = 560;
const SHORTEST_VIEW_MS = 5;
const STEPS = [1, 2, 5, 10, 20, 50, 100, 200, 500].concat(
  [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 43200, 86400, 172800, 604800].map((s) => s * 1000),
);
const TICK_SPACING = 80;

class Viewport {
  /** @param {Data} data */
  constructor(data) {
    this.data = data;
    this.axis = new FoldedAxis(data);
    this.counters = data.counters.filter((counter) => counter.points.length);
    this.countersTop = AXIS + (data.folds.length ? FOLD_ROW : 0);
    this.header = this.countersTop + this.counters.length * COUNTER + ROW;
    /** About what the longest name needs, and at least what the counters' labels do. */
    this.labelWidth = data.lanes.reduce((most, { label, depth }) => Math.max(most, 7 * label.length + 14 * depth + 10), 165);
    this.tops = [this.header];
    this.width = this.height = this.gutter = this.nameRow = this.scroll = 0;
    /** The part of the axis that is in view. */
    this.left = 0;
    this.length = this.axis.length;
  }

  /** @param {number} width @param {number} mostHeight */
  layOut(width, mostHeight) {
    this.width = width;
    this.gutter = width < NARROW ? 0 : Math.min(230, width / 4, this.labelWidth);
    this.nameRow = width < NARROW ? ROW : 0;
    this.tops = [this.header];
    for (const lane of this.data.lanes) {
      this.tops.push(this.fullHeight + this.nameRow + lane.rows * (lane.isHost ? HOST_ROW : ROW) + 2 * LANE_PADDING);
    }
    this.height = Math.min(this.fullHeight, mostHeight);
  }

  get fullHeight() {
    return this.tops[this.tops.length - 1];
  }

  get plotWidth() {
    return this.width - this.gutter - 12;
  }

  get isWhole() {
    return this.length >= this.axis.length;
  }

  /** The first and the last time in view. */
  get times() {
    return [this.left, this.left + this.length].map((place) => Math.round(this.axis.time(place)));
  }

  /** The time between two ticks of the axis. */
  get step() {
    return STEPS.find((step) => (step / this.length) * this.plotWidth > TICK_SPACING) ?? this.length / 4;
  }

  /** Round times outside the folds, and the time at which work goes on after each. Work may pass no round time at all. */
  get ticks() {
    const { axis, step, times } = this;
    const ticks = [];
    for (let at = 0; at < axis.times.length; at += 2) {
      const [start, end] = [axis.times[at], Math.min(times[1], axis.times[at + 1])];
      if (start >= times[0] && start <= end) ticks.push(start);
      for (let tick = Math.ceil(Math.max(times[0], start + 1) / step) * step; tick <= end; tick += step) ticks.push(tick);
    }
    return ticks.length && this.x(ticks[0]) < this.width - TICK_SPACING ? ticks : [times[0], ...ticks];
  }

  /** The context and the cost up to a time. @param {number} time */
  countersAt(time) {
    return this.counters.map(({ label, points }) => `${label} ${points.findLast(([at]) => at <= time)?.[2] ?? "–"}`);
  }

  /** @param {number} time */
  x(time) {
    return this.gutter + 4 + ((this.axis.place(time) - this.left) / this.length) * this.plotWidth;
  }

  /** @param {number} x */
  placeAt(x) {
    return this.left + ((x - this.gutter - 4) / this.plotWidth) * this.length;
  }

  /** @param {number} left @param {number} length */
  show(left, length) {
    this.length = Math.min(this.axis.length, Math.max(length, SHORTEST_VIEW_MS));
    this.left = Math.max(0, Math.min(left, this.axis.length - this.length));
  }

  /** @param {number} from @param {number} to */
  showTimes(from, to) {
    this.show(this.axis.place(from), this.axis.place(to) - this.axis.place(from));
  }

  /** A span of no length gets some seconds around it. @param {Span} span */
  zoomTo(span) {
    const start = this.axis.place(span.start);
    const length = this.axis.place(span.end) - start;
    const margin = length ? Math.max(length / 4, 250) : 5000;
    this.show(start - margin, length + 2 * margin);
  }

  /** The middle of the part of a span that is in view, to which the view moves if none is. @param {Span} span */
  bringIntoView(span) {
    const start = this.axis.place(span.start);
    const end = this.axis.place(span.end);
    if (end < this.left || start > this.left + this.length) this.show(start - this.length / 2, this.length);
    return (Math.max(start, this.left) + Math.min(end, this.left + this.length)) / 2;
  }

  /** The place `around` stays where it is on the screen. @param {number} factor @param {number} around */
  zoom(factor, around) {
    const length = Math.min(this.axis.length, Math.max(this.length * factor, SHORTEST_VIEW_MS));
    this.show(around - ((around - this.left) * length) / this.length, length);
  }

  /** @param {number} pixels */
  pan(pixels) {
    this.show(this.left + (pixels / this.plotWidth) * this.length, this.length);
  }

  /** The top and the height of a row of a lane. @param {number} lane @param {number} row */
  rowBox(lane, row) {
    const height = this.data.lanes[lane].isHost ? HOST_ROW : ROW;
    return [this.tops[lane] + this.nameRow + LANE_PADDING + row * height - this.scroll, height - 2];
  }

  /** Where an arrow starts and ends, and which way it points. @param {Link} link */
  arrow({ from, to, span }) {
    const sign = Math.sign(to - from);
    return { x: Math.round(this.x(span.start)) + 0.5, tail: this.rowBox(from, 0)[0] + 8, tip: this.rowBox(to, 0)[0] + 8 - sign * 8, sign };
  }

  /** The lane at a height, or -1. @param {number} y */
  laneAt(y) {
    return y < this.header ? -1 : Math.max(-1, this.tops.findIndex((top) => top > y + this.scroll) - 1);
  }

  /**
   * The nearest mark within `reach` of a point. Arrowheads are drawn over spans, and those over shafts and states.
   * @param {number} x @param {number} y @param {number} reach @returns {Span | undefined}
   */
  spanAt(x, y, reach) {
    /** @param {number} value @param {number} a @param {number} b */
    const outside = (value, a, b) => Math.max(0, Math.min(a, b) - value, value - Math.max(a, b));
    const gap = (/** @type {Span} */ span) => outside(x, this.x(span.start), this.x(span.end));
    /** @template T @param {T[]} marks @param {(mark: T) => number} distance @param {number} most */
    const nearest = (marks, distance, most) => least(marks.filter((mark) => distance(mark) <= most), distance);
    if (x < this.gutter) return undefined;
    if (y < this.header) return y > this.header - ROW ? nearest(this.data.turns, gap, reach) : undefined;
    const arrows = this.data.links.map((link) => ({ ...link, ...this.arrow(link) }));
    // Of arrows that lie on each other the shortest wins, since the others can be picked where they go on.
    arrows.sort((a, b) => Math.abs(a.tip - a.tail) - Math.abs(b.tip - b.tail));
    const head = nearest(arrows, ({ span, tip, sign }) => Math.hypot(gap(span), tip - 3 * sign - y), reach + 1);
    const at = this.laneAt(y);
    if (head || at < 0) return head?.span;
    const lane = this.data.lanes[at];
    const row = Math.floor((y - this.rowBox(at, 0)[0]) / (lane.isHost ? HOST_ROW : ROW));
    const shafts = arrows.filter(({ tail, tip }) => !outside(y, tail, tip)).map(({ span }) => span);
    const marks = lane.spans.filter((span) => span.row === row).concat(shafts);
    return nearest(marks, gap, reach) ?? nearest(row === 0 ? lane.states : [], gap, 0);
  }
}

/** The first of the items that measure least. @template T @param {T[]} items @param {(item: T) => number} measure */
function least(items, measure) {
  return items.length ? items.reduce((best, item) => (measure(item) < measure(best) ? item : best)) : undefined;
}
