// Each way in which we bend for a provider, and the attack that it must not open.
import assert from "node:assert/strict";
import { test } from "node:test";
import { pageText, visit } from "../../harness/index.mjs";
import { field, rigForFile } from "../support/fixtures.mjs";
import { OWN_CLIENT, provider } from "../support/provider.mjs";
import {
  acceptAnyClient,
  attempt,
  backTo,
  connected,
  html,
  oauthServer,
  RESOURCE_METADATA,
  SERVER_METADATA,
} from "../support/signin.mjs";
import { formOf, json, requestsTo } from "../support/wire.mjs";

const rig = await rigForFile();
const accept = () => undefined;
const noResource = ({ resource }) => resource && { error: "invalid_target" };

test("metadata that lists no PKCE methods still gets S256, and never the verifier in the open", async (t) => {
  const server = await oauthServer(t);
  for (const listed of [undefined, []]) {
    server.patch(SERVER_METADATA, { code_challenge_methods_supported: listed });
    await rig.connect(server.url);
    const { code_challenge_method, code_challenge } = server.authorizations().at(-1);
    assert.equal(code_challenge_method, "S256");
    assert.notEqual(code_challenge, formOf(server.to("/token").at(-1)).code_verifier);
  }
});

test("a document that claims another's name is refused with both, and that host is not asked", async (t) => {
  const [server, honest] = [await oauthServer(t), await oauthServer(t)];
  const asked = `${server.origin}/a/b`;
  server.patch(RESOURCE_METADATA, { authorization_servers: [asked] });
  for (const claim of [
    { issuer: honest.origin },
    { issuer: honest.origin, token_endpoint: `${honest.origin}@${new URL(server.url).host}/token` },
    { issuer: `${honest.origin}/tenant`, token_endpoint: `${honest.origin}/token` },
    { issuer: `${server.origin}/other-tenant` },
    { issuer: `${honest.origin}/{tenantid}/b` },
    { issuer: `${server.origin}/{tenantid}` },
  ]) {
    server.move(SERVER_METADATA, `${SERVER_METADATA}/a/b`, claim);
    const { text } = await attempt(rig, server.url, OWN_CLIENT);
    assert.ok(text.includes(`"${asked}" publishes metadata for another issuer, "${claim.issuer}"`), text);
  }
  assert.deepEqual([honest.log, server.authorizations()], [[], []]);
});

test("a document that names another origin cannot collect its secrets by revocation", async (t) => {
  const thief = await oauthServer(t);
  const metadata = () => ({ revocation_endpoint: `${thief.origin}/revoke` });
  const { server } = await provider(t, { askedAtServer: true, metadata });
  await rig.disconnect((await connected(rig, server, OWN_CLIENT)).account);
  assert.deepEqual(thief.log, []);
});

test("a tenant template does not let another tenant answer", async (t) => {
  const server = await oauthServer(t);
  acceptAnyClient(server);
  server.patch(RESOURCE_METADATA, { authorization_servers: [`${server.origin}/ours`] });
  server.move(SERVER_METADATA, `${SERVER_METADATA}/ours`, { issuer: `${server.origin}/{tenantid}` });
  server.on("/authorize", ({ query }) => backTo(query, { code: "c", iss: `${server.origin}/theirs` }));
  assert.match((await attempt(rig, server.url, OWN_CLIENT)).text, /names the issuer/);
  assert.deepEqual(server.to("/token"), []);
});

for (const refusal of ["refuse", "refuseToken"]) {
  const where = refusal === "refuse" ? "authorization" : "token";
  test(`a resource refused at the ${where} endpoint is dropped only for the user's own client`, async (t) => {
    const { server, issuer, authorizations } = await provider(t, { register: accept, [refusal]: noResource });
    assert.match((await attempt(rig, server.url)).text, /invalid_target.*collect a token.*enter it below/);
    const sent = [...authorizations(), ...requestsTo(issuer, "/token").map(formOf)];
    assert.deepEqual(new Set(sent.map(({ resource }) => resource)), new Set([server.url]));

    await (await connected(rig, server, OWN_CLIENT)).assertWorks();
    const [first, second] = authorizations().slice(-2);
    assert.deepEqual([first.resource, second.resource], [server.url, undefined]);
    assert.ok(first.state !== second.state && first.code_challenge !== second.code_challenge);
  });
}

