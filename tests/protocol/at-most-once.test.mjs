// Which failures prove that a write did not run. After any other, it is never sent again.
import assert from "node:assert/strict";
import { test } from "node:test";
import { rigForFile } from "../support/fixtures.mjs";
import { JSON_TYPE, on, redirect, stream, textResult } from "../support/wire.mjs";
import { bindEra, drain, inTurn, MODERN, refusal, UNCERTAIN, wrongRevision } from "../support/protocol.mjs";

const rig = await rigForFile();

const rpcError = (code) => ({ error: { code, message: "No" } });
const asking = { inputRequests: { name: { method: "elicitation/create" } }, requestState: "s" };
const cutShort = (_, res) =>
  void res.writeHead(200, { ...JSON_TYPE, "content-length": 99 }).write("{", () => res.destroy());

const UNKNOWN_IN_BOTH = {
  "-32021": refusal(400, -32021, "Needs elicitation"),
  "-32042 under HTTP 500": refusal(500, -32042, "No"),
  "-32601": refusal(404, -32601, "No such method"),
  "-32602": refusal(400, -32602, "No such tool"),
  "-32020 under HTTP 200": rpcError(-32020),
  "-32022 under HTTP 200": rpcError(-32022),
  "a request for input": { result: { resultType: "input_required", ...asking } },
  "input_required with no state": { result: { resultType: "input_required" } },
  "a bare 400": { status: 400 },
  "HTTP 404": { status: 404 },
  "HTTP 408": { status: 408 },
  "HTTP 503": { status: 503, headers: { "retry-after": "0" } },
  "HTTP 202": { status: 202 },
  "a 302": redirect(302, "/elsewhere"),
  "a 303": redirect(303, "/mcp/"),
  "a 302 to a page that says 401": redirect(302, "/login"),
  "a 307 to another origin": redirect(307, "http://localhost:1/mcp"),
  "a dropped connection": (_, res) => void res.destroy(),
  "a body that is cut short": cutShort,
  "a stream that ends early": stream(": working\n\n"),
};
const UNKNOWN = {
  legacy: { ...UNKNOWN_IN_BOTH, "-32020": refusal(400, -32020, "No"), "-32022": wrongRevision(MODERN) },
  modern: UNKNOWN_IN_BOTH,
};

for (const [era, replies] of Object.entries(UNKNOWN)) {
  test(`a write to a ${era} server is never sent again after`, async (t) => {
    const { server, binding, queue, misbehave } = await bindEra(t, rig, era);
    for (const [what, reply] of Object.entries(replies)) {
      await t.test(what, async () => {
        const first = inTurn("tools/call", reply);
        misbehave((request, res) => (request.path === "/login" ? { status: 401 } : first(request, res)));
        const id = await queue({ title: what });
        await assert.rejects(rig.approve(binding, id), UNCERTAIN);
        await assert.rejects(rig.approve(binding, id), UNCERTAIN);
        assert.equal(server.log.splice(0).filter(({ body }) => body.includes("tools/call")).length, 1);
      });
    }
  });
}

for (const era of Object.keys(UNKNOWN)) {
  test(`a write whose reply from a ${era} server is too large probably ran, and is never sent again`, async (t) => {
    const { server, binding, queue, status, misbehave } = await bindEra(t, rig, era);
    misbehave(inTurn("tools/call", { result: textResult("x".repeat(8_001_024)) }));
    const id = await queue();
    await assert.rejects(rig.approve(binding, id), /probably ran.*8 MB/);
    await assert.rejects(rig.approve(binding, id), /probably ran.*8 MB/);
    assert.deepEqual([await status(id), server.calls().length], ["failed", 1]);
  });
}

for (const [what, reply] of [
  ["401", { status: 401 }],
  ["403", { status: 403 }],
  ["429", { status: 429, headers: { "retry-after": "600" } }],
  ["-32042", rpcError(-32042)],
  ["403 and a body that never ends", (_, res) => void res.writeHead(403).write("No")],
]) {
  test(`a write refused with ${what} did not run, and waits for another approval`, async (t) => {
    const { server, binding, queue, status, misbehave } = await bindEra(t, rig, "legacy");
    misbehave(inTurn("tools/call", reply));
    const id = await queue();
    await assert.rejects(rig.approve(binding, id), /not performed/);
    assert.equal(server.calls().length, 1);
    await rig.approve(binding, id);
    assert.equal(await status(id), "ok");
  });
}

test("a write whose handshake fails was not sent, and waits for another approval", async (t) => {
  const { server, binding, read, queue, status, misbehave } = await bindEra(t, rig, "legacy");
  const id = await queue();
  server.sessions.clear();
  misbehave(on("initialize", { status: 503 }));
  await assert.rejects(read(), { message: "The server failed (HTTP 503)." });
  drain(server);
  await assert.rejects(rig.approve(binding, id), /not performed.*503/);
  assert.deepEqual(drain(server), ["initialize"]);
  misbehave();
  await rig.approve(binding, id);
  assert.equal(await status(id), "ok");
});

test("a write whose revision a modern server refuses is sent once more, after a new probe", async (t) => {
  const { server, binding, queue, misbehave } = await bindEra(t, rig, "modern");
  misbehave(inTurn("tools/call", wrongRevision(MODERN)));
  await rig.approve(binding, await queue());
  // The first probe is the check before a write.
  assert.deepEqual(drain(server), ["server/discover", "tools/call", "server/discover", "tools/call"]);

  misbehave(on("tools/call", wrongRevision(MODERN)));
  await assert.rejects(rig.approve(binding, await queue()), /not performed/);
  assert.equal(server.calls().length, 2);
});
