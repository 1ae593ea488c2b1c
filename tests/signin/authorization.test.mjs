// Getting a token from a known issuer: which client asks for it, and which callbacks are believed.
import assert from "node:assert/strict";
import { test } from "node:test";
import { pageText, visit } from "../../harness/index.mjs";
import { field, rigForFile } from "../support/fixtures.mjs";
import { formOf, json } from "../support/wire.mjs";
import {
  acceptAnyClient,
  attempt,
  backTo,
  connected,
  html,
  issue,
  oauthServer,
  RESOURCE_METADATA,
  SERVER_METADATA,
} from "../support/signin.mjs";

const rig = await rigForFile();
const redirectUri = `${rig.baseUrl}/oauth`;

test("where registering is refused or absent, the form asks for a client and takes one", async (t) => {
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

test("of a registration, only the id, the secret and its method are read", async (t) => {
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

test("every reconnect registers afresh", async (t) => {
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
