// Draws a viewport on a canvas. Session text reaches it only through fillText.
"use strict";
/* exported Painter */

const HUES = "card ink faint rule shade bad model tools retrying subagents user unknown host job sky sans".split(" ");
/** States that calls and tools are drawn over, or that only wait for others, are paler. @type {Record<string, number>} */
const OPACITY_OF_STATE = { model: 0.35, tools: 0.35, subagents: 0.55 };

class Painter {
  /** @param {HTMLCanvasElement} canvas @param {Viewport} view @param {Span | undefined} selected */
  constructor(canvas, view, selected) {
    this.view = view;
    this.data = view.data;
    this.selected = selected;
    const style = getComputedStyle(canvas);
    this.hues = Object.fromEntries(HUES.map((hue) => [hue, style.getPropertyValue(`--${hue}`)]));
    canvas.width = view.width * devicePixelRatio;
    canvas.height = view.height * devicePixelRatio;
    this.pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    this.pen.font = `11.5px ${this.hues.sans}`;
    this.pen.textBaseline = "middle";
  }

  draw() {
    const { view } = this;
    const isVisible = (/** @type {number} */ at) => view.tops[at + 1] - view.scroll > view.header && view.tops[at] - view.scroll < view.height;
    const lanes = [...this.data.lanes.keys()].filter(isVisible);
    const { ticks } = view;
    for (const tick of ticks) this.box("shade", view.x(tick), 0, 1, view.height);
    for (const at of lanes) this.drawLane(at);
    this.drawFolds(view.header, view.height, 0.7);
    for (const link of this.data.links) this.drawLink(link);
    // Nothing may cover a failure or the selection.
    for (const at of lanes) this.drawMarks(at);
    this.box("card", 0, 0, view.gutter, view.height);
    for (const at of lanes) this.drawName(at);
    this.box("card", 0, 0, view.width, view.header);
    this.drawAxis(ticks);
    this.drawHeader();
  }

  /** @param {string} hue @param {number} x @param {number} y @param {number} width @param {number} height */
  box(hue, x, y, width, height, opacity = 1) {
    this.pen.fillStyle = this.hues[hue];
    this.pen.globalAlpha = opacity;
    this.pen.fillRect(x, y, width, height);
    this.pen.globalAlpha = 1;
  }

  /** @param {string} text @param {string} color @param {number} x @param {number} y @param {number} room */
  text(text, color, x, y, room) {
    const width = this.pen.measureText(text).width;
    const kept = Math.floor((text.length * room) / width) - 2;
    if (width > room && kept < 3) return;
    this.pen.fillStyle = color;
    this.pen.fillText(width > room ? `${text.slice(0, kept)}…` : text, x, y, room);
  }

  /** @param {number} left @param {number} top @param {number} width @param {number} height */
  outline(left, top, width, height) {
    this.pen.strokeStyle = this.hues.ink;
    this.pen.lineWidth = 2;
    this.pen.strokeRect(left - 1, top - 1, width + 2, height + 2);
  }

  /** The left edge and the width of the part of a span that is in view, if any is. @param {Span} span */
  extent(span) {
    const { view } = this;
    const start = view.x(span.start);
    const end = view.x(span.end);
    if (end < view.gutter || start > view.width) return undefined;
    const left = Math.max(start, view.gutter);
    return { left, width: Math.max(span.kind === "state" ? 1 : 2, Math.min(end, view.width) - left - 0.5) };
  }

  /** @param {number} at */
  drawLane(at) {
    const lane = this.data.lanes[at];
    if (this.data.isTimed) this.drawSpans(at, lane.states);
    this.drawSpans(at, lane.spans);
  }

  /** @param {number} at @param {Span[]} spans */
  drawSpans(at, spans) {
    // A span that would add nothing to the pixels before it is skipped, which keeps thousands of them fast.
    const covered = new Array(this.data.lanes[at].rows).fill(-Infinity);
    for (const span of spans) {
      const extent = this.extent(span);
      const row = span.row ?? 0;
      if (!extent || span.outcome === "lost" || extent.left + extent.width - covered[row] < 1) continue;
      const { left, width } = extent;
      const [top, height] = this.view.rowBox(at, row);
      const isState = span.kind === "state";
      this.box(span.hue, left, top, width, height, isState ? OPACITY_OF_STATE[span.hue] : 1);
      covered[row] = left + width;
      if (width < 30 || height <= HOST_ROW) continue;
      const onHue = span.hue === "model" ? "#fff" : "#111";
      const label = span.short && this.pen.measureText(span.label).width > width - 8 ? span.short : span.label;
      this.text(label, isState || span.hue === "user" ? this.hues.ink : onHue, left + 4, top + height / 2 + 1, width - 8);
    }
  }

