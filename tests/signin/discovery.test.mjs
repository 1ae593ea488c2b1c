// From a 401 to a token: the challenge, both kinds of metadata, the client's identity and the callback.
import assert from "node:assert/strict";
import { test } from "node:test";
import { pageText, visit } from "../../harness/index.mjs";
import { rigForFile } from "../support/fixtures.mjs";
import {
  acceptAnyClient,
  attempt,
  backTo,
  challenge,
  connected,
  field,
  formOf,
  html,
  issue,
  json,
  NOT_FOUND,
  oauthServer,
  RESOURCE_METADATA,
  SERVER_METADATA,
} from "./support.mjs";

const rig = await rigForFile();
const redirectUri = `${rig.baseUrl}/oauth`;

test("F02: the endpoint's query goes with MCP requests, and with no other", async (t) => {
  const server = await oauthServer(t);
  server.challengeWith("Bearer");
  server.move(RESOURCE_METADATA, "/.well-known/oauth-protected-resource", { resource: server.origin });
  await (await connected(rig, server, {}, `${server.url}?tools=a,b`)).assertWorks();
  for (const { path, query } of server.log) assert.equal(query.tools, path === "/mcp" ? "a,b" : undefined);
  assert.equal(server.authorizations()[0].resource, server.origin);
});

