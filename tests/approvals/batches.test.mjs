// Many calls under one approval.
import assert from "node:assert/strict";
import { test } from "node:test";
import { deploy, REPEATABLE, typedTool } from "../support/deployments.mjs";
import {
  answer,
  bindServer,
  echoed,
  MIB,
  rigForFile,
  rigForTest,
  times,
  tool,
  until,
} from "../support/fixtures.mjs";
import { json, textResult } from "../support/wire.mjs";

const rig = await rigForFile();

const create = (title) => ({ name: "create_item", args: { title } });
const creates = (count) => times(count, (n) => create(`t${n}`));
const titleOf = ({ rpc }) => rpc.params.arguments.title;
const sentTitles = (server) => server.calls("create_item").map((call) => call.arguments.title);
const statuses = ({ results }) => results.map(({ status }) => status);
const queueBatch = async (binding, calls, options, on = rig) =>
  (await on.session(binding, "$batch", calls, options)).actionId;

/** Gives `reply` to the call with this title, and the usual answer to the others. */
function answerOne(server, title, reply) {
  answer(server, "tools/call", (request, res) => {
    if (titleOf(request) !== title) return undefined;
    return typeof reply === "function" ? reply(request, res) : reply;
  });
}

test("a call in a batch may name a method, but not one outside the grant", async (t) => {
  const { server, account, binding, actions } = await bindServer(t, rig);
  const calls = [{ name: "createItem", args: { title: "Milk" } }];
  await rig.approve(binding, await queueBatch(binding, calls));
  assert.match(actions()[0].description.title, /^create_item × 1/);
  for (const grant of ["tool=get_item", "access=read"]) {
    const narrow = await rig.bind(account, `${server.url}#${grant}`);
    await assert.rejects(queueBatch(narrow, calls), /Call 1 of the batch is refused.*not granted/);
  }
  assert.deepEqual(sentTitles(server), ["Milk"]);
});

test("200 calls take one approval, run in order, and give a result each", async (t) => {
  const { server, binding, actions, observations } = await bindServer(t, rig);
  const calls = [...creates(199), { name: "get_item", args: { id: "7" } }];
  const id = await queueBatch(binding, calls);
  assert.deepEqual([actions().length, server.calls().length], [1, 0]);

  await rig.approve(binding, id);
  await rig.approve(binding, id);
  assert.deepEqual(
    server.calls().map(({ name, arguments: args }) => ({ name, args })),
    calls,
  );
  const outcome = await rig.result(binding, id);
  assert.deepEqual(
    [outcome.status, outcome.text, outcome.isError],
    ["ok", "200 of 200 calls succeeded.", undefined],
  );
  assert.deepEqual(
    outcome.results.map((result) => echoed(result).args),
    calls.map(({ args }) => args),
  );
  assert.equal(observations().length, 1);
});

test("the prompt opens with a count by tool, and holds every call", async (t) => {
  const { binding, actions } = await bindServer(t, rig);
  const calls = [{ name: "get_item", args: { id: "7" } }, ...creates(80)];
  await queueBatch(binding, calls);
  const { title, description, fields, descriptionIsComplete, autoApprovable } = actions()[0].description;
  assert.equal(title, "create_item × 80, get_item × 1: 7, …");
  assert.equal(description.split("\n")[0], "Sends 81 calls: 80 × `create_item`, 1 × `get_item`.");
  assert.deepEqual(JSON.parse(description.match(/```json\n(.*)\n```/s)[1]), calls);
  assert.deepEqual(
    [JSON.parse(fields[0].value), descriptionIsComplete, autoApprovable],
    [calls, true, false],
  );
});

test("one fault queues nothing, and the error names the call", async (t) => {
  const { server, binding, actions } = await bindServer(t, rig, { fragment: "#tool=create_item" });
  const big = create("x".repeat(3 * MIB));
  for (const [calls, error, options] of [
    [[create("a"), { name: "get_item", args: { id: "1" } }], /Call 2 of the batch.*not granted/],
    [[create("a"), create("b"), create(7)], /Call 3 of the batch.*args\.title/],
    [[{ name: "create_item", arguments: { title: "a" } }], /Call 1 of the batch.*\{ name, args \}/],
    [[create("a"), null], /Call 2 of the batch/],
    [create("a"), /an array of calls/],
    [[], /1 to 200 calls/],
    [creates(201), /1 to 200 calls, and this one has 201/],
    [[big, big], /4 MiB/],
    [[create("a")], /only option of \$batch/, { stopOnErrors: false }],
  ]) {
    await assert.rejects(queueBatch(binding, calls, options), error);
  }
  assert.deepEqual([actions(), server.calls(), await rig.session(binding, "$actions")], [[], [], []]);
});

