// The cluster in words and numbers: its condition, its notes, the headline figures and the table of peers.

import { bar, byId, html, ink, peerName, show } from "./dom.js";
import * as format from "./format.js";
import { totalRate, worstMedian, worstP99 } from "./plots.js";

/** @import {Peer, Status} from "./api.js" */

const STAGED = "Changes are staged. `gyre plan` shows them, and `gyre commit` then carries them out.";

/** @type {(status: Status) => Peer[]} */
export const living = (status) => status.peers.filter((peer) => peer.state !== "dead");

/** @type {(tone: string, words: string) => void} */
export function showCondition(tone, words) {
  const pill = byId("condition");
  pill.className = `pill ${tone}`;
  show(pill, [new Text(words)]);
  document.title = `${words} · Gyre`;
}

/** @type {(status: Status) => [string, string]} */
function conditionOf(status) {
  const dead = status.peers.length - living(status).length;
  if (status.share_without_quorum > 0)
    return ["bad", `${format.percent(status.share_without_quorum)} of keys have no quorum`];
  if (dead > 0) return ["warning", `${format.counted(dead, "peer")} dead`];
  if (status.peers.some((peer) => peer.disk_fault)) return ["warning", "A disk is failing"];
  if (status.move) return ["busy", "Moving data"];
  if (!status.settled) return ["busy", "Settling"];
  return status.staged ? ["busy", "Changes staged"] : ["good", "Settled"];
}

/** How far the fullest peer is above the share that its weight asks for. @type {(peers: Peer[]) => number} */
function imbalance(peers) {
  const holders = peers.filter((peer) => peer.share > 0);
  const weight = format.sum(holders.map((peer) => peer.weight));
  return Math.max(0, ...holders.map((peer) => peer.share / (peer.weight / weight) - 1));
}

/** @param {Status} status */
function figures(status) {
  const live = living(status);
  const alive = live.filter((peer) => peer.state === "alive").length;
  /** @type {(figure: "records" | "bytes" | "hints") => number} */
  const total = (figure) => format.sum(live.map((peer) => peer[figure]));
  return [
    [
      "Peers alive",
      `${alive} of ${status.peers.length}`,
      `${format.counted(status.replicas, "replica")} for each key`,
    ],
    ["Records", format.count(total("records")), "counting every copy"],
    ["Data", format.bytes(total("bytes")), `${format.counted(total("hints"), "hint")} waiting`],
    ["Balance", `+${format.percent(imbalance(status.peers))}`, "fullest peer, over its fair share"],
    ["Requests a second", format.count(totalRate(live)), "forwarded ones count twice"],
    ["p99 latency", format.latency(worstP99(live)), `median ${format.latency(worstMedian(live))}`],
  ].map(([name = "", value = "", remark = ""]) =>
    html("div", {}, html("dt", {}, name), html("dd", {}, value, html("small", {}, remark))),
  );
}

/** @param {Peer} peer */
function healthCell(peer) {
  const remarks = [
    peer.role !== "member" && peer.role,
    peer.progress !== undefined && `has ${format.progress(peer.progress)}`,
    peer.evict_in_seconds !== undefined && `evicted in ${format.countdown(peer.evict_in_seconds)}`,
    peer.disk_fault && "disk failing",
  ];
  const tone = peer.disk_fault ? "bad" : { alive: "good", suspect: "warning", dead: "bad" }[peer.state];
  return html(
    "td",
    {},
    html("span", { class: `pill ${tone}` }, peer.state),
    html("small", {}, remarks.filter(Boolean).join(", ")),
  );
}

/**
 * @param {Peer} peer
 * @param {number} scale The share that fills a bar.
 */
function shareCell({ address, share, next_share: next }, scale) {
  const words = format.percent(share) + (next === share ? "" : ` → ${format.percent(next)}`);
  const level = bar(share / scale, next === share ? undefined : next / scale);
  return html("td", {}, html("div", { class: `share ${ink(address)}` }, level, words));
}

/**
 * @param {Peer} peer
 * @param {number} scale
 */
function peerRow(peer, scale) {
  const now =
    peer.state === "dead"
      ? ["–", "–"]
      : [format.count(peer.requests_per_second), format.latency(peer.p99_latency_seconds)];
  return html(
    "tr",
    {},
    html("td", {}, peerName(peer.address), html("small", {}, peer.zone)),
    healthCell(peer),
    shareCell(peer, scale),
    ...[format.count(peer.records), format.bytes(peer.bytes), ...now].map((text) =>
      html("td", { class: "number" }, text),
    ),
  );
}

/** @param {Status} status */
export function showSummary(status) {
  const self = status.peers.find((peer) => peer.id === status.self)?.address ?? location.host;
  const scale = 1.15 * Math.max(...status.peers.flatMap((peer) => [peer.share, peer.next_share]));
  showCondition(...conditionOf(status));
  show(byId("identity"), [
    new Text(`Cluster ${status.cluster.slice(0, 8)} · epoch ${status.epoch} · as seen by ${self}`),
  ]);
  show(
    byId("notes"),
    [...status.notes, ...(status.staged ? [STAGED] : [])].map((note) => html("li", {}, note)),
  );
  show(byId("figures"), figures(status));
  show(
    byId("peers"),
    status.peers.map((peer) => peerRow(peer, scale)),
  );
}
