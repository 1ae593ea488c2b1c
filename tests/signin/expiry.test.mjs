// An account that has expired, and what makes it live again.
import assert from "node:assert/strict";
import { test } from "node:test";
import { liveTokens, rigForFile } from "../support/fixtures.mjs";
import { challenge, signedIn, withStaleToken } from "../support/signin.mjs";
import { json } from "../support/wire.mjs";

const rig = await rigForFile();

test("after a stray 401, the host hears once that a call works again", async (t) => {
  const { server, user } = await signedIn(t, rig);
  server.on("tools/call", challenge("Bearer"));
  await assert.rejects(user.read(), /Reconnect/);
  server.on("tools/call", undefined);
  await user.assertWorks();
  await user.assertWorks();
  assert.deepEqual([(await user.heard()).length, (await user.heard("credentialsRestored")).length], [1, 1]);
});

test("a read that works does not hide that a write still needs a scope", async (t) => {
  const { server, user } = await signedIn(t, rig);
  const more = challenge('Bearer error="insufficient_scope", scope="items:write"', 403);
  server.on("tools/call", ({ rpc }) => (rpc.params.name === "create_item" ? more : undefined));
  const { actionId } = await rig.call(user.binding, "create_item", { title: "Milk" });
  await assert.rejects(rig.approve(user.binding, actionId), /items:write.*Reconnect/);
  await user.assertWorks();
  assert.deepEqual(await user.heard("credentialsRestored"), []);
});

test("a dead refresh token is posted once, however many calls and restarts follow", async (t) => {
  const { server, user } = await withStaleToken(t, rig);
  server.onRefresh(json({ error: "invalid_grant" }, 400));
  await assert.rejects(user.read(), /invalid_grant.*Reconnect/);
  await rig.restart();
  await assert.rejects(user.read(), /invalid_grant.*Reconnect/);
  assert.equal(server.refreshes().length, 1);
  await rig.reconnect(user.account);
  await user.assertWorks();
});

test("the tokens of a staged reconnect are revoked when another takes its place", async (t) => {
  rig.newerHost = true;
  t.after(() => (rig.newerHost = false));
  const { server, user } = await signedIn(t, rig);
  const inUse = liveTokens(server);
  await rig.reconnect(user.account);
  const abandoned = liveTokens(server).filter((token) => !inUse.includes(token));
  await rig.user(user.account, "commitReconnect", await rig.reconnect(user.account));
  assert.deepEqual(
    abandoned.map((token) => liveTokens(server).includes(token)),
    [false, false],
  );
  await user.assertWorks();
});

test("a JSON token reply is not taken for a form because of what a string in it holds", async (t) => {
  const { user } = await signedIn(t, rig, { members: { note: "see ?a=1&error=none" } });
  await user.assertWorks();
});
