// Asks the peer for its status once a second, and shows it. A page may ask only its own origin, so when that
// peer stops answering, the page says so, links to the others, and keeps trying.

import { getHeat, getRing, getStatus, getTables, Refusal } from "./api.js";
import { byId, html, show } from "./dom.js";
import { offerTables, startFinder } from "./finder.js";
import { showPlots } from "./plots.js";
import { showHeat, showRanges } from "./regions.js";
import { showRing } from "./ring.js";
import { living, showCondition, showSummary } from "./summary.js";

/** @import {Layout, Status} from "./api.js" */

const INTERVAL_MS = 1000;

/** @type {{status: Status, layout: Layout, at: Date} | undefined} */
let seen;
/** @type {string | undefined} */
let foundToken;

/** The ring and the tables change only with the epoch, but the sizes of ranges change all the time. */
async function fetchCluster() {
  const [status, heat] = await Promise.all([getStatus(), getHeat()]);
  if (status.cluster === seen?.status.cluster && status.epoch === seen.status.epoch)
    return { status, heat, layout: seen.layout.ranges.length > 0 ? await getRing() : seen.layout };
  const [layout, tables] = await Promise.all([getRing(), getTables()]);
  offerTables(tables);
  return { status, heat, layout };
}

/** @param {unknown} error */
function showOutage(error) {
  const refused = error instanceof Refusal;
  const what = refused ? `has no status to give: ${error.message}.` : "is not answering.";
  const since = seen ? ` What you see is from ${seen.at.toLocaleTimeString()}.` : "";
  const others = seen ? living(seen.status).filter((peer) => peer.id !== seen?.status.self) : [];
  const links = others.map(({ address }) => html("a", { href: `http://${address}/` }, address));
  showCondition("bad", refused ? "Not ready" : "No answer");
  show(byId("outage"), [
    html(
      "p",
      {},
      html("strong", {}, `${location.host} ${what}`),
      `${since} This page goes on by itself once that peer is back.`,
    ),
    ...(links.length > 0 ? [html("p", {}, "Meanwhile, watch from another peer:", ...links)] : []),
  ]);
}

async function refresh() {
  const cluster = await fetchCluster().catch(showOutage);
  setTimeout(refresh, INTERVAL_MS);
  byId("outage").hidden = Boolean(cluster);
  if (!cluster) return;
  seen = { ...cluster, at: new Date() };
  showSummary(seen.status);
  showRing(seen.status, seen.layout.arcs, foundToken);
  showHeat(cluster.heat);
  showRanges(seen.layout.ranges);
  showPlots(living(seen.status));
}

startFinder((token) => {
  foundToken = token;
  if (seen) showRing(seen.status, seen.layout.arcs, token);
});
await refresh();
