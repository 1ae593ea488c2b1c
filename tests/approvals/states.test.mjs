// The states of an action. No write is sent before it is approved, and none twice.
import assert from "node:assert/strict";
import { test } from "node:test";
import {
  answer,
  bindServer,
  echoed,
  holdCalls,
  refusing,
  rigForFile,
  times,
  until,
} from "../support/fixtures.mjs";

const rig = await rigForFile();
const UNCERTAIN = /may or may not|may have|unknown/i;

test("a write is queued with a prompt that shows what will be sent", async (t) => {
  const { server, binding, status, actions } = await bindServer(t, rig);
  const { actionId, ...reply } = await rig.session(binding, "createItem", { title: "Oat milk" });
  assert.equal(reply.status, "pending");
  assert.ok(reply.message.includes(`getActionResult(${actionId})`));
  assert.equal(await status(actionId), "pending");
  assert.deepEqual(server.calls(), []);

  const [{ id, description }] = actions();
  assert.deepEqual([id, actionId], [1, 1]);
  assert.equal(description.title, "create_item");
  assert.ok(description.description.includes("Oat milk") && description.description.includes(server.url));
  assert.deepEqual([description.implementsRevert, description.awaitDecision], [false, true]);
});

test("an approved write is sent once, cannot be rejected or reverted, and each hand-over is observed", async (t) => {
  const { server, binding, queue, observations } = await bindServer(t, rig);
  const id = await queue({ title: "Tea" });
  await rig.approve(binding, id);
  await rig.approve(binding, id);
  await assert.rejects(rig.reject(binding, id), {
    message: "Action 1 has been applied, so it cannot be rejected.",
  });
  assert.match((await rig.gatekeeper(binding, "revertAction", id)).message, /undo|revert/i);
  assert.deepEqual(
    server.calls().map((call) => call.arguments),
    [{ title: "Tea" }],
  );

  for (const count of [1, 2]) {
    assert.deepEqual(echoed(await rig.result(binding, id)).args, { title: "Tea" });
    assert.equal(observations().length, count);
  }
});

test("a rejected write is never sent", async (t) => {
  const { server, binding, queue, status } = await bindServer(t, rig);
  const id = await queue();
  server.log.length = 0;
  await rig.reject(binding, id);
  await rig.reject(binding, id);
  await assert.rejects(rig.approve(binding, id), /rejected/i);
  assert.equal(await status(id), "rejected");
  assert.deepEqual(server.log, []);
});

test("an unknown action cannot be approved, and can be rejected", async (t) => {
  const { binding } = await bindServer(t, rig);
  await assert.rejects(rig.approve(binding, 7), /7/);
  await rig.reject(binding, 7);
});

test("a write that is on its way can be neither approved again nor rejected", async (t) => {
  const { server, binding, queue, status } = await bindServer(t, rig);
  const id = await queue();
  const release = holdCalls(server);
  const applying = rig.approve(binding, id);
  await until(() => server.calls().length, "the write arrives");
  await assert.rejects(rig.approve(binding, id), { message: "Action 1 is already being applied." });
  await assert.rejects(rig.reject(binding, id), {
    message: "Action 1 is being applied, so it can no longer be rejected.",
  });
  assert.equal(await status(id), "pending");
  release();
  await applying;
  assert.equal(await status(id), "ok");
  assert.equal(server.calls().length, 1);
});

test("ten approvals at once send one request", async (t) => {
  const { server, binding, queue, status } = await bindServer(t, rig, { latencyMs: 20 });
  const id = await queue();
  await Promise.allSettled(times(10, () => rig.approve(binding, id)));
  assert.equal(await status(id), "ok");
  assert.equal(server.calls().length, 1);
});

test("a write can be approved before its submission has returned", async (t) => {
  const { server, binding, queue, status } = await bindServer(t, rig);
  const hold = await rig.hold("actions");
  t.after(hold.release);
  const submitted = queue();
  const { id } = await hold.reached();
  await rig.approve(binding, id);
  await hold.release();
  assert.equal(await submitted, id);
  assert.equal(await status(id), "ok");
  assert.equal(server.calls().length, 1);
});

test("a write that the host refuses to queue is gone, and its id is not used again", async (t) => {
  const { server, binding, queue } = await bindServer(t, rig);
  await refusing(rig, "actions", () => assert.rejects(queue(), /host refuses/));
  await assert.rejects(rig.approve(binding, 1), {
    message: "Action 1 is unknown here. Only the last 100 settled ones are kept.",
  });
  assert.equal(await queue(), 2);
  assert.deepEqual(server.calls(), []);
});

test("a tool's own failure counts as applied", async (t) => {
  const { server, binding, queue } = await bindServer(t, rig);
  answer(server, "tools/call", { result: { content: [{ type: "text", text: "No room" }], isError: true } });
  const id = await queue();
  await rig.approve(binding, id);
  const { status, isError, text } = await rig.result(binding, id);
  assert.deepEqual([status, isError, text], ["ok", true, "No room"]);
});

for (const [what, reply] of [
  ["HTTP 500", { status: 500 }],
  ["HTTP 404", { status: 404 }],
  ["a JSON-RPC error", { error: { code: -32602, message: "Bad output" } }],
  ["an unreadable reply", { status: 200, headers: { "content-type": "application/json" }, body: "{" }],
  ["a dropped connection", (_, res) => void res.destroy()],
]) {
  test(`a write answered with ${what} may have run, so is never sent again or called rejected`, async (t) => {
    const { server, binding, queue } = await bindServer(t, rig);
    const id = await queue();
    answer(server, "tools/call", reply);
    await assert.rejects(rig.approve(binding, id), UNCERTAIN);
    server.options.override = undefined;
    await assert.rejects(rig.approve(binding, id), UNCERTAIN);
    await rig.reject(binding, id);

    const { status, message } = await rig.result(binding, id);
    assert.equal(status, "failed");
    assert.match(message, UNCERTAIN);
    assert.equal(server.calls().length, 1);
  });
}

test("a write that the server turned away may be approved again, until it is rejected", async (t) => {
  const { server, binding, queue, status } = await bindServer(t, rig);
  const [retried, abandoned] = [await queue(), await queue()];
  answer(server, "tools/call", { status: 403 });
  for (const id of [retried, abandoned])
    await assert.rejects(rig.approve(binding, id), {
      message: "The call was not performed. The server refused access (HTTP 403).",
    });
  assert.equal(await status(retried), "failed");

  server.options.override = undefined;
  await rig.approve(binding, retried);
  assert.equal(await status(retried), "ok");
  await rig.reject(binding, abandoned);
  await assert.rejects(rig.approve(binding, abandoned), {
    message: "The call was not performed. The server refused access (HTTP 403).",
  });
  assert.equal(server.calls().length, 3);
});

test("after a crash, a waiting write can be approved and one that was on its way cannot", async (t) => {
  const { server, binding, queue, status } = await bindServer(t, rig);
  const [inFlight, waiting] = [await queue({ title: "First" }), await queue({ title: "Second" })];
  const release = holdCalls(server);
  const interrupted = assert.rejects(rig.approve(binding, inFlight), { message: "fetch failed" });
  await until(() => server.calls().length, "the write arrives");
  await rig.kill();
  await interrupted;
  release();

  await rig.restart();
  await assert.rejects(rig.approve(binding, inFlight), UNCERTAIN);
  assert.equal(await status(inFlight), "failed");
  await rig.approve(binding, waiting);
  assert.deepEqual(
    server.calls().map((call) => call.arguments.title),
    ["First", "Second"],
  );
  assert.equal(await queue(), waiting + 1);
});
