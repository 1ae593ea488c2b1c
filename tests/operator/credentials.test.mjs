// An entry's key and client: where they go, and that they stay in the settings.
import assert from "node:assert/strict";
import { test } from "node:test";
import { loadBuild } from "../../harness/index.mjs";
import { serve } from "../support/fixtures.mjs";
import { listing, ORG_KEY, press, read, serveKeyed } from "../support/operator.mjs";
import { valuesOf } from "../support/portal.mjs";
import { OWN_CLIENT, provider } from "../support/provider.mjs";
import { predecessor } from "../support/snapshots.mjs";
import { requestsTo } from "../support/wire.mjs";

const keyed = ({ url }) => ({ url, headers: { Authorization: "Bearer $ORG_KEY", "X-Tenant": "acme" } });
const withClient = ({ server, issuer }, fields) => ({
  url: server.url,
  client_id: OWN_CLIENT.client_id,
  client_secret: "$SECRET",
  issuer: new URL(issuer.url).origin,
  ...fields,
});
const SECRET = OWN_CLIENT.client_secret;

async function storedIn(rig, account) {
  await rig.restart({ built: predecessor });
  const stored = JSON.stringify(await rig.user(account, "dump"));
  await rig.restart({ built: loadBuild("mcp") });
  assert.match(stored, /127\.0\.0\.1/);
  return stored;
}

