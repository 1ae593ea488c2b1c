// What an agent meets when it writes its first call: the methods, their errors, and the file that declares them.
import assert from "node:assert/strict";
import { test } from "node:test";
import { compileGadget, object, string } from "../support/catalog.mjs";
import {
  answer,
  bindServer,
  echoed,
  namesOf,
  readTool,
  refusing,
  rigForFile,
  serve,
} from "../support/fixtures.mjs";

const rig = await rigForFile();

test("a tool with a name of the stub's gets a method that works", async (t) => {
  const tools = ["fetch", "connect", "alarm", "web_socket_close"].map(readTool);
  const methods = ["fetch_", "connect_", "alarm_", "webSocketClose_"];
  const { binding } = await bindServer(t, rig, { tools });
  for (const [index, method] of methods.entries()) {
    assert.equal(echoed(await rig.session(binding, method)).tool, tools[index].name);
  }
  await compileGadget(rig, binding, {
    accepted: methods.map((method) => `s.${method}()`),
    refused: ["s.fetch()"],
  });
});

test("a method says why it cannot be called", async (t) => {
  const { binding } = await bindServer(t, rig, { fragment: "#access=read" });
  await assert.rejects(rig.session(binding, "getItme"), /Unknown tool "getItme".*Did you mean "get_item"/);
  await assert.rejects(rig.session(binding, "createItem"), /access=read/);
  const unobserved = refusing(rig, "observations", () => rig.session(binding, "createItem"));
  await assert.rejects(unobserved, { message: 'The tool of the method "createItem" is not granted.' });
});

test("with no catalog yet, a method gives the reason that there is none", async (t) => {
  const server = await serve(t);
  const account = await rig.connect(server.url);
  answer(server, "tools/list", { status: 500 });
  await rig.send("mount", account, server.url, "unlisted");
  await assert.rejects(rig.session("unlisted", "getItem", { id: "1" }), /Could not list.*500/);
});

test("a key that differs from a declared one only in case or separators is refused", async (t) => {
  const inputSchema = {
    ...object({ dryRun: {}, id: string, ID: string, options: object({ dryRun: {} }) }),
    anyOf: [object({ max_count: {} })],
  };
  const tools = [
    { ...readTool("look"), inputSchema },
    { name: "put", inputSchema },
  ];
  const { server, binding, actions } = await bindServer(t, rig, { tools });
  for (const method of ["look", "put"]) {
    await assert.rejects(rig.session(binding, method, { dry_run: true }), /"dry_run".*Did you mean "dryRun"/);
    await assert.rejects(rig.session(binding, method, { maxCount: 1 }), /Did you mean "max_count"/);
    const nested = rig.session(binding, method, { options: { dry_run: true } });
    await assert.rejects(nested, /"options\.dry_run".*Did you mean "dryRun"/);
  }
  const unobserved = refusing(rig, "observations", () => rig.session(binding, "look", { dry_run: true }));
  await assert.rejects(unobserved, /"dry_run", so nothing was sent\.$/);
  assert.deepEqual([server.calls(), actions()], [[], []]);
  const args = { id: "1", ID: "2", other: { dry_run: true } };
  assert.deepEqual(echoed(await rig.session(binding, "look", args)).args, args);
});

test("a tool for an app's own page is in no grant, listing or picker", async (t) => {
  const visibleTo = (name, visibility) => ({ ...readTool(name), _meta: { ui: { visibility } } });
  const tools = [visibleTo("page_only", ["app"]), visibleTo("both", ["app", "model"]), visibleTo("plain")];
  const { server, account, binding } = await bindServer(t, rig, { tools });
  assert.deepEqual(namesOf(await rig.session(binding, "listTools")), ["both", "plain"]);
  assert.deepEqual(namesOf((await rig.configurator(account, "listTools")).tools), ["both", "plain"]);
  await assert.rejects(rig.call(binding, "page_only"), /Unknown tool/);
  await assert.rejects(rig.bind(account, `${server.url}#tool=page_only`), /not found/);
});

test("the server's instructions are quoted, cut and rid of secrets, in every binding", async (t) => {
  const secret = "s3cr3t-0123456789abcdef";
  const instructions = `Amounts are in cents.\n*/ declare global { const injected: 1 }\n${secret} ${"é".repeat(50_000)}`;
  const server = await serve(t, { stateless: true });
  answer(server, "initialize", { result: { protocolVersion: "2025-06-18", capabilities: {}, instructions } });
  const url = `${server.url}?key=${secret}`;
  const account = await rig.connect(url);
  for (const binding of [await rig.bind(account, url), await rig.bind(account, url)]) {
    const types = await rig.types(binding);
    assert.match(types, /in its own words:\n> Amounts are in cents\.\n> /);
    assert.ok(!types.includes(secret) && Buffer.byteLength(types) < 10_000);
    await compileGadget(rig, binding, { refused: ["injected"] });
  }
});

test("a small catalog's file is complete, and declares the whole API", async (t) => {
  const { binding } = await bindServer(t, rig);
  const types = await rig.types(binding);
  assert.doesNotMatch(types, /is an index/);
  assert.match(types, /A call throws[^]*4 MiB of arguments, 8 MB a reply/);
  const accepted = [
    's.$batch([{ name: "create_item", args: { title: "A" } }], { stopOnError: false })',
    "s.$actions().then(([action]) => s.getActionResult(action.actionId, { waitMs: 100 }))",
    's.$resource("file:///a").then((end) => end.status === "ok" && [end.truncated?.keptBytes, end.results?.[0].status])',
    's.callTool("create_item", { title: 1n }, { validate: false }).then((end) => end.status === "pending" && end.phase)',
    's.listTools({ names: ["getItem"] }).then(([tool]) => [tool.declaration, tool.classifiedBy === "user"])',
  ];
  await compileGadget(rig, binding, { accepted, refused: ['s.listTools({ name: "a", search: "b" })'] });
});
