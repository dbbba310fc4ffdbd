// Uses the peer on the given port through node-redis, in both protocols, and through ioredis.
import assert from "node:assert/strict";
import process from "node:process";

import Redis from "ioredis";
import { createClient } from "redis";

const socket = { host: "127.0.0.1", port: Number(process.argv[2]) };
const keysFor = (prefix) => Array.from({ length: 100 }, (_, number) => `${prefix}:${number}`).sort();

for (const RESP of [2, 3]) {
  const client = await createClient({ socket, RESP, name: "test" }).connect();
  const keys = keysFor(`node${RESP}`);
  assert.equal(await client.clientGetName(), "test");
  assert.equal(await client.get(keys[0]), null);
  await Promise.all(keys.map((key) => client.set(key, key, { expiration: { type: "EX", value: 3600 } })));
  assert.equal(await client.set(keys[0], "other", { condition: "NX" }), null);
  assert.deepEqual(await client.mGet([...keys, "none"]), [...keys, null]);

  const found = [];
  for await (const page of client.scanIterator({ MATCH: `node${RESP}:*`, COUNT: 30 })) found.push(...page);
  assert.deepEqual(found.sort(), keys);
  assert.deepEqual(await client.multi().incr(`rate${RESP}`).expire(`rate${RESP}`, 3600).exec(), [1, 1]);
  await assert.rejects(client.multi().del(keys[0]).del(keys[1]).exec(), /a pipeline without MULTI/);
  assert.equal(await client.del(keys), keys.length);
  await client.close();
}

const client = new Redis({ ...socket, connectionName: "test", enableAutoPipelining: true });
const keys = keysFor("io");
await Promise.all(keys.map((key) => client.set(key, key, "PX", 3600000)));
assert.deepEqual(await client.mget(keys), keys);
const found = [];
for await (const page of client.scanStream({ match: "io:*" })) found.push(...page);
assert.deepEqual(found.sort(), keys);
assert.deepEqual(await client.multi().incr("rate").expire("rate", 3600).exec(), [
  [null, 1],
  [null, 1],
]);
await assert.rejects(client.multi().del(keys[0]).del(keys[1]).exec(), /EXECABORT/);
assert.equal(await client.unlink(keys), keys.length);
assert.equal(await client.quit(), "OK");
