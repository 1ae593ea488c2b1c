// How much a binding queues and keeps.
import assert from "node:assert/strict";
import { test } from "node:test";
import { bindServer, MIB, rigForFile } from "../support/fixtures.mjs";

const rig = await rigForFile();

test("an action's arguments may take 4 MiB, counted in bytes", async (t) => {
  const { server, binding, queue, actions } = await bindServer(t, rig, { resultBytes: 10 });
  const largest = { title: "x".repeat(4 * MIB - '{"title":""}'.length) };
  await rig.approve(binding, await queue(largest));
  assert.deepEqual(server.calls()[0].arguments, largest);

  await assert.rejects(queue({ title: `${largest.title}x` }), /4 MiB/);
  await assert.rejects(queue({ title: "é".repeat(2 * MIB) }), /4 MiB/);
  assert.equal(actions().length, 1);
});

test("50 actions may wait, and a decision makes room for one more", async (t) => {
  const { binding, queue, read } = await bindServer(t, rig);
  for (let count = 0; count < 50; count++) await queue();
  await assert.rejects(queue(), /50/);
  assert.equal((await read()).status, "ok");
  await rig.reject(binding, 1);
  assert.ok((await queue()) > 50);
  await assert.rejects(queue(), /50/);
});

test("the 100 actions settled most recently are kept, and waiting ones are never dropped", async (t) => {
  const { server, binding, queue, status } = await bindServer(t, rig);
  const [waiting, decidedLate, dropped] = [await queue(), await queue(), await queue()];
  await rig.approve(binding, dropped);
  for (let count = 0; count < 99; count++) await rig.reject(binding, await queue());
  assert.equal(await status(dropped), "ok");

  await rig.approve(binding, decidedLate);
  await assert.rejects(status(dropped), {
    message: "Action 3 is unknown here. Only the last 100 settled ones are kept.",
  });
  await assert.rejects(rig.approve(binding, dropped), {
    message: "Action 3 is unknown here. Only the last 100 settled ones are kept.",
  });
  assert.deepEqual(
    [await status(waiting), await status(decidedLate), await status(dropped + 1)],
    ["pending", "ok", "rejected"],
  );
  assert.equal(server.calls().length, 2);
});
