// MCP_SERVERS and MCP_SERVERS_ONLY: what is offered, what is allowed, and what a mistake does.
import assert from "node:assert/strict";
import { test } from "node:test";
import { pageText } from "../../harness/index.mjs";
import { serve } from "../support/fixtures.mjs";
import { events, listing, ORG_KEY, press, read } from "../support/operator.mjs";

const patterns = (resources) => resources.map(({ urlPattern }) => urlPattern);
const formOf = async (rig) => (await fetch((await rig.connectLink()).url)).text();

test("each entry is a resource and a button, and an account offers only its own", async (t) => {
  const [wiki, other] = [await serve(t), await serve(t)];
  const rig = await listing(t, ["Notion", { url: wiki.url, name: "Team <wiki>", description: "Our pages" }]);
  const resources = await rig.vendor("getSupportedResources");
  assert.deepEqual(patterns(resources), ["https://mcp.notion.com/mcp", wiki.url, "https://*", "http://*"]);
  assert.match(resources[1].description, /^Our pages\. An agent can ask for less .*#access=read/);
  assert.match(
    pageText({ html: await formOf(rig) }),
    /Notion mcp.notion.com Options Team <wiki> Our pages Options/,
  );

  const account = await press(rig, wiki.url);
  assert.equal((await rig.user(account, "describe")).displayName, "Team <wiki>");
  assert.deepEqual(patterns(await rig.user(account, "getSupportedResources")), [
    wiki.url,
    "https://*",
    "http://*",
  ]);
  const binding = await rig.bind(account, wiki.url);
  assert.equal((await rig.describe(binding)).suggestedBindingName, "MCP_TEAM_WIKI");
  assert.deepEqual(await rig.send("mount", account, `${wiki.url}#access=read`, "mounted"), resources[1]);

  const unlisted = await rig.connect(other.url);
  assert.deepEqual(patterns(await rig.user(unlisted, "getSupportedResources")), ["https://*", "http://*"]);
  await assert.rejects(rig.bind(unlisted, `${wiki.url}#access=read`), /an account for Team <wiki> \(http/);
});

test("a list may be JSON text, one object, or ids between commas", async (t) => {
  const rig = await listing(t, undefined);
  const both = ["Notion", "Linear"];
  for (const [typed, titles] of [
    ['["notion", {"id": "linear"}]', both],
    [" notion, “Linear”,", both],
    ['{"id": "notion", "name": "Docs"}', ["Docs"]],
    ["https://a.example/mcp?tools=x,y linear", ["a.example", "Linear"]],
    ["https://a.example/mcp?x=1,https://b.example/mcp", ["a.example", "b.example"]],
    [
      "notion;https://a.example/mcp?x=1;y=2;https://b.example/mcp; linear",
      ["a.example", "Notion", "b.example", "Linear"],
    ],
  ]) {
    await rig.restart({ vars: { MCP_SERVERS: typed } });
    const resources = await rig.vendor("getSupportedResources");
    assert.deepEqual(
      resources.slice(0, -2).map(({ title }) => title),
      titles,
      typed,
    );
  }
});

test("patterns are distinct, fit their own grants first, and hold no secret", async (t) => {
  const [first, second] = ["a1B2c3D4e5F6g7H8i9J0", "z9Y8x7W6v5U4t3S2r1Q0"];
  const urls = [
    "https://a.example/mcp",
    "https://a.example/mcp?set=x+y",
    "https://a.example:8443/v1:beta/(x)",
  ];
  const hidden = [first, second].map((secret) => `https://b.example/s/${secret}/mcp`);
  const rig = await listing(t, [...urls, hidden[0], "$SECOND"], { SECOND: hidden[1] });
  const listed = patterns(await rig.vendor("getSupportedResources")).slice(0, -2);
  assert.equal(new Set(listed).size, 5);
  assert.doesNotMatch(listed.join() + (await formOf(rig)), new RegExp(`${first}|${second}`));
  const { URLPattern } = await import("node:url");
  const fitting = (url) =>
    listed.filter((pattern) => new URLPattern(pattern).test(`${url}#access=read&tool=a`));
  assert.equal(new Set(urls.map((url) => fitting(url)[0]).filter(Boolean)).size, 3);
  assert.equal(fitting("https://b.example/s/***/mcp").length, 2);
});

test("a binding's title shows its grant", async (t) => {
  const server = await serve(t);
  const rig = await listing(t, [{ url: server.url, name: "Shop" }]);
  const account = await press(rig, server.url);
  for (const [fragment, title] of [
    ["", "Shop"],
    ["#tool=get_item", "Shop: get_item"],
    ["#tool=get_item&tool=create_item&ask=all", "Shop: 2 tools, always asks"],
    ["#access=read&arg.id=7", 'Shop: read-only, id = "7"'],
  ]) {
    assert.equal((await rig.describe(await rig.bind(account, server.url + fragment))).title, title);
  }
});

test("removing a server from an allow-list stops its bindings and actions, and putting it back restores them", async (t) => {
  const [server, other] = [await serve(t, { oauth: {} }), await serve(t)];
  const rig = await listing(t, [server.url], { MCP_SERVERS_ONLY: true });
  assert.doesNotMatch(await formOf(rig), /Server URL/);
  for (const url of [other.url, `${server.url}?more`]) await assert.rejects(rig.connect(url), /allows only/);
  const account = await press(rig, server.url);
  const binding = await rig.bind(account, server.url);
  const { actionId } = await rig.call(binding, "create_item", { title: "Milk" });

  for (const MCP_SERVERS_ONLY of ["TRUE", "yes"]) {
    await rig.restart({ vars: { MCP_SERVERS: [other.url], MCP_SERVERS_ONLY } });
    server.log.length = 0;
    await assert.rejects(read(rig, binding), /allows only/);
    await assert.rejects(rig.session(binding, "listTools"), /allows only/);
    await assert.rejects(rig.approve(binding, actionId), /not performed.*allows only/);
    await assert.rejects(rig.bind(account, server.url), /allows only/);
    await assert.rejects(rig.configurator(account, "listTools"), /allows only/);
    await assert.rejects(rig.reconnect(account), /allows only/);
    assert.deepEqual([...server.log, ...other.log], []);
  }

  await rig.restart({ vars: { MCP_SERVERS: [server.url] } });
  assert.equal(await read(rig, binding), "ok");
  await rig.approve(binding, actionId);
  assert.equal(server.calls("create_item").length, 1);
  assert.ok(!rig.callbacks.some(({ method }) => method === "credentialsExpired"));
});

test("a wrong entry is named by its position, stops its own server only, and shows no secret", async (t) => {
  const [good, { url, log }] = [await serve(t), await serve(t)];
  const rig = await listing(t, undefined);
  const bind = async (address) => rig.bind(await rig.connect(address), address);
  const [working, stopped] = [await bind(good.url), await bind(url)];
  log.length = 0;
  for (const [fields, cause] of [
    [{ sharde: true }, /Did you mean shared/],
    [{ shared: "yes" }, /shared must be true or false/],
    [{ client_id: "a", client_secret: ORG_KEY }, /needs its issuer/],
    [{ client_id: "a", shared: true }, /cannot be shared/],
    [{ headers: { Authorization: "Bearer $UNSET" } }, /UNSET is not set/],
    [{ headers: { "X-Key": `${ORG_KEY}\nHost: a` } }, /one line/],
    [{ headers: { Cookie: "sid=${UNSET}" } }, /UNSET is not set/],
    [{ headers: { "X-Key": "${input:key}" } }, /must be written as/],
    [{ headers: { "X-Key": "abc$DEF" } }, /has a \$ in it/],
    [{ id: "notoin" }, /Did you mean notion/],
  ]) {
    await rig.restart({ vars: { MCP_SERVERS: [good.url, { url, ...fields }] } });
    rig.logs.length = 0;
    await assert.rejects(read(rig, stopped), cause);
    await assert.rejects(rig.connect(url), /not available Entry 2/);
    assert.equal(await read(rig, working), "ok");
    await rig.vendor("getSupportedResources");
    const [{ problem }] = await events(rig, "settings.invalid");
    assert.match(problem, /^Entry 2 of MCP_SERVERS/);
    assert.ok(!problem.includes(ORG_KEY));
  }
  await rig.restart({ vars: { MCP_SERVERS: "linear, notion." } });
  rig.logs.length = 0;
  await rig.vendor("getSupportedResources");
  assert.match((await events(rig, "settings.invalid"))[0].problem, /^Entry 2.*Did you mean notion/);
  await rig.restart({ vars: { MCP_SERVERS: [url, { url, shared: true }] } });
  await assert.rejects(read(rig, stopped), /Entry 2.*same url/);
  await rig.restart({ vars: { MCP_SERVERS: `["${good.url}",]` } });
  await assert.rejects(read(rig, working), /MCP_SERVERS is not usable.*line 1, column/);
  assert.deepEqual(log, []);
});

test("an entry with headers and no usable address stops every server that is not listed", async (t) => {
  const [good, { url, log }] = [await serve(t), await serve(t)];
  const headers = { "X-MCP-Readonly": "true" };
  const rig = await listing(t, [good.url, { url, headers }]);
  const bind = async (address) => rig.bind(await press(rig, address), address);
  const [working, stopped] = [await bind(good.url), await bind(url)];
  log.length = 0;
  for (const entry of [
    { URL: url, headers },
    { url: "$UNSET", Headers: headers },
    { mcpServers: { wiki: { url, headers } } },
  ]) {
    await rig.restart({ vars: { MCP_SERVERS: [good.url, entry] } });
    await assert.rejects(read(rig, stopped), /Entry 2.*may be meant for this server/);
    assert.equal(await read(rig, working), "ok");
  }
  assert.deepEqual(log, []);
  await rig.restart({ vars: { MCP_SERVERS: [{ URL: url }] } });
  assert.equal(await read(rig, stopped), "ok");
});
