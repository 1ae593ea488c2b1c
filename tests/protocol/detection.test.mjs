// Finding out which revision a server speaks, remembering it, and mending lost sessions.
import assert from "node:assert/strict";
import { test } from "node:test";
import { bindServer, rigForFile, serve, times } from "../support/fixtures.mjs";
import { on, requestsOf, SSE_TYPE, stream } from "../support/wire.mjs";
import {
  bindEra,
  drain,
  inTurn,
  ITEM_TOOLS,
  MODERN,
  modern,
  refusal,
  UNCERTAIN,
  wrongRevision,
} from "../support/protocol.mjs";

const rig = await rigForFile();

const PROBE = "server/discover";
const HANDSHAKE = ["initialize", "notifications/initialized"];
const offersTo = (server) => requestsOf(server, "initialize").map(({ rpc }) => rpc.params.protocolVersion);

test("a modern server is greeted with one request, and named from its _meta", async (t) => {
  const _meta = { "io.modelcontextprotocol/serverInfo": { name: "Larder" } };
  const server = await serve(t, { override: on(PROBE, { result: { supportedVersions: [MODERN], _meta } }) });
  const account = await rig.connect(server.url);
  assert.deepEqual(drain(server), [PROBE]);
  assert.equal((await rig.user(account, "describe")).displayName, "Larder");
});

for (const [what, reply] of [
  ["400 and a null id", refusal(400, -32000, "No valid session ID")],
  ["an unknown method", { error: { code: -32601, message: "Method not found" } }],
  ["an empty result", { result: {} }],
  ["only legacy revisions", { result: { supportedVersions: ["2025-06-18"] } }],
  ["-32022 and legacy revisions", wrongRevision("2025-06-18")],
  ["202", { status: 202 }],
  ["an empty stream", stream("")],
  ["a bare 403", { status: 403 }],
  ["a crash", { status: 500, body: "TypeError" }],
]) {
  test(`a probe answered with ${what} leads to initialize`, async (t) => {
    const server = await serve(t, { override: on(PROBE, reply) });
    await rig.connect(server.url);
    assert.deepEqual(drain(server), [PROBE, ...HANDSHAKE]);
  });
}

for (const [what, reply, cause] of [
  ["503", { status: 503 }, /HTTP 503/],
  ["429", { status: 429 }, /limiting the rate/],
  ["a dropped connection", (_, res) => void res.destroy(), /connection was lost/],
  ["-32020", refusal(400, -32020, "Bad header"), /Bad header/],
  ["-32021", refusal(400, -32021, "Needs roots"), /Needs roots/],
  ["only newer revisions", wrongRevision("2027-05-01"), /speaks 2027-05-01; we speak .*2026-07-28/],
]) {
  test(`a probe answered with ${what} fails, and does not fall back`, async (t) => {
    const server = await serve(t, { override: on(PROBE, reply) });
    await assert.rejects(rig.connect(server.url), cause);
    assert.deepEqual(drain(server), [PROBE]);
  });
}

test("a refusal that lists the revision just sent is tried once more, and only once", async (t) => {
  const server = await serve(t, { override: modern([], inTurn(PROBE, wrongRevision(MODERN))) });
  await rig.connect(server.url);
  assert.deepEqual(drain(server), [PROBE, PROBE]);
  server.options.override = () => wrongRevision(MODERN);
  await assert.rejects(rig.connect(server.url), /-32022/);
  assert.deepEqual(drain(server), [PROBE, PROBE, "initialize"]);
});

test("a modern server without server/discover is recognised by how it refuses initialize", async (t) => {
  const override = modern(ITEM_TOOLS, on(PROBE, refusal(404, -32601, "Method not found")));
  const { read } = await bindServer(t, rig, { override });
  assert.equal((await read()).status, "ok");
});

for (const [what, answerToPost] of [
  ["405", { status: 405 }],
  ["404", { status: 404 }],
  ["the same stream", undefined],
]) {
  test(`an HTTP+SSE endpoint that answers a POST with ${what} is named as such`, async (t) => {
    const override = ({ method }, res) => {
      if (method === "POST" && answerToPost) return answerToPost;
      res.writeHead(200, SSE_TYPE).write(": hello\n\nevent: endpoint\ndata: /messages?session=1\n\n");
    };
    const server = await serve(t, { override });
    await assert.rejects(rig.connect(server.url), /older HTTP\+SSE transport.*\/mcp/);
  });
}

for (const protocolVersion of ["2024-11-05", "2025-03-26", "2025-06-18"]) {
  test(`after a server chose ${protocolVersion}, every request says so, across a restart of the binding`, async (t) => {
    const override = on("initialize", { result: { protocolVersion } });
    const { server, binding, read } = await bindServer(t, rig, { stateless: true, override });
    await rig.evict(binding);
    await read();
    const later = server.log.slice(2).map(({ headers }) => headers["mcp-protocol-version"]);
    assert.deepEqual(later, [protocolVersion, protocolVersion, protocolVersion]);
  });
}

test("a server that chooses a revision we lack is refused, with both lists", async (t) => {
  const server = await serve(t, {
    override: on("initialize", { result: { protocolVersion: "2023-01-01" } }),
  });
  await assert.rejects(rig.connect(server.url), /speaks 2023-01-01; we speak 2024-11-05/);
  assert.deepEqual(drain(server), [PROBE, "initialize"]);
});

