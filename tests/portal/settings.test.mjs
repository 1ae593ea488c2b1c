// Settings as administrators type them, and the trust that one of them gives.
import assert from "node:assert/strict";
import { test } from "node:test";
import { namesOf, tool, until } from "../support/fixtures.mjs";
import { bindShop, deploy, SHOP } from "../support/portal.mjs";

const logged = (rig, name) =>
  until(
    () => rig.logs.some(({ message }) => message.includes("settings.invalid") && message.includes(name)),
    name,
  );

test("spaces, letter case and TOML booleans are understood", async (t) => {
  const { portal, rig } = await deploy(t);
  const [{ title }] = await rig.vendor("getSupportedResources");
  assert.equal(title, `MCP Server Portal (${new URL(portal.url).host})`);
  await rig.restart({
    vars: {
      MCP_PORTAL_URL: ` ${portal.url}#servers\n`,
      MCP_PORTAL_NAME: " Acme tools ",
      MCP_PORTAL_AUTH: " Token ",
      MCP_PORTAL_TOKEN: "a-token\n",
      MCP_PORTAL_TRUST_ANNOTATIONS: " TRUE ",
      MCP_ALLOW_INSECURE: true,
      BASE_URL: ` ${rig.baseUrl}/ `,
    },
  });
  const [resource] = await rig.vendor("getSupportedResources");
  assert.deepEqual([resource.title, resource.urlPattern], ["Acme tools", `${new URL(portal.url).origin}/*`]);
  const { binding } = await bindShop(rig, portal);
  const { title: label, url, suggestedBindingName } = await rig.describe(binding);
  assert.deepEqual(
    [label, url, suggestedBindingName],
    ["Acme tools / shop", `${portal.url}#server=shop`, "MCP_PORTAL_SHOP"],
  );
  assert.equal(portal.log.at(-1).headers.authorization, "Bearer a-token");
  assert.equal((await rig.gatekeeper(binding, "getAutoApprovableActions")).length, 1);
});

test("a wrong setting fails closed, and is named in the log and on the connect page", async (t) => {
  const { portal, rig } = await deploy(t);
  const { binding } = await bindShop(rig, portal);
  portal.log.length = 0;
  const right = { MCP_PORTAL_URL: portal.url, MCP_ALLOW_INSECURE: "true" };
  const token = { MCP_PORTAL_AUTH: "token" };
  for (const [name, vars] of [
    ["MCP_PORTAL_AUTH", { MCP_PORTAL_AUTH: "tokn" }],
    ["MCP_PORTAL_TOKEN", { ...token, MCP_PORTAL_TOKEN: " " }],
    ["MCP_PORTAL_TOKEN", { ...token, MCP_PORTAL_TOKEN: "hunter2\nhunter2" }],
    ["MCP_PORTAL_ACCESS_CLIENT_ID", { ...token, MCP_PORTAL_ACCESS_CLIENT_SECRET: "hunter2" }],
    ["MCP_PORTAL_CLIENT_ID", { MCP_PORTAL_CLIENT_SECRET: "hunter2" }],
    ["MCP_PORTAL_TRUST_ANNOTATIONS", { MCP_PORTAL_TRUST_ANNOTATIONS: "ture" }],
    ["MCP_PORTAL_SHARED", { MCP_PORTAL_SHARED: "true" }],
    ["MCP_ALLOW_INSECURE", { MCP_ALLOW_INSECURE: "yes" }],
    ["MCP_PORTAL_URL", { MCP_ALLOW_INSECURE: false }],
    ["MCP_PORTAL_URL", { MCP_PORTAL_URL: portal.url.replace("//", "//admin:hunter2@") }],
  ]) {
    await rig.restart({ vars: { ...right, ...vars } });
    rig.logs.length = 0;
    await assert.rejects(
      rig.connect(),
      ({ page }) => page.html.includes(name) && !/hunter2/.test(page.html),
      name,
    );
    await assert.rejects(rig.call(binding, "shop_get_item"), new RegExp(name));
    await assert.rejects(rig.session(binding, "shopGetItem"), new RegExp(name));
    await logged(rig, name);
    assert.doesNotMatch(JSON.stringify(rig.logs), /hunter2/);
    for (const key in vars) if (!(key in right)) right[key] = undefined;
  }
  assert.deepEqual(portal.log, []);
  await rig.restart({ vars: right });
  assert.equal((await rig.call(binding, "shop_get_item")).status, "ok");
});

