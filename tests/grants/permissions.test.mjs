// Only the person in the picker can loosen a tool, and only for as long as the server's hints are no stricter.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { deploy, READ, REPEATABLE, typedTool } from "../support/deployments.mjs";
import { namesOf, readTool, tool } from "../support/fixtures.mjs";

const listing = (annotations = {}) => [
  readTool("hub_ping"),
  tool("hub_query", annotations),
  tool("hub_write", annotations),
  tool("hub_other", {}),
];
const BOTH = { rules: ["hub_write"], reads: ["hub_query"] };
const deployments = { mcp: await deploy("mcp"), portal: await deploy("portal") };

for (const [worker, { rig, server, bind }] of Object.entries(deployments)) {
  const ruleLabels = async (binding) =>
    (await rig.gatekeeper(binding, "getAutoApprovableActions")).map(({ label }) => label);
  const permitUrl = (account, url, request = BOTH) => rig.configurator(account, "permit", url, request);

  async function assertUnpermitted(binding) {
    for (const name of ["hub_query", "hub_write"]) {
      assert.equal((await rig.call(binding, name)).status, "pending");
      assert.equal(rig.actions.at(-1).description.autoApprovable, false);
    }
    assert.deepEqual(await ruleLabels(binding), []);
  }
  async function assertPermitted(binding) {
    assert.equal((await rig.call(binding, "hub_query")).status, "ok");
    assert.deepEqual(await ruleLabels(binding), ["hub_write"]);
  }

  describe(`permissions in the ${worker} Worker`, () => {
    test("a tool that only reads runs unasked, on the person's word", async () => {
      const { binding, call, listed, observations, actions } = await bind(listing(), "", BOTH);
      assert.equal((await call("hub_query")).status, "ok");
      assert.match(observations().at(-1).description, /person who granted the tool said that it only reads/);
      const [{ mode, classifiedBy }] = await listed({ name: "hub_query" });
      assert.deepEqual([mode, classifiedBy, actions()], ["read", "user", []]);
      assert.match((await rig.describe(binding)).snippet, /2 read without asking, 2 needing approval/);
    });

    test("a permitted write waits for the person's rule, and no other tool can have one", async () => {
      const { binding, call, actions, sent } = await bind(listing(), "", BOTH);
      await call("hub_write", { n: 1 });
      await rig.rulesIdle();
      assert.deepEqual(sent(), []);
      const kinds = await rig.gatekeeper(binding, "getAutoApprovableActions");
      assert.deepEqual(kinds, [actions()[0].actionKind]);
      await rig.autoApprove(binding, kinds[0].tag);
      await call("hub_write", { n: 2 });
      await call("hub_other", { n: 3 });
      await rig.rulesIdle();
      assert.deepEqual(sent(), [{ n: 1 }, { n: 2 }]);
      assert.equal(actions()[2].autoApprovable, false);
    });

    test("access=read counts the person's reads, and ask=all and limits still apply", async () => {
      const readOnly = await bind(listing(), "access=read", BOTH);
      assert.deepEqual(namesOf(await readOnly.listed()), ["hub_ping", "hub_query"]);
      await assert.rejects(readOnly.call("hub_write"), /access=read/);

      await assertUnpermitted((await bind(listing(), "ask=all", BOTH)).binding);

      const tools = [typedTool("hub_query", { db: "string" })];
      const limited = await bind(tools, "arg.db=sales", { reads: ["hub_query"] });
      await assert.rejects(limited.call("hub_query", { db: "hr" }), /grant limits/);
      assert.equal((await limited.call("hub_query")).status, "ok");
      assert.deepEqual(limited.sent(), [{ db: "sales" }]);
    });

    test("stricter hints end a permission for good, and the prompt says so", async () => {
      const changes = [
        [{}, { destructiveHint: true }],
        [{}, { readOnlyHint: false }],
        [{ idempotentHint: true }, {}],
      ];
      for (const [before, after] of changes) {
        const { binding, actions, relist } = await bind(listing(before), "", BOTH);
        await assertPermitted(binding);
        await relist(listing(after));
        await assertUnpermitted(binding);
        await relist([readTool("hub_ping")]);
        await rig.evict(binding);
        await relist(listing(before));
        await assertUnpermitted(binding);
        assert.match(actions().at(-1).description, /permission that you gave this tool has lapsed/);
      }
    });

    test("a permission outlasts milder hints, and can be given to a destructive tool", async () => {
      const { binding, relist } = await bind(listing({ destructiveHint: true }), "", BOTH);
      await assertPermitted(binding);
      await relist(listing({ destructiveHint: false }));
      await assertPermitted(binding);
    });

    test("hints that become stricter between the picker and the bind end it too", async () => {
      const { account, urlOf, list } = await bind(listing());
      const url = await permitUrl(account, urlOf(""));
      list(listing({ destructiveHint: true }));
      await rig.configurator(account, "listAgain");
      await assertUnpermitted(await rig.bind(account, url));
    });

    test("an action queued under a permission that has since lapsed is not sent", async () => {
      const { binding, call, sent, relist } = await bind(listing(), "", BOTH);
      const { actionId } = await call("hub_write");
      await relist(listing({ destructiveHint: true }));
      await assert.rejects(rig.approve(binding, actionId), /no longer is/);
      assert.deepEqual(sent(), []);
    });

    test("no URL can spell a permission", async () => {
      const { account, urlOf } = await bind(listing());
      for (const keys of ["rules=hub_write", "reads=hub_query", "permit.hub_query=read"])
        await assert.rejects(rig.bind(account, urlOf(keys)), /unknown key/);
      for (const key of ["", "hub_query", "0".repeat(64), encodeURIComponent(JSON.stringify(BOTH))])
        await assertUnpermitted(await rig.bind(account, urlOf(`permit=${key}`)));
    });

    test("a Blueprint carries none: not in the canonical URL, nor by a spent or foreign key", async () => {
      const { account, urlOf } = await bind(listing());
      const stranger = await rig.connect(worker === "portal" ? undefined : server.url);
      const url = await permitUrl(account, urlOf(""));
      const [key] = url.match(/permit=[0-9a-f]{64}$/);
      await assertUnpermitted(await rig.bind(stranger, url));
      await assertUnpermitted(await rig.bind(account, urlOf(`tool=hub_query&tool=hub_write&${key}`)));

      const binding = await rig.bind(account, url);
      await assertPermitted(binding);
      const canonical = (await rig.describe(binding)).url;
      assert.equal(canonical, url.slice(0, -key.length - 1));
      await assertUnpermitted(await rig.bind(account, canonical));
      await assertUnpermitted(await rig.bind(account, url));
    });

    test("of binds that race for one key, one gets the permissions", async () => {
      const { account, urlOf } = await bind(listing());
      const url = await permitUrl(account, urlOf(""));
      const bindings = await Promise.all([1, 2, 3, 4].map(() => rig.bind(account, url)));
      assert.deepEqual((await Promise.all(bindings.map(ruleLabels))).flat(), ["hub_write"]);
    });

    test("a Gadget cannot give one", async () => {
      const { binding, urlOf } = await bind(listing());
      for (const method of ["permit", "$permit"])
        await assert.rejects(rig.session(binding, method, urlOf(""), BOTH));
      assert.equal((await rig.call(binding, "hub_query", { permit: BOTH, ...BOTH })).status, "pending");
      await assertUnpermitted(binding);
    });

    test("a server cannot give one, or pass one to another tool", async () => {
      const claims = { permission: "read", permitted: true, classifiedBy: "user", bits: 768, ...BOTH };
      const boastful = listing(claims).map((listed) => ({ ...listed, ...claims, hints: 768, _meta: claims }));
      await assertUnpermitted((await bind(boastful)).binding);

      const { call, relist } = await bind(listing(), "", { reads: ["hub_query"] });
      await relist([readTool("hub_ping"), { ...tool("hub_Query", {}), title: "hub_query" }]);
      assert.equal((await call("hub_Query")).status, "pending");
    });

    test("permit names what it cannot take", async () => {
      const { account, urlOf, list } = await bind(listing());
      const refused = [
        [urlOf(""), { rules: ["hub_later"] }, /"hub_later" cannot have a permission/],
        [urlOf("tool=hub_query"), BOTH, /"hub_write" cannot have a permission/],
        [urlOf(""), { rules: ["hub_query"], reads: ["hub_query"] }, /only one permission/],
        [urlOf(""), { rules: "hub_write" }, /each a list of tool names/],
        [urlOf(""), { rule: ["hub_write"] }, /each a list of tool names/],
        [urlOf(""), { rules: Array.from({ length: 201 }, (_, n) => `hub_${n}`) }, /At most 200/],
        [`${server.url}/other`, BOTH, /only for a URL of/],
      ];
      for (const [url, request, message] of refused)
        await assert.rejects(permitUrl(account, url, request), message);
      assert.doesNotMatch(await permitUrl(account, urlOf(""), {}), /permit/);

      const { revision } = await rig.configurator(account, "listTools", worker === "portal" ? "hub" : null);
      assert.match(await permitUrl(account, urlOf(""), { ...BOTH, revision }), /permit=/);
      list(listing(REPEATABLE));
      await rig.configurator(account, "listAgain");
      await assert.rejects(permitUrl(account, urlOf(""), { ...BOTH, revision }), /have just changed/);
    });

    test("giving and binding are audited, without the key", async () => {
      const { account, urlOf } = await bind(listing(READ));
      rig.logs.length = 0;
      const url = await permitUrl(account, urlOf(""));
      await rig.bind(account, url);
      await rig.bind(account, url);
      await rig.restart();
      const lines = rig.logs.map(({ message }) => message).filter((line) => line.includes('"permissions.'));
      assert.deepEqual(
        lines
          .map((line) => JSON.parse(line))
          .map(({ event, outcome, rules, reads }) => [event, outcome, rules, reads]),
        [
          ["permissions.given", "ok", BOTH.rules, BOTH.reads],
          ["permissions.bound", "ok", BOTH.rules, BOTH.reads],
          ["permissions.bound", "ignored", undefined, undefined],
        ],
      );
      assert.ok(!JSON.stringify(rig.logs).includes(url.slice(-64)));
    });

    test("MCP_USER_PERMISSIONS=false, or a wrong value, turns them off in existing bindings", async () => {
      const readOnly = await bind(listing(), "access=read", BOTH);
      const { account, binding, urlOf, call } = await bind(listing(), "", BOTH);
      const { actionId } = await call("hub_write");
      for (const value of ["false", "flase"]) {
        await rig.restart({ vars: { MCP_USER_PERMISSIONS: value } });
        await assertUnpermitted(binding);
        await assert.rejects(rig.approve(binding, actionId), /no longer is/);
        await assert.rejects(readOnly.call("hub_query"), /access=read/);
        await assert.rejects(permitUrl(account, urlOf("")), /MCP_USER_PERMISSIONS/);
      }
      await rig.restart({ vars: { MCP_USER_PERMISSIONS: undefined } });
      await assertPermitted(binding);
    });
  });
}
