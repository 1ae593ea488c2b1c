// API keys and labels, and reconnecting under both generations of host.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { pageText, visit } from "../../harness/index.mjs";
import { rigForFile, serve } from "../support/fixtures.mjs";
import { acceptAnyClient, attempt, connected, field, gate, keyServer, oauthServer } from "./support.mjs";

const rig = await rigForFile({ scripts: join(import.meta.dirname, "host-scripts.mjs") });
const reconnectLink = async (account) => (await rig.user(account, "reconnect")).url;
const commit = (account, stageId) => rig.user(account, "commitReconnect", stageId);

function useNewerHost(t) {
  rig.newerHost = true;
  t.after(() => (rig.newerHost = false));
}

test("a key is sent as it was meant, however it was typed", async (t) => {
  const server = await keyServer(t);
  for (const [api_key_header, api_key, ...sent] of [
    ["", "k-123", "authorization", "Bearer k-123"],
    ["", " bearer  k-123\r\n", "authorization", "Bearer k-123"],
    ["", '\ufeff"k-123"', "authorization", "Bearer k-123"],
    ["", "Authorization: Bearer k-123", "authorization", "Bearer k-123"],
    ["", "X-API-Key: k-123", "x-api-key", "k-123"],
    ["", "Basic dTpw", "authorization", "Basic dTpw"],
    ["", "id:k-123", "authorization", "Bearer id:k-123"],
    ["Bearer", "k-123", "authorization", "Bearer k-123"],
    ["authorization", "k-123", "authorization", "Bearer k-123"],
    ["Authorization: Token", "k-123", "authorization", "Token k-123"],
    [" X-API-Key: ", "k-123", "x-api-key", "k-123"],
    ["X-Auth: Bearer", "Bearer k-123", "x-auth", "Bearer k-123"],
  ]) {
    server.key = sent;
    assert.equal((await attempt(rig, server.url, { api_key, api_key_header })).status, 200, api_key);
  }
});

test("options that cannot work are explained, and nothing is sent", async (t) => {
  const server = await serve(t);
  const api_key = "k-123";
  const reserved = ["Host", "Mcp-Session-Id", "content-type", "Connection", "Proxy-Authorization"];
  for (const [fields, reason] of [
    ...reserved.map((api_key_header) => [{ api_key, api_key_header }, /belongs to the protocol/]),
    [{ api_key, api_key_header: "X API" }, /must be a name/],
    [{ api_key, api_key_header: "X-API-Key: k-123" }, /without the key itself/],
    [{ api_key: "k-123\nX-Admin: 1" }, /one line|must be a name/],
    [{ api_key: "k-123é" }, /plain ASCII/],
    [{ api_key: "Bearer" }, /one line/],
    [{ api_key, client_id: "mine" }, /not both/],
    [{ client_secret: "k-123" }, /needs its client ID/],
    [{ label: "x".repeat(61) }, /at most 60/],
  ]) {
    const page = await attempt(rig, server.url, fields);
    assert.equal(page.status, 400, page.text);
    assert.match(page.text, reason);
    assert.ok(!page.html.includes("k-123"));
  }
  assert.deepEqual(server.log, []);
});

test("the form asks for a key, says when it is wrong, and keeps the rest", async (t) => {
  const server = await keyServer(t, "authorization", "ApiKey right");
  const { url } = await rig.connectLink();
  const asked = await visit(url, { url: server.url });
  assert.match(pageText(asked), /needs an API key.*Bad key.*enter it below/);
  assert.match(asked.html, /<details open/);

  const fields = { url: server.url, api_key_header: "Authorization: ApiKey", label: "Work" };
  const refused = await visit(url, { ...fields, api_key: "wrong" });
  assert.match(pageText(refused), /HTTP 401.*Bad key.*Check the API key/);
  for (const [name, value] of Object.entries(fields)) assert.equal(field(refused, name).value, value);
  assert.equal((await visit(url, { ...fields, api_key: "right" })).status, 200);
});

for (const [api_key_header, name, scheme] of [
  ["X-API-Key", "x-api-key", ""],
  ["Authorization: ApiKey", "authorization", "ApiKey "],
]) {
  test(`a reconnect replaces a key, and keeps the endpoint and ${api_key_header}`, async (t) => {
    const [server, other] = [await keyServer(t, name, `${scheme}first-key`), await serve(t)];
    const user = await connected(rig, server, { api_key: "first-key", api_key_header });
    const form = { html: await (await fetch(await reconnectLink(user.account))).text() };
    assert.equal(field(form, "api_key_header").value, api_key_header);
    assert.ok(!form.html.includes("first-key"));
    await rig.reconnect(user.account, server.url, { api_key_header });
    await assert.rejects(rig.reconnect(user.account, server.url, { api_key_header: "X-Other" }), /key again/);
    await assert.rejects(rig.reconnect(user.account, server.url, { api_key: "wrong" }), /Check the API key/);
    await user.assertWorks();

    server.key = [name, `${scheme}second-key`];
    await assert.rejects(user.read(), /no longer works.*Reconnect/);
    assert.equal((await user.heard()).length, 1);
    await rig.reconnect(user.account, other.url, { api_key: "second-key" });
    await user.assertWorks();
    assert.deepEqual(other.log, []);
  });
}