test("a wrong setting that both Workers have is logged when the host looks at the connector", async (t) => {
  const { rig } = await deploy(t);
  await rig.restart({ vars: { BASE_URL: `${rig.baseUrl}?x`, MCP_CLIENT_METADATA_URL: "not a URL" } });
  await rig.vendor("getSupportedResources");
  await logged(rig, "BASE_URL");
  await logged(rig, "MCP_CLIENT_METADATA_URL");
  await assert.rejects(rig.connectLink(), /BASE_URL/);
});

test("hidden servers leave the picker and cannot be bound, while their bindings go on", async (t) => {
  const servers = { shop: SHOP, shops: SHOP, wiki: SHOP, hr_data: SHOP };
  const { portal, rig } = await deploy(t, {}, { portal: servers });
  const { account, read } = await bindShop(rig, portal);
  for (const hidden of [
    " shop , wiki,hr_data,",
    ["shop", "wiki", "hr_data"],
    '["shop", "wiki"] hr_data',
    "“Shop”, `WIKI`, ‘HR_data’",
    "\u200bsh\u200bop, wiki\u200bhr_data\ufeff",
  ]) {
    await rig.restart({ vars: { MCP_PORTAL_HIDDEN_SERVER_IDS: hidden } });
    assert.deepEqual(namesOf(await rig.configurator(account, "listServers")), ["shops"]);
    for (const id of ["shop", "+wiki+", "hr_data", "hr"]) {
      await assert.rejects(rig.bind(account, `${portal.url}#server=${id}`), /not available/, id);
    }
    await assert.rejects(rig.configurator(account, "listTools", "wiki"), /not available/);
    assert.equal((await read()).status, "ok");
  }
});

test("only a vetted portal's harmless, idempotent actions run by rule, and only while it is vetted", async (t) => {
  const others = [
    tool("erase", { destructiveHint: true, idempotentHint: true }),
    tool("append", { destructiveHint: false }),
    tool("vague", { idempotentHint: true }),
    tool("quoted", { destructiveHint: "false", idempotentHint: "true" }),
  ];
  const { portal, rig } = await deploy(t, {}, { portal: { shop: [...SHOP, ...others] } });
  const { account, binding, queue } = await bindShop(rig, portal);
  const vet = (value) => rig.restart({ vars: { MCP_PORTAL_TRUST_ANNOTATIONS: value } });
  const tagOf = (name) =>
    `${encodeURIComponent(`mcp-portal:${encodeURIComponent(portal.url)}:portal-shop`)}:${name}`;
  const writes = ["set_name", "create_item", ...namesOf(others)].map((name) => `shop_${name}`);

  /** Calls every write, and checks that just the `expected` ones are offered for rules and run by them. */
  async function assertUnattended(expected) {
    const kinds = expected.map((label) => ({ tag: tagOf(label), label }));
    assert.deepEqual(await rig.gatekeeper(binding, "getAutoApprovableActions"), kinds);
    const request = { choice: { server: "shop" }, query: "", version: "" };
    const { listing, verdicts } = await rig.configurator(account, "preview", request);
    assert.deepEqual(namesOf(listing.tools.filter((_, at) => verdicts[at].plain.preApprovable)), expected);
    portal.log.length = 0;
    for (const name of writes) {
      await queue(name);
      await rig.rulesIdle();
      // A write that was left waiting would keep the rules from the next one.
      for (const id of await rig.waiting(binding)) await rig.reject(binding, id);
    }
    assert.deepEqual(namesOf(portal.calls()), expected);
  }

  for (const name of writes) await rig.autoApprove(binding, tagOf(name));
  await assertUnattended([]);
  await vet(true);
  await assertUnattended(["shop_set_name"]);

  const unruled = await bindShop(rig, portal);
  const waiting = await unruled.queue("shop_set_name");
  await vet("False");
  await assertUnattended([]);
  await assert.rejects(rig.approve(unruled.binding, waiting), /not performed.*no longer/);
  assert.deepEqual(portal.calls(), []);
  await rig.approve(unruled.binding, await unruled.queue("shop_set_name"));
  assert.equal(portal.calls("shop_set_name").length, 1);
});
