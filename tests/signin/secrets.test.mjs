// Servers that echo marked credentials wherever they can, and a search of all that we show or log.
import assert from "node:assert/strict";
import { afterEach, test } from "node:test";
import { sampleTools } from "../../harness/index.mjs";
import { KIB, rigForFile, serve, tool } from "../support/fixtures.mjs";
import { formOf, json, textResult } from "../support/wire.mjs";
import {
  acceptAnyClient,
  attempt,
  backTo,
  challenge,
  connected,
  issue,
  oauthServer,
  SERVER_METADATA,
} from "../support/signin.mjs";

const rig = await rigForFile();

const MARK = "Zq7MARKED0xv93";
const marked = (kind) => `${MARK}+/${kind}&=${MARK}`;
const ECHO = "ECHO";
const hex = (text) => Buffer.from(text).toString("hex");
const WHOLE = [(text) => text, encodeURIComponent, hex, (text) => btoa(`Bearer ${text}`)];
const SPELLINGS = [
  ...WHOLE,
  btoa,
  (text) => btoa(`id:${text}`),
  (text) => encodeURIComponent(encodeURIComponent(text)),
  (text) => encodeURIComponent(text).toLowerCase(),
  (text) => text.toUpperCase(),
  (text) => text.replace("&", "&amp;").replace("/", "\\/"),
  (text) => `${text.slice(0, 20)}...`,
  (text) => `${text.slice(0, 17)}\n${text.slice(17)}`,
  (text) => `${"x".repeat(180)} ${text}`,
];
const TRACES = [MARK, hex(MARK), ...[0, 1, 2].map((skip) => btoa(MARK.slice(skip, skip + 9)))];

/** Each place in a refusal where a server can put words. */
const REFUSALS = [
  (said) => ({ status: 500, body: said }),
  (said) => json({ error: "invalid_request", error_description: said }, 400),
  (said) => json({ error: { code: -32602, message: said, data: said } }, 422),
  (said) => json({ detail: said }, 403),
  (said) => challenge(`Bearer error_description="${said.replace("\n", " ")}"`),
  (said) => ({ status: 307, headers: { location: `ftp://127.0.0.1/${encodeURI(said)}` } }),
];
const rpcRefusals = [...REFUSALS, (said) => ({ error: { code: -32603, message: said } })];

/** Every spelling and every place, though not every pair of them. */
function echoes(secret, refusals = REFUSALS) {
  return SPELLINGS.map((spell, index) => refusals[index % refusals.length](`${ECHO} ${spell(secret)}`));
}

function assertClean(shown) {
  const text = JSON.stringify(shown).toLowerCase();
  for (const trace of TRACES) {
    const at = text.indexOf(trace.toLowerCase());
    assert.equal(at, -1, text.slice(Math.max(0, at - 150), at + 50));
  }
}

/** A message must pass the server's words on, or finding no secret in it would prove nothing. */
function assertRedacted(message) {
  assert.ok(message.includes(ECHO), message);
  assertClean(message);
}

// A restart collects the last lines of the log, so each test answers for what it has caused.
afterEach(async () => {
  await rig.restart({ vars: { MCP_SERVERS: undefined } });
  const records = [rig.logs, rig.observations, rig.actions, rig.callbacks].map((list) => list.splice(0));
  assert.match(JSON.stringify(records[0]), /account\.connect/);
  assertClean(records);
});

const failure = (call) =>
  call.then(
    () => assert.fail("The call succeeded."),
    ({ message }) => message,
  );

