// An approved write is not lost to a fault that could be seen before it was sent.
import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { deploy, REPEATABLE } from "../support/deployments.mjs";
import { answer, bindServer, rigForFile, rigForTest, times, tool, until } from "../support/fixtures.mjs";
import { on, requestsOf } from "../support/wire.mjs";

const rig = await rigForFile();

const JUST_ANSWERED_MS = 1000;
const titles = (count) => times(count, (n) => `t${n}`);
const sentTitles = (server) => server.calls().map((call) => call.arguments.title);
const limited = (seconds) => ({ status: 429, headers: { "retry-after": String(seconds) } });
const VISIT = {
  error: {
    code: -32042,
    message: "Consent is needed.",
    data: {
      elicitations: [{ mode: "url", url: "https://consent.example.com/?step=1" }, { url: "javascript:x" }],
    },
  },
};

async function queueAll({ queue }, count) {
  const ids = [];
  for (const title of titles(count)) ids.push(await queue({ title }));
  return ids;
}

async function assertAllDone({ status }, ids) {
  for (const id of ids) assert.equal(await status(id), "ok");
}

test("50 writes run once each after the server has lost the session", async (t) => {
  const bound = await bindServer(t, rig);
  await bound.read();
  const ids = await queueAll(bound, 50);
  bound.server.sessions.clear();
  await sleep(JUST_ANSWERED_MS + 100);
  await Promise.all(ids.map((id) => rig.approve(bound.binding, id)));
  await assertAllDone(bound, ids);
  assert.deepEqual(sentTitles(bound.server).slice(1).toSorted(), titles(50).toSorted());
});

const DOWN = {
  "drops every connection": (_, res) => void res.destroy(),
  "is behind a proxy that answers 502": () => ({ status: 502 }),
  "has given way to a web page": () => ({ status: 200, body: "<html>Back soon</html>" }),
};
for (const [what, override] of Object.entries(DOWN)) {
  test(`while a server ${what}, no write is sent, and each can be approved again`, async (t) => {
    const bound = await bindServer(t, rig);
    const ids = await queueAll(bound, 3);
    await sleep(JUST_ANSWERED_MS + 100);
    bound.server.options.override = override;
    for (const id of ids) await assert.rejects(rig.approve(bound.binding, id), /was not performed/);
    assert.deepEqual(bound.server.calls(), []);
    assert.match((await rig.result(bound.binding, ids[0])).message, /can still approve it again/);

    bound.server.options.override = undefined;
    for (const id of ids) await rig.approve(bound.binding, id);
    assert.deepEqual(sentTitles(bound.server), titles(3));
  });
}

test("a server that refuses the connection costs no write", async (t) => {
  const bound = await bindServer(t, rig);
  const id = await bound.queue();
  await bound.server.stop();
  bound.server.stop = async () => {};
  await sleep(JUST_ANSWERED_MS + 100);
  await assert.rejects(rig.approve(bound.binding, id), /was not performed/);
  assert.match((await rig.result(bound.binding, id)).message, /can still approve it again/);
});

test("50 writes all run on a server that answers 429 after each ten", async (t) => {
  const bound = await bindServer(t, rig);
  const ids = await queueAll(bound, 50);
  const ran = [];
  let arrivals = 0;
  answer(bound.server, "tools/call", ({ rpc }) =>
    ++arrivals % 11 === 0 ? limited(0.05) : void ran.push(rpc.params.arguments.title),
  );
  for (const id of ids) await rig.approve(bound.binding, id);
  await assertAllDone(bound, ids);
  assert.deepEqual(ran, titles(50));
});

test("writes that are approved at once go one at a time, in the order of approval", async (t) => {
  const bound = await bindServer(t, rig);
  const ids = await queueAll(bound, 20);
  const first = Promise.withResolvers();
  let isBusy = false;
  answer(bound.server, "tools/call", async () => {
    if (isBusy) return { status: 503 };
    isBusy = true;
    await first.promise;
    await sleep(2);
    isBusy = false;
    return undefined;
  });
  const approvals = [];
  for (const id of ids.toReversed()) {
    approvals.push(rig.approve(bound.binding, id));
    await until(async () => (await rig.result(bound.binding, id)).phase === "running", "it is in line");
  }
  first.resolve();
  await Promise.all(approvals);
  assert.deepEqual(sentTitles(bound.server), titles(20).toReversed());
});

