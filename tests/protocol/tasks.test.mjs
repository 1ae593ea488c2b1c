// A tool that its server runs only as a task.
import assert from "node:assert/strict";
import { test } from "node:test";
import { rigForFile, serve, tool } from "../support/fixtures.mjs";
import { requestsOf, textResult } from "../support/wire.mjs";

const rig = await rigForFile();
const task = (status) => ({ taskId: "7", status, pollInterval: 1 });

/** Approves one call of such a tool. `polls` are the replies to `tasks/get`, in order. */
async function run(t, polls, result = { result: textResult("Done") }) {
  const server = await serve(t, {
    stateless: true,
    tools: [{ ...tool("build"), execution: { taskSupport: "required" } }],
  });
  const replies = {
    initialize: () => ({
      result: {
        protocolVersion: "2025-11-25",
        capabilities: { tools: {}, tasks: { requests: { tools: { call: {} } } } },
      },
    }),
    ping: () => ({ result: {} }),
    "tools/list": () => ({ result: { tools: server.options.tools } }),
    "tools/call": ({ task: asked }) =>
      asked ? { result: { task: task("working") } } : { error: { code: -32601 } },
    "tasks/get": () => polls.shift(),
    "tasks/result": () => result,
  };
  server.options.override = ({ rpc }) => replies[rpc?.method]?.(rpc.params);
  const binding = await rig.bind(await rig.connect(server.url), server.url);
  const { actionId } = await rig.call(binding, "build");
  await Promise.allSettled([rig.approve(binding, actionId)]);
  await Promise.allSettled([rig.approve(binding, actionId)]);
  assert.equal(server.calls().length, 1);
  return { server, outcome: await rig.result(binding, actionId) };
}

test("it is polled through a passing fault until it has its result", async (t) => {
  const { server, outcome } = await run(t, [
    { result: task("working") },
    { status: 502 },
    { result: task("completed") },
  ]);
  assert.equal(outcome.text, "Done");
  assert.deepEqual(
    requestsOf(server, "tasks/result").map(({ rpc }) => rpc.params),
    [{ taskId: "7" }],
  );
});

test("a task that failed gives the tool's error", async (t) => {
  const { outcome } = await run(t, [{ result: task("failed") }], {
    result: { ...textResult("No"), isError: true },
  });
  assert.deepEqual([outcome.text, outcome.isError], ["No", true]);
});

test("a refused poll does not count as proof that the call did not run", async (t) => {
  const { outcome } = await run(t, [{ status: 403 }]);
  assert.match(outcome.message, /may or may not have taken effect/);
});