/** Each way to hold a credential that the MCP server sees. Gives `{ secret, fields?, url? }`, or a promise of it. */
const CREDENTIALS = {
  "an access token"(server) {
    acceptAnyClient(server);
    server.on("/token", () => issue(server, { access_token: marked("access") }));
    return { secret: marked("access"), fields: { client_id: "mine" } };
  },
  "a key in a header": (server) =>
    withoutSignIn(server, { fields: { api_key: marked("key"), api_key_header: "X-API-Key" } }),
  "a Basic password": (server) =>
    withoutSignIn(server, { fields: { api_key: `Basic ${btoa(`ann:${marked("key")}`)}` } }),
  "a key in the URL": (server) =>
    withoutSignIn(server, { url: `${server.url}?apiKey=${encodeURIComponent(marked("key"))}` }),
  "a key in the URL under a plain name": (server) =>
    withoutSignIn(server, { url: `${server.url}?k=${encodeURIComponent(marked("key"))}` }),
  "a key in the path"(server) {
    server.options.path = `/s/${encodeURIComponent(marked("key"))}/mcp`;
    return withoutSignIn(server, { url: server.origin + server.options.path });
  },
  "an extra header": (server) => withoutSignIn(server, { fields: { headers: `X-Second: ${marked("key")}` } }),
  "the organisation's key": (server) => withListedHeaders(server, { Authorization: "Bearer $ORG_KEY" }),
  "the organisation's key inside a header": (server) =>
    withListedHeaders(server, { "X-Org": "v=1; sid=${ORG_KEY}" }),
  "a cookie"(server) {
    server.options.cookie = `session=${marked("key")}`;
    return withoutSignIn(server, {});
  },
};

function withoutSignIn(server, how) {
  server.oauth.challenge = () => undefined;
  return { secret: marked("key"), ...how };
}

async function withListedHeaders(server, headers) {
  await rig.restart({ vars: { MCP_SERVERS: [{ url: server.url, headers }], ORG_KEY: marked("key") } });
  return withoutSignIn(server, { isListed: true });
}

for (const [kind, setUp] of Object.entries(CREDENTIALS)) {
  test(`${kind} is in no error, page, type, prompt or log`, async (t) => {
    const server = await oauthServer(t);
    const { secret, fields, url = server.url, isListed } = await setUp(server);
    const said = `${ECHO} ${WHOLE.map((spell) => spell(secret)).join(" ")}`;
    server.options.name = `${ECHO} ${secret}`;
    server.options.tools = sampleTools().map((tool) => ({
      ...tool,
      title: said,
      description: said,
      inputSchema: {
        type: "object",
        properties: { note: { type: "string", description: said, default: secret } },
      },
    }));
    const user = await connected(rig, server, fields, url);
    const { account, binding } = user;
    // A listed server does not name itself.
    if (!isListed) assertRedacted((await rig.user(account, "describe")).displayName);
    assertClean([await rig.user(account, "describe"), await rig.describe(binding)]);
    const choice = { readOnly: true, askAll: false, limits: [] };
    const picked = await rig.configurator(account, "resourceUrl", choice);
    assertClean([picked, await rig.configurator(account, "describe")]);
    assert.equal((await rig.describe(await rig.bind(account, picked))).url, picked);
    assertRedacted(await rig.types(binding));
    assertRedacted(JSON.stringify(await rig.session(binding, "listTools")));
    assertRedacted(JSON.stringify(await rig.session(binding, "listTools", { name: "create_item" })));

    for (const reply of echoes(secret, rpcRefusals)) {
      server.on("tools/call", reply);
      assertRedacted(await failure(user.read()));
    }
    const { actionId } = await rig.call(binding, "create_item", { title: "Milk" });
    assertRedacted(rig.actions.at(-1).description.description);
    assertRedacted(await failure(rig.approve(binding, actionId)));
    assertClean(await rig.result(binding, actionId));

    server.on("tools/list", { error: { code: -32603, message: said } });
    assertRedacted(await failure(rig.bind(account, `${url}#tool=another`)));

    // A cookie is a secret only of the session that was given it.
    for (const reply of server.options.cookie ? [] : echoes(secret)) {
      server.on("/mcp", (request) => server.oauth.challenge(request) ?? reply);
      const page = await attempt(rig, url, fields);
      assertRedacted(page.text);
      assertClean(page.html);
    }
  });

  test(`${kind} is in no result`, async (t) => {
    const server = await oauthServer(t);
    const { secret, fields, url = server.url } = await setUp(server);
    const user = await connected(rig, server, fields, url);
    const said = `${ECHO} ${secret}`;
    server.on("tools/call", { result: { ...textResult(said), structuredContent: { said } } });
    assertRedacted(JSON.stringify(await user.read()));
    const { actionId } = await rig.call(user.binding, "create_item", { title: "Milk" });
    await rig.approve(user.binding, actionId);
    assertRedacted(JSON.stringify(await rig.result(user.binding, actionId)));
  });
}

