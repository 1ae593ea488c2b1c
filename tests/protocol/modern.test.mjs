// Revision 2026-07-28: its headers, and calls that ask to be continued.
import assert from "node:assert/strict";
import { test } from "node:test";
import { namesOf, readTool, rigForFile } from "../support/fixtures.mjs";
import { on, requestsOf } from "../support/wire.mjs";
import { bindEra, drain, inTurn, MODERN, refusal, UNCERTAIN, wrongRevision } from "../support/protocol.mjs";

const rig = await rigForFile();

const mirrored = (type, header) => ({ type, "x-mcp-header": header });
const withProperties = (tool, properties) => ({ ...tool, inputSchema: { type: "object", properties } });
const encoded = (text) => `=?base64?${Buffer.from(text).toString("base64")}?=`;
const paramsIn = (headers) =>
  Object.fromEntries(Object.entries(headers).filter(([name]) => name.startsWith("mcp-param-")));
const unfinished = (rest) => ({ result: { resultType: "input_required", ...rest } });

const SEARCH = withProperties(readTool("search"), {
  region: mirrored("string", "Region"),
  count: mirrored("integer", "Count"),
  options: { type: "object", properties: { exact: mirrored("boolean", "Exact") } },
});

test("a request carries its revision, client, method and tool name, and no session", async (t) => {
  const { server, binding } = await bindEra(t, rig, "modern", [readTool("größe")]);
  await rig.call(binding, "größe");
  const [{ headers, rpc }] = server.log;
  assert.equal(headers["mcp-name"], encoded("größe"));
  assert.equal(headers["mcp-session-id"], undefined);
  const { "io.modelcontextprotocol/clientInfo": client, ...meta } = rpc.params._meta;
  assert.equal(client.name, "Gadgets");
  assert.deepEqual(meta, {
    progressToken: rpc.id,
    "io.modelcontextprotocol/protocolVersion": MODERN,
    "io.modelcontextprotocol/clientCapabilities": {},
  });
});

test("x-mcp-header arguments are mirrored, and encoded where a header could not hold them", async (t) => {
  const { server, binding } = await bindEra(t, rig, "modern", [SEARCH]);
  async function sent(args) {
    await rig.call(binding, "search", args);
    assert.deepEqual(server.calls().at(-1).arguments, args);
    return paramsIn(server.log.at(-1).headers);
  }
  assert.deepEqual(await sent({ region: "eu west", count: -9007199254740991, options: { exact: false } }), {
    "mcp-param-region": "eu west",
    "mcp-param-count": "-9007199254740991",
    "mcp-param-exact": "false",
  });
  assert.deepEqual(await sent({ region: null, options: null }), {});
  assert.deepEqual(await sent({ region: "" }), { "mcp-param-region": "" });
  for (const region of ["Zürich", " padded", "two\r\nlines: 1", "tab\t", encoded("x")]) {
    assert.deepEqual(await sent({ region }), { "mcp-param-region": encoded(region) });
  }
});

test("a bad x-mcp-header costs a modern server that tool alone, and means nothing to a legacy one", async (t) => {
  const tools = [withProperties(readTool("bad"), { ratio: mirrored("number", "Ratio") }), SEARCH];
  const modern = await bindEra(t, rig, "modern", tools);
  assert.deepEqual(namesOf(await rig.session(modern.binding, "listTools")), ["search"]);
  await assert.rejects(rig.call(modern.binding, "bad"), {
    message: 'The tool "bad" is not granted: its x-mcp-header annotations are invalid.',
  });
  assert.deepEqual(modern.server.calls(), []);

  const legacy = await bindEra(t, rig, "legacy", tools);
  await rig.call(legacy.binding, "bad");
  await rig.call(legacy.binding, "search", { region: "eu" });
  assert.deepEqual(paramsIn(legacy.server.log.at(-1).headers), {});
});

