// The page's one tooltip. Session text reaches it only as text.
"use strict";
/* exported tooltip */

const tooltip = {
  box: document.body.appendChild(Object.assign(document.createElement("div"), { className: "tip", role: "tooltip", hidden: true })),

  /**
   * Shows `text` just below a place in the window, or above it where there is no room. Empty text hides the tooltip.
   * @param {string} text @param {{x: number, top: number, bottom: number}} place
   */
  show(text, { x, top, bottom }) {
    const { box } = this;
    const gap = 8;
    box.textContent = text;
    box.hidden = !text;
    const { clientWidth, clientHeight } = document.documentElement;
    const fitsBelow = bottom + gap + box.offsetHeight <= clientHeight;
    box.style.left = `${Math.max(gap, Math.min(x - box.offsetWidth / 2, clientWidth - box.offsetWidth - gap))}px`;
    box.style.top = `${Math.max(0, fitsBelow ? bottom + gap : Math.min(top, clientHeight) - gap - box.offsetHeight)}px`;
  },

  hide() {
    this.box.hidden = true;
  },
};
