// Storage that an earlier release wrote, as record.mjs dumped it, opened by this build. A test that fails here
// means that a deploy would lose something. This build is free to list tools and shake hands again.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { describe, test } from "node:test";
import { loadBuild } from "../../harness/index.mjs";
import { echoed, KIB, liveTokens, namesOf, readTool, rigForFile, serve } from "../support/fixtures.mjs";
import { keyServer, oauthServer } from "../support/signin.mjs";
import { predecessor, restoreSnapshot } from "../support/snapshots.mjs";

const FORMATS = ["format-1.json"];
const DAY = 86_400_000;

const rig = await rigForFile();

async function upgrade(server, snapshot, ageMs) {
  await rig.restart({ built: predecessor });
  const restored = await restoreSnapshot(rig, server, snapshot, ageMs);
  await rig.restart({ built: loadBuild("mcp") });
  return restored;
}

const read = async (binding, args = { id: "1" }) => echoed(await rig.session(binding, "getItem", args)).args;
const listed = async (binding) => namesOf(await rig.session(binding, "listTools"));
const titlesSent = (server) => server.calls().map((call) => call.arguments.title);

async function tokenInUse(server, binding) {
  assert.deepEqual(await read(binding), { id: "1" });
  const { headers } = server.log.findLast(({ rpc }) => rpc?.method === "tools/call");
  return headers.authorization.replace("Bearer ", "");
}

function withoutCachedCatalog(snapshot) {
  const copy = structuredClone(snapshot);
  const { kv } = copy.bindings.all;
  for (const key of Object.keys(kv).filter((name) => name.startsWith("listing:"))) delete kv[key];
  return copy;
}

