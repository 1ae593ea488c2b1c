// Whatever a Gadget passes, it gets a clear error, nothing is sent, and the binding goes on working.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { bindServer, holdCalls, KIB, rigForFile, until } from "../support/fixtures.mjs";
import { requestsOf } from "../support/wire.mjs";

const rig = await rigForFile({ scripts: join(import.meta.dirname, "../support/workerd/hostile-gadget.mjs") });
const countOf = (endings, pattern) => Object.entries(endings).find(([ending]) => pattern.test(ending))?.[1];

for (const kind of await rig.run("hostileValues")) {
  test(`${kind} is refused wherever it is passed`, async (t) => {
    const { server, binding, read, actions } = await bindServer(t, rig);
    const { errors, spied } = await rig.run("passEverywhere", binding, kind);
    for (const place of ["read", "write", "options"])
      assert.match(errors[place], /not JSON|too large/, place);
    assert.match(errors.name, /name must be a string/);
    assert.match(errors.id, /must be an integer/);
    assert.deepEqual([spied, server.calls().length, actions().length], [0, 0, 0]);
    assert.equal((await read()).status, "ok");
  });
}

test("__proto__ is an ordinary key, shown and sent as it was given", async (t) => {
  const { server, binding, actions } = await bindServer(t, rig);
  const json = '{"title":"A","__proto__":{"polluted":true},"constructor":{"prototype":1}}';
  const { actionId } = await rig.run("callWithJson", binding, "create_item", json);
  assert.match(actions()[0].description.description, /"__proto__": \{/);
  await rig.approve(binding, actionId);
  assert.ok(server.log.at(-1).body.includes(`"arguments":${json}`));
});

test("nothing behind a session's methods can be reached", async (t) => {
  const { binding } = await bindServer(t, rig);
  // `constructor` and `__proto__` never leave the caller: the stub answers them itself.
  const internals = ["core", "#core", "queue", "ctx", "env", "prototype"];
  const throughMethods = ["callTool.call", "getItem.apply", "getItem.prototype"];
  assert.deepEqual(await rig.run("reachable", binding, ["getItem", ...internals, ...throughMethods]), [
    "getItem",
  ]);
});

test("a flood of writes fills the queue and no more, and every queue stub is disposed", async (t) => {
  const { server, binding, actions } = await bindServer(t, rig);
  const endings = await rig.run("flood", binding, "create_item", 1000, 10);
  assert.deepEqual([endings.pending, actions().length, server.calls().length], [50, 50, 0]);
  for (const ending of Object.keys(endings)) assert.match(ending, /^pending$|awaiting a decision|in flight/);
  await until(
    () => rig.sync().then(() => rig.queues.disposed === rig.queues.opened),
    "all queues are disposed",
  );
});

test("a flood of large reads is held to its share of memory, and a neighbour is served meanwhile", async (t) => {
  const { server, binding } = await bindServer(t, rig, { resultBytes: 10 });
  const neighbour = await bindServer(t, rig);
  const release = holdCalls(server);
  const flooding = rig.run("flood", binding, "get_item", 12, 1000 * KIB);
  await until(() => server.calls().length === 10, "the server holds 20 MB");
  assert.equal((await neighbour.read()).status, "ok");
  release();
  const endings = await flooding;
  assert.deepEqual([endings.ok, countOf(endings, /no memory to spare for this account/)], [10, 2]);
});

test("every read of a flood has a request id of its own", async (t) => {
  const { server, binding, read } = await bindServer(t, rig);
  assert.deepEqual(await rig.run("flood", binding, "get_item", 200, 10), { ok: 200 });
  await read();
  const ids = requestsOf(server, "tools/call").map(({ rpc }) => rpc.id);
  assert.equal(new Set(ids).size, 201);
});