test("a batch cannot pass a read-only grant or an argument's limit", async () => {
  const deployment = await deploy("mcp");
  const tools = [typedTool("hub_put", { repo: "string" })];
  const put = (repo) => ({ name: "hub_put", args: { repo } });
  const [readOnly, limited] = [
    await deployment.bind([...tools, typedTool("hub_get", {}, { readOnlyHint: true })], "access=read"),
    await deployment.bind(tools, "arg.repo=site"),
  ];
  await assert.rejects(queueBatch(readOnly.binding, [put("site")], {}, deployment.rig), /read-only/);
  await assert.rejects(
    queueBatch(limited.binding, [put("site"), put("other")], {}, deployment.rig),
    /Call 2/,
  );

  await deployment.rig.approve(
    limited.binding,
    await queueBatch(limited.binding, [put()], {}, deployment.rig),
  );
  assert.deepEqual(limited.sent(), [{ repo: "site" }]);
});

const ERRORS = {
  "a tool's own error": [{ result: { ...textResult("No."), isError: true } }, "ok"],
  "a JSON-RPC error": [{ error: { code: -32602, message: "No." } }, "failed"],
};
for (const [what, [reply, status]] of Object.entries(ERRORS)) {
  test(`${what} stops a batch, unless it is told to go on`, async (t) => {
    for (const [options, last] of [
      [undefined, "skipped"],
      [{ stopOnError: false }, "ok"],
    ]) {
      const { server, binding } = await bindServer(t, rig);
      answerOne(server, "t1", reply);
      const id = await queueBatch(binding, creates(3), options);
      await rig.approve(binding, id);
      const outcome = await rig.result(binding, id);
      assert.deepEqual([statuses(outcome), outcome.isError], [["ok", status, last], true]);
      assert.equal(server.calls().length, last === "ok" ? 3 : 2);
    }
  });
}

const UNKNOWN = {
  "a lost reply": (_, res) => void res.destroy(),
  "a gateway's error": { status: 502 },
  "a lost session": json({ error: { code: -32001, message: "Session not found" } }, 404),
};
for (const [what, reply] of Object.entries(UNKNOWN)) {
  test(`${what} ends a batch for good, even one that goes on after errors`, async (t) => {
    const { server, binding } = await bindServer(t, rig);
    answerOne(server, "t1", reply);
    const id = await queueBatch(binding, creates(3), { stopOnError: false });
    await rig.approve(binding, id);
    await rig.approve(binding, id);
    const outcome = await rig.result(binding, id);
    assert.deepEqual([statuses(outcome), outcome.isError], [["ok", "failed", "skipped"], true]);
    assert.match(outcome.results[1].message, /may or may not/);
    assert.deepEqual(sentTitles(server), ["t0", "t1"]);
  });
}

/** A batch of three whose second call was refused unrun. */
async function pausedBatch(t) {
  const bound = await bindServer(t, rig);
  answerOne(bound.server, "t1", { status: 429, headers: { "retry-after": "600" } });
  const id = await queueBatch(bound.binding, creates(3));
  await assert.rejects(rig.approve(bound.binding, id), /call 2 of 3.*not performed.*600 s/);
  bound.server.options.override = undefined;
  return { ...bound, id };
}

test("a call that is refused unrun pauses the batch, and approving again goes on from there", async (t) => {
  const { server, binding, id } = await pausedBatch(t);
  const paused = await rig.result(binding, id);
  assert.deepEqual([paused.status, statuses(paused)], ["failed", ["ok", "failed", "skipped"]]);
  assert.match(paused.message, /can still approve it again/);

  await rig.evict(binding);
  await rig.approve(binding, id);
  assert.deepEqual(statuses(await rig.result(binding, id)), ["ok", "ok", "ok"]);
  assert.deepEqual(sentTitles(server), ["t0", "t1", "t1", "t2"]);
});

test("rejecting a paused batch keeps the results that it has", async (t) => {
  const { server, binding, id } = await pausedBatch(t);
  await rig.reject(binding, id);
  await rig.approve(binding, id);
  const outcome = await rig.result(binding, id);
  assert.deepEqual([outcome.status, statuses(outcome)], ["ok", ["ok", "failed", "skipped"]]);
  assert.deepEqual(sentTitles(server), ["t0", "t1"]);
});

test("a paused batch does not go on in another session than it began in", async (t) => {
  const { server, binding, id } = await pausedBatch(t);
  server.sessions.clear();
  await rig.approve(binding, id);
  const outcome = await rig.result(binding, id);
  assert.deepEqual(statuses(outcome), ["ok", "failed", "skipped"]);
  assert.match(outcome.results[1].message, /not performed.*lost the session/);
  assert.deepEqual(sentTitles(server), ["t0", "t1"]);
});

