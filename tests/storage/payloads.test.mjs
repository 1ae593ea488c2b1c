// Arguments and results that are stored apart from their row: what another release sees, and when they are deleted.
import assert from "node:assert/strict";
import { test } from "node:test";
import { loadBuild } from "../../harness/index.mjs";
import { answer, bindServer, refusing, rigForTest, serve } from "../support/fixtures.mjs";
import { predecessor } from "../support/snapshots.mjs";

const LARGE = { title: "x".repeat(200_000) };

test("after a rollback, an action whose arguments are apart has failed for good, until we are back", async (t) => {
  const rig = await rigForTest(t);
  const { server, binding, queue, status } = await bindServer(t, rig, { resultBytes: 10 });
  const [waiting, unsent, declined] = [await queue(LARGE), await queue(LARGE), await queue(LARGE)];
  answer(server, "tools/call", { status: 403 });
  await assert.rejects(rig.approve(binding, unsent), /not performed/);
  server.options.override = undefined;

  await rig.restart({ built: predecessor });
  const sql = (query) => rig.gatekeeper(binding, "sql", query);
  const rows = await sql("SELECT state, retryable, args_json FROM mcp_actions");
  assert.deepEqual(rows.map(Object.values), Array(3).fill(["failed", 0, "{}"]));
  // Our earlier releases let a person reject a failed action, and settle its row like this.
  await sql(`UPDATE mcp_actions SET settled_order = 9 WHERE id = ${declined}`);
  // Any older release drops rows that look settled, to make room.
  await sql(`DELETE FROM mcp_actions WHERE id IN (${waiting}, ${unsent})`);

  await rig.restart({ built: loadBuild("mcp") });
  server.log.length = 0;
  assert.equal(await status(waiting), "pending");
  await assert.rejects(rig.approve(binding, declined), /newer release/);
  for (const id of [waiting, unsent]) await rig.approve(binding, id);
  assert.deepEqual(
    server.calls().map((call) => call.arguments),
    [LARGE, LARGE],
  );
});

test("in the reference's table, a large result is whole for us and truncated after a rollback", async (t) => {
  const server = await serve(t, { resultBytes: 300_000 });
  const rig = await rigForTest(t, { built: predecessor });
  const named = { endpoint: server.url, serverId: "example", serverName: "Example" };
  const { account } = await rig.connectLink();
  await rig.user(account, "store", {
    connected: true,
    server: { ...named, provenance: "user", auth: "none" },
  });
  const binding = await rig.bind(account, { ...named, scope: {} });
  await rig.gatekeeper(binding, "createTable");

  await rig.restart({ built: loadBuild("mcp") });
  const queue = async () => (await rig.call(binding, "create_item", LARGE)).actionId;
  const [applied, rejected] = [await queue(), await queue()];
  await rig.approve(binding, applied);
  await rig.reject(binding, rejected);
  assert.ok((await rig.result(binding, applied)).text === server.resultText);

  await rig.restart({ built: predecessor });
  const { kv, rows } = await rig.gatekeeper(binding, "dump");
  const { status, content, text, truncated } = JSON.parse(rows.mcp_actions[0].result_json);
  assert.deepEqual([status, content, truncated.keptBytes], ["ok", [], Buffer.byteLength(text)]);
  assert.ok(text.length > 3000 && server.resultText.startsWith(text) && truncated.totalBytes >= 300_000);
  const apart = Object.keys(kv).filter((key) => /^(action|spill)/.test(key));
  assert.deepEqual(apart, [`action:${applied}:result:0`], "The arguments of settled actions are deleted.");
});

test("a masked action that the host refuses is deleted all the same", async (t) => {
  const rig = await rigForTest(t);
  const { binding, queue } = await bindServer(t, rig);
  await refusing(rig, "actions", () => assert.rejects(queue(LARGE)));
  assert.deepEqual(await rig.session(binding, "$actions"), []);
});

test("the results of paused batches count towards the limit, after a restart too", async (t) => {
  const rig = await rigForTest(t);
  const { server, binding } = await bindServer(t, rig, { resultBytes: 7_900_000 });
  answer(server, "tools/call", ({ rpc }) =>
    rpc.params.arguments.title === "no" ? { status: 403 } : undefined,
  );
  const calls = ["yes", "no"].map((title) => ({ name: "create_item", args: { title } }));
  for (let id = 1; id <= 9; id++) {
    if (id === 9) await rig.evict(binding);
    await rig.session(binding, "$batch", calls);
    await assert.rejects(rig.approve(binding, id), /stopped at call 2/);
  }
  const truncated = [];
  for (let id = 1; id <= 9; id++)
    if ((await rig.result(binding, id)).results[0].truncated) truncated.push(id);
  assert.deepEqual(truncated, [1]);
});
