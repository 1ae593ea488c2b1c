// How the portal Worker signs in, and what happens when an administrator changes that or the portal.
import assert from "node:assert/strict";
import { test } from "node:test";
import { inputsOf, pageText, visit } from "../../harness/index.mjs";
import { json, on, requestsTo } from "../support/wire.mjs";
import { bindShop, deploy, servePortal, valuesOf } from "../support/portal.mjs";

const TOKEN = { MCP_PORTAL_AUTH: "token", MCP_PORTAL_TOKEN: "first-portal-token" };
const CLIENT = { MCP_PORTAL_CLIENT_ID: "our-client", MCP_PORTAL_CLIENT_SECRET: "our-client-secret" };

/** Makes the portal's issuer know `CLIENT`, as if an administrator had registered it. */
function preRegister(portal, rig) {
  const body = JSON.stringify({ redirect_uris: [`${rig.baseUrl}/oauth`] });
  const { client_id } = portal.oauth.answer({ path: "/register", body }).body;
  portal.options.override = (request) => {
    if (request.path === "/authorize") {
      assert.equal(request.query.client_id, CLIENT.MCP_PORTAL_CLIENT_ID);
      return portal.oauth.answer({ ...request, query: { ...request.query, client_id } });
    }
    if (request.path === "/token") {
      return portal.oauth.answer({ ...request, body: `${request.body}&client_id=${client_id}` });
    }
    if (request.path !== "/.well-known/oauth-authorization-server") return undefined;
    const reply = portal.oauth.answer(request);
    reply.body.token_endpoint_auth_methods_supported = ["client_secret_basic"];
    return reply;
  };
}

test("oauth is the default, and connecting shows no form", async (t) => {
  const { portal, rig } = await deploy(t, { MCP_PORTAL_TOKEN: "unused-token" }, { oauth: {} });
  const { url } = await rig.connectLink();
  const first = await fetch(url, { redirect: "manual" });
  assert.equal(new URL(first.headers.get("location")).pathname, "/authorize");

  const { read } = await bindShop(rig, portal);
  assert.equal((await read()).status, "ok");
  assert.doesNotMatch(JSON.stringify(portal.log), /unused-token/);
});

test("a pre-registered client is used instead of registering, and its secret stays with its issuer", async (t) => {
  const { portal, rig } = await deploy(t, CLIENT, { oauth: {} });
  preRegister(portal, rig);
  const { account, read } = await bindShop(rig, portal);
  assert.equal((await read()).status, "ok");
  assert.deepEqual(requestsTo(portal, "/register"), []);
  const basic = `Basic ${btoa("our-client:our-client-secret")}`;
  assert.deepEqual(valuesOf("authorization", requestsTo(portal, "/token")), [basic]);

  const other = await servePortal(t, { oauth: {} });
  preRegister(other, rig);
  await rig.restart({ vars: { MCP_PORTAL_URL: other.url } });
  await assert.rejects(rig.reconnect(account), /secret.*not sent/);
  assert.deepEqual(requestsTo(other, "/token"), []);
});

test("token sends the configured token, and a new one takes over in a new session", async (t) => {
  const { portal, rig } = await deploy(t, TOKEN);
  const { read } = await bindShop(rig, portal);
  assert.deepEqual(inputsOf(rig.page.html), []);
  await read();
  const before = portal.log.splice(0);
  assert.deepEqual(valuesOf("authorization", before), ["Bearer first-portal-token"]);

  await rig.restart({ vars: { MCP_PORTAL_TOKEN: " Bearer second-portal-token\n" } });
  assert.equal((await read()).status, "ok");
  assert.deepEqual(valuesOf("authorization", portal.log), ["Bearer second-portal-token"]);
  assert.ok(!valuesOf("mcp-session-id", portal.log).includes(before.at(-1).headers["mcp-session-id"]));
});

test("an Access service token goes in its two headers, alone or beside a token", async (t) => {
  const { portal, rig } = await deploy(t, {
    MCP_PORTAL_AUTH: "token",
    MCP_PORTAL_ACCESS_CLIENT_ID: "CF-Access-Client-Id: service.access",
    MCP_PORTAL_ACCESS_CLIENT_SECRET: " service-secret ",
  });
  const sent = (requests) =>
    ["cf-access-client-id", "cf-access-client-secret", "authorization"].flatMap((name) =>
      valuesOf(name, requests),
    );
  const { read } = await bindShop(rig, portal);
  await read();
  assert.deepEqual(sent(portal.log.splice(0)), ["service.access", "service-secret", undefined]);

  await rig.restart({ vars: TOKEN });
  await read();
  assert.deepEqual(sent(portal.log), ["service.access", "service-secret", "Bearer first-portal-token"]);

  portal.options.override = ({ headers }) => ({ status: 403, body: JSON.stringify(headers) });
  const errors = [await read().catch(String), await rig.connect().catch(String)];
  assert.match(errors[1], /administrator/);
  assert.doesNotMatch(JSON.stringify([errors, rig.logs]), /service-secret|first-portal-token/);
});

test("none sends no credential, and never falls back to signing in", async (t) => {
  const { portal, rig } = await deploy(t, { ...TOKEN, MCP_PORTAL_AUTH: "none" });
  assert.equal((await (await bindShop(rig, portal)).read()).status, "ok");
  assert.deepEqual(valuesOf("authorization", portal.log), [undefined]);

  const guarded = await servePortal(t, { oauth: {} });
  await rig.restart({ vars: { MCP_PORTAL_URL: guarded.url } });
  await assert.rejects(rig.connect(), /MCP_PORTAL_AUTH is none/);
  assert.equal(requestsTo(guarded, "/mcp").length, guarded.log.length);
});

