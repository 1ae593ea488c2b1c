// An endpoint's cookies go back to it within their session, and nowhere else.
import assert from "node:assert/strict";
import { test } from "node:test";
import { rigForFile, serve } from "../support/fixtures.mjs";
import { json, redirect, requestsOf } from "../support/wire.mjs";

const rig = await rigForFile();
const read = (binding) => rig.call(binding, "get_item", { id: "1" });
const cookieOfLastCall = (server) => requestsOf(server, "tools/call").at(-1).headers.cookie;

/** Three replicas take turns, unless a request has the cookie of one. Each knows only its own sessions. */
function balance(server) {
  const owners = new Map();
  let turn = 0;
  server.options.override = ({ headers }, res) => {
    const replica = headers.cookie?.match(/replica=(\d)/)?.[1] ?? String(turn++ % 3);
    res.setHeader("set-cookie", [
      `replica=${replica}; Expires=Fri, 01 Jan 2100 00:00:00 GMT; Path=/`,
      "other=1",
    ]);
    const session = headers["mcp-session-id"];
    res.on("finish", () => server.sessions.forEach((id) => owners.has(id) || owners.set(id, replica)));
    return session && owners.get(session) !== replica
      ? json({ error: { message: "Session not found" } }, 404)
      : undefined;
  };
}

test("behind a balancer that sticks by cookie, each binding keeps its replica, across a restart too", async (t) => {
  const server = await serve(t);
  balance(server);
  const account = await rig.connect(server.url);
  const bindings = [await rig.bind(account, server.url), await rig.bind(account, server.url)];
  for (const binding of [...bindings, ...bindings]) {
    await rig.approve(binding, (await rig.call(binding, "create_item", { title: "A" })).actionId);
    await read(binding);
    await rig.evict(binding);
  }
  assert.deepEqual([server.calls().length, server.sessions.size], [8, 2]);
});

test("a cookie is replaced, deleted and kept to its path, beside one that the user gave", async (t) => {
  const server = await serve(t);
  const binding = await rig.bind(await rig.connect(server.url, { headers: "Cookie: own=1" }), server.url);
  for (const [set, sent] of [
    [["a=1", "b=2; Path=/mcp", "c=3; Path=/m", "d=4; Path=/other"], "own=1; a=1; b=2"],
    [["a=5", "b=; Max-Age=0"], "own=1; a=5"],
    [["a=; Expires=Thu, 01 Jan 1970 00:00:00 GMT"], "own=1"],
  ]) {
    server.options.override = (_, res) => void res.setHeader("set-cookie", set);
    await read(binding);
    await read(binding);
    assert.equal(cookieOfLastCall(server), sent);
  }
});

test("another account and another origin get no cookie, and the other origin sets none", async (t) => {
  const [server, elsewhere] = [await serve(t), await serve(t)];
  server.options.override = (_, res) => void res.setHeader("set-cookie", "mine=1");
  const binding = await rig.bind(await rig.connect(server.url), server.url);
  server.options.override = undefined;
  await read(await rig.bind(await rig.connect(server.url), server.url));
  assert.equal(cookieOfLastCall(server), undefined);

  elsewhere.options.override = (_, res) => void res.setHeader("set-cookie", "theirs=1");
  server.options.override = () => redirect(303, elsewhere.url);
  await assert.rejects(read(binding), /redirected/);
  server.options.override = undefined;
  await read(binding);
  assert.deepEqual([elsewhere.log[0].headers.cookie, cookieOfLastCall(server)], [undefined, "mine=1"]);
});
