// Two copies of an Express app, each on its own peer, share their sessions through connect-redis.
import assert from "node:assert/strict";
import { once } from "node:events";
import process from "node:process";

import { RedisStore } from "connect-redis";
import express from "express";
import session from "express-session";
import { createClient } from "redis";

async function startApp(port) {
  const client = await createClient({ socket: { host: "127.0.0.1", port: Number(port) } }).connect();
  const store = new RedisStore({ client });
  const server = express()
    .use(session({ store, secret: "test", resave: false, saveUninitialized: false, cookie: { maxAge: 3600000 } }))
    .get("/visit", (request, response) => response.json((request.session.visits = (request.session.visits ?? 0) + 1)))
    .get("/peek", (request, response) => response.json(request.session.visits ?? 0))
    .get("/leave", (request, response) => request.session.destroy(() => response.json(0)))
    .listen(0, "127.0.0.1");
  await once(server, "listening");
  return { client, store, server };
}

let cookie = "";
async function visit(app, path) {
  const response = await fetch(`http://127.0.0.1:${app.server.address().port}${path}`, { headers: { cookie } });
  cookie = response.headers.get("set-cookie")?.split(";")[0] ?? cookie;
  return response.json();
}

const [one, other] = await Promise.all(process.argv.slice(2).map(startApp));
assert.equal(await visit(one, "/visit"), 1);
assert.equal(await visit(other, "/visit"), 2);

const [id] = await other.store.ids();
await one.client.expire(`sess:${id}`, 1000);
assert.equal(await visit(one, "/peek"), 2);
assert.ok((await other.client.ttl(`sess:${id}`)) > 1000, "a request renews the session");
assert.equal((await one.store.all())[0].visits, 2);

await visit(other, "/leave");
assert.equal(await visit(one, "/visit"), 1);
await one.store.clear();
assert.equal(await other.store.length(), 0);

for (const { client, server } of [one, other]) {
  server.close();
  server.closeAllConnections();
  await client.close();
}
