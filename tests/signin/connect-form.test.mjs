// The connect link and its form.
import assert from "node:assert/strict";
import { test } from "node:test";
import { pageText, visit } from "../../harness/index.mjs";
import { answer, field, KIB, rigForFile, serve, times } from "../support/fixtures.mjs";
import { requestsOf } from "../support/wire.mjs";

const rig = await rigForFile({ vars: { MCP_CLIENT_NAME: "Acme OS" } });

const post = (link, url) => fetch(link, { method: "POST", body: new URLSearchParams({ url }) });

async function completions(account) {
  await rig.sync();
  return rig.callbacks.filter((call) => call.account === account && call.method === "complete").length;
}

test("a link is BASE_URL, an account id and a nonce, all new each time", async () => {
  const links = [await rig.connectLink(), await rig.connectLink()];
  const parts = links.flatMap(({ url }) => url.replace(`${rig.baseUrl}/`, "").split("/"));
  for (const part of parts) assert.match(part, /^[0-9a-f]{64}$/);
  assert.equal(new Set(parts).size, 4);
});

test("opening the form does not spend the link, and connecting does", async (t) => {
  const server = await serve(t);
  const { account, url } = await rig.connectLink();
  assert.equal((await fetch(url)).status, 200);

  const done = await visit(url, { url: server.url });
  assert.equal(done.status, 200);
  assert.match(done.html, /window\.close\(\)/);

  const again = await visit(url);
  assert.equal(again.status, 400);
  assert.match(pageText(again), /expired/i);
  assert.equal((await post(url, server.url)).status, 400);
  assert.equal(await completions(account), 1);
});

test("of several racing uses of one link, one wins", async (t) => {
  const servers = await Promise.all(times(4, () => serve(t, { latencyMs: 50 })));
  const { account, url } = await rig.connectLink();
  const statuses = await Promise.all(servers.map(async (server) => (await post(url, server.url)).status));
  assert.deepEqual(statuses.toSorted(), [200, 400, 400, 400]);
  assert.equal(await completions(account), 1);
  assert.equal((await rig.user(account, "describe")).uniqueName, servers[statuses.indexOf(200)].url);
});

test("a wrong nonce or account id gets the expired page, and leaves the real link working", async (t) => {
  const server = await serve(t);
  const [{ url }, other] = [await rig.connectLink(), await rig.connectLink()];
  const [id, nonce] = url.split("/").slice(-2);
  const otherNonce = other.url.split("/").at(-1);
  for (const path of [`${id}/${otherNonce}`, `${"0".repeat(64)}/${nonce}`, `${"z".repeat(64)}/${nonce}`]) {
    const response = await post(`${rig.baseUrl}/${path}`, server.url);
    assert.equal(response.status, 400, path);
    assert.match(await response.text(), /expired/i);
  }
  assert.deepEqual(server.log, []);
  assert.equal((await post(url, server.url)).status, 200);
});

test("a bad address is explained, and the form keeps it as text", async () => {
  const { url } = await rig.connectLink();
  for (const [typed, reason] of [
    ["http://", /not a valid/i],
    ["ftp://127.0.0.1/mcp", /HTTPS/],
    ['http://"><script>alert(1)</script>', /not a valid/i],
  ]) {
    const page = await visit(url, { url: typed });
    assert.equal(page.status, 400, typed);
    assert.match(pageText(page), reason);
    assert.equal(field(page, "url").value, typed);
    assert.ok(!page.html.includes("<script>alert"));
  }
  assert.equal((await visit(url, { url: "  " })).status, 400);
});

test("an address with a password in it is refused unsent", async (t) => {
  const server = await serve(t);
  const page = await visit((await rig.connectLink()).url, {
    url: server.url.replace("//", "//ann:hunter2@"),
  });
  assert.equal(page.status, 400);
  assert.match(pageText(page), /password/i);
  assert.deepEqual(server.log, []);
});

