// Event streams: noise, resumption, and the server's own requests.
import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { sampleTools } from "../../harness/index.mjs";
import { answer, bindServer, readTool, rigForFile, times, until } from "../support/fixtures.mjs";
import { event, on, requestsOf, response, SSE_TYPE, stream, textResult } from "../support/wire.mjs";
import { bindEra, drain, inTurn, UNCERTAIN } from "../support/protocol.mjs";

const rig = await rigForFile();

const done = (id) => event(response(id, textResult("Done")));
const priming = (id) => `id: ${id}\nretry: 1\ndata:\n\n`;
const resumedFrom = (server) =>
  server.log.filter(({ method }) => method === "GET").map(({ headers }) => headers["last-event-id"]);

/** Answers a call with `first`, and each GET with the next of `later`. Each is `(call's id, res) => reply`. */
function resumable(first, ...later) {
  let callId;
  return ({ method, rpc }, res) => {
    if (method === "GET") return (later.length > 1 ? later.shift() : later[0])(callId, res);
    if (rpc.method === "tools/call") return first((callId = rpc.id), res);
  };
}

test("empty events, comments, heartbeats and progress are skipped", async (t) => {
  const { read, misbehave } = await bindEra(t, rig, "legacy");
  const noise = [
    "id: 0\nretry: 3000\ndata:\n\n",
    ": keep-alive\n\n",
    "event: ping\ndata: 2027-01-01 00:00\n\n",
    event({ type: "heartbeat" }),
    event({ jsonrpc: "2.0", method: "notifications/progress", params: { progress: 1 } }),
    event({ jsonrpc: "2.0", id: "other", error: { code: 1, message: "Not ours" } }),
  ];
  misbehave(on("tools/call", ({ rpc }) => stream(noise.join("") + done(rpc.id))));
  assert.equal((await read()).text, "Done");
});

test("a stream that stays open is left at the answer, and closed", async (t) => {
  const { read, misbehave } = await bindEra(t, rig, "legacy");
  let closed;
  misbehave(
    on("tools/call", ({ rpc }, res) => {
      closed = once(res, "close");
      res.writeHead(200, SSE_TYPE).write(done(rpc.id));
    }),
  );
  assert.equal((await read()).text, "Done");
  await closed;
});

test("a write's stream is resumed by GET from the latest event, in the same session", async (t) => {
  const { server, binding, queue, misbehave } = await bindEra(t, rig, "legacy");
  misbehave(
    resumable(
      () => stream(priming("a")),
      () => stream(priming("b")),
      () => ({ status: 503 }),
      (id) => stream(done(id)),
    ),
  );
  const id = await queue();
  await rig.approve(binding, id);
  assert.equal((await rig.result(binding, id)).text, "Done");
  assert.deepEqual(resumedFrom(server), ["a", "b", "b"]);
  assert.ok(server.log.every(({ headers }) => server.sessions.has(headers["mcp-session-id"])));
  assert.equal(server.calls().length, 1);
});

test("a stream that is cut inside its answer is resumed from the event before", async (t) => {
  const { server, read, misbehave } = await bindEra(t, rig, "legacy");
  misbehave(
    resumable(
      (id) => stream(`${priming("a")}id: b\n${done(id).slice(0, 30)}`),
      (id) => stream(done(id)),
    ),
  );
  assert.equal((await read()).text, "Done");
  assert.deepEqual(resumedFrom(server), ["a"]);
});

test("a connection that breaks is resumed like one that is closed", async (t) => {
  const { server, read, misbehave } = await bindEra(t, rig, "legacy");
  const ping = event({ jsonrpc: "2.0", id: "p", method: "ping" });
  async function breakOnceHeard(_, res) {
    res.writeHead(200, SSE_TYPE).write(priming("a") + ping);
    await until(() => server.log.some(({ rpc }) => rpc?.id === "p"), "the first events have been read");
    res.destroy();
  }
  misbehave(resumable(breakOnceHeard, (id) => stream(done(id))));
  assert.equal((await read()).text, "Done");
  assert.deepEqual(resumedFrom(server), ["a"]);
});

for (const [what, reply, cause, gets] of [
  ["never brings anything", stream(""), /ended before its answer/, 5],
  ["is not allowed", { status: 405 }, /could not be resumed.*405/, 1],
  ["gets 401", { status: 401 }, /could not be resumed.*401/, 1],
  ["gets 404", { status: 404 }, /could not be resumed.*404/, 1],
]) {
  test(`a write whose resumption ${what} has an unknown outcome`, async (t) => {
    const { server, binding, queue, misbehave } = await bindEra(t, rig, "legacy");
    misbehave(
      resumable(
        () => stream(priming("a")),
        () => reply,
      ),
    );
    const id = await queue();
    await assert.rejects(rig.approve(binding, id), cause);
    await assert.rejects(rig.approve(binding, id), UNCERTAIN);
    assert.deepEqual(drain(server), ["ping", "tools/call", ...times(gets, () => "GET")]);
  });
}

