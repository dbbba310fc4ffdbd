// The HTTP API of real peers, as other programs see it.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { fileURLToPath } from "node:url";

import SwaggerParser from "@apidevtools/swagger-parser";

import { eventually, foundCluster, Peer } from "./peers.js";

const peers = await foundCluster(3);
const [first, second] = peers;

const keys = "/v1/tables/default/keys";
const linesOf = async (response) => (await response.text()).split("\n").filter(Boolean).map(JSON.parse);

/** Sends the bytes, and returns all that comes back before the peer hangs up. */
const exchange = (bytes) => text(connect(first.port, "127.0.0.1").end(bytes));

// It has to outwait a time limit, and so begins before the others.
const stalled = connect(first.port, "127.0.0.1");
stalled.write(`PUT ${keys}/stalled HTTP/1.1\r\nHost: localhost\r\nContent-Length: 10\r\n\r\nhalf`);

test("the examples in docs/http.md give what it says", () => {
  const manual = readFileSync(new URL("../../docs/http.md", import.meta.url), "utf8");
  const steps = [...manual.matchAll(/^```console\n(.*?)^```/gms)]
    .flatMap(([, block]) => block.split(/^\$ /m).slice(1))
    .map((step) => step.match(/^(?<command>.*\n(?:> .*\n)*)(?<expected>[^]*)/).groups);
  assert.ok(steps.length > 20);

  const commands = steps.map(({ command }) => `${command.replaceAll("\n> ", "\n")}printf '\\0'\n`);
  const script = `set -eo pipefail; curl() { command curl -qsS --noproxy '*' "$@"; }\n${commands.join("")}`;
  const options = { encoding: "utf8", timeout: 120_000 };
  const outputs = execFileSync(
    "bash",
    ["-c", script.replaceAll("localhost:7001", first.address)],
    options,
  ).split("\0");
  steps.forEach(({ expected }, index) => {
    const pattern = expected
      .trim()
      .replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")
      .replaceAll("…", ".+");
    assert.match(outputs[index].trim(), new RegExp(`^${pattern}$`));
  });
});

test("any bytes of the largest size come back through another peer, and agree with the CLI", async () => {
  const path = `${keys}/caf%C3%A9/%00%ff?timeout=1m`;
  const body = randomBytes(8 << 20);
  const written = await first.fetch(path, { method: "PUT", body });
  const read = await second.fetch(path);
  assert.equal(written.status, 204);
  assert.ok(body.equals(Buffer.from(await read.arrayBuffer())));
  assert.equal(read.headers.get("etag"), written.headers.get("etag"));
  assert.equal(
    (await second.fetch(path, { headers: { "If-None-Match": `"x", W/${read.headers.get("etag")}` } })).status,
    304,
  );
  assert.equal(
    (await second.fetch(path, { headers: { "If-Match": `W/${read.headers.get("etag")}` } })).status,
    412,
  );
  assert.equal((await first.fetch(path, { method: "PUT", body: Buffer.alloc((8 << 20) + 1) })).status, 413);
  assert.equal((await first.fetch(path, { method: "DELETE" })).status, 204);
  assert.equal((await second.fetch(path)).status, 404);

  await first.run("put", "..", "dots");
  assert.equal(
    await (await second.fetch(`${keys}/?key=..&json`)).text(),
    await first.run("get", "..", "--json"),
  );
});

test("of racing conditional writes, one wins", async () => {
  const race = (headers) =>
    Promise.all(
      peers.map((peer) =>
        peer.fetch(`${keys}/race?timeout=1m`, { method: "PUT", headers, body: peer.address }),
      ),
    );
  const created = await race({ "If-None-Match": "*" });
  assert.deepEqual(created.map(({ status }) => status).sort(), [204, 412, 412]);
  const replaced = await race({ "If-Match": created.find(({ ok }) => ok).headers.get("etag") });
  assert.deepEqual(replaced.map(({ status }) => status).sort(), [204, 412, 412]);
});

test("siblings come as a choice, and survive a copy", async () => {
  for (const table of ["choices", "choices2"])
    await first.fetch(`/v1/tables/${table}?conflicts=keep`, { method: "PUT" });
  for (const body of ["a", "b"]) await first.fetch("/v1/tables/choices/keys/k", { method: "PUT", body });
  await first.load("choices2", await linesOf(await first.fetch("/v1/tables/choices/records")));
  const response = await first.fetch("/v1/tables/choices2/keys/k");
  assert.equal(response.status, 300);
  assert.deepEqual((await response.json()).siblings.sort(), ["a", "b"]);
});