test("a kill during the check, or while a write waits its turn, leaves both to be approved again", async (t) => {
  const own = await rigForTest(t);
  const bound = await bindServer(t, own);
  const ids = await queueAll(bound, 2);
  await sleep(JUST_ANSWERED_MS + 100);
  answer(bound.server, "ping", () => new Promise(() => {}));
  const approvals = Promise.allSettled(ids.map((id) => own.approve(bound.binding, id)));
  await until(() => requestsOf(bound.server, "ping").length === 1, "the check arrives");
  await own.kill();
  await approvals;

  bound.server.options.override = undefined;
  await own.restart();
  for (const id of ids) await own.approve(bound.binding, id);
  assert.deepEqual(sentTitles(bound.server), titles(2));
});

const PING_REFUSALS = {
  "does not know ping": { error: { code: -32601, message: "Method not found" } },
  "answers ping with 400": { status: 400 },
  "answers ping with 500": { status: 500 },
  "answers ping with no body": { status: 202 },
};
for (const [what, reply] of Object.entries(PING_REFUSALS)) {
  test(`a server that ${what} still gets its write, in the same session`, async (t) => {
    const bound = await bindServer(t, rig);
    const id = await bound.queue();
    answer(bound.server, "ping", reply);
    await rig.evict(bound.binding);
    await rig.approve(bound.binding, id);
    assert.deepEqual([bound.server.calls().length, bound.server.sessions.size], [1, 1]);
  });
}

test("a read waits out a short Retry-After, at most three times, and a long one is named", async (t) => {
  const { server, read } = await bindServer(t, rig);
  answer(server, "tools/call", () => (server.calls().length <= 3 ? limited(0) : undefined));
  assert.equal((await read()).status, "ok");
  const inTenMinutes = new Date(Date.now() + 600_000).toUTCString();
  for (const [retryAfter, error, sent] of [
    [0, /HTTP 429/, 4],
    [600, /pause of 600 s/, 1],
    [inTenMinutes, /pause of (59\d|600) s/, 1],
  ]) {
    server.log.length = 0;
    answer(server, "tools/call", limited(retryAfter));
    await assert.rejects(read(), error);
    assert.equal(server.calls().length, sent);
  }
});

test("a demand to visit a page shows its address, and the write runs after consent", async (t) => {
  const { server, binding, queue, read, status } = await bindServer(t, rig);
  const id = await queue();
  answer(server, "tools/call", VISIT);
  await assert.rejects(read(), /open https:\/\/consent\.example\.com\/\?step=1$/);
  await assert.rejects(rig.approve(binding, id), /was not performed.*consent\.example\.com/);
  server.options.override = undefined;
  await rig.approve(binding, id);
  assert.equal(await status(id), "ok");
});

for (const [what, reply, most] of [
  ["429", limited(600), 4],
  ["a demand to visit a page", VISIT, 1],
]) {
  test(`a write that a rule may approve is not sent without end to a server that answers ${what}`, async () => {
    const portal = await deploy("portal");
    const { binding, call, sent } = await portal.bind([tool("hub_set", REPEATABLE)]);
    portal.server.options.override = on("tools/call", ({ rpc }) =>
      rpc.params.name === "hub_set" ? reply : undefined,
    );
    const { actionId } = await call("hub_set");
    for (let approval = 0; approval < 6; approval++) {
      await assert.rejects(portal.rig.approve(binding, actionId), /was not performed/);
      await portal.rig.evict(binding);
    }
    assert.equal(sent().length, most);
  });
}

test("Cloudflare's own errors are named as such", async (t) => {
  const { server, read } = await bindServer(t, rig);
  for (const [status, error] of [
    [524, /Timed out.*125 seconds.*HTTP 524/],
    [530, /DNS.*HTTP 530/],
  ]) {
    answer(server, "tools/call", { status });
    await assert.rejects(read(), error);
  }
});

test("a disconnected account queues nothing", async (t) => {
  const { account, binding, queue, actions } = await bindServer(t, rig);
  await rig.disconnect(account);
  await assert.rejects(queue(), /disconnected/);
  await assert.rejects(
    rig.session(binding, "$batch", [{ name: "create_item", args: { title: "A" } }]),
    /disconnected/,
  );
  assert.deepEqual([actions(), await rig.session(binding, "$actions")], [[], []]);
});

test("a crash during a pause for a 429 leaves the write open to approval", async (t) => {
  const own = await rigForTest(t);
  const { server, binding, queue, status } = await bindServer(t, own);
  const id = await queue();
  answer(server, "tools/call", limited(8));
  own.approve(binding, id).catch(() => {});
  await until(() => server.calls().length === 1, "the server has refused the write");
  await sleep(500);
  await own.kill();
  await own.restart();
  server.options.override = undefined;
  await own.approve(binding, id);
  assert.deepEqual([await status(id), server.calls().length], ["ok", 2]);
});
