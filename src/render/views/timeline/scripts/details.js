// What is said of a span: in a tooltip, and in the chart's panel. Session text reaches both only as text.
"use strict";
/* exported describe, detailsOf */

/** @typedef {{span: Span, lane: number, key: string}} Pickable */

/** @param {Pickable} pick @param {Viewport} view */
function describe({ span, lane }, view) {
  const { data } = view;
  const isLost = span.outcome === "lost";
  const length = data.isTimed && !isLost && span.end > span.start && duration(span.end - span.start);
  const facts = [data.lanes[lane].label, `at ${duration(span.start, view.step)}`, length, span.cost, isLost ? "no result was recorded" : span.outcome];
  return `${span.label}\n${facts.filter(Boolean).join(" · ")}`;
}

/** @param {string} tag @param {object} properties @param {(Node | string)[]} children */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** @param {string} key @param {string} text */
function buttonFor(key, text) {
  const button = element("button", {}, text);
  button.dataset.key = key;
  return button;
}

/** A copy of what the conversation shows at a place, so that the page holds each text once. @param {HTMLElement} place */
function contentAt(place) {
  const content = (place.closest(".entry") ?? place).querySelector(".content");
  if (!content) return [];
  const copy = /** @type {Element} */ (content.cloneNode(true));
  for (const part of copy.querySelectorAll("[id]")) part.removeAttribute("id");
  return [copy];
}

/** @param {Pickable} pick @param {Viewport} view */
function detailsOf(pick, view) {
  const { span } = pick;
  const { prefix, eventArguments } = view.data;
  const named = span.place ? document.getElementById(prefix + span.place) : null;
  // A bare anchor stands for an event that the conversation does not show, in whatever entry comes next.
  const place = named?.matches("a") ? null : named;
  const actions = element("div", { className: "controls" }, buttonFor("z", "Zoom to it"), buttonFor("Escape", "Close"));
  if (place) actions.prepend(element("a", { href: `#${place.id}` }, "In the conversation ↓"));
  const note = (/** @type {string} */ text) => element("p", { className: "note" }, text);
  const parts = [element("p", { className: "plain" }, describe(pick, view)), note(view.countersAt(span.end).join(" · ")), actions];
  if (span.event) parts.push(element("code", { className: "command" }, `abyss event ${span.event} ${eventArguments}`));
  if (place && span.kind === "host") parts.push(note("The request was made while this was running:"));
  return place && span.kind !== "compaction" ? [...parts, ...contentAt(place)] : parts;
}