test("a running batch reports its progress, and keeps what it has done through a kill", async (t) => {
  const own = await rigForTest(t);
  const { server, binding } = await bindServer(t, own);
  answerOne(server, "t2", () => new Promise(() => {}));
  const id = await queueBatch(binding, creates(4), {}, own);
  const approving = own.approve(binding, id).catch(() => {});
  await until(() => server.calls().length === 3, "the third call arrives");
  const { phase, progress } = await own.result(binding, id);
  assert.deepEqual({ phase, progress }, { phase: "running", progress: { progress: 2, total: 4 } });

  await own.kill();
  await approving;
  await own.restart();
  await own.approve(binding, id);
  assert.deepEqual(statuses(await own.result(binding, id)), ["ok", "ok", "failed", "skipped"]);
  assert.deepEqual(sentTitles(server), ["t0", "t1", "t2"]);
});

test("results past 8 MB together are truncated, and their calls still run", async (t) => {
  const { server, binding } = await bindServer(t, rig, { resultBytes: 3_000_000 });
  const id = await queueBatch(binding, creates(3));
  await rig.approve(binding, id);
  const { results, isError } = await rig.result(binding, id);
  assert.deepEqual([isError, results[1].text === server.resultText], [undefined, true]);
  assert.deepEqual(
    results.map(({ truncated }) => truncated !== undefined),
    [false, false, true],
  );
  assert.ok(results[2].text.length > 0 && server.resultText.startsWith(results[2].text));
});

test("a rule approves a batch of its one tool, and no other batch", async () => {
  const portal = await deploy("portal");
  const { binding, actions, sent } = await portal.bind([
    tool("hub_set", REPEATABLE),
    tool("hub_tag", REPEATABLE),
  ]);
  for (const { tag } of await portal.rig.gatekeeper(binding, "getAutoApprovableActions")) {
    await portal.rig.autoApprove(binding, tag);
  }
  await queueBatch(binding, [{ name: "hub_set" }, { name: "hub_set" }], {}, portal.rig);
  const mixed = await queueBatch(binding, [{ name: "hub_set" }, { name: "hub_tag" }], {}, portal.rig);
  await portal.rig.rulesIdle();
  assert.deepEqual(
    actions().map(({ autoApprovable }) => autoApprovable),
    [true, false],
  );
  assert.deepEqual([sent().length, await portal.rig.waiting(binding)], [2, [mixed]]);
});

test("a refusal to resume a call's stream is no answer to the call, so it ends the batch", async (t) => {
  const { server, binding } = await bindServer(t, rig);
  const headers = { "content-type": "text/event-stream" };
  answerOne(server, "t0", { status: 200, headers, body: "id: 1\nretry: 20\ndata: \n\n" });
  const id = await queueBatch(binding, creates(3), { stopOnError: false });
  await rig.approve(binding, id);
  assert.deepEqual(statuses(await rig.result(binding, id)), ["failed", "skipped", "skipped"]);
  assert.deepEqual(sentTitles(server), ["t0"]);
});

test("a session that is lost during a call ends the batch, even if a read has replaced it", async (t) => {
  const { server, binding, read } = await bindServer(t, rig);
  answerOne(server, "t0", async () => {
    server.sessions.clear();
    await read();
    return { result: textResult("Done") };
  });
  const id = await queueBatch(binding, creates(3));
  await rig.approve(binding, id);
  assert.deepEqual(statuses(await rig.result(binding, id)), ["ok", "failed", "skipped"]);
  assert.deepEqual(sentTitles(server), ["t0"]);
});

test("a crash during the check between two calls leaves the batch paused", async (t) => {
  const own = await rigForTest(t);
  const { server, binding } = await bindServer(t, own);
  let isChecking = false;
  server.options.override = ({ rpc }) => {
    if (rpc?.method === "tools/call") return { error: { code: -32602, message: "No." } };
    isChecking = rpc?.method === "ping" && server.calls().length === 1;
    return isChecking ? new Promise(() => {}) : undefined;
  };
  const id = await queueBatch(binding, creates(3), { stopOnError: false }, own);
  own.approve(binding, id).catch(() => {});
  await until(() => isChecking, "the server holds the check");
  await own.kill();
  await own.restart();
  server.options.override = undefined;
  await own.approve(binding, id);
  assert.deepEqual(statuses(await own.result(binding, id)), ["failed", "ok", "ok"]);
  assert.deepEqual(sentTitles(server), ["t0", "t1", "t2"]);
});