for (const [from, to] of [
  ["none", "token"],
  ["token", "none"],
  ["oauth", "token"],
]) {
  test(`an account made for ${from} sends nothing under ${to} until it is reconnected`, async (t) => {
    const oauth = from === "oauth" ? {} : undefined;
    const { portal, rig } = await deploy(t, { ...TOKEN, MCP_PORTAL_AUTH: from }, { oauth });
    const { account, read } = await bindShop(rig, portal);
    await rig.restart({ vars: { MCP_PORTAL_AUTH: to } });
    portal.log.length = 0;
    await assert.rejects(read(), /reconnect/i);
    await assert.rejects(rig.bind(account, `${portal.url}#server=shop`), /reconnect/i);
    assert.deepEqual(portal.log, []);

    portal.oauth?.accessTokens.add(TOKEN.MCP_PORTAL_TOKEN);
    await rig.reconnect(account);
    assert.equal((await read()).status, "ok");
  });
}

for (const mode of ["oauth", "token", "none"]) {
  test(`with ${mode}, repointing stops old bindings and their actions, and no credential crosses`, async (t) => {
    const options = { oauth: mode === "oauth" ? {} : undefined };
    const { portal, rig } = await deploy(t, { ...TOKEN, MCP_PORTAL_AUTH: mode }, options);
    const { account, binding, read, queue } = await bindShop(rig, portal);
    const actionId = await queue();
    const before = portal.log.splice(0);
    const oldSecrets = ["authorization", "mcp-session-id"].flatMap((name) => valuesOf(name, before));

    const next = await servePortal(t, options);
    await rig.restart({ vars: { MCP_PORTAL_URL: next.url, MCP_PORTAL_TOKEN: "second-portal-token" } });
    async function assertStopped() {
      await assert.rejects(rig.call(binding, "shop_get_item"), /another portal/);
      await assert.rejects(read(), /another portal/);
      await assert.rejects(rig.session(binding, "listTools"), /another portal/);
      await assert.rejects(rig.approve(binding, actionId), /not performed.*another portal/);
    }
    await assertStopped();
    await assert.rejects(rig.configurator(account, "listServers"), /another portal/);
    for (const { url } of [portal, next]) {
      await assert.rejects(rig.bind(account, `${url}#server=shop`), /another portal/);
    }
    assert.deepEqual([portal.log, next.log], [[], []]);

    await rig.reconnect(account);
    await assertStopped();
    await rig.reject(binding, actionId);
    const fresh = await rig.bind(account, `${next.url}#server=shop`);
    assert.equal((await rig.call(fresh, "shop_get_item")).status, "ok");
    assert.deepEqual([requestsTo(portal, "/mcp"), next.calls("shop_create_item")], [[], []]);
    assert.doesNotMatch(JSON.stringify(portal.log), /second-portal-token/);
    for (const secret of oldSecrets.filter(Boolean)) assert.ok(!JSON.stringify(next.log).includes(secret));
  });
}

test("unsetting the portal hides the connector and stops everything but rejecting and disconnecting", async (t) => {
  const { portal, rig } = await deploy(t, { ...TOKEN, MCP_PORTAL_TRUST_ANNOTATIONS: true });
  const { account, binding, queue } = await bindShop(rig, portal);
  const actionId = await queue();
  await rig.restart({ vars: { MCP_PORTAL_URL: undefined } });
  portal.log.length = 0;

  assert.deepEqual(await rig.vendor("getSupportedResources"), []);
  assert.deepEqual(await rig.user(account, "getSupportedResources"), []);
  assert.deepEqual(await rig.gatekeeper(binding, "getAutoApprovableActions"), []);
  await assert.rejects(rig.call(binding, "shop_get_item"), /MCP_PORTAL_URL/);
  await assert.rejects(rig.approve(binding, actionId), /not performed.*MCP_PORTAL_URL/);
  await assert.rejects(rig.bind(account, `${portal.url}#server=shop`), /MCP_PORTAL_URL/);
  await assert.rejects(rig.connect(), /MCP_PORTAL_URL/);
  await rig.reject(binding, actionId);
  await rig.disconnect(account);
  assert.deepEqual(portal.log, []);
});

test("a refused redirect URI names the list in Access, and the link can be tried again", async (t) => {
  const { portal, rig } = await deploy(t, {}, { oauth: {} });
  const refusal = json(
    { error: "invalid_client_metadata", error_description: "redirect_uri is not allowed" },
    400,
  );
  portal.options.override = ({ path }) => (path === "/register" ? refusal : undefined);
  const { url } = await rig.connectLink();
  const page = await visit(url);
  assert.ok(pageText(page).includes(`Allowed redirect URIs: ${rig.baseUrl}/oauth`), pageText(page));
  assert.ok(page.html.includes(`<a href="${url}">Try again`));
  portal.options.override = undefined;
  assert.equal((await visit(url)).status, 200);
});

test("a demand to sign in upstream leads to Reconnect, until that tool works", async (t) => {
  const { portal, rig } = await deploy(t, {}, { oauth: {} });
  const { binding, read } = await bindShop(rig, portal);
  const elicitations = [{ mode: "url", elicitationId: "1", url: `${portal.url}/again`, message: "Sign in" }];
  portal.options.override = on("tools/call", {
    error: { code: -32042, message: "Sign in", data: { elicitations } },
  });
  await assert.rejects(read());
  portal.options.override = undefined;
  await rig.approve(binding, (await rig.call(binding, "shop_create_item", { title: "Milk" })).actionId);
  assert.equal(rig.callbacks.at(-1).method, "credentialsExpired");
  await read();
  assert.equal(rig.callbacks.at(-1).method, "credentialsRestored");
});
