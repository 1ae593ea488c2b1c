// What becomes of an object's tasks when it is stopped, or when the instance that they run on is retired.
import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { loadBuild } from "../../harness/index.mjs";
import { startProbed } from "../../harness/probe.mjs";
import { answer, bindServer, holdCalls, rigForTest, times, until } from "../support/fixtures.mjs";

// Optimised code can hold an instance or two for a while, which would hide whether our own references do.
process.env.MINIFLARE_WORKERD_V8_FLAGS += " --no-opt --no-maglev --no-sparkplug";

async function probedRig(t, worker) {
  const { rig, probe } = await startProbed({ built: loadBuild(worker) });
  t.after(() => rig.stop());
  /** The first collection frees an instance, and the second look no longer counts it. */
  const held = () => probe.memory({ collect: true }).then(() => probe.memory({ collect: true }));
  return { rig, probe, held };
}

test("the tasks of a binding that the host stops mid-call are freed", async (t) => {
  const { rig, probe, held } = await probedRig(t, "mcp");
  const { server, account, binding, read } = await bindServer(t, rig);
  let streams = 0;
  answer(server, "tools/call", ({ rpc }, res) => {
    // Half of the calls stop before the reply's headers, and half within its body.
    if (rpc.id % 2) res.writeHead(200, { "content-type": "text/event-stream" }).write(": waiting\n\n");
    streams++;
    return new Promise(() => {});
  });
  const stopMidCall = async () => {
    streams = 0;
    const reads = Promise.all(times(4, () => assert.rejects(read({ id: "x".repeat(200_000) }), /stopped/)));
    await until(() => streams === 4, "the server holds every call");
    await rig.evict(binding);
    await reads;
    await held();
    // The runtime runs finalizers only around a request.
    await rig.user(account, "describe");
  };
  for (let round = 0; round < 3; round++) await stopMidCall();
  const before = await held();
  for (let round = 0; round < 10; round++) await stopMidCall();

  // The calls' arguments alone came to 8 MB.
  const growth = (await held()).wasm - before.wasm;
  assert.ok(growth < 4, `Wasm memory grew by ${growth} MiB`);
  assert.equal((await probe.counts()).instances, 2, "one shared instance, and the scratch instance");
  assert.deepEqual(
    rig.logs.filter(({ level }) => level === "error"),
    [],
  );
  server.options.override = undefined;
  assert.equal((await read()).status, "ok");
});

test("idle objects keep no retired instance in memory", async (t) => {
  const { rig, held } = await probedRig(t, "faults");
  const useAndRetire = async () => {
    const { server, account, read } = await bindServer(t, rig);
    await read();
    await assert.rejects(rig.bind(account, `${server.url}#fault@entrypoint:panic`), /internal fault/);
  };
  // An object is idle once the timer that its last call left has run out.
  const heldWhenIdle = () => sleep(500).then(held);
  await useAndRetire();
  const before = await heldWhenIdle();
  for (let round = 0; round < 6; round++) await useAndRetire();
  const growth = (await heldWhenIdle()).wasm - before.wasm;
  assert.ok(growth < 1, `Wasm memory grew by ${growth} MiB`);
});

/** A binding with one read that the server holds, on an instance where another binding has since trapped. */
async function busyOnTrappedInstance(t) {
  const rig = await rigForTest(t, { worker: "faults" });
  const [victim, neighbour] = [await bindServer(t, rig), await bindServer(t, rig)];
  const release = holdCalls(neighbour.server);
  const earlier = neighbour.read();
  await until(() => neighbour.server.calls().length === 1, "the server holds the call");
  await assert.rejects(rig.call(victim.binding, "fault:panic"), /internal fault/);
  return { ...neighbour, earlier, release };
}

test("a new call waits until its object has left a trapped instance", async (t) => {
  const { server, read, earlier, release } = await busyOnTrappedInstance(t);
  const later = read();
  await sleep(500);
  assert.equal(server.calls().length, 1);
  release();
  assert.equal((await earlier).status, "ok");
  assert.equal((await later).status, "ok");
});

test("a new call is refused if an earlier one stays on a trapped instance, and that one succeeds", async (t) => {
  const { server, read, earlier, release } = await busyOnTrappedInstance(t);
  await assert.rejects(read(), /internal fault. Try again/);
  assert.equal(server.calls().length, 1);
  release();
  assert.equal((await earlier).status, "ok");
  assert.equal((await read()).status, "ok");
});
