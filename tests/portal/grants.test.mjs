// Every grant is for one upstream server, found from the portal's directory and its tools' prefixes.
import assert from "node:assert/strict";
import { after, beforeEach, test } from "node:test";
import { startServer } from "../../harness/index.mjs";
import { answer, bindServer, namesOf, readTool, rigForFile, times } from "../support/fixtures.mjs";

const NAMES =
  "portal_list_servers portal_toggle_servers shop_get shop_put shops_get wiki_get shop shop_ _shop";
const portal = await startServer();
after(() => portal.stop());
const rig = await rigForFile({ worker: "portal", vars: { MCP_PORTAL_URL: portal.url } });

let account;
beforeEach(async () => {
  Object.assign(portal.options, { tools: NAMES.split(" ").map(readTool), pageSize: 50 });
  directory("Available MCP Servers:\n- The shop (shop): enabled\n- Empty (empty): enabled");
  account = await rig.connect();
  portal.log.length = 0;
});

function directory(text, more) {
  const result = { content: [{ type: "text", text }], ...more };
  answer(portal, "tools/call", ({ rpc }) =>
    rpc.params.name === "portal_list_servers" ? { result } : undefined,
  );
}
const bind = (fragment) => rig.bind(account, portal.url + fragment);
const granted = async (fragment) => namesOf(await rig.session(await bind(fragment), "listTools"));
const servers = async () =>
  (await rig.configurator(account, "listServers")).map(
    ({ id, name, enabled }) => `${id}: ${name}${enabled ? "" : " (off)"}`,
  );

test("a grant reaches its own server's tools, and nothing else is even sent", async () => {
  const binding = await bind("#server=shop");
  assert.match((await rig.describe(binding)).title, / \/ The shop$/);
  assert.deepEqual(namesOf(await rig.session(binding, "listTools")), ["shop_get", "shop_put"]);
  assert.deepEqual(namesOf((await rig.configurator(account, "listTools", "shop")).tools), [
    "shop_get",
    "shop_put",
  ]);
  assert.doesNotMatch(await rig.types(binding), /wiki|shops_|toggle/);
  portal.log.length = 0;
  for (const name of NAMES.split(" ").filter((other) => !/^shop_./.test(other))) {
    await assert.rejects(rig.call(binding, name), /not granted/, name);
    assert.deepEqual(await rig.session(binding, "listTools", { name }), []);
  }
  assert.deepEqual(await rig.session(binding, "listTools", { search: "wiki" }), []);
  assert.deepEqual(portal.log, []);
});

test("a fragment grants no more than it clearly says", async () => {
  for (const [fragment, names] of [
    ["#server=+shop+&server=wiki", ["shop_get", "shop_put"]],
    ["#tool=shop_get&server=shop", ["shop_get"]],
    ["#server=shop&tool=", []],
    ["#server=shop&tool=+&tool=", []],
    ["#server=shop&tools=shop_get", []],
    ["#server=shop&tools=x&tool=shop_get", []],
    ["#server=empty", []],
    ["#server=wiki", ["wiki_get"]],
  ]) {
    assert.deepEqual(await granted(fragment), names, fragment);
  }
});

test("a URL that is no grant of one server is refused without asking the portal", async () => {
  for (const [suffix, cause] of [
    ["", /exactly one/],
    ["#server=", /exactly one/],
    ["#server=+&server=shop", /exactly one/],
    ["#tool=shop_get", /exactly one/],
    ["#server=portal", /not available/],
    [`#server=${"x".repeat(513)}`, /not available/],
    ["#server=shop&tool=wiki_get", /wiki_get.*cannot be granted/],
    ["#server=shop&tool=portal_toggle_servers", /cannot be granted/],
    [`#server=shop&tool=shop_${"x".repeat(508)}`, /cannot be granted/],
    [`#server=shop${"&tool=shop_get".repeat(201)}`, /200/],
    ["#server=shop&tol=shop_get", /tol/],
    ["/#server=shop", /not the endpoint/],
    ["?codemode=off#server=shop", /not the endpoint/],
  ]) {
    await assert.rejects(bind(suffix), cause, suffix.slice(0, 50));
  }
  await assert.rejects(rig.bind(account, "https://portal.example/mcp#server=shop"), /not the endpoint/);
  assert.deepEqual(portal.log, []);
});

test("a server or a named tool that the portal does not have is refused", async () => {
  for (const fragment of [
    "#server=absent",
    "#server=Shop",
    "#server=shop_get",
    "#server=shop&tool=shop_absent",
  ]) {
    await assert.rejects(bind(fragment), /not found/, fragment);
  }
});

