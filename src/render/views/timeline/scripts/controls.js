// Connects each timeline of the page to the keyboard, the mouse and the address.
"use strict";

/** What each key does. Buttons name a key. @param {Chart} chart @returns {Map<string, () => void>} */
function keysOf(chart) {
  const { view } = chart;
  return new Map(Object.entries({
    "+": () => chart.zoom(0.5),
    "=": () => chart.zoom(0.5),
    "-": () => chart.zoom(2),
    0: () => view.show(0, Infinity),
    ArrowLeft: () => view.pan(-view.plotWidth / 5),
    ArrowRight: () => view.pan(view.plotWidth / 5),
    n: () => chart.step(1),
    p: () => chart.step(-1),
    z: () => chart.selected && view.zoomTo(chart.selected.span),
    Escape: () => chart.select(undefined),
  }));
}

/** @param {Chart} chart @param {boolean} isOnlyChart */
function connectKeys(chart, isOnlyChart) {
  const keys = keysOf(chart);
  const press = (/** @type {string} */ key) => {
    keys.get(key)?.();
    chart.changed();
  };
  (isOnlyChart ? document.body : chart.root).addEventListener("keydown", (event) => {
    // Far below the chart, in the conversation, the keys are the browser's.
    const isInView = chart.root.getBoundingClientRect().bottom > 0;
    if (!keys.has(event.key) || !isPlainKey(event) || !isInView) return;
    event.preventDefault();
    press(event.key);
  });
  chart.root.addEventListener("click", ({ target }) => {
    if (target instanceof HTMLElement && target.dataset.key) press(target.dataset.key);
  });
}

/** Over a chart that shows everything, the wheel scrolls the page for as long as it can. @param {Chart} chart */
function connectWheel(chart) {
  const { view, canvas } = chart;
  canvas.addEventListener("wheel", (event) => {
    const wouldScroll = view.isWhole && (event.deltaY >= 0 || scrollY > 0);
    if (!event.ctrlKey && (wouldScroll || event.offsetX < view.gutter)) return;
    event.preventDefault();
    view.zoom(Math.exp(event.deltaY * (event.deltaMode ? 0.06 : 0.002)), view.placeAt(event.offsetX));
    view.pan(event.deltaX);
    chart.moved();
  }, { passive: false });
}

/** @param {Chart} chart @param {number} x @param {number} y */
function pickAt(chart, x, y) {
  const span = chart.view.spanAt(x, y);
  return span && chart.picks.get(span);
}

/** @param {Chart} chart @param {number} x @param {number} y */
function tooltipAt(chart, x, y) {
  const { view, data } = chart;
  const pick = pickAt(chart, x, y);
  if (pick) return describe(pick, data);
  if (x < view.gutter) return data.lanes[view.laneAt(y)]?.label ?? "";
  if (y >= view.header) return "";
  const time = view.axis.time(view.placeAt(x));
  const values = view.counters.map(({ label, points }) => `${label} ${points.findLast(([at]) => at <= time)?.[2] ?? "–"}`);
  return [duration(Math.round(time)), ...values].join(" · ");
}

/** @param {Chart} chart */
function connectPointer(chart) {
  const { view, canvas } = chart;
  let dragged = 0;
  canvas.addEventListener("pointerdown", (event) => {
    dragged = 0;
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", (event) => {
    const place = { x: event.clientX, top: event.clientY, bottom: event.clientY + 12 };
    tooltip.show(event.buttons ? "" : tooltipAt(chart, event.offsetX, event.offsetY), place);
    if (!event.buttons) return;
    dragged += Math.abs(event.movementX);
    view.pan(-event.movementX);
    chart.moved();
  });
  canvas.addEventListener("pointerleave", () => tooltip.hide());
  canvas.addEventListener("click", (event) => {
    if (dragged >= 5) return;
    chart.select(pickAt(chart, event.offsetX, event.offsetY));
    // On a phone the panel rises from the bottom, and must not cover what was tapped.
    if (chart.selected && view.gutter === 0) chart.scrollToSelection();
    chart.changed();
  });
  canvas.addEventListener("dblclick", () => {
    if (chart.selected) view.zoomTo(chart.selected.span);
    chart.changed();
  });
}

const charts = [...document.querySelectorAll(".chart")].map((root) => new Chart(/** @type {HTMLElement} */ (root)));
for (const chart of charts) {
  connectKeys(chart, charts.length === 1);
  connectWheel(chart);
  connectPointer(chart);
  addEventListener("hashchange", () => chart.readAddress());
  addEventListener("resize", () => chart.drawSoon());
  addEventListener("scroll", () => chart.view.height < chart.view.fullHeight && chart.drawSoon());
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => chart.drawSoon());
  chart.draw();
  chart.readAddress();
  // The first drawing can bring a scroll bar, which changes the width.
  chart.drawSoon();
}
for (const row of document.querySelectorAll(".waits tbody tr")) {
  row.addEventListener("click", ({ target }) => target instanceof HTMLTableCellElement && row.querySelector("a")?.click());
}
