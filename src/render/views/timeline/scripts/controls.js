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
    "Shift+ArrowLeft": () => view.pan(-view.plotWidth / 5),
    "Shift+ArrowRight": () => view.pan(view.plotWidth / 5),
    n: () => chart.step(1),
    p: () => chart.step(-1),
    z: () => chart.selected && view.zoomTo(chart.selected.span),
    Escape: () => chart.select(undefined),
  }));
}

/** The keys that scroll the page, unless the canvas has the focus. @param {Chart} chart @returns {Map<string, () => void>} */
function focusKeysOf(chart) {
  return new Map(Object.entries({
    ArrowLeft: () => chart.step(-1, chart.stopsInLane),
    ArrowRight: () => chart.step(1, chart.stopsInLane),
    ArrowUp: () => chart.stepAcross(-1),
    ArrowDown: () => chart.stepAcross(1),
    Home: () => chart.goTo(chart.stopsInLane.at(0)),
    End: () => chart.goTo(chart.stopsInLane.at(-1)),
  }));
}

/** @param {Chart} chart @param {boolean} isOnlyChart */
function connectKeys(chart, isOnlyChart) {
  const [keys, focusKeys] = [keysOf(chart), focusKeysOf(chart)];
  const press = (/** @type {string} */ key, isHeld = false) => {
    (keys.get(key) ?? focusKeys.get(key))?.();
    if (isHeld) chart.moved();
    else chart.changed();
  };
  (isOnlyChart ? document.body : chart.root).addEventListener("keydown", (event) => {
    const key = event.shiftKey && event.key.startsWith("Arrow") ? `Shift+${event.key}` : event.key;
    const isOwn = keys.has(key) || (focusKeys.has(key) && event.target === chart.canvas);
    // Far below the chart, in the conversation, the keys are the browser's.
    const isInView = chart.root.getBoundingClientRect().bottom > 0;
    if (!isOwn || !isPlainKey(event) || !isInView || event.defaultPrevented) return;
    event.preventDefault();
    press(key, event.repeat);
  });
  chart.canvas.addEventListener("keyup", ({ key }) => key === "Tab" && !chart.selected && press("n"));
  chart.root.addEventListener("click", ({ target }) => {
    if (target instanceof HTMLElement && target.dataset.key) press(target.dataset.key);
  });
}

/** The plain wheel is the page's. A pinch on a touchpad arrives as the wheel with Ctrl. @param {Chart} chart */
function connectWheel(chart) {
  const { view, canvas } = chart;
  canvas.addEventListener("wheel", (event) => {
    const isZoom = event.ctrlKey || event.metaKey;
    if (!isZoom && (view.isWhole || Math.abs(event.deltaX) <= Math.abs(event.deltaY))) return;
    event.preventDefault();
    if (isZoom) view.zoom(Math.exp(event.deltaY * (event.deltaMode ? 0.06 : 0.002)), view.placeAt(event.offsetX));
    else view.pan(event.deltaX);
    chart.moved();
  }, { passive: false });
}

/** A finger is less exact than a mouse. @param {Chart} chart @param {PointerEvent} event */
function pickAt(chart, { offsetX, offsetY, pointerType }) {
  const span = chart.view.spanAt(offsetX, offsetY, pointerType === "touch" ? 10 : 4);
  return span && chart.picks.get(span);
}

/** @param {Chart} chart @param {PointerEvent} event */
function tooltipAt(chart, event) {
  const { view, data } = chart;
  const { offsetX: x, offsetY: y } = event;
  const pick = pickAt(chart, event);
  if (pick) return describe(pick, view);
  if (x < view.gutter) return data.lanes[view.laneAt(y)]?.label ?? "";
  if (y >= view.header) return "";
  const time = Math.round(view.axis.time(view.placeAt(x)));
  const fold = data.folds.find(([start, end]) => start < time && time < end);
  const when = fold ? `idle for ${duration(fold[1] - fold[0])} from ${duration(fold[0])}` : duration(time, view.step);
  return [when, ...view.countersAt(time)].join(" · ");
}

/** @param {Chart} chart */
function connectPointer(chart) {
  const { view, canvas } = chart;
  const explain = (/** @type {PointerEvent} */ event, /** @type {boolean} */ isWanted) =>
    tooltip.show(isWanted ? tooltipAt(chart, event) : "", { x: event.clientX, top: event.clientY, bottom: event.clientY + 12 });
  let dragged = 0;
  canvas.addEventListener("pointerdown", (event) => {
    dragged = 0;
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", (event) => {
    explain(event, !event.buttons);
    if (!event.buttons) return;
    dragged += Math.abs(event.movementX);
    view.pan(-event.movementX);
    chart.moved();
  });
  canvas.addEventListener("pointerleave", () => tooltip.hide());
  canvas.addEventListener("blur", () => tooltip.hide());
  addEventListener("scroll", () => document.activeElement === canvas && tooltip.hide());
  canvas.addEventListener("click", (event) => {
    if (dragged >= 5) return;
    chart.select(pickAt(chart, event));
    // A finger cannot hover, so a tap beside all spans says what is there.
    explain(event, !chart.selected);
    // On a phone the panel rises from the bottom, and must not cover what was tapped.
    if (chart.selected && view.gutter === 0) chart.scrollToSelection();
    chart.changed();
  });
  canvas.addEventListener("dblclick", () => {
    if (chart.selected) view.zoomTo(chart.selected.span);
    chart.changed();
  });
}

/** Back and Forward return to how the reader left the page, which says more than the address. @param {Chart[]} charts */
function connectHistory(charts) {
  const rememberPlace = () => history.replaceState({ ...history.state, place: scrollY }, "");
  const rememberAll = () => {
    for (const chart of charts) chart.remember();
    rememberPlace();
  };
  addEventListener("click", rememberAll, { capture: true });
  addEventListener("scrollend", rememberPlace);
  /** It is read at once, since the browser may scroll before it tells of the new address. @type {number | undefined} */
  let earlierPlace;
  addEventListener("popstate", ({ state }) => (earlierPlace = state?.place));
  addEventListener("hashchange", ({ isTrusted }) => {
    // A new entry of the history has no chart's state yet, and a link to the present address is followed anew.
    const isReturn = isTrusted && charts.every((chart) => chart.recall());
    if (!isReturn) return charts.forEach((chart) => chart.followAddress());
    // The conversation's listener has just scrolled to what the address names.
    if (earlierPlace !== undefined) scrollTo(scrollX, earlierPlace);
  });
}

const charts = [...document.querySelectorAll(".chart")].map((root) => new Chart(/** @type {HTMLElement} */ (root)));
for (const chart of charts) {
  connectKeys(chart, charts.length === 1);
  connectWheel(chart);
  connectPointer(chart);
  addEventListener("resize", () => chart.drawSoon());
  addEventListener("scroll", () => chart.view.height < chart.view.fullHeight && chart.drawSoon());
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => chart.drawSoon());
  chart.draw();
  if (!chart.recall()) chart.followAddress();
  // The first drawing can bring a scroll bar, which changes the width.
  chart.drawSoon();
}
if (charts.length) connectHistory(charts);
for (const row of document.querySelectorAll(".waits tbody tr")) {
  row.addEventListener("click", ({ target }) => target instanceof HTMLTableCellElement && row.querySelector("a")?.click());
}