test("a modern stream is never resumed: a read is sent once more, under a new id", async (t) => {
  const { server, read, misbehave } = await bindEra(t, rig, "modern");
  misbehave(inTurn("tools/call", stream(priming("a"))));
  assert.equal((await read()).status, "ok");
  assert.equal(new Set(server.log.map(({ rpc }) => rpc.id)).size, 2);
  assert.deepEqual(drain(server), ["tools/call", "tools/call"]);

  misbehave(on("tools/call", stream(priming("a"))));
  await assert.rejects(read(), /ended before its answer/);
  assert.deepEqual(drain(server), ["tools/call", "tools/call"]);
});

test("a ping is answered and any other request refused, while the server waits for that", async (t) => {
  const { server, read, misbehave } = await bindEra(t, rig, "legacy");
  const answers = () => server.log.filter(({ rpc }) => !rpc.method).map(({ rpc }) => rpc);
  misbehave(
    on("tools/call", async ({ rpc }, res) => {
      // Each side numbers its own requests, so the ping may have the call's id.
      res.writeHead(200, SSE_TYPE).write(event({ jsonrpc: "2.0", id: rpc.id, method: "ping" }));
      res.write(event({ jsonrpc: "2.0", id: 'a"b', method: "sampling/createMessage", params: {} }));
      await until(() => answers().length === 2, "both are answered");
      res.end(done(rpc.id));
    }),
  );
  assert.equal((await read()).text, "Done");
  const [pong, refused] = answers();
  assert.deepEqual(pong, response(server.log[0].rpc.id, {}));
  assert.deepEqual([refused.id, refused.error.code], ['a"b', -32601]);
});

test("a flood of the server's own requests ends the call", async (t) => {
  const { server, read, misbehave } = await bindEra(t, rig, "legacy");
  const pings = times(201, (id) => event({ jsonrpc: "2.0", id, method: "ping" }));
  misbehave(on("tools/call", stream(pings.join(""))));
  await assert.rejects(read(), /more than 200 requests/);
  assert.ok(server.log.length <= 201);
});

test("nothing is posted in answer to a modern server's request", async (t) => {
  const { server, read, misbehave } = await bindEra(t, rig, "modern");
  const ping = event({ jsonrpc: "2.0", id: "p", method: "ping" });
  misbehave(on("tools/call", ({ rpc }) => stream(ping + done(rpc.id))));
  await read();
  assert.deepEqual(drain(server), ["tools/call"]);
});

test("word that the tools have changed makes the next call list them", async (t) => {
  const { server, read, misbehave } = await bindEra(t, rig, "legacy");
  const changed = event({ jsonrpc: "2.0", method: "notifications/tools/list_changed" });
  misbehave(inTurn("tools/call", ({ rpc }) => stream(changed + done(rpc.id))));
  await read();
  await read();
  await until(() => requestsOf(server, "tools/list").length === 1, "the tools are listed");
});

const TEXTS = {
  "a few accents": 'A backslash \\é, a quote "é", 😀 and a line separator \u2028 among plain words. '.padEnd(
    400,
    "x",
  ),
  "no ASCII": "这是订单😀Этот\\заказ",
};
for (const [kind, unit] of Object.entries(TEXTS)) {
  test(`text with ${kind} arrives unchanged in a stream, a stored result and a page of 3 MB`, async (t) => {
    const text = unit.repeat(100);
    const description = unit.repeat(Math.floor(3900 / unit.length));
    const count = Math.ceil(3e6 / Buffer.byteLength(description));
    const tools = [...sampleTools(), ...times(count, (n) => ({ ...readTool(`t${n}`), description }))];
    const { server, binding, read, queue } = await bindServer(t, rig, {
      tools,
      framing: "sse",
      pageSize: 5000,
    });
    answer(server, "tools/call", { result: { content: [{ type: "text", text }] } });
    assert.equal((await read()).text, text);
    const id = await queue();
    await rig.approve(binding, id);
    assert.equal((await rig.result(binding, id)).text, text);
    const [last] = await rig.session(binding, "listTools", { name: tools.at(-1).name });
    assert.equal(last.description, description);
  });
}
