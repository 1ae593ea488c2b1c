// The whole path, against a server that the MCP project wrote.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { spawnEverything, typecheck } from "../../harness/index.mjs";
import { rigForFile } from "../support/fixtures.mjs";

const server = await spawnEverything();
after(() => server.stop());
const rig = await rigForFile();
const account = await rig.connect(server.url);
const binding = await rig.bind(account, server.url);

test("the account takes the name that the server gives itself", async () => {
  const { displayName, uniqueName } = await rig.user(account, "describe");
  assert.equal(displayName, "Everything Reference Server");
  assert.equal(uniqueName, server.url);
});

test("the generated types pass tsc --strict, and catch a Gadget's mistakes", async () => {
  const { tsType } = await rig.describe(binding);
  await typecheck({
    "binding.d.ts": await rig.types(binding),
    "gadget.ts": `
      import type { ${tsType} } from "./binding";
      declare const mcp: ${tsType};
      const weather = await mcp.getStructuredContent({ location: "Chicago" });
      if (weather.status === "ok") weather.structuredContent?.temperature.toFixed();
      await mcp.callTool("echo", { message: "hello" });
      // @ts-expect-error: b is a number
      await mcp.getSum({ a: 2, b: "3" });
      // @ts-expect-error: message is required
      await mcp.echo({});
      // @ts-expect-error: there is no such tool
      await mcp.deleteEverything();
    `,
  });
});

test("a read runs through its typed method and is observed", async () => {
  const result = await rig.session(binding, "getSum", { a: 2, b: 3 });
  assert.equal(result.status, "ok");
  assert.equal(result.text, "The sum of 2 and 3 is 5.");
  assert.match(rig.observations.at(-1).description.title, /get-sum/);
});

test("structured content and images reach the Gadget", async () => {
  const weather = await rig.session(binding, "getStructuredContent", { location: "Chicago" });
  assert.deepEqual(weather.structuredContent, JSON.parse(weather.text));
  const { content } = await rig.session(binding, "getTinyImage");
  assert.equal(content.find(({ type }) => type === "image").mimeType, "image/png");
});

test("a write reaches the server only after approval, and once", async () => {
  // The tool flips a switch, so its answer tells how many calls came before.
  const toggle = () => rig.session(binding, "toggleSubscriberUpdates");
  const [rejected, first, second] = [await toggle(), await toggle(), await toggle()];
  assert.equal((await rig.result(binding, first.actionId)).status, "pending");

  await rig.reject(binding, rejected.actionId);
  await rig.approve(binding, first.actionId);
  await rig.approve(binding, first.actionId);
  await rig.approve(binding, second.actionId);
  assert.match((await rig.result(binding, first.actionId)).text, /^Started/);
  assert.match((await rig.result(binding, second.actionId)).text, /^Stopped/);
});

test("every tool that needs no sampling, form or outside URL works through its method", async () => {
  const given = {
    echo: { message: "hello" },
    getAnnotatedMessage: { messageType: "success" },
    getStructuredContent: { location: "Chicago" },
    getSum: { a: 1, b: 2 },
    gzipFileAsResource: { name: "a.gz", data: "data:text/plain,hello" },
    simulateResearchQuery: { topic: "tides" },
    triggerLongRunningOperation: { duration: 0.1, steps: 2 },
  };
  const tools = await rig.session(binding, "listTools");
  assert.deepEqual(
    Object.keys(given).filter((name) => !tools.some(({ method }) => method === name)),
    [],
  );
  const links = [];
  for (const { method } of tools) {
    let result = await rig.session(binding, method, given[method]);
    if (result.status === "pending") {
      await rig.approve(binding, result.actionId);
      result = await rig.result(binding, result.actionId);
    }
    assert.deepEqual([method, result.status, result.isError ?? false], [method, "ok", false]);
    if (method === "simulateResearchQuery") assert.match(result.text, /Research Report: tides/);
    links.push(...result.content.filter(({ type }) => type === "resource_link"));
  }
  assert.ok(links.length > 1);
  for (const { uri } of links) {
    const [{ resource }] = (await rig.session(binding, "$resource", uri)).content;
    assert.ok(resource.text ?? resource.blob, uri);
  }
});
