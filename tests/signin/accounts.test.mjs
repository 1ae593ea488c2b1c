// An account's life: its label, and reconnecting and disconnecting under both generations of host.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { pageText, visit } from "../../harness/index.mjs";
import { liveTokens, rigForFile, serve, until } from "../support/fixtures.mjs";
import { formOf, json } from "../support/wire.mjs";
import {
  acceptAnyClient,
  challenge,
  connected,
  gate,
  keyServer,
  oauthServer,
  reconnectLink,
  signedIn,
  withStaleToken,
} from "../support/signin.mjs";

const rig = await rigForFile({
  scripts: join(import.meta.dirname, "../support/workerd/failing-callback.mjs"),
});
const commit = (account, stageId) => rig.user(account, "commitReconnect", stageId);

function useNewerHost(t) {
  rig.newerHost = true;
  t.after(() => (rig.newerHost = false));
}

/** A reconnect that is waiting for its tokens. `finish()` lets them through, and resolves to the last page. */
async function stalledReconnect(t) {
  const { server, user } = await signedIn(t, rig);
  const exchange = gate();
  server.on("/token", exchange.reply);
  const page = visit(await reconnectLink(rig, user.account));
  await exchange.reached;
  function finish() {
    exchange.release();
    return page;
  }
  return { server, user, finish };
}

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
  // The token of the replaced stage was revoked, which leaves the first and the staged one.
  assert.deepEqual([await tokenInUse(), server.oauth.accessTokens.size], [1, 2]);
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
    await assert.rejects(
      rig.reconnect(user.account, server.url, { api_key: "second-key" }),
      /Connecting ended on HTTP 502/,
    );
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
  assert.deepEqual(liveTokens(server), []);
  await assert.rejects(commit(account, stageId), /expired or was replaced/);
});

test("a sign-in that a newer link has overtaken changes nothing", async (t) => {
  const { user, finish } = await stalledReconnect(t);
  const newer = await reconnectLink(rig, user.account);
  assert.match(pageText(await finish()), /expired/);
  assert.deepEqual(await user.heard("credentialsRestored"), []);
  assert.equal((await visit(newer)).status, 200);
});

test("a sign-in that a disconnect has overtaken is revoked", async (t) => {
  const { server, user, finish } = await stalledReconnect(t);
  await rig.disconnect(user.account);
  assert.match(pageText(await finish()), /expired/);
  assert.deepEqual(liveTokens(server), []);
  await assert.rejects(user.read(), /disconnected/);
});

test("a disconnect revokes both tokens and stops all calls, even if revoking fails", async (t) => {
  const { server, user } = await signedIn(t, rig);
  server.on("/revoke", { status: 500 });
  await rig.disconnect(user.account);
  const revoked = server.to("/revoke").map((request) => formOf(request).token);
  assert.deepEqual(revoked, liveTokens(server));
  await assert.rejects(user.read(), /disconnected/);
  assert.deepEqual(server.calls(), []);
});

test("tokens that arrive after a disconnect are revoked, and never used", async (t) => {
  const { server, user } = await withStaleToken(t, rig);
  const refresh = gate();
  server.onRefresh(refresh.reply);
  const reading = assert.rejects(user.read(), /disconnected/);
  await refresh.reached;
  await rig.disconnect(user.account);
  refresh.release();
  await reading;
  await until(() => liveTokens(server).length === 0, "the late tokens are revoked");
  assert.equal(server.calls().length, 1);
});

for (const [outcome, reply] of [
  ["tokens", undefined],
  ["a refusal", () => json({ error: "invalid_grant" }, 400)],
]) {
  test(`${outcome} from a refresh cannot reach a newer connection`, async (t) => {
    const { server, user } = await withStaleToken(t, rig);
    const refresh = gate(reply);
    server.onRefresh(refresh.reply);
    const reading = assert.rejects(user.read(), /reconnected meanwhile/);
    await refresh.reached;
    await rig.reconnect(user.account);
    refresh.release();
    await reading;
    await user.assertWorks();
    assert.equal(server.log.at(-1).headers.authorization, `Bearer ${[...server.oauth.accessTokens].at(-1)}`);
    assert.deepEqual(await user.heard(), []);
  });
}

test("a 401 from before a reconnect does not expire the new connection", async (t) => {
  const { server, user } = await signedIn(t, rig);
  const call = gate(() => challenge("Bearer"));
  server.on("tools/call", call.reply);
  const reading = assert.rejects(user.read(), /reconnected meanwhile/);
  await call.reached;
  await rig.reconnect(user.account);
  call.release();
  await reading;
  assert.deepEqual(await user.heard(), []);
});
