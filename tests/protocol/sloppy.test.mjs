// Servers that bend the protocol in ways that are safe to forgive.
import assert from "node:assert/strict";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { bindServer, namesOf, readTool, rigForFile, times } from "../support/fixtures.mjs";
import {
  event,
  json,
  JSON_TYPE,
  on,
  requestsOf,
  response,
  SSE_TYPE,
  stream,
  textResult,
} from "../support/wire.mjs";
import { bindEra, refusal } from "../support/protocol.mjs";

const rig = await rigForFile();

const sentAs = (headers, body) => ({ status: 200, headers, body });
const LOG = { jsonrpc: "2.0", method: "notifications/message", params: {} };
const text = JSON.stringify;

/** Each takes the proper response, and gives the reply. */
const FRAMINGS = {
  "no content type": (it) => sentAs({}, text(it)),
  "text/plain": (it) => sentAs({ "content-type": "text/plain" }, text(it)),
  "HTTP 201": (it) => ({ ...json(it), status: 201 }),
  "a byte order mark": (it) => json(`\uFEFF${text(it)}`),
  gzip: (it) => sentAs({ ...JSON_TYPE, "content-encoding": "gzip" }, gzipSync(text(it))),
  "a batch": (it) => json([LOG, it]),
  "a message on each line": (it) => json(`${text(LOG)}\n${text(it)}\n`),
  "the id as a string": (it) => json({ ...it, id: `${it.id}` }),
  "a null id": (it) => json({ ...it, id: null }),
  "neither id nor jsonrpc": ({ result }) => json({ result }),
  "a null error": (it) => json({ ...it, error: null }),
  "an empty error": (it) => json({ ...it, error: { code: 0, message: "" } }),
  "events called JSON": (it) => json(event(it)),
  "JSON called events": (it) => stream(`\n${text(it, null, 2)}`),
  "an odd media type": (it) => sentAs({ "content-type": "Text/Event-Stream; charset=UTF-8" }, event(it)),
  "events after a byte order mark": (it) => stream(`\uFEFF${event(it)}`),
  "events with bare carriage returns": (it) => stream(`event:message\rdata:${text(it)}\r\r`),
  "an event of another name": (it) => stream(`event: result\n${event(it)}`),
  "an event with no line end": (it) => stream(event(it).trimEnd()),
  "a batch in an event": (it) => stream(event([LOG, it])),
};

test("an answer is found in a reply with", async (t) => {
  const { read, misbehave } = await bindEra(t, rig, "legacy");
  for (const [what, frame] of Object.entries(FRAMINGS)) {
    await t.test(what, async () => {
      misbehave(on("tools/call", ({ rpc }) => frame(response(rpc.id, textResult("café")))));
      assert.equal((await read()).text, "café");
    });
  }
});

test("content that is no array, and isError in quotation marks, are not lost", async (t) => {
  const { read, misbehave } = await bindEra(t, rig, "legacy");
  const block = { type: "text", text: "No room" };
  for (const content of [block, block.text]) {
    misbehave(on("tools/call", { result: { content, isError: "true" } }));
    assert.deepEqual(await read(), { status: "ok", content: [block], text: "No room", isError: true });
  }
});

const WHY = "date is required";
const REFUSALS = {
  "a JSON-RPC error inside a 400": [refusal(400, -32602, WHY), /-32602: "date is required"/],
  "the error's data": [refusal(400, -32602, "Invalid params", WHY), /Invalid params: date is required/],
  "an object in the error's data": [{ error: { code: 1, message: "Failed", data: { detail: WHY } } }],
  "an error that is a string": [{ error: WHY }],
  "an error beside an empty result": [({ rpc }) => json({ id: rpc.id, result: {}, error: { message: WHY } })],
  "an event inside a 400": [
    { status: 400, headers: SSE_TYPE, body: `data:\n\n${event({ error: { message: WHY } })}` },
  ],
  "a batch inside a 400": [{ status: 400, body: [{ error: { message: WHY } }] }],
  "a web framework's list": [{ status: 422, body: { detail: [{ msg: WHY }] } }],
  "plain text": [{ status: 500, body: WHY }],
};

test("the server's reason is passed on from", async (t) => {
  const { read, misbehave } = await bindEra(t, rig, "legacy");
  for (const [what, [reply, expected = /date is required/]] of Object.entries(REFUSALS)) {
    await t.test(what, async () => {
      misbehave(on("tools/call", reply));
      await assert.rejects(read(), expected);
    });
  }
});

test("the reason is capped, and loses the secrets that it echoes", async (t) => {
  const { server, read, misbehave } = await bindEra(t, rig, "legacy");
  const [session] = server.sessions;
  misbehave(on("tools/call", refusal(400, -32602, `${session} ${"long ".repeat(5000)}`)));
  const { message } = await read().catch((error) => error);
  assert.match(message, /"\[redacted\] long/);
  assert.ok(message.length < 400);
});

test("ids are integers of 31 bits, and are not used twice in a session by the account and its binding", async (t) => {
  const { server, account, binding } = await bindServer(t, rig);
  const bindings = [binding, await rig.bind(account, server.url)];
  await Promise.all(times(20, (n) => rig.call(bindings[n % 2], "get_item", { id: "1" })));
  const requests = server.log.filter(({ rpc }) => rpc.id !== undefined);
  assert.ok(requests.every(({ rpc: { id } }) => Number.isInteger(id) && id > 0 && id < 2 ** 31));
  const uses = requests.map(({ rpc, headers }) => `${headers["mcp-session-id"]} ${rpc.id}`);
  assert.ok(uses.length > 20 && new Set(uses).size === uses.length);
});

test("a call without arguments sends an empty object", async (t) => {
  const { server, binding } = await bindEra(t, rig, "legacy");
  await rig.session(binding, "callTool", "get_item");
  await rig.session(binding, "getItem");
  assert.deepEqual(
    server.calls().map((call) => call.arguments),
    [{}, {}],
  );
});

const page = (nextCursor) => ({ result: { tools: [readTool("only")], nextCursor } });
for (const [what, first, second, requests, isComplete] of [
  ["an empty cursor that gives the same page", page(""), page(""), 2, true],
  ["a cursor that repeats", page("next"), page("next"), 2, true],
  ["an empty cursor that is then refused", page(""), refusal(400, -32602, "Invalid cursor"), 2, true],
  ["an empty cursor that crashes the server", page(""), { status: 500 }, 2, false],
  ["a last page with no tools member", page("next"), { result: {} }, 2, true],
  ["a last page of null", page(2), { result: { tools: null } }, 2, true],
  ["a cursor of false", page(false), undefined, 1, true],
]) {
  test(`a listing with ${what} ends, with each tool once`, async (t) => {
    const override = on("tools/list", ({ rpc }) => ("cursor" in rpc.params ? second : first));
    const { server, binding } = await bindServer(t, rig, { override, tools: [readTool("only")] });
    assert.deepEqual(namesOf(await rig.session(binding, "listTools")), ["only"]);
    assert.equal((await rig.session(binding, "only")).status, "ok");
    assert.equal(requestsOf(server, "tools/list").length, requests);
    assert.equal(/incomplete|cut short/i.test((await rig.describe(binding)).snippet), !isComplete);
  });
}
