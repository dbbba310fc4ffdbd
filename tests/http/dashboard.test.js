// The dashboard, and the guards against other pages, in a real browser.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";

import { launchBrowser } from "./browser.js";
import { eventually, foundCluster, Peer, settle } from "./peers.js";

const HOSTILE = '<img src="/x" onerror="window.ran = true"><script>window.ran = true</script>';

const peers = await foundCluster(3);
const [first, second] = peers;
await first.load("default", [
  { key: HOSTILE, value: HOSTILE },
  { key: "secret", value: "window.ran = true" },
  { key: "binary", value_base64: "/wA=" },
]);

// The name stands for one that an attacker has pointed at the peer. No other name resolves.
const browser = await launchBrowser(
  "--host-resolver-rules=MAP rebound.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
);

/** Fails the test if the page throws, breaks its own policy, or asks anything of another host. */
async function openDashboard(t, peer) {
  const page = await browser.newPage();
  page.setDefaultTimeout(90_000);
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => /Policy|Trusted/.test(message.text()) && faults.push(message.text()));
  page.on(
    "request",
    (request) => peers.some(({ url }) => request.url().startsWith(`${url}/`)) || faults.push(request.url()),
  );
  t.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(peer.url);
  await page.locator("#condition", { hasText: "Settled" }).waitFor();
  return page;
}

async function find(page, key, expected) {
  await page.fill("#key", key);
  await page.press("#key", "Enter");
  await page.locator("#found .values", { hasText: expected }).waitFor();
}

await test("the finder shows a key's value as text, and its replicas", async (t) => {
  const page = await openDashboard(t, first);
  await find(page, HOSTILE, "onerror");
  assert.equal(await page.textContent("#found pre"), HOSTILE);
  assert.equal(await page.locator("#found img, #found script").count(), 0);
  assert.equal(await page.evaluate(() => window.ran), undefined);
  const { replicas } = JSON.parse(await first.run("locate", HOSTILE, "--json"));
  assert.deepEqual(await page.locator("#found .peer").allTextContents(), replicas);
  await find(page, "binary", "/wA=");
  await find(page, "nothing", "has no value");

  await first.fetch("/v1/tables/sorted?sort_key=number", { method: "PUT" });
  await first.fetch("/v1/tables/sorted/keys/k?sort=7", { method: "PUT", body: "seventh" });
  await page.selectOption("#table", "sorted");
  await page.fill("#sort", "7");
  await find(page, "k", "seventh");
});

await test("a stored page is downloaded, and never shown", async () => {
  const page = await browser.newPage();
  const download = page.waitForEvent("download", { timeout: 90_000 });
  await assert.rejects(page.goto(`${first.url}/v1/tables/default/keys/${encodeURIComponent(HOSTILE)}`));
  await download;
  assert.equal(page.url(), "about:blank");
  await page.close();
});

await test("a page from another origin can neither read nor write", async (t) => {
  const site = createServer((_, response) => response.setHeader("Content-Type", "text/html").end("<body>"));
  await once(site.listen(0, "127.0.0.1"), "listening");
  const page = await browser.newPage();
  t.after(() => page.close().then(() => site.close()));
  await page.goto(`http://127.0.0.1:${site.address().port}/`);

  const table = `${first.url}/v1/tables/default`;
  const outcomes = await page.evaluate(async (table) => {
    const outcome = (promise) =>
      promise.then(
        () => "allowed",
        () => "blocked",
      );
    const add = (tag, properties) =>
      document.body.appendChild(Object.assign(document.createElement(tag), properties));
    const loaded = (element) => new Promise((onload, onerror) => Object.assign(element, { onload, onerror }));
    const blind = { method: "POST", mode: "no-cors" };
    await outcome(fetch(`${table}/counters/planted`, blind));
    await outcome(fetch(`${table}/records`, { ...blind, body: '{"key":"planted","value":"1"}' }));
    return [
      await outcome(fetch(`${table}/keys/secret`)),
      await outcome(fetch(`${table}/keys/secret`, { method: "DELETE" })),
      await outcome(loaded(add("script", { src: `${table}/keys/secret` }))),
    ];
  }, table);
  assert.deepEqual(outcomes, ["blocked", "blocked", "blocked"]);

  await page.setContent(`<form method="post" action="${table}/counters/planted"><button></form>`);
  const [posted] = await Promise.all([page.waitForResponse(/planted/), page.click("button")]);
  assert.equal(posted.status(), 403);
  assert.equal((await fetch(`${table}/keys/planted`)).status, 404);
  assert.equal((await fetch(`${table}/keys/secret`)).status, 200);
});

