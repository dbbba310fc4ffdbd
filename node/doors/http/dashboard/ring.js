// The ring, clockwise from token 0 at the top, with a lane for each peer that shows the ranges that it holds. In a
// move, a range grows thin in the lane that it leaves, and thick in the one that takes it over.

import { bar, byId, html, ink, show, svg } from "./dom.js";
import * as format from "./format.js";

/** @import {Arc, Status} from "./api.js" */

const OUTER_RADIUS = 226;
const LANES_WIDTH = 120;
const WIDEST_LANE = 32;

/** The part of a turn at which a token lies. @type {(token: string) => number} */
const turnOf = (token) => Number.parseInt(token, 16) / 2 ** 64;

/** @type {(radius: number, turn: number) => [string, string]} */
const point = (radius, turn) => [
  (radius * Math.sin(2 * Math.PI * turn)).toFixed(2),
  (-radius * Math.cos(2 * Math.PI * turn)).toFixed(2),
];

/** In two halves, since SVG cannot draw a whole turn as one. @type {(radius: number, from: number, to: number) => string} */
const curve = (radius, from, to) =>
  `M${point(radius, from)}` +
  [(from + to) / 2, to].map((turn) => `A${radius},${radius} 0 0 1 ${point(radius, turn)}`).join("");

/**
 * Where a peer keeps, gives up and takes over ranges, with neighbours joined so that no seams show.
 * @param {string} address
 * @param {Arc[]} arcs
 */
function stretchesOf(address, arcs) {
  /** @type {Record<"kept" | "given" | "taken", [number, number][]>} */
  const stretches = { kept: [], given: [], taken: [] };
  let previous;
  for (const { first, last, replicas, moving_to: next = replicas } of arcs) {
    const [holds, will] = [replicas.includes(address), next.includes(address)];
    const list = holds ? stretches[will ? "kept" : "given"] : will ? stretches.taken : undefined;
    const joined = list === previous ? list?.pop() : undefined;
    list?.push([joined?.[0] ?? turnOf(first), turnOf(last)]);
    previous = list;
  }
  return stretches;
}

/**
 * @param {Status} status
 * @param {Arc[]} arcs
 */
function lanes({ peers, move }, arcs) {
  const holders = peers.filter((peer) => peer.role !== "router");
  const pitch = Math.min(LANES_WIDTH / holders.length, WIDEST_LANE);
  return holders.map(({ address, state, progress = 0 }, lane) => {
    const radius = OUTER_RADIUS - pitch * (lane + 0.5);
    const { kept, given, taken } = stretchesOf(address, arcs);
    /** @type {(look: string, stretches: [number, number][], fullness: number) => SVGElement} */
    const path = (look, stretches, fullness) =>
      svg("path", {
        class: look,
        "stroke-width": 0.76 * pitch * fullness,
        d: stretches.map(([from, to]) => curve(radius, from, to)).join(""),
      });
    return svg(
      "g",
      { class: `${ink(address)} ${state}` },
      svg("title", {}, address),
      path("bed", [[0, 1]], 1),
      path(move ? "kept" : "held", kept, 1),
      ...(move ? [path("outline", [...given, ...taken], 1), path("given", given, 1 - move.progress)] : []),
      ...(taken.length > 0 ? [path("taken", taken, progress)] : []),
    );
  });
}

/** @param {string} token */
function needle(token) {
  const [cx, cy] = point(OUTER_RADIUS + 7, turnOf(token));
  const inner = point(OUTER_RADIUS - LANES_WIDTH, turnOf(token));
  return [svg("path", { class: "needle", d: `M${inner}L${cx},${cy}` }), svg("circle", { cx, cy, r: 5 })];
}

/**
 * @param {Status} status
 * @param {Arc[]} arcs
 */
function moveReport({ move, peers }, arcs) {
  if (!move) return [html("small", {}, "No range is changing hands.")];
  const moving = arcs.filter((arc) => arc.moving_to);
  const share = format.sum(moving.map((arc) => turnOf(arc.last) - turnOf(arc.first)));
  const received = format.sum(peers.map((peer) => peer.received_bytes));
  return [
    html(
      "p",
      {},
      moving.length > 0
        ? `${format.percent(share)} of the ring is changing hands`
        : "Key ranges are changing hands",
      html("small", {}, `${format.bytes(received)} moved`),
    ),
    bar(move.progress),
  ];
}

/**
 * @param {Status} status
 * @param {Arc[]} arcs
 * @param {string} [token] Of the key that was looked up.
 */
export function showRing(status, arcs, token) {
  const holders = status.peers.filter((peer) => peer.share > 0).length;
  const [headline, caption] = status.move
    ? [format.progress(status.move.progress), "of the move is done"]
    : [format.count(holders), holders === 1 ? "peer holds the data" : "peers hold the data"];
  show(byId("ring"), [
    ...lanes(status, arcs),
    ...(token ? needle(token) : []),
    svg("text", { class: "headline", y: 8 }, headline),
    svg("text", { y: 34 }, caption),
  ]);
  byId("ring-caption").textContent = `${format.counted(arcs.length, "arc")}, a lane for each peer`;
  show(byId("move"), moveReport(status, arcs));
}
