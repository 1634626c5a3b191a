// Opens the folds around the place that an address names, and steps through a conversation's failures.
"use strict";
/* exported isPlainKey */

/** Whether a key is meant for the page, and not for the browser. @param {KeyboardEvent} event */
function isPlainKey(event) {
  return !event.ctrlKey && !event.metaKey && !event.altKey;
}

function reveal() {
  const place = document.getElementById(location.hash.slice(1));
  if (!place) return;
  for (let fold = place.closest("details"); fold; fold = fold.parentElement?.closest("details") ?? null) fold.open = true;
  const entry = place.closest(".entry");
  document.querySelector(".current")?.classList.remove("current");
  entry?.classList.add("current");
  (place.matches("a") && entry ? entry : place).scrollIntoView();
}

/** Goes on from the current entry, and round from the last to the first. @param {Element} conversation @param {number} step */
function stepToFailure(conversation, step) {
  const failures = [...conversation.querySelectorAll(".entry.failed")];
  if (!failures.length) return;
  if (step < 0) failures.reverse();
  const ahead = step < 0 ? Node.DOCUMENT_POSITION_PRECEDING : Node.DOCUMENT_POSITION_FOLLOWING;
  const current = conversation.querySelector(".current");
  const next = failures.find((failure) => !current || current.compareDocumentPosition(failure) & ahead) ?? failures[0];
  location.hash = next.id;
  reveal();
}

for (const conversation of document.querySelectorAll(".conversation")) {
  for (const button of conversation.querySelectorAll("[data-step]")) {
    button.addEventListener("click", () => stepToFailure(conversation, Number(button.getAttribute("data-step"))));
  }
}
addEventListener("keydown", (event) => {
  const conversation = document.querySelector(".conversation:has(.current)") ?? document.querySelector(".conversation");
  if (conversation && isPlainKey(event) && event.key.toLowerCase() === "f") stepToFailure(conversation, event.key === "f" ? 1 : -1);
});
// A link to the address that the page already has must lead there again.
addEventListener("click", ({ target }) => {
  const link = target instanceof Element ? target.closest("a") : null;
  if (link?.getAttribute("href") === location.hash) dispatchEvent(new HashChangeEvent("hashchange"));
});
addEventListener("hashchange", reveal);
// Charts above the place take their height first.
addEventListener("load", reveal);