/** A binding of a server whose tools have gained a mirrored argument since they were listed. */
async function outdated(t) {
  const tools = [readTool("get_item"), { name: "create_item" }];
  const bound = await bindEra(t, rig, "modern", tools);
  for (const tool of tools) Object.assign(tool, withProperties(tool, { id: mirrored("string", "Id") }));
  const mismatch = refusal(400, -32020, "Mcp-Param-Id is missing");
  bound.misbehave(on("tools/call", ({ headers }) => (headers["mcp-param-id"] ? undefined : mismatch)));
  return bound;
}

test("after -32020, a read lists the tools again and is sent once more", async (t) => {
  const { server, read } = await outdated(t);
  assert.equal((await read({ id: "1" })).status, "ok");
  assert.deepEqual(drain(server), ["tools/call", "tools/list", "tools/call"]);
  await assert.rejects(read({}), /Mcp-Param-Id is missing/);
  assert.deepEqual(drain(server), ["tools/call", "tools/list", "tools/call"]);
});

test("after -32020, a write has not run, and a second approval sends the right headers", async (t) => {
  const { server, binding, queue, status } = await outdated(t);
  const id = await queue({ id: "1" });
  await assert.rejects(rig.approve(binding, id), /not performed/);
  await rig.approve(binding, id);
  assert.equal(await status(id), "ok");
  assert.deepEqual(drain(server), ["server/discover", "tools/call", "tools/list", "tools/call"]);
});

test("a write that asks only to be continued gets its state back untouched, under a new id", async (t) => {
  const { server, binding, queue, status, misbehave } = await bindEra(t, rig, "modern");
  const states = ['{"step":"é\n"}', ""];
  misbehave(
    inTurn("tools/call", ...states.map((requestState) => unfinished({ requestState, inputRequests: {} }))),
  );
  const id = await queue({ title: "Milk" });
  await rig.approve(binding, id);
  assert.equal(await status(id), "ok");
  assert.deepEqual(
    server.calls().map((call) => [call.arguments, call.requestState]),
    [undefined, ...states].map((state) => [{ title: "Milk" }, state]),
  );
  assert.equal(new Set(requestsOf(server, "tools/call").map(({ rpc }) => rpc.id)).size, 3);
});

test("a call is continued ten times at most", async (t) => {
  const { server, read, misbehave } = await bindEra(t, rig, "modern");
  misbehave(on("tools/call", unfinished({ requestState: "again" })));
  await assert.rejects(read(), /more than 10 times/);
  assert.equal(server.calls().length, 11);
});

test("once a write has been continued, not even a 403 shows that it did not run", async (t) => {
  const { server, binding, queue, misbehave } = await bindEra(t, rig, "modern");
  misbehave(inTurn("tools/call", unfinished({ requestState: "half" }), { status: 403 }));
  const id = await queue();
  await assert.rejects(rig.approve(binding, id), UNCERTAIN);
  await assert.rejects(rig.approve(binding, id), UNCERTAIN);
  assert.equal(server.calls().length, 2);
});

test("a write is not continued on a server that has turned legacy, which would run it anew", async (t) => {
  const { server, binding, queue } = await bindEra(t, rig, "modern");
  const asModern = server.options.override;
  const turning = inTurn("tools/call", unfinished({ requestState: "half" }), wrongRevision("2025-06-18"));
  server.options.override = (request, res) =>
    request.rpc?.method === "server/discover" && server.calls().length === 0
      ? asModern(request, res)
      : turning(request, res);
  await assert.rejects(rig.approve(binding, await queue()), UNCERTAIN);
  assert.equal(requestsOf(server, "initialize").length, 1);
  assert.equal(server.calls().length, 2);
});

test("an unknown resultType is an error, except from a legacy server", async (t) => {
  const [modern, legacy] = [await bindEra(t, rig, "modern"), await bindEra(t, rig, "legacy")];
  for (const { misbehave } of [modern, legacy])
    misbehave(on("tools/call", { result: { resultType: "task" } }));
  await assert.rejects(modern.read(), /resultType/);
  assert.equal((await legacy.read()).status, "ok");
});
