// The busiest keys and ranges, and the keys that are placed apart from the ring. A card with no rows is hidden.

import { bar, byId, html, peerName, show } from "./dom.js";
import * as format from "./format.js";

/** @import {Heat, Holders, Range, Region, Spot} from "./api.js" */

const MOST_SPOTS = 5;
const MOST_RANGES = 500;

/** @type {(text: string) => HTMLElement} */
const number = (text) => html("td", { class: "number" }, text);

/** @type {(region: Region) => HTMLElement[]} */
const nameCells = ({ table, index, label }) => [
  html("td", {}, index ? `${table}/${index}` : table),
  html("td", { class: "label", title: label }, label),
];

/** @type {(spot: Spot) => HTMLElement} */
const spotRow = (spot) =>
  html(
    "tr",
    {},
    ...nameCells(spot),
    number(format.count(spot.reads_per_second)),
    number(format.count(spot.writes_per_second)),
    html("td", {}, html("div", { class: "share" }, bar(spot.share), format.percent(spot.share))),
  );

/** @param {Heat} heat */
export function showHeat({ keys, ranges }) {
  byId("hot-card").hidden = keys.length + ranges.length === 0;
  show(byId("hot-keys"), keys.slice(0, MOST_SPOTS).map(spotRow));
  show(byId("hot-ranges"), ranges.slice(0, MOST_SPOTS).map(spotRow));
}

/** How a range is placed, if that is by hand. @type {(range: Range) => string} */
export const placing = ({ pinned_to: pins, buckets }) =>
  [pins && `pinned to ${pins.join(", ")}`, buckets && `spread over ${buckets.length} buckets`]
    .filter(Boolean)
    .join(", ");

/** @type {(holders: Holders) => HTMLElement} */
function replicasCell({ replicas, moving_to: next = [] }) {
  const receivers = next.filter((address) => !replicas.includes(address)).map(peerName);
  const coming = receivers.length > 0 ? [html("span", { class: "replicas" }, "+", ...receivers)] : [];
  return html("td", {}, html("div", { class: "replicas" }, ...replicas.map(peerName), ...coming));
}

/** @type {(range: Range) => HTMLElement} */
const rangeRow = (range) =>
  html(
    "tr",
    {},
    ...nameCells(range),
    number(range.bytes === undefined ? "–" : format.bytes(range.bytes)),
    replicasCell(range),
    html("td", { class: "placing" }, placing(range)),
  );

/** @param {Range[]} ranges */
export function showRanges(ranges) {
  byId("ranges-card").hidden = ranges.length === 0;
  byId("ranges-caption").textContent =
    ranges.length > MOST_RANGES
      ? `the first ${MOST_RANGES} of ${format.count(ranges.length)}; gyre ring lists them all`
      : "placed apart from the ring";
  show(byId("ranges"), ranges.slice(0, MOST_RANGES).map(rangeRow));
}
