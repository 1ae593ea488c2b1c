// The stand-in host applies a user's auto-approval rules when, and in the order that, Cloudflare OS does.
import assert from "node:assert/strict";
import { test } from "node:test";
import { deploy, REPEATABLE } from "../support/deployments.mjs";
import { answer, holdCalls, tool, until } from "../support/fixtures.mjs";

const { rig, server, bind } = await deploy("portal");

/** A binding on which a rule can cover `hub_set`, and none can cover `hub_wipe`. */
async function bindHub() {
  const { binding, call, sent } = await bind([tool("hub_set", REPEATABLE), tool("hub_wipe")]);
  const [{ tag }] = await rig.gatekeeper(binding, "getAutoApprovableActions");
  return {
    binding,
    addRule: () => rig.autoApprove(binding, tag),
    queue: async (name, n) => (await call(name, { n })).actionId,
    /** Once the rules have run: the `n` of each call that the server got, and the ids that still wait. */
    async outcome() {
      await rig.rulesIdle();
      return { sent: sent().map(({ n }) => n), waiting: await rig.waiting(binding) };
    },
  };
}

test("a submission returns without waiting for its rule, and rules send one action at a time", async () => {
  const { binding, addRule, queue, outcome } = await bindHub();
  await addRule();
  const release = holdCalls(server);
  const ids = [await queue("hub_set", 1), await queue("hub_set", 2)];
  await until(() => server.calls().length, "the first write arrives");
  for (const id of ids) assert.equal((await rig.result(binding, id)).status, "pending");
  assert.equal(server.calls().length, 1);
  release();
  assert.deepEqual(await outcome(), { sent: [1, 2], waiting: [] });
});

test("a new rule applies the actions that were waiting, oldest first, also after a restart", async () => {
  const { addRule, queue, outcome } = await bindHub();
  const ids = [await queue("hub_set", 1), await queue("hub_set", 2), await queue("hub_set", 3)];
  await rig.restart();
  assert.deepEqual(await outcome(), { sent: [], waiting: ids });
  await addRule();
  assert.deepEqual(await outcome(), { sent: [1, 2, 3], waiting: [] });
});

test("rules stop at an action that needs a person, and go on when it is approved", async () => {
  const { binding, addRule, queue, outcome } = await bindHub();
  await addRule();
  await queue("hub_set", 1);
  const [manual, behind] = [await queue("hub_wipe", 2), await queue("hub_set", 3)];
  assert.deepEqual(await outcome(), { sent: [1], waiting: [manual, behind] });
  await rig.approve(binding, manual);
  assert.deepEqual(await outcome(), { sent: [1, 2, 3], waiting: [] });
});

test("a rejection starts no rule, so what it held back waits for the next submission", async () => {
  const { binding, addRule, queue, outcome } = await bindHub();
  await addRule();
  const [manual, behind] = [await queue("hub_wipe", 1), await queue("hub_set", 2)];
  await rig.rulesIdle();
  await rig.reject(binding, manual);
  assert.deepEqual(await outcome(), { sent: [], waiting: [behind] });
  await queue("hub_set", 3);
  assert.deepEqual(await outcome(), { sent: [2, 3], waiting: [] });
});

test("rules stop at an action that fails, and a person can approve past it", async () => {
  const { binding, addRule, queue, outcome } = await bindHub();
  const [failing, behind] = [await queue("hub_set", 1), await queue("hub_set", 2)];
  answer(server, "tools/call", { status: 500 });
  await addRule();
  assert.deepEqual(await outcome(), { sent: [1], waiting: [failing, behind] });
  server.options.override = undefined;
  await rig.approve(binding, behind);
  assert.deepEqual(await outcome(), { sent: [1, 2], waiting: [failing] });
});

test("a rule can apply an action before its submission has returned", async (t) => {
  const { binding, addRule, queue, outcome } = await bindHub();
  const hold = await rig.hold("actions");
  t.after(hold.release);
  const submitted = queue("hub_set", 1);
  await hold.reached();
  await addRule();
  assert.deepEqual(await outcome(), { sent: [1], waiting: [] });
  await hold.release();
  assert.equal((await rig.result(binding, await submitted)).status, "ok");
});
