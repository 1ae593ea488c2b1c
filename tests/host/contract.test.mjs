// What Cloudflare OS asks of the vendor, an account and a binding.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { sampleTools } from "../../harness/index.mjs";
import { bindServer, rigForFile, serve, until } from "../support/fixtures.mjs";

const rig = await rigForFile({ scripts: join(import.meta.dirname, "../support/workerd/host-calls.mjs") });
const patternsOf = (resources) => resources.map(({ urlPattern }) => urlPattern);

test("the vendor describes itself", async () => {
  const vendor = await rig.vendor("describe");
  assert.equal(vendor.displayName, "MCP Server");
  assert.equal(vendor.url, "https://modelcontextprotocol.io");
  assert.match(vendor.logo.url, /^data:image\/svg\+xml,/);
  assert.ok(vendor.tagline && vendor.description);
  assert.ok(!("providesAuth" in vendor) && !("autoProvisionsAccount" in vendor));
  assert.match(await rig.vendor("getTypeScriptTypes"), /McpCallResult/);
  assert.equal(await rig.vendor("versionTag"), undefined);
});

test("vendor and account offer the same resources, and a binding gets the one for its scheme", async (t) => {
  const { server, account } = await bindServer(t, rig);
  const resources = await rig.vendor("getSupportedResources", { userId: "ann" });
  assert.deepEqual(patternsOf(resources), ["https://*", "http://*"]);
  assert.deepEqual(await rig.user(account, "getSupportedResources"), resources);
  assert.deepEqual(await rig.run("resourceOf", account, server.url), resources[1]);
});

test("an account describes itself, and offers no identity", async (t) => {
  const { server, account } = await bindServer(t, rig, { name: "Acme\n**Tools**" });
  const { displayName, uniqueName } = await rig.user(account, "describe");
  assert.equal(displayName, "Acme Tools");
  assert.equal(uniqueName, server.url);
  assert.equal(await rig.user(account, "getAuthenticatedEmail"), null);
  assert.deepEqual(await rig.user(account, "ensureResources", ["https://*"]), {});
  await rig.run("verify", account);
});

test("a binding describes its grant", async (t) => {
  const { server, account, binding } = await bindServer(t, rig, { tools: sampleTools(5) });
  const whole = await rig.describe(binding);
  assert.equal(whole.url, server.url);
  assert.equal(whole.title, "Test server");
  assert.match(whole.snippet, /\b3\b.*\b2\b/);
  assert.match(await rig.types(binding), new RegExp(`export interface ${whole.tsType}\\b`));

  const one = await rig.describe(await rig.bind(account, `${server.url}#tool=get_item`));
  assert.equal(one.title, "Test server: get_item");
  assert.notEqual(one.tsType, whole.tsType);
});

test("connecting the same server twice leaves the first account working", async (t) => {
  const server = await serve(t);
  const first = await rig.connect(server.url, {}, { owner: "ann" });
  // The host describes and revokes the second account while that account is still waiting for it.
  assert.equal(await rig.connect(server.url, {}, { owner: "ann" }), first);
  assert.equal(rig.page.status, 200);
  const binding = await rig.bind(first, server.url);
  assert.equal((await rig.call(binding, "get_item", { id: "1" })).status, "ok");
});

test("after a disconnect, a binding sends nothing", async (t) => {
  const { server, account, binding, read, queue } = await bindServer(t, rig);
  await read();
  const id = await queue();
  await rig.disconnect(account);
  await assert.rejects(read(), /connect/i);
  await assert.rejects(rig.approve(binding, id), /connect/i);
  assert.equal(server.calls().length, 1);
});

test("a reconnect keeps the endpoint, whatever is posted, and the bindings", async (t) => {
  const { server, account, read } = await bindServer(t, rig);
  const other = await serve(t);
  const { url } = await rig.user(account, "reconnect");
  const response = await fetch(url, { method: "POST", body: new URLSearchParams({ url: other.url }) });
  assert.equal(response.status, 200);
  assert.equal((await rig.user(account, "describe")).uniqueName, server.url);
  assert.equal(rig.callbacks.at(-1).method, "credentialsRestored");
  assert.equal((await read()).status, "ok");
  assert.deepEqual(other.log, []);
});

test("nobody but the owner may open a binding", async (t) => {
  const { server, account, binding, read, observations } = await bindServer(t, rig);
  await assert.rejects(rig.share(binding, await rig.connect(server.url)), /only the owner.*Blueprint/);
  await rig.share(binding, account);
  await rig.gatekeeper(binding, "removeObserver", "visitor");

  const access = await rig.gatekeeper(binding, "verifyObserverAccess", [{ id: "visitor" }], []);
  assert.deepEqual(access, { allowedObserverIds: [] });
  await read();
  assert.ok(!("subresources" in observations()[0].description));
});

test("an unknown method fails as the runtime's own, which is how newer hosts probe", async (t) => {
  const { account, binding } = await bindServer(t, rig);
  await assert.rejects(rig.vendor("createAccount"), /does not implement/);
  await assert.rejects(rig.user(account, "startAppUi"), /does not implement/);
  await assert.rejects(rig.gatekeeper(binding, "applyActionsThrough", 1), /does not implement/);
});

test("a session keeps its queue for as long as it lives, and no longer", async (t) => {
  const { binding, read } = await bindServer(t, rig);
  assert.deepEqual(await rig.run("readOnOneSession", binding, 3), ["ok", "ok", "ok"]);
  await assert.rejects(read("not an object"), { message: "A tool's arguments must be a JSON object." });
  assert.ok(rig.queues.opened >= 2);
  await until(
    () => rig.sync().then(() => rig.queues.disposed === rig.queues.opened),
    "every queue is disposed",
  );
});
