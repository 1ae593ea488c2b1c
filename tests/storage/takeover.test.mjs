// Deploying over Cloudflare's gatekeepers, and going back. The records, type names and tags here are theirs,
// so a test that fails means that an upgrade would lose something.
import assert from "node:assert/strict";
import { test } from "node:test";
import { loadBuild, sampleTools } from "../../harness/index.mjs";
import { echoed, internetOf, liveTokens, namesOf, rigForTest, serve, tool } from "../support/fixtures.mjs";
import { predecessor } from "../support/snapshots.mjs";
import { formOf, requestsTo } from "../support/wire.mjs";

const ENDPOINT = "https://mcp.example.com/mcp";
const PORTAL = "https://portal.example.com/mcp";
const HOUR = 3_600_000;

const named = (endpoint) => ({ endpoint, serverId: "example", serverName: "Example" });
const usersServer = (endpoint, auth = "none") => ({ ...named(endpoint), provenance: "user", auth });
const read = async (rig, binding) => (await rig.session(binding, "getItem", { id: "1" })).status;
const tokenRequests = (server) => requestsTo(server, "/token").map(formOf);

async function oldAccount(rig, records) {
  const { account } = await rig.connectLink();
  await rig.user(account, "store", { connected: true, connectionGeneration: 1, ...records });
  return account;
}

/** A rig that runs the predecessor, an account of these `records`, and its binding of all of `server`. */
async function oldBinding(t, server, records = { server: usersServer(server.url) }) {
  const rig = await rigForTest(t, { built: predecessor });
  const account = await oldAccount(rig, records);
  const binding = await rig.bind(account, { ...named(server.url), scope: {} });
  return { rig, account, binding };
}

/** The records of an account that has signed in to `server`, with tokens that the server honours. */
function signedIn(server, tokens) {
  const issuer = new URL(server.url).origin;
  const metadata = (name) => server.oauth.answer({ path: `/.well-known/${name}` }).body;
  server.oauth.accessTokens.add("old-access");
  server.oauth.refreshTokens.add("old-refresh");
  return {
    server: usersServer(server.url, "oauth"),
    mcpSessionId: "a-session-long-gone",
    tokens: {
      access_token: "old-access",
      refresh_token: "old-refresh",
      token_type: "Bearer",
      issuer,
      ...tokens,
    },
    oauthClient: { client_id: "old-client", token_endpoint_auth_method: "none", redirect_uris: [], issuer },
    oauthDiscovery: {
      authorizationServerUrl: issuer,
      authorizationServerMetadata: metadata("oauth-authorization-server"),
      resourceMetadata: metadata("oauth-protected-resource/mcp"),
      resourceMetadataUrl: `${issuer}/.well-known/oauth-protected-resource/mcp`,
    },
  };
}

/** A signed-in account and a binding of it, written by the predecessor and now served by us. */
async function takeOverSignIn(t, tokens) {
  const server = await serve(t, { oauth: {} });
  const { rig, account, binding } = await oldBinding(t, server, signedIn(server, tokens));
  await rig.restart({ built: loadBuild("mcp") });
  return { server, rig, account, binding };
}

test("a live token is used as it is, and the stored callback still reaches the host", async (t) => {
  const tokens = { expires_in: 3600, expiresAt: Date.now() + HOUR };
  const { server, rig, account, binding } = await takeOverSignIn(t, tokens);
  const { displayName, uniqueName } = await rig.user(account, "describe");
  assert.deepEqual([displayName, uniqueName], ["Example", server.url]);
  assert.equal(await read(rig, binding), "ok");
  assert.deepEqual(tokenRequests(server), []);

  server.oauth.accessTokens.clear();
  await assert.rejects(read(rig, binding), /Reconnect/);
  await rig.reconnect(account);
  const told = rig.callbacks.map(({ method }) => method);
  assert.deepEqual(told, ["complete", "credentialsExpired", "credentialsRestored"]);
  assert.equal(await read(rig, binding), "ok");
});

for (const [what, lifetime] of [
  ["that has expired", { expires_in: 3600, expiresAt: Date.now() - HOUR }],
  ["whose expiry was only a guess", { expiresAt: Date.now() + HOUR }],
]) {
  test(`a token ${what} is refreshed as the stored client, and a rollback finds the new one`, async (t) => {
    const { server, rig, account, binding } = await takeOverSignIn(t, lifetime);
    server.oauth.accessTokens.clear();
    assert.equal(await read(rig, binding), "ok");
    assert.deepEqual(tokenRequests(server), [
      {
        grant_type: "refresh_token",
        refresh_token: "old-refresh",
        client_id: "old-client",
        resource: server.url,
      },
    ]);

    await rig.restart({ built: predecessor });
    const tokens = await rig.user(account, "stored", "tokens");
    assert.ok(server.oauth.accessTokens.has(tokens.access_token));
    assert.ok(server.oauth.refreshTokens.has(tokens.refresh_token));
    assert.equal(tokens.issuer, new URL(server.url).origin);
    assert.ok(tokens.expiresAt > Date.now());
  });
}

