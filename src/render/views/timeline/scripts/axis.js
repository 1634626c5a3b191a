// The time axis, and the data that is drawn along it.
"use strict";
/* exported duration, FoldedAxis */

/**
 * Times are milliseconds from the session's start.
 * @typedef {{kind: string, hue: string, start: number, end: number, label: string, row?: number, short?: string,
 *   outcome?: string, event?: number, cost?: string, place?: string}} Span
 * @typedef {{label: string, depth: number, isHost: boolean, rows: number, spans: Span[], states: Span[]}} Lane
 * @typedef {{from: number, to: number, span: Span}} Link
 * @typedef {{label: string, points: [number, number, string][]}} Counter
 * @typedef {{prefix: string, from: number, to: number, isTimed: boolean, folds: [number, number][], turns: Span[],
 *   lanes: Lane[], links: Link[], counters: Counter[], eventArguments: string}} Data
 */

/** @type {[number, string][]} */
const UNITS = [[864e5, "d"], [36e5, "h"], [6e4, "m"], [1e3, "s"]];

/**
 * As `human::duration` writes it: `340ms`, `4.2s`, `9m 12s`, `3d 04h`. Smaller units follow only where times that are
 * `apart` would otherwise read the same.
 * @param {number} ms
 */
function duration(ms, apart = Infinity) {
  if (ms < 1000) return ms < 1 ? "0s" : `${Math.floor(ms)}ms`;
  const first = UNITS.findIndex(([size]) => ms >= size);
  const decimals = Math.max(Number(ms < 6e4), [10, 100, 1000].filter((size) => apart < size).length);
  const fraction = decimals ? `.${String(Math.floor(ms % 1000)).padStart(3, "0").slice(0, decimals)}` : "";
  const units = UNITS.slice(first).filter((_, at, all) => at < 2 || all[at - 1][0] > apart);
  const parts = units.map(([size, unit], at) => {
    const count = Math.floor((at ? ms % units[at - 1][0] : ms) / size);
    return `${String(count).padStart(at ? 2 : 1, "0")}${unit === "s" ? fraction : ""}${unit}`;
  });
  return parts.join(" ");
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