  /** @param {number} at */
  drawMarks(at) {
    const lane = this.data.lanes[at];
    for (const span of lane.states.concat(lane.spans)) {
      const extent = span.outcome || span === this.selected ? this.extent(span) : undefined;
      if (!extent) continue;
      const [top, height] = this.view.rowBox(at, span.row ?? 0);
      if (span === this.selected) this.outline(extent.left, top, extent.width, height);
      const x = extent.left + extent.width - 6;
      const middle = top + height / 2;
      if (span.outcome === "lost") {
        this.text("◇", this.hues.ink, x + 1, middle + 1, 14);
      } else if (span.outcome) {
        this.box("card", x, middle - 5, 11, 11);
        this.text("✕", this.hues.bad, x + 1, middle + 1, 14);
      }
    }
  }

  /** A spawn is a solid line with a full head, and a return a dashed one with a hollow head. @param {Link} link */
  drawLink(link) {
    const { pen } = this;
    const { x, tail, tip, sign } = this.view.arrow(link);
    if (x < this.view.gutter || x > this.view.width) return;
    const isReturn = link.span.kind === "return";
    const isSelected = link.span === this.selected;
    pen.strokeStyle = this.hues[isSelected ? "ink" : "faint"];
    pen.fillStyle = isReturn ? this.hues.card : pen.strokeStyle;
    pen.lineWidth = isSelected ? 2 : 1;
    pen.setLineDash(isReturn ? [3, 3] : []);
    pen.stroke(new Path2D(`M${x} ${tail}V${tip}`));
    pen.setLineDash([]);
    const head = new Path2D(`M${x} ${tip}l-4 ${-6 * sign}h8z`);
    pen.fill(head);
    pen.stroke(head);
  }

  /** @param {number} at */
  drawName(at) {
    const { view } = this;
    const { label, depth, isHost } = this.data.lanes[at];
    const indent = Math.max(0, Math.min(depth, 8) - 1) * 14;
    const [top, height] = view.rowBox(at, 0);
    const room = (view.gutter || view.width) - indent - 6;
    this.box("rule", 0, view.tops[at + 1] - view.scroll, view.width, 1);
    this.text((depth ? "└ " : "") + label, this.hues[isHost ? "faint" : "ink"], indent, top - view.nameRow + height / 2 + 1, room);
  }

  /** @param {number} top @param {number} height @param {number} opacity */
  drawFolds(top, height, opacity) {
    const { view } = this;
    for (const [start, end] of this.data.folds) {
      const left = Math.max(view.gutter, view.x(start) + 2);
      const width = view.x(end) - 1 - left;
      if (width < 0 || left > view.width) continue;
      this.box("shade", left, top, width, height, opacity);
      if (top > AXIS) continue;
      const length = duration(end - start);
      const label = [`idle ${length}`, length, length.split(" ")[0]].find((label) => this.pen.measureText(label).width < width - 3);
      if (label) this.text(label, this.hues.faint, left + 2, AXIS + FOLD_ROW / 2, width);
    }
  }

  /** A label stands to the right of its tick, and gives way only to the label before it. @param {number[]} ticks */
  drawAxis(ticks) {
    const { view } = this;
    let free = -Infinity;
    for (const tick of ticks) {
      const x = view.x(tick);
      const label = duration(tick, view.step);
      const end = x + 4 + this.pen.measureText(label).width;
      if (x < free || end > view.width) continue;
      free = end + 12;
      this.box("rule", x, 4, 1, AXIS - 4);
      this.text(label, this.hues.faint, x + 4, AXIS / 2, view.width);
    }
  }

  drawHeader() {
    const { view } = this;
    for (const turn of this.data.turns) {
      const extent = this.extent(turn);
      if (!extent) continue;
      this.box("rule", extent.left, view.header - ROW, extent.width, ROW - 3);
      this.text(turn.label, this.hues.ink, extent.left + 4, view.header - ROW / 2 - 1, extent.width - 6);
      if (turn === this.selected) this.outline(extent.left, view.header - ROW, extent.width, ROW - 3);
    }
    this.drawFolds(AXIS, view.header - ROW - AXIS, 1);
    view.counters.forEach((counter, at) => this.drawCounter(counter, view.countersTop + (at + 1) * COUNTER - 3));
    this.box("rule", 0, view.header - 1, view.width, 1);
  }

  /** @param {Counter} counter @param {number} floor */
  drawCounter({ label, points }, floor) {
    const { view, pen } = this;
    const [, highest, highestInWords] = points.reduce((most, point) => (point[1] >= most[1] ? point : most));
    // Of the points in one column of pixels, or outside the view, only the last is drawn.
    const column = (/** @type {number} */ time) => Math.round(Math.min(view.width, Math.max(view.gutter, view.x(time))));
    const lastInColumn = new Map(points.map(([time, value]) => [column(time), value]));
    const steps = [...lastInColumn].map(([x, value]) => `H${x}V${floor - (value / (highest || 1)) * (COUNTER - 6)}`);
    pen.fillStyle = this.hues.unknown;
    pen.globalAlpha = 0.4;
    pen.fill(new Path2D(`M${column(points[0][0])} ${floor}${steps.join("")}H${column(this.data.to)}V${floor}z`));
    pen.globalAlpha = 1;
    this.text(`${label}, up to ${highestInWords}`, this.hues.faint, 0, floor - COUNTER / 2 + 3, view.gutter || view.width);
  }
}
