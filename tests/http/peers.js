// Runs the real program: peers on free loopback ports, with their files in a scratch directory.

import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";

const program = process.env.GYRE_PROGRAM;
const scratch = mkdtempSync(join(tmpdir(), "gyre-http-"));
const environment = { PATH: process.env.PATH, XDG_CACHE_HOME: scratch };
const everyPeer = [];

process.on("exit", () => {
  for (const peer of everyPeer) peer.child?.kill("SIGKILL");
  rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
});
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));

/** Polls until `holds` gives something, and fails if that takes far longer than even a slow machine needs. */
export async function eventually(what, holds) {
  for (const deadline = Date.now() + 90_000; Date.now() < deadline; await sleep(50)) {
    const result = await holds().catch(() => undefined);
    if (result) return result;
  }
  throw new Error(`it never came about that ${what}`);
}

/** An open connection keeps the port from being given to anyone else, and still lets a peer listen there. */
async function reservePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  const client = connect(port, "127.0.0.1").unref();
  const [accepted] = await once(server, "connection");
  server.close();
  return { port, keepers: [client, accepted.unref()] };
}

export class Peer {
  static async reserve() {
    const peer = Object.assign(new Peer(), await reservePort());
    peer.address = `127.0.0.1:${peer.port}`;
    peer.url = `http://${peer.address}`;
    everyPeer.push(peer);
    return peer;
  }

  async start(...flags) {
    const words = ["node", "--port", `${this.port}`, ...flags];
    this.child = spawn(program, words, { cwd: scratch, env: environment, stdio: "ignore" });
    this.child.unref();
    await eventually(`${this.address} runs`, async () => (await this.fetch("/healthz")).ok);
    return this;
  }

  async kill() {
    this.child.ref();
    this.child.kill("SIGKILL");
    await once(this.child, "exit");
  }

  fetch(path, options) {
    return fetch(this.url + path, options);
  }

  async json(path, options) {
    return (await this.fetch(path, options)).json();
  }

  /** Writes records, each `{key, value}`. */
  async load(table, records) {
    const body = records.map((record) => JSON.stringify(record)).join("\n");
    const answer = await this.json(`/v1/tables/${table}/records?timeout=1m`, { method: "POST", body });
    if (answer.written !== records.length) throw new Error(answer.error);
  }

  /** A command of the CLI. */
  async run(...words) {
    const options = { cwd: scratch, env: environment };
    return (await promisify(execFile)(program, [...words, "--node", this.address], options)).stdout;
  }
}

export async function settle(peers) {
  for (const peer of peers) {
    await eventually("the cluster settles", async () => {
      const status = await peer.json("/v1/status");
      return status.settled && status.peers.filter(({ state }) => state === "alive").length === peers.length;
    });
  }
}

export async function foundCluster(size) {
  const peers = await Promise.all(Array.from({ length: size }, Peer.reserve));
  const addresses = peers.map((peer) => peer.address).join();
  await Promise.all(peers.map((peer) => peer.start("--join", addresses, "--evict-after", "10m")));
  await settle(peers);
  return peers;
}