test("disconnecting revokes the tokens that were taken over", async (t) => {
  const { server, rig, account } = await takeOverSignIn(t, { expiresAt: Date.now() + HOUR });
  await rig.disconnect(account);
  assert.deepEqual(liveTokens(server), []);
});

test("bindings keep their grants, names and tags", async (t) => {
  const server = await serve(t, { tools: sampleTools(3) });
  const rig = await rigForTest(t, { built: predecessor, outbound: internetOf(server).outbound });
  const account = await oldAccount(rig, { server: usersServer(ENDPOINT) });
  const grants = [
    { tsType: "McpExamplec5dcSession", granted: ["get_item", "create_item", "get_record_2"] },
    { tools: ["get_item"], tsType: "McpExamplea4c3Session", granted: ["get_item"] },
    {
      tools: ["get_item", "create_item", "get_item"],
      tsType: "McpExample6441Session",
      granted: ["get_item", "create_item"],
    },
    { tools: [], tsType: "McpExample8e14Session", granted: [] },
  ];
  for (const grant of grants)
    grant.binding = await rig.bind(account, { ...named(ENDPOINT), scope: { tools: grant.tools } });

  await rig.restart({ built: loadBuild("mcp") });
  for (const { binding, tsType, granted } of grants) {
    const described = await rig.describe(binding);
    assert.deepEqual([described.tsType, described.suggestedBindingName], [tsType, "MCP_EXAMPLE"]);
    assert.deepEqual(namesOf(await rig.session(binding, "listTools")), granted);
  }
  await rig.session(grants[0].binding, "createItem", { title: "Milk" });
  const { tag } = rig.actions.at(-1).description.actionKind;
  assert.equal(tag, "mcp%3Ahttps%253A%252F%252Fmcp.example.com%252Fmcp:create_item");
});

test("a portal's binding keeps its names, and its auto-approval rule still matches", async (t) => {
  const star = tool("star", { destructiveHint: false, idempotentHint: true });
  const server = await serve(t, { portal: { github: [star], wiki: sampleTools() } });
  const rig = await rigForTest(t, {
    worker: "portal",
    built: predecessor,
    vars: { MCP_PORTAL_URL: PORTAL, MCP_PORTAL_TRUST_ANNOTATIONS: "true" },
    outbound: internetOf(server).outbound,
  });
  const portal = { endpoint: PORTAL, serverId: "portal", serverName: "Acme" };
  const account = await oldAccount(rig, { server: { ...portal, provenance: "deployment", auth: "none" } });
  // The oldest bindings have no scopeServerName.
  const binding = await rig.bind(account, { ...portal, scope: { serverId: "github" } });
  await rig.autoApprove(
    binding,
    "mcp-portal%3Ahttps%253A%252F%252Fportal.example.com%252Fmcp%3Aportal-github:github_star",
  );

  await rig.restart({ built: loadBuild("portal") });
  const { title, tsType, suggestedBindingName } = await rig.describe(binding);
  assert.deepEqual(
    [title, tsType, suggestedBindingName],
    ["Acme / github", "McpPortalGithub401eSession", "MCP_PORTAL_GITHUB"],
  );
  const { actionId } = await rig.session(binding, "githubStar");
  await rig.rulesIdle();
  assert.equal(echoed(await rig.result(binding, actionId)).tool, "github_star");
  await assert.rejects(rig.call(binding, "wiki_get_item", { id: "1" }), /not granted/);
});

