// What an isolate holds, seen through the inspector with garbage collected.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { loadBuild, sampleTools } from "../../harness/index.mjs";
import { startProbed } from "../../harness/probe.mjs";
import { answer, bindServer, serve, times, until } from "../support/fixtures.mjs";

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
