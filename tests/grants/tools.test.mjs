// Grants of all tools or named tools, and which tools count as reads.
import assert from "node:assert/strict";
import { test } from "node:test";
import { sampleTools } from "../../harness/index.mjs";
import { bindServer, namesOf, readTool, rigForFile, tool } from "../support/fixtures.mjs";

const rig = await rigForFile();
const listed = async (binding, ...options) => namesOf(await rig.session(binding, "listTools", ...options));

test("a grant of named tools reaches those and shows no other", async (t) => {
  const fragment = "#tool=get_item&tool=update_record_3";
  const { server, binding, read, actions } = await bindServer(t, rig, { tools: sampleTools(4), fragment });
  assert.equal((await rig.describe(binding)).url, server.url + fragment);
  assert.equal((await read()).status, "ok");

  await assert.rejects(rig.call(binding, "get_record_2", { project: "p" }), /grant/i);
  await assert.rejects(rig.call(binding, "create_item", { title: "A" }), /grant/i);
  await assert.rejects(
    rig.session(binding, "createItem", { title: "A" }),
    /not granted: this binding covers only/,
  );
  assert.deepEqual(namesOf(server.calls()), ["get_item"]);
  assert.deepEqual(actions(), []);

  assert.deepEqual(await listed(binding), ["get_item", "update_record_3"]);
  assert.deepEqual(await listed(binding, { search: "record" }), ["update_record_3"]);
  assert.doesNotMatch(await rig.types(binding), /create_?item|get_?record/i);
});

test("a refusal does not tell whether a tool outside the grant exists", async (t) => {
  const { binding } = await bindServer(t, rig, { fragment: "#tool=get_item" });
  const refusal = (name) => rig.call(binding, name).catch(({ message }) => message.replaceAll(name, "NAME"));
  assert.equal(await refusal("create_item"), await refusal("create_itex"));
  assert.deepEqual(await listed(binding, { name: "create_item" }), []);
});

test("two bindings of one account each keep their own grant", async (t) => {
  const { server, account, binding: whole } = await bindServer(t, rig);
  const narrow = await rig.bind(account, `${server.url}#tool=create_item`);
  assert.deepEqual(await listed(narrow), ["create_item"]);
  assert.deepEqual(await listed(whole), ["get_item", "create_item"]);
  await assert.rejects(rig.session(narrow, "getItem", { id: "1" }), /not granted: this binding covers only/);
});

for (const fragment of ["#tool=", "#tool=+&tool=", "#tools=get_item", "#tools=x&tool=get_item"]) {
  test(`${fragment} grants nothing, and neither does the URL that describes it`, async (t) => {
    const { server, account, binding, read } = await bindServer(t, rig, { fragment });
    await assert.rejects(read(), /grant/i);
    const copy = await rig.bind(account, (await rig.describe(binding)).url);
    assert.deepEqual([await listed(binding), await listed(copy)], [[], []]);
    assert.deepEqual(server.calls(), []);
  });
}

test("tool names in a grant are form-encoded and trimmed", async (t) => {
  const tools = [readTool("a b&c"), readTool("other")];
  const { server, binding } = await bindServer(t, rig, { tools, fragment: "#tool=%20a%20b%26c%20" });
  assert.equal((await rig.describe(binding)).url, `${server.url}#tool=a+b%26c`);
  assert.deepEqual(await listed(binding), ["a b&c"]);
});

test("a URL that is not a clear grant on this account is refused", async (t) => {
  const { server, account } = await bindServer(t, rig);
  for (const [suffix, cause] of [
    ["/", /endpoint|address|server/i],
    ["?team=a", /endpoint|address|server/i],
    ["#tool=missing", /missing/],
    ["#tol=get_item", /tol/],
    ["#server=shop", /server/],
    [`#${"tool=get_item&".repeat(201)}`, /200/],
  ]) {
    await assert.rejects(rig.bind(account, server.url + suffix), cause, suffix);
  }
});

test("a tool is a read only if readOnlyHint is exactly true", async (t) => {
  const hints = [true, false, "true", 1, null, undefined];
  const tools = [
    ...hints.map((readOnlyHint, n) => tool(`t${n}`, { readOnlyHint })),
    tool("bare"),
    tool("odd", "readOnlyHint"),
  ];
  const { server, binding } = await bindServer(t, rig, { tools });
  const [first, ...rest] = await rig.session(binding, "listTools");
  assert.deepEqual([first.mode, first.classifiedBy], ["read", "server-annotation"]);
  assert.deepEqual(
    rest.map(({ mode }) => mode),
    Array(7).fill("action"),
  );
  assert.equal(rest.find(({ name }) => name === "bare").classifiedBy, "default");

  for (const { name } of rest) assert.equal((await rig.call(binding, name)).status, "pending", name);
  assert.deepEqual(server.calls(), []);
});

test("a server that a user names can never make its writes auto-approvable", async (t) => {
  const tools = [tool("set_title", { destructiveHint: false, idempotentHint: true })];
  const { server, binding, actions } = await bindServer(t, rig, { tools });
  assert.deepEqual(await rig.gatekeeper(binding, "getAutoApprovableActions"), []);
  await rig.reject(binding, (await rig.call(binding, "set_title")).actionId);
  await rig.autoApprove(binding, actions()[0].description.actionKind.tag);
  await rig.call(binding, "set_title");
  await rig.rulesIdle();
  assert.deepEqual(
    actions().map(({ description }) => description.autoApprovable),
    [false, false],
  );
  assert.deepEqual(server.calls(), []);
});

test("a portal's own tools are in no grant, even when a user names the portal", async (t) => {
  const { server, binding } = await bindServer(t, rig, { portal: { shop: sampleTools() } });
  assert.deepEqual(await listed(binding), ["shop_get_item", "shop_create_item"]);
  await assert.rejects(rig.call(binding, "portal_list_servers"), {
    message: 'Unknown tool "portal_list_servers": the server lists no such tool, or it is not granted.',
  });
  assert.deepEqual(server.calls(), []);
});
