// Shows the place that an address names, and moves through a conversation by turns, failures and entries.
"use strict";
/* exported isPlainKey */

/** The headings of turns, subagents and entries, among which the arrow keys move. */
const HEADINGS = ".conversation > details > summary, .stream > summary, .entry > :first-child";

/** Whether a key is meant for the page, and not for the browser. @param {KeyboardEvent} event */
function isPlainKey(event) {
  return !event.ctrlKey && !event.metaKey && !event.altKey;
}

class Conversation {
  /** @param {HTMLElement} root @param {HTMLElement} bar */
  constructor(root, bar) {
    this.root = root;
    this.bar = bar;
    this.briefSwitch = /** @type {HTMLInputElement} */ (bar.querySelector("input"));
    this.headings = /** @type {HTMLElement[]} */ ([...root.querySelectorAll(HEADINGS)]);
    this.turns = [...root.querySelectorAll(":scope > details.card")];
    this.failures = [...root.querySelectorAll(".entry.failed")];
    this.active = this.headings[0];
    for (const heading of this.headings) this.setStop(heading, heading === this.active);
  }

  /** A long conversation opens sooner by guessing the heights of unseen turns. A jump needs the true ones. */
  layOutWhole() {
    this.root.classList.remove("long");
  }

  /** Only one heading is a stop for Tab. @param {HTMLElement} heading @param {boolean} isStop */
  setStop(heading, isStop) {
    for (const part of [heading, ...heading.getElementsByTagName("a")]) part.tabIndex = isStop ? 0 : -1;
  }

  /** @param {HTMLElement} heading */
  activate(heading) {
    this.setStop(this.active, false);
    this.setStop(heading, true);
    this.active = heading;
  }

  /** @param {Element} part */
  isInView(part) {
    if (!part.checkVisibility()) return false;
    const { top, bottom } = part.getBoundingClientRect();
    return bottom > this.bar.getBoundingClientRect().bottom && top < innerHeight;
  }

  /** The first turn, subagent or entry that has not scrolled away. @param {Element} fold @returns {Element | undefined} */
  firstInView(fold = this.root) {
    const edge = this.bar.getBoundingClientRect().bottom;
    const isAhead = (/** @type {Element} */ part) => part.getBoundingClientRect().bottom > edge;
    const part = [...fold.children].find((it) => it.matches("details, .entry") && it.checkVisibility() && isAhead(it));
    const isInside = part?.matches("[open]:not(.entry)") && !isAhead(part.children[0]);
    return isInside ? (this.firstInView(part) ?? part) : part;
  }

  /** The next of some places, from the active entry if that is in view, else from the top of the screen. @param {Element[]} places @param {number} step */
  next(places, step) {
    const active = /** @type {Element} */ (this.active.parentElement);
    const isChosen = active.matches(".current, :focus-within") && this.isInView(active.matches(".entry") ? active : this.active);
    const here = isChosen ? active : (this.firstInView() ?? active);
    const lies = (/** @type {Element} */ place, /** @type {number} */ way) => here.compareDocumentPosition(place) & way;
    if (step < 0) return places.findLast((place) => lies(place, Node.DOCUMENT_POSITION_PRECEDING));
    return places.find((place) => lies(place, Node.DOCUMENT_POSITION_FOLLOWING) || (place === here && !isChosen));
  }

  /** @param {Element | undefined} place */
  goTo(place) {
    if (!place) return;
    history.pushState(null, "", `#${place.id}`);
    this.show(place);
  }

  /** Goes round from the last failure to the first. @param {number} step */
  stepToFailure(step) {
    this.goTo(this.next(this.failures, step) ?? this.failures.at(step < 0 ? -1 : 0));
  }

  /** @param {number} step */
  stepToHeading(step) {
    let at = this.headings.indexOf(this.active) + step;
    while (this.headings[at] && !this.headings[at].checkVisibility()) at += step;
    this.headings[at]?.focus({ preventScroll: true });
    this.active.scrollIntoView({ block: "nearest" });
  }

  /** Shows only the asks and answers, or all again, and stays in the same turn. */
  applySwitch() {
    const here = this.root.getBoundingClientRect().top < 0 ? this.firstInView() : undefined;
    this.layOutWhole();
    this.root.classList.toggle("brief", this.briefSwitch.checked);
    const kept = here?.checkVisibility() ? here : here?.closest("details.card");
    kept?.scrollIntoView();
    if (!this.active.checkVisibility()) this.activate(this.headings.find((it) => it.checkVisibility()) ?? this.active);
  }

