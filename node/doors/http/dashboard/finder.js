// Looks up one key: its value, and the peers that hold it.

import { getEntry, getPlace, Refusal } from "./api.js";
import { byId, html, peerName, show } from "./dom.js";
import * as format from "./format.js";
import { placing } from "./regions.js";

/** @import {Entry, Place, Table} from "./api.js" */
/** @import {Child} from "./dom.js" */

const MAX_SHOWN = 20_000;

const table = /** @type {HTMLSelectElement} */ (byId("table"));
const key = /** @type {HTMLInputElement} */ (byId("key"));
const sort = /** @type {HTMLInputElement} */ (byId("sort"));

function offerSortKey() {
  sort.hidden = !table.selectedOptions[0]?.dataset.sortKey;
}

/** @param {Table[]} tables */
export function offerTables(tables) {
  const chosen = table.value;
  show(
    table,
    tables.map(({ name, sort_key = "" }) => html("option", { "data-sort-key": sort_key }, name)),
  );
  if (tables.some(({ name }) => name === chosen)) table.value = chosen;
  offerSortKey();
}

/** @param {Entry} entry */
function valuesOf(entry) {
  const encoded = entry.siblings
    ? undefined
    : (entry.siblings_base64 ?? (entry.value_base64 && [entry.value_base64]));
  const values = encoded || (entry.siblings ?? [entry.value ?? ""]);
  const remarks = [
    values.length > 1 && `These are ${values.length} siblings.`,
    encoded && "Not UTF-8, so shown in base64.",
    values.some((value) => value.length > MAX_SHOWN) && `Cut after ${format.count(MAX_SHOWN)} characters.`,
  ].filter(Boolean);
  return [
    ...values.map((value) => html("pre", {}, value.slice(0, MAX_SHOWN))),
    ...(remarks.length > 0 ? [html("small", {}, remarks.join(" "))] : []),
  ];
}

/** @param {unknown} error */
function failure(error) {
  if (!(error instanceof Refusal)) return html("p", { class: "bad" }, "The peer did not answer.");
  return error.status === 404
    ? html("p", {}, "This key has no value.")
    : html("p", { class: "bad" }, error.message);
}

/**
 * @param {Place} [place]
 * @param {Entry} [entry]
 */
function facts(place, entry) {
  const range = place?.ranges?.[0];
  /** @type {[string, Child[] | undefined][]} */
  const rows = [
    ["Replicas", place?.replicas.map(peerName)],
    ["Moving to", place?.moving_to?.map(peerName)],
    ["Token", place && !range ? [place.token] : undefined],
    ["Range", range && [[range.label, placing(range)].filter(Boolean).join(", ")]],
    ["Bucket", place?.bucket ? [String(place.bucket)] : undefined],
    ["Version", entry && [entry.version]],
    ["Expires", entry?.expires ? [entry.expires] : undefined],
  ];
  return html(
    "dl",
    {},
    ...rows.flatMap(([name, what]) => (what ? [html("dt", {}, name), html("dd", {}, ...what)] : [])),
  );
}

/** @param {(token?: string) => void} onFound */
export function startFinder(onFound) {
  let latest = 0;
  table.addEventListener("change", offerSortKey);
  byId("finder").addEventListener("submit", async (event) => {
    event.preventDefault();
    const search = ++latest;
    const which = sort.hidden ? { key: key.value } : { key: key.value, sort: sort.value };
    const [place, entry] = await Promise.allSettled([
      getPlace(table.value, sort.value ? which : { key: key.value }),
      getEntry(table.value, which),
    ]);
    if (search !== latest) return;
    const where = place.status === "fulfilled" ? place.value : undefined;
    const [values, found] =
      entry.status === "fulfilled" ? [valuesOf(entry.value), entry.value] : [[failure(entry.reason)]];
    show(byId("found"), [html("div", { class: "values" }, ...values), facts(where, found)]);
    onFound(where?.ranges ? undefined : where?.token);
  });
}
