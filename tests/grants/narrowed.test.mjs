// access=read, ask=all and arg.NAME=VALUE, in both Workers.
import assert from "node:assert/strict";
import { test } from "node:test";
import { typecheck } from "../../harness/index.mjs";
import { deploy, READ, REPEATABLE, typedTool } from "../support/deployments.mjs";
import { namesOf } from "../support/fixtures.mjs";

const REPO = { owner: "string", repo: "string" };
const SITE = { owner: "acme", repo: "site" };
const IN_SITE = "arg.owner=acme&arg.repo=site";
const ping = typedTool("hub_ping", REPO, READ);
const get = typedTool("hub_get", { ...REPO, "path?": "string", "Repo?": "string" }, READ);
const create = typedTool("hub_create", { ...REPO, "title?": "string" }, REPEATABLE);
const search = typedTool("hub_search", { "owner?": "string", "repo?": "string", query: "string" }, READ);
const TOOLS = [ping, get, create, search];

const deployments = { mcp: await deploy("mcp"), portal: await deploy("portal") };

for (const [worker, { rig, bind }] of Object.entries(deployments)) {
  test(`${worker}: access=read reaches and shows reads alone, also those listed later`, async () => {
    const { binding, call, listed, actions, sent, relist } = await bind(TOOLS, "access=read");
    assert.equal((await rig.session(binding, "hubGet", SITE)).status, "ok");
    await assert.rejects(call("hub_create", SITE), /"hub_create" is not granted.*access=read/);
    await assert.rejects(rig.session(binding, "hubCreate", SITE), /"hub_create" is not granted.*access=read/);
    assert.deepEqual([sent(), actions()], [[SITE], []]);

    assert.deepEqual(namesOf(await listed()), ["hub_ping", "hub_get", "hub_search"]);
    assert.deepEqual([await listed({ name: "hub_create" }), await listed({ search: "create" })], [[], []]);
    assert.deepEqual(await rig.gatekeeper(binding, "getAutoApprovableActions"), []);
    assert.doesNotMatch(await rig.types(binding), /hub_?create/i);
    const { url, snippet } = await rig.describe(binding);
    assert.match(url, /tools=narrowed&access=read$/);
    assert.match(snippet, /3 read without asking, 0 needing approval\. Read-only tools only\./);

    await relist([
      ping,
      { ...get, annotations: {} },
      { ...get, name: "hub_new" },
      { ...create, name: "hub_x" },
    ]);
    assert.deepEqual(namesOf(await listed()), ["hub_ping", "hub_new"]);
    await assert.rejects(call("hub_get", SITE), /access=read/);
  });

  test(`${worker}: ask=all queues every call, and no rule applies one`, async () => {
    const { binding, call, listed, actions, sent } = await bind(TOOLS, "ask=all");
    const { actionId } = await rig.session(binding, "hubGet", SITE);
    await call("hub_create", SITE);
    for (const { actionKind } of actions()) await rig.autoApprove(binding, actionKind.tag);
    for (const name of ["hub_get", "hub_create"]) assert.equal((await call(name, SITE)).status, "pending");
    await rig.rulesIdle();
    assert.deepEqual(sent(), []);
    assert.equal(actions().length, 4);
    for (const { autoApprovable, description } of actions()) {
      assert.equal(autoApprovable, false);
      assert.match(description, /ask before every call/);
    }
    await rig.approve(binding, actionId);
    assert.deepEqual([sent(), (await rig.result(binding, actionId)).status], [[SITE], "ok"]);

    assert.deepEqual(new Set((await listed()).map(({ mode }) => mode)), new Set(["action"]));
    assert.deepEqual(await rig.gatekeeper(binding, "getAutoApprovableActions"), []);
    assert.match(
      (await rig.describe(binding)).snippet,
      /0 read without asking, 4 needing.*Asks before every call/,
    );
    assert.match(await rig.types(binding), /Asks before every call/);
  });

  test(`${worker}: lone values are filled in, shown and sent, for reads and actions`, async () => {
    const { binding, call, actions, observations, sent } = await bind(TOOLS, IN_SITE);
    await rig.session(binding, "hubGet");
    await call("hub_get", { repo: "site", path: "a" });
    const queued = [await rig.session(binding, "hubCreate", { title: "A" }), await call("hub_create", SITE)];
    for (const { actionId } of queued) await rig.approve(binding, actionId);
    assert.deepEqual(sent(), [SITE, { ...SITE, path: "a" }, { ...SITE, title: "A" }, SITE]);
    const shown = [...observations(), ...actions()].map(({ description }) =>
      description.match(/^\{$.*^\}$/ms),
    );
    assert.deepEqual(
      shown.map((json) => JSON.parse(json)),
      sent(),
    );
  });

  test(`${worker}: no other value, type or spelling gets past a limit`, async () => {
    const { binding, call, actions, sent } = await bind(TOOLS, `${IN_SITE}&arg.repo=docs`);
    const values = ["other", "Site", "site ", "site\u200b", "", null, 0, true, ["site"], { repo: "site" }];
    const refused = [
      ...values.map((repo) => [{ repo }, /limits the argument "repo" to "docs" or "site"/]),
      [{}, /limits the argument "repo"/],
      [{ ...SITE, owner: null }, /limits the argument "owner" to "acme"/],
      ...["Repo", "REPO", " repo", "re_po"].map((key) => [
        { ...SITE, [key]: "other" },
        /refuses the spelling/,
      ]),
      [{ ...SITE, repository: "other" }, /undeclared argument "repository"/],
    ];
    for (const [args, cause] of refused) {
      await assert.rejects(call("hub_get", args), cause);
      await assert.rejects(call("hub_create", args), cause);
      await assert.rejects(rig.session(binding, "hubGet", args), cause);
      await assert.rejects(rig.session(binding, "hubCreate", args), cause);
    }
    assert.deepEqual([sent(), actions()], [[], []]);
    assert.equal((await call("hub_get", { repo: "docs" })).status, "ok");
  });

  test(`${worker}: a tool whose limited arguments are optional is granted only by name`, async () => {
    const unnamed = await bind(TOOLS, IN_SITE);
    await assert.rejects(unnamed.call("hub_search", { ...SITE, query: "q" }), /not granted.*owner = "acme"/);
    assert.deepEqual(namesOf(await unnamed.listed()), ["hub_ping", "hub_get", "hub_create"]);

    const named = await bind(TOOLS, `tool=hub_search&${IN_SITE}`);
    await named.call("hub_search", { query: "q" });
    assert.deepEqual(named.sent(), [{ ...SITE, query: "q" }]);
  });

  test(`${worker}: limits show in the description, the list and the types`, async () => {
    const count = typedTool("hub_count", { owner: "string", repo: "integer" }, READ);
    const { account, binding, listed } = await bind(
      [...TOOLS, count],
      "arg.repo=7&arg.repo=8&arg.owner=acme",
    );
    const { url, snippet, tsType } = await rig.describe(binding);
    assert.match(url, /tools=narrowed&arg\.owner=acme&arg\.repo=7&arg\.repo=8$/);
    assert.match(snippet, /Always sends owner = "acme"\. Always sends repo = "7" or "8"\./);
    assert.deepEqual(await rig.describe(await rig.bind(account, url)), await rig.describe(binding));
    for (const options of [[], [{ name: "hub_count" }], [{ search: "count" }]]) {
      assert.deepEqual((await listed(...options)).at(-1).alwaysSends, { owner: ["acme"], repo: [7, 8] });
    }

    const wrong = [
      `hubGet({ repo: "9" })`,
      `hubGet({ repo: "7", owner: "other" })`,
      `hubGet({})`,
      `hubCount({ repo: "7" })`,
      `hubCreate({ repo: "7", extra: 1 })`,
      `hubSearch({ query: "q" })`,
    ];
    const gadget = [
      await rig.types(binding),
      `declare const s: ${tsType};`,
      `s.hubGet({ repo: "7" }); s.hubCount({ repo: 8, owner: "acme" }); s.callTool("hub_create", { repo: "8" });`,
      ...wrong.map((use) => `// @ts-expect-error\ns.${use};`),
    ];
    await typecheck({ "gadget.ts": gadget.join("\n") });
  });

  test(`${worker}: a change of schema stops calls, and actions that were queued before it`, async () => {
    const { binding, call, sent, relist } = await bind(TOOLS, IN_SITE);
    const { actionId } = await call("hub_create", { title: "A" });
    for (const [properties, cause] of [
      [{ owner: "string", "repo?": "string", title: "string" }, /repo = "site"/],
      [{ owner: "string", repository: "string", title: "string" }, /repo = "site"/],
      [{ owner: "string", repo: ["string", "array"], title: "string" }, /repo = "site"/],
      [{ owner: "string", repo: "integer", title: "string" }, /repo = "site"/],
      [REPO, /undeclared argument "title"/],
    ]) {
      await relist([
        ping,
        typedTool("hub_get", properties, READ),
        typedTool("hub_create", properties, REPEATABLE),
      ]);
      await assert.rejects(call("hub_get", { title: "A" }), cause);
      await assert.rejects(call("hub_create", { title: "A" }), cause);
      await assert.rejects(rig.approve(binding, actionId), cause);
    }
    assert.deepEqual(sent(), []);

    await relist(TOOLS);
    await rig.approve(binding, actionId);
    assert.deepEqual(sent(), [{ ...SITE, title: "A" }]);
  });

  test(`${worker}: a queued read that has left access=read fails unsent, and can be rejected`, async () => {
    const { binding, call, sent, relist } = await bind(TOOLS, `access=read&ask=all&${IN_SITE}`);
    const { actionId } = await call("hub_get");
    await relist([ping, { ...get, annotations: {} }]);
    await assert.rejects(rig.approve(binding, actionId), /not performed.*access=read/);
    await rig.reject(binding, actionId);
    await assert.rejects(rig.approve(binding, actionId), {
      message:
        'The call was not performed. The tool "hub_get" is not granted: the grant is read-only (access=read), and this tool needs approval.',
    });
    assert.deepEqual(sent(), []);
  });

  test(`${worker}: a mistyped key binds nothing, and the marker alone grants nothing`, async () => {
    const { account, urlOf, listed } = await bind(TOOLS, "tools=narrowed");
    assert.deepEqual(await listed(), []);
    for (const keys of ["access=write", "ask=none", "args.repo=site", "arg.repo=", "arg.repo=a&arg.Repo=b"]) {
      await assert.rejects(rig.bind(account, urlOf(keys)), /unknown|needs a name|cannot limit both/, keys);
    }
  });
}