  /** Opens, marks and scrolls to the entry or turn that holds a place. @param {Element} place */
  show(place) {
    const part = place.closest(".entry, details.card") ?? place;
    this.layOutWhole();
    if (part.matches(".entry:not(.said)")) {
      this.briefSwitch.checked = false;
      this.root.classList.remove("brief");
    }
    // An event can hold several entries, and its address is that of the first.
    for (const opened of [place, ...this.root.querySelectorAll(`.entry[id^="${place.id}-"]`)]) openFoldsAround(opened);
    for (const earlier of document.querySelectorAll(".conversation .current")) earlier.classList.remove("current");
    part.classList.add("current");
    const heading = this.headings.find((it) => it.parentElement === part);
    if (heading) this.activate(heading);
    // A button keeps the focus, so that it can be pressed again.
    if (!this.bar.contains(document.activeElement)) heading?.focus({ preventScroll: true });
    this.countFailure(this.failures.indexOf(part) + 1);
    part.scrollIntoView();
    part.querySelector(":scope > .content mark")?.scrollIntoView({ block: "nearest" });
  }

  /** @param {number} number The failure that is shown, from 1, or 0 for none. */
  countFailure(number) {
    const count = this.failures.length;
    const words = number ? `${number} of ${count}` : `${count} failure${count > 1 ? "s" : ""}`;
    this.bar.querySelector("output")?.replaceChildren(words);
  }

  /** What each key does. Buttons name a key. @type {Map<string, () => void>} */
  keys = new Map(Object.entries({
    j: () => this.goTo(this.next(this.turns, 1)),
    k: () => this.goTo(this.next(this.turns, -1)),
    f: () => this.stepToFailure(1),
    F: () => this.stepToFailure(-1),
    a: () => this.briefSwitch.click(),
  }));

  connect() {
    this.briefSwitch.addEventListener("change", () => this.applySwitch());
    this.bar.addEventListener("click", ({ target }) => {
      if (target instanceof HTMLElement) this.keys.get(target.dataset.press ?? "")?.();
    });
    this.root.addEventListener("focusin", ({ target }) => {
      const heading = target instanceof Element ? target.closest(HEADINGS) : null;
      if (heading instanceof HTMLElement) this.activate(heading);
    });
    this.root.addEventListener("keydown", (event) => {
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      // Once the reader has scrolled away from the focus, the arrows scroll on.
      if (!step || !isPlainKey(event) || event.target !== this.active || !this.isInView(this.active)) return;
      event.preventDefault();
      this.stepToHeading(step);
    });
  }
}

/** @param {Element} place */
function openFoldsAround(place) {
  for (let fold = place.closest("details"); fold; fold = fold.parentElement?.closest("details") ?? null) fold.open = true;
}

const conversations = [...document.querySelectorAll(".conversation > .controls")].map(
  (bar) => new Conversation(/** @type {HTMLElement} */ (bar.parentElement), /** @type {HTMLElement} */ (bar)),
);
for (const conversation of conversations) conversation.connect();

function reveal() {
  const place = document.getElementById(location.hash.slice(1));
  if (!place) return;
  const conversation = conversations.find(({ root }) => root.contains(place.parentElement));
  if (conversation) return conversation.show(place);
  openFoldsAround(place);
  place.scrollIntoView();
}

addEventListener("keydown", (event) => {
  if (event.defaultPrevented) return;
  // On a Mac, Command and the down arrow lead to the end. The browser would aim for where it guessed that to be.
  if (!event.shiftKey && (event.key === "End" || (event.key === "ArrowDown" && event.metaKey))) {
    event.preventDefault();
    for (const conversation of conversations) conversation.layOutWhole();
    scrollTo(0, document.documentElement.scrollHeight);
  }
  if (!isPlainKey(event)) return;
  const ahead = conversations.find(({ root }) => root.getBoundingClientRect().bottom > innerHeight / 3);
  const focused = conversations.find((it) => it.root.contains(document.activeElement) && it.isInView(it.root));
  (focused ?? ahead ?? conversations.at(-1))?.keys.get(event.key)?.();
});
// A link to the address that the page already has must lead there again.
addEventListener("click", ({ target }) => {
  const link = target instanceof Element ? target.closest("a") : null;
  if (link?.getAttribute("href") === location.hash) dispatchEvent(new HashChangeEvent("hashchange"));
});
addEventListener("hashchange", reveal);
// Charts above the place take their height first.
addEventListener("load", reveal);