test("a tool that has just appeared can be named, though the picker's listing lacks it", async () => {
  await servers();
  portal.options.tools.push(readTool("shop_new"));
  assert.deepEqual(await granted("#server=shop&tool=shop_new"), ["shop_new"]);
});

test("the picker, binding and the first call share one listing", async () => {
  await servers();
  await rig.configurator(account, "listTools", "shop");
  await rig.session(await bind("#server=shop"), "shopGet");
  assert.equal(portal.log.filter(({ rpc }) => rpc.method === "tools/list").length, 1);
});

test("the directory is read as text or as structured content", async () => {
  const byPrefix = ["shop: Shop", "shops: shops", "wiki: wiki"];
  for (const [text, structuredContent, expected] of [
    [
      "Servers\n * Shop (EU) (shop) : ✓\n• Wiki (wiki): Disabled\n- Old (old): ✗\n- Again (shop): ✘\n- Us (portal): on",
      undefined,
      ["shop: Shop (EU)", "wiki: Wiki (off)", "old: Old (off)"],
    ],
    ["1. One (a): on\n2) Two (b): on\n+ Three (c): on", undefined, ["a: One", "b: Two", "c: Three"]],
    ["AVAILABLE MCP SERVERS:", undefined, []],
    [
      "- Text (text): on",
      [
        { id: "a", name: "A", enabled: false },
        { id: "b", enabled: 0 },
      ],
      ["a: A (off)", "b: b"],
    ],
    ["", { servers: [{ id: "a" }] }, ["a: a"]],
    ["- Text (text): on", [{ id: "a" }, { id: " " }], ["text: Text"]],
    ["Nothing useful", [{ id: "shop", name: "Shop" }, {}], byPrefix],
    ["- Shop (shop): on\n2. Wiki", undefined, byPrefix],
  ]) {
    directory(text, { structuredContent });
    assert.deepEqual(await servers(), expected, text);
  }
});

test("without its directory, a portal's servers are told from its tools", async () => {
  directory("- Ghost (ghost): enabled", { isError: true });
  assert.deepEqual(await servers(), ["shop: shop", "shops: shops", "wiki: wiki"]);
  assert.deepEqual(await granted("#server=wiki"), ["wiki_get"]);
  await assert.rejects(bind("#server=ghost"), /not found/);
});

test("a listing that is cut short neither passes for all servers nor finds a tool past its end", async () => {
  directory("Nothing useful");
  portal.options.tools.push(...times(50, (n) => readTool(`shop_${n}`)));
  portal.options.pageSize = 1;
  await assert.rejects(servers(), /too many tools/);
  await assert.rejects(bind("#server=shop&tool=shop_49"), /not found.*as far as/);
});

test("an endpoint that is no portal is explained", async () => {
  Object.assign(portal.options, { tools: [readTool("shop_get")], override: undefined });
  await assert.rejects(servers(), /not an MCP portal.*MCP_PORTAL_URL/);
  await assert.rejects(bind("#server=shop"), /not an MCP portal/);
});

for (const standIn of ["portal_codemode_execute", "portal_execute"]) {
  test(`a portal that hides its tools behind ${standIn} is explained`, async () => {
    portal.options.tools = ["portal_list_servers", standIn].map(readTool);
    await assert.rejects(servers(), /Code Mode.*codemode=off/);
    await assert.rejects(bind("#server=shop"), /Code Mode/);
  });
}

test("the other Worker refuses server=, and bars portal_ tools wherever a portal may be", async (t) => {
  const generic = await rigForFile();
  const tools = [readTool("portal_open"), ...times(50, (n) => readTool(`t${n}`))];
  const whole = await bindServer(t, generic, { tools });
  assert.equal((await generic.call(whole.binding, "portal_open")).status, "ok");
  for (const fragment of ["#server=", "#server=t", "#server=t&tool=t1"]) {
    await assert.rejects(generic.bind(whole.account, whole.server.url + fragment), /server=/);
  }

  const cut = await bindServer(t, generic, { tools, pageSize: 1 });
  await assert.rejects(generic.call(cut.binding, "portal_open"), /not granted/);
  await assert.rejects(generic.bind(cut.account, `${cut.server.url}#tool=portal_open`), /widen access/);
  await assert.rejects(generic.bind(cut.account, `${cut.server.url}#tool=t49`), /not found/);
});
