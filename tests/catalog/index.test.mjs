// A binding keeps its whole listing, and lists again only when that is stale.
import assert from "node:assert/strict";
import { test } from "node:test";
import { loadBuild, sampleTools } from "../../harness/index.mjs";
import {
  answer,
  bindServer,
  echoed,
  KIB,
  namesOf,
  readTool,
  rigForFile,
  serve,
  times,
  tool,
} from "../support/fixtures.mjs";
import { announceChange, json, requestsOf } from "../support/wire.mjs";
import { aheadBy, compileGadget, object, string } from "../support/catalog.mjs";

const rig = await rigForFile();
const list = (binding, ...options) => rig.session(binding, "listTools", ...options);

test("5,000 tools keep their methods across a restart, and are listed once", async (t) => {
  const { server, binding } = await bindServer(t, rig, { tools: sampleTools(5000), pageSize: 200 });
  assert.equal(requestsOf(server, "tools/list").length, 25);
  const types = await rig.types(binding);
  assert.ok(Buffer.byteLength(types) <= 48 * KIB);
  assert.doesNotMatch((await rig.describe(binding)).snippet, /incomplete/);

  await rig.restart();
  assert.equal(await rig.types(binding), types);
  const read = await rig.session(binding, "getRecord4998", { project: "p" });
  assert.equal(echoed(read).tool, "get_record_4998");
  const { actionId } = await rig.session(binding, "updateRecord4999", { project: "p" });
  await rig.approve(binding, actionId);
  assert.equal(server.calls("update_record_4999").length, 1);
  assert.equal((await list(binding, { search: "update_record_4001" }))[0].name, "update_record_4001");
  await assert.rejects(rig.call(binding, "absent"), /Unknown tool/);
  assert.equal(requestsOf(server, "tools/list").length, 25);
});