test("an entry's key is never stored, and a new one is used in a new session with no reconnect", async (t) => {
  const server = await serveKeyed(t);
  const rig = await listing(t, [keyed(server)]);
  const account = await press(rig, server.url);
  const binding = await rig.bind(account, server.url);
  assert.equal(await read(rig, binding), "ok");
  assert.deepEqual(valuesOf("x-tenant", server.log), ["acme"]);
  assert.ok(!(await storedIn(rig, account)).includes(ORG_KEY));

  server.keys.add("the-next-key").delete(ORG_KEY);
  await assert.rejects(read(rig, binding), /organisation's key/);
  await assert.rejects(press(rig, server.url), /administrator/);
  await rig.restart({ vars: { ORG_KEY: "the-next-key" } });
  server.log.length = 0;
  assert.equal(await read(rig, binding), "ok");
  assert.equal(server.log[0].headers["mcp-session-id"], undefined);
});

test("a user's own key takes the place of the entry's", async (t) => {
  const server = await serveKeyed(t);
  server.keys.add("my-own-key");
  const rig = await listing(t, [keyed(server)]);
  const account = await press(rig, server.url, { api_key: "my-own-key" });
  assert.equal(await read(rig, await rig.bind(account, server.url)), "ok");
  assert.deepEqual(valuesOf("authorization", server.log), ["Bearer my-own-key"]);
});

test("a user cannot replace an entry's other headers, even from an account that is older", async (t) => {
  const server = await serve(t);
  const rig = await listing(t, undefined);
  const older = await rig.connect(server.url, { headers: "x-tenant: globex\nX-Mine: kept" });
  await rig.restart({ vars: { MCP_SERVERS: [keyed(server)] } });
  server.log.length = 0;
  for (const fields of [
    { headers: "x-tenant: globex" },
    { headers: "X_Tenant: globex" },
    { api_key: "globex", api_key_header: "X-Tenant" },
  ]) {
    await assert.rejects(press(rig, server.url, fields), /organisation sets the header x.tenant/i);
  }
  assert.equal(await read(rig, await rig.bind(older, server.url)), "ok");
  assert.deepEqual([valuesOf("x-tenant", server.log), valuesOf("x-mine", server.log)], [["acme"], ["kept"]]);
});

test("a variable is filled in anywhere in a header", async (t) => {
  const server = await serve(t);
  const headers = {
    Authorization: "Token token=$ORG_KEY",
    Cookie: "sid=${ORG_KEY}; v=1",
    "X-A": "${env:ORG_KEY}",
    "X-B": "'$ORG_KEY'",
    "X-C": "$5 $DOLLARS",
  };
  await press(await listing(t, [{ url: server.url, headers }], { DOLLARS: "a$ORG_KEY" }), server.url);
  assert.deepEqual(
    Object.keys(headers).map((name) => server.log[0].headers[name.toLowerCase()]),
    [`Token token=${ORG_KEY}`, `sid=${ORG_KEY}; v=1`, ORG_KEY, ORG_KEY, "$5 a$ORG_KEY"],
  );
});

test("a refused key in any header is the administrator's to mend, but a plain header is no key", async (t) => {
  const [keyedServer, plain] = [await serve(t), await serve(t)];
  const rig = await listing(t, [
    { url: keyedServer.url, headers: { "X-API-Key": "$ORG_KEY" } },
    { url: plain.url, headers: { "X-Tenant": "acme" } },
  ]);
  for (const [server, cause] of [
    [keyedServer, /organisation's key.*administrator/],
    [plain, /needs a sign-in/],
  ]) {
    const binding = await rig.bind(await press(rig, server.url), server.url);
    server.options.override = () => ({ status: 401 });
    await assert.rejects(read(rig, binding), cause);
  }
});

test("a URL in a secret shows no value of its query, and works only while it is listed", async (t) => {
  const server = await serve(t);
  const key = "Zx81kQ";
  const rig = await listing(t, [{ url: "$WIKI_URL" }], { WIKI_URL: `${server.url}?k=${key}` });
  const form = await (await fetch((await rig.connectLink()).url)).text();
  const account = await press(rig, form.match(/name="server" value="([^"]*)"/)[1]);
  const binding = await rig.bind(account, `${server.url}?k=***`);
  assert.equal(await read(rig, binding), "ok");
  assert.equal(server.log.at(-1).query.k, key);
  const shown = [
    form,
    await rig.vendor("getSupportedResources"),
    await rig.user(account, "describe"),
    await rig.describe(binding),
    await rig.types(binding),
  ];
  assert.ok(!JSON.stringify(shown).includes(key));

  await rig.restart({ vars: { MCP_SERVERS: undefined } });
  server.log.length = 0;
  await assert.rejects(read(rig, binding), /no longer in MCP_SERVERS/);
  await assert.rejects(rig.reconnect(account), /no longer in MCP_SERVERS/);
  assert.deepEqual(server.log, []);
  await rig.restart({ vars: { MCP_SERVERS: ["$WIKI_URL"] } });
  assert.equal(await read(rig, binding), "ok");
});

test("an entry's headers go to exactly its URL, and across a trailing slash", async (t) => {
  const server = await serve(t, { path: "/mcp/" });
  const rig = await listing(t, [keyed(server)]);
  await rig.connect(`${server.url}?other`);
  assert.deepEqual(valuesOf("authorization", server.log), [undefined]);

  for (const [status, location] of [
    [307, "/elsewhere"],
    [302, "/elsewhere"],
    [307, "/mcp/?tenant=other"],
  ]) {
    server.log.length = 0;
    server.options.override = () => ({ status, headers: { location } });
    await assert.rejects(press(rig, server.url), /redirect/i);
    const strayed = server.log.filter(({ path, query }) => path !== "/mcp" || query.tenant);
    assert.ok(strayed.every(({ headers }) => !headers.authorization && !headers["x-tenant"]));
  }
  server.log.length = 0;
  server.options.override = (_, res) =>
    res.req.url === "/mcp" ? { status: 307, headers: { location: "/mcp/" } } : undefined;
  await press(rig, server.url);
  assert.deepEqual(valuesOf("authorization", server.log), [`Bearer ${ORG_KEY}`]);
});

test("users sign in as the organisation's client, whose secret is read at each use", async (t) => {
  const shape = await provider(t, { scopes: ["all"] });
  const { server, issuer, authorizations } = shape;
  const rig = await listing(t, [withClient(shape, { scope: ["read", "write"] })], { SECRET });
  const account = await press(rig, server.url);
  assert.deepEqual(
    [authorizations()[0].client_id, authorizations()[0].scope],
    [OWN_CLIENT.client_id, "read write"],
  );
  const binding = await rig.bind(account, server.url);
  assert.ok(!(await storedIn(rig, account)).includes(SECRET));
  server.oauth.accessTokens.clear();
  assert.equal(await read(rig, binding), "ok");
  await rig.reconnect(account);

  await rig.restart({ vars: { MCP_SERVERS: [withClient(shape, { issuer: "https://other.example" })] } });
  server.oauth.accessTokens.clear();
  issuer.log.length = 0;
  await assert.rejects(read(rig, binding), /no longer in MCP_SERVERS/);
  await assert.rejects(press(rig, server.url), /names the issuer https:\/\/other.example/);
  assert.deepEqual(requestsTo(issuer, "/token"), []);
});

test("the resource indicator is dropped for an entry's client only if the entry has a scope", async (t) => {
  const shape = await provider(t, { refuse: ({ resource }) => resource && { error: "invalid_target" } });
  const rig = await listing(t, [withClient(shape)], { SECRET });
  await assert.rejects(press(rig, shape.server.url), /give this server a scope/);
  await assert.rejects(press(rig, shape.server.url, { scope: "mine" }), /give this server a scope/);
  await rig.restart({ vars: { MCP_SERVERS: [withClient(shape, { scope: "read" })] } });
  await press(rig, shape.server.url);
  assert.equal(shape.authorizations().at(-1).resource, undefined);
});

test("an entry's scope holds for its client, whatever a user types or has typed", async (t) => {
  const shape = await provider(t, {});
  const { server, authorizations } = shape;
  const rig = await listing(t, [withClient(shape)], { SECRET });
  const account = await press(rig, server.url, { scope: "mail.write" });
  await rig.restart({ vars: { MCP_SERVERS: [withClient(shape, { scope: "read" })] } });
  for (const client_id of ["", OWN_CLIENT.client_id]) {
    await assert.rejects(press(rig, server.url, { client_id, scope: "mail.write" }), /sets the scope/);
  }
  await rig.reconnect(account, server.url);
  assert.deepEqual(
    authorizations().map(({ scope }) => scope),
    ["mail.write", "read"],
  );
});
