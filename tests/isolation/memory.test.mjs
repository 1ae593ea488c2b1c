// What an isolate holds, seen through the inspector with garbage collected.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { loadBuild, sampleTools } from "../../harness/index.mjs";
import { startProbed } from "../../harness/probe.mjs";
import { answer, bindServer, holdCalls, serve, times, until } from "../support/fixtures.mjs";

const { rig, probe } = await startProbed({ built: loadBuild("mcp") });
after(() => rig.stop());
const held = () => probe.memory({ collect: true });

test("a binding that is removed leaves nothing behind", async (t) => {
  const server = await serve(t, { tools: sampleTools(200), pageSize: 200 });
  const account = await rig.connect(server.url);
  const useAndRemove = async () => {
    const binding = await rig.bind(account, server.url);
    await rig.types(binding);
    await rig.unbind(binding);
  };
  await useAndRemove();
  const before = await held();
  for (let count = 0; count < 60; count++) await useAndRemove();
  await until(async () => {
    // The runtime runs finalizers only around a request.
    await rig.user(account, "describe");
    return (await held()).js < before.js + 1;
  }, "the bindings are freed");
});

test("100 stalled streams of 900 KB in short lines hold under 48 MiB", async (t) => {
  const { server, read } = await bindServer(t, rig);
  const streams = [];
  answer(server, "tools/call", (_, res) => {
    streams.push(res.writeHead(200, { "content-type": "text/event-stream" }));
    res.write(`${"data:".padEnd(99)}\n`.repeat(9000));
  });
  const reads = Promise.allSettled(times(100, () => read()));
  await until(() => streams.length === 100, "every call arrives");
  for (let sample = 0; sample < 20; sample++) assert.ok((await held()).total < 48);
  for (const stream of streams) stream.destroy();
  await reads;
});

test("a method's arguments are charged for while it waits for a listing", async (t) => {
  const server = await serve(t);
  const account = await rig.connect(server.url);
  const listing = Promise.withResolvers();
  answer(server, "tools/list", () => listing.promise);
  await rig.send("mount", account, server.url, "waiting");
  const refusals = [];
  const call = () => rig.session("waiting", "getItem", { id: "a".repeat(3e6) });
  const calls = times(10, () => call().catch(({ message }) => refusals.push(message)));
  await until(() => refusals.length === 4, "those that do not fit are refused");
  listing.resolve();
  await Promise.all(calls);
  assert.deepEqual(
    refusals.map((message) => /no memory to spare/.test(message)),
    Array(4).fill(true),
  );
});

test("stalled reads give way to an idle neighbour's large call, and a stalled write does not", async (t) => {
  const [greediest, greedy, idle] = await Promise.all(times(3, () => bindServer(t, rig)));
  const large = "a".repeat(1e6);
  const actionId = await greediest.queue({ title: large });
  const releases = [greediest, greedy].map(({ server }) => holdCalls(server));
  const write = rig.approve(greediest.binding, actionId);
  await until(() => greediest.server.calls().length === 1, "the write arrives");
  const [reads, failures] = [[], []];
  for (const { server, read } of [...Array(19).fill(greediest), ...Array(6).fill(greedy)]) {
    const [position, before] = [reads.length, server.calls().length];
    reads.push(read({ id: large }).catch(({ message }) => failures.push({ position, message })));
    await until(() => server.calls().length > before, "the read arrives");
  }

  assert.ok(await idle.queue({ title: "a".repeat(4e6) }));
  await until(() => failures.length === 2, "the oldest reads give way");
  for (const release of releases) release();
  await Promise.all([write, ...reads]);
  assert.deepEqual(failures.map(({ position }) => position).toSorted(), [0, 1]);
  assert.match(failures[0].message, /given up before the server had answered/);
  assert.equal(await greediest.status(actionId), "ok");
});
