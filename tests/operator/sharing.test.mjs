// Who may open a workspace that uses a binding.
import assert from "node:assert/strict";
import { test } from "node:test";
import { serve } from "../support/fixtures.mjs";
import { events, listing, press, serveKeyed } from "../support/operator.mjs";
import { bindShop, deploy } from "../support/portal.mjs";

test("a colleague is admitted with their own account on the shared server, while it is shared", async (t) => {
  const [server, other] = [await serveKeyed(t), await serve(t)];
  const entry = { url: server.url, name: "Wiki", headers: { Authorization: "$ORG_KEY" } };
  const rig = await listing(t, [
    { ...entry, shared: true },
    { url: other.url, shared: true },
  ]);
  const [owner, colleague, left] = await Promise.all([1, 2, 3].map(() => press(rig, server.url)));
  const elsewhere = await press(rig, other.url);
  const binding = await rig.bind(owner, server.url);
  await rig.share(binding, colleague);
  await rig.share(binding, owner);
  await assert.rejects(rig.share(binding, elsewhere), /connect your account for Wiki/);
  const logged = await events(rig, "observer.", 3);
  assert.deepEqual(
    logged.map((it) => [it.event, it.outcome, it.observerAccountId === it.accountId]),
    [
      ["observer.admitted", "shared", false],
      ["observer.admitted", "own-account", true],
      ["observer.refused", "refused", false],
    ],
  );

  await rig.user(left, "revoke");
  await rig.reconnect(owner);
  const everyone = [owner, colleague, left, elsewhere];
  assert.deepEqual(await rig.verifyObservers(binding, everyone), [owner, colleague]);
  assert.equal((await rig.gatekeeper(binding, "getHistoricalSubresources")).length, 1);
  await rig.restart({ vars: { MCP_SERVERS: [entry] } });
  await assert.rejects(rig.share(binding, colleague), /only the owner/);
  assert.deepEqual(await rig.verifyObservers(binding, everyone), [owner]);
});

test("an account that has ever had a key, headers or a sign-in of its own is never shared", async (t) => {
  const server = await serve(t, { oauth: {} });
  const rig = await listing(t, [{ url: server.url, shared: true }]);
  const signedIn = await press(rig, server.url);
  server.oauth.challenge = () => undefined;
  const colleague = await press(rig, server.url);
  await assert.rejects(rig.share(await rig.bind(signedIn, server.url), colleague), /only the owner/);

  for (const fields of [{ api_key: "my-own-key" }, { headers: "X-User: ann" }]) {
    const account = await press(rig, server.url, fields);
    const binding = await rig.bind(account, server.url);
    await assert.rejects(rig.share(binding, colleague), /only the owner/);
    await rig.reconnect(account, server.url, { forget_secrets: "on" });
    await rig.reconnect(account);
    await assert.rejects(rig.share(binding, colleague), /only the owner/);
  }
});

test("a portal with one identity for all is shared only if the operator says so", async (t) => {
  const { portal, rig } = await deploy(t, { MCP_PORTAL_AUTH: "token", MCP_PORTAL_TOKEN: "a-token" });
  const { binding } = await bindShop(rig, portal);
  const colleague = await rig.connect();
  await assert.rejects(rig.share(binding, colleague), /only the owner/);
  await rig.restart({ vars: { MCP_PORTAL_SHARED: true } });
  assert.deepEqual(await rig.verifyObservers(binding, [colleague]), [colleague]);
});