for (const [what, override, reason] of [
  ["hangs up", (_, res) => void res.destroy(), /reach|connection|network/i],
  [
    "serves a web page",
    () => ({ status: 200, headers: { "content-type": "text/html" }, body: "<p>Hi" }),
    /HTML|web page/i,
  ],
  ["has nothing at that path", () => ({ status: 404 }), /404/],
  ["is down", () => ({ status: 503 }), /503/],
]) {
  test(`a server that ${what} is named as such, and the link can be tried again`, async (t) => {
    const [broken, working] = [await serve(t, { override }), await serve(t)];
    const { account, url } = await rig.connectLink();
    const page = await visit(url, { url: broken.url });
    assert.equal(page.status, 502);
    assert.match(pageText(page), reason);
    assert.equal(field(page, "url").value, broken.url);
    assert.equal(await completions(account), 0);

    assert.equal((await visit(url, { url: working.url })).status, 200);
    assert.equal((await rig.user(account, "describe")).uniqueName, working.url);
  });
}

test("a server's error is shown as text", async (t) => {
  const server = await serve(t);
  answer(server, "initialize", { error: { code: -32603, message: "<img src=x> is full" } });
  const page = await visit((await rig.connectLink()).url, { url: server.url });
  assert.equal(page.status, 502);
  assert.match(pageText(page), /is full/);
  assert.ok(!page.html.includes("<img src=x"));
});

test("an address is trimmed, and stored with its query and without its fragment", async (t) => {
  const server = await serve(t);
  const account = await rig.connect(`  ${server.url}?team=a#tool=x \n`);
  const binding = await rig.bind(account, `${server.url}?team=a`);
  assert.equal((await rig.describe(binding)).url, `${server.url}?team=a`);
  assert.ok(server.log.every(({ query }) => query.team === "a"));
});

test("the handshake gives MCP_CLIENT_NAME and asks for no capabilities", async (t) => {
  const server = await serve(t);
  await rig.connect(server.url);
  const { clientInfo, capabilities } = requestsOf(server, "initialize")[0].rpc.params;
  assert.equal(clientInfo.name, "Acme OS");
  assert.deepEqual(capabilities, {});
});

test("pages may not be cached, framed or named as a referrer", async () => {
  const { headers } = await fetch((await rig.connectLink()).url);
  assert.match(headers.get("cache-control"), /no-store/);
  assert.match(headers.get("content-security-policy"), /frame-ancestors 'none'/);
  assert.equal(headers.get("referrer-policy"), "no-referrer");
  assert.equal(headers.get("x-content-type-options"), "nosniff");
});

test("a form over 128 KiB gets 413, sends nothing, and leaves the link working", async (t) => {
  const server = await serve(t);
  const { account, url } = await rig.connectLink();
  const formOfSize = (bytes) => `${new URLSearchParams({ url: server.url })}&padding=`.padEnd(bytes, "x");
  // The runtime closes a connection whose body was not read, so none is used twice.
  const headers = { "content-type": "application/x-www-form-urlencoded", connection: "close" };
  const send = (body) => fetch(url, { method: "POST", headers, body, duplex: "half" });

  const tooLarge = formOfSize(128 * KIB + 1);
  // A stream is sent in chunks, with no Content-Length to go by.
  for (const body of [tooLarge, new Blob([tooLarge]).stream()]) {
    const refused = await send(body);
    assert.equal(refused.status, 413);
    assert.match(await refused.text(), /The form is too large/);
  }
  assert.deepEqual([server.log, await completions(account)], [[], 0]);

  assert.equal((await send(formOfSize(128 * KIB))).status, 200);
  assert.equal(await completions(account), 1);
});

test("other methods get 405 and other paths 404", async () => {
  const { url } = await rig.connectLink();
  for (const method of ["PUT", "DELETE"]) assert.equal((await fetch(url, { method })).status, 405, method);
  const strays = [
    rig.baseUrl,
    `${rig.baseUrl}/a/b`,
    `${url}/more`,
    url.replace("/gatekeeper/mcp", "/gatekeeper/other"),
  ];
  for (const stray of strays) assert.equal((await fetch(stray)).status, 404, stray);
});

test("a link outlives a restart, and BASE_URL's path is the routing prefix", async (t) => {
  const server = await serve(t);
  const { url } = await rig.connectLink();
  await rig.restart({ vars: { BASE_URL: `${rig.origin}/tools/mcp//` } });
  t.after(() => rig.restart({ vars: { BASE_URL: rig.baseUrl } }));
  assert.equal((await fetch(url)).status, 404);
  assert.equal((await post(url.replace("/gatekeeper/", "/tools/"), server.url)).status, 200);
  assert.match((await rig.connectLink()).url, /:\d+\/tools\/mcp\/[0-9a-f]{64}\//);
});
