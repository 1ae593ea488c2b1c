// What a 401 leads to: the challenge, both kinds of metadata, and the scope and resource to ask for.
import assert from "node:assert/strict";
import { test } from "node:test";
import { rigForFile } from "../support/fixtures.mjs";
import { formOf } from "../support/wire.mjs";
import {
  acceptAnyClient,
  attempt,
  backTo,
  challenge,
  connected,
  html,
  NOT_FOUND,
  oauthServer,
  RESOURCE_METADATA,
  SERVER_METADATA,
} from "../support/signin.mjs";

const rig = await rigForFile();

test("the endpoint's query goes with MCP requests, and with no other", async (t) => {
  const server = await oauthServer(t);
  server.challengeWith("Bearer");
  server.move(RESOURCE_METADATA, "/.well-known/oauth-protected-resource", { resource: server.origin });
  await (await connected(rig, server, {}, `${server.url}?tools=a,b`)).assertWorks();
  for (const { path, query } of server.log) assert.equal(query.tools, path === "/mcp" ? "a,b" : undefined);
  assert.equal(server.authorizations()[0].resource, server.origin);
});

test("resource_metadata is found however the challenge spells it", async (t) => {
  const server = await oauthServer(t);
  server.move(RESOURCE_METADATA, "/m", { scopes_supported: ["found"] });
  const url = `${server.origin}/m`;
  for (const header of [
    `Bearer resource_metadata = "${url}"`,
    `Bearer resource_metadata='${url}'`,
    `bearer Resource_Metadata=${url}, error=invalid_token`,
    `Bearer resource_metadata="/m"`,
    `Basic realm="a, b=\\"c\\"", Bearer realm="x" resource_metadata="${url}"`,
    `Bearer resource_metadata="${server.origin}/dead", resource_metadata="${url}"`,
  ]) {
    server.challengeWith(header);
    await rig.connect(server.url);
    assert.equal(server.authorizations().at(-1).scope, "found", header);
  }
});

test("an unusable or dead resource_metadata leads on to the well-known URLs", async (t) => {
  const server = await oauthServer(t);
  server.patch(RESOURCE_METADATA, { scopes_supported: ["found"] });
  for (const value of ["http://", "ftp://127.0.0.1/m", `${server.origin}/dead`, ""]) {
    server.challengeWith(`Bearer resource_metadata="${value}"`);
    await rig.connect(server.url);
    assert.equal(server.authorizations().at(-1).scope, "found", value);
  }
});

test("web pages and refusals at well-known URLs are misses, and are listed if all miss", async (t) => {
  const server = await oauthServer(t);
  const issuer = `${server.origin}/api/auth`;
  server.patch(RESOURCE_METADATA, { authorization_servers: [issuer] });
  server.on(`${SERVER_METADATA}/api/auth`, html(200));
  server.on("/.well-known/openid-configuration/api/auth", html(403));
  const { status, text } = await attempt(rig, server.url);
  assert.equal(status, 502);
  assert.match(
    text,
    /server\/api\/auth \(not the metadata\).*configuration\/api\/auth \(HTTP 403\).*\(HTTP 404\)/,
  );

  server.move(SERVER_METADATA, "/api/auth/.well-known/openid-configuration", { issuer });
  await (await connected(rig, server)).assertWorks();
});

test("without resource metadata the origin is the issuer, with or without its own", async (t) => {
  const server = await oauthServer(t);
  server.challengeWith("Bearer");
  server.on(RESOURCE_METADATA, NOT_FOUND);
  await (await connected(rig, server)).assertWorks();
  server.on(SERVER_METADATA, NOT_FOUND);
  await (await connected(rig, server)).assertWorks();
  assert.deepEqual(
    server.authorizations().map(({ resource }) => resource),
    [server.url, server.url],
  );
});

test("an issuer may differ by a slash, and iss must be as the metadata spells it", async (t) => {
  for (const [advertised, stated] of [
    ["", "/"],
    ["/", ""],
  ]) {
    const server = await oauthServer(t);
    acceptAnyClient(server, { issuer: server.origin + stated });
    server.patch(RESOURCE_METADATA, { authorization_servers: [server.origin + advertised] });
    for (const [slash, status] of [
      [advertised, 400],
      [stated, 200],
    ]) {
      assert.equal(server.to("/token").length, 0);
      server.on("/authorize", ({ query }) => backTo(query, { code: "c", iss: server.origin + slash }));
      assert.equal((await attempt(rig, server.url, { client_id: "mine" })).status, status);
    }
  }
});