test("F06, F07: resource_metadata is found however the challenge spells it", async (t) => {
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

test("F06, F07: an unusable or dead resource_metadata leads on to the well-known URLs", async (t) => {
  const server = await oauthServer(t);
  server.patch(RESOURCE_METADATA, { scopes_supported: ["found"] });
  for (const value of ["http://", "ftp://127.0.0.1/m", `${server.origin}/dead`, ""]) {
    server.challengeWith(`Bearer resource_metadata="${value}"`);
    await rig.connect(server.url);
    assert.equal(server.authorizations().at(-1).scope, "found", value);
  }
});

test("F08: web pages and refusals at well-known URLs are misses, and are listed if all miss", async (t) => {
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

test("F09: without resource metadata the origin is the issuer, with or without its own", async (t) => {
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

test("F10: an issuer may differ by a slash, and iss must be as the metadata spells it", async (t) => {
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

test("F11: an issuer that differs by a path is refused, with both values", async (t) => {
  const server = await oauthServer(t);
  server.patch(RESOURCE_METADATA, { authorization_servers: [`${server.origin}/app123`] });
  server.move(SERVER_METADATA, `${SERVER_METADATA}/app123`);
  const { text } = await attempt(rig, server.url);
  assert.ok(text.includes(`"${server.origin}/app123"`) && text.includes(`"${server.origin}"`), text);
  assert.deepEqual(server.to("/register"), []);
});

test("an issuer's path cannot name another host to ask", async (t) => {
  const [server, other] = [await oauthServer(t), await oauthServer(t)];
  server.patch(RESOURCE_METADATA, {
    authorization_servers: [`${server.origin}//${new URL(other.url).host}`],
  });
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

test("F12: after a 401 on a call, reconnecting signs in although the greeting needs nothing", async (t) => {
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

test("F13: the challenge's scope wins, and a new one is asked for on top at the next sign-in", async (t) => {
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

test("F14, F16: the metadata's resource is sent byte for byte, to authorize, redeem and refresh", async (t) => {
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

test("F15: a resource may differ from the endpoint by a slash, but not by origin or path", async (t) => {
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

test("F17: where registering is refused or absent, the form asks for a client and takes one", async (t) => {
  const server = await oauthServer(t);
  const { url } = await rig.connectLink();
  const assertAsks = async (said) => {
    const page = await visit(url, { url: server.url });
    assert.match(pageText(page), said);
    assert.match(pageText(page), /needs a pre-registered OAuth client/);
    assert.ok(pageText(page).includes(`redirect URI: ${redirectUri}`));
    assert.match(page.html, /<details open/);
    assert.equal(field(page, "url").value, server.url);
  };
  server.on("/register", { status: 403, body: "Forbidden" });
  await assertAsks(/HTTP 403, "Forbidden"/);
  acceptAnyClient(server);
  await assertAsks(/does not let clients register/);
  assert.deepEqual(
    server.to("/register").map(({ body }) => JSON.parse(body).client_name),
    ["Gadgets"],
  );

  const done = await visit(url, { url: server.url, client_id: " mine\u200b", client_secret: "s3cret\n" });
  assert.equal(done.status, 200);
  assert.equal(server.to("/token")[0].headers.authorization, `Basic ${btoa("mine:s3cret")}`);
});

test("a registration endpoint that is down does not ask for a client", async (t) => {
  const server = await oauthServer(t);
  server.on("/register", { status: 503, body: "Maintenance" });
  assert.match(
    (await attempt(rig, server.url)).text,
    /Could not register.*503, "Maintenance".*Try again later/,
  );
});

test("F18: of a registration, only the id, the secret and its method are read", async (t) => {
  const server = await oauthServer(t);
  server.patch(SERVER_METADATA, { token_endpoint_auth_methods_supported: null });
  server.patch("/register", {
    contacts: null,
    client_uri: "",
    redirect_uris: 7,
    client_secret: "issued",
    client_secret_expires_at: null,
    token_endpoint_auth_method: "client_secret_post",
  });
  await rig.connect(server.url);
  assert.equal(formOf(server.to("/token")[0]).client_secret, "issued");
});

test("F19: every reconnect registers afresh", async (t) => {
  const server = await oauthServer(t);
  const user = await connected(rig, server);
  const [{ client_id: forgotten }] = server.authorizations();
  server.on("/authorize", ({ query }, usual) => (query.client_id === forgotten ? html(422) : usual()));
  await rig.reconnect(user.account);
  await user.assertWorks();
  assert.equal(server.to("/register").length, 2);
});

test("a client secret that is refused in the header is sent in the body from then on", async (t) => {
  const server = await oauthServer(t);
  acceptAnyClient(server);
  server.on("/token", (request) =>
    formOf(request).client_secret === "s3cret"
      ? issue(server, { expires_in: undefined })
      : json({ error: "invalid_client" }, 401),
  );
  const user = await connected(rig, server, { client_id: "mine", client_secret: "s3cret" });
  server.oauth.accessTokens.clear();
  await user.assertWorks();
  assert.deepEqual(
    server.to("/token").map(({ headers }) => "authorization" in headers),
    [true, false, false],
  );

  const wrong = await attempt(rig, server.url, { client_id: "mine", client_secret: "wrong" });
  assert.match(wrong.text, /Could not exchange.*invalid_client.*check its ID and secret/);
});

test("a client secret never goes to another issuer than its first", async (t) => {
  const [server, other] = [await oauthServer(t), await oauthServer(t)];
  for (const issuer of [server, other]) acceptAnyClient(issuer);
  const { account } = await connected(rig, server, { client_id: "mine", client_secret: "s3cret" });
  server.patch(RESOURCE_METADATA, { authorization_servers: [other.origin] });
  for (const fields of [{}, { client_id: "mine", client_secret: "s3cret" }]) {
    await assert.rejects(rig.reconnect(account, server.url, fields), /secret belongs to .* was not sent/);
  }
  assert.deepEqual(
    other.log.map(({ path }) => path),
    [SERVER_METADATA, SERVER_METADATA],
  );
});

test("a refusal is shown as text, and only from the issuer that was asked", async (t) => {
  const server = await oauthServer(t);
  server.patch(SERVER_METADATA, { authorization_response_iss_parameter_supported: true });
  const refusal = { error: "access_denied", error_description: "<b>Not you</b>" };
  for (const [iss, reason] of [
    [{ iss: server.origin }, /access_denied: <b>Not you<\/b>/],
    [{ iss: "https://other.example" }, /names the issuer "https:\/\/other.example"/],
    [{}, /does not name its issuer/],
  ]) {
    server.on("/authorize", ({ query }) => backTo(query, { ...refusal, ...iss }));
    const page = await attempt(rig, server.url);
    assert.equal(page.status, 400);
    assert.match(page.text, reason);
    assert.equal(page.text.includes("Not you"), iss.iss === server.origin);
  }
  const stray = pageText(await visit(`${redirectUri}?${new URLSearchParams(refusal)}`));
  assert.ok(stray.includes("access_denied") && !stray.includes("Not you"), stray);
});

test("a callback works once, and only with its own state", async (t) => {
  const server = await oauthServer(t);
  acceptAnyClient(server);
  server.on("/authorize", html(200));
  const { url: link } = await rig.connectLink();
  await visit(link, { url: server.url, client_id: "mine" });
  const [{ state }] = server.authorizations();
  const status = async (sent) => (await fetch(`${redirectUri}?code=c&state=${sent}`)).status;
  for (const wrong of ["", state.slice(0, -1), link.split("/").slice(-2).join(":")]) {
    assert.equal(await status(wrong), 400);
  }
  assert.deepEqual((await Promise.all([status(state), status(state)])).toSorted(), [200, 400]);
  assert.equal(server.to("/token").length, 1);
});

test("the client is the one typed, else the configured document, a registration, our document", async (t) => {
  const server = await oauthServer(t);
  const [configured, ours] = ["https://acme.example/client.json", `${rig.baseUrl}/client-metadata.json`];
  async function clientId({ documents = true, registers = true, typed = "" }) {
    acceptAnyClient(server, {
      client_id_metadata_document_supported: documents,
      registration_endpoint: `${server.origin}/register`,
    });
    server.on("/register", registers ? json({ client_id: "registered" }, 201) : { status: 403 });
    await rig.connect(server.url, { client_id: typed });
    return server.authorizations().at(-1).client_id;
  }
  assert.equal(await clientId({}), "registered");
  assert.equal(await clientId({ registers: false }), ours);
  const document = await (await fetch(ours)).json();
  assert.deepEqual([document.client_id, document.redirect_uris], [ours, [redirectUri]]);

  await rig.restart({ vars: { MCP_CLIENT_METADATA_URL: configured } });
  assert.equal(await clientId({ typed: "mine" }), "mine");
  assert.equal(await clientId({}), configured);
  assert.equal(await clientId({ documents: false }), "registered");
});
