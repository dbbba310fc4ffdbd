// The ring, clockwise from token 0 at the top, with one track for each copy. In a move, what stays where it is
// fades, and each range that changes hands fills with the colour of its new holder as the data arrives.

import { bar, byId, html, ink, show, svg } from "./dom.js";
import * as format from "./format.js";

/** @import {Arc, Status} from "./api.js" */

const OUTER_RADIUS = 214;
const TRACKS_WIDTH = 84;
const RIM_RADIUS = 223;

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
 * For each track of an arc: who holds it, and who is taking it over. Either may be nobody.
 * @param {Arc} arc
 */
function tracksOf({ replicas, moving_to: next = replicas }) {
  const newcomers = next.filter((address) => !replicas.includes(address));
  return Array.from({ length: Math.max(replicas.length, next.length) }, (_, track) => {
    const holder = replicas[track];
    return { holder, taker: holder && next.includes(holder) ? undefined : newcomers.shift() };
  });
}

/**
 * @param {Status} status
 * @param {Arc[]} arcs
 */
function paths(status, arcs) {
  const peers = new Map(status.peers.map((peer) => [peer.address, peer]));
  const pitch = TRACKS_WIDTH / Math.max(3, ...arcs.map((arc) => tracksOf(arc).length));

  // One element for all the curves that look alike, since there may be thousands.
  /** @type {Map<string, {class: string, "stroke-width": number, d: string}>} */
  const strokes = new Map();
  /** @type {(address: string, look: string, width: number, shape: string) => void} */
  const draw = (address, look, width, shape) => {
    const classes = `${ink(address)} ${look} ${peers.get(address)?.state}`;
    const stroke = strokes.get(classes) ?? { class: classes, "stroke-width": width, d: "" };
    strokes.set(classes, { ...stroke, d: stroke.d + shape });
  };

  for (const arc of arcs) {
    const [from, to] = [turnOf(arc.first), turnOf(arc.last)];
    tracksOf(arc).forEach(({ holder, taker }, track) => {
      const radius = OUTER_RADIUS - pitch * (track + 0.5);
      const reached = from + (to - from) * (taker ? (peers.get(taker)?.progress ?? 0) : 0);
      if (holder)
        draw(holder, status.move && !taker ? "faint" : "held", pitch - 4, curve(radius, reached, to));
      if (!taker) return;
      draw(taker, "taken", pitch - 4, curve(radius, from, reached));
      draw(taker, "rim", 5, curve(RIM_RADIUS, from, to));
    });
  }
  return [...strokes.values()].map((attributes) => svg("path", attributes));
}

/** @param {string} token */
function needle(token) {
  const [cx, cy] = point(RIM_RADIUS + 10, turnOf(token));
  const inner = point(OUTER_RADIUS - TRACKS_WIDTH - 6, turnOf(token));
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
      `${format.percent(share)} of the ring is changing hands`,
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
    ...paths(status, arcs),
    ...(token ? needle(token) : []),
    svg("text", { class: "headline", y: 8 }, headline),
    svg("text", { y: 34 }, caption),
  ]);
  byId("ring-caption").textContent = `${format.counted(arcs.length, "range")}, a track for each copy`;
  show(byId("move"), moveReport(status, arcs));
}