test("cursors lead through every record once, by way of any peer", async () => {
  await first.fetch("/v1/tables/many", { method: "PUT" });
  const records = Array.from({ length: 2000 }, (_, n) => ({ key: `k${n}`, value: `{"n":${n}}` }));
  await first.load("many", records);
  const seen = [];
  for (let cursor = "", turn = 0; cursor !== undefined; ++turn) {
    const lines = await linesOf(
      await peers[turn % 3].fetch(`/v1/tables/many/records?limit=700&cursor=${cursor}`),
    );
    cursor = lines.at(-1)?.cursor;
    seen.push(...lines.flatMap(({ key }) => key ?? []));
  }
  assert.deepEqual(seen.sort(), records.map(({ key }) => key).sort());
  assert.deepEqual(await first.json("/v1/tables/many/aggregate?where=n>=1000&min=n&max=n"), {
    group: null,
    count: 1000,
    min: 1000,
    max: 1999,
  });

  assert.equal((await first.fetch("/v1/tables/many", { method: "DELETE" })).status, 204);
  assert.equal((await first.fetch("/v1/tables/many")).status, 404);
  assert.ok((await first.json("/v1/tables")).every(({ name }) => name !== "many"));
});

test("requests that are pipelined and then half-closed are all answered", async () => {
  const request = "POST /v1/tables/default/counters/pipelined HTTP/1.1\r\nHost: localhost\r\n\r\n";
  const sums = [...(await exchange(request.repeat(20))).matchAll(/\r\n\r\n(\d+)\n/g)].map(([, sum]) =>
    Number(sum),
  );
  assert.deepEqual(
    sums,
    Array.from({ length: 20 }, (_, n) => n + 1),
  );
});

test("nothing that a browser can send is taken for Redis commands", async () => {
  const rest =
    " HTTP/1.1\r\nHost: localhost\r\nOrigin: http://example.test\r\nContent-Length: 17\r\n\r\nSET smuggled 1\r\n\n";
  assert.match(await exchange(`POST /${rest}`), /^HTTP\/1.1 405/);
  assert.match(await exchange(`POST /${"a".repeat(70_000)}${rest}`), /^HTTP\/1.1 414/);
  assert.equal(await exchange("\x00\x01\r\nSET smuggled 1\r\n"), "");
  assert.equal((await first.fetch(`${keys}/smuggled`)).status, 404);
});

test("the description is valid OpenAPI", async () => {
  await SwaggerParser.validate(await first.json("/openapi.json"), { resolve: { external: false } });
});

async function metricsOf(peer) {
  const input = await (await peer.fetch("/metrics")).text();
  execFileSync(fileURLToPath(new URL("../../build/tools/promtool", import.meta.url)), ["check", "metrics"], {
    input,
  });
  return Object.fromEntries(
    [...input.matchAll(/^(gyre\S+) (\S+)$/gm)].map(([, name, value]) => [name, Number(value)]),
  );
}

test("the metrics pass promtool, and count what was asked", async () => {
  const before = await metricsOf(first);
  for (let n = 0; n < 7; ++n) await first.fetch(`${keys}/absent`);
  const after = await metricsOf(first);
  const rise = (name) => after[name] - before[name];
  assert.equal(rise('gyre_requests_total{kind="get",outcome="not_found"}'), 7);
  assert.equal(rise('gyre_request_duration_seconds_bucket{kind="get",le="+Inf"}'), 7);
  assert.ok(rise('gyre_request_duration_seconds_sum{kind="get"}') > 0);
  assert.ok(after.gyre_records > 0);
  assert.equal(after.gyre_ready, 1);
});

test("a peer with no cluster is healthy, but not ready", async () => {
  const [lonely, absent] = [await Peer.reserve(), await Peer.reserve()];
  await lonely.start("--join", absent.address);
  assert.equal((await lonely.fetch("/readyz")).status, 503);
  assert.equal((await lonely.fetch(`${keys}/k?timeout=50ms`)).status, 503);
  assert.equal((await metricsOf(lonely)).gyre_ready, 0);
  assert.equal((await first.fetch("/readyz")).status, 200);
});

test("a request that stops halfway is refused, and is not applied", async () => {
  assert.match(await text(stalled), /^HTTP\/1.1 408 .*Connection: close.*"error"/s);
  assert.equal((await first.fetch(`${keys}/stalled`)).status, 404);
});

test("a scan that loses its quorum midway fails in the client", async () => {
  await first.fetch("/v1/tables/large", { method: "PUT" });
  await first.load(
    "large",
    Array.from({ length: 48 }, (_, n) => ({ key: `k${n}`, value: "v".repeat(1 << 20) })),
  );
  const response = await first.fetch("/v1/tables/large/records");
  assert.equal(response.status, 200);
  for (const peer of peers.slice(1)) await peer.kill();
  await assert.rejects(response.text());
  await eventually(
    "the metrics show the dead",
    async () => (await metricsOf(first))['gyre_peers{state="dead"}'] === 2,
  );
});