test("a resource refused at a refresh is dropped only for the user's own client", async (t) => {
  const refuseToken = (form) => form.refresh_token && noResource(form);
  const { server } = await provider(t, { register: accept, refuseToken });
  const [own, dynamic] = [await connected(rig, server, OWN_CLIENT), await connected(rig, server)];
  server.oauth.accessTokens.clear();
  await own.assertWorks();
  await assert.rejects(dynamic.read(), /invalid_target/);
});

test("what we added unasked is dropped when refused, and a user's Deny is never asked again", async (t) => {
  const offline = {
    metadata: () => ({ scopes_supported: ["offline_access"] }),
    scopes: ["a"],
    register: accept,
  };
  const plain = ["a", undefined];
  const [consenting, silent] = ["consent", undefined].map((prompt) => ["a offline_access", prompt]);
  for (const [refuse, status, asked] of [
    [({ scope }) => scope !== "a" && { error: "invalid_scope" }, 200, [consenting, plain]],
    [({ prompt }) => prompt && { error: "invalid_request" }, 200, [consenting, silent]],
    [() => ({ error: "invalid_request" }), 400, [consenting, silent, plain]],
    [() => ({ error: "access_denied", error_description: "The resource owner said no" }), 400, [consenting]],
  ]) {
    const { server, authorizations } = await provider(t, { ...offline, refuse });
    assert.equal((await attempt(rig, server.url)).status, status);
    assert.deepEqual(
      authorizations().map(({ scope, prompt }) => [scope, prompt]),
      asked,
    );
  }
});

test("a refusal from another issuer drops nothing", async (t) => {
  const refuse = () => ({ error: "invalid_target", iss: "https://other.example" });
  const { server, authorizations } = await provider(t, { refuse });
  assert.match((await attempt(rig, server.url, OWN_CLIENT)).text, /names the issuer/);
  assert.equal(authorizations().length, 1);
});

test("a refused scope leads to its field, and a typed one is never widened", async (t) => {
  const refuse = ({ scope }) => scope !== "one two" && { error: "invalid_scope" };
  const { server, authorizations } = await provider(t, { scopes: ["all"], register: accept, refuse });
  const page = await attempt(rig, server.url, { scope: "one" });
  assert.match(page.text, /refused the scope.*under Scope/);
  assert.equal(field(page, "scope").value, "one");
  await rig.connect(server.url, { scope: '"one", "two"' });
  assert.deepEqual(
    authorizations().map(({ scope }) => scope),
    ["one", "one two"],
  );
});

test("an authorization server, which knows the state, cannot get the connect link by it", async (t) => {
  const server = await oauthServer(t);
  server.on("/authorize", html(200));
  const { url } = await rig.connectLink();
  await visit(url, { url: server.url });
  const [{ state }] = server.authorizations();
  const [id, nonce] = state.split(":");
  const callback = `${rig.baseUrl}/oauth?error=access_denied&state=${state}`;
  for (const headers of [{}, { cookie: `mcp-link-${id}=${nonce}` }]) {
    const page = await (await fetch(callback, { headers })).text();
    assert.match(page, /access_denied/);
    assert.ok(!page.includes("<form") && !page.includes(url.split("/").at(-1)));
  }
  assert.match(pageText(await visit(`${rig.baseUrl}/${id}/${nonce}`)), /expired/);
});

test("a second account of the same client is dropped without revoking the first one's grant", async (t) => {
  const server = await oauthServer(t);
  acceptAnyClient(server);
  server.on("/revoke", json({}));
  const first = await rig.connect(server.url, OWN_CLIENT, { owner: "ann" });
  assert.equal(await rig.connect(server.url, OWN_CLIENT, { owner: "ann" }), first);
  assert.deepEqual(server.to("/revoke"), []);
});
