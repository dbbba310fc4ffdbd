// Takes the picture in docs/: five real peers under traffic, as the fifth takes over its ranges.
//
//     GYRE_PROGRAM=$PWD/build/gyre node tests/http/screenshot.js docs/dashboard.png
//     pngquant --force --nofs --ext .png docs/dashboard.png

import { setTimeout as sleep } from "node:timers/promises";

import { launchBrowser } from "./browser.js";
import { foundCluster, Peer } from "./peers.js";

const RECORDS = 20_000;

const order = (n) => ({
  key: `order:${n}`,
  value: JSON.stringify({
    customer: `customer:${(n * 37) % 5000}`,
    status: n % 3 === 0 ? "shipped" : "paid",
    lines: [1, 2].map((line) => ({ item: `item:${(n * line) % 997}`, quantity: line, price: 4.5 * line })),
  }),
});

async function makeTraffic(peer) {
  for (;;) {
    const { key, value } = order(Math.floor(Math.random() ** 8 * RECORDS));
    const options = Math.random() < 0.2 ? { method: "PUT", body: value } : {};
    await (await peer.fetch(`/v1/tables/default/keys/${key}`, options)).text();
    await sleep(12 + 6 * Math.sin(Date.now() / 5000));
  }
}

const peers = await foundCluster(4);
await peers[0].load(
  "default",
  Array.from({ length: RECORDS }, (_, n) => order(n)),
);
await peers[0].run("table", "create", "readings", "--partition", "range", "--split-at", "2027-01-02");
await peers[0].load(
  "readings",
  Array.from({ length: 2000 }, (_, n) => ({
    key: `2027-01-0${1 + (n % 3)}/${n}`,
    value: '{"celsius":21.5}',
  })),
);
await peers[0].run("spread", "--from", "2027-01-03", "--buckets", "2", "--table", "readings");
await peers[0].run("settings", "--transfer-rate", "400KB");
for (const peer of peers) makeTraffic(peer);
await sleep(3000);

const browser = await launchBrowser("--disable-lcd-text");
const page = await browser.newPage({ viewport: { width: 1360, height: 800 }, colorScheme: "dark" });
await page.goto(peers[0].url);
await sleep(45_000);
makeTraffic(await (await Peer.reserve()).start("--join", peers[0].address));
await page.locator("#ring .headline", { hasText: /^[4-9]\d%$/ }).waitFor({ timeout: 120_000 });
await page.fill("#key", "order:1042");
await page.click("button");
await page.locator("#found pre").waitFor();
await page.screenshot({ path: process.argv[2], fullPage: true });
await browser.close();
process.exit();
