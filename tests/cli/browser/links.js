// Runs in a site's pages: finds the links of one, and checks each on the page that it leads to.

const DOLLARS = String.raw`[≥<]?\$[\d,]+\.\d+|\bunpriced\b`;
const TIME = String.raw`\b(?:[\d,]+[dhm] \d\d[hms]|\d+\.\ds|\d+ms)\b`;
const COUNT = String.raw`\b(\d[\d,]*(?:\.\d[kMBT])?)(?: of [\d,]+)? ([a-z]+)`;

/** Columns about the period before, which no other page shows. */
const OF_THE_PERIOD_BEFORE = ["Previous", "Change"];
/** Columns whose links only refer to something else, with figures of its own. */
const REFERENCES = ["PR"];
/** Columns that measure a single event. */
const OF_AN_EVENT = ["Length", "Extra cost", "Size"];

/** Each figure of a text as it is written, and what it measures: `$`, `time` or a noun. */
function figures(text) {
  return [...text.matchAll(new RegExp(`(${DOLLARS})|(${TIME})|${COUNT}`, "g"))].map(([, dollars, time, count, noun]) => ({
    value: dollars ?? time ?? count,
    unit: dollars ? "$" : time ? "time" : noun.replace(/[es]+$/, ""),
  }));
}

function headingOf(cell) {
  return cell.closest("table").rows[0].cells[cell.cellIndex].textContent;
}

/** What a link promises: the `figures` of its target, and the one that an entry must show. */
function promiseOf(link) {
  const cell = link.closest("td");
  if (!cell) {
    // A mark's further lines are about its parts.
    const found = (link.ariaLabel ?? link.textContent).split("\n").map(figures).find((line) => line.length) ?? [];
    return { figures: found, ofEvent: found.findLast(({ unit }) => unit === "$" || unit === "time")?.value };
  }
  // In the details under a row, a cost follows the link that it belongs to.
  if (cell.colSpan > 1) return { figures: figures(link.nextSibling?.data?.match(`· (${DOLLARS})`)?.[1] ?? "") };
  if (REFERENCES.includes(headingOf(cell))) return { figures: [] };
  const cells = [...cell.parentElement.querySelectorAll(".number")]
    .map((cell) => [headingOf(cell), cell.firstChild?.textContent ?? ""])
    .filter(([heading, text]) => /\d|unpriced/.test(text) && !OF_THE_PERIOD_BEFORE.includes(heading));
  return {
    figures: cells.flatMap(([heading, text]) => figures(`${text} ${heading === "Count" ? "calls" : heading.toLowerCase()}`).slice(0, 1)),
    ofEvent: cells.find(([heading, text]) => OF_AN_EVENT.includes(heading) && text !== "unpriced")?.[1],
  };
}

/** The page's links within the site. */
function links() {
  const folder = new URL(".", location).href;
  return [...document.querySelectorAll("main a[href]")]
    .map((link) => ({ address: new URL(link.getAttribute("href"), location).href, ...promiseOf(link) }))
    .filter(({ address }) => !address.startsWith("https://"))
    .map((link) => ({ ...link, address: link.address.replace(folder, "") }));
}

/** Whether the text has a figure in a unit of the link's, and agrees with the link in every such unit. */
function agrees(text, own) {
  const stated = figures(text).filter(({ unit }) => own.some((figure) => figure.unit === unit));
  const isOwn = ({ value, unit }) => own.some((figure) => figure.value === value && figure.unit === unit);
  return stated.length > 0 && stated.every(({ unit }) => stated.some((figure) => figure.unit === unit && isOwn(figure)));
}

/** With the link's address open: whether any figure was compared, or else what is wrong. */
function check(link) {
  const place = location.hash ? document.getElementById(location.hash.slice(1)) : document.querySelector("main");
  const entry = place?.closest(".entry");
  if (!(entry ?? place)?.checkVisibility()) return "leads to nothing that is shown";
  if (entry) {
    if (entry.matches("details:not([open])") || !entry.matches(".current")) return "does not open its entry";
    return Boolean(link.ofEvent) && (entry.innerText.includes(link.ofEvent) || `lands on "${entry.innerText.slice(0, 200)}"`);
  }
  if (!link.figures.length) return false;
  const costs = link.figures.filter(({ unit }) => unit === "$");
  const verdict = (text, own) => agrees(text, own) || `lands on "${text}"`;
  if (place.matches("tr")) return costs.length > 0 && verdict(place.innerText, costs);
  const underTitle = [...place.querySelectorAll(":scope > article > p")].map((line) => line.innerText).join("\n");
  if (underTitle) return costs.length > 0 && verdict(underTitle, costs);
  const total = place.querySelector(location.hash ? ".total" : "output.total");
  return total ? verdict(total.textContent, link.figures) : "has figures, but leads to no total";
}