test("a catalog is fresh for five minutes, and then follows the server", async (t) => {
  t.after(() => rig.restart({ built: loadBuild("mcp") }));
  const { server, binding } = await bindServer(t, rig, { tools: [readTool("old")] });
  server.options.tools = [readTool("new_one")];
  await rig.restart({ built: aheadBy(2) });
  assert.deepEqual(namesOf(await list(binding)), ["old"]);

  await rig.restart({ built: aheadBy(5) });
  assert.equal((await rig.session(binding, "newOne")).status, "ok");
  await assert.rejects(rig.session(binding, "old"), /Unknown tool "old"/);
  assert.match(await rig.types(binding), /newOne\(/);
  assert.equal(requestsOf(server, "tools/list").length, 2);
});

test("a change that the server announces is not forgotten in a restart", async (t) => {
  const { server, binding, read } = await bindServer(t, rig);
  answer(server, "tools/call", announceChange);
  await read();
  server.options.tools = [readTool("new_one")];
  await rig.restart();
  assert.deepEqual(namesOf(await list(binding)), ["new_one"]);
});

test("a changed schema changes the types and the validation", async (t) => {
  const tools = (properties) => [readTool("look"), { name: "put", inputSchema: object(properties) }];
  const { server, binding } = await bindServer(t, rig, { tools: tools({ size: string }) });
  assert.match(await rig.types(binding), /size\?: string/);
  await rig.call(binding, "put", { size: "big" });
  server.options.tools = tools({ size: { type: "number" } });
  answer(server, "tools/call", announceChange);
  await rig.call(binding, "look");
  assert.match(await rig.types(binding), /size\?: number/);
  await assert.rejects(rig.call(binding, "put", { size: "big" }), /args\.size: expected number/);
});

test("a failed refresh serves the last catalog, and is not repeated for every call", async (t) => {
  const { server, binding, read } = await bindServer(t, rig);
  answer(server, "tools/call", announceChange);
  await read();
  answer(server, "tools/list", { status: 500 });
  assert.equal((await rig.session(binding, "getItem", { id: "1" })).status, "ok");
  assert.deepEqual(namesOf(await list(binding)), ["get_item", "create_item"]);
  assert.equal(requestsOf(server, "tools/list").length, 2);
});

test("with no catalog to fall back on, binding fails with the cause", async (t) => {
  const server = await serve(t);
  const account = await rig.connect(server.url);
  answer(server, "tools/list", { status: 500 });
  await assert.rejects(rig.bind(account, server.url), /Could not list.*500/);
});

const named = (count, length = 0) => times(count, (n) => readTool(`t${n}`.padEnd(length, "x")));
const padded = (listed) => ({ ...listed, _meta: { padding: "x".repeat(3000 * KIB) } });
for (const [limit, tools, pageSize, kept, offeredCount = kept] of [
  ["50 pages", () => named(51), 1, 50],
  ["5,000 tools", () => named(5001), 5001, 5000],
  ["16 MiB", () => named(7).map(padded), 1, 5],
  // This limit is on one grant's names, so the picker can still offer any tool.
  ["768 KiB of names", () => named(1600, 510), 1600, 1536, 1600],
]) {
  test(`a listing past ${limit} keeps its start, and says that it is incomplete`, async (t) => {
    const listed = tools();
    const { account, binding } = await bindServer(t, rig, { tools: listed, pageSize });
    assert.match((await rig.describe(binding)).snippet, new RegExp(`\\(${kept} now\\).*incomplete`));
    assert.match(await rig.types(binding), /incomplete/);
    assert.equal((await rig.session(binding, listed[kept - 1].name)).status, "ok");
    await assert.rejects(rig.call(binding, listed[kept].name), /cut short/);

    const offered = await rig.configurator(account, "listTools");
    assert.deepEqual(
      [offered.complete, offered.tools.length],
      [offeredCount === listed.length, offeredCount],
    );
  });
}

for (const framing of ["json", "sse"]) {
  test(`one page of 2 MB is read whole over ${framing}`, async (t) => {
    const tools = sampleTools(600).map((listed) => ({ ...listed, description: "Café ☕. ".repeat(300) }));
    assert.ok(Buffer.byteLength(JSON.stringify(tools)) > 2_000_000);
    const { binding } = await bindServer(t, rig, { tools, pageSize: 600, framing });
    const [last] = await list(binding, { name: "update_record_599" });
    assert.equal(last.description, tools[599].description);
    assert.equal((await rig.session(binding, "getRecord598")).status, "ok");
  });
}

test("a broken tool costs only itself", async (t) => {
  const nameless = [null, 7, "text", [], {}, { name: 7 }, { name: "" }, { name: "x".repeat(513) }];
  const odd = [
    { name: "no_schema" },
    { name: "null_schema", inputSchema: null, outputSchema: null, annotations: null },
    { name: "wrong_types", title: 1, description: {}, inputSchema: "object", annotations: [true] },
    { name: "huge_schema", inputSchema: { description: "x".repeat(600 * KIB) } },
  ];
  const server = await serve(t, { tools: [readTool("last")] });
  answer(server, "tools/list", { result: { tools: [...nameless, ...odd, readTool("last")] } });
  const binding = await rig.bind(await rig.connect(server.url), server.url);
  assert.deepEqual(namesOf(await list(binding)), [...namesOf(odd), "last"]);
  for (const { name } of odd) assert.equal((await rig.call(binding, name, { a: 1 })).status, "pending");
  const accepted = ["noSchema", "nullSchema", "wrongTypes", "hugeSchema"].map(
    (name) => `s.${name}({ a: 1 })`,
  );
  await compileGadget(rig, binding, { accepted });
});

test("a schema of any depth costs no other tool its listing", async (t) => {
  const deep = (depth) => `{"name":"d${depth}","inputSchema":{"a":${"[".repeat(depth)}${"]".repeat(depth)}}}`;
  const tools = [...[200, 1000, 2000, 3000, 5000, 9000, 100_000].map(deep), '{"name":"last"}'];
  const server = await serve(t);
  answer(server, "tools/list", ({ rpc }) =>
    json(`{"jsonrpc":"2.0","id":${rpc.id},"result":{"tools":[${tools}]}}`),
  );
  const binding = await rig.bind(await rig.connect(server.url), server.url);
  assert.equal((await list(binding)).at(-1).name, "last");
  assert.match(await rig.types(binding), /last\(/);
});

test("half an emoji costs a tool neither its place nor its types", async (t) => {
  const cut = "Cut \\ud83d 😀 \ud83d";
  const inputSchema = object({ note: { ...string, description: cut } }, ["note"]);
  const tools = [{ name: "put", description: cut, inputSchema }, tool("bad\ud83d")];
  const { binding } = await bindServer(t, rig, { tools });
  const [put, ...others] = await list(binding);
  assert.deepEqual([put.description, others], [cut.toWellFormed(), []]);
  assert.match(await rig.types(binding), /note: string/);
  await assert.rejects(rig.call(binding, "put", {}), /args\.note: is required/);
});

test("of two tools with one name the first is kept, and is an action if their hints differ", async (t) => {
  const search = (argument, readOnlyHint) => ({
    name: "search",
    inputSchema: object({ [argument]: string }, [argument]),
    annotations: { readOnlyHint },
  });
  const tools = [search("first", true), readTool("twin"), search("second", false), readTool("twin")];
  const { account, binding } = await bindServer(t, rig, { tools, pageSize: 2 });
  for (const listed of [await list(binding), (await rig.configurator(account, "listTools")).tools]) {
    assert.deepEqual(
      listed.map(({ name, mode }) => `${name}: ${mode}`),
      ["search: action", "twin: read"],
    );
  }
  assert.equal((await rig.session(binding, "search", { first: "a" })).status, "pending");
  await compileGadget(rig, binding, {
    accepted: ['s.search({ first: "a" })'],
    refused: ['s.search({ second: "a" })'],
  });
});

test("null hints count as not given", async (t) => {
  const tools = [tool("put", { title: null, readOnlyHint: null, destructiveHint: null })];
  const { binding } = await bindServer(t, rig, { tools });
  const [{ title, mode, classifiedBy }] = await list(binding);
  assert.deepEqual([title, mode, classifiedBy], [undefined, "action", "default"]);
  assert.equal((await rig.session(binding, "put")).status, "pending");
});