test("actions go on from every state, and no id is used twice", async (t) => {
  const server = await serve(t);
  const { rig, binding } = await oldBinding(t, server);
  await rig.gatekeeper(binding, "createTable");
  const insert = (title, state, more) => {
    const call = { tool_name: "create_item", args_json: JSON.stringify({ title }) };
    return rig.gatekeeper(binding, "insert", { ...call, state, submitted_at: 1, ...more });
  };
  const result = { status: "ok", content: [{ type: "text", text: "Done" }], text: "Done" };
  const applied = await insert("applied", "applied", { claimed_at: 2, result_json: JSON.stringify(result) });
  const rejected = await insert("rejected", "rejected");
  const interrupted = await insert("interrupted", "applying", { claimed_at: 2 });
  const uncertain = await insert("uncertain", "failed", { retryable: 0, error: "It may have run." });
  const unsent = await insert("unsent", "failed", { retryable: 1, error: "Not sent." });
  const unmarked = await insert("unmarked", "failed", { error: "Not sent." });
  const wanted = await insert("wanted", "pending");
  const unwanted = await insert("unwanted", "pending");
  const dropped = await insert("dropped", "pending");
  await rig.gatekeeper(binding, "sql", `DELETE FROM mcp_actions WHERE id = ${dropped}`);

  await rig.restart({ built: loadBuild("mcp") });
  const { actionId: queued } = await rig.call(binding, "create_item", { title: "new" });
  assert.equal(queued, dropped + 1);
  assert.deepEqual(await rig.result(binding, applied), result);
  await assert.rejects(rig.approve(binding, rejected), /rejected/);
  await assert.rejects(rig.approve(binding, interrupted), /may or may not/);
  await assert.rejects(rig.approve(binding, uncertain), /It may have run/);
  for (const id of [applied, unsent, unmarked, wanted]) await rig.approve(binding, id);
  for (const id of [interrupted, uncertain, unwanted]) await rig.reject(binding, id);
  const sent = server.calls().map((call) => call.arguments.title);
  assert.deepEqual(sent, ["unsent", "unmarked", "wanted"]);
  assert.deepEqual(echoed(await rig.result(binding, wanted)).args, { title: "wanted" });

  await rig.restart({ built: predecessor });
  const rows = await rig.gatekeeper(binding, "sql", "SELECT id, state, retryable FROM mcp_actions");
  assert.deepEqual(rows.map(Object.values), [
    [applied, "applied", null],
    [rejected, "rejected", null],
    [interrupted, "failed", 0],
    [uncertain, "failed", 0],
    [unsent, "applied", null],
    [unmarked, "applied", null],
    [wanted, "applied", null],
    [unwanted, "rejected", null],
    [queued, "pending", null],
  ]);
  assert.equal(await insert("after", "pending"), queued + 1);
});

test("a stored token with a line break adds no header", async (t) => {
  const { server, rig, binding } = await takeOverSignIn(t, { access_token: "old-access\nx-extra\nvalue" });
  await assert.rejects(rig.describe(binding), /header|Could not reach/);
  assert.ok(server.log.every(({ headers }) => !("x-extra" in headers)));
});

test("after a rollback, our accounts and actions can be read, and a narrowed grant names no tool", async (t) => {
  const server = await serve(t, { oauth: {} });
  const rig = await rigForTest(t);
  const account = await rig.connect(server.url);
  const plain = await rig.bind(account, `${server.url}#tool=create_item`);
  const { actionId } = await rig.call(plain, "create_item", { title: "Milk" });
  const narrowed = [];
  for (const fragment of ["access=read", "ask=all", "tool=get_item&arg.id=1"]) {
    narrowed.push(await rig.bind(account, `${server.url}#${fragment}`));
    assert.match((await rig.describe(narrowed.at(-1))).url, /[#&]tools=narrowed(&|$)/);
  }

  await rig.restart({ built: predecessor });
  const stored = (key) => rig.user(account, "stored", key);
  const { endpoint, provenance, auth } = await stored("server");
  assert.deepEqual([endpoint, provenance, auth], [server.url, "user", "oauth"]);
  assert.equal(await stored("connected"), true);
  const issuers = [
    (await stored("tokens")).issuer,
    (await stored("oauthClient")).issuer,
    (await stored("oauthDiscovery")).authorizationServerMetadata.issuer,
  ];
  assert.deepEqual(issuers, Array(3).fill(new URL(server.url).origin));

  const scopeOf = async (binding) => (await rig.gatekeeper(binding, "props")).scope;
  assert.deepEqual(await scopeOf(plain), { tools: ["create_item"] });
  for (const binding of narrowed) assert.deepEqual(await scopeOf(binding), { tools: [] });
  const row = { tool_name: "create_item", args_json: '{"title":"Milk"}', state: "pending" };
  assert.deepEqual(await rig.gatekeeper(plain, "sql", `SELECT ${Object.keys(row)} FROM mcp_actions`), [row]);
  assert.equal(await rig.gatekeeper(plain, "insert", { ...row, submitted_at: 1 }), actionId + 1);
});
