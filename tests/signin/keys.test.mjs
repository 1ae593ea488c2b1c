// API keys: how they are typed, checked, sent and replaced.
import assert from "node:assert/strict";
import { test } from "node:test";
import { pageText, visit } from "../../harness/index.mjs";
import { field, rigForFile, serve, times } from "../support/fixtures.mjs";
import { attempt, connected, keyServer, oauthServer, reconnectLink } from "../support/signin.mjs";

const rig = await rigForFile();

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
    [{ api_key_header: "k-123" }, /key itself goes in Key/],
    [{ headers: "k-123" }, /Line 1 of the headers/],
    [{ headers: "A: k-123\n\na: k-123" }, /Line 3 .* repeats/],
    [{ headers: "Host: k-123" }, /belongs to the protocol/],
    [{ headers: times(21, (index) => `H${index}: k-123`).join("\n") }, /at most 20/],
    [{ api_key, headers: "authorization: k-123" }, /Give it once/],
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
    const form = { html: await (await fetch(await reconnectLink(rig, user.account))).text() };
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
  const link = await reconnectLink(rig, user.account);
  assert.match(pageText(await visit(link)), /needs an API key/);
  await fetch(link, { method: "POST", body: new URLSearchParams({ api_key: "k-123" }) });
  await user.assertWorks();
});

test("a key that was pasted into Header is not shown again", async (t) => {
  const server = await keyServer(t, "authorization", "Bearer right");
  for (const pasted of ["sk-live-abcdef", "ghp_a1B2c3D4e5F6g7H8", "X-API-Key: abcdefghijklmnopq"]) {
    for (const api_key of ["", "X-API-Key"]) {
      const page = await attempt(rig, server.url, { api_key, api_key_header: pasted });
      assert.equal(field(page, "api_key_header").value, "");
    }
  }
});

test("two keys in two headers are both sent, and a reconnect keeps, replaces or forgets them", async (t) => {
  const server = await serve(t);
  let wanted = ["one", "two"];
  server.options.override = ({ headers }) =>
    headers["dd-api-key"] === wanted[0] && headers["dd-application-key"] === wanted[1]
      ? undefined
      : { status: 403 };
  assert.match((await attempt(rig, server.url, { headers: "DD-API-KEY: one" })).text, /with these headers/);
  await rig.connect(server.url, {
    api_key: "one",
    api_key_header: "DD-API-KEY",
    headers: "DD-APPLICATION-KEY:two",
  });
  const user = await connected(rig, server, { headers: '"DD-API-KEY": "one",\r\n"DD-APPLICATION-KEY: two"' });
  await rig.reconnect(user.account, server.url, { headers: "" });
  await user.assertWorks();
  wanted = ["three", undefined];
  await rig.reconnect(user.account, server.url, { headers: "DD-API-KEY: three" });
  await user.assertWorks();
  wanted = [];
  await rig.reconnect(user.account, server.url, { forget_secrets: "on" });
  await user.assertWorks();
});

test("extra headers go beside a sign-in's token, and never to its issuer", async (t) => {
  const server = await oauthServer(t);
  server.patch("/token", { expires_in: undefined });
  const user = await connected(rig, server, { headers: "X-Tenant: acme" });
  server.oauth.accessTokens.clear();
  await user.assertWorks();
  for (const { path, headers } of server.log)
    assert.equal(headers["x-tenant"], path === "/mcp" ? "acme" : undefined);
});
