// The stand-in host gives a Gadget what Cloudflare OS gives it: a service stub, and not the session itself.
import assert from "node:assert/strict";
import { test } from "node:test";
import { bindServer, echoed, readTool, rigForFile } from "../support/fixtures.mjs";

const rig = await rigForFile();

test("each call on a binding opens a session of its own", async (t) => {
  const { read } = await bindServer(t, rig);
  const before = rig.queues.opened;
  for (const id of ["1", "2", "3"]) assert.deepEqual(echoed(await read({ id })).args, { id });
  assert.equal(rig.queues.opened, before + 3);
});

for (const [name, refusal] of [
  ["fetch", /Invalid URL/],
  ["connect", /not an integer/], // It takes the arguments for an address, and finds no port.
  ...["alarm", "webSocketMessage", "webSocketClose", "webSocketError"].map((name) => [
    name,
    /reserved method/,
  ]),
]) {
  test(`${name} on a binding belongs to the runtime, so only callTool reaches a tool of that name`, async (t) => {
    const { server, binding } = await bindServer(t, rig, { tools: [readTool(name)] });
    const before = rig.queues.opened;
    await assert.rejects(rig.session(binding, name, { id: "1" }), refusal);
    assert.deepEqual([rig.queues.opened, server.calls()], [before, []]);
    assert.equal(echoed(await rig.call(binding, name)).tool, name);
  });
}