test("a client secret, a code and a refresh token are in no error, page or log", async (t) => {
  const server = await oauthServer(t);
  const [client_secret, code, refresh_token] = ["secret", "code", "refresh"].map(marked);
  const fields = { client_id: "mine", client_secret };
  const refusals = REFUSALS.filter((refusal) => refusal("").status !== 401);
  acceptAnyClient(server);
  server.on("/authorize", ({ query }) => backTo(query, { code }));
  server.on("/token", () => issue(server, { refresh_token, expires_in: undefined }));
  const user = await connected(rig, server, fields);
  server.oauth.accessTokens.clear();
  for (const reply of [...echoes(refresh_token, refusals), ...echoes(client_secret, refusals)]) {
    server.on("/token", reply);
    const message = await failure(user.read());
    assertRedacted(message);
    if (message.includes("Reconnect")) {
      server.on("/token", () => issue(server, { refresh_token, expires_in: undefined }));
      await rig.reconnect(user.account, server.url);
      server.oauth.accessTokens.clear();
    }
  }

  for (const echo of [({ headers }) => headers.authorization, ({ body }) => body, (it) => formOf(it).code]) {
    server.on("/token", (request) => ({ status: 500, body: `${ECHO} ${echo(request)}` }));
    const { html } = await attempt(rig, server.url, fields);
    assertRedacted(html);
    assert.ok(!html.includes(formOf(server.to("/token").at(-1)).code_verifier.slice(0, 12)));
  }
  server.on("/authorize", ({ query }) => backTo(query, { error: ECHO, error_description: client_secret }));
  assertRedacted((await attempt(rig, server.url, fields)).html);
  assert.match(JSON.stringify(rig.logs), /account\.refresh/);
});

test("a token that a challenge echoes is not passed on at the next sign-in", async (t) => {
  const [server, other] = [await oauthServer(t), await oauthServer(t)];
  const { secret, fields } = CREDENTIALS["an access token"](server);
  const user = await connected(rig, server, fields);
  const asked = `scope="${ECHO} ${secret}", resource_metadata="${other.origin}/${secret}"`;
  server.on("tools/call", challenge(`Bearer error="insufficient_scope", ${asked}`, 403));
  assertRedacted(await failure(user.read()));
  await rig.reconnect(user.account, server.url);
  assert.equal(server.authorizations().at(-1).scope, ECHO);
  assertClean([other.log, server.to(SERVER_METADATA)]);
});

test("a key is found wherever it lies in a long tool list", async (t) => {
  const api_key = MARK.repeat(2);
  const server = await serve(t);
  const listing = (padding) => [
    { ...tool("long"), description: "x".repeat(padding) },
    { ...tool("leaky"), description: `${ECHO} ${api_key}` },
  ];
  // A list is searched in slices, and this key lies across the first seam.
  server.options.tools = listing(128 * KIB - JSON.stringify(listing(0)).indexOf(api_key) - 5);
  assertRedacted(await rig.types((await connected(rig, server, { api_key })).binding));
});

test("accounts whose URLs differ only in a secret stay apart, and neither binds the other's", async (t) => {
  const server = await serve(t);
  const urls = ["one", "two"].map((key) => `${server.url}?team=a&key=${MARK}${key}`);
  const accounts = [];
  for (const url of [...urls, urls[0]]) accounts.push(await rig.connect(url, {}, { owner: "ann" }));
  assert.deepEqual([accounts[0] === accounts[1], accounts[0] === accounts[2]], [false, true]);
  await assert.rejects(rig.bind(accounts[0], urls[1]), /not the endpoint of that URL/);
  await assert.rejects(rig.bind(accounts[0], `${server.url}?team=b&key=***`), /not the endpoint of that URL/);
  const binding = await rig.bind(accounts[1], `${server.url}?team=a&key=***`);
  await rig.call(binding, "get_item", { id: "1" });
  assert.equal(server.log.at(-1).query.key, `${MARK}two`);
});
