// Throughput and latency over the last minute. The page keeps the history, so it starts when the page opens.

import { byId, ink, show, svg } from "./dom.js";
import * as format from "./format.js";

/** @import {Peer} from "./api.js" */
/** @typedef {{time: number, peers: Peer[]}} Sample */
/** @typedef {{look: string, top: (peers: Peer[]) => number, bottom: (peers: Peer[]) => number}} Series */
/** @typedef {{marks: number[], height: (value: number) => number}} Scale A height is from 0 to 1. */

const SPAN_SECONDS = 60;
const GAP_SECONDS = 6; // Samples that lie further apart are not joined.
const MARGIN = { left: 50, right: 4, top: 8, bottom: 20 };

/** @type {Sample[]} */
let samples = [];

/**
 * Four round steps from zero.
 * @param {number[]} values
 * @returns {Scale}
 */
function linear(values) {
  const quarter = Math.max(4, ...values) / 4;
  const power = 10 ** Math.floor(Math.log10(quarter));
  const step = power * ([1, 2, 2.5, 5].find((factor) => factor * power >= quarter) ?? 10);
  return { marks: [0, 1, 2, 3, 4].map((mark) => mark * step), height: (value) => value / (4 * step) };
}

/**
 * Whole powers of ten, so that one slow second does not flatten all the others.
 * @param {number[]} values
 * @returns {Scale}
 */
function logarithmic(values) {
  const exponents = values.filter((value) => value > 0).map(Math.log10);
  const [low, high] = [Math.floor(Math.min(-4, ...exponents)), Math.ceil(Math.max(-2, ...exponents))];
  return {
    marks: Array.from({ length: high - low + 1 }, (_, mark) => 10 ** (low + mark)),
    height: (value) => Math.max(0, (Math.log10(value) - low) / (high - low)),
  };
}

function unbrokenRuns() {
  /** @type {Sample[][]} */
  const runs = [];
  samples.forEach((sample, index) => {
    if (sample.time - (samples[index - 1]?.time ?? -Infinity) > GAP_SECONDS) runs.push([]);
    runs.at(-1)?.push(sample);
  });
  return runs;
}

/**
 * @param {Element} frame
 * @param {Series[]} series
 * @param {(values: number[]) => Scale} scaleFor
 * @param {(value: number) => string} spell
 */
function plot(frame, series, scaleFor, spell) {
  const [right, floor] = [frame.clientWidth - MARGIN.right, frame.clientHeight - MARGIN.bottom];
  const { marks, height } = scaleFor(samples.flatMap(({ peers }) => series.map(({ top }) => top(peers))));
  const now = samples.at(-1)?.time ?? 0;
  /** @type {(time: number) => number} */
  const x = (time) => right - ((right - MARGIN.left) * (now - time)) / SPAN_SECONDS;
  /** @type {(value: number) => number} */
  const y = (value) => floor - (floor - MARGIN.top) * height(value);
  /** @type {(run: Sample[], value: Series["top"]) => string[]} */
  const points = (run, value) =>
    run.map(({ time, peers }) => `${x(time).toFixed(1)},${y(value(peers)).toFixed(1)}`);

  const grid = marks.flatMap((mark) => [
    svg("path", { class: "grid", d: `M${MARGIN.left},${Math.round(y(mark)) + 0.5}H${right}` }),
    svg("text", { x: MARGIN.left - 8, y: y(mark) + 4, "text-anchor": "end" }, spell(mark)),
  ]);
  const times = ["end", "middle", "start"].map((anchor, half) => {
    const ago = (half * SPAN_SECONDS) / 2;
    return svg(
      "text",
      { x: x(now - ago), y: floor + 17, "text-anchor": anchor },
      ago ? `${ago}s ago` : "now",
    );
  });
  const shapes = unbrokenRuns().flatMap((run) =>
    series.flatMap(({ look, top, bottom }) => [
      svg("path", {
        class: `area ${look}`,
        d: `M${[...points(run, top), ...points(run, bottom).reverse()].join("L")}Z`,
      }),
      svg("path", { class: `line ${look}`, d: `M${points(run, top).join("L")}` }),
    ]),
  );
  show(frame, [...grid, ...times, ...shapes]);
}

/** @type {(peers: Peer[]) => number} */
export const totalRate = (peers) => format.sum(peers.map((peer) => peer.requests_per_second));
/** @type {(peers: Peer[]) => number} */
export const worstMedian = (peers) => Math.max(0, ...peers.map((peer) => peer.median_latency_seconds));
/** @type {(peers: Peer[]) => number} */
export const worstP99 = (peers) => Math.max(0, ...peers.map((peer) => peer.p99_latency_seconds));

/** @param {Peer[]} peers Those that are not dead: a dead peer's figures are its last ones. */
export function showPlots(peers) {
  const time = performance.now() / 1000;
  samples = [...samples.filter((sample) => sample.time >= time - SPAN_SECONDS), { time, peers }];

  const addresses = [...new Set(samples.flatMap((sample) => sample.peers.map((peer) => peer.address)))];
  /** @type {(layers: number) => Series["top"]} */
  const stacked = (layers) => {
    const below = new Set(addresses.slice(0, layers));
    return (all) => totalRate(all.filter((peer) => below.has(peer.address)));
  };
  const rates = addresses.map((address, layer) => ({
    look: ink(address),
    top: stacked(layer + 1),
    bottom: stacked(layer),
  }));
  plot(byId("throughput"), rates.reverse(), linear, format.compact);

  const latencies = [
    { look: "p99", top: worstP99, bottom: worstMedian },
    { look: "median", top: worstMedian, bottom: () => 0 },
  ];
  plot(byId("latency"), latencies, logarithmic, format.latency);
}
