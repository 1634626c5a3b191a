// Gives every SVG chart its tooltip, its keys and its touch. Without this script the marks are plain links with titles.
"use strict";

/** A finger cannot hit a narrower mark twice. */
const FINGER_WIDTH = 28;

/** The area that a mark answers for. @param {Element} mark */
function areaOf(mark) {
  return (mark.querySelector("rect") ?? mark).getBoundingClientRect();
}

/** The marks of one chart. One of them is the chart's Tab stop, and at most one shows its value. */
class Marks {
  /** @param {HTMLElement} root */
  constructor(root) {
    this.root = root;
    this.marks = [...root.querySelectorAll("a")];
    /** @type {HTMLAnchorElement | undefined} */
    this.shown = undefined;
    /** The mark that showed its value when a finger came down. It is null for other devices. @type {HTMLAnchorElement | undefined | null} */
    this.beforeTouch = null;
    for (const mark of this.marks) {
      // A title would bring the browser's own tooltip too.
      const title = mark.querySelector("title");
      mark.ariaLabel = title?.textContent ?? "";
      title?.remove();
      if (!mark.hasAttribute("href")) mark.role = "img";
      mark.tabIndex = mark === this.marks[0] ? 0 : -1;
    }
  }

  /** @param {HTMLAnchorElement | undefined} mark */
  show(mark) {
    if (!mark && !this.shown) return;
    this.shown?.classList.remove("shown");
    this.shown = mark;
    if (!mark) return tooltip.hide();
    mark.classList.add("shown");
    const { x, width, top, bottom } = areaOf(mark);
    const hint = this.beforeTouch !== null && mark.hasAttribute("href") ? "\nTap again to open" : "";
    tooltip.show(mark.ariaLabel + hint, { x: x + width / 2, top, bottom });
  }

  /** @param {{clientX: number, clientY: number}} point */
  markAt({ clientX, clientY }) {
    const hit = document.elementFromPoint(clientX, clientY)?.closest("a");
    return this.marks.find((mark) => mark === hit);
  }

  /** Where a key leads from a mark. Only a flame graph has several rows. @param {Element} from @param {string} key */
  next(from, key) {
    const here = areaOf(from);
    const rowAt = (/** @type {number} */ top) => this.marks.filter((mark) => Math.abs(areaOf(mark).top - top) < here.height / 2);
    const row = rowAt(here.top);
    const position = row.findIndex((mark) => mark === from);
    const overlaps = (/** @type {Element} */ mark) => areaOf(mark).right > here.left + 0.3 && areaOf(mark).left < here.right - 0.3;
    switch (key) {
      case "ArrowLeft": return row[position - 1] ?? row[0];
      case "ArrowRight": return row[position + 1] ?? row.at(-1);
      case "Home": return row[0];
      case "End": return row.at(-1);
      case "ArrowUp": return rowAt(here.top - here.height).find(overlaps);
      case "ArrowDown": return rowAt(here.top + here.height).find(overlaps);
    }
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    if (!(event.target instanceof Element) || event.ctrlKey || event.metaKey || event.altKey) return;
    this.beforeTouch = null;
    if (event.key === "Escape") return this.show(undefined);
    const mark = this.next(event.target, event.key);
    if (!mark) return;
    // The timeline listens for arrow keys on the whole page.
    event.stopPropagation();
    event.preventDefault();
    mark.focus();
    this.show(mark);
  }

  /** The first tap shows a mark's value, and the second follows its link. @param {MouseEvent} event */
  click(event) {
    const before = this.beforeTouch;
    if (before === null) return;
    event.preventDefault();
    const area = before && areaOf(before);
    const reach = area ? Math.max(area.width, FINGER_WIDTH) / 2 : 0;
    const isAgain = area && Math.abs(event.clientX - area.x - area.width / 2) <= reach && event.clientY >= area.top && event.clientY <= area.bottom;
    if (!isAgain || !before.hasAttribute("href")) return this.show(this.markAt(event));
    this.beforeTouch = null;
    this.show(undefined);
    before.dispatchEvent(new MouseEvent("click", { bubbles: true, cancelable: true }));
  }

  connect() {
    const { root } = this;
    root.addEventListener("keydown", (event) => this.press(event));
    root.addEventListener("click", (event) => this.click(event));
    root.addEventListener("focusin", ({ target }) => {
      for (const mark of this.marks) mark.tabIndex = mark === target ? 0 : -1;
      if (this.beforeTouch === null) this.show(this.marks.find((mark) => mark === target));
    });
    root.addEventListener("focusout", () => this.beforeTouch === null && this.show(undefined));
    // A finger that slides along the chart reads one mark after another, as a mouse does.
    root.addEventListener("pointermove", (event) => this.show(this.markAt(event)));
    root.addEventListener("pointerleave", ({ pointerType }) => pointerType !== "touch" && this.show(undefined));
    addEventListener("pointerdown", ({ target, pointerType }) => {
      const isInside = target instanceof Node && root.contains(target);
      this.beforeTouch = isInside && pointerType === "touch" ? this.shown : null;
      if (!isInside) this.show(undefined);
    });
    // Focus scrolls a chart into view, and its tooltip must come along.
    addEventListener("scroll", () => {
      const area = this.shown && areaOf(this.shown);
      this.show(area && area.bottom > 0 && area.top < innerHeight ? this.shown : undefined);
    });
  }
}

for (const root of document.querySelectorAll("div.marks")) new Marks(/** @type {HTMLElement} */ (root)).connect();