await test("a page cannot reach a peer by a name of its own", async () => {
  const page = await browser.newPage();
  await page.goto(`http://rebound.test:${first.port}/`);
  assert.equal(await page.evaluate(async () => (await fetch("/v1/tables/default/keys/secret")).status), 403);
  await page.close();
});

await test("when its peer dies, the page says so, links to the others, and recovers", async (t) => {
  const [page, other] = [await openDashboard(t, first), await openDashboard(t, first)];
  await first.kill();
  await page.locator("#outage", { hasText: `${first.address} is not answering` }).waitFor();
  await other.getByRole("link", { name: second.address }).click();
  await other.locator("#peers tr", { hasText: first.address }).getByText("dead").waitFor();
  await first.start();
  await page.locator("#outage").waitFor({ state: "hidden" });
  await settle(peers);
});

await test("the page follows traffic, and a move from start to end", async (t) => {
  await first.load(
    "default",
    Array.from({ length: 200 }, (_, n) => ({ key: `k${n}`, value: "v".repeat(50_000) })),
  );
  const page = await openDashboard(t, first);
  await eventually("the page shows requests and their latency", async () => {
    await first.fetch("/v1/tables/default/keys/secret");
    return /second[1-9].*p99 latency\d/.test(await page.textContent("#figures"));
  });
  assert.ok((await page.locator("#throughput .line").count()) >= 3);

  await first.run("settings", "--transfer-rate", "100KB");
  const fourth = await (await Peer.reserve()).start("--join", first.address, "--zone", "<b>zone</b>");
  await page.locator("#move", { hasText: "of the ring is changing hands" }).waitFor();
  assert.equal(await page.locator("#ring .taken").count(), 1);
  assert.match(
    await page.locator("#peers tr", { hasText: fourth.address }).textContent(),
    /<b>zone<\/b>.*joining/,
  );
  await first.run("settings", "--transfer-rate", "400MB");
  await page.locator("#ring", { hasText: "4peers hold the data" }).waitFor();
  assert.equal(await page.locator("#ring .taken").count(), 0);
});

await test("hot keys, ranges and staged changes are shown, with users' keys as text", async (t) => {
  const page = await openDashboard(t, first);
  await eventually("the page names the busy key", async () => {
    for (let n = 0; n < 20; ++n) await first.fetch(`/v1/tables/default/keys/${encodeURIComponent(HOSTILE)}`);
    return (await page.textContent("#hot-keys")).includes("<script>window.ran");
  });

  await first.run("table", "create", "ranged", "--partition", "range", "--split-at", HOSTILE);
  await first.run("spread", "--from", "m", "--buckets", "2", "--table", "ranged");
  await page.locator("#ranges tr", { hasText: /from 'm'.*spread over 2 buckets/ }).waitFor();
  assert.match(await page.textContent("#ranges"), /from the start, before '<img/);
  assert.equal(await page.locator("main img, main script").count(), 0);

  const metrics = async () => (await first.fetch("/metrics")).text();
  assert.match(await metrics(), /^gyre_changes_staged 0$/m);
  await first.run("settings", "--rebalance", "manual", "--replicas", "2");
  await page.locator("#condition", { hasText: "Changes staged" }).waitFor();
  assert.match(await metrics(), /^gyre_changes_staged 1$/m);
});

await browser.close();
