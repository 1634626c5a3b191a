// Makes the buttons that copy a command work. Without scripts they stay hidden.
"use strict";

for (const line of document.querySelectorAll(".copyable")) {
  const code = /** @type {HTMLElement} */ (line.querySelector("code"));
  const button = /** @type {HTMLElement} */ (line.querySelector("button"));
  button.hidden = false;
  button.addEventListener("click", () => {
    getSelection()?.selectAllChildren(code);
    // A page that is served over plain HTTP has no `navigator.clipboard`.
    button.textContent = document.execCommand("copy") ? "Copied" : "Press Ctrl+C";
  });
  button.addEventListener("blur", () => (button.textContent = "Copy"));
}
