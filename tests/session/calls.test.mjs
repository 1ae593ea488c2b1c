// What a Gadget can call, and what the host is told first.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { sampleTools } from "../../harness/index.mjs";
import {
  answer,
  bindServer,
  echoed,
  holdCalls,
  MIB,
  namesOf,
  readTool,
  refusing,
  rigForFile,
  times,
  until,
} from "../support/fixtures.mjs";

const rig = await rigForFile({ scripts: join(import.meta.dirname, "../support/workerd/host-calls.mjs") });

test("a read is observed once, with its tool and arguments", async (t) => {
  const { read, observations } = await bindServer(t, rig);
  await read({ id: "needle" });
  const [{ description }, ...others] = observations();
  assert.equal(description.title, "Test server: get_item");
  assert.match(description.description, /needle/);
  assert.deepEqual(others, []);
});

test("a read is not sent until the host has authorised it", async (t) => {
  const { server, read } = await bindServer(t, rig);
  const hold = await rig.hold("observations");
  t.after(hold.release);
  const result = read();
  await hold.reached();
  await sleep(200);
  assert.deepEqual(server.calls(), []);
  await hold.release();
  assert.equal((await result).status, "ok");
});

test("a disconnect stops a read that is waiting for the host", async (t) => {
  const { server, account, read } = await bindServer(t, rig);
  const hold = await rig.hold("observations");
  t.after(hold.release);
  const refused = assert.rejects(read(), /connect/i);
  await hold.reached();
  await sleep(200);
  await rig.disconnect(account);
  await hold.release();
  await refused;
  assert.deepEqual(server.calls(), []);
});

test("when the host refuses to observe, nothing is sent and nothing is returned", async (t) => {
  const { server, binding, read, queue } = await bindServer(t, rig);
  const [applied, failed] = [await queue(), await queue()];
  await rig.approve(binding, applied);
  answer(server, "tools/call", { error: { code: -32603, message: "private detail" } });
  await assert.rejects(
    rig.approve(binding, failed),
    /code -32603: "private detail"\. It may or may not have taken effect/,
  );

  await refusing(rig, "observations", async () => {
    await assert.rejects(read(), /host refuses/);
    await assert.rejects(rig.session(binding, "listTools"), /host refuses/);
    await assert.rejects(rig.result(binding, applied), /host refuses/);
    const failure = await rig.result(binding, failed).catch((error) => error);
    assert.doesNotMatch(failure.message, /private detail/);
  });
  assert.deepEqual(server.calls("get_item"), []);
});

test("each tool has a method, unless its name is reserved, taken twice or no identifier", async (t) => {
  const withMethod = { list_issues: "listIssues", "Get-URL.v2": "getURLV2", ["__proto__"]: "proto" };
  const without = ["then", "call_tool", "2fa", "a_b", "a-b", "!!"];
  const { binding } = await bindServer(t, rig, {
    tools: [...Object.keys(withMethod), ...without].map(readTool),
  });
  for (const [name, method] of Object.entries(withMethod)) {
    assert.deepEqual(echoed(await rig.session(binding, method)), { tool: name, args: {} });
  }
  for (const name of without) assert.equal(echoed(await rig.session(binding, "callTool", name)).tool, name);
  await assert.rejects(rig.session(binding, "aB"), /Unknown tool/);
});

test("a session exposes none of the binding's own methods", async (t) => {
  const { server, binding, queue } = await bindServer(t, rig);
  const id = await queue();
  for (const method of ["applyAction", "rejectAction", "startSession", "core", "queue"]) {
    await assert.rejects(rig.session(binding, method, id), /Unknown tool/, method);
  }
  assert.deepEqual(server.calls(), []);
});

test("listTools lists, finds by name, and searches", async (t) => {
  const tools = sampleTools(60);
  const { binding } = await bindServer(t, rig, { tools });
  const list = (...options) => rig.session(binding, "listTools", ...options);
  assert.deepEqual((await list())[0].inputSchema, tools[0].inputSchema);

  const [found] = await list({ name: "create_item" });
  assert.deepEqual([found.name, found.mode], ["create_item", "action"]);
  assert.match(found.declaration, /title: string/);
  assert.deepEqual(await list({ name: "missing" }), []);

  assert.deepEqual(namesOf(await list({ search: "createItem" })), ["create_item"]);
  assert.deepEqual(namesOf(await list({ search: "new item" })).slice(0, 1), ["create_item"]);
  const matches = await list({ search: "record" });
  assert.equal(matches.length, 20);
  assert.ok(matches.every((match) => !("inputSchema" in match)));
});

test("a bad call is refused unsent, with its cause", async (t) => {
  const { server, binding, actions } = await bindServer(t, rig);
  for (const [method, args, cause] of [
    ["callTool", ["no_such_tool"], /no_such_tool/],
    ["callTool", [], /name/i],
    ["callTool", [""], /name/i],
    ["callTool", [42], /name/i],
    ["callTool", ["x".repeat(513)], /512/],
    ["callTool", ["get_item", ["1"]], /object/i],
    ["getItem", ["1"], /object/i],
    ["getItem", [{ id: "x".repeat(4 * MIB) }], /4 MiB/],
    ["createItem", [{}], /title/],
    ["createItem", [{ title: 7 }], /title/],
    ["listTools", [{}], /search.*name|name.*search/],
    ["listTools", [{ name: "a", search: "b" }], /search.*name|name.*search/],
    ["listTools", [{ search: " _- " }], /search/i],
    ["listTools", [{ search: "x".repeat(201) }], /200/],
    ["getActionResult", [1.5], /integer|whole number/i],
    ["getActionResult", ["1"], /integer|number/i],
    ["getActionResult", [99], /99/],
  ]) {
    await assert.rejects(
      rig.session(binding, method, ...args),
      cause,
      `${method} ${JSON.stringify(args).slice(0, 60)}`,
    );
  }
  assert.deepEqual([server.calls(), actions()], [[], []]);
});

for (const [kind, cause] of Object.entries({
  cycle: /JSON/,
  map: /object|JSON/,
  deep: /deep|nest/i,
})) {
  test(`arguments that JSON cannot carry (${kind}) are refused, and the binding lives on`, async (t) => {
    const { server, binding, read } = await bindServer(t, rig);
    for (const tool of ["get_item", "create_item"]) {
      await assert.rejects(rig.run("callWithOddArguments", binding, tool, kind), cause, tool);
    }
    assert.deepEqual(server.calls(), []);
    assert.equal((await read()).status, "ok");
  });
}

test("the 257th call in flight is refused, and the others finish", async (t) => {
  const { server, read } = await bindServer(t, rig);
  await read();
  server.log.length = 0;
  const release = holdCalls(server);
  const waiting = Promise.all(times(256, () => read()));
  await until(() => server.calls().length === 256, "the server holds every call");
  await assert.rejects(read(), /256/);
  release();
  assert.ok((await waiting).every(({ status }) => status === "ok"));
  assert.equal((await read()).status, "ok");
});