test("a public server that comes to need a key is given one by reconnecting", async (t) => {
  const server = await keyServer(t, "authorization", undefined);
  const user = await connected(rig, server);
  server.key = ["authorization", "Bearer k-123"];
  await assert.rejects(user.read(), /needs a sign-in or a key/);
  const link = await reconnectLink(user.account);
  assert.match(pageText(await visit(link)), /needs an API key/);
  await fetch(link, { method: "POST", body: new URLSearchParams({ api_key: "k-123" }) });
  await user.assertWorks();
});

test("a reconnect keeps an own client, and can replace its secret", async (t) => {
  const server = await oauthServer(t);
  acceptAnyClient(server);
  const { account } = await connected(rig, server, { client_id: "mine", client_secret: "first" });
  await rig.reconnect(account, server.url, { client_id: "mine" });
  await rig.reconnect(account, server.url, { client_id: "mine", client_secret: "second" });
  const sent = server.to("/token").map(({ headers }) => atob(headers.authorization.split(" ")[1]));
  assert.deepEqual(sent, ["mine:first", "mine:first", "mine:second"]);
});

test("labels tell one user's accounts on a server apart, and outlast a reconnect", async (t) => {
  const server = await serve(t);
  const accounts = [];
  for (const label of ["", "Work", "Home", " Work "]) {
    accounts.push(await rig.connect(server.url, { label }, { owner: "ann" }));
  }
  assert.equal(new Set(accounts).size, 3);
  assert.equal(accounts[3], accounts[1]);
  await rig.reconnect(accounts[1]);
  const { displayName, uniqueName } = await rig.user(accounts[1], "describe");
  assert.deepEqual([displayName, uniqueName], ["Test server (Work)", `${server.url} (Work)`]);
});

test("under an older host a reconnect takes effect at once, and its page closes", async (t) => {
  const user = await connected(rig, await oauthServer(t));
  assert.equal(await rig.reconnect(user.account), undefined);
  assert.equal((await user.heard("credentialsRestored")).length, 1);
  assert.match(rig.page.html, /window\.close\(\)/);
});

test("a newer host gets its ticket back, and a reconnect waits for its commit", async (t) => {
  useNewerHost(t);
  const server = await oauthServer(t);
  const user = await connected(rig, server);
  const assertHandsOff = async (method) => {
    const { ticket } = (await user.heard(method)).at(-1);
    assert.ok(rig.page.html.includes(`location.replace("${rig.origin}/connect/handoff#${ticket}")`));
  };
  const tokenInUse = async () => {
    await user.assertWorks();
    return [...server.oauth.accessTokens].indexOf(server.log.at(-1).headers.authorization.split(" ")[1]);
  };
  await assertHandsOff("complete");
  const [replaced, staged] = [await rig.reconnect(user.account), await rig.reconnect(user.account)];
  await assertHandsOff("reconnectComplete");
  await assert.rejects(commit(user.account, replaced), /expired or was replaced/);
  assert.equal(await tokenInUse(), 0);

  await commit(user.account, staged);
  assert.equal(await tokenInUse(), 2);
  await assert.rejects(commit(user.account, staged), /expired or was replaced/);
  assert.deepEqual(await user.heard("credentialsRestored"), []);
});

test("a newer host's refusal leaves a reconnect uncommitted", async (t) => {
  useNewerHost(t);
  const server = await keyServer(t, "authorization", "Bearer first-key");
  const user = await connected(rig, server, { api_key: "first-key" });
  server.key = ["authorization", "Bearer second-key"];
  // After a handoff, not even the words of a host that cannot stage are believed.
  for (const words of ["Not now.", 'The RPC receiver does not implement the method "reconnectComplete".']) {
    await rig.run("failNextCallback", words);
    await assert.rejects(rig.reconnect(user.account, server.url, { api_key: "second-key" }));
    assert.ok(pageText(rig.page).includes(`Could not save the connection ${words}`), pageText(rig.page));
    await assert.rejects(user.read(), /no longer works/);
  }
});

test("a disconnect revokes staged tokens too, and ends the stage", async (t) => {
  useNewerHost(t);
  const server = await oauthServer(t);
  const { account } = await connected(rig, server);
  const stageId = await rig.reconnect(account);
  await rig.user(account, "revoke");
  assert.deepEqual([...server.oauth.accessTokens, ...server.oauth.refreshTokens], []);
  await assert.rejects(commit(account, stageId), /expired or was replaced/);
});

test("a sign-in that a newer link has overtaken changes nothing", async (t) => {
  const server = await oauthServer(t);
  const user = await connected(rig, server);
  const exchange = gate();
  server.on("/token", exchange.reply);
  const slow = visit(await reconnectLink(user.account));
  await exchange.reached;
  const newer = await reconnectLink(user.account);
  exchange.release();
  assert.match(pageText(await slow), /expired/);
  assert.deepEqual(await user.heard("credentialsRestored"), []);
  assert.equal((await visit(newer)).status, 200);
});

test("a sign-in that a disconnect has overtaken is revoked", async (t) => {
  const server = await oauthServer(t);
  const user = await connected(rig, server);
  const exchange = gate();
  server.on("/token", exchange.reply);
  const slow = visit(await reconnectLink(user.account));
  await exchange.reached;
  await rig.disconnect(user.account);
  exchange.release();
  assert.match(pageText(await slow), /expired/);
  assert.deepEqual([...server.oauth.accessTokens, ...server.oauth.refreshTokens], []);
  await assert.rejects(user.read(), /disconnected/);
});