const OLDER = ["2024-11-05", "2025-03-26"];
for (const [where, reply, offers] of [
  ["in its data", refusal(400, -32602, "No", { supported: OLDER }), ["2025-03-26"]],
  ["in its message", refusal(400, -32602, `2025-11-25 is not one of ${OLDER}`), ["2025-03-26"]],
  ["under HTTP 200", { error: { code: -32602, message: "No", data: { supported: OLDER } } }, ["2025-03-26"]],
  ["nowhere", refusal(400, -32602, "Unsupported protocol version"), ["2025-06-18", "2025-03-26"]],
]) {
  test(`a refusal of initialize that lists revisions ${where} is negotiated down`, async (t) => {
    const override = on("initialize", ({ rpc }) =>
      OLDER.includes(rpc.params.protocolVersion) ? undefined : reply,
    );
    const { server, read } = await bindServer(t, rig, { override });
    await read();
    assert.deepEqual(offersTo(server), ["2025-11-25", ...offers]);
    assert.equal(server.log.at(-1).headers["mcp-protocol-version"], "2025-03-26");
  });
}

test("with no revision in common, both lists are shown", async (t) => {
  const reply = refusal(400, -32602, "Unsupported protocol version", { supported: ["2024-10-07"] });
  const server = await serve(t, { override: on("initialize", reply) });
  await assert.rejects(rig.connect(server.url), /speaks 2024-10-07; we speak 2024-11-05, 2025-03-26/);
  assert.equal(offersTo(server).length, 1);
});

for (const reply of [{ status: 200 }, { status: 204 }, { status: 200, body: "null" }, { status: 400 }]) {
  test(`a notification may be answered with ${JSON.stringify(reply)}`, async (t) => {
    const { read } = await bindServer(t, rig, { override: on("notifications/initialized", reply) });
    assert.equal((await read()).status, "ok");
  });
}

test("the era and the session outlive a restart", async (t) => {
  const stateless = await bindServer(t, rig, { stateless: true });
  const all = [stateless, await bindEra(t, rig, "legacy"), await bindEra(t, rig, "modern")];
  await rig.restart();
  for (const { server, read } of all) {
    drain(server);
    await read();
    assert.deepEqual(drain(server), ["tools/call"]);
  }
});

for (const [what, reply] of [
  ["404", { status: 404 }],
  ["400", refusal(400, -32000, "Bad Request: No valid session ID provided")],
  ["400 in plain text", { status: 400, body: "Invalid or missing session ID" }],
  ["401 with no challenge", { status: 401, body: "Unauthorized: Session not found" }],
  ["500", { status: 500, body: "Unknown session" }],
  ["a JSON-RPC error under 200", { error: { code: -32001, message: "Session expired" } }],
]) {
  test(`a session lost with ${what} is opened anew, for a read at once and for a write next time`, async (t) => {
    const { server, account, binding, read, queue, misbehave } = await bindEra(t, rig, "legacy");
    misbehave(({ headers: { "mcp-session-id": id } }) =>
      id && !server.sessions.has(id) ? reply : undefined,
    );
    server.sessions.clear();
    await read();
    assert.deepEqual(drain(server), ["tools/call", ...HANDSHAKE, "tools/call"]);

    server.sessions.clear();
    await assert.rejects(rig.approve(binding, await queue()), UNCERTAIN);
    assert.deepEqual(drain(server), ["tools/call"]);
    await rig.approve(binding, await queue());
    assert.deepEqual(drain(server), [...HANDSHAKE, "tools/call"]);
    assert.equal(rig.callbacks.findLast((call) => call.account === account).method, "complete");
  });
}

test("a read is retried once, however often the session is lost", async (t) => {
  const { server, read, misbehave } = await bindEra(t, rig, "legacy");
  misbehave(on("tools/call", { status: 404 }));
  await assert.rejects(read(), /404/);
  assert.equal(server.calls().length, 2);
});

test("a tool's complaint about a session of its own leaves ours open", async (t) => {
  const { server, read, misbehave } = await bindEra(t, rig, "legacy");
  misbehave(inTurn("tools/call", { error: { code: -32602, message: "Browser session not found" } }));
  await assert.rejects(read(), /Browser session/);
  await read();
  assert.deepEqual(drain(server), ["tools/call", "tools/call"]);
});

test("twenty reads that find the session lost share one handshake", async (t) => {
  const { server, read } = await bindEra(t, rig, "legacy");
  server.sessions.clear();
  await Promise.all(times(20, () => read()));
  assert.equal(offersTo(server).length, 1);
});

test("a server that changes its era is followed, in both directions", async (t) => {
  const { server, read } = await bindEra(t, rig, "legacy");
  server.options.override = modern(ITEM_TOOLS);
  await read();
  assert.deepEqual(drain(server), ["tools/call", "initialize", PROBE, "tools/call"]);
  server.options.override = undefined;
  await read();
  assert.deepEqual(drain(server), ["tools/call", PROBE, ...HANDSHAKE, "tools/call"]);
});

test("an outage during a handshake does not make us forget the era", async (t) => {
  const { server, read, misbehave } = await bindEra(t, rig, "legacy");
  server.sessions.clear();
  misbehave(inTurn("initialize", { status: 503 }));
  await assert.rejects(read(), /503/);
  await read();
  assert.deepEqual(drain(server), ["tools/call", "initialize", ...HANDSHAKE, "tools/call"]);
});