test("an issuer whose metadata drops its path may answer under either name", async (t) => {
  const server = await oauthServer(t);
  const asked = `${server.origin}/app123`;
  acceptAnyClient(server);
  server.patch(RESOURCE_METADATA, { authorization_servers: [asked] });
  server.move(SERVER_METADATA, `${SERVER_METADATA}/app123`);
  for (const [iss, status] of [
    [asked, 200],
    [server.origin, 200],
    [`${server.origin}/app456`, 400],
  ]) {
    server.on("/authorize", ({ query }) => backTo(query, { code: "c", iss }));
    assert.equal((await attempt(rig, server.url, { client_id: "mine" })).status, status, iss);
  }
});

test("an issuer's path cannot name another host to ask", async (t) => {
  const [server, other] = [await oauthServer(t), await oauthServer(t)];
  server.patch(RESOURCE_METADATA, {
    authorization_servers: [`${server.origin}//${new URL(other.url).host}`],
  });
  server.patch(SERVER_METADATA, { issuer: `${server.origin}/unrelated` });
  assert.equal((await attempt(rig, server.url)).status, 502);
  assert.deepEqual(other.log, []);
});

test("metadata without S256, or with an endpoint that is no web address, is refused", async (t) => {
  const server = await oauthServer(t);
  for (const [members, reason] of [
    [{ code_challenge_methods_supported: ["plain"] }, /PKCE with S256/],
    [{ authorization_endpoint: "javascript:alert(1)" }, /authorization endpoint cannot be used/],
    [{ token_endpoint: "nowhere" }, /token endpoint cannot be used/],
  ]) {
    server.patch(SERVER_METADATA, members);
    assert.match((await attempt(rig, server.url)).text, reason);
  }
  assert.deepEqual(server.authorizations(), []);
});

test("after a 401 on a call, reconnecting signs in although the greeting needs nothing", async (t) => {
  const server = await oauthServer(t);
  const usual = server.oauth.challenge.bind(server.oauth);
  server.oauth.challenge = (request) => (request.rpc?.method === "tools/call" ? usual(request) : undefined);
  const user = await connected(rig, server);
  assert.deepEqual(server.authorizations(), []);
  await assert.rejects(user.read(), /Reconnect/);
  assert.equal((await user.heard()).length, 1);
  for (const count of [1, 2]) {
    await rig.reconnect(user.account);
    assert.equal(server.authorizations().length, count);
    await user.assertWorks();
  }
});

test("the challenge's scope wins, and a new one is asked for on top at the next sign-in", async (t) => {
  const server = await oauthServer(t);
  server.patch(RESOURCE_METADATA, { scopes_supported: ["everything"] });
  server.challengeWith('Bearer scope="files:read"');
  const user = await connected(rig, server);
  server.on("tools/call", challenge('Bearer error="insufficient_scope", scope="files:write"', 403));
  const { actionId } = await rig.call(user.binding, "create_item", { title: "Milk" });
  await assert.rejects(rig.approve(user.binding, actionId), /scope "files:write".*Reconnect/);
  assert.equal(server.calls().length, 1);
  assert.equal((await user.heard()).length, 1);

  await rig.reconnect(user.account);
  assert.deepEqual(
    server.authorizations().map(({ scope }) => scope),
    ["files:read", "files:read files:write"],
  );
  await assert.rejects(user.read(), /would ask for nothing new/);
  assert.equal((await user.heard()).length, 1);
  assert.deepEqual(server.refreshes(), []);

  server.on("tools/call", undefined);
  await rig.approve(user.binding, actionId);
  assert.equal((await rig.result(user.binding, actionId)).status, "ok");
});

test("the metadata's resource is sent byte for byte, to authorize, redeem and refresh", async (t) => {
  const server = await oauthServer(t);
  server.patch(RESOURCE_METADATA, { resource: server.origin });
  server.patch("/token", { expires_in: undefined });
  const user = await connected(rig, server);
  server.oauth.accessTokens.clear();
  await user.assertWorks();
  const sent = [...server.authorizations(), ...server.to("/token").map(formOf)];
  assert.deepEqual(
    sent.map(({ resource }) => resource),
    Array(3).fill(server.origin),
  );
});

test("a resource may differ from the endpoint by a slash, but not by origin or path", async (t) => {
  const server = await oauthServer(t);
  server.on("/mcp/", { status: 307, headers: { location: "/mcp" } });
  for (const [typed, resource, status] of [
    [`${server.url}/`, server.url, 200],
    [server.url, `${server.url}/`, 200],
    [server.url, `${server.origin}/mc`, 502],
    [server.url, `${server.url}/admin`, 502],
    [server.url, "https://other.example/mcp", 502],
  ]) {
    server.patch(RESOURCE_METADATA, { resource });
    const page = await attempt(rig, typed);
    assert.equal(page.status, status, resource);
    if (status === 200) assert.equal(server.authorizations().at(-1).resource, resource);
    else assert.ok(page.text.includes(`"${resource}", which does not cover`), page.text);
  }
});
