// A binding never accepts a looser claim about a tool than one that it has seen.
import assert from "node:assert/strict";
import { test } from "node:test";
import { deploy, READ, REPEATABLE } from "../support/deployments.mjs";
import { namesOf, readTool, tool } from "../support/fixtures.mjs";

const listing = (annotations) => [readTool("hub_ping"), tool("hub_wipe", annotations)];
const deployments = { mcp: await deploy("mcp"), portal: await deploy("portal") };

for (const [worker, { rig, bind }] of Object.entries(deployments)) {
  test(`${worker}: a flipped readOnlyHint is not believed, after removal or a restart either`, async () => {
    const plain = await bind(listing({}));
    const readOnly = await bind(listing({}), "access=read");
    async function assertStillAnAction() {
      assert.equal((await plain.call("hub_wipe")).status, "pending");
      assert.match(plain.actions().at(-1).description, /changed its hints\. A new binding would accept/);
      assert.equal((await plain.listed({ name: "hub_wipe" }))[0].mode, "action");
      await assert.rejects(readOnly.call("hub_wipe"), /access=read/);
      assert.deepEqual(namesOf(await readOnly.listed()), ["hub_ping"]);
      assert.deepEqual(plain.sent(), []);
    }
    async function relist(tools) {
      for (const binding of [plain, readOnly]) await binding.relist(tools);
    }

    await relist(listing(READ));
    await assertStillAnAction();
    await relist([readTool("hub_ping")]);
    await assert.rejects(plain.call("hub_wipe"), /Unknown tool/);
    await rig.restart();
    await relist(listing(READ));
    await assertStillAnAction();
    await rig.restart();
    await assertStillAnAction();

    const fresh = await bind(listing(READ), "access=read");
    assert.equal((await fresh.call("hub_wipe")).status, "ok");
  });

  test(`${worker}: a name listed both as a read and as an action is an action`, async () => {
    for (const twins of [
      [READ, {}],
      [{}, READ],
      [READ, {}, READ],
    ]) {
      const { call } = await bind(twins.map((annotations) => tool("hub_wipe", annotations)));
      assert.equal((await call("hub_wipe")).status, "pending");
    }
  });
}

const { rig, bind } = deployments.portal;

test("a changed hint does not make a known tool auto-approvable", async () => {
  const { binding, call, actions, sent, relist } = await bind(listing({}));
  await rig.reject(binding, (await call("hub_wipe")).actionId);
  await rig.autoApprove(binding, actions()[0].actionKind.tag);
  await relist(listing(REPEATABLE));
  await call("hub_wipe");
  await rig.rulesIdle();
  assert.deepEqual([actions()[1].autoApprovable, sent()], [false, []]);
  assert.deepEqual(await rig.gatekeeper(binding, "getAutoApprovableActions"), []);
});

test("an action queued as auto-approvable fails unsent once its tool or the tier says otherwise", async () => {
  const changes = [
    ({ relist }) => relist(listing({ ...REPEATABLE, destructiveHint: true })),
    () => rig.restart({ vars: { MCP_PORTAL_TRUST_ANNOTATIONS: undefined } }),
  ];
  for (const change of changes) {
    const bound = await bind(listing(REPEATABLE));
    const { actionId } = await bound.call("hub_wipe");
    assert.equal(bound.actions()[0].autoApprovable, true);
    await change(bound);
    await assert.rejects(rig.approve(bound.binding, actionId), /no longer is/);
    assert.deepEqual(bound.sent(), []);
  }
});