for (const file of FORMATS) {
  const recorded = JSON.parse(readFileSync(new URL(file, import.meta.url), "utf8"));

  describe(file, () => {
    test("an OAuth account uses its live token, and a disconnect revokes it", async (t) => {
      const server = await oauthServer(t);
      const { account, bindings } = await upgrade(server, recorded.oauth);
      const { displayName, uniqueName } = await rig.user(account, "describe");
      assert.deepEqual([displayName, uniqueName], ["Test server", server.url]);
      assert.equal(await tokenInUse(server, bindings.all), recorded.oauth.server.accessTokens[0]);
      assert.deepEqual(server.refreshes(), []);
      await rig.disconnect(account);
      assert.deepEqual(liveTokens(server), []);
    });

    test("an OAuth account whose token has run out refreshes it as the stored client", async (t) => {
      const server = await oauthServer(t);
      const { bindings } = await upgrade(server, recorded.oauth, DAY);
      server.oauth.accessTokens.clear();
      assert.deepEqual(await read(bindings.all), { id: "1" });
      assert.deepEqual(server.refreshes(), [
        {
          grant_type: "refresh_token",
          refresh_token: recorded.oauth.server.refreshTokens[0],
          client_id: recorded.oauth.account.kv.oauthClient.client_id,
          resource: server.url,
        },
      ]);
    });

    test("an account with an API key keeps the key, its header and its label", async (t) => {
      const server = await keyServer(t, "x-api-key", "k-123");
      const { account, bindings } = await upgrade(server, recorded.key);
      const { displayName, uniqueName } = await rig.user(account, "describe");
      assert.deepEqual([displayName, uniqueName], ["Test server (Work)", `${server.url} (Work)`]);
      assert.deepEqual(await read(bindings.all), { id: "1" });
    });

    test("a public account sends no credentials, and takes a new binding", async (t) => {
      const server = await serve(t);
      const { account, bindings } = await upgrade(server, recorded.grants);
      assert.deepEqual(await read(bindings.all), { id: "1" });
      assert.deepEqual(await read(await rig.bind(account, server.url)), { id: "1" });
      assert.ok(server.log.every(({ headers }) => !("authorization" in headers)));
    });

    for (const [when, ageMs] of [
      ["at once", 0],
      ["a day later", DAY],
    ]) {
      test(`plain and narrowed grants reach what they did and no more, ${when}`, async (t) => {
        const server = await serve(t);
        const { all, named, reads, limited } = (await upgrade(server, recorded.grants, ageMs)).bindings;
        assert.deepEqual(await listed(all), ["get_item", "create_item"]);
        assert.deepEqual(await listed(named), ["create_item"]);
        await assert.rejects(rig.call(named, "get_item", { id: "1" }), /not granted/);
        for (const binding of [reads, limited]) assert.deepEqual(await listed(binding), ["get_item"]);
        await assert.rejects(rig.call(reads, "create_item", { title: "Milk" }), /access=read/);
        await assert.rejects(read(limited, { id: "8" }), /limits the argument "id" to "7"/);
        assert.deepEqual(server.calls(), []);
        assert.deepEqual(await read(reads, { id: "8" }), { id: "8" });
        assert.deepEqual(await read(limited, {}), { id: "7" });
      });
    }

    for (const [how, snapshot] of [
      ["with", recorded.claims],
      ["without", withoutCachedCatalog(recorded.claims)],
    ]) {
      test(`a tool that was once listed as an action stays one, ${how} the cached catalog`, async (t) => {
        const server = await serve(t, { tools: ["ping", "wipe", "added"].map(readTool) });
        const { bindings } = await upgrade(server, snapshot);
        assert.equal((await rig.call(bindings.all, "wipe")).status, "pending");
        assert.equal((await rig.call(bindings.all, "added")).status, "ok");
        assert.deepEqual(namesOf(server.calls()), ["added"]);
      });
    }

    test("a cached index that cannot be read is listed again, and the claims beside it still count", async (t) => {
      const server = await serve(t, { tools: ["ping", "wipe", "added", "newest"].map(readTool) });
      const snapshot = structuredClone(recorded.claims);
      const index = snapshot.bindings.all.kv["listing:index"];
      index.$bytes = index.$bytes.slice(0, 5);
      const { bindings } = await upgrade(server, snapshot);
      assert.deepEqual(await listed(bindings.all), ["ping", "wipe", "added", "newest"]);
      assert.equal((await rig.call(bindings.all, "wipe")).status, "pending");
    });

    test("settled actions keep their outcomes, and none is sent again", async (t) => {
      const server = await serve(t);
      const { bindings, ids } = await upgrade(server, recorded.actions);
      const result = (id) => rig.result(bindings.all, id);
      const approve = (id) => rig.approve(bindings.all, id);
      for (const id of [ids.applied, ids.cut]) await approve(id);
      assert.deepEqual(echoed(await result(ids.applied)).args, { title: "applied" });

      const cut = await result(ids.cut);
      const row = recorded.actions.bindings.all.rows.mcp_actions.find(({ id }) => id === ids.cut);
      assert.deepEqual(cut, JSON.parse(row.result_json));
      assert.ok(cut.text.startsWith("x".repeat(10 * KIB)) && cut.text.length <= 128 * KIB);

      await assert.rejects(approve(ids.rejected), /rejected/);
      assert.equal((await result(ids.rejected)).status, "rejected");
      for (const id of [ids.unknown, ids.interrupted]) {
        await assert.rejects(approve(id), /may or may not/);
        await rig.reject(bindings.all, id);
        const { status, message } = await result(id);
        assert.equal(status, "failed");
        assert.match(message, /may or may not/);
      }
      assert.deepEqual(server.calls(), []);
    });

    test("actions that were never performed can be decided a day later, and no id is used twice", async (t) => {
      const server = await serve(t);
      const { bindings, ids } = await upgrade(server, recorded.actions, DAY);
      const open = [ids.pending, ids.retryable, ids.unwanted];
      const statuses = () => Promise.all(open.map(async (id) => (await rig.result(bindings.all, id)).status));
      assert.deepEqual(await statuses(), ["pending", "failed", "pending"]);
      for (const id of [ids.pending, ids.retryable]) await rig.approve(bindings.all, id);
      await rig.reject(bindings.all, ids.unwanted);
      assert.deepEqual(await statuses(), ["ok", "ok", "rejected"]);
      assert.deepEqual(titlesSent(server), ["pending", "retryable"]);

      const { actionId } = await rig.call(bindings.all, "create_item", { title: "new" });
      assert.equal(actionId, Math.max(...Object.values(ids)) + 1);
    });

    test("an expired account asks for a reconnect without telling the host again, and takes one", async (t) => {
      const server = await oauthServer(t);
      const { account, bindings } = await upgrade(server, recorded.expired);
      await assert.rejects(read(bindings.all), /Reconnect/);
      await rig.reconnect(account);
      assert.deepEqual(await read(bindings.all), { id: "1" });
      const told = rig.callbacks.filter((call) => call.account === account).map(({ method }) => method);
      assert.deepEqual(told, ["complete", "credentialsRestored"]);
    });

    test("a staged reconnect waits for its commit, and takes effect then", async (t) => {
      const server = await oauthServer(t);
      const { account, bindings, stageId } = await upgrade(server, recorded.staged);
      const [current, staged] = recorded.staged.server.accessTokens;
      assert.equal(await tokenInUse(server, bindings.all), current);
      await rig.user(account, "commitReconnect", stageId);
      assert.equal(await tokenInUse(server, bindings.all), staged);
    });
  });
}
