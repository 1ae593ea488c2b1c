// A binding whose account gives no answer: a passing fault, an overload, or a release with another API.
import assert from "node:assert/strict";
import { test } from "node:test";
import { loadBuild } from "../../harness/index.mjs";
import { bindServer, rigForFile } from "../support/fixtures.mjs";

/** Lets a test decide how the binding's next questions to its account end. */
const WRAPPER = `
import * as worker from "./index.js";
export * from "./index.js";
export default worker.default;
const endings = [];
export class McpGatekeeperImpl extends worker.McpGatekeeperImpl {
  constructor(ctx, env) {
    super(ctx, env);
    const accounts = ctx.exports.McpAccount;
    accounts.get = (id) => {
      const stub = Object.getPrototypeOf(accounts).get.call(accounts, id);
      const ending = endings.shift();
      if (!ending) return stub;
      if (ending.question) return { answer: () => stub.answer(ending.question) };
      if (ending.answer) return { answer: async () => ending.answer };
      if (ending.method) return { answer: () => stub[ending.method]() };
      return { answer: () => Promise.reject(Object.assign(new Error("Reset."), ending)) };
    };
  }
  /** Returns how many of the earlier ones were left. */
  plan(next) {
    return endings.splice(0, Infinity, ...next).length;
  }
}`;

const built = loadBuild("mcp");
built.modules.unshift({ type: "ESModule", path: "wrapper.js", contents: WRAPPER });
const rig = await rigForFile({ built });

const RETRYABLE = { retryable: true };

test("a retryable fault gets one more try, on a new stub", async (t) => {
  const { binding, read } = await bindServer(t, rig);
  await rig.gatekeeper(binding, "plan", [RETRYABLE]);
  assert.equal((await read()).status, "ok");

  await rig.gatekeeper(binding, "plan", [RETRYABLE, RETRYABLE, RETRYABLE]);
  await assert.rejects(read(), /not sent; try again/);
  assert.equal(await rig.gatekeeper(binding, "plan", []), 1);
});

for (const [what, ending] of Object.entries({
  "is overloaded": { retryable: true, overloaded: true },
  "is asked in the words of an older release": { question: "lease 1 https://example.com/mcp" },
  "cannot read the question": { message: "The gatekeeper could not read its own data." },
  "answers in another format": { answer: "1\n2\n2025-06-18\n" },
  "lacks the method": { method: "noSuchMethod" },
})) {
  test(`a write is not sent, and can be approved again, when the account ${what}`, async (t) => {
    const { server, binding, queue, status } = await bindServer(t, rig);
    const id = await queue();
    await rig.gatekeeper(binding, "plan", [ending]);
    await assert.rejects(rig.approve(binding, id), /was not performed.*not sent; try again/);
    assert.deepEqual(server.calls(), []);
    await rig.approve(binding, id);
    assert.deepEqual([await status(id), server.calls().length], ["ok", 1]);
  });
}
