// What is said of a span: in a tooltip, and in the panel beside the chart. Session text reaches both only as text.
"use strict";
/* exported describe, detailsOf */

/** @typedef {{span: Span, lane: number, key: string}} Pickable */

/** @param {Pickable} pick @param {Data} data */
function describe({ span, lane }, data) {
  const isTimed = data.isTimed && span.outcome !== "lost" && span.end > span.start;
  const facts = [data.lanes[lane].label, `at ${duration(span.start)}`, isTimed && duration(span.end - span.start), span.cost, span.outcome];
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

/** @param {Pickable} pick @param {Data} data */
function detailsOf(pick, data) {
  const { span } = pick;
  const place = span.place ? document.getElementById(data.prefix + span.place) : null;
  const actions = element("div", { className: "controls" }, buttonFor("z", "Zoom to it"), buttonFor("Escape", "Close"));
  if (place) actions.prepend(element("a", { href: `#${place.id}` }, "In the conversation ↓"));
  const command = span.event ? [element("code", { className: "command" }, `abyss event ${span.event} ${data.eventArguments}`)] : [];
  const hasContent = place && !["host", "compaction"].includes(span.kind);
  return [element("p", { className: "plain" }, describe(pick, data)), actions, ...command, ...(hasContent ? contentAt(place) : [])];
}
