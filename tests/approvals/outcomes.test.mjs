// What a Gadget is told of an action until it has its outcome.
import assert from "node:assert/strict";
import { test } from "node:test";
import { answer, bindServer, refusing, rigForFile, times, until } from "../support/fixtures.mjs";
import { event, response, SSE_TYPE, textResult } from "../support/wire.mjs";

const rig = await rigForFile();
const waitFor = (binding, id, waitMs) => rig.session(binding, "getActionResult", id, { waitMs });

test("pending says that the call has not run, and that its outcome must be fetched", async (t) => {
  const { binding } = await bindServer(t, rig);
  const pending = await rig.call(binding, "create_item", { title: "A" });
  assert.equal(pending.phase, "awaiting");
  assert.match(pending.message, /has not run.*Approved does not mean succeeded.*getActionResult\(1/);
  assert.deepEqual(await rig.result(binding, pending.actionId), pending);
});

test("a call that was approved while it was being queued is not said to await approval", async (t) => {
  const { binding } = await bindServer(t, rig);
  const hold = await rig.hold("actions");
  const calling = rig.call(binding, "create_item", { title: "A" });
  await rig.approve(binding, (await hold.reached()).id);
  await hold.release();
  const { status, phase, message } = await calling;
  assert.deepEqual([status, phase], ["pending", "running"]);
  assert.match(message, /^This has been approved\./);
});

test("waitMs gives the outcome as soon as there is one, and pending when the time is up", async (t) => {
  const { binding, queue } = await bindServer(t, rig);
  const [approved, rejected] = [await queue(), await queue()];
  assert.equal((await waitFor(binding, approved, 20)).status, "pending");
  const waiting = Promise.all([approved, rejected].map((id) => waitFor(binding, id, 1e9)));
  await rig.approve(binding, approved);
  await rig.reject(binding, rejected);
  assert.deepEqual(
    (await waiting).map(({ status }) => status),
    ["ok", "rejected"],
  );
  await assert.rejects(rig.session(binding, "getActionResult", approved, { wait: 5 }), /only option.*waitMs/);
});

test("a running call shows the server's progress, as an observation and without the key", async (t) => {
  const { server, binding, queue } = await bindServer(t, rig);
  let finish;
  answer(server, "tools/call", ({ rpc, headers }, res) => {
    const params = {
      progressToken: rpc.id,
      progress: 2,
      total: 5,
      message: `In ${headers["mcp-session-id"]}`,
    };
    res.writeHead(200, SSE_TYPE).write(event({ jsonrpc: "2.0", method: "notifications/progress", params }));
    finish = () => res.end(event(response(rpc.id, textResult("Done"))));
  });
  const id = await queue();
  const approving = rig.approve(binding, id);
  await until(async () => (await rig.result(binding, id)).progress, "progress is shown");
  assert.deepEqual((await rig.result(binding, id)).progress, {
    progress: 2,
    total: 5,
    message: "In [redacted]",
  });
  await refusing(rig, "observations", () => assert.rejects(rig.result(binding, id), /refuses/));
  finish();
  await approving;
});

test("$actions lists what was queued before the limit, whose error points to batches", async (t) => {
  const { binding, queue } = await bindServer(t, rig);
  const ids = await Promise.all(times(50, () => queue()));
  await assert.rejects(queue(), /50 actions.*\$actions.*\$batch/);
  await rig.approve(binding, 50);
  await rig.reject(binding, 49);
  const listed = await rig.session(binding, "$actions");
  assert.deepEqual(
    listed.map(({ actionId }) => actionId),
    ids.toSorted((one, other) => other - one),
  );
  assert.deepEqual(listed.slice(0, 3), [
    { actionId: 50, name: "create_item", status: "ok" },
    { actionId: 49, name: "create_item", status: "rejected" },
    { actionId: 48, name: "create_item", status: "pending" },
  ]);
});

test("$actions tells a failure that can be approved again from a final one", async (t) => {
  const { server, binding, queue } = await bindServer(t, rig);
  for (const status of [403, 500]) {
    answer(server, "tools/call", { status });
    await assert.rejects(rig.approve(binding, await queue()));
  }
  assert.deepEqual(await rig.session(binding, "$actions"), [
    { actionId: 2, name: "create_item", status: "failed" },
    { actionId: 1, name: "create_item", status: "failed", retryable: true },
  ]);
});
