// One binding's fault is its own. The `faults` build crashes a binding when one of these tools is called.
import assert from "node:assert/strict";
import { test } from "node:test";
import { loadBuild } from "../../harness/index.mjs";
import { bindServer, echoed, holdCalls, rigForFile, times, until } from "../support/fixtures.mjs";

const FAULTS = ["fault:panic", "fault:stack", "fault:recursion", "fault:memory"];
const CRASHED = { message: "The gatekeeper had an internal fault. Try again." };
const rig = await rigForFile({ worker: "faults" });

for (const fault of FAULTS) {
  test(`${fault} fails one binding's calls, and ten neighbours' calls succeed`, async (t) => {
    const { server, account, binding, read, queue, status } = await bindServer(t, rig);
    const neighbours = await Promise.all(times(10, () => rig.bind(account, server.url)));
    const queued = await queue();

    const release = holdCalls(server);
    const theirs = Promise.all(neighbours.map((each) => rig.call(each, "get_item", { id: each })));
    // Only a crash of the object ends its other call: an ordinary error would leave this one waiting.
    const own = assert.rejects(read(), CRASHED);
    await until(() => server.calls().length === 11, "the server holds every call");
    await assert.rejects(rig.call(binding, fault), CRASHED);
    await own;
    release();
    assert.deepEqual(
      (await theirs).map((result) => echoed(result).args.id),
      neighbours,
    );

    assert.equal((await read()).status, "ok");
    await rig.approve(binding, queued);
    assert.equal(await status(queued), "ok");
    assert.equal((await rig.call(neighbours[0], "get_item", { id: "after" })).status, "ok");
  });
}

test("a write that a fault interrupts is not sent again", async (t) => {
  const { server, binding, queue, status } = await bindServer(t, rig);
  const id = await queue();
  const release = holdCalls(server);
  const interrupted = assert.rejects(rig.approve(binding, id), CRASHED);
  await until(() => server.calls().length, "the write arrives");
  await assert.rejects(rig.call(binding, "fault:panic"), CRASHED);
  await interrupted;
  release();
  await assert.rejects(
    rig.approve(binding, id),
    /interrupted while it was being applied\. It may or may not have taken effect/,
  );
  assert.equal(await status(id), "failed");
  assert.equal(server.calls().length, 1);
});

test("in a deployed build these are unknown tools like any other", async (t) => {
  await rig.restart({ built: loadBuild("mcp") });
  const { binding } = await bindServer(t, rig);
  for (const fault of FAULTS) await assert.rejects(rig.call(binding, fault), new RegExp(fault));
});
